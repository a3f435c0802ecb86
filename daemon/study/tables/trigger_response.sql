-- Calling in each bin around the firings of each kind, over all days.
SELECT iif(min("group") = max("group") AND count("group") = count(*), min("group"), NULL) AS "group", animal, trigger, kind,
    after_s, sum(firings) AS firings, sum(calls) AS calls, round(sum(listened_s), 4) AS listened_s,
    round(sum(calls) / sum(listened_s), 6) AS calls_per_s
FROM responses JOIN trigger_days USING (trigger_day)
GROUP BY trigger, animal, kind, after_s ORDER BY trigger COLLATE numbered, animal COLLATE numbered, kind, after_s
