// A cage's calls by hour of local time. Every rate is per hour listened, and time not listened is
// hatched, so that it cannot be taken for silence.
import { ask } from "./api.js";
import { seriesBy } from "./charts.js";
import { heatColour } from "./colours.js";
import {
  amendAddress,
  card,
  coalesced,
  element,
  empty,
  labelledSelect,
  localTime,
  row,
} from "./dom.js";
import { Figure } from "./figure.js";
import { cageOptions, chosenCage, model, noCageText, typeColour, typeTitle } from "./model.js";

const HOUR_S = 3600;
const REFRESH_MS = 60000;
const figureWidth = () => Math.min(900, window.innerWidth - 60);
const RATE_TITLE = "calls per hour listened";
const GUESSED_TIMES =
  "Some files do not say when they began. They are drawn at the time when they were last saved, " +
  "which may be the wrong hour or day.";
const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

/**
 * @typedef {object} Hour
 * @property {number} listenedS
 * @property {number[]} quartersS the same in each quarter
 * @property {Map<number | null, number>} calls by label
 * @typedef {{date: Date, hours: Hour[]}} Day
 */

/** @param {Hour} hour */
const rateOf = (hour) =>
  (HOUR_S * [...hour.calls.values()].reduce((sum, n) => sum + n, 0)) / hour.listenedS;

/** @param {Date} date */
const dayTitle = (date) => date.toLocaleDateString([], { month: "short", day: "numeric" });

/**
 * An hour that daylight saving repeats holds both, and one that it skips is not listened.
 * @param {Cage} cage
 * @param {number} nDays up to the last on which the cage was heard
 * @returns {Promise<Day[]>}
 */
async function fetchDays(cage, nDays) {
  const last = new Date(cage.to ?? model.nowMs);
  const midnight = (/** @type {number} */ i) =>
    new Date(last.getFullYear(), last.getMonth(), last.getDate() + 1 - nDays + i);
  const days = Array.from({ length: nDays }, (_, i) => ({
    date: midnight(i),
    hours: Array.from({ length: 24 }, () => ({
      listenedS: 0,
      quartersS: [0, 0, 0, 0],
      calls: new Map(),
    })),
  }));
  const reply = await ask("activity", {
    cage: cage.cage,
    from: midnight(0).toISOString(),
    to: midnight(nDays).toISOString(),
  });
  const hourAt = (/** @type {number} */ unixS) => {
    const time = new Date(1e3 * unixS);
    return (days.findLast((day) => day.date <= time) ?? days[0]).hours[time.getHours()];
  };
  for (const [bin, seconds] of reply.listened) {
    hourAt(bin).listenedS += seconds;
    hourAt(bin).quartersS[Math.floor(new Date(1e3 * bin).getMinutes() / 15)] += seconds;
  }
  for (const [bin, label, count] of reply.counts)
    hourAt(bin).calls.set(label, (hourAt(bin).calls.get(label) ?? 0) + count);
  return days;
}

/**
 * The parts of an hour that were heard, as shares of it. Within a quarter, that is drawn first.
 * @param {Hour} hour
 */
function heardParts({ quartersS }) {
  /** @type {[number, number][]} */
  const parts = [];
  quartersS.forEach((seconds, i) => {
    const [from, to] = [i / 4, i / 4 + Math.min(0.25, seconds / HOUR_S)];
    const last = parts.at(-1);
    if (last && from - last[1] < 0.002) last[1] = to;
    else if (seconds) parts.push([from, to]);
  });
  return parts;
}

/**
 * Hatches all of a figure's area. What was heard is drawn over that.
 * @param {Figure} figure
 */
function hatch(figure) {
  const id = `hatch-${figure.description.replace(/\W/g, "")}`;
  figure.svg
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
  const [[left, right], [top, bottom]] = [figure.x, figure.y].map((scale) =>
    d3.extent(scale.range()),
  );
  return figure.draw("path", [0], {
    class: "unheard",
    fill: `url(#${id})`,
    "fill-rule": "evenodd",
    d: `M${left},${top}H${right}V${bottom}H${left}Z`,
  });
}

/**
 * @param {Day[]} days
 * @param {(label: number | null) => import("./figure.js").Series} seriesOf
 * @param {number} topRate
 */
function barsFigure(days, seriesOf, topRate) {
  const hours = days.flatMap((day) => day.hours);
  // A short recording fills the figure, in place of being a hairline in its day.
  const [first, end] =
    days.length === 1
      ? [
          hours.findIndex((hour) => hour.listenedS),
          hours.findLastIndex((hour) => hour.listenedS) + 1,
        ]
      : [0, hours.length];
  const step = days.length === 1 ? Math.ceil((end - first) / 8) : 24 * Math.ceil(days.length / 8);
  const figure = new Figure(
    "Calls per hour, by type",
    {
      title: `time, ${ZONE}`,
      scale: d3.scaleLinear().domain([first, end]),
      ticks: d3.range(first, step < 24 ? end + 1 : end, step),
      format: (hour) => (step < 24 ? `${hour}:00` : dayTitle(days[hour / 24].date)),
    },
    { title: RATE_TITLE, scale: d3.scaleLinear().domain([0, topRate]).clamp(true) },
    { width: figureWidth() },
  );
  const { x, y } = figure;
  const parts = hours.flatMap((hour, i) =>
    heardParts(hour).map(([from, to]) => ({
      hour,
      left: x(i + from),
      right: Math.max(x(i + to), x(i + from) + 1.5),
    })),
  );
  const unheard = hatch(figure);
  unheard.attr(
    "d",
    unheard.attr("d") +
      parts.map(({ left, right }) => `M${left},${y(0)}H${right}V${y(topRate)}H${left}Z`).join(""),
  );
  const bars = parts.flatMap((part) => {
    let top = 0;
    return [...part.hour.calls]
      .sort((a, b) => Number(a[0]) - Number(b[0]))
      .map(([label, count]) => ({
        ...part,
        series: seriesOf(label),
        bottom: top,
        top: (top += (HOUR_S * count) / part.hour.listenedS),
      }));
  });
  figure.draw("rect", bars, {
    class: "bar",
    x: (bar) => bar.left,
    width: (bar) => bar.right - bar.left,
    y: (bar) => y(bar.top),
    height: (bar) => y(bar.bottom) - y(bar.top),
    fill: (bar) => bar.series.colour,
  });
  return figure
    .addLegend(
      [...new Set(bars.map((bar) => bar.series))].sort(
        (a, b) => parseInt(a.name) - parseInt(b.name),
      ),
    )
    .finish();
}

/**
 * @param {Day[]} days
 * @param {number} topRate
 */
function actogram(days, topRate) {
  const figure = new Figure(
    "Actogram",
    {
      title: `hour of the day, ${ZONE}`,
      scale: d3.scaleLinear().domain([0, 24]),
      ticks: d3.range(0, 25, 3),
    },
    {
      title: "",
      scale: d3.scaleBand().domain(d3.range(days.length)).paddingInner(0.05),
      format: (i) => dayTitle(days[i].date),
    },
    { width: figureWidth(), height: days.length * Math.max(13, Math.min(30, 200 / days.length)) },
  );
  const { x, y } = figure;
  hatch(figure);
  const cells = days.flatMap((day, i) =>
    day.hours.flatMap((hour, at) =>
      heardParts(hour).map(([from, to]) => ({
        i,
        from: at + from,
        to: at + to,
        rate: rateOf(hour),
      })),
    ),
  );
  figure.draw("rect", cells, {
    x: (cell) => x(cell.from),
    width: (cell) => Math.max(1.5, x(cell.to) - x(cell.from)),
    y: (cell) => y(cell.i),
    height: y.bandwidth(),
    fill: (cell) => heatColour(cell.rate / topRate),
  });
  return figure.addColourScale(RATE_TITLE, topRate).finish();
}

/**
 * @param {Cage} cage
 * @param {Day[]} days
 */
function cardsOf(cage, days) {
  const heard = days.flatMap((day) => day.hours).filter((hour) => hour.listenedS);
  if (!heard.length) return [empty("This cage was not listened to in these days.")];
  // A few seconds can have any rate, and must not set the scale.
  const telling = heard.filter((hour) => hour.listenedS >= 300);
  const topRate = 1.05 * Math.max(1, ...(telling.length ? telling : heard).map(rateOf));
  const seriesOf = seriesBy((/** @type {number | null} */ label) => ({
    name: typeTitle(cage.dictionary, label),
    colour: typeColour(cage.dictionary, label),
  }));
  return [
    card(
      "Calls per hour",
      `as of ${localTime(model.nowMs)}; hatched time was not listened to`,
      barsFigure(days, seriesOf, topRate),
    ),
    card("Actogram", "black is silence", actogram(days, topRate)),
  ];
}

/** @type {View} */
export async function showHistory(root, query, signal) {
  const cage = chosenCage(query);
  if (!cage) return root.append(empty(noCageText(query)));
  /** @type {[string, string][]} */
  const spans = [1, 7, 21, 60].map((count) => [
    String(count),
    count === 1 ? "1 day" : `${count} days`,
  ]);
  const stored = model.stored.find((own) => own.cage === cage.cage);
  const firstMs = Date.parse(stored?.from ?? "") || model.nowMs;
  const isOneDay =
    new Date(firstMs).toDateString() === new Date(cage.to ?? model.nowMs).toDateString();
  const span = spans.find(([count]) => count === query.get("days"))?.[0] ?? (isOneDay ? "1" : "7");
  const days = await fetchDays(cage, Number(span));
  if (signal.aborted) return;
  root.append(
    row(
      labelledSelect("Cage", cageOptions(), cage.cage, (name) => amendAddress({ cage: name })),
      labelledSelect("Span", spans, span, (count) => amendAddress({ days: count })),
    ),
  );
  if (stored?.time_is_guess) root.append(element("p", { className: "alarm" }, GUESSED_TIMES));
  const holder = element("div", { className: "stack" }, ...cardsOf(cage, days));
  root.append(holder);
  const refresh = coalesced(async () =>
    holder.replaceChildren(...cardsOf(cage, await fetchDays(cage, Number(span)))),
  );
  model.changes.addEventListener("dictionary", refresh, { signal });
  const timer = setInterval(
    () => cage.state !== "stored" && model.isConnected && refresh(),
    REFRESH_MS,
  );
  signal.addEventListener("abort", () => clearInterval(timer));
}
