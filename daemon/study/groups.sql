-- Puts the groups and the values of their keys in order. temp.ordered has the words of --order.

-- A value that was typed again in another letter case is the same value.
CREATE TEMP TABLE group_values AS
SELECT "group", position, min(value) OVER (PARTITION BY position, lower(value)) AS value
FROM (SELECT "group", position, min(keys ->> key) AS value FROM chosen, design_keys GROUP BY 1, 2);
CREATE INDEX temp.values_by_group ON group_values ("group", position);

-- The values that the user has named come first. Numbers follow by value, and then other names. A group of several keys
-- that is named stands for its values. `number` is a value's place on an axis: its number, as in 8 and P8, or its date
-- in days. If some value has none of its own, all stand at their places.
CREATE TEMP TABLE key_values AS
WITH own AS (
    SELECT DISTINCT position, value, iif(value GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]', julianday(value), (
        SELECT CAST(digits AS REAL) FROM (SELECT ltrim(lower(value), 'abcdefghijklmnopqrstuvwxyz _') AS digits)
        WHERE digits GLOB '[0-9]*' OR digits GLOB '[-.][0-9]*')) AS number
    FROM group_values
),
placed AS (
    SELECT *, row_number() OVER (PARTITION BY position ORDER BY
        (SELECT min(ordered.rowid) FROM ordered WHERE word = value COLLATE NOCASE OR word COLLATE NOCASE IN (
            SELECT "group" FROM group_values AS named WHERE named.position = own.position AND named.value = own.value)) NULLS LAST,
        NOT (value GLOB '[0-9]*' OR value GLOB '[-.][0-9]*'), CAST(value AS REAL), lower(value) COLLATE numbered) - 1 AS place
    FROM own
)
SELECT position, value, place, iif(
    (SELECT count(DISTINCT number) = count(*) FROM own WHERE position = placed.position), number, place) AS number
FROM placed;
CREATE INDEX temp.values_by_place ON key_values (position, place);

-- The page has the large tables of only the first twelve series, at up to four levels.
CREATE TEMP TABLE groups AS
WITH described AS (
    SELECT "group", group_concat(printf('%06d', place), '') AS places,
        group_concat(iif(is_along, NULL, printf('%06d', place)), '') AS series,
        json_group_array(value) FILTER (WHERE NOT is_along) AS by_values, max(iif(is_along, value, NULL)) AS level,
        max(iif(is_along, number, NULL)) AS level_number, coalesce(max(iif(is_along, place, NULL)), 0) AS level_place
    FROM (SELECT * FROM group_values JOIN key_values USING (position, value) JOIN design_keys USING (position) ORDER BY position)
    GROUP BY 1
),
last AS (SELECT max(level_place) AS place FROM described)
SELECT "group", coalesce(by_values, '[]') AS by_values, level, level_number,
    dense_rank() OVER (ORDER BY series) <= 12 AS is_series_drawn,
    dense_rank() OVER (ORDER BY series) <= 12
        AND coalesce(level_place IN (0, (last.place + 1) / 3, (2 * last.place + 1) / 3, last.place), 1) AS is_drawn
FROM (SELECT DISTINCT "group" FROM chosen) LEFT JOIN described USING ("group"), last
ORDER BY (SELECT min(rowid) FROM ordered WHERE word = "group" COLLATE NOCASE) NULLS LAST, places;
CREATE INDEX temp.groups_by_name ON groups ("group");

-- Up to twelve groups are all compared in their overlap. Of more, each is compared with the first at its level, and with
-- its own first level.
CREATE TEMP TABLE overlapping_groups AS
WITH pairs AS (
    SELECT a."group" AS one, b."group" AS other FROM (SELECT * FROM groups WHERE (SELECT count(*) FROM groups) <= 12) AS a, groups AS b
    UNION SELECT "group", first_value("group") OVER (PARTITION BY level ORDER BY rowid) FROM groups
    UNION SELECT "group", first_value("group") OVER (PARTITION BY by_values ORDER BY rowid) FROM groups
)
SELECT one, other FROM pairs UNION SELECT other, one FROM pairs;
CREATE INDEX temp.overlapping_groups_by_name ON overlapping_groups (one, other);

-- Units are independent of each other. An animal without a block is one of its own.
CREATE TEMP TABLE units AS
SELECT animal, min(block) OVER (PARTITION BY lower(block)) AS block, dense_rank() OVER (ORDER BY lower(block), iif(block IS NULL, animal, NULL)) - 1 AS unit
FROM (SELECT animal, min(keys ->> block_key) AS block FROM chosen, asked GROUP BY 1);
CREATE INDEX temp.units_by_number ON units (unit);
CREATE INDEX temp.units_by_animal ON units (animal);
