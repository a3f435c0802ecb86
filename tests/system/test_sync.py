"""Pulses, other instruments' clocks, and marks."""

import shlex
import shutil

import numpy as np
import pytest
from harness import RATE_HZ, ROOT, blocks, chirps, hiss, read_csv, sql, squeakd, unix_s, write_wav
from pytest import approx

FRAMES = 40000 + np.cumsum(np.random.default_rng(1).integers(30000, 90000, 14))


def pulse_track(n_frames, frames, droop=1.0):
    track = np.zeros(n_frames)
    for frame in frames:
        track[frame : frame + 2500] += 0.4 * droop ** np.arange(2500)
        track[frame + 2500 : frame + 12500] += 0.4 * (droop**2500 - 1) * droop ** np.arange(10000)
    return track


def theirs(our_s):
    return 1234.5 + np.asarray(our_s) * (1 + 100e-6)


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sync")
    calls = chirps(5, period_s=1)
    write_wav(
        folder / "a.wav", np.stack([pulse_track(len(calls), FRAMES, 0.9995) + hiss(5), calls], 1)
    )
    squeakd("analyze", "--sync-channel=1", "--out=out", "a.wav", cwd=folder)
    times = np.delete(theirs(FRAMES / RATE_HZ), [0, 5])
    (folder / "pulses.csv").write_text("".join(f"{time:.6f}\n" for time in times))
    marks = "".join(f"{time:.6f};=tone\r\n".replace(".", ",") for time in theirs([1, 2, 3, 90]))
    (folder / "marks.csv").write_text(f"My video\r\nTime (s);Event\r\n\r\n{marks}")
    return folder


@pytest.fixture
def folder(analysed, tmp_path):
    return shutil.copytree(analysed, tmp_path / "copy")


def test_pulses_are_exact_to_the_sample_though_they_droop(analysed):
    pulses = np.array(sql(analysed / "out", "SELECT onset_s, offset_s FROM pulses")) * RATE_HZ
    assert pulses.round().tolist() == [[frame, frame + 2500] for frame in FRAMES]
    assert sql(analysed / "out", "SELECT channel FROM recordings") == [(2,)]


def test_pulses_in_the_lowest_bit(tmp_path):
    samples = np.round(chirps(5) * 16384) * 2
    write_wav(tmp_path / "a.wav", (samples + (pulse_track(len(samples), FRAMES) > 0)) / 32768)
    write_wav(tmp_path / "plain.wav", chirps(2))
    done = squeakd("analyze", "--sync-bit", "--out=out", "a.wav", "plain.wav", cwd=tmp_path)
    frames = "SELECT json ->> 'frame' FROM events WHERE type = 'pulse' AND json ->> 'recording' = 1"
    assert [frame for (frame,) in sql(tmp_path / "out", frames)] == list(FRAMES)
    assert "plain.wav: the sync input changes over a thousand times" in done.stderr
    assert len(read_csv(tmp_path / "out/calls.csv")) == 35


def test_marks_and_calls_cross_between_the_clocks(folder):
    for _ in range(2):
        done = squeakd(
            "sync", "video", "--from=out", "--pulses=pulses.csv", "--marks=marks.csv", cwd=folder
        )
    assert "12 of the 12 pulses" in done.stderr and "1 marks lie outside" in done.stderr
    squeakd("export", "--from=out", "--format=csv", "--out=e", cwd=folder)
    assert [float(row["at_s"]) for row in read_csv(folder / "e/marks.csv")] == approx(
        [1, 2, 3], abs=1e-5
    )
    calls = read_csv(folder / "e/calls.csv")
    assert [float(row["video_onset_s"]) for row in calls] == approx(
        theirs([float(row["onset_s"]) for row in calls]), abs=1e-5
    )

    squeakd("report", "--from=out", "--around==TONE", "--window=0.8", "--out=r", cwd=folder)
    rates = {
        float(row["after_s"]): float(row["mean"]) for row in read_csv(folder / "r/around_marks.csv")
    }
    assert len(rates) == 40 and {after: rate for after, rate in rates.items() if rate} == approx(
        {0.1: 60 / 0.04}
    )
    assert (
        "they say =tone"
        in squeakd("report", "--from=out", "--around=x", "--out=x", cwd=folder, status=2).stderr
    )


@pytest.mark.parametrize(
    "text, message",
    [
        ("1\n2.7\n3.1\n9\n11.5\n12\n19\n", "not like those of any recording"),
        ("frame,when\n1,2\n", "in a column time_s"),
        ("time_s\n1\nsoon\n", "line 3"),
        ("time_s\n", "no times"),
    ],
)
def test_a_wrong_table_changes_nothing(folder, text, message):
    (folder / "wrong.csv").write_text(text)
    assert (
        message
        in squeakd("sync", "video", "--from=out", "--pulses=wrong.csv", cwd=folder, status=2).stderr
    )
    assert not sql(folder / "out", "SELECT * FROM clocks")


def test_a_daemon_sends_pulses_and_takes_marks_of_any_time(make_daemon, folder, validate):
    daemon = make_daemon(
        f"[cage a]\nfile = {folder}/a.wav\nchannel = 2\nsync_channel = 1\n[cage b]\nsimulate = 1"
    ).start()
    client = daemon.subscribe("pulse", "call", "health", after=0)
    pulses = client.take(len(FRAMES), "pulse")
    validate(pulses[0])
    assert [pulse["frame"] for pulse in pulses] == list(FRAMES)
    client.wait("health", cage="a", state="ended")
    daemon.command(
        "sync", "video", "--pulses", folder / "pulses.csv", "--marks", folder / "marks.csv"
    )
    start_s = unix_s(pulses[0]["time"]) - pulses[0]["onset_s"]
    assert [unix_s(mark["time"]) - start_s for mark in daemon.ask("trials")["marks"]] == approx(
        [1, 2, 3], abs=0.01
    )

    time = client.all("call", cage="a")[1]["time"]
    daemon.command("trial", "mark", "a,b", "door", "--time", time)
    assert [(mark["cage"], mark["time"]) for mark in daemon.ask("trials")["marks"][3:]] == [
        ("a", time),
        ("b", time),
    ]
    assert daemon.ask("mark", cages=["a", "nobody"], text="x")["code"] == "unknown_cage"
    assert (
        daemon.ask("set_clock", recording=1, clock="x", spans=[[1, 0, 0, 1]])["code"] == "bad_field"
    )
    daemon.command(
        "report", "--around=door", "--window=0.5", "--where=cage=a", "--out", folder / "r"
    )
    [peak] = [row for row in read_csv(folder / "r/around_marks.csv") if float(row["mean"])]
    assert abs(float(peak["after_s"])) < 0.02


@pytest.mark.long
def test_the_manuals_steps(folder):
    text = (ROOT / "docs/sync.md").read_text()
    (folder / "marks.csv").write_text(*blocks(text, "csv"))
    write_wav(folder / "session.wav", np.stack([chirps(5), -pulse_track(5 * RATE_HZ, FRAMES)], 1))
    for line in blocks(text, "sh")[0].splitlines():
        squeakd(*shlex.split(line)[1:], cwd=folder)
    assert float(read_csv(folder / "tables/calls.csv")[0]["video_onset_s"]) == approx(
        1234.6, abs=0.002
    )
    assert len(read_csv(folder / "report/around_marks.csv")) == 40
