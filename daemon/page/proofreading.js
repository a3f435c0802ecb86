// The state of proofreading one recording, and all that a user can do with it.
import { allCages } from "./model.js";
import { ask, decode } from "./api.js";
import { describeChange, reverse } from "./changes.js";
import { play, stopPlaying } from "./clip.js";
import { kindOf } from "./decisions.js";
import { address } from "./dom.js";
import { clamp } from "./plot.js";
import { goToAddress } from "./view-state.js";

const SHORTEST_VIEW_S = 0.05;
const LONGEST_VIEW_S = 32;
const MOST_PLAYED_FRAMES = 1e6;
const LEAST_BAND_SHARE = 1 / 16;
/** A screenful is checked only once its picture has been whole for so long. */
const LEAST_SEEN_MS = 250;
/** A check's times are rounded, and so may leave so much between them. */
export const ROUNDING_S = 0.002;
const DOUBTS = {
  faint: "it is faint",
  outlier: "it is like no type",
  overlapped: "another sound overlaps it",
};

/** Tells of each "change", with "choice" of another call being chosen, and that it is "drawn". */
export class Proofreading extends EventTarget {
  fromS = 0;
  cursorS = 0;
  /** Around the view. @type {Box[]} */
  boxes = [];
  /** These two are also around the view. @type {Decision[]} */
  decisions = [];
  /** @type {[number, number][]} */
  playback = [];
  /** @type {Box | undefined} */
  chosen;
  /** To be checked or heard. @type {[number, number] | undefined} */
  marked;
  /** Of a call that is being added with the keyboard. @type {number | undefined} */
  onsetS;
  /** @type {Stretch} */
  whole = {
    length_s: 0,
    boxes: null,
    density: [],
    checked: [],
    heard: [],
    playback: [],
    decisions: [],
  };
  /** These shares of the band are shown, from the bottom. */
  band = [0, 1];
  /** The queue or the sample offers this stretch. @type {[number, number] | undefined} */
  offered;
  /** The plot says here what it has drawn whole, and since when. */
  drawn = { fromS: NaN, viewS: NaN, sinceMs: 0 };
  nWaiting = 0;
  status = "";
  hasAudio = true;
  loaded = [0, 0];
  loads = 0;
  /** @type {Promise<unknown>} */
  queue = Promise.resolve();

  /**
   * @param {Recording} recording
   * @param {Recording[]} recordings all there are
   * @param {number} viewS
   */
  constructor(recording, recordings, viewS) {
    super();
    this.recordings = recordings;
    this.recording = recording;
    this.viewS = clamp(viewS, SHORTEST_VIEW_S, LONGEST_VIEW_S);
  }

  get toS() {
    return Math.min(this.fromS + this.viewS, this.whole.length_s);
  }

  /** @param {string} [status] */
  tell(status = this.status) {
    this.status = status;
    this.dispatchEvent(new Event("change"));
  }

  /**
   * Runs it after all before it, so that keys pressed in quick succession see each other's effect.
   * @param {() => unknown} action
   */
  inTurn(action) {
    this.nWaiting++;
    const done = this.queue.then(action).finally(() => this.nWaiting--);
    this.queue = done.catch(() => {});
    return done;
  }

  /**
   * @param {number} from_s
   * @param {number} [to_s]
   * @returns {Promise<Stretch>}
   */
  fetchStretch(from_s, to_s) {
    return ask("stretch", { recording: this.recording.recording, from_s, to_s });
  }

  async loadBoxes() {
    const load = ++this.loads;
    const span = [Math.max(0, this.fromS - this.viewS / 2), this.fromS + 1.5 * this.viewS];
    const { boxes, decisions, playback } = await this.fetchStretch(span[0], span[1]);
    if (load !== this.loads) return;
    this.loaded = boxes && decisions ? span : [0, 0];
    this.boxes = boxes ?? [];
    this.decisions = decisions ?? [];
    this.playback = playback;
    const { chosen } = this;
    if (chosen && chosen.offset_s > span[0] && chosen.onset_s < span[1])
      this.choose(this.boxes.find((box) => box.call === chosen.call));
    const excess = `There are too many ${boxes ? "decisions" : "calls"} to show here; zoom in.`;
    this.tell(boxes && decisions ? this.status : excess);
  }

  async refresh() {
    [this.whole] = await Promise.all([this.fetchStretch(0), this.loadBoxes()]);
    this.tell();
  }

  /**
   * @param {number} fromS
   * @param {number} [viewS]
   */
  async show(fromS, viewS = this.viewS) {
    this.viewS = clamp(viewS, SHORTEST_VIEW_S, LONGEST_VIEW_S);
    this.fromS = clamp(fromS, 0, Math.max(0, this.whole.length_s - this.viewS));
    this.cursorS = clamp(this.cursorS, this.fromS, this.toS);
    // Keys must not act on a call that is out of sight.
    if (this.chosen && (this.chosen.offset_s < this.fromS || this.chosen.onset_s > this.toS))
      this.choose(undefined);
    this.tell();
    if (this.fromS < this.loaded[0] || this.toS > this.loaded[1]) await this.loadBoxes();
  }

  /**
   * @param {number} factor above 1 to zoom in
   * @param {number} [aroundS]
   */
  zoom(factor, aroundS = this.cursorS) {
    const viewS = clamp(this.viewS / factor, SHORTEST_VIEW_S, LONGEST_VIEW_S);
    return this.show(aroundS - ((aroundS - this.fromS) * viewS) / this.viewS, viewS);
  }

  /**
   * @param {number} factor above 1 to zoom in
   * @param {number} [around] a share of what is shown, from the bottom
   */
  zoomBand(factor, around = 0.5) {
    const [low, high] = this.band;
    const size = clamp((high - low) / factor, LEAST_BAND_SHARE, 1);
    this.showBand(low + around * (high - low - size), size);
  }

  /**
   * @param {number} low
   * @param {number} [size]
   */
  showBand(low, size = this.band[1] - this.band[0]) {
    this.band = [clamp(low, 0, 1 - size), clamp(low + size, size, 1)];
    this.tell();
  }

  /** @param {Record<string, string | number>} place in another recording, at the same zoom */
  goElsewhere(place) {
    goToAddress(address("proofread", { view: this.viewS, band: this.bandText(), ...place }));
  }

  bandText() {
    return this.band[1] - this.band[0] < 1
      ? this.band.map((edge) => edge.toFixed(3)).join("-")
      : "";
  }

  /** @param {number} atS */
  moveCursor(atS) {
    this.cursorS = clamp(atS, 0, this.whole.length_s);
    const isShown = this.cursorS >= this.fromS && this.cursorS <= this.toS;
    return this.show(isShown ? this.fromS : this.cursorS - this.viewS / 2);
  }

  /** @param {Box | undefined} box */
  choose(box) {
    const isSame = JSON.stringify(box) === JSON.stringify(this.chosen);
    this.chosen = box;
    if (!isSame) this.dispatchEvent(new Event("choice"));
    this.tell();
  }

  /** @param {Box} box */
  goTo(box) {
    this.choose(box);
    this.cursorS = (box.onset_s + box.offset_s) / 2;
    const isShown = box.onset_s >= this.fromS && box.offset_s <= this.toS;
    return this.show(isShown ? this.fromS : this.cursorS - this.viewS / 2);
  }

  /**
   * The call after the chosen one or the cursor, or before. The search widens until it finds one.
   * @param {boolean} backwards
   */
  async neighbour(backwards) {
    const atS = this.chosen?.onset_s ?? this.cursorS;
    /** @param {Box[]} boxes */
    const nearest = (boxes) =>
      backwards
        ? boxes.findLast((box) => box.onset_s < atS)
        : boxes.find((box) => box.onset_s > atS || (box.onset_s === atS && !this.chosen));
    let found = atS >= this.loaded[0] && atS <= this.loaded[1] ? nearest(this.boxes) : undefined;
    for (
      let nearS = 0, stepS = 8;
      !found && nearS < (backwards ? atS : this.whole.length_s - atS);
    ) {
      const [fromS, toS] = backwards
        ? [atS - nearS - stepS, atS - nearS]
        : [atS + nearS, atS + nearS + stepS];
      const { boxes } = await this.fetchStretch(Math.max(0, fromS), toS);
      found = nearest(boxes ?? []);
      [nearS, stepS] = boxes ? [nearS + stepS, 2 * stepS] : [nearS, stepS / 4];
    }
    return found;
  }

  /** @param {boolean} backwards */
  async step(backwards) {
    const box = await this.neighbour(backwards);
    return box ? this.goTo(box) : this.tell(`There is no ${backwards ? "earlier" : "later"} call.`);
  }

  /** @param {boolean} backwards */
  async goToDoubtful(backwards) {
    const { recording } = this.recording;
    const from_s = this.chosen?.onset_s ?? this.cursorS;
    /** @type {{box: Box | null}} */
    const { box } = await ask("next_doubtful", { recording, from_s, backwards });
    if (!box) return this.tell(`There is no ${backwards ? "earlier" : "later"} doubtful call.`);
    if (box.recording === recording) return this.goTo(box).then(() => this.tellDoubt());
    this.goElsewhere({ recording: box.recording, at: box.onset_s, call: box.call });
  }

  /**
   * Puts the cursor on a trigger's next decision, in this recording or another of its cage.
   * @param {boolean} backwards
   * @param {boolean} hit whether only a hit will do
   */
  async goToDecision(backwards, hit) {
    const { recording } = this.recording;
    const isOnOne = this.decisions.some(({ fired_s }) => fired_s === this.cursorS);
    const from_s = isOnOne ? this.cursorS : (this.chosen?.onset_s ?? this.cursorS);
    /** @type {{decision: Decision | null}} */
    const { decision } = await ask("next_decision", { recording, from_s, backwards, hit });
    if (!decision)
      return this.tell(
        `There is no ${backwards ? "earlier" : "later"} ${hit ? "hit" : "decision"}.`,
      );
    const { fired_s: at, call } = decision;
    if (decision.recording !== recording)
      return this.goElsewhere({ recording: decision.recording, at, call });
    await this.moveCursor(at);
    this.choose(this.boxes.find((box) => box.call === call));
    this.tell(`Trigger ${decision.trigger} at ${at.toFixed(3)} s: ${kindOf(decision).title}.`);
  }

  /** @param {number} steps */
  goToRecording(steps) {
    const next = this.recordings[this.recordings.indexOf(this.recording) + steps];
    if (!next) return this.tell(`There is no ${steps < 0 ? "earlier" : "later"} recording.`);
    this.goElsewhere({ recording: next.recording });
  }

  /**
   * Returns the first time from this one on that was listened to and is not checked.
   * @param {number} fromS
   */
  firstUnchecked(fromS) {
    for (const [heardFromS, heardToS] of this.whole.heard) {
      let atS = Math.max(fromS, heardFromS);
      for (const [checkedFromS, checkedToS] of this.whole.checked)
        if (checkedFromS <= atS + ROUNDING_S) atS = Math.max(atS, checkedToS);
      if (atS < heardToS - ROUNDING_S) return atS;
    }
  }

  /**
   * Shows the next time that is not checked, here or in a later recording, or else an earlier one.
   * @param {number} [fromS] by default the end of the view
   */
  async goToUnchecked(fromS = this.toS) {
    const index = this.recordings.indexOf(this.recording);
    const other = [...this.recordings.slice(index + 1), ...this.recordings.slice(0, index)].find(
      ({ unchecked_s }) => unchecked_s > ROUNDING_S,
    );
    const atS = this.firstUnchecked(fromS) ?? (other ? undefined : this.firstUnchecked(0));
    if (atS === undefined && other)
      return this.goElsewhere({ recording: other.recording, from: "unchecked" });
    if (atS === undefined) return this.tell("Everything is checked.");
    this.cursorS = atS;
    await this.show(atS - 0.05 * this.viewS);
    this.tell(`From ${atS.toFixed(3)} s on is not checked.`);
  }

  tellDoubt() {
    if (this.chosen?.doubt) this.tell(`This call is doubtful: ${DOUBTS[this.chosen.doubt]}.`);
  }

  needChosen() {
    if (!this.chosen) throw new Error("Choose a call first: click on it, or press → or ←.");
    return this.chosen;
  }

  /**
   * @param {Correction} correction
   * @param {string} status
   */
  async showCorrection(correction, status) {
    const [call] = [...correction.added, ...correction.changed];
    await this.refresh();
    if (call) this.choose(this.boxes.find((box) => box.call === call));
    this.tell(status);
  }

  /**
   * @param {string} action
   * @param {Record<string, any>} fields
   */
  async correct(action, fields) {
    const { correction } = await ask("correct", { action, ...fields });
    correction.count = fields.calls?.length;
    const isHeard = this.whole.heard.some(
      ([fromS, toS]) => fromS <= correction.from_s && correction.from_s < toS,
    );
    const remark =
      correction.added.length && !isHeard
        ? ". That time was not listened to, so the call is left out of tables."
        : "";
    await this.showCorrection(correction, `Done: ${describeChange(correction)}${remark}`);
  }

  /** @param {"undo" | "redo"} type */
  async reverse(type) {
    const [change, status] = await reverse(type, { recording: this.recording.recording });
    const correction = /** @type {Correction} */ (change);
    if (correction.to_s <= this.fromS || correction.from_s >= this.toS)
      await this.show(correction.from_s - this.viewS / 4);
    await this.showCorrection(correction, status);
  }

  /** @param {number[]} ends in either order */
  add(ends) {
    const { recording } = this.recording;
    return this.correct("add", { recording, from_s: Math.min(...ends), to_s: Math.max(...ends) });
  }

  /** The first time marks the onset, and the second the offset. */
  addAtCursor() {
    const { onsetS } = this;
    this.onsetS = onsetS === undefined ? this.cursorS : undefined;
    if (onsetS !== undefined) return this.add([onsetS, this.cursorS]);
    this.tell("Move the cursor to the call's other end, and add again.");
  }

  /**
   * @param {number | undefined} fromS undefined to leave it
   * @param {number} [toS]
   */
  move(fromS, toS) {
    const { call, onset_s, offset_s } = this.needChosen();
    const [from_s, to_s] = [fromS ?? onset_s, toS ?? offset_s];
    if (from_s >= to_s) throw new Error("A call must end after it begins.");
    return this.correct("move", { call, from_s, to_s });
  }

  /**
   * @param {number} onsetSteps
   * @param {number} offsetSteps each is a thousandth of the view
   */
  nudge(onsetSteps, offsetSteps) {
    const { onset_s, offset_s } = this.needChosen();
    const stepS = this.viewS / 1000;
    return this.move(Math.max(0, onset_s + onsetSteps * stepS), offset_s + offsetSteps * stepS);
  }

  /**
   * Names every call of the marked stretch that counts, or else the chosen call.
   * @param {string} name
   */
  async name(name) {
    if (!this.marked) return this.correctChosen("name", { name });
    const [fromS, toS] = this.marked;
    const { boxes } = await this.fetchStretch(fromS, toS);
    const calls = (boxes ?? [])
      .filter((box) => !box.rejected && 2 * fromS <= box.onset_s + box.offset_s)
      .filter((box) => box.onset_s + box.offset_s <= 2 * toS)
      .map(({ call }) => call);
    if (!calls.length)
      throw new Error(`The marked stretch has ${boxes ? "no" : "too many"} calls.`);
    this.marked = undefined;
    await this.correct("name", { calls, name });
  }

  /**
   * Chooses the next call to be named. After the last none is chosen, so that a name that is typed
   * ahead takes the place of no other.
   * @param {boolean} backwards
   */
  async stepWhileNaming(backwards) {
    const box = await this.neighbour(backwards);
    if (box) return this.goTo(box);
    const { chosen } = this;
    if (chosen) this.cursorS = backwards ? chosen.onset_s : chosen.offset_s;
    this.choose(undefined);
    this.tell(`That was the ${backwards ? "first" : "last"} call of this recording.`);
  }

  /**
   * @param {string} action
   * @param {object} [fields]
   */
  correctChosen(action, fields = {}) {
    return this.correct(action, { call: this.needChosen().call, ...fields });
  }

  async joinWithNext() {
    this.needChosen();
    const next = await this.neighbour(false);
    if (!next) throw new Error("There is no later call to join this one with.");
    return this.correctChosen("join", { target: next.call });
  }

  /** Waits until the picture of the view has been whole for a moment. */
  async untilSeen() {
    while (this.hasAudio && (this.drawn.fromS !== this.fromS || this.drawn.viewS !== this.viewS))
      await new Promise((resolve) => this.addEventListener("drawn", resolve, { once: true }));
    const waitMs = this.drawn.sinceMs + LEAST_SEEN_MS - performance.now();
    if (waitMs > 0) await new Promise((resolve) => setTimeout(resolve, waitMs));
    if (!this.hasAudio) throw new Error("Nothing can be checked without its audio.");
    if (this.loaded[1] < this.toS) throw new Error("Not every call is shown here; zoom in.");
  }

  /**
   * Of the marked stretch; or else of all that is shown, and then checking shows what follows.
   * @param {"check" | "uncheck"} action
   */
  async check(action) {
    if (action === "check") await this.untilSeen();
    const { marked, fromS, toS } = this;
    const [from_s, to_s] = marked ?? [fromS, toS];
    this.marked = undefined;
    await this.correct(action, { recording: this.recording.recording, from_s, to_s });
    if (marked || action === "uncheck") return;
    this.choose(undefined);
    if (toS >= this.whole.length_s) this.tell(`${this.status}. That is the end; f shows the next.`);
    await this.show(fromS + 0.95 * this.viewS);
  }

  /** The marked stretch, or else the chosen call, or else what is shown. While it plays, stops. */
  async play() {
    if (stopPlaying()) return;
    const { chosen, recording } = this;
    const [fromS, toS] =
      this.marked ??
      (chosen ? [chosen.onset_s - 0.01, chosen.offset_s + 0.01] : [this.fromS, this.toS]);
    const from_s = Math.max(0, fromS);
    const to_s = Math.min(toS, from_s + MOST_PLAYED_FRAMES / recording.rate_hz);
    const reply = await ask("audio", { recording: recording.recording, from_s, to_s });
    play({
      samples: new Int16Array(decode(reply.samples).buffer),
      rateHz: reply.rate_hz,
      isSong: allCages().some((own) => own.cage === recording.cage && own.preset === "finch"),
    });
    this.tell(`Playing from ${from_s.toFixed(3)} s to ${to_s.toFixed(3)} s.`);
  }

  letGo() {
    this.marked = this.onsetS = undefined;
    stopPlaying();
    this.choose(undefined);
  }
}
