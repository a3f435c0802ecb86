-- A statistic of a whole animal has no kind, class or measure.
SELECT statistic, kind, class, measure, run_length, count(value) AS animals, sum(value IS NULL) AS animals_without
FROM (SELECT statistic, NULL AS kind, NULL AS class, NULL AS measure, run_length, value FROM rarefied_animals
    UNION ALL SELECT statistic, kind, class, measure, run_length, value FROM measures
    WHERE statistic NOT IN ('n', 'mean', 'median'))
GROUP BY kind, class, measure, statistic
