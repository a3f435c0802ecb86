-- A time in which a user has asked that a cage is not listened to. A running one ends in the future.
CREATE TABLE pauses (
    cage TEXT NOT NULL,
    from_time REAL NOT NULL,
    to_time REAL NOT NULL,
    PRIMARY KEY (cage, from_time)
) WITHOUT ROWID;

-- A call that a notice shows as an example. Its clip is kept.
CREATE TABLE notice_examples (
    call INTEGER NOT NULL REFERENCES calls,
    seq INTEGER NOT NULL REFERENCES events,
    PRIMARY KEY (call, seq)
) WITHOUT ROWID;

-- The animals of a cage differ from their own past. The figures are of the span from `since` to `time`.
CREATE TABLE notices (
    seq INTEGER PRIMARY KEY REFERENCES events,
    cage TEXT NOT NULL,
    kind TEXT NOT NULL,
    since REAL NOT NULL,
    time REAL NOT NULL,
    -- It is null while the notice stands.
    until REAL,
    -- It ended because the new rate had become the usual one.
    has_lasted INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    usual_calls REAL NOT NULL,
    listened_s REAL NOT NULL,
    past_days INTEGER NOT NULL,
    pitch_hz REAL,
    duration_ms REAL,
    deafer_db REAL NOT NULL
);
CREATE INDEX notices_by_time ON notices (cage, time);
CREATE INDEX examples_by_notice ON notice_examples (seq);
CREATE TRIGGER forget_notice_examples AFTER DELETE ON notices
BEGIN DELETE FROM notice_examples WHERE seq = old.seq; END;

-- How far each cage has been searched for notices. A daemon that is upgraded tells no old news.
CREATE TABLE watched (cage TEXT PRIMARY KEY, judged_until REAL NOT NULL) WITHOUT ROWID;
INSERT INTO watched (cage, judged_until)
SELECT cage, max(to_time) FROM listening JOIN recordings USING (recording), store_kind WHERE is_live GROUP BY cage;

CREATE INDEX recordings_by_cage ON recordings (cage);
CREATE INDEX marks_by_time ON marks (time);

-- A trial that was removed or moved. A hub knows a trial by its cage and start, and is told of these.
CREATE TABLE removed_trials (
    removal INTEGER PRIMARY KEY,
    trial INTEGER NOT NULL,
    cage TEXT NOT NULL,
    from_time REAL NOT NULL
);
CREATE TRIGGER note_removed_trial AFTER DELETE ON trials
BEGIN INSERT INTO removed_trials (trial, cage, from_time) VALUES (old.trial, old.cage, old.from_time); END;
CREATE TRIGGER note_moved_trial BEFORE UPDATE OF from_time ON trials WHEN new.from_time <> old.from_time
BEGIN INSERT INTO removed_trials (trial, cage, from_time) VALUES (old.trial, old.cage, old.from_time); END;
CREATE TRIGGER post_removed_trial AFTER INSERT ON removed_trials
WHEN NOT EXISTS (SELECT * FROM remote_cages WHERE cage = new.cage)
BEGIN INSERT INTO outbox (kind, id) VALUES ('removed_trial', new.removal); END;
