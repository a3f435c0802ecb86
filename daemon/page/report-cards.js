// The report's parts, cards and tables.
import { card, element, labelled, select } from "./dom.js";
import { rowsOf, snrDiffers, withoutIds } from "./report-data.js";
import { digits, inWords, unitScale } from "./report-words.js";

/** @typedef {import("./report-data.js").Row} Row */

/** @type {Record<string, string>} What fainter calls alone can do to the results of each part. */
const IF_FAINTER = {
  Profile: "fewer calls, a longer latency, shorter bouts and a less fixed order",
  "Time course": "fewer calls",
  Acoustics:
    "shorter calls with another range of pitch, lower tonality and purity, and a lower spectrum",
  Repertoire: "simpler shapes, other shares of types and outliers, and another fit and likeness",
  Syntax: "steps that skip a call, and more variants",
  Development: "other shares and measures, and drift",
};

/** @param {string} title of a part */
export function partHeading(title) {
  const heading = element("h1", {}, title);
  if (!snrDiffers || !IF_FAINTER[title]) return [heading];
  const caution = element(
    "p",
    { className: "prose caution" },
    element("strong", { className: "alarm" }, "The groups differ in signal-to-noise ratio. "),
    `That alone can give the fainter group ${IF_FAINTER[title]}.`,
  );
  return [heading, caution];
}

/** @type {(title: string, ...cards: Node[]) => Node[]} */
export const part = (title, ...cards) =>
  cards.length ? [...partHeading(title), element("div", { className: "charts" }, ...cards)] : [];

/** @type {(rows: unknown[], make: () => Node) => Node[]} */
export const ifAny = (rows, make) => (rows.length ? [make()] : []);

/** @type {(rows: unknown[], title: string, remark: string, draw: () => Node) => Node[]} */
export const cardIfAny = (rows, title, remark, draw) =>
  ifAny(rows, () => card(title, remark, draw()));

/** @param {Node[]} cards */
export const wide = (cards) => cards.map((own) => Object.assign(own, { className: "card wide" }));

/**
 * A card whose figure depends on a choice.
 * @param {string} title
 * @param {string} file
 * @param {string[]} choices
 * @param {(choice: string) => Node} draw
 */
export function choiceCard(title, file, choices, draw) {
  const holder = element("div", {}, draw(choices[0]));
  const choose = select(
    title,
    choices.map((choice) => [choice, inWords(choice)]),
    choices[0],
    (choice) => holder.replaceChildren(draw(choice)),
  );
  return card(title, file, labelled("", choose), holder);
}

/**
 * Its columns get words for headings, and those without any value are left out. A printer repeats
 * the `thead` on each page.
 * @param {Row[]} rows
 */
export function plainTable(rows) {
  const columns = Object.keys(rows[0]).filter((key) => rows.some((own) => (own[key] ?? "") !== ""));
  /** @type {(tag: "th" | "td", cells: string[]) => Node} */
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  /** @type {(value: unknown, key: string) => string} */
  const cell = (value, key) =>
    typeof value === "number" ? digits(value * unitScale(key)) : withoutIds(String(value ?? ""));
  const body = rows.map((own) =>
    line(
      "td",
      columns.map((key) => cell(own[key], key)),
    ),
  );
  return element(
    "div",
    { className: "scroll" },
    element(
      "table",
      { className: "plain" },
      element("thead", {}, line("th", columns.map(inWords))),
      element("tbody", {}, ...body),
    ),
  );
}

/** @type {(title: string, name: string) => Node[]} */
export const tableCard = (title, name) =>
  cardIfAny(rowsOf(name), title, `${name}.csv`, () => plainTable(rowsOf(name)));

/** @param {HTMLElement} page each of whose cards learns what its figure is called once it is saved */
export function addCaptions(page) {
  let heading = "";
  for (const own of page.querySelectorAll("h1, .card > h2")) {
    const text = own.firstChild?.textContent?.trim() ?? "";
    if (own.tagName === "H1") heading = own === page.firstChild ? "" : `${text}. `;
    else own.parentElement?.setAttribute("data-caption", heading + text);
  }
}
