// The last few seconds of a cage, scrolling, with its calls boxed and labelled.
import { decode } from "./api.js";
import { heatImage } from "./colours.js";
import { element } from "./dom.js";
import { typeColour, typeTitle } from "./model.js";
import { Plot } from "./plot.js";

const SHOWN_S = 3;
const KEPT_COLUMNS = 2000;
export const TOP_DB = 35;

export class LiveSpectrogram {
  plot = new Plot("Live spectrogram", 240);
  /** A ring: a column is drawn at its number modulo the width. */
  tape = element("canvas", { width: KEPT_COLUMNS });
  /** @type {SpectrumEvent | undefined} */
  latest;
  nextColumn = 0;
  shownUntilS = 0;
  /** @type {CallEvent[]} */
  calls = [];

  /** @param {SpectrumEvent} event */
  addSpectrum(event) {
    const image = heatImage(decode(event.cells), event.rows, TOP_DB);
    const column = Math.round((1e3 * event.start_s) / event.step_ms);
    const follows =
      event.recording === this.latest?.recording && Math.abs(column - this.nextColumn) <= 1;
    if (!follows) this.tape.height = event.rows; // which also clears it
    const first = follows ? this.nextColumn : column;
    for (const shift of [0, -KEPT_COLUMNS]) {
      this.tape.getContext("2d")?.putImageData(image, (first % KEPT_COLUMNS) + shift, 0);
    }
    this.nextColumn = first + image.width;
    this.latest = event;
  }

  /** @param {CallEvent} call */
  addCall(call) {
    const isShown = (/** @type {CallEvent} */ other) =>
      other.recording === call.recording && other.offset_s > call.offset_s - 2 * SHOWN_S;
    this.calls = [
      ...this.calls.filter((other) => isShown(other) && other.call !== call.call),
      call,
    ];
  }

  /**
   * @param {number} elapsedMs
   * @param {string} idleText why there may be nothing to show
   */
  draw(elapsedMs, idleText) {
    const { plot, latest } = this;
    const [lowHz, highHz] = latest ? [latest.low_hz, latest.high_hz] : [0, 125e3];
    plot.begin(
      { from: -SHOWN_S, to: 0, title: "time, s" },
      { from: lowHz / 1e3, to: highHz / 1e3, title: "frequency, kHz" },
    );
    if (!latest) return plot.explain(idleText);

    // The audio comes in pieces, so the view glides a little behind it.
    const stepS = latest.step_ms / 1e3;
    const heardUntilS = this.nextColumn * stepS;
    this.shownUntilS = Math.min(
      heardUntilS,
      Math.max(heardUntilS - 0.15, this.shownUntilS + elapsedMs / 1e3),
    );
    plot.context.fillStyle = "#000004";
    plot.context.fillRect(...plot.box(-SHOWN_S, 0, lowHz / 1e3, highHz / 1e3));
    const lap = Math.floor(this.nextColumn / KEPT_COLUMNS);
    for (const start of [lap - 1, lap].map(
      (number) => number * KEPT_COLUMNS * stepS - this.shownUntilS,
    )) {
      plot.context.drawImage(
        this.tape,
        ...plot.box(start, start + KEPT_COLUMNS * stepS, lowHz / 1e3, highHz / 1e3),
      );
    }
    for (const call of this.calls)
      if (call.recording === latest.recording) this.drawCall(call, latest);
  }

  /**
   * @param {CallEvent} call
   * @param {SpectrumEvent} band
   */
  drawCall(call, band) {
    const { context } = this.plot;
    const marginHz = (band.high_hz - band.low_hz) / 25;
    // A whistle is its contour, while song fills the band.
    const [lowHz, highHz] = call.jump_class
      ? [call.min_hz - marginHz, call.max_hz + marginHz]
      : [band.low_hz + marginHz / 4, band.high_hz - 2 * marginHz];
    const box = this.plot.box(
      call.onset_s - this.shownUntilS,
      call.offset_s - this.shownUntilS,
      lowHz / 1e3,
      highHz / 1e3,
    );
    context.strokeStyle = typeColour(call.dictionary, call.label);
    context.lineWidth = 1.5;
    context.strokeRect(box[0] - 2, box[1], box[2] + 4, box[3]);
    context.fillStyle = "#fff";
    context.textAlign = "left";
    if (call.label)
      context.fillText(typeTitle(call.dictionary, call.label).slice(0, 10), box[0] - 2, box[1] - 8);
  }
}
