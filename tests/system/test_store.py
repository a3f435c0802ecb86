import json
import random
import sqlite3
import subprocess
import time
from contextlib import closing

import numpy as np
import pytest
from harness import (
    add_old_events,
    chirps,
    connect,
    hiss,
    pcm16,
    read_flac,
    read_wav,
    sql,
    squeakd,
    unix_s,
    until,
)

FAST = """
[cage a]
simulate = 1
[cage b]
simulate = 2
[simulator]
vocal_share = 0.4
speed = 2
[dictionary]
min_calls = 20
relearn_calls = 40
[map]
window_slices = 200
"""
STORED = "call", "dictionary", "gap"


def saved(client):
    return [{k: v for k, v in m.items() if k != "arrived_s"} for m in client.seen if "seq" in m]


def test_nothing_announced_is_lost_by_kill_9_and_ids_go_on(make_daemon):
    daemon = make_daemon(FAST)
    chance = random.Random(1)
    announced, ids, stores = [], [], set()
    for _ in range(5):
        client = daemon.start().subscribe("onset", *STORED)
        client.wait("call", lambda call: "seq" in call)
        time.sleep(chance.uniform(0, 0.3))
        daemon.kill()
        client.drain()
        announced += saved(client)
        ids += [onset["call"] for onset in client.all("onset")]
        stores.add(client.hello["store"])
    client = daemon.start().subscribe(*STORED, after=0)
    client.wait("call", lambda call: call.get("seq", 0) > announced[-1]["seq"])
    replayed = saved(client)
    assert [event["seq"] for event in replayed] == list(range(1, len(replayed) + 1))
    assert all(replayed[event["seq"] - 1] == event for event in announced)
    assert len(ids) == len(set(ids)) and len(stores) == 1
    assert len(client.all("gap", cage="a", reason="down")) >= 4


@pytest.mark.threads
def test_dictionary_and_map_resume_and_the_downtime_is_a_gap(make_daemon):
    daemon = make_daemon(FAST.replace("speed = 2", "speed = 1")).start()
    before = daemon.subscribe()
    before.wait("dictionary")
    stopped_s = time.time()  # listening ends at the signal, however long the learner then takes
    daemon.stop()
    before.drain()
    [(step,)] = sql(daemon.state, "SELECT step FROM map_states WHERE cage = 'a'")
    [(dictionary, version)] = sql(daemon.state, "SELECT dictionary, max(version) FROM versions")
    [(last_seq,)] = sql(daemon.state, "SELECT max(seq) FROM events")

    after = daemon.start().subscribe(after=last_seq)
    assert after.wait("dictionary")["version"] == version + 1
    call = after.all("call")[0]
    assert (call["dictionary"], call["version"]) == (dictionary, version)
    after.wait("map", cage="a")
    resumed = after.all("map", cage="a")[0]
    assert resumed["step"] >= step and len(resumed["points"]) > 50
    [gap] = after.all("gap", cage="a", reason="down")
    assert unix_s(gap["from"]) == pytest.approx(stopped_s, abs=1.5) and gap["from"] < gap["to"]
    assert sql(daemon.state, "SELECT count(*) FROM map_snapshots WHERE cage = 'a'") >= [(2,)]


def test_a_long_replay_goes_live_with_none_missed_at_any_pace(make_daemon):
    daemon = make_daemon(FAST).start()
    daemon.subscribe("call").take(2, "call")
    daemon.stop()
    add_old_events(daemon.state, 30000)
    daemon.start()
    with connect(daemon.socket) as stuck:
        stuck.sendall(b'{"type":"subscribe","after":0}\n')
        client = daemon.subscribe(*STORED, after=7)
        client.wait("call", lambda call: call.get("seq", 0) > 30030)
        assert [event["seq"] for event in saved(client)] == list(range(8, len(saved(client)) + 8))
        # Its replay has waited for it, and so it is not too slow.
        seqs = (json.loads(line).get("seq") for line in stuck.makefile())
        assert all(seq == wanted for wanted, seq in zip(range(1, 30031), filter(None, seqs)))


def test_a_subscriber_that_falls_far_behind_is_told(make_daemon):
    daemon = make_daemon(
        "[cage a]\npipe = -\npreset = finch\nrate_hz = 22050\n[map]\nenabled = no\n"
        "[dictionary]\nenabled = no\n[audio]\nclips = no"
    )
    daemon.start(stdin=subprocess.PIPE)
    with connect(daemon.socket) as stuck:
        stuck.sendall(b'{"type":"subscribe"}\n')
        lines = stuck.makefile()
        assert [json.loads(next(lines))["type"] for _ in range(2)] == ["hello", "ok"]
        audio = pcm16(chirps(10, 0.06, 22050, 2e3, 4e3))
        for _ in range(65):
            daemon.process.stdin.write(audio)
        daemon.process.stdin.close()
        until(lambda: daemon.ask("status")["cages"][0]["state"] == "ended")
        assert json.loads(list(lines)[-1])["code"] == "too_slow"


@pytest.mark.threads
def test_calls_are_queried_in_pages(make_daemon, validate):
    daemon = make_daemon(FAST).start()
    client = daemon.subscribe("call", "dictionary", after=0)
    client.wait("dictionary")
    client.take(30, "call")
    calls = sorted(
        (c for c in saved(client) if c.get("cage") == "a"), key=lambda call: call["call"]
    )

    def query(**fields):
        found, page = [], {"next": None}
        while not found or page["next"]:
            page = daemon.ask(
                "calls",
                cage="a",
                limit=3,
                **fields,
                **({"next": page["next"]} if page["next"] else {}),
            )
            validate(page)
            found += [call["call"] for call in page["calls"]]
        return found

    span = {"from": calls[2]["time"], "to": calls[-1]["time"]}
    assert query(**span) == [call["call"] for call in calls[2:-1]]
    assert query(**span, newest_first=True) == query(**span)[::-1]
    assert daemon.ask("edit", action="freeze")["type"] == "ok"  # after which no label changes
    labels = dict(sql(daemon.state, "SELECT call, label FROM labelled_calls"))
    label = labels[calls[-2]["call"]]
    assert query(**span, label=label) == [
        c["call"] for c in calls[2:-1] if labels[c["call"]] == label
    ]


@pytest.mark.parametrize(
    "fault, state", [({"disk_is_full": True}, "disk_full"), ({"sync_delay_ms": 60000}, "disk_slow")]
)
@pytest.mark.threads
def test_events_flow_unsaved_while_the_disk_fails(make_daemon, chirp_file, fault, state):
    daemon = make_daemon(f"[cage a]\nfile = {chirp_file}\nloop = yes").start()
    client = daemon.subscribe()
    client.wait("call", lambda call: "seq" in call)
    daemon.set_faults(**fault)
    unsaved = client.take(3, "call", saved=False)
    until(lambda: client.next() and client.all("health", state=state))
    assert client.ask("status")["cages"][0]["state"] == state
    client.wait("map")
    client.wait("onset")
    assert not {event.get("call") for event in saved(client)} & {call["call"] for call in unsaved}

    daemon.set_faults()
    client.wait("health", state="ok")
    daemon.stop()
    client.drain()
    calls = [event["call"] for event in saved(client) if event["type"] == "call"]
    assert calls == list(range(calls[0], calls[-1] + 1)) and unsaved[-1]["call"] in calls
    assert sql(daemon.state, "SELECT count(*) FROM calls") == [(calls[-1],)]


@pytest.mark.parametrize(
    "damage, message",
    [
        ("PRAGMA user_version = 99", "newer squeakd"),
        ("PRAGMA application_id = 1", "not a squeakd store"),
        (None, "damaged"),
    ],
)
def test_a_damaged_or_newer_store_is_left_as_it_is(make_daemon, chirp_file, damage, message):
    daemon = make_daemon(FAST)
    squeakd("analyze", "--out", daemon.state, chirp_file)
    path = daemon.state / "squeakd.db"
    if damage:
        with closing(sqlite3.connect(path)) as db:
            db.execute(damage)
    else:
        path.write_bytes(path.read_bytes()[:20000])
    before = path.read_bytes()
    assert message in daemon.command("run", status=1).stderr
    assert (
        message in squeakd("analyze", "--force", "--out", daemon.state, chirp_file, status=2).stderr
    )
    assert path.read_bytes() == before


def level_db(audio, hz):
    window = np.hanning(len(audio))
    tone = np.exp(2j * np.pi * hz * np.arange(len(audio)) / 250e3)
    return 20 * np.log10(2 * abs(np.sum(audio * window * tone)) / window.sum())


@pytest.mark.parametrize("keep_speech", ["no", "yes"])
@pytest.mark.threads
def test_stored_audio_has_no_speech_unless_asked(make_daemon, keep_speech):
    audio = chirps(2) + 0.3 * np.sin(2 * np.pi * 3000 * np.arange(500000) / 250e3)
    daemon = make_daemon(
        f"[cage a]\npipe = -\n[audio]\ncontinuous = yes\nkeep_speech = {keep_speech}"
    )
    client = daemon.start(stdin=subprocess.PIPE).subscribe("call", "health")
    daemon.process.stdin.write(pcm16(audio))
    daemon.process.stdin.close()
    client.wait("health", state="ended")
    daemon.stop()
    client.drain()
    call = client.all("call")[4]

    clip = read_wav(daemon.state / f"clips/0/{call['call']}.wav")
    assert len(clip) / 250 == pytest.approx(call["duration_ms"] + 40, abs=0.1)
    [flac] = daemon.state.glob("audio/a/*.flac")
    whole = read_flac(flac)
    assert len(whole) == len(audio)
    assert (pcm16(whole) == pcm16(audio)) == (keep_speech == "yes")
    for stored in clip, whole:
        assert (
            level_db(stored, 3000) > -11 if keep_speech == "yes" else level_db(stored, 3000) < -100
        )
    assert np.abs(clip[5500:-5500]).max() > 0.04


def test_clips_are_thinned_but_no_row_or_example_goes(make_daemon):
    # The quota comes later, since a slow learner could choose an example whose clip had gone.
    daemon = make_daemon(FAST).start()
    daemon.subscribe("dictionary", after=0).wait("dictionary")
    daemon.command("dictionary", "freeze")
    daemon.stop()
    daemon.configure(FAST.replace("speed = 2", "speed = 3") + "[audio]\nquota_mb = 6")
    # A slow disk makes a call come twice, and only the saved one has a seq.
    daemon.start().subscribe("call", after=0).take(220, "call", where=lambda call: "seq" in call)
    daemon.stop()
    clips = {int(path.stem): path.stat().st_size for path in daemon.state.glob("clips/*/*.wav")}
    calls = [call for (call,) in sql(daemon.state, "SELECT call FROM calls ORDER BY call")]
    examples = {call for (call,) in sql(daemon.state, "SELECT call FROM examples")}
    assert sum(clips.values()) <= 6e6 and len(calls) >= 220 > len(clips)
    assert calls[-1] in clips and not set(calls[:100]) <= set(clips)
    early_examples = examples & set(calls[:20])
    assert early_examples and early_examples <= set(clips)


def test_audio_stops_short_of_filling_the_disk(make_daemon):
    daemon = make_daemon("[cage a]\npipe = -\n[audio]\nreserve_mb = 1e9")
    client = daemon.start(stdin=subprocess.PIPE, bufsize=0).subscribe()
    daemon.process.stdin.write(pcm16(chirps(1)) + pcm16(hiss(0.1)))
    until(lambda: client.ask("status") and client.all("health", state="disk_full"))
    daemon.stop()
    assert sql(daemon.state, "SELECT count(*) FROM calls") == [(5,)]
    assert not list(daemon.state.glob("clips/*/*"))


def test_damage_deep_in_the_store_is_found(make_daemon, mouse_file):
    daemon = make_daemon(FAST)
    squeakd("analyze", "--out", daemon.state, mouse_file)
    [(page,)] = sql(
        daemon.state, "SELECT min(pageno) FROM dbstat WHERE name = 'patches' AND pagetype = 'leaf'"
    )
    content = bytearray((daemon.state / "squeakd.db").read_bytes())
    content[8192 * (page - 1) : 8192 * page] = bytes(8192)
    (daemon.state / "squeakd.db").write_bytes(content)
    assert "damaged" in daemon.command("run", status=1).stderr
    assert (daemon.state / "squeakd.db").read_bytes() == content
