// Stored calls, the newest first, to be gone through with the keyboard.
import { ask } from "./api.js";
import { CallPanel } from "./call-panel.js";
import {
  amendAddress,
  attempt,
  button,
  element,
  empty,
  labelled,
  localTime,
  row,
  select,
} from "./dom.js";
import { allCages, cageOptions, model, typeChip, typeOptions } from "./model.js";

const PAGE_CALLS = 50;
const HEADINGS = ["call", "cage", "time", "type", "ms", "kHz", "SNR, dB"];
const KEYS = [
  ["↑ ↓", "choose"],
  ["space", "play"],
  ["a", "accept"],
  ["r", "reject"],
];

/** @param {CallEvent} call */
function cellsOf(call) {
  const numbers = [
    call.duration_ms.toFixed(0),
    (call.mean_hz / 1e3).toFixed(1),
    call.snr_db.toFixed(0),
  ];
  const cells = [
    String(call.call),
    call.cage,
    localTime(call.time),
    typeChip(call.dictionary, call.label),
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

/** @param {URLSearchParams} query */
function filters(query) {
  /** @type {(changes: Record<string, string>) => void} */
  const filter = (changes) => amendAddress({ ...changes, call: "" });
  /** @type {(title: string, key: string) => HTMLElement} */
  const time = (title, key) => {
    const input = element("input", { type: "datetime-local", value: query.get(key) ?? "" });
    input.onblur = () => input.value !== (query.get(key) ?? "") && filter({ [key]: input.value });
    return labelled(title, input);
  };
  return row(
    labelled(
      "Cage",
      select("Cage", [["", "all"], ...cageOptions()], query.get("cage") ?? "", (cage) =>
        filter({ cage, label: "", dictionary: "" }),
      ),
    ),
    labelled(
      "Type",
      select(
        "Type",
        [["", "all"], ...typeOptions(dictionaryOf(query))],
        query.get("label") ?? "",
        (label) => filter({ label }),
      ),
    ),
    time("From", "from"),
    time("To", "to"),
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
    from: given("from", utc),
    to: given("to", utc),
    next: given("call", (call) => Number(call) + 1),
  });
}

class CallList {
  chosen = 0;

  /**
   * @param {CallEvent[]} calls
   * @param {AbortSignal} signal
   */
  constructor(calls, signal) {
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
    this.rows[index].replaceChildren(...cellsOf(this.calls[index]));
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
    [this.calls[index]] = (
      await ask("calls", { newest_first: true, next: call + 1, limit: 1 })
    ).calls;
    this.fill(index);
    if (this.chosen === index) await this.choose(index);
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
    };
    const isTyping = /** @type {Element} */ (event.target).closest("input, select");
    if (!actions[event.key] || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    attempt(actions[event.key]);
  }
}

/** @type {View} */
export async function showCalls(root, query, signal) {
  const page = await fetchPage(query);
  if (signal.aborted) return;
  root.append(filters(query));
  if (!page.calls.length) return root.append(empty("No stored call matches these filters."));
  const list = new CallList(page.calls, signal);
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
