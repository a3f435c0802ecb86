-- Chooses among the pieces of pieces.sql, and gives each its group and its animal.

-- Without --first, first_s is NULL and these two change nothing.
DELETE FROM pieces WHERE coalesce(at_s - origin_s, 1e99) >= (SELECT first_s FROM asked);
UPDATE pieces SET end_s = origin_s + first_s FROM asked WHERE end_s > origin_s + first_s;

CREATE TEMP VIEW wanted AS
SELECT * FROM pieces WHERE NOT EXISTS (
    SELECT * FROM conditions WHERE NOT meets(keys ->> conditions.key, operator, conditions.value));

-- A piece that lacks the key of the groups, or of the animals, is left out.
CREATE TEMP TABLE chosen AS
WITH animal AS (
    SELECT coalesce(animal_key, (SELECT min(key) FROM known_keys WHERE key IN ('animal', 'animal_id') AND needs_animals),
        -- The finch files of one result share a dictionary, which suits only the files of one bird.
        iif(has_named_cages OR (SELECT min(preset = 'finch') FROM recordings), 'cage', 'file')
    ) AS key, animal_key IS NULL AND NOT has_named_cages AS is_assumed FROM asked
)
SELECT recording, stretch, at_s, end_s, time, shift_s, is_guess, playback_s, keys, animal_key, origin_s, 1 AS time_share,
    -- A name that was typed again in another letter case is the same name.
    min("group") OVER (PARTITION BY lower("group")) AS "group",
    min(animal) OVER (PARTITION BY iif(animal_key IN ('file', 'cage'), animal, lower(animal))) AS animal
FROM (
    SELECT wanted.*, animal.key AS animal_key,
        (SELECT iif(count(keys ->> own.key) = count(*), coalesce(group_concat(keys ->> own.key, ' '), 'all'), NULL)
            FROM design_keys AS own) AS "group",
        (keys ->> animal.key)
            || iif(is_assumed AND animal.key = 'cage' AND has_dictionaries, ' ' || coalesce(dictionary, ''), '')
            || iif((animal.key = 'file' OR (is_assumed AND animal.key = 'cage')) AND has_channels,
                ' ' || (keys ->> 'channel'), '') AS animal
    FROM wanted JOIN recordings USING (recording), asked, animal, (
        SELECT min(channel) < max(channel) AS has_channels, min(dictionary) < max(dictionary) AS has_dictionaries
        FROM recordings)
    WHERE "group" NOT NULL AND animal NOT NULL)
ORDER BY recording, at_s;
CREATE INDEX temp.chosen_by_recording ON chosen (recording, at_s);

-- A sheet may say afterwards that several channels of a file are of one animal. Each call was counted
-- in only one of those channels, so each channel counts with only a share of its time.
UPDATE chosen SET time_share = share FROM (
    SELECT recording AS own, iif(
        has_files AND preset <> 'finch' AND settings ->> '$."rack.compare"' IS 'yes' AND NOT settings ->> 'segments',
        max(listened_s) OVER same / sum(listened_s) OVER same, 1) AS share
    FROM (SELECT recording, "group", animal, sum(end_s - at_s) AS listened_s FROM chosen GROUP BY 1)
    JOIN recordings USING (recording), asked
    WINDOW same AS (PARTITION BY "group", animal, source))
WHERE recording = own AND share IS NOT 1;
