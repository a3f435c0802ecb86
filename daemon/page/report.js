// Lays out a report. It and the modules it imports are joined into one script, so their top-level
// names must differ.
import { barChart, distinct, heatChart, lineChart, seriesBy } from "./charts.js";
import { numberedColour } from "./colours.js";
import { card, duration, element, find, localTime } from "./dom.js";
import {
  addCaptions,
  cardIfAny,
  choiceCard,
  ifAny,
  part,
  partHeading,
  plainTable,
  tableCard,
  wide,
} from "./report-cards.js";
import {
  about,
  data,
  dictionaryOfType,
  rowsOf,
  seriesOfType,
  titleOfType,
  withinDictionary,
  withoutIds,
} from "./report-data.js";
import {
  byGroup,
  byKeys,
  dailyRateChart,
  dayOnAxis,
  designChart,
  groupOf,
  groups,
  groupsHaveWholeDays,
  groupTitle,
  inGroupOrder,
  meanNote,
  valuesByMeasure,
} from "./report-design.js";
import {
  comparisonCards,
  comparisonFindings,
  dailyFindings,
  plainFindings,
  songFindings,
} from "./report-findings.js";
import { galleryOf } from "./report-gallery.js";
import { maps } from "./report-maps.js";
import { assumedAnimals, cutShort, leftOut, methods, outliers, runs } from "./report-methods.js";
import { triggers } from "./report-triggers.js";
import { capitalised, digits, inWords, unitScale } from "./report-words.js";

/** @typedef {import("./report-data.js").Row} Row */

/** @param {string} names of measures, each of which stands for itself and for a rat's two bands */
const measuresNamed = (names) =>
  names
    .split(" ")
    .flatMap((name) => [`${name}_22_khz`, `${name}_50_khz`, name])
    .filter((measure) => valuesByMeasure.has(measure));

const PROFILE = measuresNamed(
  "calls_per_min calls latency_s vocal_share calls_per_bout song_bouts lone_calls motif_share entropy_bits stereotypy snr_db faintest_dbfs listened_s",
);
// Where no neighbour was heard, the chart of this measure would be empty.
if (valuesByMeasure.get("drowned_share")?.some((own) => own.value > 0))
  PROFILE.push("drowned_share");
const SOUND = measuresNamed("duration_ms mean_hz f0_hz bandwidth_hz");
const LIKENESS = measuresNamed("likeness_sound likeness_sequence");
const DEVELOPMENT =
  "share f0_hz drift duration_ms mean_hz goodness_of_pitch am_db_per_ms fm_deg wiener_entropy".split(
    " ",
  );
/** Each kind of class, and its name on an axis. */
const CLASSES = Object.entries({
  type: "type",
  name: "name",
  shape: "shape",
  jumps: "pitch jumps",
});
const JUMPS_KEY = " s: no jump in pitch; u, d: each jump up or down, in turn.";
/** Up to so many groups have a matrix each, with its numbers. More get small multiples. */
const MAX_LARGE_MATRICES = 4;

const isOneValue = about.animals === 1 && groups.size === 1;
const isOneBird = about.animals === 1 && valuesByMeasure.has("song_bouts") && about.calls > 0;

/** @param {Row} own */
const classOf = (own) => (own.kind === "type" ? titleOfType(own.class) : own.class);
/** @param {string} measure */
const measureCard = (measure) =>
  card(capitalised(inWords(measure)), "tidy.csv", designChart(measure));
/** @param {string[]} measures which get a figure each, unless there is only one value to draw */
const measureCards = (measures) => (isOneValue ? [] : measures.map(measureCard));
const dailyRateCard = () => card("Rate by day", "days.csv", dailyRateChart());

/** @param {Row[]} rows which are parted by dictionary, since the types of two are not comparable */
function byDictionary(rows, typeOf = (/** @type {Row} */ own) => own.type) {
  const parts = Map.groupBy(rows, (own) => (typeOf(own) ? dictionaryOfType(typeOf(own)) : ""));
  return [...parts].map(([dictionary, own]) => ({
    suffix: parts.size > 1 ? `: ${withoutIds(dictionary)}` : "",
    own,
  }));
}

function profile() {
  const values = [...PROFILE, ...SOUND, ...LIKENESS].map((measure) => ({
    measure: inWords(measure),
    value: digits(valuesByMeasure.get(measure)?.[0].value * unitScale(measure)),
  }));
  return [
    ...partHeading("Profile"),
    element("p", { className: "prose faint" }, runs("entropy_bits"), runs("motif_share")),
    element(
      "div",
      { className: "charts small" },
      ...(isOneValue
        ? [card("The animal", "tidy.csv", plainTable(values))]
        : measureCards(PROFILE)),
    ),
  ];
}

/** @param {boolean} hasDays whether the rate by day belongs here */
function timeCourses(hasDays) {
  /** @type {(title: string, name: string, x: string) => Node[]} */
  const course = (title, name, x) =>
    cardIfAny(rowsOf(name), title, `${name}.csv`, () =>
      lineChart(
        { x, y: inWords("calls_per_min"), note: meanNote() },
        byGroup(rowsOf(name), (own) => own.after_s),
        { hasZero: true },
      ),
    );
  return part(
    "Time course",
    ...(hasDays ? [dailyRateCard()] : []),
    ...course("Within trials or files", "time_course", "time from the start, s"),
    ...course(
      `Around "${data.around}"`,
      "around_marks",
      `time from the mark, s (${about.marks} in all)`,
    ),
  );
}

function acoustics() {
  const names = new Set(rowsOf("distributions").map((own) => own.measure));
  const measures = [...new Set(["duration_ms", ...names])].filter((name) => names.has(name));
  if (!names.size) return [];
  const distribution = (/** @type {string} */ measure) =>
    lineChart(
      {
        x: inWords(measure),
        y: `share of calls, by ${inWords(measure).split(", ")[0]}`,
        note: meanNote(),
      },
      byGroup(rowsOf("distributions", { measure }), (own) => own.middle * unitScale(measure)),
    );
  return part(
    "Acoustics",
    ...measureCards(SOUND),
    choiceCard("Distribution", "distributions.csv", measures, distribution),
    ...cardIfAny(rowsOf("spectrum"), "Mean spectrum of calls", "spectrum.csv", () =>
      lineChart(
        { x: "frequency, kHz", y: "dB above background", note: meanNote() },
        byGroup(rowsOf("spectrum"), (own) => own.frequency_hz / 1e3),
      ),
    ),
    ...CLASSES.flatMap(([kind, x]) =>
      ifAny(rowsOf("measures", { kind }), () =>
        choiceCard(`Median by ${x}`, "measures.csv", measures, (measure) =>
          barChart(
            {
              x,
              y: inWords(measure),
              note: meanNote("Mean of medians") + (kind === "jumps" ? JUMPS_KEY : ""),
            },
            byGroup(rowsOf("measures", { kind, measure }), classOf, unitScale(measure)),
          ),
        ),
      ),
    ),
  );
}

/**
 * @param {string} kind
 * @param {string} x its name on an axis
 */
const usageCards = (kind, x) =>
  byDictionary(rowsOf("usage", { kind }), (own) => kind === "type" && own.class).map(
    ({ suffix, own }) =>
      card(
        `Usage by ${x}${suffix}`,
        own.some(({ weight }) => weight !== 1) ? "usage.csv, mean / weight" : "usage.csv",
        barChart(
          { x, y: "share of calls", note: meanNote() + (kind === "jumps" ? JUMPS_KEY : "") },
          byGroup(own.map(withinDictionary), classOf),
        ),
      ),
  );

function repertoire() {
  const ids = distinct(rowsOf("fit_by_size").map((own) => own.dictionary));
  const seriesOf = seriesBy((/** @type {string} */ name) => ({
    name: withoutIds(name),
    colour: numberedColour(ids.indexOf(name) + 1),
  }));
  const sized = rowsOf("fit_by_size").map((own) => ({
    series: seriesOf(own.dictionary),
    x: own.size,
    y: own.similarity,
  }));
  const overlaps = rowsOf("group_similarity").map((own) => ({
    ...own,
    overlap: own.overlap?.toFixed(2) ?? "too few calls",
  }));
  return part(
    "Repertoire",
    ...CLASSES.flatMap(([kind, x]) => usageCards(kind, x)),
    ...byDictionary(rowsOf("fit")).map(({ suffix, own }) =>
      card(
        `Fit of each type${suffix}`,
        "fit.csv",
        barChart(
          { x: "type", y: "mean similarity", note: meanNote() },
          byGroup(own, ({ type }) => titleOfType(type)),
        ),
      ),
    ),
    ...cardIfAny(sized, "Fit by size of dictionary", "fit_by_size.csv", () =>
      lineChart({ x: "types", y: "mean similarity to centroid" }, sized),
    ),
    ...measureCards(LIKENESS),
    ...wide([
      ...cardIfAny(
        overlaps,
        "Overlap between groups",
        "group_similarity.csv; 1 is as alike as chance allows",
        () => plainTable(overlaps),
      ),
      ...tableCard("Types", "types"),
      ...tableCard("Best matches in the other dictionary", "best_matches"),
    ]),
  );
}

/**
 * @param {string} table
 * @param {string} kind
 */
function transitionCards(table, kind) {
  const title = kind === "type" ? titleOfType : String;
  const steps = inGroupOrder(rowsOf(table, { statistic: "probability" }));
  return byDictionary(steps, (own) => own.from_type).flatMap(({ suffix, own }) => {
    const matrices = Map.groupBy(own, (row) => row.group);
    const figures = matrices.size > MAX_LARGE_MATRICES ? [own] : [...matrices.values()];
    return figures.map((rows) => {
      const cells = rows.map((row) => ({
        x: title(row[`to_${kind}`]),
        y: title(row[`from_${kind}`]),
        value: row.mean,
        panel: groupTitle(groupOf(row)),
      }));
      const note = `Mean over up to ${d3.max(rows.map((row) => row.animals))} animals, within bouts.`;
      return card(
        `Transitions of ${kind}s${suffix}: ${figures.length < matrices.size ? "each group" : groupTitle(groupOf(rows[0])) || "all"}`,
        `${table}.csv`,
        heatChart(
          { x: `to ${kind}`, y: `from ${kind}`, note: about.animals > 1 ? note : meanNote() },
          cells,
          "probability",
        ),
      );
    });
  });
}

const syntax = () =>
  part(
    "Syntax",
    ...wide(
      cardIfAny(rowsOf("motifs"), "Motifs and their variants", "motifs.csv", () =>
        plainTable(
          inGroupOrder(rowsOf("motifs")).map(({ share, ...own }) => ({
            ...own,
            share_of_renditions: share,
          })),
        ),
      ),
    ),
    ...transitionCards("transitions", "type"),
    ...transitionCards("name_transitions", "name"),
    ...transitionCards("shape_transitions", "shape"),
  );

function developmentCards() {
  const panelOf = (/** @type {Row} */ row) =>
    about.along_key === "day" ? groupOf(row).values.join(", ") : groupTitle(groupOf(row));
  return byDictionary(inGroupOrder(rowsOf("development"))).flatMap(({ suffix, own }) => {
    const rows = [...Map.groupBy(own, panelOf).values()]
      .filter((panel) => panel.some(({ day }) => day !== panel[0].day))
      .flat();
    const statistics = Map.groupBy(rows, (row) => row.statistic);
    /** @param {string} statistic */
    const draw = (statistic) =>
      lineChart(
        { x: "day", y: inWords(statistic), note: meanNote() },
        (statistics.get(statistic) ?? [])
          .map(withinDictionary)
          .map((row) => ({
            series: seriesOfType(row.type),
            panel: panelOf(row),
            x: dayOnAxis(row.day),
            y: row.mean * unitScale(statistic),
            error: row.sem * unitScale(statistic),
          }))
          .sort((a, b) => a.series.name.localeCompare(b.series.name, "en", { numeric: true })),
        { hasZero: statistic === "share" },
      );
    return ifAny(rows, () =>
      choiceCard(
        `Types by day${suffix}`,
        rows.some(({ weight }) => weight !== 1)
          ? "development.csv, mean / weight"
          : "development.csv",
        DEVELOPMENT.filter((statistic) => statistics.has(statistic)),
        draw,
      ),
    );
  });
}

/** @returns {{sentences: string[], figures: Node[], showsDays?: boolean}} for the first screen */
function findings() {
  const usage = () => usageCards("type", "type");
  if (isOneBird) {
    const figures = [...developmentCards(), ...usage()].slice(0, 1);
    return {
      sentences: songFindings(),
      figures: [...figures, ...measureCards(LIKENESS.slice(0, 1))],
    };
  }
  const compared = comparisonFindings();
  const daily = groupsHaveWholeDays ? dailyFindings() : [];
  if (compared && (byKeys.length || about.along_key !== "day" || !daily.length))
    return { sentences: compared.sentences, figures: [measureCard(compared.measure)] };
  if (daily.length)
    return {
      sentences: [...daily, ...(compared?.sentences ?? [])],
      figures: [dailyRateCard()],
      showsDays: true,
    };
  return {
    sentences: plainFindings(),
    figures: isOneValue ? usage().slice(0, 1) : measureCards(PROFILE.slice(0, 1)),
  };
}

const found = findings();
const hasUndrawnGroups = [...groups.values()].some((own) => !own.is_drawn);
find("main").append(
  element("h1", {}, `${about.calls} calls in ${duration(about.listened_s)} of listening`),
  element(
    "div",
    { className: "findings" },
    ...found.sentences.map((text) => element("p", { className: "prose" }, text)),
  ),
  element("p", { className: "prose omissions" }, element("strong", {}, leftOut())),
  element("div", { className: "charts lead" }, ...found.figures),
  element(
    "p",
    { className: "prose faint" },
    about.has_guessed_times
      ? "Some files do not say when they began, so they are on no day unless your sheet gives one. "
      : `From ${localTime(1e3 * about.from_s)} to ${localTime(1e3 * about.to_s)}. `,
    assumedAnimals(),
    outliers(),
    cutShort(),
    `Means are over each ${about.animal_key} (${about.animals} in all), with their standard errors (SEM). `,
    hasUndrawnGroups
      ? "Figures with many values for a group show the first twelve groups, at up to four levels. "
      : "",
    "Each figure names the file with its numbers, and index.csv lists those.",
  ),
  ...part("Comparisons", ...wide(comparisonCards())),
  ...profile(),
  ...triggers(),
  ...timeCourses(!found.showsDays && dailyFindings().length > 0),
  ...acoustics(),
  ...repertoire(),
  ...syntax(),
  ...part("Development", ...(isOneBird ? [] : developmentCards())),
  ...data.dictionaries.flatMap(galleryOf),
  ...maps(),
  ...methods(),
);
addCaptions(find("main"));
