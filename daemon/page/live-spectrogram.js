// The last seconds of a cage, scrolling, with its calls boxed and labelled. It can be paused and
// scrolled back, and its calls can be chosen.
import { drawCallLabels, LABEL_LINE_PIXELS } from "./call-labels.js";
import { DecisionMarks, drawPlaybacks } from "./decision-marks.js";
import { decisionLegend, isHit, KINDS, SPECTROGRAM_COLOUR } from "./decisions.js";
import { button, element, row } from "./dom.js";
import { entryOf, typeColour, typeTitle } from "./model.js";
import { clamp, followPointer, Plot } from "./plot.js";
import { SpectrumTape } from "./spectrum-tape.js";

/** At this scale the syllables of fast song have room for their numbers. */
const PIXELS_PER_S = 350;
const LEAST_SHOWN_S = 1;
/** This much is kept before the present, or before a pause. As much again waits for its end. */
const KEPT_S = 60;
/** The audio comes in pieces, so the view glides up to this far behind it. */
const GLIDE_S = 0.15;
const SLIDER_STEP_S = 0.25;
/** A short call's box is too thin to hit, so a click this near to it counts. */
const REACH_PIXELS = 12;
/** Time that the page has no audio of must not look like silence, which is black. */
const NO_AUDIO_COLOUR = "#4a4e59";

export class LiveSpectrogram {
  plot = new Plot("Live spectrogram", 220);
  pauseButton = button("Pause", () => (this.isPaused() ? this.resume() : this.pause()));
  slider = element("input", {
    type: "range",
    min: `${-KEPT_S}`,
    max: "0",
    step: `${SLIDER_STEP_S}`,
    value: "0",
    ariaLabel: "Time of the spectrogram",
  });
  when = element("span", { className: "faint behind" }, "now");
  controls = row(this.pauseButton, this.slider, this.when);
  marks = new DecisionMarks(this.plot);
  legend = decisionLegend([KINDS.hit, KINDS.catch, KINDS.undelivered]);
  /** The moment of the decision that a key has gone to. @type {number | undefined} */
  chosenDecisionS;
  /** When the recording began by the clock, as its latest event tells. A gap has no other times. */
  startTimeS = NaN;
  /** @type {SpectrumTape | undefined} */
  tape;
  /** The time of the recording at the right edge. */
  shownUntilS = 0;
  /** The time of the recording and of the clock when it was paused. @type {{atS: number, atMs: number} | undefined} */
  paused;
  /** @type {number | undefined} */
  chosenCall;

  /**
   * @param {(call: number, isToBePlayed: boolean) => void} choose is told of a call that is clicked, or reached by a key
   */
  constructor(choose) {
    this.choose = choose;
    this.pauseButton.className = "play";
    this.legend.append(
      element(
        "small",
        {},
        element("kbd", {}, "h"),
        " next hit, ",
        element("kbd", {}, "H"),
        " previous",
      ),
    );
    this.slider.oninput = () => this.scrollTo(this.zeroS() + this.slider.valueAsNumber);
    const { canvas } = this.plot;
    const scrollBy = (/** @type {number} */ pixels) =>
      this.scrollTo(this.shownUntilS + (pixels * this.shownS()) / this.plot.area.width);
    followPointer(canvas, {
      aim: (pointer) => this.callAt(pointer),
      hover: (call) => (canvas.style.cursor = call ? "pointer" : "grab"),
      drag: (across) => scrollBy(-across),
      click: (call) => call && this.goTo(call, true),
    });
    canvas.addEventListener(
      "wheel",
      (wheel) => {
        // While it runs, the upright wheel is left to scroll the page.
        if (wheel.ctrlKey || !(wheel.deltaX || this.isPaused())) return;
        wheel.preventDefault();
        scrollBy(wheel.deltaX + wheel.deltaY);
      },
      { passive: false },
    );
    canvas.tabIndex = 0;
    canvas.onkeydown = (event) => this.press(event);
  }

  isPaused() {
    return Boolean(this.paused);
  }

  /** The time of the recording that is 0 on the axis: the present, or the moment of the pause. */
  zeroS() {
    return this.paused?.atS ?? this.shownUntilS;
  }

  shownS() {
    return Math.max(LEAST_SHOWN_S, this.plot.canvas.clientWidth / PIXELS_PER_S);
  }

  /** In the order of their onsets. */
  calls() {
    return [...(this.tape?.calls.values() ?? [])].sort((a, b) => a.onset_s - b.onset_s);
  }

  pause() {
    if (!this.tape) return;
    this.paused ??= { atS: this.shownUntilS, atMs: performance.now() };
    this.pauseButton.textContent = "Resume";
  }

  resume() {
    this.paused = this.chosenDecisionS = undefined;
    this.pauseButton.textContent = "Pause";
    this.slider.value = "0";
  }

  /** @param {number} untilS of the recording, to be at the right edge */
  scrollTo(untilS) {
    this.pause();
    const zeroS = this.zeroS();
    const leastS = Math.min(zeroS, (this.tape?.fromS ?? Infinity) + this.shownS());
    this.shownUntilS = clamp(untilS, leastS, zeroS);
    this.slider.valueAsNumber = this.shownUntilS - zeroS;
  }

  /**
   * @param {CallEvent} call
   * @param {boolean} isToBePlayed
   */
  goTo(call, isToBePlayed) {
    const isInView =
      call.offset_s > this.shownUntilS - this.shownS() && call.onset_s < this.shownUntilS;
    this.scrollTo(isInView ? this.shownUntilS : call.onset_s + this.shownS() / 2);
    this.chosenDecisionS = undefined;
    this.choose(call.call, isToBePlayed);
  }

  /**
   * Goes on from the chosen decision or call. With neither in view, it goes to the last one shown.
   * @param {boolean} backwards
   * @param {(decision: Decision) => boolean} isWanted
   */
  goToDecision(backwards, isWanted) {
    const { tape } = this;
    const all = [...(tape?.decisions.values() ?? [])]
      .filter((decision) => isWanted(decision) && decision.fired_s < this.zeroS())
      .sort((a, b) => a.fired_s - b.fired_s);
    const isInView = (/** @type {number} */ atS) =>
      atS > this.shownUntilS - this.shownS() && atS < this.shownUntilS;
    const fromS = this.chosenDecisionS ?? tape?.calls.get(this.chosenCall ?? 0)?.onset_s ?? NaN;
    const next =
      !this.paused || !isInView(fromS)
        ? (all.findLast(({ fired_s }) => fired_s < this.shownUntilS) ?? all[0])
        : backwards
          ? all.findLast(({ fired_s }) => fired_s < fromS)
          : all.find(({ fired_s }) => fired_s > fromS);
    if (!next) return;
    this.scrollTo(isInView(next.fired_s) ? this.shownUntilS : next.fired_s + this.shownS() / 2);
    this.chosenDecisionS = next.fired_s;
    if (tape?.calls.has(next.call)) this.choose(next.call, false);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const calls = this.calls().filter(({ onset_s }) => onset_s < this.zeroS());
    const place = calls.findIndex(({ call }) => call === this.chosenCall);
    const lastInView = calls.findLast(({ onset_s }) => onset_s < this.shownUntilS);
    const step = (/** @type {number} */ by) => {
      const next = place < 0 ? lastInView : calls[place + by];
      if (next) this.goTo(next, false);
    };
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => step(-1),
      ArrowRight: () => step(1),
      h: () => this.goToDecision(false, isHit),
      H: () => this.goToDecision(true, isHit),
      t: () => this.goToDecision(false, () => true),
      T: () => this.goToDecision(true, () => true),
      Enter: () => this.chosenCall && this.choose(this.chosenCall, true),
      " ": () => this.pauseButton.click(),
    };
    if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
  }

  /**
   * The call nearest to the pointer in time. Of two that both lie there, the shorter is meant.
   * @param {MouseEvent} pointer
   * @returns {CallEvent | undefined}
   */
  callAt({ offsetX }) {
    if (offsetX < this.plot.area.left) return undefined;
    const distanceOf = (/** @type {CallEvent} */ call) => {
      const [x, , width] = this.boxOf(call);
      return Math.max(0, x - offsetX, offsetX - x - width);
    };
    return this.calls()
      .filter((call) => distanceOf(call) <= REACH_PIXELS)
      .sort((a, b) => distanceOf(a) - distanceOf(b) || a.duration_ms - b.duration_ms)[0];
  }

  /** @param {SpectrumEvent} event */
  addSpectrum(event) {
    const isSameRecording = event.recording === this.tape?.first.recording;
    // What is paused stays for as long as the user likes, and memory does not grow meanwhile.
    if (this.paused && (!isSameRecording || event.start_s > this.paused.atS + KEPT_S)) return;
    if (!this.tape || !isSameRecording) this.tape = new SpectrumTape(event);
    this.tape.add(event);
    if (!this.paused) this.tape.keepFrom(this.tape.toS - KEPT_S);
  }

  /** @param {CallEvent} call a new one, or one that has been edited */
  addCall(call) {
    const { tape } = this;
    if (call.recording !== tape?.first.recording || call.onset_s > tape.toS + KEPT_S) return;
    this.noteTime(call.time, call.onset_s);
    // A type can be renamed, so a call keeps only a name that is not its type's.
    const isOwnName = call.name !== entryOf(call.dictionary, call.label)?.name;
    tape.calls.set(call.call, { ...call, name: isOwnName ? call.name : null });
  }

  /** @param {Decision} decision a firing, or its retraction */
  addDecision(decision) {
    const { tape } = this;
    if (decision.recording !== tape?.first.recording || decision.fired_s > tape.toS + KEPT_S)
      return;
    const key = `${decision.trigger} ${decision.call}`;
    // An event can come twice, and the firing must not then undo its retraction.
    if (!tape.decisions.get(key)?.retracted) tape.decisions.set(key, decision);
    this.noteTime(decision.time, decision.fired_s);
  }

  /**
   * @param {string} time
   * @param {number} atS the same moment in the recording
   */
  noteTime(time, atS) {
    this.startTimeS = Date.parse(time) / 1e3 - atS;
  }

  /** @param {GapEvent} gap */
  addGap({ reason, from, to }) {
    const { tape } = this;
    const [fromS, toS] = [from, to].map((time) => Date.parse(time) / 1e3 - this.startTimeS);
    if (tape && reason === "playback" && fromS < tape.toS + KEPT_S) tape.playbacks.set(fromS, toS);
  }

  /**
   * @param {number} elapsedMs
   * @param {string} idleText why there may be nothing to show
   */
  draw(elapsedMs, idleText) {
    const { plot, tape, paused } = this;
    if (tape && !paused)
      this.shownUntilS = clamp(this.shownUntilS + elapsedMs / 1e3, tape.toS - GLIDE_S, tape.toS);
    const toS = this.shownUntilS - this.zeroS();
    const behindS = paused && Math.round((performance.now() - paused.atMs) / 1e3 - toS);
    const when = paused ? `${behindS} s ago` : "now";
    if (this.when.textContent !== when) this.when.textContent = when;
    const [low, high] = tape ? [tape.first.low_hz / 1e3, tape.first.high_hz / 1e3] : [0, 125];
    const labelShare = LABEL_LINE_PIXELS / Math.max(1, plot.area.height - LABEL_LINE_PIXELS);
    plot.begin(
      { from: toS - this.shownS(), to: toS, title: paused ? "time from the pause, s" : "time, s" },
      { from: low, to: high + labelShare * (high - low), title: "frequency, kHz" },
    );
    if (!tape) return plot.explain(idleText);
    plot.context.fillStyle = NO_AUDIO_COLOUR;
    plot.context.fillRect(...plot.box(toS - this.shownS(), toS, low, high));
    const zeroS = this.zeroS();
    const playbacks = [...tape.playbacks].map(
      ([fromS, untilS]) => /** @type {[number, number]} */ ([fromS - zeroS, untilS - zeroS]),
    );
    plot.context.fillStyle = SPECTROGRAM_COLOUR;
    for (const span of playbacks) plot.context.fillRect(...plot.box(...span, low, high));
    tape.draw(plot, zeroS);
    drawPlaybacks(plot, playbacks);
    const shown = this.calls().filter(
      (call) => call.offset_s > this.shownUntilS - this.shownS() && call.onset_s < this.shownUntilS,
    );
    for (const call of shown) this.drawBox(call);
    drawCallLabels(
      plot,
      shown.map((call) => this.labelOf(call)),
    );
    this.marks.draw([...tape.decisions.values()], zeroS, this.chosenDecisionS);
  }

  /**
   * A whistle's box is round its contour, while song fills the band.
   * @param {CallEvent} call
   */
  boxOf(call) {
    const { low_hz, high_hz } = /** @type {SpectrumTape} */ (this.tape).first;
    const marginHz = (high_hz - low_hz) / 25;
    const [lowHz, highHz] = call.jump_class
      ? [call.min_hz - marginHz, call.max_hz + marginHz]
      : [low_hz + marginHz / 4, high_hz];
    const zeroS = this.zeroS();
    return this.plot.box(call.onset_s - zeroS, call.offset_s - zeroS, lowHz / 1e3, highHz / 1e3);
  }

  /** @param {CallEvent} call */
  drawBox(call) {
    const { context } = this.plot;
    const [x, y, width, height] = this.boxOf(call);
    const isChosen = call.call === this.chosenCall;
    context.strokeStyle = isChosen ? "#ffffff" : typeColour(call.dictionary, call.label);
    context.lineWidth = isChosen ? 2.5 : 1.5;
    context.strokeRect(x - 1, y, width + 2, height);
  }

  /**
   * @param {CallEvent} call
   * @returns {import("./call-labels.js").CallLabel}
   */
  labelOf(call) {
    const { dictionary, label, name } = call;
    const [x, , width] = this.boxOf(call);
    const brief = String(entryOf(dictionary, label)?.label ?? label ?? "");
    const text = name ? `${brief} ${name}`.trim() : brief && typeTitle(dictionary, label);
    return { x, width, colour: typeColour(dictionary, label), text, brief };
  }
}
