-- The calls of a report in their bouts, from the tables of selection.sql; and the tables that C fills.

CREATE TEMP TABLE heard AS
WITH ordered AS (
    SELECT "group", animal, stretch, piece, keys ->> 'day' AS day, calls.*,
        coalesce(name, spread_name) AS any_name,
        iif((SELECT count(DISTINCT dictionary) > 1 FROM selection JOIN calls USING (call)),
            dictionary || ':', '') || label AS type,
        -- Whether it follows the call before it in one bout. No bout spans a gap or two recordings.
        coalesce(onset_s - lag(offset_s) OVER run <= bout_gap_ms / 1e3 + 1e-9, 0) AS follows,
        lag(call) OVER run AS previous_call
    FROM selection JOIN chosen ON chosen.rowid = piece JOIN labelled_calls AS calls USING (call), asked
    WINDOW run AS (PARTITION BY "group", animal, calls.recording, stretch ORDER BY onset_s)
)
SELECT *, sum(NOT follows) OVER (
    ORDER BY "group", animal, dictionary, recording, stretch, onset_s ROWS UNBOUNDED PRECEDING) AS bout
FROM ordered;
UPDATE heard SET interval_ms = (SELECT silence_ms FROM intervals WHERE call = heard.call);
CREATE INDEX temp.heard_by_call ON heard (call);
CREATE INDEX temp.heard_by_piece ON heard (piece, onset_s);
CREATE INDEX temp.heard_by_bout ON heard (bout, onset_s);

-- A type that has no name takes the one that most of its calls have been given.
CREATE TEMP TABLE types_heard AS
WITH counts AS MATERIALIZED (
    SELECT type, dictionary, label, any_name, count(*) AS n FROM heard WHERE type NOT NULL GROUP BY 1, 4
)
SELECT type, dictionary, label, coalesce(types.name, iif(2 * most > total, any_name, NULL)) AS name
FROM (SELECT type, dictionary, label, any_name, max(n) AS most, sum(n) AS total FROM counts GROUP BY 1)
LEFT JOIN types USING (dictionary, label);
CREATE UNIQUE INDEX temp.types_heard_by_type ON types_heard (type);

-- A bird's bout is song if it has four syllables of three types, or ten of any.
CREATE TEMP TABLE bouts (
    bout INTEGER PRIMARY KEY, "group", animal, dictionary, recording, onset_s, offset_s, time, calls,
    n_types, is_song, types, names);
INSERT INTO bouts (bout, "group", animal, dictionary, recording, onset_s, offset_s, time, calls, n_types, is_song)
SELECT bout, "group", animal, heard.dictionary, recording, min(onset_s), max(offset_s), min(time), count(*),
    count(DISTINCT type),
    iif(preset = 'finch', count(*) >= 10 OR (count(*) >= 4 AND count(DISTINCT type) >= 3), NULL)
FROM heard JOIN recordings USING (recording) GROUP BY bout;

CREATE TEMP TABLE motifs ("group", animal, dictionary, kind, types, names, count, share);
CREATE TEMP TABLE fit_by_size (dictionary, size, similarity, centroid_distance);
CREATE TEMP TABLE tsne (dictionary, similarity, call, label, x, y);
CREATE TEMP TABLE maps ("group", animal, day, call, x, y);

-- Of the dictionary of --against: its types, its steps, and what is nearest to ours.
CREATE TEMP TABLE other_types (label INTEGER PRIMARY KEY, name, calls);
CREATE TEMP TABLE other_steps (from_label, to_label, n);
CREATE TEMP TABLE nearest_to_calls (call INTEGER PRIMARY KEY, other_label, similarity);
CREATE TEMP TABLE nearest_to_prototypes (dictionary, label, other_dictionary, other_label, similarity);
