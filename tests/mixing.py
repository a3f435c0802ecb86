"""Mixes interference and echo into real recordings, at seeded pitches and levels."""

import numpy as np
from harness import RATE_HZ


def hiss_amplitude(audio):
    """Of a tone that is as loud as the median of the ultrasonic background in its bin."""
    frames = audio[: len(audio) // 512 * 512].reshape(-1, 512) * np.hanning(512)
    return np.sqrt(np.median(abs(np.fft.rfft(frames)[:, 62:]) ** 2) / np.log(2)) / 128


def with_line(audio, random, line):
    """From 3 to 42 dB above the background. Half of them come on part-way."""
    t = np.arange(len(audio)) / RATE_HZ
    amplitude = min(0.2, hiss_amplitude(audio) * 10 ** (random.uniform(3, 42) / 20))
    is_on = t >= random.choice([0, random.uniform(0, 2)])
    return audio + is_on * amplitude * line(t, 2 * np.pi * random.uniform(32e3, 100e3) * t, random)


def tone(t, phase, random):
    return np.sin(phase)


def wander(t, phase, random):
    swings_per_s = random.uniform(0.3, 5)
    swing = np.sin(2 * np.pi * swings_per_s * t + random.uniform(0, 2 * np.pi))
    return np.sin(phase + random.uniform(300, 2500) / swings_per_s * swing)


def flicker(t, phase, random):
    spectrum = np.fft.fft(random.normal(size=len(t)) + 1j * random.normal(size=len(t)))
    spectrum[abs(np.fft.fftfreq(len(t), 1 / RATE_HZ)) > 10 ** random.uniform(1.5, 3)] = 0
    envelope = np.fft.ifft(spectrum)
    return (envelope / envelope.std() * np.exp(1j * phase)).real


def pings(t, phase, random):
    into_s = t % random.uniform(0.05, 0.4)
    edges_s = np.minimum(into_s, random.uniform(0.004, 0.025) - into_s)
    return np.clip(edges_s / 0.0003, 0, 1) * np.sin(phase)


def with_echo(audio, random):
    """It falls by 60 dB in 60 to 120 ms, and is from 0 to 10 dB below the direct sound."""
    count = round(random.uniform(0.06, 0.12) * RATE_HZ)
    response = random.normal(size=count) * 10 ** (-3 * np.arange(count) / count)
    response[: RATE_HZ // 1000] = 0
    response *= 10 ** (-random.uniform(0, 10) / 20) / np.linalg.norm(response)
    response[0] = 1
    size = 1 << (len(audio) + count).bit_length()
    return np.fft.irfft(np.fft.rfft(audio, size) * np.fft.rfft(response, size))[: len(audio)]


def mix(audio, kind, random):
    lines = {"tone": tone, "wander": wander, "flicker": flicker, "pings": pings}
    mixed = with_echo(audio, random) if kind == "echo" else with_line(audio, random, lines[kind])
    return mixed / max(1, abs(mixed).max())


KINDS = "tone", "wander", "flicker", "pings", "echo"
