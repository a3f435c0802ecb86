-- Gives a sentence for each way in which two groups were heard differently enough to explain a finding. Of each kind it
-- gives only the worst. A limit is lower where the interval excludes 0.
WITH overall AS (
    SELECT *, low > 0 OR high < 0 AS is_sure, iif(difference > 0, "group", other_group) AS higher,
        iif(difference > 0, other_group, "group") AS lower, max(mean, other_mean) AS most, min(mean, other_mean) AS least
    FROM differences WHERE contrast = 'overall'
)
SELECT * FROM (
    SELECT printf('The signal-to-noise ratio of %s is %.1f dB %s than that of %s. Fainter calls are missed or cut short, '
        || 'so any other difference between groups may come from that',
        "group", abs(difference), iif(difference < 0, 'lower', 'higher'), other_group)
    FROM overall WHERE measure = 'snr_db' AND snr_differs ORDER BY abs(difference) DESC LIMIT 1)
-- A group in louder noise loses its faint calls, and the rest may have the same ratio as another's.
UNION ALL SELECT * FROM (
    SELECT printf('A call had to be %.1f dB louder to be heard in %s than in %s. Unless only the gain differs, '
        || 'a difference between those groups may come from that noise', abs(difference), higher, lower)
    FROM overall WHERE measure = 'faintest_dbfs' AND abs(difference) >= 3 ORDER BY abs(difference) DESC LIMIT 1)
UNION ALL SELECT * FROM (
    SELECT printf('The animals of %s were listened to for %.0f%% as long as those of %s. Calling changes with time, '
        || 'so a difference between those groups may come from what was not heard', lower, 100 * least / most, higher)
    FROM overall WHERE measure = 'listened_s' AND least < iif(is_sure, 0.8, 0.5) * most AND key NOT IN ('phase', 'day', 'hour')
    ORDER BY least / most LIMIT 1)
UNION ALL SELECT * FROM (
    SELECT printf('Outliers are %.0f%% of the calls of %s, and %.0f%% of those of %s. If they are noise, '
        || 'a difference between those groups may come from that', 100 * most, higher, 100 * least, lower)
    FROM overall WHERE measure = 'outlier_share' AND abs(difference) >= iif(is_sure, 0.05, 0.2)
    ORDER BY abs(difference) DESC LIMIT 1)
