"""Notices, the digest and the rack's figures, from audio."""

import json
import re
import shutil
from datetime import timedelta

import numpy as np
import pytest
from dated_rack import CAGES, CHANGE, HOURS, N_PUP_CALLS
from harness import RATE_HZ, change_store, chirps, read_csv, squeakd, sql, unix_s, until, write_wav
from post_server import NO_PROXY, PostServer

LEAN = "[dictionary]\nenabled = no\n[map]\nenabled = no\n"
NOTICES = "SELECT cage, kind, since, time, until, calls, usual_calls FROM notices ORDER BY 1, 2"


@pytest.fixture(autouse=True)
def in_utc(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")


def is_new_type(notice):
    return notice["kind"] == "new_type"


def notices_in(folder, *options):
    lines = squeakd("digest", "--from", folder, "--json", *options).stdout.splitlines()
    return {(notice["cage"], notice["kind"]): notice for notice in map(json.loads, lines)}


def test_each_change_is_told_and_nothing_else(dated_rack, validate):
    out = dated_rack / "out"
    assert notices_in(out, "--day", "2026-03-05") == {}
    notices = notices_in(out, "--day", "6 March 2026")
    assert set(notices) == {("b2", "silent"), ("c3", "surge"), ("d4", "new_type")}
    calls = {int(row["call"]): row for row in read_csv(out / "calls.csv")}
    for (cage, _), notice in notices.items():
        validate(notice)
        since_s, time_s = unix_s(notice["since"]), unix_s(notice["time"])
        assert abs(since_s - CHANGE.timestamp()) <= 4 * 3600 and notice["past_days"] >= 3
        assert [calls[call]["cage"] for call in notice["examples"]] == [cage] * 5
        if notice["kind"] != "new_type":
            heard = [row for row in calls.values() if since_s <= unix_s(row["time"]) < time_s]
            assert notice["calls"] == sum(row["cage"] == cage for row in heard)
            assert f"{notice['calls']} call" in notice["text"]

    litter = notices["d4", "new_type"]
    fiftieth = CHANGE + timedelta(hours=HOURS[50 // N_PUP_CALLS])
    assert unix_s(litter["time"]) <= fiftieth.timestamp() + 3600
    assert all(float(calls[call]["median_hz"]) < 48e3 for call in litter["examples"])
    stored = [
        json.loads(text) for [text] in sql(out, "SELECT json FROM events WHERE type='notice'")
    ]
    for event in stored:
        validate(event)
    assert {event["text"] for event in stored} == {notice["text"] for notice in notices.values()}


def test_the_digest_gives_each_cages_day(dated_rack):
    out = dated_rack / "out"
    text = squeakd("digest", "--from", out, "--day", "2026-03-06").stdout
    assert text.startswith("Fri 06 Mar 00:00 to Sat 07 Mar 00:00: 4 cages, 3 notices")
    rows = {
        row[0]: row[1:]
        for row in re.findall(r"^(\S+) +14 s +0.0% +(\d+) +(\d+) +(\S+) x", text, re.M)
    }
    counted = (
        "SELECT cage, count(*) FROM labelled_calls WHERE time >= ? AND NOT rejected GROUP BY 1"
    )
    counts = dict(sql(out, counted, CHANGE.timestamp()))
    assert {cage: int(row[0]) for cage, row in rows.items()} == counts
    assert 0.6 < float(rows["Rack-1-A"][2]) < 1.6
    assert float(rows["b2"][2]) < 0.3 and float(rows["c3"][2]) > 5
    assert "The disk has" in text and len(text.splitlines()) < 24

    early = squeakd("digest", "--from", out, "--day", "2026-03-02").stdout
    assert early.count("too little past") == 4
    for day in "3/6/26", "2026-02-30":
        assert "must be like" in squeakd("digest", "--from", out, "--day", day, status=2).stderr


def test_files_that_come_later_or_are_named_later_give_the_same_notices(dated_rack, tmp_path):
    files = [path for story in CAGES for path in sorted((dated_rack / story).iterdir())]
    late = [path for path in files if path.name.startswith("20260303")]
    lean = "--set=audio.clips=no", "--set=dictionary.enabled=no"
    squeakd("analyze", "--out", tmp_path / "out", *lean, *(p for p in files if p not in late))
    assert sql(tmp_path / "out", "SELECT DISTINCT cage FROM calls") == [("files",)]
    sheet = "--metadata", dated_rack / "sheet.csv"
    squeakd(
        "analyze", "--add", "--out", tmp_path / "out", *sheet, *(p for p in files if p not in late)
    )
    squeakd("analyze", "--add", "--out", tmp_path / "out", *sheet, *late)
    assert sql(tmp_path / "out", NOTICES) == sql(dated_rack / "out", NOTICES)
    cages = {"Rack-1-A", "b2", "c3", "d4"}
    assert {row["cage"] for row in read_csv(tmp_path / "out/calls.csv")} == cages
    assert {cage for [cage] in sql(tmp_path / "out", "SELECT cage FROM map_snapshots")} >= cages


def test_a_result_without_stored_notices_gets_them_in_a_digest(dated_rack, tmp_path):
    out = shutil.copytree(dated_rack / "out", tmp_path / "out")
    change_store(out, "DELETE FROM notices")
    change_store(out, "DELETE FROM watched")
    assert notices_in(out) == notices_in(dated_rack / "out") != {}
    assert sql(out, NOTICES) == []


def test_files_that_tell_no_start_have_no_days(tmp_path):
    squeakd("analyze", "--out", tmp_path / "out", write_wav(tmp_path / "a.wav", chirps(1)))
    assert "says when it began" in squeakd("digest", "--from", tmp_path / "out", status=1).stderr


def test_the_rack_counts_what_every_other_output_counts(dated_rack, make_daemon):
    daemon = make_daemon("[cage a]\nsimulate = 1\n[simulator]\nvocal_share = 0")
    shutil.copytree(dated_rack / "out", daemon.state)
    daemon.start()
    [(label, call)] = sql(
        daemon.state, "SELECT label, max(call) FROM labelled_calls GROUP BY 1 ORDER BY 2 LIMIT 1"
    )
    dictionary = sql(daemon.state, "SELECT dictionary FROM calls")[0][0]
    assert daemon.ask("edit", dictionary=dictionary, action="reject", label=label)["type"] == "ok"
    assert daemon.ask("edit", action="accept", call=call)["type"] == "ok"
    assert daemon.ask("edit", action="reject", call=1)["type"] == "ok"

    reply = daemon.ask("rack", days=8, to="2026-03-07T00:00:00Z", utc_offset_min=330)
    from_s = unix_s(reply["from"])
    assert from_s % 3600 == 1800 and len(reply["notices"]) == 3
    counted = sql(
        daemon.state,
        "SELECT cage, CAST((time - ?) / 3600 AS INTEGER), count(*) FROM labelled_calls "
        "WHERE NOT rejected GROUP BY 1, 2",
        from_s,
    )
    given = [
        (cage["cage"], hour, calls)
        for cage in reply["rack"]
        for hour, calls in enumerate(cage["hours"]["calls"])
        if calls
    ]
    assert given == counted
    [usual] = [cage for cage in reply["rack"] if cage["cage"] == "Rack-1-A"]
    assert sum(usual["hours"]["listened_s"]) == pytest.approx(30 * 2.7, abs=0.5)


@pytest.mark.parametrize("form", ["ntfy", "slack"])
def test_the_digest_is_posted_and_tells_of_a_cage_that_was_never_heard(make_daemon, form):
    with PostServer(form) as server:
        cages = "[cage a]\nsimulate = 1\n[cage b]\nusb_port = 9-9.9\n"
        daemon = make_daemon(cages + server.section(), env=NO_PROXY).start()
        daemon.subscribe("call").wait("call")
        printed = daemon.command("digest", "--post").stdout
        assert "b: never heard; now unplugged" in printed and "too little past" in printed
        assert server.wait("never heard").text.strip() in printed
        daemon.stop()
        assert "The daemon does not answer" in daemon.command("digest").stdout
    daemon.configure(cages)
    assert "needs a url" in daemon.command("digest", "--post", status=2).stderr


def test_a_daemon_finds_the_same_notices_in_a_folder_and_posts_each_once(
    dated_rack, make_daemon, validate
):
    cages = "".join(
        f"[cage {CAGES[story]}]\nfolder = {dated_rack / story}\nsettle_s = 0.05\n"
        for story in ("silent", "surge", "litter")
    )
    expected = sql(dated_rack / "out", "SELECT cage, kind FROM notices ORDER BY 1")
    with PostServer() as server:
        daemon = make_daemon(cages + LEAN + server.section(), env=NO_PROXY).start()
        for notice in daemon.subscribe("notice", after=0).take(3, "notice"):
            validate({key: value for key, value in notice.items() if key != "arrived_s"})
            server.wait(f"{notice['kind']}: {notice['text']}")
            assert notice["text"] in daemon.log()
        daemon.stop()
        daemon.start()
        last_s = (CHANGE + timedelta(hours=HOURS[-1])).timestamp()
        until(
            lambda: sql(daemon.state, "SELECT sum(judged_until > ?) FROM watched", last_s) == [(3,)]
        )
        assert sql(daemon.state, "SELECT cage, kind FROM notices ORDER BY 1") == expected
        assert len([line for line in server.lines() if "was heard to make" in line]) == 3


def test_a_hub_finds_its_own_notices_and_passes_over_its_hosts(dated_rack, make_daemon, broker):
    broker.start()
    lean = LEAN + broker.section("hub")
    folder = f"[cage d4]\nfolder = {dated_rack / 'litter'}\nsettle_s = 0.05\n"
    hub = make_daemon(lean + "[daemon]\nhost = hub\n").start()
    host = make_daemon(lean + folder + "[daemon]\nhost = rack\n").start()
    host.subscribe("notice", after=0).wait("notice", is_new_type)
    host.ask("mark", cage="d4", text="after the notice")
    until(lambda: hub.ask("trials")["marks"])
    notice = hub.subscribe("notice", after=0).wait("notice", is_new_type, cage="rack.d4")
    assert all(
        hub.ask("get_call", call=call)["call"]["median_hz"] < 48e3 for call in notice["examples"]
    )
    assert len(sql(hub.state, "SELECT * FROM notices WHERE kind = 'new_type'")) == 1


def test_a_dead_microphone_in_files_is_a_fault_and_no_silence(dated_rack, tmp_path):
    files = sorted((dated_rack / "usual").iterdir())
    kept = [path for path in files if path.name < "20260305"]
    dead = [write_wav(tmp_path / path.name, np.zeros(3 * RATE_HZ)) for path in files[len(kept) :]]
    squeakd("analyze", "--out", tmp_path / "out", "--set=audio.clips=no", *kept, *dead)
    text = squeakd("digest", "--from", tmp_path / "out", "--day", "2026-03-06").stdout
    assert "0 notices, 1 with gaps" in text
    assert "files: dead 15 s; not heard since Wed 04 Mar 22:00" in text
