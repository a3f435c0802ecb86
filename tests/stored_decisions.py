"""Puts decisions of every kind into a store, as no short run of a trigger would."""

import sqlite3
from contextlib import closing

KINDS = [
    {"outcome": "escape", "pitch_hz": 58000},
    {"outcome": "hit", "delivery": "delivered", "delay_ms": 1.5, "label": 3, "name": "<img src=x>"},
    {"outcome": "catch"},
    {"outcome": "hit", "delivery": "failed"},
    {"outcome": "refractory", "pitch_hz": None},
]
SETTINGS = '{"min_hz":"60000","at_ms":"20","output.sound":"noise"}'


def add_decision(db, **fields):
    usual = {"trigger": "high", "rule": 7, "pitch_hz": 65000, "level_dbfs": -29, "min_hz": 60000}
    row = {**usual, "output": "noise", "retracted": 0, **fields}
    places = ",".join(f":{column}" for column in row)
    db.execute(f"INSERT INTO decisions ({','.join(row)}) VALUES ({places})", row)


def add_playback(db, recording, cage, from_s, to_s):
    """Cuts that out of the recording's one stretch of listening."""
    listening = "SELECT to_s, from_time - from_s FROM listening WHERE recording = ?"
    [(end_s, start)] = db.execute(listening, [recording])
    db.execute(
        "UPDATE listening SET to_s = ?, to_time = ? WHERE recording = ?",
        (from_s, start + from_s, recording),
    )
    db.execute(
        "INSERT INTO listening (recording, from_s, to_s, from_time, to_time) VALUES (?,?,?,?,?)",
        (recording, to_s, end_s, start + to_s, start + end_s),
    )
    event = "INSERT INTO events (type, cage, json) VALUES ('gap', ?, '{}')"
    db.execute(
        "INSERT INTO gaps VALUES (?, ?, ?, ?, 'playback')",
        (db.execute(event, [cage]).lastrowid, cage, start + from_s, start + to_s),
    )


def decide(folder, recording=1, with_playback=False):
    """Gives the recording's first calls one of KINDS each, 20 ms in, and returns their numbers.

    A hit on a sound that was no call follows 100 ms after the last. With playback, the first hit
    cuts its call short.
    """
    with closing(sqlite3.connect(folder / "squeakd.db", timeout=20)) as db, db:
        db.execute("INSERT OR IGNORE INTO rules VALUES (7, 'high', ?)", [SETTINGS])
        calls = db.execute(
            "SELECT call, cage, onset_s, time FROM calls WHERE recording = ? ORDER BY onset_s",
            [recording],
        ).fetchall()[: len(KINDS)]
        _, cage, last_s, last_time = calls[-1]
        no_call = (10**6 + recording, cage, last_s + 0.1, last_time + 0.1)
        kinds = [*KINDS, {"outcome": "hit", "delivery": "delivered"}]
        for (call, cage, onset_s, time), kind in zip([*calls, no_call], kinds, strict=True):
            moment = {"onset_s": onset_s, "fired_s": round(onset_s + 0.02, 6), "time": time + 0.02}
            add_decision(db, recording=recording, cage=cage, call=call, **moment, **kind)
        db.execute("UPDATE decisions SET retracted = 1 WHERE call = ?", no_call[:1])
        if with_playback:
            call, cage, onset_s, _ = calls[1]
            db.execute("UPDATE calls SET cut_short = 1 WHERE call = ?", [call])
            add_playback(db, recording, cage, round(onset_s + 0.022, 6), round(onset_s + 0.122, 6))
        return [call for call, *_ in calls]
