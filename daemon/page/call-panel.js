// One call: its spectrogram, contour and measures, to hear and to download.
import { ask } from "./api.js";
import { fetchClip, play, slowdownOf, spectrogramOf } from "./clip.js";
import { heatImage } from "./colours.js";
import { drawDecision } from "./decision-marks.js";
import { decisionLine } from "./decisions.js";
import { button, download, element, empty, notify, row } from "./dom.js";
import { keepingFocus } from "./keyboard.js";
import { callChip } from "./model.js";
import { canvasOf, Plot } from "./plot.js";
import { callTime } from "./recordings.js";

const TOP_DB = 45;
const CUT_SHORT = "Cut short: playback began while it sounded, so only its start is measured.";
/** Field, title, divisor, decimals and unit. @type {[string, string, number, number, string][]} */
const MEASURES = [
  ["duration_ms", "duration", 1, 1, "ms"],
  ["similarity", "similarity", 1, 2, ""],
  ["start_hz", "start", 1e3, 1, "kHz"],
  ["end_hz", "end", 1e3, 1, "kHz"],
  ["mean_hz", "mean", 1e3, 1, "kHz"],
  ["bandwidth_hz", "bandwidth", 1e3, 1, "kHz"],
  ["peak_dbfs", "peak", 1, 1, "dBFS"],
  ["snr_db", "signal to noise", 1, 1, "dB"],
  ["sinuosity", "sinuosity", 1, 2, ""],
  ["tonality", "tonality", 1, 2, ""],
  ["wiener_entropy", "Wiener entropy", 1, 2, ""],
  ["f0_hz", "fundamental", 1, 0, "Hz"],
  ["goodness_of_pitch", "goodness of pitch", 1, 2, ""],
  ["fm_deg", "FM", 1, 0, "°"],
  ["am_db_per_ms", "AM", 1, 2, "dB/ms"],
];

/** @param {Record<string, any>} call */
function measureList(call) {
  const numbers = MEASURES.filter(([field]) => typeof call[field] === "number").map(
    ([field, title, divisor, decimals, unit]) => [
      title,
      `${(call[field] / divisor).toFixed(decimals)} ${unit}`,
    ],
  );
  const flags = ["harmonic", "clipped", "overlapped", "outlier", "rejected", "corrected"]
    .filter((flag) => call[flag])
    .join(", ");
  const pairs = [
    ...numbers,
    ["class", call.rat_class],
    ["shape", call.shape],
    ["jumps", call.jump_class],
    ["flags", flags],
    ["left out", call.rejected_for === "gap" ? "its time was not listened to" : ""],
    ["example's name", call.spread_name],
  ];
  return pairs
    .filter(([, text]) => text)
    .map(([title, text]) => element("div", {}, element("dt", {}, title), element("dd", {}, text)));
}

export class CallPanel {
  root = element("section", { className: "card panel" });
  plot = new Plot("Spectrogram of the call", 180);
  heading = element("h2");
  measures = element("dl");
  audio = row();
  /** It tells what triggers made of the call. */
  triggers = element("div");
  /** @type {Decision[]} */
  decisions = [];
  /** It is replaced only by another node, so that what is being typed in it stays. */
  shownControls = element("div");
  /** @type {CallEvent | undefined} */
  call;
  /** @type {import("./clip.js").Clip | undefined} */
  clip;
  /** @type {HTMLCanvasElement | undefined} */
  image;
  wanted = 0;

  /**
   * @param {string} hint shown until there is a call
   * @param {(call: CallEvent) => Node} controls
   * @param {AbortSignal} signal
   */
  constructor(hint, controls, signal) {
    this.controls = controls;
    this.hint = empty(hint);
    this.root.append(this.hint);
    this.plot.keepDrawn(() => this.draw(), signal);
  }

  /** @param {Node} reason */
  showNothing(reason) {
    this.call = this.clip = undefined;
    this.root.replaceChildren(reason);
  }

  /** @param {number} [id] */
  async show(id = 0) {
    this.wanted = id;
    if (!id) return this.showNothing(this.hint);
    // It may have been corrected away meanwhile.
    const asked = ask("get_call", { call: id }).catch((error) =>
      error.cause === "unknown_call" ? undefined : Promise.reject(error),
    );
    const [reply, clip] = await Promise.all([asked, fetchClip(id)]).catch((error) => {
      // The call before it must not stand in its place, to be played or edited by mistake.
      if (this.wanted === id && this.call?.call !== id)
        this.showNothing(empty(`Call ${id} could not be loaded.`));
      throw error;
    });
    if (this.wanted !== id) return;
    if (!reply) return this.showNothing(empty(`Call ${id} has been corrected or deleted.`));
    /** @type {CallEvent} */
    const call = (this.call = reply.call);
    this.clip = clip && Object.assign(clip, { isSong: !call.jump_class });
    const spectrogram = clip?.samples.length ? spectrogramOf(clip) : undefined;
    this.image = spectrogram && canvasOf(heatImage(spectrogram.cells, spectrogram.rows, TOP_DB));

    const slowed = clip && slowdownOf(clip) > 1 ? `, ${slowdownOf(clip)} × slower` : "";
    const audio = clip
      ? [button(`Play${slowed}`, () => this.play()), button("Download", () => this.download())]
      : [];
    this.heading.replaceChildren(
      `Call ${id} `,
      callChip(call),
      element("small", {}, `${call.cage}, ${callTime(call)}`),
    );
    this.measures.replaceChildren(...measureList(call));
    this.decisions = reply.decisions;
    this.triggers.replaceChildren(
      ...this.decisions.map((decision) => decisionLine(decision)),
      ...(call.cut_short ? [element("p", { className: "decision" }, CUT_SHORT)] : []),
    );
    this.triggers.hidden = !this.triggers.firstChild;
    const controls = this.controls(call);
    keepingFocus(() => {
      this.audio.replaceChildren(...audio);
      if (controls !== this.shownControls.firstChild) this.shownControls.replaceChildren(controls);
    });
    if (this.heading.parentNode !== this.root)
      this.root.replaceChildren(
        this.heading,
        this.plot.canvas,
        this.audio,
        this.shownControls,
        this.triggers,
        this.measures,
      );
    this.draw();
  }

  play() {
    if (this.clip) play(this.clip);
    else if (this.call)
      notify(`No clip of call ${this.call.call} is kept, so it cannot be played.`);
  }

  download() {
    if (this.clip)
      download(`call-${this.call?.call}.wav`, new Blob([this.clip.wav], { type: "audio/wav" }));
  }

  draw() {
    const { plot, call, clip, image } = this;
    if (!call) return;
    const spanMs = clip ? (1e3 * clip.samples.length) / clip.rateHz : call.duration_ms + 10;
    const fromMs = -(clip?.leadMs ?? (spanMs - call.duration_ms) / 2);
    const nyquistKhz = clip ? clip.rateHz / 2e3 : (1.3 * call.max_hz) / 1e3;
    const toMs = fromMs + spanMs;
    plot.begin(
      { from: fromMs, to: toMs, title: "time, ms" },
      { from: 0, to: Math.min(nyquistKhz, call.jump_class ? 150 : 12), title: "frequency, kHz" },
    );
    if (image) plot.context.drawImage(image, ...plot.box(fromMs, toMs, 0, nyquistKhz));
    else plot.explain("No clip of this call is kept; this is its contour.");
    plot.context.fillStyle = "#56b4e9";
    call.contour_hz.forEach((hz, i) => {
      if (hz && (call.jump_class || !image))
        plot.context.fillRect(
          plot.x(i * call.contour_step_ms) - 0.75,
          plot.y(hz / 1e3) - 0.75,
          1.5,
          1.5,
        );
    });
    for (const decision of this.decisions)
      drawDecision(plot, decision, plot.x(1e3 * (decision.fired_s - call.onset_s)), true);
  }
}
