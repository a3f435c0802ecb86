// Stored calls, the newest first, to be gone through with the keyboard.
import { ask, subscribe } from "./api.js";
import { CallFilters } from "./call-filters.js";
import { CallPanel } from "./call-panel.js";
import { reverse } from "./changes.js";
import {
  amendAddress,
  attempt,
  button,
  chooser,
  coalesced,
  editButton,
  element,
  empty,
  notify,
  row,
  showAgain,
} from "./dom.js";
import { commandKey, isForControl, isHeld, keyHints } from "./keyboard.js";
import { callChip, model, typeOptions } from "./model.js";
import {
  callTime,
  followRecordings,
  proofreadAddress,
  recordingTitle,
  timeInFile,
} from "./recordings.js";
import { goToAddress, noteInAddress } from "./view-state.js";

const PAGE_CALLS = 50;
const MAX_COUNTED_CALLS = 100000;
const MAX_HOLD_MS = 3000;
/** These take the address back to the first page. */
const NEWEST = { call: "", page: "", back: "", chosen: "" };
const HEADINGS = ["call", "file or cage", "time", "type", "at", "ms", "kHz", "SNR, dB"];
const KEYS = [
  ["↑ ↓", "choose"],
  ["space", "play"],
  ["a", "accept"],
  ["r", "reject"],
  ["p", "proofread"],
  ["z", "undo"],
  ["y", "redo"],
];

/**
 * @param {CallEvent} call
 * @param {Recording} [recording]
 */
function cellsOf(call, recording) {
  const place = recording?.file ? recordingTitle(recording) : call.cage;
  const numbers = [
    call.duration_ms.toFixed(0),
    (call.mean_hz / 1e3).toFixed(1),
    call.snr_db.toFixed(0),
  ];
  const cells = [
    String(call.call),
    element(
      "div",
      { title: place, className: "place" },
      recording?.file?.split("/").at(-1) ?? place,
    ),
    call.time_is_guess ? "" : callTime(call),
    callChip(call),
    // The key p follows this link, so Tab need not stop at each of fifty.
    element("a", { href: proofreadAddress(call), tabIndex: -1 }, timeInFile(call.onset_s)),
    ...numbers,
  ];
  return cells.map((cell) => element("td", {}, cell));
}

/**
 * Just these calls, whatever the filters. Those that are no longer stored are `missing`.
 * @param {string[]} numbers
 */
async function fetchListed(numbers) {
  const replies = await Promise.all(
    numbers.map((call) =>
      ask("get_call", { call: Number(call) }).catch((error) =>
        error.cause === "unknown_call" ? undefined : Promise.reject(error),
      ),
    ),
  );
  const calls = replies.flatMap((reply) => reply?.call ?? []);
  return { calls, count: calls.length, missing: numbers.filter((_, i) => !replies[i]) };
}

/**
 * One `call` in the address begins the page, and several are the whole of it. `page` is the first
 * call of a page that the user has turned to.
 * @param {CallFilters} filters
 * @returns {Promise<{calls: CallEvent[], count: number, next?: number, missing?: string[]}>}
 */
async function fetchCalls(filters) {
  const { query } = filters;
  if (filters.fault()) return { calls: [], count: 0 };
  const numbers = [...new Set(query.getAll("call").flatMap((list) => list.match(/\d+/g) ?? []))];
  if (numbers.length > 1) return fetchListed(numbers.slice(0, PAGE_CALLS));
  const next = Number(numbers[0] ?? query.get("page")) || undefined;
  const order = { by_time: true, newest_first: true, limit: PAGE_CALLS, count: true };
  const page = await ask("calls", { ...filters.fields(), ...order, next });
  // The page begins with another call if this one is gone, or does not match the filters.
  return numbers.length && page.calls[0]?.call !== next ? fetchListed(numbers) : page;
}

/** Keys that are pressed while the next page loads are kept for it. */
const held = { keys: /** @type {KeyboardEvent[]} */ ([]), until: new AbortController() };

/** @param {Record<string, string>} changes to the address */
function turnTo(changes) {
  const until = (held.until = new AbortController());
  setTimeout(() => until.abort(), MAX_HOLD_MS);
  held.keys = [];
  window.addEventListener(
    "keydown",
    (event) => {
      held.keys.push(event);
      event.stopPropagation();
      event.preventDefault();
    },
    { capture: true, signal: until.signal },
  );
  amendAddress(changes);
}

/** @param {CallList} list */
function pressHeldKeys(list) {
  const keys = held.until.signal.aborted ? [] : held.keys;
  held.until.abort();
  for (const event of keys)
    if (held.until.signal.aborted) list.press(event);
    else held.keys.push(event); // one of them has turned the page again
}

class CallList {
  chosen = 0;
  /** @type {{older?: () => void, newer?: () => void}} */
  turnPage = {};

  /**
   * @param {CallEvent[]} calls
   * @param {Map<number, Recording>} recordings
   * @param {AbortSignal} signal
   */
  constructor(calls, recordings, signal) {
    this.recordings = recordings;
    this.signal = signal;
    this.calls = calls;
    /** @type {HTMLElement[]} */
    this.rows = calls.map((_, i) =>
      element("tr", { onclick: () => attempt(() => this.choose(i)) }),
    );
    this.panel = new CallPanel("Choose a call.", (call) => this.controls(call), signal);
    calls.forEach((_, i) => this.fill(i));
  }

  /** @param {number} index */
  fill(index) {
    this.rows[index].className = this.calls[index].rejected ? "rejected" : "";
    this.rows[index].replaceChildren(
      ...cellsOf(this.calls[index], this.recordings.get(this.calls[index].recording)),
    );
  }

  /** The address then has the page too, which newer calls would otherwise push down. */
  noteChoice() {
    const [chosen, page] = [this.calls[this.chosen].call, this.calls[0].call];
    noteInAddress({ chosen, page }, this.signal);
  }

  /** @param {number} index */
  choose(index) {
    const shown = this.show(index);
    this.noteChoice();
    return shown;
  }

  /** @param {number} index */
  show(index) {
    this.chosen = Math.max(0, Math.min(this.calls.length - 1, index));
    this.rows.forEach((line, i) => (line.ariaSelected = String(i === this.chosen)));
    this.scrollToChosen();
    return this.panel.show(this.calls[this.chosen].call);
  }

  scrollToChosen() {
    this.rows[this.chosen].scrollIntoView({ block: "nearest" });
  }

  chooseNext() {
    return this.chosen + 1 < this.calls.length
      ? this.choose(this.chosen + 1)
      : this.turnPage.older?.();
  }

  /**
   * Moves on at once, so that keys pressed in quick succession each get a call of their own.
   * @param {string} action
   * @param {number} [target]
   */
  async edit(action, target) {
    const index = this.chosen;
    const { call } = this.calls[index];
    const moved = target ? this.choose(index) : this.chooseNext();
    await Promise.all([ask("edit", { action, call, target }), moved]);
    await this.reload(index);
  }

  /** @param {number} index */
  async reload(index) {
    this.calls[index] = (await ask("get_call", { call: this.calls[index].call })).call;
    this.fill(index);
    if (this.chosen === index) await this.show(index);
  }

  /** After the dictionary has changed. */
  async reloadAll() {
    for (const [index, { call }] of this.calls.entries()) {
      this.calls[index] = await ask("get_call", { call }).then(
        (reply) => reply.call,
        () => this.calls[index],
      );
      this.fill(index);
    }
  }

  /**
   * Follows a correction from any tab.
   * @param {Correction} correction
   */
  async follow({ recording, added, removed, changed }) {
    const isAffected =
      this.calls.some(({ call }) => removed.includes(call)) ||
      (added.length && this.calls.some((own) => own.recording === recording));
    if (isAffected) return showAgain();
    for (const [index, { call }] of this.calls.entries())
      if (changed.includes(call)) await this.reload(index);
  }

  /** @param {"undo" | "redo"} type */
  async reverse(type) {
    const [change, status] = await reverse(type, {});
    notify(status);
    const index = this.calls.findIndex(({ call }) => "call" in change && call === change.call);
    if (index >= 0) return this.reload(index);
    showAgain();
  }

  /** @param {CallEvent} call */
  controls(call) {
    const relabelling = chooser("Relabel", "Relabel as", (label) =>
      this.edit("relabel", Number(label)),
    );
    relabelling.offer(typeOptions(call.dictionary));
    return row(
      editButton("Accept", () => this.edit("accept")),
      editButton("Reject", () => this.edit("reject")),
      ...relabelling.parts,
    );
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    /** @type {Record<string, () => unknown>} */
    const actions = {
      ArrowDown: () => this.chooseNext(),
      ArrowUp: () => (this.chosen ? this.choose(this.chosen - 1) : this.turnPage.newer?.()),
      " ": () => this.panel.play(),
      a: () => this.edit("accept"),
      r: () => this.edit("reject"),
      p: () => {
        this.noteChoice();
        goToAddress(proofreadAddress(this.calls[this.chosen]));
      },
      z: () => this.reverse("undo"),
      y: () => this.reverse("redo"),
    };
    const key = commandKey(event);
    if (!actions[key] || isForControl(event) || event.ctrlKey || event.metaKey || event.altKey)
      return;
    event.preventDefault();
    if (isHeld(event) && !key.startsWith("Arrow")) return;
    const done = actions[key]();
    attempt(() => done);
  }
}

/** @type {View} */
export async function showCalls(root, query, signal) {
  const filters = await CallFilters.load(query);
  const { recordings } = filters;
  const page = await fetchCalls(filters);
  if (signal.aborted) return;
  followRecordings(recordings, signal);
  root.className = "fitted";
  root.append(filters.controls(NEWEST, signal));
  if (page.missing?.length)
    root.append(
      element(
        "p",
        { className: "alarm status" },
        `There is no call ${page.missing.join(" or ")} in the store.`,
      ),
    );
  if (!page.calls.length && page.missing) return;
  if (!page.calls.length)
    return root.append(empty(filters.fault() || "No stored call matches these filters."));
  const list = new CallList(page.calls, recordings, signal);
  const head = element(
    "thead",
    {},
    element("tr", {}, ...HEADINGS.map((heading) => element("th", {}, heading))),
  );
  const hasTimes = page.calls.some((call) => !call.time_is_guess);
  const table = element(
    "div",
    {
      className: `scroll calls${hasTimes ? "" : " timeless"}`,
      tabIndex: 0,
      role: "group",
      ariaLabel: "Calls",
    },
    element("table", {}, head, element("tbody", {}, ...list.rows)),
  );
  // The address lists the first call of each newer page, which is the way back.
  const back = query.get("back")?.split(" ") ?? [];
  const { turnPage } = list;
  const { next } = page;
  if (next)
    turnPage.older = () =>
      turnTo({ ...NEWEST, page: String(next), back: [...back, page.calls[0].call].join(" ") });
  if (back.length)
    turnPage.newer = () =>
      turnTo({
        ...NEWEST,
        page: back.at(-1) ?? "",
        back: back.slice(0, -1).join(" "),
        chosen: "last",
      });
  const newest = button("Newest", () =>
    /[?&](call|page)=/.test(location.hash) ? amendAddress(NEWEST) : showAgain(),
  );
  const [newer, older] = [turnPage.newer, turnPage.older].map((turn, i) =>
    Object.assign(
      button(i ? "Older" : "Newer", () => turn?.()),
      { disabled: !turn },
    ),
  );
  const nBefore = PAGE_CALLS * back.length;
  const count = element(
    "span",
    { className: "faint" },
    `${nBefore + 1} to ${nBefore + page.calls.length} of ${page.count < MAX_COUNTED_CALLS ? nBefore + page.count : `over ${MAX_COUNTED_CALLS}`}`,
  );
  model.changes.addEventListener(
    "dictionary",
    coalesced(() => list.reloadAll()),
    { signal },
  );
  subscribe(
    { topics: ["correction"] },
    (event) => event.type === "correction" && attempt(() => list.follow(event)),
    signal,
  );
  root.append(
    element(
      "div",
      { className: "columns" },
      element(
        "section",
        { className: "card grows" },
        table,
        row(newest, newer, older, count),
        element("div", { className: "row keys" }, ...keyHints(KEYS)),
      ),
      list.panel.root,
    ),
  );
  document.addEventListener("keydown", (event) => list.press(event), { signal });
  const chosen = query.get("chosen");
  const shown = list.show(
    chosen === "last" ? PAGE_CALLS : page.calls.findIndex(({ call }) => call === Number(chosen)),
  );
  pressHeldKeys(list);
  await shown;
  // The table can be scrolled only once it is on the page.
  requestAnimationFrame(() => chosen && list.scrollToChosen());
}
