// Shows the daemon's long jobs, whichever tab began them, and how the latest ended.
import { ask } from "./api.js";
import { button, element, localTime, row } from "./dom.js";
import { model } from "./model.js";

/** @type {Record<string, string>} */
const JOB_TITLES = {
  train: "Training a model",
  analyze: "Analysing the files again",
  download: "Writing a download",
  relabel_all: "Labelling the calls again",
};

/** @param {string} text as the daemon has it */
export const asSentence = (text) =>
  text
    .trim()
    .replace(/^./, (first) => first.toUpperCase())
    .replace(/\.?$/, ".");

/** @param {AbortSignal} signal */
export function jobBanner(signal) {
  const [text, bar] = [element("span"), element("progress")];
  const cancel = button("Cancel", () => ask("cancel"));
  const banner = Object.assign(row(text, bar, cancel), { className: "row task", role: "status" });
  const show = () => {
    const [job, ...waiting] = model.jobs;
    banner.hidden = !job;
    if (!job) return;
    const more = waiting.length ? `, and ${waiting.length} more waiting` : "";
    text.textContent = `${JOB_TITLES[job.request]}${job.stage ? `: ${job.stage}` : ""}${more}`;
    if (job.total) bar.value = job.done / job.total;
    else bar.removeAttribute("value");
  };
  model.changes.addEventListener("cages", show, { signal });
  show();
  return banner;
}

/** @param {Record<string, number>} scores */
function scoreSentences(scores) {
  const [f1, strict, usual, usualStrict] = [
    "f1",
    "strict_f1",
    "default_f1",
    "default_strict_f1",
  ].map((key) => scores[key].toFixed(3));
  return [
    `It learned from ${scores.calls} calls in ${scores.audio_s.toFixed(0)} s.`,
    `On calls that it had not seen, its F1 is ${f1}, against ${usual} without a model. Counting only calls with both ends right, that is ${strict} against ${usualStrict}.`,
    scores.detects ? "" : "That is no better, so the model only labels.",
    scores.types
      ? `It knows ${scores.types} names, and gives ${(100 * scores.type_agreement).toFixed(1)}% of calls their own.`
      : "",
  ];
}

/** @param {LastJob | undefined} job */
export function outcomeLines(job) {
  if (!job) return [];
  const { code, message = "", warnings = [], scores } = job.reply;
  const ending = code === "cancelled" ? "was cancelled" : code ? "failed" : "was finished";
  const sentences = [`${JOB_TITLES[job.request]} ${ending} on ${localTime(job.time)}.`];
  if (code && code !== "cancelled") sentences.push(`The cause: ${message}.`);
  if (scores) sentences.push(...scoreSentences(scores));
  const className = code && code !== "cancelled" ? "prose alarm" : "prose";
  return [
    element("p", { className }, sentences.filter(Boolean).join(" ")),
    ...warnings.map((warning) => element("p", { className: "prose alarm" }, asSentence(warning))),
  ];
}
