-- The cells of animals.csv, each with the name of its column. `part` puts the columns in order.
WITH counts AS MATERIALIZED (
    SELECT "group", animal, CASE kind WHEN 'type' THEN 3 WHEN 'name' THEN 4 ELSE 5 END AS part,
        'calls_of_' || kind || '_' || class
            || coalesce('_' || (SELECT name FROM used_types WHERE kind = 'type' AND type = class), '') AS name,
        iif(total > 0, n, NULL) AS value
    FROM usage WHERE kind <> 'jumps'
)
-- A key of the user's has a value only if the animal has the same one throughout.
SELECT "group", animal, 0 AS part, key AS name, iif(min(value) = max(value), min(value), NULL) AS value
FROM chosen, json_each(keys)
WHERE key NOT IN ('file', 'channel', 'cage', 'trial', 'hour', 'day', 'phase', 'start', 'animal', 'group')
    AND key NOT IN (SELECT measure FROM profile)
GROUP BY 1, 2, 4
UNION ALL
SELECT "group", animal, 1, measure, round(value, 6) FROM profile
UNION ALL
SELECT "group", animal, 2, 'median_' || measure, value FROM measures WHERE kind = 'all' AND statistic = 'median'
UNION ALL
SELECT * FROM counts
UNION ALL
-- A silent animal has made no calls of any class.
SELECT "group", animal, part, name, 0
FROM (SELECT "group", animal FROM chosen EXCEPT SELECT "group", animal FROM batches), (SELECT DISTINCT part, name FROM counts)
