"""How triggers' decisions are read from a store, and how they reach a hub."""

import re
import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import SQUEAKD, chirps, dashboard, metrics, sql, squeakd, until, write_wav
from stored_decisions import KINDS, SETTINGS, add_decision, decide

OUTCOMES = [kind["outcome"] for kind in KINDS] + ["hit"]
# It has what must be the same on a hub. The onset stands in for the call's number.
DECISIONS = """
SELECT trigger, rule, fired_s, decisions.onset_s, round(decisions.time, 3), outcome, pitch_hz,
    level_dbfs, decisions.min_hz, decisions.max_hz, label, name, confidence, output, delivery,
    delay_ms, retracted, calls.onset_s
FROM decisions LEFT JOIN calls USING (call, recording, cage) ORDER BY recording, fired_s"""


@pytest.fixture
def result(tmp_path):
    for name in "ab":
        write_wav(tmp_path / f"{name}.wav", chirps(2, period_s=0.3))
    (tmp_path / "sheet.csv").write_text("file,cage\na,one\nb,one\n")
    files = tmp_path / "a.wav", tmp_path / "b.wav"
    squeakd("analyze", "--out", tmp_path / "out", "--metadata", tmp_path / "sheet.csv", *files)
    return tmp_path / "out"


def test_decisions_are_read_by_stretch_by_call_and_one_after_another(result, validate):
    calls = decide(result, with_playback=True)
    decide(result, recording=2)
    with dashboard(result) as client:
        whole = client.ask("stretch", recording=1)
        validate(whole)
        assert [decision["outcome"] for decision in whole["decisions"]] == OUTCOMES
        assert whole["playback"] == [[whole["heard"][0][1], pytest.approx(whole["heard"][1][0])]]
        part = client.ask("stretch", recording=1, from_s=0.5, to_s=1.1)
        assert part["decisions"] == whole["decisions"][2:4]
        assert part["playback"] == whole["playback"]
        assert client.ask("stretch", recording=1, from_s=0.6)["playback"] == []
        [[_, played_s]] = client.ask("activity", cage="one")["playback"]
        assert played_s == pytest.approx(0.1)

        reply = client.ask("get_call", call=calls[1])
        assert reply["decisions"] == whole["decisions"][1:2] and reply["call"]["cut_short"]
        assert client.ask("get_call", call=calls[-1] + 1)["decisions"] == []

        def walk(place, **options):
            while decision := client.ask("next_decision", **place, **options)["decision"]:
                place = {"recording": decision["recording"], "from_s": decision["fired_s"]}
                yield decision["recording"], decision["outcome"]

        both = [(recording, outcome) for recording in (1, 2) for outcome in OUTCOMES]
        assert list(walk({"recording": 1})) == both
        hits = [found for found in reversed(both) if found[1] == "hit"]
        assert list(walk({"recording": 2, "from_s": 2}, backwards=True, hit=True)) == hits
        assert client.ask("next_decision", recording=1, hit=1)["code"] == "bad_field"


def test_a_stretch_with_too_many_decisions_gives_none(result):
    with closing(sqlite3.connect(result / "squeakd.db")) as db, db:
        for i in range(2001):
            moment = {"onset_s": 0, "fired_s": i / 2000, "time": 0}
            add_decision(db, recording=1, cage="one", call=100 + i, outcome="escape", **moment)
    with dashboard(result) as client:
        assert client.ask("stretch", recording=1)["decisions"] is None
        assert len(client.ask("stretch", recording=1, from_s=1e-4)["decisions"]) == 2000


@pytest.fixture
def join(broker, make_daemon):
    broker.start()
    return lambda name, config="": make_daemon(
        f"[daemon]\nhost = {name}\n{broker.section('hub')}[map]\nwindow_slices = 100\n{config}"
    )


def test_a_hub_gets_every_kind_of_decision_with_its_rule_and_its_events(join, chirp_file, validate):
    # Its own cage uses up numbers, so that the hub's differ from the host's.
    cage = f"[cage a]\nfile = {chirp_file}\nloop = yes\n"
    hub, host = join("hub", cage).start(), join("rack", cage).start()
    until(lambda: len(sql(hub.state, "SELECT * FROM calls WHERE cage = 'rack.a'")) >= len(KINDS))
    host.stop()
    hub.stop()
    decide(host.state)
    client = hub.start().subscribe("trigger")
    host.start()
    retraction = client.wait("trigger_retract")
    until(lambda: sql(hub.state, DECISIONS) == sql(host.state, DECISIONS))
    assert [row[5] for row in sql(hub.state, DECISIONS)] == OUTCOMES
    assert sql(hub.state, "SELECT * FROM rules") == [(7, "high", SETTINGS)]

    events = client.all("trigger", cage="rack.a")
    for event in *events, retraction:
        validate(event)
    fired = sql(hub.state, "SELECT seq, call FROM decisions WHERE seq ORDER BY seq")
    assert [(event["seq"], event["call"]) for event in events] == fired and len(fired) == 4
    assert retraction["call"] == events[-1]["call"]
    assert not sql(hub.state, "SELECT * FROM outbox WHERE kind LIKE '%decision'")

    command = [SQUEAKD, "watch", "--config", hub.config, "--topics", "trigger", "--after", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watching:
        lines = [" ".join(watching.stdout.readline().split()[1:]) for _ in range(5)]
        watching.terminate()
    assert lines[0] == (
        f"rack.a trigger high: hit on call {fired[0][1]} at 20.0 ms 65.00 kHz -29 dBFS "
        "label 3 <img src=x> noise: delivered after 1.5 ms"
    )
    assert "catch trial" in lines[1] and lines[2].endswith("noise: failed")
    assert lines[4] == f"rack.a trigger high: {fired[3][1]} was no call"


def test_a_hub_keeps_numbers_across_a_restart_and_takes_only_what_is_right(join, watch, validate):
    source = watch("squeakd/#")
    hub = join("hub", "[http]\nlisten = 127.0.0.1:0\n[dictionary]\nmin_calls = 10\n").start()
    host = join("rack", "[cage a]\nsimulate = 1\n[simulator]\nvocal_share = 0.4\n").start()
    recording = source.wait("rack/a/recording")
    call = until(lambda: [call for call in source.all("rack/a/call") if call["label"]])[0]
    status = source.wait("rack/-/status", online=True)
    host.stop()

    # The rest is that host's messages under another name, in an order that the test chooses.
    counts = {"hits": 5, "catches": 2, "undelivered": 1}
    triggers = [
        {"trigger": "high", "state": "output_failed", "detail": "no such port", **counts},
        {"trigger": 'a"} 1', "state": "on", **counts},
    ]
    cages = [{**status["cages"][0], "state": "ok", "triggers": triggers}]
    status = {**status, "host": "odd", "sent": 0, "cages": cages}
    position = 0

    def send(*messages):
        nonlocal position
        n_answers = len(source.all("hub/-/progress/odd"))

        def is_admitted():
            source.publish("odd/-/status", status)
            return len(source.all("hub/-/progress/odd")) > n_answers

        until(is_admitted)
        for message in messages:
            position += 1
            order = {"host": "odd", "store": status["store"], "after": position - 1}
            source.publish(f"odd/a/{message['type']}", {**message, **order, "position": position})
        taken = "SELECT position FROM senders WHERE host = 'odd'"
        until(lambda: sql(hub.state, taken) == [(position,)])

    decision = {key: call[key] for key in ("cage", "call", "recording", "onset_s", "time")}
    decision |= {"type": "decision", "trigger": "high", "rule": 7, "outcome": "hit", "fired_s": 99}
    wrong = {"outcome": "x", "trigger": "a b", "delivery": "x", "pitch_hz": -1, "recording": 99}
    send(recording, decision, *({**decision, "fired_s": 98, k: v} for k, v in wrong.items()))
    hub.stop()
    hub.start()
    send({**call, "cut_short": True, "label": 77})
    # A repeated decision is refused, and holds up nothing.
    send(decision, {**decision, "fired_s": 100, "call": 10**6})
    until(lambda: sql(hub.state, "SELECT * FROM decisions WHERE fired_s = 100"))
    assert (
        sql(
            hub.state,
            """SELECT fired_s, cut_short, announced_label, grid
           FROM decisions LEFT JOIN calls USING (call) LEFT JOIN patches USING (call) ORDER BY 1""",
        )
        == [(99, 1, 77, 0), (100, None, None, None)]
    )

    reply = hub.ask("status")
    validate(reply)
    [shown] = [cage for cage in reply["cages"] if cage["cage"] == "odd.a"]
    assert shown["triggers"] == triggers[:1]
    lines = [line.split() for line in hub.command("status", status=1).stdout.splitlines()]
    assert "odd.a high output_failed 5 2 1 no such port".split() in lines
    assert [line for line in metrics(hub).splitlines() if line.startswith("squeakd_trigger")] == [
        'squeakd_trigger_hits_total{cage="odd.a",trigger="high"} 5',
        'squeakd_trigger_catches_total{cage="odd.a",trigger="high"} 2',
        'squeakd_trigger_undelivered_total{cage="odd.a",trigger="high"} 1',
        'squeakd_trigger_state{cage="odd.a",trigger="high",state="output_failed"} 1',
    ]


def test_a_hub_follows_a_trigger_as_it_fires(join, chirp_file, validate):
    trigger = "[trigger high]\ncage = a\nmin_hz = 60000\nat_ms = 20\ncatch_share = 0.5\n"
    hub = join("hub").start()
    client = hub.subscribe("trigger")
    host = join("rack", f"[cage a]\nfile = {chirp_file}\nloop = yes\n{trigger}").start()
    for event in client.take(5, "trigger", cage="rack.a"):
        validate(event)
    until(lambda: [own for own in hub.ask("status")["cages"][0]["triggers"] if own["hits"]])
    command = [SQUEAKD, "watch", "--config", host.config, "--topics", "sounding"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watching:
        line = next(line for line in watching.stdout if "kHz" in line)
        watching.terminate()
    assert re.search(r" a +sounding \d+ at [\d.]+ ms  [567]\d\.\d\d kHz  -\d+ dBFS$", line)

    query = f"{DECISIONS} LIMIT 4"
    until(lambda: sql(hub.state, query) == sql(host.state, query))
    assert all(row[-1] for row in sql(hub.state, query))
    assert sql(hub.state, "SELECT * FROM rules") == sql(host.state, "SELECT * FROM rules")
