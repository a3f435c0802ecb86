// A tile for each cage, the sick ones first.
import { address, coalesced, duration, element, empty } from "./dom.js";
import { allCages, model, refreshStored } from "./model.js";

/** @param {Cage} cage */
const isSick = (cage) => !["ok", "stored", "starting"].includes(cage.state);

/** @param {Cage} cage */
function tileContent(cage) {
  if (!model.isConnected)
    return [element("h2", {}, cage.cage, element("small", { className: "alarm" }, "unknown"))];
  const state = isSick(cage) ? `⚠ ${cage.state.replaceAll("_", " ")}` : cage.state;
  const perMinute = cage.listened_s ? (60 * cage.calls) / cage.listened_s : undefined;
  const lines = [
    element(
      "h2",
      {},
      cage.cage,
      element("small", { className: isSick(cage) ? "alarm" : "" }, state),
    ),
    element(
      "p",
      {},
      element("b", {}, perMinute?.toFixed(perMinute < 10 ? 1 : 0) ?? "–"),
      element("small", {}, " calls/min"),
    ),
  ];
  const note = (/** @type {string} */ text) => element("p", { className: "faint" }, text);
  if (cage.state === "stored")
    return [...lines, note(`${cage.calls} calls in ${duration(cage.listened_s)}`)];
  if (isSick(cage)) return [lines[0], element("p", {}, cage.advice ?? ""), note(cage.detail ?? "")];
  const sinceS = cage.last_call && (model.nowMs - Date.parse(cage.last_call)) / 1e3;
  return [
    ...lines,
    note(typeof sinceS === "number" ? `last call ${duration(sinceS)} ago` : "no call yet"),
    element("meter", { min: -90, max: 0, value: cage.level_dbfs ?? -90, ariaLabel: "level" }),
    note(
      `${cage.level_dbfs?.toFixed(0) ?? "–"} dBFS, ${(100 * (cage.coverage ?? 0)).toFixed(0)}% heard`,
    ),
    ...(cage.hears ?? []).map((other) =>
      note(`hears ${other.cage}, ${other.down_db.toFixed(0)} dB down`),
    ),
  ];
}

/** @type {View} */
export async function showCages(root, _query, signal) {
  const grid = element("div", { className: "tiles" });
  const nothing = empty("There are no cages. Add a [cage NAME] section to the configuration.");
  /** Tiles are kept, so that a click or the focus outlasts an update. @type {Map<string, HTMLElement>} */
  const tiles = new Map();
  const update = () => {
    const cages = allCages();
    nothing.hidden = cages.length > 0;
    for (const [name, tile] of tiles) tile.hidden = !cages.some((cage) => cage.cage === name);
    for (const cage of cages) {
      const tile =
        tiles.get(cage.cage) ??
        grid.appendChild(element("a", { href: address("live", { cage: cage.cage }) }));
      tiles.set(cage.cage, tile);
      tile.className = `card tile${isSick(cage) ? " sick" : ""}`;
      tile.style.order = isSick(cage) ? "-1" : "0";
      tile.replaceChildren(...tileContent(cage));
    }
  };
  root.append(grid, nothing);
  update();
  model.changes.addEventListener("cages", update, { signal });
  const recount = coalesced(() => refreshStored().then(update));
  model.changes.addEventListener("dictionary", recount, { signal });
  recount();
}
