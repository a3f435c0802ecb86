// Takes a cage's map back in time: a slider over its stored maps, and a button that plays them.
import { ask } from "./api.js";
import { attempt, button, coalesced, element, localTime, notify, row } from "./dom.js";
import { model } from "./model.js";
import { noteInAddress } from "./view-state.js";

const SLIDER_STEPS = 1000;
/** All of a cage's time plays in about this long, whether it is an hour or months. */
const FILM_MS = 20000;
/** Each map is fetched before the film begins, so there must not be thousands. */
const MAX_FRAMES = 150;
/** A silence of weeks must not look like the end of the film. */
const MAX_FRAME_MS = 1000;

/** @typedef {{map: MapEvent, time: string, from: string, to: string}} Snapshot */

export class MapReplay {
  when = element("span", { className: "faint when" }, "now");
  slider = element("input", {
    type: "range",
    min: "0",
    max: `${SLIDER_STEPS}`,
    value: `${SLIDER_STEPS}`,
    ariaLabel: "Time of the map",
  });
  playButton = button("Play", () => (this.film ? this.pause() : this.play()));
  /** The times at the slider's two ends. A live cage's right end is the button Now. */
  ends = [element("small"), element("small")];
  endButton = button("Now", () => {
    this.slider.valueAsNumber = SLIDER_STEPS;
    this.pause();
    this.move();
  });
  root = row(
    this.playButton,
    element("div", { className: "timeline" }, this.slider, ...this.ends),
    this.endButton,
    this.when,
  );
  /** Aborting it stops the film that is playing. @type {AbortController | undefined} */
  film;
  /** Of the stored map that is shown. */
  shownMs = -Infinity;
  isFollowing = false;

  /**
   * The slider's right end is the present, or the last map of a cage that is only stored.
   * @param {Cage} cage
   * @param {(event: MapEvent | undefined) => void} show is given undefined for the present
   * @param {(maps: MapEvent[] | undefined) => void} setFilm is told of the maps that are about to be played, and of undefined when they no longer are
   * @param {string | null} time of the stored map to begin with
   * @param {AbortSignal} signal
   */
  constructor(cage, show, setFilm, time, signal) {
    this.signal = signal;
    this.cage = cage;
    this.show = show;
    this.setFilm = setFilm;
    this.playButton.className = "play";
    this.slider.oninput = () => {
      this.pause();
      this.move();
    };
    signal.addEventListener("abort", () => this.pause());
    if (cage.state === "stored") this.endButton.textContent = "Last";
    // A new cage stores its first map later, and a daemon that is away tells nothing until it is back.
    const learnEnds = coalesced(async () => {
      if (model.isConnected && !this.ends[0].textContent) await this.fetch();
    });
    model.changes.addEventListener("cages", learnEnds, { signal });
    model.changes.addEventListener("connected", () => this.shownMs < 0 && this.move(), { signal });
    learnEnds();
    if (Date.parse(time ?? "")) attempt(() => this.goTo(Date.parse(time ?? "")));
    else this.move();
  }

  /** @param {number} timeMs of a stored map */
  async goTo(timeMs) {
    this.slider.valueAsNumber = SLIDER_STEPS - 1;
    const snapshot = await this.fetch(timeMs + 1);
    const [first, last] = [Date.parse(snapshot.from), Date.parse(snapshot.to) + 1];
    const share = (timeMs - first) / (last - first) || 0;
    this.slider.valueAsNumber = Math.min(SLIDER_STEPS - 1, Math.ceil(share * SLIDER_STEPS));
    this.showStored(snapshot);
  }

  isAtEnd() {
    return this.slider.valueAsNumber === SLIDER_STEPS;
  }

  isAtPresent() {
    return this.cage.state !== "stored" && this.isAtEnd() && !this.film;
  }

  /**
   * The last map up to that time, or else the first.
   * @param {number} [timeMs] by default the newest map's
   * @returns {Promise<Snapshot>}
   */
  async fetch(timeMs) {
    const to = timeMs === undefined ? undefined : new Date(timeMs).toISOString();
    const snapshot = await ask("snapshot", { cage: this.cage.cage, to });
    if (!snapshot.map) return snapshot;
    this.ends[0].textContent = localTime(snapshot.from);
    if (this.cage.state === "stored") this.ends[1].textContent = localTime(snapshot.to);
    return snapshot;
  }

  /** @param {Snapshot} snapshot */
  showStored(snapshot) {
    this.when.textContent = snapshot.map ? localTime(snapshot.time) : "no map is stored";
    if (!snapshot.map) return;
    this.shownMs = Date.parse(snapshot.time);
    noteInAddress({ map: this.isAtEnd() ? "" : snapshot.time }, this.signal);
    this.show(snapshot.map);
  }

  async follow() {
    for (let shown; shown !== this.slider.value && !this.isAtPresent() && !this.film;) {
      const share = Number((shown = this.slider.value)) / SLIDER_STEPS;
      const newest = await this.fetch();
      // Times come rounded to milliseconds, so the last map may be a little later than it says.
      const [first, last] = [Date.parse(newest.from), Date.parse(newest.to) + 1];
      const snapshot = newest.map ? await this.fetch(first + share * (last - first)) : newest;
      if (!this.film && !this.isAtPresent()) this.showStored(snapshot);
    }
    if (!this.isAtPresent()) return;
    this.when.textContent = "now";
    noteInAddress({ map: "" }, this.signal);
    this.show(undefined);
  }

  move() {
    if (this.isFollowing) return;
    this.isFollowing = true;
    attempt(() => this.follow()).finally(() => (this.isFollowing = false));
  }

  /**
   * The maps from the one that is shown to the newest, or all if the newest is shown. They are
   * fetched backwards, since the daemon can be asked for the map before a time but not after it.
   * @param {AbortSignal} signal
   */
  async fetchFrames(signal) {
    const newest = await this.fetch();
    if (!newest.map) return [];
    const [first, last] = [Date.parse(newest.from), Date.parse(newest.to)];
    const fromMs = this.isAtEnd() || this.shownMs >= last ? first : Math.max(first, this.shownMs);
    const stepMs = Math.max(1, (last - first) / MAX_FRAMES);
    const frames = [newest];
    for (let timeMs = last; timeMs > fromMs && !signal.aborted;) {
      const earlier = await this.fetch(Math.max(timeMs - stepMs, fromMs + 1));
      if (!earlier.map || Date.parse(earlier.time) >= timeMs) break;
      timeMs = Date.parse(earlier.time);
      frames.unshift(earlier);
    }
    return frames;
  }

  /**
   * @param {Snapshot[]} frames
   * @param {AbortSignal} signal
   */
  async runThrough(frames, signal) {
    const { from, to } = frames[frames.length - 1];
    const shares = frames.map(
      ({ time }) => (Date.parse(time) - Date.parse(from)) / (Date.parse(to) - Date.parse(from)),
    );
    this.setFilm(frames.map(({ map }) => map));
    for (let i = 0; i < frames.length && !signal.aborted; i++) {
      this.showStored(frames[i]);
      // Only the end of the film may take the slider to its end, which is the present.
      this.slider.valueAsNumber = Math.min(SLIDER_STEPS - 1, Math.ceil(shares[i] * SLIDER_STEPS));
      const frameMs = Math.min(MAX_FRAME_MS, FILM_MS * ((shares[i + 1] ?? Infinity) - shares[i]));
      await new Promise((resolve) => setTimeout(resolve, frameMs));
    }
  }

  async play() {
    const { signal } = (this.film = new AbortController());
    this.playButton.textContent = "Pause";
    try {
      const frames = await this.fetchFrames(signal);
      if (signal.aborted) return;
      if (frames.length < 2)
        return notify("There is nothing to play until two maps of this cage are stored.");
      await this.runThrough(frames, signal);
      if (!signal.aborted) this.slider.valueAsNumber = SLIDER_STEPS;
    } finally {
      if (!signal.aborted) this.pause();
    }
    if (this.isAtPresent()) this.move();
  }

  pause() {
    this.film?.abort();
    this.film = undefined;
    this.playButton.textContent = "Play";
    this.setFilm(undefined);
  }
}
