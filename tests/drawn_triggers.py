"""Closed-loop experiments with known answers, written straight into a copy of a pool's store.

As in drawn_study.py, the calls have real measures, patches and labels.
"""

import json
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing, contextmanager
from datetime import datetime, timezone

import numpy as np
from drawn_study import copy_sql

FIRST_DAY_S = datetime(2026, 3, 1, tzinfo=timezone.utc).timestamp()
CAGE = "a1"


class Experiment:
    """Takes recordings one after another, and within each takes everything in order of time."""

    def __init__(self, db):
        self.db = db
        self.sounds = defaultdict(list)
        query = "SELECT learned_label, call, duration_ms FROM calls WHERE NOT outlier ORDER BY call"
        for label, *sound in db.execute(query):
            self.sounds[label].append(sound)
        self.labels = list(self.sounds)
        [(self.last_call,)] = db.execute("SELECT max(call) FROM calls")
        self.add_call = copy_sql(
            db,
            "calls",
            call="?1",
            recording="?2",
            onset_s="?3",
            offset_s="?4",
            duration_ms="round(1e3 * (?4 - ?3), 2)",
            time="?5",
            cut_short="?6",
            interference="0",
            cage=f"'{CAGE}'",
            learned_label="iif(?6, NULL, learned_label)",
        )
        self.add_patch = copy_sql(db, "patches", call="?1", grid="iif(?2, 0, grid)")

    def add_rule(self, trigger, **settings):
        """`output__sound` is the key "output.sound"."""
        texts = {key.replace("__", "."): str(value) for key, value in settings.items()}
        values = trigger, json.dumps(texts)
        return self.db.execute("INSERT INTO rules VALUES (NULL, ?, ?)", values).lastrowid, trigger

    def begin(self, name, day, /, is_dated=True, **keys):
        self.start_s, self.listening_from_s = FIRST_DAY_S + 86400 * day + 8 * 3600, 0
        changes = dict(recording="NULL", audio="NULL", hash="NULL", fingerprint="NULL", path="NULL")
        changes.update(source="?1", start_time="?2", start_from="?3", metadata="?4", cage="?5")
        values = name, self.start_s, "name" if is_dated else "modified", json.dumps(keys), CAGE
        statement = f"{copy_sql(self.db, 'recordings', **changes)} WHERE recording = 1"
        self.recording = self.db.execute(statement, values).lastrowid

    def end(self, at_s):
        span = self.listening_from_s, at_s
        values = self.recording, *span, *(self.start_s + own for own in span)
        self.db.execute("INSERT INTO listening VALUES (?, ?, ?, ?, ?, 0)", values)

    def gap(self, from_s, to_s, reason="playback"):
        self.end(from_s)
        self.listening_from_s = to_s
        seq = self.db.execute("INSERT INTO events VALUES (NULL, 'gap', ?, '{}')", [CAGE]).lastrowid
        values = seq, CAGE, self.start_s + from_s, self.start_s + to_s, reason
        self.db.execute("INSERT INTO gaps VALUES (?, ?, ?, ?, ?)", values)

    def call(self, kind, onset_s, cut_at_s=None):
        """Returns the call's number."""
        self.last_call += 1
        alike = self.sounds[self.labels[kind]]
        drawn, duration_ms = alike[self.last_call // 7 % len(alike)]
        offset_s, is_cut = cut_at_s or onset_s + duration_ms / 1e3, cut_at_s is not None
        values = self.last_call, self.recording, onset_s, offset_s, self.start_s + onset_s, is_cut
        self.db.execute(f"{self.add_call} WHERE call = ?7", (*values, drawn))
        self.db.execute(f"{self.add_patch} WHERE call = ?3", (self.last_call, is_cut, drawn))
        return self.last_call

    def decide(self, rule, call, fired_s, outcome, **columns):
        """Without a call, the decision is of a sound that was retracted."""
        self.last_call += call is None
        row = dict(zip(["rule", "trigger"], rule), recording=self.recording, cage=CAGE, **columns)
        row.update(call=call or self.last_call, retracted=call is None, outcome=outcome)
        row.update(fired_s=fired_s, onset_s=fired_s - 0.03, time=self.start_s + fired_s)
        names, places = ", ".join(row), ", ".join("?" * len(row))
        self.db.execute(f"INSERT INTO decisions ({names}) VALUES ({places})", list(row.values()))


@contextmanager
def experiment(pool, folder):
    """Yields an Experiment. The pool's own recording is no longer listened to."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(pool, folder)
    with closing(sqlite3.connect(folder / "squeakd.db")) as db, db:
        db.execute("DELETE FROM listening")
        yield Experiment(db)


def draw_delivery(random):
    delivery = str(random.choice(["delivered", "too_often", "failed"], p=[0.95, 0.04, 0.01]))
    delay_ms = round(2 + random.gamma(2, 0.4), 2) if delivery == "delivered" else None
    return dict(delivery=delivery, delay_ms=delay_ms, output="speaker")


def shift_pitch(pool, folder, n_days, n_bouts):
    """A bird sings three motifs of four syllables a bout. From the third day, noise hits the third
    syllable if it is low, and its pitch rises by 4 Hz a day. Returns each day's pitches."""
    random = np.random.default_rng(1)
    pitches_hz = defaultdict(list)
    with experiment(pool, folder) as own:
        label = own.labels[2]
        settings = dict(type=label, min_confidence=0.5, at_ms=30)
        baseline = own.add_rule("shift", **settings, max_hz=100)
        settings.update(max_percentile=70, renditions=200, catch_share=0.1, seed=1)
        output = dict(output="speaker", output__sound="noise", output__duration_ms=50)
        training = own.add_rule("shift", **settings, **output)
        for day in range(n_days):
            own.begin(f"day{day}.wav", day, animal="b52")
            mean_hz, at_s = 600 + 4 * max(0, day - 1), 1
            for _, place in np.ndindex(n_bouts, 12):
                at_s += 0.25 if place else random.uniform(3, 15)
                if place % 4 != 2:
                    own.call(place % 4, at_s)
                    continue
                pitch_hz = round(random.normal(mean_hz, 12), 1)
                pitches_hz[day].append(pitch_hz)
                limit_hz = mean_hz + 6 if day > 1 else None
                fires = limit_hz and pitch_hz < limit_hz
                outcome = "escape" if not fires else "catch" if random.random() < 0.1 else "hit"
                columns = draw_delivery(random) if outcome == "hit" else {}
                is_heard = columns.get("delivery") == "delivered"
                call = own.call(2, at_s, at_s + 0.03 if is_heard else None)
                columns.update(pitch_hz=pitch_hz, max_hz=limit_hz, label=label)
                own.decide(training if day > 1 else baseline, call, at_s + 0.03, outcome, **columns)
                if is_heard:
                    own.gap(at_s + 0.03, at_s + 0.13)
            own.end(at_s + 5)
    return pitches_hz


def play_back(pool, folder, n_files, n_firings, answer_per_s, deaf_s=1.2):
    """A mouse calls at 1 a second in undated files, and a rule fires every 25 s. For 3 s after a
    playback it calls at `answer_per_s`. It calls under the playback too, where that is lost."""
    random = np.random.default_rng(2)
    with experiment(pool, folder) as own:
        settings = dict(min_hz=60000, min_dbfs=-60, refractory_ms=24000, catch_share=0.4)
        rule = own.add_rule("answer", **settings, output="speaker", output__sound="female.wav")

        def call_between(from_s, to_s, per_s):
            onsets_s = random.uniform(from_s, to_s, random.poisson(per_s * (to_s - from_s)))
            for onset_s in sorted(onsets_s):
                own.call(random.integers(6), onset_s)

        for number in range(n_files):
            own.begin(f"session{number + 1}.wav", number, is_dated=False, animal="m17")
            for fired_s in 12 + 25 * np.arange(n_firings, dtype=float):
                call_between(fired_s - 12, fired_s - 0.03, 1)
                columns = {} if random.random() < 0.4 else draw_delivery(random)
                is_heard = columns.get("delivery") == "delivered"
                call = own.call(0, fired_s - 0.03, fired_s if is_heard else None)
                own.decide(rule, call, fired_s, "hit" if columns else "catch", **columns)
                answer_s = fired_s + deaf_s * is_heard
                if is_heard:
                    own.gap(fired_s, answer_s)
                call_between(answer_s, answer_s + 3, answer_per_s if is_heard else 1)
                call_between(answer_s + 3, fired_s + 13, 1)
            own.end(25 * n_firings)
    return folder
