// The report's paragraph of methods. It says only what was so.
import { duration, element, localTime } from "./dom.js";
import { about, data, rowsOf, withoutIds } from "./report-data.js";
import { triggerMethods } from "./report-triggers.js";
import { listed } from "./report-words.js";
import { sampleMethods } from "./sample-words.js";

/** @typedef {import("./report-data.js").Row} Row */

/** @param {Row} set a recording's settings */
function describeLearning(set) {
  const [method, size, tau] = ["method", "size", "tau"].map((key) => set[`dictionary.${key}`]);
  /** @type {Record<string, string>} */
  const names = {
    lasso: `sparse subspace clustering (LASSO, penalty ${set["dictionary.lambda"]})`,
    omp: "sparse subspace clustering (orthogonal matching pursuit)",
    spectral: "spectral clustering",
    kmeans: "k-means",
  };
  const described =
    set["dictionary.patches"] === "plain"
      ? "spectrograms"
      : "spectrograms or, for whistles, the traits measured from those";
  return (
    `a dictionary learned by ${names[method]} of their ${described}. ` +
    `The number of types was ${size === "auto" ? "chosen from the data, with any continuum of whistles divided by k-means" : `set to ${size}`}, and the similarity below which a call was an outlier was ${tau === "auto" ? "chosen from the data" : `set to ${tau}`}`
  );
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
    : set.model_checksum && !set.model_only_labels
      ? `Calls were detected with a model that was trained on annotated audio (${set.model_checksum})`
      : `Calls of ${set["detection.min_duration_ms"]} to ${set["detection.max_duration_ms"]} ms, each ended by a silence of about ${set["detection.gap_ms"]} ms, were detected`;
  const types = set["cage.import"]
    ? "an imported dictionary"
    : data.dictionaries.some((/** @type {DictionaryEvent} */ own) =>
          own.dictionary.startsWith("model-"),
        ) && set.model_checksum
      ? `the types of ${set.model_only_labels ? `a model that was trained on named calls (${set.model_checksum})` : "that model"}`
      : describeLearning(set);
  return `${found} in ${set["cage.simulate"] ? "simulated " : ""}audio at ${rate_hz} Hz, from ${set["detection.low_hz"]} Hz to ${top}, with squeakd ${squeakd} (preset ${preset}${Number(set["detection.threshold_db"]) ? `, with its threshold moved by ${set["detection.threshold_db"]} dB` : ""})${data.dictionaries.length ? `, and labelled by ${types}` : ""}. `;
}

/** @param {Row} setup */
function ratesLike({ settings }) {
  const alike = data.setups.filter((/** @type {Row} */ other) => other.settings === settings);
  const rates = new Set(alike.map((/** @type {Row} */ other) => other.rate_hz));
  return [...rates].sort(d3.ascending).join(" or ");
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

export function leftOut() {
  const [since, until] = [about.since, about.until].map((time) =>
    time === null ? "" : localTime(1e3 * time),
  );
  return (
    (data.where ? `Only what met ${data.where} was used. ` : "") +
    (since ? `Time before ${since} was left out. ` : "") +
    (until ? `Time from ${until} on was left out. ` : "") +
    (about.first_s
      ? `Only the first ${about.first_s / 60} min of each trial or file were used. `
      : "") +
    (about.left_out_s > 0.001
      ? `${about.left_out_s.toFixed(1)} s were left out for lack of a group or an animal${about.left_out ? `, and with them ${about.left_out} of ${about.left_out + about.animals} animals` : ""}. `
      : "") +
    data.omissions.map((/** @type {Row} */ own) => `${own.text}. `).join("")
  );
}

export const outliers = () =>
  about.outliers
    ? `Outliers, which are calls like no type, were a class of their own (${about.outliers} of ${about.calls} calls), and steps to or from them did not count in entropy and stereotypy. `
    : "";

export const cutShort = () =>
  about.cut_short
    ? `Calls that playback cut short (${about.cut_short} of ${about.calls}) counted as calls, but were left out of acoustic measures, shapes, spectra, maps and likeness. `
    : "";

const playbacks = () =>
  about.playbacks
    ? `Nothing was listened to during playbacks (${about.playbacks}, ${duration(about.playback_s)} in all). One of up to 1 s did not end a bout, but no transition was counted across it. ` +
      (rowsOf("profile", { measure: "song_bouts" }).length
        ? "Motifs were sought only in bouts without playback. "
        : "")
    : "";

/** @type {Record<string, [string, string]>} Each rarefied statistic in words, and what it counts. */
const RAREFIED = {
  entropy_bits: ["Entropy and stereotypy", "steps between types"],
  motif_share: ["Shares of whole motifs", "syllables of song"],
  sound: ["Scores of likeness", "calls"],
};

/**
 * Tells how a statistic was made independent of the number of calls, and who had too few for it.
 * @param {string} statistic
 */
export function runs(statistic) {
  const [own] = rowsOf("run_lengths", { statistic });
  if (!own) return "";
  const [title, items] = RAREFIED[statistic];
  if (!own.run_length) return `${title} were not computed, since no animal had enough ${items}. `;
  const lacking = own.animals_without
    ? `; ${own.animals_without} of ${own.animals + own.animals_without} ${own.animals + own.animals_without > about.animals ? "cases, each of an animal in a group," : "animals"} had too few for a value`
    : "";
  return `${title} were averaged over runs of ${own.run_length} ${items} for every animal, so that they do not depend on how much it called${lacking}. `;
}

export function assumedAnimals() {
  if (!about.assumes_animals) return "";
  const unit = about.animal_key === "file" ? "each file" : "what was heard in each cage";
  return `No key told the animals apart, so ${unit} counted as one animal. `;
}

function song() {
  const motifs = rowsOf("motifs", { kind: "motif" });
  const found = new Set(motifs.map((own) => `${own.types} for ${own.animal}`));
  return (
    (motifs.length
      ? `The motif was the run of types that covered most of a bird's song${found.size <= 6 ? `: ${listed([...found])}` : ""}. `
      : "") +
    (data.tutor
      ? `Likeness in sound and in sequence was scored against the tutor's dictionary ${withoutIds(data.tutor_dictionary)}, from ${data.tutor}. `
      : "")
  );
}

function statistics() {
  if (!about.main_tests) return "";
  const unit = about.block_key ?? about.animal_key;
  return (
    (about.block_key
      ? `Animals of one ${unit} were not taken as independent: the comparisons used the mean of each ${unit} (${about.units} in all) in each group. `
      : "Animals were taken as independent of each other. ") +
    `Groups were compared by contrasts of their means, in which the values of the other keys weighed equally${about.along_key ? `, and a change with ${about.along_key} was the least-squares slope of those means` : ""}. ` +
    `Standard errors came from leaving out one ${unit} at a time (the jackknife), and 95% intervals and two-sided p-values from Student's t with Satterthwaite's degrees of freedom. ` +
    "Rates, shares and other amounts were compared as the logarithm of the ratio of their means, with Cox's term for skew, and with the two groups' relative variances drawn together as if by 12 degrees of freedom. " +
    (rowsOf("differences", { measure: "repertoire" }).length
      ? "Whether the repertoire differed was tested over the shares of all shapes and types at once, by the Brunner-Dette-Munk ANOVA-type statistic. "
      : "") +
    `The q-values control the false discovery rate (Benjamini-Hochberg) over the ${about.main_tests} main comparisons, and separately over those at single levels and over those of other measures. `
  );
}

export function methods() {
  const clock = (/** @type {number} */ minutes) =>
    new Date(60e3 * minutes).toISOString().slice(11, 16);
  const dictionaries = data.dictionaries.map(
    (/** @type {DictionaryEvent} */ own) =>
      `${own.dictionary}, with ${own.entries.filter((entry) => !entry.rejected).length} types in version ${own.version}${own.provisional ? " (provisional)" : ""}`,
  );
  const text =
    [
      ...new Set(
        data.setups.map((/** @type {Row} */ setup) =>
          describeSetup({ ...setup, rate_hz: ratesLike(setup) }),
        ),
      ),
    ].join("") +
    (about.overheard
      ? "A call that several cages or channels were found to have heard was counted only in the one that had it loudest. "
      : "") +
    (dictionaries.length ? `Types are those of ${dictionaries.join("; ")}. ` : "") +
    (dictionaries.length && about.outdated
      ? `Some calls (${about.outdated}) have their label from an earlier version. `
      : "") +
    (about.corrected ? `Calls were added or redrawn in proofreading (${about.corrected}). ` : "") +
    sampleMethods(data.sample) +
    (about.type_edits
      ? `Types were merged, split or rejected by the user (${about.type_edits} edits). `
      : "") +
    shapeLimits() +
    (about.rejected ? `Calls that the user rejected (${about.rejected}) were left out. ` : "") +
    (about.taken_back
      ? `Detections that squeakd took back (${about.taken_back}), as interference or as copies from a neighbour, were left out. `
      : "") +
    leftOut() +
    `Rates are per time listened. A silence of over ${about.bout_gap_ms} ms ended a bout, and transitions were counted within bouts. ` +
    playbacks() +
    cutShort() +
    outliers() +
    (rowsOf("profile", { measure: "stereotypy" }).length
      ? "Stereotypy was the adjusted mutual information of successive types, as a share of the next type's entropy. "
      : "") +
    song() +
    Object.keys(RAREFIED).map(runs).join("") +
    (about.calls
      ? "Standard deviations and percentiles of measures were averaged over runs of equally many calls for every animal. "
      : "") +
    (rowsOf("group_similarity").some((own) => own.overlap !== null)
      ? "The overlap of two groups was divided by its mean over permutations of their calls. "
      : "") +
    (about.uses_lights
      ? `The light phase was taken as ${clock(about.lights_on)} to ${clock(about.lights_off)} ${data.zone}. `
      : "") +
    `Each figure was worked out for each ${about.animal_key} (${about.animals} in all) first; groups show the mean and its standard error over those. ` +
    assumedAnimals() +
    statistics() +
    triggerMethods() +
    `The report was made with squeakd ${data.squeakd}.`;
  return [element("h1", {}, "Methods"), element("p", { className: "prose" }, text)];
}
