// A hundred calls at once, of which any can be chosen, and rejected or named together.
import { ask, subscribe } from "./api.js";
import { CallFilters } from "./call-filters.js";
import { CallPanel } from "./call-panel.js";
import { reverse } from "./changes.js";
import {
  address,
  amendAddress,
  attempt,
  button,
  coalesced,
  dismissNotice,
  element,
  empty,
  labelledSelect,
  notify,
  row,
} from "./dom.js";
import { commandKey, isForControl, isHeld, keyHints } from "./keyboard.js";
import { model, typeColour, namesOfTypes } from "./model.js";
import { NAME_KEYS, NameKeys } from "./name-keys.js";
import { clamp, patchPicture } from "./plot.js";
import { proofreadAddress, recordingTitle, timeInFile } from "./recordings.js";
import { goToAddress, noteInAddress } from "./view-state.js";

const FIRST_PAGE = { after: "", back: "", chosen: "", at: "" };
/** @type {[string, string][]} */
const GRID_ORDERS = [
  ["type", "type, the typical first"],
  ["doubt", "doubt, the least sure first"],
];
const GRID_KEYS = [
  ["← → ↑ ↓", "move, and with Shift choose"],
  ["Enter", "choose or let go"],
  ["Ctrl+A", "all that count"],
  ["Esc", "none"],
  ["space", "play"],
  ["p", "proofread"],
  ["y", "redo"],
  ["PgUp PgDn", "pages"],
];
const GRID_HELP = "Click a call to choose it, drag over several, or Shift and click for a run.";

/** @typedef {Box & {patch: string, isGone?: boolean, isAccepted?: boolean}} Tile */

class Grid {
  /** These are indexes. @type {Set<number>} */
  chosen = new Set();
  /** The panel shows this one, and keys act on it while none is chosen. */
  current = 0;
  /** While the pointer is down, it chooses what it passes, or lets that go. @type {boolean | undefined} */
  painting;
  /** These calls have changed in the store. @type {Set<number>} */
  stale = new Set();
  status = element("span", { role: "status", className: "faint" });
  nameField = element("input", {
    ariaLabel: "Name of the chosen calls",
    placeholder: "name",
    size: 8,
  });
  reloadStale = coalesced(() => this.reload());
  /** @type {Promise<unknown>} */
  queue = Promise.resolve();

  /**
   * @param {Tile[]} tiles
   * @param {Map<number, Recording>} recordings
   * @param {AbortSignal} signal
   */
  constructor(tiles, recordings, signal) {
    this.tiles = tiles;
    this.recordings = recordings;
    this.signal = signal;
    this.panel = new CallPanel("Choose a call.", (call) => this.origin(call), signal);
    this.names = new NameKeys(
      namesOfTypes([...new Set(tiles.map((tile) => this.dictionaryOf(tile)))]),
    );
    this.cells = tiles.map((tile, index) => {
      const cell = element("div", { role: "option" }, patchPicture(tile.patch), element("small"));
      cell.onpointerdown = (pointer) => this.pressPointer(pointer, index);
      cell.onpointerenter = ({ buttons }) => buttons === 1 && this.paint(index);
      return cell;
    });
    this.root = element(
      "div",
      {
        className: "scroll grid",
        role: "listbox",
        ariaLabel: "Calls",
        ariaMultiSelectable: "true",
        tabIndex: 0,
      },
      ...this.cells,
    );
    window.addEventListener("pointerup", () => (this.painting = undefined), { signal });
    this.nameField.onkeydown = ({ key }) => {
      if (key === "Enter") this.correct("name", this.nameField.value.trim());
      if (key === "Enter" || key === "Escape") this.root.focus();
    };
    tiles.forEach((_, index) => this.fill(index));
  }

  /** @param {CallEvent} call */
  origin(call) {
    const recording = this.recordings.get(call.recording);
    const words = [
      recording && recordingTitle(recording),
      recording?.metadata.animal,
      timeInFile(call.onset_s),
    ];
    return element(
      "a",
      { className: "place", href: proofreadAddress(call) },
      words.filter(Boolean).join(", "),
    );
  }

  /** @param {Tile} tile */
  dictionaryOf(tile) {
    return this.recordings.get(tile.recording)?.dictionary ?? null;
  }

  /** @param {number} index */
  fill(index) {
    const [tile, cell] = [this.tiles[index], this.cells[index]];
    const mark =
      tile.rejected || tile.isGone ? "✕ " : tile.isAccepted ? "✓ " : tile.doubt ? "? " : "";
    const title = tile.isGone ? "deleted" : String(tile.name ?? tile.label ?? "");
    const lengthMs = (1e3 * (tile.offset_s - tile.onset_s)).toFixed(0);
    cell.lastElementChild?.replaceChildren(
      element("b", {}, mark, title),
      title.length > 2 ? "" : `${lengthMs} ms`,
    );
    cell.title = `call ${tile.call}: ${title}, ${lengthMs} ms`;
    cell.classList.toggle("rejected", tile.rejected || Boolean(tile.isGone));
    cell.style.setProperty("--colour", typeColour(this.dictionaryOf(tile), tile.label));
  }

  /** @param {number} current */
  show(current) {
    this.current = clamp(current, 0, this.tiles.length - 1);
    this.cells.forEach((cell, index) => {
      cell.ariaSelected = String(this.chosen.has(index));
      cell.classList.toggle("current", index === this.current);
    });
    this.cells[this.current].scrollIntoView({ block: "nearest" });
    this.status.textContent = `${this.chosen.size} of ${this.tiles.length} chosen`;
    const at = this.tiles[this.current].call;
    const chosen = [...this.chosen].map((index) => this.tiles[index].call).join(" ");
    noteInAddress({ at, chosen }, this.signal);
    if (this.panel.wanted !== at) attempt(() => this.panel.show(at));
  }

  /** @param {number} index is chosen, with all between it and the current one */
  chooseUpTo(index) {
    const last = clamp(index, 0, this.tiles.length - 1);
    for (let i = Math.min(last, this.current); i <= Math.max(last, this.current); i++)
      this.chosen.add(i);
    this.show(last);
  }

  /** @param {number} index */
  paint(index) {
    if (this.painting === undefined) return;
    if (this.painting) this.chosen.add(index);
    else this.chosen.delete(index);
    this.show(index);
  }

  /**
   * @param {PointerEvent} pointer
   * @param {number} index
   */
  pressPointer(pointer, index) {
    if (pointer.button) return;
    if (pointer.shiftKey) return this.chooseUpTo(index);
    this.painting = !this.chosen.has(index);
    this.paint(index);
  }

  /** @param {() => unknown} action runs after all before it */
  inTurn(action) {
    this.queue = this.queue.then(action).catch(notify);
  }

  /**
   * @param {"reject" | "accept" | "name"} action
   * @param {string} [name]
   */
  correct(action, name) {
    const indexes = this.chosen.size ? [...this.chosen] : [this.current];
    const tiles = indexes.map((index) => this.tiles[index]).filter(({ isGone }) => !isGone);
    const wasAlone = !this.chosen.size;
    this.chosen.clear();
    this.show(this.current + Number(wasAlone));
    this.inTurn(async () => {
      if (!tiles.length) throw new Error("That call has been deleted.");
      await ask("correct", { action, name, calls: tiles.map(({ call }) => call) });
      for (const tile of tiles)
        tile.isAccepted = action === "accept" || (tile.isAccepted && action === "name");
      this.names.offer(name ?? "");
      notify(
        `Done: ${action} ${tiles.length} call${tiles.length > 1 ? "s" : ""}${name ? ` "${name}"` : ""}`,
      );
      this.follow(tiles.map(({ call }) => call));
    });
  }

  /** @param {"undo" | "redo"} type */
  reverse(type) {
    this.inTurn(async () => {
      const [change, status] = await reverse(type, {});
      if (change.action === "accept") for (const tile of this.tiles) tile.isAccepted = false;
      notify(status);
      this.follow(this.tiles.map(({ call }) => call));
    });
  }

  /**
   * Calls keep their places when they change, so that the user need not look through them again.
   * @param {number[]} calls
   */
  follow(calls) {
    for (const call of calls) this.stale.add(call);
    this.reloadStale();
  }

  async reload() {
    for (const [index, tile] of this.tiles.entries()) {
      if (this.signal.aborted || !this.stale.delete(tile.call)) continue;
      const reply = await ask("get_call", { call: tile.call }).catch((error) =>
        error.cause === "unknown_call" ? undefined : Promise.reject(error),
      );
      const { label = null, name = null, rejected = false } = reply?.call ?? {};
      Object.assign(tile, {
        label,
        name,
        rejected,
        isGone: !reply,
        doubt: name ? null : tile.doubt,
      });
      this.fill(index);
      if (index === this.current) await this.panel.show(tile.call);
    }
  }

  showLike() {
    amendAddress({ ...FIRST_PAGE, order: "likeness", like: String(this.tiles[this.current].call) });
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Record<string, (() => void) | undefined>} pageKeys
   */
  press(event, pageKeys) {
    const columns = this.cells.filter(
      ({ offsetTop }) => offsetTop === this.cells[0].offsetTop,
    ).length;
    const move = (/** @type {number} */ steps) => () =>
      event.shiftKey ? this.chooseUpTo(this.current + steps) : this.show(this.current + steps);
    const choose = (/** @type {number[]} */ indexes) => {
      this.chosen = new Set(indexes);
      this.show(this.current);
    };
    const counted = [...this.tiles.keys()].filter(
      (i) => !this.tiles[i].rejected && !this.tiles[i].isGone,
    );
    /** @type {Record<string, (() => unknown) | undefined>} */
    const actions =
      event.ctrlKey || event.metaKey
        ? { a: () => choose(counted), z: () => this.reverse("undo") }
        : {
            ...pageKeys,
            ...Object.fromEntries(
              NAME_KEYS.map((key) => [key, () => this.correct("name", this.names.nameOn(key))]),
            ),
            ArrowLeft: move(-1),
            ArrowRight: move(1),
            ArrowUp: move(-columns),
            ArrowDown: move(columns),
            Enter: () =>
              choose(
                this.chosen.delete(this.current)
                  ? [...this.chosen]
                  : [...this.chosen, this.current],
              ),
            Escape: () => choose([]),
            " ": () => this.panel.play(),
            r: () => this.correct("reject"),
            a: () => this.correct("accept"),
            n: () => this.beginNaming(),
            l: () => this.showLike(),
            p: () => goToAddress(proofreadAddress(this.tiles[this.current])),
            z: () => this.reverse("undo"),
            y: () => this.reverse("redo"),
          };
    const key = commandKey(event);
    const isOnButton =
      key === "Enter" && /** @type {Element} */ (event.target).closest("a, button");
    if (!actions[key] || isForControl(event) || isOnButton || event.altKey) return;
    event.preventDefault();
    if (isHeld(event) && !key.startsWith("Arrow")) return;
    dismissNotice();
    try {
      actions[key]();
    } catch (error) {
      notify(error);
    }
  }

  beginNaming() {
    this.nameField.focus();
    this.nameField.select();
  }

  buttons() {
    /** @type {(title: string, key: string, action: () => unknown) => HTMLElement} */
    const keyed = (title, key, action) => {
      const made = button(`${title} `, action);
      made.append(element("kbd", {}, key));
      return made;
    };
    const name = () => this.nameField.value.trim();
    return [
      keyed("Reject", "r", () => this.correct("reject")),
      keyed("Accept", "a", () => this.correct("accept")),
      this.nameField,
      keyed("Name", "n", () => (name() ? this.correct("name", name()) : this.beginNaming())),
      keyed("Like this", "l", () => this.showLike()),
      keyed("Undo", "z", () => this.reverse("undo")),
    ];
  }
}

/**
 * The address lists where each earlier page began, which is the way back.
 * @param {URLSearchParams} query
 * @param {number[] | null} after where the next page begins
 */
function pageKeysOf(query, after) {
  const back = query.get("back")?.split(" ") ?? [];
  const turn = (/** @type {string} */ start, /** @type {string[]} */ earlier) => () =>
    amendAddress({ ...FIRST_PAGE, after: start.replace(/^-$/, ""), back: earlier.join(" ") });
  return {
    PageUp: back.length ? turn(back.at(-1) ?? "", back.slice(0, -1)) : undefined,
    PageDown: after ? turn(after.join(), [...back, query.get("after") || "-"]) : undefined,
  };
}

/** @type {View} */
export async function showGrid(root, query, signal) {
  const filters = await CallFilters.load(query);
  const like =
    query.get("order") === "likeness" ? Number(query.get("like")) || undefined : undefined;
  const order = like ? "likeness" : query.get("order") === "doubt" ? "doubt" : "type";
  const after = query.get("after")?.split(",").map(Number);
  let fault = filters.fault();
  /** @type {{boxes: Tile[], after: number[] | null} | undefined} */
  const page = fault
    ? undefined
    : await ask("grid", { ...filters.fields(), order, like, after }).catch((error) => {
        if (error.cause !== "unknown_call") throw error;
        fault = `Call ${like} has been corrected or deleted; choose another order.`;
      });
  if (signal.aborted) return;
  // The calls of a later page may all have been judged, or have got other types.
  if (after && page && !page.boxes.length)
    return location.replace(
      address("grid", { ...Object.fromEntries(query), ...FIRST_PAGE, order }),
    );
  noteInAddress({ order }, signal);
  const controls = filters.controls(FIRST_PAGE, signal);
  const orders = GRID_ORDERS.concat(like ? [["likeness", `likeness to call ${like}`]] : []);
  controls.prepend(
    labelledSelect("Order by", orders, order, (value) =>
      amendAddress({ ...FIRST_PAGE, order: value, like: "" }),
    ),
  );
  root.className = "fitted";
  root.append(controls);
  const lack = order === "doubt" ? "No call that matches these filters is left to judge." : "";
  if (!page?.boxes.length)
    return root.append(empty(fault || lack || "No stored call matches these filters."));

  const grid = new Grid(page.boxes, filters.recordings, signal);
  const pageKeys = pageKeysOf(query, page.after);
  const turns = [pageKeys.PageUp, pageKeys.PageDown].map((turn, i) =>
    Object.assign(
      button(i ? "Next page" : "Back", () => turn?.()),
      { disabled: !turn },
    ),
  );
  root.append(
    element(
      "div",
      { className: "columns" },
      element(
        "section",
        { className: "card grows" },
        grid.root,
        row(...grid.buttons(), ...turns, grid.status),
      ),
      element(
        "div",
        { className: "stack" },
        grid.panel.root,
        grid.names.root,
        element(
          "section",
          { className: "card row keys" },
          ...keyHints(GRID_KEYS),
          element("small", {}, GRID_HELP),
        ),
      ),
    ),
  );
  const indexOf = (/** @type {string | null} */ call) =>
    page.boxes.findIndex((box) => box.call === Number(call));
  grid.chosen = new Set(
    query
      .get("chosen")
      ?.split(" ")
      .map(indexOf)
      .filter((index) => index >= 0),
  );
  grid.show(indexOf(query.get("at")));
  document.addEventListener("keydown", (event) => grid.press(event, pageKeys), { signal });
  subscribe(
    { topics: ["correction"] },
    (event) =>
      event.type === "correction" &&
      grid.follow([...event.added, ...event.removed, ...event.changed]),
    signal,
  );
  model.changes.addEventListener(
    "dictionary",
    () => grid.follow(page.boxes.map(({ call }) => call)),
    { signal },
  );
}
