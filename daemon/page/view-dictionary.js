// The types of a dictionary, the most used first. It follows every edit and version, from any tab.
import { ask } from "./api.js";
import { reverse } from "./changes.js";
import { scatterChart, seriesBy } from "./charts.js";
import {
  address,
  amendAddress,
  card,
  coalesced,
  editButton,
  element,
  empty,
  notify,
  row,
  showAgain,
} from "./dom.js";
import { familyTree } from "./family-tree.js";
import { keepingFocus } from "./keyboard.js";
import {
  chosenCage,
  followingSelect,
  model,
  refreshTypes,
  typeColour,
  typeTitle,
} from "./model.js";
import { exampleLink, TypeCard } from "./type-card.js";
import { noteInAddress } from "./view-state.js";

/** @typedef {{call: number, label: number, x: number, y: number}} Point */

class DictionaryView {
  /** @type {Map<number, TypeCard>} */
  cards = new Map();
  /** @type {Gallery | undefined} */
  gallery;
  /** @type {Point[]} */
  points = [];
  /** What the gallery and the points were fetched for. */
  fetched = "";
  types = element("div", { className: "types" });
  remarks = element("span", { className: "faint" });
  scale = element("small");
  outliers = element("div", { className: "patches" });
  landscape = element("div", {}, empty("Working it out…"));
  tree = element("div");
  freezing = editButton("Freeze", async () => {
    await ask("edit", {
      dictionary: this.dictionary,
      action: this.shown().frozen ? "unfreeze" : "freeze",
    });
    await refreshTypes();
  });
  fetchPictures = coalesced(() => this.fetch());

  /** @param {string} dictionary */
  constructor(dictionary) {
    this.dictionary = dictionary;
  }

  shown() {
    return /** @type {DictionaryEvent} */ (model.dictionaries.get(this.dictionary));
  }

  async fetch() {
    const { version, entries, dictionary } = this.shown();
    const wanted = JSON.stringify([version, entries.map(({ label, calls }) => [label, calls])]);
    if (wanted === this.fetched) return;
    const gallery = (this.gallery = /** @type {Gallery} */ (await ask("gallery", { dictionary })));
    this.scale.textContent = `Each picture spans one call, and ${gallery.low_hz / 1e3} to ${gallery.high_hz / 1e3} kHz. The large one is the centroid; the examples run from typical to unusual.`;
    this.outliers.replaceChildren(
      ...(gallery.outliers.length ? gallery.outliers.map(exampleLink) : ["None."]),
    );
    this.update();
    this.points = (await ask("landscape", { dictionary })).points;
    this.fetched = wanted;
    this.update();
  }

  /** Cards keep their places, since one that moved under the pointer would be edited by mistake. */
  updateCards() {
    const { entries } = this.shown();
    for (const [label, own] of this.cards)
      if (!entries.some((entry) => entry.label === label)) {
        this.cards.delete(label);
        own.isNameUnsaved = false;
        own.root.remove();
      }
    const total = entries.reduce((sum, entry) => sum + entry.calls, 0);
    /** @type {HTMLElement | null} */
    let next = null;
    for (const entry of entries.toSorted((a, b) => a.calls - b.calls || b.label - a.label)) {
      const own = this.cards.get(entry.label) ?? new TypeCard(this.dictionary, entry);
      if (!this.cards.has(entry.label)) this.types.insertBefore(own.root, next);
      next = own.root;
      this.cards.set(entry.label, own);
      own.update(
        entry,
        entry.calls / total,
        this.gallery?.types.find((type) => type.label === entry.label),
      );
    }
  }

  update() {
    keepingFocus(() => this.redraw());
  }

  redraw() {
    const shown = this.shown();
    this.remarks.textContent = `version ${shown.version}${shown.provisional ? ", provisional" : ""}${shown.frozen ? ", frozen" : ""}`;
    this.freezing.textContent = shown.frozen ? "Unfreeze" : "Freeze";
    this.updateCards();
    if (this.gallery) this.tree.replaceChildren(familyTree(this.gallery.lineage, shown));
    const series = seriesBy((/** @type {number} */ label) => ({
      name: typeTitle(this.dictionary, label),
      colour: typeColour(this.dictionary, label),
    }));
    const points = this.points.map((point) => ({ ...point, series: series(point.label) }));
    if (points.length)
      this.landscape.replaceChildren(
        scatterChart("t-SNE of calls", points, {
          choose: ({ call }) => (location.hash = address("calls", { call })),
        }),
      );
  }

  /** @param {AbortSignal} signal */
  toolbar(signal) {
    const { dictionary } = this;
    /** @returns {[string, string][]} */
    const ids = () => [...model.dictionaries.keys()].map((id) => [id, id]);
    /** @param {"undo" | "redo"} type */
    const reversal = (type) => async () => {
      notify((await reverse(type, { dictionary }))[1]);
      await refreshTypes();
    };
    return row(
      followingSelect(
        "Dictionary",
        ids,
        dictionary,
        (id) => amendAddress({ dictionary: id }),
        signal,
      ),
      row(editButton("Undo", reversal("undo")), editButton("Redo", reversal("redo"))),
      this.freezing,
      this.remarks,
    );
  }
}

/** @type {View} */
export async function showDictionary(root, query, signal) {
  const wanted = query.get("dictionary") ?? chosenCage(query)?.dictionary;
  const shown = model.dictionaries.get(wanted ?? "") ?? [...model.dictionaries.values()][0];
  if (!shown) {
    model.changes.addEventListener("dictionary", showAgain, { signal });
    return root.append(
      empty(
        "There is no dictionary yet. The first is learned once there are enough calls, which by default is 50.",
      ),
    );
  }
  noteInAddress({ dictionary: shown.dictionary }, signal);
  const view = new DictionaryView(shown.dictionary);
  root.className = "fitted";
  root.append(
    view.toolbar(signal),
    element(
      "div",
      { className: "columns" },
      element("div", { className: "stack" }, view.scale, view.types),
      element(
        "div",
        { className: "stack" },
        card("Calls", "a t-SNE by similarity; click one to open it", view.landscape),
        card("Outliers", "calls that are like no type", view.outliers),
        card("Family tree", "", view.tree),
      ),
    ),
  );
  const follow = () => {
    view.update();
    view.fetchPictures();
  };
  model.changes.addEventListener("dictionary", follow, { signal });
  model.changes.addEventListener("connected", view.fetchPictures, { signal });
  follow();
}
