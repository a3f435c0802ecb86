// One cage as it is now: its spectrogram, and its map, which a slider takes back in time.
import { ask, subscribe } from "./api.js";
import { CallPanel } from "./call-panel.js";
import { reverse } from "./changes.js";
import { numberedColour } from "./colours.js";
import {
  amendAddress,
  attempt,
  card,
  coalesced,
  editButton,
  element,
  labelled,
  notify,
  row,
  select,
  showAgain,
} from "./dom.js";
import { LiveSpectrogram } from "./live-spectrogram.js";
import { MapPlot } from "./map-plot.js";
import { MapReplay } from "./map-replay.js";
import {
  allCages,
  awaitCage,
  cageOptions,
  chip,
  chosenCage,
  entryOf,
  followingSelect,
  model,
  typeChip,
  typeColour,
} from "./model.js";
import { animate } from "./plot.js";
import { TOP_DB } from "./spectrum-tape.js";
import { noteInAddress } from "./view-state.js";

/**
 * A chip for each type that these calls have.
 * @param {string | null} dictionary
 * @param {{label: number | null}[]} calls
 */
function typeChips(dictionary, calls) {
  const labels = new Set(calls.map(({ label }) => entryOf(dictionary, label)?.label ?? label));
  return [...labels]
    .sort((a, b) => Number(a) - Number(b))
    .map((label) => typeChip(dictionary, label));
}

/** The map, with the choice of what colour means, and a legend for when it means names. */
class MapCard {
  legend = element("div", { className: "row legend" });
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
    const chips = [
      ...this.names.map((name, i) => chip(numberedColour(i + 1), name)),
      chip(numberedColour(null), "unnamed"),
    ];
    this.legend.hidden = !this.byName;
    this.legend.replaceChildren(...(this.byName ? chips : []));
  }
}

class LiveView {
  spectrogram = new LiveSpectrogram((call, isToBePlayed) =>
    attempt(() => this.choose(call, this.spectrogram, isToBePlayed)),
  );
  /** The types of the spectrogram and of the map. */
  legend = element("div", { className: "row legend steady" });
  health = element("span", { className: "alarm" });
  nameField = element("input", { placeholder: "name", ariaLabel: "Name of this call", size: 10 });
  /** @type {MapEvent | undefined} */
  liveMap;
  /** The picture in which the call was chosen. @type {LiveSpectrogram | MapPlot | undefined} */
  chosenIn;
  refreshPanel = coalesced(() => this.panel.show(this.panel.wanted));

  /**
   * @param {Cage} cage
   * @param {URLSearchParams} query
   * @param {AbortSignal} signal
   */
  constructor(cage, query, signal) {
    this.cage = cage;
    this.signal = signal;
    // A hub gets no audio from the cages of other hosts, which have a dot in their names.
    this.hasAudio = cage.state !== "stored" && !cage.cage.includes(".");
    const naming = row(
      this.nameField,
      editButton("Name as example", () => this.name()),
    );
    this.nameField.onkeydown = ({ key }) => void (key === "Enter" && attempt(() => this.name()));
    this.panel = new CallPanel(
      `Click ${this.hasAudio ? "a box to hear its call, or " : ""}a line of the map to see its call. Name a few, and their names spread to calls of their types.`,
      () => naming,
      signal,
    );
    /** @type {MapCard} */
    this.mapCard = new MapCard(cage, (call) => attempt(() => this.choose(call, this.mapCard.map)));
    const { map } = this.mapCard;
    if (cage.state === "stored") map.emptyText = "No map of this cage is stored.";
    else if (!model.keepsMaps) map.emptyText = "Maps are turned off in the configuration.";
    this.replay = new MapReplay(
      cage,
      (event = this.liveMap) => event && this.showMap(event),
      (maps) => map.setFilm(maps),
      query.get("map"),
      signal,
    );
  }

  /**
   * @param {number} call
   * @param {LiveSpectrogram | MapPlot} picture
   * @param {boolean} [isToBePlayed]
   */
  async choose(call, picture, isToBePlayed) {
    this.chosenIn = picture;
    noteInAddress({ call }, this.signal);
    this.spectrogram.chosenCall = this.mapCard.map.chosenCall = call;
    await this.panel.show(call);
    if (isToBePlayed && this.panel.call?.call === call) this.panel.play();
  }

  async name() {
    const { call } = /** @type {CallEvent} */ (this.panel.call);
    const name = this.nameField.value.trim();
    await ask("edit", { action: "name", call, name });
    this.nameField.value = "";
    notify(name ? `Call ${call} is named "${name}".` : `Call ${call} has no name of its own now.`);
    if (this.cage.state !== "stored") this.mapCard.colourBy("name");
    this.chosenIn?.plot.canvas.focus();
    await this.refreshPanel();
  }

  /** @param {"undo" | "redo"} type */
  async reverse(type) {
    notify((await reverse(type, {}))[1]);
    await this.refreshPanel();
  }

  /** @param {MapEvent} event */
  showMap(event) {
    this.mapCard.show(event);
    this.showLegend();
  }

  showLegend() {
    const calls = [...this.spectrogram.calls(), ...(this.mapCard.map.event?.calls ?? [])];
    this.legend.replaceChildren(...typeChips(this.cage.dictionary, calls));
  }

  followDictionary() {
    if (this.mapCard.map.event) this.mapCard.show(this.mapCard.map.event);
    this.showLegend();
    this.refreshPanel();
  }

  followCage() {
    const now = allCages().find((own) => own.cage === this.cage.cage);
    const [wasLive, isLive] = [this.cage, now].map((own) => own && own.state !== "stored");
    if (isLive && !wasLive) return showAgain();
    this.health.textContent =
      wasLive && !isLive
        ? "This cage has been removed from the configuration."
        : (now?.advice ?? "");
    this.spectrogram.legend.hidden =
      !now?.triggers?.length && !this.spectrogram.tape?.decisions.size;
    this.cage.dictionary = now?.dictionary ?? this.cage.dictionary;
    this.showLegend();
  }

  /** @param {Correction} correction from any tab */
  async followCorrection({ changed }) {
    await this.refreshPanel();
    for (const call of changed.filter((own) => this.spectrogram.tape?.calls.has(own)))
      this.spectrogram.addCall((await ask("get_call", { call })).call);
  }

  /** @param {Message} message */
  hear(message) {
    if (message.type === "spectrum") this.spectrogram.addSpectrum(message);
    if (message.type === "call") this.spectrogram.addCall(message);
    if (message.type === "trigger" || message.type === "trigger_retract")
      this.spectrogram.addDecision(message);
    if (message.type === "gap") this.spectrogram.addGap(message);
    if (message.type === "correction") attempt(() => this.followCorrection(message));
    if (message.type === "map") this.liveMap = message;
    if (message.type === "map" && this.replay.isAtPresent()) this.showMap(message);
  }

  /** @param {AbortSignal} signal */
  toolbar(signal) {
    const goTo = (/** @type {string} */ cage) => amendAddress({ cage, call: "", map: "" });
    return row(
      followingSelect("Cage", cageOptions, this.cage.cage, goTo, signal),
      labelled("Colour by", this.mapCard.colouring),
      row(
        editButton("Undo", () => this.reverse("undo")),
        editButton("Redo", () => this.reverse("redo")),
      ),
      this.health,
    );
  }

  pictures() {
    const { spectrogram, mapCard } = this;
    const map = card(
      "Map",
      mapCard.hint,
      mapCard.map.plot.canvas,
      this.replay.root,
      mapCard.legend,
    );
    map.classList.add("grows");
    if (!this.hasAudio) return [map];
    const hint = `0 to ${TOP_DB} dB above the background; click a call to hear it, or drag to go back`;
    const { plot, marks, legend, controls } = spectrogram;
    return [card("Spectrogram", hint, plot.canvas, marks.tip, legend, controls), map];
  }
}

/** @type {View} */
export async function showLive(root, query, signal) {
  const cage = chosenCage(query);
  if (!cage) return root.append(awaitCage(query, signal));
  const view = new LiveView(cage, query, signal);
  root.className = "fitted";
  root.append(
    view.toolbar(signal),
    element(
      "div",
      { className: "columns" },
      element("div", { className: "stack" }, ...view.pictures()),
      element("div", { className: "stack" }, card("Types", "", view.legend), view.panel.root),
    ),
  );
  model.changes.addEventListener("dictionary", () => view.followDictionary(), { signal });
  model.changes.addEventListener("cages", () => view.followCage(), { signal });
  view.followCage();
  const { mapCard } = view;
  if ([...mapCard.colouring.options].some(({ value }) => value === query.get("colour")))
    mapCard.colourBy(query.get("colour") ?? "");
  mapCard.colouring.addEventListener("change", () =>
    noteInAddress({ colour: mapCard.colouring.value }, signal),
  );
  if (Number(query.get("call"))) attempt(() => view.choose(Number(query.get("call")), mapCard.map));
  subscribe(
    {
      topics: ["spectrum", "call", "correction", "map", "trigger", "trigger_retract", "gap"],
      cages: [cage.cage],
    },
    (message) => view.hear(message),
    signal,
  );
  animate((elapsedMs) => {
    if (view.hasAudio) view.spectrogram.draw(elapsedMs, "Waiting for audio.");
    view.mapCard.map.draw(elapsedMs);
  }, signal);
}
