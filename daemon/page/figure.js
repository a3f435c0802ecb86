// A vector figure drawn with D3: its axes, its legend, and a button that saves it.
import { heatColour } from "./colours.js";
import { download, element } from "./dom.js";

const FONT = "Arial, Helvetica, sans-serif";
const FONT_SIZE = 11;
const LINE = 14;
/** Bold text is so much wider than plain. */
const BOLD_WIDTH = 1.1;
/** At this scale the text is 8 points, and a figure of COLUMN fills a journal's column of 85 mm. */
const MM_PER_UNIT = 0.25;
export const COLUMN = 340;
export const PAGE = 720;

/**
 * @typedef {{name: string, colour: string}} Series
 * @typedef {object} Axis
 * @property {any} scale D3's, whose range is set here
 * @property {string} [title] without one, the axis is not drawn
 * @property {any[]} [ticks]
 * @property {(value: any) => string} [format]
 */

const ruler = /** @type {CanvasRenderingContext2D} */ (element("canvas").getContext("2d"));
ruler.font = `${FONT_SIZE}px ${FONT}`;
/** @param {string} text */
export const textWidth = (text) => ruler.measureText(text).width;

/**
 * Breaks a text between words into lines that fit.
 * @param {string} text
 * @param {number} width
 */
function wrapped(text, width) {
  /** @type {string[]} */
  const lines = [];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && textWidth(longer) <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

/** @param {Axis} axis */
function labelsOf({ scale, ticks, format }) {
  const values = ticks ?? scale.ticks?.(5) ?? scale.domain();
  return { values, format: format ?? scale.tickFormat?.(5) ?? String };
}

/** @param {Axis} axis */
function widestLabel(axis) {
  const { values, format } = labelsOf(axis);
  return d3.max(values, (/** @type {any} */ value) => textWidth(format(value))) ?? 0;
}

export class Figure {
  /**
   * @param {string} description for screen readers, and the name of its file
   * @param {Axis} across
   * @param {Axis} up a scale of categories runs downwards
   * @param {{width?: number, height?: number}} [size] of the area between the axes, and its margins across
   */
  constructor(description, across, up, { width = COLUMN, height = 170 } = {}) {
    this.description = description;
    /** @type {any} */
    this.svg = d3
      .create("svg")
      .attr("role", "img")
      .attr("aria-label", description)
      .attr("font-family", FONT)
      .attr("font-size", FONT_SIZE)
      .attr("fill", "currentColor");
    const labelWidth = widestLabel(across);
    const n = labelsOf(across).values.length;
    let left = up.title === undefined ? 6 : widestLabel(up) + 12 + (up.title ? LINE + 2 : 0);
    const isTurned = across.title !== undefined && (labelWidth + 6) * n > width - left - 14;
    if (isTurned)
      left = Math.max(left, 0.77 * textWidth(labelsOf(across).format(labelsOf(across).values[0])));
    this.width = Math.max(
      width,
      left + 14 + (across.scale.bandwidth ? LINE * 1.2 * n : 0),
      textWidth(across.title ?? "") + 12,
    );
    this.left = left;
    const top = Math.max(8, (textWidth(up.title ?? "") - height) / 2);
    this.bottom = top + height;
    // The last label may stand at the very end of its axis.
    const right = isTurned || across.scale.bandwidth ? 14 : Math.max(14, labelWidth / 2 + 1);
    this.x = across.scale.range([left, this.width - right]);
    this.y = up.scale.range(up.scale.bandwidth ? [top, this.bottom] : [this.bottom, top]);
    this.marks = this.svg.append("g");
    if (across.title !== undefined) {
      const axis = this.addAxis(d3.axisBottom, across, `translate(0,${this.bottom})`);
      if (isTurned)
        axis
          .selectAll("text")
          .attr("text-anchor", "end")
          .attr("transform", "translate(-6,2) rotate(-40)");
      this.bottom += 12 + (isTurned ? 0.65 * labelWidth + 8 : 8) + (across.title ? LINE : 0);
      this.addText(across.title, (left + this.width - right) / 2, this.bottom).attr(
        "text-anchor",
        "middle",
      );
    }
    if (up.title === undefined) return;
    this.addAxis(d3.axisLeft, up, `translate(${left},0)`);
    this.addText(up.title, -top - height / 2, left - widestLabel(up) - 17)
      .attr("transform", "rotate(-90)")
      .attr("text-anchor", "middle");
  }

  /**
   * @param {(scale: any) => any} make
   * @param {Axis} axis
   * @param {string} transform
   */
  addAxis(make, axis, transform) {
    const { values, format } = labelsOf(axis);
    return this.svg
      .append("g")
      .attr("transform", transform)
      .call(make(axis.scale).tickValues(values).tickFormat(format).tickSize(4).tickSizeOuter(0))
      .attr("font-family", null)
      .attr("font-size", null);
  }

  /**
   * @param {string} text
   * @param {number} x
   * @param {number} y
   */
  addText(text, x, y) {
    return this.svg.append("text").attr("x", x).attr("y", y).text(text);
  }

  /**
   * An element for each item, with these attributes: values, or functions of the item.
   * @template Item
   * @param {string} tag
   * @param {Item[]} items
   * @param {Record<string, string | number | ((item: Item, index: number) => unknown)>} attributes
   */
  draw(tag, items, attributes) {
    const drawn = this.marks.append("g").selectAll(tag).data(items).join(tag);
    for (const [name, value] of Object.entries(attributes)) drawn.attr(name, value);
    return drawn;
  }

  /**
   * Hatches these rectangles, except where one lies on another.
   * @param {number[][]} rectangles the left, right, top and bottom of each
   */
  hatch(rectangles) {
    const id = `hatch-${this.description.replace(/\W/g, "")}`;
    this.svg
      .append("pattern")
      .attr("id", id)
      .attr("width", 5)
      .attr("height", 5)
      .attr("patternUnits", "userSpaceOnUse")
      .attr("patternTransform", "rotate(45)")
      .append("rect")
      .attr("width", 1)
      .attr("height", 5)
      .attr("fill", "#8a8f9c")
      .attr("opacity", 0.5);
    this.draw("path", [0], {
      class: "unheard",
      fill: `url(#${id})`,
      "fill-rule": "evenodd",
      d: rectangles
        .map(([left, right, top, bottom]) => `M${left},${top}H${right}V${bottom}H${left}Z`)
        .join(""),
    });
  }

  /** @param {Series[]} series */
  addLegend(series) {
    let x = Infinity;
    for (const { name, colour } of series) {
      const width = LINE + textWidth(name) + 10;
      if (x + width > this.width) [x, this.bottom] = [6, this.bottom + LINE + 2];
      this.width = Math.max(this.width, x + width);
      this.svg
        .append("rect")
        .attr("x", x)
        .attr("y", this.bottom - 9)
        .attr("width", 10)
        .attr("height", 10)
        .attr("fill", colour);
      this.addText(name, x + LINE, this.bottom).attr("class", "legend");
      x += width;
    }
    return this;
  }

  /** @param {string} [note] which says what the marks stand for */
  addNote(note) {
    for (const line of note ? wrapped(note, this.width - 12) : [])
      this.addText(line, 6, (this.bottom += LINE)).attr("class", "note");
    return this;
  }

  /**
   * @param {string} title
   * @param {number} top the value that has the lightest colour
   */
  addColourScale(title, top, { isLogarithmic = false } = {}) {
    const scale = (isLogarithmic ? d3.scaleSymlog : d3.scaleLinear)(
      [0, top],
      [this.left, this.left + 150],
    );
    const powers = d3.range(1, Math.log10(top) + 1e-9).map((/** @type {number} */ n) => 10 ** n);
    const y = this.bottom + 10;
    this.draw("rect", d3.range(50), {
      x: (i) => this.left + 3 * Number(i),
      y,
      width: 3.3,
      height: 9,
      fill: (i) => heatColour(Number(i) / 49),
    });
    this.addAxis(
      d3.axisBottom,
      isLogarithmic
        ? { scale, ticks: [0, ...powers], format: d3.format("~s") }
        : { scale, ticks: scale.ticks(top < 1000 ? 3 : 2) },
      `translate(0,${y + 9})`,
    );
    this.addText(title, this.left + 160, y + 9);
    this.width = Math.max(this.width, this.left + 166 + textWidth(title));
    this.bottom = y + 26;
    return this;
  }

  /** A card that has a `caption` lends it to the file, which then says on its own what it shows. */
  save() {
    const { caption = "" } = this.svg.node().closest(".card")?.dataset ?? {};
    const isTold = this.description
      .split(/[ ,]+/)
      .every((/** @type {string} */ word) => caption.toLowerCase().includes(word.toLowerCase()));
    const title = isTold ? caption : [caption, this.description].filter(Boolean).join(": ");
    const lines = caption ? wrapped(title, (this.width - 12) / BOLD_WIDTH) : [];
    const top = lines.length && LINE * lines.length + 4;
    const copy = d3.select(this.svg.node().cloneNode(true));
    lines.forEach((line, i) =>
      copy
        .append("text")
        .attr("x", 6)
        .attr("y", LINE * (i + 0.8) - top)
        .attr("font-weight", "bold")
        .text(line),
    );
    copy
      .attr("style", null)
      .attr("color", "#000")
      .attr("viewBox", `0 ${-top} ${this.width} ${top + this.bottom + 6}`)
      .attr("width", `${(this.width * MM_PER_UNIT).toFixed(1)}mm`)
      .attr("height", `${((top + this.bottom + 6) * MM_PER_UNIT).toFixed(1)}mm`);
    const text = new XMLSerializer().serializeToString(copy.node());
    // Genotypes such as +/+ and +/- must not get the same name.
    const name = (caption ? title.toLowerCase() : title)
      .replaceAll("/", "_")
      .replace(/[^\p{L}\p{N}_+-]+/gu, "-");
    download(`${name.slice(0, 150)}.svg`, new Blob([text], { type: "image/svg+xml" }));
  }

  /** It grows a little with its card, and scrolls where it would become too small to read. */
  finish() {
    this.svg
      .attr("viewBox", `0 0 ${this.width} ${this.bottom + 6}`)
      .style("max-width", `${1.35 * this.width}px`)
      .style("--least-width", `${0.8 * this.width}px`);
    const className = this.width > 1.35 * COLUMN ? "broad" : "";
    return element(
      "figure",
      { className },
      element("div", {}, this.svg.node()),
      element("button", { type: "button", onclick: () => this.save() }, "Save as SVG"),
    );
  }
}

/**
 * Makes small multiples: it sets figures out in rows, each under its name, with one title for all
 * their axes.
 * @param {string} description
 * @param {{x: string, y: string}} titles
 * @param {[string, Figure][]} panels
 */
export function gridFigure(description, titles, panels) {
  const left = titles.y ? LINE + 2 : 0;
  const width = Math.max(...panels.map(([, panel]) => panel.width));
  const columns = Math.max(1, Math.min(panels.length, Math.floor((PAGE - left) / width)));
  const nRows = Math.ceil(panels.length / columns);
  const perRow = Math.ceil(panels.length / nRows);
  const names = panels.map(([name, panel]) => wrapped(name, width - panel.left));
  const heading = LINE * Math.max(...names.map((lines) => lines.length));
  const height = heading + Math.max(...panels.map(([, panel]) => panel.bottom)) + 6;
  const figure = new Figure(
    description,
    { scale: d3.scaleLinear() },
    { scale: d3.scaleLinear() },
    { width: left + perRow * width },
  );
  panels.forEach(([, panel], i) => {
    const [x, y] = [left + (i % perRow) * width, Math.floor(i / perRow) * height];
    const placed = figure.svg.append("g").attr("transform", `translate(${x},${y + heading})`);
    placed.node().append(...panel.svg.node().childNodes);
    names[i].forEach((line, n) =>
      figure.addText(line, x + panel.left, y + LINE * (n + 1)).attr("class", "panel"),
    );
  });
  figure.left = left + 6;
  figure.bottom = nRows * height + 6;
  figure.addText(titles.x, (left + figure.width) / 2, figure.bottom).attr("text-anchor", "middle");
  figure.bottom = Math.max(figure.bottom, textWidth(titles.y));
  figure
    .addText(titles.y, -figure.bottom / 2, FONT_SIZE)
    .attr("transform", "rotate(-90)")
    .attr("text-anchor", "middle");
  return figure;
}
