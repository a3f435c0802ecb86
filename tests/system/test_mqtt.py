import json
import signal
import subprocess

import pytest
from harness import add_old_events, sql, until


@pytest.fixture
def make_host(make_daemon, chirp_file):
    cage = f"[daemon]\nhost = rack\n[cage a]\nfile = {chirp_file}\nloop = yes\n"
    return lambda mqtt: make_daemon(cage + mqtt)


def link(daemon):
    return daemon.ask("status")["broker"]


@pytest.mark.threads
def test_events_are_published_with_retained_health_and_a_will(broker, watch, make_host, validate):
    broker.start()
    watcher = watch()
    host = make_host(broker.section()).start()
    for topic in "onset", "call", "map", "health":
        message = watcher.wait(f"rack/a/{topic}")
        validate(message)
        assert (message["host"], message["store"]) == ("rack", host.subscribe().hello["store"])
    call = watcher.wait("rack/a/call")
    [(stored,)] = sql(host.state, "SELECT json FROM events WHERE seq = ?", call["seq"])
    assert json.loads(stored).items() < call.items()
    watcher.wait("rack/a/health", state="ok")
    host.kill()
    watcher.wait("rack/-/status", online=False)
    late = watch()
    late.wait("rack/a/health", retained=1)
    late.wait("rack/-/status", online=False, retained=1)


def test_a_broker_that_was_away_gets_everything_and_a_restart_does_not_start_over(
    broker, watch, make_host
):
    host = make_host(broker.section())
    host.start().subscribe("call").take(2, "call")
    assert "Connection refused" in until(
        lambda: host.command("status", status=1).stdout.partition("broker: 127")[2]
    )
    host.stop()
    add_old_events(host.state, 3000)
    broker.configure("allow_anonymous true\nmax_queued_messages 100000")
    broker.start()
    watcher = watch()
    host.start()
    watcher.wait("rack/a/call", seq=3005)
    host.stop()
    watcher.wait("rack/-/status", online=False)
    [(last,)] = sql(host.state, "SELECT max(seq) FROM events")
    host.start()
    watcher.wait("rack/a/call", seq=last + 3)
    assert [m["seq"] for m in watcher.seen if "seq" in m][: last + 3] == list(range(1, last + 4))


def test_a_frozen_broker_delays_no_call(broker, make_host):
    broker.start()
    host = make_host(broker.section()).start()
    until(lambda: link(host)["connected"])
    broker.process.send_signal(signal.SIGSTOP)
    client = host.subscribe("call", "gap")
    client.take(15, "call")
    assert not client.all("gap") and link(host)["unsent"] >= 5
    broker.process.send_signal(signal.SIGCONT)
    until(lambda: link(host)["unsent"] < 3)


def certify(folder, name, address):
    subprocess.run(
        f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 "
        f"-subj /CN={name} -addext subjectAltName=IP:{address} "
        f"-keyout {name}.key -out {name}.crt".split(),
        cwd=folder,
        check=True,
        capture_output=True,
    )
    return folder / f"{name}.crt"


@pytest.mark.parametrize(
    "address, trusted, password, trouble",
    [
        ("127.0.0.1", "broker", "s3cret word\r\n", None),
        ("127.0.0.1", "broker", "wrong", "not authorised"),
        ("127.0.0.1", "other", "s3cret word", "certificate verify failed"),
        ("127.0.0.1", None, "s3cret word", "certificate verify failed"),
        ("127.0.0.2", "broker", "s3cret word", "host name verification failed"),
    ],
)
def test_tls_and_a_password(broker, make_host, tmp_path, address, trusted, password, trouble):
    certificate = certify(tmp_path, "broker", address)
    certify(tmp_path, "other", address)
    subprocess.run(
        ["mosquitto_passwd", "-c", "-b", tmp_path / "users", "rack", "s3cret word"], check=True
    )
    broker.configure(
        f"certfile {certificate}\nkeyfile {tmp_path}/broker.key\npassword_file {tmp_path}/users"
    )
    (tmp_path / "password").write_text(password, newline="")
    host = make_host(
        broker.section().replace(
            "tls = no\n", f"user = rack\npassword_file = {tmp_path}/password\n"
        )
        + f"ca_file = {tmp_path}/{trusted}.crt" * bool(trusted)
    ).start()
    until(lambda: "no broker at" in host.log())
    broker.start()
    until(lambda: (trouble or "connected to the broker") in host.log())
    if not trouble:
        host.subscribe("call").wait("call")
        until(lambda: link(host) == {"connected": True, "detail": None, "unsent": 0})
    assert link(host)["connected"] == (not trouble) and "s3cret" not in host.log()


@pytest.mark.parametrize(
    "lines, message",
    [
        ("broker = mqtt://rack:1883", "only a name or address"),
        ("broker = 127.0.0.1\npassword_file = /dev/null", "needs a user"),
        ("broker = 127.0.0.1\nuser = a\npassword_file = missing", "missing: No such file"),
    ],
)
def test_a_wrong_section_says_why(make_host, lines, message):
    assert message in make_host(f"[mqtt]\n{lines}").command("check", status=2).stderr
