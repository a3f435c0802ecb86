-- Calling in 40 bins around the marks of temp.around, per time that was listened to in each.

CREATE INDEX temp.chosen_by_time ON chosen (time);
-- Where each mark falls in the recording of each piece near it. No piece lasts over 900 s.
CREATE TEMP TABLE pieces_near_marks AS
WITH own AS (SELECT marks.*, window_s FROM around JOIN marks ON marks.text = around.text COLLATE NOCASE)
SELECT chosen.rowid AS piece, own.at_s AS mark_s FROM own CROSS JOIN chosen
    ON chosen.recording = own.recording AND chosen.at_s BETWEEN own.at_s - window_s - 910 AND own.at_s + window_s
    AND end_s > own.at_s - window_s
UNION ALL
SELECT chosen.rowid, chosen.at_s + own.time - chosen.time FROM own CROSS JOIN chosen
    ON chosen.time BETWEEN own.time - window_s - 910 AND own.time + window_s
    AND chosen.time + end_s - chosen.at_s > own.time - window_s
JOIN recordings ON recordings.recording = chosen.recording
WHERE own.recording IS NULL AND recordings.cage = own.cage AND NOT is_guess;

CREATE TEMP TABLE by_animal_around_marks AS
WITH RECURSIVE numbers (n) AS (VALUES (-20) UNION ALL SELECT n + 1 FROM numbers WHERE n < 19),
parts AS (
    SELECT "group", animal, piece, round((n + 0.5) * window_s / 20, 6) AS after_s, share,
        max(at_s, mark_s + n * window_s / 20) AS from_s, min(end_s, mark_s + (n + 1) * window_s / 20) AS to_s
    FROM pieces_near_marks JOIN chosen ON chosen.rowid = piece JOIN time_shares USING (recording), numbers, around
)
SELECT "group", animal, after_s, 60 * sum(
    (SELECT count(*) FROM heard WHERE piece = parts.piece AND onset_s >= from_s AND onset_s < to_s)
) / sum(share * (to_s - from_s)) AS value
FROM parts WHERE to_s > from_s GROUP BY 1, 2, 3;
