"""The figures of docs/figures.md for racks."""

import numpy as np
import pytest
from harness import RATE_HZ, read_flac, read_wav, settings, simulate, sql, squeakd, write_wav
from numpy.lib.stride_tricks import sliding_window_view
from racks import QUICK, by_channel, score_rack


def mix(sound, down_db, random, n_cages=4, echo_s=0.03):
    """Each cage plays the sound from another place on. Returns them alone, and what leaks in."""
    alone = np.stack([np.roll(sound, cage * len(sound) // n_cages) for cage in range(n_cages)])
    spectra = np.fft.rfft(alone, size := 1 << len(sound).bit_length())
    times_s = np.arange(int(echo_s * RATE_HZ)) / RATE_HZ
    leaks = np.zeros_like(alone)
    for here in range(n_cages):
        total = 0
        for there in set(range(n_cages)) - {here}:
            apart = abs(here - there)
            echo = random.normal(size=len(times_s)) * 10 ** (-3 * times_s / echo_s)
            path = np.r_[np.zeros(apart * RATE_HZ // 1000), 2, echo / np.linalg.norm(echo)]
            path *= 10 ** (-(down_db + 5 * (apart - 1)) / 20) / np.linalg.norm(path)
            total += spectra[there] * np.fft.rfft(path, size)
        leaks[here] = np.fft.irfft(total)[: len(sound)]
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


@pytest.mark.parametrize("down_db", [10, 20])
def test_real_mice_that_all_call_at_once(tmp_path, recordings, down_db):
    sound = np.concatenate([read_flac(path) for path in sorted(recordings.glob("mouse/*.flac"))])
    alone, leaks = mix(sound, down_db, np.random.default_rng(down_db + 1))
    apart = *QUICK, *settings(rack__compare="no")
    squeakd("analyze", *apart, "--out", tmp_path / "alone", write_wav(tmp_path / "a.wav", alone.T))
    own = by_channel(tmp_path / "alone/calls.csv")
    counted, lost = score_rack(
        write_wav(tmp_path / "b.wav", (alone + leaks).T), own, tmp_path / "b"
    )
    calls = [(channel, *call) for channel in own for call in own[channel]]
    clear = {call for call in calls if stands_out(alone, leaks, *call)}
    lost_share = len(clear & set(lost)) / len(clear)
    print(
        f"counted {counted:.2%}; lost {len(lost)} of {len(calls)}, "
        f"{lost_share:.2%} of {len(clear)} clear"
    )
    assert counted < 0.02 and lost_share < 0.05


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
    squeakd("analyze", *QUICK, "--out", tmp_path / "out", rack)
    [(n_calls, n_overheard)] = sql(tmp_path / "out", "SELECT count(*), count(from_cage) FROM calls")
    print(f"{n_overheard} of {n_calls} calls are taken for overheard")
    assert n_overheard < 0.003 * n_calls
