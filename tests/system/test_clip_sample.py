"""Clips within a budget, and how long the disk will last."""

import json
import shutil
import sqlite3
import struct
import subprocess
import time
from collections import Counter, defaultdict, namedtuple
from contextlib import closing, contextmanager

import numpy as np
import pytest
from harness import (
    RATE_HZ,
    SQUEAKD,
    change_store,
    chirps,
    hiss,
    metrics,
    pcm16,
    settings,
    simulate,
    sql,
    squeakd,
    until,
    write_wav,
)

DAY_S = 86400
# The study's days are those of a zone seven hours west of Greenwich.
ZONE, MIDNIGHT_S = "TEST7", 20000 * DAY_S + 7 * 3600
SIGNATURE = b"LIST(\0\0\0INFOISFT\x1c\0\0\0squeakd (libsndfile-1.2.0)\0\0"
OUTLIER = 0
Call = namedtuple("Call", "cage time_s label duration_ms")


def stratum_of(call):
    return call.cage, (call.time_s - MIDNIGHT_S) // DAY_S, call.label


def hour_of(call):
    return (call.time_s - MIDNIGHT_S) % DAY_S / 3600


def draw_calls(calls_per_day, n_days, seed=1):
    """Most are at night. There are two common types, a rare one, and outliers."""
    rng = np.random.default_rng(seed)
    calls = []
    for cage, count in calls_per_day.items():
        for _ in range(count * n_days):
            hour = rng.normal(0, 4) % 24
            time_s = MIDNIGHT_S + int(rng.integers(n_days)) * DAY_S + 3600 * hour
            label = int(rng.choice([1, 2, 3, OUTLIER], p=[0.75, 0.21, 0.01, 0.03]))
            calls.append(Call(cage, time_s, label, rng.lognormal(3.5, 0.6)))
    return sorted(calls, key=lambda call: call.time_s)


def clip_sizes(folder):
    return {int(path.stem): path.stat().st_size for path in folder.glob("clips/*/*.wav")}


class Study:
    """A daemon's store, to which calls and small clips are added between its runs."""

    def __init__(self, make_daemon, more=""):
        self.config = f"[cage own]\npipe = -\n[dictionary]\nenabled = no\n{more}\n[audio]\n"
        self.daemon = make_daemon(self.config, env={"TZ": ZONE})
        self.daemon.start(stdin=subprocess.PIPE).stop()
        self.folder = self.daemon.state
        self.calls = {}
        self.users_mb = 0

    @contextmanager
    def store(self):
        """The daemon's own numbers go on after those that were added."""
        with closing(sqlite3.connect(self.folder / "squeakd.db")) as db, db:
            yield db
            for name in "call", "recording":
                db.execute(
                    f"UPDATE meta SET value = (SELECT coalesce(max({name}), 0) + 1 FROM {name}s)"
                    f"WHERE key = 'next_{name}'"
                )

    @staticmethod
    def listen(db, cage, from_s, to_s, release="0.3.0"):
        recording = db.execute(
            """INSERT INTO recordings
                   (cage, source, channel, rate_hz, preset, start_time, squeakd, settings, metadata)
               VALUES (?, '', 1, ?, 'mouse', ?, ?, '{"audio.clips": "yes"}', '{}')""",
            (cage, RATE_HZ, from_s, release),
        ).lastrowid
        db.execute(
            "INSERT INTO listening VALUES (?, 0, ?, ?, ?, 0)",
            (recording, to_s - from_s, from_s, to_s),
        )
        return recording

    def clip_path(self, number):
        path = self.folder / f"clips/{number // 1000}/{number}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write_clip(self, number, n_frames, is_signed=True):
        ending = SIGNATURE if is_signed else b""
        data_bytes = 2 * n_frames
        header = struct.pack("<4sI8s", b"RIFF", 36 + data_bytes + len(ending), b"WAVEfmt ")
        header += struct.pack("<IHHIIHH", 16, 1, 1, RATE_HZ, 2 * RATE_HZ, 2, 16)
        header += struct.pack("<4sI", b"data", data_bytes)
        self.clip_path(number).write_bytes(header + bytes(data_bytes) + ending)

    def add(self, calls, release="0.3.0"):
        """Returns their numbers. A clip has 50 bytes for each millisecond."""
        from_s, to_s = calls[0].time_s, calls[-1].time_s + 1
        numbers = []
        with self.store() as db:
            cages = sorted({call.cage for call in calls})
            recordings = {cage: self.listen(db, cage, from_s, to_s, release) for cage in cages}
            for call in calls:
                onset_s = call.time_s - from_s
                times = onset_s, onset_s + call.duration_ms / 1e3, call.time_s
                number = db.execute(
                    """INSERT INTO calls (seq, cage, recording, onset_s, offset_s, time, dictionary,
                           learned_label, outlier, harmonic, clipped)
                       VALUES (1, ?, ?, ?, ?, ?, 'd', ?, ?, 0, 0)""",
                    (call.cage, recordings[call.cage], *times, call.label or 1, not call.label),
                ).lastrowid
                self.write_clip(number, round(25 * call.duration_ms), release != "0.2.0")
                self.calls[number] = call
                numbers.append(number)
        return numbers

    def start(self, audio):
        self.daemon.configure(self.config + audio)
        return self.daemon.start(stdin=subprocess.PIPE, bufsize=0)

    def hear_call(self):
        """Returns its number once its clip is written."""
        with closing(self.daemon.subscribe("call")) as client:
            self.daemon.process.stdin.write(pcm16(chirps(0.2)) + pcm16(hiss(1)))
            number = client.wait("call")["call"]
        until(self.clip_path(number).exists)
        return number

    def size_mb(self):
        # A clip may be deleted between the listing and the look at its size.
        while True:
            try:
                return sum(clip_sizes(self.folder).values()) / 1e6 - self.users_mb
            except FileNotFoundError:
                continue

    def thin(self, quota_mb, later_s=0):
        """Runs the daemon for one call, so long after the last. Returns those with clips."""
        now_s = max(call.time_s for call in self.calls.values()) + later_s
        # This sets the newest time, even if the thinning begins before the daemon's call is saved.
        del self.calls[self.add([Call("own", now_s, 1, 1)])[0]]
        self.daemon.set_faults(clock_offset_s=round(now_s - time.time()))
        self.start(f"quota_mb = {quota_mb}")
        self.hear_call()
        until(lambda: self.size_mb() <= 0.95 * quota_mb)
        self.daemon.stop()
        return set(clip_sizes(self.folder)) & set(self.calls)

    def strata(self):
        strata = defaultdict(set)
        for number, call in self.calls.items():
            strata[stratum_of(call)].add(number)
        return list(strata.values())

    def bias(self, strata, kept, measure):
        """In standard errors of simple random samples of the same sizes from the same strata."""
        excess = variance = 0
        for stratum in strata:
            values = np.array([measure(self.calls[number]) for number in stratum], float)
            sample = values[[number in kept for number in stratum]]
            excess += sample.sum() - len(sample) * values.mean()
            if len(sample) < len(values):
                variance += len(sample) * (1 - len(sample) / len(values)) * values.var(ddof=1)
        return excess / variance**0.5


@pytest.fixture
def study(make_daemon):
    return Study(make_daemon)


def test_every_cage_day_and_type_keeps_an_unbiased_sample_for_weeks(study):
    calls = draw_calls({"busy": 500, "usual": 150, "quiet": 15}, n_days=21)
    for i, part in enumerate(np.array_split(np.arange(len(calls)), 8)):
        study.add(calls[part[0] : part[-1] + 1], "0.2.0" if i < 2 else "0.3.0")
        kept = study.thin(quota_mb=4)
    assert 3.4 < study.size_mb() <= 4 and len(kept) < len(calls) / 6

    # The last two days also have the newest clips.
    last_s = calls[-1].time_s - 2 * DAY_S
    strata = [each for each in study.strata() if study.calls[max(each)].time_s < last_s]
    share = max(len(each & kept) for each in strata)
    assert len(strata) > 170 and share >= 5
    assert all(len(each & kept) >= min(len(each), share - 1) for each in strata)
    assert abs(study.bias(strata, kept, lambda call: call.duration_ms)) < 3
    assert abs(study.bias(strata, kept, hour_of)) < 3
    for sixth in range(6):
        assert abs(study.bias(strata, kept, lambda call: hour_of(call) // 4 == sixth)) < 3

    # The busy cage does not crowd out the newest clips of the others.
    for cage, count in ("busy", 200), ("usual", 100), ("quiet", 8):
        assert set([n for n, call in study.calls.items() if call.cage == cage][-count:]) <= kept
    assert "not kept" not in study.daemon.log()


def test_with_more_strata_than_clips_every_cage_keeps_every_day(study):
    quiet = [Call("quiet", MIDNIGHT_S + (day + 0.5) * DAY_S, 1, 400) for day in range(10)]
    varied = [
        Call("varied", call.time_s + i, 1 + i % 20, 400) for call in quiet for i in range(1, 101)
    ]
    study.add(sorted(quiet + varied, key=lambda call: call.time_s))
    kept = study.thin(quota_mb=1, later_s=2 * DAY_S)
    days = Counter(stratum_of(study.calls[number])[:2] for number in kept)
    assert len(days) == 20 and max(days.values()) <= 4


def test_a_relabelled_stratum_is_not_filled_with_what_was_kept_whole(study):
    """Type 2 is rare and kept whole, until half of the common type 1 joins it."""
    labels = [2] + [1] * 12 + [3, 4, 5, 6] * 3
    numbers = study.add(
        [
            Call("a", MIDNIGHT_S + day * DAY_S + i, labels[i % 25], 100)
            for day in range(10)
            for i in range(500)
        ]
    )
    rare = {number for number in numbers if study.calls[number].label == 2}
    assert rare <= study.thin(quota_mb=7.5, later_s=2 * DAY_S)
    change_store(
        study.folder, "UPDATE calls SET learned_label = 2 WHERE learned_label = 1 AND call % 2"
    )
    joined = {number for number in numbers if study.calls[number].label == 1 and number % 2}
    kept = study.thin(quota_mb=5.5, later_s=2 * DAY_S)
    # A uniform sample of the new type holds the same share of both.
    assert len(kept & joined) > 80
    assert len(kept & rare) / len(rare) < 2 * len(kept & joined) / len(joined)


def test_types_that_a_user_has_merged_share_one_sample(study):
    labels = 1, 1, 2, 3
    study.add([Call("a", MIDNIGHT_S + i, labels[i % 4], 100) for i in range(1200)])
    change_store(study.folder, "INSERT INTO types VALUES ('d', 3, 2, NULL, 0, 0)")
    kept = Counter(study.calls[n].label for n in study.thin(quota_mb=1, later_s=2 * DAY_S))
    assert kept[2] and kept[3] and abs(kept[1] - kept[2] - kept[3]) <= 1


def test_examples_and_files_of_the_user_are_never_deleted(study):
    numbers = study.add([Call("a", MIDNIGHT_S + i, 1, 100) for i in range(2000)])
    of_types, of_notices, taken = numbers[:20], numbers[20:40], numbers[40:60]
    with study.store() as db:
        db.executemany("INSERT INTO examples VALUES (?, 'd', 1)", zip(of_types))
        db.executemany("INSERT INTO notice_examples VALUES (?, 1)", zip(of_notices))
    paths = [write_wav(study.clip_path(number), hiss(0.02, seed=number)) for number in taken]
    own = {path: path.read_bytes() for path in paths}
    study.users_mb = sum(map(len, own.values())) / 1e6
    kept = study.thin(quota_mb=1, later_s=2 * DAY_S)
    assert set(of_types + of_notices) <= kept and len(kept) < 220
    assert "not kept" not in study.daemon.log()
    assert {path: path.read_bytes() for path in paths} == own


def test_if_examples_fill_the_quota_it_holds_and_says_so_once(study):
    numbers = study.add([Call("a", MIDNIGHT_S + i, 1, 100) for i in range(200)])
    change_store(study.folder, "INSERT INTO notice_examples SELECT call, 1 FROM calls")
    daemon = study.start("quota_mb = 1")
    daemon.process.stdin.write(pcm16(chirps(1)))
    until(lambda: "examples" in daemon.log())
    daemon.process.stdin.write(pcm16(chirps(2)))
    daemon.subscribe("call", after=0).take(12, "call")
    daemon.stop()
    assert set(clip_sizes(study.folder)) == set(numbers) and daemon.log().count("examples") == 1


@pytest.mark.threads
def test_clips_are_written_while_a_thinning_is_held_up_and_it_is_told_once(study):
    study.add([Call("a", MIDNIGHT_S + i, 1, 100) for i in range(400)])
    daemon = study.start("quota_mb = 1")
    with daemon.frozen("thin"):
        for _ in range(3):
            study.hear_call()
        assert study.size_mb() > 2
    for _ in range(6):
        newest = study.hear_call()
        until(lambda: study.size_mb() <= 0.95)
        assert daemon.ask("clip", call=newest)["wav"]
    daemon.stop()
    assert daemon.log().count("fair sample") == 1


def clip_contents(folder):
    return {int(path.stem): path.read_bytes() for path in folder.glob("clips/*/*.wav")}


def test_analyze_samples_by_the_final_types_and_alike_each_time(tmp_path):
    """The quota is full within the first file, so most of the sample is cut afterwards."""
    files = [simulate(tmp_path / f"{seed}.wav", 40, seed, vocal_share=0.4) for seed in (1, 2)]

    def analyze(name, *more):
        squeakd("analyze", "--out", tmp_path / name, *settings(map__enabled="no"), *more, *files)
        return clip_contents(tmp_path / name)

    whole = analyze("whole")
    quota = settings(audio__quota_mb=9)
    kept = analyze("one", *quota, "--jobs", 1)
    assert kept == analyze("two", *quota, "--jobs", 2) == analyze("one", *quota, "--add")
    assert kept.items() <= whole.items() and len(kept) < len(whole) / 2
    assert 8.5e6 < sum(map(len, kept.values())) <= 9e6
    examples = {call for (call,) in sql(tmp_path / "one", "SELECT call FROM examples")}
    assert examples and examples <= set(kept)
    strata = sql(
        tmp_path / "one",
        """SELECT json_group_array(call) FROM labelled_calls
           GROUP BY recording, iif(outlier, 0, label)""",
    )
    for (text,) in strata:
        calls = set(json.loads(text))
        assert len(calls & set(kept)) >= min(len(calls), 2)
    assert len(strata) > 10


def test_analyze_cuts_each_clip_from_the_channel_that_had_the_call(tmp_path):
    left, right = chirps(6, period_s=0.4), chirps(6, period_s=0.4, low_hz=40e3, high_hz=50e3)
    file = write_wav(tmp_path / "two.wav", np.stack([left, np.roll(right, RATE_HZ // 5)], axis=1))
    quick = settings(map__enabled="no", dictionary__enabled="no")
    squeakd("analyze", "--out", tmp_path / "whole", *quick, file)
    squeakd("analyze", "--out", tmp_path / "few", *quick, *settings(audio__quota_mb=1), file)
    whole, kept = clip_contents(tmp_path / "whole"), clip_contents(tmp_path / "few")
    assert kept.items() < whole.items() and {max(whole), max(whole) - 1} <= set(kept)


def test_analyze_keeps_the_clips_of_files_that_are_gone_in_the_sample(tmp_path):
    options = "--out", tmp_path, *settings(audio__quota_mb=2, dictionary__enabled="no")
    squeakd("analyze", *options, write_wav(tmp_path / "a.wav", chirps(20)))
    (tmp_path / "a.wav").unlink()
    squeakd("analyze", "--add", *options, write_wav(tmp_path / "b.wav", chirps(21)))
    n_first = sum(call <= 100 for call in clip_sizes(tmp_path))
    assert n_first in (24, 25) and len(clip_sizes(tmp_path)) == 49


def status_table(daemon):
    """Its cage may be well or not, since nothing comes down its pipe."""
    command = SQUEAKD, "status", "--config", daemon.config
    return subprocess.run(command, capture_output=True, text=True).stdout


def outlook(daemon):
    return until(lambda: (disk := daemon.ask("status")["disk"])["free_mb"] and disk)


def test_status_says_when_it_does_not_know_how_long_the_disk_lasts(study):
    daemon = study.start("")
    study.hear_call()
    daemon.stop()
    disk = outlook(study.start(""))
    assert disk["growth_mb_per_day"] is None and disk["days_left"] is None
    assert disk["free_mb"] == pytest.approx(shutil.disk_usage(study.folder).free / 1e6, rel=0.5)
    assert "is not known" in status_table(daemon)
    daemon.stop()
    assert outlook(study.start("reserve_mb = 1e9"))["days_left"] == 0
    assert "down to its reserve" in status_table(daemon)


def test_a_quiet_cage_of_days_says_nothing_of_a_busy_one_of_minutes(make_daemon):
    study = Study(make_daemon, "")
    now_s = time.time()
    study.add([Call("a", now_s - 2 * DAY_S + i * 1700, 1, 60) for i in range(100)])
    study.add([Call("new", now_s - 100 + i, 1, 60) for i in range(90)])
    with study.store() as db:
        db.execute("INSERT INTO meta VALUES ('live', 1)")
    assert "is not known" in study.daemon.command("digest").stdout


def test_status_says_how_long_the_disk_lasts_straight_after_a_restart(make_daemon):
    """A cage made 1000 calls a day for two days, between which and after which the daemon was down.
    Another was taken out of use before that."""
    study = Study(make_daemon, "[http]\nlisten = 127.0.0.1:0")
    began_s = time.time() - 6 * DAY_S
    study.add([Call("gone", began_s - 7200 + i * 10, 1, 1) for i in range(500)])
    for day in 0, 3:
        study.add([Call("a", began_s + (day + i / 1000) * DAY_S, 1, 60) for i in range(1001)])
    with study.store() as db:
        db.execute("INSERT INTO meta VALUES ('live', 1)")
        db.execute("INSERT INTO events VALUES (2500, 'gap', 'a', '{}')")
        down = began_s + DAY_S, began_s + 3 * DAY_S
        db.execute("INSERT INTO gaps VALUES (2500, 'a', ?, ?, 'down')", down)
    database_mb = 1000 * (study.folder / "squeakd.db").stat().st_size / 1e6 / 2500
    clips_mb = 1000 * 2 * RATE_HZ * (0.06 + 2 * 0.02) / 1e6

    def check(audio, growth_mb, days_of):
        study.daemon.stop()
        disk = outlook(study.start(f"reserve_mb = 100\n{audio}"))
        assert disk["growth_mb_per_day"] == pytest.approx(growth_mb, rel=0.01, abs=0.06)
        days = min(36500, days_of(disk["free_mb"] - 100))
        assert disk["days_left"] == pytest.approx(days, rel=0.03, abs=0.01)
        return disk

    both_mb = database_mb + clips_mb
    disk = check("quota_mb = 1e9", both_mb, lambda room_mb: room_mb / both_mb)
    assert "fills by 50 MB a day, and will last" in status_table(study.daemon)
    left_s = float(metrics(study.daemon).split("\nsqueakd_disk_left_seconds ")[1].split()[0])
    assert min(36500, left_s / DAY_S) == pytest.approx(disk["days_left"], abs=0.011)
    check("quota_mb = 500", both_mb, lambda room_mb: (room_mb - 500) / database_mb)
    check(f"quota_mb = {study.size_mb()}", database_mb, lambda room_mb: room_mb / database_mb)

    # Continuous audio goes by how well the cage's files are compressed.
    folder = study.folder / "audio/a"
    folder.mkdir(parents=True)
    sound = write_wav(folder / "sound.wav", hiss(2) / 30)
    for minute in 1, 2:
        flac = folder / f"2026-01-01T00-0{minute}-00.000Z_recording-1_frame-0.flac"
        subprocess.run(["flac", "-s", "--lax", "-o", flac, sound], check=True)
    audio_mb = database_mb + flac.stat().st_size / 1e6 / 2 * DAY_S
    check("clips = no\ncontinuous = yes", audio_mb, lambda room_mb: room_mb / audio_mb)
