// A tile for each cage. All have one size and the same lines, so that none moves when another changes.
import { address, duration, element } from "./dom.js";
import { textWidth } from "./figure.js";
import { keepingFocus } from "./keyboard.js";
import { model } from "./model.js";
import {
  callsText,
  count,
  hasLastingFault,
  HOUR_MS,
  isSick,
  lastCallText,
  NOTICE_TITLES,
  redrawer,
  stateText,
  timesUsual,
  usualText,
} from "./rack-data.js";

/** @param {Tally} [tally] */
const rateOf = (tally) => (tally?.listened_s ? tally.calls / tally.listened_s : -1);

/** @param {CagePast} [past] */
const lastDayOf = (past) =>
  past && {
    calls: d3.sum(past.hours.calls.slice(-24)),
    listened_s: d3.sum(past.hours.listened_s.slice(-24)),
  };

/** The title of each order, and the rank that puts a cage first in it when it is high. @type {Record<string, [string, (own: RackCage) => number]>} */
export const ORDERS = {
  trouble: [
    "what needs a look",
    (own) => 2 * Number(hasLastingFault(own)) + Number(own.notices.length > 0),
  ],
  name: ["name", () => 0],
  hour: ["rate in the last hour", ({ past }) => rateOf(past?.last_hour)],
  day: ["rate in the last day", ({ past }) => rateOf(lastDayOf(past))],
  usual: ["times the usual", ({ past }) => (isNaN(timesUsual(past)) ? -1 : timesUsual(past))],
};

/**
 * Cages that are no longer listened to come last, and equals by name.
 * @param {RackCage[]} cages
 * @param {string} order
 */
export function sortedCages(cages, order) {
  const rank = ORDERS[order][1];
  const isStored = (/** @type {RackCage} */ own) => Number(own.cage.state === "stored");
  return cages.toSorted(
    (a, b) =>
      isStored(a) - isStored(b) ||
      rank(b) - rank(a) ||
      a.cage.cage.localeCompare(b.cage.cage, [], { numeric: true }),
  );
}

/**
 * A bar for each of the last 24 hours, by its rate. An hour that was heard has at least a line.
 * @param {CagePast} [past]
 */
function sparkline(past) {
  const heardS = past?.hours.listened_s.slice(-24) ?? [];
  const rates = heardS.map((seconds, i) =>
    seconds ? (past?.hours.calls.at(i - 24) ?? 0) / seconds : 0,
  );
  const top = d3.max(rates) || 1;
  const bars = rates.map((rate, i) =>
    heardS[i] ? `M${i},20h0.8v${-1 - (19 * rate) / top}h-0.8Z` : "",
  );
  const svg = d3
    .create("svg")
    .attr("class", "sparkline")
    .attr("viewBox", "0 0 24 20")
    .attr("preserveAspectRatio", "none")
    .attr("role", "img")
    .attr("aria-label", `${callsText(lastDayOf(past)?.calls ?? 0)} in the last day`);
  svg.append("path").attr("d", bars.join(""));
  return svg.node();
}

/**
 * @param {RackCage} own
 * @returns {[string, string]} the large figure, and the words after it
 */
function headline({ cage, past }) {
  if (cage.state === "stored") return [count(cage.calls), " calls"];
  const { calls = 0, listened_s: heardS = 0 } = past?.last_hour ?? {};
  if (!heardS) return ["–", " not heard this hour"];
  const isWhole = heardS > (0.95 * HOUR_MS) / 1e3;
  return [count(calls), isWhole ? " in the last hour" : ` in ${duration(heardS)} heard`];
}

/** @param {RackCage} own */
function tileLines(own) {
  const [figure, unit] = headline(own);
  const isPlain = model.isConnected && ["ok", "stored"].includes(own.cage.state);
  const news = own.notices.map((notice) => NOTICE_TITLES[notice.kind]).join(", ");
  const remark =
    own.cage.state === "stored"
      ? `stored, ${duration(own.cage.listened_s)} heard`
      : lastCallText(own);
  return {
    figure,
    unit,
    usual: own.past || own.cage.state !== "stored" ? usualText(own.past) : "no dates",
    status: isPlain ? news && `● ${news}` : stateText(own),
    remark: isPlain ? (news ? "" : remark) : news && `● ${news}`,
  };
}

/** @param {string} name */
function makeTile(name) {
  const body = element("div");
  const redraw = redrawer(body);
  const animal = element("small");
  const card = element(
    "a",
    { className: "to-card", href: address("card", { cage: name }), ariaLabel: `Card of ${name}` },
    "Card",
  );
  const link = element(
    "a",
    { className: "to-live", href: address("live", { cage: name }), title: name },
    name,
  );
  const tile = element("div", {}, element("h2", {}, link, animal, card), body);
  /** @param {RackCage} own */
  const update = (own) => {
    const isTrouble = isSick(own.cage) || !model.isConnected;
    tile.className = `card tile${isTrouble ? " sick" : own.notices.length ? " noticed" : ""}`;
    animal.textContent = own.trial?.metadata.animal ?? "";
    const lines = tileLines(own);
    redraw([lines, own.past?.hours.calls.slice(-24), own.past?.heard_until], () => [
      element("p", {}, element("b", {}, lines.figure), element("small", {}, lines.unit)),
      element("p", { className: "day" }, sparkline(own.past), element("small", {}, lines.usual)),
      element(
        "p",
        {},
        element("strong", {}, lines.status),
        " ",
        element("small", {}, lines.remark),
      ),
    ]);
  };
  return { tile, update };
}

export function tileGrid() {
  const grid = element("div", { className: "tiles" });
  /** @type {Map<string, ReturnType<typeof makeTile>>} */
  const tiles = new Map();
  /** @param {RackCage[]} cages in order */
  const show = (cages) => {
    const wanted = cages.map((own) => {
      const made = tiles.get(own.cage.cage) ?? makeTile(own.cage.cage);
      tiles.set(own.cage.cage, made);
      made.update(own);
      return made.tile;
    });
    const nameWidth = d3.max(cages, (/** @type {RackCage} */ own) => textWidth(own.cage.cage));
    grid.style.setProperty("--name-width", `${1.5 * (nameWidth ?? 0)}px`);
    const hasSameCages =
      wanted.length === grid.children.length && wanted.every((tile) => tile.parentNode);
    // Tiles do not change places under a pointer that may be about to click one.
    const mustWait = hasSameCages && matchMedia("(hover: hover)").matches && grid.matches(":hover");
    if (!mustWait && !(hasSameCages && wanted.every((tile, i) => tile === grid.children[i])))
      keepingFocus(() => grid.replaceChildren(...wanted));
  };
  return { grid, show };
}
