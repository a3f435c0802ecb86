// The filters that Calls and Grid share: their controls, and the fields that they give a request.
import { ask } from "./api.js";
import { amendAddress, element, labelled, notify } from "./dom.js";
import { cageOptions, entryOf, followingSelect, model, typeOptions } from "./model.js";
import { fetchRecordings, recordingOptions } from "./recordings.js";

const MAX_ENDED_LABELS = 1000;

/**
 * A time as it is typed, which is local, or as a link gives it, in UTC with a Z; NaN if it is none.
 * A date alone is the start of that day, or its end.
 * @param {string} text
 * @param {boolean} isEnd
 */
function typedTime(text, isEnd) {
  const [, date, time, zone = ""] =
    /^(\d{4}-\d\d-\d\d)(?:[ T]+(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)(Z)?)?$/.exec(text.trim()) ?? [];
  const exists = date && new Date(date).toJSON()?.startsWith(date); // 30 February would be in March
  return exists
    ? Date.parse(`${date}T${time?.replace(/^\d:/, "0$&") ?? (isEnd ? "24:00" : "00:00")}${zone}`)
    : NaN;
}

/**
 * A link's time is shown as it would be typed, since every other time on the page is local.
 * @param {string} text
 */
function asTyped(text) {
  const timeMs = text.endsWith("Z") ? typedTime(text, false) : NaN;
  if (Number.isNaN(timeMs)) return text;
  return d3.timeFormat("%Y-%m-%d %H:%M:%S")(new Date(timeMs)).replace(/:00$/, "");
}

/** @param {string} title of the field */
const wrongTimeText = (title) =>
  `${title} must be a real date, like 2026-01-05 or 2026-01-05 19:00.`;

/**
 * Old calls keep labels that have ended, until they are relabelled.
 * @param {string | null} dictionary
 * @returns {[string, string][]}
 */
function withEndedLabels(dictionary) {
  const current = typeOptions(dictionary);
  const labels = d3.range(Number(current.at(-1)?.[0] ?? 0), 0, -1).slice(0, MAX_ENDED_LABELS);
  const ended = labels.filter((/** @type {number} */ label) => !entryOf(dictionary, label));
  return [
    ...current,
    ...ended.map((/** @type {number} */ label) => [String(label), `${label} (ended)`]),
  ];
}

/**
 * Every key and value of the recordings and the trials.
 * @param {{metadata: Record<string, string>}[]} described
 * @returns {[string, string][]}
 */
function metadataOptions(described) {
  const pairs = described.flatMap(({ metadata }) => Object.entries(metadata));
  const options = new Map(
    pairs.map(([key, value]) => [JSON.stringify({ [key]: value }), `${key} = ${value}`]),
  );
  return [...options].sort((a, b) => a[1].localeCompare(b[1], [], { numeric: true }));
}

export class CallFilters {
  /**
   * @param {URLSearchParams} query
   * @param {Map<number, Recording>} recordings
   * @param {{metadata: Record<string, string>}[]} trials
   */
  constructor(query, recordings, trials) {
    this.query = query;
    this.recordings = recordings;
    this.trials = trials;
  }

  /** @param {URLSearchParams} query */
  static async load(query) {
    const [recordings, { trials }] = await Promise.all([fetchRecordings(), ask("trials")]);
    return new CallFilters(query, recordings, trials);
  }

  /**
   * The dictionaries whose calls could pass the filters by cage, file and metadata.
   * @param {URLSearchParams} query
   */
  dictionaries(query = this.query) {
    const [cage, recording] = [query.get("cage"), Number(query.get("recording"))];
    const [[key, value] = []] = Object.entries(JSON.parse(query.get("metadata") || "{}"));
    const ids = [...this.recordings.values()]
      .filter(
        (own) =>
          (!cage || own.cage === cage) &&
          (!recording || own.recording === recording) &&
          (!key || (own.metadata[key] ?? value).toLowerCase() === value.toLowerCase()),
      )
      .map(({ dictionary }) => dictionary);
    const live = recording ? undefined : model.live.find((own) => own.cage === cage)?.dictionary;
    return [...model.dictionaries.keys()].filter((id) => (live ? id === live : ids.includes(id)));
  }

  /** Returns the dictionary that the address's label is of, unless that is left open. */
  dictionary() {
    const ids = this.dictionaries();
    return this.query.get("dictionary") ?? (ids.length === 1 ? ids[0] : undefined);
  }

  /** Says why the filters can match nothing, or returns an empty text. */
  fault() {
    const [from, to] = [this.query.get("from") ?? "", this.query.get("to") ?? ""];
    const [fromMs, toMs] = [typedTime(from, false), typedTime(to, true)];
    const { from_s = 0, to_s = Infinity } = this.span();
    if (from && Number.isNaN(fromMs)) return wrongTimeText("From");
    if (to && Number.isNaN(toMs)) return wrongTimeText("To");
    if (!(from_s >= 0 && from_s < to_s)) return "The seconds must run upwards, from 0 or more.";
    return fromMs >= toMs ? "From must be earlier than To." : "";
  }

  /**
   * @template Value
   * @param {string} key
   * @param {(text: string) => Value} convert
   */
  given(key, convert) {
    const text = this.query.get(key);
    return text ? convert(text) : undefined;
  }

  span() {
    return { from_s: this.given("from_s", Number), to_s: this.given("to_s", Number) };
  }

  fields() {
    return {
      cage: this.given("cage", String),
      label: this.given("label", Number),
      dictionary: this.given("label", () => this.dictionary()),
      recording: this.given("recording", Number),
      metadata: this.given("metadata", JSON.parse),
      outlier: this.given("outlier", JSON.parse),
      min_snr_db: this.given("min_snr_db", Number),
      max_snr_db: this.given("max_snr_db", Number),
      from: this.given("from", (text) => new Date(typedTime(text, false))),
      to: this.given("to", (text) => new Date(typedTime(text, true))),
      ...this.span(),
    };
  }

  /**
   * With several dictionaries, as of several birds, a value is a label and its dictionary.
   * @returns {[string, string][]}
   */
  typeOptions() {
    const ids = this.dictionaries();
    if (ids.length === 1) return withEndedLabels(ids[0]);
    return ids.flatMap((id) =>
      typeOptions(id).map(
        ([label, title]) => /** @type {[string, string]} */ ([`${label} ${id}`, `${id}: ${title}`]),
      ),
    );
  }

  /**
   * A chosen type stays only while its dictionary's calls can pass the other filters.
   * @param {Record<string, string>} changes
   * @param {Record<string, string>} resets
   */
  change(changes, resets) {
    const dictionary = this.dictionary() ?? "";
    const changed = new URLSearchParams({ ...Object.fromEntries(this.query), ...changes });
    const keepsType = this.query.has("label") && this.dictionaries(changed).includes(dictionary);
    amendAddress({
      ...(keepsType ? { dictionary } : { label: "", dictionary: "" }),
      ...changes,
      ...resets,
    });
  }

  /**
   * @param {Record<string, string>} resets what else a change of a filter does to the address
   * @param {AbortSignal} signal
   */
  controls(resets, signal) {
    const { query, recordings } = this;
    /** @type {(title: string, key: string, options: () => [string, string][]) => HTMLElement} */
    const choice = (title, key, options) =>
      followingSelect(
        title,
        () => [["", "all"], ...options()],
        query.get(key) ?? "",
        (value) => this.change({ [key]: value }, resets),
        signal,
      );
    const needsDictionary = this.dictionaries().length !== 1 && query.has("label");
    const types = followingSelect(
      "Type",
      () => [["", "all"], ...this.typeOptions()],
      [query.get("label"), needsDictionary && this.dictionary()].filter(Boolean).join(" "),
      (value) => {
        const [label, dictionary = ""] = value.split(" ");
        this.change({ label, dictionary }, resets);
      },
      signal,
    );
    /** @type {(title: string, key: string, type: string) => HTMLElement} */
    const field = (title, key, type) => {
      const shown = asTyped(query.get(key) ?? "");
      const input = element("input", {
        type,
        name: key,
        ...(type === "text" ? { placeholder: "2026-01-05 19:00", size: 15 } : { step: "any" }),
        ariaLabel: title,
        value: shown,
      });
      input.onblur = () => {
        const isWrong =
          type === "text" && input.value && Number.isNaN(typedTime(input.value, false));
        input.ariaInvalid = isWrong ? "true" : null;
        if (isWrong) notify(new Error(wrongTimeText(title)));
        else if (input.value !== shown) this.change({ [key]: input.value }, resets);
      };
      input.onkeydown = ({ key: pressed }) => void (pressed === "Enter" && input.blur());
      return labelled(title, input);
    };
    return element(
      "div",
      { className: "row filters" },
      choice("Cage", "cage", cageOptions),
      choice("File", "recording", () => recordingOptions(recordings.values())),
      choice("Metadata", "metadata", () =>
        metadataOptions([...recordings.values(), ...this.trials]),
      ),
      types,
      choice("Outliers", "outlier", () => [
        ["true", "only"],
        ["false", "none"],
      ]),
      field("SNR from", "min_snr_db", "number"),
      field("SNR to", "max_snr_db", "number"),
      field("From", "from", "text"),
      field("To", "to", "text"),
      field("Seconds from", "from_s", "number"),
      field("Seconds to", "to_s", "number"),
    );
  }
}
