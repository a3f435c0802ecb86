// The parts of the protocol that the rack and the cage card read.

interface Tally {
  calls: number;
  listened_s: number;
}

interface CagePast {
  cage: string;
  heard_until: string;
  last_call: string | null;
  hours: { calls: number[]; listened_s: number[] };
  last_hour: Tally;
  past_days: number;
  against_usual?: Tally & { usual_calls: number };
}

interface Notice {
  cage: string;
  kind: "silent" | "surge" | "new_type";
  since: string;
  time: string;
  until: string | null;
  examples: number[];
  text: string;
}

interface Trial {
  trial: number;
  cage: string;
  name: string;
  metadata: Record<string, string>;
  from: string;
  to: string | null;
}

interface Mark {
  mark: number;
  cage: string;
  text: string;
  time: string;
}

interface Rack {
  from: string;
  to: string;
  first: string;
  lights_min?: [number, number];
  rack: CagePast[];
  notices: Notice[];
  trials: Trial[];
  marks: Mark[];
}

/** All that is known of one cage. One that was never heard at a known time has no past. */
interface RackCage {
  cage: Cage;
  past?: CagePast;
  /** The notices that still stand. */
  notices: Notice[];
  trial?: Trial;
}
