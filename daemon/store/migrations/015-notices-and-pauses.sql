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
