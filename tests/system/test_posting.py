import json
import re
import signal
import subprocess

import pytest
from harness import PATIENCE_S, SQUEAKD, change_store, dashboard, sql, until
from post_server import HANG, NO_PROXY, SECRET, PostServer

CAGE = "[cage a]\nsimulate = 7\nrate_hz = 192000\n[map]\nenabled = no\n"


@pytest.fixture
def server(request):
    with PostServer(getattr(request, "param", "ntfy")) as server:
        yield server


@pytest.fixture
def poster(make_daemon):
    """Makes a daemon that has run once, and is stopped."""

    def make(config):
        daemon = make_daemon(f"[daemon]\nhost = rack\n{config}", env={**NO_PROXY, "TZ": "UTC"})
        daemon.start().stop()
        return daemon

    return make


def add_notices(daemon, *texts):
    for text in texts:
        notice = {"type": "notice", "cage": "a", "kind": "surge", "text": text}
        notice["time"] = "2026-03-02T14:05:00.000Z"
        change_store(
            daemon.state,
            """INSERT INTO events (seq, type, cage, json)
               SELECT coalesce(max(seq), 0) + 1, 'notice', 'a', ? FROM events""",
            json.dumps(notice),
        )


def notices_at(server):
    return [line.removeprefix("a, Mon 02 Mar 14:05, surge: ") for line in server.lines()]


def restart_with(daemon, *texts):
    daemon.stop()
    add_notices(daemon, *texts)
    daemon.start()


def saved(daemon, key):
    return dict(sql(daemon.state, "SELECT key, value FROM meta")).get(key)


def wait_until_posted(daemon):
    [(seq,)] = sql(daemon.state, "SELECT max(seq) FROM events WHERE type = 'notice'")
    until(lambda: saved(daemon, "posted_seq") >= seq)


def assert_url_is_hidden(daemon):
    assert SECRET not in json.dumps(daemon.ask("status"))
    daemon.stop()
    assert SECRET not in daemon.log() and "127.0.0.1" not in daemon.log()
    files = [path for path in daemon.state.rglob("*") if path.is_file()]
    assert files and not [path for path in files if SECRET.encode() in path.read_bytes()]


@pytest.mark.threads
def test_notices_outlast_an_outage_and_a_crash_and_are_posted_once(server, poster):
    daemon = poster(server.section() + CAGE)
    server.status = 503
    restart_with(daemon, "One.", "Two.")
    until(lambda: len(server.requests) >= 2)
    daemon.kill()
    assert daemon.log().count("cannot post, and will keep trying") == 1

    server.next_statuses, server.retry_after_s, server.status = [429], 2, 200
    daemon.start()
    wait_until_posted(daemon)
    limited, accepted = server.requests[-2:]
    assert limited.status == 429 and accepted.arrived_s - limited.arrived_s >= 2
    assert accepted.title == "squeakd on rack: 2 notices"
    restart_with(daemon, "Three.")
    assert server.wait("Three.").title == "squeakd on rack: a notice about a"
    assert notices_at(server) == ["One.", "Two.", "Three."]
    assert "posting works again" in daemon.log()
    assert_url_is_hidden(daemon)


def test_turning_posting_on_sends_no_history(server, poster):
    daemon = poster(CAGE)
    for turn in "first", "second":
        add_notices(daemon, "It was off.")
        daemon.configure(server.section() + CAGE)
        daemon.start().stop()
        add_notices(daemon, f"It was on for the {turn} time.")
        with dashboard(daemon.state):
            pass  # Looking at the store, with no URL, does not turn posting off.
        daemon.start()
        wait_until_posted(daemon)
        daemon.stop()
        daemon.configure(CAGE)
        daemon.start().stop()
    assert notices_at(server) == ["It was on for the first time.", "It was on for the second time."]


@pytest.mark.parametrize("server", ["ntfy", "slack"], indirect=True)
def test_any_text_arrives_whole_and_as_text(server, poster):
    daemon = poster(server.section() + CAGE)
    markup = "<!channel> <@U1> @here *a* &amp; ``` \r\x1b"
    long = "é<🐭" * 550
    restart_with(daemon, markup, long)
    wait_until_posted(daemon)
    first, *parts = server.posts()
    shown = markup.replace("\r\x1b", "  ")
    assert notices_at(server)[0] == (shown.replace("`", "'") if server.form == "slack" else shown)
    assert "".join(notices_at(server)[1:]) == long
    assert [part.title[-8:] for part in parts] == ["(1 of 2)", "(2 of 2)"]


def test_refusals_are_logged_once_and_do_not_block_later_posts(server, poster):
    daemon = poster(server.section() + CAGE)
    server.next_statuses = [404, 307]
    too_long_to_share_a_post = [word * 500 for word in ("One. ", "Two. ", "Six. ")]
    restart_with(daemon, *too_long_to_share_a_post)
    wait_until_posted(daemon)
    assert [request.status for request in server.requests] == [404, 307, 200]
    assert notices_at(server) == too_long_to_share_a_post[2:]
    assert_url_is_hidden(daemon)
    assert re.findall(r"dropped.*\(HTTP (\d+)\)", daemon.log()) == ["404"]


@pytest.mark.threads
def test_a_server_that_hangs_holds_up_neither_listening_nor_a_stop(server, poster):
    daemon = poster(server.section() + CAGE + "[simulator]\nvocal_share = 0.4\n")
    server.next_statuses = [HANG]
    restart_with(daemon, "One.")
    until(lambda: server.requests)
    daemon.subscribe("call").wait("call")
    daemon.stop()
    assert "without waiting" not in daemon.log() and len(server.requests) == 1
    daemon.start()
    server.wait("One.")


def test_a_certificate_that_nobody_has_signed_is_not_trusted(poster, tmp_path):
    with PostServer(tls_folder=tmp_path) as server:
        (tmp_path / "url").write_text(f" {server.url}\r\nthe rest\n")
        daemon = poster(f"[notify]\nurl_file = {tmp_path}/url\n{CAGE}")
        restart_with(daemon, "One.")
        until(lambda: "certificate" in daemon.log())
        assert_url_is_hidden(daemon)
        assert not server.requests


@pytest.mark.threads
def test_cages_that_fail_together_make_one_post_and_another_when_well(
    server, make_daemon, chirp_file
):
    cages = "".join(f"[cage {name}]\ndevice = vmic{i}\n" for i, name in enumerate("ab"))
    gone = "[cage c]\npipe = /nonexistent\n"
    rest = server.section(fault_after_s=1) + "[map]\nenabled = no\n"
    daemon = make_daemon(rest + cages + gone, microphones=[chirp_file] * 2, env=NO_PROXY)
    plugs = [daemon.fault(f"vmic{i}.unplug") for i in range(2)]
    for plug in plugs:
        plug.touch()
    daemon.start()
    post = server.wait("unplugged")
    assert post.title.endswith(": 3 cages are unwell")
    assert re.fullmatch(r"a, b, c: unplugged\. Unwell since .*\. Check the cable.*", post.text)

    # A restart does not forget the fault, and a removed cage is no news.
    until(lambda: saved(daemon, "posted_faults"))
    daemon.stop()
    daemon.start()
    client = daemon.subscribe("health")
    client.wait("health", cage="c", state="unplugged")
    daemon.reload(rest + cages)
    client.wait("health", cage="c", state="removed")
    for plug in plugs:
        plug.unlink()
    until(lambda: saved(daemon, "posted_faults") == "{}")
    well = [line.removesuffix(": well again.") for line in server.lines() if "well again" in line]
    assert set(", ".join(well).split(", ")) == {"a", "b"}
    assert sum("unplugged" in line for line in server.lines()) == 1


def test_a_hub_posts_the_faults_of_its_hosts(server, broker, make_daemon):
    section = broker.start().section("hub")
    make_daemon(f"[daemon]\nhost = hub\n{section}{server.section(1)}", env=NO_PROXY).start()
    host = make_daemon(f"[daemon]\nhost = h1\n{section}[cage a]\npipe = /nonexistent").start()
    assert server.wait("h1.a: unplugged").title == "squeakd on hub: h1.a is unwell"
    host.kill()
    server.wait("h1.a: unreachable")


def test_the_demo_has_no_thread_that_posts(server, poster):
    daemon = poster(server.section() + CAGE).start()
    assert "post" in dict(daemon.threads())
    daemon.stop()
    command = [SQUEAKD, "demo", "--config", daemon.config]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=daemon.env) as daemon.process:
        try:
            until(daemon.is_listening)
            assert "post" not in dict(daemon.threads())
        finally:
            daemon.process.send_signal(signal.SIGTERM)
            daemon.process.wait(PATIENCE_S)


@pytest.mark.parametrize(
    "lines, message",
    [
        (f"url = ftp://127.0.0.1/{SECRET}", "url: expected an address that starts with https://"),
        (f"url = 127.0.0.1/{SECRET}", "url: expected an address"),
        (f"url = http://127.0.0.1:port/{SECRET}", "url: the address is not valid"),
        (f"url = http://127.0.0.1/a {SECRET}", "url: the address is not valid"),
        (f"url_file = http://127.0.0.1/{SECRET}", "url_file: cannot read the file: No such file"),
        ("url_file = /", "url_file: cannot read the file: Is a directory"),
        ("url_file = /dev/null", "url_file: expected an address"),
        (f"url = http://127.0.0.1/{SECRET}\nurl_file = /dev/null", "but not both"),
    ],
)
def test_a_bad_address_is_refused_without_being_repeated(make_daemon, lines, message):
    daemon = make_daemon(f"[notify]\n{lines}\n{CAGE}")
    for command in "check", "run":
        done = daemon.command(command, status=2)
        assert message in done.stderr and SECRET not in done.stderr + done.stdout
