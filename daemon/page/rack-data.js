// The last days of the cages, and the words for them that the rack and the cage card share.
import { ask } from "./api.js";
import { address, coalesced, duration, element } from "./dom.js";
import { keepingFocus } from "./keyboard.js";
import { allCages, model } from "./model.js";

export const HOUR_MS = 3600e3;
const MIN_PAST_DAYS = 3;
const LASTING_FAULT_S = 30;
const MIN_REFRESH_MS = 3000;
/** A page that stays open keeps the daemon busy for at most this share of the time. */
const BUSY_SHARE = 0.03;
/** In these states calls are still heard, so the store cannot tell when they began. */
const HEARD_STATES = [
  "clipping",
  "overrun",
  "overloaded",
  "disk_slow",
  "disk_full",
  "disk_error",
  "output_failed",
  "type_missing",
];
export const NOTICE_TITLES = { silent: "silent", surge: "surge", new_type: "new type of call" };

/**
 * @param {{cage?: string, days: number, to?: string}} fields
 * @returns {Promise<Rack>}
 */
export const fetchRack = (fields) =>
  ask("rack", { ...fields, utc_offset_min: -new Date().getTimezoneOffset() });

/**
 * Runs the work again and again while there are live cages, and returns a way to run it at once.
 * @param {() => Promise<unknown>} work
 * @param {AbortSignal} signal
 */
export function keepFresh(work, signal) {
  let dueMs = performance.now() + MIN_REFRESH_MS;
  const refresh = coalesced(async () => {
    const beganMs = performance.now();
    dueMs = Infinity;
    await work().finally(() => {
      const takenMs = performance.now() - beganMs;
      dueMs = performance.now() + Math.max(MIN_REFRESH_MS, takenMs / BUSY_SHARE);
    });
  });
  const refreshIfDue = () =>
    model.isConnected && model.live.length && !document.hidden && performance.now() > dueMs
      ? refresh()
      : undefined;
  model.changes.addEventListener("cages", refreshIfDue, { signal });
  return refresh;
}

/**
 * @param {Rack} rack
 * @returns {RackCage[]}
 */
export function rackCages(rack) {
  const pasts = new Map(rack.rack.map((past) => [past.cage, past]));
  const standing = rack.notices.filter(({ until }) => !until || until > rack.to);
  const noticesOf = (/** @type {Cage} */ { cage }) => standing.filter((own) => own.cage === cage);
  const trials = new Map(rack.trials.filter(({ to }) => !to).map((trial) => [trial.cage, trial]));
  return allCages().map((cage) => ({
    cage,
    past: pasts.get(cage.cage),
    // A cage that has left the configuration needs no more looking after.
    notices: cage.state === "stored" && model.live.length ? [] : noticesOf(cage),
    trial: trials.get(cage.cage),
  }));
}

/** @param {Cage} cage */
export const isSick = (cage) => !["ok", "stored", "starting", "paused"].includes(cage.state);

/**
 * The daemon knows this since its own start. The store also knows of the time before that.
 * @param {RackCage} own
 */
export function unwellForS({ cage, past }) {
  const isDeaf = !HEARD_STATES.includes(cage.state);
  const times = [cage.unwell_since, isDeaf ? past?.heard_until : undefined];
  return (
    (model.nowMs - Math.min(model.nowMs, ...times.flatMap((t) => (t ? Date.parse(t) : [])))) / 1e3
  );
}

/**
 * A fault that soon passes by itself, as when a cage clips for a moment, moves nothing on the page.
 * @param {RackCage} own
 */
export function hasLastingFault(own) {
  const mayPass = [...HEARD_STATES, "masked"].includes(own.cage.state);
  return isSick(own.cage) && (!mayPass || unwellForS(own) >= LASTING_FAULT_S);
}

/** @param {string | number} time */
export const shortTime = (time) =>
  new Date(time).toLocaleString([], {
    weekday: "short",
    day: "numeric",
    month: "short",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  });

/** @param {number} number */
export const count = (number) => Math.round(number).toLocaleString();

/** @param {number} number */
export const callsText = (number) => `${count(number)} call${number === 1 ? "" : "s"}`;

/** @param {Cage} cage */
export const adviceText = ({ advice, detail }) => `${advice}${detail ? ` (${detail})` : ""}`;

/** @param {RackCage} own */
export function stateText(own) {
  const { state, paused_until: until } = own.cage;
  if (!model.isConnected) return "unknown";
  if (until)
    return `paused to ${d3.timeFormat(Date.parse(until) - model.nowMs < 24 * HOUR_MS ? "%H:%M" : "%d %b")(new Date(until))}`;
  return isSick(own.cage) ? `⚠ ${state.replaceAll("_", " ")}, ${duration(unwellForS(own))}` : state;
}

/**
 * The last day's calls as a multiple of the usual number, or NaN if there is none.
 * @param {CagePast} [past]
 */
export function timesUsual(past) {
  const day = past?.against_usual;
  return day && day.usual_calls >= 1 ? day.calls / day.usual_calls : NaN;
}

/** @param {CagePast} [past] */
export function usualText(past) {
  const factor = timesUsual(past);
  if (!isNaN(factor)) return `${factor.toFixed(factor < 0.1 ? 2 : 1)} × usual`;
  if (past?.against_usual) return "seldom calls";
  return (past?.past_days ?? 0) < MIN_PAST_DAYS ? "too little past" : "no usual rate";
}

/** @param {RackCage} own */
export function lastCallText({ cage, past }) {
  const time = cage.last_call ?? past?.last_call;
  return time ? `last call ${duration((model.nowMs - Date.parse(time)) / 1e3)} ago` : "no call yet";
}

/** @param {Trial} trial */
export const trialText = ({ name, metadata }) =>
  [name, ...Object.entries(metadata).map(([key, value]) => `${key} ${value}`)].join(", ");

/**
 * A notice's sentence, and a link to its examples.
 * @param {Notice} notice
 */
export function noticeBody({ cage, kind, text, examples }) {
  const href = address("calls", { cage, call: examples.join(",") });
  const link = element("a", { href }, kind === "silent" ? "Its last calls" : "Examples");
  return element("p", {}, `${text} `, examples.length ? link : "");
}

/**
 * Returns a function that builds the holder's content anew only when its gist has changed, since a
 * click or the focus on an element that is replaced would be lost.
 * @param {HTMLElement} holder
 */
export function redrawer(holder) {
  let shown = "";
  /**
   * @param {unknown} gist
   * @param {() => (Node | string)[]} build
   */
  return (gist, build) => {
    if (shown !== (shown = JSON.stringify(gist)))
      keepingFocus(() => holder.replaceChildren(...build()));
  };
}
