-- A file that a folder's cage has dealt with, as it was then. While it stays so, it is not opened
-- again. Its inode is left out, since a network share may number those anew at each mount.
CREATE TABLE folder_files (
    cage TEXT NOT NULL,
    path TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    recording INTEGER NOT NULL REFERENCES recordings,
    PRIMARY KEY (cage, path)
) WITHOUT ROWID;

-- How far the recording of such a file has got.
CREATE TABLE folder_recordings (
    recording INTEGER PRIMARY KEY REFERENCES recordings,
    -- A hash of its first sound, which stays the same if the file grows.
    head INTEGER NOT NULL,
    -- The frames up to its last sample that is not zero.
    filled_frames INTEGER NOT NULL,
    -- The part before this belongs to another recording, which had other settings.
    from_s REAL NOT NULL,
    is_done INTEGER NOT NULL
);
CREATE INDEX folder_recordings_by_head ON folder_recordings (head);

-- The cages whose latest recording is from a folder, whether they are this host's or another's.
CREATE TABLE folder_cages (cage TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TRIGGER note_folder_cage AFTER INSERT ON recordings
BEGIN
    DELETE FROM folder_cages WHERE cage = new.cage;
    INSERT INTO folder_cages (cage) SELECT new.cage WHERE instr(new.settings, '"cage.folder":');
END;

-- A file that comes late fills part of a gap, which may leave two pieces with one seq.
CREATE TABLE gap_pieces (
    seq INTEGER NOT NULL REFERENCES events,
    cage TEXT NOT NULL,
    from_time REAL NOT NULL,
    to_time REAL NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (seq, from_time)
) WITHOUT ROWID;
INSERT INTO gap_pieces (seq, cage, from_time, to_time, reason)
SELECT seq, cage, from_time, to_time, reason FROM gaps;
DROP TABLE gaps;
ALTER TABLE gap_pieces RENAME TO gaps;
CREATE INDEX gaps_by_time ON gaps (cage, to_time);

-- Inserting a span into this view takes it out of the cage's gaps. What would be left of a gap must
-- last 10 ms, since times reach a hub rounded.
CREATE VIEW gap_cuts (cage, from_time, to_time) AS SELECT NULL, NULL, NULL WHERE 0;

CREATE TRIGGER cut_gaps INSTEAD OF INSERT ON gap_cuts WHEN new.to_time - new.from_time > 0.002
BEGIN
    INSERT INTO gaps (seq, cage, from_time, to_time, reason)
    SELECT seq, cage, new.to_time, to_time, reason FROM gaps
    WHERE cage = new.cage AND to_time >= new.to_time + 0.01 AND from_time < new.to_time - 0.001;

    DELETE FROM gaps
    WHERE cage = new.cage AND to_time > new.from_time + 0.001 AND from_time < new.to_time - 0.001
        AND from_time > new.from_time - 0.01;

    UPDATE gaps SET to_time = new.from_time
    WHERE cage = new.cage AND to_time > new.from_time + 0.001 AND from_time < new.to_time - 0.001;
END;

CREATE TRIGGER fill_gaps AFTER INSERT ON listening
BEGIN
    INSERT INTO gap_cuts (cage, from_time, to_time)
    SELECT cage, new.from_time, new.to_time FROM recordings JOIN folder_cages USING (cage)
    WHERE recording = new.recording;
END;
