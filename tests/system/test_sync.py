"""Pulses, other instruments' clocks, and marks."""

import shlex
import shutil
import signal
import subprocess
from contextlib import closing

import numpy as np
import pytest
from harness import (
    RATE_HZ,
    ROOT,
    SQUEAKD,
    Client,
    blocks,
    chirps,
    hiss,
    read_csv,
    sql,
    squeakd,
    unix_s,
    until,
    write_wav,
)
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


@pytest.mark.parametrize("shift_s, marks", [(100, ["--marks=marks.csv"]), (0, [])])
def test_a_stored_clock_and_its_marks_are_replaced_only_by_force(folder, shift_s, marks):
    def stored():
        return [sql(folder / "out", f"SELECT * FROM {table}") for table in ("clocks", "marks")]

    command = "sync", "video", "--from=out"
    squeakd(*command, "--pulses=pulses.csv", "--marks=marks.csv", cwd=folder)
    before = stored()
    np.savetxt(folder / "other.csv", np.loadtxt(folder / "pulses.csv") + shift_s, "%.6f")
    again = *command, "--pulses=other.csv", *marks
    assert "another name" in squeakd(*again, cwd=folder, status=2).stderr
    assert stored() == before
    squeakd(*again, "--force", cwd=folder)
    assert stored() != before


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


@pytest.mark.parametrize("begins_in_a_pulse", [False, True])
@pytest.mark.parametrize("wiring", ["bit", "channel"])
def test_a_line_that_idles_high_has_its_pulses_where_it_falls(
    tmp_path, make_daemon, wiring, begins_in_a_pulse
):
    # So few pulses are still held back when the file ends.
    frames = FRAMES[:2] if begins_in_a_pulse else FRAMES
    audio = chirps(1 if begins_in_a_pulse else 5)
    is_high = pulse_track(len(audio), frames) == 0
    is_high[: 1000 * begins_in_a_pulse] = False
    if wiring == "bit":
        audio = (np.round(audio * 16384) * 2 + is_high) / 32768
        option, setting = "--sync-bit", "sync_bit = yes"
    else:
        audio = np.stack([audio, 0.4 * is_high], 1)
        option, setting = "--sync-channel=2", "sync_channel = 2"
    path = write_wav(tmp_path / "a.wav", audio)
    wanted = [[frame, frame + 2500] for frame in frames]

    def stored(folder):
        rows = sql(folder, "SELECT onset_s, offset_s FROM pulses")
        return (np.array(rows) * RATE_HZ).round().tolist()

    squeakd("analyze", option, "--out", tmp_path / "out", path)
    assert stored(tmp_path / "out") == wanted
    daemon = make_daemon(f"[cage a]\nfile = {path}\n{setting}").start()
    daemon.subscribe("pulse", after=0).take(len(frames), "pulse")
    assert stored(daemon.state) == wanted


def write_times(path, times_s, text=None):
    rows = [f"{time_s:.6f},{text or ''}\n" for time_s in times_s]
    path.write_text("time_s,text\n" + "".join(rows))


def clocks_and_marks(folder):
    marks = sql(folder, "SELECT recording, at_s, text FROM marks ORDER BY 1, 2")
    return sql(folder, "SELECT * FROM clocks"), marks


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    """Four analysed recordings of 64 s with a call each 0.5 s, and the times of their pulses."""
    folder, rate_hz, times = tmp_path_factory.mktemp("sessions"), 32000, []
    calls = chirps(64, 0.5, rate_hz, 3e3, 5e3)
    for number in range(1, 5):
        frames = np.cumsum(np.random.default_rng(number).integers(3200, 9600, 300))
        track = np.zeros(len(calls))
        track[frames[:, None] + np.arange(320)] = 0.5
        write_wav(folder / f"{number}.wav", np.stack([calls, track], 1), rate_hz)
        times.append(frames / rate_hz)
    files = sorted(folder.glob("*.wav"))
    squeakd("analyze", "--preset=finch", "--sync-channel=2", "--out", folder / "out", *files)
    return folder / "out", times


@pytest.fixture
def session_times(sessions, tmp_path):
    shutil.copytree(sessions[0], tmp_path / "out")
    return sessions[1]


def sync(folder, pulses_s, marks_s, *options, status=0):
    write_times(folder / "pulses.csv", pulses_s)
    write_times(folder / "marks.csv", marks_s, "tone")
    tables = "--pulses=pulses.csv", "--marks=marks.csv"
    return squeakd("sync", "video", "--from=out", *tables, *options, cwd=folder, status=status)


def test_a_table_touches_no_recording_but_its_own(tmp_path, session_times):
    for number, times_s in enumerate(session_times, 1):
        done = sync(tmp_path, 1000 * number + times_s, [1000 * number + 10 + number])
        assert done.stderr.count("are paired") == 1 and "jump" not in done.stderr
    before = clocks_and_marks(tmp_path / "out")
    assert before[1] == [(number, approx(10 + number), "tone") for number in range(1, 5)]
    for seed in range(10):
        unrelated_s = np.cumsum(np.random.default_rng(100 + seed).uniform(0.1, 0.3, 300))
        assert "not like those" in sync(tmp_path, unrelated_s, [10], status=2).stderr
    assert clocks_and_marks(tmp_path / "out") == before


@pytest.mark.parametrize(
    "jump_s, pause_s, placed_s",
    [(20, 0, [5, 25, 35, 55]), (-12, 0, [5, 55]), (-4, 4, [5, 25, 35, 55])],
)
def test_each_side_of_a_jump_is_fitted(tmp_path, session_times, jump_s, pause_s, placed_s):
    def reading_s(our_s):
        return theirs(our_s) + jump_s * (np.asarray(our_s) > 30)

    times_s = session_times[0]
    times_s = times_s[(times_s < 30) | (times_s > 30 + pause_s)]
    done = sync(tmp_path, reading_s(times_s), reading_s([5, 25, 30, 35, 55]))
    assert f"jumps or pauses, by {jump_s:+.4f} s" in done.stderr
    assert f"{5 - len(placed_s)} marks lie outside" in done.stderr
    assert [mark[1] for mark in clocks_and_marks(tmp_path / "out")[1]] == approx(placed_s, abs=1e-4)

    squeakd("export", "--from=out", "--format=csv", "--out=e", cwd=tmp_path)
    calls = [row for row in read_csv(tmp_path / "e/calls.csv") if row["recording"] == "1"]
    assert len(calls) > 100
    for call in calls:
        onset_s = float(call["onset_s"])
        if 30 < onset_s < 30 + pause_s:
            assert not call["video_onset_s"]
        elif call["video_onset_s"] or not 29 < onset_s < 31 + pause_s:
            assert float(call["video_onset_s"]) == approx(reading_s(onset_s), abs=1e-4)


def test_a_jump_too_near_the_end_to_fit_ends_the_clock(tmp_path, session_times):
    times_s = session_times[0]
    done = sync(tmp_path, theirs(times_s) + 20 * (times_s > times_s[-3]), theirs([5, 63]))
    assert "the pulses after" in done.stderr and "1 marks lie outside" in done.stderr
    assert sql(tmp_path / "out", "SELECT max(to_s) FROM clocks")[0][0] < times_s[-2]


def test_two_pulses_need_the_users_word(tmp_path, session_times):
    pulses_s = theirs(session_times[0][:2])
    assert "give --near" in sync(tmp_path, pulses_s, theirs([1]), status=2).stderr
    sync(tmp_path, pulses_s, theirs([1]), "--file=1.wav", f"--near={pulses_s[0]}")
    assert clocks_and_marks(tmp_path / "out")[1] == [(1, approx(1, abs=1e-4), "tone")]


def test_a_killed_sync_leaves_all_or_nothing(tmp_path, session_times, make_daemon):
    # One table fits two recordings, and their marks need many requests.
    pulses_s = np.concatenate([1000 + session_times[0], 2000 + session_times[1]])
    sync(tmp_path, pulses_s + 7, [1017, 2017])
    before = clocks_and_marks(tmp_path / "out")
    marks_s = np.linspace(1, 50, 6000)
    write_times(tmp_path / "pulses.csv", pulses_s)
    write_times(tmp_path / "marks.csv", [*(1000 + marks_s), *(2000 + marks_s)], "a long tone")
    command = [SQUEAKD, "sync", "video", "--from=out", "--pulses=pulses.csv", "--marks=marks.csv"]
    command.append("--force")
    tools, n_unchanged = make_daemon(""), 0
    for number in range(1, 100000, 60):
        tools.set_faults(kill_at_write=number)
        done = subprocess.run(command, env=tools.env, cwd=tmp_path, capture_output=True)
        after = clocks_and_marks(tmp_path / "out")
        if after != before:
            break
        assert done.returncode == -signal.SIGKILL
        n_unchanged += 1
    assert n_unchanged > 3 and len(after[1]) == 12000
    assert {text for _, _, text in after[1]} == {"a long tone"}


@pytest.fixture
def ended_daemon(make_daemon, folder):
    daemon = make_daemon(f"[cage a]\nfile = {folder}/a.wav\nchannel = 2\nsync_channel = 1")
    with daemon.start(can_hurry=True).hurried():
        daemon.subscribe("health").wait("health", cage="a", state="ended")
    return daemon


def test_a_sync_that_is_killed_while_a_daemon_saves_leaves_all(ended_daemon, folder):
    write_times(folder / "many.csv", theirs(np.linspace(1, 4, 20000)), "tone")
    tables = "--pulses", folder / "pulses.csv", "--marks", folder / "many.csv"
    ended_daemon.set_faults(sync_delay_ms=200)
    command = [SQUEAKD, "sync", "video", *tables, "--config", ended_daemon.config]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        until(lambda: sql(ended_daemon.state, "SELECT 1 FROM clocks"))
        process.kill()
    assert sql(ended_daemon.state, "SELECT count(*) FROM marks") == [(20000,)]


def test_parts_are_saved_only_when_the_last_has_come(ended_daemon):
    def ask(client, part=None, recording=1, **rows):
        numbers = {"part": part, "parts": 3} if part else {}
        kind = "set_clock" if "spans" in rows else "add_marks"
        reply = client.ask(kind, recording=recording, clock="video", **rows, **numbers)
        return reply.get("code", "ok")

    def stored():
        ended_daemon.ask("trials")
        clocks, marks = clocks_and_marks(ended_daemon.state)
        return [span[4] for span in clocks], [mark[2] for mark in marks]

    with closing(Client(ended_daemon.socket)) as client:
        assert ask(client, spans=[[0, 5, 100, 1]]) == ask(client, marks=[[1, "old"]]) == "ok"
        assert ask(client, 1, spans=[[0, 2, 200, 1]]) == ask(client, 2, marks=[[1, "lost"]]) == "ok"
    with closing(Client(ended_daemon.socket)) as client:
        assert ask(client, 3, marks=[[1, "of another connection"]]) == "bad_field"
        assert ask(client, 1, spans=[[0, 2, 200, 1]]) == "ok"
        assert ask(client, 2, marks=[[-1, "refused"]]) == "bad_field"
        assert ask(client, 3, marks=[[1, "after a refusal"]]) == "bad_field"
        assert ask(client, 1, spans=[[0, 2, 200, 1]]) == "ok"
        assert ask(client, 2, recording=9, marks=[[1, "of no recording"]]) == "ok"
        assert ask(client, 3, marks=[[1, "after that"]]) == "unknown_recording"
        assert ask(client, 1, spans=[[0, 2, 200, 1]]) == "ok"
        assert ask(client, 2, spans=[[3, 5, 300, 1]]) == "ok"
        assert stored() == ([100], ["old"])
        assert ask(client, 3, marks=[[1, "new"]]) == "ok"
        assert stored() == ([200, 300], ["new"])


@pytest.mark.long
def test_the_manuals_steps(folder):
    text = (ROOT / "docs/reference/sync.md").read_text()
    (folder / "marks.csv").write_text(*blocks(text, "csv"))
    write_wav(folder / "session.wav", np.stack([chirps(5), -pulse_track(5 * RATE_HZ, FRAMES)], 1))
    for line in blocks(text, "sh")[0].splitlines():
        squeakd(*shlex.split(line)[1:], cwd=folder)
    assert float(read_csv(folder / "tables/calls.csv")[0]["video_onset_s"]) == approx(
        1234.6, abs=0.002
    )
    assert len(read_csv(folder / "report/around_marks.csv")) == 40
