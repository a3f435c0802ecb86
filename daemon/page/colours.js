// From the palettes that Okabe and Ito, and Paul Tol, made for colour-blind readers.
const TYPE_COLOURS = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#999933",
  "#aa4499",
  "#44bb99",
  "#eecc66",
  "#7f6fd0",
  "#ee99aa",
  "#117733",
  "#994455",
];
// For when those run out. Each is as far in CIELAB as can be from all before it.
const SPARE_COLOURS = [
  "#66dd66",
  "#775511",
  "#ff5566",
  "#ff88ff",
  "#006666",
  "#cc8855",
  "#bb0022",
  "#bbaaff",
  "#cc0066",
  "#bbcc99",
  "#449911",
  "#aacc33",
  "#ff55aa",
  "#0099ff",
];
const ALL_COLOURS = [...TYPE_COLOURS, ...SPARE_COLOURS];
const NO_TYPE_COLOUR = "#8a8f9c";

// Magma, by Smith and van der Walt, at nine even steps. Its lightness rises evenly.
const MAGMA = [
  [0, 0, 4],
  [28, 16, 68],
  [79, 18, 123],
  [129, 37, 129],
  [181, 54, 122],
  [229, 80, 100],
  [251, 135, 97],
  [254, 194, 135],
  [252, 253, 191],
];

/** @param {number | null} number from 1 */
export const numberedColour = (number) =>
  number ? ALL_COLOURS[(number - 1) % ALL_COLOURS.length] : NO_TYPE_COLOUR;

/** @param {number | null} label which may be high, though there are few types */
export const labelColour = (label) =>
  numberedColour(label && 1 + ((label - 1) % TYPE_COLOURS.length));

/**
 * Each label has the colour of its number, unless an older label here has that: then a free one.
 * @param {number[]} labels
 */
export function distinctColours(labels) {
  /** @type {Map<number | null, string>} */
  const colours = new Map();
  for (const label of labels.toSorted((a, b) => a - b)) {
    const taken = [...colours.values()];
    const choices = [...TYPE_COLOURS.map((_, step) => labelColour(label + step)), ...SPARE_COLOURS];
    colours.set(label, choices.find((colour) => !taken.includes(colour)) ?? choices[0]);
  }
  return colours;
}

export const N_SHADES = 12;
/** @type {Map<string, string[]>} */
const knownShades = new Map();

/**
 * From a pale tint for a call's onset to a deep shade for its offset.
 * @param {string} colour
 * @returns {string[]}
 */
export function shades(colour) {
  const known = knownShades.get(colour);
  if (known) return known;
  const ends = [d3.interpolateLab("#fff", colour)(0.3), colour, d3.lab(colour).darker(0.9)];
  const made = d3.quantize(d3.piecewise(d3.interpolateLab, ends), N_SHADES);
  knownShades.set(colour, made);
  return made;
}

/**
 * @param {string} colour
 * @param {number} progress through a call, from 0 to 1
 */
export const shadeAt = (colour, progress) => shades(colour)[Math.round(progress * (N_SHADES - 1))];

const RAMP = Array.from({ length: 256 }, (_, level) => {
  const place = (level / 256) * (MAGMA.length - 1);
  const [low, high] = MAGMA.slice(Math.floor(place));
  return [...low.map((value, i) => Math.round(value + (place % 1) * (high[i] - value))), 255];
});

/** @param {number} share from 0 to 1 */
const ramp = (share) => RAMP[Math.round(255 * Math.min(1, Math.max(0, share)))];

/** @param {number} share from 0 to 1. The colour has commas, or Inkscape 1.2 would draw it black. */
export const heatColour = (share) => `rgb(${ramp(share).slice(0, 3).join(",")})`;

/**
 * @param {ArrayLike<number>} cells column after column, lowest row first
 * @param {number} rows
 * @param {number} top the value that gets the lightest colour
 */
export function heatImage(cells, rows, top) {
  const image = new ImageData(cells.length / rows, rows);
  for (let i = 0; i < cells.length; i++) {
    image.data.set(
      ramp(cells[i] / top),
      4 * ((rows - 1 - (i % rows)) * image.width + Math.floor(i / rows)),
    );
  }
  return image;
}
