"""Synthetic finches, whose syllables are stacks of harmonics."""

import numpy as np
from harness import hiss, sql, write_wav

RATE_HZ = 32000
# Each syllable's fundamental at its start and its end, in Hz, and its duration in s.
TUTOR = {
    "a": (579, 579, 0.12),
    "b": (1500, 700, 0.07),
    "c": (900, 1700, 0.09),
    "d": (3100, 3100, 0.06),
}
STRANGER = {
    "a": (770, 1100, 0.05),
    "b": (2300, 1900, 0.14),
    "c": (1230, 1230, 0.04),
    "d": (4500, 6500, 0.1),
}


def syllable(from_hz, to_hz, duration_s, random):
    """With no power at the fundamental of a low stack."""
    n = round(duration_s * random.normal(1, 0.04) * RATE_HZ)
    pitch_hz = np.linspace(from_hz, to_hz, n) * random.normal(1, 0.004)
    phase = 2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ
    sound = sum(
        random.uniform(0.4, 1) * np.sin(k * phase + random.uniform(0, 7))
        for k in range(1 + (from_hz < 1000), int(9000 / max(from_hz, to_hz)) + 1)
    )
    frames = np.arange(n)
    return 0.03 * sound * np.minimum(1, np.minimum(frames, frames[::-1]) / 100)


def sing(path, bouts, voice=TUTOR, seed=0):
    """Each bout is a word of syllables."""
    random = np.random.default_rng(seed)
    parts = [np.zeros(RATE_HZ)]
    for bout in bouts:
        for letter in bout:
            parts += [syllable(*voice[letter], random), np.zeros(RATE_HZ // 20)]
        parts.append(np.zeros(RATE_HZ // 2))
    audio = np.concatenate(parts)
    return write_wav(path, audio + hiss(len(audio) / RATE_HZ, RATE_HZ, seed), RATE_HZ)


def label_near(folder, duration_ms):
    """Returns the label whose calls last about this long."""
    [(label,)] = sql(
        folder,
        "SELECT label FROM labelled_calls GROUP BY 1 ORDER BY abs(avg(duration_ms) - ?) LIMIT 1",
        duration_ms,
    )
    return label
