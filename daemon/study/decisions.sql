-- Makes temp.chosen_decisions: what triggers decided in the chosen time, with what became of each call.
-- Its rows are in order of recording and moment.

CREATE TEMP TABLE found_decisions AS
WITH
-- An output may have been delivered in time that was later found to be a gap, and a hit lies at the very
-- edge of its playback. So a piece also takes the decisions of the gap that follows it, and a recording's
-- first piece those that precede it.
reaches AS MATERIALIZED (
    SELECT chosen.rowid AS piece, recording, is_guess,
        iif(at_s = (SELECT min(from_s) FROM listening WHERE recording = chosen.recording), -1e99, at_s) AS earliest_s,
        iif(end_s < to_s, end_s, coalesce(
            (SELECT min(from_s) FROM listening WHERE recording = chosen.recording AND from_s > stretch), 1e99)) AS latest_s
    FROM chosen CROSS JOIN listening USING (recording)
    WHERE from_s = stretch AND EXISTS (SELECT * FROM decisions WHERE recording = chosen.recording)
)
SELECT piece, is_guess, decisions.*, found.from_cage NOT NULL AS is_overheard, found.call NOT NULL AS is_stored,
    CASE
    -- Of two onsets in one syllable, the one that was decided on may be the one that is taken back.
    WHEN retracted THEN (
        SELECT call FROM calls WHERE recording = decisions.recording AND superseded IS NULL
            AND onset_s BETWEEN decisions.onset_s - 0.01 AND min(decisions.onset_s + 0.01, fired_s) AND offset_s > fired_s
            AND NOT EXISTS (SELECT * FROM decisions AS own
                WHERE own.cage = calls.cage AND own.trigger = decisions.trigger AND own.call = calls.call))
    -- A call that a user has redrawn, split or joined lives on as the one that now spans its start.
    WHEN found.superseded THEN (
        SELECT call FROM calls WHERE recording = decisions.recording AND corrected AND superseded IS NULL
            AND onset_s BETWEEN found.onset_s - 10 AND min(fired_s, found.offset_s) AND offset_s > found.onset_s
        ORDER BY onset_s DESC LIMIT 1)
    ELSE found.call END AS final_call
FROM asked CROSS JOIN reaches CROSS JOIN decisions
    ON decisions.recording = reaches.recording AND fired_s >= earliest_s AND fired_s < latest_s
LEFT JOIN calls AS found ON found.call = decisions.call AND found.recording = decisions.recording AND NOT retracted
WHERE is_guess OR (decisions.time >= since AND decisions.time < until);

-- An outer join with the view itself would work out every column of every call.
CREATE TEMP TABLE final_calls (call INTEGER PRIMARY KEY, onset_s, offset_s, label, name, cut_short, rejected, rejected_for);
INSERT INTO final_calls (call, onset_s, offset_s, label, name, cut_short, rejected, rejected_for)
SELECT call, onset_s, offset_s, label, name, cut_short, rejected, rejected_for FROM labelled_calls
WHERE call IN (SELECT final_call FROM found_decisions);

CREATE TEMP TABLE chosen_decisions AS
SELECT piece, source AS file, channel, trigger, found.call, fired_s, outcome, delivery, delay_ms, output,
    pitch_hz, found.min_hz, found.max_hz, level_dbfs,
    -- The early label follows the merges that the final one follows.
    coalesce(types.announced_as, found.label) AS early_label, found.name AS early_name, confidence,
    coalesce(final.onset_s, found.onset_s) AS onset_s, offset_s, final.label, final.name, cut_short,
    final.rejected IS 0 AS counts,
    CASE WHEN final_call NOT NULL THEN rejected_for WHEN retracted THEN 'retracted'
    WHEN is_overheard THEN 'overheard' WHEN is_stored THEN 'deleted' ELSE 'missing' END AS not_counted_for,
    found.cage, found.recording, iif(is_guess, NULL, found.time) AS time, rule, final_call
FROM found_decisions AS found CROSS JOIN recordings USING (recording)
LEFT JOIN final_calls AS final ON final.call = final_call
LEFT JOIN types ON types.dictionary = recordings.dictionary AND types.label = found.label
ORDER BY found.recording, fired_s, trigger;
