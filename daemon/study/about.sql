-- One row of facts for the top of the page and its methods. Takes the bout gap and the time left out.
SELECT (SELECT json_group_array(key) FROM design_keys WHERE NOT is_along) AS by_keys,
    (SELECT key FROM design_keys WHERE is_along) AS along_key, block_key, (SELECT max(unit) + 1 FROM units) AS units,
    asked.animal_key IS NULL AND listened.animal_key NOT IN ('animal', 'animal_id') AS assumes_animals,
    (SELECT count(*) FROM differences WHERE family = 'main' AND p NOT NULL) AS main_tests,
    (SELECT count(*) FROM differences) AS differences,
    ?1 AS bout_gap_ms, ?2 AS left_out_s,
    lights_on, lights_off, first_s, iif(since > -1e99, since, NULL) AS since, iif(until < 1e99, until, NULL) AS until,
    'phase' IN (SELECT key FROM conditions UNION SELECT key FROM design_keys)
        AND lights_on >= 0 AND EXISTS (SELECT * FROM pieces WHERE given_keys ->> 'phase' IS NULL) AS uses_lights,
    (SELECT count(*) FROM (SELECT lower(keys ->> listened.animal_key) AS name FROM wanted WHERE name NOT NULL
        EXCEPT SELECT lower(keys ->> animal_key) FROM chosen)) AS left_out,
    EXISTS (SELECT * FROM main.calls WHERE from_cage NOT NULL) AS overheard,
    (SELECT count(DISTINCT mark) FROM pieces_near_marks) AS marks,
    (SELECT count(*) FROM changes WHERE NOT undone AND audio IS NULL AND action IN ('merge', 'split', 'reject')
        AND dictionary IN (SELECT dictionary FROM batches)) AS type_edits,
    listened.*, counted.*, uncounted.*
FROM asked, (
    SELECT animal_key, count(DISTINCT animal) AS animals,
        sum(end_s - at_s) AS listened_s, max(is_guess) AS has_guessed_times,
        count(playback_s) AS playbacks, total(playback_s) AS playback_s,
        min(time) AS from_s, max(time + end_s - at_s) AS to_s
    FROM chosen) AS listened, (
    SELECT total(n) AS calls, total(n * (label < 0)) AS outliers, total(n * corrected) AS corrected,
        total(n * cut_short) AS cut_short,
        total(n * (dictionary NOT NULL AND NOT cut_short AND version IS NOT (
            SELECT max(version) FROM versions WHERE dictionary = batches.dictionary))) AS outdated
    FROM batches) AS counted, (
    SELECT total(rejected_for <> 'interference') AS rejected, total(rejected_for = 'interference') AS taken_back
    FROM chosen CROSS JOIN labelled_calls AS calls
        ON calls.recording = chosen.recording AND onset_s >= at_s AND onset_s < end_s WHERE calls.rejected) AS uncounted
