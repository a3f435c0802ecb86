"""What a subscriber needs to make sense of calls and maps without asking for anything."""

import time

from harness import simulate, sql, squeakd, unix_s, until

CONFIG = """
[cage sim]
simulate = 1
[simulator]
vocal_share = 0.4
speed = 4
[dictionary]
min_calls = 60
relearn_calls = 100000
"""
QUIET = CONFIG.replace("vocal_share = 0.4", "vocal_share = 0")


def labels_of(event):
    return {item["label"] for item in event.get("entries") or event["calls"]}


def test_a_new_subscriber_gets_the_current_dictionary_and_calls_have_its_names(
    make_daemon, validate
):
    daemon = make_daemon(CONFIG).start()
    early = daemon.subscribe("dictionary", after=0)
    label = early.wait("dictionary")["entries"][0]["label"]
    assert daemon.ask("edit", action="name", label=label, name="trill")["type"] == "ok"
    named = early.wait("dictionary")

    client = daemon.subscribe("dictionary", "call")
    current = client.next()
    validate(current)
    assert current["current"] and "seq" not in current and current["changes"] == []
    assert current["entries"] == named["entries"] and current["entries"][0]["name"] == "trill"
    call = client.wait("call", label=label, where=lambda call: "seq" in call)
    validate(call)
    assert call["name"] == daemon.ask("get_call", call=call["call"])["call"]["name"] == "trill"
    assert "name" not in client.wait("call", where=lambda call: call["label"] != label)

    daemon.stop()
    daemon.start()
    assert daemon.subscribe("dictionary").next()["entries"] == named["entries"]
    resumed = daemon.subscribe("dictionary", "call", after=named["seq"])
    resumed.take(20, "call")
    assert not resumed.all("dictionary")


def test_the_map_of_a_silent_cage_follows_its_dictionary(make_daemon, validate):
    daemon = make_daemon(CONFIG).start()
    client = daemon.subscribe("dictionary", "map", "call", after=0)
    first = client.wait("dictionary")
    event = client.wait("map", version=1, where=lambda event: None not in labels_of(event))
    validate(event)
    assert event["dictionary"] == first["dictionary"] and labels_of(event) <= labels_of(first)
    assert event["calls"][0]["call"] == 1
    newest = until(lambda: daemon.ask("get_call", call=event["calls"][-1]["call"]).get("call"))
    assert event["time"] == newest["time"]
    client.take(100, "call")
    daemon.stop()

    daemon.configure(QUIET)
    client = daemon.start().subscribe("map")
    before = client.wait("map")
    split, merged, target = [entry["label"] for entry in first["entries"][:3]]
    assert {split, merged} <= labels_of(before)
    assert daemon.ask("edit", action="merge", label=merged, target=target)["type"] == "ok"
    client.wait("map", where=lambda event: labels_of(event) == labels_of(before) - {merged})
    assert daemon.ask("undo")["type"] == "ok"
    client.wait("map", calls=before["calls"])

    parts = daemon.ask("edit", action="split", label=split)["parts"]
    after = client.wait("map", version=2, where=lambda event: None not in labels_of(event))
    assert after["points"] == before["points"] and split not in labels_of(after)
    # The reply waits only two seconds for the stored labels, which a busy computer may exceed.
    until(lambda: not sql(daemon.state, "SELECT * FROM labelled_calls WHERE label = ?", split))
    for old, new in zip(before["calls"], after["calls"]):
        if old["label"] == split:
            assert new["label"] == daemon.ask("get_call", call=new["call"])["call"]["label"]
        else:
            assert new == old
    assert labels_of(after) & set(parts)


def test_the_summary_is_the_map_with_a_point_for_each_call_once_a_second(make_daemon, validate):
    daemon = make_daemon(CONFIG).start()
    everything, light = daemon.subscribe(), daemon.subscribe("map_summary")
    light.wait("map_summary")
    began_s = time.monotonic()
    light = daemon.subscribe("map_summary")
    summaries = light.take(6, "map_summary")
    assert time.monotonic() - began_s >= 3.5 and not light.all("map")
    validate(summaries[-1])
    assert unix_s(summaries[-1]["time"]) > unix_s(summaries[0]["time"])

    daemon.stop()
    everything.drain()
    assert everything.all("map") and not everything.all("map_summary")
    daemon.configure(QUIET)
    daemon.start()
    full = daemon.subscribe("map").wait("map")
    summary = daemon.subscribe("map_summary").wait("map_summary")
    assert all(summary[key] == full[key] for key in ("step", "time", "dictionary", "version"))
    first = 0
    for brief, call in zip(summary["calls"], full["calls"], strict=True):
        point = full["points"][first + call["slices"] // 2]
        assert brief == {"call": call["call"], "label": call["label"], "point": point}
        first += call["slices"]


def test_a_snapshot_from_analyze_has_its_time_and_dictionary(tmp_path, make_daemon):
    daemon = make_daemon("")
    squeakd("analyze", "--out", daemon.state, simulate(tmp_path / "a.wav", 20, vocal_share=0.4))
    [(cage, dictionary)] = sql(daemon.state, "SELECT DISTINCT cage, dictionary FROM calls")
    daemon.configure(QUIET)
    reply = daemon.start().ask("snapshot", cage=cage)
    assert reply["map"]["dictionary"] == dictionary and reply["map"]["time"] == reply["time"]
    assert None not in labels_of(reply["map"])
