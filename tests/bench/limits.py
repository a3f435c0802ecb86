"""How close analyze and a crowded daemon come to what the machine can do."""

import os
import re
import resource
import shutil
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
from harness import BUILD, RATE_HZ, Daemon, read_flac, sql, squeakd, until, write_wav
from scipy import signal


def mouse_recordings(recordings):
    """Each is scaled to the same background above 30 kHz."""
    for path in sorted(recordings.glob("mouse/*.flac")):
        audio = read_flac(path)
        spectra = abs(np.fft.rfft(audio[: len(audio) // 512 * 512].reshape(-1, 512)))
        yield 0.01 * audio / np.median(spectra[:, 62:])


def dense_mouse(recordings):
    """The real recordings end to end. Calls fill a third of the time."""
    return np.concatenate(list(mouse_recordings(recordings)))


def home_mouse(recordings, seed):
    """Each second of the real recordings follows 16 s of noise with that recording's background
    spectrum. Calls then fill 2% of the time."""
    chance, pieces = np.random.default_rng(seed), []
    for audio in mouse_recordings(recordings):
        hz, _, powers = signal.spectrogram(audio, RATE_HZ, "hann", 512)
        # The median power of a bin of Gaussian noise is ln 2 times its mean.
        gains = np.sqrt(np.median(powers, axis=1) / np.log(2) * RATE_HZ / 2)
        taps = signal.firwin2(513, hz, gains, fs=RATE_HZ).astype(np.float32)
        for first in range(0, len(audio), RATE_HZ):
            second = audio[first : first + RATE_HZ]
            white = chance.standard_normal(16 * len(second), np.float32)
            pieces += [signal.oaconvolve(white, taps, "same"), second]
    return np.concatenate(pieces)


def other_take(audio, seed, longest_s=None):
    """From another place on, and in other noise, so that no two calls are the same."""
    start = int(seed * 0.381966 % 1 * len(audio))  # the golden section keeps the takes apart
    take = np.roll(audio, start)[: longest_s and longest_s * RATE_HZ]
    noise = np.random.default_rng(seed).standard_normal(len(take), np.float32)
    return np.clip(take + 2e-4 * noise, -0.99, 0.99)


def bare_stft_speed():
    text = subprocess.check_output([BUILD / "tests/bench-detection", "--idle"], text=True)
    return float(re.search(r"against (\d+)", text)[1])


def children_cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_analysis(program, out, paths, audio_s):
    """Returns the CPU time over that of a bare STFT, the cores used, and the times real time."""
    shutil.rmtree(out, ignore_errors=True)
    os.sync()
    speed = bare_stft_speed()
    before_s, began_s = children_cpu_s(), time.monotonic()
    subprocess.run([program, "analyze", "--out", out, *paths], check=True, capture_output=True)
    cpu_s, wall_s = children_cpu_s() - before_s, time.monotonic() - began_s
    return cpu_s * speed / audio_s, cpu_s / wall_s, audio_s / wall_s


def analysis(folder, recordings):
    """$PEER names another build of squeakd, to be timed in turn with this one."""
    dense = dense_mouse(recordings)
    sources = {
        "home": lambda seed: other_take(home_mouse(recordings, seed), seed),
        "dense": lambda seed: np.concatenate([other_take(dense, 17 * seed + i) for i in range(17)]),
    }
    programs = [BUILD / "squeakd", *filter(None, [os.environ.get("PEER")])]
    for name, make in sources.items():
        takes = [make(seed) for seed in range(4)]
        audio_s = sum(map(len, takes)) / RATE_HZ
        shapes = {
            "four files": [write_wav(folder / f"{i}.wav", take) for i, take in enumerate(takes)],
            "one file": [write_wav(folder / "long.wav", np.concatenate(takes))],
        }
        for shape, paths in shapes.items():
            runs = [
                [time_analysis(program, folder / "out", paths, audio_s) for program in programs]
                for _ in range(3)
            ]
            for program, (cpu, cores, speed) in zip(programs, np.median(runs, axis=0)):
                print(
                    f"{name}, {audio_s:.0f} s in {shape}: {cpu:.2f} x the CPU time of a bare STFT, "
                    f"on {cores:.2f} cores, at {speed:.0f} x real time ({program})"
                )


def cpu_by_thread_s(daemon):
    used_s = Counter()
    for name, thread in daemon.threads():
        used_s[name] += int(Path(f"/proc/{thread}/schedstat").read_text().split()[0]) / 1e9
    return used_s


def crowd(folder, recordings, make_audio=dense_mouse):
    """$CAGES cages for $RUN_S seconds, each with a source of its own that gives $PERIOD_MS."""
    n_cages, seconds = int(os.environ.get("CAGES", 128)), int(os.environ.get("RUN_S", 120))
    audio = make_audio(recordings)
    config = "".join(
        f"[cage c{seed}]\nloop = yes\n"
        f"file = {write_wav(folder / f'{seed}.wav', other_take(audio, seed, 34))}\n"
        for seed in range(n_cages)
    )
    config += f"[capture]\nperiod_ms = {os.environ.get('PERIOD_MS', 4)}\n"
    os.sync()
    daemon = Daemon(folder, f"{config}[audio]\nquota_mb = 100000").start()
    try:
        states, backlog_ms = Counter(), 0
        for _ in range(seconds // 5):
            time.sleep(5)
            cages = daemon.ask("status")["cages"]
            states.update(cage["state"] for cage in cages)
            backlog_ms = max(backlog_ms, *(cage["backlog_ms"] for cage in cages))
        used_s, memory_mb = cpu_by_thread_s(daemon), daemon.memory_mb("VmHWM")
        stopping_s = time.monotonic()
        daemon.stop()
        stop_s = time.monotonic() - stopping_s
    finally:
        daemon.kill()
    [(calls, overheard)] = sql(daemon.state, "SELECT count(*), count(from_cage) FROM calls")
    gaps = sql(daemon.state, "SELECT reason, count(*) FROM gaps GROUP BY reason")
    clips = sum(1 for _ in daemon.state.glob("clips/*/*.wav"))
    print(
        f"{n_cages} cages: {calls - overheard} calls, {clips} clips, gaps {dict(gaps)}, states "
        f"{dict(states)}; backlog at most {backlog_ms:.0f} ms; {memory_mb:.0f} MB; "
        f"a stop takes {stop_s:.1f} s"
    )
    shares = (f"{name} {own_s / seconds:.2f}" for name, own_s in used_s.most_common(6))
    print(f"cores: {used_s.total() / seconds:.2f} in all;", ", ".join(shares))


def home_cages(folder, recordings):
    crowd(folder, recordings, lambda recordings: home_mouse(recordings, 0))


def fill_samples(state, source):
    """Gives each cage's dictionary all the calls of another store."""
    with closing(sqlite3.connect(state / "squeakd.db")) as db, db:
        db.execute("ATTACH ? AS source", [str(source / "squeakd.db")])
        own = {"call": "200 * call + recordings.recording + 1e6"}
        own |= {name: f"recordings.{name}" for name in ("recording", "cage", "dictionary")}
        for table in "calls", "patches":
            names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            db.execute(
                f"INSERT INTO {table} SELECT {', '.join(own.get(n, f'own.{n}') for n in names)} "
                f"FROM source.{table} AS own CROSS JOIN main.recordings"
            )
        db.execute("UPDATE meta SET value = 3000000 WHERE key = 'next_call'")


def flock(folder, recordings):
    """$CAGES finches that sing and have a full sample each, for up to $RUN_S seconds."""
    n_cages = int(os.environ.get("CAGES", 128))
    songs = sorted(recordings.glob("bengalese-finch-large/*.flac"))
    arguments = "--segments", "--preset=finch", "--set=audio.clips=no", "--out", folder / "songs"
    squeakd("analyze", *arguments, songs[0].parent)
    config = "[dictionary]\ncpu_share = 1\n" + "".join(
        f"[cage c{i}]\npreset = finch\nloop = yes\nfile = {songs[i % len(songs)]}\n"
        for i in range(n_cages)
    )
    daemon = Daemon(folder, config).start()
    try:
        until(lambda: len(sql(daemon.state, "SELECT 1 FROM recordings")) == n_cages)
        daemon.stop()
        fill_samples(daemon.state, folder / "songs")
        daemon.start()
        learned = "SELECT count(*) FROM dictionaries WHERE json_array_length(sample) > 7000"
        until_s = time.monotonic() + float(os.environ.get("RUN_S", 240))
        while sql(daemon.state, learned) < [(n_cages,)] and time.monotonic() < until_s:
            time.sleep(2)
        print(
            f"{sql(daemon.state, learned)[0][0]} of {n_cages} finches learned; peak "
            f"{daemon.memory_mb('VmHWM'):.0f} MB, now {daemon.memory_mb('VmRSS'):.0f} MB"
        )
    finally:
        daemon.kill()
