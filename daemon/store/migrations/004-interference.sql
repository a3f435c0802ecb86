-- Another whistle sounded at the same time. NULL in calls from before that was looked for.
ALTER TABLE calls ADD COLUMN overlapped INTEGER;
-- 1 if it turned out to be a ping, or part of a line. It is then rejected, unless a user accepts it.
ALTER TABLE calls ADD COLUMN interference INTEGER;

DROP VIEW labelled_calls;
CREATE VIEW labelled_calls AS
SELECT calls.*,
    coalesce(types.announced_as, user_label, learned_label) AS label,
    types.name AS name,
    coalesce(user_rejected, interference, types.rejected, 0) AS rejected
FROM calls LEFT JOIN types
    ON types.dictionary = calls.dictionary AND types.label = coalesce(user_label, learned_label);
