// Puts the report's measures and numbers into words, in the units that the field uses.
import { data, titleOfType } from "./report-data.js";

/** @type {Record<string, string>} */
const WORDS = {
  calls_per_min: "calls per minute listened",
  latency_s: "latency to the first call, s",
  vocal_s: "time in calls, s",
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
  outlier_share: "share of outliers",
  shape_share: "share with that shape",
  drift: "drift, cosine distance",
  likeness_sound: "likeness to the tutor in sound",
  likeness_sequence: "likeness to the tutor in sequence",
};
/** @type {[RegExp, string][]} */
const UNITS = [
  [/^(start|end|min|max|mean|median|peak)_hz$/, "$1 pitch, Hz"],
  [/^shape_(.+)/, "share of $1 calls"],
  [/_hz_per_ms$/, ", Hz/ms"],
  [/_db_per_hz$/, ", dB/Hz"],
  [/_dbfs$/, " level, dBFS"],
  [/_hz$/, ", Hz"],
  [/_ms$/, ", ms"],
  [/_db$/, ", dB"],
];
const RAT_BAND = /_(\d\d)_khz$/;

const areRodents = data.setups.every(
  (/** @type {{preset: string}} */ own) => own.preset !== "finch",
);

/** @param {string} measure a column's name */
function inStoredUnits(measure) {
  const plain = measure.replace(RAT_BAND, "");
  const words =
    WORDS[plain] ??
    UNITS.reduce((text, [unit, own]) => text.replace(unit, own), plain).replaceAll("_", " ");
  return words.replace(
    /,|$/,
    measure.match(RAT_BAND) ? ` in the ${measure.slice(-6, -4)} kHz band$&` : "$&",
  );
}

/** @param {string} measure whose values are multiplied by the result, to get the unit of inWords */
export const unitScale = (measure) =>
  areRodents && inStoredUnits(measure).includes(", Hz") ? 1e-3 : 1;

/** @param {string} measure */
export function inWords(measure) {
  if (/^shape_\d/.test(measure)) return `share of ${measure.slice(6, 8)} kHz calls`;
  if (measure.startsWith("type_")) return `share of type ${titleOfType(measure.slice(5))}`;
  return inStoredUnits(measure).replace(", Hz", areRodents ? ", kHz" : ", Hz");
}

/** @param {number} value which gets three significant digits, or all that it has before the point */
export const digits = (value) =>
  d3
    .format(Math.abs(value) >= 100 ? ",.0f" : ".3~r")(value)
    .replace("-", "−");

/** @param {number} p */
export const pInWords = (p) => (p < 0.001 ? "< 0.001" : d3.format(".2~r")(p));

/** @param {string[]} items */
export const listed = (items) => new Intl.ListFormat("en-GB").format(items);

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
