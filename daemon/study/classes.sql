-- Sorts the calls that chosen_calls.c has read into types, classes and bouts.

CREATE INDEX temp.calls_by_piece ON batched_calls (piece, onset_s);
CREATE INDEX temp.calls_by_bout ON batched_calls (bout, onset_s);

-- A type is a label as the tables write it. Its dictionary comes first if the report has several.
-- A word stands for a call where a bout is spelled out.
UPDATE batches SET type = iif((SELECT count(DISTINCT dictionary) > 1 FROM batches), dictionary || ':', '')
    || iif(label < 0, 'outlier', label),
    word = coalesce(iif(label < 0, 'outlier', label), '?');

-- An animal has names if a type of its dictionary has one, or any of its own calls. If not, nobody
-- has named its calls, which is different from its making no calls of a name.
UPDATE batches SET has_names =
    coalesce(dictionary, '') IN (SELECT dictionary FROM types WHERE name NOT NULL AND NOT rejected)
    OR ("group", animal, coalesce(dictionary, '')) IN (
        SELECT "group", animal, coalesce(dictionary, '') FROM batches WHERE any_name NOT NULL);

-- Calls are classed in six ways, which are called kinds. This table has each batch's class of each
-- kind. Outliers are a class among names too, unless they have a name that did not come from a type.
CREATE TEMP TABLE classed AS
SELECT batch, column1 AS kind, CASE column1 WHEN 'type' THEN type WHEN 'jumps' THEN jump_class WHEN 'shape' THEN shape WHEN 'band' THEN band
    WHEN 'name' THEN coalesce(any_name, iif(label < 0 AND has_names, 'outlier', NULL)) ELSE 'all' END AS class
FROM batches, (VALUES ('all'), ('type'), ('jumps'), ('shape'), ('band'), ('name')) WHERE class NOT NULL;
CREATE UNIQUE INDEX temp.classed_by_batch ON classed (batch, kind);

-- Each row is one animal's calls of one class. `batches` lists them for the functions of batches.h.
CREATE TEMP TABLE classes AS
SELECT "group", animal, kind, class, sum(n) AS n, group_concat(batch) AS batches, max(last_serial) AS last_serial
FROM batches JOIN classed USING (batch) GROUP BY 1, 2, 3, 4;
CREATE INDEX temp.classes_by_animal ON classes ("group", animal, kind, class);

-- The types that the chosen calls have. A type without a name takes the one that most of its calls
-- have been given, but outliers take none.
CREATE TEMP TABLE used_types AS
WITH counts AS MATERIALIZED (
    SELECT type, dictionary, label, any_name, sum(n) AS n FROM batches WHERE type NOT NULL GROUP BY 1, 4
)
SELECT type, dictionary, label, coalesce(types.name, iif(2 * most > total AND label > 0, any_name, NULL)) AS name
FROM (SELECT type, dictionary, label, any_name, max(n) AS most, sum(n) AS total FROM counts GROUP BY 1)
LEFT JOIN types USING (dictionary, label);
CREATE UNIQUE INDEX temp.used_types_by_type ON used_types (type);

-- A bird's bout is song if it has four syllables of three types, or ten of any. Outliers are of no type.
-- The index gives each bout's calls in order, which `types` and `names` rely on.
CREATE TEMP TABLE bouts (
    bout INTEGER PRIMARY KEY, "group", animal, dictionary, recording, onset_s, offset_s, time, calls,
    vocal_ms, n_types, is_song, types, names);
INSERT INTO bouts (bout, "group", animal, dictionary, recording, onset_s, offset_s, time, calls, vocal_ms, n_types, is_song, types, names)
SELECT bout, batches."group", batches.animal, batches.dictionary, recording, min(onset_s), max(offset_s), min(calls.time), count(*),
    sum(duration_ms), count(DISTINCT type) FILTER (WHERE label > 0),
    iif(preset = 'finch', count(*) >= 10 OR (count(*) >= 4 AND count(DISTINCT type) FILTER (WHERE label > 0) >= 3), NULL),
    group_concat(word, ' '), iif(count(any_name), group_concat(coalesce(any_name, word), ' '), NULL)
FROM batched_calls AS calls INDEXED BY calls_by_bout CROSS JOIN batches USING (batch) CROSS JOIN chosen ON chosen.rowid = piece
CROSS JOIN recordings USING (recording) GROUP BY bout;
