"""No thread can hold up another: not a long job, a full log, a stuck disk or a slow learner."""

import os
import queue
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import pairwise

import pytest
from harness import ROOT, SQUEAKD, Client, change_store, hear, hiss, sql, unix_s, until, write_wav
from released.observe import unpack_store

CAGE = "[cage own]\nsimulate = 1\n[audio]\nclips = no\n"
CALLS_IN_A_LARGE_STORE = 200000
A_STUCK_DISK_MS = 10**6


def add_old_calls(folder, count):
    """Copies of the first call, which no version has labelled."""
    names = [name for (name,) in sql(folder, "SELECT name FROM pragma_table_info('calls')")]
    kept = ", ".join(name for name in names if name not in ("call", "version"))
    numbers = f"""WITH RECURSIVE numbers(number) AS (
                      SELECT 1000001 UNION ALL
                      SELECT number + 1 FROM numbers WHERE number < 1000000 + {count})"""
    for table, columns in ("calls", kept), ("patches", "grid, cells"):
        first = f"(SELECT * FROM {table} LIMIT 1)"
        change_store(
            folder,
            f"INSERT INTO {table} (call, {columns}) {numbers} "
            f"SELECT number, {columns} FROM numbers, {first}",
        )
    change_store(folder, "UPDATE meta SET value = 2000000 WHERE key = 'next_call'")


def under_watchdog(systemd, period_s):
    """The daemon waits once ten of its messages lie unread, which systemd never lets happen."""
    return {"NOTIFY_SOCKET": systemd.getsockname(), "WATCHDOG_USEC": str(round(period_s * 1e6))}


@pytest.fixture
def large(make_daemon, request):
    """A daemon that needs minutes to relabel its store, since each page waits for a slow disk."""
    env = {}
    if "systemd" in request.fixturenames:
        env = under_watchdog(request.getfixturevalue("systemd"), 15)
    daemon = make_daemon(CAGE + "[dictionary]\nrelearn_calls = 1000000\n", env=env)
    unpack_store(ROOT / "tests/released/236838c", "hub", daemon.state)
    add_old_calls(daemon.state, CALLS_IN_A_LARGE_STORE)
    daemon.start().set_faults(sync_delay_ms=200)
    yield daemon
    daemon.set_faults()


def jobs(daemon):
    return daemon.ask("status")["jobs"]


def test_long_jobs_hold_up_no_replay_mark_reload_or_watchdog(large, systemd):
    clients = [Client(large.socket) for _ in range(4)]
    for client in clients:
        client.send("relabel_all")
    until(lambda: len(jobs(large)) == 4 and jobs(large)[0]["done"])

    large.subscribe("call", after=0).take(20, "call")
    assert large.ask("mark", cage="own", text="now")["type"] == "ok"
    assert large.ask("get_call", call=1000001)["call"]["call"] == 1000001
    large.reload(CAGE + "[cage new]\nsimulate = 2")
    hear(systemd, b"RELOADING=1")
    hear(systemd, b"READY=1")
    hear(systemd, b"WATCHDOG=1")
    assert len(large.ask("status")["cages"]) == 2
    assert [job["running"] for job in jobs(large)] == [True, False, False, False]

    assert "4 jobs" in large.command("dictionary", "cancel").stderr
    assert [client.wait("error")["code"] for client in clients] == ["cancelled"] * 4
    [(n_done,)] = sql(large.state, "SELECT count(version) FROM calls WHERE call > 1000000")
    assert 0 < n_done < CALLS_IN_A_LARGE_STORE


def test_an_interrupted_command_ends_its_job(large):
    command = [SQUEAKD, "dictionary", "relabel-all", "--config", large.config]
    with subprocess.Popen(command) as relabelling:
        until(lambda: jobs(large) and jobs(large)[0]["done"])
        assert "relabel" in large.command("status").stdout
        relabelling.terminate()
    until(lambda: not jobs(large))
    client = Client(large.socket)
    client.send("relabel_all", progress=True)
    client.wait("progress", running=True)  # which it could not be behind the first


def test_a_job_tells_its_progress_and_a_mark_behind_it_has_its_time_of_arrival(large, validate):
    client = Client(large.socket)
    client.send("relabel_all", id="job", progress=True)
    client.send("mark", id="mark", cage="own", text="female added")
    first = client.wait("progress", lambda progress: progress["done"], id="job")
    validate(first)
    assert first["stage"] == "labelling" and 1 < first["total"] / CALLS_IN_A_LARGE_STORE < 1.1
    waiting_s = time.time()
    client.wait("progress", lambda progress: progress["done"] > first["done"])

    assert large.ask("cancel")["cancelled"] == 1
    client.wait("error", id="job", code="cancelled")
    assert unix_s(client.wait("ok", id="mark")["time"]) < waiting_s
    assert sql(large.state, "SELECT max(time) FROM marks")[0][0] < waiting_s


def test_a_stop_does_not_wait_for_a_job(large):
    client = Client(large.socket)
    client.send("relabel_all", progress=True)
    client.wait("progress", running=True)
    large.stop()
    assert "without waiting" not in large.log()


@pytest.mark.long
def test_a_log_that_nobody_reads_stops_nothing(make_daemon):
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with suppress(BlockingIOError):
        while os.write(writing, b"\n"):
            pass
    os.set_blocking(writing, True)
    daemon = make_daemon(CAGE).start(stderr=writing)
    client = daemon.subscribe("call", "health")
    for number in range(1, 6):  # each cage warns, until the daemon's own queue is full too
        absent = (f"[cage c{number}-{i}]\npipe = /{'long/' * 40}{i}\n" for i in range(120))
        daemon.reload(CAGE + "".join(absent))
        client.wait("health", cage=f"c{number}-119", state="unplugged")
    client.wait("call")
    assert client.ask("status")["cages"][0]["state"] == "ok"

    with os.fdopen(reading) as log:
        os.close(writing)
        lines = (line for line in log if line.strip())
        assert "cage" in "".join(next(lines) for _ in range(100))
        daemon.reload(CAGE + "[cage last]\npipe = /absent")
        assert any("lines of the log were lost" in line for line in lines)
        daemon.stop()


def test_a_stop_does_not_wait_for_a_log_that_nobody_reads(make_daemon):
    reading, writing = os.pipe()
    os.write(writing, bytes(65536))
    make_daemon(CAGE).start(stderr=writing).stop()
    os.close(reading)
    os.close(writing)


@pytest.mark.parametrize("is_hurried", [False, True])
@pytest.mark.long
def test_a_stop_with_a_stuck_disk_ends_and_says_what_is_lost(make_daemon, is_hurried):
    daemon = make_daemon(CAGE).start(can_hurry=True)
    client = daemon.subscribe("call")
    saved = client.wait("call", lambda call: "seq" in call)
    daemon.set_faults(sync_delay_ms=A_STUCK_DISK_MS)
    client.wait("call", saved=False)
    daemon.process.terminate()
    with pytest.raises(subprocess.TimeoutExpired):
        daemon.process.wait(2)
    if is_hurried:
        daemon.process.send_signal(signal.SIGINT)
        assert daemon.process.wait(10) == 1
    else:
        with daemon.hurried():
            assert daemon.process.wait(40) == 1
    assert "the disk did not answer" in daemon.log()
    daemon.set_faults()
    daemon.start().subscribe("call", after=0).wait("call", call=saved["call"])


@pytest.mark.long
def test_the_watchdog_is_not_fed_while_the_brokers_thread_hangs(make_daemon, systemd, broker):
    daemon = make_daemon(CAGE + broker.start().section(), env=under_watchdog(systemd, 3)).start(
        can_hurry=True
    )
    until(lambda: daemon.ask("status")["broker"]["connected"])
    with daemon.frozen("mqtt"):
        systemd.settimeout(3)
        with daemon.hurried(), pytest.raises(TimeoutError):
            for _ in range(60):  # until the hang is noticed
                systemd.recv(200)
        assert 'the thread "mqtt" has stopped working' in daemon.log()
    systemd.settimeout(40)
    hear(systemd, b"WATCHDOG=1")


@pytest.mark.long  # AddressSanitizer's malloc is so slow that a stop within it is not rare.
@pytest.mark.parametrize("thread", ["learner", "map"])
def test_calls_go_on_wherever_a_thread_of_low_priority_is_stopped(make_daemon, thread):
    daemon = make_daemon(
        CAGE + "[simulator]\nvocal_share = 0.4\nspeed = 5\n[map]\nwindow_slices = 200\n"
        "[dictionary]\nmin_calls = 10\nrelearn_calls = 5\ncpu_share = 1"
    )
    client = daemon.start().subscribe("call")
    client.wait("call", lambda call: call["label"])
    n_held_up = 0
    for attempt in range(60):
        time.sleep(attempt % 7 * 0.0005)  # into its work on the latest call
        with daemon.frozen(thread):
            try:
                for _ in range(client.inbox.qsize() + 2):
                    client.inbox.get(timeout=5)
            except queue.Empty:
                n_held_up += 1
    assert n_held_up <= 1, "only a stop within malloc, which is rare, may hold up others"


@contextmanager
def starved(daemon, name):
    """That thread gets under a thousandth of one core."""
    thread, core = dict(daemon.threads())[name], min(os.sched_getaffinity(0))
    os.sched_setaffinity(thread, {core})
    os.sched_setscheduler(thread, os.SCHED_IDLE, os.sched_param(0))
    busy = ["taskset", "-c", str(core), "sh", "-c", "while :; do :; done"]
    rivals = [subprocess.Popen(busy) for _ in range(4)]
    try:
        yield
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


def test_a_store_that_gets_no_processor_time_does_not_blame_the_disk(make_daemon):
    daemon = make_daemon(f"{CAGE}[simulator]\nvocal_share = 0.4\nspeed = 2").start()
    client = daemon.subscribe("health")
    client.wait("health", state="ok")
    with starved(daemon, "store"):
        client.wait("health", state="overloaded")
    client.wait("health", state="ok")


@pytest.mark.long
def test_a_cage_that_falls_behind_is_not_well_and_tells_what_it_drops(make_daemon, tmp_path):
    sound = write_wav(tmp_path / "a.wav", hiss(1, 10**6), 10**6)
    daemon = make_daemon(f"[cage a]\nfile = {sound}\nloop = yes").start()
    client = daemon.subscribe("health")
    client.wait("health", state="ok")
    with starved(daemon, "signal"):
        client.wait("health", state="overloaded")
        daemon.stop()
    assert "s of audio were still waiting" in daemon.log()


@pytest.mark.parametrize("n_at_first", [32, 1])
def test_many_cages_give_way_to_saving_and_the_map_to_them(make_daemon, n_at_first):
    cages = [f"[cage c{i}]\npipe = /nowhere/{i}\n" for i in range(32)]
    daemon = make_daemon("".join(cages[:n_at_first])).start()
    daemon.reload("".join(cages))

    def niceness(name):
        threads = [thread for own, thread in daemon.threads() if own == name]
        return [os.getpriority(os.PRIO_PROCESS, thread) for thread in threads]

    until(lambda: len(niceness("signal")) == 32)
    for first, second in pairwise(["store", "audio", "signal", "map", "learner"]):
        until(lambda: max(niceness(first)) < min(niceness(second)))
