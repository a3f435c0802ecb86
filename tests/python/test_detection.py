"""detect and Detector give the calls of analyze."""

import sys
import threading

import birds
import numpy as np
import pandas as pd
import pytest
import squeakd
from harness import RATE_HZ, chirps, hiss, read_wav, settings, write_labels, write_wav
from harness import squeakd as command

LEAN = settings(map__enabled="no", dictionary__enabled="no", audio__clips="no")


def analysed(folder, audio, *options, rate_hz=RATE_HZ):
    write_wav(folder / "a.wav", audio, rate_hz)
    command("analyze", "--out", folder / "out", *LEAN, *options, folder / "a.wav")
    return squeakd.open(folder / "out")


def whole(audio):
    return np.clip(np.round(audio * 32768), -32768, 32767).astype(np.int16)


def assert_same(found, wanted):
    columns = found.columns.drop("call", errors="ignore")
    assert len(found) > 5
    pd.testing.assert_frame_equal(found[columns], wanted[columns])


@pytest.fixture(scope="module")
def mouse(mouse_file):
    return read_wav(mouse_file)[: 8 * RATE_HZ]


def test_any_usual_type_and_shape(mouse, tmp_path):
    wanted = analysed(tmp_path, mouse).calls
    short = whole(mouse)
    for samples in [
        short,
        short.astype(">i2"),
        short.astype(np.int32) << 16,
        short.astype(np.int64),
        short.astype(float),
        (short.astype(np.int32) + 32768).astype(np.uint16),
        mouse,
        mouse.astype(np.float32),
        mouse[:, None],
        mouse[None, :],
        np.repeat(mouse, 2)[::2],
        pd.Series(mouse),
    ]:
        assert_same(squeakd.detect(samples, float(RATE_HZ)), wanted)
    nothing = squeakd.detect(np.zeros(0), RATE_HZ)
    assert nothing.empty and (nothing.dtypes == wanted[nothing.columns].dtypes).all()


@pytest.mark.parametrize("kind", ["stereo", "two cages", "pulses"])
def test_channels_are_divided_as_in_a_file(mouse, tmp_path, kind):
    second = {
        "stereo": 0.9 * mouse + hiss(8, seed=5) / 4,
        "two cages": chirps(8),
        "pulses": 0.5 * (np.arange(len(mouse)) % 100000 > 90000),
    }[kind]
    audio = np.stack([mouse, second], 1)
    wanted = analysed(tmp_path, audio).calls
    assert set(wanted.channel) == ({1, 2} if kind == "two cages" else {1})
    assert_same(squeakd.detect(whole(audio), RATE_HZ), wanted)
    assert_same(squeakd.detect(whole(audio).T.copy(), RATE_HZ), wanted)
    assert set(squeakd.detect(whole(audio), RATE_HZ, animals=[1, 0]).channel) == {1}


def test_pings_and_masked_time_do_not_count(mouse, tmp_path):
    audio = mouse.copy()
    time_s = np.arange(len(audio)) / RATE_HZ
    audio += 0.05 * np.sin(2 * np.pi * 40e3 * time_s) * (time_s % 0.4 > 0.39)
    audio[4 * RATE_HZ : 6 * RATE_HZ] += 150 * hiss(2)
    result = analysed(tmp_path, audio)
    found = squeakd.detect(whole(audio), RATE_HZ)
    assert_same(found, result.calls)
    assert found.attrs["listened_s"] == {1: pytest.approx(result.listened.listened_s.sum())}
    assert found.attrs["listened_s"][1] < 7


def test_song_with_a_setting_and_with_a_model(tmp_path):
    song = read_wav(birds.sing(tmp_path / "song.wav", ["abcd"] * 8))
    options = "--preset=finch", *settings(detection__min_duration_ms=65)
    wanted = analysed(tmp_path, song, *options, rate_hz=birds.RATE_HZ).calls
    assert_same(squeakd.detect(song, birds.RATE_HZ, preset="finch", min_duration_ms=65), wanted)
    assert wanted.duration_ms.min() >= 65

    write_labels(tmp_path / "song.wav", zip(wanted.onset_s, wanted.offset_s, "?" * 99))
    command("train", *options, "--out", tmp_path / "rig.model", tmp_path / "song.wav")
    options = "--force", "--model", tmp_path / "rig.model"
    wanted = analysed(tmp_path, song, *options, rate_hz=birds.RATE_HZ).calls
    assert_same(squeakd.detect(song, birds.RATE_HZ, model=tmp_path / "rig.model"), wanted)


def test_a_stream_gives_the_same_calls_as_they_end(mouse, tmp_path):
    result = analysed(tmp_path, mouse)
    edges = np.sort(np.random.default_rng(1).integers(0, len(mouse), 300))
    with squeakd.Detector(RATE_HZ) as detector:
        parts = [detector.push(block) for block in np.split(whole(mouse), edges)]
        for part, end in zip(parts, edges):
            assert (part.offset_s <= end / RATE_HZ).all()
        assert sum(map(len, parts)) >= len(result.calls) - 1
        assert_same(pd.concat([*parts, detector.finish()], ignore_index=True), result.calls)
        assert_same(detector.calls, result.calls)
        assert np.array_equal(detector.patches(), result.patches())
        assert np.array_equal(detector.embedding(), result.embedding())
        for own, other in zip(detector.contours(), result.contours(), strict=True):
            assert np.array_equal(own.pitch_hz, other.pitch_hz, equal_nan=True)
        with pytest.raises(ValueError, match="full scale"):
            detector.push(whole(mouse).astype(float))
        with pytest.raises(ValueError, match="finish"):
            detector.push(mouse[:10])
    with pytest.raises(squeakd.SqueakdError, match="closed"):
        detector.push(mouse[:10])


def test_other_threads_run_meanwhile(mouse):
    """With so long an interval, Python itself never takes the GIL from the thread that pushes."""

    detector, steps = squeakd.Detector(RATE_HZ), []
    samples = np.tile(mouse.astype(np.float32), 8)
    library, is_pushing = squeakd._native.library, threading.Event()

    def push():
        is_pushing.set()
        library.native_finder_push(detector._finder, samples.ctypes.data, len(samples))
        steps.append("pushed")

    interval_s = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        (thread := threading.Thread(target=push)).start()
        is_pushing.wait()
        steps.append("meanwhile")
        thread.join()
    finally:
        sys.setswitchinterval(interval_s)
    assert steps == ["meanwhile", "pushed"]


@pytest.mark.parametrize(
    "arguments, named",
    [
        (dict(samples="a.wav"), "samples"),
        (dict(samples=None), "samples"),
        (dict(samples=np.zeros(9, complex)), "samples"),
        (dict(samples=np.zeros((2, 2, 9))), "samples"),
        (dict(samples=np.zeros((99, 99))), "samples"),
        (dict(samples=[0.1, np.nan]), "samples"),
        (dict(rate_hz="fast"), "rate_hz"),
        (dict(rate_hz=-1), "rate_hz"),
        (dict(rate_hz=np.nan), "rate_hz"),
        (dict(rate_hz=250), "rate_hz"),
        (dict(rate_hz=44100), "rate_hz"),
        (dict(preset="moose"), "preset"),
        (dict(preset=3), "preset"),
        (dict(animals=[1, 2]), "animals"),
        (dict(animals=[3]), "animals"),
        (dict(model=__file__), "model"),
        (dict(gap_ms="long"), "gap_ms"),
        (dict(gap=3), "gap"),
    ],
)
def test_a_bad_argument_is_named(arguments, named):
    with pytest.raises((TypeError, ValueError), match=named):
        squeakd.detect(**{"samples": np.zeros(99), "rate_hz": RATE_HZ, **arguments})
