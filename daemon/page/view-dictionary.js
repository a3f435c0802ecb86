// The types of a dictionary, the most used first, and the edits that can be made to them.
import { ask } from "./api.js";
import { reversalText } from "./changes.js";
import {
  address,
  amendAddress,
  attempt,
  button,
  card,
  element,
  empty,
  labelled,
  notify,
  row,
  select,
} from "./dom.js";
import { familyTree } from "./family-tree.js";
import { model, refreshAll, typeChip, typeColour, typeOptions } from "./model.js";
import { boundsOf, patchPicture, Plot, pointedAt } from "./plot.js";

/** @param {Example} example */
function exampleLink({ call, duration_ms, patch }) {
  const title = `call ${call}, ${duration_ms} ms`;
  return element(
    "a",
    { href: address("calls", { call }), title, ariaLabel: title },
    patchPicture(patch),
  );
}

/**
 * @param {DictionaryEvent} dictionary
 * @param {Entry} entry
 * @param {Gallery} gallery
 * @param {(fields: object) => Promise<void>} edit
 */
function typeCard(dictionary, entry, gallery, edit) {
  const { label } = entry;
  const pictures = gallery.types.find((type) => type.label === label);
  const share = entry.calls / dictionary.entries.reduce((sum, other) => sum + other.calls, 0);
  const name = element("input", {
    value: entry.name ?? "",
    placeholder: "name",
    ariaLabel: `Name of type ${label}`,
  });
  name.onchange = () => attempt(() => edit({ action: "name", label, name: name.value.trim() }));
  const others = typeOptions(dictionary.dictionary).filter(([value]) => Number(value) !== label);
  const facts = `${(100 * share).toFixed(0)}% of calls${pictures ? `, ${pictures.duration_ms} ms` : ""}${entry.rejected ? ", rejected" : ""}`;
  return element(
    "section",
    { className: `card${entry.rejected ? " rejected" : ""}` },
    element("h2", {}, typeChip(dictionary.dictionary, label), element("small", {}, facts)),
    element(
      "div",
      { className: "pictures" },
      ...(pictures ? [patchPicture(pictures.centroid), ...pictures.examples.map(exampleLink)] : []),
    ),
    row(
      name,
      select("Merge into", [["", "Merge…"], ...others], "", (target) =>
        edit({ action: "merge", label, target: Number(target) }),
      ),
      button("Split", () => edit({ action: "split", label })),
      button(entry.rejected ? "Accept" : "Reject", () =>
        edit({ action: entry.rejected ? "accept" : "reject", label }),
      ),
      element(
        "a",
        { href: address("calls", { dictionary: dictionary.dictionary, label }) },
        "Calls",
      ),
    ),
  );
}

/**
 * @param {string} dictionary
 * @param {AbortSignal} signal
 */
function landscape(dictionary, signal) {
  const plot = new Plot("t-SNE of calls", 420);
  /** @type {{call: number, label: number, x: number, y: number}[] | undefined} */
  let points;
  const places = () => points?.map(({ x, y }) => [plot.x(x), plot.y(y)]) ?? [];
  const draw = () => {
    plot.beginSquare(boundsOf(points?.map(({ x, y }) => [x, y]) ?? []));
    if (!points) return plot.explain("Working it out…");
    for (const { label, x, y } of points) {
      plot.context.fillStyle = typeColour(dictionary, label);
      plot.context.fillRect(plot.x(x) - 2, plot.y(y) - 2, 4, 4);
    }
    plot.context.fillStyle = plot.theme.ink;
    plot.context.font = "bold 14px system-ui, sans-serif";
    for (const [label, own] of Map.groupBy(points, (point) => point.label)) {
      const middle = own.sort((a, b) => a.x - b.x)[own.length >> 1];
      plot.context.fillText(
        String(label),
        plot.x(middle.x),
        plot.y(
          Math.max(
            ...own
              .filter(({ x, y }) => Math.hypot(x - middle.x, y - middle.y) < 12)
              .map(({ y }) => y),
          ),
        ) - 10,
      );
    }
  };
  plot.keepDrawn(draw, signal);
  plot.canvas.onclick = (pointer) => {
    const point = points?.[pointedAt(places(), pointer)];
    if (point) location.hash = address("calls", { call: point.call });
  };
  attempt(async () => {
    ({ points } = await ask("landscape", { dictionary }));
    draw();
  });
  return plot.canvas;
}

/**
 * @param {DictionaryEvent} shown
 * @param {(type: string, fields?: object) => Promise<void>} change
 */
function toolbar(shown, change) {
  /** @type {[string, string][]} */
  const ids = [...model.dictionaries.keys()].map((id) => [id, id]);
  const remarks = `version ${shown.version}${shown.provisional ? ", provisional" : ""}${shown.frozen ? ", frozen" : ""}`;
  return row(
    labelled(
      "Dictionary",
      select("Dictionary", ids, shown.dictionary, (dictionary) => amendAddress({ dictionary })),
    ),
    element("span", { className: "faint" }, remarks),
    button("Undo", () => change("undo")),
    button("Redo", () => change("redo")),
    button(shown.frozen ? "Unfreeze" : "Freeze", () =>
      change("edit", { action: shown.frozen ? "unfreeze" : "freeze" }),
    ),
    button("Relabel old calls", () => change("relabel_all")),
  );
}

/** @type {View} */
export async function showDictionary(root, query, signal) {
  const reload = () => window.dispatchEvent(new Event("hashchange"));
  const shown =
    model.dictionaries.get(query.get("dictionary") ?? "") ?? [...model.dictionaries.values()][0];
  if (!shown) {
    model.changes.addEventListener("dictionary", reload, { signal });
    return root.append(
      empty("There is no dictionary yet. The first is learned after min_calls calls."),
    );
  }
  const { dictionary } = shown;
  /** @type {Gallery} */
  const gallery = await ask("gallery", { dictionary });
  if (signal.aborted) return;
  /** @type {(type: string, fields?: object) => Promise<void>} */
  const change = async (type, fields) => {
    const { undone, redone } = await ask(type, { dictionary, ...fields });
    if (undone ?? redone) notify(reversalText({ undone, redone }));
    await refreshAll();
    reload();
  };
  // Redrawing by itself would take a half-typed name away.
  const newer = Object.assign(button("Show the newer version", reload), { hidden: true });
  const offerNewer = () =>
    (newer.hidden = model.dictionaries.get(dictionary)?.version === shown.version);
  model.changes.addEventListener("dictionary", offerNewer, { signal });

  const cards = shown.entries
    .toSorted((a, b) => b.calls - a.calls)
    .map((entry) => typeCard(shown, entry, gallery, (fields) => change("edit", fields)));
  const scale = `Each picture spans one call, and ${gallery.low_hz / 1e3} to ${gallery.high_hz / 1e3} kHz. The large one is the centroid; the examples run from typical to unusual.`;
  root.append(
    row(toolbar(shown, change), newer),
    element("small", {}, scale),
    element("div", { className: "types" }, ...cards),
    card(
      "Outliers",
      "calls that are like no type",
      gallery.outliers.length
        ? element("div", { className: "patches" }, ...gallery.outliers.map(exampleLink))
        : empty("None."),
    ),
    element(
      "div",
      { className: "columns" },
      card(
        "Calls",
        "t-SNE from their subspace similarity; click one to open it",
        landscape(dictionary, signal),
      ),
      card(
        "Family tree",
        "",
        element("div", { className: "scroll" }, familyTree(gallery.lineage, shown, signal)),
      ),
    ),
  );
}
