// The kinds of figure in a report. Each takes tidy rows.
import { decode } from "./api.js";
import { heatColour, heatImage } from "./colours.js";
import { boundsOf, canvasOf, PATCH_ROWS, Plot } from "./plot.js";

/**
 * @typedef {object} Mark
 * @property {string} colour of its series
 * @property {string | number} x a category, or a number
 * @property {number} y
 * @property {number | null} [error]
 * @typedef {{x: string, y: string}} Titles
 */

const forever = new AbortController().signal;

/** @param {Iterable<any>} values */
export const distinct = (values) =>
  [...new Set(values)].sort((a, b) => String(a).localeCompare(String(b), "en", { numeric: true }));

/**
 * @param {number[]} values
 * @param {string} title
 * @param {boolean} hasZero
 */
function axisOver(values, title, hasZero) {
  const [low, high] = [Math.min, Math.max].map((pick) =>
    values.reduce((a, b) => pick(a, b), hasZero ? 0 : values[0]),
  );
  const margin = 0.06 * (high - low) || 0.5;
  return { from: hasZero && low === 0 ? 0 : low - margin, to: high + margin, title };
}

/**
 * @param {string[]} categories
 * @param {string} title
 * @param {number} pixels that their names have
 * @returns {import("./plot.js").Axis}
 */
function categoryAxis(categories, title, pixels) {
  const longest = Math.min(15, Math.max(...categories.map((name) => name.length)));
  const step = Math.ceil((categories.length * (6 * longest + 12)) / Math.max(pixels, 100));
  const ticks = categories.flatMap((name, i) =>
    i % step ? [] : [/** @type {[number, string]} */ ([i, name.slice(-15)])],
  );
  return { from: -0.5, to: categories.length - 0.5, title, ticks };
}

/** @param {Mark[]} marks */
const extremes = (marks) => marks.flatMap(({ y, error }) => [y - (error ?? 0), y + (error ?? 0)]);

/**
 * Bars side by side in each category, with their errors, and any dots over them.
 * @param {Titles} titles
 * @param {Mark[]} bars
 * @param {Mark[]} [dots]
 */
export function barChart(titles, bars, dots = []) {
  const plot = new Plot(titles.y, 230);
  const categories = distinct(bars.map((bar) => String(bar.x)));
  plot.keepDrawn(() => {
    const { context } = plot;
    plot.begin(
      categoryAxis(categories, titles.x, plot.canvas.clientWidth - 70),
      axisOver(extremes([...bars, ...dots]), titles.y, true),
    );
    for (const [category, own] of Map.groupBy(bars, (bar) => String(bar.x))) {
      const width = 0.8 / own.length;
      own.forEach(({ colour, y, error }, i) => {
        const left = categories.indexOf(category) - 0.4 + i * width;
        context.fillStyle = colour;
        context.fillRect(...plot.box(left, left + 0.92 * width, 0, y));
        context.fillStyle = plot.theme.ink;
        if (error)
          context.fillRect(
            plot.x(left + 0.46 * width) - 0.75,
            plot.y(y + error),
            1.5,
            plot.y(y - error) - plot.y(y + error),
          );
      });
    }
    Object.assign(context, { fillStyle: "#fff", strokeStyle: "#222" });
    dots.forEach(({ x, y }, i) => {
      context.beginPath();
      context.arc(
        plot.x(categories.indexOf(String(x)) + ((i * 0.618) % 1) * 0.4 - 0.23),
        plot.y(y),
        2.5,
        0,
        2 * Math.PI,
      );
      context.fill();
      context.stroke();
    });
  }, forever);
  return plot.canvas;
}

/**
 * A line for each colour, in a band of its errors.
 * @param {Titles} titles
 * @param {Mark[]} marks in order
 */
export function lineChart(titles, marks) {
  const plot = new Plot(titles.y, 230);
  const categories =
    typeof marks[0]?.x === "string" ? distinct(marks.map((mark) => mark.x)) : undefined;
  const across = (/** @type {Mark} */ mark) => categories?.indexOf(mark.x) ?? Number(mark.x);
  plot.keepDrawn(() => {
    const { context } = plot;
    const axis = categories
      ? categoryAxis(categories, titles.x, plot.canvas.clientWidth - 70)
      : axisOver(marks.map(across), titles.x, false);
    plot.begin(axis, axisOver(extremes(marks), titles.y, false));
    /** @type {(line: Mark[], side: number) => void} */
    const trace = (line, side) =>
      line.forEach((mark) =>
        context.lineTo(plot.x(across(mark)), plot.y(mark.y + side * (mark.error ?? 0))),
      );
    for (const [colour, line] of Map.groupBy(marks, (mark) => mark.colour)) {
      Object.assign(context, {
        fillStyle: colour,
        strokeStyle: colour,
        lineWidth: 1.8,
        globalAlpha: 0.2,
      });
      context.beginPath();
      trace(line, 1);
      trace(line.toReversed(), -1);
      context.fill();
      context.globalAlpha = 1;
      context.beginPath();
      trace(line, 0);
      context.stroke();
      if (line.length < 25)
        for (const mark of line)
          context.fillRect(plot.x(across(mark)) - 2.5, plot.y(mark.y) - 2.5, 5, 5);
    }
  }, forever);
  return plot.canvas;
}

/**
 * Values from 0 to 1 in a square of categories, each written in its cell where there is room.
 * @param {Titles} titles
 * @param {{x: string, y: string, value: number}[]} cells
 */
export function heatChart(titles, cells) {
  const plot = new Plot(`${titles.y} and ${titles.x}`, 380);
  const categories = distinct(cells.flatMap(({ x, y }) => [x, y]));
  plot.keepDrawn(() => {
    const rows = categoryAxis(categories, titles.y, categories.length <= 15 ? 1e4 : 900);
    const pixels = 40 + 6 * Math.max(3, ...(rows.ticks ?? []).map(([, name]) => name.length));
    plot.begin(categoryAxis(categories, titles.x, plot.canvas.clientWidth - pixels - 12), {
      ...rows,
      pixels,
      from: rows.to,
      to: rows.from,
    });
    plot.context.textAlign = "center";
    plot.context.font = "10px system-ui, sans-serif";
    for (const { x, y, value } of cells) {
      const [column, line] = [x, y].map((name) => categories.indexOf(name));
      plot.context.fillStyle = heatColour(value);
      plot.context.fillRect(...plot.box(column - 0.49, column + 0.49, line + 0.49, line - 0.49));
      plot.context.fillStyle = value > 0.6 ? "#000" : "#fff";
      if (value >= 0.005 && categories.length <= 15)
        plot.context.fillText(value.toFixed(2), plot.x(column), plot.y(line));
    }
  }, forever);
  return plot.canvas;
}

/**
 * Each call's patch at its time, under its title, all on one scale of colour.
 * @param {{fromS: number, toS: number, patch: string, title: string, colour: string}[]} calls
 * @param {number} lowHz
 * @param {number} highHz
 */
export function boutChart(calls, lowHz, highHz) {
  const plot = new Plot("spectrogram of a bout", 260);
  const cells = calls.map(({ patch }) => decode(patch));
  const loudest = Math.max(1, ...cells.map((own) => Math.max(...own)));
  const pictures = cells.map((own) => canvasOf(heatImage(own, PATCH_ROWS, loudest)));
  const [low, high] = [lowHz / 1e3, highHz / 1e3];
  const line = (high - low) / 12;
  const across = axisOver(
    calls.flatMap(({ fromS, toS }) => [fromS, toS]),
    "time, s",
    false,
  );
  plot.keepDrawn(() => {
    const { context } = plot;
    plot.begin(across, { from: low, to: high + 2.5 * line, title: "frequency, kHz" });
    context.fillStyle = heatColour(0);
    context.fillRect(...plot.box(across.from, across.to, low, high));
    context.textAlign = "center";
    calls.forEach(({ fromS, toS, title, colour }, i) => {
      context.drawImage(pictures[i], ...plot.box(fromS, toS, low, high));
      context.fillStyle = colour;
      context.fillRect(...plot.box(fromS, toS, high + 0.1 * line, high + 0.5 * line));
      context.fillStyle = plot.theme.ink;
      const lines = title.length > 2 && i % 2 ? 2 : 1;
      context.fillText(title, plot.x((fromS + toS) / 2), plot.y(high + lines * line));
    });
  }, forever);
  return plot.canvas;
}

/**
 * @param {string} description
 * @param {{x: number, y: number, colour: string}[]} points of a t-SNE
 * @param {number[]} [bounds] shared with other figures
 */
export function scatterChart(description, points, bounds) {
  const plot = new Plot(description, 400);
  plot.keepDrawn(() => {
    plot.beginSquare(bounds ?? boundsOf(points.map(({ x, y }) => [x, y])));
    for (const { x, y, colour } of points) {
      plot.context.fillStyle = colour;
      plot.context.fillRect(plot.x(x) - 2, plot.y(y) - 2, 4, 4);
    }
  }, forever);
  return plot.canvas;
}
