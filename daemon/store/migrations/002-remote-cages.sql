-- On a hub: the cages of other hosts. Each is called `name` on its host, and `cage` here.
CREATE TABLE remote_cages (
    cage TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    store TEXT NOT NULL,
    name TEXT NOT NULL,
    FOREIGN KEY (host, store) REFERENCES senders
) WITHOUT ROWID;

-- Version 1 knew them only by their names, PREFIX.NAME.
INSERT INTO remote_cages (cage, host, store, name)
SELECT cage, host, store, substr(cage, length(prefix) + 2)
FROM (
    SELECT cage FROM recordings UNION SELECT cage FROM gaps
    UNION SELECT cage FROM trials UNION SELECT cage FROM marks
) JOIN senders ON prefix = substr(cage, 1, instr(cage, '.') - 1);

-- The outbox takes only what is this host's own.
DROP TRIGGER post_event;
CREATE TRIGGER post_event AFTER INSERT ON events
WHEN NOT EXISTS (SELECT * FROM remote_cages WHERE cage = new.cage)
BEGIN INSERT INTO outbox (kind, id) VALUES ('event', new.seq); END;

DROP TRIGGER post_trial;
CREATE TRIGGER post_trial AFTER INSERT ON trials
WHEN NOT EXISTS (SELECT * FROM remote_cages WHERE cage = new.cage)
BEGIN REPLACE INTO outbox (kind, id) VALUES ('trial', new.trial); END;

DROP TRIGGER post_end_of_trial;
CREATE TRIGGER post_end_of_trial AFTER UPDATE ON trials
WHEN NOT EXISTS (SELECT * FROM remote_cages WHERE cage = new.cage)
BEGIN REPLACE INTO outbox (kind, id) VALUES ('trial', new.trial); END;

DROP TRIGGER post_mark;
CREATE TRIGGER post_mark AFTER INSERT ON marks
WHEN NOT EXISTS (SELECT * FROM remote_cages WHERE cage = new.cage)
BEGIN INSERT INTO outbox (kind, id) VALUES ('mark', new.mark); END;
