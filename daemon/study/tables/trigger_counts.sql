-- Counts each day's decisions. The five columns after `hits` add up to it.
SELECT "group", days.animal, days.trigger, day, file, count(*) AS decisions, sum(outcome = 'hit') AS hits,
    sum(kind IS 'delivered') AS delivered, sum(kind IS 'pretended') AS pretended, sum(kind IS 'no_output') AS no_output,
    sum(kind IS 'undelivered' AND delivery IN ('too_often', 'too_late')) AS limited,
    sum(kind IS 'undelivered' AND delivery NOT IN ('too_often', 'too_late')) AS failed,
    sum(outcome = 'catch') AS catch_trials, sum(outcome = 'escape') AS escapes, sum(outcome = 'refractory') AS refractory,
    sum(outcome = 'off') AS off, sum(outcome = 'baseline') AS baseline,
    sum(NOT counts) AS not_calls, sum(NOT counts AND outcome = 'hit') AS hits_on_not_calls,
    count(agrees) AS types_compared, sum(agrees IS 1) AS types_agreed
FROM renditions CROSS JOIN trigger_days AS days USING (trigger_day) GROUP BY trigger_day ORDER BY trigger_day
