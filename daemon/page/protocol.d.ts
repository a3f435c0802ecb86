// The parts of the protocol that the page reads. proto/schema.json is the definition.

interface CallEvent {
  type: "call";
  seq?: number;
  cage: string;
  call: number;
  recording: number;
  onset_s: number;
  offset_s: number;
  time: string;
  label: number | null;
  dictionary: string | null;
  similarity: number | null;
  outlier: boolean;
  time_is_guess?: boolean;
  rejected?: boolean;
  rejected_for?: string;
  corrected?: boolean;
  cut_short?: boolean;
  name?: string | null;
  spread_name?: string | null;
  duration_ms: number;
  min_hz: number;
  max_hz: number;
  mean_hz: number;
  snr_db: number;
  jump_class?: string;
  contour_hz: (number | null)[];
  contour_step_ms: number;
}

interface MapCall {
  call: number;
  slices: number;
  label: number | null;
  name?: string;
}

interface MapEvent {
  type: "map";
  cage: string;
  /** These three are absent from snapshots that older releases stored. */
  time?: string | null;
  dictionary?: string | null;
  version?: number | null;
  first_slice: number;
  points: number[][];
  calls: MapCall[];
}

interface MapSummaryEvent {
  type: "map_summary";
  cage: string;
  time: string | null;
  dictionary: string | null;
  version: number | null;
  calls: { call: number; label: number | null; point: number[] }[];
}

interface Entry {
  label: number;
  includes?: number[];
  calls: number;
  stands_apart?: boolean;
  parted_from?: number;
  parted_time?: string;
  name?: string;
  rejected?: boolean;
}

interface DictionaryEvent {
  type: "dictionary";
  seq?: number;
  current?: boolean;
  dictionary: string;
  version: number;
  provisional: boolean;
  frozen: boolean;
  entries: Entry[];
}

interface SpectrumEvent {
  type: "spectrum";
  recording: number;
  start_s: number;
  step_ms: number;
  low_hz: number;
  high_hz: number;
  rows: number;
  cells: string;
}

interface Correction {
  type: "correction";
  seq?: number;
  correction: number;
  recording: number;
  action: string;
  from_s: number;
  to_s: number;
  name: string | null;
  /** A reply tells of so many calls that one action was on. */
  count?: number;
  added: number[];
  removed: number[];
  changed: number[];
}

interface Edit {
  action: string;
  label: number | null;
  call: number | null;
  target?: number;
  name?: string;
}

interface Recording {
  recording: number;
  cage: string;
  file: string | null;
  channel: number;
  rate_hz: number;
  dictionary: string | null;
  time: string;
  length_s: number;
  checked_s: number;
  unchecked_s: number;
  metadata: Record<string, string>;
}

interface Box {
  call: number;
  recording: number;
  onset_s: number;
  offset_s: number;
  label: number | null;
  name: string | null;
  rejected: boolean;
  doubt: "faint" | "outlier" | "overlapped" | null;
}

interface Span {
  recording: number;
  from_s: number;
  to_s: number;
}

interface Share {
  value: number;
  low: number;
  high: number;
}

interface Sample {
  listened_s: number;
  checked_s: number;
  with_calls: number;
  without_calls: number;
  found: number;
  false: number;
  missed: number;
  precision: Share | null;
  recall: Share | null;
  settled: boolean;
  stretches: Span[];
}

interface Job {
  request: string;
  running: boolean;
  stage: string | null;
  done: number;
  total: number;
}

interface LastJob {
  request: string;
  time: string;
  reply: { code?: string; message?: string; warnings?: string[]; scores?: Record<string, number> };
}

/** An event has no `outcome`, and a stored decision no `type`. */
interface Decision {
  trigger: string;
  call: number;
  recording: number;
  onset_s: number;
  fired_s: number;
  time: string;
  outcome?: "hit" | "catch" | "escape" | "refractory" | "off" | "baseline";
  catch: boolean;
  pitch_hz: number | null;
  level_dbfs: number | null;
  min_hz: number | null;
  max_hz: number | null;
  label: number | null;
  name: string | null;
  confidence: number | null;
  output: string | null;
  delivery: string | null;
  delay_ms: number | null;
  retracted: boolean;
}

interface GapEvent {
  type: "gap";
  from: string;
  to: string;
  reason: string;
}

interface TriggerStatus {
  trigger: string;
  state: string;
  detail?: string;
  hits: number;
  catches: number;
  undelivered: number;
}

interface Stretch {
  length_s: number;
  boxes: Box[] | null;
  density: number[];
  checked: [number, number][];
  heard: [number, number][];
  playback: [number, number][];
  decisions: Decision[] | null;
}

type Message =
  | Correction
  | CallEvent
  | MapEvent
  | MapSummaryEvent
  | DictionaryEvent
  | SpectrumEvent
  | GapEvent
  | (Decision & { type: "trigger" | "trigger_retract" })
  | { type: "hello"; host: string; store: string }
  | { type: "ok" | "health" }
  | { type: "error"; code: string; message: string };

/** A cage as `status` tells of it, or with `state` "stored" as `cages` does. */
interface Cage {
  cage: string;
  state: string;
  preset: string;
  dictionary: string | null;
  calls: number;
  listened_s: number;
  unwell_since?: string;
  paused_until?: string;
  advice?: string;
  detail?: string;
  level_dbfs?: number | null;
  last_call?: string | null;
  coverage?: number;
  hears?: { cage: string; down_db: number; calls: number }[];
  triggers?: TriggerStatus[];
  from?: string;
  to?: string;
  time_is_guess?: boolean;
}

interface Example {
  call: number;
  duration_ms: number;
  patch: string;
}

interface Change {
  version: number;
  change: string;
  from: number | null;
  to: number | null;
  time?: string;
}

interface Gallery {
  low_hz: number;
  high_hz: number;
  types: { label: number; duration_ms: number; centroid: string; examples: Example[] }[];
  outliers: Example[];
  lineage: Change[];
}

/** Fills `root` until `signal` aborts. */
type View = (root: HTMLElement, query: URLSearchParams, signal: AbortSignal) => Promise<void>;

/** Loaded before the page's own scripts. */
declare const d3: any;
declare const trustedTypes:
  | { createPolicy(name: string, rules: object): { createScriptURL(url: string): string } }
  | undefined;
