// Draws the groups as the design has them. The first key of --by gives the colours, the others give
// small multiples, and the key of --along runs across.
import { barChart, distinct, lineChart, seriesBy } from "./charts.js";
import { about, data, rowsOf } from "./report-data.js";
import { inWords, unitScale } from "./report-words.js";

/**
 * @typedef {import("./report-data.js").Row} Row
 * @typedef {import("./charts.js").Mark} Mark
 * @typedef {{group: string, values: string[], level: string | null, level_number: number,
 *   is_drawn: number}} Group
 * @typedef {(group: Group, row: Row) => {series: string, panel?: string, x: any}} Placing
 */

// None of them is a type's.
const GROUP_COLOURS = ["#5a6675", "#c2185b", "#00acc1", "#5c6bc0", "#7cb342", "#8d6e63"];
const MAX_PANELS = 96;

/** @type {string[]} */
export const byKeys = JSON.parse(about.by_keys);
/** @type {Map<string, Group>} */
export const groups = new Map(
  data.groups.map((/** @type {Row} */ own) => [
    own.group,
    { ...own, values: JSON.parse(own.by_values) },
  ]),
);
export const groupOf = (/** @type {Row} */ row) => /** @type {Group} */ (groups.get(row.group));
const groupPlaces = new Map([...groups.keys()].map((name, i) => [name, i]));
/** @param {Row[]} rows */
export const inGroupOrder = (rows) =>
  rows.toSorted((a, b) => Number(groupPlaces.get(a.group)) - Number(groupPlaces.get(b.group)));

/** @param {(group: Group) => string} name */
const namesAmongGroups = (name) => [...new Set([...groups.values()].map(name))];
/** @type {Map<number, string>} */
const levels = new Map(
  [...groups.values()]
    .filter(({ level }) => level !== null)
    .toSorted((a, b) => a.level_number - b.level_number)
    .map((own) => [own.level_number, String(own.level)]),
);
export const runsAlong = levels.size > 1;
const everyone = about.animals === 1 ? rowsOf("profile_by_animal")[0].animal : "all animals";
const firstValues = namesAmongGroups(({ values }) => values[0] ?? everyone);
const hasColours = firstValues.length <= GROUP_COLOURS.length;
const seriesName = (/** @type {Group} */ { values }) =>
  hasColours ? (values[0] ?? everyone) : `each ${byKeys[0]}`;
/** @param {Group} group whose values are given, each after its key */
const keyedValues = ({ values }) => values.map((value, i) => `${byKeys[i]} ${value}`);
/** @param {Group} group whose values are given, but for the one that its colour tells */
const uncoloured = (group) => keyedValues(group).slice(hasColours ? 1 : 0);

/** @param {string} [what] is averaged */
export const meanNote = (what = "Mean") =>
  about.animals > 1 ? `${what} ± SEM over animals (n).` : `The values are of ${everyone} alone.`;

/**
 * Makes marks of rows. Each series' name has its number of animals.
 * @param {Row[][]} lists the means, and perhaps the values of single animals
 * @param {Placing} place
 * @param {number} scale by which the values are multiplied
 * @returns {Mark[][]}
 */
function marksOf(lists, place, scale) {
  const placed = lists.map((rows) =>
    inGroupOrder(rows).map((row) => ({ row, ...place(groupOf(row), row) })),
  );
  const series = new Map(
    [...Map.groupBy(placed[0], (own) => own.series)].map(([name, own], i) => {
      const [least, most] = d3.extent(own.map(({ row }) => row.animals ?? 1));
      const colour = GROUP_COLOURS[firstValues.includes(name) ? firstValues.indexOf(name) : i];
      return [
        name,
        { name: `${name} (n = ${least === most ? least : `${least} to ${most}`})`, colour },
      ];
    }),
  );
  const panels = new Set([...new Set(placed[0].map((own) => own.panel))].slice(0, MAX_PANELS));
  return placed.map((list) =>
    list
      .filter(({ panel }) => panels.has(panel))
      .map(({ row, ...own }) => ({
        ...own,
        series: /** @type {import("./figure.js").Series} */ (series.get(own.series)),
        y: scale * (row.mean ?? row.value),
        error: scale * (row.sem ?? 0),
        animal: row.animal,
      })),
  );
}

/** @param {Group} group */
const levelName = ({ level }) => `${about.along_key} ${level}`;
/** @param {Group} group */
export const groupTitle = (group) =>
  [...group.values, ...(runsAlong ? [levelName(group)] : [])].join(", ");

/**
 * Makes marks for a chart that has something else than the design across.
 * @param {Row[]} rows of means
 * @param {(row: Row) => unknown} across
 */
export function byGroup(rows, across, scale = 1) {
  const coloursLevels = runsAlong && !byKeys.length;
  /** @type {Placing} */
  const place = (group, row) => ({
    series: coloursLevels ? levelName(group) : seriesName(group),
    panel: [...uncoloured(group), ...(runsAlong && byKeys.length ? [levelName(group)] : [])].join(
      ", ",
    ),
    x: across(row),
  });
  return marksOf([rows], place, scale)[0];
}

/** It has each animal's value of each measure that is compared. */
export const valuesByMeasure = Map.groupBy(
  [...rowsOf("profile_by_animal"), ...rowsOf("outcomes")],
  (own) => own.measure,
);

/** @param {Row[]} animals */
const meansOf = (animals) =>
  [...Map.groupBy(animals, (own) => own.group)].map(([group, own]) => {
    const values = own.map(({ value }) => value);
    const sem = (d3.deviation(values) ?? 0) / Math.sqrt(own.length);
    return { group, animals: own.length, mean: d3.mean(values), sem };
  });

/** @param {string} measure which is drawn for each group, with each animal's value */
export function designChart(measure) {
  const animals = valuesByMeasure.get(measure) ?? [];
  const lists = [meansOf(animals), groups.size < animals.length ? animals : []];
  const y = inWords(measure);
  const note = (/** @type {string} */ marks) =>
    meanNote() + (lists[1].length ? ` ${marks} are single animals.` : "");
  if (runsAlong) {
    const [means, each] = marksOf(
      lists,
      (own) => ({
        series: seriesName(own),
        panel: uncoloured(own).join(", "),
        x: own.level_number,
      }),
      unitScale(measure),
    );
    const hasZero = /calls|bouts|share|^(shape|type|likeness)_/.test(measure);
    const titles = { x: about.along_key, y, note: note("Thin lines") };
    return lineChart(titles, means, { levels, animals: each, hasZero });
  }
  // With several keys, the values of the first stand side by side at each value of the second.
  const keyAcross = hasColours && byKeys.length > 1 ? 1 : 0;
  const nameAcross = (/** @type {Group} */ own) => own.values[keyAcross] ?? own.group;
  const [means, each] = marksOf(
    lists,
    (own) => ({
      series: seriesName(own),
      panel: keyedValues(own)
        .slice(keyAcross + 1)
        .join(", "),
      x: nameAcross(own),
    }),
    unitScale(measure),
  );
  const titles = { x: byKeys[keyAcross] ?? "", y, note: note("Dots") };
  return barChart(titles, means, each, namesAmongGroups(nameAcross));
}

/** @param {string} day a number or a date */
export const dayOnAxis = (day) => (Number.isFinite(Number(day)) ? Number(day) : new Date(day));

/** Whether each day of an animal lies within one group, which is not so with phases or hours. */
export const groupsHaveWholeDays = rowsOf("days").every((own) => own.group !== null);

/** Each animal has a panel with its rate on each day. */
export function dailyRateChart() {
  const rows = rowsOf("days");
  const animals = distinct(rows.map((own) => own.animal));
  const seriesOf = seriesBy((/** @type {string} */ name) => ({
    name,
    colour: GROUP_COLOURS[Math.max(0, firstValues.indexOf(name))],
  }));
  const shown = new Set(animals.slice(0, MAX_PANELS));
  const marks = rows
    .filter(({ animal }) => shown.has(animal))
    .map((row) => ({
      series: seriesOf(groupsHaveWholeDays ? seriesName(groupOf(row)) : everyone),
      panel: row.animal,
      x: dayOnAxis(row.day),
      y: row.calls_per_min,
    }));
  const left = animals.length - shown.size;
  const note = `Each day's calls over its time listened.${left ? ` ${left} more animals are in the table.` : ""}`;
  return lineChart({ x: "day", y: inWords("calls_per_min"), note }, marks, { hasZero: true });
}
