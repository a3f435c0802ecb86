"""An archive at its full size: merge, and the Python package."""

import os
import shutil
import sqlite3
import statistics
import sys
import time
import wave
from contextlib import closing

import birds
import numpy as np
from harness import BUILD, settings, simulate, sql, squeakd

LEAN = settings(dictionary__enabled="no", map__enabled="no", audio__clips="no")
LEARNING = settings(dictionary__enabled="yes", map__enabled="yes")
CALLS_PER_RESULT = 10000
N_TURNS = 7


def make_results(folder, count):
    """Each is the same simulated recording, as if it were other audio from three hours later."""
    sound = simulate(folder / "20250101_000000.wav", 1490, vocal_share=0.4)
    squeakd("analyze", "--out", folder / "first", *LEAN, sound)
    sound.unlink()
    assert sql(folder / "first", "SELECT count(*) FROM calls")[0][0] >= CALLS_PER_RESULT
    for number in range(count):
        (folder / str(number)).mkdir()
        copy = shutil.copy(folder / "first/squeakd.db", folder / str(number))
        later_s = number * 3 * 3600
        with closing(sqlite3.connect(copy)) as db:
            db.executescript(f"""PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
                UPDATE recordings SET source = '{number}.wav', hash = '{number}',
                    audio = '{number}', fingerprint = {number} + 1,
                    start_time = start_time + {later_s};
                UPDATE listening SET from_time = from_time + {later_s},
                    to_time = to_time + {later_s};
                UPDATE calls SET time = time + {later_s}""")
    return [folder / str(number) for number in range(count)]


def merge(out, results):
    """Returns the seconds by the clock and of CPU, and the peak memory in MB."""
    command = "merge", "--out", out, *LEARNING, *results
    log = squeakd(*command, prefix=["time", "-f", "%e %U %S %M"]).stderr
    taken_s, user_s, system_s, peak_kb = map(float, log.splitlines()[-1].split())
    return taken_s, user_s + system_s, peak_kb / 1e3


def merging(folder, recordings):
    """RESULTS=1000 needs 40 GB in TMPDIR."""
    results = make_results(folder, int(os.environ.get("RESULTS", 1000)))
    for count in len(results) // 10, len(results):
        taken_s, cpu_s, peak_mb = merge(folder / "all", results[:count])
        [(n_calls,)] = sql(folder / "all", "SELECT count(*) FROM calls")
        size_gb = (folder / "all/squeakd.db").stat().st_size / 1e9
        print(
            f"{count} results, {n_calls} calls: {taken_s:.0f} s, {1e6 * cpu_s / n_calls:.0f} us of",
            f"CPU a call, {peak_mb:.0f} MB; {size_gb:.1f} GB",
        )
        shutil.rmtree(folder / "all")


def timed(work):
    began_s = time.monotonic()
    work()
    return time.monotonic() - began_s


def compare_detection(package, folder, name, path, preset):
    with wave.open(str(path)) as file:
        rate_hz, short = file.getframerate(), np.frombuffer(file.readframes(-1), "<i2")

    def stream():
        detector = package.Detector(rate_hz, preset)
        for first in range(0, len(short), rate_hz // 10):
            detector.push(short[first : first + rate_hz // 10])

    floats = short / 32768
    ways = {
        "analyze": lambda: squeakd(
            "analyze", f"--out={folder}/out", f"--preset={preset}", *LEAN, path
        ),
        "int16": lambda: package.detect(short, rate_hz, preset),
        "float64": lambda: package.detect(floats, rate_hz, preset),
        "blocks of 0.1 s": stream,
    }
    times_s = {way: [] for way in ways}
    for _ in range(N_TURNS):
        shutil.rmtree(folder / "out", ignore_errors=True)
        for way, work in ways.items():
            times_s[way].append(timed(work))
    command_s, *others_s = map(statistics.median, times_s.values())
    ratios = (f"{way} {own_s / command_s:.2f} x" for way, own_s in zip(list(ways)[1:], others_s))
    print(f"{name}: analyze takes {command_s:.3f} s;", ", ".join(ratios))


def python(folder, recordings):
    sys.path.insert(0, str(BUILD / "python"))
    import squeakd as package

    for name, seconds, share in ("a second", 1, 0.3), ("quiet", 300, 0.01), ("dense", 300, 0.4):
        path = simulate(folder / f"{name}.wav", seconds, vocal_share=share)
        compare_detection(package, folder, name, path, "mouse")
    compare_detection(
        package, folder, "song", birds.sing(folder / "a.wav", ["abcd"] * 200), "finch"
    )

    merge(folder / "all", make_results(folder, 10**6 // CALLS_PER_RESULT))
    result = package.open(folder / "all")
    print(f"{timed(lambda: result.calls):.1f} s for {len(result.calls)} calls")
    print(f"{timed(lambda: result.types):.1f} s for their types")
    some = result.calls.head(10**5)
    for read in result.patches, result.embedding, result.contours:
        print(f"{timed(lambda: read(some)):.1f} s for the {read.__name__} of {len(some)}")
