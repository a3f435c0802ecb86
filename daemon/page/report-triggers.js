// The report's part for each trigger and animal: what it decided, and what followed.
import { dailyChart, lineChart } from "./charts.js";
import { card, element } from "./dom.js";
import { data, rowsOf } from "./report-data.js";

/** @typedef {import("./report-data.js").Row} Row */
/** @typedef {import("./figure.js").Series} Series */

/** @type {Record<string, Series>} The kinds of firing, in the order in which they are drawn. */
const FIRINGS = {
  delivered: { name: "delivered hits", colour: "#d55e00" },
  pretended: { name: "pretended hits", colour: "#cc79a7" },
  no_output: { name: "hits with no output", colour: "#009e73" },
  catch: { name: "catch trials", colour: "#3b8fd0" },
};
/** @type {Record<string, Series>} These are columns of trigger_counts. */
const COUNTED = {
  delivered: FIRINGS.delivered,
  pretended: FIRINGS.pretended,
  no_output: FIRINGS.no_output,
  catch_trials: FIRINGS.catch,
  limited: { name: "not delivered: too often or too late", colour: "#8a8f9c" },
  failed: { name: "not delivered: failed", colour: "#e69f00" },
};
/** @type {Record<string, Series>} */
const LIMITS = {
  min_hz: { name: "limit: a hit is above", colour: "#cc79a7" },
  max_hz: { name: "limit: a hit is below", colour: "#d55e00" },
};
const SPREAD = { name: "median, quartiles, 5% to 95%", colour: "#7f93ad" };

/** @param {Row} own */
const dayOrFile = (own) => String(own.day ?? own.file);
/** @type {(rows: Row[], column: string) => number} */
const totalOf = (rows, column) => d3.sum(rows, (/** @type {Row} */ own) => own[column]);
/** @type {(n: number, noun: string) => string} */
const counted = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

/**
 * The axis that all figures of a part share. A day without decisions keeps its place.
 * @param {Row[]} counts in order
 * @returns {import("./charts.js").Days}
 */
function daysOf(counts) {
  const days = counts.map(dayOrFile);
  if (counts.some((own) => own.day === null))
    return { title: counts.some((own) => own.day !== null) ? "day or file" : "file", days };
  const [first, last] = [days[0], days[days.length - 1]];
  const filled = days.every((day) => /^\d{1,4}$/.test(day))
    ? d3.range(Number(first), Number(last) + 1).map(String)
    : d3.utcDays(new Date(first), +new Date(last) + 1).map(d3.utcFormat("%Y-%m-%d"));
  const fits = filled.length <= 1000 && days.every((day) => filled.includes(day));
  return { title: "day", days: fits ? filled : days };
}

/**
 * @param {Row[]} rows that have quantiles such as q1_hz
 * @param {string} unit
 * @param {number} [scale]
 */
const spreadsOf = (rows, unit, scale = 1) =>
  rows.map((own) => ({
    series: SPREAD,
    x: dayOrFile(own),
    quantiles: ["p5", "q1", "median", "q3", "p95"].map((name) => own[`${name}_${unit}`] / scale),
  }));

/** @param {Row} own a row of trigger_pitch */
const targetOf = (own) =>
  `${own.at_ms} ms into ${own.type === null ? "each call" : `type ${own.type}`}${own.after === null ? "" : ` after ${own.after}`}`;

/** @type {(own: Row, days: import("./charts.js").Days) => Node[]} */
function pitchCards(own, days) {
  return [...Map.groupBy(rowsOf("trigger_pitch", own), targetOf)].flatMap(([target, all]) => {
    const rows = all.filter((day) => day.n);
    if (!rows.length) return [];
    const [pitched, renditions] = [totalOf(all, "n"), totalOf(all, "renditions")];
    const [scale, unit] = rows[0].median_hz > 1e4 ? [1e3, "kHz"] : [1, "Hz"];
    const levels = Object.entries(LIMITS).flatMap(([column, series]) =>
      rows
        .filter((day) => day[column] !== null)
        .map((day) => ({ series, x: dayOrFile(day), y: day[column] / scale })),
    );
    return card(
      `Pitch ${target}`,
      `trigger_pitch.csv; ${pitched < renditions ? `the ${pitched} that had a pitch, of` : "all"} ${counted(renditions, "rendition")}`,
      dailyChart(days, `pitch, ${unit}`, { spreads: spreadsOf(rows, "hz", scale), levels }),
    );
  });
}

/** @type {(counts: Row[], days: import("./charts.js").Days) => Node[]} */
function countCards(counts, days) {
  const bars = Object.entries(COUNTED)
    .filter(([column]) => totalOf(counts, column))
    .flatMap(([column, series]) =>
      counts.map((own) => ({ series, x: dayOrFile(own), y: own[column] })),
    );
  return bars.length
    ? [card("Hits and catch trials", "trigger_counts.csv", dailyChart(days, "firings", { bars }))]
    : [];
}

/**
 * A rate over a sliver of its span can be anything. Hits that were not delivered are few and are no
 * random sample, so only the tables have them.
 * @param {Row[]} rows
 * @param {number} spanS of each firing, in a row
 */
const comparable = (rows, spanS) =>
  Object.keys(FIRINGS).flatMap((kind) =>
    rows.filter((own) => own.kind === kind && own.listened_s >= (own.firings * spanS) / 10),
  );

/** @type {(own: Row, days: import("./charts.js").Days) => Node[]} */
function responseCards(own, days) {
  const bins = comparable(rowsOf("trigger_response", own), data.window_s / 20);
  if (!bins.length) return [];
  const series = new Map(
    bins.map(({ kind, firings }) => [
      kind,
      { ...FIRINGS[kind], name: `${FIRINGS[kind].name} (n = ${firings})` },
    ]),
  );
  const [{ deaf_s }] = rowsOf("deaf_times", own);
  const title = "calls per second listened";
  const around = lineChart(
    { x: "time from the firing, s", y: title },
    bins.map((bin) => ({
      series: /** @type {Series} */ (series.get(bin.kind)),
      x: bin.after_s,
      y: bin.calls_per_s,
    })),
    { blank: [0, deaf_s] },
  );
  const dots = comparable(
    rowsOf("trigger_response_by_day", { ...own, side: "after" }),
    Math.max(1e-9, data.window_s - deaf_s),
  ).map((day) => ({ series: FIRINGS[day.kind], x: dayOrFile(day), y: day.calls_per_s }));
  const blanked = `; the first ${d3.format(".2~r")(deaf_s)} s after every firing are left out`;
  const cards = [
    card("Calling around a firing", `trigger_response.csv${deaf_s ? blanked : ""}`, around),
  ];
  if (dots.length)
    cards.push(
      card(
        `Calling in the ${data.window_s} s after a firing`,
        "trigger_response_by_day.csv",
        dailyChart(days, title, { dots }),
      ),
    );
  return cards;
}

/** @type {(own: Row, days: import("./charts.js").Days) => Node[]} */
function delayCards(own, days) {
  const rows = rowsOf("trigger_delays", own);
  if (!rows.length) return [];
  const longest = d3.max(rows, (/** @type {Row} */ day) => day.longest_ms);
  return [
    card(
      "Delay of the output",
      `trigger_delays.csv; the longest was ${longest} ms`,
      dailyChart(days, "delay, ms", { spreads: spreadsOf(rows, "ms"), hasZero: true }),
    ),
  ];
}

/** @param {Row[]} counts */
function triggerSummary(counts) {
  const total = (/** @type {string} */ column) => totalOf(counts, column);
  /** @type {(words: Record<string, string>) => string} */
  const listed = (words) =>
    Object.entries(words)
      .filter(([column]) => total(column))
      .map(([column, text]) => `${total(column)} ${text}`)
      .join(", ");
  const hits = listed({
    delivered: "delivered",
    pretended: "pretended, with nothing played",
    no_output: "with no output",
  });
  const undelivered = listed({ failed: "failed", limited: "came too often or too late" });
  const others = listed({
    escapes: "outside the limits or without a pitch",
    refractory: "in the refractory time",
    off: "outside its hours",
    baseline: "before a percentile was known",
  });
  const [agreed, compared] = [total("types_agreed"), total("types_compared")];
  return element(
    "p",
    { className: "prose faint" },
    `${counted(total("hits"), "hit")}${hits ? ` (${hits})` : ""} and ${counted(total("catch_trials"), "catch trial")}. `,
    undelivered ? element("strong", {}, `Hits that were not delivered: ${undelivered}. `) : "",
    others ? `Renditions on which it did not fire: ${others}. ` : "",
    total("not_calls")
      ? `Decisions on sounds that do not count as calls in the end: ${total("not_calls")}, with ${counted(total("hits_on_not_calls"), "hit")}. `
      : "",
    compared
      ? `The early type agreed with the final label in ${agreed} of the ${counted(compared, "call")} that were heard whole (${Math.floor((1e3 * agreed) / compared) / 10}%).`
      : "",
  );
}

export function triggers() {
  const parts = Map.groupBy(rowsOf("trigger_counts"), (own) => `${own.trigger} ${own.animal}`);
  return [...parts.values()].flatMap((counts) => {
    const { trigger, animal } = counts[0];
    const [own, days] = [{ trigger, animal }, daysOf(counts)];
    return [
      element("h1", {}, `Trigger ${trigger}: ${animal}`),
      triggerSummary(counts),
      element(
        "div",
        { className: "charts" },
        ...countCards(counts, days),
        ...pitchCards(own, days),
        ...responseCards(own, days),
        ...delayCards(own, days),
      ),
    ];
  });
}

/** @param {Record<string, string>} set a rule's settings */
function describeRule(set) {
  /** @type {(key: string, words: string) => string} */
  const given = (key, words) =>
    set[key] && set[key] !== "auto" ? words.replace("#", () => set[key]) : "";
  /** @type {(key: string, words: string) => string} */
  const aboveZero = (key, words) => (Number(set[key]) ? given(key, words) : "");
  const latest = `of the latest ${set.renditions} renditions`;
  const conditions = [
    given("min_hz", "the pitch was at least # Hz"),
    given("max_hz", "the pitch was at most # Hz"),
    given("min_percentile", `the pitch was above percentile # ${latest}`),
    given("max_percentile", `the pitch was below percentile # ${latest}`),
    given("min_dbfs", "the level was at least # dBFS"),
    given(
      "type",
      `the call seemed to be of type #${given("min_confidence", " (confidence # or more)")}`,
    ),
    given("after", "the call before it was of type #"),
  ].filter(Boolean);
  const moment = given("at_ms", "# ms after a call's onset");
  const when = conditions.length
    ? `${moment ? `${moment} if` : "as soon as"} ${conditions.join(" and ")}`
    : moment || "at the onset of each call";
  // An output also has the defaults of the other kind of output, which did not apply.
  const output = [
    ...(!set["output.port"]
      ? ["sound", "level_dbfs"]
      : set["output.byte"]
        ? ["byte", "off_byte"]
        : ["line"]),
    "duration_ms",
  ]
    .map((key) => given(`output.${key}`, `${key} = #`))
    .filter(Boolean);
  return [
    `fired ${when}`,
    given("hours", "only during #"),
    aboveZero("refractory_ms", "with a refractory time of # ms"),
    aboveZero(
      "catch_share",
      `with a random share of # as catch trials${given("seed", " (seed #)")}`,
    ),
    given("output", "through the output #") + (output.length ? ` (${output.join(", ")})` : ""),
  ]
    .filter(Boolean)
    .join(", ");
}

/** The sentences of the methods that describe the rules and their figures. */
export function triggerMethods() {
  const described = Map.groupBy(
    rowsOf("rules"),
    (own) => `The trigger ${own.trigger} ${describeRule(JSON.parse(own.settings))}`,
  );
  return (
    [...described]
      .map(([text, rows]) => {
        const animals = [...new Set(rows.map((own) => own.animal))].join(", ");
        return `${text}; that held for ${counted(totalOf(rows, "decisions"), "decision")} on ${animals}. `;
      })
      .join("") +
    (rowsOf("trigger_pitch").length
      ? "Daily pitch was that at the rule's moment in every rendition that counted as a call, whether or not it fired. "
      : "") +
    (rowsOf("trigger_response").length
      ? `Calling was counted for ${data.window_s} s to either side of each firing, per time listened and without the call that was fired on. `
      : "") +
    (rowsOf("deaf_times").some((own) => own.deaf_s)
      ? "The time for which a hit's playback made the cage deaf was left out after hits and catch trials alike. "
      : "")
  );
}
