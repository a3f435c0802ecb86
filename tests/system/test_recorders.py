"""Files and tables as recorders and other tools leave them."""

import json
import os
import struct
import subprocess

import numpy as np
import pytest
from harness import (
    RATE_HZ,
    chirps,
    hiss,
    pcm16,
    read_csv,
    read_wav,
    sql,
    squeakd,
    write_labels,
    write_wav,
)
from recorders import audiomoth, chunk, comment, skipped, write_riff


@pytest.fixture(autouse=True)
def in_new_york(monkeypatch, tmp_path):
    monkeypatch.setenv("TZ", "EST5")
    monkeypatch.chdir(tmp_path)


SPLIT = comment("Split from 20120604_000000.WAV as file 2 of 9.")
EXPANDED = comment("Expanded from 20120604_000000T.WAV as file 2 of 9.")


def guano(timestamp):
    return chunk(b"guan", f"GUANO|Version: 1.0\nTimestamp: {timestamp}\n".encode())


def wamd(timestamp):
    return chunk(b"wamd", struct.pack("<HI", 5, len(timestamp)) + timestamp.encode())


def broadcast(when, since_midnight_s=0):
    fields = bytes(320) + when.encode() + struct.pack("<Q", round(since_midnight_s * RATE_HZ))
    return chunk(b"bext", fields.ljust(602, b"\0"))


def analyze(*arguments, status=0):
    done = squeakd("analyze", "--force", "--reset", "--out", "out", *arguments, status=status)
    return read_csv("out/calls.csv") if os.path.exists("out/calls.csv") else None, done.stderr


STARTS = {
    "20200101_000000.WAV": (audiomoth("-5"), "2023-03-02T03:00:00.1"),
    "india.wav": (audiomoth("+5:30"), "2023-03-01T16:30:00.1"),
    "west.wav": (audiomoth("-0:30"), "2023-03-01T22:30:00.1"),
    "bwf.wav": (broadcast("2012-06-0409:15:30"), "2012-06-04T14:15:30.1"),
    "fine.wav": (broadcast("2012:06:0409.15.30", 33330.5), "2012-06-04T14:15:30.6"),
    "edited.wav": (broadcast("2012-06-0409:15:30", 3600), "2012-06-04T14:15:30.1"),
    "bl26_20120604_091530_598.wav": (b"", "2012-06-04T14:15:30.1"),
    "T2012-06-04_09-15-30_0000001.wav": (b"", "2012-06-04T14:15:30.1"),
    "2012-06-04T09-15-30.250Z_recording-1.wav": (b"", "2012-06-04T09:15:30.35"),
    "20120604091530.wav": (broadcast("1970-01-0100:00:00"), "2012-06-04T14:15:30.1"),
    "20120604_000500.wav": (b"", "2012-06-04T05:05:00.1"),
    "2012-06-04 09-15-30 PM.wav": (b"", "2012-06-05T02:15:30.1"),
    "2012-06-04_12-15-30am_x.wav": (b"", "2012-06-04T05:15:30.1"),
    "20120604_091530_pmc.wav": (b"", "2012-06-04T14:15:30.1"),
    "20120604_091530_UTC.wav": (b"", "2012-06-04T09:15:30.1"),
    "20120604_091530 gmt+1.wav": (b"", "2012-06-04T08:15:30.1"),
    "reset_20120604_091530.wav": (broadcast("2000-01-0100:07:00"), "2012-06-04T14:15:30.1"),
    "blank_20120604_091530.wav": (broadcast("2012-06-0400:00:00", 3600), "2012-06-04T14:15:30.1"),
    "east.wav": (guano("2012-06-04 09:15:30+1:00"), "2012-06-04T08:15:30.1"),
    "newfoundland.wav": (wamd("2012-06-04 09:15:30-2:30"), "2012-06-04T11:45:30.1"),
    "noted_twice.wav": (
        guano("2012-06-04T09:15:30+0100") + wamd("2012-06-04 09:15:30"),
        "2012-06-04T08:15:30.1",
    ),
    "SM3_0+1_20120604$091530.wav": (b"", "2012-06-04T14:15:30.1"),
    "SM3__0__20120604$000017.wav": (b"", "2012-06-04T05:00:17.1"),
    "b7_41064.33330250_6_4_9_15_30.wav": (b"", "2012-06-04T14:15:30.35"),
    "b7_41274-61500_12_31_0_1_1.wav": (b"", "2012-12-31T05:01:01.6"),
    "b7_before_040612_0915.17.wav": (b"", "2012-06-04T14:15:00.1"),
    "b7_040612_091530.-17.cbin.wav": (b"", "2012-06-04T14:15:30.1"),
    "20120604_091530_538.WAV": (EXPANDED, "2012-06-04T14:15:30.638"),
    "site_20120604_000017_031.WAV": (EXPANDED, "2012-06-04T05:00:17.131"),
    "20120604_000030.WAV": (SPLIT, "2012-06-04T05:00:30.1"),
    "b7_41064.33330250_6_5_9_15_30.wav": (b"", None),
    "b7_41064.33330250_6_4_10_15_30.wav": (b"", None),
    "year_first_120604_091530.17.wav": (b"", None),
    "b7_310612_0915.17.wav": (b"", None),
    "no_such_zone.wav": (guano("2012-06-04 09:15:30+1:75"), None),
    "unset.wav": (audiomoth(date="01/01/1970"), None),
    "04-06-2012_09-15-30.wav": (b"", None),
    "20120604_0915.wav": (b"", None),
    "20120604_000017.wav": (b"", None),
    "20120230_091530.wav": (b"", None),
    "20120604_091530_copied_20200101_120000.wav": (b"", None),
}


def test_a_start_is_read_from_what_tells_it_and_is_otherwise_known_for_a_guess():
    for name, (header, _) in STARTS.items():
        write_riff(name, pcm16(chirps(0.2)), header)
    rows, log = analyze(*STARTS)
    sources = dict(sql("out", "SELECT source, start_from FROM recordings"))
    for row, (name, (_, time)) in zip(rows, STARTS.items(), strict=True):
        assert (sources[name] == "modified") == (time is None), name
        if time:
            assert float(row["time"][17:-1]) == pytest.approx(float(time[17:]), abs=0.002), name
            assert row["time"][:17] == time[:17], name
    assert "11 files have no start time" in log


@pytest.mark.parametrize(
    "name, header, is_lost",
    [
        ("20120604_091530.WAV", SPLIT, True),
        ("20120604_091530_538.WAV", EXPANDED, True),
        ("20120604_091530.WAV", guano("2012-06-04 09:15:30 CEST"), True),
        ("20120604_091530.WAV", SPLIT + guano("2012-06-04T09:15:30Z"), False),
        ("20120604_091530_UTC.WAV", SPLIT, False),
        ("20120604_091530.WAV", b"", False),
    ],
    ids=["split", "expanded", "unreadable", "kept in GUANO", "kept in the name", "never had one"],
)
def test_a_start_that_has_lost_its_zone_is_told_of(tmp_path, name, header, is_lost):
    write_riff(name, pcm16(chirps(0.2)), header)
    assert ("lost their time zone" in analyze(name)[1]) == is_lost
    (tmp_path / "sheet.csv").write_text(f"file,start\n{name},2012-06-04T09:15:30Z\n")
    assert "time zone" not in analyze("--metadata", "sheet.csv", name)[1]


@pytest.mark.parametrize(
    "start",
    [
        "2012-06-04 21:15:30",
        "2012-06-05T02:15:30Z",
        "2012/6/4 9:15:30 PM",
        "04.06.2012 21:15:30",
        "4 Jun 2012, 21:15:30",
        "2012-06-05 02:15:30 UTC",
        "20120604_211530",
    ],
)
def test_a_sheet_gives_the_start(tmp_path, start):
    write_riff("a.wav", pcm16(chirps(0.2)), audiomoth())
    (tmp_path / "sheet.csv").write_text(f"File;Start\na;{start}\n")
    [row], _ = analyze("--metadata", "sheet.csv", "a.wav")
    assert row["time"].startswith("2012-06-05T02:15:30.")


@pytest.mark.parametrize("start", ["06/04/2012 21:15", "2012-06-04", "21:15", "41064.88"])
def test_a_start_that_is_ambiguous_is_refused(tmp_path, start):
    write_wav("a.wav", chirps(0.2))
    (tmp_path / "sheet.csv").write_text(f"file,start\na,{start}\n")
    _, log = analyze("--metadata", "sheet.csv", "a.wav", status=2)
    assert f'line 2: the start "{start}"' in log


def test_nothing_is_chosen_or_grouped_by_a_time_that_is_a_guess(tmp_path):
    os.utime(write_wav("copied.wav", chirps(1)), (0, 1338819331))
    write_wav("20120605_091530.wav", chirps(1))
    (tmp_path / "sheet.csv").write_text("file,rig,phase\ncopied,x,dark\n20120605_091530,y,\n")
    analyze("--metadata", "sheet.csv", ".")

    def study(command, *arguments, status=0):
        return squeakd(command, "--from", "out", "--out", "r", "--force", *arguments, status=status)

    def days():
        return {row["day"] for row in read_csv("r/development.csv")}

    for arguments in (
        ["--by", "Hour"],
        ["--animal", "day"],
        ["--where", "day=2012-06-05"],
        ["--since", "2012-06-05"],
    ):
        message = study("report", *arguments, status=2).stderr
        assert "copied.wav" in message and "--trust-file-times" in message
    study("report", "--by", "day", "--where", "rig=y")
    study("report", "--by", "phase", "--lights", "07:00-19:00")
    assert days() == {"2012-06-05"}
    study("report", "--by", "day", "--trust-file-times")
    assert days() == {"2012-06-04", "2012-06-05"}
    study("export", "--format", "csv", "--lights", "07:00-19:00")
    assert {(row["hour"], row["phase"]) for row in read_csv("r/calls.csv")} == {
        ("09", "light"),
        ("", "dark"),
    }


@pytest.mark.parametrize(
    "name, header", [("renamed.wav", audiomoth()), ("220000T.WAV", b"")], ids=["comment", "name"]
)
@pytest.mark.parametrize("options", [[], ["--segments"]])
def test_silence_that_an_audiomoth_skipped_keeps_its_time(tmp_path, name, header, options):
    second = pcm16(chirps(1, 0.5))
    write_riff(name, skipped(125) + second + skipped(62500) + second + skipped(7), header)
    onsets_s = [0.228, 0.728, 65.228, 65.728]
    table = "".join(f"{onset_s}\t{onset_s + 0.04}\n" for onset_s in onsets_s)
    (tmp_path / name).with_suffix(".txt").write_text(table)
    rows, log = analyze(name, *options)
    assert [float(row["onset_s"]) for row in rows] == pytest.approx(onsets_s, abs=0.002)
    assert [float(row["mean_hz"]) for row in rows] == pytest.approx([65e3] * 4, rel=0.02)
    assert sql("out", "SELECT round(total(to_s - from_s), 6) FROM listening") == [(2,)]
    assert sql("out", "SELECT DISTINCT reason FROM gaps") == [("skipped",)]
    assert "64.1 s" in log and "overrun" not in log and "silent" not in log
    (tmp_path / name).with_suffix(".txt").write_text("1.2\t1.24\n")
    assert "where the recorder skipped" in analyze(name, "--segments", status=1)[1]


@pytest.mark.parametrize(
    "option", ["", "--force-rf64-format", "--force-aiff-format", "--force-wave64-format"]
)
def test_a_file_that_is_shorter_than_its_header_is_named(chirp_file, option):
    packed = subprocess.check_output(["flac", "-sc", "--lax", chirp_file])
    whole = subprocess.check_output(["flac", "-sdc", *option.split(), "-"], input=packed)
    for n_bytes, n_calls, status in (len(whole), 10, 0), (len(whole) // 2, 5, 1):
        with open(str(n_bytes), "wb") as file:
            file.write(whole[:n_bytes])
        done = squeakd("analyze", "--out", f"out{status}", n_bytes, status=status)
        assert len(read_csv(f"out{status}/calls.csv")) == n_calls
        assert ("cut short" in done.stderr) == bool(status)
    report = squeakd("report", "--from", "out1", "--out", "report")
    assert "could not read 1 of the files" in report.stderr


@pytest.mark.parametrize(
    "scale, gain", [(60, 1), (2**15, 2**-15), (2**23, 2**-23), (2**31, 2**-31)]
)
def test_float_samples_above_1_are_not_clipped(scale, gain):
    write_riff("plain.wav", chirps(1).astype("<f4").tobytes(), is_float=True)
    write_riff("big.wav", (scale * chirps(1)).astype("<f4").tobytes(), is_float=True)
    rows, _ = analyze("plain.wav", "big.wav")
    assert [row["clipped"] for row in rows] == ["0"] * 10
    assert not sql("out", "SELECT * FROM gaps")
    louder_db = float(rows[5]["peak_dbfs"]) - float(rows[0]["peak_dbfs"])
    assert louder_db == pytest.approx(20 * np.log10(scale * gain), abs=0.11)
    plain, big = (read_wav(f"out/clips/0/{rows[i]['call']}.wav") for i in (1, 6))
    assert np.corrcoef(plain, big)[0, 1] > 0.9999


def test_float_samples_that_were_cut_off_at_1_are_clipped():
    write_riff("a.wav", np.clip(30 * chirps(1), -1, 1).astype("<f4").tobytes(), is_float=True)
    assert {row["clipped"] for row in analyze("a.wav")[0]} == {"1"}


def test_what_may_be_audio_and_is_passed_over_is_named(tmp_path):
    write_wav("a.wav", chirps(0.2))
    for name in "b.wac", "c.WAC", "d.mp3", "b.cbin.not.mat", "b.rec", "b.tmp", "notes.txt":
        (tmp_path / name).touch()
    for _ in range(2):
        lines = [line for line in analyze(".")[1].splitlines() if "passed over" in line]
        assert len(lines) == 2 and "b.wac and 1 more" in lines[0] and "d.mp3:" in lines[1]


def score(*arguments, status=0):
    done = squeakd("score", "--json", *arguments, status=status)
    return done.stderr if status else json.loads(done.stdout)


@pytest.mark.parametrize("channel, wanted", [("-1", "1"), ("0", "1"), ("1", "2"), ("1.0", "2")])
def test_tables_of_das(tmp_path, channel, wanted):
    write_wav("a.wav", np.stack([chirps(0.2)] * 2, axis=1))
    (tmp_path / "a_annotations.csv").write_text(
        "name,start_seconds,stop_seconds,channel\n"
        f"usv,0.1,0.14,{channel}\npulse,0.05,0.05,-1\nunused,,,-1\nother,NaN,nan,\n"
        "unused_segment,,0.0,-1\n"
    )
    rows, log = analyze("--segments", "a.wav")
    assert [(row["onset_s"], row["channel"]) for row in rows] == [("0.1", wanted)]
    assert "1 of its rows are left out" in log and score("out")["f1"] == 1


def deepsqueak(*rows):
    lines = [f"C:\\Detections\\{name} 2026-01-05  7_30 PM.mat,1,USV,{rest}" for name, rest in rows]
    return "\n".join(["File,ID,Label,Accepted,Begin Time (s),End Time (s)", *lines])


TABLES = {
    "a 2026-01-05  7_30 PM_Stats.csv": deepsqueak(("a", "TRUE,0.1,0.14"), ("a", "FALSE,0.2,0.24")),
    "a.csv": deepsqueak(("a", "0,0.02,0.04"), ("a", "1,0.1,0.14")),
    "a.txt": "#\tlabel\tduration\tstart time\tend time\t\r\n1\tUSV\t0,04\t0,1000\t0,1400\t\r\n",
    "a.CSV": "Start time;2026-01-05 19:00\nLabel;Start Time;End Time\nUSV;0,1;0,14\n",
    "a.labels.txt": "0.05\t0.05\tstart time\n0.1\t0.14\tUSV\n",
}


@pytest.mark.parametrize("name", TABLES)
def test_tables_of_deepsqueak_and_avisoft(tmp_path, name):
    write_wav("a.wav", chirps(0.3))
    (tmp_path / name).write_text(TABLES[name])
    rows, _ = analyze("--segments", "a.wav")
    assert [(row["onset_s"], row["offset_s"], row["name"]) for row in rows] == [
        ("0.1", "0.14", "USV")
    ]
    analyze("a.wav")
    assert score("out")["f1"] == score("out", ".")["f1"] == 1


def test_a_table_that_deepsqueak_has_merged_gives_each_file_its_calls(tmp_path):
    analyze(*(write_wav(f"{name}.wav", chirps(0.2)) for name in "ab"))
    rows = ("a", "1,0.1,0.14"), ("b", "1,0.1,0.14"), ("b", "0,0.16,0.18")
    (tmp_path / "merged_Stats.csv").write_text(deepsqueak(*rows))
    scores = score("out", "merged_Stats.csv")
    assert (scores["reference"], scores["f1"]) == (2, 1)


@pytest.mark.parametrize(
    "table, message",
    [
        (deepsqueak(("a", "maybe,0.1,0.14")), 'line 2: Accepted is "maybe"'),
        (deepsqueak(("a", ",0.1,0.14")), 'line 2: Accepted is ""'),
        ("start time,end time\n19:00:00.1,19:00:00.14", "line 2: expected a number"),
        ("name,start_seconds,stop_seconds\nusv,,0.14", "line 2: expected a number"),
        ("start time,duration\n0.1,0.04", "no column offset_s, or end time"),
    ],
)
def test_a_table_that_leaves_its_calls_in_doubt_is_refused(tmp_path, table, message):
    write_wav("a.wav", chirps(0.2))
    (tmp_path / "a.csv").write_text(table)
    assert message in analyze("--segments", "a.wav", status=1)[1]


def test_a_selection_counts_once_in_however_many_of_ravens_views_it_is(tmp_path):
    write_wav("a.wav", chirps(0.6))
    views = {0.1: ["Waveform 1", "Spectrogram 1"], 0.3: ["Spectrogram 1", "Spectrogram 2"]}
    lines = [f"{view}\t{at_s}\t{at_s + 0.04}\n" for at_s in views for view in views[at_s]]
    header = "View\tBegin Time (s)\tEnd Time (s)\n"
    (tmp_path / "a.selections.txt").write_text(header + "".join(lines))
    assert [row["onset_s"] for row in analyze("--segments", "a.wav")[0]] == ["0.1", "0.3"]


def test_other_csv_files_are_not_taken_for_annotations(tmp_path):
    analyze(*(write_wav(f"{name}.wav", chirps(0.4)) for name in "abc"))
    write_labels("a.wav", [(0.1, 0.14, "")])
    (tmp_path / "a.csv").write_text("onset_s,offset_s\n0.2,0.24\n")
    (tmp_path / "b.csv").write_text("second,celsius\n0,21.5\n")
    for folders in [], ["."]:
        done = squeakd("score", "--json", "out", *folders)
        scores = json.loads(done.stdout)
        assert (scores["reference"], scores["found"], scores["recall"]) == (1, 2, 1)
        assert "b.csv: not a table" in done.stderr and "2 of 3 recordings" in done.stderr


def test_a_recorders_notes_and_another_working_folder_do_not_stop_score(tmp_path):
    (tmp_path / "card").mkdir()
    write_labels(write_wav(tmp_path / "card/a.wav", chirps(0.2)), [(0.1, 0.14, "")])
    (tmp_path / "card/CONFIG.TXT").write_text("Device ID : 0000\nGain : Medium\n")
    analyze("card")
    for arguments, folder in (["out", "card"], tmp_path), ([tmp_path / "out"], "/"):
        assert json.loads(squeakd("score", "--json", *arguments, cwd=folder).stdout)["f1"] == 1


def test_a_point_label_of_audacity_is_left_out(tmp_path):
    write_wav("a.wav", chirps(0.2))
    (tmp_path / "a.txt").write_text("0.05\t0.05\tdoor\n0.1\t0.14\tusv\n")
    analyze("a.wav")
    assert score("out")["f1"] == 1


def test_a_table_in_milliseconds_or_of_another_recording_is_refused(tmp_path):
    write_wav("a.wav", chirps(0.2))
    analyze("a.wav")
    (tmp_path / "a.labels.csv").write_text("onset_s,offset_s\n100,140\n")
    for run in "out", "out/calls.csv":
        assert "are the times in seconds" in score(run, status=1)
    (tmp_path / "a.labels.csv").write_text("onset_s,offset_s\n0.1,0.14\n3,3.04\n")
    assert "beyond the recording's 0.2 s" in score("out", status=1)


@pytest.mark.parametrize("column, folder", [("Begin File", ""), ("Begin Path", "C:\\rig\\")])
def test_one_raven_table_for_several_files(tmp_path, column, folder):
    for name in "abc":
        write_wav(f"{name}.wav", chirps(0.4) if name != "a" else hiss(0.4))
    lines = [f"Selection\tBegin Time (s)\tEnd Time (s)\t{column}\tFile Offset (s)"] + [
        f"1\t{begin_s}\t{begin_s + 0.04}\t{folder}{name}.WAV\t{in_file_s}"
        for name, begin_s, in_file_s in (("b", 0.5, 0.1), ("b", 0.7, 0.3), ("c", 0.9, 0.1))
    ]
    table = tmp_path / "a.Table.1.selections.txt"
    table.write_text("\n".join(lines))
    rows, _ = analyze("--segments", ".")
    found = [(row["file"], row["onset_s"]) for row in rows]
    assert found == [("./b.wav", "0.1"), ("./b.wav", "0.3"), ("./c.wav", "0.1")]
    analyze("--reset", ".")
    beside = score("out")
    assert (beside["reference"], beside["found"], beside["recall"]) == (3, 4, 1)
    assert score("out", table.rename("all.txt")) == beside
    table.write_text("\n".join(line.rsplit("\t", 1)[0] for line in lines))
    assert "File Offset" in score("out", status=1)


@pytest.mark.parametrize("n_rows, duration_s", [(1001, 0.001), (9, 1)])
def test_far_more_segments_than_a_recording_can_hold_are_refused(tmp_path, n_rows, duration_s):
    write_wav("a.wav", hiss(2))
    (tmp_path / "a.labels.csv").write_text("onset_s,offset_s\n" + f"0,{duration_s}\n" * n_rows)
    assert "the limits are 500 calls a second" in analyze("--segments", "a.wav", status=1)[1]


def test_a_dictionary_of_too_many_values_is_refused_before_it_is_parsed(tmp_path, chirp_file):
    (tmp_path / "big.json").write_text("[" + "0," * 8_000_000 + "0]")
    assert "at most 170508 values" in analyze("--dictionary", "big.json", chirp_file, status=2)[1]


def test_exports_suit_das_and_deepsqueak_and_name_no_folder(tmp_path):
    (tmp_path / "private").mkdir()
    analyze(write_wav(tmp_path / "private/a.wav", chirps(0.4, low_hz=60e3, high_hz=60e3)))
    for name in "das", "mupet":
        squeakd("export", "--from", "out", "--out", name, "--format", name, "--clips")
    assert {row["name"][:5] for row in read_csv("das/a_annotations.csv")} == {"type_"}
    for row in read_csv("mupet/a.csv"):
        low, high = (float(row[f"{end} frequency (kHz)"]) for end in ("minimum", "maximum"))
        assert low < 60 < high and float(row["frequency bandwidth (kHz)"]) >= 1
    clip = (tmp_path / "das/clips/0/1.wav").read_bytes()
    assert b"Original Filename: a.wav\n" in clip and b"private" not in clip
