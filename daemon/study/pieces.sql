-- Cuts the time listened into pieces, each of which has one value of every key. A piece runs from
-- at_s to end_s of its recording, and begins at `time` by the clock. `stretch` is where its unbroken
-- stretch of listening began. `keys` has all its keys as JSON, and given_keys only the user's.
-- A piece that begins as a playback ends has the length of that gap as playback_s.

CREATE TEMP TABLE pieces AS
WITH RECURSIVE
stretches AS (
    SELECT listening.*, cage, source, channel, metadata,
        start_from IS 'modified' AND NOT trusts_file_times AS is_guess
    FROM listening JOIN recordings USING (recording), asked
),
-- The hours and days of every time zone begin on a quarter of an hour.
quarters (recording, from_s, time, to_time) AS (
    SELECT recording, from_s, CAST(from_time / 900 AS INTEGER) * 900 + 900, to_time FROM stretches
    UNION ALL
    SELECT recording, from_s, time + 900, to_time FROM quarters WHERE time + 900 < to_time
),
inner_edges AS (
    SELECT recording, from_s, time FROM quarters
    UNION SELECT recording, from_s, trials.from_time + (from_shift_s - shift_s) FROM stretches JOIN trials USING (cage)
    UNION SELECT recording, from_s, trials.to_time + (to_shift_s - shift_s) FROM stretches JOIN trials USING (cage)
    UNION SELECT recording, from_s, since FROM stretches, asked
    UNION SELECT recording, from_s, until FROM stretches, asked
),
edges AS (
    SELECT recording, from_s AS stretch, from_s AS at_s, from_time AS time FROM stretches
    UNION ALL
    SELECT recording, from_s, from_s + (to_s - from_s) * (time - from_time) / (to_time - from_time), time
    FROM inner_edges JOIN stretches USING (recording, from_s)
    WHERE time > from_time AND time < to_time
),
timed AS (
    SELECT edges.*, shift_s, is_guess, cage, source, channel, metadata,
        lead(at_s, 1, to_s) OVER (PARTITION BY edges.recording, stretch ORDER BY at_s) AS end_s,
        60 * strftime('%H', time, 'unixepoch', 'localtime')
            + strftime('%M', time, 'unixepoch', 'localtime') AS minute
    FROM edges JOIN stretches ON stretches.recording = edges.recording AND from_s = stretch
)
SELECT recording, stretch, at_s, end_s, time, shift_s, is_guess,
    iif(at_s = stretch, (
        SELECT gaps.to_time - gaps.from_time FROM gaps
        WHERE cage = timed.cage AND gaps.to_time BETWEEN time - 0.01 AND time + 0.01 AND reason = 'playback'),
        NULL) AS playback_s,
    -- The origin is where the piece's trial began in the recording, or else where its file did.
    coalesce(at_s - (time - trials.from_time - (from_shift_s - shift_s)), iif(has_files, 0, NULL)) AS origin_s,
    json_patch(timed.metadata, coalesce(trials.metadata, '{}')) AS given_keys,
    json_patch(json_patch(json_object(
        'cage', timed.cage, 'file', source, 'channel', CAST(channel AS TEXT), 'trial', trials.name,
        'hour', iif(is_guess, NULL, printf('%02d', minute / 60)),
        'day', iif(is_guess, NULL, date(time, 'unixepoch', 'localtime')),
        'phase', iif(is_guess OR lights_on < 0, NULL, iif(
            (minute - lights_on + 1440) % 1440 < (lights_off - lights_on + 1440) % 1440, 'light', 'dark'))
    ), timed.metadata), coalesce(trials.metadata, '{}')) AS keys
FROM timed, asked LEFT JOIN trials ON trial = (
    SELECT max(trial) FROM trials
    WHERE cage = timed.cage AND from_time + (from_shift_s - shift_s) <= time
        AND (to_time IS NULL OR time < to_time + (to_shift_s - shift_s)))
WHERE is_guess OR (time >= since AND time < until);
