-- The settings that a trigger has had, as a JSON object of texts. Those of its output are there
-- too, with "output." before each key.
CREATE TABLE rules (
    rule INTEGER PRIMARY KEY,
    trigger TEXT NOT NULL,
    settings TEXT NOT NULL
);

-- What a trigger decided about a call. A decision that fired has the seq of its event. A call that
-- was retracted has no row in calls.
CREATE TABLE decisions (
    recording INTEGER NOT NULL REFERENCES recordings,
    fired_s REAL NOT NULL,
    trigger TEXT NOT NULL,
    call INTEGER NOT NULL,
    seq INTEGER REFERENCES events,
    cage TEXT NOT NULL,
    rule INTEGER NOT NULL,
    onset_s REAL NOT NULL,
    time REAL NOT NULL,
    -- It is hit, catch, escape, refractory, off or baseline.
    outcome TEXT NOT NULL,
    pitch_hz REAL,
    level_dbfs REAL,
    min_hz REAL,
    max_hz REAL,
    label INTEGER,
    name TEXT,
    confidence REAL,
    output TEXT,
    -- For a hit with an output it is delivered, failed, too_often, too_late or pretended.
    delivery TEXT,
    delay_ms REAL,
    retracted INTEGER NOT NULL,
    PRIMARY KEY (recording, fired_s, trigger, call)
) WITHOUT ROWID;
CREATE INDEX decisions_by_trigger ON decisions (cage, trigger, call, seq);
CREATE INDEX decisions_by_time ON decisions (cage, time);

-- A decision goes to a broker when it is made, and again when it is retracted. Its entry has the
-- recording as id and fired_s as from_s, and these two for the rest of its key.
ALTER TABLE outbox ADD COLUMN trigger TEXT;
ALTER TABLE outbox ADD COLUMN call INTEGER;
DROP INDEX outbox_by_row;
CREATE UNIQUE INDEX outbox_by_row ON outbox (kind, id, from_s) WHERE kind <> 'event' AND call IS NULL;

CREATE TRIGGER post_decision AFTER INSERT ON decisions
WHEN (SELECT origin IS NULL FROM recordings WHERE recording = new.recording)
BEGIN
    INSERT INTO outbox (kind, id, from_s, trigger, call)
    VALUES ('decision', new.recording, new.fired_s, new.trigger, new.call);
END;

CREATE TRIGGER post_retracted_decision AFTER UPDATE OF retracted ON decisions
WHEN (SELECT origin IS NULL FROM recordings WHERE recording = new.recording)
BEGIN
    INSERT INTO outbox (kind, id, from_s, trigger, call)
    VALUES ('retracted_decision', new.recording, new.fired_s, new.trigger, new.call);
END;

-- On a hub: a ring of each remote cage's latest calls, with their numbers here and on their host.
CREATE TABLE call_numbers (
    cage TEXT NOT NULL,
    slot INTEGER NOT NULL,
    recording INTEGER NOT NULL,
    origin INTEGER NOT NULL,
    call INTEGER NOT NULL,
    has_come INTEGER NOT NULL,
    PRIMARY KEY (cage, slot)
) WITHOUT ROWID;

-- Whether squeakd's own playback began while the call sounded, so that only its start was heard.
ALTER TABLE calls ADD COLUMN cut_short INTEGER NOT NULL DEFAULT 0;
CREATE INDEX calls_cut_short ON calls (dictionary, learned_label) WHERE cut_short;

DROP VIEW labelled_calls;
-- The one table of calls, which every output reads. docs/store.md gives its rules.
CREATE VIEW labelled_calls AS
SELECT call, seq, calls.cage, recording, onset_s, offset_s,
    iif(start_from = 'modified', NULL, time) AS time,
    calls.dictionary, announced_label, announced_version, learned_label, version, similarity,
    outlier AND user_label IS NULL AND own_name IS NULL AS outlier,
    jump_class, harmonic, clipped, duration_ms,
    -- The silence runs from the end of the previous call, or of a rat's 22 kHz call that outlasted it.
    iif(rejected_for IS NULL, max(0, round(1e3 * (onset_s - (
        SELECT iif(earlier.rat_class IS NULL, earlier.offset_s, (
            SELECT max(offset_s) FROM typed_calls AS near
            WHERE recording = earlier.recording AND rejected_for IS NULL
                AND onset_s BETWEEN earlier.onset_s - 10 AND earlier.onset_s))
        FROM typed_calls AS earlier
        WHERE recording = calls.recording AND rejected_for IS NULL AND onset_s < calls.onset_s AND onset_s >= (
            SELECT max(from_s) FROM listening WHERE recording = calls.recording AND from_s <= calls.onset_s)
        ORDER BY onset_s DESC LIMIT 1)), 2)), interval_ms) AS interval_ms,
    start_hz, end_hz, min_hz, max_hz, mean_hz, median_hz, peak_hz, bandwidth_hz, sd_hz, slope_hz_per_ms,
    sinuosity, peak_dbfs, mean_dbfs, energy_db, density_db_per_hz, snr_db, tonality, purity, wiener_entropy,
    mean_frequency_hz, fm_deg, user_label, user_rejected, coalesce(example_name, spread_name) AS spread_name,
    overlapped, interference, superseded, own_name, given_name, corrected, drawn_step_ms, drawn_contour, shape,
    f0_hz, goodness_of_pitch, am_db_per_ms, best_channel, from_cage, from_channel, from_call, down_db,
    -- A call with a name of its own belongs to the type of that name, and to no type of another.
    iif(own_name IS NULL OR own_name = type_name, type_label, coalesce(
        (SELECT min(announced_as) FROM types
         WHERE dictionary = calls.dictionary AND name = own_name AND NOT has_ended),
        iif(type_name IS NULL, type_label, NULL))) AS label,
    coalesce(own_name, type_name, given_name, example_name, spread_name) AS name,
    rejected_for NOT NULL AS rejected,
    CASE WHEN own_name NOT NULL THEN 'call' WHEN type_name NOT NULL THEN 'type' WHEN given_name NOT NULL THEN 'table'
    WHEN coalesce(example_name, spread_name) NOT NULL THEN 'example' END AS name_from,
    rejected_for, example_name,
    iif(start_from = 'modified', time, NULL) AS guessed_time,
    time AS sort_time, rat_class, cut_short
FROM typed_calls AS calls LEFT JOIN recordings USING (recording);
