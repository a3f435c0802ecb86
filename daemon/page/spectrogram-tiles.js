// A recording's spectrogram at any zoom, from tiles that are fetched as needed and then forgotten.
import { ask, decode } from "./api.js";
import { heatImage } from "./colours.js";
import { canvasOf } from "./plot.js";

/** Each level's tiles last twice as long as the last's. */
const FINEST_TILE_S = 0.125;
const COARSEST_LEVEL = 6;
/** Its columns are means of enough windows to show the noise floor. */
const FLOOR_LEVEL = 4;
const TILE_PIXELS = 380;
const MOST_TILES = 96;
const MOST_FETCHES = 2;

/**
 * @typedef {object} Tile
 * @property {number} level
 * @property {number} fromS
 * @property {number} toS
 * @property {Uint8Array} [cells] once it has come
 * @property {HTMLCanvasElement} [image]
 */

/**
 * Each row's lower quartile; or undefined if there is no audio.
 * @param {Uint8Array} cells
 * @param {number} rows
 */
function floorOf(cells, rows) {
  const floor = Array.from({ length: rows }, (_, row) => {
    const heard = cells.filter((cell, i) => cell && i % rows === row).sort();
    return heard[heard.length >> 2] ?? 0;
  });
  return floor.some(Boolean) ? floor : undefined;
}

/** By the user, for every recording. @type {number | undefined} */
let chosenTopDb;

export class SpectrogramTiles {
  /** The latest wanted last. @type {Map<string, Tile>} */
  tiles = new Map();
  /** @type {{rows: number, low_hz: number, high_hz: number} | undefined} */
  band;
  /** @type {number[] | undefined} */
  floor;
  /** Why there is no audio. @type {Error | undefined} */
  failure;

  fetches = 0;

  /**
   * @param {Recording} recording
   * @param {() => void} changed
   */
  constructor(recording, changed) {
    this.recording = recording.recording;
    /** Above the noise, of the lightest colour. Song stands further above it than whistles do. */
    this.topDb = chosenTopDb ?? (recording.rate_hz > 100e3 ? 42 : 60);
    this.changed = changed;
  }

  /** @param {number} topDb */
  recolour(topDb) {
    this.topDb = chosenTopDb = topDb;
    for (const tile of this.tiles.values()) tile.image = undefined;
  }

  /** @param {number} fromS what lies after this is fetched again */
  forget(fromS) {
    this.failure = undefined;
    for (const [key, tile] of this.tiles) if (tile.toS > fromS) this.tiles.delete(key);
  }

  /** @param {Tile} tile */
  async fetch(tile) {
    this.fetches++;
    try {
      const { recording } = this;
      const reply = await ask("spectrogram", { recording, from_s: tile.fromS, to_s: tile.toS });
      tile.cells = decode(reply.cells);
      this.band = reply;
      if (tile.level >= FLOOR_LEVEL) this.floor ??= floorOf(tile.cells, reply.rows);
    } catch (error) {
      this.failure = /** @type {Error} */ (error);
    }
    this.fetches--;
    this.changed();
  }

  /**
   * @param {number} level
   * @param {number} atS
   */
  want(level, atS) {
    const tileS = FINEST_TILE_S * 2 ** level;
    const fromS = tileS * Math.floor(atS / tileS);
    const key = `${level} ${fromS}`;
    const known = this.tiles.get(key);
    if (!known && (this.failure || this.fetches >= MOST_FETCHES)) return;
    const tile = known ?? { level, fromS, toS: fromS + tileS };
    this.tiles.delete(key);
    this.tiles.set(key, tile);
    if (!known) this.fetch(tile);
    if (this.tiles.size > MOST_TILES) this.tiles.delete([...this.tiles.keys()][0]);
  }

  /**
   * Draws what it has, and asks for the rest. Other levels stand in meanwhile.
   * @param {import("./plot.js").Plot} plot
   * @param {number} lengthS of the recording
   */
  draw(plot, lengthS) {
    const { from, to } = plot.axes[0];
    const wantedS = ((to - from) * TILE_PIXELS) / plot.area.width;
    const level = Math.max(
      0,
      Math.min(COARSEST_LEVEL, Math.floor(Math.log2(wantedS / FINEST_TILE_S))),
    );
    const tileS = FINEST_TILE_S * 2 ** level;
    if (!this.floor) this.want(FLOOR_LEVEL, (from + Math.min(to, lengthS)) / 2);
    for (let atS = from - (from % tileS); atS < Math.min(to + tileS, lengthS); atS += tileS)
      this.want(level, atS);

    const { band, floor } = this;
    if (!band || !floor) return;
    const shown = [...this.tiles.values()].filter((tile) => tile.toS > from && tile.fromS < to);
    for (const tile of shown.sort(
      (a, b) => Math.abs(b.level - level) - Math.abs(a.level - level),
    )) {
      if (!tile.cells) continue;
      const aboveFloor = (/** @type {Uint8Array} */ cells) =>
        Int16Array.from(cells, (cell, i) => cell - floor[i % band.rows]);
      tile.image ??= canvasOf(heatImage(aboveFloor(tile.cells), band.rows, this.topDb));
      const [x, y, width, height] = plot.box(
        tile.fromS,
        tile.toS,
        band.low_hz / 1e3,
        band.high_hz / 1e3,
      );
      // On whole pixels, or the seams would show.
      plot.context.drawImage(
        tile.image,
        Math.round(x),
        y,
        Math.round(x + width) - Math.round(x),
        height,
      );
    }
  }
}
