-- 1 for a split that a user asked for.
ALTER TABLE lineage ADD COLUMN is_users INTEGER NOT NULL DEFAULT 0;

-- Of a bird's syllable. NULL in calls from before they were measured.
ALTER TABLE calls ADD COLUMN f0_hz REAL;
ALTER TABLE calls ADD COLUMN goodness_of_pitch REAL;
ALTER TABLE calls ADD COLUMN am_db_per_ms REAL;
