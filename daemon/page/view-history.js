// A cage's calls by hour of local time. Every rate is per hour listened, and time not listened is
// hatched, so that it cannot be taken for silence. Time that is still to come is blank.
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
import { keepingFocus } from "./keyboard.js";
import {
  allCages,
  awaitCage,
  cageOptions,
  chosenCage,
  followingSelect,
  model,
  typeColour,
  typeTitle,
} from "./model.js";

const HOUR_S = 3600;
const REFRESH_MS = 60000;
/** With the bars above it, an actogram of this height fits a window 800 pixels high. */
const ACTOGRAM_HEIGHT = 200;
const DAY_TITLE_HEIGHT = 14;
const figureWidth = () => Math.min(1440, window.innerWidth - 60);
const RATE_TITLE = "calls per hour listened";
const GUESSED_TIMES =
  "Some files do not say when they began. They are drawn at the time when they were last saved, " +
  "which may be the wrong hour or day.";
const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

/**
 * @typedef {object} Hour
 * @property {number} listenedS
 * @property {number[]} quartersS the same in each quarter, with the time of a trigger's playback
 * @property {Map<number | null, number>} calls by label
 * @typedef {{date: Date, hours: Hour[]}} Day
 * @typedef {object} Past its times are in hours by the clock, from the first day's midnight
 * @property {Day[]} days
 * @property {{hour: Hour, from: number, to: number}[]} heard none crosses the end of an hour
 * @property {number} begun when the cage was first heard, which may be before these days
 * @property {number} now
 * @property {number} nowMs the same, since 1970
 * @property {boolean} isLive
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
  for (const [bin, seconds] of reply.listened) hourAt(bin).listenedS += seconds;
  // Playback comes in short pieces. Added up and hatched, it would look like an outage in each quarter.
  for (const [bin, seconds] of [...reply.listened, ...reply.playback])
    if (hourAt(bin).listenedS)
      hourAt(bin).quartersS[Math.floor(new Date(1e3 * bin).getMinutes() / 15)] += seconds;
  for (const [bin, label, count] of reply.counts)
    hourAt(bin).calls.set(label, (hourAt(bin).calls.get(label) ?? 0) + count);
  return days;
}

/**
 * The parts of each hour that were heard. The store tells only how much of each quarter was, so that
 * is drawn at its start; or at its end, where listening began in it and went on.
 * @param {Hour[]} hours
 * @param {number} now
 * @param {boolean} isListening
 */
function heardParts(hours, now, isListening) {
  const quartersS = hours.flatMap((hour) => hour.quartersS);
  /** @type {Past["heard"]} */
  const parts = [];
  quartersS.forEach((seconds, i) => {
    if (!seconds) return;
    const hour = hours[Math.floor(i / 4)];
    const length = Math.min(0.25, seconds / HOUR_S);
    const isPresent = i === Math.floor(4 * now);
    const goesOn = isPresent ? isListening : quartersS[i + 1] && !quartersS[i - 1];
    const from = goesOn ? Math.max(i / 4, (isPresent ? now : (i + 1) / 4) - length) : i / 4;
    const last = parts.at(-1);
    if (last?.hour === hour && from - last.to < 0.002) last.to = from + length;
    else parts.push({ hour, from, to: from + length });
  });
  return parts;
}

/**
 * @param {Cage} cage
 * @param {number} nDays
 * @returns {Promise<Past>}
 */
async function fetchPast(cage, nDays) {
  const { nowMs } = model;
  const days = await fetchDays(cage, nDays);
  const hoursAt = (/** @type {number} */ timeMs) => {
    const time = new Date(timeMs);
    const day = d3.timeDay.count(days[0].date, time);
    return 24 * day + time.getHours() + time.getMinutes() / 60 + time.getSeconds() / HOUR_S;
  };
  const now = hoursAt(nowMs);
  const heard = heardParts(
    days.flatMap((day) => day.hours),
    now,
    cage.state === "ok",
  );
  const begun = Math.min(heard[0]?.from ?? now, hoursAt(firstHeardMs(cage)));
  // A simulator that runs fast is ahead of the clock.
  return {
    days,
    heard,
    begun,
    nowMs,
    now: Math.max(now, heard.at(-1)?.to ?? 0),
    isLive: cage.state !== "stored",
  };
}

/** @param {Cage} cage */
const storedAs = (cage) => model.stored.find((own) => own.cage === cage.cage);

/** @param {Cage} cage */
const firstHeardMs = (cage) => Date.parse(storedAs(cage)?.from ?? "") || model.nowMs;

/**
 * @param {Past} past
 * @param {(label: number | null) => import("./figure.js").Series} seriesOf
 * @param {number} topRate
 */
function barsFigure({ days, heard, begun, now, isLive }, seriesOf, topRate) {
  // A short recording fills the figure, in place of being a hairline in its day. A live cage's runs
  // up to the present, so that an outage shows.
  const last = Math.min(24, isLive ? now : (heard.at(-1)?.to ?? 0));
  const [first, end] =
    days.length === 1
      ? [Math.max(0, Math.floor(begun)), Math.max(Math.floor(begun) + 1, Math.ceil(last))]
      : [0, 24 * days.length];
  const nTicks = Math.min(12, figureWidth() / 70);
  const step =
    days.length === 1 ? Math.ceil((end - first) / nTicks) : 24 * Math.ceil(days.length / nTicks);
  const figure = new Figure(
    "Calls per hour, by type",
    {
      title: `time, ${ZONE}`,
      scale: d3.scaleLinear().domain([first, end]),
      ticks: d3.range(first, step < 24 ? end + 1 : end, step),
      format: (hour) => (step < 24 ? `${hour}:00` : dayTitle(days[hour / 24].date)),
    },
    { title: RATE_TITLE, scale: d3.scaleLinear().domain([0, topRate]).clamp(true) },
    { width: figureWidth(), height: 155 },
  );
  const { x, y } = figure;
  const parts = heard.map(({ hour, from, to }) => ({
    hour,
    left: x(from),
    right: Math.max(x(to), x(from) + 1.5),
  }));
  const spans = [[first, Math.min(now, end)], ...heard.map(({ from, to }) => [from, to])];
  figure.hatch(spans.map(([from, to]) => [x(from), x(to), y(topRate), y(0)]));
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
  if (now <= end) {
    figure.draw("path", [0], {
      class: "now",
      d: `M${x(now)},${y(0)}V${y(topRate)}`,
      stroke: "currentColor",
      "stroke-dasharray": "3 3",
    });
    figure
      .addText("now", x(now), y(topRate) - 2)
      .attr("text-anchor", "middle")
      .attr("font-size", 9);
  }
  return figure
    .addLegend(
      [...new Set(bars.map((bar) => bar.series))].sort(
        (a, b) => parseInt(a.name) - parseInt(b.name),
      ),
    )
    .finish();
}

/**
 * @param {Past} past
 * @param {number} topRate
 */
function actogram({ days, heard, now }, topRate) {
  const rowHeight = Math.min(30, ACTOGRAM_HEIGHT / days.length);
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
      ticks: d3.range(days.length - 1, -1, -Math.ceil(DAY_TITLE_HEIGHT / rowHeight)),
      format: (i) => dayTitle(days[i].date),
    },
    { width: figureWidth(), height: days.length * rowHeight },
  );
  const { x, y } = figure;
  const passed = (/** @type {number} */ day) => Math.min(24, now - 24 * day);
  figure.hatch(days.map((_, i) => [x(0), x(passed(i)), y(i), y(i) + y.bandwidth()]));
  const cells = heard.map(({ hour, from, to }) => {
    const i = Math.floor(from / 24);
    return { i, from: from - 24 * i, to: to - 24 * i, rate: rateOf(hour) };
  });
  figure.draw("rect", cells, {
    x: (cell) => x(cell.from),
    width: (cell) => Math.max(1.5, x(cell.to) - x(cell.from)),
    y: (cell) => y(cell.i),
    height: y.bandwidth(),
    fill: (cell) => heatColour(cell.rate / topRate),
    // The highest rates are almost white, and would be lost on a light page.
    stroke: "currentColor",
    "stroke-width": 0.25,
  });
  return figure.addColourScale(RATE_TITLE, topRate).finish();
}

/**
 * @param {Cage} cage
 * @param {Past} past
 */
function cardsOf(cage, past) {
  const heard = past.heard.map(({ hour }) => hour);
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
      `as of ${localTime(past.nowMs)}; hatched time was not listened to`,
      barsFigure(past, seriesOf, topRate),
    ),
    card("Actogram", "black is silence", actogram(past, topRate)),
  ];
}

/** @type {View} */
export async function showHistory(root, query, signal) {
  const chosen = chosenCage(query);
  if (!chosen) return root.append(awaitCage(query, signal));
  let cage = chosen;
  /** @type {[string, string][]} */
  const spans = [1, 7, 21, 60].map((count) => [
    String(count),
    count === 1 ? "1 day" : `${count} days`,
  ]);
  const isOneDay =
    new Date(firstHeardMs(cage)).toDateString() === new Date(cage.to ?? model.nowMs).toDateString();
  const span = spans.find(([count]) => count === query.get("days"))?.[0] ?? (isOneDay ? "1" : "7");
  let past = await fetchPast(cage, Number(span));
  if (signal.aborted) return;
  const health = element("span", { className: "alarm" }, cage.advice ?? "");
  root.append(
    row(
      followingSelect(
        "Cage",
        cageOptions,
        cage.cage,
        (name) => amendAddress({ cage: name }),
        signal,
      ),
      labelledSelect("Span", spans, span, (count) => amendAddress({ days: count })),
      health,
    ),
  );
  if (storedAs(cage)?.time_is_guess)
    root.append(element("p", { className: "alarm status" }, GUESSED_TIMES));
  const holder = root.appendChild(element("div", { className: "stack history" }));
  const draw = () => keepingFocus(() => holder.replaceChildren(...cardsOf(cage, past)));
  const refresh = coalesced(async () => {
    past = await fetchPast(cage, Number(span));
    draw();
  });
  const followCage = () => {
    const now = allCages().find((own) => own.cage === cage.cage) ?? cage;
    const hasChanged = now.state !== cage.state;
    cage = now;
    health.textContent = cage.advice ?? "";
    if (hasChanged) refresh();
  };
  draw();
  window.addEventListener("resize", draw, { signal });
  model.changes.addEventListener("cages", followCage, { signal });
  model.changes.addEventListener("dictionary", refresh, { signal });
  const timer = setInterval(
    () => cage.state !== "stored" && model.isConnected && refresh(),
    REFRESH_MS,
  );
  signal.addEventListener("abort", () => clearInterval(timer));
}
