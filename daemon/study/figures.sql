-- The numbers of the report, from the tables of heard.sql. docs/studies.md defines each.
-- Every table named by_animal_* has a group, an animal, some keys and a value.


CREATE TEMP TABLE callers AS
SELECT * FROM (
    SELECT "group", animal, sum(n) AS calls, sum(n * (type NOT NULL)) AS labelled,
        sum(n * (jump_class NOT NULL)) AS whistles, sum(n * (shape NOT NULL)) AS shaped,
        count(DISTINCT type) AS n_types, spread_of(group_concat(batch), 'snr_db') ->> 'median' AS snr_db
    FROM batches GROUP BY 1, 2)
JOIN (SELECT "group", animal, sum(vocal_ms) / 1e3 AS vocal_s, count(*) AS bouts FROM bouts GROUP BY 1, 2)
    USING ("group", animal);

-- Each batch once for each way of classing calls.
CREATE TEMP VIEW classed AS
SELECT batches.*, column1 AS kind, CASE column1 WHEN 'type' THEN type WHEN 'jumps' THEN jump_class
    WHEN 'shape' THEN shape WHEN 'name' THEN any_name ELSE 'all' END AS class
FROM batches, (VALUES ('all'), ('type'), ('jumps'), ('shape'), ('name'));

CREATE TEMP TABLE classes AS
SELECT "group", animal, kind, class, sum(n) AS n, group_concat(batch) AS batches
FROM classed WHERE class NOT NULL GROUP BY 1, 2, 3, 4;

CREATE TEMP TABLE singers AS
SELECT "group", animal, sum(is_song) AS song_bouts, sum(calls * (NOT is_song)) AS lone_calls, (
    SELECT max(share) FROM motifs WHERE "group" = bouts."group" AND animal = bouts.animal AND kind = 'motif'
) AS motif_share FROM bouts GROUP BY 1, 2;

-- A finch's own dictionary has none of another's types, which are then no zeros of its own.
CREATE TEMP TABLE own_types AS
SELECT "group", animal, type FROM (SELECT DISTINCT "group", animal, dictionary FROM batches)
JOIN types_heard USING (dictionary);

-- Syntax

CREATE TEMP TABLE class_steps AS
SELECT later."group", later.animal, column1 AS kind,
    CASE column1 WHEN 'type' THEN earlier.type WHEN 'shape' THEN earlier.shape ELSE earlier.any_name END AS from_class,
    CASE column1 WHEN 'type' THEN later.type WHEN 'shape' THEN later.shape ELSE later.any_name END AS to_class,
    sum(batch_steps.n) AS n
FROM batch_steps CROSS JOIN batches AS later USING (batch) CROSS JOIN batches AS earlier ON earlier.batch = previous_batch
CROSS JOIN (VALUES ('type'), ('shape'), ('name'))
WHERE from_class NOT NULL AND to_class NOT NULL GROUP BY 1, 2, 3, 4, 5;

CREATE TEMP TABLE steps AS
SELECT "group", animal, from_class AS from_type, to_class AS to_type, n FROM class_steps WHERE kind = 'type';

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
SELECT "group", animal, kind, from_class, to_class, key AS statistic, value
FROM (SELECT "group", animal, kind, from_class, sum(n) AS n_leaving FROM class_steps WHERE kind <> 'type'
    GROUP BY 1, 2, 3, 4)
JOIN (SELECT DISTINCT kind, class AS to_class FROM classes) USING (kind)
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
        (SELECT min(onset_s) FROM batched_calls WHERE piece = chosen.rowid) - end_s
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
SELECT "group", animal, kind, class, coalesce(n, 0) * 1.0
    / CASE kind WHEN 'type' THEN labelled WHEN 'shape' THEN shaped WHEN 'name' THEN calls ELSE whistles END AS value
FROM callers CROSS JOIN (SELECT DISTINCT kind, class FROM classes WHERE kind <> 'all')
LEFT JOIN classes USING ("group", animal, kind, class)
WHERE kind <> 'type' OR ("group", animal, class) IN (SELECT * FROM own_types);

CREATE TEMP TABLE by_animal_measures AS
WITH spreads AS MATERIALIZED (
    SELECT "group", animal, kind, class, measure, spread_of(batches, measure) AS spread FROM classes, measures
)
SELECT "group", animal, kind, class, measure, key AS statistic, value
FROM spreads, json_each(spread) WHERE spread ->> 'n' > 0;

-- Thirty bins from the 1st to the 99th percentile; what lies beyond goes in the outer ones.
CREATE TEMP TABLE ranges AS
WITH spreads AS MATERIALIZED (
    SELECT measure, spread_of((SELECT group_concat(batch) FROM batches), measure) AS spread FROM measures
)
SELECT measure, spread ->> 'p1' AS low, max((spread ->> 'p99') - (spread ->> 'p1'), 1e-9) / 30.0 AS width FROM spreads;

CREATE TEMP TABLE by_animal_distributions AS
SELECT "group", animal, measure, low + (key + 0.5) * width AS middle, value
FROM classes CROSS JOIN ranges CROSS JOIN json_each(shares_of(batches, measure, low, width)) WHERE kind = 'all';

-- Repertoire and development

CREATE TEMP TABLE type_descriptions AS
WITH commonest AS MATERIALIZED (
    SELECT type, shape, max(n) * 1.0 / sum(n) AS shape_share
    FROM (SELECT type, shape, sum(n) AS n FROM batches WHERE shape NOT NULL GROUP BY 1, 2) GROUP BY 1
),
totals AS MATERIALIZED (
    SELECT type, sum(n) AS calls, spread_of(group_concat(batch), 'median_hz') ->> 'median' AS median_hz,
        spread_of(group_concat(batch), 'duration_ms') ->> 'median' AS duration_ms,
        spread_of(group_concat(batch), 'f0_hz') AS f0
    FROM batches WHERE type NOT NULL GROUP BY 1
)
SELECT type, name, calls, shape, round(shape_share, 3) AS shape_share, median_hz, duration_ms,
    iif(2 * (f0 ->> 'n') >= calls, round(f0 ->> 'median', 1), NULL) AS f0_hz
FROM totals LEFT JOIN commonest USING (type) JOIN types_heard USING (type)
ORDER BY calls DESC, type;

CREATE TEMP TABLE by_animal_fit AS
SELECT "group", animal, class AS type, spread_of(batches, 'similarity') ->> 'mean' AS value
FROM classes WHERE kind = 'type';

CREATE TEMP TABLE by_animal_development AS
WITH days AS MATERIALIZED (
    SELECT "group", animal, day, type, sum(n) AS n, group_concat(batch) AS own, min(batch) AS batch
    FROM batches WHERE type NOT NULL AND day NOT NULL GROUP BY 1, 2, 3, 4
),
daily AS MATERIALIZED (
    SELECT "group", animal, day, type, n, picture AS patch,
        spread_of(own, 'mean_hz') ->> 'mean' AS mean_hz, spread_of(own, 'duration_ms') ->> 'mean' AS duration_ms,
        iif(2 * (spread_of(own, 'f0_hz') ->> 'n') >= n, round(spread_of(own, 'f0_hz') ->> 'median', 1), NULL) AS f0_hz,
        spread_of(own, 'goodness_of_pitch') ->> 'mean' AS goodness_of_pitch,
        spread_of(own, 'am_db_per_ms') ->> 'mean' AS am_db_per_ms, spread_of(own, 'fm_deg') ->> 'mean' AS fm_deg,
        spread_of(own, 'wiener_entropy') ->> 'mean' AS wiener_entropy
    FROM days JOIN daily_pictures USING (batch)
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
