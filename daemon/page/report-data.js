// The tables that squeakd put in a report's page, and their types as series of a chart.
import { seriesBy } from "./charts.js";
import { numberedColour } from "./colours.js";
import { find } from "./dom.js";
import { adoptDictionary, entryOf, typeColour } from "./model.js";

/** @typedef {Record<string, any>} Row */

export const data = JSON.parse(find("#data").textContent ?? "");
data.dictionaries.forEach(adoptDictionary);
/** @type {Row} */
export const about = data.about[0];

/** @type {(name: string, wanted?: Row) => Row[]} */
export const rowsOf = (name, wanted = {}) =>
  data[name].filter(
    (/** @type {Row} */ own) =>
      own.mean !== null &&
      own.value !== null &&
      Object.entries(wanted).every(([key, value]) => own[key] === value),
  );

const shortNames = new Map(
  data.dictionaries.map((/** @type {DictionaryEvent} */ { dictionary }) => [
    dictionary,
    dictionary.replace(/-[0-9a-f]{8}$/, ""),
  ]),
);
/** @param {string} text in which a dictionary's name alone will do, unless two have the same */
export const withoutIds = (text) =>
  new Set(shortNames.values()).size < shortNames.size
    ? text
    : text.replace(/^[^:]+/, (id) => shortNames.get(id) ?? id);

const typeNames = new Map(rowsOf("types").map((own) => [own.type, own.name]));
/** @param {string} type a label, after its dictionary if there are several */
export const titleOfType = (type) => `${withoutIds(type)} ${typeNames.get(type) ?? ""}`.trim();

/** @param {string} type */
export const dictionaryOfType = (type) =>
  type.includes(":") ? type.slice(0, type.lastIndexOf(":")) : data.dictionaries[0]?.dictionary;
/** @param {string | null} type */
export const labelOfType = (type) => type?.split(":").at(-1) ?? "";

/**
 * As titleOfType, for where the dictionary need not be said. A type that the selection has no call
 * of has only the name that the user gave it.
 * @param {string} dictionary
 * @param {number} label
 */
export function titleOfLabel(dictionary, label) {
  const name = typeNames.get(`${dictionary}:${label}`) ?? typeNames.get(`${label}`);
  return `${label} ${name ?? entryOf(dictionary, label)?.name ?? ""}`.trim();
}

export const seriesOfType = seriesBy((/** @type {string | null} */ type) => {
  if (!type) return { name: "no label", colour: numberedColour(null) };
  const label = labelOfType(type);
  return {
    name: titleOfType(type),
    colour:
      label === "outlier"
        ? numberedColour(null)
        : typeColour(dictionaryOfType(type), Number(label)),
  };
});

/**
 * A group's share of a type, among the calls of that type's dictionary alone.
 * @param {Row} own a row of usage or development
 * @returns {Row}
 */
export const withinDictionary = (own) => ({
  ...own,
  mean: own.mean / own.weight,
  sem: own.sem && own.sem / own.weight,
});

/** Whether some groups differ in how far their calls stand above the background. */
export const snrDiffers = rowsOf("differences").some((own) => own.snr_differs);
