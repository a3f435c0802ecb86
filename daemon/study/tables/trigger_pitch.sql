-- Each day's pitch at a rule's moment, over every rendition that counts as a call. Rules that differ in the
-- type, the type before it or the moment measure different things, and are kept apart. Without a moment a
-- rule has a pitch only for its firings, which says nothing of the animal.
WITH targets AS MATERIALIZED (
    SELECT rule, nullif(settings ->> 'type', '') AS type, nullif(settings ->> 'after', '') AS after,
        CAST(settings ->> 'at_ms' AS REAL) AS at_ms
    FROM rules WHERE settings ->> 'at_ms' GLOB '*[0-9]*'
),
-- A trigger puts errors of the octave right only once it knows a syllable. Here the day's median does so for the rest.
medians AS MATERIALIZED (
    SELECT trigger_day, rule, spread(pitch_hz) ->> 'median' AS usual_hz
    FROM renditions JOIN targets USING (rule) JOIN recordings USING (recording)
    WHERE counts AND type NOT NULL AND preset = 'finch' GROUP BY 1, 2
),
spreads AS MATERIALIZED (
    SELECT trigger_day, type, after, at_ms, count(*) AS renditions,
        spread(iif(usual_hz, usual_octave(pitch_hz, usual_hz), pitch_hz)) AS s,
        spread(min_hz) ->> 'median' AS min_hz, min(min_hz) AS least_min_hz, max(min_hz) AS most_min_hz,
        spread(max_hz) ->> 'median' AS max_hz, min(max_hz) AS least_max_hz, max(max_hz) AS most_max_hz
    FROM renditions JOIN targets USING (rule) LEFT JOIN medians USING (trigger_day, rule) WHERE counts GROUP BY 1, 2, 3, 4
)
SELECT "group", animal, trigger, day, file, type, after, at_ms, renditions, s ->> 'n' AS n,
    round(s ->> 'mean', 2) AS mean_hz, round(s ->> 'sd', 2) AS sd_hz, round(1.0 * (s ->> 'sd') / (s ->> 'mean'), 5) AS cv,
    round(s ->> 'p5', 1) AS p5_hz, round(s ->> 'q1', 1) AS q1_hz, round(s ->> 'median', 1) AS median_hz,
    round(s ->> 'q3', 1) AS q3_hz, round(s ->> 'p95', 1) AS p95_hz,
    round(min_hz, 1) AS min_hz, least_min_hz, most_min_hz, round(max_hz, 1) AS max_hz, least_max_hz, most_max_hz
FROM spreads JOIN trigger_days USING (trigger_day) ORDER BY trigger_day, type, after, at_ms
