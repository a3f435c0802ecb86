"""Measures the figures of docs/reference/figures.md. Run it as ./run bench NAME [RECORDINGS]."""

import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from archive import merging, python
from chance import chance, fainter
from checking import queue, sample
from constants import constants
from facility import hub
from features import features
from harness import (
    BUILD,
    ROOT,
    Daemon,
    add_old_events,
    chirps,
    connect,
    simulate,
    sql,
    squeakd,
    write_wav,
)
from limits import analysis, cpu_by_thread_s, crowd, flock, home_cages
from mouse_methods import mouse_methods
from outputs import outputs
from proofreading import model, proofreading
from rack import rack
from studies import exports, files, groups
from triggers import triggers
from watching import watching

FINCH_SETS = "zebra-finch", "bengalese-finch", "bengalese-finch-large"


def run(program, *arguments):
    subprocess.run([BUILD / "tests" / program, *map(str, arguments)], check=True)


@contextmanager
def running(folder, config, **options):
    daemon = Daemon(folder, config, **options).start()
    try:
        yield daemon
        daemon.stop()
    finally:
        daemon.kill()


def cpu_s(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def analyse_finches(folder, recordings, name):
    squeakd(
        "analyze",
        "--segments",
        "--preset",
        "finch",
        "--set",
        "audio.clips=no",
        "--out",
        folder / name,
        recordings / name,
    )
    return folder / name


def detection(folder, recordings):
    run("bench-detection", *(sorted(recordings.glob("mouse/*.flac")) if recordings else []))


def learning(folder, recordings):
    run("bench-learning")
    for name in FINCH_SETS[1:] if recordings else []:
        print(name, flush=True)
        run("bench-learning", analyse_finches(folder, recordings, name))


def settling(folder, recordings):
    run("bench-learning", "--settling")


def naming(folder, recordings):
    sound = simulate(folder / "a.wav", 600, vocal_share=0.4)
    squeakd("analyze", "--out", folder / "out", "--set", "audio.clips=no", sound)
    times_s = []
    for edit in ("show",), ("name-call", 1, "example"):
        squeakd("dictionary", "--from", folder / "out", *edit)
        began_s = time.monotonic()
        squeakd("dictionary", "--from", folder / "out", "relabel-all")
        times_s.append(time.monotonic() - began_s)
    print(f"relabel-all with a named example: {times_s[1] / times_s[0]:.1f} x that without")


def methods(folder, recordings):
    for name in FINCH_SETS:
        print(name, squeakd("compare", analyse_finches(folder, recordings, name)).stdout, sep="\n")


def map_steps(folder, recordings):
    """$OPENTSNE_PYTHON names a Python that has openTSNE, and $STEPS the length of the run."""
    if recordings:
        store = analyse_finches(folder, recordings, "bengalese-finch")
    else:
        store = folder / "out"
        squeakd("analyze", "--out", store, simulate(folder / "a.wav", 400, vocal_share=0.4))
    steps = os.environ.get("STEPS", "100000")
    with subprocess.Popen(
        ["stdbuf", "-oL", BUILD / "tests/bench-map", store, steps, folder / "window"],
        stdout=subprocess.PIPE,
        text=True,
    ) as bench:
        step_ms = float(bench.stdout.readline().split()[1])
        print(f"a step takes {step_ms} ms")
        if python := os.environ.get("OPENTSNE_PYTHON"):
            peer = [python, ROOT / "tests/bench/opentsne_step.py", folder / "window"]
            peer_ms = float(subprocess.check_output(peer))
            print(f"openTSNE's takes {peer_ms:.0f} ms, {peer_ms / step_ms:.0f} x as long")
        for line in bench.stdout:
            print(line, end="")


def latency(folder, recordings):
    """The learner is kept busy by a second cage."""
    config = """
        [cage a]
        device = vmic0
        [cage busy]
        simulate = 1
        [simulator]
        speed = 15
        vocal_share = 0.4
        [dictionary]
        relearn_calls = 1
        cpu_share = 1
        """
    microphone = write_wav(folder / "a.wav", chirps(2))
    with running(folder, config, microphones=[microphone]) as daemon:
        client = daemon.subscribe("onset", "call", "dictionary", "health", cages=["a"])
        for _ in range(20):
            client.take(30, "call")
        origin_s = int(daemon.fault("vmic0.origin").read_text()) / 1e9
        for kind, edge_s in ("onset", 0.1), ("call", 0.14):
            late_ms = [
                1e3 * (event["arrived_s"] - origin_s - event["onset_s"] // 0.2 * 0.2 - edge_s)
                for event in client.all(kind)
                if event["onset_s"] > 1
            ]
            print(
                f"{kind}: median {np.median(late_ms):.1f} ms, 99th percentile "
                f"{np.percentile(late_ms, 99):.1f} ms, over {len(late_ms)} calls"
            )
        print(f"{len(client.all('dictionary'))} dictionaries were learned meanwhile")
        for fault, state in ("unplug", "unplugged"), ("stall", "stalled"):
            began_s = time.monotonic()
            daemon.fault(f"vmic0.{fault}").touch()
            noticed_s = client.wait("health", state=state)["arrived_s"]
            time.sleep(0.1)
            daemon.fault(f"vmic0.{fault}").unlink()
            resumed_s = client.wait("health", state="ok")["arrived_s"]
            print(
                f"{fault}: reported in {noticed_s - began_s:.1f} s, resumed in "
                f"{resumed_s - noticed_s - 0.1:.1f} s"
            )


def idle(folder, recordings):
    microphone = simulate(folder / "a.wav", 5, vocal_share=0)
    with running(folder, "[cage a]\ndevice = vmic0", microphones=[microphone]) as daemon:
        (folder / "bare").mkdir()
        env = Daemon(folder / "bare", "", microphones=[microphone]).env
        with subprocess.Popen(
            [BUILD / "tests/bench-bare_capture"], env=env, stderr=subprocess.DEVNULL
        ) as bare:
            time.sleep(3)
            before = np.array([cpu_s(daemon.process.pid), cpu_s(bare.pid)])
            time.sleep(30)
            own, limit = (np.array([cpu_s(daemon.process.pid), cpu_s(bare.pid)]) - before) / 30
            bare.terminate()
        print(
            f"{own:.1%} of a core, {own / limit:.2f} x bare capture and STFT; "
            f"{daemon.memory_mb('VmHWM'):.0f} MB"
        )


def load(folder, recordings):
    """Lines are told apart by their start, since parsing every map would take a core."""
    cages = "".join(f"[cage c{seed}]\nsimulate = {seed}\n" for seed in range(32))
    with (
        running(folder, f"{cages}[simulator]\nvocal_share = 0.333") as daemon,
        connect(daemon.socket) as connection,
    ):
        connection.sendall(b'{"type":"subscribe","topics":["call","map","dictionary","gap"]}\n')
        counts, waiting_since_s, waits_s = defaultdict(int), {}, []
        learned_s = [began_s := time.monotonic()]
        for line in connection.makefile("rb"):
            now_s = time.monotonic()
            kind = line[9 : line.index(b'"', 9)].decode()
            cage = line.partition(b'"cage":')[2][:6].split(b",")[0]
            counts["unsaved" if b'"saved"' in line[:40] else kind] += 1
            if kind == "call":
                waiting_since_s.setdefault(cage, now_s)
            elif kind == "map" and cage in waiting_since_s:
                waits_s.append(now_s - waiting_since_s.pop(cage))
            elif kind == "dictionary":
                learned_s.append(now_s)
            if now_s - began_s > float(os.environ.get("RUN_S", 300)):
                break
        print(
            f"{counts['call']} calls, {counts['gap']} gaps, {counts['unsaved']} late saves; "
            f"wait for a map step: median {np.median(waits_s):.2f} s, 99th percentile "
            f"{np.percentile(waits_s, 99):.2f} s, longest {max(waits_s):.2f} s; for a dictionary "
            f"{max(np.diff([*learned_s, now_s])):.0f} s; {daemon.memory_mb('VmHWM'):.0f} MB"
        )


def soak(folder, recordings):
    config = """
        [cage a]
        simulate = 1
        rate_hz = 176400
        [cage b]
        simulate = 2
        rate_hz = 176400
        [simulator]
        speed = max
        vocal_share = 0.4
        [audio]
        clips = no
        """
    with running(folder, config) as daemon:
        calls_before, cpu_before_s = 0, Counter()
        while calls_before < 1e6:
            time.sleep(1)
            calls = sum(cage["calls"] for cage in daemon.ask("status")["cages"])
            if calls >= (calls_before // 100000 + 1) * 100000:
                used_s = cpu_by_thread_s(daemon)
                parts = (
                    f"{name} {1e3 * own_s / (calls - calls_before):.3f}"
                    for name, own_s in (used_s - cpu_before_s).most_common(4)
                )
                peak_mb = daemon.memory_mb("VmHWM")
                print(f"{calls} calls: peak {peak_mb:.0f} MB; ms a call:", ", ".join(parts))
                calls_before, cpu_before_s = calls, used_s
    [(calls, last_s, gaps)] = sql(
        daemon.state, "SELECT count(*), max(onset_s), (SELECT count(*) FROM gaps) FROM calls"
    )
    print(
        f"{(daemon.state / 'squeakd.db').stat().st_size / calls:.0f} bytes a call, {gaps} gaps; "
        f"the last call is at frame {last_s * 176400 / 2**32:.1f} x 2^32"
    )


def kills(folder, recordings):
    daemon = Daemon(folder, "[cage a]\nsimulate = 1\n[simulator]\nspeed = 20\nvocal_share = 0.4")
    chance, announced = random.Random(1), []
    for _ in range(100):
        client = daemon.start().subscribe("call", "dictionary", "gap")
        time.sleep(chance.uniform(0, 0.6))
        daemon.kill()
        client.drain()
        announced += [event for event in client.seen if event.pop("arrived_s") and "seq" in event]
    with closing(sqlite3.connect(daemon.state / "squeakd.db")) as db:
        stored = {seq: json.loads(text) for seq, text in db.execute("SELECT seq, json FROM events")}
        [(integrity,)] = db.execute("PRAGMA integrity_check")
    lost = sum(stored.get(event["seq"]) != event for event in announced)
    print(f"100 kills: {lost} of {len(announced)} announced events lost; integrity {integrity}")


def replay(folder, recordings):
    config = "[cage a]\nsimulate = 1"
    with running(folder, config) as daemon:
        daemon.subscribe("call").take(2, "call")
    add_old_events(daemon.state, 10**6)
    with running(folder, config) as daemon, connect(daemon.socket) as connection:
        connection.sendall(b'{"type":"subscribe","after":0,"topics":["call","dictionary","gap"]}\n')
        began_s = time.monotonic()
        seqs = (
            int(line.split(b",")[1][6:])
            for line in connection.makefile("rb")
            if b'"seq"' in line[:30]
        )
        wrong = sum(seq != wanted for wanted, seq in zip(range(1, 10**6 + 1), seqs))
        taken_s = time.monotonic() - began_s
        wrong += sum(seq != wanted for wanted, seq in zip(range(10**6 + 1, 10**6 + 60), seqs))
        print(
            f"a million events in {taken_s:.0f} s and then live ones, {wrong} missed or repeated; "
            f"peak {daemon.memory_mb('VmHWM'):.0f} MB"
        )


BENCHMARKS = {
    "detection": detection,
    "constants": constants,
    "latency": latency,
    "learning": learning,
    "settling": settling,
    "naming": naming,
    "methods": methods,
    "mouse-methods": mouse_methods,
    "map": map_steps,
    "rack": rack,
    "sync": lambda folder, recordings: run("bench-sync"),
    "notices": lambda folder, recordings: run("bench-notices"),
    "watching": watching,
    "outputs": outputs,
    "triggers": triggers,
    "idle": idle,
    "load": load,
    "crowd": crowd,
    "home-cages": home_cages,
    "flock": flock,
    "analysis": analysis,
    "soak": soak,
    "kills": kills,
    "replay": replay,
    "features": features,
    "files": files,
    "exports": exports,
    "groups": groups,
    "merge": merging,
    "python": python,
    "chance": chance,
    "fainter": fainter,
    "hub": hub,
    "model": model,
    "proofreading": proofreading,
    "queue": queue,
    "sample": sample,
}

NEED_RECORDINGS = (
    "methods mouse-methods constants analysis crowd home-cages flock fainter queue sample".split()
)

if __name__ == "__main__":
    lacks_recordings = len(sys.argv) == 2 and sys.argv[1] in NEED_RECORDINGS
    if len(sys.argv) not in (2, 3) or sys.argv[1] not in BENCHMARKS or lacks_recordings:
        sys.exit(f"usage: ./run bench {'|'.join(BENCHMARKS)} [RECORDINGS], which some need")
    with tempfile.TemporaryDirectory() as scratch:
        BENCHMARKS[sys.argv[1]](Path(scratch), Path(sys.argv[2]) if len(sys.argv) > 2 else None)
