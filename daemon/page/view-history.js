// A cage's calls by hour of local time. Every rate is per hour listened, and time not listened is
// hatched, so that it cannot be taken for silence.
import { ask } from "./api.js";
import { heatColour } from "./colours.js";
import { amendAddress, card, empty, labelled, row, select } from "./dom.js";
import { cageOptions, chosenCage, typeChip, typeColour } from "./model.js";
import { Plot } from "./plot.js";

const HOUR_S = 3600;

/**
 * @typedef {object} Hour
 * @property {number} listenedS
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
  const last = new Date(cage.to ?? Date.now());
  const midnight = (/** @type {number} */ i) =>
    new Date(last.getFullYear(), last.getMonth(), last.getDate() + 1 - nDays + i);
  const days = Array.from({ length: nDays }, (_, i) => ({
    date: midnight(i),
    hours: Array.from({ length: 24 }, () => ({ listenedS: 0, calls: new Map() })),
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
  for (const [bin, label, count] of reply.counts)
    hourAt(bin).calls.set(label, (hourAt(bin).calls.get(label) ?? 0) + count);
  return days;
}

/**
 * @param {Plot} plot
 * @param {[number, number, number, number][]} boxes
 */
function hatch({ context, area, theme }, boxes) {
  context.save();
  context.beginPath();
  for (const box of boxes) context.rect(...box);
  context.clip();
  context.beginPath();
  for (let x = area.left - area.height; x < area.left + area.width; x += 7) {
    context.moveTo(x, area.top + area.height);
    context.lineTo(x + area.height, area.top);
  }
  context.strokeStyle = theme.line;
  context.stroke();
  context.restore();
}

/**
 * @param {Plot} plot
 * @param {Day[]} days
 * @param {Map<number | null, string>} colours of the labels
 * @param {number} topRate
 */
function drawBars(plot, days, colours, topRate) {
  const hours = days.flatMap((day) => day.hours);
  const step = days.length === 1 ? 3 : 24 * Math.ceil(days.length / 8);
  /** @type {[number, string][]} */
  const ticks = Array.from({ length: Math.ceil(hours.length / step) }, (_, i) => [
    i * step,
    step < 24 ? `${i * step}:00` : dayTitle(days[(i * step) / 24].date),
  ]);
  plot.begin(
    { from: 0, to: hours.length, title: "local time", ticks },
    { from: 0, to: topRate, title: "calls per hour listened" },
  );
  hatch(
    plot,
    hours.flatMap((hour, i) => (hour.listenedS ? [] : [plot.box(i, i + 1, 0, topRate)])),
  );
  hours.forEach((hour, i) => {
    let below = 0;
    for (const [label, colour] of hour.listenedS ? colours : []) {
      plot.context.fillStyle = colour;
      plot.context.fillRect(
        ...plot.box(
          i + 0.05,
          i + 0.95,
          below,
          (below += (HOUR_S * (hour.calls.get(label) ?? 0)) / hour.listenedS),
        ),
      );
    }
  });
}

/**
 * @param {Plot} plot
 * @param {Day[]} days
 * @param {number} topRate
 */
function drawActogram(plot, days, topRate) {
  plot.begin(
    {
      from: 0,
      to: 24,
      title: "hour of the day, local time",
      ticks: [0, 3, 6, 9, 12, 15, 18, 21, 24].map((hour) => [hour, String(hour)]),
    },
    {
      from: days.length,
      to: 0,
      title: "",
      ticks: days.map((day, i) => [i + 0.5, dayTitle(day.date)]),
    },
  );
  hatch(plot, [plot.box(0, 24, days.length, 0)]);
  days.forEach((day, i) =>
    day.hours.forEach((hour, at) => {
      if (!hour.listenedS) return;
      const height = Math.min(1, Math.max(0.15, hour.listenedS / HOUR_S));
      plot.context.fillStyle = heatColour(rateOf(hour) / topRate);
      plot.context.fillRect(...plot.box(at + 0.01, at + 0.99, i + 0.97, i + 0.97 - 0.94 * height));
    }),
  );
}

/**
 * @param {Plot} plot
 * @param {number} topRate
 */
function drawScale(plot, topRate) {
  plot.begin(
    { from: 0, to: topRate, title: "calls per hour listened" },
    { from: 0, to: 1, title: "", ticks: [] },
  );
  for (let step = 0; step < 100; step++) {
    plot.context.fillStyle = heatColour(step / 99);
    plot.context.fillRect(...plot.box((topRate * step) / 100, topRate, 0, 1));
  }
}

/** @type {View} */
export async function showHistory(root, query, signal) {
  const cage = chosenCage(query);
  if (!cage) return root.append(empty("There are no cages."));
  /** @type {[string, string][]} */
  const spans = [1, 7, 21, 60].map((count) => [
    String(count),
    count === 1 ? "1 day" : `${count} days`,
  ]);
  const span = spans.find(([count]) => count === query.get("days"))?.[0] ?? "7";
  const days = await fetchDays(cage, Number(span));
  if (signal.aborted) return;
  root.append(
    row(
      labelled(
        "Cage",
        select("Cage", cageOptions(), cage.cage, (name) => amendAddress({ cage: name })),
      ),
      labelled(
        "Span",
        select("Span", spans, span, (count) => amendAddress({ days: count })),
      ),
    ),
  );
  const heard = days.flatMap((day) => day.hours).filter((hour) => hour.listenedS);
  if (!heard.length) return root.append(empty("This cage was not listened to in these days."));

  const topRate = 1.05 * Math.max(1, ...heard.map(rateOf));
  const labels = [...new Set(heard.flatMap((hour) => [...hour.calls.keys()]))].sort(
    (a, b) => Number(a) - Number(b),
  );
  const colours = new Map(labels.map((label) => [label, typeColour(cage.dictionary, label)]));
  const bars = new Plot("Calls per hour, by type", 300);
  const actogram = new Plot(
    "Actogram",
    44 + days.length * Math.max(16, Math.min(40, 300 / days.length)),
  );
  const scale = new Plot("Colour scale", 56);
  scale.canvas.style.maxWidth = "420px";
  bars.keepDrawn(() => drawBars(bars, days, colours, topRate), signal);
  actogram.keepDrawn(() => drawActogram(actogram, days, topRate), signal);
  scale.keepDrawn(() => drawScale(scale, topRate), signal);
  root.append(
    card(
      "Calls per hour",
      "hatched time was not listened to",
      bars.canvas,
      row(...labels.map((label) => typeChip(cage.dictionary, label))),
    ),
    card(
      "Actogram",
      "black is silence; an hour that was heard in part is filled in part",
      actogram.canvas,
      scale.canvas,
    ),
  );
}
