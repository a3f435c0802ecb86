-- Describes each animal's calls of each type on each day. A type that it did not use that day has a share of 0.
WITH days AS MATERIALIZED (
    SELECT "group", animal, day, type, dictionary, sum(n) AS n, sum(n * (NOT cut_short)) AS measured,
        group_concat(batch) AS own, min(batch) AS batch
    FROM batches WHERE type NOT NULL AND day NOT NULL GROUP BY 1, 2, 3, 4
),
daily AS MATERIALIZED (
    SELECT "group", animal, day, type, n, picture, n_patches,
        spread_of(own, 'mean_hz') ->> 'mean' AS mean_hz, spread_of(own, 'duration_ms') ->> 'mean' AS duration_ms,
        iif(2 * (spread_of(own, 'f0_hz') ->> 'n') >= measured, round(spread_of(own, 'f0_hz') ->> 'median', 1), NULL) AS f0_hz,
        spread_of(own, 'goodness_of_pitch') ->> 'mean' AS goodness_of_pitch,
        spread_of(own, 'am_db_per_ms') ->> 'mean' AS am_db_per_ms, spread_of(own, 'fm_deg') ->> 'mean' AS fm_deg,
        spread_of(own, 'wiener_entropy') ->> 'mean' AS wiener_entropy
    FROM days LEFT JOIN daily_pictures USING (batch)
),
-- Drift is from the first day on which the type has enough calls for a picture. Groups that are days are one series.
drifting AS (
    SELECT *, iif(picture NOT NULL AND row_number() OVER own = 1, 0,
        patch_distance(picture, n_patches, first_value(picture) OVER own, first_value(n_patches) OVER own)) AS drift
    FROM (SELECT *, (SELECT iif(level = day, by_values, "group") FROM groups WHERE "group" = daily."group") AS series FROM daily)
    WINDOW own AS (PARTITION BY series, animal, type ORDER BY picture IS NULL, length(day), day)
)
SELECT "group", animal, day, types.type, key AS statistic, value
FROM (SELECT "group", animal, day, dictionary, sum(sum(n)) OVER (PARTITION BY "group", animal, day) AS total
    FROM days GROUP BY 1, 2, 3, 4)
JOIN used_types AS types USING (dictionary) LEFT JOIN drifting USING ("group", animal, day, type),
    json_each(json_object('share', coalesce(n, 0) * 1.0 / total, 'mean_hz', mean_hz,
        'duration_ms', duration_ms, 'drift', drift, 'f0_hz', f0_hz, 'goodness_of_pitch', goodness_of_pitch,
        'am_db_per_ms', am_db_per_ms, 'fm_deg', fm_deg, 'wiener_entropy', wiener_entropy))
WHERE value NOT NULL OR key IN ('mean_hz', 'duration_ms', 'drift')
