// Lays out a report from the tables that squeakd put in the page. It and the modules it imports are
// joined into one script, so their top-level names must differ.
import { numberedColour } from "./colours.js";
import { card, duration, element, find, labelled, localTime, row, select } from "./dom.js";

import { adoptDictionary, chip, typeChip, typeColour } from "./model.js";
import { boundsOf, patchPicture } from "./plot.js";
import {
  barChart,
  boutChart,
  distinct,
  heatChart,
  lineChart,
  scatterChart,
} from "./report-charts.js";

/** @typedef {Record<string, any>} Row */

const data = JSON.parse(find("#data").textContent ?? "");
/** @type {Row} */
const about = data.about[0];
/** @type {(name: string, wanted?: Row) => Row[]} */
const rowsOf = (name, wanted = {}) =>
  data[name].filter(
    (/** @type {Row} */ own) =>
      own.mean !== null &&
      own.value !== null &&
      Object.entries(wanted).every(([key, value]) => own[key] === value),
  );
const groups = distinct(rowsOf("profile").map((own) => own.group));
/** @param {string} group */
const groupColour = (group) => numberedColour(groups.indexOf(group) + 1);
/** @type {(rows: Row[], key: string, scale?: number) => import("./report-charts.js").Mark[]} */
const byGroup = (rows, key, scale) =>
  rows.map((own) => ({
    colour: groupColour(own.group),
    x: scale
      ? scale * own[key]
      : key === "type" || own.kind === "type"
        ? titleOfType(own[key])
        : own[key],
    y: own.mean ?? own.value,
    error: own.sem,
  }));
const typeNames = new Map(rowsOf("types").map((own) => [own.type, own.name]));
/** @param {string} type a label, after its dictionary if there are several */
const titleOfType = (type) =>
  `${type.replace(/-[0-9a-f]{8}:/, ":")} ${typeNames.get(type) ?? ""}`.trim();
/** @param {string | null} type */
const colourOfType = (type) =>
  !type
    ? numberedColour(null)
    : typeColour(
        type.includes(":") ? type.split(":")[0] : data.dictionaries[0].dictionary,
        Number(type.split(":").at(-1)),
      );
/** @type {(title: string, ...cards: Node[]) => Node[]} */
const part = (title, ...cards) =>
  cards.length ? [element("h1", {}, title), element("div", { className: "charts" }, ...cards)] : [];
/** @type {(rows: Row[], make: () => Node) => Node[]} */
const ifAny = (rows, make) => (rows.length ? [make()] : []);

/**
 * A whole row for each, so that every shape's name has room.
 * @param {Node[]} cards
 */
const wide = (cards) => cards.map((own) => Object.assign(own, { className: "card wide" }));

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
    choices.map((choice) => [choice, choice]),
    choices[0],
    (choice) => holder.replaceChildren(draw(choice)),
  );
  return card(title, file, labelled("", choose), holder);
}

/** @param {Row[]} rows */
function plainTable(rows) {
  /** @type {(tag: "th" | "td", cells: unknown[]) => Node} */
  const line = (tag, cells) =>
    element("tr", {}, ...cells.map((cell) => element(tag, {}, String(cell ?? ""))));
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
  const titles = {
    calls_per_min: "calls per minute listened",
    calls: "calls",
    latency_s: "latency to the first call, s",
    vocal_share: "share of time in calls",
    calls_per_bout: "calls per bout",
    song_bouts: "song bouts",
    lone_calls: "calls outside song",
    motif_share: "share of whole motifs",
    entropy_bits: "transition entropy, bits",
    stereotypy: "stereotypy",
    snr_db: "median signal-to-noise ratio, dB",
    listened_s: "time listened, s",
  };
  const cards = Object.entries(titles).flatMap(([measure, y]) => {
    const [means, animals] = ["profile", "profile_by_animal"].map((name) =>
      rowsOf(name, { measure }),
    );
    return ifAny(means, () =>
      card(
        y,
        "",
        barChart(
          { x: about.group_key ?? "", y },
          byGroup(means, "group"),
          byGroup(animals, "group"),
        ),
      ),
    );
  });
  return [
    element("h1", {}, "Profile ", element("small", {}, "profile.csv")),
    element("div", { className: "charts small" }, ...cards),
  ];
}

function acoustics() {
  const names = new Set(rowsOf("distributions").map((own) => own.measure));
  const measures = [...new Set(["duration_ms", ...names])];
  /** @type {(title: string, kind: string) => Node[]} */
  const byClass = (title, kind) =>
    ifAny(rowsOf("measures", { kind }), () =>
      choiceCard(title, "measures.csv", measures, (measure) =>
        barChart(
          { x: kind, y: `median ${measure}` },
          byGroup(rowsOf("measures", { kind, measure, statistic: "median" }), "class"),
        ),
      ),
    );
  if (!names.size) return [];
  return part(
    "Acoustics",
    choiceCard("Distribution", "distributions.csv", measures, (measure) =>
      lineChart(
        { x: measure, y: "share of calls" },
        byGroup(rowsOf("distributions", { measure }), "middle"),
      ),
    ),
    card(
      "Power spectrum of calls",
      "spectrum.csv",
      lineChart(
        { x: "frequency, kHz", y: "dB above background" },
        byGroup(rowsOf("spectrum"), "frequency_hz", 1e-3),
      ),
    ),
    ...byClass("By type", "type"),
    ...byClass("By name", "name"),
    ...wide(byClass("By shape", "shape")),
    ...byClass("By pitch jumps", "jumps"),
  );
}

function repertoire() {
  /** @type {(title: string, x: string, rows: Row[], key: string, y: string, file: string) => Node[]} */
  const bars = (title, x, rows, key, y, file) =>
    ifAny(rows, () => card(title, file, barChart({ x, y }, byGroup(rows, key))));
  const sized = rowsOf("fit_by_size");
  const ids = distinct(sized.map((own) => own.dictionary));
  const sizeMarks = sized.map((own) => ({
    colour: numberedColour(ids.indexOf(own.dictionary) + 1),
    x: own.size,
    y: own.similarity,
  }));
  return part(
    "Repertoire",
    ...bars(
      "Usage of types",
      "type",
      rowsOf("usage", { kind: "type" }),
      "class",
      "share of calls",
      "usage.csv",
    ),
    ...bars(
      "Usage of names",
      "name",
      rowsOf("usage", { kind: "name" }),
      "class",
      "share of calls",
      "usage.csv",
    ),
    ...ifAny(rowsOf("types"), () => card("Types", "types.csv", plainTable(rowsOf("types")))),
    ...wide(
      bars(
        "Usage of shapes",
        "shape",
        rowsOf("usage", { kind: "shape" }),
        "class",
        "share of calls",
        "usage.csv",
      ),
    ),
    ...bars(
      "Usage of pitch jumps",
      "jumps",
      rowsOf("usage", { kind: "jumps" }),
      "class",
      "share of calls",
      "usage.csv",
    ),
    ...bars("Fit of each type", "type", rowsOf("fit"), "type", "mean similarity", "fit.csv"),
    ...ifAny(sized, () =>
      card(
        "Fit by size of dictionary",
        "fit_by_size.csv",
        lineChart({ x: "types", y: "mean similarity to centroid" }, sizeMarks),
      ),
    ),
    ...ifAny(rowsOf("group_similarity"), () =>
      card(
        "Overlap between groups",
        "group_similarity.csv",
        plainTable(rowsOf("group_similarity")),
      ),
    ),
    ...ifAny(rowsOf("imitation_by_animal"), () =>
      card(
        "Likeness to the other dictionary",
        "imitation.csv",
        barChart(
          { x: "score", y: "likeness, from 0 to 1" },
          byGroup(rowsOf("imitation"), "score"),
          byGroup(rowsOf("imitation_by_animal"), "score"),
        ),
      ),
    ),
    ...ifAny(rowsOf("best_matches"), () =>
      card(
        "Best matches in the other dictionary",
        "best_matches.csv",
        plainTable(rowsOf("best_matches")),
      ),
    ),
  );
}

function syntax() {
  /** @type {(table: string, kind: string) => Node[]} */
  const cardsOf = (table, kind) =>
    groups.flatMap((group) => {
      const cells = rowsOf(table, { group, statistic: "probability" }).map((own) => ({
        x: (kind === "type" ? titleOfType : String)(own[`to_${kind}`]),
        y: (kind === "type" ? titleOfType : String)(own[`from_${kind}`]),
        value: own.mean,
      }));
      return ifAny(cells, () =>
        card(
          `Transition probabilities${kind === "type" ? "" : ` of ${kind}s`}: ${group}`,
          `${table}.csv`,
          heatChart({ x: `to ${kind}`, y: `from ${kind}` }, cells),
        ),
      );
    });
  return part(
    "Syntax",
    ...wide(
      ifAny(rowsOf("motifs"), () =>
        card("Motifs and their variants", "motifs.csv", plainTable(rowsOf("motifs"))),
      ),
    ),
    ...cardsOf("transitions", "type"),
    ...cardsOf("name_transitions", "name"),
    ...wide(cardsOf("shape_transitions", "shape")),
  );
}

function development() {
  if (distinct(rowsOf("development").map((own) => own.day)).length < 2) return [];
  const cards = groups.flatMap((group) =>
    ifAny(rowsOf("development", { group }), () =>
      choiceCard(
        `Types by day: ${group}`,
        "development.csv",
        [
          "f0_hz",
          "share",
          "drift",
          "duration_ms",
          "mean_hz",
          "goodness_of_pitch",
          "am_db_per_ms",
          "fm_deg",
          "wiener_entropy",
        ].filter((statistic) => rowsOf("development", { group, statistic }).length),
        (statistic) => {
          const rows = rowsOf("development", { group, statistic });
          const marks = rows.map((own) => ({
            colour: colourOfType(own.type),
            x: own.day,
            y: own.mean,
            error: own.sem,
          }));
          const legend = distinct(rows.map((own) => own.type)).map((type) =>
            chip(colourOfType(type), titleOfType(type)),
          );
          return element("div", {}, lineChart({ x: "day", y: statistic }, marks), row(...legend));
        },
      ),
    ),
  );
  return part("Development", ...cards);
}

/** @param {(string | null)[]} types */
const legendOf = (types) =>
  row(
    ...distinct(types.filter(Boolean)).map((type) => chip(colourOfType(type), titleOfType(type))),
  );

/** @param {DictionaryEvent & Gallery & {bout: Row[]}} shown */
function galleryOf(shown) {
  const accepted = shown.entries.filter((entry) => !entry.rejected).map((entry) => entry.label);
  const cards = accepted
    .flatMap((label) => shown.types.filter((type) => type.label === label))
    .map((type) => {
      const pictures = [type.centroid, ...type.examples.map((example) => example.patch)].map(
        patchPicture,
      );
      const title = element(
        "h2",
        {},
        typeChip(shown.dictionary, type.label),
        element("small", {}, `${type.duration_ms} ms`),
      );
      return element(
        "section",
        { className: "card" },
        title,
        element("div", { className: "pictures" }, ...pictures),
      );
    });
  const { dictionary, bout } = shown;
  const layouts = ["subspace", "cosine"].flatMap((similarity) => {
    const points = rowsOf("tsne", { dictionary, similarity }).map(({ x, y, label }) => ({
      x,
      y,
      colour: typeColour(dictionary, label),
    }));
    return ifAny(points, () =>
      card(
        `t-SNE of calls, from their ${similarity} similarity`,
        "tsne.csv",
        scatterChart(`t-SNE from ${similarity} similarity`, points),
        row(...accepted.toSorted((a, b) => a - b).map((label) => typeChip(dictionary, label))),
      ),
    );
  });
  const syllables = bout.map(({ onset_s, duration_ms, patch, label, name }) => ({
    fromS: onset_s,
    toS: onset_s + duration_ms / 1e3,
    patch,
    title: name || String(label ?? ""),
    colour: typeColour(dictionary, label),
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

function maps() {
  return [...Map.groupBy(rowsOf("maps"), (own) => own.animal)].flatMap(([animal, rows]) => {
    const bounds = boundsOf(rows.map(({ x, y }) => [x, y]));
    const cards = [...Map.groupBy(rows, (own) => own.day)].map(([day, own]) =>
      card(
        day ? `Day ${day}` : "The last calls",
        "maps.csv",
        scatterChart(
          `map of ${animal}`,
          own.map(({ x, y, type }) => ({ x, y, colour: colourOfType(type) })),
          bounds,
        ),
        legendOf(own.map(({ type }) => type)),
      ),
    );
    return part(`Map of ${animal}`, ...cards);
  });
}

/** @param {Row} setup */
function describeSetup({ squeakd, preset, rate_hz, settings }) {
  const set = JSON.parse(settings);
  const top =
    set["detection.high_hz"] === "auto"
      ? "49% of the sample rate"
      : `${set["detection.high_hz"]} Hz`;
  const found = set.segments
    ? "Call boundaries were taken from annotations"
    : set.model_checksum
      ? `Calls were detected by a network trained on annotated audio (model ${set.model_checksum})`
      : `Calls of ${set["detection.min_duration_ms"]} to ${set["detection.max_duration_ms"]} ms, at least ${set["detection.gap_ms"]} ms apart, were detected`;
  const types = set["cage.import"]
    ? "an imported dictionary"
    : data.dictionaries.some((/** @type {DictionaryEvent} */ own) =>
          own.dictionary.startsWith("model-"),
        ) && set.model_checksum
      ? "the types of that model"
      : `a dictionary learned with method ${set["dictionary.method"]}, ${set["dictionary.patches"]} patches, size ${set["dictionary.size"]}, tau ${set["dictionary.tau"]} and lambda ${set["dictionary.lambda"]}`;
  return `${found} in ${set["cage.simulate"] ? "simulated " : ""}audio at ${rate_hz} Hz, from ${set["detection.low_hz"]} Hz to ${top}, with squeakd ${squeakd} (preset ${preset}, threshold ${set["detection.threshold_db"]} dB)${set["dictionary.enabled"] === "yes" ? `, and labelled by ${types}` : ""}. `;
}

function shapeLimits() {
  const limits = data.setups.map((/** @type {Row} */ { preset, settings }) => {
    const set = JSON.parse(settings);
    if (preset === "finch" || !set["shapes.change_hz"]) return "";
    const own =
      preset === "rat"
        ? `22 kHz calls were those below ${set["shapes.rat_low_hz"]} Hz`
        : `short calls were those under ${set["shapes.short_ms"]} ms`;
    return `For shapes, changes of over ${set["shapes.change_hz"]} Hz and jumps of ${set["shapes.jump_hz"]} Hz counted, and ${own}. `;
  });
  return [...new Set(limits)].join("");
}

function aroundMarks() {
  const rows = rowsOf("around_marks");
  const titles = { x: "time from the mark, s", y: "calls per minute listened" };
  return part(
    "Around marks",
    ...wide(
      ifAny(rows, () =>
        card(
          `Calling around "${data.around}"`,
          "around_marks.csv",
          lineChart(titles, byGroup(rows, "after_s", 1)),
        ),
      ),
    ),
  );
}

function methods() {
  const clock = (/** @type {number} */ minutes) =>
    new Date(60e3 * minutes).toISOString().slice(11, 16);
  const dictionaries = data.dictionaries.map(
    (/** @type {DictionaryEvent} */ own) =>
      `${own.dictionary}, version ${own.version}${own.provisional ? " (provisional)" : ""}`,
  );
  const text =
    [...new Set(data.setups.map(describeSetup))].join("") +
    (dictionaries.length ? `Types are those of ${dictionaries.join("; ")}. ` : "") +
    (about.outdated ? `${about.outdated} calls could not be labelled by that version. ` : "") +
    (about.corrected ? `${about.corrected} calls were added or redrawn in proofreading. ` : "") +
    (about.type_edits
      ? `Types were merged, split or rejected by the user (${about.type_edits} edits). `
      : "") +
    shapeLimits() +
    `Rejected calls were left out${data.where ? `, and only time with ${data.where} was used` : ""}. Rates are per time listened. ` +
    `A silence of over ${about.bout_gap_ms} ms ended a bout, and transitions were counted within bouts. ` +
    (about.has_times || about.group_key === "phase"
      ? `The light phase was taken as ${clock(about.lights_on)} to ${clock(about.lights_off)} local time. `
      : "") +
    `Each figure was worked out for each ${about.animal_key} first; groups show the mean and its standard error over those. The report was made with squeakd ${data.squeakd}.`;
  return [element("h1", {}, "Methods"), element("p", { className: "prose" }, text)];
}

data.dictionaries.forEach(adoptDictionary);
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
    `Means are over each ${about.animal_key} (${about.animals} in all), with their standard errors. Each figure names the file with its numbers.`,
  ),
  row(...groups.map((group) => chip(groupColour(group), group))),
  ...[profile, aroundMarks, acoustics, repertoire, syntax, development].flatMap((make) => make()),
  ...data.dictionaries.flatMap(galleryOf),
  ...maps(),
  ...methods(),
);
