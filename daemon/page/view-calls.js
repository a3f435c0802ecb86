// Stored calls, the newest first, to be gone through with the keyboard.
import { ask } from "./api.js";
import { CallPanel } from "./call-panel.js";
import { reverse } from "./changes.js";
import {
  address,
  amendAddress,
  attempt,
  button,
  chooser,
  coalesced,
  editButton,
  element,
  empty,
  labelled,
  notify,
  row,
  showAgain,
} from "./dom.js";
import { isForControl } from "./keyboard.js";
import {
  allCages,
  cageOptions,
  callChip,
  entryOf,
  followingSelect,
  model,
  typeOptions,
} from "./model.js";
import {
  callTime,
  fetchRecordings,
  followRecordings,
  recordingOptions,
  recordingTitle,
  timeInFile,
} from "./recordings.js";

const PAGE_CALLS = 50;
const MAX_COUNTED_CALLS = 100000;
const MAX_HOLD_MS = 3000;
const MAX_ENDED_LABELS = 1000;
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

/** @param {CallEvent} call */
const proofreadAddress = ({ recording, onset_s, call }) =>
  address("proofread", { recording, at: onset_s, call });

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
    callTime(call),
    callChip(call),
    // The key p follows this link, so Tab need not stop at each of fifty.
    element("a", { href: proofreadAddress(call), tabIndex: -1 }, timeInFile(call.onset_s)),
    ...numbers,
  ];
  return cells.map((cell) => element("td", {}, cell));
}

/**
 * The dictionary whose labels can be filtered by, if the address or the store leaves only one.
 * @param {URLSearchParams} query
 */
function dictionaryOf(query) {
  const ids = [...model.dictionaries.keys()];
  const own = allCages().find((cage) => cage.cage === query.get("cage"))?.dictionary;
  return own ?? query.get("dictionary") ?? (ids.length === 1 ? ids[0] : null);
}

/**
 * A time as it is typed, which is local, or as a link gives it, in UTC with a Z; NaN if it is none.
 * A date alone is the start of that day, or its end.
 * @param {string} text
 * @param {boolean} isEnd
 */
function typedTime(text, isEnd) {
  const [, date, time, zone = ""] =
    /^(\d{4}-\d\d-\d\d)(?:[ T]+(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)(Z)?)?$/.exec(text.trim()) ?? [];
  const exists = date && new Date(date).toJSON()?.startsWith(date); // 30 February would be in March
  return exists
    ? Date.parse(`${date}T${time?.replace(/^\d:/, "0$&") ?? (isEnd ? "24:00" : "00:00")}${zone}`)
    : NaN;
}

/**
 * A link's time is shown as it would be typed, since every other time on the page is local.
 * @param {string} text
 */
function asTyped(text) {
  const timeMs = text.endsWith("Z") ? typedTime(text, false) : NaN;
  if (Number.isNaN(timeMs)) return text;
  return d3.timeFormat("%Y-%m-%d %H:%M:%S")(new Date(timeMs)).replace(/:00$/, "");
}

/** @param {string} title of the field */
const wrongTimeText = (title) =>
  `${title} must be a real date, like 2026-01-05 or 2026-01-05 19:00.`;

/**
 * Old calls keep labels that have ended, until they are relabelled.
 * @param {string | null} dictionary
 * @returns {[string, string][]}
 */
function withEndedLabels(dictionary) {
  const current = typeOptions(dictionary);
  const labels = d3.range(Number(current.at(-1)?.[0] ?? 0), 0, -1).slice(0, MAX_ENDED_LABELS);
  const ended = labels.filter((/** @type {number} */ label) => !entryOf(dictionary, label));
  return [
    ...current,
    ...ended.map((/** @type {number} */ label) => [String(label), `${label} (ended)`]),
  ];
}

/**
 * Every key and value of the recordings and the trials.
 * @param {{metadata: Record<string, string>}[]} described
 * @returns {[string, string][]}
 */
function metadataOptions(described) {
  const pairs = described.flatMap(({ metadata }) => Object.entries(metadata));
  const options = new Map(
    pairs.map(([key, value]) => [JSON.stringify({ [key]: value }), `${key} = ${value}`]),
  );
  return [...options].sort((a, b) => a[1].localeCompare(b[1], [], { numeric: true }));
}

/**
 * @param {URLSearchParams} query
 * @param {Map<number, Recording>} recordings
 * @param {{metadata: Record<string, string>}[]} trials
 * @param {AbortSignal} signal
 */
function filters(query, recordings, trials, signal) {
  /** @type {(changes: Record<string, string>) => void} */
  const filter = (changes) => amendAddress({ ...changes, call: "", back: "", last: "" });
  /** @type {(title: string, key: string, options: () => [string, string][], resets?: object) => HTMLElement} */
  const choice = (title, key, options, resets) =>
    followingSelect(
      title,
      () => [["", "all"], ...options()],
      query.get(key) ?? "",
      (value) => filter({ [key]: value, ...resets }),
      signal,
    );
  /** @type {(title: string, key: string, type: string) => HTMLElement} */
  const field = (title, key, type) => {
    const shown = asTyped(query.get(key) ?? "");
    const input = element("input", {
      type,
      name: key,
      placeholder: type === "text" ? "2026-01-05 19:00" : "",
      size: 15,
      ariaLabel: title,
      value: shown,
    });
    input.onblur = () => {
      const isWrong = type === "text" && input.value && Number.isNaN(typedTime(input.value, false));
      input.ariaInvalid = isWrong ? "true" : null;
      if (isWrong) notify(new Error(wrongTimeText(title)));
      else if (input.value !== shown) filter({ [key]: input.value });
    };
    input.onkeydown = ({ key: pressed }) => void (pressed === "Enter" && input.blur());
    return labelled(title, input);
  };
  return element(
    "div",
    { className: "row filters" },
    choice("Cage", "cage", cageOptions, { label: "", dictionary: "" }),
    choice("File", "recording", () => recordingOptions(recordings.values())),
    choice("Metadata", "metadata", () => metadataOptions([...recordings.values(), ...trials])),
    choice("Type", "label", () => withEndedLabels(dictionaryOf(query))),
    choice("Outliers", "outlier", () => [
      ["true", "only"],
      ["false", "none"],
    ]),
    field("SNR from", "min_snr_db", "number"),
    field("SNR to", "max_snr_db", "number"),
    field("From", "from", "text"),
    field("To", "to", "text"),
  );
}

/** @param {URLSearchParams} query */
function fetchPage(query) {
  /** @type {(key: string, convert: (text: string) => unknown) => unknown} */
  const given = (key, convert) => (query.get(key) ? convert(query.get(key) ?? "") : undefined);

  return ask("calls", {
    newest_first: true,
    limit: PAGE_CALLS,
    count: true,
    cage: given("cage", String),
    label: given("label", Number),
    dictionary: given("label", () => dictionaryOf(query) ?? undefined),
    recording: given("recording", Number),
    metadata: given("metadata", JSON.parse),
    outlier: given("outlier", JSON.parse),
    min_snr_db: given("min_snr_db", Number),
    max_snr_db: given("max_snr_db", Number),
    from: given("from", (text) => new Date(typedTime(text, false))),
    to: given("to", (text) => new Date(typedTime(text, true))),
    next: given("call", (call) => Number(call) + 1),
  });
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
 * One `call` in the address begins the page, and several are the whole of it.
 * @param {URLSearchParams} query
 * @returns {Promise<{calls: CallEvent[], count: number, next?: number, missing?: string[]}>}
 */
async function fetchCalls(query) {
  if (wrongFilterText(query)) return { calls: [], count: 0 };
  const numbers = [...new Set(query.getAll("call").flatMap((list) => list.match(/\d+/g) ?? []))];
  if (numbers.length > 1) return fetchListed(numbers.slice(0, PAGE_CALLS));
  const page = await fetchPage(query);
  const isLinked = numbers.length && !query.has("back") && !query.has("last");
  // The page begins with an older call if this one is gone, or does not match the filters.
  return isLinked && page.calls[0]?.call !== Number(numbers[0]) ? fetchListed(numbers) : page;
}

/** @param {URLSearchParams} query */
function wrongFilterText(query) {
  const [from, to] = [query.get("from") ?? "", query.get("to") ?? ""];
  const [fromMs, toMs] = [typedTime(from, false), typedTime(to, true)];
  if (from && Number.isNaN(fromMs)) return wrongTimeText("From");
  if (to && Number.isNaN(toMs)) return wrongTimeText("To");
  return fromMs >= toMs ? "From must be earlier than To." : "";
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

  /** @param {number} index */
  choose(index) {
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
    if (this.chosen === index) await this.choose(index);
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

  /** @param {"undo" | "redo"} type */ async reverse(type) {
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
      p: () => (location.hash = proofreadAddress(this.calls[this.chosen])),
      z: () => this.reverse("undo"),
      y: () => this.reverse("redo"),
    };
    if (
      !actions[event.key] ||
      isForControl(event) ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey
    )
      return;
    event.preventDefault();
    const done = actions[event.key]();
    attempt(() => done);
  }
}

/** @type {View} */
export async function showCalls(root, query, signal) {
  const [page, recordings, { trials }] = await Promise.all([
    fetchCalls(query),
    fetchRecordings(),
    ask("trials"),
  ]);
  if (signal.aborted) return;
  followRecordings(recordings, signal);
  root.className = "fitted";
  root.append(filters(query, recordings, trials, signal));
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
    return root.append(empty(wrongFilterText(query) || "No stored call matches these filters."));
  const list = new CallList(page.calls, recordings, signal);
  const head = element(
    "thead",
    {},
    element("tr", {}, ...HEADINGS.map((heading) => element("th", {}, heading))),
  );
  const table = element(
    "div",
    { className: "scroll calls", tabIndex: 0, role: "group", ariaLabel: "Calls" },
    element("table", {}, head, element("tbody", {}, ...list.rows)),
  );
  // The address lists the first call of each newer page, which is the way back.
  const back = query.get("back")?.split(" ") ?? [];
  const { turnPage } = list;
  const { next } = page;
  if (next)
    turnPage.older = () =>
      turnTo({
        call: String(next - 1),
        back: [...back, page.calls[0].call].join(" "),
        last: "",
      });
  if (back.length)
    turnPage.newer = () =>
      turnTo({ call: back.at(-1) ?? "", back: back.slice(0, -1).join(" "), last: "1" });
  const newest = button("Newest", () =>
    query.has("call") ? amendAddress({ call: "", back: "", last: "" }) : showAgain(),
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
  const keys = KEYS.map(([key, action]) =>
    element("small", {}, element("kbd", {}, key), ` ${action}`),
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
        element("div", { className: "row keys" }, ...keys),
      ),
      list.panel.root,
    ),
  );
  document.addEventListener("keydown", (event) => list.press(event), { signal });
  const shown = list.choose(query.has("last") ? PAGE_CALLS : 0);
  pressHeldKeys(list);
  await shown;
  // The table can be scrolled only once it is on the page.
  requestAnimationFrame(() => query.has("last") && list.scrollToChosen());
}
