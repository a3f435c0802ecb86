// Names calls in Proofread: by typing, with Tab from call to call, or by one key.
import { element, notify } from "./dom.js";
import { namesOfTypes } from "./model.js";
import { NameKeys } from "./name-keys.js";

export class Naming {
  field = element("input", {
    className: "saves",
    ariaLabel: "Name of the chosen call",
    placeholder: "name",
    size: 8,
  });
  /** Typing may run ahead of the calls that it is for, and must then be left alone. */
  isTyped = false;
  /** Tab goes to the next call only once naming has begun, or it could never pass the field. */
  isNaming = false;

  /** @param {import("./proofreading.js").Proofreading} state */
  constructor(state) {
    this.state = state;
    this.keys = new NameKeys(namesOfTypes([state.recording.dictionary]));
    state.addEventListener("choice", () => this.show());
    this.field.oninput = () => (this.isTyped = this.isNaming = true);
    this.field.onblur = () => {
      this.isNaming = false;
      this.save();
    };
    this.field.onkeydown = (event) => this.press(event);
  }

  begin() {
    this.isNaming = true;
    this.field.focus();
    this.field.select();
  }

  show() {
    if (this.isTyped) return;
    this.field.value = this.state.chosen?.name ?? "";
    if (document.activeElement === this.field) this.field.select();
  }

  save() {
    const name = this.field.value.trim();
    const give = () => this.state.name(name).then(() => this.keys.offer(name));
    if (this.isTyped) this.state.inTurn(give).catch(notify);
    this.isTyped = false;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { key, shiftKey } = event;
    if (key === "Escape") {
      this.isTyped = false;
      this.show();
    }
    if (key === "Escape" || key === "Enter") this.field.blur();
    if (key !== "Tab" || !this.isNaming) return;
    event.preventDefault();
    this.save();
    this.field.select();
    this.state.inTurn(() => this.state.stepWhileNaming(shiftKey)).catch(notify);
  }

  /**
   * Names the marked stretch; or else the chosen call, and chooses the next.
   * @param {string} key
   */
  async nameByKey(key) {
    const { marked } = this.state;
    await this.state.name(this.keys.nameOn(key));
    if (!marked) await this.state.stepWhileNaming(false);
  }
}
