-- Each measure has thirty bins from its 1st to its 99th percentile. The outer bins take the rest too.
WITH spreads AS MATERIALIZED (
    SELECT measure, spread_of((SELECT group_concat(batch) FROM batches), measure) AS spread FROM measure_names
),
ranges AS MATERIALIZED (
    SELECT measure, spread ->> 'p1' AS low, max((spread ->> 'p99') - (spread ->> 'p1'), 1e-9) / 30.0 AS width FROM spreads
)
SELECT "group", animal, measure, low + (key + 0.5) * width AS middle, value
FROM classes CROSS JOIN ranges CROSS JOIN json_each(shares_of(batches, measure, low, width)) WHERE kind = 'all'
