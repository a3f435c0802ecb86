"""Calls that several microphones hear are counted once."""

import numpy as np
import pytest
from harness import (
    RATE_HZ,
    chirps,
    hiss,
    read_csv,
    read_wav,
    settings,
    sql,
    squeakd,
    until,
    write_wav,
)
from pytest import approx
from racks import (
    QUICK,
    by_channel,
    compared_and_apart,
    leaks_of,
    overheard_on,
    overlaps,
    pup,
    rat,
    score_rack,
)


def sweeps(seconds, onsets_s, from_hz=55e3, to_hz=75e3, level=0.1):
    t = np.arange(round(0.04 * RATE_HZ)) / RATE_HZ
    call = np.sin(2 * np.pi * (from_hz + (to_hz - from_hz) * t / 0.08) * t) * np.minimum(
        1, np.minimum(t, 0.04 - t) / 0.002
    )
    audio = np.zeros(round(seconds * RATE_HZ))
    for onset_s in onsets_s:
        audio[round(onset_s * RATE_HZ) :][: len(t)] += level * call
    return audio


def record(path, *channels):
    seconds = len(channels[0]) / RATE_HZ
    return write_wav(
        path, np.stack([own + hiss(seconds, seed=i) for i, own in enumerate(channels)], 1)
    )


def onsets(rows, **wanted):
    return [float(row["onset_s"]) for row in rows if wanted.items() <= row.items()]


def profile(folder, measure):
    rows = read_csv(folder / "profile_by_animal.csv")
    return {row["animal"]: float(row["value"]) for row in rows if row["measure"] == measure}


def test_a_copy_is_stored_but_not_counted_unless_it_is_accepted(tmp_path):
    own = sweeps(3, [0.5, 1.0, 1.5, 2.0])
    other = sweeps(3, [1.52, 2.5], 90e3, 80e3, level=0.03)
    record(tmp_path / "a.wav", own + other / 6, 2 * (np.roll(own, 300) / 6 + other))
    squeakd("analyze", "--out=out", *settings(dictionary__min_calls=2), "a.wav", cwd=tmp_path)
    calls = read_csv(tmp_path / "out/calls.csv")
    assert onsets(calls, channel="1") == approx([0.5, 1, 1.5, 2], abs=0.003)
    assert onsets(calls, channel="2") == approx([1.52, 2.5], abs=0.003)
    over_a_copy = calls[4]
    assert float(over_a_copy["min_hz"]) > 79e3 and float(over_a_copy["duration_ms"]) == approx(
        40, abs=3
    )

    squeakd("export", "--from=out", "--format=csv", "--out=e", cwd=tmp_path)
    copies = [row for row in read_csv(tmp_path / "e/overheard.csv") if row["channel"] == "2"]
    assert [row["from_call"] for row in copies] == [row["call"] for row in calls[:4]]
    assert [float(row["down_db"]) for row in copies] == approx([9.5] * 4, abs=1.5)
    squeakd("dictionary", "--from=out", "accept-call", copies[1]["call"], cwd=tmp_path)
    [accepted] = [
        row for row in read_csv(tmp_path / "out/calls.csv") if row["call"] == copies[1]["call"]
    ]
    assert accepted["label"]
    squeakd("dictionary", "--from=out", "undo", cwd=tmp_path)
    assert read_csv(tmp_path / "out/calls.csv") == calls

    squeakd("analyze", "--out=off", *settings(rack__compare="no"), "a.wav", cwd=tmp_path)
    assert len(onsets(read_csv(tmp_path / "off/calls.csv"), channel="2")) == 5


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "preset, animal, seconds", [("rat", rat, 15), ("mouse-pup", pup, 5), ("mouse", pup, 5)]
)
def test_alike_animals_that_share_no_sound_keep_their_calls(
    tmp_path, preset, animal, seconds, seed
):
    random = np.random.default_rng([seed, len(preset)])
    path = record(tmp_path / "a.wav", *(animal(seconds, random)[0] for _ in range(4)))
    compared, apart, n_overheard = compared_and_apart(path, tmp_path, "--preset", preset)
    assert len(apart) > 25 and compared == apart and n_overheard == 0


def test_a_playback_that_all_cages_heard_takes_no_later_call(tmp_path):
    playback = sweeps(4, [0.6, 0.9, 1.2], level=0.1)
    loud = sweeps(4, [2.0, 2.5, 3.0], level=0.2)
    faint = sweeps(4, [2.005, 2.505, 3.0], from_hz=57e3, to_hz=73e3, level=0.006)
    path = record(tmp_path / "a.wav", playback + loud, playback / 2 + faint, playback / 2)
    squeakd("analyze", *QUICK, "--out", tmp_path / "out", path)
    assert overheard_on(tmp_path / "out", 2)[:3, 0] == approx([0.6, 0.9, 1.2], abs=0.003)
    calls = by_channel(tmp_path / "out/calls.csv")[2]
    assert calls == approx(np.array([[2.005, 2.045], [2.505, 2.545], [3, 3.04]]), abs=0.003)


@pytest.mark.parametrize("seed", range(3))
def test_rats_that_answer_a_playback_keep_their_calls(tmp_path, seed):
    random = np.random.default_rng(seed)
    playback = np.r_[rat(6, random)[0], np.zeros(8 * RATE_HZ)]
    answers = [np.r_[np.zeros(6 * RATE_HZ), rat(8, random)[0]] for _ in range(3)]
    path = record(tmp_path / "a.wav", *(answers[i] + playback / 2**i for i in range(3)))
    compared, apart, n_overheard = compared_and_apart(path, tmp_path, "--preset=rat")
    later = [
        np.array(
            sorted(
                [float(row[key]) for key in ("channel", "onset_s", "offset_s")]
                for row in rows
                if float(row["onset_s"]) > 6
            )
        )
        for rows in (compared, apart)
    ]
    assert n_overheard > 4 and later[0] == approx(later[1], abs=0.01)


def test_exact_copies_are_proven_in_each_direction(tmp_path):
    first, second = sweeps(4, [0.6, 0.9, 1.2]), sweeps(4, [2.0, 2.3, 2.6])
    path = record(
        tmp_path / "a.wav", first + np.roll(second, 750) / 10, second + np.roll(first, 750) / 10
    )
    squeakd("analyze", *QUICK, "--preset=rat", "--out", tmp_path / "out", path)
    assert [len(calls) for calls in by_channel(tmp_path / "out/calls.csv").values()] == [3, 3]
    assert [len(overheard_on(tmp_path / "out", channel)) for channel in (1, 2)] == [3, 3]


def test_copies_are_proven_where_sound_reaches_only_the_next_cage(tmp_path):
    """A neighbour's copies of the cage beyond it then never arrive, which is no disproof."""
    random = np.random.default_rng(1)
    alone, calls = zip(*(pup(10, random, pauses_s=(0.2, 0.9)) for _ in range(4)))
    row = np.pad(4 * np.array(alone), ((1, 1), (0, 0)))
    leaks = np.roll(row[:-2] + row[2:], 220, axis=1) * 10 ** (-15 / 20)
    path = record(tmp_path / "a.wav", *(row[1:-1] + leaks))
    own = dict(enumerate(calls, 1))
    counted, lost = score_rack(path, own, tmp_path / "out", "--preset=mouse-pup")
    assert counted < 0.01 and not lost


def test_a_silent_cage_stays_so_while_its_neighbour_overhears_a_cage_beyond(tmp_path):
    """That sound does not arrive, which must neither end the proof nor change the leak's level."""
    random = np.random.default_rng(0)
    far, near = pup(12, random)[0], pup(12, random, pauses_s=(1.0, 1.5))[0]
    alone = np.array([0.3 * far / far.max(), 0.05 * near / near.max(), 0 * near])
    path = record(tmp_path / "a.wav", *(alone + leaks_of(alone, 12, random, steps=[-1])))
    squeakd("analyze", *QUICK, "--preset=mouse-pup", "--out", tmp_path / "out", path)
    assert list(by_channel(tmp_path / "out/calls.csv")) == [1, 2]
    down_db = sql(tmp_path / "out", "SELECT down_db FROM calls WHERE from_channel = 2")
    assert len(down_db) >= 5 and np.ravel(down_db) == approx(12, abs=3)


def test_a_call_that_a_copy_covers_leaves_a_row(tmp_path):
    loud = sweeps(3, [0.6, 1.0, 1.5, 2.0], level=0.3)
    path = record(tmp_path / "a.wav", loud, loud / 6 + sweeps(3, [1.5, 2.5], level=0.01))
    squeakd("analyze", *QUICK, "--out", tmp_path / "out", path)
    assert by_channel(tmp_path / "out/calls.csv")[2][:, 0] == approx([2.5], abs=0.003)
    assert overheard_on(tmp_path / "out", 2)[:, 0] == approx([0.6, 1, 1.5, 2], abs=0.003)


@pytest.mark.parametrize("preset, animal, seconds", [("mouse-pup", pup, 8), ("rat", rat, 30)])
def test_copies_with_echo_are_proven(tmp_path, preset, animal, seconds):
    random = np.random.default_rng(3)
    pauses_s = (seconds / 40, seconds / 10)
    alone, calls = zip(*(animal(seconds, random, pauses_s) for _ in range(3)))
    path = record(tmp_path / "a.wav", *(np.array(alone) + leaks_of(np.array(alone), 18, random)))
    own = dict(enumerate(calls, 1))
    counted, lost = score_rack(path, own, tmp_path / "out", "--preset", preset)
    assert counted < 0.05 and not lost


def fast_sweeps(seconds, onsets_s, random):
    return sum(
        sweeps(seconds, [at_s], *random.permutation([50e3, random.uniform(70e3, 90e3)]))
        for at_s in onsets_s
    )


def test_copies_that_come_only_as_echo_are_proven(tmp_path):
    """Echo blurs the pitch of a fast sweep by more than two animals differ."""
    random = np.random.default_rng(0)
    onsets_s = np.arange(0.5, 5.8, 0.23)
    loud = fast_sweeps(6, onsets_s, random)
    alone = np.array([loud, 0 * loud])
    path = record(tmp_path / "a.wav", *(alone + leaks_of(alone, 14, random, echo_s=0.08, direct=0)))
    (tmp_path / "sheet.csv").write_text("file,channel,animal\na,1,x\na,2,y\n")
    squeakd("analyze", *QUICK, "--metadata=sheet.csv", "--out=out", path, cwd=tmp_path)
    found = by_channel(tmp_path / "out/calls.csv")
    assert list(found) == [1] and found[1][:, 0] == approx(onsets_s, abs=0.003)


def test_a_leak_that_is_proven_one_way_is_soon_proven_the_other_way(tmp_path):
    """Two calls that arrive only as echo would be too few on their own."""
    random = np.random.default_rng(0)
    onsets_s = np.arange(0.5, 4.5, 0.23), [5, 5.3]
    alone = np.array([fast_sweeps(7, own_s, random) for own_s in onsets_s])
    heard = alone + leaks_of(alone, 18, random, echo_s=0.08, direct=0)
    path = record(tmp_path / "a.wav", *heard, 0 * heard[0])
    squeakd("analyze", *QUICK, "--out", tmp_path / "out", path)
    found = by_channel(tmp_path / "out/calls.csv")
    assert [own[:, 0] for own in found.values()] == [approx(own_s, abs=0.003) for own_s in onsets_s]


def test_the_first_copies_are_taken_back_once_their_source_is_proven(tmp_path):
    random = np.random.default_rng(4)
    loud, calls = pup(8, random, pauses_s=(0.9, 1.1))
    alone = np.array([loud, 0 * loud, 0 * loud])
    path = record(tmp_path / "a.wav", *(alone + leaks_of(alone, 9, random)))
    squeakd("analyze", *QUICK, "--preset=mouse-pup", "--out", tmp_path / "out", path)
    assert list(by_channel(tmp_path / "out/calls.csv")) == [1]
    assert sql(tmp_path / "out", "SELECT * FROM calls WHERE interference")
    assert overlaps(calls, overheard_on(tmp_path / "out", 2)).any(1).all()


def joined_copies(path):
    """The first sound in cage 2 is the copies of two calls, from two cages, run together."""
    first = sweeps(4, [0.6], 55e3, 55e3) + sweeps(4, [1.6, 1.9, 2.2])
    second = sweeps(4, [0.635], 70e3, 70e3) + sweeps(4, [3.0, 3.3, 3.6])
    return record(path, first, np.roll(first + second, 300) / 5, second)


def test_copies_that_ran_together_are_taken_back_once_both_sources_are_proven(tmp_path):
    squeakd("analyze", *QUICK, "--out=out", joined_copies(tmp_path / "a.wav"), cwd=tmp_path)
    assert list(by_channel(tmp_path / "out/calls.csv")) == [1, 3]
    assert overheard_on(tmp_path / "out", 2)[:, 0].min() == approx(0.6, abs=0.004)
    squeakd("report", "--from=out", "--out=r", cwd=tmp_path)
    [(n_taken,)] = sql(tmp_path / "out", "SELECT count(*) FROM calls WHERE interference")
    assert (
        n_taken
        and f'"rejected":0,"taken_back":{n_taken}}}' in (tmp_path / "r/report.html").read_text()
    )


def test_the_status_leaves_out_calls_that_were_taken_back(make_daemon, tmp_path):
    path = joined_copies(tmp_path / "a.wav")
    daemon = make_daemon("".join(f"[cage c{i}]\nfile = {path}\nchannel = {i}\n" for i in (1, 2, 3)))
    daemon.start()
    until(lambda: {cage["state"] for cage in daemon.ask("status")["cages"]} == {"ended"})
    cages = daemon.ask("status")["cages"]
    assert [cage["calls"] for cage in cages] == [4, 0, 4] and cages[1]["taken_back"] > 0


@pytest.mark.parametrize("preset", ["mouse", "finch"])
def test_a_stereo_file_is_one_animal_unless_a_sheet_says_otherwise(tmp_path, preset):
    band_hz = (55e3, 75e3) if preset == "mouse" else (2e3, 5e3)
    calls = sweeps(3, [0.5, 1.1, 1.8, 2.4], *band_hz)
    record(tmp_path / "a.wav", calls, np.roll(calls, 100) / 2)
    options = "analyze", *QUICK, "--preset", preset, "a.wav"
    assert "count as one animal" in squeakd(*options, "--out=out", cwd=tmp_path).stderr
    squeakd(*options, "--force", "--out=out", cwd=tmp_path)
    squeakd("report", "--from=out", "--out=r", cwd=tmp_path)
    assert list(profile(tmp_path / "r", "calls_per_min").values()) == approx([80])

    (tmp_path / "sheet.csv").write_text("file,channel,animal\na,1,x\na,2,y\n")
    squeakd(*options, "--metadata=sheet.csv", "--out=two", cwd=tmp_path)
    assert sql(tmp_path / "two", "SELECT channel FROM recordings") == [(1,), (2,)]


def test_an_animal_with_several_channels_counts_once(tmp_path):
    first, second = sweeps(1.5, [0.7, 1.2]), sweeps(1.5, [0.95])
    record(tmp_path / "moving.wav", first + second / 4, first / 4 + second)
    record(tmp_path / "unused.wav", first + second, 0 * first)
    record(tmp_path / "pulses.wav", first + second, 0.5 * (np.arange(len(first)) % 50000 > 45000))
    write_wav(tmp_path / "twice.wav", np.stack([first + second + hiss(1.5)] * 2, 1))
    write_wav(tmp_path / "dead.wav", np.stack([0 * first, first + second + hiss(1.5)], 1))
    names = ["moving", "unused", "pulses", "twice", "dead"]
    (tmp_path / "sheet.csv").write_text(
        "file,animal\n" + "".join(f"{name},{name}\n" for name in names)
    )
    files = [f"{name}.wav" for name in names]
    done = squeakd("analyze", "--metadata=sheet.csv", "--out=out", *files, cwd=tmp_path)
    assert "pulses.wav, channel 2: it carries pulses" in done.stderr
    calls = read_csv(tmp_path / "out/calls.csv")
    assert [row["best_channel"] for row in calls if row["file"] == "moving.wav"] == ["1", "2", "1"]
    for clip in (tmp_path / "out/clips").rglob("*.wav"):
        assert max(read_wav(clip)) > 0.08
    squeakd("analyze", "--force", "--out=out", *files, cwd=tmp_path)
    squeakd("report", "--from=out", "--out=r", cwd=tmp_path)
    assert profile(tmp_path / "r", "calls_per_min") == approx(dict.fromkeys(names, 120))

    squeakd("analyze", "--out=blind", *files, cwd=tmp_path)
    assert (
        "each channel counts as an animal"
        in squeakd("report", "--from=blind", "--out=b", cwd=tmp_path).stderr
    )
    squeakd("report", "--from=blind", "--metadata=sheet.csv", "--out=late", cwd=tmp_path)
    assert profile(tmp_path / "late", "calls_per_min") == approx(dict.fromkeys(names, 120))
    assert profile(tmp_path / "late", "latency_s") == approx(dict.fromkeys(names, 0.7), abs=0.003)


@pytest.mark.threads
def test_separate_microphones_are_compared_and_a_dead_one_delays_nobody(
    make_daemon, tmp_path, validate
):
    calls = sweeps(2, [0.1, 0.35, 0.7, 0.95, 1.3, 1.7], level=0.2)
    loud, faint = record(tmp_path / "a.wav", calls), record(tmp_path / "b.wav", calls / 8)
    config = f"[cage a]\nfile = {loud}\nloop = yes\n[cage b]\nfile = {faint}\nloop = yes\n"
    elsewhere = f"[cage c]\nfile = {faint}\nloop = yes\nroom = cellar\npreset = mouse-pup\n"

    def start_together():
        """On a busy computer one file may begin much later, as no two microphones hear a sound."""
        daemon = make_daemon(config + elsewhere).start()
        client = daemon.subscribe("call", "overheard", "onset")
        starts = "SELECT start_time FROM recordings WHERE cage <> 'c'"
        until(lambda: len(sql(daemon.state, starts)) == 2)
        return (daemon, client) if np.ptp(sql(daemon.state, starts)) < 0.01 else daemon.stop()

    daemon, client = until(start_together)
    copies = client.take(8, "overheard")
    validate(copies[0])
    assert {(copy["cage"], copy["from_cage"]) for copy in copies} == {("b", "a")}
    assert len(client.all("call", cage="c")) >= 5 and len(client.all("call", cage="b")) <= 2
    originals = dict(sql(daemon.state, "SELECT call, onset_s FROM calls WHERE cage = 'a'"))
    assert [originals[copy["from_call"]] for copy in copies] == approx(
        [copy["onset_s"] for copy in copies], abs=0.006
    )
    [heard] = daemon.ask("status")["cages"][1]["hears"]
    assert (heard["cage"], heard["down_db"]) == ("a", approx(18, abs=2))
    assert "hears a 1" in daemon.command("status").stdout

    daemon.reload(config.split("\n", 3)[3])
    client.take(3, "call", cage="b")
    answered = [
        event["call"] for kind in ("call", "retract") for event in client.all(kind, cage="b")
    ]
    assert sorted(answered) == [event["call"] for event in client.all("onset", cage="b")]


def test_a_cage_with_two_microphones_sends_each_call_once(make_daemon, tmp_path):
    first, second = sweeps(1, [0.2]), sweeps(1, [0.6])
    path = record(tmp_path / "a.wav", first + second / 4, 0 * first, first / 4 + second)
    daemon = make_daemon(f"[cage a]\nfile = {path}\nloop = yes\nchannel = 1, 3").start()
    client = daemon.subscribe("call", "onset")
    calls = client.take(5, "call")
    for call in calls:
        assert call["best_channel"] == (1 if call["onset_s"] % 1 < 0.5 else 3)
    assert max(np.diff([call["onset_s"] for call in calls])) < 0.61 and not client.all("retract")
    assert min(np.diff([call["onset_s"] for call in calls])) > 0.39


def test_a_cage_that_hears_only_pulses_is_not_a_silent_animal(make_daemon, tmp_path):
    path = record(tmp_path / "a.wav", chirps(1), 0.5 * (np.arange(RATE_HZ) % 50000 > 45000))
    daemon = make_daemon(f"[cage a]\nfile = {path}\nloop = yes\nchannel = 2").start()
    until(lambda: daemon.ask("status")["cages"][0]["state"] == "pulses")
    assert daemon.ask("status")["cages"][0]["listened_s"] == 0


@pytest.mark.parametrize(
    "lines, message",
    [
        ("channel = 1, x", "one or more numbers from 1 to 64"),
        ("channel = 0", "one or more numbers"),
        ("channel = 1-3\nsync_channel = 2\nchannels = 3", "both listened to and the sync_channel"),
        ("sync_channel = 2", "sync_channel is 2, but channels says"),
        (
            "channels = 2\nchannel = 1 2\n[cage b]\npipe = p\nchannels = 2\nchannel = 2",
            "listens to channel 2",
        ),
    ],
)
def test_wrong_channels_are_refused(make_daemon, lines, message):
    assert message in make_daemon(f"[cage a]\npipe = p\n{lines}").command("check", status=2).stderr
