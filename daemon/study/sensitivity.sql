-- Adds faintest_dbfs to the profile: the mean over the time listened of how faint a call could be heard.
-- A row of sensitivity lasts a minute at most, which bounds the search for those of a piece.
INSERT INTO profile ("group", animal, measure, value)
SELECT "group", animal, 'faintest_dbfs', round(sum(faintest_dbfs * shared_s) / sum(shared_s), 1)
FROM (
    SELECT "group", animal, faintest_dbfs, min(end_s, to_s) - max(at_s, from_s) AS shared_s
    FROM chosen CROSS JOIN sensitivity ON sensitivity.recording = chosen.recording
        AND from_s > at_s - 61 AND from_s < end_s AND to_s > at_s)
GROUP BY 1, 2;
