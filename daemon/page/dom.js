// Builds elements. Text only ever goes in as text, never as markup.

const NOTICE_MS = 6000;
const DOUBLE_CLICK_MS = 400;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...(Node | string)} children
 */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/** @param {string} selector */
export const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @param {...(Node | string)} children */
export const row = (...children) => element("div", { className: "row" }, ...children);

/** @param {string} text */
export const empty = (text) => element("p", { className: "empty" }, text);

/**
 * @param {string} title
 * @param {Node | string} remark
 * @param {...Node} children
 */
export function card(title, remark, ...children) {
  const heading = element("h2", {}, title, element("small", {}, remark));
  return element("section", { className: "card" }, heading, ...children);
}

let noticeTimer = 0;

/** @param {unknown} error or text that tells what was done */
export function notify(error) {
  const notice = find("#notice");
  notice.className = error instanceof Error ? "" : "news";
  notice.textContent = error instanceof Error ? error.message : String(error);
  notice.hidden = false;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.hidden = true), NOTICE_MS);
}

/** Once the user has gone on to something else. */
export function dismissNotice() {
  const notice = find("#notice");
  notice.hidden ||= !notice.className;
}

/** @param {() => unknown} action which may fail; the user is then told why */
export const attempt = (action) => Promise.resolve().then(action).catch(notify);

/**
 * @param {string} text
 * @param {() => unknown} action
 */
export const button = (text, action) =>
  element(
    "button",
    {
      type: "button",
      onclick: () => {
        dismissNotice();
        attempt(action);
      },
    },
    text,
  );

/**
 * Gives a list these options, and keeps its choice if that is among them. A list that has them
 * already is left alone, since it may be open.
 * @param {HTMLSelectElement} list
 * @param {[string, string][]} options values and their texts
 * @param {string} [chosen]
 */
export function setOptions(list, options, chosen = list.value) {
  const shown = [...list.options].map(({ value, textContent }) => [value, textContent]);
  if (JSON.stringify(shown) === JSON.stringify(options)) return;
  list.replaceChildren(
    ...options.map(([value, text]) =>
      element("option", { value, selected: value === chosen }, text),
    ),
  );
}

/**
 * @param {string} title
 * @param {[string, string][]} options values and their texts
 * @param {string} chosen
 * @param {(value: string) => unknown} choose
 */
export function select(title, options, chosen, choose) {
  const made = element("select", { ariaLabel: title });
  made.onchange = () => attempt(() => choose(made.value));
  setOptions(made, options, chosen);
  return made;
}

let lastEdit = { text: "", atMs: 0 };

/**
 * For a button whose action changes what is stored: the second click of a double click is ignored.
 * @param {string} text
 * @param {() => unknown} action
 */
export function editButton(text, action) {
  return button(text, () => {
    const isRepeat = lastEdit.text === text && performance.now() - lastEdit.atMs < DOUBLE_CLICK_MS;
    lastEdit = { text, atMs: performance.now() };
    return isRepeat || action();
  });
}

/**
 * A list and a button. Choosing alone does nothing, since an arrow key chooses too.
 * @param {string} verb
 * @param {string} prompt
 * @param {(value: string) => unknown} commit
 */
export function chooser(verb, prompt, commit) {
  const list = select(prompt, [], "", () => (confirming.disabled = !list.value));
  const confirming = editButton(verb, () => commit(list.value));
  /** @param {[string, string][]} options */
  const offer = (options) => {
    setOptions(list, [["", `${prompt}…`], ...options]);
    confirming.disabled = !list.value;
  };
  return { parts: [list, confirming], offer };
}

/**
 * @param {string} title
 * @param {HTMLElement} control
 */
export const labelled = (title, control) => element("label", {}, title, control);

/**
 * A list with its title beside it.
 * @type {(...given: Parameters<typeof select>) => HTMLElement}
 */
export const labelledSelect = (title, ...rest) => labelled(title, select(title, ...rest));

/**
 * The address of a view.
 * @param {string} view
 * @param {Record<string, string | number>} [query]
 */
export function address(view, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== "");
  return `#${view}?${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}`;
}

/**
 * Goes to the current view with these parts of its address changed.
 * @param {Record<string, string>} changes
 */
export function amendAddress(changes) {
  const [view, query] = location.hash.slice(1).split("?");
  location.hash = address(view, { ...Object.fromEntries(new URLSearchParams(query)), ...changes });
}

/** Builds the current view anew. */
export const showAgain = () => window.dispatchEvent(new Event("hashchange"));

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 120) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800
    ? `${(seconds / 3600).toFixed(1)} h`
    : `${(seconds / 86400).toFixed(1)} days`;
}

/** @param {string | number} time */
export const localTime = (time) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "long" });

/**
 * @param {string} name of the file
 * @param {Blob} blob
 */
export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10000);
}

/**
 * Runs the work once more if it is asked for meanwhile, and never twice at once.
 * @param {() => Promise<unknown>} work
 */
export function coalesced(work) {
  let [isRunning, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await attempt(work);
    }
    isRunning = false;
  };
}
