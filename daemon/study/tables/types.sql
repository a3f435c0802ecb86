-- A type has an f0_hz only if at least half of its measured calls have one.
WITH commonest AS MATERIALIZED (
    SELECT type, shape, max(n) * 1.0 / sum(n) AS shape_share
    FROM (SELECT type, shape, sum(n) AS n FROM batches WHERE shape NOT NULL GROUP BY 1, 2) GROUP BY 1
),
totals AS MATERIALIZED (
    SELECT type, sum(n) AS calls, sum(n * (NOT cut_short)) AS measured,
        spread_of(group_concat(batch), 'median_hz') ->> 'median' AS median_hz,
        spread_of(group_concat(batch), 'duration_ms') ->> 'median' AS duration_ms,
        spread_of(group_concat(batch), 'f0_hz') AS f0
    FROM batches WHERE type NOT NULL GROUP BY 1
)
SELECT type, name, calls, shape, round(shape_share, 3) AS shape_share, median_hz, duration_ms,
    iif(2 * (f0 ->> 'n') >= measured, round(f0 ->> 'median', 1), NULL) AS f0_hz
FROM totals LEFT JOIN commonest USING (type) JOIN used_types USING (type)
ORDER BY calls DESC, type
