// The report's maps: for each animal, a figure for each day, all on the same scales.
import { card, element, labelled } from "./dom.js";
import { mapFigure } from "./map-figure.js";
import { FIRST_PITCH, FIRST_YAW, roomFor, turned } from "./plot.js";
import { rowsOf, seriesOfType } from "./report-data.js";

/** @typedef {import("./report-data.js").Row} Row */

/** @param {Row} dot */
const placeOf = ({ x, y, z }) => (z === null ? [x, y] : [x, y, z]);

/** @param {Row[]} dots */
function examplesAmong(dots) {
  const calls = new Set(dots.map(({ call }) => call));
  return rowsOf("map_examples").filter(({ call }) => calls.has(call));
}

/**
 * @param {string} animal
 * @param {Row[]} dots
 * @param {number} yaw by which a 3-D map is turned
 */
function dayCards(animal, dots, yaw) {
  const examples = examplesAmong(dots);
  const scales = {
    bounds: roomFor(dots.map(placeOf)),
    longestMs: Math.max(...examples.map((own) => own.duration_ms)),
    band: `${examples[0].low_hz / 1e3} to ${examples[0].high_hz / 1e3} kHz`,
  };
  return [...Map.groupBy(dots, (own) => own.day)].map(([day, own]) =>
    card(
      day ? `Day ${day}` : "The last calls",
      "maps.csv",
      mapFigure(
        `map of ${animal}${day ? `, day ${day}` : ""}`,
        own.map((dot) => ({
          call: dot.call,
          place: turned(placeOf(dot), yaw, FIRST_PITCH),
          progress: dot.progress,
          series: seriesOfType(dot.type),
        })),
        examplesAmong(own).map(({ patch, duration_ms, type }) => ({
          patch,
          durationMs: duration_ms,
          series: seriesOfType(type),
        })),
        scales,
      ),
    ),
  );
}

export function maps() {
  return [...Map.groupBy(rowsOf("maps"), (own) => own.animal)].flatMap(([animal, dots]) => {
    const days = element("div", { className: "charts" }, ...dayCards(animal, dots, FIRST_YAW));
    const turner = element("input", {
      type: "range",
      min: "0",
      max: `${2 * Math.PI}`,
      step: "0.1",
      value: `${FIRST_YAW}`,
      oninput: () => days.replaceChildren(...dayCards(animal, dots, turner.valueAsNumber)),
    });
    return [
      element("h1", {}, `Map of ${animal}`),
      element(
        "p",
        { className: "prose faint" },
        "A map has the last calls of its day. ",
        "Under the map is each type's call of median duration.",
      ),
      ...(dots[0].z === null ? [] : [labelled("Turn", turner)]),
      days,
    ];
  });
}
