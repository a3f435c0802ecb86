"""Studies of many animals with a known syntax, made without analysing audio for each.

A pool of synthetic calls is analysed once. Each animal's calls are then drawn from that pool and
written straight into a copy of its store, so they have real measures, patches and labels.
"""

import json
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from birds import STRANGER, TUTOR, sing
from harness import RATE_HZ, hiss, read_csv, settings, squeakd, write_wav
from scipy.stats import ttest_ind

QUICK = settings(map__enabled="no", audio__clips="no")
CONTOURS = [
    lambda u: 0 * u,
    lambda u: u,
    lambda u: -u,
    lambda u: np.sin(np.pi * u),
    lambda u: 1.5 * (u > 0.5),
    lambda u: np.sin(4 * np.pi * u) / 2,
]


def whistle(path, kinds, seed, gain_db=0):
    """One call for each of `kinds`, which index CONTOURS. The gain leaves the hiss as it is."""
    random = np.random.default_rng(seed)
    parts = [np.zeros(RATE_HZ // 2)]
    for kind in kinds:
        frames = np.arange(round(RATE_HZ * random.lognormal(np.log(0.05), 0.2)))
        contour = CONTOURS[kind](frames / len(frames))
        pitch_hz = random.uniform(58e3, 75e3) + random.uniform(9e3, 16e3) * contour
        wobble_db = np.interp(frames, np.linspace(0, len(frames), 6), random.normal(0, 3, 6))
        level = 10 ** ((gain_db + random.normal(-32, 4) + wobble_db) / 20)
        ramps = np.minimum(1, np.minimum(frames, frames[::-1]) / 250)
        parts.append(level * ramps * np.sin(2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ))
        parts.append(np.zeros(RATE_HZ // 10))
    audio = np.concatenate(parts)
    return write_wav(path, audio + hiss(len(audio) / RATE_HZ, seed=seed))


def make_pool(folder, preset):
    """Returns results of analyze with six types, and exports their dictionary as tutor.json."""
    if preset == "finch":
        voice = {**TUTOR, "e": STRANGER["a"], "f": STRANGER["b"]}
        sound = sing(folder / "pool.wav", ["abcdef"] * 40, voice)
    else:
        sound = whistle(folder / "pool.wav", list(range(6)) * 40, seed=1)
    options = "--preset", preset, *QUICK, *settings(dictionary__size=6)
    squeakd("analyze", *options, "--out", folder / "pool", sound)
    exported = squeakd("dictionary", "--from", folder / "pool", "export")
    (folder / "tutor.json").write_text(exported.stdout)
    return folder / "pool"


def chain(favoured, shift=1, n_types=6):
    """Steps `shift` types on with the chance `favoured`, and otherwise to any type at random."""
    return favoured * np.roll(np.eye(n_types), shift, axis=1) + (1 - favoured) / n_types


@dataclass
class Group:
    chances: np.ndarray  # of each step, with a row for each type that it leaves
    calls: int  # of each animal on each day
    animals: int = 10
    calls_per_bout: float = 0  # on average; with 0, all are in one bout
    days: int = 1
    silence_s: float = 1  # between bouts
    bouts_begin_alike: bool = False  # with the first type, as a song does


def draw_calls(group, random):
    """Yields the type and the onset of each of a day's calls."""
    cumulative = np.cumsum(group.chances, axis=1)
    lengths = [group.calls]
    if group.calls_per_bout:
        n_bouts = round(group.calls / group.calls_per_bout)
        lengths = 1 + random.poisson(group.calls_per_bout - 1, n_bouts)
    onset_s = 0
    for length in lengths:
        onset_s += group.silence_s
        kind = 0 if group.bouts_begin_alike else random.integers(len(cumulative))
        for step in random.random(length):
            onset_s += 0.2
            yield kind, onset_s
            kind = int(np.searchsorted(cumulative[kind], step))


def copy_sql(db, table, **changes):
    names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
    return f"INSERT INTO {table} SELECT {', '.join(changes.get(n, n) for n in names)} FROM {table}"


def draw_study(pool, folder, groups, seed):
    """`groups` maps each value of the key "kind" to a Group. The pool's own calls have no kind.

    A group may have more types than the pool. Those then share the sounds of the pool's types.
    """
    random = np.random.default_rng(seed)
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(pool, folder)
    with closing(sqlite3.connect(folder / "squeakd.db")) as db, db:
        by_label = defaultdict(list)
        for label, call in db.execute("SELECT learned_label, call FROM calls WHERE NOT outlier"):
            by_label[label].append(call)
        sounds = list(by_label.values())  # in the order in which the pool first has them
        labels = [*by_label, *range(len(sounds) + 1, 100)]
        add_recording = copy_sql(
            db,
            "recordings",
            recording="NULL",
            audio="NULL",
            source="?",
            metadata="json_object('kind', ?, 'animal', ?, 'day', ?)",
        )
        add_call = copy_sql(
            db,
            "calls",
            call="?1",
            recording="?2",
            onset_s="?3",
            offset_s="?3 + duration_ms / 1e3",
            learned_label="?4",
        )
        add_patch = copy_sql(db, "patches", call="?")
        [(call,)] = db.execute("SELECT max(call) FROM calls")
        for name, group in groups.items():
            for number, day in np.ndindex(group.animals, group.days):
                keys = f"{name}{number}-{day}.wav", name, f"{name}{number}", str(day + 1)
                recording = db.execute(f"{add_recording} WHERE recording = 1", keys).lastrowid
                for kind, onset_s in draw_calls(group, random):
                    alike = sounds[kind % len(sounds)]
                    call, drawn = call + 1, alike[random.integers(len(alike))]
                    values = call, recording, onset_s, labels[kind], drawn
                    db.execute(f"{add_call} WHERE call = ?5", values)
                    db.execute(f"{add_patch} WHERE call = ?", (call, drawn))
                db.execute(
                    "INSERT INTO listening VALUES (?1, 0, ?2, 0, ?2, 0)", (recording, onset_s + 1)
                )
    return folder


def draw_pups(pool, folder, seed=1):
    """24 pups of two genotypes and both sexes, from six litters, at three ages.

    Litters and pups differ in rate. The knockouts' calls are 20% shorter, and that is all.
    """
    alike = Group(chain(0.5), 120, animals=12, calls_per_bout=6, days=3)
    draw_study(pool, folder, {"wt": alike, "ko": alike}, seed)
    random = np.random.default_rng(seed)
    litters, pups = random.normal(0, 0.2, 6), random.normal(0, 0.2, (2, 12))
    with closing(sqlite3.connect(folder / "squeakd.db")) as db, db:
        for recording, text in db.execute("SELECT recording, metadata FROM recordings").fetchall():
            keys = json.loads(text or "{}")
            if "kind" not in keys:
                continue
            number, is_ko, age = int(keys["animal"][2:]), keys["kind"] == "ko", 4 * int(keys["day"])
            keys = dict(animal=keys["animal"], genotype=keys["kind"], age=f"P{age}")
            keys |= dict(sex="fm"[number % 2], litter=f"L{number // 2}")
            level = litters[number // 2] + pups[int(is_ko), number] + random.normal(0, 0.15)
            length_s = 80 * np.exp(level + abs(age - 8) / 10)
            for sql, value in [
                ("recordings SET metadata = ?", json.dumps(keys)),
                ("listening SET to_s = max(to_s, ?1), to_time = max(to_s, ?1)", length_s),
                ("calls SET duration_ms = duration_ms * ?", random.normal(1 - 0.2 * is_ko, 0.05)),
            ]:
                db.execute(f"UPDATE {sql} WHERE recording = ?2", (value, recording))
    return folder


def report_by_kind(study, out, *arguments):
    squeakd("report", "--from", study, "--by=kind", "--out", out, "--force", *QUICK[:2], *arguments)
    return out


# These say how much an animal calls, or for how long it was listened to.
AMOUNTS = set(
    "calls calls_per_min listened_s latency_s vocal_s vocal_share bouts calls_per_bout song_bouts "
    "lone_calls n count interval_ms".split()
)
TABLES = (
    "profile measures distributions usage fit transitions shape_transitions name_transitions "
    "development imitation spectrum".split()
)


def read_cells(report, left_out=AMOUNTS):
    """Each number that a report has for every animal, as {(family, keys): {group: values}}."""
    cells = defaultdict(lambda: defaultdict(list))
    written = {row["table"] for row in read_csv(report / "index.csv")}
    for table in (name for name in TABLES if f"{name}_by_animal.csv" in written):
        for row in read_csv(report / f"{table}_by_animal.csv"):
            group, _, value = row.pop("group"), row.pop("animal"), row.pop("value")
            if value and not left_out & set(row.values()):
                own = row.get("measure" if table == "profile" else "statistic", row.get("score"))
                cells[f"{table} {own or ''}".strip(), *row.values()][group].append(float(value))
    return cells


def welch_p(first, second, min_animals):
    """None where too few animals have a value other than the commonest, as for a rare step. The
    means are then too skewed for the test."""
    for values in first, second:
        if len(values) - max(np.unique(values, return_counts=True)[1], default=0) < min_animals:
            return None
    return ttest_ind(first, second, equal_var=False).pvalue
