-- The numbers of the report, from the tables of heard.sql. docs/studies.md defines each.
-- Every table named by_animal_* has a group, an animal, some keys and a value.
-- A line that has the word measure after a dollar sign is repeated for each, with commas between.

CREATE TEMP TABLE callers AS
SELECT "group", animal, count(*) AS calls, count(type) AS labelled, count(jump_class) AS whistles,
    count(shape) AS shaped, count(DISTINCT type) AS n_types, spread(snr_db) ->> 'median' AS snr_db,
    sum(duration_ms) / 1e3 AS vocal_s, sum(NOT follows) AS bouts
FROM heard GROUP BY 1, 2;

CREATE TEMP TABLE singers AS
SELECT "group", animal, sum(is_song) AS song_bouts, sum(calls * (NOT is_song)) AS lone_calls, (
    SELECT max(share) FROM motifs WHERE "group" = bouts."group" AND animal = bouts.animal AND kind = 'motif'
) AS motif_share FROM bouts GROUP BY 1, 2;

-- A finch's own dictionary has none of another's types, which are then no zeros of its own.
CREATE TEMP TABLE own_types AS
SELECT "group", animal, type FROM (SELECT DISTINCT "group", animal, dictionary FROM heard)
JOIN types_heard USING (dictionary);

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
JOIN own_types USING ("group", animal)
LEFT JOIN (SELECT *, to_type AS type FROM steps) USING ("group", animal, from_type, type);

CREATE TEMP TABLE by_animal_transitions AS
SELECT "group", animal, from_type, to_type, 'count' AS statistic, n AS value FROM chances
UNION ALL SELECT "group", animal, from_type, to_type, 'probability', chance FROM chances;

CREATE TEMP TABLE class_transitions AS
WITH class_steps AS MATERIALIZED (
    SELECT later."group", later.animal, kind, iif(kind = 'shape', earlier.shape, earlier.any_name) AS from_class,
        iif(kind = 'shape', later.shape, later.any_name) AS to_class, count(*) AS n
    FROM heard AS later JOIN heard AS earlier ON earlier.call = later.previous_call,
        (SELECT 'shape' AS kind UNION ALL SELECT 'name')
    WHERE later.follows AND from_class NOT NULL AND to_class NOT NULL GROUP BY 1, 2, 3, 4, 5
)
SELECT "group", animal, kind, from_class, to_class, key AS statistic, value
FROM (SELECT "group", animal, kind, from_class, sum(n) AS n_leaving FROM class_steps GROUP BY 1, 2, 3, 4)
JOIN (SELECT 'shape' AS kind, shape AS to_class FROM heard WHERE shape NOT NULL
    UNION SELECT 'name', any_name FROM heard WHERE any_name NOT NULL) USING (kind)
LEFT JOIN class_steps USING ("group", animal, kind, from_class, to_class),
    json_each(json_object('count', coalesce(n, 0), 'probability', coalesce(n, 0) * 1.0 / n_leaving));

CREATE TEMP VIEW by_animal_shape_transitions AS
SELECT "group", animal, from_class AS from_shape, to_class AS to_shape, statistic, value
FROM class_transitions WHERE kind = 'shape';

CREATE TEMP VIEW by_animal_name_transitions AS
SELECT "group", animal, from_class AS from_name, to_class AS to_name, statistic, value
FROM class_transitions WHERE kind = 'name';

CREATE TEMP TABLE entropies AS
SELECT "group", animal, 0.0 - sum(n * log2(chance)) / sum(n) AS bits
FROM chances WHERE n > 0 GROUP BY 1, 2;

-- Profile

-- Channels of a file that turn out to be of one animal have shared its calls, and so share its time.
CREATE TEMP TABLE time_shares AS
SELECT recording, iif(
    NOT is_live AND preset <> 'finch' AND settings ->> '$."rack.compare"' IS 'yes' AND NOT settings ->> 'segments',
    max(listened_s) OVER same / sum(listened_s) OVER same, 1) AS share
FROM (SELECT recording, "group", animal, sum(end_s - at_s) AS listened_s FROM chosen GROUP BY 1)
JOIN recordings USING (recording), store_kind
WINDOW same AS (PARTITION BY "group", animal, source);
CREATE UNIQUE INDEX temp.time_shares_by_recording ON time_shares (recording);

CREATE TEMP TABLE by_animal_profile AS
WITH clocks AS (
    SELECT "group", animal, share * (end_s - at_s) AS listened_s,
        (SELECT min(onset_s) FROM heard WHERE piece = chosen.rowid) - end_s
            + sum(end_s - at_s) OVER (PARTITION BY "group", animal, iif(share < 1, keys ->> 'channel', 0)
                -- Files count in the order given, since their times may be those of copying.
                ORDER BY (time + shift_s) * (SELECT is_live FROM store_kind), recording, at_s) AS first_s
    FROM chosen JOIN time_shares USING (recording)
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
        'stereotypy', 1 - bits / log2(n_types), 'snr_db', snr_db))
UNION ALL
SELECT "group", animal, key, value
FROM totals LEFT JOIN singers USING ("group", animal), json_each(json_object(
    'song_bouts', coalesce(song_bouts, 0), 'lone_calls', coalesce(lone_calls, 0), 'motif_share', motif_share))
WHERE ("group", animal) IN (SELECT "group", animal FROM chosen JOIN recordings USING (recording) WHERE preset = 'finch');

CREATE TEMP TABLE by_animal_usage AS
WITH counts AS (
    SELECT "group", animal, 'type' AS kind, type AS class, count(*) AS n FROM heard GROUP BY 1, 2, 4
    UNION ALL SELECT "group", animal, 'jumps', jump_class, count(*) FROM heard GROUP BY 1, 2, 4
    UNION ALL SELECT "group", animal, 'shape', shape, count(*) FROM heard GROUP BY 1, 2, 4
    UNION ALL SELECT "group", animal, 'name', any_name, count(*) FROM heard GROUP BY 1, 2, 4
)
SELECT "group", animal, kind, class, coalesce(n, 0) * 1.0
    / CASE kind WHEN 'type' THEN labelled WHEN 'shape' THEN shaped WHEN 'name' THEN calls ELSE whistles END AS value
FROM callers CROSS JOIN (SELECT DISTINCT kind, class FROM counts WHERE class NOT NULL)
LEFT JOIN counts USING ("group", animal, kind, class)
WHERE kind <> 'type' OR ("group", animal, class) IN (SELECT * FROM own_types);

CREATE TEMP TABLE by_animal_measures AS
WITH classed AS (
    SELECT 'all' AS kind, 'all' AS class, * FROM heard
    UNION ALL SELECT 'type', type, * FROM heard WHERE type NOT NULL
    UNION ALL SELECT 'jumps', jump_class, * FROM heard WHERE jump_class NOT NULL
    UNION ALL SELECT 'shape', shape, * FROM heard WHERE shape NOT NULL
    UNION ALL SELECT 'name', any_name, * FROM heard WHERE any_name NOT NULL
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
    SELECT type, count(*) AS calls, spread(median_hz) ->> 'median' AS median_hz,
        spread(duration_ms) ->> 'median' AS duration_ms, spread(f0_hz) ->> 'median' AS f0_hz,
        count(f0_hz) AS pitched
    FROM heard WHERE type NOT NULL GROUP BY 1
)
SELECT type, name, calls, shape, round(shape_share, 3) AS shape_share, median_hz, duration_ms,
    iif(2 * pitched >= calls, round(f0_hz, 1), NULL) AS f0_hz
FROM totals LEFT JOIN commonest USING (type) JOIN types_heard USING (type)
ORDER BY calls DESC, type;

CREATE TEMP TABLE by_animal_fit AS
SELECT "group", animal, type, avg(similarity) AS value FROM heard WHERE type NOT NULL GROUP BY 1, 2, 3;

CREATE TEMP TABLE by_animal_development AS
WITH daily AS MATERIALIZED (
    SELECT "group", animal, day, type, count(*) AS n, avg(mean_hz) AS mean_hz,
        avg(duration_ms) AS duration_ms, mean_patch(cells) AS patch,
        iif(2 * count(f0_hz) >= count(*), round(spread(f0_hz) ->> 'median', 1), NULL) AS f0_hz,
        avg(goodness_of_pitch) AS goodness_of_pitch, avg(am_db_per_ms) AS am_db_per_ms,
        avg(fm_deg) AS fm_deg, avg(wiener_entropy) AS wiener_entropy
    FROM heard JOIN patches USING (call) WHERE type NOT NULL AND day NOT NULL GROUP BY 1, 2, 3, 4
),
drifting AS (
    SELECT *, patch_distance(patch, first_value(patch) OVER (PARTITION BY "group", animal, type ORDER BY length(day), day)) AS drift
    FROM daily
)
SELECT "group", animal, day, types.type, key AS statistic, value
FROM (SELECT "group", animal, day, sum(n) AS total FROM daily GROUP BY 1, 2, 3)
JOIN own_types AS types USING ("group", animal) LEFT JOIN drifting USING ("group", animal, day, type),
    json_each(json_object('share', coalesce(n, 0) * 1.0 / total, 'mean_hz', mean_hz,
        'duration_ms', duration_ms, 'drift', drift, 'f0_hz', f0_hz, 'goodness_of_pitch', goodness_of_pitch,
        'am_db_per_ms', am_db_per_ms, 'fm_deg', fm_deg, 'wiener_entropy', wiener_entropy))
WHERE value NOT NULL OR key IN ('mean_hz', 'duration_ms', 'drift');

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
FROM kinds AS a JOIN kinds AS b ON a.aspect = b.aspect AND a."group" < b."group"
WHERE EXISTS (
    SELECT * FROM own_types AS x JOIN own_types AS y USING (type) WHERE x."group" = a."group" AND y."group" = b."group");
