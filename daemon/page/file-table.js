// The table in which each file of a result gets its animal, its group and any other key.
import { ask } from "./api.js";
import {
  address,
  attempt,
  button,
  coalesced,
  duration,
  element,
  labelled,
  notify,
  row,
} from "./dom.js";
import { model } from "./model.js";
import { checkedShare, fetchRecordings, recordingTitle } from "./recordings.js";
import { noteInAddress } from "./view-state.js";

const USUAL_KEYS = ["animal", "group"];
const MAX_SHOWN_FILES = 300;
const ROWS_PER_REQUEST = 50;
/** Another tab's keys are fetched so often for each thousand files, and when this tab is entered. */
const REFRESH_MS = 3000;

/** @typedef {{recording: Recording, metadata: Record<string, string>}} KeyChange */

/** It follows the daemon's rule, so that "Animal ID" is one column with "animal_id". @param {string} text */
const keyOf = (text) =>
  text
    .replace(/[A-Z]/g, (letter) => letter.toLowerCase())
    .replace(/[^a-z0-9\u0080-\uffff]+/g, "_")
    .replace(/^_|_$/g, "")
    .replace(/^\d/, "_$&");

/** @param {string[]} paths */
function sharedFolder(paths) {
  const parts = (paths[0] ?? "").split(/(?<=\/)/).slice(0, -1);
  while (!paths.every((path) => path.startsWith(parts.join("")))) parts.pop();
  return parts.join("");
}

/** It tells with "saved" that the keys have changed. */
export class FileTable extends EventTarget {
  table = element("table", { className: "plain files" });
  status = element("span", { role: "status", className: "faint" });
  search = element("input", { ariaLabel: "Files whose name has", size: 12 });
  /** These are the files that the search leaves, of which the first are shown. @type {Recording[]} */
  listed = [];
  /** They are by row and column. @type {HTMLInputElement[][]} */
  fields = [];
  /** It ends once all that was typed is saved. @type {Promise<unknown>} */
  saving = Promise.resolve();
  /** Each of these takes back one thing that the user did. @type {KeyChange[][]} */
  reversals = [];

  /**
   * @param {Recording[]} recordings
   * @param {boolean} isEditable
   * @param {URLSearchParams} query
   * @param {AbortSignal} signal
   */
  constructor(recordings, isEditable, query, signal) {
    super();
    this.recordings = recordings;
    this.isEditable = isEditable;
    /** The folders that all files share are left out of their names. */
    this.sharedLength = sharedFolder(recordings.map(({ file }) => file ?? "")).length;
    const known = recordings.flatMap(({ metadata }) => Object.keys(metadata));
    const hasKeys = known.length > 0;
    this.keys = isEditable
      ? [...new Set(hasKeys ? known : USUAL_KEYS)].filter((key) => key !== "start")
      : [];
    this.search.value = query.get("files") ?? "";
    this.search.oninput = () => {
      noteInAddress({ files: this.search.value }, signal);
      this.draw();
    };
    const newKey = element("input", {
      ariaLabel: "New column",
      placeholder: "such as litter",
      size: 12,
    });
    const adding = button("Add column", () => {
      this.addKey(keyOf(newKey.value));
      newKey.value = "";
    });
    const undoing = button("Undo", () => this.undo());
    const refresh = coalesced(async () => model.isConnected && !document.hidden && this.refresh());
    const timer = setInterval(refresh, REFRESH_MS * Math.ceil(recordings.length / 1000 || 1));
    signal.addEventListener("abort", () => clearInterval(timer));
    window.addEventListener("focus", refresh, { signal });
    newKey.onkeydown = ({ key }) => void (key === "Enter" && adding.click());
    this.parts = [
      row(
        labelled("Files whose name has", this.search),
        ...(isEditable ? [newKey, adding, undoing] : []),
        this.status,
      ),
      element("div", { className: "scroll" }, this.table),
    ];
    this.draw();
  }

  /** @param {Recording} recording */
  titleOf(recording) {
    return recordingTitle({ ...recording, file: recording.file?.slice(this.sharedLength) ?? null });
  }

  /** @param {string} key */
  addKey(key) {
    if (!key) throw new Error("Type the new column's name first, such as genotype or litter.");
    if (["file", "channel", "start"].includes(key))
      throw new Error(`A column cannot be called ${key} here.`);
    if (!this.keys.includes(key)) this.keys.push(key);
    this.draw();
    this.fields[0]?.[this.keys.indexOf(key)].focus();
  }

  draw() {
    const wanted = this.search.value.trim().toLowerCase();
    this.listed = this.recordings.filter((own) => this.titleOf(own).toLowerCase().includes(wanted));
    const shown = this.listed.slice(0, MAX_SHOWN_FILES);
    this.fields = shown.map((recording, line) =>
      this.keys.map((_, column) => this.field(recording, line, column)),
    );
    const headings = ["file", "length", "checked", ...this.keys].map((title) =>
      element("th", {}, title),
    );
    const lines = shown.map((own, line) => {
      const link = element(
        "a",
        { href: address("proofread", { recording: own.recording }), tabIndex: -1 },
        this.titleOf(own),
      );
      const cells = [link, duration(own.length_s), checkedShare(own), ...this.fields[line]];
      return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
    });
    this.table.replaceChildren(
      element("thead", {}, element("tr", {}, ...headings)),
      element("tbody", {}, ...lines),
    );
    const cut = this.listed.length > shown.length ? `; the first ${shown.length} are shown` : "";
    this.status.textContent = `${this.listed.length} of ${this.recordings.length} files${cut}`;
  }

  /**
   * @param {Recording} recording
   * @param {number} line
   * @param {number} column
   */
  field(recording, line, column) {
    const key = this.keys[column];
    const field = element("input", {
      className: "saves",
      ariaLabel: `${key} of ${this.titleOf(recording)}`,
      value: recording.metadata[key] ?? "",
      size: 6,
    });
    field.onblur = () => this.set(line, column, [[field.value]]);
    field.onpaste = (event) => {
      const text = event.clipboardData?.getData("text/plain").replace(/[\r\n]+$/, "") ?? "";
      if (!/[\t\r\n]/.test(text)) return;
      event.preventDefault();
      attempt(() => this.paste(line, column, d3.tsvParseRows(text)));
    };
    field.onkeydown = (event) => {
      const shortcut = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
      // The browser's own undo would reach into cells that are saved.
      if (shortcut === "z") {
        event.preventDefault();
        const saved = recording.metadata[key] ?? "";
        return void (field.value.trim() === saved
          ? attempt(() => this.undo())
          : (field.value = saved));
      }
      const fillsDown = shortcut === "d";
      const steps = { Enter: 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!fillsDown && !steps) return;
      event.preventDefault();
      if (fillsDown)
        return this.set(
          line,
          column,
          this.listed.slice(line).map(() => [field.value]),
        );
      this.set(line, column, [[field.value]]);
      const next = this.fields[line + Number(steps)]?.[column];
      next?.focus();
      next?.select();
    };
    return field;
  }

  /**
   * Takes cells from a spreadsheet. Rows that do not fit would give files the wrong keys.
   * @param {number} line
   * @param {number} column
   * @param {string[][]} cells
   */
  paste(line, column, cells) {
    const hasHeading = keyOf(cells[0][0]) === this.keys[column];
    const rows = hasHeading ? cells.slice(1) : cells;
    const width = Math.max(...rows.map(({ length }) => length));
    if (line + rows.length > this.listed.length || column + width > this.keys.length)
      throw new Error(
        `${rows.length} rows of ${width} do not fit from this cell on, so nothing was pasted.`,
      );
    this.set(line, column, rows);
  }

  /**
   * Shows these cells from this place on, and saves those that differ.
   * @param {number} line
   * @param {number} column
   * @param {string[][]} rows
   */
  set(line, column, rows) {
    const changes = rows.flatMap((cells, down) => {
      const recording = this.listed[line + down];
      const differing = cells
        .map((text, across) => [this.keys[column + across], text.trim()])
        .filter(([key, text]) => text !== (recording.metadata[key] ?? ""));
      return differing.length ? [{ recording, metadata: Object.fromEntries(differing) }] : [];
    });
    if (changes.length) this.reversals.push(this.change(changes));
  }

  undo() {
    const reversal = this.reversals.pop();
    if (!reversal) throw new Error("There is nothing to undo in this table.");
    this.change(reversal);
  }

  /**
   * Shows and saves the changes. It begins at once, since the page may be closing.
   * @param {KeyChange[]} changes
   * @returns {KeyChange[]} those that would take them back
   */
  change(changes) {
    const reversal = changes.map(({ recording, metadata }) => ({
      recording,
      metadata: Object.fromEntries(
        Object.keys(metadata).map((key) => [key, recording.metadata[key] ?? ""]),
      ),
    }));
    this.show(changes);
    const saved = this.save(changes, reversal).catch(notify);
    this.saving = Promise.all([this.saving, saved]);
    return reversal;
  }

  /**
   * @param {KeyChange[]} changes
   * @param {KeyChange[]} reversal is shown for those that cannot be saved
   */
  async save(changes, reversal) {
    for (let first = 0; first < changes.length; first += ROWS_PER_REQUEST) {
      const recordings = changes
        .slice(first, first + ROWS_PER_REQUEST)
        .map(({ recording, metadata }) => ({ recording: recording.recording, metadata }));
      await ask("set_keys", { recordings }).catch((error) => {
        this.show(reversal.slice(first));
        throw error;
      });
    }
    this.status.textContent = `Saved for ${changes.length} file${changes.length > 1 ? "s" : ""}.`;
    this.dispatchEvent(new Event("saved"));
  }

  /** @param {KeyChange[]} changes */
  show(changes) {
    const lines = new Map(this.fields.map((fields, line) => [this.listed[line], fields]));
    for (const { recording, metadata } of changes)
      for (const [key, value] of Object.entries(metadata)) {
        recording.metadata[key] = value;
        const field = lines.get(recording)?.[this.keys.indexOf(key)];
        if (field) field.value = value;
      }
  }

  /** Takes the keys that were set elsewhere, but for a cell that is being typed in. */
  async refresh() {
    const { saving } = this;
    await saving;
    const stored = await fetchRecordings();
    const focused = /** @type {HTMLInputElement} */ (document.activeElement);
    if (saving !== this.saving || !this.isEditable) return;
    const line = this.fields.findIndex((fields) => fields.includes(focused));
    const typedKey = this.keys[this.fields[line]?.indexOf(focused)];
    const isTyped = line >= 0 && focused.value !== (this.listed[line].metadata[typedKey] ?? "");
    const changes = this.recordings.map((recording) => {
      const now = stored.get(recording.recording)?.metadata ?? {};
      const differing = Object.keys({ ...recording.metadata, ...now })
        .filter((key) => (now[key] ?? "") !== (recording.metadata[key] ?? ""))
        .filter((key) => !(isTyped && recording === this.listed[line] && key === typedKey));
      return {
        recording,
        metadata: Object.fromEntries(differing.map((key) => [key, now[key] ?? ""])),
      };
    });
    this.show(changes);
    const keys = [
      ...new Set([
        ...this.keys,
        ...this.recordings.flatMap(({ metadata }) => Object.keys(metadata)),
      ]),
    ].filter((key) => key !== "start");
    if (line >= 0 || keys.length === this.keys.length) return;
    this.keys = keys;
    this.draw();
    this.dispatchEvent(new Event("saved"));
  }
}
