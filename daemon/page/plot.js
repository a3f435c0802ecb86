// A canvas with axes, sharp at any size and in the colours of the theme.
import { decode } from "./api.js";
import { heatImage } from "./colours.js";
import { element } from "./dom.js";

/**
 * @typedef {object} Axis
 * @property {number} from
 * @property {number} to
 * @property {string} [title] without one, the axis is not drawn
 * @property {[number, string][]} [ticks] by default at round numbers
 */

/**
 * @param {Axis} axis
 * @param {number} count about how many
 * @returns {[number, string][]}
 */
function roundTicks({ from, to }, count) {
  const rough = Math.abs(to - from) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(Math.min(from, to) / step);
  const length = Math.floor(Math.max(from, to) / step) - first + 1;
  return Array.from({ length }, (_, i) => [
    (first + i) * step,
    String(Number(((first + i) * step).toPrecision(8))),
  ]);
}

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

export class Plot {
  /**
   * @param {string} description for screen readers
   * @param {number} height in pixels, unless the view fits it to the window
   */
  constructor(description, height) {
    this.canvas = element("canvas", { className: "plot", role: "img", ariaLabel: description });
    this.canvas.style.setProperty("--height", `${height}px`);
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.area = { left: 0, top: 0, width: 0, height: 0 };
    this.theme = { ink: "", line: "", accent: "" };
    /** @type {Axis[]} */
    this.axes = [];
  }

  /**
   * Calls `draw` now, and whenever the size or the theme changes.
   * @param {() => void} draw
   * @param {AbortSignal} signal
   */
  keepDrawn(draw, signal) {
    const observer = new ResizeObserver(draw);
    observer.observe(this.canvas);
    signal.addEventListener("abort", () => observer.disconnect());
    window.addEventListener("theme", draw, { signal });
  }

  /**
   * Clears the plot and draws its axes. What is drawn next is clipped to the area between them.
   * @param {Axis} across
   * @param {Axis} up
   */
  begin(across, up) {
    const { canvas, context } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const [pixelsAcross, pixelsUp] = [width, height].map((size) =>
      Math.round(size * devicePixelRatio),
    );
    if (canvas.width !== pixelsAcross || canvas.height !== pixelsUp)
      Object.assign(canvas, { width: pixelsAcross, height: pixelsUp });
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    this.theme = { ink: style.color, line: style.borderColor, accent: style.outlineColor };
    const [left, bottom] = [up.title === undefined ? 0 : 58, across.title === undefined ? 0 : 38];
    this.area = { left, top: 6, width: width - left - 10, height: height - bottom - 6 };
    this.axes = [across, up];
    context.font = "12px system-ui, sans-serif";
    context.textBaseline = "middle";
    context.fillStyle = this.theme.ink;
    this.drawAxes(across, up);
    context.beginPath();
    context.rect(left, this.area.top, this.area.width, this.area.height);
    context.clip();
  }

  /**
   * @param {Axis} across
   * @param {Axis} up
   */
  drawAxes(across, up) {
    const { context, area } = this;
    const bottom = area.top + area.height;
    context.textAlign = "center";
    if (across.title !== undefined) {
      context.fillRect(area.left, bottom, area.width, 1);
      for (const [value, text] of across.ticks ??
        roundTicks(across, Math.max(2, area.width / 90))) {
        context.fillRect(this.x(value), bottom, 1, 5);
        context.fillText(text, this.x(value), bottom + 14);
      }
      context.fillText(across.title, area.left + area.width / 2, bottom + 30);
    }
    if (up.title === undefined) return;
    context.save();
    context.rotate(-Math.PI / 2);
    context.fillText(up.title, -area.top - area.height / 2, 8);
    context.restore();
    context.textAlign = "right";
    context.fillRect(area.left - 1, area.top, 1, area.height);
    for (const [value, text] of up.ticks ?? roundTicks(up, Math.max(2, area.height / 40))) {
      context.fillRect(area.left - 5, this.y(value), 5, 1);
      context.fillText(text, area.left - 8, this.y(value));
    }
  }

  /** @param {number} value */
  x(value) {
    const { from, to } = this.axes[0];
    return this.area.left + (this.area.width * (value - from)) / (to - from);
  }

  /** @param {number} x in pixels */
  valueAt(x) {
    const { from, to } = this.axes[0];
    return from + ((x - this.area.left) * (to - from)) / this.area.width;
  }

  /** @param {number} value */
  y(value) {
    const { from, to } = this.axes[1];
    return this.area.top + (this.area.height * (to - value)) / (to - from);
  }

  /**
   * A rectangle between these values, as the canvas takes it.
   * @param {number} left
   * @param {number} right
   * @param {number} bottom
   * @param {number} top
   * @returns {[number, number, number, number]}
   */
  box(left, right, bottom, top) {
    return [this.x(left), this.y(top), this.x(right) - this.x(left), this.y(bottom) - this.y(top)];
  }

  /** @param {string} text in the middle, to say why there is nothing else */
  explain(text) {
    const { context, area } = this;
    context.fillStyle = this.theme.ink;
    context.textAlign = "center";
    context.fillText(text, area.left + area.width / 2, area.top + area.height / 2);
  }

  /**
   * Draws with equal scales and no axes, as a t-SNE's have no meaning.
   * @param {number[]} bounds left, right, bottom and top, which must fit
   */
  beginSquare([left, right, bottom, top]) {
    const [width, height] = [this.canvas.clientWidth - 10, this.canvas.clientHeight - 6];
    const perPixel = 1.1 * Math.max((right - left) / width, (top - bottom) / height);
    /** @type {(middle: number, pixels: number) => Axis} */
    const around = (middle, pixels) => ({
      from: middle - (perPixel * pixels) / 2,
      to: middle + (perPixel * pixels) / 2,
    });
    this.begin(around((left + right) / 2, width), around((bottom + top) / 2, height));
  }
}

/**
 * Left, right, bottom and top.
 * @param {number[][]} points
 */
export const boundsOf = (points) =>
  points.reduce(
    ([left, right, bottom, top], [x, y]) => [
      Math.min(left, x),
      Math.max(right, x),
      Math.min(bottom, y),
      Math.max(top, y),
    ],
    [-1, 1, -1, 1],
  );

/**
 * As boundsOf, but a 3-D map gets room to be turned by any angle.
 * @param {number[][]} points
 */
export function roomFor(points) {
  if (points[0]?.length !== 3) return boundsOf(points);
  const radius = points.reduce((most, point) => Math.max(most, Math.hypot(...point)), 1);
  return [-radius, radius, -radius, radius];
}

/** The angles from which a 3-D map is first seen, in radians. */
export const FIRST_YAW = 0.5;
export const FIRST_PITCH = 0.3;

/**
 * Where a point of a 3-D map is seen from these angles. One of a flat map stays where it is.
 * @param {number[]} point
 * @param {number} yaw
 * @param {number} pitch
 */
export function turned([x, y, z], yaw, pitch) {
  if (z === undefined) return [x, y];
  const depth = z * Math.cos(yaw) - x * Math.sin(yaw);
  return [x * Math.cos(yaw) + z * Math.sin(yaw), y * Math.cos(pitch) - depth * Math.sin(pitch)];
}

/**
 * The index of the place that is nearest to the pointer, and near enough to be meant; or -1.
 * @param {number[][]} places in pixels
 * @param {MouseEvent} pointer
 */
export function pointedAt(places, pointer) {
  const distances = places.map(([x, y]) => Math.hypot(x - pointer.offsetX, y - pointer.offsetY));
  return distances.indexOf(distances.reduce((a, b) => Math.min(a, b), 16));
}

/** A hand moves a little in any click. */
export const LEAST_DRAG_PIXELS = 4;

/**
 * Tells a click from a drag. A click is on what lay under the pointer when it was pressed, since the
 * picture may move on before it is released.
 * @template Target
 * @param {HTMLElement} canvas
 * @param {object} handlers
 * @param {(pointer: PointerEvent) => Target | undefined} handlers.aim finds what the pointer is on
 * @param {(target: Target | undefined) => unknown} handlers.hover
 * @param {(across: number, down: number) => unknown} handlers.drag is given each step, in pixels
 * @param {(target: Target | undefined) => unknown} handlers.click
 */
export function followPointer(canvas, { aim, hover, drag, click }) {
  /** @type {{target: Target | undefined, last: PointerEvent, isDrag: boolean} | undefined} */
  let press;
  canvas.onpointerdown = (pointer) => {
    if (pointer.button) return;
    canvas.setPointerCapture(pointer.pointerId);
    press = { target: aim(pointer), last: pointer, isDrag: false };
  };
  canvas.onpointermove = (pointer) => {
    if (!press) return hover(aim(pointer));
    const [across, down] = [pointer.x - press.last.x, pointer.y - press.last.y];
    press.isDrag ||= Math.hypot(across, down) >= LEAST_DRAG_PIXELS;
    if (!press.isDrag) return;
    press.last = pointer;
    hover(undefined);
    drag(across, down);
  };
  canvas.onpointerup = () => {
    if (press && !press.isDrag) click(press.target);
    press = undefined;
  };
  canvas.onpointercancel = () => (press = undefined);
  canvas.onpointerleave = () => hover(undefined);
}

/**
 * Calls `draw` for each frame that the screen shows.
 * @param {(elapsedMs: number) => void} draw
 * @param {AbortSignal} signal
 */
export function animate(draw, signal) {
  let last = performance.now();
  const frame = () => {
    if (signal.aborted) return;
    const now = performance.now();
    draw(now - last);
    last = now;
    requestAnimationFrame(frame);
  };
  requestAnimationFrame(frame);
}

/** @param {ImageData} image */
export function canvasOf(image) {
  const canvas = element("canvas", { width: image.width, height: image.height });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

export const PATCH_ROWS = 64;

/** @param {string} base64 */
export function patchPicture(base64) {
  const cells = decode(base64);
  return Object.assign(canvasOf(heatImage(cells, PATCH_ROWS, Math.max(1, ...cells))), {
    className: "patch",
  });
}
