// All cages by hour: the rate of calls as a colour, with the lights, trials, marks and notices.
import { heatColour } from "./colours.js";
import { address, duration, element } from "./dom.js";
import { Figure } from "./figure.js";
import { callsText, count, HOUR_MS, NOTICE_TITLES, shortTime, trialText } from "./rack-data.js";

const N_COLOURS = 32;
/** No cage can have these names. */
const [DATES_ROW, LIGHTS_ROW] = [" ", " lights"];
const [MIN_ROW_HEIGHT, MAX_ROW_HEIGHT] = [11, 40];
/** The axis and the legends take this much of the height. */
const MARGINS_HEIGHT = 112;
const TRIAL_COLOUR = "#1aa7a0";
const FEW_CALLS = 5;
const MAX_TOLD_MARKS = 4;

/**
 * @typedef {{row: number, hour: number}} Cell
 * @typedef {{rack: Rack, pasts: CagePast[], fromMs: number, toMs: number, nHours: number}} Grid
 */

/**
 * @param {CagePast} past
 * @param {number} hour
 */
const ratePerHour = ({ hours }, hour) => (3600 * hours.calls[hour]) / hours.listened_s[hour];

/** @type {(left: number, right: number, top: number, bottom: number) => string} */
const box = (left, right, top, bottom) => `M${left},${top}H${right}V${bottom}H${left}Z`;

/**
 * One path has all cells of a colour, since a large rack has too many for an element each. An hour
 * of which under half was heard is drawn half as high.
 * @param {Figure} figure
 * @param {Grid} grid
 * @param {(rate: number) => number} shareOf
 */
function drawCells(figure, { pasts, fromMs, toMs }, shareOf) {
  const { x, y } = figure;
  const paths = Array.from({ length: N_COLOURS }, () => "");
  const height = y.bandwidth();
  figure.hatch(pasts.map(({ cage }) => [x(fromMs), x(toMs), y(cage), y(cage) + height]));
  for (const past of pasts)
    past.hours.listened_s.forEach((seconds, hour) => {
      if (!seconds) return;
      const startMs = fromMs + hour * HOUR_MS;
      const isPart = 2e3 * seconds < Math.min(HOUR_MS, toMs - startMs);
      const [left, right] = [x(startMs), x(startMs + HOUR_MS)].map(Math.round);
      const top = y(past.cage) + (isPart ? height / 2 : 0);
      const level = Math.round((N_COLOURS - 1) * shareOf(ratePerHour(past, hour)));
      paths[level] += box(left, right, top, y(past.cage) + height);
    });
  figure.draw("path", paths, {
    class: "cells",
    d: (path) => path,
    fill: (_, level) => heatColour(level / (N_COLOURS - 1)),
    "shape-rendering": "crispEdges",
  });
}

/**
 * @param {Figure} figure
 * @param {Grid} grid
 * @param {[number, number]} lights minutes after local midnight
 */
function drawLights(figure, { fromMs, toMs }, [onMin, offMin]) {
  const { x, y } = figure;
  const [top, bottom] = [0.25, 0.75].map((share) => y(LIGHTS_ROW) + share * y.bandwidth());
  const at = (/** @type {Date} */ day, /** @type {number} */ minutes) =>
    x(Math.min(toMs, Math.max(fromMs, new Date(day).setMinutes(minutes))));
  const nights = d3.timeDay
    .range(fromMs - 48 * HOUR_MS, toMs)
    .map((/** @type {Date} */ day) =>
      box(at(day, offMin), at(day, onMin + (onMin < offMin ? 1440 : 0)), top, bottom),
    );
  figure.draw("path", [0], { d: box(x(fromMs), x(toMs), top, bottom), fill: "#ffe9a0" });
  figure.draw("path", [0], { class: "dark", d: nights.join(""), fill: "#4a5168" });
}

/**
 * @param {Figure} figure
 * @param {Grid} grid
 */
function drawEvents(figure, { rack, fromMs, toMs }) {
  const { x, y } = figure;
  const at = (/** @type {string | null} */ time) =>
    x(Math.min(toMs, Math.max(fromMs, time ? Date.parse(time) : toMs)));
  const isShown = (/** @type {{cage: string}} */ { cage }) => y(cage) !== undefined;
  const middle = (/** @type {{cage: string}} */ { cage }) => y(cage) + y.bandwidth() / 2;
  figure.draw("path", rack.trials.filter(isShown), {
    class: "trial",
    d: (trial) =>
      `M${at(trial.from)},${middle(trial)}V${y(trial.cage) + y.bandwidth()}H${at(trial.to)}`,
    fill: "none",
    stroke: TRIAL_COLOUR,
    "stroke-width": 2,
  });
  const outlined = { fill: "#fff", stroke: "#000", "stroke-width": 1 };
  figure.draw("circle", rack.marks.filter(isShown), {
    ...outlined,
    class: "mark",
    cx: (mark) => at(mark.time),
    cy: middle,
    r: 3.2,
  });
  figure.draw("path", rack.notices.filter(isShown), {
    ...outlined,
    class: "notice",
    d: (notice) => `M${at(notice.since)},${middle(notice) - 5.5}l9,5.5l-9,5.5Z`,
    fill: "#5fd0ff",
  });
}

/**
 * D3's own ticks would begin anew with each month, and so collide there.
 * @param {number} fromMs
 * @param {number} toMs
 * @param {number} width
 */
function timeAxis(fromMs, toMs, width) {
  const maxTicks = width / 80;
  const days = d3.timeDay.range(fromMs, toMs);
  const ticks =
    2 * days.length < maxTicks
      ? d3.timeHour.every(4 * days.length < maxTicks ? 6 : 12).range(fromMs, toMs)
      : d3.timeDay.range(fromMs, toMs, Math.ceil(days.length / maxTicks));
  const format = (/** @type {Date} */ time) =>
    time.getHours()
      ? `${time.getHours()}:00`
      : time.toLocaleDateString([], { month: "short", day: "numeric" });
  return { title: "", scale: d3.scaleTime().domain([fromMs, toMs]), ticks, format };
}

/**
 * @param {Grid} grid
 * @param {{width: number, height: number}} room
 */
function drawFigure(grid, { width, height }) {
  const { rack, pasts, fromMs, nHours } = grid;
  // A tall figure may be scrolled, so it has its dates above as well, in a row of their own.
  const hasDatesAbove = (pasts.length + 1) * MIN_ROW_HEIGHT + MARGINS_HEIGHT > height;
  const rows = [
    ...(hasDatesAbove ? [DATES_ROW] : []),
    ...(rack.lights_min ? [LIGHTS_ROW] : []),
    ...pasts.map((past) => past.cage),
  ];
  const rowHeight = Math.max(
    MIN_ROW_HEIGHT,
    Math.min(MAX_ROW_HEIGHT, (height - MARGINS_HEIGHT) / rows.length),
  );
  const across = timeAxis(fromMs, fromMs + nHours * HOUR_MS, width);
  const figure = new Figure(
    "Calls of all cages by hour",
    across,
    { title: "", scale: d3.scaleBand().domain(rows).paddingInner(0.14) },
    { width, height: rowHeight * rows.length },
  );
  if (hasDatesAbove) figure.addAxis(d3.axisTop, across, `translate(0,${figure.y(rows[1]) - 1})`);
  // A call or two in a moment of listening would make a huge rate, and darken all the rest.
  const rates = pasts.flatMap((past) =>
    past.hours.calls.map((calls, hour) =>
      Math.min(ratePerHour(past, hour), calls < FEW_CALLS ? calls : Infinity),
    ),
  );
  const top = Math.max(10, d3.max(rates) ?? 0);
  drawCells(figure, grid, d3.scaleSymlog([0, top], [0, 1]).clamp(true));
  if (rack.lights_min) drawLights(figure, grid, rack.lights_min);
  drawEvents(figure, grid);
  figure.addColourScale("calls per hour listened", top, { isLogarithmic: true });
  figure.bottom += 12;
  figure
    .addText("hatched: not heard   ▶ notice   ● note   ∟ trial", figure.left, figure.bottom)
    .attr("xml:space", "preserve");
  return figure;
}

/**
 * @param {Grid} grid
 * @param {Cell} cell
 */
function cellLines({ rack, pasts, fromMs }, { row, hour }) {
  const past = pasts[row];
  const startMs = fromMs + hour * HOUR_MS;
  const [calls, seconds] = [past.hours.calls[hour], past.hours.listened_s[hour]];
  /** @type {(own: {cage: string}, from: string, to: string | null) => boolean} */
  const touches = (own, from, to) =>
    own.cage === past.cage &&
    Date.parse(from) < startMs + HOUR_MS &&
    !(to && Date.parse(to) < startMs);
  const marks = rack.marks.filter((mark) => touches(mark, mark.time, mark.time));
  const rate = seconds < 3590 ? `, or ${count(ratePerHour(past, hour))} an hour` : "";
  return [
    `${past.cage}, from ${shortTime(startMs)}`,
    seconds ? `${callsText(calls)} in ${duration(seconds)} heard${rate}` : "not heard",
    ...rack.notices
      .filter((notice) => touches(notice, notice.since, notice.until))
      .map((notice) => `Notice: ${NOTICE_TITLES[notice.kind]}`),
    ...rack.trials
      .filter((trial) => touches(trial, trial.from, trial.to))
      .map((trial) => `Trial: ${trialText(trial)}`),
    ...marks.slice(0, MAX_TOLD_MARKS).map((mark) => `Note: ${mark.text}`),
    ...(marks.length > MAX_TOLD_MARKS ? [`and ${marks.length - MAX_TOLD_MARKS} more notes`] : []),
  ];
}

/** The holder keeps the focus and the chosen hour when the figure in it is drawn anew. */
export class HeatMap {
  tip = element("div", { className: "tip", role: "status", hidden: true });
  holder = element("div", {
    className: "heat-map",
    tabIndex: 0,
    role: "group",
    ariaLabel: "Heat map. Arrow keys choose an hour, and Enter shows its calls.",
  });
  /** @type {Cell | undefined} */
  cell;
  /** @type {{grid: Grid, figure: Figure, cursor: any} | undefined} */
  drawn;

  constructor() {
    const { holder } = this;
    let wasChosen = true;
    holder.onpointermove = (event) =>
      event.pointerType === "touch" || this.choose(this.cellAt(event));
    holder.onpointerleave = (event) => event.pointerType === "touch" || this.choose();
    holder.onblur = () => this.choose();
    // A finger cannot hover, so its first tap shows the figures and the second the calls.
    holder.onpointerdown = (event) =>
      (wasChosen = event.pointerType !== "touch" || this.isChosen(this.cellAt(event)));
    holder.onclick = (event) => {
      this.choose(this.cellAt(event));
      if (wasChosen) this.showCalls();
    };
    holder.onkeydown = (event) =>
      event.target === holder && this.takeKey(event) ? false : undefined;
  }

  /**
   * @param {Rack} rack
   * @param {CagePast[]} pasts in the order of their rows
   * @param {{width: number, height: number}} room
   */
  show(rack, pasts, room) {
    const [fromMs, toMs] = [Date.parse(rack.from), Date.parse(rack.to)];
    const grid = { rack, pasts, fromMs, toMs, nHours: pasts[0].hours.calls.length };
    const figure = drawFigure(grid, room);
    const made = figure.finish();
    const cursor = figure.svg.append("rect").attr("class", "cursor").attr("fill", "none");
    this.drawn = { grid, figure, cursor };
    this.holder.replaceChildren(made, this.tip);
    this.choose(this.cell && this.cell.row < pasts.length ? this.cell : undefined);
  }

  /** @param {Cell} [cell] */
  isChosen = (cell) => cell?.row === this.cell?.row && cell?.hour === this.cell?.hour;

  /** @param {MouseEvent} event */
  cellAt(event) {
    if (!this.drawn) return undefined;
    const { grid, figure } = this.drawn;
    const toFigure = figure.svg.node().getScreenCTM().inverse();
    const { x: left, y: top } = new DOMPoint(event.clientX, event.clientY).matrixTransform(
      toFigure,
    );
    const hour = Math.floor((figure.x.invert(left) - grid.fromMs) / HOUR_MS);
    const row = Math.floor((top - figure.y(grid.pasts[0].cage)) / figure.y.step());
    return hour >= 0 && hour < grid.nHours && grid.pasts[row] ? { row, hour } : undefined;
  }

  /** @param {Cell} [cell] */
  choose(cell) {
    this.cell = cell;
    this.tip.hidden = !cell;
    this.holder.classList.toggle("pointing", Boolean(cell));
    if (!this.drawn) return;
    const { grid, figure, cursor } = this.drawn;
    cursor.attr("display", cell ? null : "none");
    if (!cell) return;
    const left = figure.x(grid.fromMs + cell.hour * HOUR_MS);
    cursor
      .attr("x", left - 1)
      .attr("width", figure.x(grid.fromMs + (cell.hour + 1) * HOUR_MS) - left + 2)
      .attr("y", figure.y(grid.pasts[cell.row].cage) - 1)
      .attr("height", figure.y.bandwidth() + 2);
    this.tip.replaceChildren(...cellLines(grid, cell).map((line) => element("div", {}, line)));
    this.placeTip(cursor.node().getBoundingClientRect());
  }

  /** @param {DOMRect} cell */
  placeTip(cell) {
    const { width, height } = this.tip.getBoundingClientRect();
    const left = Math.max(4, Math.min(cell.left - width / 2, window.innerWidth - width - 20));
    const top = cell.top > height + 12 ? cell.top - height - 8 : cell.bottom + 8;
    Object.assign(this.tip.style, { left: `${left}px`, top: `${top}px` });
  }

  showCalls() {
    if (!this.drawn || !this.cell) return;
    const { pasts, fromMs } = this.drawn.grid;
    const { row, hour } = this.cell;
    const [from, to] = [hour, hour + 1].map((own) =>
      new Date(fromMs + own * HOUR_MS).toISOString(),
    );
    if (pasts[row].hours.listened_s[hour])
      location.hash = address("calls", { cage: pasts[row].cage, from, to });
  }

  /**
   * Returns whether the key was for the heat map.
   * @param {KeyboardEvent} event
   */
  takeKey({ key }) {
    /** @type {Record<string, number[]>} */
    const steps = {
      ArrowLeft: [0, -1],
      ArrowRight: [0, 1],
      ArrowUp: [-1, 0],
      ArrowDown: [1, 0],
      PageUp: [0, -24],
      PageDown: [0, 24],
    };
    if (key === "Enter") this.showCalls();
    if (!steps[key] || !this.drawn) return false;
    const { pasts, nHours } = this.drawn.grid;
    const { row, hour } = this.cell ?? { row: -steps[key][0], hour: nHours - 1 - steps[key][1] };
    const cell = {
      row: Math.max(0, Math.min(pasts.length - 1, row + steps[key][0])),
      hour: Math.max(0, Math.min(nHours - 1, hour + steps[key][1])),
    };
    this.choose(cell);
    this.drawn.cursor.node().scrollIntoView({ block: "nearest" });
    this.choose(cell);
    return true;
  }
}
