-- Of a rodent's call. NULL in calls from before it was told.
ALTER TABLE calls ADD COLUMN shape TEXT;
