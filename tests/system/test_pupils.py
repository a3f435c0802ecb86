"""A simulated pupil, whose syllables drift and part over weeks."""

import json
from collections import Counter

import numpy as np
import pytest
from birds import RATE_HZ
from harness import hiss, read_csv, settings, sql, squeakd, write_wav

N_DAYS, N_MOTIFS, MOTIF = 14, 50, "ASB"
PARTING_DAY = 5
LEAN = "--preset=finch", *settings(audio__clips="no", map__enabled="no")


def stack(pitch_hz, duration_s, glide, random):
    """A rendition, which varies by 2% in pitch and 4% in duration."""
    share = np.linspace(0.01, 0.99, round(RATE_HZ * duration_s * random.normal(1, 0.04)))
    pitch_hz *= random.normal(1, 0.02)
    phase = 2 * np.pi * np.cumsum(pitch_hz * (1 + glide * (share - 0.5))) / RATE_HZ
    sound = sum(
        np.exp(random.normal(0, 0.25) - ((k * pitch_hz - 3500) / 2200) ** 2 / 2)
        * np.sin(k * phase + random.uniform(0, 6))
        for k in range(1, int(9000 / pitch_hz) + 1)
    )
    return 0.06 * sound / sound.std() * np.sin(np.pi * share) ** 0.3


def write_syllables(path, syllables, seed):
    parts = [np.zeros(RATE_HZ)]
    for i, syllable in enumerate(syllables):
        parts += [syllable, np.zeros(RATE_HZ // 20 if (i + 1) % 15 else RATE_HZ // 2)]
    audio = np.concatenate(parts)
    return write_wav(path, audio + hiss(len(audio) / RATE_HZ, RATE_HZ, seed), RATE_HZ)


def raise_pupil(folder, a_change, name="202603{:02d}_090000"):
    """A and B are one syllable until PARTING_DAY, and S rises by 15% in all."""
    folder.mkdir()
    for day in range(1, N_DAYS + 1):
        random = np.random.default_rng(day)
        parted = np.clip((day - PARTING_DAY) / 7, 0, 1)
        voice = {
            "A": (700 - 150 * parted * a_change, 0.11 + 0.04 * parted * a_change, 0),
            "B": (700 + 200 * parted, 0.11 - 0.03 * parted, -0.25 * parted),
            "S": (1500 * (1 + 0.15 * (day - 1) / (N_DAYS - 1)), 0.07, 0),
        }
        syllables = [stack(*voice[letter], random) for letter in MOTIF * N_MOTIFS]
        write_syllables(folder / f"pupil_{name.format(day)}.wav", syllables, day)
    return folder


def calls_by_day(out):
    """Each call's row, with its true `letter` and its `day`."""
    rows = sorted(read_csv(out / "calls.csv"), key=lambda row: (row["file"], float(row["onset_s"])))
    assert len(rows) == N_DAYS * N_MOTIFS * len(MOTIF)
    return [
        {**row, "letter": MOTIF[i % len(MOTIF)], "day": 1 + i // (N_MOTIFS * len(MOTIF))}
        for i, row in enumerate(rows)
    ]


def usual_label(rows, letters, days):
    counts = Counter(
        row["label"] for row in rows if row["letter"] in letters and row["day"] in days
    )
    label, count = counts.most_common(1)[0]
    assert count >= 0.95 * counts.total()
    return int(label)


def name(out, rows):
    for row in rows:
        squeakd("dictionary", "--from", out, "name-call", row["call"], row["letter"])
    return calls_by_day(out)


EARLY, LATE = range(1, PARTING_DAY), range(PARTING_DAY + 4, N_DAYS + 1)


@pytest.mark.long
def test_a_parting_is_a_dated_split_and_names_follow_the_types(tmp_path):
    out = tmp_path / "out"
    pupil = raise_pupil(tmp_path / "pupil", a_change=1)
    squeakd("analyze", "--out", out, *LEAN, *sorted(pupil.iterdir())[:PARTING_DAY])
    squeakd("analyze", "--add", "--out", out, pupil)
    rows = calls_by_day(out)
    parent = usual_label(rows, "AB", EARLY)
    assert {row["label"] for row in rows if row["letter"] != "S" and row["day"] in EARLY} == {
        str(parent)
    }
    children = [usual_label(rows, letter, LATE) for letter in "AB"]
    drifting = usual_label(rows, "S", range(1, N_DAYS + 1))
    assert {int(row["label"]) for row in rows} == {parent, *children, drifting}
    splits = sql(
        out,
        "SELECT from_label, to_label, CAST(strftime('%d', time, 'unixepoch', 'localtime') AS INT) "
        "FROM lineage WHERE change = 'split'",
    )
    assert {split[:2] for split in splits} == {(parent, child) for child in children}
    assert all(PARTING_DAY <= day <= PARTING_DAY + 3 for *_, day in splits)
    assert (
        squeakd("dictionary", "--from", out).stdout.count(f"parted from {parent} on 2026-03") == 2
    )

    rows = name(out, rows[-3:])
    distinct = [row for row in rows if row["letter"] == "S" or row["day"] > PARTING_DAY + 1]
    assert np.mean([row["name"] == row["letter"] for row in distinct]) >= 0.95
    assert np.mean([row["name"] not in ("", row["letter"]) for row in rows]) < 0.01

    for _ in range(3):
        squeakd("dictionary", "--from", out, "undo")
    rows = name(out, rows[:2])
    assert np.mean([row["name"] == row["letter"].replace("B", "A") for row in rows]) >= 0.95


@pytest.mark.long
def test_a_syllable_that_buds_off_leaves_the_other_its_label_by_the_sheets_days(tmp_path):
    pupil = raise_pupil(tmp_path / "pupil", a_change=0, name="{:02d}")
    days = "".join(f"pupil_{day:02d}.wav,{40 + day}\n" for day in range(1, N_DAYS + 1))
    (tmp_path / "sheet.csv").write_text("file,day\n" + days)
    out = tmp_path / "out"
    files = sorted(pupil.iterdir(), reverse=True)
    squeakd("analyze", "--out", out, "--metadata", tmp_path / "sheet.csv", *LEAN, *files)
    rows = calls_by_day(out)
    parent = usual_label(rows, "A", range(1, N_DAYS + 1))
    assert usual_label(rows, "B", EARLY) == parent
    entries = json.loads(squeakd("dictionary", "--from", out, "export").stdout)["entries"]
    assert len(entries) == 3
    assert {own["label"]: own["parted_from"] for own in entries if "parted_from" in own} == {
        usual_label(rows, "B", LATE): parent
    }
    rows = name(out, rows[-3:-2])
    assert not any(row["name"] for row in rows if row["letter"] == "B" and row["day"] in LATE[1:])


@pytest.mark.parametrize("is_playback", [False, True])
def test_a_steady_syllable_is_one_type_also_when_it_is_played_back(tmp_path, is_playback):
    random = np.random.default_rng(1)
    voice = [
        (700, 0.11, 0),
        (1500, 0.07, 0),
        (1100, 0.2, 0.5),
        (600, 0.05, -0.5),
        (900, 0.08, -0.2),
    ]
    recorded = [stack(*own, random) for own in voice]
    syllables = [
        (recorded[i] if is_playback else stack(*voice[i], random)) * random.lognormal(0, 0.3)
        for _ in range(150)
        for i in range(len(voice))
    ]
    path = write_syllables(tmp_path / "a.wav", syllables, 1)
    squeakd("analyze", "--out", tmp_path / "out", *LEAN, path)
    labels = [row["label"] for row in read_csv(tmp_path / "out/calls.csv")]
    assert len(set(labels)) == len(voice)
    assert np.mean([label == labels[i % len(voice)] for i, label in enumerate(labels)]) >= 0.98

    squeakd("analyze", "--out", tmp_path / "three", *LEAN, *settings(dictionary__size=3), path)
    fewer = [row["label"] for row in read_csv(tmp_path / "three/calls.csv")]
    assert len(set(fewer)) == 3
    assert np.mean([label == fewer[i % len(voice)] for i, label in enumerate(fewer)]) >= 0.98
