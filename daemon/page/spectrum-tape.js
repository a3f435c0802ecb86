// The live spectrogram of one recording as pictures, each piece at its own time. Pieces may come
// twice or not at all, and a missing one leaves only its own place empty.
import { decode } from "./api.js";
import { heatImage } from "./colours.js";
import { element } from "./dom.js";

export const TOP_DB = 35;
const TILE_COLUMNS = 1000;

export class SpectrumTape {
  /** Tile n begins at column n × TILE_COLUMNS of the recording. @type {Map<number, HTMLCanvasElement>} */
  tiles = new Map();
  /** The calls that were heard in this time, by number. @type {Map<number, CallEvent>} */
  calls = new Map();
  /** The triggers' firings, by trigger and call. @type {Map<string, Decision>} */
  decisions = new Map();
  /** The ends of playbacks, by their starts. @type {Map<number, number>} */
  playbacks = new Map();

  /** @param {SpectrumEvent} first gives the recording, the band and the step of all */
  constructor(first) {
    this.first = first;
    this.stepS = first.step_ms / 1e3;
    this.fromS = this.toS = first.start_s;
  }

  /** @param {SpectrumEvent} event */
  add(event) {
    const image = heatImage(decode(event.cells), event.rows, TOP_DB);
    // Times are rounded, so pieces are counted from the end of the last, lest a seam show.
    const column =
      Math.round(this.toS / this.stepS) + Math.round((event.start_s - this.toS) / this.stepS);
    for (const end of [column, column + image.width - 1]) {
      const number = Math.floor(end / TILE_COLUMNS);
      const tile =
        this.tiles.get(number) ?? element("canvas", { width: TILE_COLUMNS, height: event.rows });
      this.tiles.set(number, tile);
      tile.getContext("2d")?.putImageData(image, column - number * TILE_COLUMNS, 0);
    }
    this.toS = Math.max(this.toS, (column + image.width) * this.stepS);
  }

  /** @param {number} fromS all before this is dropped */
  keepFrom(fromS) {
    this.fromS = Math.max(this.fromS, fromS);
    for (const number of this.tiles.keys())
      if ((number + 1) * TILE_COLUMNS * this.stepS < fromS) this.tiles.delete(number);
    for (const { call, offset_s } of this.calls.values())
      if (offset_s < fromS) this.calls.delete(call);
    for (const [key, { fired_s }] of this.decisions)
      if (fired_s < fromS) this.decisions.delete(key);
    for (const [startS, endS] of this.playbacks) if (endS < fromS) this.playbacks.delete(startS);
  }

  /**
   * @param {import("./plot.js").Plot} plot whose axes are in seconds and kHz
   * @param {number} zeroS the time of the recording that is 0 on its axis
   */
  draw(plot, zeroS) {
    const tileS = TILE_COLUMNS * this.stepS;
    for (const [number, tile] of this.tiles) {
      const fromS = number * tileS - zeroS;
      const [x, y, width, height] = plot.box(
        fromS,
        fromS + tileS,
        this.first.low_hz / 1e3,
        this.first.high_hz / 1e3,
      );
      // Tiles meet at whole pixels, or the background would show between them.
      const [left, right] = [Math.floor(x), Math.ceil(x + width)];
      if (right > 0 && left < plot.canvas.clientWidth)
        plot.context.drawImage(tile, left, y, right - left, height);
    }
  }
}
