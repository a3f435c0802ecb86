-- Calling in the whole window before each day's firings of each kind, and in that after them.
SELECT "group", animal, trigger, day, file, kind, iif(after_s < 0, 'before', 'after') AS side, max(firings) AS firings,
    sum(calls) AS calls, round(sum(listened_s), 4) AS listened_s, round(sum(calls) / sum(listened_s), 6) AS calls_per_s
FROM responses JOIN trigger_days USING (trigger_day) GROUP BY trigger_day, kind, side ORDER BY trigger_day, kind, side DESC
