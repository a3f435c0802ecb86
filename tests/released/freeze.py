"""Freezes a release's stores and dictionary, with all that it says about them.

Run it once for each new format, on a build of the release:

    SQUEAKD_BUILD=BUILD PYTHONPATH=tests python3 tests/released/freeze.py tests/released/NAME
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from broker import Broker
from harness import Daemon, correct, dashboard, simulate, sql, squeakd, until
from released.observe import (
    STORES,
    detect_song_with_model,
    detect_with_model,
    export_tables,
    label_sweeps,
    pack,
    record_rig,
    record_song,
    serve_and_ask,
    unpack_store,
)

SETTINGS = """
[simulator]
vocal_share = 0.3
[dictionary]
min_calls = 30
relearn_calls = 30
[map]
window_slices = 100
snapshot_s = 5
[audio]
clips = no
"""


def make_daemon(scratch, broker, name, cage):
    config = f"[daemon]\nhost = {name}\n{broker.section('office')}{cage}{SETTINGS}"
    return Daemon(tempfile.mkdtemp(dir=scratch), config).start()


def change(daemon, kind, **fields):
    assert daemon.ask(kind, **fields)["type"] == "ok"


def edit_everything(hub):
    entries = hub.ask("types")["dictionaries"][0]["entries"]
    first, second, third = (entry["label"] for entry in entries[:3])
    calls = [call for (call,) in sql(hub.state, "SELECT call FROM calls ORDER BY call DESC")]
    change(hub, "edit", action="name", label=first, name='trill, "à la" mode')
    change(hub, "edit", action="merge", label=second, target=first)
    change(hub, "edit", action="reject", label=third)
    change(hub, "edit", action="name", call=calls[0], name="example")
    change(hub, "edit", action="relabel", call=calls[1], target=first)
    change(hub, "edit", action="reject", call=calls[2])
    change(hub, "edit", action="reject", call=calls[3])
    change(hub, "undo")


def wait_for_version(daemon, version):
    until(lambda: sql(daemon.state, "SELECT 1 FROM versions WHERE version >= ?", version))


def run_facility(scratch, broker):
    hub = make_daemon(scratch, broker, "office", "[cage own]\nsimulate = 1\n")
    host = make_daemon(scratch, broker, "rack", "[cage a]\nsimulate = 2\n")
    wait_for_version(host, 1)
    for daemon, cage in (hub, "own"), (host, "a"):
        change(daemon, "start_trial", cage=cage, name="baseline", metadata={"animal": cage})
        change(daemon, "mark", cage=cage, text="female added")
    host.stop()
    host.start()  # which leaves a gap
    wait_for_version(host, 3)
    change(host, "start_trial", cage="a", name="test", metadata={"animal": "a", "dose": 2})
    edit_everything(hub)
    wait_for_version(host, 4)
    host.stop()
    hub.stop()
    return hub.state, host.state


def analyse(scratch):
    simulate(scratch / "mouse.wav", 12, seed=3, vocal_share=0.3)
    (scratch / "sheet.csv").write_text("file,animal\nmouse,m3\n")
    squeakd(*"analyze --metadata sheet.csv --out out mouse.wav".split(), cwd=scratch)
    squeakd(*"dictionary --from out name 1 flat".split(), cwd=scratch)
    return scratch / "out"


def correct_everything(client, recording):
    calls = client.ask("stretch", recording=recording)["boxes"]

    def span(call, earlier_s=0):
        return {"from_s": call["onset_s"] - earlier_s, "to_s": call["offset_s"]}

    correct(client, "delete", call=calls[0]["call"])
    correct(client, "reject", call=calls[1]["call"])
    correct(client, "name", call=calls[2]["call"], name="odd")
    [moved] = correct(client, "move", call=calls[2]["call"], **span(calls[2], 0.005))["added"]
    correct(client, "split", call=moved, at_s=calls[2]["onset_s"] + 0.01)
    correct(client, "join", call=calls[3]["call"], target=calls[4]["call"])
    correct(client, "check", recording=recording, from_s=0, to_s=calls[12]["offset_s"] + 0.01)
    correct(client, "uncheck", recording=recording, **span(calls[9], 0.01))
    correct(client, "delete", call=calls[7]["call"])
    correct(client, "add", recording=recording, name="drawn", **span(calls[7], 0.004))
    client.ask("edit", action="name", call=calls[20]["call"], name=f"example {recording}")
    client.ask("edit", action="reject", call=calls[21]["call"])
    correct(client, "accept", call=calls[21]["call"])
    other = next(call["label"] for call in calls if call["label"] != calls[22]["label"])
    client.ask("edit", action="relabel", call=calls[22]["call"], target=other)


def proofread(scratch):
    """A result with every kind of change, some of them carried over by --force."""
    record_rig(scratch)
    out = scratch / "proofread-result"
    command = "analyze", "--out", out, "--set", "detection.gap_ms=12", "a.wav", "b.wav"
    squeakd(*command, cwd=scratch)
    with dashboard(out) as client:
        correct_everything(client, 1)
    squeakd(*command, "--force", cwd=scratch)
    with dashboard(out) as client:
        correct_everything(client, 2)
        labels = [entry["label"] for entry in client.ask("types")["dictionaries"][0]["entries"]]
        change(client, "edit", action="name", label=labels[0], name="common")
        change(client, "edit", action="split", label=labels[0])
        change(client, "edit", action="merge", label=labels[2], target=labels[1])
        change(client, "set_clock", recording=2, clock="video", spans=[[0, 12, 100, 1]])
        change(client, "add_marks", recording=2, clock="video", marks=[[3.5, "tone"]])
        change(client, "relabel_all")
        last = client.ask("stretch", recording=2)["boxes"][-1]
        correct(client, "split", call=last["call"], at_s=last["onset_s"] + 0.01)
        change(client, "edit", action="reject", label=labels[1])
        change(client, "undo")
        change(client, "undo")
    squeakd("dictionary", "--from", out, "freeze")
    return out


def freeze_song_model(release, scratch):
    model = scratch / "song.model"
    squeakd("train", "--preset=finch", "--out", model, record_song(scratch / "taught.wav", seed=1))
    pack(release / "song.model.xz", model.read_bytes())
    return detect_song_with_model(model, scratch)


def freeze(release, scratch):
    broker = Broker(scratch).start()
    try:
        folders = *run_facility(scratch, broker), analyse(scratch), proofread(scratch)
    finally:
        broker.kill()
    exported = squeakd("dictionary", "--from", folders[0], "export").stdout
    (scratch / "dictionary.json").write_text(exported)
    pack(release / "dictionary.json.xz", exported.encode())
    said = {"sweeps": label_sweeps(scratch / "dictionary.json", scratch)}
    squeakd(*"train --out rig.model a.wav b.wav".split(), cwd=scratch)
    pack(release / "rig.model.xz", (scratch / "rig.model").read_bytes())
    said["model"] = detect_with_model(scratch / "rig.model", scratch)
    said["song model"] = freeze_song_model(release, scratch)
    for name, folder in zip(STORES, folders):
        pack(release / f"{name}.db.xz", (folder / "squeakd.db").read_bytes())
        copy = unpack_store(release, name, scratch / name)
        said[name] = {
            "tables": export_tables(copy, scratch),
            "replies": serve_and_ask(copy, scratch),
        }
    pack(release / "said.json.xz", json.dumps(said).encode())


if __name__ == "__main__":
    os.environ["TZ"] = "UTC"
    Path(sys.argv[1]).mkdir()
    with tempfile.TemporaryDirectory() as temporary:
        freeze(Path(sys.argv[1]), Path(temporary))
