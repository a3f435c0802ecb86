-- Gives each animal's rate on each day. A day that is parted between groups, as by phase or hour, has no group.
SELECT *, 60 * calls / listened_s AS calls_per_min FROM (
    SELECT iif(min("group") = max("group"), "group", NULL) AS "group", animal, keys ->> 'day' AS day,
        sum(time_share * (end_s - at_s)) AS listened_s,
        sum((SELECT count(*) FROM batched_calls WHERE piece = chosen.rowid)) AS calls
    FROM chosen WHERE day NOT NULL GROUP BY 2, 3)
ORDER BY animal COLLATE numbered, day COLLATE numbered
