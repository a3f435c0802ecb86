// Shows the view that the address names, and keeps the model and the header up to date.
import { adoptAuthor, adoptToken, folderKey, hasBeenReplaced, subscribe } from "./api.js";
import { showCard } from "./cage-card.js";
import { address, attempt, button, dismissNotice, element, find, localTime } from "./dom.js";
import { keepingFocus, saveTypedText } from "./keyboard.js";
import {
  adoptDictionary,
  model,
  noteLostConnection,
  refreshAll,
  refreshStatus,
  refreshTypes,
  wellness,
} from "./model.js";
import { showRack } from "./view-rack.js";
import { showCalls } from "./view-calls.js";
import { showDictionary } from "./view-dictionary.js";
import { showGrid } from "./view-grid.js";
import { showHistory } from "./view-history.js";
import { showLive } from "./view-live.js";
import { showProofread } from "./view-proofread.js";
import { arrive, forgetCallsAndTypes, setUpViewState } from "./view-state.js";
import { showStudy } from "./view-study.js";

const STATUS_EVERY_MS = 1000;
/** A view without a title has no link in the header. @type {Record<string, [string, View]>} */
const VIEWS = {
  cages: ["Rack", showRack],
  card: ["", showCard],
  live: ["Live", showLive],
  dictionary: ["Dictionary", showDictionary],
  history: ["History", showHistory],
  calls: ["Calls", showCalls],
  grid: ["Grid", showGrid],
  proofread: ["Proofread", showProofread],
  study: ["Study", showStudy],
};

let leaving = new AbortController();
/** Whether the view lacked the daemon, and is to be built again once that answers. */
let isViewOwed = true;

/**
 * @param {string} current the view
 * @param {URLSearchParams} query whose cage the links keep
 */
function showLinks(current, query) {
  const links = Object.entries(VIEWS)
    .filter(([, [title]]) => title)
    .map(([view, [title]]) =>
      element(
        "a",
        {
          href: address(view, { cage: query.get("cage") ?? "" }),
          ariaCurrent: view === current ? "page" : null,
        },
        title,
      ),
    );
  keepingFocus(() => find("nav").replaceChildren(...links));
}

/**
 * Stands in for a view that could not be built.
 * @param {Error} error
 */
function failedView(error) {
  isViewOwed = error.cause === "lost" || !model.isConnected;
  const reason =
    error.cause === "lost" ? "The view will appear once the daemon answers." : error.message;
  return element(
    "main",
    {},
    element(
      "div",
      { className: "empty", role: "alert" },
      element("p", { className: "alarm" }, "This view could not be loaded."),
      element("p", {}, reason),
      button("Try again", showView),
    ),
  );
}

async function showView() {
  // A new link may be for other results, of which nothing here is true.
  if (location.hash.startsWith("#token=")) return location.reload();
  dismissNotice();
  const [name, query] = arrive();
  const current = Object.hasOwn(VIEWS, name) ? name : "cages";
  showLinks(current, query);
  isViewOwed = false;
  saveTypedText();
  leaving.abort();
  const own = (leaving = new AbortController());
  // The old view stays until the new one is ready, so that an edit does not scroll the page. If that
  // takes long, the style sheet hides it.
  find("main").ariaBusy = "true";
  let root = element("main");
  try {
    await VIEWS[current][1](root, query, own.signal);
    // A view that was opened while the daemon was away has only what the page remembered.
    if (own === leaving) isViewOwed = !model.isConnected;
  } catch (error) {
    own.abort();
    if (own === leaving) root = failedView(/** @type {Error} */ (error));
  }
  if (own === leaving) keepingFocus(() => find("main").replaceWith(root));
}

/** @param {Error} error */
function showTrouble(error) {
  const since = model.nowMs ? ` since ${localTime(model.nowMs)}, so what is shown here is old` : "";
  const text =
    error.cause === "lost" ? `The daemon has not answered${since}. Trying again.` : error.message;
  Object.assign(find("#trouble"), { hidden: false, textContent: `⚠ ${text}` });
  Object.assign(find("#connection"), {
    className: "alarm",
    textContent: error.cause === "refused" ? "refused" : "not connected",
  });
  noteLostConnection();
}

function followDictionaries() {
  subscribe(
    { topics: ["dictionary"] },
    (message) => {
      if (message.type === "dictionary") adoptDictionary(message);
      if (message.type !== "hello") return;
      attempt(refreshTypes);
      model.changes.dispatchEvent(new Event("connected"));
    },
    new AbortController().signal,
  );
}

/** Asks for the status for ever. Whenever the daemon comes back, everything is fetched again. */
async function stayConnected() {
  for (let isFollowing = false; ;) {
    try {
      await (model.isConnected ? refreshStatus() : refreshAll());
      if (!isFollowing) followDictionaries();
      if (isViewOwed) attempt(showView);
      isFollowing = find("#trouble").hidden = true;
      Object.assign(find("#connection"), { textContent: model.host, className: "" });
    } catch (error) {
      const isRefused = /** @type {Error} */ (error).cause === "refused";
      if (isRefused && (await hasBeenReplaced().catch(() => false))) {
        forgetCallsAndTypes();
        return location.reload();
      }
      showTrouble(/** @type {Error} */ (error));
    }
    await new Promise((resolve) => setTimeout(resolve, STATUS_EVERY_MS));
  }
}

function setUpTheme() {
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    document.documentElement.dataset.theme =
      localStorage.getItem("theme") ?? (systemIsDark.matches ? "dark" : "light");
    window.dispatchEvent(new Event("theme"));
  };
  find("#theme").onclick = () => {
    localStorage.setItem(
      "theme",
      document.documentElement.dataset.theme === "dark" ? "light" : "dark",
    );
    apply();
  };
  systemIsDark.onchange = apply;
  apply();
}

adoptToken();
adoptAuthor();
setUpViewState(folderKey());
setUpTheme();
for (const type of ["beforeunload", "pagehide"]) window.addEventListener(type, saveTypedText);
model.changes.addEventListener("cages", () => {
  document.title = [wellness(), "squeakd"].filter(Boolean).join(" · ");
});
window.onhashchange = () => attempt(showView);
stayConnected();
