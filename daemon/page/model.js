// What every view needs to know: the cages and the dictionaries, kept up to date.
import { ask } from "./api.js";
import { distinctColours, labelColour } from "./colours.js";
import { element, empty, labelled, notify, select, setOptions, showAgain } from "./dom.js";

const PATIENCE_MS = 3000;

export const model = {
  host: "",
  /** The daemon's, at its last answer. */
  nowMs: 0,
  keepsMaps: true,
  nBackups: 0,
  isConnected: false,
  /** @type {Job[]} */
  jobs: [],
  /** @type {LastJob | undefined} */
  lastJob: undefined,
  /** @type {Cage[]} */
  live: [],
  /** @type {Cage[]} */
  stored: [],
  /** @type {Map<string, DictionaryEvent>} */
  dictionaries: new Map(),
  /** Tells of "cages" every second, of each "dictionary", and that events are "connected" anew. */
  changes: new EventTarget(),
};

/** @type {Map<string | null, Map<number | null, string>>} */
const colours = new Map();

/**
 * The type that a label now belongs to, after any merge.
 * @param {string | null} dictionary
 * @param {number | null} label
 */
export const entryOf = (dictionary, label) =>
  model.dictionaries
    .get(dictionary ?? "")
    ?.entries.find((own) => own.label === label || own.includes?.includes(label ?? 0));

/**
 * @param {string | null} dictionary
 * @param {number | null} label
 */
export function typeColour(dictionary, label) {
  const entry = entryOf(dictionary, label);
  if (entry?.rejected) return labelColour(null);
  return colours.get(dictionary)?.get(entry?.label ?? label) ?? labelColour(label);
}

export async function refreshStatus() {
  const status = await ask("status", {}, AbortSignal.timeout(PATIENCE_MS));
  if (model.isConnected && status.backups > model.nBackups)
    notify("calls.csv had changes of yours. It is kept in the newest backup folder beside it.");
  const hasLostCage = model.live.some(
    (known) => !status.cages.some((/** @type {Cage} */ own) => own.cage === known.cage),
  );
  Object.assign(model, {
    host: status.host,
    live: status.cages,
    nowMs: Date.parse(status.time),
    keepsMaps: status.maps,
    nBackups: status.backups ?? 0,
    jobs: status.jobs,
    lastJob: status.last_job,
    isConnected: true,
  });
  if (hasLostCage) await refreshStored();
  model.changes.dispatchEvent(new Event("cages"));
}

export function noteLostConnection() {
  model.isConnected = false;
  model.changes.dispatchEvent(new Event("cages"));
}

export async function refreshStored() {
  const { stored } = await ask("cages");
  model.stored = stored.map((/** @type {Cage} */ cage) => ({ ...cage, state: "stored" }));
}

export async function refreshTypes() {
  (await ask("types")).dictionaries.forEach(adoptDictionary);
}

/** @param {DictionaryEvent} event */
export function adoptDictionary(event) {
  const known = model.dictionaries.get(event.dictionary);
  /** @type {(own?: DictionaryEvent) => string} */
  const gist = (own) => JSON.stringify([own?.version, own?.frozen, own?.entries]);
  if (gist(known) === gist(event)) return;
  model.dictionaries.set(event.dictionary, event);
  colours.set(event.dictionary, distinctColours(event.entries.map((entry) => entry.label)));
  model.changes.dispatchEvent(new Event("dictionary"));
}

export async function refreshAll() {
  await refreshStatus();
  await Promise.all([refreshStored(), refreshTypes()]);
}

/**
 * How the live cages are, as in "22 of 24 well, 1 paused". A cage that is paused or starting has no
 * fault, so those are counted apart. It is empty if there are no live cages.
 */
export function wellness() {
  if (!model.isConnected) return "The daemon is not answering";
  if (!model.live.length) return "";
  const count = (/** @type {string} */ state) =>
    model.live.filter((cage) => cage.state === state).length;
  const waiting = ["paused", "starting"].filter(count).map((state) => `${count(state)} ${state}`);
  return [`${count("ok")} of ${model.live.length} well`, ...waiting].join(", ");
}

/** The live cages, and then those that only the store knows. */
export function allCages() {
  const isLive = (/** @type {Cage} */ cage) => model.live.some((live) => live.cage === cage.cage);
  return [...model.live, ...model.stored.filter((cage) => !isLive(cage))];
}

/**
 * The cage that the address names, if there is such a one; or else the first.
 * @param {URLSearchParams} query
 * @returns {Cage | undefined}
 */
export const chosenCage = (query) =>
  query.get("cage") ? allCages().find((cage) => cage.cage === query.get("cage")) : allCages()[0];

/** @param {URLSearchParams} query */
export const noCageText = (query) =>
  query.get("cage") ? `There is no cage ${query.get("cage")}.` : "There are no cages.";

/**
 * Stands in for a view whose cage is not there, and gives way to it when the cage appears.
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
export function awaitCage(query, signal) {
  model.changes.addEventListener("cages", () => chosenCage(query) && showAgain(), { signal });
  return empty(noCageText(query));
}

/** @returns {[string, string][]} */
export const cageOptions = () => allCages().map(({ cage }) => [cage, cage]);

/**
 * A list with its title, whose options follow the daemon. What is chosen stays in the list even when
 * it is gone, or the view would stand under another's name.
 * @param {string} title
 * @param {() => [string, string][]} optionsNow
 * @param {string} chosen
 * @param {(value: string) => unknown} choose
 * @param {AbortSignal} signal
 */
export function followingSelect(title, optionsNow, chosen, choose, signal) {
  /** @returns {[string, string][]} */
  const options = () => {
    const now = optionsNow();
    return now.some(([value]) => value === chosen) ? now : [...now, [chosen, chosen]];
  };
  const list = select(title, options(), chosen, choose);
  for (const change of ["cages", "dictionary"])
    model.changes.addEventListener(change, () => setOptions(list, options()), { signal });
  return labelled(title, list);
}

/**
 * @param {string | null} dictionary
 * @param {number | null} label
 */
export function typeTitle(dictionary, label) {
  const entry = entryOf(dictionary, label);
  if (label === null) return "no label";
  return [entry?.label ?? label, entry?.name, entry?.rejected && "(rejected)"]
    .filter(Boolean)
    .join(" ");
}

/**
 * @param {string | null} dictionary
 * @returns {[string, string][]}
 */
export function typeOptions(dictionary) {
  const labels =
    model.dictionaries.get(dictionary ?? "")?.entries.map((entry) => entry.label) ?? [];
  return labels.sort((a, b) => a - b).map((label) => [String(label), typeTitle(dictionary, label)]);
}

/**
 * @param {string} colour
 * @param {string} text
 */
export function chip(colour, text) {
  const swatch = element("span", { className: "swatch" });
  swatch.style.background = colour;
  return element("span", { className: "type" }, swatch, text);
}

/**
 * Colour never stands alone: the number is always beside it.
 * @param {string | null} dictionary
 * @param {number | null} label
 */
export const typeChip = (dictionary, label) =>
  chip(typeColour(dictionary, label), typeTitle(dictionary, label));

/**
 * Its own name, if it has one, stands in place of its type's.
 * @param {CallEvent} call
 */
export const callChip = ({ dictionary, label, name }) =>
  name
    ? chip(typeColour(dictionary, label), `${label ?? ""} ${name}`.trim())
    : typeChip(dictionary, label);

/**
 * How a type lies among the others, in a few phrases.
 * @param {Entry} [entry]
 */
export function typeStanding(entry) {
  const phrases = [];
  if (entry?.stands_apart !== undefined)
    phrases.push(entry.stands_apart ? "stands apart" : "part of a continuum");
  if (entry?.parted_from) {
    const date = entry.parted_time
      ? ` on ${d3.timeFormat("%Y-%m-%d")(new Date(entry.parted_time))}`
      : "";
    phrases.push(`parted from ${entry.parted_from}${date}`);
  }
  return phrases;
}

/** @param {(string | null)[]} dictionaries */
export const namesOfTypes = (dictionaries) =>
  dictionaries.flatMap(
    (id) => model.dictionaries.get(id ?? "")?.entries.map(({ name }) => name) ?? [],
  );
