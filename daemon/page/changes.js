// Undo and redo, and words for what was done.
import { ask } from "./api.js";
import { timeInFile } from "./recordings.js";

/** @param {Correction | Edit} change */
export function describeChange(change) {
  const named = change.name ? ` "${change.name}"` : "";
  if ("label" in change) {
    const subject = change.call
      ? ` call ${change.call}`
      : change.label
        ? ` type ${change.label}`
        : "";
    const target = change.target && change.action !== "split" ? ` to type ${change.target}` : "";
    return `${change.action}${subject}${named}${target}`;
  }
  const [from, to] = [change.from_s, change.to_s].map(timeInFile);
  if (change.count && change.count > 1) return `${change.action} ${change.count} calls${named}`;
  if (change.action.endsWith("check")) return `${change.action} from ${from} to ${to}`;
  return `${change.action} the call${change.action === "join" ? "s" : ""} at ${from}${named}`;
}

/** @param {{undone?: Correction | Edit, redone?: Correction | Edit}} reply */
const reversalText = ({ undone, redone }) =>
  undone ? `Undone: ${describeChange(undone)}` : redone ? `Redone: ${describeChange(redone)}` : "";

/**
 * A tab undoes its own changes. When it has none left, the user may take back another's.
 * @param {"undo" | "redo"} type
 * @param {object} scope a recording or a dictionary, or neither
 * @returns {Promise<[Correction | Edit, string]>} the change, and what to tell the user
 */
export async function reverse(type, scope) {
  const reply = await ask(type, scope).catch((error) => {
    if (error.cause !== "others_change") throw error;
    if (confirm(`This tab has nothing to undo, and ${error.message}. Undo that?`))
      return ask(type, { ...scope, anyones: true });
    throw new Error("Nothing was undone.");
  });
  return [reply.undone ?? reply.redone, reversalText(reply)];
}
