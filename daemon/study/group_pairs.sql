-- The pairs of groups that are compared. With over six groups, each is compared only with the first.
-- Two groups are paired if most animals of the smaller are in both, as in light and dark. A few that
-- are in both are more likely a slip in the keys, which must not decide the comparison.
WITH members AS NOT MATERIALIZED (SELECT "group", animal FROM profile WHERE measure = 'calls'),
sized AS (SELECT groups.rowid AS place, "group", count(*) AS n FROM groups JOIN members USING ("group") GROUP BY 1)
SELECT a."group", b."group" AS other_group, 2 * count(theirs.animal) > min(a.n, b.n) AS paired,
    group_concat(theirs.animal, ', ') AS in_both
FROM sized AS a JOIN sized AS b ON a.place > b.place
JOIN members AS own ON own."group" = a."group"
LEFT JOIN members AS theirs ON theirs."group" = b."group" AND theirs.animal = own.animal
WHERE b.place = 1 OR (SELECT count(*) FROM groups) <= 6
GROUP BY b.place, a.place ORDER BY b.place, a.place
