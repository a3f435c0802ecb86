"""The cost of notices, the rack and the digest, in a store of weeks that SQL has filled."""

import sqlite3
import time
from contextlib import closing

from harness import Daemon, simulate, sql, squeakd, until

N_CAGES, N_DAYS, CALLS_PER_DAY = 24, 15, 10000


def fill_store(folder, n_cages, n_days, calls_per_day):
    """Repeats the calls of a short analysis in cages that were listened to until now."""
    with closing(sqlite3.connect(folder / "squeakd.db")) as db, db:
        columns = [name for _, name, *_ in db.execute("PRAGMA table_info(calls)")]
        copied = ", ".join(columns[columns.index("time") + 1 :])
        db.execute("CREATE TEMP TABLE pool AS SELECT * FROM calls")
        length_s = 86400 * n_days
        values = {"start": time.time() - length_s, "length": length_s, "n": n_days * calls_per_day}
        for recording in range(2, n_cages + 2):
            values |= {"recording": recording, "cage": f"c{recording - 1}"}
            db.execute(
                """INSERT INTO recordings (recording, cage, source, channel, rate_hz, preset,
                       dictionary, start_time, squeakd, settings, metadata)
                   SELECT :recording, :cage, 'made', 1, rate_hz, preset, dictionary, :start,
                       squeakd, settings, '{}' FROM recordings WHERE recording = 1""",
                values,
            )
            db.execute(
                """INSERT INTO listening (recording, from_s, to_s, from_time, to_time)
                   VALUES (:recording, 0, :length, :start, :start + :length)""",
                values,
            )
            db.execute(
                f"""WITH RECURSIVE numbers(i) AS (
                        SELECT 0 UNION ALL SELECT i + 1 FROM numbers WHERE i + 1 < :n),
                    times AS (SELECT i, 1.0 * i * :length / :n AS at_s FROM numbers)
                    INSERT INTO calls (call, seq, cage, recording, onset_s, offset_s, time,
                        {copied})
                    SELECT 1000 + i * {n_cages} + :recording, seq, :cage, :recording, at_s,
                        at_s + 0.05, :start + at_s, {copied}
                    FROM times CROSS JOIN pool
                    WHERE pool.rowid = 1 + (i * 7919) % (SELECT count(*) FROM pool)""",
                values,
            )
        db.execute(
            """REPLACE INTO meta (key, value) VALUES ('live', 1),
               ('next_call', (SELECT 1 + max(call) FROM calls)), ('next_recording', ?)""",
            [n_cages + 2],
        )


def timed(work):
    began_s = time.perf_counter()
    work()
    return time.perf_counter() - began_s


def watching(folder, recordings):
    daemon = Daemon(folder, "[cage a]\nsimulate = 1\ncalls_per_day = 1")
    squeakd("analyze", "--out", daemon.state, simulate(folder / "a.wav", 60))
    fill_store(daemon.state, N_CAGES, N_DAYS, CALLS_PER_DAY)
    plain_s = timed(lambda: sql(daemon.state, "SELECT sum(rejected) FROM labelled_calls"))
    print(f"{N_CAGES} cages, {N_DAYS} days, {CALLS_PER_DAY} calls a day in each")
    print(f"one plain pass over labelled_calls: {plain_s:.2f} s")

    def tell(what, work):
        taken_s = timed(work)
        print(f"{what}: {taken_s:.2f} s, {taken_s / plain_s:.2f} x that pass")

    def judged():
        return sql(daemon.state, "SELECT count(*) FROM watched")[0][0] >= N_CAGES

    daemon.start()
    tell("judging all of it", lambda: until(judged, 900))
    tell("the rack", lambda: daemon.ask("rack"))
    tell("one cage's card", lambda: daemon.ask("rack", cage="c1", days=31))
    tell("the digest", lambda: daemon.command("digest"))
    assert daemon.ask("edit", action="reject", label=1, dictionary="mouse")["type"] == "ok"
    tell("the rack, with a type rejected", lambda: daemon.ask("rack"))
    daemon.stop()
