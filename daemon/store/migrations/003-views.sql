-- One row. is_live is 1 if a daemon has listened into this store, and 0 for the output of analyze.
CREATE VIEW store_kind AS SELECT EXISTS (SELECT * FROM meta WHERE key = 'live') AS is_live;

-- Each call's pitch as a JSON list, with null where it is silent. It is kept once, in the event.
CREATE VIEW contours AS
SELECT call, json ->> 'contour_step_ms' AS step_ms, json -> 'contour_hz' AS contour_hz
FROM calls JOIN events USING (seq);

-- What goes to a broker is written by proto/relay.c.
DROP VIEW outgoing;
