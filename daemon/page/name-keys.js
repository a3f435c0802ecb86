// The names that the keys 1 to 9 give. The browser keeps them, and a new name takes a free key.
import { folderKey } from "./api.js";
import { element } from "./dom.js";

export const NAME_KEYS = [..."123456789"];

export class NameKeys {
  storageKey = `names ${folderKey()}`;
  fields = NAME_KEYS.map((key) => element("input", { ariaLabel: `Name on the key ${key}` }));
  root = element(
    "div",
    { className: "name-keys", role: "group", ariaLabel: "Names on keys" },
    ...this.fields.map((field, i) => element("label", {}, element("kbd", {}, NAME_KEYS[i]), field)),
  );

  /** @param {(string | undefined)[]} typeNames fill the keys until the user has set any */
  constructor(typeNames) {
    const stored = localStorage.getItem(this.storageKey);
    const names = stored ? JSON.parse(stored) : [...new Set(typeNames.filter(Boolean))].sort();
    this.fields.forEach((field, i) => {
      field.value = names[i] ?? "";
      field.oninput = () => this.save();
      field.onkeydown = ({ key }) => void (["Enter", "Escape"].includes(key) && field.blur());
    });
  }

  save() {
    localStorage.setItem(this.storageKey, JSON.stringify(this.fields.map(({ value }) => value)));
  }

  /** @param {string} key */
  nameOn(key) {
    const name = this.fields[NAME_KEYS.indexOf(key)].value.trim();
    if (!name) throw new Error(`The key ${key} has no name yet. Type one in the field beside it.`);
    return name;
  }

  /** @param {string} name that has just been given */
  offer(name) {
    const free = this.fields.find(({ value }) => !value.trim());
    if (!name || !free || this.fields.some(({ value }) => value.trim() === name)) return;
    free.value = name;
    this.save();
  }
}
