// One recording from end to end, with its calls boxed, to be corrected with pointer and keys.
import { ask, subscribe } from "./api.js";
import { CallPanel } from "./call-panel.js";
import { decisionLegend, KINDS } from "./decisions.js";
import {
  address,
  attempt,
  button,
  dismissNotice,
  duration,
  element,
  empty,
  labelled,
  notify,
  row,
  showAgain,
} from "./dom.js";
import { isForControl } from "./keyboard.js";
import { followingSelect, model } from "./model.js";
import { Proofreading } from "./proofreading.js";
import { ProofreadingPlot } from "./proofreading-plot.js";
import { fetchRecordings, followRecordings, recordingOptions } from "./recordings.js";

const USUAL_VIEW_S = 2;
const CURSOR_STEPS_PER_VIEW = 400;
const GROWTH_CHECK_MS = 3000;
/** Of a recording that is still being written, whose end may not have reached the disk. */
const UNSETTLED_S = 10;
const POINTER_HELP =
  "Drag to add a call, and drag a box or its edge to move it. Shift and drag marks a stretch. " +
  "The wheel scrolls, and with Ctrl zooms.";

/** A key, how it is shown, its title, and what it does. @typedef {[string, string, string, () => unknown]} Command */

/**
 * In rows.
 * @param {Proofreading} state
 * @param {HTMLInputElement} nameField
 * @returns {Command[][]}
 */
function commandsOf(state, nameField) {
  const nudge = (/** @type {number} */ steps) =>
    state.moveCursor(state.cursorS + (steps * state.viewS) / CURSOR_STEPS_PER_VIEW);
  return [
    [
      ["ArrowLeft", "←", "Previous", () => state.step(true)],
      ["ArrowRight", "→", "Next", () => state.step(false)],
      ["d", "d", "Doubtful", () => state.goToDoubtful(false)],
      ["PageUp", "PgUp", "Back", () => state.show(state.fromS - 0.9 * state.viewS)],
      ["PageDown", "PgDn", "On", () => state.show(state.fromS + 0.9 * state.viewS)],
      ["+", "+", "Zoom in", () => state.zoom(2)],
      ["-", "−", "Zoom out", () => state.zoom(0.5)],
      [" ", "space", "Play", () => state.play()],
      ["c", "c", "Check", () => state.check("check")],
      ["u", "u", "Uncheck", () => state.check("uncheck")],
    ],
    [
      ["a", "a", "Add", () => state.addAtCursor()],
      ["x", "x", "Delete", () => state.correctChosen("delete")],
      ["[", "[", "Begin here", () => state.move(state.cursorS)],
      ["]", "]", "End here", () => state.move(undefined, state.cursorS)],
      ["s", "s", "Split here", () => state.correctChosen("split", { at_s: state.cursorS })],
      ["j", "j", "Join next", () => state.joinWithNext()],
      ["r", "r", "Reject", () => state.correctChosen(state.chosen?.rejected ? "accept" : "reject")],
      ["n", "n", "Name", () => nameField.dispatchEvent(new Event("naming"))],
      ["z", "z", "Undo", () => state.reverse("undo")],
      ["y", "y", "Redo", () => state.reverse("redo")],
    ],
    [
      [",", ",", "cursor left", () => nudge(-1)],
      [".", ".", "right", () => nudge(1)],
      ["<", "<", "far left", () => nudge(-10)],
      [">", ">", "far right", () => nudge(10)],
      ["D", "D", "previous doubtful", () => state.goToDoubtful(true)],
      ["f", "f", "next file", () => state.goToRecording(1)],
      ["F", "F", "previous", () => state.goToRecording(-1)],
      ["Home", "Home", "start", () => state.moveCursor(0)],
      ["End", "End", "end", () => state.moveCursor(Infinity)],
      ["Escape", "Esc", "choose nothing", () => state.letGo()],
    ],
    [
      ["h", "h", "Next hit", () => state.goToDecision(false, true)],
      ["H", "H", "previous hit", () => state.goToDecision(true, true)],
      ["t", "t", "next decision", () => state.goToDecision(false, false)],
      ["T", "T", "previous", () => state.goToDecision(true, false)],
    ],
  ];
}

/** @type {Record<string, string>} */
const KEY_ALIASES = { Delete: "x", Backspace: "x", "=": "+", Z: "y" };

/**
 * @param {KeyboardEvent} event
 * @param {Command[]} commands
 * @param {Proofreading} state
 */
function press(event, commands, state) {
  const key = KEY_ALIASES[event.key] ?? event.key;
  const command = commands.find(([own]) => own === key);
  // Brackets take AltGr on many keyboards.
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !"zy[]".includes(key);
  if (!command || isShortcut || isForControl(event)) return;
  event.preventDefault();
  dismissNotice();
  // At once, or the first letters of the name would be taken for commands.
  if (key === "n") command[3]();
  else state.inTurn(command[3]).catch(notify);
}

/** @param {Proofreading} state */
function nameFieldOf(state) {
  const field = element("input", {
    ariaLabel: "Name of the chosen call",
    placeholder: "name",
    size: 8,
  });
  // Typing may run ahead of the calls that it is for, and must then be left alone.
  let isTyped = false;
  // Tab goes on to the next call only once naming has begun. Otherwise it could never pass the field.
  let isNaming = false;
  field.oninput = () => (isTyped = isNaming = true);
  field.addEventListener("naming", () => {
    isNaming = true;
    field.select();
  });
  const show = () => {
    if (isTyped) return;
    field.value = state.chosen?.name ?? "";
    if (document.activeElement === field) field.select();
  };
  const save = () => {
    const name = field.value;
    if (isTyped) state.inTurn(() => state.correctChosen("name", { name })).catch(notify);
    isTyped = false;
  };
  state.addEventListener("choice", show);
  field.onblur = () => {
    isNaming = false;
    save();
  };
  field.onkeydown = ({ key, shiftKey }) => {
    if (key === "Escape") {
      isTyped = false;
      show();
    }
    if (key === "Escape" || key === "Enter") field.blur();
    if (key !== "Tab" || shiftKey || !isNaming) return true;
    save();
    field.select();
    state.inTurn(() => state.step(false)).catch(notify);
    return false;
  };
  return field;
}

/**
 * Says why there is no audio, and asks where a file has moved to.
 * @param {Proofreading} state
 * @param {import("./spectrogram-tiles.js").SpectrogramTiles} tiles
 */
function audioNotice(state, tiles) {
  const reason = element("span", { className: "alarm" });
  const path = element("input", {
    ariaLabel: "Where the file is now",
    placeholder: "/the/file/or/its/folder",
    size: 40,
  });
  const retry = button("Try again", async () => {
    if (!path.hidden && path.value)
      await ask("locate", { recording: state.recording.recording, path: path.value.trim() });
    tiles.forget(0);
    state.tell();
  });
  path.onkeydown = ({ key }) => void (key === "Enter" && retry.click());
  const notice = Object.assign(row(reason, path, retry), { hidden: true });
  state.addEventListener("change", () => {
    notice.hidden = state.hasAudio = !tiles.failure;
    path.hidden = tiles.failure?.cause !== "moved";
    reason.textContent = `${tiles.failure?.message}.${path.hidden ? "" : " Where is it now?"}`;
  });
  return notice;
}

/**
 * @param {Proofreading} state
 * @param {Map<number, Recording>} recordings
 * @param {ProofreadingPlot} plot
 * @param {AbortSignal} signal
 */
function header(state, recordings, plot, signal) {
  const chooser = followingSelect(
    "Recording",
    () => recordingOptions(recordings.values()),
    String(state.recording.recording),
    (recording) => {
      location.hash = address("proofread", { recording, view: state.viewS });
    },
    signal,
  );
  const contrast = element("input", {
    type: "range",
    min: "-80",
    max: "-10",
    value: String(-plot.tiles.topDb),
    ariaLabel: "Brightness",
  });
  contrast.oninput = () => {
    plot.tiles.recolour(-Number(contrast.value));
    state.tell();
  };
  contrast.onpointerup = () => contrast.blur();
  const progress = element("span", { className: "faint" });
  state.addEventListener("change", () => {
    const { density, checked, length_s } = state.whole;
    const calls = density.reduce((sum, count) => sum + count, 0);
    const checkedS = checked.reduce((sum, [fromS, toS]) => sum + toS - fromS, 0);
    progress.textContent = `${calls} calls; ${duration(checkedS)} of ${duration(length_s)} checked`;
  });
  return row(chooser, progress, labelled("Brightness", contrast));
}

/**
 * @param {Proofreading} state
 * @param {HTMLInputElement} nameField
 * @param {AbortSignal} signal
 */
function controls(state, nameField, signal) {
  const [moves, edits, others, triggers] = commandsOf(state, nameField);
  document.addEventListener(
    "keydown",
    (event) => press(event, [...moves, ...edits, ...others, ...triggers], state),
    { signal },
  );
  /** @param {Command} command */
  const buttonOf = ([, shown, title, action]) => {
    const made = button(`${title} `, () => state.inTurn(action));
    made.append(element("kbd", {}, shown));
    return made;
  };
  /** @param {Command} command */
  const hintOf = ([, shown, title]) => element("small", {}, element("kbd", {}, shown), ` ${title}`);
  const legend = decisionLegend(Object.values(KINDS));
  const triggerKeys = [buttonOf(triggers[0]), ...triggers.slice(1).map(hintOf)];
  // A recording without triggers is spared all this. Null stands for very many decisions.
  state.addEventListener("change", () => {
    const { decisions, playback } = state.whole;
    for (const part of [legend, ...triggerKeys])
      part.hidden = decisions?.length === 0 && !playback.length;
  });
  return {
    legend,
    buttons: row(
      ...moves.map(buttonOf),
      triggerKeys[0],
      ...edits.slice(0, -2).map(buttonOf),
      nameField,
      ...edits.slice(-2).map(buttonOf),
    ),
    help: element(
      "section",
      { className: "card row keys" },
      ...others.map(hintOf),
      ...triggerKeys.slice(1),
      element("small", {}, POINTER_HELP),
    ),
  };
}

/**
 * Others may correct the recording too, and a live one grows.
 * @param {Proofreading} state
 * @param {ProofreadingPlot} plot
 * @param {AbortSignal} signal
 */
function keepCurrent(state, plot, signal) {
  const { recording, cage } = state.recording;
  const refresh = () => attempt(() => state.inTurn(() => state.refresh()));
  subscribe(
    { topics: ["correction"], cages: [cage] },
    (event) =>
      (event.type === "hello" || (event.type === "correction" && event.recording === recording)) &&
      refresh(),
    signal,
  );
  model.changes.addEventListener("dictionary", refresh, { signal });
  const timer = setInterval(async () => {
    if (!model.live.some((live) => live.cage === cage)) return;
    const knownS = state.whole.length_s;
    await refresh();
    if (state.whole.length_s > knownS) plot.tiles.forget(knownS - UNSETTLED_S);
  }, GROWTH_CHECK_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
}

/** @type {View} */
export async function showProofread(root, query, signal) {
  const recordings = await fetchRecordings();
  const all = [...recordings.values()];
  const recording =
    recordings.get(Number(query.get("recording"))) ??
    all.find(({ cage }) => cage === query.get("cage")) ??
    all[0];
  followRecordings(recordings, signal);
  if (!recording) {
    model.changes.addEventListener("cages", () => recordings.size && showAgain(), { signal });
    return root.append(empty("Nothing has been recorded or analysed yet."));
  }
  const state = new Proofreading(recording, all, Number(query.get("view")) || USUAL_VIEW_S);
  const plot = new ProofreadingPlot(state, signal);
  const panel = new CallPanel("Choose a call to see its measures.", () => row(), signal);
  const status = element("p", { role: "status", className: "status" });
  state.addEventListener("change", () => (status.textContent = state.status));
  state.addEventListener("choice", () => attempt(() => panel.show(state.chosen?.call)));
  const { legend, buttons, help } = controls(state, nameFieldOf(state), signal);
  root.className = "fitted";
  root.append(
    header(state, recordings, plot, signal),
    audioNotice(state, plot.tiles),
    element(
      "div",
      { className: "columns" },
      element(
        "section",
        { className: "card proofreading grows" },
        plot.plot.canvas,
        plot.marks.tip,
        legend,
        plot.overview.canvas,
        status,
        buttons,
      ),
      element("div", { className: "stack" }, panel.root, help),
    ),
  );
  state.whole = await state.fetchStretch(0);
  await state.moveCursor(Number(query.get("at")) || 0);
  state.choose(state.boxes.find(({ call }) => call === Number(query.get("call"))));
  state.tellDoubt();
  if (!signal.aborted) keepCurrent(state, plot, signal);
}
