"""The figures of docs/reference/figures.md for racks."""

from collections import Counter

import numpy as np
import pytest
from harness import RATE_HZ, read_csv, read_flac, read_wav, settings, simulate, squeakd, write_wav
from numpy.lib.stride_tricks import sliding_window_view
from racks import (
    QUICK,
    bouts,
    by_channel,
    compared_and_apart,
    leaks_of,
    overheard_on,
    overlaps,
    pup,
    rat,
    score_rack,
)
from scipy.ndimage import uniform_filter
from scipy.signal import istft, resample_poly, stft


def mix(sound, down_db, random, n_cages=4):
    """Each cage plays the sound from another place on. Returns them alone, and what leaks in."""
    alone = np.stack([np.roll(sound, cage * len(sound) // n_cages) for cage in range(n_cages)])
    leaks = leaks_of(alone, down_db, random)
    gains = 10 ** (random.uniform(-10, 0, (n_cages, 1)) / 20) / 1.5
    return alone * gains, leaks * gains


def stands_out(alone, leaks, channel, onset_s, offset_s):
    """Whether half of the call's ridge is 10 dB above all that leaks in within 2 ms and 2 kHz."""
    part = slice(int(onset_s * RATE_HZ), int(offset_s * RATE_HZ))
    frames = sliding_window_view(
        np.stack([alone[channel - 1, part], leaks[channel - 1, part]]), 512, 1
    )
    own, leak = abs(np.fft.rfft(frames[:, ::128] * np.hanning(512)))[..., 72:] ** 2
    near = sliding_window_view(np.pad(leak, 4), (9, 9)).max((2, 3))
    ridge = np.arange(len(own)), own.argmax(1)
    return np.median(own[ridge] / near[ridge]) > 10


@pytest.mark.parametrize(
    "down_db, max_lost, max_clear_lost", [(10, 0.15, 0.045), (20, 0.07, 0.015)]
)
@pytest.mark.parametrize("seed", [1, 800, 900, 1000])
def test_real_mice_that_all_call_at_once(
    tmp_path, recordings, down_db, max_lost, max_clear_lost, seed
):
    sound = np.concatenate([read_flac(path) for path in sorted(recordings.glob("mouse/*.flac"))])
    alone, leaks = mix(sound, down_db, np.random.default_rng(seed + down_db))
    apart = *QUICK, *settings(rack__compare="no")
    squeakd("analyze", *apart, "--out", tmp_path / "alone", write_wav(tmp_path / "a.wav", alone.T))
    own = by_channel(tmp_path / "alone/calls.csv")
    counted, lost = score_rack(
        write_wav(tmp_path / "b.wav", (alone + leaks).T), own, tmp_path / "b"
    )
    calls = [(channel, *call) for channel in own for call in own[channel]]
    clear = {call for call in calls if stands_out(alone, leaks, *call)}
    lost_share = len(clear & set(lost)) / len(clear)
    n_without_row = sum(
        not overlaps(np.array([call]), overheard_on(tmp_path / "b", channel)).any()
        for channel, *call in lost
    )
    print(
        f"counted {counted:.2%}; lost {len(lost)} of {len(calls)}, {n_without_row} without a row, "
        f"and {lost_share:.2%} of {len(clear)} clear"
    )
    assert counted < 0.02 and lost_share < max_clear_lost and len(lost) < max_lost * len(calls)
    assert n_without_row < 0.015 * len(calls)


def clean_calls(recordings):
    """The clear calls of `mouse` at one level, with the cells that hold only noise set to 0."""
    for path in sorted(recordings.glob("mouse/*.flac")):
        hz, _, cells = stft(read_flac(path), RATE_HZ, nperseg=512, noverlap=384)
        noise = np.median(abs(cells), 1, keepdims=True)
        is_call = (uniform_filter(abs(cells) / noise, 3) > 3) & (hz[:, None] > 35e3)
        audio = istft(cells * is_call, nperseg=512, noverlap=384)[1]
        for row in read_csv(path.with_suffix(".labels.csv")):
            call = audio[
                int(float(row["onset_s"]) * RATE_HZ) : int(float(row["offset_s"]) * RATE_HZ)
            ]
            if len(call) > 0.015 * RATE_HZ and call.std() > 8 * np.median(noise[hz > 35e3]):
                yield call / call.std()


def mouse_of(calls, seconds, random):
    """It makes these calls, each sped up or slowed down a little, at a level of its own."""
    usual_db = random.uniform(-48, -40)

    def make_call():
        call = resample_poly(calls[random.integers(len(calls))], 100, random.integers(88, 113))
        return call * 10 ** (random.normal(usual_db, 4) / 20)

    return bouts(seconds, make_call, (0.08, 0.4), random)


@pytest.mark.parametrize(
    "steps, echo, max_false_share",
    [
        (range(-4, 5), {}, 0.02),
        ((-1, 1), {}, 0.02),
        ((-1,), {}, 0.02),
        (range(-4, 5), {"echo_s": 0.08, "direct": 0.5}, 0.1),
    ],
    ids=["all", "next", "one way", "mostly echo"],
)
def test_short_files_of_a_rack_with_a_silent_cage(
    tmp_path, recordings, steps, echo, max_false_share
):
    """Neighbours are proven anew in each file, so this is where most copies can slip through."""
    calls, totals = list(clean_calls(recordings)), Counter()
    for seed in range(3000, 3006):
        random = np.random.default_rng([seed, len(steps)])
        alone, own = map(list, zip(*(mouse_of(calls, 10, random) for _ in range(5))))
        alone[2], own[2] = 0 * alone[2], own[2][:0]
        alone = np.array(alone)
        heard = alone + leaks_of(alone, random.uniform(10, 20), random, steps=steps, **echo)
        heard += random.normal(0, 0.0013, heard.shape)
        path = write_wav(tmp_path / "a.wav", heard.T * 10 ** (random.uniform(-4, 4, 5) / 20))
        squeakd("analyze", *QUICK, "--out", tmp_path / str(seed), path)
        found = by_channel(tmp_path / f"{seed}/calls.csv")
        for channel, true in enumerate(own, 1):
            counted = found.get(channel, true[:0])
            meet = overlaps(true, counted)
            # A call begins early if it is joined to a copy, or to the call before it.
            totals.update(early=sum((meet & (counted[:, 0] < true[:, :1] - 0.01)).any(1)))
            totals.update(true=len(true), lost=sum(~meet.any(1)), false=sum(~meet.any(0)))
        totals.update(in_silent_cage=len(found.get(3, [])))
    print(dict(totals))
    assert totals["lost"] < 0.02 * totals["true"]
    assert totals["early"] < 0.1 * totals["true"]
    assert totals["false"] < max_false_share * totals["true"]


def test_a_simulated_rack_of_16_with_echo(tmp_path):
    rack = settings(simulator__echo_ms=30, simulator__neighbour_db=10, simulator__vocal_share=0.1)
    squeakd("simulate", "--cages=16", "--seconds=20", "--seed=7", *rack, tmp_path / "rack.wav")
    own = by_channel(tmp_path / "rack.labels.csv")
    counted, lost = score_rack(tmp_path / "rack.wav", own, tmp_path / "out")
    n_own = sum(map(len, own.values()))
    print(f"counted {counted:.2%}; lost {len(lost)} of {n_own}")
    assert counted < 0.01 and len(lost) < 0.02 * n_own


def test_cages_that_share_no_sound_keep_their_calls(tmp_path):
    cages = [
        read_wav(simulate(tmp_path / f"{seed}.wav", 10, seed, vocal_share=0.3))
        for seed in range(101, 125)
    ]
    rack = write_wav(tmp_path / "rack.wav", np.stack(cages).T)
    compared, apart, n_overheard = compared_and_apart(rack, tmp_path)
    print(f"{n_overheard} of {len(apart)} calls are taken for overheard")
    assert compared == apart and n_overheard == 0


@pytest.mark.parametrize("preset, animal, seconds", [("rat", rat, 30), ("mouse-pup", pup, 10)])
def test_alike_animals_keep_their_calls_over_many_seeds(tmp_path, preset, animal, seconds):
    n_calls = 0
    for seed in range(100, 115):
        random = np.random.default_rng(seed)
        cages = np.stack([animal(seconds, random)[0] for _ in range(4)], 1)
        rack = write_wav(tmp_path / "rack.wav", cages + random.normal(0, 0.001, cages.shape))
        compared, apart, n_overheard = compared_and_apart(rack, tmp_path, "--preset", preset)
        assert compared == apart and n_overheard == 0, seed
        n_calls += len(apart)
    print(f"{preset}: all {n_calls} calls are the same")
