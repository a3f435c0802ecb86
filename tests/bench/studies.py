"""Time and memory of the commands that work on files and stores."""

import os
import sqlite3
import subprocess
from contextlib import closing

from drawn_study import QUICK, Group, chain, draw_study, make_pool
from harness import SQUEAKD, simulate, squeakd


def measure(title, *arguments):
    """Through time(1), since a child of this process would start with its peak memory."""
    done = subprocess.run(
        ["time", "-f", "%e s, %P of a core, peak %M kB", SQUEAKD, *map(str, arguments)],
        capture_output=True,
        text=True,
        check=True,
    )
    print(f"{title}: {done.stderr.splitlines()[-1]}")
    return float(done.stderr.splitlines()[-1].split()[0])


def files(folder, recordings):
    for seconds in 60, 3600:
        sound = simulate(folder / f"{seconds}.wav", seconds, vocal_share=0.01)
        measure(f"analyze {seconds} s", "analyze", "--out", folder / str(seconds), sound)


def multiply_calls(store, count):
    """Repeats the store's one recording, with its calls, every ten minutes."""
    with closing(sqlite3.connect(store / "squeakd.db")) as db, db:
        [(step,)] = db.execute("SELECT max(seq) FROM events")
        [(calls,)] = db.execute("SELECT count(*) FROM calls")
        db.execute("CREATE TEMP TABLE copies (copy)")
        db.executemany("INSERT INTO copies VALUES (?)", zip(range(1, count // calls + 1)))
        shifts = dict.fromkeys(["call", "seq"], step) | {"recording": 1}
        shifts |= dict.fromkeys(["time", "from_time", "to_time", "start_time"], 600)
        copied = {name: f"{name} + copy * {shift}" for name, shift in shifts.items()}
        copied["audio"] = "audio || copy"
        for table in "events", "recordings", "listening", "calls", "patches":
            names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            values = [copied.get(name, name) for name in names]
            db.execute(
                f"INSERT INTO {table} SELECT {', '.join(values)} FROM copies CROSS JOIN {table}"
            )


def exports(folder, recordings):
    store = folder / "store"
    squeakd("analyze", "--out", store, simulate(folder / "a.wav", 300, vocal_share=0.4))
    multiply_calls(store, int(os.environ.get("CALLS", 10**6)))
    csv_s, *_ = [
        measure(format, "export", "--format", format, "--from", store, "--out", folder / format)
        for format in ("csv", "jsonl", "raven")
    ]
    for title, *options in ["report"], ["report by days", "--trust-file-times"]:
        taken_s = measure(title, "report", "--from", store, "--out", folder / title, *options)
        print(f"  {taken_s / csv_s:.2f} x the export to CSV")


def groups(folder, recordings):
    """A report of ten animals on 50 days, which are 500 groups."""
    days = {"cage": Group(chain(0.5), 80, animals=10, calls_per_bout=5, days=50)}
    study = draw_study(make_pool(folder, "mouse-pup"), folder / "study", days, seed=1)
    options = "--by=animal,day", "--trust-file-times", *QUICK[:2]
    measure("500 groups", "report", "--from", study, "--out", folder / "r", *options)
    print(f"  a page of {(folder / 'r/report.html').stat().st_size / 1e6:.1f} MB")
