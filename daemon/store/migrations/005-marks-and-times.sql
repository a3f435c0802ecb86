-- Marks that were taken back, by a request or by a DELETE. A hub is told, and takes them back too.
CREATE TABLE removed_marks (
    mark INTEGER PRIMARY KEY,
    cage TEXT NOT NULL,
    time REAL NOT NULL,
    text TEXT NOT NULL
);

CREATE TRIGGER post_removed_mark AFTER DELETE ON marks
BEGIN
    REPLACE INTO removed_marks (mark, cage, time, text) VALUES (old.mark, old.cage, old.time, old.text);
    REPLACE INTO outbox (kind, id) SELECT 'removed_mark', old.mark
    WHERE NOT EXISTS (SELECT * FROM remote_cages WHERE cage = old.cage);
END;

-- The outbox may have this number already, from a mark that was deleted.
DROP TRIGGER post_mark;
CREATE TRIGGER post_mark AFTER INSERT ON marks
WHEN NOT EXISTS (SELECT * FROM remote_cages WHERE cage = new.cage)
BEGIN REPLACE INTO outbox (kind, id) VALUES ('mark', new.mark); END;

-- A time plus its shift runs on evenly when the clock is set, and so tells what came first.
ALTER TABLE listening ADD COLUMN shift_s REAL NOT NULL DEFAULT 0;
ALTER TABLE trials ADD COLUMN from_shift_s REAL NOT NULL DEFAULT 0;
ALTER TABLE trials ADD COLUMN to_shift_s REAL NOT NULL DEFAULT 0;

-- Of a file: where its start_time is from, and how long it is. NULL for a live source, and in
-- recordings from before these were kept.
ALTER TABLE recordings ADD COLUMN start_from TEXT;
ALTER TABLE recordings ADD COLUMN length_s REAL;
