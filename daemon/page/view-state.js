// Keeps a view's state in its address, so that a reload, Back and a shared link all show the same.
import { address } from "./dom.js";

/** Browsers refuse a page that rewrites its address much more often. */
const LEAST_INTERVAL_MS = 100;
/** A plain link to one of these goes back to where that view was left. */
const RESUMED_VIEWS = ["dictionary", "grid", "proofread", "study"];

/** @type {{from: string, to: string} | undefined} */
let unwritten;
let [writtenMs, writeTimer] = [-Infinity, 0];
let storageKey = "";
/** These are addresses, by view and cage. @type {Record<string, string>} */
let lastAddresses = {};

/**
 * @param {string} hash
 * @returns {[string, URLSearchParams]} the view and its query
 */
export function partsOf(hash) {
  const [view, search] = hash.slice(1).split("?");
  return [view, new URLSearchParams(search)];
}

function remember() {
  const [view, query] = partsOf(location.hash);
  if (!RESUMED_VIEWS.includes(view)) return;
  for (const cage of ["", query.get("cage") ?? ""])
    lastAddresses[`${view} ${cage}`] = location.hash;
  localStorage.setItem(storageKey, JSON.stringify(lastAddresses));
}

function write() {
  clearTimeout(writeTimer);
  if (unwritten?.from === location.hash && unwritten.to !== location.hash) {
    history.replaceState(null, "", unwritten.to);
    writtenMs = performance.now();
    remember();
  }
  unwritten = undefined;
}

/** The address of the view that is shown. It differs from the page's while the next is awaited. */
let shownHash = "";

/**
 * Changes these parts of the address, without building the view anew or adding to the history.
 * @param {Record<string, string | number>} changes
 * @param {AbortSignal} signal of the view
 */
export function noteInAddress(changes, signal) {
  if (signal.aborted || location.hash !== shownHash) return;
  const [view, query] = partsOf(unwritten?.to ?? location.hash);
  const to = address(view, { ...Object.fromEntries(query), ...changes });
  unwritten = { from: location.hash, to };
  clearTimeout(writeTimer);
  const waitMs = writtenMs + LEAST_INTERVAL_MS - performance.now();
  if (waitMs > 0) writeTimer = setTimeout(writeNow, waitMs);
  else writeNow();
}

function writeNow() {
  const isShown = location.hash === shownHash;
  write();
  if (isShown) shownHash = location.hash;
}

/**
 * Goes to another address, and leaves this one complete for Back.
 * @param {string} hash
 */
export function goToAddress(hash) {
  writeNow();
  location.hash = hash;
}

/** Returns the parts of the address whose view is to be built, once a plain link is resumed. */
export function arrive() {
  writeNow();
  const [view, query] = partsOf(location.hash);
  const last = lastAddresses[`${view} ${query.get("cage") ?? ""}`];
  if (last && [...query.keys()].every((key) => key === "cage"))
    history.replaceState(null, "", last);
  shownHash = location.hash;
  remember();
  return partsOf(shownHash);
}

/** @param {string} folder tells these results from others that the browser has seen here */
export function setUpViewState(folder) {
  storageKey = `addresses ${folder}`;
  lastAddresses = JSON.parse(localStorage.getItem(storageKey) ?? "{}");
  for (const type of ["click", "change", "focusout", "beforeunload"])
    window.addEventListener(type, writeNow, { capture: true });
  window.addEventListener("keydown", ({ repeat }) => repeat || writeNow(), { capture: true });
}

/** After a new analysis, the calls and types that these addresses name are others. */
export function forgetCallsAndTypes() {
  const kept = Object.entries(lastAddresses).filter(([key]) => /^(study|proofread) /.test(key));
  localStorage.setItem(storageKey, JSON.stringify((lastAddresses = Object.fromEntries(kept))));
}
