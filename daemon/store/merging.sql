-- Prepares a connection for adding other stores to its own. merging.c attaches each as `other`.

-- This one row describes the store that is being added. Its numbers are raised by the five shifts,
-- so that none is used twice. `dropped` is a JSON list of the dictionaries that are left behind, or
-- null if the merged store is not going to be learned from.
CREATE TEMP TABLE part (folder, dropped, call, recording, seq, change, mark, trial);

-- These are the recordings so far. The store's own table lacks the indexes for finding them.
CREATE TEMP TABLE merged_recordings (recording, folder, source, path, hash, fingerprint, channel_bits, start_time);
CREATE INDEX temp.merged_by_fingerprint ON merged_recordings (fingerprint);
CREATE INDEX temp.merged_by_source ON merged_recordings (source);

-- The log of the merged store speaks for these recordings already, so their own logs are left behind.
CREATE TEMP TABLE spoken_for (audio TEXT PRIMARY KEY);

-- The log knows a recording by its audio, which must be unique in the merged store too.
CREATE TEMP TABLE renamed_audio (audio TEXT PRIMARY KEY, new_audio);

-- These columns are not copied as they are. A null table stands for every table.
CREATE TEMP TABLE rewritten (table_name, name, expression);
INSERT INTO rewritten (table_name, name, expression)
SELECT NULL, column1, printf('%s + (SELECT %s FROM part)', column1, column2) FROM (VALUES
    ('call', 'call'), ('from_call', 'call'), ('recording', 'recording'), ('seq', 'seq'), ('mark', 'mark'),
    ('trial', 'trial'))
UNION ALL VALUES
    ('changes', 'change', 'change + (SELECT change FROM part)'),
    ('changes', 'part_of', 'part_of + (SELECT change FROM part)'),
    ('effects', 'change', 'change + (SELECT change FROM part)'),
    (NULL, 'audio', 'coalesce((SELECT new_audio FROM renamed_audio WHERE audio = own.audio), audio)'),
    ('dictionaries', 'sample', '(SELECT json_group_array(value + (SELECT call FROM part)) FROM json_each(sample))'),
    -- Two files of one name are not one animal.
    ('recordings', 'source', 'iif(NOT (SELECT is_live FROM other.store_kind) AND EXISTS (
            SELECT * FROM merged_recordings WHERE source = own.source AND coalesce(hash <> own.hash, 1)),
        iif(path IS NULL OR EXISTS (
                SELECT * FROM merged_recordings WHERE source IN (own.source, own.path) AND path = own.path),
            (SELECT folder FROM part) || ''/'' || source, path),
        source)'),
    ('events', 'json', 'json_replace(
        iif(type <> ''correction'', json, json_replace(json,
            ''$.correction'', (json ->> ''correction'') + (SELECT change FROM part),
            ''$.added'', json((SELECT json_group_array(value + call) FROM part, json_each(own.json, ''$.added''))),
            ''$.removed'', json((SELECT json_group_array(value + call) FROM part, json_each(own.json, ''$.removed''))),
            ''$.changed'', json((SELECT json_group_array(value + call) FROM part, json_each(own.json, ''$.changed''))))),
        ''$.seq'', seq + (SELECT seq FROM part),
        ''$.call'', (json ->> ''call'') + (SELECT call FROM part),
        ''$.from_call'', (json ->> ''from_call'') + (SELECT call FROM part),
        ''$.recording'', (json ->> ''recording'') + (SELECT recording FROM part))');
