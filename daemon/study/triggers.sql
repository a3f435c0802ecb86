-- Sorts the decisions of decisions.sql by animal, trigger and day, for responses.c and tables/trigger_*.sql.

-- A file that is on no day stands in for one.
CREATE TEMP TABLE placed_pieces (piece INTEGER PRIMARY KEY, "group", animal, day, file);
INSERT INTO placed_pieces (piece, "group", animal, day, file)
SELECT rowid, "group", animal, keys ->> 'day', iif(keys ->> 'day' IS NULL, keys ->> 'file', NULL)
FROM chosen WHERE rowid IN (SELECT piece FROM chosen_decisions);

-- These are numbered in order. A day has a group only if the animal was in the same one throughout it.
CREATE TEMP TABLE trigger_days (trigger_day INTEGER PRIMARY KEY, "group", animal, trigger, day, file);
INSERT INTO trigger_days ("group", animal, trigger, day, file)
SELECT iif(min("group") = max("group"), min("group"), NULL), animal, trigger, day, placed.file
FROM chosen_decisions CROSS JOIN placed_pieces AS placed USING (piece) GROUP BY 2, 3, 4, 5
ORDER BY trigger COLLATE numbered, animal COLLATE numbered, day IS NULL, day COLLATE numbered, min(recording);
CREATE INDEX temp.trigger_days_by_name ON trigger_days (animal, trigger, day, file);

-- Only a firing has a kind. Any delivery but these two means that the animal got nothing.
CREATE TEMP TABLE renditions AS
SELECT trigger_day, days.animal, days.trigger, rule, recording, fired_s, final_call, outcome, delivery, delay_ms,
    pitch_hz, min_hz, max_hz, counts,
    CASE WHEN outcome = 'catch' THEN 'catch' WHEN outcome <> 'hit' THEN NULL WHEN delivery IS NULL THEN 'no_output'
    WHEN delivery IN ('delivered', 'pretended') THEN delivery ELSE 'undelivered' END AS kind,
    -- Several types may share a name. A call that was cut short has no final label of its own.
    iif(counts AND NOT cut_short AND early_label NOT NULL AND label NOT NULL,
        early_label = label OR (early_name = name) IS 1, NULL) AS agrees
FROM chosen_decisions AS own CROSS JOIN placed_pieces AS placed USING (piece) CROSS JOIN trigger_days AS days
    ON days.animal = placed.animal AND days.trigger = own.trigger AND days.day IS placed.day AND days.file IS placed.file
ORDER BY own.rowid;
CREATE INDEX temp.firings ON renditions (animal, trigger) WHERE kind NOT NULL;

-- A cage that hears an output is deaf for a while after a hit, but not after a catch trial. So that time is
-- left out after every firing. It is the 99th percentile of the time until listening went on, since now and
-- then another playback prolongs a gap. A playback that begins over 20 ms after a hit's output is another's.
CREATE TEMP TABLE deaf_times AS
SELECT animal, trigger, coalesce(spread(iif(kind IN ('delivered', 'pretended'), (
    SELECT iif(at_s - playback_s < fired_s + 0.02 + coalesce(delay_ms, 0) / 1e3, at_s - fired_s, NULL) FROM chosen
    WHERE recording = renditions.recording AND at_s > fired_s ORDER BY at_s LIMIT 1), NULL)) ->> 'p99', 0) AS deaf_s
FROM renditions WHERE kind NOT NULL GROUP BY 1, 2;
