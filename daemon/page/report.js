// Lays out a report. It and the modules it imports are joined into one script, so their top-level
// names must differ.
import {
  barChart,
  boutChart,
  distinct,
  heatChart,
  lineChart,
  scatterChart,
  seriesBy,
} from "./charts.js";
import { numberedColour } from "./colours.js";
import { card, duration, element, find, labelled, localTime, select } from "./dom.js";
import { chip, typeColour, typeStanding } from "./model.js";
import { patchPicture } from "./plot.js";
import {
  about,
  byGroup,
  data,
  dictionaryOfType,
  groups,
  inWords,
  labelOfType,
  rowsOf,
  seriesOfType,
  snrDiffers,
  titleOfLabel,
  titleOfType,
  withinDictionary,
  withoutIds,
} from "./report-data.js";
import { maps } from "./report-maps.js";
import { cutShort, leftOut, methods, outliers, runs } from "./report-methods.js";
import { triggers } from "./report-triggers.js";

/** @typedef {import("./report-data.js").Row} Row */

const PROFILE =
  "calls_per_min calls latency_s vocal_share calls_per_bout song_bouts lone_calls motif_share entropy_bits stereotypy snr_db faintest_dbfs listened_s".split(
    " ",
  );
// Where no neighbour was heard, the chart of this measure would be empty.
if (rowsOf("profile", { measure: "drowned_share" }).some((own) => own.mean > 0))
  PROFILE.push("drowned_share");
const FEW_ANIMALS = 10;
const DEVELOPMENT =
  "f0_hz share drift duration_ms mean_hz goodness_of_pitch am_db_per_ms fm_deg wiener_entropy".split(
    " ",
  );
/** Each kind of class, and its name on an axis. */
const CLASSES = Object.entries({
  type: "type",
  name: "name",
  shape: "shape",
  jumps: "pitch jumps",
});

/** What fainter calls alone can do to the results of each part. */
const IF_FAINTER = {
  Profile: "fewer calls, a longer latency, shorter bouts and a less fixed order",
  "Time course": "fewer calls",
  Acoustics:
    "shorter calls with another range of pitch, lower tonality and purity, and a lower spectrum",
  Repertoire: "simpler shapes, other shares of types and outliers, and another fit and likeness",
  Syntax: "steps that skip a call, and more variants",
  Development: "other shares and measures, and drift",
};

/** @param {string} title of a part */
const snrCaution = (title) =>
  Object.entries(IF_FAINTER)
    .filter(([own]) => snrDiffers && own === title)
    .map(([, effects]) =>
      element(
        "p",
        { className: "prose caution" },
        element("strong", { className: "alarm" }, "The groups differ in signal-to-noise ratio. "),
        `That alone can give the fainter group ${effects}.`,
      ),
    );

/** @type {(title: string, ...cards: Node[]) => Node[]} */
const part = (title, ...cards) =>
  cards.length
    ? [
        element("h1", {}, title),
        ...snrCaution(title),
        element("div", { className: "charts" }, ...cards),
      ]
    : [];
/** @type {(rows: Row[], make: () => Node) => Node[]} */
const ifAny = (rows, make) => (rows.length ? [make()] : []);

/** @type {(rows: Row[], title: string, remark: string, draw: () => Node) => Node[]} */
const cardIfAny = (rows, title, remark, draw) => ifAny(rows, () => card(title, remark, draw()));
/** @param {Node[]} cards */
const wide = (cards) => cards.map((own) => Object.assign(own, { className: "card wide" }));
/** @param {Row} own */
const classOf = (own) => (own.kind === "type" ? titleOfType(own.class) : own.class);
/** @type {(title: string, name: string) => Node[]} */
const tableCard = (title, name) =>
  cardIfAny(rowsOf(name), title, `${name}.csv`, () => plainTable(rowsOf(name)));

/**
 * A card whose figure depends on a choice.
 * @param {string} title
 * @param {string} file
 * @param {string[]} choices
 * @param {(choice: string) => Node} draw
 */
function choiceCard(title, file, choices, draw) {
  const holder = element("div", {}, draw(choices[0]));
  const choose = select(
    title,
    choices.map((choice) => [choice, inWords(choice)]),
    choices[0],
    (choice) => holder.replaceChildren(draw(choice)),
  );
  return card(title, file, labelled("", choose), holder);
}

/** @param {Row[]} rows */
function plainTable(rows) {
  /** @type {(tag: "th" | "td", cells: unknown[]) => Node} */
  const line = (tag, cells) =>
    element("tr", {}, ...cells.map((cell) => element(tag, {}, withoutIds(String(cell ?? "")))));
  return element(
    "div",
    { className: "scroll" },
    element(
      "table",
      {},
      line("th", Object.keys(rows[0])),
      ...rows.map((own) => line("td", Object.values(own))),
    ),
  );
}

function profile() {
  const cards = PROFILE.flatMap((measure) => {
    const [means, animals] = byGroup(
      rowsOf("profile", { measure }),
      (own) => own.group,
      rowsOf("profile_by_animal", { measure }),
    );
    return cardIfAny(means, inWords(measure), "", () =>
      barChart({ x: about.group_keys ?? "", y: inWords(measure) }, means, animals, groups),
    );
  });
  const differences = PROFILE.flatMap((measure) => rowsOf("differences", { measure }));
  return [
    element(
      "h1",
      {},
      "Profile ",
      element("small", {}, "profile.csv; animals.csv has a row for each animal"),
    ),
    ...snrCaution("Profile"),
    element("p", { className: "prose faint" }, runs("entropy_bits"), runs("motif_share")),
    element("div", { className: "charts small" }, ...cards),
    ...cardIfAny(
      differences,
      "Differences between groups, with 95% intervals",
      differences.some((own) => Math.min(own.animals, own.other_animals) < FEW_ANIMALS)
        ? `differences.csv; with under ${FEW_ANIMALS} animals in a group, they are too narrow`
        : "differences.csv",
      () =>
        plainTable(
          differences.map((own) => ({
            measure: inWords(own.measure),
            group: own.group,
            less: own.other_group,
            animals: `${own.animals} and ${own.other_animals}${own.paired ? ", paired" : ""}`,
            difference: d3.format(".3~r")(own.difference),
            interval:
              own.low === null
                ? "too few animals"
                : [own.low, own.high].map(d3.format(".3~r")).join(" to "),
            ...(snrDiffers && {
              caution:
                own.snr_differs && !["snr_db", "faintest_dbfs", "listened_s"].includes(own.measure)
                  ? "these groups differ in SNR"
                  : "",
            }),
          })),
        ),
    ),
  ];
}

function timeCourses() {
  /** @type {(title: string, name: string, x: string) => Node[]} */
  const course = (title, name, x) =>
    cardIfAny(rowsOf(name), title, `${name}.csv`, () =>
      lineChart({ x, y: inWords("calls_per_min") }, byGroup(rowsOf(name), (own) => own.after_s)[0]),
    );
  return part(
    "Time course",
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
  return part(
    "Acoustics",
    choiceCard("Distribution", "distributions.csv", measures, (measure) =>
      lineChart(
        { x: inWords(measure), y: "share of calls" },
        byGroup(rowsOf("distributions", { measure }), (own) => own.middle)[0],
      ),
    ),
    ...cardIfAny(rowsOf("spectrum"), "Mean spectrum of calls", "spectrum.csv", () =>
      lineChart(
        { x: "frequency, kHz", y: "dB above background" },
        byGroup(rowsOf("spectrum"), (own) => own.frequency_hz / 1e3)[0],
      ),
    ),
    ...CLASSES.flatMap(([kind, x]) =>
      ifAny(rowsOf("measures", { kind }), () =>
        choiceCard(`Median by ${x}`, "measures.csv", measures, (measure) =>
          barChart(
            { x, y: inWords(measure) },
            byGroup(rowsOf("measures", { kind, measure, statistic: "median" }), classOf)[0],
          ),
        ),
      ),
    ),
  );
}

/**
 * Types have a figure for each dictionary, since those of two are not comparable.
 * @param {string} kind
 * @param {string} x its name on an axis
 */
function usageCards(kind, x) {
  const parts = Map.groupBy(rowsOf("usage", { kind }), (own) =>
    kind === "type" ? dictionaryOfType(own.class) : "",
  );
  return [...parts].map(([dictionary, rows]) =>
    card(
      `Usage by ${x}${parts.size > 1 ? `: ${withoutIds(dictionary)}` : ""}`,
      rows.some((own) => own.weight !== 1) ? "usage.csv, mean / weight" : "usage.csv",
      barChart({ x, y: "share of calls" }, byGroup(rows.map(withinDictionary), classOf)[0]),
    ),
  );
}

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
  const [likeness, likenessOfAnimals] = byGroup(
    rowsOf("imitation"),
    (own) => own.score,
    rowsOf("imitation_by_animal"),
  );
  return part(
    "Repertoire",
    ...CLASSES.flatMap(([kind, x]) => usageCards(kind, x)),
    ...cardIfAny(rowsOf("fit"), "Fit of each type", "fit.csv", () =>
      barChart(
        { x: "type", y: "mean similarity" },
        byGroup(rowsOf("fit"), (own) => titleOfType(own.type))[0],
      ),
    ),
    ...cardIfAny(sized, "Fit by size of dictionary", "fit_by_size.csv", () =>
      lineChart({ x: "types", y: "mean similarity to centroid" }, sized),
    ),
    ...cardIfAny(likeness, "Likeness to the other dictionary", "imitation.csv", () =>
      barChart({ x: "score", y: "likeness, from 0 to 1" }, likeness, likenessOfAnimals),
    ),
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

function syntax() {
  /** @type {(table: string, kind: string) => Node[]} */
  const cardsOf = (table, kind) =>
    groups.flatMap((group) => {
      const rows = rowsOf(table, { group, statistic: "probability" });
      const title = kind === "type" ? titleOfType : String;
      const cells = rows.map((own) => ({
        x: title(own[`to_${kind}`]),
        y: title(own[`from_${kind}`]),
        value: own.mean,
      }));
      return cardIfAny(cells, `Transitions of ${kind}s: ${group}`, `${table}.csv`, () =>
        heatChart(
          { x: `to ${kind}`, y: `from ${kind}` },
          cells,
          `probability (n = ${Math.max(...rows.map((own) => own.animals))})`,
        ),
      );
    });
  return part(
    "Syntax",
    ...wide(tableCard("Motifs and their variants", "motifs")),
    ...cardsOf("transitions", "type"),
    ...cardsOf("name_transitions", "name"),
    ...cardsOf("shape_transitions", "shape"),
  );
}

function development() {
  const areNumbers = rowsOf("development").every((own) => Number.isFinite(Number(own.day)));
  const cards = groups.flatMap((group) =>
    ifAny(distinct(rowsOf("development", { group }).map((own) => own.day)).slice(1), () =>
      choiceCard(
        `Types by day: ${group}`,
        rowsOf("development", { group }).some((own) => own.weight !== 1)
          ? "development.csv, mean / weight"
          : "development.csv",
        DEVELOPMENT.filter((statistic) => rowsOf("development", { group, statistic }).length),
        (statistic) =>
          lineChart(
            { x: "day", y: inWords(statistic) },
            rowsOf("development", { group, statistic })
              .map(withinDictionary)
              .map((own) => ({
                series: seriesOfType(own.type),
                x: areNumbers ? Number(own.day) : new Date(own.day),
                y: own.mean,
                error: own.sem,
              }))
              .sort((a, b) => a.series.name.localeCompare(b.series.name, "en", { numeric: true })),
          ),
      ),
    ),
  );
  return part("Development", ...cards);
}

/** @param {DictionaryEvent & Gallery & {bout: Row[]}} shown */
function galleryOf(shown) {
  const accepted = shown.entries.filter((entry) => !entry.rejected).map((entry) => entry.label);
  const cards = accepted
    .flatMap((label) => shown.types.filter((type) => type.label === label))
    .map((type) => {
      const pictures = [type.centroid, ...type.examples.map((example) => example.patch)].map(
        patchPicture,
      );
      const entry = shown.entries.find((own) => own.label === type.label);
      const title = element(
        "h2",
        {},
        chip(typeColour(shown.dictionary, type.label), titleOfLabel(shown.dictionary, type.label)),
        element("small", {}, [`${type.duration_ms} ms`, ...typeStanding(entry)].join(", ")),
      );
      return element(
        "section",
        { className: "card" },
        title,
        element("div", { className: "pictures" }, ...pictures),
      );
    });
  const examples = shown.outliers.map((example) => patchPicture(example.patch));
  const { dictionary, bout } = shown;
  const layouts = ["subspace", "cosine"].flatMap((similarity) => {
    const points = rowsOf("tsne", { dictionary, similarity }).map(({ x, y, type }) => ({
      x,
      y,
      series: seriesOfType(type),
    }));
    return cardIfAny(
      points,
      `t-SNE of calls, from their ${similarity} similarity`,
      "tsne.csv",
      () => scatterChart(`t-SNE from ${similarity} similarity`, points),
    );
  });
  const syllables = bout.map(({ onset_s, duration_ms, patch, type }) => ({
    fromS: onset_s,
    toS: onset_s + duration_ms / 1e3,
    patch,
    label: labelOfType(type),
    series: seriesOfType(type),
  }));
  return [
    element(
      "h1",
      {},
      `Types of ${shown.dictionary} `,
      element(
        "small",
        {},
        `centroids and examples, ${shown.low_hz / 1e3} to ${shown.high_hz / 1e3} kHz`,
      ),
    ),
    element("div", { className: "charts small" }, ...cards),
    ...cardIfAny(examples, "Outliers", "examples of calls that are like no type", () =>
      element("div", { className: "patches" }, ...examples),
    ),
    ...ifAny(bout, () =>
      card(
        "A bout with its types",
        `${bout[0].file}; the background is taken out`,
        boutChart(syllables, shown.low_hz, shown.high_hz),
      ),
    ),
    element("div", { className: "charts" }, ...layouts),
  ];
}

find("main").append(
  element("h1", {}, `${about.calls} calls in ${duration(about.listened_s)} of listening`),
  element(
    "p",
    { className: "prose faint" },
    about.has_guessed_times
      ? "Some files do not say when they began, so they are on no day unless your sheet gives one. "
      : `From ${localTime(1e3 * about.from_s)} to ${localTime(1e3 * about.to_s)}. `,
    about.animal_key === "file"
      ? "No key told the animals apart, so each file counts as one. "
      : "",
    element("strong", {}, leftOut()),
    outliers(),
    cutShort(),
    `Means are over each ${about.animal_key} (${about.animals} in all), with their standard errors. Each figure names the file with its numbers.`,
  ),
  ...[profile, triggers, timeCourses, acoustics, repertoire, syntax, development].flatMap((make) =>
    make(),
  ),
  ...data.dictionaries.flatMap(galleryOf),
  ...maps(),
  ...methods(),
);
