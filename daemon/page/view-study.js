// Takes a study from its files to its report: their keys, checking, a model, and the downloads.
import { ask, fetchFile } from "./api.js";
import {
  address,
  attempt,
  button,
  card,
  download,
  element,
  labelled,
  localTime,
  notify,
  row,
  setOptions,
} from "./dom.js";
import { FileTable } from "./file-table.js";
import { model, refreshStatus } from "./model.js";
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
    const basis = shares.length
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

/**
 * @param {{trained: string | null, applied: boolean, is_result: boolean}} first the reply to `model`
 * @param {number} checkedS
 * @param {AbortSignal} signal
 */
function modelCard(first, checkedS, signal) {
  const lines = element("div");
  const [train, apply, again] = [
    button("Train", () => beginJob("train")),
    button("Apply to all files", () => beginJob("analyze", { model: true })),
    button("Analyse again", () => beginJob("analyze")),
  ];
  const save = button("Download the model", async () =>
    download("rig.model", await fetchFile("model", {})),
  );
  apply.hidden = again.hidden = !first.is_result;
  let [known, shownJob] = [first, model.lastJob?.time];
  const show = () => {
    const { trained, applied, is_result } = known;
    const use = applied
      ? "The calls shown are its own."
      : is_result
        ? "It is not applied yet. Your corrections stay when it is, and the present result is kept as a backup."
        : "To listen with it, download it and have it named as the cage's model in the configuration.";
    const advice =
      checkedS < ADVISED_TRAINING_S
        ? ` Check at least ${ADVISED_TRAINING_S} s of the queue first.`
        : "";
    lines.replaceChildren(
      prose(
        trained
          ? `A model was trained on ${localTime(trained)}. ${use}`
          : "No model has been trained here.",
        advice,
      ),
      ...outcomeLines(model.lastJob),
    );
  };
  const follow = async () => {
    const isBusy = model.jobs.some(({ request }) => request !== "download");
    train.disabled = again.disabled = isBusy;
    apply.disabled = isBusy || !known.trained || known.applied;
    save.disabled = !known.trained;
    if (shownJob === model.lastJob?.time) return;
    shownJob = model.lastJob?.time;
    known = await ask("model");
    show();
    await follow();
  };
  model.changes.addEventListener("cages", () => attempt(follow), { signal });
  show();
  attempt(follow);
  return card(
    "3. Model",
    "It learns from all that is checked.",
    lines,
    row(train, apply, save, again),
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
    control.addEventListener("input", () => noteInAddress({ [name]: valueOf(name) }, signal));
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
  const checkedS = recordings.reduce((sum, { checked_s }) => sum + checked_s, 0);
  const how = trained.is_result
    ? "Type in a cell, or paste from a spreadsheet. Ctrl+D copies a cell to all the rows below."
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
        modelCard(trained, checkedS, signal),
        downloadCard(keys, files, query, signal),
      ),
    ),
  );
}
