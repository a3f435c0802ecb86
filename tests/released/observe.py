"""Asks a store or a dictionary file everything that users can, to compare two versions by."""

import json
import lzma
import shutil
import subprocess
from pathlib import Path

import birds
import numpy as np
from harness import (
    RATE_HZ,
    SQUEAKD,
    Client,
    has_caught_up,
    hiss,
    read_csv,
    sql,
    squeakd,
    until,
    write_labels,
    write_wav,
)
from rig import record
from scenes import Scene

STORES = "hub", "host", "analysis", "proofread"


def pack(path, content):
    path.write_bytes(lzma.compress(content))


def unpack(path):
    return lzma.decompress(path.read_bytes())


def unpack_store(release, name, folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "squeakd.db").write_bytes(unpack(release / f"{name}.db.xz"))
    return folder


def without_arrival(message):
    return {key: value for key, value in message.items() if key != "arrived_s"}


def ask_everything(client, folder):
    until(lambda: has_caught_up(folder))
    [(last_seq,)] = sql(folder, "SELECT max(seq) FROM events")
    client.ask("subscribe", topics=["call", "gap", "dictionary", "correction"], after=0)
    answers = {"replay": [without_arrival(client.next()) for _ in range(last_seq)]}

    def note(name, kind, **fields):
        answers[name] = without_arrival(client.ask(kind, **fields))
        assert answers[name]["type"] == "ok", answers[name]

    for kind in "cages", "trials", "types", "export", "gallery":
        note(kind, kind)
    note("calls", "calls", limit=1000)
    for cage in (stored["cage"] for stored in answers["cages"]["stored"]):
        note(f"activity of {cage}", "activity", cage=cage)
        note(f"snapshot of {cage}", "snapshot", cage=cage)
    note("relabel_all", "relabel_all")
    note("calls, relabelled", "calls", limit=1000)
    return answers


def serve_and_ask(folder, scratch):
    """The replies of a daemon without cages, which changes the store."""
    command = [SQUEAKD, "dashboard", folder, "--set", "http.listen=127.0.0.1:0"]
    with subprocess.Popen(
        ["env", f"TMPDIR={scratch}", *command], stdout=subprocess.PIPE, text=True
    ) as daemon:
        try:
            assert daemon.stdout.readline().startswith("http")
            [path] = Path(scratch).glob("squeakd-*/squeakd.sock")
            answers = ask_everything(Client(path), folder)
        finally:
            daemon.terminate()
    assert daemon.returncode == 0
    return answers


def export_tables(folder, scratch, *more, **options):
    out = Path(scratch) / "exported"
    for name in "csv", "jsonl":
        arguments = "--from", folder, "--format", name, "--out", out, "--force"
        squeakd("export", *arguments, *more, **options)
    tables = {path.name: read_csv(path) for path in sorted(out.glob("*.csv"))}
    lines = (out / "calls.jsonl").read_text().splitlines()
    shutil.rmtree(out)
    return {**tables, "calls.jsonl": [json.loads(line) for line in lines]}


def record_rig(folder):
    """The audio of the store "proofread": a.wav and b.wav. Returns their calls and squeaks."""
    return [record(Path(folder) / f"{name}.wav", 12, seed) for seed, name in enumerate("ab", 1)]


def detect_with_model(model, scratch):
    """What the model file finds in a recording of its rig that it has not heard."""
    recording, out = Path(scratch) / "unheard.wav", Path(scratch) / "by-model"
    record(recording, 6, seed=9)
    squeakd("analyze", "--model", model, "--out", out, recording)
    return [list(row) for row in sql(out, "SELECT onset_s, offset_s, name FROM labelled_calls")]


def record_song(path, seed):
    """A finch's three syllables with their labels, and a fourth sound that has none."""
    random = np.random.default_rng(seed)
    scene, names, at_s = Scene(12, birds.RATE_HZ, seed), [], 1.1
    while at_s < 11.5:
        name = random.choice(list(birds.TUTOR))
        sound = birds.syllable(*birds.TUTOR[name], random)
        (scene.add_noise if name == "d" else scene.add_call)(at_s, sound)
        names += [name] * (name != "d")
        at_s += len(sound) / birds.RATE_HZ + random.uniform(0.03, 0.15)
    write_wav(path, scene.audio, birds.RATE_HZ)
    write_labels(path, [(*call, name) for call, name in zip(scene.calls, names)])
    return path


def detect_song_with_model(model, scratch):
    recording, out = record_song(Path(scratch) / "song.wav", seed=9), Path(scratch) / "song"
    squeakd("analyze", "--preset", "finch", "--model", model, "--out", out, recording)
    return [list(row) for row in sql(out, "SELECT onset_s, offset_s, name FROM labelled_calls")]


def label_sweeps(dictionary, scratch):
    """What the dictionary file calls 36 sweeps, with no help from the detector or simulator."""
    audio, table = hiss(8), "onset_s,offset_s\n"
    shapes = [
        (start_hz, rise_hz, duration_s)
        for start_hz in (55e3, 70e3, 85e3)
        for rise_hz in (-20e3, -8e3, 0, 20e3)
        for duration_s in (0.012, 0.04, 0.08)
    ]
    for number, (start_hz, rise_hz, duration_s) in enumerate(shapes):
        onset_s = 0.7 + 0.2 * number
        t = np.arange(round(duration_s * RATE_HZ)) / RATE_HZ
        edges = np.minimum(1, np.minimum(t, duration_s - t) / 0.001)
        phase = 2 * np.pi * t * (start_hz + rise_hz * t / (2 * duration_s))
        audio[round(onset_s * RATE_HZ) :][: len(t)] += 0.02 * edges * np.sin(phase)
        table += f"{onset_s:.3f},{onset_s + duration_s:.3f}\n"
    recording = write_wav(Path(scratch) / "sweeps.wav", audio)
    recording.with_suffix(".labels.csv").write_text(table)
    out = Path(scratch) / "sweeps"
    squeakd("analyze", "--segments", "--dictionary", dictionary, "--out", out, recording)
    columns = "label, name, rejected, similarity"
    return [list(row) for row in sql(out, f"SELECT {columns} FROM labelled_calls ORDER BY call")]
