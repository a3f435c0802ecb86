// Puts the random sample's estimate into words, for the dashboard and the report's methods.
import { duration } from "./dom.js";

/** @param {number} share */
const asPercent = (share) => `${(100 * share).toFixed(1)}%`;

/** @param {Share} share */
export const shareWords = ({ value, low, high }) =>
  low === high ? asPercent(value) : `${asPercent(value)} (${asPercent(low)} to ${asPercent(high)})`;

/** @param {{checked_s: number, listened_s: number}} times */
export function checkedWords({ checked_s, listened_s }) {
  const share = listened_s ? checked_s / listened_s : 0;
  const percent = share > 0.9995 ? "100" : (Math.floor(1000 * share) / 10).toFixed(1);
  return `${duration(checked_s)} of ${duration(listened_s)} (${percent}%)`;
}

/** @param {Sample} sample */
export function sampleAdvice({ precision, recall, settled, stretches, with_calls }) {
  if (!stretches.length) return "There is nothing more to check.";
  if (!precision || !recall)
    return `An estimate needs a random sample of at least 10 stretches with calls, of which ${with_calls} are checked.`;
  if (settled) return "More checking would change these figures little.";
  const margin = Math.max(
    ...[precision, recall].flatMap(({ value, low, high }) => [high - value, value - low]),
  );
  return `They are known to within ${(100 * margin).toFixed(1)} points. Check more, until that is 3 and the sample has 30 stretches with calls (now ${with_calls}).`;
}

/** @param {Sample | undefined} sample */
export function sampleMethods(sample) {
  if (!sample?.checked_s) return "";
  const { precision, recall, with_calls, without_calls } = sample;
  const checked = `A user checked ${checkedWords(sample)} of the study's stored audio call by call, and corrected it. `;
  if (!precision || !recall) return checked;
  if (!sample.stretches.length)
    return `${checked}Before any single call was corrected, the detector's precision was ${shareWords(precision)} and its recall ${shareWords(recall)}. `;
  return (
    `${checked}That included a random sample of stretches of 2 s: ${with_calls} in which calls had been found, and ${without_calls} in which none had. ` +
    `Of the ${sample.found} calls found there, ${sample.false} were false, and ${sample.missed} more had been missed. ` +
    `So over the whole study, and before any single call was corrected, the detector's precision was an estimated ${shareWords(precision)} and its recall ${shareWords(recall)}, with 95% gamma intervals (Fay and Feuer 1997). `
  );
}
