// A report's map of one day, as Deny et al. draw it: each call a trajectory that darkens from its
// onset to its offset, over a spectrogram of each type.
import { decode } from "./api.js";
import { layoutFigure } from "./charts.js";
import { heatImage, N_SHADES, numberedColour, shadeAt, shades } from "./colours.js";
import { textWidth } from "./figure.js";
import { canvasOf, PATCH_ROWS } from "./plot.js";

/**
 * @typedef {import("./figure.js").Series} Series
 * @typedef {import("./figure.js").Figure} Figure
 * @typedef {object} MapDot
 * @property {number} call
 * @property {number[]} place
 * @property {number} progress through its call, from 0 to 1
 * @property {Series} series
 * @typedef {{patch: string, durationMs: number, series: Series}} MapExample
 */

/** As a share of its width. */
const LEAST_MAP_HEIGHT = 0.3;
const EXAMPLE_HEIGHT = 56;
const WIDEST_EXAMPLE = 96;
const EXAMPLE_GAP = 6;

/**
 * Dots of one colour are one path, or a report would have a hundred thousand elements.
 * @param {Figure} figure
 * @param {MapDot[]} dots each call's in a run, in the order of time
 */
function drawTrajectories(figure, dots) {
  const pixels = dots.map(
    ({ place: [x, y] }) => `${figure.x(x).toFixed(1)},${figure.y(y).toFixed(1)}`,
  );
  const byColour = [
    ...Map.groupBy(dots.keys(), (i) => shadeAt(dots[i].series.colour, dots[i].progress)),
  ];
  const joinsLast = (/** @type {number} */ i) => dots[i - 1]?.call === dots[i].call;
  figure.draw("path", byColour, {
    class: "trajectory",
    d: ([, own]) =>
      own
        .filter(joinsLast)
        .map((i) => `M${pixels[i - 1]}L${pixels[i]}`)
        .join(""),
    fill: "none",
    stroke: ([colour]) => colour,
    "stroke-width": 0.6,
    "stroke-opacity": 0.8,
  });
  figure.draw("path", byColour, {
    class: "slices",
    d: ([, own]) => own.map((i) => `M${pixels[i]}h.01`).join(""),
    stroke: ([colour]) => colour,
    "stroke-width": 2,
    "stroke-linecap": "round",
  });
}

/**
 * A bar in a colour's shades, from onset to offset.
 * @param {Figure} figure
 * @param {string} colour
 * @param {{x: number, y: number, width: number}} box
 */
function drawShades(figure, colour, { x, y, width }) {
  figure.draw("rect", shades(colour), {
    x: (_, i) => x + (i * width) / N_SHADES,
    y,
    // Each runs under those after it, or thin gaps would show between them.
    width: (_, i) => width - (i * width) / N_SHADES,
    height: 5,
    fill: (shade) => shade,
  });
}

/**
 * In rows under the map. With their bars and titles they are its legend.
 * @param {Figure} figure
 * @param {MapExample[]} examples
 * @param {number} unitsPerMs
 */
function addExamples(figure, examples, unitsPerMs) {
  let x = Infinity;
  for (const { patch, durationMs, series } of examples) {
    const width = Math.max(3, durationMs * unitsPerMs);
    const room = Math.max(width, textWidth(series.name));
    if (x + room > figure.width) [x, figure.bottom] = [6, figure.bottom + EXAMPLE_HEIGHT + 26];
    figure.width = Math.max(figure.width, x + room);
    const top = figure.bottom - EXAMPLE_HEIGHT;
    const cells = decode(patch);
    const picture = canvasOf(heatImage(cells, PATCH_ROWS, Math.max(1, ...cells)));
    figure.addText(series.name, x, top - 9).attr("class", "legend");
    drawShades(figure, series.colour, { x, y: top - 6, width });
    figure.draw("image", [picture], {
      x,
      y: top,
      width,
      height: EXAMPLE_HEIGHT,
      preserveAspectRatio: "none",
      "xlink:href": picture.toDataURL(),
    });
    x += room + EXAMPLE_GAP;
  }
}

/**
 * What the shades mean, and the examples' scale of time.
 * @param {Figure} figure
 * @param {number} longestMs
 * @param {string} band the frequencies that the examples span
 */
function addKey(figure, longestMs, band) {
  const y = (figure.bottom += 16);
  const barMs = d3.tickStep(0, longestMs, 2);
  const barWidth = (barMs * WIDEST_EXAMPLE) / longestMs;
  figure.draw("rect", [0], { x: 6, y: y - 5, width: barWidth, height: 2 });
  figure.addText(`${barMs} ms, ${band}`, barWidth + 10, y);
  const right = figure.width - 6 - textWidth("offset");
  figure.addText("offset", right, y);
  drawShades(figure, numberedColour(null), { x: right - 44, y: y - 6, width: 40 });
  figure.addText("onset", right - 48, y).attr("text-anchor", "end");
}

/**
 * @param {string} description
 * @param {MapDot[]} dots
 * @param {MapExample[]} examples
 * @param {{bounds: number[], longestMs: number, band: string}} scales that all days share
 */
export function mapFigure(description, dots, examples, { bounds, longestMs, band }) {
  const figure = layoutFigure(description, bounds, LEAST_MAP_HEIGHT);
  drawTrajectories(figure, dots);
  addExamples(figure, examples, WIDEST_EXAMPLE / longestMs);
  addKey(figure, longestMs, band);
  return figure.addNote("Each line is a call, and each dot 5 ms of it.").finish();
}
