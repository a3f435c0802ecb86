-- Adds drowned_share to the profile. An animal's call is lost where a neighbour's sound is louder, so
-- each overheard row drowns its own duration times the share of the animal's calls that are fainter.
-- Both are counted by level first, so one pass up the levels finds all those shares.
WITH overheard AS MATERIALIZED (
    SELECT "group", animal, mean_dbfs, total(time_share * duration_ms) / 1e3 AS overheard_s
    FROM chosen CROSS JOIN calls ON calls.recording = chosen.recording AND onset_s >= at_s AND onset_s < end_s
    -- An index answers the first condition, and a store without overheard rows is then not searched.
    WHERE EXISTS (SELECT * FROM calls WHERE from_cage NOT NULL) AND from_cage NOT NULL AND superseded
        -- Another channel of the same animal is no neighbour.
        AND animal IS NOT (SELECT animal FROM chosen_calls WHERE call = calls.from_call)
    GROUP BY 1, 2, 3
),
levels AS (
    SELECT *, 0 AS own_calls FROM overheard
    UNION ALL
    SELECT "group", animal, mean_dbfs, 0, count(mean_dbfs)
    FROM chosen CROSS JOIN batched_calls ON piece = chosen.rowid CROSS JOIN calls USING (call)
    WHERE ("group", animal) IN (SELECT "group", animal FROM overheard) AND NOT cut_short GROUP BY 1, 2, 3
),
-- An overheard row sorts before the own calls of its level, since those are not fainter.
shares AS (
    SELECT *, 1.0 * sum(own_calls) OVER (own ORDER BY mean_dbfs, own_calls) / sum(own_calls) OVER own AS fainter
    FROM levels WINDOW own AS (PARTITION BY "group", animal)
)
INSERT INTO profile ("group", animal, measure, value)
SELECT "group", animal, 'drowned_share', round(coalesce(drowned_s, 0) / value, 6)
FROM profile LEFT JOIN (
    -- If an animal has no calls, all that it overheard counts.
    SELECT "group", animal, total(overheard_s * coalesce(fainter, 1)) AS drowned_s FROM shares GROUP BY 1, 2
) USING ("group", animal) WHERE measure = 'listened_s';
