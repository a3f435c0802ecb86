-- Of a recording with several microphones: channel n is bit n - 1.
ALTER TABLE recordings ADD COLUMN channel_bits INTEGER;
ALTER TABLE calls ADD COLUMN best_channel INTEGER;

-- Of a call that was overheard. It is superseded unless a user accepts it.
ALTER TABLE calls ADD COLUMN from_cage TEXT;
ALTER TABLE calls ADD COLUMN from_channel INTEGER;
ALTER TABLE calls ADD COLUMN from_call INTEGER;
ALTER TABLE calls ADD COLUMN down_db REAL;
CREATE INDEX overheard_by_cage ON calls (cage, superseded) WHERE from_cage NOT NULL;

CREATE TABLE pulses (
    recording INTEGER NOT NULL REFERENCES recordings,
    onset_s REAL NOT NULL,
    offset_s REAL NOT NULL,
    time REAL NOT NULL,
    PRIMARY KEY (recording, onset_s)
) WITHOUT ROWID;

-- From from_s to to_s of the recording, another instrument's clock reads
-- clock_s + rate * (t - from_s).
CREATE TABLE clocks (
    recording INTEGER NOT NULL REFERENCES recordings,
    clock TEXT NOT NULL,
    from_s REAL NOT NULL,
    to_s REAL NOT NULL,
    clock_s REAL NOT NULL,
    rate REAL NOT NULL,
    PRIMARY KEY (recording, clock, from_s)
) WITHOUT ROWID;

-- Of a mark that was imported: its exact place, and the clock that it was timed by.
ALTER TABLE marks ADD COLUMN recording INTEGER REFERENCES recordings;
ALTER TABLE marks ADD COLUMN at_s REAL;
ALTER TABLE marks ADD COLUMN clock TEXT;
