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
/** A live recording's audio reaches the disk a little after its calls, so its end is asked again. */
const UNSETTLED_S = 10;
const RETRY_MS = 300;
const MOST_RETRIES = 8;

/**
 * @typedef {object} Tile
 * @property {number} level
 * @property {number} fromS
 * @property {number} toS
 * @property {Uint8Array} [cells] once it has come
 * @property {HTMLCanvasElement} [image]
 * @property {number} audioToS where its audio ends
 * @property {number} lengthS of the recording, when it was last asked for
 * @property {number} nRetries at that length
 * @property {boolean} isDue it is being fetched, or is about to be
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
  isLive = false;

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

  forget() {
    this.failure = undefined;
    this.tiles.clear();
  }

  /** @param {Tile} tile */
  async fetch(tile) {
    this.fetches++;
    try {
      const { recording } = this;
      const reply = await ask("spectrogram", { recording, from_s: tile.fromS, to_s: tile.toS });
      const cells = (tile.cells = decode(reply.cells));
      tile.image = undefined;
      tile.audioToS = d3.interpolateNumber(
        tile.fromS,
        tile.toS,
      )((Math.ceil((cells.findLastIndex(Boolean) + 1) / reply.rows) * reply.rows) / cells.length);
      this.band = reply;
      if (tile.level >= FLOOR_LEVEL) this.floor ??= floorOf(tile.cells, reply.rows);
    } catch (error) {
      this.failure = /** @type {Error} */ (error);
    }
    this.fetches--;
    tile.isDue = false;
    this.changed();
  }

  /**
   * @param {number} level
   * @param {number} atS
   * @param {number} lengthS of the recording
   */
  want(level, atS, lengthS) {
    const tileS = FINEST_TILE_S * 2 ** level;
    const fromS = tileS * Math.floor(atS / tileS);
    const key = `${level} ${fromS}`;
    const known = this.tiles.get(key);
    if (!known && (this.failure || this.fetches >= MOST_FETCHES)) return;
    const tile = known ?? {
      level,
      fromS,
      toS: fromS + tileS,
      audioToS: fromS,
      lengthS,
      nRetries: 0,
      isDue: true,
    };
    this.tiles.delete(key);
    this.tiles.set(key, tile);
    if (!known) this.fetch(tile);
    else if (!tile.isDue) this.complete(tile, lengthS);
    if (this.tiles.size > MOST_TILES) this.tiles.delete([...this.tiles.keys()][0]);
  }

  /**
   * Fetches a tile again if the recording reaches further than its audio. Its picture stays meanwhile.
   * @param {Tile} tile
   * @param {number} lengthS
   */
  complete(tile, lengthS) {
    if (tile.audioToS >= Math.min(tile.toS, lengthS) || tile.toS < tile.lengthS - UNSETTLED_S)
      return;
    const hasGrown = lengthS > tile.lengthS;
    if (!hasGrown && (!this.isLive || tile.nRetries >= MOST_RETRIES)) return;
    Object.assign(tile, { lengthS, nRetries: hasGrown ? 0 : tile.nRetries + 1, isDue: true });
    setTimeout(() => this.fetch(tile), hasGrown ? 0 : RETRY_MS);
  }

  /**
   * Draws what it has, and asks for the rest. Other levels stand in meanwhile.
   * Returns whether the picture is whole.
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
    if (!this.floor) this.want(FLOOR_LEVEL, (from + Math.min(to, lengthS)) / 2, lengthS);
    for (let atS = from - (from % tileS); atS < Math.min(to + tileS, lengthS); atS += tileS)
      this.want(level, atS, lengthS);

    const { band, floor } = this;
    const isWhole = d3
      .range(from - (from % tileS), Math.min(to, lengthS), tileS)
      .every((/** @type {number} */ atS) => this.tiles.get(`${level} ${atS}`)?.isDue === false);
    // Digital silence has no floor, and nothing to draw.
    if (!band || !floor) return isWhole && !this.fetches;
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
    return isWhole;
  }
}
