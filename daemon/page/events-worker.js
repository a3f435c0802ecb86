// Keeps one stream of events for all tabs, and gives each the events that it has asked for.

const RECONNECT_MS = 1000;
/** A stream that is replaced runs on for this long, to deliver what was already on its way. */
const HANDOVER_MS = 1000;
/** Only these are taken from it then. They can come twice without harm, and cannot be fetched later. */
const HANDED_OVER = ["spectrum", "call", "trigger", "trigger_retract", "gap"];
/** A tab that has not asked again by then has crashed. Hidden ones may run only once a minute. */
const LEASE_MS = 150000;

/**
 * @typedef {{postMessage(message: object): void, onmessage: any}} Tab
 * @typedef {{tab: Tab, topics: string[], cages?: string[], untilMs: number}} Subscriber
 * @type {Map<number, Subscriber>}
 */
const subscribers = new Map();
/** @type {Record<string, string>} */
let credentials = {};
/** The stream that was asked for last, and the last that the daemon has accepted. */
let wanted = new AbortController();
let current = wanted;
/** The one before that. A browser has few connections, so it ends early if yet another is needed. */
let replaced = wanted;

/** @param {{type: string, cage?: string}} message */
function deliver(message) {
  for (const [id, { tab, topics, cages }] of subscribers)
    if (
      message.type === "hello" ||
      (topics.includes(message.type) && (!cages || cages.includes(message.cage ?? "")))
    )
      tab.postMessage({ id, message });
}

/**
 * A stream is given up only once its successor runs, so that one tab's change of view takes nothing
 * from another's spectrogram.
 * @param {AbortController} stream
 * @param {{type: string, cage?: string}} message
 */
function take(stream, message) {
  if (message.type === "ok" && stream === wanted && stream !== current) {
    const old = (replaced = current);
    current = stream;
    setTimeout(() => old.abort(), HANDOVER_MS);
  }
  if (stream === wanted || stream === current || HANDED_OVER.includes(message.type))
    deliver(message);
}

/** @param {AbortController} stream */
async function readStream(stream) {
  const all = [...subscribers.values()];
  const cages = [...new Set(all.flatMap((own) => own.cages ?? []))];
  const topics = [...new Set(all.flatMap((own) => own.topics))];
  const request = JSON.stringify({ type: "subscribe", topics, ...(cages.length && { cages }) });
  const response = await fetch(`events?${new URLSearchParams({ request })}`, {
    headers: credentials,
    signal: stream.signal,
  });
  const reader = /** @type {ReadableStream} */ (response.body)
    .pipeThrough(new TextDecoderStream())
    .getReader();
  for (let rest = "", piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const events = (rest + piece.value).split("\n\n");
    rest = events.pop() ?? "";
    for (const event of events)
      if (event.startsWith("data: ")) take(stream, JSON.parse(event.slice(6)));
  }
}

async function restart() {
  replaced.abort();
  if (wanted !== current) wanted.abort();
  if (!subscribers.size) return current.abort();
  const stream = (wanted = new AbortController());
  while (stream === wanted && !stream.signal.aborted) {
    // Each tab finds out for itself that the daemon is gone, and says so.
    await readStream(stream).catch(() => undefined);
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}

/** @param {Tab} tab */
function serve(tab) {
  tab.onmessage = (/** @type {MessageEvent} */ { data: { id, subscription, headers } }) => {
    const before = [...subscribers.keys()].join();
    if (subscription) subscribers.set(id, { tab, ...subscription, untilMs: Date.now() + LEASE_MS });
    else subscribers.delete(id);
    credentials = headers ?? credentials;
    for (const [other, { untilMs }] of subscribers)
      if (untilMs < Date.now()) subscribers.delete(other);
    if ([...subscribers.keys()].join() !== before) restart();
  };
}

self.addEventListener("connect", (event) => serve(/** @type {MessageEvent} */ (event).ports[0]));
if ("postMessage" in self) serve(self); // where a browser has no shared workers
