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
