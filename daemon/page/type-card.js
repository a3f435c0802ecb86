// One type of the Dictionary view. It is updated in place, so that nothing typed or chosen is lost.
import { ask } from "./api.js";
import { address, attempt, chooser, editButton, element, row } from "./dom.js";
import { entryOf, refreshTypes, typeChip, typeOptions, typeStanding, typeTitle } from "./model.js";
import { patchPicture } from "./plot.js";

/** @param {Example} example */
export function exampleLink({ call, duration_ms, patch }) {
  const title = `call ${call}, ${duration_ms} ms`;
  return element(
    "a",
    { href: address("calls", { call }), title, ariaLabel: title },
    patchPicture(patch),
  );
}

export class TypeCard {
  heading = element("h2");
  pictures = element("div", { className: "pictures" });
  merging = chooser("Merge", "Merge into", (target) => this.merge(Number(target)));
  verdict = editButton("Reject", () =>
    this.edit({ action: this.entry.rejected ? "accept" : "reject" }),
  );
  isNameUnsaved = false;
  /** Tab then goes from name to name. Otherwise it could never reach the card's other controls. */
  isNaming = false;
  shownPictures = "";

  /**
   * @param {string} dictionary
   * @param {Entry} entry
   */
  constructor(dictionary, entry) {
    this.dictionary = dictionary;
    this.entry = entry;
    const { label } = entry;
    this.name = element("input", {
      className: "saves",
      placeholder: "name",
      ariaLabel: `Name of type ${label}`,
    });
    this.name.oninput = () => (this.isNameUnsaved = this.isNaming = true);
    this.name.onpointerdown = () => (this.isNaming = true);
    this.name.addEventListener("naming", () => {
      this.isNaming = true;
      this.name.focus();
      this.name.select();
    });
    this.name.onblur = () => {
      this.isNaming = false;
      attempt(() => this.saveName());
    };
    this.name.onkeydown = (event) => this.pressInName(event);
    this.root = element(
      "section",
      { className: "card" },
      this.heading,
      this.pictures,
      row(
        this.name,
        this.verdict,
        element("a", { href: address("calls", { dictionary, label }) }, "Calls"),
        element("a", { href: address("grid", { dictionary, label }) }, "Grid"),
      ),
      row(
        editButton("Split", () => this.edit({ action: "split" })),
        ...this.merging.parts,
      ),
    );
  }

  /** @param {KeyboardEvent} event */
  pressInName(event) {
    if (event.key === "Enter") attempt(() => this.saveName());
    if (event.key === "Escape") this.isNaming = false;
    if (event.key !== "Tab" || !this.isNaming) return;
    event.preventDefault();
    const card = event.shiftKey ? this.root.previousElementSibling : this.root.nextElementSibling;
    // After the last name the focus goes nowhere, so that further typing presses no button.
    if (card) card.querySelector("input")?.dispatchEvent(new Event("naming"));
    else this.name.blur();
  }

  /** @param {object} fields */
  async edit(fields) {
    await ask("edit", { dictionary: this.dictionary, label: this.entry.label, ...fields });
    await refreshTypes();
  }

  async saveName() {
    if (!this.isNameUnsaved) return;
    this.isNameUnsaved = false;
    this.name.ariaInvalid = null;
    await this.edit({ action: "name", name: this.name.value.trim() }).catch((error) => {
      this.isNameUnsaved = true;
      this.name.ariaInvalid = "true";
      throw error;
    });
  }

  /** @param {number} target */
  async merge(target) {
    const { name, rejected, label } = this.entry;
    const other = entryOf(this.dictionary, target);
    const effects = [
      !rejected !== !other?.rejected && `Its calls will be ${rejected ? "accepted" : "rejected"}.`,
      name && other?.name && name !== other.name && `The name "${name}" will be lost.`,
    ].filter(Boolean);
    if (
      effects.length &&
      !confirm(
        `Merge type ${label} into ${typeTitle(this.dictionary, target)}? ${effects.join(" ")}`,
      )
    )
      return;
    await this.edit({ action: "merge", target });
  }

  /**
   * @param {Entry} entry
   * @param {number} share of the calls
   * @param {Gallery["types"][0]} [pictures]
   */
  update(entry, share, pictures) {
    this.entry = entry;
    this.root.classList.toggle("rejected", Boolean(entry.rejected));
    const facts = `${(100 * share).toFixed(0)}% of calls${pictures ? `, ${pictures.duration_ms} ms` : ""}`;
    this.heading.replaceChildren(
      typeChip(this.dictionary, entry.label),
      element("small", {}, [facts, ...typeStanding(entry)].join(", ")),
    );
    if (!this.isNameUnsaved && document.activeElement !== this.name)
      this.name.value = entry.name ?? "";
    this.verdict.textContent = entry.rejected ? "Accept" : "Reject";
    this.merging.offer(
      typeOptions(this.dictionary).filter(([value]) => Number(value) !== entry.label),
    );
    if (pictures && this.shownPictures !== (this.shownPictures = pictures.centroid))
      this.pictures.replaceChildren(
        patchPicture(pictures.centroid),
        ...pictures.examples.map(exampleLink),
      );
  }
}
