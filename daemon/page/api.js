// Talks to the daemon, in the messages of its socket.

const RENEW_MS = 20000;

/** Each tab keeps to its own token, and to the store that it began with. */
const access = { token: "", store: "" };

/**
 * Tells this tab's changes from those of others, so that undo takes back only its own. It is stored
 * only while the page is away, since a duplicated tab gets a copy of what is stored.
 */
let author = "";
const CHANGES = ["edit", "correct", "undo", "redo"];
/** These are short, and get through even if the page is closing. */
const SAVED_ON_LEAVING = ["edit", "correct", "set_keys"];
const MAX_KEPT_ALIVE_BYTES = 4000;

/** A tab that is reloaded stays the author of its changes. */
export function adoptAuthor() {
  author = sessionStorage.getItem("author") ?? crypto.getRandomValues(new Uint32Array(2)).join("-");
  sessionStorage.removeItem("author");
  window.addEventListener("pagehide", () => sessionStorage.setItem("author", author));
  window.addEventListener("pageshow", () => sessionStorage.removeItem("author"));
}

/** Moves the token out of the link, so that it is not shared along with a view's address. */
export function adoptToken() {
  const match = /^#token=(\w+)/.exec(location.hash);
  access.token = match?.[1] ?? localStorage.getItem("token") ?? "";
  if (match) history.replaceState(null, "", "#cages");
}

/** Tells what the browser remembers of this folder from that of others. It outlasts a new analysis. */
export const folderKey = () => access.token.slice(0, 6);

/** @returns {never} */
function lostConnection() {
  throw new Error("The daemon does not answer, so this was not done or not confirmed.", {
    cause: "lost",
  });
}

/** @returns {Record<string, string>} */
const headers = () => ({
  Authorization: `Bearer ${access.token}`,
  ...(access.store && { "Squeakd-Store": access.store }),
});

/**
 * @param {string} type
 * @param {object} [fields]
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>} the reply; an error reply is thrown
 */
export async function ask(type, fields = {}, signal) {
  const body = JSON.stringify({ type, ...fields, ...(CHANGES.includes(type) && { author }) });
  const { token } = access;
  const response = await fetch("request", {
    method: "POST",
    body,
    headers: headers(),
    signal,
    keepalive: SAVED_ON_LEAVING.includes(type) && body.length < MAX_KEPT_ALIVE_BYTES,
  }).catch(lostConnection);
  const known = localStorage.getItem("token");
  if (response.status === 401 && known && known !== token) {
    access.token = known;
    return ask(type, fields, signal);
  }
  if (!response.ok)
    throw new Error(await response.text().catch(lostConnection), { cause: "refused" });
  const reply = await response.json().catch(lostConnection);
  if (reply.type === "error") throw new Error(reply.message, { cause: reply.code });
  if (type === "status" && !access.store) {
    access.store = reply.store;
    localStorage.setItem("token", access.token);
  }
  return reply;
}

/** Whether the page's store has given way to one that the dashboard has analysed anew. */
export async function hasBeenReplaced() {
  const response = await fetch("request", {
    method: "POST",
    body: JSON.stringify({ type: "status" }),
    headers: { Authorization: headers().Authorization },
  });
  return response.ok && (await response.json()).last_job?.reply.replaced === access.store;
}

/**
 * Waits for a file that a command writes.
 * @param {string} route
 * @param {Record<string, string>} options
 */
export async function fetchFile(route, options) {
  const response = await fetch(`${route}?${new URLSearchParams(options)}`, {
    headers: headers(),
  }).catch(lostConnection);
  if (!response.ok) throw new Error(await response.text().catch(lostConnection));
  return response.blob().catch(lostConnection);
}

/** @type {MessagePort | Worker | undefined} */
let port;

/** A browser keeps only six connections to a server, so all its tabs share one stream of events. */
function workerPort() {
  if (port) return port;
  const rules = { createScriptURL: () => "events-worker.js" };
  const url = (
    typeof trustedTypes === "undefined" ? rules : trustedTypes.createPolicy("events", rules)
  ).createScriptURL("");
  if (typeof SharedWorker === "undefined") return (port = new Worker(url));
  const shared = new SharedWorker(url, access.store).port;
  shared.start();
  return (port = shared);
}

/**
 * Subscribes until the signal aborts. Each `hello` means that events may have been missed.
 * @param {{topics: string[], cages?: string[]}} subscription
 * @param {(message: Message) => void} hear
 * @param {AbortSignal} signal
 */
export function subscribe(subscription, hear, signal) {
  const id = Math.random();
  const worker = workerPort();
  const renew = () => worker.postMessage({ id, subscription, headers: headers() });
  const leave = () => worker.postMessage({ id });
  const timer = setInterval(renew, RENEW_MS);
  worker.addEventListener(
    "message",
    (event) => {
      const { data } = /** @type {MessageEvent} */ (event);
      if (data.id === id) hear(data.message);
    },
    { signal },
  );
  window.addEventListener("pagehide", leave, { signal });
  window.addEventListener("pageshow", renew, { signal });
  signal.addEventListener("abort", () => {
    clearInterval(timer);
    leave();
  });
  renew();
}

/** @param {string} base64 */
export function decode(base64) {
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
}
