// The kinds of chart. Each takes tidy rows.
import { decode } from "./api.js";
import { heatColour, heatImage } from "./colours.js";
import { COLUMN, Figure, gridFigure, PAGE, textWidth } from "./figure.js";
import { boundsOf, canvasOf, PATCH_ROWS } from "./plot.js";

/**
 * @typedef {import("./figure.js").Series} Series
 * @typedef {object} Mark
 * @property {Series} series marks of one series have the same object
 * @property {any} x a category, a number or a date
 * @property {number} y
 * @property {number | null} [error]
 * @property {string} [panel] marks of several panels are drawn as small multiples
 * @property {string} [animal] the marks of one animal are joined
 * @typedef {{x: string, y: string, note?: string}} Titles
 */

/** Two small multiples fit across a column, and four across a page. */
const PANEL = { width: 162, height: 100 };
const EMPTY_CELL = { name: "no such step was counted", colour: "#d5d8de" };

/**
 * As numbers if all are, and otherwise as people sort names.
 * @param {Iterable<any>} values
 */
export function distinct(values) {
  const all = [...new Set(values)];
  return all.every((value) => value !== "" && Number.isFinite(Number(value)))
    ? all.sort((a, b) => a - b)
    : all.sort((a, b) => String(a).localeCompare(String(b), "en", { numeric: true }));
}

/**
 * @param {Mark[]} marks
 * @param {number[]} others that must fit too
 */
function scaleOver(marks, others) {
  const [lowest, high] = d3.extent([
    ...others,
    ...marks.flatMap(({ y, error }) => [y - (error ?? 0), y + (error ?? 0)]),
  ]);
  const low = Math.abs(lowest) < 1e-3 * high ? 0 : lowest; // rounding must not take a share below 0
  return d3
    .scaleLinear()
    .domain(low === high ? [low, high + 1] : [low, high])
    .nice(5);
}

/** @param {{series: Series}[]} marks */
const seriesOf = (marks) => [...new Set(marks.map((mark) => mark.series))];

/**
 * Draws one figure, or small multiples on the same scales if the marks have several panels.
 * @template {{panel?: string}} Item
 * @param {Titles} titles
 * @param {Item[]} marks
 * @param {(titles: Titles, isHere: (mark: Item) => boolean, isSmall: boolean) => Figure} draw
 */
function inPanels(titles, marks, draw, description = titles.y) {
  const names = [...new Set(marks.map(({ panel }) => panel ?? ""))];
  if (names.length < 2) return draw(titles, () => true, false);
  return gridFigure(
    description,
    titles,
    names.map((name) => [name, draw({ x: "", y: "" }, ({ panel }) => panel === name, true)]),
  );
}

/**
 * @param {Figure} figure
 * @param {Mark[]} marks
 * @param {(mark: Mark) => number} across
 * @param {(mark: Mark) => string} colour
 */
function drawErrorBars(figure, marks, across, colour) {
  /** @type {(mark: Mark, side: number) => number} */
  const end = (mark, side) => figure.y(mark.y + side * Number(mark.error));
  figure.draw(
    "path",
    marks.filter(({ error }) => error),
    {
      class: "error",
      d: (mark) => `M${across(mark) - 2},${end(mark, -1)}h4h-2V${end(mark, 1)}h-2h4`,
      fill: "none",
      stroke: colour,
      "stroke-width": 1.1,
    },
  );
}

/**
 * Bars side by side in each category, with their errors, and any dots over them.
 * @param {Titles} titles
 * @param {Mark[]} bars with their series in order
 * @param {Mark[]} [dots]
 * @param {string[]} [categories] in order; by default sorted
 */
export function barChart(titles, bars, dots = [], categories = distinct(bars.map(({ x }) => x))) {
  const series = seriesOf(bars);
  const isOneEach = new Set(bars.map(({ x, panel }) => `${panel}\n${x}`)).size === bars.length;
  // Long names that the legend has anyway would leave the bars no room.
  const isNumbered =
    isOneEach && series.length === bars.length && Math.max(...categories.map(textWidth)) > 110;
  const format = (/** @type {string} */ name) =>
    isNumbered ? String(categories.indexOf(name) + 1) : name;
  const slots = d3.scaleBand().domain(isOneEach ? [undefined] : series.map(({ name }) => name));
  const values = scaleOver([...bars, ...dots], [0]);
  const leastWidth = 60 + 9 * categories.length * slots.domain().length;
  return inPanels(titles, bars, (own, isHere, isSmall) => {
    const figure = new Figure(
      titles.y,
      { title: own.x, scale: d3.scaleBand().domain(categories).padding(0.2), format },
      { title: own.y, scale: values.copy() },
      { ...(isSmall && PANEL), width: Math.max(isSmall ? PANEL.width : COLUMN, leastWidth) },
    );
    const { x, y } = figure;
    const width = Math.min(48, slots.range([0, x.bandwidth()]).bandwidth());
    /** @param {Mark} mark */
    const middle = (mark) =>
      x(mark.x) + slots(isOneEach ? undefined : mark.series.name) + slots.bandwidth() / 2;
    figure.draw("rect", bars.filter(isHere), {
      class: "bar",
      x: (bar) => middle(bar) - 0.46 * width,
      width: 0.92 * width,
      y: (bar) => y(Math.max(0, bar.y)),
      height: (bar) => Math.abs(y(0) - y(bar.y)),
      fill: (bar) => bar.series.colour,
    });
    figure.draw("circle", dots.filter(isHere), {
      cx: (dot, i) => middle(dot) + 0.6 * width * (((i * 0.618 + 0.5) % 1) - 0.5),
      cy: (dot) => y(dot.y),
      r: 2.2,
      fill: "#fff",
      stroke: "#222",
      "stroke-width": 0.8,
    });
    drawErrorBars(figure, bars.filter(isHere), middle, () => "currentColor");
    return figure;
  })
    .addLegend(
      isNumbered
        ? bars.map((bar) => ({ ...bar.series, name: `${format(bar.x)}: ${bar.series.name}` }))
        : series,
    )
    .addNote(titles.note)
    .finish();
}

/**
 * @param {Mark[]} marks
 * @param {Map<number, string> | undefined} levels
 * @param {number} nTicks
 * @returns {import("./figure.js").Axis}
 */
function axisAlong(marks, levels, nTicks) {
  const [least, most] = d3.extent(levels ? [...levels.keys()] : marks.map(({ x }) => x));
  if (least instanceof Date) {
    const scale = d3.scaleUtc().domain([least, most]);
    const ticks = scale.ticks(nTicks).filter((/** @type {Date} */ tick) => !tick.getUTCHours());
    return { scale, ticks, format: d3.utcFormat("%Y-%m-%d") };
  }
  const margin = levels ? 0.07 * (most - least) : 0;
  const scale = d3.scaleLinear().domain([least - margin, most + margin]);
  if (!levels) return { scale, ticks: scale.ticks(nTicks) };
  const every = Math.ceil(levels.size / (nTicks + 2));
  const ticks = [...levels.keys()].filter((_, i) => i % every === 0);
  return { scale, ticks, format: (place) => String(levels.get(place)) };
}

/**
 * @param {Mark[]} marks
 * @param {(mark: Mark) => unknown} part which parts a series into several lines
 */
const linesOf = (marks, part) =>
  [...Map.groupBy(marks, (mark) => mark.series).values()]
    .flatMap((line) => [...Map.groupBy(line, part).values()])
    .map((line) => line.toSorted((a, b) => a.x - b.x));

/**
 * A line for each series, in a band of its errors.
 * @param {Titles} titles
 * @param {Mark[]} marks
 * @param {object} [options]
 * @param {number[]} [options.blank] a span across that has no data. It is hatched, and no line
 *   crosses it.
 * @param {Map<number, string>} [options.levels] the names of the only places across. The errors are
 *   then bars.
 * @param {Mark[]} [options.animals] which get a thin line each
 * @param {boolean} [options.hasZero] whether the axis must reach 0
 */
export function lineChart(titles, marks, { blank, levels, animals = [], hasZero = !!blank } = {}) {
  const values = scaleOver([...marks, ...animals], hasZero ? [0] : []);
  const colour = (/** @type {Mark[]} */ line) => line[0].series.colour;
  return inPanels(titles, marks, (own, isHere, isSmall) => {
    const figure = new Figure(
      titles.y,
      { title: own.x, ...axisAlong(marks, levels, isSmall ? 3 : 5) },
      { title: own.y, scale: values.copy() },
      isSmall ? PANEL : {},
    );
    const { x, y } = figure;
    const lines = linesOf(marks.filter(isHere), (mark) => blank && mark.x > blank[0]);
    if (blank && blank[1] > blank[0])
      figure.hatch([[...blank.map(x.copy().clamp(true)), ...y.range()]]);
    /** @type {(side: number) => (mark: Mark) => number} */
    const edge = (side) => (mark) => y(mark.y + side * (mark.error ?? 0));
    const across = (/** @type {Mark} */ mark) => x(mark.x);
    const stroked = { d: d3.line().x(across).y(edge(0)), fill: "none", stroke: colour };
    const traces = linesOf(animals.filter(isHere), (mark) => mark.animal);
    figure.draw("path", traces, {
      class: "animal",
      ...stroked,
      "stroke-width": (line) => (line.length > 1 ? 0.6 : 3),
      "stroke-linecap": "round",
      "stroke-opacity": 0.4,
    });
    if (levels) drawErrorBars(figure, lines.flat(), across, (mark) => mark.series.colour);
    else
      figure.draw("path", lines, {
        d: d3.area().x(across).y0(edge(-1)).y1(edge(1)),
        fill: colour,
        "fill-opacity": 0.2,
      });
    figure.draw("path", lines, { class: "line", ...stroked, "stroke-width": levels ? 2 : 1.5 });
    if (!levels && x.domain()[0] < 0 && x.domain()[1] > 0)
      figure.draw("path", [0], {
        d: `M${x(0)},${y.range().join("V")}`,
        stroke: "currentColor",
        "stroke-dasharray": "3 3",
      });
    figure.draw("circle", lines.filter((line) => line.length < (isSmall ? 12 : 25)).flat(), {
      cx: across,
      cy: edge(0),
      r: 2.2,
      fill: (mark) => mark.series.colour,
    });
    return figure;
  })
    .addLegend(seriesOf(marks))
    .addNote(titles.note)
    .finish();
}

/**
 * @typedef {{title: string, days: string[]}} Days an axis of days or files, in order
 * @typedef {{series: Series, x: string, quantiles: number[]}} Spread with the 5th, 25th, 50th, 75th
 *   and 95th percentiles
 */

/**
 * Marks in a slot for each day. However many days there are, it stays within a page.
 * @param {Days} across
 * @param {string} title of the values
 * @param {object} marks
 * @param {Mark[]} [marks.bars] which are stacked, in their order
 * @param {Spread[]} [marks.spreads] which are boxes with whiskers
 * @param {Mark[]} [marks.levels] which are lines across the slot
 * @param {Mark[]} [marks.dots] which are joined to those of the next day
 * @param {boolean} [marks.hasZero] whether the axis must reach 0
 */
export function dailyChart(
  { title: daysTitle, days },
  title,
  { bars = [], spreads = [], levels = [], dots = [], hasZero = !spreads.length },
) {
  const heights = new Map();
  const stacked = bars.map((bar) => {
    const base = heights.get(bar.x) ?? 0;
    heights.set(bar.x, base + bar.y);
    return { ...bar, base, y: base + bar.y };
  });
  const width = days.length > 40 ? PAGE : COLUMN;
  const every = Math.ceil(days.length / (width / 45));
  const figure = new Figure(
    title,
    {
      title: daysTitle,
      scale: d3.scaleBand().domain(days).padding(0.25),
      ticks: days.filter((_, i) => i % every === 0),
      format: (day) => day.replace(/^.*\//, "").replace(/^.+(.{24})$/, "…$1"),
    },
    {
      title,
      scale: scaleOver(
        [...stacked, ...levels, ...dots],
        [...spreads.flatMap((own) => own.quantiles), ...(hasZero ? [0] : [])],
      ),
    },
    { width },
  );
  const { x, y } = figure;
  const half = Math.min(24, x.bandwidth()) / 2;
  const middle = (/** @type {{x: string}} */ mark) => x(mark.x) + x.bandwidth() / 2;
  const colour = (/** @type {{series: Series}} */ mark) => mark.series.colour;
  const slot = { x: (/** @type {{x: string}} */ mark) => middle(mark) - half, width: 2 * half };
  figure.draw("rect", stacked, {
    class: "bar",
    ...slot,
    y: (bar) => y(bar.y),
    height: (bar) => y(bar.base) - y(bar.y),
    fill: colour,
  });
  figure.draw("path", spreads, {
    d: (own) => `M${middle(own)},${y(own.quantiles[0])}V${y(own.quantiles[4])}`,
    stroke: colour,
  });
  figure.draw("rect", spreads, {
    class: "box",
    ...slot,
    y: (own) => y(own.quantiles[3]),
    height: (own) => y(own.quantiles[1]) - y(own.quantiles[3]),
    fill: colour,
  });
  figure.draw("path", spreads, {
    d: (own) => `M${middle(own) - half},${y(own.quantiles[2])}h${2 * half}`,
    stroke: "currentColor",
    "stroke-width": 1.5,
  });
  figure.draw("path", levels, {
    class: "level",
    d: (own) => `M${middle(own) - half / 0.75},${y(own.y)}h${(2 * half) / 0.75}`,
    stroke: colour,
    "stroke-width": 2,
  });
  figure.draw("path", [...Map.groupBy(dots, (dot) => dot.series).values()], {
    d: (line) =>
      d3
        .line()
        .defined(Boolean)
        .x(middle)
        .y((/** @type {Mark} */ dot) => y(dot.y))(
        days.map((day) => line.find((dot) => dot.x === day)),
      ),
    fill: "none",
    stroke: (line) => colour(line[0]),
    "stroke-width": 1.5,
  });
  figure.draw("circle", dots, { cx: middle, cy: (dot) => y(dot.y), r: 2.2, fill: colour });
  return figure.addLegend(seriesOf([...bars, ...spreads, ...levels, ...dots])).finish();
}

/**
 * Probabilities in a square of categories, each written in its cell where there is room. The
 * colours span the values that there are, and a cell without one is grey.
 * @param {Titles} titles
 * @param {{x: string, y: string, value: number, panel?: string}[]} cells
 * @param {string} scaleTitle
 */
export function heatChart(titles, cells, scaleTitle) {
  const categories = distinct(cells.flatMap(({ x, y }) => [x, y]));
  const top = d3
    .scaleLinear([0, d3.max(cells.map(({ value }) => value)) || 1], [])
    .nice()
    .domain()[1];
  const labelWidth = Math.max(...categories.map(textWidth));
  const description = `${titles.y} and ${titles.x}`;
  /** @type {Parameters<typeof inPanels<typeof cells[0]>>[2]} */
  const draw = (own, isHere, isSmall) => {
    const side = isSmall ? 13 : categories.length <= 15 ? 26 : 17;
    const [across, up] = [own.x, own.y].map((title) => ({
      title,
      scale: d3.scaleBand().domain(categories).padding(0.03),
    }));
    const figure = new Figure(description, across, up, {
      width: Math.max(isSmall ? PANEL.width : COLUMN, side * categories.length + 45 + labelWidth),
      height: Math.max(80, side * categories.length),
    });
    const { x, y } = figure;
    figure.draw("path", [0], {
      d: `M${x.range()[0]},${y.range().join("V")}H${x.range()[1]}V${y.range()[0]}Z`,
      fill: EMPTY_CELL.colour,
    });
    figure.draw("rect", cells.filter(isHere), {
      class: "cell",
      x: (cell) => x(cell.x),
      y: (cell) => y(cell.y),
      width: x.bandwidth(),
      height: y.bandwidth(),
      fill: (cell) => heatColour(cell.value / top),
    });
    figure
      .draw(
        "text",
        cells.filter(({ value }) => value >= 0.005 && side > 20),
        {
          x: (cell) => x(cell.x) + x.bandwidth() / 2,
          y: (cell) => y(cell.y) + y.bandwidth() / 2 + 3,
          fill: (cell) => (cell.value > 0.6 * top ? "#000" : "#fff"),
          "text-anchor": "middle",
          "font-size": 9,
        },
      )
      .text((/** @type {{value: number}} */ cell) => cell.value.toFixed(2));
    return figure;
  };
  return inPanels(titles, cells, draw, description)
    .addColourScale(scaleTitle, top)
    .addLegend([EMPTY_CELL])
    .addNote(titles.note)
    .finish();
}

/**
 * Each call's patch at its time, under a bar of its type, all on one scale of colour.
 * @param {{fromS: number, toS: number, patch: string, label: string, series: Series}[]} calls
 * @param {number} lowHz
 * @param {number} highHz
 */
export function boutChart(calls, lowHz, highHz) {
  const cells = calls.map(({ patch }) => decode(patch));
  const loudest = Math.max(1, ...cells.map((own) => Math.max(...own)));
  const [low, high] = [lowHz / 1e3, highHz / 1e3];
  const frequencies = d3.scaleLinear().domain([low, high + (high - low) / 6]);
  const figure = new Figure(
    "spectrogram of a bout",
    {
      title: "time, s",
      scale: d3.scaleLinear().domain([calls[0].fromS - 0.02, Number(calls.at(-1)?.toS) + 0.02]),
    },
    {
      title: "frequency, kHz",
      scale: frequencies,
      ticks: frequencies.ticks(5).filter((/** @type {number} */ tick) => tick <= high),
    },
    { width: PAGE },
  );
  const { x, y } = figure;
  const [left, right] = x.range();
  const band = { y: y(high), height: y(low) - y(high) };
  figure.draw("rect", [0], { x: left, width: right - left, ...band, fill: heatColour(0) });
  /** @type {Record<string, (call: typeof calls[0]) => number>} */
  const during = { x: (call) => x(call.fromS), width: (call) => x(call.toS) - x(call.fromS) };
  figure.draw("image", calls, {
    ...during,
    ...band,
    preserveAspectRatio: "none",
    "xlink:href": (_, i) => canvasOf(heatImage(cells[i], PATCH_ROWS, loudest)).toDataURL(),
  });
  figure.draw("rect", calls, {
    ...during,
    y: y(high) - 7,
    height: 5,
    fill: (call) => call.series.colour,
  });
  let taken = -Infinity;
  const middle = (/** @type {typeof calls[0]} */ call) => x((call.fromS + call.toS) / 2);
  const withRoom = calls.filter((call) => {
    const half = textWidth(call.label) / 2 + 1;
    const fits = middle(call) - half > taken;
    taken = fits ? middle(call) + half : taken;
    return fits;
  });
  figure
    .draw("text", withRoom, { x: middle, y: y(high) - 11, "text-anchor": "middle" })
    .text((/** @type {{label: string}} */ call) => call.label);
  return figure
    .addLegend(sortedSeries(calls))
    .addColourScale("dB above the background", loudest)
    .finish();
}

/** @param {{series: Series}[]} marks */
const sortedSeries = (marks) =>
  seriesOf(marks).sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));

/**
 * With equal scales and no axes, as a t-SNE's have no meaning.
 * @param {string} description
 * @param {number[]} bounds left, right, bottom and top, which must fit
 * @param {number} [leastHeight] as a share of the width; below 1, a broad layout gets a lower figure
 */
export function layoutFigure(description, [left, right, bottom, top], leastHeight = 1) {
  const reach = 0.52 * Math.max(right - left, top - bottom);
  const heightShare = Math.max(leastHeight, (0.52 * (top - bottom)) / reach);
  /** @type {(middle: number, half: number) => {scale: any}} */
  const around = (middle, half) => ({
    scale: d3.scaleLinear().domain([middle - half, middle + half]),
  });
  return new Figure(
    description,
    around((left + right) / 2, reach),
    around((bottom + top) / 2, heightShare * reach),
    { height: heightShare * (COLUMN - 20) },
  );
}

/**
 * @template {{x: number, y: number, series: Series}} Point
 * @param {string} description
 * @param {Point[]} points
 * @param {{choose?: (point: Point) => void}} [options]
 */
export function scatterChart(description, points, { choose } = {}) {
  const figure = layoutFigure(description, boundsOf(points.map(({ x, y }) => [x, y])));
  const dots = figure.draw("circle", points, {
    cx: (point) => figure.x(point.x).toFixed(1),
    cy: (point) => figure.y(point.y).toFixed(1),
    r: 1.8,
    fill: (point) => point.series.colour,
  });
  if (choose)
    dots
      .attr("stroke", "transparent")
      .attr("stroke-width", 5)
      .attr("cursor", "pointer")
      .on("click", choose);
  return figure.addLegend(sortedSeries(points)).addNote("Each dot is a call.").finish();
}

/**
 * One object for each name, as the charts want.
 * @template Key
 * @param {(key: Key) => Series} describe
 */
export function seriesBy(describe) {
  /** @type {Map<string, Series>} */
  const known = new Map();
  return (/** @type {Key} */ key) => {
    const series = describe(key);
    return known.get(series.name) ?? (known.set(series.name, series), series);
  };
}
