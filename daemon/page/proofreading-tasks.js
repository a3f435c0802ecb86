// Leads the user from stretch to stretch in Proofread: those of the queue, or of the random sample.
import { ask } from "./api.js";
import { reverse } from "./changes.js";
import { attempt, button, duration, element, notify, row } from "./dom.js";
import { ROUNDING_S } from "./proofreading.js";
import { sampleAdvice, shareWords } from "./sample-words.js";
import { noteInAddress } from "./view-state.js";

const STRETCH_S = 2;
/** So much is shown to either side of a stretch. */
const MARGIN_S = 0.1;
const HOW = "Correct the calls above the yellow line, and press c for the next stretch.";

/** The user has passed over these stretches of the queue. @type {Set<string>} */
const skipped = new Set();

/**
 * Returns the parts of the address that show this stretch.
 * @param {"queue" | "sample"} task
 * @param {Span} stretch
 */
export const taskPlace = (task, { recording, from_s, to_s }) => ({
  recording,
  task,
  stretch: `${from_s}-${to_s}`,
  from: Math.max(0, from_s - MARGIN_S),
  view: to_s - from_s + 2 * MARGIN_S,
  at: from_s,
});

export class Tasks {
  text = element("span");
  banner = Object.assign(
    row(
      this.text,
      button("Leave", () => this.leave()),
    ),
    { className: "row task", hidden: true },
  );
  /** @type {"queue" | "sample" | undefined} */
  task;

  /**
   * @param {import("./proofreading.js").Proofreading} state
   * @param {URLSearchParams} query
   * @param {AbortSignal} signal
   */
  constructor(state, query, signal) {
    this.state = state;
    this.signal = signal;
    const task = query.get("task");
    const [fromS, toS] = (query.get("stretch") ?? "").split("-").map(Number);
    if ((task !== "queue" && task !== "sample") || !(fromS < toS)) return;
    this.task = task;
    state.offered = [fromS, toS];
    this.banner.hidden = false;
    const checkedS = state.recordings.reduce((sum, { checked_s }) => sum + checked_s, 0);
    if (task === "queue")
      this.text.textContent = `Queue. ${HOW} q skips this one. ${duration(checkedS)} are checked in all.`;
    else attempt(() => this.showEstimate());
  }

  async showEstimate() {
    this.text.textContent = `Random sample. ${HOW}`;
    /** @type {Sample} */
    const sample = await ask("sample");
    const { precision, recall } = sample;
    const shares =
      precision && recall
        ? `Precision ${shareWords(precision)}, recall ${shareWords(recall)}. `
        : "";
    this.text.append(" ", element("strong", {}, shares, sampleAdvice(sample)));
  }

  /** Returns the state, which then has no stretch on offer. */
  leave() {
    this.task = this.state.offered = undefined;
    this.banner.hidden = true;
    noteInAddress({ task: "", stretch: "" }, this.signal);
    this.state.tell();
    return this.state;
  }

  /** @param {"queue" | "sample"} task */
  async goToNext(task) {
    const { state } = this;
    if (task === "queue" && this.task === task)
      skipped.add(`${state.recording.recording} ${state.offered?.[0]}`);
    /** @type {{stretches: Span[]}} */
    const { stretches } = await ask(task);
    const isFresh = (/** @type {Span} */ own) => !skipped.has(`${own.recording} ${own.from_s}`);
    if (task === "queue" && !stretches.some(isFresh)) skipped.clear();
    const next = stretches.find((own) => task === "sample" || isFresh(own));
    if (this.signal.aborted) return;
    if (next) return state.goElsewhere(taskPlace(task, next));
    this.leave().tell(`The ${task} has no stretch left to check.`);
  }

  /**
   * A task goes from file to file, so its undo follows the user's last change wherever that was.
   * @param {"undo" | "redo"} type
   */
  async reverse(type) {
    const { state, task } = this;
    if (!task) return state.reverse(type);
    const [change, status] = await reverse(type, {});
    if (!("from_s" in change)) return notify(status);
    const isCheck = change.action === "check";
    const isHere = change.recording === state.recording.recording;
    const [fromS, toS] = state.offered ?? [];
    if (
      isHere &&
      (isCheck
        ? change.from_s === fromS
        : change.to_s > Number(fromS) && change.from_s < Number(toS))
    )
      return state.showCorrection(change, status);
    notify(status);
    const from_s = STRETCH_S * Math.floor((change.from_s + change.to_s) / 2 / STRETCH_S);
    state.goElsewhere(
      taskPlace(task, { recording: change.recording, from_s, to_s: from_s + STRETCH_S }),
    );
  }

  /** Checks the stretch on offer, and goes to the next; or without one, the screenful. */
  async check() {
    const { state, task } = this;
    if (!task || !state.offered || state.marked) return state.check("check");
    const [fromS, toS] = [state.offered[0], Math.min(state.offered[1], state.whole.length_s)];
    if (state.fromS > fromS + ROUNDING_S || state.toS < toS - ROUNDING_S) {
      await state.show(fromS - MARGIN_S, toS - fromS + 2 * MARGIN_S);
      return state.tell("This is the whole stretch. Press c again if it is right.");
    }
    await state.untilSeen();
    const { recording } = state.recording;
    if ((state.firstUnchecked(fromS) ?? Infinity) < toS - ROUNDING_S)
      await state.correct("check", { recording, from_s: fromS, to_s: toS });
    await this.goToNext(task);
  }
}
