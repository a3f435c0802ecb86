// Keeps the page usable by keyboard: the focus outlasts a redraw, and a control gets its own keys.
import { element } from "./dom.js";

const CONTROLS = "a, button, input, select";

/** Whether the user has moved the focus with Tab since last using the pointer. */
let isTabbing = false;
window.addEventListener("keydown", ({ key }) => (isTabbing ||= key === "Tab"), { capture: true });
window.addEventListener("pointerdown", () => (isTabbing = false), { capture: true });

/** These keys are down. Some remote desktops repeat a key without saying so. @type {Set<string>} */
const keysDown = new Set();
/** @type {WeakSet<KeyboardEvent>} */
const repeats = new WeakSet();
window.addEventListener(
  "keydown",
  (event) => {
    if (event.repeat || keysDown.has(event.code)) repeats.add(event);
    // A Mac tells of no key's release while Command is down.
    if (event.code && !event.metaKey) keysDown.add(event.code);
  },
  { capture: true },
);
window.addEventListener("keyup", ({ code }) => keysDown.delete(code), { capture: true });
window.addEventListener("blur", () => keysDown.clear());

/**
 * Whether the event comes from holding a key down. That must not edit what the user has not seen.
 * @param {KeyboardEvent} event
 */
export const isHeld = (event) => repeats.has(event);

/**
 * The key as a command. A letter is a capital only with Shift, whatever Caps Lock says.
 * @param {KeyboardEvent} event
 */
export const commandKey = ({ key, shiftKey }) =>
  key.length > 1 ? key : shiftKey ? key.toUpperCase() : key.toLowerCase();

/** @param {string[][]} keys each as it is shown, and what it does */
export const keyHints = (keys) =>
  keys.map(([key, action]) => element("small", {}, element("kbd", {}, key), ` ${action}`));

/** A field of this class saves itself when it is left, and so is left before its view goes. */
export function saveTypedText() {
  if (document.activeElement?.matches(".saves"))
    document.activeElement.dispatchEvent(new Event("blur"));
}

/**
 * Whether the key is meant for the control that has the focus, and not for the view. A button keeps
 * the focus after a click, so it gets the space bar only from a user who has tabbed to it.
 * @param {KeyboardEvent} event
 */
export function isForControl({ key, target }) {
  const controls = key === " " && isTabbing ? "input, select, button" : "input, select";
  return Boolean(/** @type {Element} */ (target).closest(controls));
}

/**
 * The controls that have the tag and the label of this one.
 * @param {Element} control
 */
const controlsLike = (control) =>
  [...document.querySelectorAll(CONTROLS)].filter(
    (other) =>
      other.tagName === control.tagName &&
      (other.ariaLabel ?? other.textContent) === (control.ariaLabel ?? control.textContent),
  );

/**
 * If `redraw` replaces the control that a keyboard user is on, its successor gets the focus. That of
 * a field with a `name` also gets what was being typed.
 * @param {() => void} redraw
 */
export function keepingFocus(redraw) {
  const focused = /** @type {HTMLInputElement} */ (document.activeElement);
  const isTyping = focused.matches("input[name]");
  const index = isTabbing || isTyping ? controlsLike(focused).indexOf(focused) : -1;
  // A field saves itself when it is left, and its removal must not count as that.
  const { onblur } = focused;
  if (isTyping) focused.onblur = null;
  redraw();
  if (isTyping) focused.onblur = onblur;
  if (focused.isConnected || index < 0) return;
  const successor = /** @type {HTMLInputElement | undefined} */ (controlsLike(focused)[index]);
  successor?.focus();
  if (successor && isTyping) successor.value = focused.value;
}
