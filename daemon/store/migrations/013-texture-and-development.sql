-- What a whistle's cells leave out. NULL for song, for a pure and steady tone, and for calls from
-- before it was measured.
ALTER TABLE patches ADD COLUMN texture BLOB;

-- Since when the calls of a split have been apart, if that is known.
ALTER TABLE lineage ADD COLUMN time REAL;

-- Names now spread by another method, which gives one only to the calls that have none.
UPDATE dictionaries SET spread_examples = 'earlier' WHERE spread_examples NOT NULL;
