// Writes the labels of calls in one line above a spectrogram, so that none runs into another.

export const LABEL_LINE_PIXELS = 23;
const BAR_PIXELS = 5;
const SPACE_PIXELS = 5;
/** A name that is cut shorter than this tells less than the type's number alone. */
const LEAST_LETTERS = 5;

/**
 * @typedef {object} CallLabel
 * @property {number} x of the call's onset, in pixels
 * @property {number} width of the call
 * @property {string} colour
 * @property {string} text
 * @property {string} brief stands in for a text that has no room
 * @property {string} [mark] follows either
 */

/**
 * The most of a label that fits, or else its brief form.
 * @param {CanvasRenderingContext2D} context
 * @param {CallLabel} label
 * @param {number} room in pixels
 */
function fittedText(context, { text, brief, mark = "" }, room) {
  const fits = (/** @type {string} */ own) => context.measureText(own + mark).width <= room;
  if (fits(text)) return text + mark;
  const letters = [...text];
  const cutAt = (/** @type {number} */ count) => `${letters.slice(0, count).join("").trimEnd()}…`;
  let fitted = brief;
  for (let count = LEAST_LETTERS; count < letters.length && fits(cutAt(count)); count++)
    fitted = cutAt(count);
  return fitted + mark;
}

/**
 * Each call gets a bar of its colour, and a label in the room up to the next call. Where even a brief
 * label reaches further, the next call has only its bar.
 * @param {import("./plot.js").Plot} plot
 * @param {CallLabel[]} labels
 */
export function drawCallLabels({ context, area }, labels) {
  context.fillStyle = "#000004";
  context.fillRect(area.left, area.top, area.width, LABEL_LINE_PIXELS);
  context.textAlign = "left";
  const sorted = labels.toSorted((a, b) => a.x - b.x);
  let freeFromX = -Infinity;
  sorted.forEach((label, i) => {
    context.fillStyle = label.colour;
    context.fillRect(label.x, area.top + LABEL_LINE_PIXELS - BAR_PIXELS, label.width, BAR_PIXELS);
    // The end of a label whose start is out of view could be read as another number.
    if (label.x < Math.max(freeFromX, area.left)) return;
    const untilX = Math.min(sorted[i + 1]?.x ?? Infinity, area.left + area.width);
    const text = fittedText(context, label, untilX - label.x - SPACE_PIXELS);
    context.fillStyle = "#ffffff";
    context.fillText(text, label.x, area.top + 10);
    freeFromX = label.x + context.measureText(text).width + SPACE_PIXELS;
  });
}
