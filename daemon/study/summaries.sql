-- The numbers for each animal that several of a report's files use. A file's own query is in tables.c
-- or in tables/. docs/reference/report.md defines each number.

-- Adding offset_to_listened_s to a time within a piece gives the time for which its animal had been listened to.
CREATE TEMP TABLE listened_clocks AS
SELECT chosen.rowid AS piece, "group", animal, time_share * (end_s - at_s) AS listened_s,
    sum(end_s - at_s) OVER (PARTITION BY "group", animal, iif(time_share < 1, keys ->> 'channel', 0)
        -- Files count in the order given, since their times may be those of copying.
        ORDER BY iif(orders_by_clock, time + shift_s, 0), recording, at_s) - end_s AS offset_to_listened_s
FROM chosen, asked;

CREATE TEMP TABLE profile AS
WITH clocks AS (
    SELECT *, (SELECT min(onset_s) FROM batched_calls WHERE piece = own.piece) + offset_to_listened_s AS first_s
    FROM listened_clocks AS own
),
animals AS MATERIALIZED (
    SELECT * FROM (SELECT "group", animal, sum(listened_s) AS listened_s, min(first_s) AS latency_s FROM clocks GROUP BY 1, 2)
    LEFT JOIN (
        SELECT "group", animal, n AS calls, spread_of(batches, 'snr_db') ->> 'median' AS snr_db
        FROM classes WHERE kind = 'all' GROUP BY 1, 2) USING ("group", animal)
    LEFT JOIN (
        SELECT "group", animal, sum(vocal_ms) / 1e3 AS vocal_s, count(*) AS bouts, sum(is_song) AS song_bouts,
            sum(calls * (NOT is_song)) AS lone_calls
        FROM bouts GROUP BY 1, 2) USING ("group", animal)
    LEFT JOIN (
        SELECT "group", animal, max(iif(statistic = 'entropy_bits', value, NULL)) AS entropy_bits,
            max(iif(statistic = 'stereotypy', value, NULL)) AS stereotypy,
            round(max(iif(statistic = 'motif_share', value, NULL)), 3) AS motif_share
        FROM rarefied_animals GROUP BY 1, 2) USING ("group", animal)
)
SELECT "group", animal, key AS measure, value FROM animals, json_each(json_object(
    'listened_s', listened_s, 'calls', coalesce(calls, 0),
    'calls_per_min', 60 * coalesce(calls, 0) / listened_s, 'latency_s', latency_s,
    'vocal_s', coalesce(vocal_s, 0), 'vocal_share', coalesce(vocal_s, 0) / listened_s,
    'bouts', coalesce(bouts, 0), 'calls_per_bout', 1.0 * calls / bouts, 'entropy_bits', entropy_bits,
    'stereotypy', stereotypy, 'snr_db', snr_db))
UNION ALL
SELECT "group", animal, key, value FROM animals, json_each(json_object(
    'song_bouts', coalesce(song_bouts, 0), 'lone_calls', coalesce(lone_calls, 0), 'motif_share', motif_share))
WHERE ("group", animal) IN (SELECT "group", animal FROM chosen JOIN recordings USING (recording) WHERE preset = 'finch');
CREATE INDEX temp.profile_by_measure ON profile (measure, "group", animal);

WITH spreads AS MATERIALIZED (
    SELECT "group", animal, kind, class, measure, spread_of(batches, measure) AS spread FROM classes, measure_names
)
INSERT INTO measures ("group", animal, kind, class, measure, statistic, value)
SELECT "group", animal, kind, class, measure, column1, spread ->> column1
FROM spreads CROSS JOIN (VALUES ('n'), ('mean'), ('median')) WHERE spread ->> 'n' > 0;

-- An animal has n calls of a class, out of the `total` that have any class of that kind. It has a zero
-- for each class that it did not use, but no row for the types of another animal's dictionary.
CREATE TEMP TABLE usage AS
SELECT "group", animal, kind, class, coalesce(n, 0) AS n,
    CASE kind WHEN 'type' THEN labelled WHEN 'shape' THEN shaped WHEN 'name' THEN nameable WHEN 'band' THEN banded ELSE whistles END AS total
FROM (
    SELECT "group", animal, sum(n * (type NOT NULL)) AS labelled, sum(n * (shape NOT NULL)) AS shaped,
        sum(n * has_names) AS nameable, sum(n * (band NOT NULL)) AS banded, sum(n * (jump_class NOT NULL)) AS whistles
    FROM batches GROUP BY 1, 2)
CROSS JOIN (SELECT DISTINCT kind, class FROM classes WHERE kind <> 'all')
LEFT JOIN classes USING ("group", animal, kind, class)
WHERE kind <> 'type' OR ("group", animal, class) IN (
    SELECT "group", animal, type FROM (SELECT DISTINCT "group", animal, dictionary FROM batches)
    JOIN used_types USING (dictionary));

-- A type's mean share is over the animals that have its dictionary, so in a group with several
-- dictionaries the means would sum to several. These weights scale each dictionary to its part of the
-- report's animals. The parts are the same for all groups (direct standardisation), so that groups
-- do not differ by how many of their animals each dictionary has.
CREATE TEMP TABLE type_weights AS
WITH used AS MATERIALIZED (
    SELECT "group", animal, column1 AS is_daily, iif(column1, day, NULL) AS day, dictionary, sum(n) AS n
    FROM batches, (VALUES (false), (true)) WHERE type NOT NULL GROUP BY 1, 2, 3, 4, 5
),
shares AS (
    SELECT "group", is_daily, day, dictionary, avg(share) AS share
    FROM (SELECT *, n * 1.0 / sum(n) OVER (PARTITION BY "group", animal, is_daily, day) AS share FROM used)
    GROUP BY 1, 2, 3, 4
),
weights AS (
    SELECT *, animals * 1.0 / sum(animals) OVER (PARTITION BY "group", is_daily, day) / share AS weight
    FROM shares JOIN (SELECT dictionary, count(DISTINCT animal) AS animals FROM used GROUP BY 1) USING (dictionary)
)
SELECT "group", type, is_daily, day, weight FROM weights JOIN used_types USING (dictionary);
CREATE INDEX temp.type_weights_by_type ON type_weights ("group", type, is_daily, day);

-- An animal has a zero for each step that it never made from a class that it did leave.
CREATE TEMP TABLE transitions AS
WITH counted AS (
    SELECT "group", animal, later.kind, earlier.class AS class, later.class AS to_class,
        sum(pairs.n) AS n, max(pairs.last_serial) AS last_serial
    FROM (SELECT batch, previous_batch, count(*) AS n, max(serial) AS last_serial
        FROM batched_calls WHERE previous_batch NOT NULL GROUP BY 1, 2) AS pairs
    CROSS JOIN batches USING (batch) CROSS JOIN classed AS later USING (batch)
    CROSS JOIN classed AS earlier ON earlier.batch = previous_batch AND earlier.kind = later.kind
    WHERE later.kind IN ('type', 'shape', 'name') GROUP BY 1, 2, 3, 4, 5
),
-- A step's count over all that leave its class is a biased probability, the more so the fewer calls
-- there are: the step that follows a class's very last call is never one that leads back to it.
-- Leaving that step out, unless it is the only one, removes the bias for a Markov chain, as it does
-- in Haldane's inverse sampling. n_fair is the count without it.
steps AS MATERIALIZED (
    SELECT "group", animal, kind, class AS from_class, to_class, counted.n,
        counted.n - (counted.last_serial = classes.last_serial + 1
            AND sum(counted.n) OVER (PARTITION BY "group", animal, kind, class) > 1) AS n_fair
    FROM counted JOIN classes USING ("group", animal, kind, class)
),
-- A type leads only to the types of its own dictionary.
possible AS MATERIALIZED (
    SELECT 'type' AS kind, a.type AS from_class, b.type AS to_class
    FROM used_types AS a JOIN used_types AS b USING (dictionary)
    UNION ALL
    SELECT kind, a.class, b.class FROM (SELECT DISTINCT kind, class FROM classes) AS a
    JOIN (SELECT DISTINCT kind, class FROM classes) AS b USING (kind) WHERE kind IN ('shape', 'name')
)
SELECT "group", animal, kind, from_class, to_class, column1 AS statistic,
    iif(column1 = 'count', coalesce(n, 0), coalesce(n_fair, 0) * 1.0 / n_leaving) AS value
FROM (SELECT "group", animal, kind, from_class, sum(n_fair) AS n_leaving FROM steps GROUP BY 1, 2, 3, 4)
JOIN possible USING (kind, from_class)
LEFT JOIN steps USING ("group", animal, kind, from_class, to_class)
CROSS JOIN (VALUES ('count'), ('probability'));
