// Each label as a line through the versions that had it, joined to its parents and children.
import { typeColour } from "./model.js";
import { Plot } from "./plot.js";

const ROW_PIXELS = 20;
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
 * @param {AbortSignal} signal
 */
export function familyTree(lineage, { dictionary, version }, signal) {
  const labels = orderLabels(lineage);
  const plot = new Plot("Family tree of the types", 50 + ROW_PIXELS * labels.length);
  const step = Math.ceil(version / 8);
  /** @param {number} label */
  const lifeOf = (label) => {
    const born = lineage.find(({ to }) => to === label)?.version ?? 1;
    const last = lineage.findLast(({ from }) => from === label);
    // A type that only shed a small part has a single link for that split, and lives on.
    const links = lineage.filter(
      (change) => change.from === label && change.version === last?.version,
    );
    const hasEnded = last && (last.change !== "split" || links.length > 1);
    return [born, hasEnded ? last.version - 0.5 : version + 0.4];
  };
  plot.keepDrawn(() => {
    const { context } = plot;
    plot.begin(
      {
        from: 0.7,
        to: version + 0.5,
        title: "version",
        ticks: Array.from({ length: Math.ceil(version / step) }, (_, i) => [
          1 + i * step,
          `${1 + i * step}`,
        ]),
      },
      {
        from: labels.length - 0.5,
        to: -0.5,
        title: "label",
        ticks: labels.map((label, i) => [i, String(label)]),
      },
    );
    context.lineCap = "round";
    /** @type {(colour: string, width: number, ends: number[][]) => void} */
    const line = (colour, width, ends) => {
      Object.assign(context, { strokeStyle: colour, lineWidth: width });
      context.beginPath();
      for (const [at, label] of ends) context.lineTo(plot.x(at), plot.y(labels.indexOf(label)));
      context.stroke();
    };
    for (const { from, to, version: at } of lineage) {
      if (from && to && labels.includes(from) && labels.includes(to))
        line(plot.theme.ink, 1, [
          [at - 0.5, from],
          [at, to],
        ]);
    }
    for (const label of labels)
      line(
        typeColour(dictionary, label),
        6,
        lifeOf(label).map((at) => [at, label]),
      );
  }, signal);
  return plot.canvas;
}
