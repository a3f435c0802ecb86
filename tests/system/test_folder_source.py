"""A cage whose source is a folder, which the tests fill as recorders do."""

import os
import shutil
import struct
import time
from datetime import datetime, timezone

import numpy as np
import pytest
from harness import (
    RATE_HZ,
    change_store,
    chirps,
    hiss,
    pcm16,
    read_wav,
    settings,
    simulate,
    sql,
    squeakd,
    unix_s,
    until,
    write_wav,
)
from recorders import audiomoth, skipped, write_riff

START_S = unix_s("2026-01-05T19:00:00Z")
QUIET = "[dictionary]\nenabled = no\n[map]\nenabled = no\n"
SETTLE_S = 0.05
CALLS = "SELECT onset_s, offset_s FROM labelled_calls WHERE NOT rejected AND cage = ? ORDER BY 1"


def name_at(at_s, start_s=START_S):
    return datetime.fromtimestamp(start_s + at_s, timezone.utc).strftime("%Y%m%d_%H%M%S.wav")


def audio(seconds, seed):
    """Five calls a second, in noise that no other seed has."""
    return chirps(seconds) + hiss(seconds, seed=100 + seed)


def put(folder, at_s, seconds=1, samples=None, name=None, **options):
    """The file appears whole, as when a recorder renames it."""
    folder.mkdir(parents=True, exist_ok=True)
    samples = audio(seconds, at_s) if samples is None else samples
    path = write_wav(folder / "recording.tmp", samples, **options)
    return path.rename(folder / (name or name_at(at_s)))


def section(folder, keys="", name="a", settle_s=SETTLE_S):
    return f"[cage {name}]\nfolder = {folder}\nsettle_s = {settle_s}\n{keys}\n"


@pytest.fixture
def share(tmp_path):
    (tmp_path / "share").mkdir()
    return tmp_path / "share"


@pytest.fixture
def listen(make_daemon):
    return lambda config: make_daemon(QUIET + config, env={"TZ": "UTC"})


def one(daemon, query, *values):
    return sql(daemon.state, query, *values)[0][0]


def has_taken(daemon, path, cage="a"):
    query = """SELECT 1 FROM folder_files JOIN folder_recordings USING (recording)
               WHERE cage = ? AND path = ? AND bytes = ? AND modified_ns = ? AND is_done"""
    status = path.stat()
    return sql(daemon.state, query, cage, str(path), status.st_size, status.st_mtime_ns)


def wait_for(daemon, *paths, cage="a"):
    for path in paths:
        until(lambda: has_taken(daemon, path, cage))


def spans(daemon, table, columns="", start_s=START_S):
    query = f"SELECT round(from_time - ?1, 2), round(to_time - ?1, 2){columns} FROM {table}"
    return sql(daemon.state, f"{query} WHERE to_time > from_time ORDER BY 1", start_s)


def gaps(daemon, **options):
    return spans(daemon, "gaps", ", reason", **options)


def health(daemon, state, detail="", cage="a"):
    def find():
        cages = daemon.ask("status")["cages"]
        return [
            found
            for found in cages
            if (found["cage"], found["state"]) == (cage, state)
            and detail in found.get("detail", "")
        ]

    return until(find)[0]


def contents(folder):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*.wav")}


def test_files_are_recordings_at_their_own_times_with_gaps_between(listen, share, validate):
    first = [put(share / "2026-01-05", 0, 2), put(share / "2026-01-05", 2)]
    put(share / "$RECYCLE.BIN", 50)
    put(share, 51, name="~" + name_at(51))
    (share / "notes.txt").write_text("no sound")
    daemon = listen(section(share)).start()
    client = daemon.subscribe("gap")
    wait_for(daemon, *first)
    later = put(share / "2026-01-06", 10)
    before = contents(share)
    wait_for(daemon, later)

    times = [time - START_S for time, in sql(daemon.state, "SELECT time FROM labelled_calls")]
    expected = [*np.arange(0.1, 3, 0.2), *np.arange(10.1, 11, 0.2)]
    assert times == pytest.approx(expected, abs=0.003)
    assert spans(daemon, "listening") == [(0, 2), (2, 3), (10, 11)]
    assert gaps(daemon) == [(3, 10, "between_files")]
    validate({k: v for k, v in client.wait("gap").items() if k != "arrived_s"})
    status = health(daemon, "ok")
    assert (status["calls"], status["listened_s"]) == (20, 4)
    assert status["coverage"] == pytest.approx(4 / 11, abs=0.01)

    rows = sql(daemon.state, "SELECT recording, path, start_from, length_s FROM recordings")
    assert [row[1:] for row in rows] == [
        (str(path), "name", length_s) for path, length_s in zip([*first, later], [2, 1, 1])
    ]
    reply = daemon.ask("correct", action="add", recording=rows[2][0], from_s=0.2, to_s=0.25)
    assert reply["type"] == "ok", reply
    daemon.command("report", "--out", daemon.folder / "report")
    daemon.stop()
    assert contents(share) == before


def test_the_time_down_is_no_gap_and_a_late_file_fills_one(listen, share):
    daemon = listen(section(share)).start()
    wait_for(daemon, put(share, 10))
    daemon.stop()
    paths = [put(share, 11), put(share, 30)]
    wait_for(daemon.start(), *paths)
    assert gaps(daemon) == [(12, 30, "between_files")]
    for at_s in 20, 12, 29, 5:
        wait_for(daemon, put(share, at_s))
    assert [gap[:2] for gap in gaps(daemon)] == [(6, 10), (13, 20), (21, 29)]
    assert one(daemon, "SELECT count(*) FROM labelled_calls WHERE NOT rejected") == 35


def test_a_file_counts_once_however_it_is_renamed_copied_or_touched(listen, share):
    daemon = listen(section(share)).start()
    path = put(share, 0)
    wait_for(daemon, path)
    (share / "old").mkdir()
    path = path.rename(share / "old" / "renamed.wav")
    wait_for(daemon, path)
    assert sql(daemon.state, "SELECT path FROM recordings") == [(str(path),)]
    wait_for(daemon, shutil.copy(path, share / "renamed.wav"))
    os.utime(path, (1e9, 1e9))
    wait_for(daemon, path)

    # The share comes back with other inodes and times, while the daemon is down.
    daemon.stop()
    shutil.copytree(share.rename(share.with_name("away")), share, copy_function=shutil.copy)
    wait_for(daemon.start(), path, share / "renamed.wav")
    assert one(daemon, "SELECT count(*) FROM recordings") == 1
    assert one(daemon, "SELECT count(*) FROM calls") == 5


def test_a_name_that_is_used_again_is_a_new_file_but_an_edited_file_is_not(listen, share):
    daemon = listen(section(share)).start()
    for seed in 1, 2:
        path = put(share, seed, name="latest.wav")
        os.utime(path, (START_S + 100 * seed,) * 2)
        wait_for(daemon, path)
    query = "SELECT DISTINCT time, round(guessed_time - onset_s - ?, 2) FROM labelled_calls"
    assert sql(daemon.state, query, START_S) == [(None, 99), (None, 199)]
    assert daemon.log().count("tells no start time") == 1

    wait_for(daemon, put(share, 300))
    wait_for(daemon, put(share, 300, samples=2 * audio(1, 300)))
    assert "has been changed since it was taken" in daemon.log()
    assert one(daemon, "SELECT count(*) FROM calls") == 15


def header(n_bytes):
    form = struct.pack("<IHHIIHH", 16, 1, 1, RATE_HZ, 2 * RATE_HZ, 2, 16)
    lengths = [struct.pack("<I", n) for n in (n_bytes and n_bytes + 36, n_bytes)]
    return b"RIFF" + lengths[0] + b"WAVEfmt " + form + b"data" + lengths[1]


def write_part(path, data, n_bytes, style):
    """Leaves the file as a recorder of this style has it after so many bytes of audio."""
    is_last = n_bytes == len(data)
    claimed = {"header last": n_bytes * is_last, "header kept up": n_bytes}.get(style, len(data))
    padding = bytes(len(data) - n_bytes) if style == "preallocated" else b""
    with open(os.open(path, os.O_WRONLY | os.O_CREAT), "wb") as file:
        file.write(header(claimed) + data[:n_bytes] + padding)


@pytest.mark.parametrize("style", ["header last", "header first", "preallocated"])
def test_a_file_that_looks_unfinished_waits_while_later_ones_are_taken(listen, share, style):
    data, path = pcm16(audio(2, 0)), share / name_at(0)
    write_part(path, data, len(data) // 2, style)
    later = put(share, 5)
    daemon = listen(section(share, settle_s=0.5)).start()
    wait_for(daemon, later)
    assert one(daemon, "SELECT count(*) FROM recordings") == 1
    write_part(path, data, len(data), style)
    wait_for(daemon, path)
    assert spans(daemon, "listening") == [(0, 2), (5, 6)]
    assert one(daemon, "SELECT count(*) FROM calls") == 15


@pytest.mark.parametrize("style", ["header last", "header kept up", "preallocated"])
def test_a_file_that_goes_on_after_it_was_taken_stays_one_recording(listen, share, style):
    data, path = pcm16(audio(4, 0)), share / name_at(0)
    daemon = listen(section(share, settle_s=0.02)).start()
    for seconds in 1.12, 4:  # The first part ends within a call.
        write_part(path, data, 2 * round(seconds * RATE_HZ), style)
        wait_for(daemon, path)
    onsets_s = [onset_s for onset_s, _ in sql(daemon.state, CALLS, "a")]
    assert onsets_s == pytest.approx(np.arange(0.1, 4, 0.2), abs=0.003)
    assert sql(daemon.state, "SELECT length_s FROM recordings") == [(4,)]
    assert (spans(daemon, "listening"), gaps(daemon)) == ([(0, 4)], [])


@pytest.fixture(scope="module")
def long_file(tmp_path_factory):
    """Forty seconds of calls with two of a dead microphone, and what analyze finds in them."""
    folder = tmp_path_factory.mktemp("long")
    samples = read_wav(simulate(folder / "mouse.wav", 40, vocal_share=0.4))
    samples[3 * RATE_HZ : 5 * RATE_HZ] = 0
    path = write_wav(folder / name_at(0), samples)
    squeakd("analyze", path, "--out", folder / "out", *settings(dictionary__enabled="no"))
    return path, sql(folder / "out", CALLS, "files")


def catch_in_the_middle(daemon, after_s):
    """A file waits for the store, so a slow disk holds it in the middle."""
    daemon.set_faults(sync_delay_ms=300)
    until(lambda: sql(daemon.state, "SELECT 1 FROM calls WHERE onset_s > ?", after_s))


def assert_whole(daemon, path, expected):
    daemon.set_faults()
    # Under ThreadSanitizer the file takes half a minute, even on an idle computer.
    until(lambda: has_taken(daemon, path), patience_s=120)
    daemon.stop()
    assert sql(daemon.state, CALLS, "a") == expected
    assert one(daemon, "SELECT total(to_s - from_s) FROM listening") == pytest.approx(38, abs=0.1)
    assert [(round(a), round(b), reason) for a, b, reason in gaps(daemon)] == [(3, 5, "dead")]
    clips = {int(clip.stem) for clip in daemon.state.glob("clips/*/*.wav")}
    assert clips >= {call for call, in sql(daemon.state, "SELECT call FROM calls")}


def start_on(listen, share, long_file, keys=""):
    daemon = listen(section(share, keys)).start()
    daemon.set_faults(sync_delay_ms=300)
    os.link(long_file[0], share / long_file[0].name)
    return daemon, share / long_file[0].name


@pytest.mark.parametrize("how", ["kill", pytest.param("stop", marks=pytest.mark.long)])
def test_no_call_is_lost_or_doubled_if_the_daemon_ends_within_a_file(listen, share, long_file, how):
    daemon, path = start_on(listen, share, long_file)
    catch_in_the_middle(daemon, 6)
    getattr(daemon, how)()
    assert not has_taken(daemon, path)
    shutil.rmtree(daemon.state / "clips")  # A kill loses those that were still waiting.
    daemon.set_faults()
    path = path.rename(share / "renamed.wav")
    assert_whole(daemon.start(), path, long_file[1])
    assert one(daemon, "SELECT count(*) FROM recordings") == 1


@pytest.mark.threads
def test_a_reload_with_other_settings_gives_the_rest_of_a_file_a_recording(
    listen, share, long_file
):
    # With so long a margin, some clips are sure to be still waiting for theirs at the reload.
    margin = "[audio]\nmargin_ms = 1000"
    daemon, path = start_on(listen, share, long_file, margin)
    catch_in_the_middle(daemon, 6)
    daemon.reload(QUIET + section(share, f"room = upstairs\n{margin}"))
    until(lambda: one(daemon, "SELECT count(*) FROM recordings") == 2)
    assert_whole(daemon, path, long_file[1])


def test_a_file_that_breaks_off_while_it_is_read_is_taken_up_again(listen, share, long_file):
    daemon = listen(section(share)).start()
    daemon.set_faults(sync_delay_ms=300)
    path = shutil.copy(long_file[0], share / "copy.tmp").rename(share / name_at(0))
    catch_in_the_middle(daemon, 6)
    os.truncate(path, 0)
    until(lambda: "broke off" in daemon.log())
    shutil.copy(long_file[0], share / "copy.tmp").rename(path)
    assert_whole(daemon, path, long_file[1])


@pytest.mark.threads
def test_cages_share_the_channels_of_a_folder_and_one_can_join_later(listen, share):
    calls = chirps(3) - hiss(3)
    samples = np.c_[calls + hiss(3, seed=2), np.roll(calls, RATE_HZ // 10) + hiss(3, seed=3)]
    samples[:, 1] += 0.2 * calls
    path = put(share, 0, samples=samples)
    daemon = listen(section(share)).start()
    wait_for(daemon, path)
    others = section(f"{share}/", "channel = 2", "b") + section(share, "channel = 3", "c")
    daemon.reload(QUIET + section(share) + others)
    wait_for(daemon, path, cage="b")
    for cage, first_s in ("a", 0.1), ("b", 0.2):
        onsets_s = [onset_s for onset_s, _ in sql(daemon.state, CALLS, cage) if onset_s > 0.05]
        assert onsets_s == pytest.approx(np.arange(first_s, 2.95, 0.2), abs=0.003)
    overheard = "SELECT DISTINCT cage, from_cage FROM calls WHERE from_cage NOT NULL"
    assert sql(daemon.state, overheard) == [("b", "a")]
    health(daemon, "refused", "has no channel 3", cage="c")


def test_bad_files_are_named_and_do_not_hold_up_the_rest(listen, share):
    daemon = listen(section(share, settle_s=0.02)).start()
    put(share, 0, samples=hiss(1, 48000), rate_hz=48000)
    health(daemon, "refused", name_at(0))
    (share / name_at(1)).write_bytes(b"no sound" * 100)
    health(daemon, "refused", name_at(1))
    write_part(share / name_at(2), pcm16(audio(2, 2)), 2 * RATE_HZ, "header first")
    wait_for(daemon, share / name_at(2))
    assert "damaged or cut short" in daemon.log()
    wait_for(daemon, put(share, 5, samples=np.zeros(2 * RATE_HZ)))
    health(daemon, "dead")
    wait_for(daemon, put(share, 7, samples=chirps(1, rate_hz=384000), rate_hz=384000))
    assert health(daemon, "ok")["rate_hz"] == 384000
    assert spans(daemon, "listening") == [(2, 3), (7, 8)]
    assert gaps(daemon) == [(3, 5, "between_files"), (5, 7, "dead")]


def test_a_folder_that_stops_filling_or_goes_away_is_unwell(listen, share):
    daemon = listen(section(share, "stalled_after_s = 1")).start()
    client = daemon.subscribe("health")
    wait_for(daemon, put(share, 0))
    health(daemon, "stalled", "has appeared or grown since")
    away = share.rename(share.with_name("away"))
    health(daemon, "unplugged", "No such file")
    share.mkdir()
    health(daemon, "unplugged", "an empty folder")
    client.wait("health", state="unplugged")
    put(away, 1)
    away.replace(share)
    client.wait("health", state="ok")
    wait_for(daemon, share / name_at(1))
    assert one(daemon, "SELECT count(*) FROM calls") == 10


def test_a_folder_that_stopped_long_ago_is_stalled_from_the_start(listen, share):
    os.utime(put(share, 0), (time.time() - 4000,) * 2)
    health(listen(section(share)).start(), "stalled")


def test_a_share_that_hangs_holds_up_neither_other_cages_nor_a_reload(listen, share, chirp_file):
    live = f"[cage live]\nfile = {chirp_file}\nloop = yes\n"
    daemon = listen(section(share, "stalled_after_s = 0.5") + live).start()
    wait_for(daemon, put(share, 0))
    with daemon.frozen("folder"):
        health(daemon, "stalled", "does not answer")
        daemon.reload(QUIET + live)
        until(lambda: "reloaded" in daemon.log())
        daemon.subscribe("call").wait("call", cage="live")
    assert "stopped working" not in daemon.log()


def test_pauses_apply_by_the_time_of_a_file(listen, share):
    daemon = listen(section(share)).start()
    daemon.stop()
    for pause in (1, 2), (3.6, 6.4):
        times = (START_S + at_s for at_s in pause)
        change_store(daemon.state, "INSERT INTO pauses VALUES ('a', ?, ?)", *times)
    paths = [put(share, 0, 4), put(share, 4, 2), put(share, 6, 2)]
    wait_for(daemon.start(), *paths)
    assert spans(daemon, "listening") == [(0, 1), (2, 3.6), (6.4, 8)]
    assert gaps(daemon) == [(*gap, "paused") for gap in [(1, 2), (3.6, 4), (4, 6), (6, 6.4)]]
    assert one(daemon, "SELECT count(*) FROM calls") == 5 + 8 + 8
    health(daemon, "ok")


def test_silence_that_a_recorder_skipped_is_a_gap(listen, share):
    parts = [pcm16(audio(1.024, seed)) for seed in (1, 2)]
    note = audiomoth(date="05/01/2026")
    note += b"junk" + struct.pack("<I", 460 - len(note)) + bytes(460 - len(note))
    path = write_riff(share / "20260105_220000T.WAV", parts[0] + skipped(1000) + parts[1], note)
    daemon = listen(section(share)).start()
    wait_for(daemon, path)
    assert gaps(daemon, start_s=START_S + 3 * 3600) == [(1.02, 2.05, "skipped")]
    health(daemon, "ok")


def test_a_backlog_of_short_files_is_taken_in_order_with_every_clip(listen, share):
    for at_s in range(-86400, -86400 + 3000):
        (share / name_at(at_s)).touch()
    order = np.random.default_rng(1).permutation(60)
    paths = [put(share, 10 * int(i), 0.6) for i in order]
    daemon = listen(section(share, "since = 5 Jan 2026")).start()
    wait_for(daemon, *paths)
    daemon.stop()
    starts = sql(daemon.state, "SELECT start_time - ? FROM recordings ORDER BY recording", START_S)
    assert starts == [(10 * i,) for i in range(60)]
    assert len(list(daemon.state.glob("clips/*/*.wav"))) == 180
    assert one(daemon, "SELECT count(*) FROM calls") == 180
    assert "left out" not in daemon.log()


def test_continuous_audio_stands_in_for_a_file_that_is_gone(listen, share):
    daemon = listen(section(share) + "[audio]\ncontinuous = yes\n").start()
    path = put(share, 0)
    wait_for(daemon, path)
    daemon.stop()
    path.unlink()
    recording = one(daemon, "SELECT recording FROM recordings")
    reply = daemon.start().ask("correct", action="add", recording=recording, from_s=0.2, to_s=0.25)
    assert reply["type"] == "ok", reply


def test_a_hub_gets_the_recordings_calls_and_gaps(broker, make_daemon, share):
    broker.start()
    hub, host = (
        make_daemon(f"[daemon]\nhost = {name}\n{broker.section('hub')}{cage}", env={"TZ": "UTC"})
        for name, cage in [("hub", ""), ("room", section(share))]
    )
    hub.start(), host.start()
    for at_s in 0, 10, 5:
        wait_for(host, put(share, at_s))
    query = "SELECT time FROM labelled_calls WHERE NOT rejected ORDER BY 1"
    until(lambda: sql(hub.state, query) == sql(host.state, query))
    until(lambda: spans(hub, "listening") == [(0, 1), (5, 6), (10, 11)])
    assert len(sql(hub.state, query)) == 15
    assert gaps(hub) == gaps(host) == [(1, 5, "between_files"), (6, 10, "between_files")]


def test_check_tells_what_a_folder_holds(listen, share):
    daemon = listen(section(share / "a1"))
    assert "No such file or directory; the daemon would wait" in daemon.command("check").stderr
    (share / "a1").mkdir()
    assert "has no sound file" in daemon.command("check").stderr
    os.utime(put(share / "a1", 0), (1e9, 1e9))
    put(share / "a1", 60, 2)
    said = daemon.command("check").stdout
    assert "250000 Hz" in said and "2 sound files" in said
    assert f"{name_at(60)}, which lasts 2.0 s from 2026-01-05T19:01:00.000Z, by its name" in said
    for keys, cause in [
        ("rate_hz = 384000", "it has 250000 Hz"),
        ("since = 2026-02-30", "must be a day such as"),
        (section(share / "a1", "channel = 2", "b", settle_s=5), "must be the same in both"),
    ]:
        daemon.configure(section(share / "a1", keys))
        assert cause in daemon.command("check", status=2).stderr
