// Takes a study from its files to its report: their keys, checking, a model, and the downloads.
import { ask, fetchFile } from "./api.js";
import {
  address,
  attempt,
  button,
  card,
  coalesced,
  download,
  element,
  labelled,
  localTime,
  notify,
  row,
  setOptions,
} from "./dom.js";
import { FileTable } from "./file-table.js";
import { allCages, model, refreshStatus } from "./model.js";
import { taskPlace } from "./proofreading-tasks.js";
import { fetchRecordings } from "./recordings.js";
import { checkedWords, sampleAdvice, shareWords } from "./sample-words.js";
import { asSentence, jobBanner, outcomeLines } from "./study-jobs.js";
import { goToAddress, noteInAddress } from "./view-state.js";

const OWN_KEYS = ["cage", "trial", "file", "day", "hour", "phase"];
/** @type {[string, string][]} */
const FORMATS = [
  ["csv", "all tables, as CSV"],
  ["raven", "Raven"],
  ["audacity", "Audacity"],
  ["mupet", "MUPET"],
  ["das", "DAS"],
  ["jsonl", "JSON lines"],
];
/** A model that has had less may well be worse on other files, whatever its own scores say. */
const ADVISED_TRAINING_S = 30;

/** @param {...(Node | string)} children */
const prose = (...children) => element("p", { className: "prose" }, ...children);

/** @param {"queue" | "sample"} task */
async function beginTask(task) {
  const [stretch] = (await ask(task)).stretches;
  if (!stretch) throw new Error(`The ${task} has no stretch left to check.`);
  goToAddress(address("proofread", taskPlace(task, stretch)));
}

function checkingCard() {
  const estimate = element("div", {}, prose("Working it out…"));
  attempt(async () => {
    /** @type {Sample} */
    const sample = await ask("sample");
    const { precision, recall } = sample;
    if (!sample.listened_s)
      return estimate.replaceChildren(
        prose("No continuous audio is kept here, so nothing can be checked."),
      );
    const shares =
      precision && recall
        ? [
            prose(
              "Precision, the share of the calls found that are calls: ",
              element("strong", {}, shareWords(precision)),
            ),
            prose(
              "Recall, the share of all calls that were found: ",
              element("strong", {}, shareWords(recall)),
            ),
          ]
        : [];
    const basis =
      shares.length && sample.stretches.length
        ? `These are for the whole study before your corrections, with 95% intervals, from ${sample.with_calls + sample.without_calls} random stretches. `
        : "";
    estimate.replaceChildren(
      prose(`${checkedWords(sample)} are checked.`),
      ...shares,
      prose(basis, sampleAdvice(sample)),
    );
  });
  return card(
    "2. Checking",
    "The queue teaches a model. The random sample tells how good the calls are.",
    estimate,
    row(
      button("Check the queue", () => beginTask("queue")),
      button("Check the random sample", () => beginTask("sample")),
    ),
  );
}

/**
 * A job goes on without this page, and the status tells how it ended.
 * @param {string} type
 * @param {object} [fields]
 */
function beginJob(type, fields) {
  const lookAgain = () => refreshStatus().catch(() => {});
  ask(type, fields).then(lookAgain, lookAgain);
  setTimeout(lookAgain, 100);
}

/** @typedef {Record<"applied" | "is_result" | "uses_any" | "detects" | "labels", boolean> & {trained: string | null}} ModelState */

/** @param {ModelState} state */
function modelWords({ trained, applied, is_result, detects, labels }) {
  if (!trained) return "No model has been trained here.";
  const does = [detects && "finds the calls", labels && "gives them its own types"].filter(Boolean);
  const use = applied
    ? "It is applied."
    : is_result
      ? `It is not applied yet. ${labels ? "Its types then take the place of the present ones. " : ""}Your corrections stay, and the present result is kept as a backup.`
      : "To listen with it, download it and have it named as the cage's model in the configuration.";
  return `A model that ${does.join(" and ")} was trained on ${localTime(trained)}. ${use}`;
}

/**
 * Song is individual, so birds that were named after the analysis need it again.
 * @param {Recording[]} recordings
 */
function birdsShareTypes(recordings) {
  /** @type {Map<string | null, string>} */
  const birds = new Map();
  return recordings.some(({ cage, dictionary, metadata }) => {
    const bird = (metadata.animal ?? metadata.animal_id)?.toLowerCase();
    const isSong = allCages().some((own) => own.cage === cage && own.preset === "finch");
    if (!bird || !isSong || !dictionary) return false;
    if (!birds.has(dictionary)) birds.set(dictionary, bird);
    return birds.get(dictionary) !== bird;
  });
}

/**
 * @param {ModelState} first the reply to `model`
 * @param {FileTable} files
 * @param {AbortSignal} signal
 */
function modelCard(first, files, signal) {
  const lines = element("div");
  const [train, apply, again, drop] = [
    button("Train", () => beginJob("train")),
    button("Apply to all files", () => beginJob("analyze", { model: true })),
    button("Analyse again", () => beginJob("analyze")),
    button("Analyse without a model", () => beginJob("analyze", { model: false })),
  ];
  const save = button("Download the model", async () =>
    download("rig.model", await fetchFile("model", {})),
  );
  apply.hidden = again.hidden = !first.is_result;
  drop.hidden = !first.is_result || !first.uses_any;
  const { recordings } = files;
  const needsMore =
    d3.sum(recordings, (/** @type {Recording} */ own) => own.checked_s) < ADVISED_TRAINING_S &&
    recordings.some(({ unchecked_s }) => unchecked_s > 1);
  let [known, knownJob, shown] = [first, model.lastJob?.time, ""];
  const follow = coalesced(async () => {
    if (knownJob !== model.lastJob?.time)
      [knownJob, known] = [model.lastJob?.time, await ask("model")];
    const isBusy = model.jobs.some(({ request }) => request !== "download");
    train.disabled = again.disabled = drop.disabled = isBusy;
    apply.disabled = isBusy || !known.trained || known.applied;
    save.disabled = !known.trained;
    const advice =
      needsMore && !known.applied
        ? ` Check at least ${ADVISED_TRAINING_S} s of the queue before you train.`
        : "";
    const parts = [
      prose(modelWords(known), advice),
      ...outcomeLines(isBusy ? undefined : model.lastJob),
    ];
    if (known.is_result && birdsShareTypes(recordings))
      parts.push(
        element(
          "p",
          { className: "prose alarm" },
          `Several birds share one dictionary of types. ${known.uses_any && known.labels ? "Analyse without a model" : "Analyse again"} gives each its own.`,
        ),
      );
    // Text that is being read or copied is left alone.
    if (shown !== (shown = parts.map(({ textContent }) => textContent).join()))
      lines.replaceChildren(...parts);
  });
  model.changes.addEventListener("cages", follow, { signal });
  follow();
  return card(
    "3. Model",
    "It learns from all that is checked.",
    lines,
    row(train, apply, save, again, drop),
  );
}

/**
 * @param {() => string[]} keys
 * @param {FileTable} files
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
function downloadCard(keys, files, query, signal) {
  /** @type {Record<string, HTMLInputElement | HTMLSelectElement>} */
  const controls = {};
  /** @type {(title: string, name: string, control: HTMLInputElement | HTMLSelectElement) => HTMLElement} */
  const option = (title, name, control) => {
    controls[name] = Object.assign(control, { ariaLabel: title });
    for (const type of ["input", "change"])
      control.addEventListener(type, () => noteInAddress({ [name]: valueOf(name) }, signal));
    return labelled(title, control);
  };
  const valueOf = (/** @type {string} */ name) =>
    name === "clips"
      ? /** @type {HTMLInputElement} */ (controls.clips).checked
        ? "yes"
        : ""
      : controls[name].value.trim();
  /** @type {(title: string, name: string, options: () => [string, string][]) => HTMLElement} */
  const choice = (title, name, options) => {
    const list = element("select");
    setOptions(list, options(), query.get(name) ?? "");
    files.addEventListener("saved", () => setOptions(list, options()));
    return option(title, name, list);
  };
  /** @returns {[string, string][]} */
  const keyOptions = () => [
    ["", "nothing"],
    ...keys().map((key) => /** @type {[string, string]} */ ([key, key])),
  ];
  /** @type {(title: string, name: string, placeholder: string) => HTMLElement} */
  const field = (title, name, placeholder) =>
    option(
      title,
      name,
      element("input", {
        value: query.get(name) ?? "",
        placeholder,
        size: name === "where" ? 30 : 8,
      }),
    );
  const fault = element("p", { className: "prose alarm", role: "alert" });
  /** @type {(title: string, route: string, file: string, names: string[]) => HTMLElement} */
  const saving = (title, route, file, names) => {
    const made = button(title, async () => {
      made.disabled = true;
      fault.textContent = "";
      await files.saving;
      const options = Object.fromEntries(names.map((name) => [name, valueOf(name)]));
      if ("by" in options) options.by = [valueOf("by"), valueOf("and")].filter(Boolean).join();
      try {
        download(file, await fetchFile(route, options));
        notify(`${file} is in your downloads.`);
      } catch (error) {
        fault.textContent = asSentence(/** @type {Error} */ (error).message);
      }
      made.disabled = false;
    });
    return made;
  };
  const design = ["by", "along", "block", "order", "where"];
  const made = card(
    "4. Report and exports",
    "",
    row(
      choice("Compare by", "by", keyOptions),
      choice("and by", "and", keyOptions),
      field("Controls", "order", "such as wt"),
    ),
    row(
      choice("Follow along", "along", keyOptions),
      choice("Not independent within", "block", keyOptions),
    ),
    row(field("Only where", "where", "such as sex=f,snr_db>9")),
    row(
      saving("Report", "report", "report.html", design),
      saving("Report with its tables", "report.zip", "report.zip", design),
      saving("Table of calls", "calls.csv", "calls.csv", ["where"]),
    ),
    row(
      choice("Format", "format", () => FORMATS),
      option(
        "with clips",
        "clips",
        element("input", { type: "checkbox", checked: query.has("clips") }),
      ),
      saving("Export", "export.zip", "export.zip", ["format", "clips", "where"]),
    ),
    fault,
  );
  made.classList.add("form");
  return made;
}

/** @type {View} */
export async function showStudy(root, query, signal) {
  const [byNumber, trained, { trials }] = await Promise.all([
    fetchRecordings(),
    ask("model"),
    ask("trials"),
  ]);
  const recordings = [...byNumber.values()];
  const files = new FileTable(recordings, trained.is_result, query, signal);
  const keys = () =>
    [
      ...new Set([
        ...[...recordings, ...trials].flatMap(({ metadata }) => Object.keys(metadata)),
        ...OWN_KEYS,
      ]),
    ].filter((key) => key !== "start");
  const how = trained.is_result
    ? "Type in a cell, or paste from a spreadsheet. Ctrl+D copies a cell to all the rows below, and Ctrl+Z undoes."
    : "A cage's animal and group are set on its card, in Rack.";
  const filesCard = card("1. Files", how, ...files.parts);
  filesCard.classList.add("grows");
  root.className = "fitted";
  root.append(
    jobBanner(signal),
    element(
      "div",
      { className: "columns even" },
      filesCard,
      element(
        "div",
        { className: "stack" },
        checkingCard(),
        modelCard(trained, files, signal),
        downloadCard(keys, files, query, signal),
      ),
    ),
  );
}
