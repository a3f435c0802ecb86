-- docs/store.md describes the store. Times are seconds since 1970, in UTC.

CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- Every event that has a seq, as it was sent.
CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    type TEXT NOT NULL,
    cage TEXT,
    json TEXT NOT NULL
);

CREATE TABLE recordings (
    recording INTEGER PRIMARY KEY,
    cage TEXT NOT NULL,
    source TEXT NOT NULL,
    channel INTEGER NOT NULL,
    rate_hz INTEGER NOT NULL,
    preset TEXT NOT NULL,
    dictionary TEXT,
    start_time REAL NOT NULL,
    squeakd TEXT NOT NULL,
    settings TEXT NOT NULL,
    metadata TEXT NOT NULL,
    -- On a hub, its number on the host that made it.
    origin INTEGER
);

-- A trial that is still running has no to_time.
CREATE TABLE trials (
    trial INTEGER PRIMARY KEY,
    cage TEXT NOT NULL,
    name TEXT NOT NULL,
    from_time REAL NOT NULL,
    to_time REAL,
    metadata TEXT NOT NULL
);
CREATE INDEX trials_by_time ON trials (cage, from_time);

CREATE TABLE marks (
    mark INTEGER PRIMARY KEY,
    cage TEXT NOT NULL,
    time REAL NOT NULL,
    text TEXT NOT NULL
);

-- The stretches of each recording in which a call would have been heard.
CREATE TABLE listening (
    recording INTEGER NOT NULL REFERENCES recordings,
    from_s REAL NOT NULL,
    to_s REAL NOT NULL,
    from_time REAL NOT NULL,
    to_time REAL NOT NULL,
    PRIMARY KEY (recording, from_s)
) WITHOUT ROWID;

CREATE TABLE gaps (
    seq INTEGER PRIMARY KEY REFERENCES events,
    cage TEXT NOT NULL,
    from_time REAL NOT NULL,
    to_time REAL NOT NULL,
    reason TEXT NOT NULL
);

CREATE TABLE calls (
    call INTEGER PRIMARY KEY,
    seq INTEGER NOT NULL REFERENCES events,
    cage TEXT NOT NULL,
    recording INTEGER NOT NULL REFERENCES recordings,
    onset_s REAL NOT NULL,
    offset_s REAL NOT NULL,
    time REAL NOT NULL,
    dictionary TEXT,
    announced_label INTEGER,
    announced_version INTEGER,
    -- As announced, until the call is relabelled with a newer version.
    learned_label INTEGER,
    version INTEGER,
    similarity REAL,
    outlier INTEGER NOT NULL,
    jump_class TEXT,
    harmonic INTEGER NOT NULL,
    clipped INTEGER NOT NULL,
    duration_ms REAL, interval_ms REAL,
    start_hz REAL, end_hz REAL, min_hz REAL, max_hz REAL, mean_hz REAL, median_hz REAL,
    peak_hz REAL, bandwidth_hz REAL, sd_hz REAL, slope_hz_per_ms REAL, sinuosity REAL,
    peak_dbfs REAL, mean_dbfs REAL, energy_db REAL, density_db_per_hz REAL, snr_db REAL,
    tonality REAL, purity REAL, wiener_entropy REAL, mean_frequency_hz REAL, fm_deg REAL,
    user_label INTEGER,
    user_rejected INTEGER,
    spread_name TEXT
);
CREATE INDEX calls_by_time ON calls (cage, time);
CREATE INDEX calls_by_recording ON calls (recording, onset_s);

CREATE TABLE patches (
    call INTEGER PRIMARY KEY REFERENCES calls,
    grid INTEGER NOT NULL,
    cells BLOB NOT NULL
);

CREATE TABLE dictionaries (
    dictionary TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    preset TEXT NOT NULL,
    imported INTEGER NOT NULL,
    sample TEXT NOT NULL DEFAULT '[]'
);

CREATE TABLE versions (
    dictionary TEXT NOT NULL REFERENCES dictionaries,
    version INTEGER NOT NULL,
    seq INTEGER NOT NULL REFERENCES events,
    time REAL NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (dictionary, version)
);

CREATE TABLE lineage (
    dictionary TEXT NOT NULL REFERENCES dictionaries,
    version INTEGER NOT NULL,
    change TEXT NOT NULL,
    from_label INTEGER,
    to_label INTEGER,
    to_is_new INTEGER NOT NULL
);

CREATE TABLE edits (
    dictionary TEXT NOT NULL REFERENCES dictionaries,
    edit INTEGER NOT NULL,
    time REAL NOT NULL,
    action TEXT NOT NULL,
    label INTEGER,
    target INTEGER,
    call INTEGER,
    name TEXT,
    undone INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (dictionary, edit)
);
CREATE INDEX edits_by_call ON edits (call);

-- What the edits amount to, for each label that they touch.
CREATE TABLE types (
    dictionary TEXT NOT NULL REFERENCES dictionaries,
    label INTEGER NOT NULL,
    announced_as INTEGER NOT NULL,
    name TEXT,
    rejected INTEGER NOT NULL,
    PRIMARY KEY (dictionary, label)
) WITHOUT ROWID;

-- Typical calls of each type. Their clips are never deleted.
CREATE TABLE examples (
    call INTEGER PRIMARY KEY REFERENCES calls,
    dictionary TEXT NOT NULL,
    label INTEGER NOT NULL
);
CREATE INDEX examples_by_label ON examples (dictionary, label);

CREATE TABLE map_snapshots (
    cage TEXT NOT NULL,
    time REAL NOT NULL,
    event BLOB NOT NULL
);
CREATE INDEX map_snapshots_by_time ON map_snapshots (cage, time);

CREATE TABLE map_states (
    cage TEXT PRIMARY KEY,
    preset TEXT NOT NULL,
    step INTEGER NOT NULL,
    first_slice INTEGER NOT NULL,
    dimensions INTEGER NOT NULL,
    points BLOB NOT NULL,
    places BLOB NOT NULL
);

-- The hub's dictionary that cages of this name and preset label with.
CREATE TABLE followed (
    name TEXT NOT NULL,
    preset TEXT NOT NULL,
    dictionary TEXT NOT NULL REFERENCES dictionaries,
    PRIMARY KEY (name, preset)
);

-- On a hub: how far each host's outbox has been taken. Its cages are called PREFIX.CAGE.
CREATE TABLE senders (
    host TEXT NOT NULL,
    store TEXT NOT NULL,
    prefix TEXT NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (host, store)
) WITHOUT ROWID;

-- Calls with their labels as they stand after relabelling and edits.
CREATE VIEW labelled_calls AS
SELECT calls.*,
    coalesce(types.announced_as, user_label, learned_label) AS label,
    types.name AS name,
    coalesce(user_rejected, types.rejected, 0) AS rejected
FROM calls LEFT JOIN types
    ON types.dictionary = calls.dictionary AND types.label = coalesce(user_label, learned_label);

-- Each call's interval_ms as it is once rejected calls are left out.
CREATE VIEW intervals AS
SELECT call, round(1e3 * (onset_s - (
    SELECT offset_s FROM labelled_calls AS earlier
    WHERE recording = calls.recording AND NOT rejected AND onset_s < calls.onset_s AND onset_s >= (
        SELECT max(from_s) FROM listening WHERE recording = calls.recording AND from_s <= calls.onset_s)
    ORDER BY onset_s DESC LIMIT 1)), 2) AS silence_ms
FROM calls;

-- The order in which this host's own rows go to a broker. A row that changes moves to the end.
-- The cages of other hosts have a dot in their names, and are left out.
CREATE TABLE outbox (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    id INTEGER NOT NULL,
    from_s REAL NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX outbox_by_row ON outbox (kind, id, from_s) WHERE kind <> 'event';
INSERT INTO sqlite_sequence VALUES ('outbox', 0);

CREATE TRIGGER post_event AFTER INSERT ON events WHEN coalesce(new.cage, '') NOT LIKE '%.%'
BEGIN INSERT INTO outbox (kind, id) VALUES ('event', new.seq); END;

CREATE TRIGGER post_recording AFTER INSERT ON recordings WHEN new.origin IS NULL
BEGIN INSERT INTO outbox (kind, id) VALUES ('recording', new.recording); END;

CREATE TRIGGER post_listening AFTER INSERT ON listening
WHEN (SELECT origin IS NULL FROM recordings WHERE recording = new.recording)
BEGIN REPLACE INTO outbox (kind, id, from_s) VALUES ('listening', new.recording, new.from_s); END;

CREATE TRIGGER post_trial AFTER INSERT ON trials WHEN new.cage NOT LIKE '%.%'
BEGIN REPLACE INTO outbox (kind, id) VALUES ('trial', new.trial); END;

CREATE TRIGGER post_end_of_trial AFTER UPDATE ON trials WHEN new.cage NOT LIKE '%.%'
BEGIN REPLACE INTO outbox (kind, id) VALUES ('trial', new.trial); END;

CREATE TRIGGER post_mark AFTER INSERT ON marks WHEN new.cage NOT LIKE '%.%'
BEGIN INSERT INTO outbox (kind, id) VALUES ('mark', new.mark); END;

CREATE VIEW outgoing AS
SELECT position, CASE kind
WHEN 'event' THEN (
    SELECT iif(type = 'call',
        json_set(json, '$.patch', (SELECT hex(cells) FROM patches WHERE call = json ->> 'call')), json)
    FROM events WHERE seq = id)
WHEN 'recording' THEN (
    SELECT json_object('type', kind, 'cage', cage, 'recording', recording, 'source', source,
        'channel', channel, 'rate_hz', rate_hz, 'preset', preset, 'start_time', start_time,
        'squeakd', squeakd, 'settings', json(settings))
    FROM recordings WHERE recording = id)
WHEN 'listening' THEN (
    SELECT json_object('type', kind, 'cage', cage, 'recording', recording, 'from_s', from_s,
        'to_s', to_s, 'from_time', from_time, 'to_time', to_time)
    FROM listening JOIN recordings USING (recording) WHERE recording = id AND from_s = outbox.from_s)
WHEN 'trial' THEN (
    SELECT json_object('type', kind, 'cage', cage, 'name', name, 'from_time', from_time,
        'to_time', to_time, 'metadata', json(metadata))
    FROM trials WHERE trial = id)
WHEN 'mark' THEN (
    SELECT json_object('type', kind, 'cage', cage, 'time', time, 'text', text) FROM marks WHERE mark = id)
END AS json
FROM outbox;
