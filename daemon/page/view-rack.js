// The first page: how the rack is, what needs a look, a tile for each cage, and the heat map.
import {
  address,
  amendAddress,
  button,
  card,
  coalesced,
  element,
  empty,
  labelledSelect,
  row,
} from "./dom.js";
import { keepingFocus } from "./keyboard.js";
import { model, refreshStored, wellness } from "./model.js";
import {
  adviceText,
  fetchRack,
  hasLastingFault,
  HOUR_MS,
  keepFresh,
  NOTICE_TITLES,
  noticeBody,
  rackCages,
  redrawer,
  shortTime,
} from "./rack-data.js";
import { HeatMap } from "./rack-heat-map.js";
import { ORDERS, sortedCages, tileGrid } from "./rack-tiles.js";
import { startTrialInSeveral } from "./trial-form.js";

/** @type {[string, string][]} */
const SPANS = [2, 7, 14, 31].map((days) => [String(days), `${days} days`]);
const NARROW_WIDTH = 700;
const NO_DATES = "These files do not say when they began, so they have no hours and no notices.";

/** @type {(cage: string, title: string, className: string, body: Node) => HTMLElement} */
const newsItem = (cage, title, className, body) =>
  element(
    "li",
    { className },
    element("a", { href: address("card", { cage }) }, cage),
    " ",
    element("strong", {}, title),
    body,
  );

/**
 * @param {RackCage[]} cages
 * @param {Rack} rack
 */
function newsOf(cages, rack) {
  const sick = model.isConnected ? cages.filter(hasLastingFault) : [];
  // Files have no health, so one cage's recordings that end early are all that can be told.
  const dayBefore = new Date(Date.parse(rack.to) - 24 * HOUR_MS).toISOString();
  const lost = model.live.length ? [] : rack.rack.filter((past) => past.heard_until < dayBefore);
  return {
    faults: [
      ...sick.map(({ cage }) => [cage.cage, cage.state, adviceText(cage)]),
      ...lost.map(({ cage, heard_until: time }) => [
        cage,
        "not heard",
        `It has no usable audio after ${shortTime(time)}.`,
      ]),
    ],
    notices: cages.flatMap((own) => own.notices).sort((a, b) => b.time.localeCompare(a.time)),
  };
}

/** @param {ReturnType<typeof newsOf>} news */
function newsItems({ faults, notices }) {
  const items = [
    ...faults.map(([cage, state, advice]) =>
      newsItem(cage, state.replaceAll("_", " "), "sick", element("p", {}, advice)),
    ),
    ...notices.map((notice) =>
      newsItem(notice.cage, NOTICE_TITLES[notice.kind], "noticed", noticeBody(notice)),
    ),
  ];
  return items.length ? items : [element("li", { className: "faint" }, "No fault and no notice.")];
}

/** @param {RackCage[]} cages */
function summaryOf(cages) {
  const n = d3.sum(cages, (/** @type {RackCage} */ own) => own.notices.length);
  const state = wellness() || `${cages.length} cage${cages.length === 1 ? "" : "s"}`;
  return n ? `${state} · ${n} notice${n === 1 ? "" : "s"}` : state;
}

/**
 * @param {Rack} shown
 * @param {Rack} present
 * @param {number} days
 */
function pagingButtons(shown, present, days) {
  const go = (/** @type {number} */ sign) => {
    const toMs = Date.parse(shown.to) + sign * 24 * days * HOUR_MS;
    amendAddress({
      to: toMs + HOUR_MS < Date.parse(present.to) ? new Date(toMs).toISOString() : "",
    });
  };
  return [
    Object.assign(
      button("Earlier", () => go(-1)),
      { disabled: shown.from <= shown.first },
    ),
    Object.assign(
      button("Later", () => go(1)),
      { disabled: shown === present },
    ),
  ];
}

/** @type {View} */
export async function showRack(root, query, signal) {
  const order = Object.hasOwn(ORDERS, query.get("sort") ?? "")
    ? String(query.get("sort"))
    : "trouble";
  const usualSpan = window.innerWidth < NARROW_WIDTH ? "2" : "7";
  const span = SPANS.find(([days]) => days === query.get("days"))?.[0] ?? usualSpan;
  const [days, to] = [Number(span), query.get("to")];
  let present = await fetchRack({ days });
  const earlier = to ? await fetchRack({ days, to }) : undefined;
  if (signal.aborted) return;

  const summary = element("h1");
  const tiles = tileGrid();
  const nothing = empty("There are no cages. Add a [cage NAME] section to the configuration.");
  const news = element("ul", { className: "news" });
  const redrawNews = redrawer(news);
  const heatMap = new HeatMap();
  const noHours = empty("");
  const range = element("span");
  const orders = Object.entries(ORDERS).map(
    ([key, [title]]) => /** @type {[string, string]} */ ([key, title]),
  );
  const starting = button("Start a trial", () => startTrialInSeveral(rackCages(present), refresh));
  const isEnlarged = query.has("enlarged");
  const enlarging = button(isEnlarged ? "Show tiles" : "Enlarge", () =>
    amendAddress({ enlarged: isEnlarged ? "" : "yes" }),
  );
  tiles.grid.hidden = isEnlarged;
  const heatCard = element(
    "section",
    { className: "card hours" },
    row(
      element("h2", {}, "Calls by hour", element("small", {}, range)),
      labelledSelect("Span", SPANS, span, (value) => amendAddress({ days: value })),
      ...pagingButtons(earlier ?? present, present, days),
      enlarging,
    ),
    heatMap.holder,
    noHours,
  );
  root.className = "fitted rack";
  root.append(
    row(
      summary,
      labelledSelect("Sort by", orders, order, (sort) => amendAddress({ sort })),
      starting,
    ),
    element(
      "div",
      { className: "columns" },
      card("Needs a look", "", news),
      element("div", { className: "stack" }, tiles.grid, nothing, heatCard),
    ),
  );

  const showCages = () => {
    const cages = sortedCages(rackCages(present), order);
    nothing.hidden = cages.length > 0;
    starting.hidden = !model.live.length;
    summary.textContent = summaryOf(cages);
    tiles.show(cages);
    const gist = newsOf(cages, present);
    redrawNews(gist, () => newsItems(gist));
  };
  const showHours = () => {
    const rack = earlier ?? present;
    const pasts = sortedCages(rackCages(rack), order === "trouble" ? "name" : order).flatMap(
      ({ cage, past }) =>
        past && (cage.state !== "stored" || past.hours.listened_s.some(Boolean)) ? past : [],
    );
    range.textContent = pasts.length ? `to ${shortTime(rack.to)}` : "";
    noHours.textContent =
      rack.rack.length || model.live.length ? "Nothing was heard in these days." : NO_DATES;
    [noHours.hidden, heatMap.holder.hidden] = [pasts.length > 0, !pasts.length];
    const { clientWidth: width, clientHeight } = heatMap.holder;
    const isFitted = getComputedStyle(root).display === "flex";
    if (pasts.length && width)
      keepingFocus(() =>
        heatMap.show(rack, pasts, { width, height: isFitted ? clientHeight : window.innerHeight }),
      );
  };
  const refresh = keepFresh(async () => {
    present = await fetchRack({ days });
    showCages();
    showHours();
  }, signal);

  showCages();
  showHours();
  // The heat map is drawn to the room that the tiles leave, which is known only on the page.
  const observer = new ResizeObserver(() => requestAnimationFrame(showHours));
  observer.observe(heatCard);
  signal.addEventListener("abort", () => observer.disconnect());
  model.changes.addEventListener("cages", showCages, { signal });
  const recount = coalesced(() => refreshStored().then(showCages));
  model.changes.addEventListener(
    "dictionary",
    () => (model.live.length ? recount() : recount().then(refresh)),
    { signal },
  );
  recount();
}
