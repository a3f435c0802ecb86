// The spectrogram with its boxes, the strip of the whole recording, and what the pointer does there.
import { drawCallLabels } from "./call-labels.js";
import { DecisionMarks, drawPlaybacks } from "./decision-marks.js";
import { attempt, dismissNotice } from "./dom.js";
import { typeColour } from "./model.js";
import { clamp, LEAST_DRAG_PIXELS, Plot } from "./plot.js";
import { SpectrogramTiles } from "./spectrogram-tiles.js";

const EDGE_PIXELS = 5;
const BAR_PIXELS = 7;
/** The length of a playback comes from times of the clock, which are in whole milliseconds. */
const PLAYBACK_ROUNDING_S = 0.003;
/** Not every playback of a long recording is listed, and thousands would add up to a grey haze. */
const LEAST_VEIL_PIXELS = 0.1;
const CHECKED_COLOUR = "#2fbf84";
const CHOSEN_COLOUR = "#3df0e0";
const OFFERED_COLOUR = "#f0e442";
const CURSOR_COLOUR = "#56b4e9";

/**
 * @typedef {object} Drag
 * @property {"add" | "mark" | "onset" | "offset" | "whole"} kind
 * @property {number} fromS
 * @property {number} toS
 * @property {boolean} hasMoved
 * @property {Box} [box]
 */

/**
 * Where the call or the mark is, if the drag ends now.
 * @param {Drag} drag
 * @returns {[number, number]}
 */
function spanOf({ kind, fromS, toS, box }) {
  if (!box || kind === "mark") return [Math.min(fromS, toS), Math.max(fromS, toS)];
  const shiftS = Math.max(toS - fromS, kind === "offset" ? -Infinity : -box.onset_s);
  return [
    box.onset_s + (kind === "offset" ? 0 : shiftS),
    box.offset_s + (kind === "onset" ? 0 : shiftS),
  ];
}

/**
 * Time that was checked gets a green bar, and time that was lost a veil.
 * @param {Plot} plot
 * @param {Stretch} whole
 * @param {[number, number][]} playback
 */
function drawStretches(plot, whole, playback) {
  const { context, area } = plot;
  /** @type {(fromS: number, toS: number, top: number, height: number) => void} */
  const fill = (fromS, toS, top, height) =>
    context.fillRect(plot.x(fromS), top, plot.x(toS) - plot.x(fromS), height);
  context.fillStyle = "#8a8f9c88";
  const edges = [0, ...whole.heard.flat(), whole.length_s];
  const playbackEnds = new Map(playback);
  for (let i = 0; i < edges.length; i += 2) {
    const fromS = playbackEnds.get(edges[i]) ?? edges[i];
    const isRounding = fromS !== edges[i] && edges[i + 1] - fromS < PLAYBACK_ROUNDING_S;
    if (!isRounding && plot.x(edges[i + 1]) - plot.x(fromS) > LEAST_VEIL_PIXELS)
      fill(fromS, edges[i + 1], area.top, area.height);
  }
  drawPlaybacks(plot, playback);
  context.fillStyle = CHECKED_COLOUR;
  for (const [fromS, toS] of whole.checked)
    fill(fromS, toS, area.top + area.height - BAR_PIXELS, BAR_PIXELS);
}

export class ProofreadingPlot {
  plot = new Plot("Spectrogram of the recording", 400);
  overview = new Plot("Calls in the whole recording", 84);
  marks = new DecisionMarks(this.plot, () => this.state.decisions.length && this.drawSoon());
  /** @type {Drag | undefined} */
  drag;
  isDue = false;

  /**
   * @param {import("./proofreading.js").Proofreading} state
   * @param {AbortSignal} signal
   */
  constructor(state, signal) {
    this.state = state;
    this.tiles = new SpectrogramTiles(state.recording, () => signal.aborted || state.tell());
    this.plot.keepDrawn(() => this.drawSoon(), signal);
    state.addEventListener("change", () => this.drawSoon());
    const { canvas } = this.plot;
    canvas.onpointerdown = (pointer) => this.press(pointer);
    canvas.onpointermove = (pointer) => this.follow(pointer);
    canvas.onpointerup = () => attempt(() => this.release());
    canvas.onpointercancel = () => (this.drag = undefined);
    canvas.addEventListener("wheel", (wheel) => this.turn(wheel), { passive: false });
    const strip = this.overview.canvas;
    strip.onpointerdown = strip.onpointermove = (pointer) => {
      if (pointer.buttons !== 1) return;
      strip.setPointerCapture(pointer.pointerId);
      attempt(() => state.show(this.overview.valueAt(pointer.offsetX) - state.viewS / 2));
    };
  }

  /** @param {MouseEvent} pointer */
  timeAt(pointer) {
    return clamp(this.plot.valueAt(pointer.offsetX), this.state.fromS, this.state.toS);
  }

  /**
   * What a drag from here would be. Where two calls touch, the chosen one's edge is meant.
   * @param {PointerEvent} pointer
   * @returns {Pick<Drag, "kind" | "box">}
   */
  aimOf(pointer) {
    const { plot, state } = this;
    if (pointer.shiftKey) return { kind: "mark" };
    const x = pointer.offsetX;
    const touched = state.boxes.filter(
      (box) => x > plot.x(box.onset_s) - EDGE_PIXELS && x < plot.x(box.offset_s) + EDGE_PIXELS,
    );
    // A call that lies within another could otherwise never be reached.
    const near = touched.filter(
      (box) =>
        !touched.some((inner) => inner.onset_s > box.onset_s && inner.offset_s < box.offset_s),
    );
    const isWithin = (/** @type {Box} */ box) =>
      x >= plot.x(box.onset_s) && x <= plot.x(box.offset_s);
    const box =
      near.find(({ call }) => call === state.chosen?.call) ?? near.find(isWithin) ?? near[0];
    if (!box) return { kind: "add" };
    const [toOnset, toOffset] = [x - plot.x(box.onset_s), plot.x(box.offset_s) - x];
    if (Math.min(toOnset, toOffset) > EDGE_PIXELS) return { kind: "whole", box };
    return { kind: toOnset < toOffset ? "onset" : "offset", box };
  }

  /** @param {PointerEvent} pointer */
  press(pointer) {
    if (pointer.button || !this.plot.axes.length) return;
    dismissNotice();
    this.plot.canvas.setPointerCapture(pointer.pointerId);
    const atS = this.timeAt(pointer);
    this.drag = { ...this.aimOf(pointer), fromS: atS, toS: atS, hasMoved: false };
  }

  /** @param {PointerEvent} pointer */
  follow(pointer) {
    const { drag, plot } = this;
    if (!plot.axes.length) return;
    const { kind } = drag ?? this.aimOf(pointer);
    plot.canvas.style.cursor =
      kind === "whole" ? "grab" : kind.endsWith("set") ? "ew-resize" : "crosshair";
    if (!drag) return;
    drag.toS = this.timeAt(pointer);
    drag.hasMoved ||= Math.abs(plot.x(drag.toS) - plot.x(drag.fromS)) >= LEAST_DRAG_PIXELS;
    this.drawSoon();
  }

  release() {
    const { drag, state } = this;
    this.drag = undefined;
    this.drawSoon();
    if (!drag) return;
    return state.inTurn(() => {
      state.cursorS = drag.toS;
      state.marked = drag.kind === "mark" && drag.hasMoved ? spanOf(drag) : undefined;
      state.choose(drag.box);
      if (!drag.hasMoved || drag.kind === "mark") return;
      return drag.box ? state.move(...spanOf(drag)) : state.add(spanOf(drag));
    });
  }

  /** @param {WheelEvent} wheel */
  turn(wheel) {
    wheel.preventDefault();
    const { state, plot } = this;
    const pixels = wheel.deltaX + wheel.deltaY;
    const { left, top, height } = plot.area;
    if (wheel.offsetX < left)
      return state.zoomBand(
        2 ** clamp(-pixels / 200, -1, 1),
        clamp(1 - (wheel.offsetY - top) / height, 0, 1),
      );
    attempt(() =>
      wheel.ctrlKey || wheel.metaKey
        ? state.zoom(2 ** clamp(-pixels / 200, -1, 1), this.timeAt(wheel))
        : state.show(state.fromS + (pixels * state.viewS) / plot.area.width),
    );
  }

  drawSoon() {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      if (!this.plot.canvas.clientWidth) return;
      this.drawSpectrogram();
      this.drawOverview();
    });
  }

  /**
   * @param {Box} box
   * @returns {import("./call-labels.js").CallLabel} its label, which is still to be drawn
   */
  drawBox(box) {
    const { plot, state, drag } = this;
    const { context, area } = plot;
    const isChosen = box.call === state.chosen?.call;
    const [fromS, toS] =
      drag?.hasMoved && drag.box?.call === box.call ? spanOf(drag) : [box.onset_s, box.offset_s];
    const [x, width] = [plot.x(fromS), plot.x(toS) - plot.x(fromS)];
    const colour = box.rejected ? "#8a8f9c" : typeColour(state.recording.dictionary, box.label);
    // A dark line under the light one shows on loud sound.
    for (const [stroke, lineWidth] of [
      ["#000004", isChosen ? 4 : 2.5],
      [isChosen ? CHOSEN_COLOUR : "#ffffffcc", isChosen ? 2.5 : 1],
    ]) {
      Object.assign(context, { strokeStyle: stroke, lineWidth });
      context.setLineDash(box.rejected ? [3, 3] : []);
      context.strokeRect(x, area.top + 22, width, area.height - 24 - BAR_PIXELS);
    }
    const brief = String(box.label ?? [...(box.name ?? "")][0] ?? "");
    const mark = `${box.doubt ? "?" : ""}${box.rejected ? " ✕" : ""}`;
    return { x, width, colour, text: box.name ?? brief, brief, mark };
  }

  drawSpectrogram() {
    const { plot, state, tiles, drag } = this;
    const { context } = plot;
    const [lowKhz, highKhz] = state.band.map(
      d3.interpolateNumber(
        Math.max(0, tiles.band?.low_hz ?? 0) / 1e3,
        (tiles.band?.high_hz ?? state.recording.rate_hz / 2) / 1e3,
      ),
    );
    plot.begin(
      { from: state.fromS, to: state.fromS + state.viewS, title: "time in the recording, s" },
      { from: Number(lowKhz), to: Number(highKhz), title: "frequency, kHz" },
    );
    const { left, top, width, height } = plot.area;
    context.fillStyle = "#000004";
    context.fillRect(left, top, width, height);
    const { fromS, viewS, drawn } = state;
    if (tiles.draw(plot, state.whole.length_s) && (drawn.fromS !== fromS || drawn.viewS !== viewS))
      state.drawn = { fromS, viewS, sinceMs: performance.now() };
    state.dispatchEvent(new Event("drawn"));
    drawStretches(plot, state.whole, state.playback);
    drawCallLabels(
      plot,
      state.boxes.map((box) => this.drawBox(box)),
    );
    if (state.offered) {
      const [fromX, toX] = state.offered.map((atS) => plot.x(atS));
      context.fillStyle = `${OFFERED_COLOUR}30`;
      context.fillRect(left, top, Math.max(0, fromX - left), height);
      context.fillRect(toX, top, width, height);
      context.fillStyle = OFFERED_COLOUR;
      context.fillRect(fromX, top + height - 2 * BAR_PIXELS, toX - fromX, 3);
    }
    context.clearRect(plot.x(state.whole.length_s), top, width, height);
    const begun = state.onsetS === undefined ? undefined : [state.onsetS, state.cursorS];
    const marked = drag?.hasMoved && !drag.box ? spanOf(drag) : (begun ?? state.marked);
    context.fillStyle = `${CURSOR_COLOUR}44`;
    if (marked)
      context.fillRect(plot.x(marked[0]), top, plot.x(marked[1]) - plot.x(marked[0]), height);
    context.fillStyle = CURSOR_COLOUR;
    context.fillRect(plot.x(state.cursorS), top, 1, height);
    this.marks.draw(state.decisions, 0, state.cursorS);
  }

  drawOverview() {
    const { overview, state } = this;
    const { length_s, density } = state.whole;
    const most = Math.max(1, ...density);
    overview.begin(
      { from: 0, to: length_s || 1, title: "the whole recording, s" },
      { from: 0, to: most, title: "calls", ticks: [] },
    );
    const { context } = overview;
    const binS = length_s / density.length;
    context.fillStyle = overview.theme.ink;
    density.forEach(
      (count, i) =>
        count &&
        context.fillRect(...overview.box(i * binS, (i + 1) * binS, 0, 0.25 * most + 0.75 * count)),
    );
    drawStretches(overview, state.whole, state.whole.playback);
    const [x, y, width, height] = overview.box(state.fromS, state.toS, 0, most);
    context.strokeStyle = overview.theme.accent;
    context.lineWidth = 2;
    context.strokeRect(x, y + 1, width, height - 2);
  }
}
