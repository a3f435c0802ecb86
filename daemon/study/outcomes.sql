-- Gathers each animal's values that are compared between groups.

-- A rat's 22 and 50 kHz calls mean opposite things, so each band has a rate and a latency of its own.
WITH bands AS MATERIALIZED (
    SELECT DISTINCT "group", animal, column1 AS band
    FROM chosen JOIN recordings USING (recording), (VALUES ('22_khz'), ('50_khz')) WHERE preset = 'rat'
),
latencies AS MATERIALIZED (
    SELECT clocks."group", clocks.animal, band, min(onset_s + offset_to_listened_s) AS latency_s
    FROM listened_clocks AS clocks CROSS JOIN batched_calls USING (piece) CROSS JOIN batches USING (batch)
    WHERE EXISTS (SELECT * FROM bands) GROUP BY 1, 2, 3
)
INSERT INTO profile ("group", animal, measure, value)
SELECT bands."group", bands.animal, key || '_' || band, own.value
FROM bands JOIN profile USING ("group", animal) LEFT JOIN latencies USING ("group", animal, band)
LEFT JOIN classes ON classes."group" = bands."group" AND classes.animal = bands.animal AND kind = 'band' AND class = band,
    json_each(json_object('calls_per_min', 60 * coalesce(n, 0) / profile.value, 'latency_s', latency_s)) AS own
WHERE measure = 'listened_s';

-- The main ones are what a study of calls usually asks about. A measure of the calls is their mean, which unlike a median
-- does not depend on how many there are.
CREATE TEMP TABLE outcomes AS
WITH has AS MATERIALIZED (
    SELECT EXISTS (SELECT * FROM profile WHERE measure = 'calls_per_min_22_khz') AS bands,
        EXISTS (SELECT * FROM profile WHERE measure = 'song_bouts') AS song
)
SELECT "group", animal, measure, value,
    iif(bands, measure GLOB 'calls_per_min_*', measure = 'calls_per_min') AS is_main, 0 AS is_share
FROM profile, has
UNION ALL
SELECT "group", animal, measure || iif(kind = 'band', '_' || class, ''), value, kind = 'band' OR NOT bands, 0
FROM measures, has WHERE kind IN ('all', 'band') AND statistic = 'mean'
    AND measure IN ('duration_ms', 'bandwidth_hz', iif(song, 'f0_hz', 'mean_hz'))
UNION ALL
SELECT "group", animal, iif(class GLOB '*outlier', 'outlier_share', kind || '_' || class), n * 1.0 / total,
    class NOT GLOB '*outlier', class NOT GLOB '*outlier'
FROM usage WHERE kind IN ('shape', 'type') AND total > 0
UNION ALL
SELECT "group", animal, 'likeness_' || statistic, round(value, 3), 1, 0 FROM rarefied_animals
WHERE statistic IN ('sound', 'sequence');
CREATE INDEX temp.outcomes_by_animal ON outcomes ("group", animal, measure);
