// What every view needs to know: the cages and the dictionaries, kept up to date.
import { ask } from "./api.js";
import { distinctColours, numberedColour } from "./colours.js";
import { element } from "./dom.js";

export const model = {
  host: "",
  /** @type {Cage[]} */
  live: [],
  /** @type {Cage[]} */
  stored: [],
  /** @type {Map<string, DictionaryEvent>} */
  dictionaries: new Map(),
  /** Tells of "cages" and "dictionary". */
  changes: new EventTarget(),
};

/** @type {Map<string | null, Map<number | null, string>>} */
const colours = new Map();

/**
 * @param {string | null} dictionary
 * @param {number | null} label
 */
export const typeColour = (dictionary, label) =>
  colours.get(dictionary)?.get(label) ?? numberedColour(label);

export async function refreshStatus() {
  const status = await ask("status");
  model.host = status.host;
  model.live = status.cages;
  model.changes.dispatchEvent(new Event("cages"));
}

/** @param {DictionaryEvent} event */
export function adoptDictionary(event) {
  model.dictionaries.set(event.dictionary, event);
  colours.set(event.dictionary, distinctColours(event.entries.map((entry) => entry.label)));
  model.changes.dispatchEvent(new Event("dictionary"));
}

export async function refreshAll() {
  const [cages, types] = await Promise.all([ask("cages"), ask("types"), refreshStatus()]);
  model.stored = cages.stored.map((/** @type {Cage} */ cage) => ({ ...cage, state: "stored" }));
  types.dictionaries.forEach(adoptDictionary);
}

/** The live cages, and then those that only the store knows. */
export function allCages() {
  const isLive = (/** @type {Cage} */ cage) => model.live.some((live) => live.cage === cage.cage);
  return [...model.live, ...model.stored.filter((cage) => !isLive(cage))];
}

/**
 * The cage that the address names, or else the first.
 * @param {URLSearchParams} query
 * @returns {Cage | undefined}
 */
export const chosenCage = (query) =>
  allCages().find((cage) => cage.cage === query.get("cage")) ?? allCages()[0];

/** @returns {[string, string][]} */
export const cageOptions = () => allCages().map(({ cage }) => [cage, cage]);

/**
 * @param {string | null} dictionary
 * @param {number | null} label
 */
export function typeTitle(dictionary, label) {
  const entry = model.dictionaries
    .get(dictionary ?? "")
    ?.entries.find((own) => own.label === label);
  return label === null ? "no label" : `${label}${entry?.name ? ` ${entry.name}` : ""}`;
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
