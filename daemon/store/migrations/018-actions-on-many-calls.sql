-- An action on many calls is a change for each. They all have the number of the first here, and
-- are undone together.
ALTER TABLE changes ADD COLUMN part_of INTEGER;
CREATE INDEX changes_by_action ON changes (part_of) WHERE part_of NOT NULL;

-- A call that a user draws gets the next number, so the numbers are not in the order of time.
CREATE INDEX calls_of_all_cages_by_time ON calls (time);
