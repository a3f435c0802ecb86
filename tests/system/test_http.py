import base64
import http.client
import json
import socket
import stat
from contextlib import closing
from urllib.parse import quote, urlsplit

import numpy as np
import pytest
from harness import sql, squeakd, unix_s, until

CONFIG = "[http]\nlisten = 127.0.0.1:0\nhost = cages.example\n[cage a]\n"


class Site:
    def __init__(self, daemon):
        link = urlsplit(daemon.ask("status")["dashboard"])
        self.port, self.token = link.port, link.fragment.removeprefix("token=")

    def fetch(self, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=40)
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        connection.request("POST" if body else "GET", path, body, headers)
        return connection.getresponse()

    def events(self, **subscription):
        request = quote(json.dumps({"type": "subscribe", **subscription}))
        stream = self.fetch(f"/events?token={self.token}&request={request}", Authorization="")
        return (json.loads(line[6:]) for line in stream if line.startswith(b"data: "))


def test_only_the_token_from_an_own_site_gets_in(make_daemon):
    daemon = make_daemon(CONFIG + "simulate = 1").start()
    site, status = Site(daemon), '{"type":"status"}'
    assert json.load(site.fetch("/request", status))["cages"][0]["cage"] == "a"
    for headers, code in [
        ({"Host": "localhost:9999", "Origin": "http://localhost:9999"}, 200),
        ({"Host": "cages.example", "Origin": "https://cages.example"}, 200),
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer " + "0" * 32}, 401),
        ({"Host": "elsewhere.example"}, 403),
        ({"Host": "localhost.elsewhere.example"}, 403),
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        assert site.fetch("/request", status, **headers).status == code, headers
        assert site.fetch("/events", **headers).status == code, headers
    page = site.fetch("/", Authorization="")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert [site.fetch(path).status for path in ("/schema.sql", "/../squeakd.db")] == [404, 404]
    assert site.fetch("/request", " ", **{"Content-Length": "70000"}).status == 413
    assert stat.S_IMODE((daemon.state / "dashboard.token").stat().st_mode) & 0o007 == 0
    assert site.token not in daemon.log()


@pytest.mark.threads
def test_the_stream_carries_events_past_clients_that_do_not_read(make_daemon, chirp_file, validate):
    daemon = make_daemon(CONFIG + f"file = {chirp_file}\nloop = yes").start()
    site = Site(daemon)
    unread = [site.fetch("/events") for _ in range(10)]
    events, strips = site.events(topics=["call", "spectrum", "gap"]), []
    while (event := next(events))["type"] != "call" or len(strips) < 10:
        validate(event)
        strips += [event] * (event["type"] == "spectrum")
    cells = np.frombuffer(b"".join(base64.b64decode(s["cells"]) for s in strips), "u1")
    columns = cells.reshape(-1, strips[0]["rows"])
    middle = columns[round((event["onset_s"] + 0.02 - 0.2 - strips[0]["start_s"]) / 0.002)]
    pitch_hz = np.interp(
        middle.argmax() + 0.5, [0, len(middle)], [strips[0]["low_hz"], strips[0]["high_hz"]]
    )
    assert pitch_hz == pytest.approx(65e3, abs=1500) and middle.max() > 35
    daemon.stop()
    assert all(response.status == 200 for response in unread)


def test_connections_are_bounded_and_departed_ones_make_room(make_daemon):
    daemon = make_daemon(CONFIG + "simulate = 1\n[simulator]\nvocal_share = 0").start()
    site = Site(daemon)
    crowd = [site.fetch("/events") for _ in range(64)]
    with closing(socket.create_connection(("127.0.0.1", site.port), timeout=0.5)) as late:
        late.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        with pytest.raises((TimeoutError, ConnectionError)):
            assert not late.recv(1)
            raise ConnectionError
    assert daemon.ask("status")["cages"][0]["state"] == "ok"
    del crowd
    assert site.fetch("/").status == 200


def test_a_port_that_is_taken_does_not_stop_the_daemon(make_daemon):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        daemon = make_daemon(f"[http]\nlisten = 127.0.0.1:{port}\n[cage a]\nsimulate = 1").start()
        assert Site(daemon).port != port and Site(daemon).fetch("/").status == 200
    assert "127.0.0.1:8250" in daemon.command("check", "--set", "http.listen=x", status=2).stderr


def test_activity_divides_calls_and_listening_among_bins(make_daemon, chirp_file, tmp_path):
    stamp = b"GUANO|Version: 1.0\nTimestamp: 2026-01-05T10:14:59.5Z\n "
    path = tmp_path / "a.wav"
    path.write_bytes(chirp_file.read_bytes() + b"guan" + bytes([len(stamp), 0, 0, 0]) + stamp)
    daemon = make_daemon("[cage a]\nsimulate = 1")
    squeakd("analyze", "--out", daemon.state, path)
    reply = daemon.start().ask("activity", cage="files")
    turn_s = unix_s("2026-01-05T10:15:00Z")
    assert reply["listened"] == [[turn_s - 900, 0.5], [turn_s, 1.5]]
    [(n_early,)] = sql(daemon.state, "SELECT count(*) FROM calls WHERE time < ?", turn_s)
    assert sum(n for start, _, n in reply["counts"] if start < turn_s) == n_early
    assert sum(n for _, _, n in reply["counts"]) == 10
    assert daemon.ask("clip", call=10**9)["code"] == "no_clip"
    until(lambda: {cage["cage"] for cage in daemon.ask("cages")["stored"]} == {"a", "files"})


def test_the_gallery_and_landscape_cover_every_type(make_daemon, mouse_file):
    daemon = make_daemon(
        "[cage a]\nsimulate = 1\ndictionary = other\n[dictionary]\nmin_calls = 999"
    )
    squeakd("analyze", "--out", daemon.state, mouse_file)
    [dictionary] = daemon.start().ask("types", dictionary="mouse")["dictionaries"]
    labels = {entry["label"] for entry in dictionary["entries"]}
    gallery = daemon.ask("gallery", dictionary="mouse")
    assert {kind["label"] for kind in gallery["types"]} == labels
    assert {len(base64.b64decode(kind["centroid"])) for kind in gallery["types"]} == {64 * 64}
    assert {change["to"] for change in gallery["lineage"]} == labels
    points = daemon.ask("landscape", dictionary="mouse")["points"]
    assert {point["label"] for point in points} == labels
    until(lambda: daemon.ask("calls", cage="a")["calls"])
    assert daemon.ask("gallery", dictionary="other")["types"] == []
    assert daemon.ask("landscape", dictionary="other")["points"] == []
    assert daemon.ask("snapshot", cage="files")["map"]["calls"][-1]["label"] in labels
