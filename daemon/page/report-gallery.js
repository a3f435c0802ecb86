// The report's pictures of a dictionary: its types, a bout, and the t-SNEs of its calls.
import { decode } from "./api.js";
import { boutChart, scatterChart } from "./charts.js";
import { heatImage, numberedColour } from "./colours.js";
import { card, element } from "./dom.js";
import { COLUMN, Figure, gridFigure } from "./figure.js";
import { typeColour, typeStanding } from "./model.js";
import { canvasOf, PATCH_ROWS } from "./plot.js";
import { cardIfAny, ifAny } from "./report-cards.js";
import { labelOfType, rowsOf, seriesOfType, titleOfLabel } from "./report-data.js";
import { digits } from "./report-words.js";

/** @typedef {import("./report-data.js").Row} Row */

const MAX_PICTURES = 6;
/** The gap between two pictures is this share of their mean duration. */
const PICTURE_GAP = 0.12;

/**
 * Lays spectrograms side by side on one axis of time, under a bar of their type's colour.
 * @param {Gallery} gallery
 * @param {{patch: string, duration_ms: number}[]} pictures
 * @param {string} colour
 */
function picturePanel({ low_hz, high_hz }, pictures, colour) {
  const durations = pictures.slice(0, MAX_PICTURES).map((own) => own.duration_ms);
  const gapMs = PICTURE_GAP * d3.mean(durations);
  const startMs = (/** @type {number} */ i) => d3.sum(durations.slice(0, i)) + i * gapMs;
  const frequencies = d3.scaleLinear().domain([low_hz / 1e3, high_hz / 1e3]);
  const figure = new Figure(
    "",
    { title: "", scale: d3.scaleLinear().domain([0, startMs(durations.length) - gapMs]) },
    { title: "", scale: frequencies, ticks: frequencies.ticks(4) },
    { width: COLUMN, height: 70 },
  );
  const { x, y } = figure;
  const [[left, right], [bottom, top]] = [x.range(), y.range()];
  figure.draw("rect", [0], {
    class: "type",
    x: left,
    y: top - 5,
    width: right - left,
    height: 4,
    fill: colour,
  });
  figure.draw("image", durations, {
    x: (_, i) => x(startMs(i)),
    width: (durationMs) => x(durationMs) - left,
    y: top,
    height: bottom - top,
    preserveAspectRatio: "none",
    "xlink:href": (_, i) => {
      const cells = decode(pictures[i].patch);
      return canvasOf(heatImage(cells, PATCH_ROWS, Math.max(1, ...cells))).toDataURL();
    },
  });
  return figure;
}

/**
 * A type's count and duration are those of types.csv.
 * @param {DictionaryEvent & Gallery} shown
 * @returns {[string, Figure][]}
 */
function typePanels(shown) {
  const { dictionary } = shown;
  const rowOf = (/** @type {number | string} */ label) =>
    rowsOf("types").find(({ type }) => [`${dictionary}:${label}`, `${label}`].includes(type));
  const count = (/** @type {Row | undefined} */ row) => `${digits(row?.calls ?? 0)} calls`;
  const panels = shown.entries
    .filter((entry) => !entry.rejected)
    .flatMap((entry) =>
      shown.types
        .filter((type) => type.label === entry.label)
        .map(({ label, centroid, examples, duration_ms }) => {
          const row = rowOf(label);
          const facts = [
            count(row),
            row?.duration_ms && `${digits(row.duration_ms)} ms`,
            ...typeStanding(entry),
          ];
          const mean = { patch: centroid, duration_ms: row?.duration_ms ?? duration_ms };
          return /** @type {[string, Figure]} */ ([
            `${titleOfLabel(dictionary, label)}: ${facts.filter(Boolean).join(", ")}`,
            picturePanel(shown, [mean, ...examples], typeColour(dictionary, label)),
          ]);
        }),
    );
  if (shown.outliers.length && rowOf("outlier"))
    panels.push([
      `outliers, which are like no type: ${count(rowOf("outlier"))}`,
      picturePanel(shown, shown.outliers, numberedColour(null)),
    ]);
  return panels;
}

/** @param {DictionaryEvent & Gallery & {bout: Row[]}} shown */
export function galleryOf(shown) {
  const { dictionary, bout } = shown;
  const layouts = ["subspace", "cosine"].flatMap((similarity) => {
    const points = rowsOf("tsne", { dictionary, similarity }).map(({ x, y, type }) => ({
      x,
      y,
      series: seriesOfType(type),
    }));
    const title = `t-SNE from ${similarity} similarity`;
    return cardIfAny(points, title, "tsne.csv", () => scatterChart(title, points));
  });
  const syllables = bout.map(({ onset_s, duration_ms, patch, type }) => ({
    fromS: onset_s,
    toS: onset_s + duration_ms / 1e3,
    patch,
    label: labelOfType(type),
    series: seriesOfType(type),
  }));
  const panels = typePanels(shown);
  return [
    element("h1", {}, `Types of ${dictionary}`),
    ...cardIfAny(panels, "Gallery", "types.csv", () =>
      gridFigure("gallery", { x: "time, ms", y: "frequency, kHz" }, panels)
        .addNote(
          "A type's first picture is its mean at its median duration, and the others are examples. Lighter is louder, on each picture's own scale.",
        )
        .finish(),
    ),
    ...ifAny(bout, () =>
      card(
        "A bout with its types",
        `${bout[0].file}; the background is taken out`,
        boutChart(syllables, shown.low_hz, shown.high_hz),
      ),
    ),
    element("div", { className: "charts" }, ...layouts),
  ];
}
