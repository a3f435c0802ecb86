-- How like the dictionary of --against each animal is. docs/studies.md defines the scores.

CREATE TEMP TABLE best_matches AS
SELECT dictionary, label, other_dictionary, other_label, max(similarity) AS similarity, types_heard.name,
    (SELECT name FROM other_types WHERE label = other_label) AS other_name
FROM nearest_to_prototypes JOIN types_heard USING (dictionary, label) GROUP BY 1, 2;

-- Of an animal that sings, only its song. Syllables of unrelated birds are up to about 0.65 similar,
-- and a bird's own about 0.9.
CREATE TEMP TABLE compared AS
SELECT heard."group", heard.animal, other_label,
    max(0, min(1, (nearest.similarity - 0.65) / (0.9 - 0.65))) AS likeness,
    lag(other_label) OVER (PARTITION BY bout ORDER BY heard.onset_s) AS earlier_label
FROM nearest_to_calls AS nearest CROSS JOIN heard USING (call) CROSS JOIN bouts USING (bout)
WHERE is_song OR (heard."group", heard.animal) NOT IN (SELECT "group", animal FROM bouts WHERE is_song);

CREATE TEMP TABLE by_animal_imitation AS
WITH usage AS MATERIALIZED (
    SELECT "group", animal, other_label AS label, avg(likeness) AS likeness,
        count(*) * 1.0 / sum(count(*)) OVER (PARTITION BY "group", animal) AS share
    FROM compared GROUP BY 1, 2, 3
),
own_steps AS MATERIALIZED (
    SELECT "group", animal, earlier_label AS from_label, other_label AS to_label,
        count(*) * 1.0 / sum(count(*)) OVER (PARTITION BY "group", animal) AS share
    FROM compared WHERE earlier_label <> other_label GROUP BY 1, 2, 3, 4
),
-- The steps that the same calls would make in a random order.
chance_steps AS MATERIALIZED (
    SELECT "group", animal, a.label AS from_label, b.label AS to_label,
        a.share * b.share / sum(a.share * b.share) OVER (PARTITION BY "group", animal) AS share
    FROM usage AS a JOIN usage AS b USING ("group", animal) WHERE a.label <> b.label
),
wanted_steps AS MATERIALIZED (
    SELECT from_label, to_label, n * 1.0 / sum(n) OVER () AS share FROM other_steps
    WHERE from_label IN (SELECT label FROM other_types) AND to_label IN (SELECT label FROM other_types)
),
overlaps AS (
    SELECT "group", animal, total(min(coalesce(own.share, 0), wanted.share)) AS found,
        total(min(chance.share, wanted.share)) AS by_chance
    FROM chance_steps AS chance LEFT JOIN wanted_steps AS wanted USING (from_label, to_label)
    LEFT JOIN own_steps AS own USING ("group", animal, from_label, to_label)
    WHERE EXISTS (SELECT * FROM wanted_steps) GROUP BY 1, 2
)
SELECT "group", animal, 'sound' AS score,
    round(sum(likeness * (share + calls * 1.0 / (SELECT sum(calls) FROM other_types))) / 2, 3) AS value
FROM usage JOIN other_types USING (label) GROUP BY 1, 2
UNION ALL
SELECT "group", animal, 'sequence', iif(by_chance < 0.9, round(max(0, (found - by_chance) / (1 - by_chance)), 3), NULL)
FROM overlaps;
