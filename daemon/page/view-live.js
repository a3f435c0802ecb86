// One cage as it is now: its spectrogram, and its map, which a slider takes back in time.
import { ask, subscribe } from "./api.js";
import { CallPanel } from "./call-panel.js";
import { numberedColour } from "./colours.js";
import {
  amendAddress,
  attempt,
  card,
  editButton,
  element,
  empty,
  labelled,
  labelledSelect,
  notify,
  row,
  select,
} from "./dom.js";
import { LiveSpectrogram, TOP_DB } from "./live-spectrogram.js";
import { MapPlot } from "./map-plot.js";
import { MapReplay } from "./map-replay.js";
import {
  allCages,
  cageOptions,
  chip,
  chosenCage,
  entryOf,
  model,
  noCageText,
  typeChip,
  typeColour,
} from "./model.js";
import { animate } from "./plot.js";

/** The map, with its legend and the choice of what colour means. */
class MapCard {
  legend = row();
  byName = false;
  /** A name's place in this list gives its colour. @type {string[]} */
  names = [];

  /**
   * @param {Cage} cage
   * @param {(call: number) => void} choose
   */
  constructor(cage, choose) {
    this.cage = cage;
    /** @param {MapCall} call */
    const colourOf = (call) =>
      this.byName
        ? numberedColour(this.names.indexOf(call.name ?? "") + 1)
        : typeColour(cage.dictionary, call.label);
    this.map = new MapPlot(colourOf, choose);
    this.colouring = select(
      "Colour",
      [
        ["type", "type"],
        ["name", "name"],
      ],
      "type",
      (value) => this.colourBy(value),
    );
    this.hint = element("span");
  }

  /** @param {string} what */
  colourBy(what) {
    this.byName = (this.colouring.value = what) === "name";
    if (this.map.event) this.show(this.map.event);
  }

  /** @param {MapEvent} event */
  show(event) {
    this.map.show(event);
    this.hint.textContent = `each line is a call, pale at its onset, and each dot 5 ms of it${this.map.isSolid() ? "; drag to turn" : ""}`;
    this.names = [...new Set([...this.names, ...event.calls.flatMap((call) => call.name ?? [])])];
    const labels = [
      ...new Set(
        event.calls.map(({ label }) => entryOf(this.cage.dictionary, label)?.label ?? label),
      ),
    ].sort((a, b) => Number(a) - Number(b));
    this.legend.replaceChildren(
      ...(this.byName
        ? [
            ...this.names.map((name, i) => chip(numberedColour(i + 1), name)),
            chip(numberedColour(null), "unnamed"),
          ]
        : labels.map((label) => typeChip(this.cage.dictionary, label))),
    );
  }
}

/**
 * @param {CallEvent} call
 * @param {() => void} named
 */
function nameControls(call, named) {
  const input = element("input", { placeholder: "name", ariaLabel: "Name of this call", size: 10 });
  const give = async () => {
    await ask("edit", { action: "name", call: call.call, name: input.value.trim() });
    input.value = "";
    named();
  };
  input.addEventListener("keydown", (key) => key.key === "Enter" && attempt(give));
  return row(input, editButton("Name as example", give));
}

/** @type {View} */
export async function showLive(root, query, signal) {
  const cage = chosenCage(query);
  if (!cage) return root.append(empty(noCageText(query)));
  const panel = new CallPanel(
    "Click a trajectory to see its call. Name a few, and their names spread to calls of their types.",
    (call) =>
      nameControls(call, () => {
        notify("Named.");
        if (cage.state !== "stored") mapCard.colourBy("name");
        mapCard.map.plot.canvas.focus();
      }),
    signal,
  );
  const mapCard = new MapCard(cage, (call) => attempt(() => panel.show(call)));
  const spectrogram = new LiveSpectrogram();
  /** @type {MapEvent | undefined} */
  let liveMap;
  const replay = new MapReplay(
    cage,
    (event = liveMap) => event && mapCard.show(event),
    (maps) => mapCard.map.setFilm(maps),
    signal,
  );
  const health = element("span", { className: "alarm" });
  const showHealth = () => {
    const now = allCages().find((own) => own.cage === cage.cage);
    const isRemoved = cage.state !== "stored" && (!now || now.state === "stored");
    health.textContent = isRemoved
      ? "This cage has been removed from the configuration."
      : (now?.advice ?? "");
    cage.dictionary = now?.dictionary ?? cage.dictionary;
  };
  if (cage.state === "stored") mapCard.map.emptyText = "No map of this cage is stored.";
  else if (!model.keepsMaps) mapCard.map.emptyText = "Maps are turned off, by enabled in [map].";
  model.changes.addEventListener(
    "dictionary",
    () => mapCard.map.event && mapCard.show(mapCard.map.event),
    { signal },
  );
  model.changes.addEventListener("cages", showHealth, { signal });

  const spectrogramCard = card(
    "Spectrogram",
    `0 to ${TOP_DB} dB above the background`,
    spectrogram.plot.canvas,
  );
  // A hub gets no audio from the cages of other hosts, which have a dot in their names.
  spectrogramCard.hidden = cage.state === "stored" || cage.cage.includes(".");
  root.append(
    row(
      labelledSelect("Cage", cageOptions(), cage.cage, (name) => amendAddress({ cage: name })),
      labelled("Colour by", mapCard.colouring),
      health,
    ),
    spectrogramCard,
    element(
      "div",
      { className: "columns" },
      card("Map", mapCard.hint, mapCard.map.plot.canvas, replay.root, mapCard.legend),
      panel.root,
    ),
  );

  subscribe(
    { topics: ["spectrum", "call", "map"], cages: [cage.cage] },
    (message) => {
      if (message.type === "spectrum") spectrogram.addSpectrum(message);
      if (message.type === "call") spectrogram.addCall(message);
      if (message.type === "map") liveMap = message;
      if (message.type === "map" && replay.isAtPresent()) mapCard.show(message);
    },
    signal,
  );
  animate((elapsedMs) => {
    if (!spectrogramCard.hidden) spectrogram.draw(elapsedMs, "Waiting for audio.");
    mapCard.map.draw(elapsedMs);
  }, signal);
}
