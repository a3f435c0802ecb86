// The dialogs that start a trial and correct one.
import { ask } from "./api.js";
import { button, element, find, labelled, notify, row } from "./dom.js";

/** @param {string | null} [time] */
const localValue = (time) => (time ? d3.timeFormat("%Y-%m-%dT%H:%M")(new Date(time)) : "");

/**
 * A field for a time. A stored time has seconds that the field does not show, so `changed` gives
 * undefined unless the user has changed it, and null if it has been emptied.
 * @param {string} title
 * @param {string | null} [time]
 */
function timeField(title, time) {
  const input = element("input", { type: "datetime-local", value: localValue(time) });
  const changed = () =>
    input.value === localValue(time)
      ? undefined
      : input.value
        ? new Date(input.value).toISOString()
        : null;
  return { label: labelled(title, input), input, changed };
}

/** @param {Partial<HTMLInputElement>} properties */
const textInput = (properties) =>
  element("input", {
    type: "text",
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: false,
    ...properties,
  });

/**
 * A field for each key, and a way to add others.
 * @param {Record<string, string>} keys
 */
function keyFields(keys) {
  const holder = element("div", { className: "keys-of-trial" });
  /** @type {[HTMLInputElement | string, HTMLInputElement][]} */
  const fields = Object.entries(keys).map(([key, value]) => [key, textInput({ value })]);
  holder.append(...fields.map(([key, input]) => labelled(String(key), input)));
  const adding = button("Add a key", () => {
    const key = textInput({ ariaLabel: "Key", placeholder: "key, such as sex" });
    const value = textInput({ ariaLabel: "Value", placeholder: "value" });
    value.oninput = () => (key.required = Boolean(value.value));
    fields.push([key, value]);
    holder.append(element("div", {}, key, value));
    key.focus();
  });
  const read = () =>
    Object.fromEntries(
      fields
        .map(([key, input]) => [
          typeof key === "string" ? key : key.value.trim(),
          input.value.trim(),
        ])
        .filter(([key]) => key),
    );
  return { parts: [holder, adding], first: fields[0]?.[1], read };
}

/**
 * The dialog stays open, with all that was typed, until its work has succeeded.
 * @param {{title: string, remark: string, verb: string}} words
 * @param {Node[]} parts
 * @param {() => Promise<unknown>} work
 */
function showDialog({ title, remark, verb }, parts, work) {
  const trouble = element("p", { className: "alarm", role: "alert" });
  const submit = element("button", { className: "main" }, verb);
  const form = element(
    "form",
    {},
    element("h2", {}, title),
    element("p", { className: "faint" }, remark),
    ...parts,
    trouble,
    row(
      submit,
      button("Cancel", () => dialog.close()),
    ),
  );
  /** @type {HTMLDialogElement} */
  const dialog = element("dialog", { ariaLabel: title, onclose: () => dialog.remove() }, form);
  form.onsubmit = (event) => {
    event.preventDefault();
    submit.disabled = true;
    work()
      .then(
        () => dialog.close(),
        (error) => (trouble.textContent = error.message),
      )
      .finally(() => (submit.disabled = false));
  };
  window.addEventListener("hashchange", () => dialog.close(), { once: true });
  find("body").append(dialog);
  dialog.showModal();
}

/**
 * Starts a trial with the keys of the one before, for the user to look over.
 * @param {string} cage
 * @param {Trial | undefined} before
 * @param {() => unknown} done
 */
export function changeAnimal(cage, before, done) {
  const key = before?.metadata.animal_id && !before.metadata.animal ? "animal_id" : "animal";
  const keys = keyFields(Object.assign({ [key]: "" }, before?.metadata, { [key]: "" }));
  const name = textInput({ value: before?.name ?? "home cage", required: true });
  const since = timeField("Since (empty for now)");
  Object.assign(keys.first, { required: true, autofocus: true });
  showDialog(
    {
      title: `Who lives in ${cage}?`,
      remark: before
        ? "The time before stays with the earlier animal. Check that the other keys hold for the new one."
        : "Reports group the calls by these keys.",
      verb: "Save",
    },
    [...keys.parts, labelled("Trial", name), since.label],
    async () => {
      await ask("start_trial", {
        cage,
        name: name.value.trim(),
        metadata: keys.read(),
        time: since.changed(),
      });
      await done();
    },
  );
}

/**
 * @param {Trial} trial
 * @param {() => unknown} done
 */
export function correctTrial(trial, done) {
  const keys = keyFields(trial.metadata);
  const animalOf = (/** @type {Record<string, string>} */ own) => own.animal ?? own.animal_id;
  const animal = animalOf(trial.metadata);
  const everywhere = element("input", { type: "checkbox" });
  const choice = element(
    "label",
    { className: "choice", hidden: !animal },
    everywhere,
    `Change these keys in every trial of ${animal} in this cage`,
  );
  // A mistyped animal is wrong in every trial that has kept it, whereas a dose may be meant for one.
  let hasChosen = false;
  everywhere.onchange = () => (hasChosen = true);
  keys.parts[0].oninput = () =>
    hasChosen || (everywhere.checked = animalOf(keys.read()) !== animal);
  const name = textInput({ value: trial.name, required: true });
  const [from, to] = [
    timeField("From", trial.from),
    timeField("To (empty while it runs)", trial.to),
  ];
  from.input.required = true;
  showDialog(
    {
      title: `Correct the trial in ${trial.cage}`,
      remark: "This holds for all of the trial's time. Empty a key to take it away.",
      verb: "Save",
    },
    [...keys.parts, choice, labelled("Trial", name), from.label, to.label],
    async () => {
      const fields = {
        name: name.value.trim(),
        metadata: keys.read(),
        from: from.changed(),
        to: to.changed(),
      };
      await ask("edit_trial", { trial: trial.trial, whole_animal: everywhere.checked, ...fields });
      await done();
    },
  );
}

/**
 * @param {RackCage[]} all
 * @param {() => unknown} done
 * @param {string} [chosen] a cage that is ticked to begin with
 */
export function startTrialInSeveral(all, done, chosen) {
  const names = all.filter(({ cage }) => cage.state !== "stored").map(({ cage }) => cage.cage);
  const boxes = names.map((value) =>
    element("input", { type: "checkbox", value, checked: value === chosen }),
  );
  const toggle = () => {
    const checked = boxes.some((box) => !box.checked);
    for (const box of boxes) box.checked = checked;
  };
  const list = element(
    "fieldset",
    {},
    element("legend", {}, "Cages"),
    button("All or none", toggle),
    ...boxes.map((box) => element("label", {}, box, box.value)),
  );
  const name = textInput({ required: true });
  const keys = keyFields({});
  const since = timeField("Since (empty for now)");
  showDialog(
    {
      title: "Start a trial",
      remark: "It ends the trial that is running. Each cage keeps its keys, such as its animal.",
      verb: "Start",
    },
    [labelled("Trial", name), list, ...keys.parts, since.label],
    async () => {
      const cages = boxes.filter((box) => box.checked).map((box) => box.value);
      if (!cages.length) throw new Error("Tick at least one cage.");
      const fields = { name: name.value.trim(), metadata: keys.read(), time: since.changed() };
      await ask("start_trial", { cages, keep_keys: true, ...fields });
      notify(`The trial has started in ${cages.length} cage${cages.length === 1 ? "" : "s"}.`);
      await done();
    },
  );
}
