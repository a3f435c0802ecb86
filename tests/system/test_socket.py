import json
import os
import signal
import socket
import stat
import subprocess
import threading
from contextlib import closing, suppress

import pytest
from harness import SQUEAKD, Client, connect, squeakd, until

BUSY = """
[cage a]
simulate = 1
[cage b]
simulate = 2
[simulator]
vocal_share = 0.4
speed = 2
[dictionary]
min_calls = 20
relearn_calls = 20
[map]
window_slices = 300
"""


@pytest.mark.threads
def test_every_event_is_valid_and_they_fit_together(make_daemon, validate):
    daemon = make_daemon(BUSY).start()
    client = daemon.subscribe()
    client.wait("dictionary", version=2)
    client.take(5, "call")
    client.wait("map", lambda event: event["first_slice"] > 0)
    daemon.stop()
    client.drain()

    for message in client.seen:
        validate(message)
    assert {m["type"] for m in client.seen} >= {"hello", "onset", "call", "map", "health"}
    seqs = [m["seq"] for m in client.seen if "seq" in m]
    assert seqs == list(range(seqs[0], seqs[-1] + 1))
    endings = {m["call"] for m in client.all("call") + client.all("retract")}
    assert {m["call"] for m in client.all("onset")} <= endings
    assert client.all("call")[-1]["version"] >= 2
    for dictionary in client.all("dictionary"):
        labels = {call["label"] for call in client.all("call", version=dictionary["version"])}
        assert labels <= {entry["label"] for entry in dictionary["entries"]}
    for event in client.all("map"):
        assert sum(call["slices"] for call in event["calls"]) == len(event["points"]) <= 300
    assert not daemon.socket.exists()


def test_subscriptions_filter_and_begin_with_the_current_state(make_daemon, chirp_file):
    daemon = make_daemon(f"[cage a]\nfile = {chirp_file}\n[cage b]\nsimulate = 1").start()
    daemon.subscribe("health").wait("health", state="ended")
    client = daemon.subscribe("map", "health", "call", cages=["a"])
    client.wait("map", lambda event: len(event["calls"]) == 10)
    daemon.stop()
    client.drain()
    assert client.all("health")[-1]["state"] == "ended"
    assert {message["cage"] for message in client.seen[2:]} == {"a"}
    assert not client.all("call")


@pytest.mark.threads
def test_the_last_calls_come_before_the_end_of_their_source(make_daemon, chirp_file):
    daemon = make_daemon("[cage a]\npipe = -\n[daemon]\nsave_wait_ms = 10000")
    client = daemon.start(stdin=subprocess.PIPE).subscribe("call", "health")
    daemon.set_faults(sync_delay_ms=500)
    daemon.process.stdin.write(chirp_file.read_bytes()[44:])
    daemon.process.stdin.close()
    client.wait("health", state="ended")
    assert len([call for call in client.all("call") if "seq" in call]) == 10


def test_the_first_call_is_on_the_map_however_short(make_daemon, chirp_file):
    daemon = make_daemon("[cage a]\npipe = -\n[map]\ndimensions = 3").start(stdin=subprocess.PIPE)
    client = daemon.subscribe("map")
    daemon.process.stdin.write(chirp_file.read_bytes()[44:][:100000])
    daemon.process.stdin.close()
    event = client.wait("map")
    assert (event["first_slice"], event["calls"]) == (0, [{"call": 1, "slices": 8, "label": None}])
    assert {len(point) for point in event["points"]} == {3}


def test_mistakes_get_errors_and_the_connection_lives_on(make_daemon, validate):
    client = Client(make_daemon(BUSY).start().socket)
    client.socket.sendall(b"\n\r\nnonsense\n" + b"[" * 5000 + b"\n")
    assert [client.next()["code"], client.next()["code"]] == ["bad_json", "bad_json"]
    reply = client.ask("subscribe", id="x", topics=["calls"])
    assert (reply["id"], reply["code"]) == ("x", "unknown_topic")
    assert client.ask("subscribe", after=10**12)["code"] == "unknown_seq"
    assert client.ask("status", id=7)["id"] == 7
    client.socket.sendall(b"x" * 70000)
    assert client.next()["code"] == "too_long"
    assert client.next() is None
    for message in client.seen:
        validate(message)


def test_socat_gets_events_after_it_has_finished_asking(make_daemon):
    daemon = make_daemon(BUSY).start()
    with subprocess.Popen(
        ["socat", "-t", "60", "-", f"UNIX-CONNECT:{daemon.socket}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as socat:
        socat.stdin.write(b'{"type":"subscribe","topics":["call"]}')
        socat.stdin.close()
        kinds = [json.loads(socat.stdout.readline())["type"] for _ in range(4)]
        socat.terminate()
    assert kinds == ["hello", "ok", "call", "call"]


def babble(connection):
    try:
        for _ in range(10000):
            connection.sendall(b'{"type":"status"}\nrubbish\n' * 100)
    except OSError:
        pass


@pytest.mark.threads
def test_slow_dead_and_babbling_clients_cost_the_others_nothing(make_daemon):
    daemon = make_daemon(BUSY).start()
    good = [daemon.subscribe("call", "dictionary", "gap", after=0) for _ in range(20)]
    stuck, dead, babbler = (connect(daemon.socket) for _ in range(3))
    for connection in stuck, dead:
        connection.sendall(b'{"type":"subscribe"}\n')
    dead.close()
    talking = threading.Thread(target=babble, args=[babbler])
    talking.start()
    for client in good:
        client.wait("call", lambda event: event.get("seq", 0) >= 60)
        seqs = [message["seq"] for message in client.seen if "seq" in message]
        assert seqs == list(range(1, len(seqs) + 1))
    assert talking.is_alive(), "the daemon took in all that the babbler sent"
    babbler.shutdown(socket.SHUT_RDWR)
    talking.join()


def test_clients_past_the_limit_are_told_so_and_gone_ones_make_room(make_daemon):
    daemon = make_daemon("[cage a]\nsimulate = 1").start()
    crowd = [connect(daemon.socket) for _ in range(256)]
    for connection in crowd:
        connection.sendall(b'{"type":"subscribe","topics":["gap"]}\n')
    assert Client(daemon.socket).next()["code"] == "too_many_clients"
    for connection in crowd:
        connection.close()

    def is_answered():
        with closing(Client(daemon.socket)) as client:
            try:
                return client.ask("status")["type"] == "ok"
            except BrokenPipeError:
                return False

    until(is_answered)


def test_only_the_user_and_group_have_access(make_daemon):
    daemon = make_daemon(BUSY).start(preexec_fn=lambda: os.umask(0))
    until(lambda: list(daemon.state.glob("clips/*/*")))
    assert stat.S_IMODE(daemon.socket.stat().st_mode) == 0o660
    for path in [daemon.state, *daemon.state.rglob("*")]:
        with suppress(FileNotFoundError):  # A clip that was being written has its name by now.
            assert not path.stat().st_mode & 0o007


def test_a_live_socket_or_store_is_not_taken_but_a_stale_socket_is(make_daemon):
    daemon = make_daemon(BUSY).start()
    elsewhere = f"{daemon.folder}/other"
    second = daemon.command("run", "--set", f"daemon.state_dir={elsewhere}", status=1)
    assert "already listening" in second.stderr
    second = daemon.command("run", "--set", f"daemon.socket={elsewhere}", status=1)
    assert "another squeakd is using" in second.stderr
    assert daemon.ask("status")["type"] == "ok"

    daemon.kill()
    assert daemon.socket.exists()
    assert daemon.start().ask("status")["type"] == "ok"
    refused = daemon.command("run", "--set", f"daemon.socket={daemon.config}", status=1)
    assert "not a socket" in refused.stderr and daemon.config.exists()
    too_long = daemon.command("run", "--set", f"daemon.socket={elsewhere}{'x' * 100}", status=2)
    assert "may have 107" in too_long.stderr


def test_status_and_watch(make_daemon):
    daemon = make_daemon(BUSY)
    assert "no daemon is listening" in daemon.command("status", status=1).stderr
    daemon.start().subscribe("dictionary", after=0).wait("dictionary")
    lines = daemon.command("status").stdout.splitlines()
    assert [line.split()[:2] for line in lines[1:3]] == [["a", "ok"], ["b", "ok"]]
    assert [line[:12] for line in lines[3:]] == ["", "The disk has"]
    assert "no topic" in daemon.command("watch", "--topics", "x", status=2).stderr

    def watch(*arguments):
        return subprocess.Popen(
            [SQUEAKD, "watch", "--config", daemon.config, *arguments],
            stdout=subprocess.PIPE,
            text=True,
        )

    with watch("--topics", "call") as readable, watch("--json", "--after", "0") as raw:
        assert "kHz" in readable.stdout.readline()
        assert next(e for e in map(json.loads, raw.stdout) if "seq" in e)["seq"] == 1
        daemon.stop()
        for watcher in readable, raw:
            watcher.stdout.read()
            assert watcher.wait() == 0


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_temporary_folder_goes_however_its_command_ends(tmp_path_factory, ending):
    folder = tmp_path_factory.mktemp("d $0 '")
    env = {**os.environ, "XDG_RUNTIME_DIR": str(folder), "TMPDIR": str(folder)}
    command = SQUEAKD, "demo", "--set", "http.listen=off"
    # A terminal signals the whole group. A shell's background job would inherit an ignored SIGINT.
    with subprocess.Popen(["env", "--default-signal", *command], env=env, process_group=0) as demo:
        try:
            until(lambda: list(folder.glob("squeakd-*/squeakd.db")))
        finally:
            os.killpg(demo.pid, ending)
    until(lambda: not list(folder.glob("squeakd-*")))


def test_demo_shows_labelled_calls_and_keeps_nothing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("d")
    env = {**os.environ, "XDG_RUNTIME_DIR": str(folder), "TMPDIR": str(folder)}
    with subprocess.Popen(
        [SQUEAKD, "demo", "--set", "http.listen=off"], stdout=subprocess.PIPE, text=True, env=env
    ) as demo:
        try:
            line = next(line for line in demo.stdout if "no label" not in line and " call " in line)
            assert "simulated-" in line and "label" in line
            assert "simulated-3" in squeakd("status", env=env).stdout
        finally:
            demo.terminate()
        demo.stdout.read()
    assert demo.returncode == 0
    assert not list(folder.glob("squeakd-*"))
