-- Compares a new result with the one that it replaces, or with those that it merges. earlier_store.c fills the tables.

-- This tells which result is being loaded. It is null for the one that is replaced.
CREATE TEMP TABLE loaded AS SELECT NULL AS recordings_before;
-- One row for each recording, with how much of the user's work it has, and the result that it was loaded from.
CREATE TEMP TABLE earlier_recordings (audio TEXT PRIMARY KEY, source, n_changes, n_marks, n_clocks, n_pulses, part);
CREATE TEMP TABLE earlier_calls (
    audio TEXT, onset_s REAL, offset_s REAL, dictionary, label, name, name_from, rejected_for, user_label,
    type_name, is_merged);
CREATE INDEX temp.earlier_calls_by_place ON earlier_calls (audio, onset_s);

-- Each call of audio that both results have, with the earlier call that its middle lies in.
CREATE TEMP VIEW pairs AS
SELECT new.call, recording, part, recordings.audio, new.onset_s, new.offset_s, new.dictionary, new.label, new.name,
    new.name_from, new.rejected_for, new.user_label, old.dictionary AS old_dictionary, old.label AS old_label,
    old.name AS old_name, old.name_from AS old_name_from, old.rejected_for AS old_rejected_for,
    old.user_label AS old_user_label, type_name AS old_type_name, is_merged AS was_merged,
    old.onset_s = new.onset_s AND old.offset_s = new.offset_s AND EXISTS (
        SELECT * FROM effects JOIN changes USING (change)
        WHERE effects.audio = recordings.audio AND effects.from_s = new.onset_s AND effects.to_s = new.offset_s
            AND effect IN ('drawn', 'kept') AND NOT undone) AS is_vouched_for
FROM earlier_recordings JOIN recordings USING (audio) JOIN labelled_calls AS new USING (recording)
LEFT JOIN earlier_calls AS old ON old.offset_s > (new.onset_s + new.offset_s) / 2 AND old.rowid = (
    SELECT rowid FROM earlier_calls WHERE audio = recordings.audio AND onset_s <= (new.onset_s + new.offset_s) / 2
    ORDER BY onset_s DESC);

-- A type of a new dictionary is the heir of an earlier type if it has most of its calls from that. Calls from other
-- results say nothing either way. So it is enough that most of its calls from this result are, if they are a fair share
-- of the earlier type.
CREATE TEMP VIEW found_heirs AS
WITH sizes AS MATERIALIZED (
    SELECT dictionary, type_label AS label, count(*) AS size FROM typed_calls
    WHERE dictionary IN (SELECT dictionary FROM earlier_recordings JOIN recordings USING (audio)) GROUP BY 1, 2)
SELECT dictionary, label, old_dictionary, old_label, old_type_name, was_merged, n_rejected > 0.9 * size AS is_rejected
FROM (
    SELECT dictionary, label, old_dictionary, old_label, old_type_name, was_merged, count(*) AS n,
        sum(count(*)) OVER (PARTITION BY dictionary, label, part) AS n_of_result,
        sum(count(*)) OVER (PARTITION BY old_dictionary, old_label, part) AS n_of_old_type,
        sum(total(old_rejected_for = 'type')) OVER (PARTITION BY dictionary, label) AS n_rejected
    FROM pairs WHERE label NOT NULL GROUP BY 1, 2, 3, 4, part)
JOIN sizes USING (dictionary, label)
WHERE 2 * n > n_of_result AND (2 * n > size OR 5 * n >= n_of_old_type)
    AND old_dictionary <> dictionary;
-- earlier_types_match keeps its rows in the table `heirs`, which the views below read.

-- A type that has a name already, as those of a model do, is left as it is. One that several results have named
-- differently gets no name. Types are merged only if they get the same name.
CREATE TEMP VIEW inherited_edits AS
WITH unnamed AS MATERIALIZED (
    SELECT dictionary, label, iif(count(DISTINCT old_type_name) = 1, min(old_type_name), NULL) AS name, is_rejected
    FROM heirs WHERE (dictionary, label) NOT IN (SELECT dictionary, label FROM types WHERE name NOT NULL) GROUP BY 1, 2)
SELECT dictionary, 'name' AS action, label, NULL AS target, name FROM unnamed WHERE name NOT NULL
UNION ALL SELECT dictionary, 'reject', label, NULL, NULL FROM unnamed WHERE is_rejected
UNION ALL SELECT DISTINCT dictionary, 'merge', label, first_label, NULL FROM (
    SELECT dictionary, label,
        min(label) OVER (PARTITION BY dictionary, old_dictionary, old_label, name, unnamed.is_rejected) AS first_label
    FROM heirs JOIN unnamed USING (dictionary, label) WHERE was_merged)
WHERE label <> first_label;

-- These calls of a merge had their type's name, which no type has inherited. They keep it as their own.
CREATE TEMP VIEW orphans AS
SELECT * FROM pairs WHERE part NOT NULL AND old_name_from = 'type' AND old_dictionary IS NOT dictionary
    AND NOT EXISTS (SELECT * FROM types WHERE dictionary = pairs.dictionary AND name = old_name AND NOT has_ended);

CREATE TEMP VIEW inherited_effects AS
WITH differing AS MATERIALIZED (
    SELECT *, is_vouched_for AND old_name_from IN ('type', 'table') AND name IS NOT old_name AS lacks_name,
        coalesce(
            (SELECT min(announced_as) FROM types WHERE dictionary = pairs.dictionary AND name = old_name AND NOT has_ended),
            (SELECT min(label) FROM heirs WHERE dictionary = pairs.dictionary AND old_name IS NULL
                AND old_dictionary = pairs.old_dictionary AND old_label = pairs.old_label)) AS target
    FROM pairs WHERE is_vouched_for OR old_rejected_for = 'type')
SELECT recording, call, onset_s, offset_s, 'rejected' AS effect, NULL AS label, NULL AS name FROM differing
WHERE old_rejected_for = 'type' AND rejected_for IS NULL
UNION ALL SELECT recording, call, onset_s, offset_s, 'accepted', NULL, NULL FROM differing
WHERE is_vouched_for AND old_rejected_for IS NULL AND rejected_for IN ('type', 'interference')
UNION ALL SELECT recording, call, onset_s, offset_s, 'relabelled', target, NULL FROM differing
WHERE target NOT NULL AND (lacks_name OR (is_vouched_for AND old_user_label NOT NULL AND user_label IS NULL))
UNION ALL SELECT recording, call, onset_s, offset_s, 'named', NULL, old_name FROM differing
WHERE lacks_name AND target IS NULL
UNION ALL SELECT recording, call, onset_s, offset_s, 'named', NULL, old_name FROM orphans WHERE NOT is_vouched_for;

CREATE TEMP VIEW losses AS
SELECT printf('%s is not in the new result. Changes of its calls: %d, which apply again if it is added. '
    || 'Its marks: %d. Its clocks: %d', source, n_changes, n_marks, n_clocks)
FROM earlier_recordings WHERE n_changes + n_marks + n_clocks AND audio NOT IN (SELECT audio FROM recordings)
UNION ALL
SELECT printf('%s no longer has its pulses; give --sync-channel or --sync-bit', earlier_recordings.source)
FROM earlier_recordings JOIN recordings USING (audio)
WHERE n_pulses AND NOT EXISTS (SELECT * FROM pulses WHERE recording = recordings.recording)
UNION ALL
SELECT printf('the dictionary %s is no longer used, so this is not kept: %s%s%s', dictionary, action,
    coalesce(' of type ' || label, ''), iif(action = 'merge', ' into ' || target, ''))
FROM changes WHERE audio IS NULL AND NOT undone AND dictionary NOT IN (SELECT dictionary FROM recordings WHERE dictionary NOT NULL)
    AND (action IN ('split', 'freeze') OR (action = 'merge' AND (dictionary, target) NOT IN (SELECT old_dictionary, old_label FROM heirs)))
UNION ALL
SELECT printf('%s: the sound at %.3f s that you took out is now part of a longer call, which counts', source, min(from_s))
FROM (
    SELECT audio, from_s, (from_s + to_s) / 2 AS middle_s FROM (
        SELECT effects.* FROM effects JOIN changes USING (change) WHERE effect IN ('rejected', 'removed') AND NOT undone)) AS own
JOIN recordings USING (audio)
WHERE audio IN (SELECT audio FROM earlier_recordings)
    AND (SELECT offset_s > middle_s AND NOT rejected FROM labelled_calls
         WHERE recording = recordings.recording AND onset_s <= middle_s ORDER BY onset_s DESC)
    AND NOT coalesce((SELECT offset_s > middle_s AND rejected_for IS NULL FROM earlier_calls
         WHERE audio = own.audio AND onset_s <= middle_s ORDER BY onset_s DESC), 0)
GROUP BY audio, middle_s
UNION ALL
SELECT printf('no type could be given the name "%s", since its calls are mixed with others or with another name; '
    || '%d calls keep it as their own%s', old_name, count(*),
    iif(count(label) < count(*), printf(', and %d of them have no label while their type has another name', count(*) - count(label)), ''))
FROM orphans GROUP BY old_name
UNION ALL
SELECT printf('%d of the %d calls that were named "%s" by their type now have %s', sum(name IS NOT old_name), count(*),
    old_name, iif(total(name <> old_name), 'another name or none', 'no name'))
FROM pairs WHERE part NOT NULL AND old_name_from = 'type' AND old_dictionary IS NOT dictionary
GROUP BY old_name HAVING sum(name IS NOT old_name)
UNION ALL
SELECT printf('calls that you relabelled, and whose type is no longer there: %d', count(*)) FROM pairs
WHERE is_vouched_for AND old_user_label NOT NULL AND user_label IS NULL AND name_from IS NOT 'call' HAVING count(*);
