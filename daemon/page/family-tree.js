// Each label as a line through the versions that had it, joined to its parents and children.
import { Figure } from "./figure.js";
import { entryOf, typeColour, typeTitle } from "./model.js";

const ROW_HEIGHT = 15;
const MOST_ROWS = 60;

/**
 * Parents come just before their children. Of a long history, the newest labels are shown.
 * @param {Change[]} lineage
 */
function orderLabels(lineage) {
  const labels = [...new Set(lineage.flatMap(({ from, to }) => [from ?? [], to ?? []].flat()))];
  const kept = labels.sort((a, b) => a - b).slice(-MOST_ROWS);
  /** @type {Set<number>} */
  const ordered = new Set();
  const visit = (/** @type {number} */ label) => {
    if (ordered.has(label)) return;
    ordered.add(label);
    for (const { from, to } of lineage) if (from === label && to && to > label) visit(to);
  };
  kept.forEach(visit);
  return [...ordered];
}

/**
 * @param {Change[]} lineage
 * @param {DictionaryEvent} newest
 */
export function familyTree(lineage, { dictionary, version }) {
  const labels = orderLabels(lineage);
  /** @param {number} label */
  const lifeOf = (label) => {
    const born = lineage.find(({ to }) => to === label)?.version ?? 1;
    const last = lineage.findLast(({ from }) => from === label);
    // A type that only shed a small part lives on, and so does one that keeps a pupil's early calls.
    const hasEnded =
      last && (last.change !== "split" || entryOf(dictionary, label)?.label !== label);
    // In a result of files, a parent is born in the version in which its children part from it.
    const hasParted = lineage.some(({ from, version: own }) => from === label && own === born);
    return [hasParted ? born - 0.5 : born, hasEnded ? last.version - 0.5 : version + 0.4];
  };
  /** @param {number} label */
  const format = (label) =>
    `${(entryOf(dictionary, label)?.label ?? label) === label ? "" : `${label}, merged into `}${typeTitle(dictionary, label)}`;
  const figure = new Figure(
    "Family tree of the types",
    {
      title: "version",
      scale: d3.scaleLinear().domain([0.4, version + 0.5]),
      ticks: d3.range(1, version + 1, Math.ceil(version / 8)),
      format: String,
    },
    { title: "label", scale: d3.scalePoint().domain(labels).padding(0.5), format },
    { width: 400, height: ROW_HEIGHT * labels.length },
  );
  const { x, y } = figure;
  const links = lineage.filter(
    ({ from, to }) => labels.includes(from ?? 0) && labels.includes(to ?? 0),
  );
  figure.draw("path", links, {
    d: (link) => `M${x(link.version - 0.5)},${y(link.from)}L${x(link.version)},${y(link.to)}`,
    stroke: "currentColor",
  });
  figure.draw("path", labels, {
    d: (label) => `M${x(lifeOf(label)[0])},${y(label)}H${x(lifeOf(label)[1])}`,
    stroke: (label) => typeColour(dictionary, label),
    "stroke-width": 5,
    "stroke-linecap": "round",
  });
  return figure.finish();
}
