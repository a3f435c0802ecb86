// Says in sentences what the report found, and lists the comparisons behind them.
import { distinct } from "./charts.js";
import { choiceCard, ifAny, plainTable } from "./report-cards.js";
import { about, data, rowsOf, snrDiffers, titleOfType } from "./report-data.js";
import { groupOf, groups, inGroupOrder, valuesByMeasure } from "./report-design.js";
import { capitalised, digits, inWords, pInWords, unitScale } from "./report-words.js";

/** @typedef {import("./report-data.js").Row} Row */

const FALSE_DISCOVERY_RATE = 0.05;
const MAX_FINDINGS = 5;
const SHARE = /^(shape|type)_/;

/** The page has them with the smallest p first. */
const mainTests = data.differences.filter(
  (/** @type {Row} */ own) => own.family === "main" && own.q !== null,
);
const discoveries = mainTests.filter((/** @type {Row} */ own) => own.q < FALSE_DISCOVERY_RATE);

/** @param {Row} own a row of differences */
function questionOf({ contrast, key, group, other_group, at }) {
  const pair =
    key === about.along_key
      ? `${key} ${group} less ${other_group}`
      : `${group} less ${other_group}`;
  const of = group === null ? "" : `: ${pair}`;
  if (contrast === "trend") return `change per ${about.along_key}${of}`;
  if (contrast === "bend") return `middle above the ends${of}`;
  if (contrast === "interaction")
    return `${pair}: in ${at} less in ${[...groups.values()][0].values[1]}`;
  if (contrast === "level" && at !== null) return `${pair}, at ${about.along_key} ${at}`;
  return contrast === "within" ? `${pair}, in ${at}` : pair;
}

/** @param {Row} own a row of differences */
function sentenceOf(own) {
  const { measure, contrast, group, other_group, difference } = own;
  const q = `q ${own.q < 0.001 ? "" : "= "}${pInWords(own.q)}`;
  if (measure === "repertoire")
    return `The repertoire of ${group} differed from that of ${other_group}, over all shapes and types (${q}).`;
  const [words, unit] = measure.startsWith("type_")
    ? [inWords(measure)]
    : inWords(measure).split(", ");
  const number = (/** @type {number} */ value) => digits(value * unitScale(measure));
  const amount = (/** @type {number} */ value) =>
    `${number(value)}${unit ? ` ${unit}` : measure.startsWith("calls_per_min") ? " a minute" : ""}`;
  const interval = `95% interval ${number(own.low)} to ${number(own.high)}; ${q}`;
  const subject = capitalised(words.replace(/^calls per minute listened/, "the rate of calls"));
  const along = `each step of 1 in ${about.along_key}`;
  if (contrast === "overall") {
    const [more, less] = /^(duration|latency)/.test(measure)
      ? ["longer", "shorter"]
      : ["higher", "lower"];
    return `${subject} was ${difference > 0 ? more : less} in ${group} than in ${other_group}: ${number(own.mean)} against ${amount(own.other_mean)} (difference ${number(difference)}, ${interval}).`;
  }
  if (contrast === "interaction")
    return `${subject} of ${group} less that of ${other_group} was ${amount(Math.abs(difference))} ${difference > 0 ? "greater" : "smaller"} in ${own.at} than in ${[...groups.values()][0].values[1]} (a change of ${number(difference)}, ${interval}).`;
  if (contrast === "trend")
    return group === null
      ? `${subject} changed with ${about.along_key}, by ${amount(difference)} for ${along} (${interval}).`
      : `${subject} changed differently with ${about.along_key}: the slope of ${group} less that of ${other_group} was ${amount(difference)} for ${along} (${interval}).`;
  return group === null
    ? `${subject} did not follow a straight line with ${about.along_key}: its middle lay ${amount(difference)} above its ends (${interval}).`
    : `${subject} took another course with ${about.along_key} in ${group} than in ${other_group}: the middle's height above the ends differed by ${amount(difference)} (${interval}).`;
}

/** The shares of shapes, or of types, move together, so the clearest one speaks for them all. */
function leadingDiscoveries() {
  const topics = Map.groupBy(
    discoveries,
    (/** @type {Row} */ own) => `${own.key} ${own.measure.match(SHARE)?.[0] ?? own.measure}`,
  );
  const rank = (/** @type {Row} */ own) =>
    own.measure.startsWith("type_")
      ? 2
      : Number(SHARE.test(own.measure) || own.measure === "repertoire");
  return [...topics.values()]
    .map((own) => own.find(({ contrast }) => contrast === "overall") ?? own[0])
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MAX_FINDINGS);
}

const canBeDrawn = (/** @type {Row} */ own) => valuesByMeasure.has(own.measure);

/** @returns {{sentences: string[], measure: string} | undefined} if groups could be compared */
export function comparisonFindings() {
  if (!mainTests.length) return undefined;
  const told = leadingDiscoveries();
  const clearest = [...told, ...mainTests].find(canBeDrawn);
  const allowing = `at a false discovery rate of ${100 * FALSE_DISCOVERY_RATE}%`;
  const sentences = told.length
    ? [
        ...told.map(sentenceOf),
        `In all, ${discoveries.length} of the ${about.main_tests} main comparisons ${discoveries.length > 1 ? "stand" : "stands"} out ${allowing}.`,
      ]
    : [
        `None of the ${about.main_tests} main comparisons stands out ${allowing}. That does not show that there is no difference: the intervals say how large one could be.`,
        ...(clearest
          ? [`This was the clearest, and may well be chance. ${sentenceOf(clearest)}`]
          : []),
      ];
  return { sentences, measure: clearest?.measure ?? "calls_per_min" };
}

/** @param {string} measure whose range over the animals is given, or "" if none has it */
function spanOf(measure) {
  const values = valuesByMeasure.get(measure)?.map((own) => own.value * unitScale(measure)) ?? [];
  return values.length ? [...new Set(d3.extent(values).map(digits))].join(" to ") : "";
}

/** Says how much and how the animals called, where no groups could be compared. */
export function plainFindings() {
  if (!about.calls) return ["No calls were found."];
  const bands = ["22", "50"].filter((band) => valuesByMeasure.has(`calls_per_min_${band}_khz`));
  const sentences = (bands.length ? bands : [""]).map((band) => {
    const [rate, duration, pitch] = ["calls_per_min", "duration_ms", "mean_hz"].map((measure) =>
      spanOf(band ? `${measure}_${band}_khz` : measure),
    );
    const sound = duration
      ? `, which on average lasted ${duration} ms${pitch ? `, at ${pitch} kHz` : ""}`
      : "";
    return `${about.animals > 1 ? "The animals" : "The animal"} made ${rate} calls a minute${band ? ` of the ${band} kHz kind` : ""}${sound}.`;
  });
  const [commonest] = rowsOf("types").filter((own) => !own.type.endsWith("outlier"));
  if (commonest)
    sentences.push(
      `The commonest type was ${titleOfType(commonest.type)}, with ${digits((100 * commonest.calls) / about.calls)}% of the calls.`,
    );
  if (groups.size > 1 && about.animals > 1)
    sentences.push("The groups have too few independent animals for intervals or tests.");
  return sentences;
}

/** @returns {string[]} which is empty unless some animal was heard on several days */
export function dailyFindings() {
  const rows = rowsOf("days");
  const animals = [...Map.groupBy(rows, (own) => own.animal)].map(([animal, own]) => ({
    animal,
    nDays: new Set(own.map(({ day }) => day)).size,
    rate:
      (60 * d3.sum(own.map(({ calls }) => calls))) /
      d3.sum(own.map(({ listened_s }) => listened_s)),
  }));
  if (!animals.some(({ nDays }) => nDays > 1)) return [];
  animals.sort((a, b) => a.rate - b.rate);
  const [least, most] = [animals[0], animals[animals.length - 1]];
  const [busiest] = rows.toSorted((a, b) => b.calls_per_min - a.calls_per_min);
  const days = distinct(rows.map((own) => own.day));
  return [
    `Over ${days.length} days, ${least.animal} made ${digits(least.rate)} calls a minute` +
      (most === least
        ? "."
        : `, which was the least, and ${most.animal} the most, with ${digits(most.rate)}.`),
    `The busiest day was ${busiest.day}, when ${busiest.animal} made ${digits(busiest.calls_per_min)} a minute.`,
  ];
}

/** @param {string} measure which is given for the first and the last group that have it */
function courseOf(measure) {
  const rows = inGroupOrder(valuesByMeasure.get(measure) ?? []);
  return [...new Set([...rows.slice(0, 1), ...rows.slice(-1)])]
    .map(
      (own) =>
        digits(own.value) +
        (groups.size > 1 ? ` (${about.along_key ?? "in"} ${groupOf(own).level ?? own.group})` : ""),
    )
    .join(" and then ");
}

/** Tells of one bird's song, of how it changed, and of its likeness to the tutor. */
export function songFindings() {
  const [{ animal }] = valuesByMeasure.get("calls") ?? [];
  const days = distinct(rowsOf("development").map((own) => own.day));
  const nTypes = rowsOf("types").filter((own) => !own.type.endsWith("outlier")).length;
  const motif = inGroupOrder(rowsOf("motifs", { kind: "motif" })).at(-1);
  const [changed] = rowsOf("development", { statistic: "drift", day: days.at(-1) })
    .filter((own) => own.mean > 0 && !own.type.endsWith("outlier"))
    .sort((a, b) => b.mean - a.mean);
  const likeness = ["sound", "sequence"]
    .filter((aspect) => valuesByMeasure.has(`likeness_${aspect}`))
    .map(
      (aspect) =>
        `Its likeness to the tutor in ${aspect}, from 0 to 1, was ${courseOf(`likeness_${aspect}`)}.`,
    );
  return [
    `${about.assumes_animals ? "The bird" : animal} sang ${digits(about.calls)} syllables of ${nTypes} type${nTypes === 1 ? "" : "s"}${days.length > 1 ? `, on ${days.length} days from ${days[0]} to ${days.at(-1)}` : ""}.`,
    motif
      ? `Its motif${groups.size > 1 ? " in the end" : ""} was ${motif.types}.`
      : "It had no motif.",
    valuesByMeasure.has("motif_share")
      ? `The share of renditions that were the whole motif was ${courseOf("motif_share")}.`
      : "",
    changed
      ? `Type ${titleOfType(changed.type)} changed most, with a drift of ${digits(changed.mean)}, where 0 is no change and 1 nothing in common.`
      : "",
    ...likeness,
  ].filter(Boolean);
}

/** @param {Row} own a row of differences */
function comparisonRow(own) {
  const number = (/** @type {number} */ value) => digits(value * unitScale(own.measure));
  const isLoudness = ["snr_db", "faintest_dbfs", "listened_s"].includes(own.measure);
  const both = (/** @type {number[]} */ ...counts) => counts.filter(Boolean).join(" and ");
  return {
    measure: inWords(own.measure),
    comparison: questionOf(own),
    animals:
      both(own.animals, own.other_animals) + (own.paired && !about.block_key ? ", paired" : ""),
    "independent blocks":
      about.block_key && both(own.units, own.other_units) + (own.paired ? ", paired" : ""),
    difference: number(own.difference),
    "95% interval":
      own.low === null
        ? own.p === null
          ? "none"
          : ""
        : `${number(own.low)} to ${number(own.high)}`,
    p: own.p === null ? "" : pInWords(own.p),
    q: own.q === null ? "" : pInWords(own.q),
    caution: snrDiffers && own.snr_differs && !isLoudness ? "these groups differ in SNR" : "",
  };
}

export function comparisonCards() {
  /** @type {Record<string, string>} */
  const names = { main: "main comparisons", detail: "at single levels", other: "other measures" };
  const families = Map.groupBy(data.differences, (/** @type {Row} */ own) => names[own.family]);
  const left = about.differences - data.differences.length;
  return ifAny(data.differences, () =>
    choiceCard(
      "Comparisons, with the clearest first",
      `differences.csv${left ? `, which has ${left} more` : ""}; q allows for their number`,
      [...families.keys()],
      (family) => plainTable(families.get(family)?.map(comparisonRow) ?? []),
    ),
  );
}
