"""A rig that the default detector gets wrong: its wheel squeaks, within the band of the calls."""

import numpy as np
from harness import RATE_HZ, hiss, write_labels, write_wav

SWEEPS_HZ = {"up": (58e3, 78e3), "down": (84e3, 62e3), "wheel": (38e3, 42e3)}


def record(path, seconds, seed):
    """Writes the audio and its labels. Returns the calls and the squeaks, as (from, to, name)."""
    random = np.random.default_rng(seed)
    audio, sounds, onset_s = hiss(seconds, seed=seed), [], 0.2
    while onset_s < seconds - 0.2:
        name = random.choice(list(SWEEPS_HZ))
        length_s = random.uniform(0.03, 0.06)
        t = np.arange(round(length_s * RATE_HZ)) / RATE_HZ
        hz = np.linspace(*SWEEPS_HZ[name], len(t)) * random.uniform(0.97, 1.03)
        edges = np.minimum(1, np.minimum(t, length_s - t) / 0.001)
        wave = random.uniform(0.01, 0.04) * edges * np.sin(2 * np.pi * np.cumsum(hz) / RATE_HZ)
        audio[round(onset_s * RATE_HZ) :][: len(t)] += wave
        sounds.append((onset_s, onset_s + length_s, str(name)))
        onset_s += length_s + random.uniform(0.08, 0.3)
    calls = [sound for sound in sounds if sound[2] != "wheel"]
    write_labels(write_wav(path, audio), calls)
    return calls, [sound for sound in sounds if sound[2] == "wheel"]


def record_study(folder, n_files, seconds):
    """Writes a.wav, b.wav and so on into the folder, and returns all their calls and squeaks."""
    folder.mkdir()
    sounds = [record(folder / f"{chr(97 + i)}.wav", seconds, seed=i) for i in range(n_files)]
    return [sum(own, []) for own in zip(*sounds)]
