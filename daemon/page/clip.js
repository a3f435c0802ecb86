// A call's stored audio: its spectrogram, and how to hear it.
import { ask, decode } from "./api.js";

const RATE_AT = 24;
const SAMPLES_AT = 44;
const MOST_COLUMNS = 500;

/**
 * @typedef {object} Clip
 * @property {Uint8Array<ArrayBuffer>} wav
 * @property {Int16Array} samples
 * @property {number} rateHz
 * @property {number | null} leadMs before its call
 */

/**
 * @param {number} call
 * @returns {Promise<Clip | undefined>} undefined if none is kept
 */
export async function fetchClip(call) {
  try {
    const reply = await ask("clip", { call });
    const wav = decode(reply.wav);
    return {
      wav,
      leadMs: reply.lead_ms,
      samples: new Int16Array(wav.buffer, SAMPLES_AT),
      rateHz: new DataView(wav.buffer).getUint32(RATE_AT, true),
    };
  } catch (error) {
    if (error instanceof Error && error.cause === "no_clip") return undefined;
    throw error;
  }
}

/**
 * In place, for a length that is a power of two. The result is in bit-reversed order.
 * @param {Float64Array} real
 * @param {Float64Array} imaginary
 */
function transform(real, imaginary) {
  for (let half = real.length / 2; half >= 1; half /= 2) {
    for (let offset = 0; offset < half; offset++) {
      const [cos, sin] = [
        Math.cos((Math.PI * offset) / half),
        -Math.sin((Math.PI * offset) / half),
      ];
      for (let a = offset, b = a + half; a < real.length; a += 2 * half, b += 2 * half) {
        const x = real[a] - real[b];
        const y = imaginary[a] - imaginary[b];
        real[a] += real[b];
        imaginary[a] += imaginary[b];
        real[b] = x * cos - y * sin;
        imaginary[b] = x * sin + y * cos;
      }
    }
  }
}

/**
 * From 0 Hz to half the rate, in dB above the median. Columns span the clip evenly.
 * @param {Clip} clip
 */
export function spectrogramOf({ samples, rateHz }) {
  const size = rateHz > 100e3 ? 512 : 256;
  const rows = size / 2;
  const columns = Math.min(MOST_COLUMNS, Math.ceil((8 * samples.length) / size));
  const reversed = Array.from({ length: rows }, (_, bin) =>
    parseInt([...(size + bin).toString(2).slice(1)].reverse().join(""), 2),
  );
  const window = Float64Array.from({ length: size }, (_, i) => Math.sin((Math.PI * i) / size) ** 2);
  const cells = new Float32Array(columns * rows);
  for (let column = 0; column < columns; column++) {
    const first = Math.round(((column + 0.5) * samples.length) / columns) - rows;
    const real = window.map((weight, i) => weight * (samples[first + i] ?? 0));
    const imaginary = new Float64Array(size);
    transform(real, imaginary);
    cells.set(
      reversed.map((i) => 10 * Math.log10(1 + real[i] ** 2 + imaginary[i] ** 2)),
      column * rows,
    );
  }
  const median = cells.slice().sort()[cells.length >> 1];
  return { cells: cells.map((db) => db - median), rows };
}

/**
 * Ultrasound is slowed down, which brings 70 kHz to about 4 kHz and keeps the contour's shape.
 * @param {{rateHz: number, isSong?: boolean}} clip
 */
export const slowdownOf = (clip) =>
  clip.rateHz > 100e3 ? 16 : clip.rateHz > 50e3 && !clip.isSong ? 8 : 1;

/** @type {AudioContext | undefined} */
let output;

/** @type {AudioBufferSourceNode | undefined} */
let playing;

/** Returns whether anything was playing. */
export function stopPlaying() {
  const source = playing;
  playing = undefined;
  source?.stop();
  return Boolean(source);
}

/** @param {Pick<Clip, "samples" | "rateHz"> & {isSong?: boolean}} clip */
export function play(clip) {
  stopPlaying();
  output ??= new AudioContext();
  const peak = clip.samples.reduce((most, sample) => Math.max(most, Math.abs(sample)), 1);
  const buffer = new AudioBuffer({
    length: clip.samples.length,
    sampleRate: clip.rateHz / slowdownOf(clip),
  });
  buffer.copyToChannel(
    Float32Array.from(clip.samples, (sample) => (0.5 * sample) / peak),
    0,
  );
  const source = new AudioBufferSourceNode(output, { buffer });
  source.connect(output.destination);
  source.onended = () => (playing = playing === source ? undefined : playing);
  source.start();
  playing = source;
}
