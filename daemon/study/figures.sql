-- The numbers of the report, from the tables of selection.sql. docs/studies.md defines each.
-- Every table named by_animal_* has a group, an animal, some keys and a value.
-- A line that has the word measure after a dollar sign is repeated for each, with commas between.

CREATE TEMP TABLE heard AS
SELECT "group", animal, stretch, piece, keys ->> 'day' AS day, calls.*,
    iif((SELECT count(DISTINCT dictionary) > 1 FROM selection JOIN calls USING (call)),
        dictionary || ':', '') || label AS type,
    -- Whether it follows the call before it in one bout. No bout spans a gap or two recordings.
    coalesce(onset_s - lag(offset_s) OVER run <= bout_gap_ms / 1e3 + 1e-9, 0) AS follows,
    lag(call) OVER run AS previous_call
FROM selection JOIN chosen ON chosen.rowid = piece JOIN labelled_calls AS calls USING (call), asked
WINDOW run AS (PARTITION BY "group", animal, calls.recording, stretch ORDER BY onset_s);
UPDATE heard SET interval_ms = (SELECT silence_ms FROM intervals WHERE call = heard.call);
CREATE INDEX temp.heard_by_call ON heard (call);
CREATE INDEX temp.heard_by_piece ON heard (piece, onset_s);

CREATE TEMP TABLE callers AS
SELECT "group", animal, count(*) AS calls, count(type) AS labelled, count(jump_class) AS whistles,
    count(shape) AS shaped, spread(snr_db) ->> 'median' AS snr_db,
    sum(duration_ms) / 1e3 AS vocal_s, sum(NOT follows) AS bouts
FROM heard GROUP BY 1, 2;

CREATE TEMP TABLE types_heard AS SELECT DISTINCT type FROM heard WHERE type NOT NULL;

-- Syntax

CREATE TEMP TABLE steps AS
SELECT later."group", later.animal, earlier.type AS from_type, later.type AS to_type, count(*) AS n
FROM heard AS later JOIN heard AS earlier ON earlier.call = later.previous_call
WHERE later.follows AND earlier.type NOT NULL AND later.type NOT NULL GROUP BY 1, 2, 3, 4;

-- With a zero for each step that an animal never made from a type that it did leave.
CREATE TEMP TABLE chances AS
SELECT "group", animal, leaving.from_type, type AS to_type, coalesce(n, 0) AS n, n_leaving,
    coalesce(n, 0) * 1.0 / n_leaving AS chance
FROM (SELECT "group", animal, from_type, sum(n) AS n_leaving FROM steps GROUP BY 1, 2, 3) AS leaving
CROSS JOIN types_heard
LEFT JOIN (SELECT *, to_type AS type FROM steps) USING ("group", animal, from_type, type);

CREATE TEMP TABLE by_animal_transitions AS
SELECT "group", animal, from_type, to_type, 'count' AS statistic, n AS value FROM chances
UNION ALL SELECT "group", animal, from_type, to_type, 'probability', chance FROM chances;

CREATE TEMP TABLE by_animal_shape_transitions AS
WITH shape_steps AS MATERIALIZED (
    SELECT later."group", later.animal, earlier.shape AS from_shape, later.shape AS to_shape, count(*) AS n
    FROM heard AS later JOIN heard AS earlier ON earlier.call = later.previous_call
    WHERE later.follows AND earlier.shape NOT NULL AND later.shape NOT NULL GROUP BY 1, 2, 3, 4
)
SELECT "group", animal, from_shape, to_shape, key AS statistic, value
FROM (SELECT "group", animal, from_shape, sum(n) AS n_leaving FROM shape_steps GROUP BY 1, 2, 3)
CROSS JOIN (SELECT DISTINCT shape AS to_shape FROM heard WHERE shape NOT NULL)
LEFT JOIN shape_steps USING ("group", animal, from_shape, to_shape),
    json_each(json_object('count', coalesce(n, 0), 'probability', coalesce(n, 0) * 1.0 / n_leaving));

CREATE TEMP TABLE entropies AS
SELECT "group", animal, 0.0 - sum(n * log2(chance)) / sum(n) AS bits, (
    SELECT count(DISTINCT type) FROM heard WHERE heard."group" = chances."group"
        AND heard.animal = chances.animal) AS n_types
FROM chances WHERE n > 0 GROUP BY 1, 2;

-- Profile

CREATE TEMP TABLE by_animal_profile AS
WITH clocks AS (
    SELECT "group", animal, end_s - at_s AS listened_s,
        (SELECT min(onset_s) FROM heard WHERE piece = chosen.rowid) - end_s
            + sum(end_s - at_s) OVER (PARTITION BY "group", animal
                -- Files count in the order given, since their times may be those of copying.
                ORDER BY (time + shift_s) * (SELECT is_live FROM store_kind), recording, at_s) AS first_s
    FROM chosen
),
totals AS (
    SELECT "group", animal, sum(listened_s) AS listened_s, min(first_s) AS latency_s FROM clocks GROUP BY 1, 2
)
SELECT "group", animal, key AS measure, value
FROM totals LEFT JOIN callers USING ("group", animal) LEFT JOIN entropies USING ("group", animal),
    json_each(json_object(
        'listened_s', listened_s, 'calls', coalesce(calls, 0),
        'calls_per_min', 60 * coalesce(calls, 0) / listened_s, 'latency_s', latency_s,
        'vocal_s', coalesce(vocal_s, 0), 'vocal_share', coalesce(vocal_s, 0) / listened_s,
        'bouts', coalesce(bouts, 0), 'calls_per_bout', 1.0 * calls / bouts, 'entropy_bits', bits,
        'stereotypy', 1 - bits / log2(n_types), 'snr_db', snr_db));

CREATE TEMP TABLE by_animal_usage AS
WITH counts AS (
    SELECT "group", animal, 'type' AS kind, type AS class, count(*) AS n FROM heard GROUP BY 1, 2, 4
    UNION ALL SELECT "group", animal, 'jumps', jump_class, count(*) FROM heard GROUP BY 1, 2, 4
    UNION ALL SELECT "group", animal, 'shape', shape, count(*) FROM heard GROUP BY 1, 2, 4
)
SELECT "group", animal, kind, class, coalesce(n, 0) * 1.0 
    / CASE kind WHEN 'type' THEN labelled WHEN 'shape' THEN shaped ELSE whistles END AS value
FROM callers CROSS JOIN (SELECT DISTINCT kind, class FROM counts WHERE class NOT NULL)
LEFT JOIN counts USING ("group", animal, kind, class);

CREATE TEMP TABLE by_animal_measures AS
WITH classed AS (
    SELECT 'all' AS kind, 'all' AS class, * FROM heard
    UNION ALL SELECT 'type', type, * FROM heard WHERE type NOT NULL
    UNION ALL SELECT 'jumps', jump_class, * FROM heard WHERE jump_class NOT NULL
    UNION ALL SELECT 'shape', shape, * FROM heard WHERE shape NOT NULL
),
spreads AS MATERIALIZED (
    SELECT "group", animal, kind, class, json_object(
        '$measure', spread($measure)
    ) AS measures FROM classed GROUP BY 1, 2, 3, 4
)
SELECT "group", animal, kind, class, measure.key AS measure, statistic.key AS statistic, statistic.value
FROM spreads, json_each(measures) AS measure, json_each(measure.value) AS statistic
WHERE measure.value ->> 'n' > 0;

-- Thirty bins from the 1st to the 99th percentile; what lies beyond goes in the outer ones.
CREATE TEMP TABLE ranges AS
SELECT key AS measure, value ->> 'p1' AS low, max((value ->> 'p99') - (value ->> 'p1'), 1e-9) / 30.0 AS width
FROM json_each((SELECT json_object(
    '$measure', spread($measure)
) FROM heard));

CREATE TEMP TABLE by_animal_distributions AS
WITH histograms AS MATERIALIZED (
    SELECT "group", animal, json_object(
        '$measure', shares(($measure - (SELECT low FROM ranges WHERE measure = '$measure')) / (SELECT width FROM ranges WHERE measure = '$measure'))
    ) AS measures FROM heard GROUP BY 1, 2
)
SELECT "group", animal, measure, low + (bin.key + 0.5) * width AS middle, bin.value
FROM histograms, json_each(measures) AS histogram JOIN ranges ON measure = histogram.key,
    json_each(histogram.value) AS bin;

CREATE TEMP TABLE by_animal_spectrum AS
SELECT "group", animal, CAST(key AS REAL) AS frequency_hz, value FROM (
    SELECT "group", animal, spectrum(cells, duration_ms, preset) AS levels
    FROM heard JOIN patches USING (call) JOIN recordings USING (recording) GROUP BY 1, 2, preset
), json_each(levels);

-- Repertoire and development

CREATE TEMP TABLE type_descriptions AS
WITH commonest AS MATERIALIZED (
    SELECT type, shape, max(n) * 1.0 / sum(n) AS shape_share
    FROM (SELECT type, shape, count(*) AS n FROM heard WHERE shape NOT NULL GROUP BY 1, 2) GROUP BY 1
),
totals AS MATERIALIZED (
    SELECT type, dictionary, label, count(*) AS calls, spread(median_hz) ->> 'median' AS median_hz,
        spread(duration_ms) ->> 'median' AS duration_ms
    FROM heard WHERE type NOT NULL GROUP BY 1
)
SELECT type, name, calls, shape, round(shape_share, 3) AS shape_share, median_hz, duration_ms
FROM totals LEFT JOIN commonest USING (type) LEFT JOIN types USING (dictionary, label)
ORDER BY calls DESC, type;

CREATE TEMP TABLE by_animal_fit AS
SELECT "group", animal, type, avg(similarity) AS value FROM heard WHERE type NOT NULL GROUP BY 1, 2, 3;

CREATE TEMP TABLE by_animal_development AS
WITH daily AS MATERIALIZED (
    SELECT "group", animal, day, type, count(*) AS n, avg(mean_hz) AS mean_hz,
        avg(duration_ms) AS duration_ms, mean_patch(cells) AS patch
    FROM heard JOIN patches USING (call) WHERE type NOT NULL AND day NOT NULL GROUP BY 1, 2, 3, 4
),
drifting AS (
    SELECT *, patch_distance(patch, first_value(patch) OVER (PARTITION BY "group", animal, type ORDER BY length(day), day)) AS drift
    FROM daily
)
SELECT "group", animal, day, types.type, key AS statistic, value
FROM (SELECT "group", animal, day, sum(n) AS total FROM daily GROUP BY 1, 2, 3)
CROSS JOIN types_heard AS types LEFT JOIN drifting USING ("group", animal, day, type),
    json_each(json_object('share', coalesce(n, 0) * 1.0 / total, 'mean_hz', mean_hz,
        'duration_ms', duration_ms, 'drift', drift));

-- Two groups are alike by the overlap of their mean shares: of types, and of steps between types.
CREATE TEMP TABLE group_similarity AS
WITH shares AS MATERIALIZED (
    SELECT "group", 'usage' AS aspect, class AS item, avg(value) AS share
    FROM by_animal_usage WHERE kind = 'type' GROUP BY 1, 3
    UNION ALL
    SELECT "group", 'syntax', from_type || ' ' || to_type, sum(n * 1.0 / total) / n_animals
    FROM (SELECT *, sum(n) OVER (PARTITION BY "group", animal) AS total FROM steps)
    JOIN (SELECT "group", count(*) AS n_animals FROM entropies GROUP BY 1) USING ("group") GROUP BY 1, 3
),
kinds AS (SELECT DISTINCT "group", aspect FROM shares)
SELECT a."group" AS first_group, b."group" AS second_group, a.aspect, (
    SELECT total(min(x.share, y.share)) FROM shares AS x JOIN shares AS y USING (aspect, item)
    WHERE x."group" = a."group" AND y."group" = b."group" AND aspect = a.aspect) AS overlap
FROM kinds AS a JOIN kinds AS b ON a.aspect = b.aspect AND a."group" < b."group";

CREATE TEMP TABLE fit_by_size (dictionary, size, similarity, centroid_distance);
CREATE TEMP TABLE best_matches (dictionary, label, other_dictionary, other_label, similarity);
