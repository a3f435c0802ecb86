// One cage's card, for a technician with a phone: how it is, who lives there, a pause, and notes.
import { ask } from "./api.js";
import {
  address,
  amendAddress,
  attempt,
  button,
  card,
  duration,
  editButton,
  element,
  labelled,
  row,
  select,
} from "./dom.js";
import {
  awaitCage,
  cageOptions,
  chosenCage,
  followingSelect,
  model,
  refreshStatus,
} from "./model.js";
import {
  adviceText,
  callsText,
  count,
  fetchRack,
  isSick,
  keepFresh,
  lastCallText,
  NOTICE_TITLES,
  noticeBody,
  rackCages,
  redrawer,
  shortTime,
  stateText,
  trialText,
  usualText,
} from "./rack-data.js";
import { changeAnimal, correctTrial, startTrialInSeveral } from "./trial-form.js";

const DAYS = 31;
const MAX_LOG_ITEMS = 50;
const MAX_NOTE_LETTERS = 500;
/** @type {[string, string][]} */
const PAUSES = [
  ["15", "15 min"],
  ["60", "1 h"],
  ["240", "4 h"],
  ["1440", "1 day"],
  ["10080", "1 week"],
];

/** @type {Record<string, string>} */
const TRIGGER_STATES = {
  off_hours: "outside its hours",
  learning: "waiting for types to be learned",
  baseline: "gathering its baseline",
  type_missing: "⚠ its type is missing",
  output_failed: "⚠ its output has failed",
};

/** @typedef {(type: string, fields: object) => Promise<void>} Change sends a request, and shows its outcome */

/** @param {[string, string][]} pairs */
const facts = (pairs) =>
  element(
    "dl",
    {},
    ...pairs.map(([term, value]) =>
      element("div", {}, element("dt", {}, term), element("dd", {}, value)),
    ),
  );

/** @param {RackCage} own */
function healthFacts(own) {
  const { cage, past } = own;
  const heard = (/** @type {Tally} */ { calls, listened_s: seconds }) =>
    `${callsText(calls)} in ${duration(seconds)}`;
  /** @type {[string, string | false | undefined][]} */
  const pairs = [
    ["last hour", past?.last_hour.listened_s ? heard(past.last_hour) : "not heard"],
    ["last day", usualText(past)],
    ["level", typeof cage.level_dbfs === "number" && `${cage.level_dbfs.toFixed(0)} dBFS`],
    [
      "overhears",
      cage.hears?.map((other) => `${other.cage}, ${other.down_db.toFixed(0)} dB down`).join("; "),
    ],
  ];
  return /** @type {[string, string][]} */ (pairs.filter(([, value]) => value));
}

/** @param {TriggerStatus} status */
function triggerItem({ trigger, state, detail, hits, catches, undelivered }) {
  const words = TRIGGER_STATES[state] ?? state;
  const counts = [
    `${count(hits)} hit${hits === 1 ? "" : "s"}`,
    undelivered && `${count(undelivered)} of them not delivered`,
    `${count(catches)} catch trial${catches === 1 ? "" : "s"}`,
  ];
  return element(
    "p",
    { className: "trigger" },
    element("strong", {}, `Trigger ${trigger} `),
    element(
      "span",
      { className: words.startsWith("⚠") ? "alarm" : "" },
      words,
      detail ? ` (${detail})` : "",
    ),
    element("small", {}, counts.filter(Boolean).join(", ")),
  );
}

/**
 * @param {string} cage
 * @param {Change} change
 */
function pauseControls(cage, change) {
  const length = select("Length of the pause", PAUSES, "60", () => undefined);
  const pausing = editButton("Pause", () =>
    change("pause", { cage, minutes: Number(length.value) }),
  );
  const resuming = editButton("Resume", () => change("resume", { cage }));
  pausing.className = resuming.className = "main";
  const label = labelled("for at most", length);
  const controls = row(pausing, resuming, label);
  /** @param {Cage} now */
  const update = (now) => {
    const hadFocus = controls.contains(document.activeElement);
    const wasPaused = pausing.hidden;
    controls.hidden = now.state === "stored";
    pausing.hidden = label.hidden = now.state === "paused";
    resuming.hidden = !pausing.hidden;
    if (hadFocus && wasPaused !== pausing.hidden) (pausing.hidden ? resuming : pausing).focus();
  };
  return { controls, update };
}

/**
 * @param {RackCage} own
 * @param {{change: Change, refresh: () => unknown, all: () => RackCage[], latest?: Trial}} context
 */
function residentContent({ cage: { cage }, trial }, { change, refresh, all, latest }) {
  const changing = button(trial?.metadata.animal ? "Change the animal" : "Say who lives here", () =>
    changeAnimal(cage, trial ?? latest, refresh),
  );
  if (!trial) return [element("p", { className: "faint" }, "No trial is running."), row(changing)];
  const end = () =>
    confirm(`End the trial "${trial.name}"? Calls then have no animal.`) &&
    change("stop_trial", { cage });
  return [
    facts([
      ...Object.entries(trial.metadata),
      ["trial", trial.name],
      ["since", shortTime(trial.from)],
    ]),
    row(
      changing,
      button("Correct", () => correctTrial(trial, refresh)),
      button("Next trial", () => startTrialInSeveral(all(), refresh, cage)),
      button("End trial", end),
    ),
  ];
}

/**
 * @param {string} cage
 * @param {Change} change
 */
function noteForm(cage, change) {
  const input = element("input", {
    type: "text",
    required: true,
    maxLength: MAX_NOTE_LETTERS,
    ariaLabel: "Note",
    placeholder: "bedding changed",
  });
  const adding = element("button", {}, "Add note");
  const form = element("form", { className: "row" }, input, adding);
  form.onsubmit = async (event) => {
    event.preventDefault();
    adding.disabled = true;
    await attempt(() =>
      change("mark", { cage, text: input.value.trim() }).then(() => form.reset()),
    );
    adding.disabled = false;
  };
  return form;
}

/**
 * The notices, trials and notes, from the newest on.
 * @param {Rack} rack
 * @param {Change} change
 * @param {() => unknown} refresh
 */
function logItems(rack, change, refresh) {
  /** @type {(what: string, type: string, fields: object) => HTMLElement} */
  const removal = (what, type, fields) =>
    Object.assign(
      button("Remove", () => confirm(`Remove ${what}?`) && change(type, fields)),
      { ariaLabel: `Remove ${what}` },
    );
  const entries = [
    ...rack.notices.map((notice) => ({
      time: notice.time,
      parts: () => [element("strong", {}, NOTICE_TITLES[notice.kind]), noticeBody(notice)],
    })),
    ...rack.marks.map(({ time, text, mark }) => ({
      time,
      parts: () => [element("p", {}, text), removal(`the note "${text}"`, "remove_mark", { mark })],
    })),
    ...rack.trials.map((trial) => ({
      time: trial.from,
      parts: () => [
        element(
          "p",
          {},
          `Trial ${trialText(trial)}${trial.to ? `, until ${shortTime(trial.to)}` : ""}`,
        ),
        Object.assign(
          button("Correct", () => correctTrial(trial, refresh)),
          { ariaLabel: `Correct trial ${trial.trial}` },
        ),
        removal(`the trial "${trialText(trial)}"`, "remove_trial", { trial: trial.trial }),
      ],
    })),
  ];
  return entries
    .sort((a, b) => b.time.localeCompare(a.time))
    .slice(0, MAX_LOG_ITEMS)
    .map(({ time, parts }) => element("li", {}, element("small", {}, shortTime(time)), ...parts()));
}

/** @type {View} */
export async function showCard(root, query, signal) {
  const cage = chosenCage(query)?.cage;
  if (!cage) return root.append(awaitCage(query, signal));
  let rack = await fetchRack({ cage, days: DAYS });
  if (signal.aborted) return;
  const refresh = keepFresh(async () => {
    rack = await fetchRack({ cage, days: DAYS });
    update();
  }, signal);
  /** @type {Change} */
  const change = async (type, fields) => {
    await ask(type, fields);
    await Promise.all([refreshStatus(), refresh()]);
  };

  const [state, health, news, resident] = [
    element("small"),
    element("div"),
    element("ul", { className: "news" }),
    element("div", { className: "stack" }),
  ];
  const log = element("ul", { className: "log" });
  const [redrawHealth, redrawNews, redrawResident, redrawLog] = [health, news, resident, log].map(
    redrawer,
  );
  const pause = pauseControls(cage, change);
  const update = () => {
    const own = rackCages(rack).find((other) => other.cage.cage === cage);
    if (!own) return;
    const isTrouble = isSick(own.cage) || !model.isConnected;
    const remark = own.cage.state === "ok" && model.isConnected ? `, ${lastCallText(own)}` : "";
    Object.assign(state, {
      textContent: stateText(own) + remark,
      className: isTrouble ? "alarm" : "",
    });
    const advice = isSick(own.cage) ? adviceText(own.cage) : "";
    const pairs = healthFacts(own);
    const triggers = model.isConnected ? (own.cage.triggers ?? []) : [];
    redrawHealth([advice, pairs, triggers], () => [
      advice ? element("p", { className: "alarm" }, advice) : "",
      facts(pairs),
      ...triggers.map(triggerItem),
    ]);
    redrawNews(own.notices, () =>
      own.notices.map((notice) =>
        element(
          "li",
          { className: "noticed" },
          element("strong", {}, NOTICE_TITLES[notice.kind]),
          noticeBody(notice),
        ),
      ),
    );
    pause.update(own.cage);
    const context = { change, refresh, all: () => rackCages(rack), latest: rack.trials.at(-1) };
    redrawResident(rack.trials, () => residentContent(own, context));
    const ended = {
      ...rack,
      notices: rack.notices.filter((notice) => !own.notices.includes(notice)),
    };
    redrawLog([ended.notices, rack.trials, rack.marks], () => logItems(ended, change, refresh));
  };

  // Trials and notes are about the present, which a cage that is not listened to does not have.
  const isLive = chosenCage(query)?.state !== "stored";
  root.className = "cage-card";
  root.append(
    row(
      followingSelect("Cage", cageOptions, cage, (name) => amendAddress({ cage: name }), signal),
      element(
        "a",
        { href: address(isLive ? "live" : "calls", { cage }) },
        isLive ? "Listen live" : "Its calls",
      ),
    ),
    card(cage, state, pause.controls, health, news),
    ...(isLive ? [card("Who lives here", "", resident)] : []),
    card("Notes", `and the last ${DAYS} days`, ...(isLive ? [noteForm(cage, change)] : []), log),
  );
  update();
  model.changes.addEventListener("cages", update, { signal });
}
