// The tables that squeakd put in a report's page, and their groups and types as series of a chart.
import { seriesBy } from "./charts.js";
import { numberedColour } from "./colours.js";
import { find } from "./dom.js";
import { adoptDictionary, entryOf, typeColour } from "./model.js";

/** @typedef {Record<string, any>} Row */

// None of them is a type's.
const GROUP_COLOURS = ["#6f7b8a", "#c2185b", "#00acc1", "#5c6bc0", "#7cb342", "#8d6e63"];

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

/** @type {string[]} */
export const groups = data.groups.map((/** @type {Row} */ own) => own.group);

/**
 * The rows as marks, in the order of their groups. Each group's name has its number of animals.
 * @param {Row[]} rows
 * @param {(row: Row) => unknown} place
 * @param {Row[]} [animals] rows of single animals, which get the same series
 * @returns {import("./charts.js").Mark[][]} for the rows, and for the animals
 */
export function byGroup(rows, place, animals = []) {
  const series = groups.map((group, i) => {
    const [least, most] = d3.extent(
      rows.filter((own) => own.group === group).map((own) => own.animals),
    );
    const colour =
      groups.length <= GROUP_COLOURS.length
        ? GROUP_COLOURS[i]
        : d3.interpolateTurbo((i + 1) / (groups.length + 1));
    return { name: `${group} (n = ${least === most ? least : `${least} to ${most}`})`, colour };
  });
  return [rows, animals].map((list) =>
    groups.flatMap((group, i) =>
      list
        .filter((own) => own.group === group)
        .map((own) => ({
          series: series[i],
          x: place(own),
          y: own.mean ?? own.value,
          error: own.sem,
        })),
    ),
  );
}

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

/** @type {Record<string, string>} */
const WORDS = {
  calls_per_min: "calls per minute listened",
  latency_s: "latency to the first call, s",
  vocal_share: "share of time in calls",
  lone_calls: "calls outside song",
  motif_share: "share of whole motifs",
  entropy_bits: "transition entropy, bits",
  listened_s: "time listened, s",
  drowned_share: "share of time drowned by neighbours",
  snr_db: "signal-to-noise ratio, dB",
  faintest_dbfs: "faintest call that could be heard, dBFS",
  f0_hz: "fundamental, Hz",
  fm_deg: "frequency modulation, degrees",
  am_db_per_ms: "amplitude modulation, dB/ms",
  sd_hz: "standard deviation of pitch, Hz",
  share: "share of calls",
  drift: "drift, cosine distance",
};
/** @type {[RegExp, string][]} */
const UNITS = [
  [/^(start|end|min|max|mean|median|peak)_hz$/, "$1 pitch, Hz"],
  [/_hz_per_ms$/, ", Hz/ms"],
  [/_db_per_hz$/, ", dB/Hz"],
  [/_dbfs$/, " level, dBFS"],
  [/_hz$/, ", Hz"],
  [/_ms$/, ", ms"],
  [/_db$/, ", dB"],
];

/** @param {string} measure a column's name */
export const inWords = (measure) =>
  WORDS[measure] ??
  UNITS.reduce((text, [unit, words]) => text.replace(unit, words), measure).replaceAll("_", " ");
