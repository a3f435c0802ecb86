"""Synthetic mouse calls: a continuum of contours, and distinct kinds to plant in it."""

from collections import Counter

import numpy as np
from harness import RATE_HZ, read_csv, settings, squeakd, write_wav

PAUSE_FRAMES = 10000


def along(values, n_frames):
    return np.interp(np.arange(n_frames), np.linspace(0, n_frames, len(values)), values)


def whistle(pitch_hz, random, harmonic=0):
    """At a random level, with a random swell."""
    frames = np.arange(len(pitch_hz))
    level_db = random.uniform(-46, -26) + along(random.normal(0, 3, 6), len(frames))
    ramps = np.minimum(1, np.minimum(frames, frames[::-1]) / 250)
    phase = 2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ
    return 10 ** (level_db / 20) * ramps * (np.sin(phase) + harmonic * np.sin(2 * phase))


def write_calls(path, calls, random):
    """Returns where each begins, in s."""
    parts = [np.zeros(RATE_HZ)]
    for call in calls:
        parts += [call, np.zeros(PAUSE_FRAMES)]
    audio = np.concatenate(parts)
    write_wav(path, audio + random.normal(0, 0.002, len(audio)))
    return np.cumsum([len(part) for part in parts])[::2] / RATE_HZ


def usual_call(random):
    """A random curve, with no kinds among such calls."""
    duration_s = np.clip(random.lognormal(np.log(0.035), 0.5), 0.008, 0.12)
    share = np.linspace(0, 1, round(duration_s * RATE_HZ))
    size_hz = random.exponential(1e5 * duration_s)
    curve = sum(random.normal(0, 1 / k) * np.cos(np.pi * k * share) for k in range(1, 5))
    pitch_hz = random.normal(70e3, 7e3) + np.clip(size_hz, 0, 8e3) * curve
    return whistle(np.clip(pitch_hz, 42e3, 105e3), random)


def planted_call(kind, random):
    time_s = np.arange(round(random.uniform(0.05, 0.08) * RATE_HZ)) / RATE_HZ
    share = time_s / time_s[-1]
    flat_hz = np.full(len(time_s), random.normal(56e3, 1500))

    def wave(hz):
        return np.sin(2 * np.pi * (hz * time_s + random.random()))

    return {
        "trill": lambda: whistle(flat_hz + 6000 * wave(80), random),
        "vibrato": lambda: whistle(flat_hz + 1500 * wave(130), random),
        "harmonic": lambda: whistle(flat_hz, random, harmonic=0.5),
        "pulsed": lambda: whistle(flat_hz, random) * (0.55 + 0.45 * wave(90)),
        "rough": lambda: whistle(flat_hz + along(random.normal(0, 2500, 200), len(share)), random),
        "stairs": lambda: whistle(flat_hz + 11e3 * np.floor(3.999 * share), random),
    }[kind]()


KINDS = "trill", "vibrato", "harmonic", "pulsed", "rough", "stairs"


def analyse_with_planted(folder, usual_file, kind, count, seed):
    """Returns the rows of the usual calls and of the planted ones."""
    random = np.random.default_rng(seed)
    planted = folder / "planted.wav"
    write_calls(planted, [planted_call(kind, random) for _ in range(count)], random)
    lean = settings(audio__clips="no", map__enabled="no")
    squeakd("analyze", "--force", "--out", folder / "out", *lean, usual_file, planted)
    rows = read_csv(folder / "out/calls.csv")
    return [[row for row in rows if row["file"] == str(path)] for path in (usual_file, planted)]


def best_f1(usual, planted):
    """Of the type that has most of the planted calls, and its label."""
    label, count = Counter(row["label"] for row in planted).most_common(1)[0]
    size = count + sum(row["label"] == label for row in usual)
    return 2 * count / (size + len(planted)), int(label)
