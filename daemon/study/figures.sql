-- The numbers of the report, from the tables of heard.sql. docs/studies.md defines each.
-- Every table named by_animal_* has a group, an animal, some keys and a value.

CREATE TEMP TABLE callers AS
SELECT * FROM (
    SELECT "group", animal, sum(n) AS calls, sum(n * (type NOT NULL)) AS labelled,
        sum(n * (jump_class NOT NULL)) AS whistles, sum(n * (shape NOT NULL)) AS shaped,
        sum(n * has_names) AS nameable, spread_of(group_concat(batch), 'snr_db') ->> 'median' AS snr_db
    FROM batches GROUP BY 1, 2)
JOIN (SELECT "group", animal, sum(vocal_ms) / 1e3 AS vocal_s, count(*) AS bouts FROM bouts GROUP BY 1, 2)
    USING ("group", animal);

CREATE TEMP TABLE singers AS
SELECT "group", animal, sum(is_song) AS song_bouts, sum(calls * (NOT is_song)) AS lone_calls FROM bouts GROUP BY 1, 2;

-- A finch's own dictionary has none of another's types, which are then no zeros of its own.
CREATE TEMP TABLE own_types AS
SELECT "group", animal, type FROM (SELECT DISTINCT "group", animal, dictionary FROM batches)
JOIN types_heard USING (dictionary);

-- A type's mean share is over the animals that have its dictionary, so in a group with several
-- dictionaries the means would sum to several. These weights scale each dictionary to its part of the
-- report's animals. The parts are the same for all groups (direct standardisation), so that groups
-- do not differ by how many of their animals each dictionary has. The day is '' for the whole time.
CREATE TEMP TABLE dictionary_weights AS
WITH used AS MATERIALIZED (
    SELECT "group", animal, iif(column1, day, '') AS day, dictionary, sum(n) AS n
    FROM batches, (VALUES (0), (1)) WHERE type NOT NULL GROUP BY 1, 2, 3, 4
),
shares AS (
    SELECT "group", day, dictionary, avg(share) AS share
    FROM (SELECT *, n * 1.0 / sum(n) OVER (PARTITION BY "group", animal, day) AS share FROM used) GROUP BY 1, 2, 3
)
SELECT "group", day, dictionary, animals * 1.0 / sum(animals) OVER (PARTITION BY "group", day) / share AS weight
FROM shares JOIN (SELECT dictionary, count(DISTINCT animal) AS animals FROM used GROUP BY 1) USING (dictionary);
CREATE INDEX temp.dictionary_weights_by_group ON dictionary_weights ("group", day, dictionary);

-- Rarefied statistics

-- Those of a whole animal. If it has several dictionaries, each weighs by its calls.
CREATE TEMP TABLE rarefied_animals AS
SELECT "group", animal, statistic, sum(value * rarefied.n) / sum(rarefied.n * (value NOT NULL)) AS value,
    max(run_length) AS run_length
FROM rarefied CROSS JOIN batches USING (batch) WHERE class_row IS NULL GROUP BY 1, 2, 3;

CREATE TEMP VIEW rarefied_measures AS
SELECT "group", animal, kind, class, measure, statistic, value, run_length
FROM rarefied CROSS JOIN classes ON classes.rowid = class_row;

CREATE TEMP TABLE run_lengths AS
SELECT statistic, kind, class, measure, run_length, count(value) AS animals, sum(value IS NULL) AS animals_without
FROM (SELECT statistic, NULL AS kind, NULL AS class, NULL AS measure, run_length, value FROM rarefied_animals
    UNION ALL SELECT statistic, kind, class, measure, run_length, value FROM rarefied_measures)
GROUP BY kind, class, measure, statistic;

CREATE TEMP VIEW by_animal_imitation AS
SELECT "group", animal, statistic AS score, round(value, 3) AS value FROM rarefied_animals
WHERE statistic IN ('sound', 'sequence');

-- Syntax

-- A step's count over all that leave its class is a biased probability, the more so the fewer calls
-- there are: the step that follows a class's very last call is never one that leads back to it.
-- Leaving that step out, unless it is the only one, removes the bias for a Markov chain, as it does
-- in Haldane's inverse sampling. n_fair is the count without it.
CREATE TEMP TABLE class_steps AS
WITH counted AS (
    SELECT "group", animal, later.kind, earlier.class AS class, later.class AS to_class,
        sum(batch_steps.n) AS n, max(batch_steps.last_serial) AS last_serial
    FROM batch_steps CROSS JOIN batches USING (batch) CROSS JOIN classed AS later USING (batch)
    CROSS JOIN classed AS earlier ON earlier.batch = previous_batch AND earlier.kind = later.kind
    WHERE later.kind IN ('type', 'shape', 'name') GROUP BY 1, 2, 3, 4, 5
)
SELECT "group", animal, kind, class AS from_class, to_class, counted.n,
    counted.n - (counted.last_serial = classes.last_serial + 1
        AND sum(counted.n) OVER (PARTITION BY "group", animal, kind, class) > 1) AS n_fair
FROM counted JOIN classes USING ("group", animal, kind, class);

-- With a zero for each step that an animal never made from a class that it did leave. A type leads
-- only to the types of its own dictionary.
CREATE TEMP TABLE class_transitions AS
WITH possible AS MATERIALIZED (
    SELECT 'type' AS kind, a.type AS from_class, b.type AS to_class
    FROM types_heard AS a JOIN types_heard AS b USING (dictionary)
    UNION ALL
    SELECT kind, a.class, b.class FROM (SELECT DISTINCT kind, class FROM classes) AS a
    JOIN (SELECT DISTINCT kind, class FROM classes) AS b USING (kind) WHERE kind IN ('shape', 'name')
)
SELECT "group", animal, kind, from_class, to_class, column1 AS statistic,
    iif(column1 = 'count', coalesce(n, 0), coalesce(n_fair, 0) * 1.0 / n_leaving) AS value
FROM (SELECT "group", animal, kind, from_class, sum(n_fair) AS n_leaving FROM class_steps GROUP BY 1, 2, 3, 4)
JOIN possible USING (kind, from_class)
LEFT JOIN class_steps USING ("group", animal, kind, from_class, to_class)
CROSS JOIN (VALUES ('count'), ('probability'));

CREATE TEMP VIEW by_animal_transitions AS
SELECT "group", animal, from_class AS from_type, to_class AS to_type, statistic, value
FROM class_transitions WHERE kind = 'type';

CREATE TEMP VIEW by_animal_shape_transitions AS
SELECT "group", animal, from_class AS from_shape, to_class AS to_shape, statistic, value
FROM class_transitions WHERE kind = 'shape';

CREATE TEMP VIEW by_animal_name_transitions AS
SELECT "group", animal, from_class AS from_name, to_class AS to_name, statistic, value
FROM class_transitions WHERE kind = 'name';

-- Profile

-- Channels of a file that turn out to be of one animal have shared its calls, and so share its time.
CREATE TEMP TABLE time_shares AS
SELECT recording, iif(
    has_files AND preset <> 'finch' AND settings ->> '$."rack.compare"' IS 'yes' AND NOT settings ->> 'segments',
    max(listened_s) OVER same / sum(listened_s) OVER same, 1) AS share
FROM (SELECT recording, "group", animal, sum(end_s - at_s) AS listened_s FROM chosen GROUP BY 1)
JOIN recordings USING (recording), asked
WINDOW same AS (PARTITION BY "group", animal, source);
CREATE UNIQUE INDEX temp.time_shares_by_recording ON time_shares (recording);

CREATE TEMP TABLE by_animal_profile AS
WITH clocks AS (
    SELECT "group", animal, share * (end_s - at_s) AS listened_s,
        (SELECT min(onset_s) FROM batched_calls WHERE piece = chosen.rowid) - end_s
            + sum(end_s - at_s) OVER (PARTITION BY "group", animal, iif(share < 1, keys ->> 'channel', 0)
                -- Files count in the order given, since their times may be those of copying.
                ORDER BY (time + shift_s) * (SELECT orders_by_clock FROM asked), recording, at_s) AS first_s
    FROM chosen JOIN time_shares USING (recording)
),
orders AS MATERIALIZED (
    SELECT "group", animal, max(iif(statistic = 'entropy_bits', value, NULL)) AS entropy_bits,
        max(iif(statistic = 'stereotypy', value, NULL)) AS stereotypy,
        round(max(iif(statistic = 'motif_share', value, NULL)), 3) AS motif_share
    FROM rarefied_animals GROUP BY 1, 2
),
totals AS (
    SELECT "group", animal, sum(listened_s) AS listened_s, min(first_s) AS latency_s FROM clocks GROUP BY 1, 2
)
SELECT "group", animal, key AS measure, value
FROM totals LEFT JOIN callers USING ("group", animal) LEFT JOIN orders USING ("group", animal),
    json_each(json_object(
        'listened_s', listened_s, 'calls', coalesce(calls, 0),
        'calls_per_min', 60 * coalesce(calls, 0) / listened_s, 'latency_s', latency_s,
        'vocal_s', coalesce(vocal_s, 0), 'vocal_share', coalesce(vocal_s, 0) / listened_s,
        'bouts', coalesce(bouts, 0), 'calls_per_bout', 1.0 * calls / bouts, 'entropy_bits', entropy_bits,
        'stereotypy', stereotypy, 'snr_db', snr_db))
UNION ALL
SELECT "group", animal, key, value
FROM totals LEFT JOIN singers USING ("group", animal) LEFT JOIN orders USING ("group", animal), json_each(json_object(
    'song_bouts', coalesce(song_bouts, 0), 'lone_calls', coalesce(lone_calls, 0), 'motif_share', motif_share))
WHERE ("group", animal) IN (SELECT "group", animal FROM chosen JOIN recordings USING (recording) WHERE preset = 'finch');

CREATE TEMP TABLE by_animal_usage AS
SELECT "group", animal, kind, class, coalesce(n, 0) * 1.0
    / CASE kind WHEN 'type' THEN labelled WHEN 'shape' THEN shaped WHEN 'name' THEN nameable ELSE whistles END AS value
FROM callers CROSS JOIN (SELECT DISTINCT kind, class FROM classes WHERE kind <> 'all')
LEFT JOIN classes USING ("group", animal, kind, class)
WHERE kind <> 'type' OR ("group", animal, class) IN (SELECT * FROM own_types);

CREATE TEMP TABLE by_animal_measures AS
WITH spreads AS MATERIALIZED (
    SELECT "group", animal, kind, class, measure, spread_of(batches, measure) AS spread FROM classes, measures
)
SELECT "group", animal, kind, class, measure, column1 AS statistic, spread ->> column1 AS value
FROM spreads CROSS JOIN (VALUES ('n'), ('mean'), ('median')) WHERE spread ->> 'n' > 0
UNION ALL
SELECT "group", animal, kind, class, measure, statistic, value FROM rarefied_measures;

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
    SELECT "group", animal, day, type, dictionary, sum(n) AS n, group_concat(batch) AS own, min(batch) AS batch
    FROM batches WHERE type NOT NULL AND day NOT NULL GROUP BY 1, 2, 3, 4
),
daily AS MATERIALIZED (
    SELECT "group", animal, day, type, n, picture, n_patches,
        spread_of(own, 'mean_hz') ->> 'mean' AS mean_hz, spread_of(own, 'duration_ms') ->> 'mean' AS duration_ms,
        iif(2 * (spread_of(own, 'f0_hz') ->> 'n') >= n, round(spread_of(own, 'f0_hz') ->> 'median', 1), NULL) AS f0_hz,
        spread_of(own, 'goodness_of_pitch') ->> 'mean' AS goodness_of_pitch,
        spread_of(own, 'am_db_per_ms') ->> 'mean' AS am_db_per_ms, spread_of(own, 'fm_deg') ->> 'mean' AS fm_deg,
        spread_of(own, 'wiener_entropy') ->> 'mean' AS wiener_entropy
    FROM days LEFT JOIN daily_pictures USING (batch)
),
-- Drift is from the first day on which the type has enough calls for a picture.
drifting AS (
    SELECT *, iif(picture NOT NULL AND row_number() OVER own = 1, 0,
        patch_distance(picture, n_patches, first_value(picture) OVER own, first_value(n_patches) OVER own)) AS drift
    FROM daily WINDOW own AS (PARTITION BY "group", animal, type ORDER BY picture IS NULL, length(day), day)
)
SELECT "group", animal, day, types.type, key AS statistic, value
FROM (SELECT "group", animal, day, dictionary, sum(sum(n)) OVER (PARTITION BY "group", animal, day) AS total
    FROM days GROUP BY 1, 2, 3, 4)
JOIN types_heard AS types USING (dictionary) LEFT JOIN drifting USING ("group", animal, day, type),
    json_each(json_object('share', coalesce(n, 0) * 1.0 / total, 'mean_hz', mean_hz,
        'duration_ms', duration_ms, 'drift', drift, 'f0_hz', f0_hz, 'goodness_of_pitch', goodness_of_pitch,
        'am_db_per_ms', am_db_per_ms, 'fm_deg', fm_deg, 'wiener_entropy', wiener_entropy))
WHERE value NOT NULL OR key IN ('mean_hz', 'duration_ms', 'drift');

-- Groups are compared within each dictionary that both have, and each of those weighs by its animals.
CREATE TEMP TABLE group_similarity AS
SELECT a."group" AS first_group, b."group" AS second_group, aspect,
    sum(overlap * animals) / sum(animals * (overlap NOT NULL)) AS overlap
FROM overlaps CROSS JOIN batches AS a ON a.batch = first_batch CROSS JOIN batches AS b ON b.batch = second_batch
GROUP BY 1, 2, 3 ORDER BY 3 DESC, 1, 2;
