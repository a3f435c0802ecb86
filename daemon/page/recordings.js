// The recordings of the store, and how they and times within them are written.
import { ask } from "./api.js";
import { address, coalesced, localTime } from "./dom.js";
import { model } from "./model.js";

/** @returns {Promise<Map<number, Recording>>} */
export async function fetchRecordings() {
  const recordings = new Map();
  for (let next; next !== null;) {
    const page = await ask("recordings", { next });
    for (const recording of page.recordings) recordings.set(recording.recording, recording);
    next = page.next;
  }
  return recordings;
}

/**
 * Adds the recordings that begin later: those of a new cage, and those after a restart.
 * @param {Map<number, Recording>} recordings
 * @param {AbortSignal} signal
 */
export function followRecordings(recordings, signal) {
  const refresh = coalesced(async () => {
    for (const [number, recording] of await fetchRecordings()) recordings.set(number, recording);
  });
  const lacksCage = () => {
    const known = new Set([...recordings.values()].map(({ cage }) => cage));
    return model.live.some(({ cage, listened_s }) => listened_s > 0 && !known.has(cage));
  };
  model.changes.addEventListener("cages", () => model.isConnected && lacksCage() && refresh(), {
    signal,
  });
  model.changes.addEventListener("connected", refresh, { signal });
}

/** @param {Recording} recording */
export function recordingTitle({ file, channel, cage, time }) {
  if (file === null) return `${cage}, from ${localTime(time)}`;
  // The name first, since a long path is cut off.
  const folder = file.slice(0, file.lastIndexOf("/") + 1);
  return `${file.slice(folder.length)}${channel > 1 ? `, channel ${channel}` : ""}${folder && ` (${folder})`}`;
}

/**
 * @param {Iterable<Recording>} recordings
 * @returns {[string, string][]}
 */
export const recordingOptions = (recordings) =>
  [...recordings].map((recording) => [String(recording.recording), recordingTitle(recording)]);

/** @param {CallEvent} call */
export const callTime = (call) => (call.time_is_guess ? "time unknown" : localTime(call.time));

/** @param {number} seconds */
export const timeInFile = (seconds) => `${seconds.toFixed(3)} s`;

/** @param {{recording: number, onset_s: number, call: number}} call */
export const proofreadAddress = ({ recording, onset_s, call }) =>
  address("proofread", { recording, at: onset_s, call });

/** @param {Recording} recording */
export const checkedShare = ({ checked_s, unchecked_s }) =>
  checked_s && unchecked_s < 0.002
    ? "100%"
    : `${Math.floor((100 * checked_s) / (checked_s + unchecked_s)) || 0}%`;
