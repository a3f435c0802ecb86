"""Trials that are backdated and corrected, and pauses."""

import time

from harness import gap_s, read_csv, sql, unix_s, until

CAGES = "[cage a]\nsimulate = 1\n[cage b]\nsimulate = 2\n"


def ago(minutes):
    return time.strftime("%Y-%m-%dT%H:%M:00Z", time.gmtime(time.time() - 60 * minutes))


def trials_of(daemon, cage):
    return [trial for trial in daemon.ask("trials")["trials"] if trial["cage"] == cage]


def test_a_corrected_typo_leaves_no_extra_animal(make_daemon, tmp_path):
    daemon = make_daemon(CAGES).start()
    daemon.command("trial", "start", "a,b", "baseline", "animal=m71", "sex=f", "--time", ago(60))
    [a], [b] = trials_of(daemon, "a"), trials_of(daemon, "b")
    daemon.command("trial", "correct", a["trial"], "animal=m17", "sex=")
    daemon.command("trial", "correct", b["trial"], "first week", "Animal=m18")
    assert [trial["metadata"] for trial in daemon.ask("trials")["trials"]] == [
        {"animal": "m17"},
        {"sex": "f", "animal": "m18"},
    ]
    assert f"trial {b['trial']}" in daemon.command("trial").stdout
    until(lambda: len(sql(daemon.state, "SELECT DISTINCT cage FROM calls")) == 2)
    daemon.command("export", "--format", "csv", "--out", tmp_path / "out")
    rows = read_csv(tmp_path / "out/calls.csv")
    assert {(row["animal"], row["trial"]) for row in rows} == {
        ("m17", "baseline"),
        ("m18", "first week"),
    }


def test_trials_stay_joined_and_never_overlap(make_daemon):
    daemon = make_daemon(CAGES).start()
    times = [ago(minutes) for minutes in (90, 60, 45, 30, -30)]

    def spans():
        return [(t["from"][:16], t["to"] and t["to"][:16]) for t in trials_of(daemon, "a")]

    daemon.ask("start_trial", cage="a", name="one", time=times[0])
    daemon.ask("start_trial", cage="a", name="two", time=times[1])
    one, two = (trial["trial"] for trial in trials_of(daemon, "a"))
    assert daemon.ask("edit_trial", trial=two, **{"from": times[2]})["type"] == "ok"
    joined = [(times[0][:16], times[2][:16]), (times[2][:16], None)]
    assert spans() == joined

    for kind, fields, words in [
        ("start_trial", {"cages": ["b", "a"], "name": "x", "time": times[1]}, "overlap trial"),
        ("start_trial", {"cage": "a", "name": "x", "time": times[4]}, "has not come yet"),
        ("start_trial", {"cages": ["b", "z"], "name": "x"}, "no cage z"),
        ("stop_trial", {"cage": "a", "time": times[1]}, "began after that"),
        ("edit_trial", {"trial": one, "to": times[3]}, f"overlap trial {two}"),
        ("edit_trial", {"trial": one, "to": None}, f"overlap trial {two}"),
        ("edit_trial", {"trial": two, "from": ago(100)}, f"overlap trial {one}"),
        ("edit_trial", {"trial": two, "to": times[1]}, "must end after"),
        ("edit_trial", {"trial": two, "name": ""}, "give a name"),
        ("remove_trial", {"trial": 99}, "no trial 99"),
    ]:
        assert words in daemon.ask(kind, **fields)["message"]
    assert spans() == joined and trials_of(daemon, "b") == []

    daemon.command("trial", "remove", two)
    assert spans() == [(times[0][:16], None)]
    daemon.command("trial", "stop", "a", "--time", times[3])
    assert spans() == [(times[0][:16], times[3][:16])]
    daemon.ask("start_trial", cage="a", name="three")
    assert trials_of(daemon, "a")[-1]["trial"] > two


def test_a_pause_is_a_gap_and_holds_over_a_restart(make_daemon):
    daemon = make_daemon(CAGES).start()
    daemon.subscribe("call").wait("call", cage="a")
    from_s = unix_s(daemon.ask("pause", cage="a")["time"])
    daemon.subscribe("call").take(3, "call", cage="b")
    daemon.stop()
    client = daemon.start().subscribe("call", "gap")
    client.take(3, "call", cage="b")
    [cage] = [cage for cage in daemon.ask("status")["cages"] if cage["cage"] == "a"]
    assert cage["state"] == "paused" and abs(unix_s(cage["paused_until"]) - from_s - 3600) < 0.01
    assert "paused" in daemon.command("status").stdout

    to_s = unix_s(daemon.ask("resume", cage="a")["time"])
    assert unix_s(client.wait("gap", cage="a", reason="paused")["to"]) >= to_s - 0.01
    client.wait("call", cage="a")
    inside = from_s + 0.5, to_s - 0.01
    listened = "listening JOIN recordings USING (recording) WHERE to_time > ? AND from_time < ?"
    assert sql(daemon.state, f"SELECT DISTINCT cage FROM {listened}", *inside) == [("b",)]
    called = "SELECT DISTINCT cage FROM calls WHERE time BETWEEN ? AND ?"
    assert sql(daemon.state, called, *inside) == [("b",)]


def test_a_pause_ends_by_itself(make_daemon):
    daemon = make_daemon(CAGES).start()
    client = daemon.subscribe("call", "gap")
    client.wait("call", cage="a")
    assert "Paused until" in daemon.command("pause", "a,b").stdout
    daemon.ask("pause", cage="a", minutes=0.02)
    assert gap_s(client.wait("gap", cage="a", reason="paused")) >= 1
    assert [cage["state"] for cage in daemon.ask("status")["cages"]][1] == "paused"
    daemon.command("resume", "b")
    client.wait("gap", cage="b", reason="paused")
    assert "no cage z" in daemon.command("pause", "z", status=2).stderr


def test_each_cage_can_keep_its_keys_in_a_new_trial(make_daemon):
    daemon = make_daemon(CAGES).start()
    daemon.command("trial", "start", "a", "baseline", "animal=m1", "dose=0")
    daemon.command("trial", "start", "a,b", "drug", "dose=2", "--keep")
    assert trials_of(daemon, "a")[-1]["metadata"] == {"animal": "m1", "dose": "2"}
    assert trials_of(daemon, "b")[-1]["metadata"] == {"dose": "2"}


def test_a_typo_that_later_trials_have_kept_is_corrected_in_all(make_daemon):
    daemon = make_daemon(CAGES).start()
    assert "expected start" in daemon.command("trial", "start", "a", "animal=m2", status=2).stderr
    daemon.command("trial", "start", "a", "earlier", "animal=m1")
    daemon.command("trial", "start", "a,b", "baseline", "animal=m3", "dose=0")
    daemon.command("trial", "start", "a", "drug", "dose=2", "--keep")
    last = trials_of(daemon, "a")[-1]["trial"]
    assert "--all" in daemon.command("trial", "correct", last, "dose=3").stderr
    daemon.command("trial", "correct", last, "animal=m30", "dose=3", "--all")
    assert [trial["metadata"] for trial in trials_of(daemon, "a") + trials_of(daemon, "b")] == [
        {"animal": "m1"},
        {"animal": "m30", "dose": "0"},
        {"animal": "m30", "dose": "3"},
        {"animal": "m3", "dose": "0"},
    ]
