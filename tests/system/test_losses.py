"""Whatever happens to the disk or to a run, no result is lost or taken for whole."""

import json
import shutil
import signal
import sqlite3
import stat
import subprocess
import time
import zlib
from contextlib import closing, contextmanager

import pytest
from harness import (
    OBEY_MODES,
    ROOT,
    SQUEAKD,
    change_store,
    chirps,
    dashboard,
    is_change,
    read_csv,
    settings,
    sql,
    squeakd,
    unix_s,
    until,
    write_wav,
)
from released.observe import unpack_store

LEARNING = """
[cage a]
simulate = 1
[simulator]
vocal_share = 0.4
speed = 3
[dictionary]
min_calls = 20
relearn_calls = 20
[map]
window_slices = 200
"""


@pytest.fixture
def chirping(make_daemon, chirp_file):
    return make_daemon(f"[cage a]\nfile = {chirp_file}\nloop = yes\n[map]\nenabled = no")


@pytest.fixture
def results(tmp_path, chirp_file):
    squeakd("analyze", "--out", tmp_path / "results", chirp_file)
    return tmp_path / "results"


def count(folder, table):
    return sql(folder, f"SELECT count(*) FROM {table}")[0][0]


def saved_call(client):
    return client.wait("call", lambda call: "seq" in call)


def assert_all_heard_are_kept(daemon, client):
    daemon.stop()
    client.drain()
    kept = {call for (call,) in sql(daemon.state, "SELECT call FROM calls")}
    assert {call["call"] for call in client.all("call")} <= kept
    assert sql(daemon.state, "PRAGMA integrity_check") == [("ok",)]


def test_force_keeps_the_earlier_result_unless_the_new_one_is_whole(results, tmp_path, chirp_file):
    before = (results / "calls.csv").read_bytes()
    (tmp_path / "bad.wav").write_text("no sound" * 20)
    short = write_wav(tmp_path / "short.wav", chirps(1))
    for inputs in [tmp_path / "bad.wav"], [short, tmp_path / "bad.wav"]:
        done = squeakd("analyze", "--force", "--out", results, *inputs, status=1)
        assert (results / "calls.csv").read_bytes() == before and count(results, "calls") == 10
    assert "new-result" in done.stderr and count(results / "new-result", "calls") == 5

    squeakd("analyze", "--force", "--out", results, short)
    assert len(read_csv(results / "calls.csv")) == len(list(results.glob("clips/*/*"))) == 5
    assert {path.name for path in results.glob("[!.]*")} == {
        "calls.csv",
        "clips",
        "lock",
        "squeakd.db",
    }


def test_force_keeps_each_edited_result_as_a_backup(results, chirp_file):
    for number in 1, 2:
        squeakd("dictionary", "--from", results, "name", 1, f"mine {number}")
        done = squeakd("analyze", "--force", "--out", results, chirp_file)
        assert f"backup-{number}" in done.stderr
    for number in 1, 2:
        backup = results / f"backup-{number}"
        assert f"mine {number}" in {row["name"] for row in read_csv(backup / "calls.csv")}
        assert count(backup, "changes") == number and len(list(backup.glob("clips/*/*"))) == 10
    assert {row["name"] for row in read_csv(results / "calls.csv")} == {"mine 2"}


def test_a_kill_at_any_moment_of_force_leaves_the_earlier_result(results, chirp_file, make_daemon):
    squeakd("dictionary", "--from", results, "name", 1, "mine")
    before = (results / "calls.csv").read_bytes()
    tools = make_daemon("")
    for number in 1, 30, 100, 180:
        tools.set_faults(kill_at_write=number)
        squeakd("analyze", "--force", "--out", results, chirp_file, env=tools.env, status=-9)
        assert (results / "calls.csv").read_bytes() == before and count(results, "changes") == 1


def start_long_analysis(tools, out, files):
    arguments = "analyze", "--json", "--out", out, *settings(map__enabled="no"), *files
    return subprocess.Popen(
        [SQUEAKD, *arguments], env=tools.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def test_a_result_that_was_interrupted_is_refused_until_it_is_finished(
    tmp_path, chirp_file, make_daemon
):
    out = tmp_path / "out"
    files = [shutil.copy(chirp_file, tmp_path / f"{number}.wav") for number in range(30)]
    # Nobody reads its events, so it soon waits.
    with start_long_analysis(make_daemon(""), out, files) as process:
        next(line for line in process.stdout if b'"recording":3' in line)
        process.send_signal(signal.SIGINT)
    for command in (
        ["report", "--from", out, "--out", tmp_path / "r"],
        ["export", "--from", out, "--out", tmp_path / "e", "--format", "csv"],
        ["score", out],
        ["compare", out],
    ):
        message = squeakd(*command, status=1).stderr
        assert "of 30 files" in message and "same analyze command again" in message
    squeakd("analyze", "--out", out, *files)
    squeakd("export", "--from", out, "--out", tmp_path / "e", "--format", "csv")
    assert len(read_csv(tmp_path / "e/calls.csv")) == 300


def test_analyze_outlasts_a_disk_that_is_full_for_a_while(tmp_path, make_daemon):
    tools = make_daemon("")
    long = write_wav(tmp_path / "long.wav", chirps(14, 0.1))
    with start_long_analysis(tools, tmp_path / "out", [long]) as process:
        next(line for line in process.stdout if b'"onset"' in line)
        tools.set_faults(disk_is_full=True)
        assert b"disk is full" in process.stderr.readline()
        time.sleep(1)
        tools.set_faults()
        process.communicate()
    assert process.returncode == 0 and len(read_csv(tmp_path / "out/calls.csv")) == 139


def test_a_mark_can_be_removed_by_request_or_by_hand(chirping):
    client = chirping.start().subscribe("call")
    saved_call(client)
    numbers = [chirping.ask("mark", cage="a", text=text)["mark"] for text in "xyz"]
    chirping.command("trial", "unmark", numbers[1])
    assert "no mark" in chirping.command("trial", "unmark", numbers[1], status=2).stderr
    change_store(chirping.state, "DELETE FROM marks WHERE text = 'z'")
    assert chirping.ask("mark", cage="a", text="again")["mark"] not in numbers
    assert [mark["text"] for mark in chirping.ask("trials")["marks"]] == ["x", "again"]
    assert f"mark {numbers[0]} " in chirping.command("trial").stdout
    saved_call(client)
    assert_all_heard_are_kept(chirping, client)


def refuse(folder, table):
    trigger = f"BEFORE INSERT ON {table} BEGIN SELECT raise(ABORT, 'not here'); END"
    change_store(folder, f"CREATE TRIGGER refuse {trigger}")


def set_aside(folder):
    return [json.loads(line) for line in (folder / "set-aside.jsonl").read_text().splitlines()]


@pytest.mark.threads
def test_a_record_that_the_database_refuses_holds_up_no_other(chirping):
    client = chirping.start().subscribe("call", "health")
    saved_call(client)
    refuse(chirping.state, "marks")
    assert "not here" in chirping.ask("mark", cage="a", text="my note")["message"]
    assert "set-aside.jsonl" in client.wait("health", state="disk_error")["detail"]
    saved_call(client)
    assert_all_heard_are_kept(chirping, client)
    [record] = set_aside(chirping.state)
    assert "my note" in record["statements"][0]["values"].values() and "not here" in chirping.log()


def test_time_in_which_calls_are_refused_is_not_listened(chirping):
    client = chirping.start().subscribe("call", "gap")
    saved_call(client)
    refuse(chirping.state, "calls")
    client.take(4, "call", saved=False)
    change_store(chirping.state, "DROP TRIGGER refuse")
    client.wait("gap", reason="unsaved")
    chirping.stop()
    client.drain()
    seqs = [event["seq"] for event in client.seen if "seq" in event]
    assert seqs == list(range(seqs[0], seqs[-1] + 1))
    lost = [record["event"]["onset_s"] + 0.01 for record in set_aside(chirping.state)]
    covering = "SELECT * FROM listening WHERE ? BETWEEN from_s AND to_s"
    assert len(lost) >= 3 and not any(sql(chirping.state, covering, at_s) for at_s in lost)


@pytest.mark.threads
@pytest.mark.parametrize("pattern", ["squeakd.db", "squeakd.db-wal", "squeakd.db*", None])
def test_a_store_that_is_deleted_under_the_daemon_is_written_anew(chirping, pattern):
    client = chirping.start().subscribe("call", after=0)
    client.take(3, "call")
    for path in list(chirping.state.glob(pattern)) if pattern else ():
        path.unlink()
    if not pattern:
        chirping.state.rename(chirping.folder / "elsewhere")
    assert chirping.ask("mark", cage="a", text="at once")["type"] == "ok"
    until(lambda: "written anew" in chirping.log())
    last = chirping.subscribe("call")
    seq = saved_call(last)["seq"]
    assert sql(chirping.state, "SELECT count(*) FROM events WHERE seq <= ?", seq) == [(seq,)]
    assert (
        "another squeakd"
        in squeakd("dictionary", "--from", chirping.state, "undo", status=1).stderr
    )
    assert_all_heard_are_kept(chirping, client)


def test_a_store_that_is_replaced_under_the_daemon_is_left_alone(chirping, results):
    client = chirping.start().subscribe("call", "health")
    saved_call(client)
    other = (results / "squeakd.db").read_bytes()
    (results / "squeakd.db").rename(chirping.state / "squeakd.db")
    assert "replaced by another file" in client.wait("health", state="disk_error")["detail"]
    client.wait("call", saved=False)
    assert (chirping.state / "squeakd.db").read_bytes() == other
    (chirping.state / "squeakd.db").unlink()
    client.wait("health", state="ok")
    assert_all_heard_are_kept(chirping, client)


@contextmanager
def full_disk(daemon):
    daemon.set_faults(disk_is_full=True)
    yield "disk_full"
    daemon.set_faults()


@contextmanager
def reader(daemon):
    with closing(sqlite3.connect(f"file:{daemon.state}/squeakd.db?mode=ro", uri=True)) as db:
        db.execute("BEGIN")
        db.execute("SELECT * FROM calls").fetchall()
        yield "disk_slow"


@pytest.mark.parametrize(
    "hindrance, store",
    [(full_disk, "none"), (full_disk, "stopped"), (reader, "stopped"), (reader, "released")],
)
def test_the_daemon_listens_before_it_can_save(chirping, hindrance, store):
    if store == "released":
        unpack_store(ROOT / "tests/released/236838c", "hub", chirping.state)
        change_store(chirping.state, "PRAGMA journal_mode = DELETE")
    elif store == "stopped":
        saved_call(chirping.start().subscribe("call"))
        chirping.stop()
    n_before = 0 if store == "none" else count(chirping.state, "calls")
    with hindrance(chirping) as state:
        client = chirping.start().subscribe("call", "health")
        client.take(2, "call", saved=False)
        assert chirping.ask("status")["cages"][0]["state"] == state
        if store == "none":
            waiting = chirping.ask("start_trial", cage="a", name="first")["message"]
            assert "full" in waiting and "is saved as soon as" in waiting
    client.wait("health", state="ok")
    assert count(chirping.state, "trials WHERE name = 'first'") == (store == "none")
    assert_all_heard_are_kept(chirping, client)
    assert count(chirping.state, "calls") >= n_before + 2
    assert sql(chirping.state, "SELECT value FROM meta WHERE key = 'store'") == [
        (client.hello["store"],)
    ]


def test_a_damaged_map_dictionary_or_example_costs_only_itself(make_daemon):
    daemon = make_daemon(LEARNING).start()
    client = daemon.subscribe("call", "dictionary", after=0)
    client.wait("dictionary", version=2)
    call = saved_call(client)["call"]
    assert daemon.ask("edit", action="name", call=call, name="mine")["type"] == "ok"
    daemon.stop()
    [(label,)] = sql(daemon.state, "SELECT max(to_label) FROM lineage")
    [(version,)] = sql(daemon.state, "SELECT max(version) FROM versions")
    change_store(daemon.state, "UPDATE map_states SET points = x'00'")
    change_store(daemon.state, "UPDATE versions SET body = x'00' WHERE version > 1")
    change_store(daemon.state, "UPDATE patches SET cells = x'00' WHERE call = ?", call)

    client = daemon.start().subscribe()
    learned = client.wait("dictionary", is_change)
    assert client.all("call")[0]["version"] == 1 and learned["version"] == version + 1
    assert all(c["to"] > label for c in learned["changes"] if c["change"] == "born")
    client.wait("map", lambda event: event["points"])
    for part in "its saved map is damaged", "version 2 of the dictionary", 'example of "mine"':
        assert part in daemon.log()


def test_labels_may_be_high(make_daemon):
    daemon = make_daemon(LEARNING).start()
    daemon.subscribe("dictionary", after=0).wait("dictionary")
    daemon.stop()
    [(version, body)] = sql(daemon.state, "SELECT max(version), body FROM versions")
    file = {**json.loads(zlib.decompress(body)), "next_label": 10**9, "grid": 77}
    statement = "UPDATE versions SET body = ? WHERE version = ?"
    change_store(daemon.state, statement, zlib.compress(json.dumps(file).encode()), version)

    learned = daemon.start().subscribe("dictionary").wait("dictionary", is_change)
    label = learned["entries"][0]["label"]
    daemon.command("dictionary", "name", label, "high")
    daemon.stop()
    listing = squeakd("dictionary", "--from", daemon.state)
    assert label >= 10**9 and "high" in listing.stdout and not listing.stderr


def test_examples_of_ended_labels_go_and_the_quota_holds(make_daemon):
    daemon = make_daemon(f"{LEARNING}[audio]\nquota_mb = 1").start()
    client = daemon.subscribe("dictionary", after=0)
    client.wait("dictionary", lambda event: any(c["from"] for c in event["changes"]))
    daemon.subscribe("call").take(40, "call")
    daemon.stop()
    [(_, body)] = sql(daemon.state, "SELECT max(version), body FROM versions")
    labels = {(entry["label"],) for entry in json.loads(zlib.decompress(body))["entries"]}
    assert set(sql(daemon.state, "SELECT label FROM examples")) == labels
    assert 0.5e6 < sum(path.stat().st_size for path in daemon.state.glob("clips/*/*")) <= 1e6


def test_a_folder_on_nfs_can_be_locked(chirping, tmp_path, chirp_file):
    chirping.set_faults(nfs=True)
    squeakd("analyze", "--out", tmp_path, chirp_file, env=chirping.env)
    saved_call(chirping.start().subscribe("call"))


def test_calls_stay_in_their_trials_when_the_clock_is_set_back(chirping, tmp_path):
    client = chirping.start().subscribe("call")
    saved_call(client)
    certain = {}
    for name, offset_s in ("one", 0), ("two", -7), ("three", -14):
        chirping.ask("start_trial", cage="a", name=name)
        newest = chirping.subscribe("call")
        newest.take(2, "call")
        calls = newest.take(2, "call")
        chirping.set_faults(clock_offset_s=offset_s)
        certain |= {call["call"]: name for call in calls + newest.take(4, "call")}
    chirping.stop()
    chirping.set_faults(clock_offset_s=-60)
    calls = chirping.start().subscribe("call").take(2, "call")
    assert unix_s(calls[0]["time"]) < time.time() - 50
    certain |= {call["call"]: "three" for call in calls}
    chirping.stop()
    squeakd("export", "--from", chirping.state, "--out", tmp_path, "--format", "csv")
    trials = {int(row["call"]): row["trial"] for row in read_csv(tmp_path / "calls.csv")}
    assert {call: trials[call] for call in certain} == certain


def test_the_table_is_never_stale_and_keeps_its_mode(results):
    table = results / "calls.csv"
    table.chmod(0o664)
    with dashboard(results) as client:
        assert client.ask("edit", action="reject", call=1)["type"] == "ok"
        assert not table.exists() or len(read_csv(table)) == 9
        until(table.exists)
    assert len(read_csv(table)) == 9 and stat.S_IMODE(table.stat().st_mode) == 0o664

    # As it is after a kill between an edit and the rewriting.
    table.rename(results / "calls.csv.outdated")
    change_store(results, "UPDATE calls SET user_rejected = 1 WHERE call = 2")
    assert "lacks the latest edits" in squeakd("score", results, status=1).stderr
    with dashboard(results):
        until(table.exists)
    assert len(read_csv(table)) == 8 and stat.S_IMODE(table.stat().st_mode) == 0o664


@pytest.mark.parametrize("is_old", [False, True])
def test_a_read_only_folder_is_shown_and_not_changed(results, is_old):
    if is_old:
        (results / "squeakd.db").unlink()
        unpack_store(ROOT / "tests/released/236838c", "hub", results)
    before = {path: path.read_bytes() for path in results.rglob("*") if path.is_file()}
    for path in results, *before:
        path.chmod(0o555)
    with dashboard(results, OBEY_MODES) as client:
        assert len(client.ask("calls", limit=5)["calls"]) == 5
        assert client.ask("clip", call=1)["wav"] and client.ask("types")["dictionaries"]
        assert "read-only" in client.ask("edit", action="reject", call=1)["message"]
    results.chmod(0o755)
    assert before == {path: path.read_bytes() for path in results.rglob("*") if path.is_file()}
