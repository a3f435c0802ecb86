// Draws triggers' decisions and playbacks on a spectrogram, and tells of the decision that is pointed
// at or chosen.
import {
  decisionLine,
  kindOf,
  PLAYBACK_COLOUR,
  RETRACTED,
  SPECTROGRAM_COLOUR,
} from "./decisions.js";
import { element } from "./dom.js";
import { clamp } from "./plot.js";

/** A symbol stays this far inside the plot, even if its pitch lies outside. */
const MARGIN_PIXELS = 9;
const REACH_PIXELS = 12;
const LIMIT_PIXELS = 14;
const PLAYBACK_BAR_PIXELS = 4;

/**
 * A dark line under the light one shows on loud sound.
 * @param {CanvasRenderingContext2D} context
 * @param {{path: string, colour: string, isFilled?: boolean}} symbol
 * @param {number} lineWidth
 */
function drawPath(context, { path, colour, isFilled }, lineWidth) {
  const shape = new Path2D(path);
  Object.assign(context, { strokeStyle: SPECTROGRAM_COLOUR, lineWidth: lineWidth + 2 });
  context.stroke(shape);
  Object.assign(context, { strokeStyle: colour, fillStyle: colour, lineWidth });
  context.stroke(shape);
  if (isFilled) context.fill(shape);
}

/**
 * A stem marks the moment, and the symbol on it the pitch. Without a pitch it lies at the bottom.
 * @param {import("./plot.js").Plot} plot whose upright axis is in kHz
 * @param {Decision} decision
 * @param {number} x
 * @param {boolean} hasLimits whether to draw the limits of pitch too
 */
export function drawDecision(plot, decision, x, hasLimits) {
  const { context, area } = plot;
  const bottom = area.top + area.height;
  const pitchY = plot.y((decision.pitch_hz ?? 0) / 1e3);
  const y = clamp(pitchY, area.top + MARGIN_PIXELS, bottom - MARGIN_PIXELS);
  const kind = kindOf(decision);
  context.save();
  context.setLineDash([]);
  context.translate(x, y);
  drawPath(context, { path: `M0,${MARGIN_PIXELS}V${bottom - y}`, colour: `${kind.colour}99` }, 1);
  for (const hz of hasLimits ? [decision.min_hz, decision.max_hz] : []) {
    const path = `M${-LIMIT_PIXELS},${plot.y(Number(hz) / 1e3) - y}h${2 * LIMIT_PIXELS}`;
    context.setLineDash([3, 2]);
    if (hz) drawPath(context, { path, colour: kind.colour }, 1);
    context.setLineDash([]);
  }
  drawPath(context, kind, 2);
  if (decision.retracted) drawPath(context, RETRACTED, 2);
  context.restore();
}

/**
 * Playback is meant to happen, so it does not get the grey of time that was lost.
 * @param {import("./plot.js").Plot} plot
 * @param {[number, number][]} spans on the plot's axis
 */
export function drawPlaybacks(plot, spans) {
  const { context, area } = plot;
  for (const [from, to] of spans) {
    const [x, width] = [plot.x(from), plot.x(to) - plot.x(from)];
    context.fillStyle = `${PLAYBACK_COLOUR}30`;
    context.fillRect(x, area.top, width, area.height);
    context.fillStyle = PLAYBACK_COLOUR;
    context.fillRect(x, area.top + area.height - PLAYBACK_BAR_PIXELS, width, PLAYBACK_BAR_PIXELS);
  }
}

export class DecisionMarks {
  /** It belongs beside the canvas, in the same parent. */
  tip = element("div", { className: "decision-tip", role: "status", hidden: true });
  /** @type {PointerEvent | undefined} */
  pointer;
  toldOf = "";

  /**
   * @param {import("./plot.js").Plot} plot
   * @param {() => void} [redraw] for a plot that is not drawn all the time
   */
  constructor(plot, redraw) {
    this.plot = plot;
    /** @param {PointerEvent} pointer */
    const follow = (pointer) => {
      this.pointer = pointer.type === "pointerleave" || pointer.buttons ? undefined : pointer;
      redraw?.();
    };
    plot.canvas.addEventListener("pointermove", follow);
    plot.canvas.addEventListener("pointerleave", follow);
  }

  /**
   * @param {Decision[]} decisions
   * @param {number} zeroS the time of the recording that is 0 on the axis
   * @param {number} [chosenS] the moment that a key has gone to
   */
  draw(decisions, zeroS, chosenS) {
    const { plot, pointer } = this;
    const { left, top, width, height } = plot.area;
    const shown = decisions
      .map((decision) => ({ decision, x: plot.x(decision.fired_s - zeroS) }))
      .filter(({ x }) => x >= left && x <= left + width);
    const box = plot.canvas.getBoundingClientRect();
    const [pointerX, pointerY] = pointer ? [pointer.x - box.x, pointer.y - box.y] : [NaN, NaN];
    const gap = (/** @type {{x: number}} */ { x }) => Math.abs(x - pointerX);
    const [nearest] = [...shown].sort((a, b) => gap(a) - gap(b));
    const isPointedAt = Math.abs(nearest?.x - pointerX) <= REACH_PIXELS && pointerY <= top + height;
    // Several triggers may decide at one moment, and are then told of together.
    const toldS = isPointedAt ? nearest.decision.fired_s : chosenS;
    for (const { decision, x } of shown)
      drawDecision(plot, decision, x, decision.fired_s === toldS);
    this.tell(shown.filter(({ decision }) => decision.fired_s === toldS));
  }

  /** @param {{decision: Decision, x: number}[]} told */
  tell(told) {
    const { tip, plot } = this;
    tip.hidden = !told.length;
    const decisions = told.map(({ decision }) => decision);
    if (this.toldOf !== (this.toldOf = JSON.stringify(decisions)))
      tip.replaceChildren(...decisions.map((decision) => decisionLine(decision)));
    if (!told.length) return;
    const { offsetLeft, offsetTop, clientWidth } = plot.canvas;
    const [{ x }] = told;
    tip.style.left = `${offsetLeft + clamp(x - tip.offsetWidth / 2, 0, clientWidth - tip.offsetWidth)}px`;
    // It hangs from the foot of the stem, where it hides no call.
    tip.style.top = `${offsetTop + plot.area.top + plot.area.height}px`;
  }
}
