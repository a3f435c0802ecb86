"""The delay from a call to the output, while 15 other cages listen and the dictionary learns."""

import tempfile
from collections import Counter
from contextlib import closing

import birds
import numpy as np
from harness import RATE_HZ, Daemon, SerialPort, hiss, simulate, sql, squeakd, write_wav

N_OTHER_CAGES = 15
N_FIRINGS = 400
# No call is heard twice, since a flat whistle that repeats exactly is taken for a sensor's ping.
LENGTH_S = 110
BUSY = """
    [capture]
    period_ms = 1
    [dictionary]
    relearn_calls = 1
    cpu_share = 1
    """


def record(path, draw_call, rate_hz):
    """Returns the onsets, which fall anywhere within the microphone's periods."""
    random = np.random.default_rng(1)
    audio = hiss(LENGTH_S, rate_hz)
    starts_s = np.arange(0.05, LENGTH_S, 0.25)
    onsets = (rate_hz * (starts_s + random.uniform(0, 0.02, len(starts_s)))).astype(int)
    for onset in onsets:
        call = draw_call(random)
        audio[onset:][: len(call)] += call
    write_wav(path, audio, rate_hz)
    return onsets / rate_hz


def whistle(random):
    t = np.arange(round(0.04 * RATE_HZ)) / RATE_HZ
    edges = np.minimum(1, np.minimum(t, 0.04 - t) / 0.0005)
    pitch_hz = random.uniform(70e3, 80e3) + random.uniform(-1e5, 1e5) * t
    return random.uniform(0.02, 0.1) * edges * np.sin(2 * np.pi * t * pitch_hz)


def measure(title, folder, cage, sound, moments_s, others, is_byte):
    config = (
        f"[cage a]\ndevice = vmic0\n{cage}\n[output o]\nduration_ms = 2\nmax_per_minute = 999\n"
    )
    with (
        tempfile.TemporaryDirectory(dir=folder) as own,
        closing(SerialPort(folder / "tty")) as port,
    ):
        pulse = "device = vspk0\nsound = pulse\nbuffer_ms = 1\n"
        config += f"port = {port.path}\nbyte = 1\n" if is_byte else pulse
        config += "".join(f"[cage c{n}]\ndevice = vmic{n}\n" for n in range(1, len(others) + 1))
        daemon = Daemon(own, config + BUSY, microphones=[sound, *others], speakers=[{}])
        try:
            client = daemon.start().subscribe("trigger", "dictionary", "gap")
            client.take(N_FIRINGS, "trigger")
            daemon.stop()
        finally:
            daemon.kill()
        began_s = [at_s for at_s, _ in (port.received if is_byte else daemon.sounds())]
        played_s = np.array(began_s) - int(daemon.fault("vmic0.origin").read_text()) / 1e9
        offsets_s = played_s[:, None] - moments_s
        delays_ms = 1e3 * offsets_s[np.arange(len(played_s)), abs(offsets_s).argmin(axis=1)]
        deliveries = Counter(event["delivery"] for event in client.all("trigger"))
        [(n_versions,)] = sql(daemon.state, "SELECT max(version) FROM versions")
    low_ms, median_ms, high_ms, worst_ms = np.percentile(delays_ms, [25, 50, 75, 99])
    print(
        f"{title}, to a {'byte' if is_byte else 'pulse'}: median {median_ms:.1f} ms,",
        f"quartiles {high_ms - low_ms:.1f} ms apart, SD {delays_ms.std():.1f} ms,",
        f"99% {worst_ms:.1f} ms; {dict(deliveries)};",
        f"{n_versions} versions learned, {len(client.all('gap'))} gaps",
    )


def triggers(folder, recordings):
    others = [
        simulate(folder / f"{seed}.wav", 20, seed, vocal_share=0.2) for seed in range(N_OTHER_CAGES)
    ]
    rule = "[trigger t]\ncage = a\noutput = o\n"
    mouse, finch = folder / "mouse.wav", folder / "finch.wav"
    onsets_s = record(mouse, whistle, RATE_HZ)
    for is_byte in True, False:
        cage = f"{rule}min_hz = 65000"
        measure("a whistle's first sample", folder, cage, mouse, onsets_s, others, is_byte)

    learned, types = folder / "learned", folder / "types.json"
    squeakd("analyze", "--preset=finch", "--out", learned, birds.sing(finch, ["abc"] * 50))
    types.write_text(squeakd("dictionary", "--from", learned, "export").stdout)
    onsets_s = record(
        finch, lambda random: birds.syllable(*birds.TUTOR["a"], random), birds.RATE_HZ
    )
    cage = f"preset = finch\nrate_hz = {birds.RATE_HZ}\nimport = {types}\n"
    cage += f"{rule}type = {birds.label_near(learned, 120)}\nat_ms = 30"
    for is_byte in True, False:
        measure("30 ms into a stack", folder, cage, finch, onsets_s + 0.03, others, is_byte)
