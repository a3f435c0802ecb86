"""Puts synthetic sounds into hiss, and compares what squeakd finds with them."""

import numpy as np
from harness import RATE_HZ, hiss, read_csv, settings, squeakd, write_wav
from scipy import signal

LEAN = settings(audio__clips="no", map__enabled="no", dictionary__enabled="no")


def times(duration_s, rate_hz=RATE_HZ):
    return np.arange(round(duration_s * rate_hz)) / rate_hz


def faded(sound, edge_s=0.001, rate_hz=RATE_HZ):
    frames = np.arange(len(sound))
    return sound * np.minimum(1, np.minimum(frames, frames[::-1]) / (edge_s * rate_hz))


def voice(pitch_hz, amplitudes, rate_hz=RATE_HZ):
    """Has an amplitude for each harmonic. Nothing keeps those from passing half the rate."""
    phase = 2 * np.pi * np.cumsum(pitch_hz) / rate_hz
    sound = sum(amplitude * np.sin(k * phase) for k, amplitude in enumerate(amplitudes, 1))
    return faded(sound, rate_hz=rate_hz)


def band_of_noise(random, duration_s, low_hz, high_hz, rate_hz=RATE_HZ, order=2):
    """With an RMS of 1."""
    band = signal.butter(order, [low_hz, high_hz], "bandpass", fs=rate_hz, output="sos")
    noise = signal.sosfilt(band, random.normal(size=round(duration_s * rate_hz)))
    return noise / noise.std()


class Scene:
    def __init__(self, seconds, rate_hz=RATE_HZ, seed=1):
        self.audio, self.rate_hz, self.calls = hiss(seconds, rate_hz, seed), rate_hz, []

    def add_noise(self, at_s, sound):
        self.audio[round(at_s * self.rate_hz) :][: len(sound)] += sound

    def add_call(self, at_s, sound):
        """Returns where it ends."""
        self.add_noise(at_s, sound)
        self.calls.append((at_s, at_s + len(sound) / self.rate_hz))
        return self.calls[-1][1]

    def analyse(self, folder, *options):
        folder.mkdir(exist_ok=True)
        write_wav(folder / "scene.wav", self.audio, self.rate_hz)
        squeakd(
            "analyze", "--force", "--out", folder / "out", *LEAN, *options, folder / "scene.wav"
        )
        return read_csv(folder / "out/calls.csv")

    def found(self, rows, within_s=0.01):
        """For each call, the row whose two ends lie that near its own, or None."""
        ends = np.array([[row["onset_s"], row["offset_s"]] for row in rows], float).reshape(-1, 2)
        nearest = [np.flatnonzero(abs(ends - call).max(axis=1) <= within_s) for call in self.calls]
        return [rows[indices[0]] if len(indices) else None for indices in nearest]

    def share_found(self, rows, within_s=0.01):
        return np.mean([row is not None for row in self.found(rows, within_s)])
