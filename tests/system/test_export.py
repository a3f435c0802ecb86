import csv
import json
import shutil
import struct

import numpy as np
import pytest
from harness import (
    RATE_HZ,
    change_store,
    chirps,
    read_csv,
    read_flac,
    read_wav,
    sql,
    squeakd,
    write_labels,
    write_wav,
)

HOSTILE_NAME = '=1+1,"x"'


def export(source, out, format, *arguments):
    squeakd("export", "--from", source, "--out", out, "--format", format, *arguments)
    return out


def tabbed(path):
    with open(path) as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.fixture
def named(study):
    change_store(
        study, "INSERT INTO types SELECT dictionary, 1, 1, ?, 0, 0 FROM dictionaries", HOSTILE_NAME
    )
    return study


def test_csv_and_jsonl_have_the_keys_and_no_rejected_call(named, tmp_path, validate):
    rows = read_csv(export(named, tmp_path / "c", "csv", "--where", "genotype=ko") / "calls.csv")
    assert [(row["onset_s"], row["interval_ms"], row["name"]) for row in rows] == [
        ("0.5", "", ""),
        ("0.6", "60", ""),
        ("0.8", "160", ""),
        ("0.9", "60", "'" + HOSTILE_NAME),
    ]
    assert {(row["animal"], row["phase"], row["hour"]) for row in rows} == {("d", "", "12")}
    lit = export(named, tmp_path / "l", "csv", "--where", "genotype=ko", "--lights", "07:00-19:00")
    rows = read_csv(lit / "calls.csv")
    assert {(row["animal"], row["phase"], row["hour"]) for row in rows} == {("d", "light", "12")}
    [stretch] = read_csv(tmp_path / "c/listening.csv")
    assert (stretch["to_s"], stretch["time"]) == ("6", "2026-01-05T12:02:00.000Z")

    lines = (export(named, tmp_path / "j", "jsonl") / "calls.jsonl").read_text().splitlines()
    events = [json.loads(line) for line in lines]
    validate(events[-1])
    assert [event["keys"]["animal"] for event in events] == list("aaaaaaabdddd")
    assert (events[-1]["label"], events[-1]["name"]) == (1, HOSTILE_NAME)


def test_other_tools_tables(named, tmp_path):
    boxes = tabbed(export(named, tmp_path / "r", "raven") / "d.Table.1.selections.txt")
    assert [box["Selection"] + box["Annotation"] for box in boxes] == [
        "12",
        "22",
        "32",
        f"4'{HOSTILE_NAME}",
    ]
    assert (boxes[0]["Begin Time (s)"], boxes[0]["End Time (s)"]) == ("0.500000", "0.540000")
    assert (
        75e3
        < float(boxes[0]["Low Freq (Hz)"])
        < 79.6e3
        < 80.4e3
        < float(boxes[0]["High Freq (Hz)"])
    )
    assert tabbed(tmp_path / "r/c.Table.1.selections.txt") == []

    lines = (export(named, tmp_path / "a", "audacity") / "d.txt").read_text().splitlines()
    assert len(lines) == 8 and lines[0] == "0.500000\t0.540000\t2" and lines[1].startswith("\\\t7")

    rows = read_csv(export(named, tmp_path / "m", "mupet") / "d.csv")
    assert [row["inter-syllable interval (sec)"] for row in rows] == [
        "0.06000",
        "0.16000",
        "0.06000",
        "_",
    ]
    assert len(rows[0]) == 13 and float(rows[0]["mean frequency (kHz)"]) == pytest.approx(
        80, abs=0.2
    )

    rows = read_csv(export(named, tmp_path / "d", "das") / "b_annotations.csv")
    assert rows == [
        {"name": "'" + HOSTILE_NAME, "start_seconds": "2.000000", "stop_seconds": "2.040000"}
    ]


PER_FILE_FORMATS = ["raven", "audacity", "das", "mupet"]


def places(result):
    """The channel, onset and offset of each call, in one list."""
    rows = read_csv(result / "calls.csv")
    return [float(row[column]) for row in rows for column in ("channel", "onset_s", "offset_s")]


@pytest.mark.parametrize("format", [*PER_FILE_FORMATS, "csv"])
def test_an_exported_table_is_read_back_as_segments(tmp_path, chirp_file, format):
    squeakd("analyze", "--out", tmp_path / "1", chirp_file)
    tables = export(tmp_path / "1", tmp_path / "tables", format)
    shutil.copy(chirp_file, tables)
    if format == "csv":
        (tables / "calls.csv").rename(tables / f"{chirp_file.stem}.csv")
    squeakd("analyze", "--segments", "--out", tmp_path / "2", tables)
    first, second = places(tmp_path / "1"), places(tmp_path / "2")
    # MUPET's table has four decimals.
    assert len(first) == 30 and second == pytest.approx(first, abs=6e-5 * (format == "mupet"))


@pytest.mark.parametrize("format", PER_FILE_FORMATS)
def test_the_tables_of_channels_and_of_equal_names_are_read_back(tmp_path, monkeypatch, format):
    monkeypatch.chdir(tmp_path)
    stereo = np.stack([chirps(1, 0.5), chirps(1, 0.3)], 1)
    for name, audio in ("1/x", chirps(1)), ("2/x", chirps(1, 0.4)), ("2/y", stereo):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_wav(f"{name}.wav", audio)
    squeakd(*"analyze --set rack.compare=no --out found 1 2".split())
    for table in export("found", tmp_path / "e", format).glob("[xy]*"):
        shutil.copy(table, "2" if "-" in table.name else "1")
    squeakd(*"analyze --segments --out read 1 2".split())
    found = places(tmp_path / "found")
    assert len(found) == 3 * 13 and places(tmp_path / "read") == pytest.approx(found, abs=6e-5)
    for folders in [], ["1", "2"]:
        scores = json.loads(squeakd("score", "--json", "found", *folders).stdout)
        assert (scores["reference"], scores["f1"]) == (13, 1)
    [table] = tmp_path.glob("2/x_recording-2*")
    shutil.copy(table, str(table).replace("recording-2", "recording-9"))
    assert "is a second table for 2/x.wav" in squeakd("score", "found", status=1).stderr


@pytest.mark.parametrize("format", ["raven", "audacity", "das"])
def test_a_name_that_looks_like_a_formula_is_read_back(tmp_path, format):
    write_labels(write_wav(tmp_path / "a.wav", chirps(0.2)), [(0.1, 0.14, "-")])
    squeakd("analyze", "--segments", "--out", tmp_path / "1", tmp_path / "a.wav")
    shutil.copy(tmp_path / "a.wav", export(tmp_path / "1", tmp_path / "tables", format))
    squeakd("analyze", "--segments", "--out", tmp_path / "2", tmp_path / "tables")
    assert sql(tmp_path / "2", "SELECT name FROM labelled_calls") == [("-",)]


def test_equal_names_and_channels_get_a_table_each(tmp_path):
    for name, audio in (
        ("1/x", chirps(1)),
        ("2/X", chirps(1)),
        ("2/y", np.stack([chirps(1)] * 2, 1)),
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_wav(tmp_path / f"{name}.wav", audio)
    squeakd(*"analyze --set rack.compare=no --out out 1 2".split(), cwd=tmp_path)
    tables = export(tmp_path / "out", tmp_path / "e", "mupet").glob("*.csv")
    assert {table.stem: len(read_csv(table)) for table in tables} == dict.fromkeys(
        ["x", "X_recording-2", "y_channel-1", "y_channel-2"], 5
    )


def test_a_daemons_tables_pair_with_its_continuous_audio(make_daemon, chirp_file, tmp_path):
    daemon = make_daemon(
        "[cage a]\ndevice = vmic0\n[audio]\ncontinuous = yes", microphones=[chirp_file]
    )
    client = daemon.start().subscribe("call", "gap")
    client.take(3, "call")
    daemon.fault("vmic0.overrun").touch()
    client.wait("gap")
    client.take(4, "call")
    daemon.stop()
    export(daemon.state, tmp_path, "raven")
    sounds = list(daemon.state.glob("audio/a/*.flac"))
    assert len(sounds) >= 2
    n_boxes = 0
    for sound in sounds:
        audio = read_flac(sound)
        for box in tabbed(tmp_path / f"{sound.stem}.Table.1.selections.txt"):
            first, end = (
                round(float(box[f"{edge} Time (s)"]) * RATE_HZ) for edge in ("Begin", "End")
            )
            assert audio[first:end].std() > 0.025
            n_boxes += 1
    assert n_boxes >= 7


def test_clips_carry_guano(named, tmp_path):
    export(named, tmp_path / "e", "csv", "--clips", "--where", "animal=b")
    [clip] = tmp_path.glob("e/clips/*/*.wav")
    assert np.array_equal(read_wav(clip), read_wav(named / clip.relative_to(tmp_path / "e")))
    data = clip.read_bytes()
    start = data.rindex(b"guan") + 8
    assert struct.unpack_from("<I", data, 4) == (len(data) - 8,) and len(data) % 2 == 0
    assert struct.unpack_from("<I", data, start - 4) == (len(data) - start,)
    fields = [line.split(": ", 1) for line in data[start:].decode().strip().splitlines()]
    assert fields[:2] == [["GUANO|Version", "1.0"], ["Timestamp", "2026-01-05T12:00:01.980Z"]]
    assert ["Squeakd|Name", HOSTILE_NAME] in fields


def test_a_call_that_runs_into_the_next_file_of_continuous_audio_ends_with_its_own(tmp_path):
    audio = chirps(0.4)
    squeakd("analyze", "--out", tmp_path / "1", write_wav(tmp_path / "a.wav", audio))
    kept, tables = tmp_path / "1/audio/files", tmp_path / "tables"
    kept.mkdir(parents=True)
    for frame in 0, 30000:
        (kept / f"a_recording-1_frame-{frame}.flac").touch()
    export(tmp_path / "1", tables, "audacity")
    write_wav(tables / "a_recording-1_frame-0.wav", audio[:30000])
    squeakd("analyze", "--segments", "--out", tmp_path / "2", tables)
    assert places(tmp_path / "2") == pytest.approx([1, 0.1, 0.12], abs=0.001)
