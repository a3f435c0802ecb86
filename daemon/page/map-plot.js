// The online t-SNE map, each call a trajectory. Points glide to where each step puts them.
import { shadeAt } from "./colours.js";
import { FIRST_PITCH, FIRST_YAW, followPointer, Plot, pointedAt, roomFor, turned } from "./plot.js";

const GLIDE_MS = 150;
const RADIANS_PER_PIXEL = 0.01;
/** An arrow key with Shift turns the map as a drag of this length does. */
const KEY_PIXELS = 15;
/** Across and down. @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** A 3-D map turns while it is played, as in the film of Deny et al. */
const FILM_RADIANS_PER_MS = 0.0003;
const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)");

export class MapPlot {
  plot = new Plot("Map of the latest calls", 320);
  /** @type {MapEvent | undefined} */
  event;
  /** Where the points are shown, on their way to the event's. @type {number[][]} */
  shown = [];
  /** @type {number[][]} */
  pixels = [];
  /** What is in view: left, right, bottom and top. */
  bounds = [-1, 1, -1, 1];
  /** While a film plays, what all its maps need, so that the view holds still. @type {number[] | undefined} */
  filmBounds;
  yaw = FIRST_YAW;
  pitch = FIRST_PITCH;
  /** @type {number | undefined} */
  chosenCall;
  /** @type {number | undefined} */
  pointedCall;
  emptyText = "The map begins with the first call.";

  /**
   * @param {(call: MapCall) => string} colourOf
   * @param {(call: number) => void} choose is told of a call that is clicked, or reached by an arrow key
   */
  constructor(colourOf, choose) {
    this.colourOf = colourOf;
    const { canvas } = this.plot;
    followPointer(canvas, {
      aim: (pointer) => {
        let index = pointedAt(this.pixels, pointer);
        if (index < 0) return undefined;
        return this.event?.calls.find(({ slices }) => (index -= slices) < 0)?.call;
      },
      hover: (call) => (this.pointedCall = call),
      drag: (across, down) => this.turn(across, down),
      click: (call) => call && choose(call),
    });
    canvas.tabIndex = 0;
    canvas.onkeydown = (press) => {
      if (!ARROWS[press.key] || press.altKey) return;
      const [across, down] = ARROWS[press.key];
      if (across || press.shiftKey) press.preventDefault();
      if (press.shiftKey) return this.turn(KEY_PIXELS * across, KEY_PIXELS * down);
      const calls = this.event?.calls ?? [];
      const place = calls.findIndex(({ call }) => call === this.chosenCall);
      const next = across && (place < 0 ? calls.at(-1) : calls[place + across]);
      if (next) choose(next.call);
    };
  }

  /**
   * A flat map ignores the angles.
   * @param {number} across in pixels
   * @param {number} down
   */
  turn(across, down) {
    this.yaw += RADIANS_PER_PIXEL * across;
    this.pitch += RADIANS_PER_PIXEL * down;
  }

  isSolid() {
    return this.shown[0]?.length === 3;
  }

  /** @param {MapEvent} event */
  show(event) {
    const shift = event.first_slice - (this.event?.first_slice ?? 0);
    this.shown = event.points.map((point, i) =>
      this.shown[i + shift]?.length === point.length ? this.shown[i + shift] : [...point],
    );
    this.event = event;
  }

  /** @param {MapEvent[] | undefined} maps that are about to be played; undefined afterwards */
  setFilm(maps) {
    this.filmBounds = maps && roomFor(maps.flatMap(({ points }) => points));
  }

  /** @param {number[]} point */
  project(point) {
    const [x, y] = turned(point, this.yaw, this.pitch);
    return [this.plot.x(x), this.plot.y(y)];
  }

  /** @param {number} elapsedMs */
  draw(elapsedMs) {
    const { plot, event } = this;
    const share = 1 - Math.exp(-elapsedMs / GLIDE_MS);
    if (this.filmBounds && !prefersStillness.matches) this.yaw += FILM_RADIANS_PER_MS * elapsedMs;
    const wanted = this.filmBounds ?? roomFor(this.shown);
    this.bounds = this.bounds.map((bound, i) => bound + share * (wanted[i] - bound));
    plot.beginSquare(this.bounds);
    if (!event?.points.length) return plot.explain(this.emptyText);
    this.shown.forEach((point, i) =>
      point.forEach((value, axis) => (point[axis] += share * (event.points[i][axis] - value))),
    );
    this.pixels = this.shown.map((point) => this.project(point));

    let end = 0;
    const paths = event.calls.map((call) => ({
      call,
      places: this.pixels.slice(end, (end += call.slices)),
    }));
    const isMarked = (/** @type {MapCall} */ call) =>
      call.call === this.chosenCall ||
      call.call === this.pointedCall ||
      call === event.calls.at(-1);
    for (const marked of [false, true]) {
      for (const { call, places } of paths)
        if (isMarked(call) === marked) this.drawCall(call, places, marked);
    }
  }

  /**
   * @param {MapCall} call
   * @param {number[][]} places
   * @param {boolean} isMarked
   */
  drawCall(call, places, isMarked) {
    const { context } = this.plot;
    const colour = this.colourOf(call);
    context.strokeStyle = colour;
    context.globalAlpha = isMarked ? 1 : 0.45;
    context.lineWidth = isMarked ? 2.5 : 1;
    context.lineJoin = "round";
    context.beginPath();
    for (const [x, y] of places) context.lineTo(x, y);
    context.stroke();
    context.globalAlpha = isMarked ? 1 : 0.85;
    const size = isMarked ? 6 : 3;
    places.forEach(([x, y], i) => {
      context.fillStyle = shadeAt(colour, (i + 0.5) / places.length);
      context.fillRect(x - size / 2, y - size / 2, size, size);
    });
  }
}
