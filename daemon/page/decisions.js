// The kinds of a trigger's decisions, with their symbols and their words. Each kind has a shape of its
// own, so that colour never stands alone.
import { element } from "./dom.js";

export const PLAYBACK_COLOUR = "#56b4e9";
export const SPECTROGRAM_COLOUR = "#000004";

/**
 * @typedef {object} DecisionKind
 * @property {string} title
 * @property {string} path in SVG's notation, in pixels around the origin
 * @property {string} colour
 * @property {boolean} [isFilled]
 */
const CIRCLE = "M-5,0a5,5 0 1,0 10,0a5,5 0 1,0 -10,0Z";
/** @satisfies {Record<string, DecisionKind>} */
export const KINDS = {
  hit: { title: "hit", path: CIRCLE, colour: "#4dffa6", isFilled: true },
  catch: { title: "catch trial", path: "M0,-7L7,0L0,7L-7,0Z", colour: "#6fd0ff" },
  undelivered: { title: "hit, not delivered", path: "M-5,-5L5,5M-5,5L5,-5", colour: "#ffe14d" },
  escape: { title: "escape", path: "M0,-5L5,4L-5,4Z", colour: "#ffffff" },
  idle: { title: "not armed", path: "M-4,-4H4V4H-4Z", colour: "#b8bdc9" },
};
/** It is drawn through the symbol of a decision whose sound was no call. */
export const RETRACTED = { title: "was no call", path: "M-10,0H10", colour: "#ffffff" };

/** @type {Record<string, string>} */
const UNDELIVERED = {
  failed: "failed",
  too_often: "was still on, or at its highest rate",
  too_late: "would have come too late",
};
/** @type {Record<string, string>} */
const IDLE = {
  refractory: "too soon after the last firing",
  off: "outside its hours",
  baseline: "too few renditions for its percentile",
};

/**
 * @param {Decision} decision
 * @returns {DecisionKind}
 */
export function kindOf(decision) {
  // An event is always of a firing, and has no outcome.
  const outcome = decision.outcome ?? (decision.catch ? "catch" : "hit");
  if (outcome === "hit")
    return UNDELIVERED[decision.delivery ?? ""] ? KINDS.undelivered : KINDS.hit;
  return outcome === "catch" || outcome === "escape" ? KINDS[outcome] : KINDS.idle;
}

/** @param {Decision} decision */
export const isHit = (decision) =>
  [KINDS.hit, KINDS.undelivered].some((kind) => kind === kindOf(decision));

/** @param {number} hz */
const pitchText = (hz) => (hz < 1e4 ? `${hz.toFixed(0)} Hz` : `${(hz / 1e3).toFixed(1)} kHz`);

/** @param {Decision} decision */
function limitsText({ min_hz: min, max_hz: max }) {
  if (min && max) return `fires from ${pitchText(min)} to ${pitchText(max)}`;
  if (min) return `fires from ${pitchText(min)} up`;
  return max && `fires up to ${pitchText(max)}`;
}

/** @param {Decision} decision */
function outputText({ output, delivery, delay_ms: delayMs, catch: isCatch }) {
  if (!output || !(delivery || isCatch)) return "";
  if (!delivery) return `output ${output} was withheld`;
  if (delivery === "pretended") return `output ${output} would have been on`;
  const delay = delayMs === null ? "" : ` after ${delayMs.toFixed(1)} ms`;
  return `output ${output} ${UNDELIVERED[delivery] ?? `began${delay}`}`;
}

/** @param {Decision} decision */
function decisionText(decision) {
  const { pitch_hz: hz, level_dbfs: dbfs, label, name, confidence } = decision;
  const sureness = confidence === null ? "" : ` (${Math.round(100 * confidence)}%)`;
  const measured = [
    `${(1e3 * (decision.fired_s - decision.onset_s)).toFixed(1)} ms in`,
    hz === null ? "no pitch" : pitchText(hz),
    dbfs !== null && `${dbfs.toFixed(0)} dBFS`,
    label && `type ${name ?? label}${sureness}`,
  ];
  return [
    measured.filter(Boolean).join(", "),
    IDLE[decision.outcome ?? ""],
    limitsText(decision),
    outputText(decision),
    decision.retracted && "the sound turned out to be no call",
  ]
    .filter(Boolean)
    .join("; ");
}

/**
 * It lies on the spectrogram's black, so that it looks the same here as there, in either theme.
 * @param {DecisionKind} kind
 */
function symbolOf({ path, colour, isFilled }) {
  const svg = d3
    .create("svg")
    .attr("class", "symbol")
    .attr("viewBox", "-9 -9 18 18")
    .attr("aria-hidden", "true")
    .style("background", SPECTROGRAM_COLOUR);
  svg
    .append("path")
    .attr("d", path)
    .attr("stroke", colour)
    .attr("stroke-width", 2)
    .attr("fill", isFilled ? colour : "none");
  return svg.node();
}

/** @param {Decision} decision */
export const decisionLine = (decision) =>
  element(
    "p",
    { className: "decision" },
    symbolOf(kindOf(decision)),
    element("strong", {}, `${decision.trigger}: ${kindOf(decision).title}`),
    ` ${decisionText(decision)}`,
  );

/** @param {DecisionKind[]} kinds */
export function decisionLegend(kinds) {
  const playback = {
    title: "playback",
    path: "M-7,4H7V6H-7Z",
    colour: PLAYBACK_COLOUR,
    isFilled: true,
  };
  const items = [...kinds, RETRACTED, playback].map((kind) =>
    element("span", {}, symbolOf(kind), kind.title),
  );
  return element("div", { className: "row legend triggers", hidden: true }, ...items);
}
