import os
import time

import numpy as np
import pytest
from harness import chirps, gap_s, hear, sql, until, write_wav


def test_systemd_is_told_of_readiness_reloads_and_stopping(make_daemon, systemd):
    daemon = make_daemon("[cage a]\nsimulate = 1", env={"NOTIFY_SOCKET": systemd.getsockname()})
    daemon.start()
    hear(systemd, b"READY=1")
    hear(systemd, b"STATUS=1 of 1 cages are well")
    daemon.reload("[cage a]\nsimulate = 1")
    hear(systemd, b"RELOADING=1")
    hear(systemd, b"READY=1")
    daemon.stop()
    hear(systemd, b"STOPPING=1")


@pytest.mark.long
def test_the_watchdog_is_not_fed_while_a_thread_hangs(make_daemon, systemd):
    daemon = make_daemon(
        "[cage a]\nsimulate = 1\n[cage b]\nsimulate = 2",
        env={"NOTIFY_SOCKET": systemd.getsockname(), "WATCHDOG_USEC": "600000"},
    )
    client = daemon.start(can_hurry=True).subscribe("health")
    hear(systemd, b"WATCHDOG=1")
    client.wait("health", state="ok")

    with daemon.frozen("signal"):
        systemd.settimeout(1.5)
        with daemon.hurried(), pytest.raises(TimeoutError):
            for _ in range(100):  # until the hang is noticed
                systemd.recv(200)
        client.wait("health", state="hung")
    systemd.settimeout(40)
    hear(systemd, b"WATCHDOG=1")


def test_socket_activation(make_daemon):
    daemon = make_daemon("[cage a]\nsimulate = 1")
    passed_on = [f"--setenv={name}" for name in daemon.env if name.endswith("SAN_OPTIONS")]
    daemon.start(prefix=["systemd-socket-activate", "-l", daemon.socket, *passed_on])
    daemon.subscribe().wait("call")
    daemon.stop()
    assert daemon.socket.exists(), "the socket is systemd's"


@pytest.mark.threads
def test_sighup_changes_cages_without_a_gap_in_the_others(make_daemon, tmp_path, chirp_file):
    stereo = write_wav(tmp_path / "stereo.wav", np.stack([chirps(2)] * 2, axis=1))
    kept = "[cage kept]\ndevice = vmic0\n"
    daemon = make_daemon(
        kept + "[cage old]\ndevice = vmic1\n[cage tuned]\nsimulate = 1",
        microphones=[stereo, chirp_file],
    ).start()
    client = daemon.subscribe("call", "gap", "health")
    client.wait("call", cage="old")

    daemon.reload(kept + "[cage old]\ndevise = vmic1")
    until(lambda: "nothing was changed" in daemon.log())
    assert len(client.ask("status")["cages"]) == 3

    daemon.reload(
        kept + "[cage beside]\ndevice = vmic0\nchannel = 2\n[cage new]\ndevice = vmic1\n"
        "[cage tuned]\nsimulate = 1\ngap_ms = 10\n[map]\nperplexity = 10"
    )
    client.wait("health", cage="old", state="removed")
    client.wait("call", cage="beside")
    client.wait("call", cage="new")
    assert "[map] take effect at the next start" in daemon.log()
    assert [(gap["cage"], gap["reason"]) for gap in client.all("gap")] == [
        ("tuned", "reconfigured")
    ]
    calls = [call for call in client.all("call", cage="kept") if "seq" in call]
    assert np.diff([call["onset_s"] for call in calls]) == pytest.approx(0.2, abs=0.002)
    newcomer = daemon.subscribe("health")
    newcomer.take(4, "health")
    assert {event["cage"] for event in newcomer.all("health")} == {"kept", "beside", "new", "tuned"}


def test_openblas_starts_no_threads_and_every_thread_keeps_all_cores(make_daemon):
    daemon = make_daemon("[cage a]\nsimulate = 1", env={"OPENBLAS_NUM_THREADS": "8"}).start()
    threads = daemon.threads()
    assert [tid for name, tid in threads if name == "squeakd"] == [daemon.process.pid]
    assert all(os.sched_getaffinity(tid) == os.sched_getaffinity(0) for _, tid in threads)


def test_with_too_much_work_the_map_and_learner_yield_and_any_loss_is_a_gap(make_daemon):
    daemon = make_daemon("[cage a]\nsimulate = 1\n[simulator]\nspeed = 1000")
    client = daemon.start().subscribe("gap")
    niceness = {name: os.getpriority(os.PRIO_PROCESS, tid) for name, tid in daemon.threads()}
    client.wait("gap", reason="overrun")
    assert niceness["signal"] < niceness["map"] < niceness["learner"]
    assert 0 < daemon.ask("status")["cages"][0]["coverage"] < 0.9
    time.sleep(0.2)
    daemon.stop()
    client.drain()
    [(listened_s, end_s)] = sql(daemon.state, "SELECT sum(to_s - from_s), max(to_s) FROM listening")
    lost_s = sum(gap_s(gap) for gap in client.all("gap") if "seq" in gap)
    assert listened_s + lost_s == pytest.approx(end_s, abs=0.01)


def test_a_report_tells_of_gaps_and_of_a_cage_that_was_never_heard(make_daemon, tmp_path):
    daemon = make_daemon("[cage a]\nsimulate = 1\n[cage deaf]\npipe = /nowhere")
    for _ in range(2):
        daemon.start().subscribe("call").wait("call")
        daemon.stop()
        time.sleep(0.1)
    said = daemon.command("report", "--out", tmp_path).stderr
    for text in "were not listened to (down)", "Cage deaf was never listened to (unplugged)":
        assert text in said and text in (tmp_path / "report.html").read_text()


def test_a_cage_that_is_added_on_a_higher_channel_is_never_refused(make_daemon):
    first = "[cage a]\nsimulate = 1\n"
    daemon = make_daemon(first).start()
    client = daemon.subscribe("call", "gap", "health")
    client.wait("call")
    daemon.reload(first + "[cage b]\nsimulate = 1\nchannel = 2")
    client.wait("call", cage="b")
    assert not client.all("gap", reason="refused") and not client.all("health", state="refused")
