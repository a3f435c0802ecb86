// The online t-SNE map, each call a trajectory. Points glide to where each step puts them.
import { shadeAt } from "./colours.js";
import { FIRST_PITCH, FIRST_YAW, Plot, pointedAt, roomFor, turned } from "./plot.js";

const GLIDE_MS = 150;
/** A 3-D map turns while it is played, as in the film of Deny et al. */
const FILM_RADIANS_PER_MS = 0.0003;
const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)");

export class MapPlot {
  plot = new Plot("Map of the latest calls", 400);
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
    const point = (/** @type {PointerEvent} */ pointer) => {
      if (pointer.buttons && this.isSolid()) {
        this.yaw += pointer.movementX / 100;
        this.pitch += pointer.movementY / 100;
      }
      let index = pointedAt(this.pixels, pointer);
      this.pointedCall =
        index < 0 ? undefined : this.event?.calls.find(({ slices }) => (index -= slices) < 0)?.call;
    };
    const { canvas } = this.plot;
    canvas.onpointermove = point;
    canvas.onpointerleave = () => (this.pointedCall = undefined);
    canvas.onpointerdown = (pointer) => {
      point(pointer);
      if (this.pointedCall) choose((this.chosenCall = this.pointedCall));
    };
    canvas.tabIndex = 0;
    canvas.onkeydown = (press) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[press.key];
      const calls = this.event?.calls ?? [];
      const place = calls.findIndex(({ call }) => call === this.chosenCall);
      const next = step && (place < 0 ? calls.at(-1) : calls[place + step]);
      if (next) choose((this.chosenCall = next.call));
    };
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
