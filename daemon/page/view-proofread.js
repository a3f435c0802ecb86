// One recording from end to end, with its calls boxed, to be corrected with pointer and keys.
import { ask, subscribe } from "./api.js";
import { CallPanel } from "./call-panel.js";
import { decisionLegend, KINDS } from "./decisions.js";
import {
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
import { commandKey, isForControl, isHeld } from "./keyboard.js";
import { followingSelect, model } from "./model.js";
import { NAME_KEYS } from "./name-keys.js";
import { Proofreading } from "./proofreading.js";
import { Naming } from "./proofreading-names.js";
import { ProofreadingPlot } from "./proofreading-plot.js";
import { Tasks } from "./proofreading-tasks.js";
import { checkedShare, fetchRecordings, followRecordings, recordingTitle } from "./recordings.js";
import { noteInAddress } from "./view-state.js";

const USUAL_VIEW_S = 2;
const CURSOR_STEPS_PER_VIEW = 400;
const GROWTH_CHECK_MS = 3000;
const POINTER_HELP =
  "Drag to add a call, and drag a box or its edge to move it. Shift and drag marks a stretch. " +
  "The wheel scrolls, with Ctrl zooms, and over the axis zooms the frequency.";
/** A key that is held repeats only if it is one of these, which check, name and delete nothing. */
const REPEATED_KEYS = /^(Arrow.*|Page.*|[-+,.<>iIoOvV])$/;

/** A key, how it is shown, its title, and what it does. @typedef {[string, string, string, () => unknown]} Command */

/**
 * In rows.
 * @param {Proofreading} state
 * @param {Naming} naming
 * @param {Tasks} tasks
 * @returns {Command[][]}
 */
function commandsOf(state, naming, tasks) {
  const shiftBand = (/** @type {number} */ share) =>
    state.showBand(state.band[0] + share * (state.band[1] - state.band[0]));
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
      ["c", "c", "Check", () => tasks.check()],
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
      ["n", "n", "Name", () => naming.begin()],
      ["z", "z", "Undo", () => tasks.reverse("undo")],
      ["y", "y", "Redo", () => tasks.reverse("redo")],
    ],
    [
      [",", ",", "cursor left", () => nudge(-1)],
      [".", ".", "right", () => nudge(1)],
      ["<", "<", "far left", () => nudge(-10)],
      [">", ">", "far right", () => nudge(10)],
      ["i", "i", "onset later", () => state.nudge(1, 0)],
      ["I", "I", "earlier", () => state.nudge(-1, 0)],
      ["o", "o", "offset later", () => state.nudge(0, 1)],
      ["O", "O", "earlier", () => state.nudge(0, -1)],
      ["v", "v", "zoom into kHz", () => state.zoomBand(2)],
      ["V", "V", "out", () => state.zoomBand(0.5)],
      ["ArrowUp", "↑", "higher", () => shiftBand(0.25)],
      ["ArrowDown", "↓", "lower", () => shiftBand(-0.25)],
      ["D", "D", "previous doubtful", () => state.goToDoubtful(true)],
      ["f", "f", "next file", () => state.goToRecording(1)],
      ["F", "F", "previous", () => state.goToRecording(-1)],
      ["Home", "Home", "start", () => state.moveCursor(0)],
      ["End", "End", "end", () => state.moveCursor(Infinity)],
      [
        "Escape",
        "Esc",
        "choose nothing",
        () => (state.chosen || state.marked ? state : tasks.leave()).letGo(),
      ],
    ],
    [
      ["h", "h", "Next hit", () => state.goToDecision(false, true)],
      ["H", "H", "previous hit", () => state.goToDecision(true, true)],
      ["t", "t", "next decision", () => state.goToDecision(false, false)],
      ["T", "T", "previous", () => state.goToDecision(true, false)],
    ],
    [
      ["g", "g", "Unchecked", () => tasks.leave().goToUnchecked()],
      ["q", "q", "Queue", () => tasks.goToNext("queue")],
      ["e", "e", "Random sample", () => tasks.goToNext("sample")],
    ],
    NAME_KEYS.map((key) => [key, key, "", () => naming.nameByKey(key)]),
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
  const key = KEY_ALIASES[commandKey(event)] ?? commandKey(event);
  const command = commands.find(([own]) => own === key);
  // Brackets take AltGr on many keyboards.
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !"zy[]".includes(key);
  if (!command || isShortcut || isForControl(event)) return;
  event.preventDefault();
  if (isHeld(event) && (state.nWaiting || !REPEATED_KEYS.test(key))) return;
  dismissNotice();
  // At once, or the first letters of the name would be taken for commands.
  if (key === "n") command[3]();
  else state.inTurn(command[3]).catch(notify);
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
    tiles.forget();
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
 * @param {HTMLElement[]} buttons
 * @param {AbortSignal} signal
 */
function header(state, recordings, plot, buttons, signal) {
  const chooser = followingSelect(
    "Recording",
    () =>
      [...recordings.values()].map((own) => [
        String(own.recording),
        `${recordingTitle(own)}${own.checked_s ? `, ${checkedShare(own)} checked` : ""}`,
      ]),
    String(state.recording.recording),
    (recording) => state.goElsewhere({ recording }),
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
  return row(chooser, progress, ...buttons, labelled("Brightness", contrast));
}

/**
 * @param {Proofreading} state
 * @param {Naming} naming
 * @param {Tasks} tasks
 * @param {AbortSignal} signal
 */
function controls(state, naming, tasks, signal) {
  const commands = commandsOf(state, naming, tasks);
  const [moves, edits, others, triggers, places] = commands;
  document.addEventListener("keydown", (event) => press(event, commands.flat(), state), { signal });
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
    placeButtons: places.map(buttonOf),
    buttons: row(
      ...moves.map(buttonOf),
      triggerKeys[0],
      ...edits.slice(0, -2).map(buttonOf),
      naming.field,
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
  const isLive = () => model.live.some((live) => live.cage === cage);
  plot.tiles.isLive = isLive();
  const timer = setInterval(() => {
    if (!(plot.tiles.isLive = isLive())) return;
    // A recording that has just begun has no audio on the disk yet.
    if (plot.tiles.failure?.cause === "no_audio") plot.tiles.forget();
    refresh();
  }, GROWTH_CHECK_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
}

/**
 * Shows what the address says, and from then on keeps the address up with the view.
 * @param {Proofreading} state
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
async function followAddress(state, query, signal) {
  const [low, high] = (query.get("band") ?? "").split("-").map(Number);
  if (low >= 0 && low < high && high <= 1) state.showBand(low, high - low);
  const fromS = parseFloat(query.get("from") ?? "");
  if (Number.isFinite(fromS)) await state.show(fromS);
  if (query.get("from") === "unchecked") await state.goToUnchecked(0);
  else await state.moveCursor(Number(query.get("at")) || state.fromS);
  state.choose(state.boxes.find(({ call }) => call === Number(query.get("call"))));
  const rounded = (/** @type {number} */ seconds) => Number(seconds.toFixed(6));
  const note = () =>
    noteInAddress(
      {
        recording: state.recording.recording,
        from: rounded(state.fromS),
        view: rounded(state.viewS),
        at: rounded(state.cursorS),
        call: state.chosen?.call ?? "",
        band: state.bandText(),
      },
      signal,
    );
  state.addEventListener("change", note);
  note();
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
  const naming = new Naming(state);
  const tasks = new Tasks(state, query, signal);
  const { legend, placeButtons, buttons, help } = controls(state, naming, tasks, signal);
  root.className = "fitted";
  root.append(
    header(state, recordings, plot, placeButtons, signal),
    tasks.banner,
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
      element("div", { className: "stack" }, panel.root, naming.keys.root, help),
    ),
  );
  // Keys that are pressed meanwhile wait for this.
  await state.inTurn(async () => {
    state.whole = await state.fetchStretch(0);
    await followAddress(state, query, signal);
  });
  state.tellDoubt();
  if (!signal.aborted) keepCurrent(state, plot, signal);
}
