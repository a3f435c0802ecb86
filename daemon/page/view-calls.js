// Stored calls, the newest first, to be gone through with the keyboard.
import { ask } from "./api.js";
import { CallPanel } from "./call-panel.js";
import { reverse } from "./changes.js";
import {
  address,
  amendAddress,
  attempt,
  button,
  element,
  empty,
  labelled,
  localTime,
  notify,
  row,
  select,
} from "./dom.js";
import { allCages, cageOptions, callChip, model, typeOptions } from "./model.js";
import { fetchRecordings, recordingOptions, recordingTitle, timeInFile } from "./recordings.js";

const PAGE_CALLS = 50;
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
    localTime(call.time),
    callChip(call),
    element("a", { href: proofreadAddress(call) }, timeInFile(call.onset_s)),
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
 * @param {Recording[]} recordings
 * @param {{metadata: Record<string, string>}[]} trials
 */
function filters(query, recordings, trials) {
  /** @type {(changes: Record<string, string>) => void} */
  const filter = (changes) => amendAddress({ ...changes, call: "" });
  /** @type {(title: string, key: string, options: [string, string][]) => HTMLElement} */
  const choice = (title, key, options) =>
    labelled(
      title,
      select(title, [["", "all"], ...options], query.get(key) ?? "", (value) =>
        filter({ [key]: value }),
      ),
    );
  /** @type {(title: string, key: string, type: string) => HTMLElement} */
  const field = (title, key, type) => {
    const input = element("input", {
      type,
      name: key,
      ariaLabel: title,
      value: query.get(key) ?? "",
    });
    input.onblur = () => input.value !== (query.get(key) ?? "") && filter({ [key]: input.value });
    input.onkeydown = ({ key: pressed }) => void (pressed === "Enter" && input.blur());
    return labelled(title, input);
  };
  return row(
    labelled(
      "Cage",
      select("Cage", [["", "all"], ...cageOptions()], query.get("cage") ?? "", (cage) =>
        filter({ cage, label: "", dictionary: "" }),
      ),
    ),
    choice("File", "recording", recordingOptions(recordings)),
    choice("Metadata", "metadata", metadataOptions([...recordings, ...trials])),
    choice("Type", "label", typeOptions(dictionaryOf(query))),
    choice("Outliers", "outlier", [
      ["true", "only"],
      ["false", "none"],
    ]),
    field("SNR from", "min_snr_db", "number"),
    field("SNR to", "max_snr_db", "number"),
    field("From", "from", "datetime-local"),
    field("To", "to", "datetime-local"),
  );
}

/** @param {URLSearchParams} query */
function fetchPage(query) {
  /** @type {(key: string, convert: (text: string) => unknown) => unknown} */
  const given = (key, convert) => (query.get(key) ? convert(query.get(key) ?? "") : undefined);
  const utc = (/** @type {string} */ text) => new Date(text).toISOString();
  return ask("calls", {
    newest_first: true,
    limit: PAGE_CALLS,
    cage: given("cage", String),
    label: given("label", Number),
    dictionary: given("label", () => dictionaryOf(query) ?? undefined),
    recording: given("recording", Number),
    metadata: given("metadata", JSON.parse),
    outlier: given("outlier", JSON.parse),
    min_snr_db: given("min_snr_db", Number),
    max_snr_db: given("max_snr_db", Number),
    from: given("from", utc),
    to: given("to", utc),
    next: given("call", (call) => Number(call) + 1),
  });
}

class CallList {
  chosen = 0;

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
    this.rows[this.chosen].scrollIntoView({ block: "nearest" });
    return this.panel.show(this.calls[this.chosen].call);
  }

  /**
   * Moves on at once, so that keys pressed in quick succession each get a call of their own.
   * @param {string} action
   * @param {number} [target]
   */
  async edit(action, target) {
    const index = this.chosen;
    const { call } = this.calls[index];
    const moved = this.choose(target ? index : index + 1);
    await Promise.all([ask("edit", { action, call, target }), moved]);
    await this.reload(index);
  }

  /** @param {number} index */
  async reload(index) {
    this.calls[index] = (await ask("get_call", { call: this.calls[index].call })).call;
    this.fill(index);
    if (this.chosen === index) await this.choose(index);
  }

  /** @param {"undo" | "redo"} type */
  async reverse(type) {
    const [change, status] = await reverse(type, {});
    notify(status);
    const index = this.calls.findIndex(({ call }) => "call" in change && call === change.call);
    if (index >= 0) return this.reload(index);
    window.dispatchEvent(new Event("hashchange"));
  }

  /** @param {CallEvent} call */
  controls(call) {
    return row(
      button("Accept", () => this.edit("accept")),
      button("Reject", () => this.edit("reject")),
      select("Relabel", [["", "Relabel…"], ...typeOptions(call.dictionary)], "", (label) =>
        this.edit("relabel", Number(label)),
      ),
    );
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    /** @type {Record<string, () => unknown>} */
    const actions = {
      ArrowDown: () => this.choose(this.chosen + 1),
      ArrowUp: () => this.choose(this.chosen - 1),
      " ": () => this.panel.play(),
      a: () => this.edit("accept"),
      r: () => this.edit("reject"),
      p: () => (location.hash = proofreadAddress(this.calls[this.chosen])),
      z: () => this.reverse("undo"),
      y: () => this.reverse("redo"),
    };
    const isTyping = /** @type {Element} */ (event.target).closest("input, select");
    if (!actions[event.key] || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    attempt(actions[event.key]);
  }
}

/** @type {View} */
export async function showCalls(root, query, signal) {
  const [page, recordings, { trials }] = await Promise.all([
    fetchPage(query),
    fetchRecordings(),
    ask("trials"),
  ]);
  if (signal.aborted) return;
  root.append(filters(query, [...recordings.values()], trials));
  if (!page.calls.length) return root.append(empty("No stored call matches these filters."));
  const list = new CallList(page.calls, recordings, signal);
  const head = element(
    "thead",
    {},
    element("tr", {}, ...HEADINGS.map((heading) => element("th", {}, heading))),
  );
  const table = element(
    "div",
    { className: "scroll" },
    element("table", {}, head, element("tbody", {}, ...list.rows)),
  );
  const newest = button("Newest", () =>
    query.has("call") ? amendAddress({ call: "" }) : window.dispatchEvent(new Event("hashchange")),
  );
  const older = Object.assign(
    button("Older", () => amendAddress({ call: String(page.next - 1) })),
    { disabled: !page.next },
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
        { className: "card" },
        table,
        element("p", {}),
        row(newest, older, ...keys),
      ),
      list.panel.root,
    ),
  );
  document.addEventListener("keydown", (event) => list.press(event), { signal });
  await list.choose(0);
}
