// Talks to the daemon, in the messages of its socket.

const RECONNECT_MS = 1000;

/** Moves the token out of the link, so that it is not shared along with a view's address. */
export function adoptToken() {
  const match = /^#token=(\w+)/.exec(location.hash);
  if (match) {
    localStorage.setItem("token", match[1]);
    history.replaceState(null, "", "#cages");
  }
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
async function call(path, options) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(path, { ...options, headers });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/**
 * @param {string} type
 * @param {object} [fields]
 * @returns {Promise<any>} the reply; an error reply is thrown
 */
export async function ask(type, fields = {}) {
  const body = JSON.stringify({ type, ...fields });
  const reply = await (await call("request", { method: "POST", body })).json();
  if (reply.type === "error") throw new Error(reply.message, { cause: reply.code });
  return reply;
}

/**
 * @param {object} request
 * @param {(message: Message) => void} hear
 * @param {AbortSignal} signal
 */
async function readStream(request, hear, signal) {
  const query = new URLSearchParams({ request: JSON.stringify(request) });
  const { body } = await call(`events?${query}`, { signal });
  const reader = /** @type {ReadableStream} */ (body)
    .pipeThrough(new TextDecoderStream())
    .getReader();
  for (let rest = "", piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const events = (rest + piece.value).split("\n\n");
    rest = events.pop() ?? "";
    for (const event of events) if (event.startsWith("data: ")) hear(JSON.parse(event.slice(6)));
  }
}

/**
 * Subscribes until the signal aborts. After a break it reconnects, and catches up by `seq`.
 * @param {object} subscription
 * @param {(message: Message) => void} hear
 * @param {AbortSignal} signal
 */
export async function subscribe(subscription, hear, signal) {
  /** @type {number | undefined} */
  let after;
  /** @param {Message} message */
  const note = (message) => {
    if (message.type === "error" && message.code === "unknown_seq") after = undefined;
    if ("seq" in message) after = message.seq;
    hear(message);
  };
  while (!signal.aborted) {
    // The header shows a lost connection, so there is nothing more to tell here.
    await readStream({ type: "subscribe", ...subscription, after }, note, signal).catch((error) => {
      if (!(error instanceof TypeError) && !signal.aborted) console.warn(error);
    });
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}

/** @param {string} base64 */
export function decode(base64) {
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
}
