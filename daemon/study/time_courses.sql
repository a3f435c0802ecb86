-- Counts calls, and the time listened, in bins of time: since the trial or file began, and around the
-- marks of --around.

CREATE INDEX temp.chosen_by_time ON chosen (time);
-- mark_s is where a mark falls in the recording of a piece near it. Pieces are indexed by their start,
-- so the search begins earlier by the length of the longest.
CREATE TEMP TABLE pieces_near_marks AS
WITH own AS (
    SELECT marks.rowid AS id, marks.*, window_s, window_s + (SELECT max(end_s - at_s) FROM chosen) AS lead_s
    FROM asked JOIN marks ON marks.text = around COLLATE NOCASE)
SELECT own.id AS mark, chosen.rowid AS piece, own.at_s AS mark_s FROM own CROSS JOIN chosen
    ON chosen.recording = own.recording AND chosen.at_s BETWEEN own.at_s - lead_s AND own.at_s + window_s
    AND end_s > own.at_s - window_s
UNION ALL
SELECT own.id, chosen.rowid, chosen.at_s + own.time - chosen.time FROM own CROSS JOIN chosen
    ON chosen.time BETWEEN own.time - lead_s AND own.time + window_s
    AND chosen.time + end_s - chosen.at_s > own.time - window_s
JOIN recordings ON recordings.recording = chosen.recording
WHERE own.recording IS NULL AND recordings.cage = own.cage AND NOT is_guess;

CREATE TEMP TABLE binned_rates AS
WITH RECURSIVE
-- Unless the user gives their length, there are up to 25 bins of a round length since the start, and 40 around a mark.
since_start AS (
    SELECT coalesce((SELECT asked_bin_s FROM asked), min(column1)) AS bin_s FROM (
        VALUES (0.5), (1), (2), (5), (10), (15), (30), (60), (120), (300), (600), (900), (1800), (3600), (7200), (14400),
            (43200), (86400), (604800), (1e9))
    WHERE 25 * column1 >= (SELECT max(end_s - origin_s) FROM chosen)
),
around_marks AS (SELECT bin_s, max(1, round(window_s / bin_s)) AS reach FROM (SELECT *, coalesce(asked_bin_s, window_s / 20) AS bin_s FROM asked)),
origins AS (
    SELECT 'start' AS origin, chosen.rowid AS piece, origin_s AS zero_s, bin_s,
        max(0, CAST((at_s - origin_s) / bin_s AS INTEGER)) AS first, CAST((end_s - origin_s) / bin_s AS INTEGER) AS last
    FROM chosen, since_start WHERE origin_s NOT NULL
    UNION ALL
    SELECT 'mark', piece, mark_s, bin_s, -reach, reach - 1 FROM pieces_near_marks, around_marks
),
bins (origin, piece, zero_s, bin_s, n, last) AS (
    SELECT * FROM origins UNION ALL SELECT origin, piece, zero_s, bin_s, n + 1, last FROM bins WHERE n < last
),
parts AS (
    SELECT origin, "group", animal, piece, round((n + 0.5) * bin_s, 6) AS after_s, bin_s, time_share,
        max(at_s, zero_s + n * bin_s) AS from_s, min(end_s, zero_s + (n + 1) * bin_s) AS to_s
    FROM bins CROSS JOIN chosen ON chosen.rowid = piece
)
SELECT origin, "group", animal, after_s, bin_s, sum(time_share * (to_s - from_s)) AS listened_s, sum(
    (SELECT count(*) FROM batched_calls WHERE piece = parts.piece AND onset_s >= from_s AND onset_s < to_s)) AS calls
FROM parts WHERE to_s > from_s GROUP BY 1, 2, 3, 4;
