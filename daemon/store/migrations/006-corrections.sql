-- Of a file: where it is now, and a hash of some of its samples, by which it is known if it moves.
ALTER TABLE recordings ADD COLUMN path TEXT;
ALTER TABLE recordings ADD COLUMN fingerprint INTEGER;

-- What users have done in proofreading. No call's times are ever changed: it is removed, and
-- another is added.
CREATE TABLE corrections (
    correction INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    action TEXT NOT NULL,
    recording INTEGER NOT NULL REFERENCES recordings,
    from_s REAL NOT NULL,
    to_s REAL NOT NULL,
    name TEXT,
    undone INTEGER NOT NULL DEFAULT 0,
    -- From an earlier result, and so not to be undone.
    carried INTEGER NOT NULL
);
CREATE INDEX corrections_by_recording ON corrections (recording);

CREATE TABLE corrected_calls (
    correction INTEGER NOT NULL REFERENCES corrections,
    call INTEGER NOT NULL REFERENCES calls,
    effect TEXT NOT NULL,
    name TEXT,
    PRIMARY KEY (correction, call, effect)
) WITHOUT ROWID;
CREATE INDEX corrected_calls_by_call ON corrected_calls (call);

-- Of calls that were deleted or rejected in an earlier result, whether they were found again or not.
CREATE TABLE earlier_rejections (
    recording INTEGER NOT NULL REFERENCES recordings,
    from_s REAL NOT NULL,
    to_s REAL NOT NULL,
    PRIMARY KEY (recording, from_s)
) WITHOUT ROWID;

-- What the corrections amount to.
CREATE TABLE checked (
    recording INTEGER NOT NULL REFERENCES recordings,
    from_s REAL NOT NULL,
    to_s REAL NOT NULL,
    PRIMARY KEY (recording, from_s)
) WITHOUT ROWID;
ALTER TABLE calls ADD COLUMN superseded INTEGER;
ALTER TABLE calls ADD COLUMN own_name TEXT;

-- From the table of --segments.
ALTER TABLE calls ADD COLUMN given_name TEXT;
-- 1 if a user drew it.
ALTER TABLE calls ADD COLUMN corrected INTEGER NOT NULL DEFAULT 0;
-- Of a call that a correction added, which has no event of its own to hold its contour.
ALTER TABLE calls ADD COLUMN drawn_step_ms REAL;
ALTER TABLE calls ADD COLUMN drawn_contour TEXT;

-- Edits and corrections that have been undone and can be redone, the latest last.
CREATE TABLE redoable (
    position INTEGER PRIMARY KEY,
    dictionary TEXT,
    edit INTEGER,
    correction INTEGER
);

DROP VIEW contours;
CREATE VIEW contours AS
SELECT call, coalesce(drawn_step_ms, json ->> 'contour_step_ms') AS step_ms,
    coalesce(drawn_contour, json -> 'contour_hz') AS contour_hz
FROM calls JOIN events USING (seq);

-- A call with a name of its own belongs to the type of that name, and to no type of another.
DROP VIEW labelled_calls;
CREATE VIEW labelled_calls AS
SELECT calls.*,
    CASE WHEN own_name IS NULL OR own_name = types.name
    THEN coalesce(types.announced_as, user_label, learned_label)
    ELSE coalesce(
        (SELECT min(announced_as) FROM types WHERE dictionary = calls.dictionary AND name = own_name),
        iif(types.name IS NULL, coalesce(types.announced_as, user_label, learned_label), NULL))
    END AS label,
    coalesce(own_name, types.name, given_name) AS name,
    coalesce(user_rejected, interference, types.rejected, 0) AS rejected
FROM calls LEFT JOIN types
    ON types.dictionary = calls.dictionary AND types.label = coalesce(user_label, learned_label)
WHERE superseded IS NULL;
