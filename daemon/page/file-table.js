// The table in which each file of a result gets its animal, its group and any other key.
import { ask } from "./api.js";
import { address, attempt, button, duration, element, labelled, notify, row } from "./dom.js";
import { checkedShare, recordingTitle } from "./recordings.js";
import { noteInAddress } from "./view-state.js";

const USUAL_KEYS = ["animal", "group"];
const MAX_SHOWN_FILES = 300;
const ROWS_PER_REQUEST = 50;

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

  /**
   * @param {Recording[]} recordings
   * @param {boolean} isEditable
   * @param {URLSearchParams} query
   * @param {AbortSignal} signal
   */
  constructor(recordings, isEditable, query, signal) {
    super();
    this.recordings = recordings;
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
    newKey.onkeydown = ({ key }) => void (key === "Enter" && adding.click());
    this.parts = [
      row(
        labelled("Files whose name has", this.search),
        ...(isEditable ? [newKey, adding] : []),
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
      size: 8,
    });
    field.onblur = () => this.set(line, column, [[field.value]]);
    field.onpaste = (event) => {
      const text = event.clipboardData?.getData("text/plain").replace(/[\r\n]+$/, "") ?? "";
      if (!/[\t\r\n]/.test(text)) return;
      event.preventDefault();
      attempt(() => this.paste(line, column, d3.tsvParseRows(text)));
    };
    field.onkeydown = (event) => {
      const fillsDown = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "d";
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
      const [metadata, before] = [Object.fromEntries(differing), { ...recording.metadata }];
      Object.assign(recording.metadata, metadata);
      return differing.length ? [{ recording, metadata, before }] : [];
    });
    if (!changes.length) return;
    this.showValues(line, rows.length);
    // It begins at once, since the page may be closing.
    const saved = this.save(changes).catch((error) => {
      this.showValues(line, rows.length);
      notify(error);
    });
    this.saving = Promise.all([this.saving, saved]);
  }

  /**
   * Those that cannot be saved get their earlier keys back.
   * @param {{recording: Recording, metadata: object, before: Record<string, string>}[]} changes
   */
  async save(changes) {
    for (let first = 0; first < changes.length; first += ROWS_PER_REQUEST) {
      const recordings = changes
        .slice(first, first + ROWS_PER_REQUEST)
        .map(({ recording, metadata }) => ({ recording: recording.recording, metadata }));
      await ask("set_keys", { recordings }).catch((error) => {
        for (const { recording, before } of changes.slice(first)) recording.metadata = before;
        throw error;
      });
    }
    this.status.textContent = `Saved for ${changes.length} file${changes.length > 1 ? "s" : ""}.`;
    this.dispatchEvent(new Event("saved"));
  }

  /**
   * @param {number} first
   * @param {number} count of lines
   */
  showValues(first, count) {
    this.fields
      .slice(first, first + count)
      .forEach((fields, down) =>
        fields.forEach(
          (field, column) =>
            (field.value = this.listed[first + down].metadata[this.keys[column]] ?? ""),
        ),
      );
  }
}
