// Shows the view that the address names, and keeps the model and the header up to date.
import { adoptAuthor, adoptToken, subscribe } from "./api.js";
import { showCard } from "./cage-card.js";
import { address, attempt, dismissNotice, element, find, localTime } from "./dom.js";
import {
  adoptDictionary,
  model,
  noteLostConnection,
  refreshAll,
  refreshStatus,
  refreshTypes,
  wellness,
} from "./model.js";
import { showCages } from "./view-cages.js";
import { showCalls } from "./view-calls.js";
import { showDictionary } from "./view-dictionary.js";
import { showHistory } from "./view-history.js";
import { showLive } from "./view-live.js";
import { showProofread } from "./view-proofread.js";

const STATUS_EVERY_MS = 1000;
/** A view without a title has no link in the header. @type {Record<string, [string, View]>} */
const VIEWS = {
  cages: ["Rack", showCages],
  card: ["", showCard],
  live: ["Live", showLive],
  dictionary: ["Dictionary", showDictionary],
  history: ["History", showHistory],
  calls: ["Calls", showCalls],
  proofread: ["Proofread", showProofread],
};

let leaving = new AbortController();

/** @param {HTMLElement} root takes over a filter that is being typed */
function replaceView(root) {
  const typing = /** @type {HTMLInputElement | null} */ (
    document.querySelector("input[name]:focus")
  );
  if (typing) typing.onblur = null;
  find("main").replaceWith(root);
  const successor = typing && root.querySelector(`input[name="${typing.name}"]`);
  if (!typing || !(successor instanceof HTMLInputElement)) return;
  successor.focus();
  successor.value = typing.value;
}

async function showView() {
  // A new link may be for other results, of which nothing here is true.
  if (location.hash.startsWith("#token=")) return location.reload();
  dismissNotice();
  const [name, search] = location.hash.slice(1).split("?");
  const current = Object.hasOwn(VIEWS, name) ? name : "cages";
  const query = new URLSearchParams(search);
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
  find("nav").replaceChildren(...links);
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  // The old view stays until the new one is ready, so that an edit does not scroll the page.
  const root = element("main");
  await VIEWS[current][1](root, query, signal);
  if (!signal.aborted) replaceView(root);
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
      if (message.type === "hello") attempt(refreshTypes);
    },
    new AbortController().signal,
  );
}

/** Asks for the status for ever. Whenever the daemon comes back, everything is fetched again. */
async function stayConnected() {
  for (let hasView = false; ;) {
    try {
      await (model.isConnected ? refreshStatus() : refreshAll());
      if (!hasView) {
        followDictionaries();
        attempt(showView);
      }
      hasView = find("#trouble").hidden = true;
      Object.assign(find("#connection"), { textContent: model.host, className: "" });
    } catch (error) {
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
setUpTheme();
model.changes.addEventListener("cages", () => {
  document.title = [wellness(), "squeakd"].filter(Boolean).join(" · ");
});
window.onhashchange = () => attempt(showView);
stayConnected();
