-- The time from each delivered hit's moment until its output began.
SELECT "group", animal, trigger, day, file, s ->> 'n' AS n, round(s ->> 'mean', 2) AS mean_ms, round(s ->> 'sd', 2) AS sd_ms,
    round(s ->> 'p5', 2) AS p5_ms, round(s ->> 'q1', 2) AS q1_ms, round(s ->> 'median', 2) AS median_ms,
    round(s ->> 'q3', 2) AS q3_ms, round(s ->> 'p95', 2) AS p95_ms, longest_ms
FROM (SELECT trigger_day, spread(delay_ms) AS s, max(delay_ms) AS longest_ms FROM renditions
    WHERE kind = 'delivered' AND delay_ms NOT NULL GROUP BY 1)
JOIN trigger_days USING (trigger_day) ORDER BY trigger_day
