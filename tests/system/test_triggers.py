"""Triggers in a running daemon, with virtual microphones, speakers and serial ports."""

import time
from contextlib import closing

import birds
import numpy as np
import pytest
from harness import (
    RATE_HZ,
    SerialPort,
    chirps,
    gap_s,
    hiss,
    read_wav,
    sql,
    squeakd,
    until,
    write_wav,
)

LEAN = "[map]\nenabled = no\n"
# These are so generous that a busy machine makes nothing run dry or come late.
PATIENT = "max_delay_ms = 5000\nmax_per_minute = 1000\n"
DECISIONS = """SELECT trigger, outcome, round(fired_s, 4), round(pitch_hz), round(min_hz), label
               FROM decisions WHERE fired_s < ? ORDER BY fired_s, trigger"""


def flat_calls(pitches_hz, period_s=0.2, duration_s=0.04):
    """A call starts 0.1 s into each period."""
    audio = hiss(period_s * len(pitches_hz))
    t = np.arange(round(duration_s * RATE_HZ)) / RATE_HZ
    edges = np.minimum(1, np.minimum(t, duration_s - t) / 0.0005)
    for number, pitch_hz in enumerate(pitches_hz):
        # A slight and varied rise keeps them from being taken for a machine's pings.
        phase = 2 * np.pi * t * (pitch_hz + (3e4 + 1e4 * (number % 3)) * t)
        audio[round((0.1 + number * period_s) * RATE_HZ) :][: len(t)] += (
            0.05 * edges * np.sin(phase)
        )
    return audio


@pytest.fixture
def port(tmp_path):
    port = SerialPort(tmp_path / "tty")
    port.keys = f"[output o]\nport = {port.path}\nbyte = 1\nduration_ms = 1\n{PATIENT}"
    yield port
    if port.is_plugged:
        port.close()


@pytest.fixture(scope="module")
def high_and_low(tmp_path_factory):
    return write_wav(tmp_path_factory.mktemp("audio") / "a.wav", flat_calls([50e3, 75e3] * 5))


def trigger_states(daemon):
    return [trigger["state"] for trigger in daemon.ask("status")["cages"][0]["triggers"]]


@pytest.mark.threads
def test_a_byte_is_sent_for_each_hit_and_for_nothing_else(
    make_daemon, high_and_low, port, validate
):
    rule = "[trigger high]\ncage = a\nmin_hz = 65000\ncatch_share = 0.4\noutput = o\n"
    daemon = make_daemon(f"[cage a]\ndevice = vmic0\n{rule}{port.keys}", microphones=[high_and_low])
    client = daemon.start().subscribe("trigger", "call", after=0)
    firings = [client.wait("trigger", lambda event: "seq" in event) for _ in range(10)]
    daemon.stop()
    for firing in firings:
        validate({key: value for key, value in firing.items() if key != "arrived_s"})
        assert firing["pitch_hz"] == pytest.approx(75e3, abs=1500)
        assert 0 < firing["fired_s"] - firing["onset_s"] < 0.005
        assert firing["delivery"] == (None if firing["catch"] else "delivered")
    assert {firing["catch"] for firing in firings} == {True, False}
    [(n_delivered,)] = sql(daemon.state, "SELECT count(*) FROM decisions WHERE delay_ms NOT NULL")
    until(lambda: port.bytes() == b"\1" * n_delivered)
    calls = sql(
        daemon.state,
        """SELECT mean_hz > 65000, outcome NOT NULL, cut_short FROM calls
           LEFT JOIN decisions USING (call) WHERE calls.onset_s > 0.55 AND duration_ms > 35""",
    )
    assert set(calls) == {(1, 1, 0), (0, 0, 0)}


def test_a_file_gets_the_decisions_that_it_got_live(make_daemon, tmp_path, port):
    pitches_hz = np.random.default_rng(1).normal(60e3, 3e3, 45)
    sound = write_wav(tmp_path / "a.wav", flat_calls(pitches_hz, 0.15))
    rules = """
        [trigger upper]
        cage = a
        at_ms = 10
        min_percentile = 50
        renditions = 20
        catch_share = 0.3
        output = o
        [trigger resting]
        cage = a
        min_hz = 58000
        refractory_ms = 400
        """
    daemon = make_daemon(f"[cage a]\nfile = {sound}\n{LEAN}{rules}{port.keys}").start()
    daemon.subscribe("call", after=0).take(44, "call")
    daemon.stop()
    daemon.command("analyze", "--out", tmp_path / "out", sound)
    live = sql(daemon.state, DECISIONS, 6.5)
    assert live == sql(tmp_path / "out", DECISIONS, 6.5)
    assert {row[1] for row in live} == {"hit", "catch", "escape", "refractory", "baseline"}
    assert sql(
        tmp_path / "out", "SELECT DISTINCT delivery FROM decisions WHERE delivery NOT NULL"
    ) == [("pretended",)]

    upper = [row for row in live if row[0] == "upper"]
    assert [row[1] == "baseline" for row in upper] == [n < 20 for n in range(len(upper))]
    for n, (_, outcome, _, pitch_hz, min_hz, _) in list(enumerate(upper))[20:]:
        assert min_hz == pytest.approx(np.median([row[3] for row in upper[n - 20 : n]]), abs=1.5)
        assert (outcome == "escape") == (pitch_hz < min_hz)
    rested_s = np.diff([row[2] for row in live if row[:2] == ("resting", "hit")])
    assert 0.4 <= rested_s.min() < 0.5


@pytest.mark.threads
def test_its_own_playback_is_no_call_and_fires_nothing(make_daemon, tmp_path):
    """The sound that is played would fire the rule. The second cage hears it, and has no rule."""
    played = write_wav(tmp_path / "call.wav", chirps(0.2, low_hz=90e3, high_hz=70e3)[24000:36000])
    calling = write_wav(tmp_path / "calling.wav", flat_calls([75e3] * 2, 1, duration_s=0.08))
    quiet = write_wav(tmp_path / "quiet.wav", hiss(2, seed=2))
    config = f"""
        [cage a]
        device = vmic0
        [cage b]
        device = vmic1
        [trigger high]
        cage = a
        min_hz = 65000
        at_ms = 20
        output = o
        [output o]
        device = vspk0
        sound = {played}
        buffer_ms = 150
        heard_in = a, b
        {PATIENT}{LEAN}"""
    speakers = [{"rate_hz": RATE_HZ, "heard_by": ["vmic0", "vmic1"]}]
    daemon = make_daemon(config, microphones=[calling, quiet], speakers=speakers).start()
    client = daemon.subscribe("trigger", "gap", after=0)
    gaps = client.take(6, "gap", reason="playback")
    daemon.stop()
    assert {gap["cage"] for gap in gaps} == {"a", "b"} and min(map(gap_s, gaps)) > 0.2
    assert len(daemon.sounds()) >= 3
    calls = sql(
        daemon.state,
        """SELECT cage, round(onset_s - floor(onset_s), 2), cut_short, duration_ms < 25
           FROM labelled_calls WHERE NOT rejected AND onset_s > 0.55""",
    )
    assert set(calls) == {("a", 0.1, 1, 1)}
    firings = sql(
        daemon.state, "SELECT round(fired_s - floor(fired_s), 2), retracted FROM decisions"
    )
    assert set(firings) == {(0.12, 0)} and len(firings) == len(calls)


@pytest.mark.threads
def test_a_reload_changes_a_rule_without_a_gap(make_daemon, high_and_low, port):
    cage = f"[cage a]\ndevice = vmic0\n{LEAN}"
    rule = f"{port.keys}[trigger t]\ncage = a\noutput = o\n"
    daemon = make_daemon(cage, microphones=[high_and_low]).start()
    client = daemon.subscribe("trigger", "call", "gap")
    client.wait("call")
    for limit, pitch_hz in ("min_hz", 75e3), ("max_hz", 50e3):
        daemon.reload(f"{cage}{rule}{limit} = 65000")
        client.wait("trigger", **{limit: 65000})
        later = client.wait("trigger", delivery="delivered")
        assert later["pitch_hz"] == pytest.approx(pitch_hz, abs=1500)
    daemon.reload(cage)
    until(lambda: not trigger_states(daemon))
    assert not client.all("gap") and sql(daemon.state, "SELECT count(*) FROM recordings") == [(1,)]
    assert sql(daemon.state, "SELECT count(*) FROM rules") == [(2,)]


def test_a_restart_goes_on_with_the_renditions_and_the_catch_trials(make_daemon, tmp_path):
    sound = write_wav(tmp_path / "a.wav", flat_calls(np.linspace(55e3, 70e3, 20), 0.15))
    rule = "[trigger t]\ncage = a\nat_ms = 10\nmax_percentile = 99\ncatch_share = 0.5\n"
    config = f"[cage a]\nfile = {sound}\nloop = yes\n{LEAN}{rule}"
    daemons = [make_daemon(config).start(can_hurry=True) for _ in range(2)]
    daemons[0].subscribe("trigger", after=0).take(5, "trigger")
    daemons[0].stop()
    daemons[0].start()
    outcomes = "SELECT outcome FROM decisions WHERE outcome <> 'escape' ORDER BY time LIMIT 36"
    for daemon in daemons:
        with daemon.hurried():
            until(lambda: len(sql(daemon.state, outcomes)) == 36)
    assert sql(daemons[0].state, outcomes) == sql(daemons[1].state, outcomes)


def test_a_failed_output_makes_the_cage_unwell(make_daemon, high_and_low, port):
    rule = "[trigger t]\ncage = a\noutput = o\n"
    daemon = make_daemon(f"[cage a]\nfile = {high_and_low}\nloop = yes\n{LEAN}{rule}{port.keys}")
    client = daemon.start().subscribe("trigger", "health")
    client.wait("trigger", delivery="delivered")
    port.close()
    assert str(port.path) in client.wait("health", state="output_failed")["detail"]
    client.wait("trigger", delivery="failed", delay_ms=None)
    assert "output_failed" in daemon.command("status", status=1).stdout
    with closing(SerialPort(port.path)) as again:
        client.wait("health", state="ok")
        client.wait("trigger", delivery="delivered")
        until(again.bytes)
        daemon.stop()


def test_a_firing_on_what_is_no_call_is_retracted(make_daemon, tmp_path):
    """The tone is too long for a call."""
    audio = flat_calls([60e3], 2, duration_s=0.8)
    sound = write_wav(tmp_path / "a.wav", np.concatenate([hiss(1, seed=2), audio]))
    daemon = make_daemon(f"[cage a]\nfile = {sound}\n{LEAN}[trigger t]\ncage = a").start()
    client = daemon.subscribe("trigger", after=0)
    firing = client.wait("trigger")
    assert client.wait("trigger_retract")["call"] == firing["call"]
    until(lambda: sql(daemon.state, "SELECT min(retracted) FROM decisions") == [(1,)])


def test_outside_its_hours_it_only_measures(make_daemon, high_and_low):
    hour = time.localtime().tm_hour
    rules = "".join(
        f"[trigger {name}]\ncage = a\nhours = {(hour + on) % 24}:00-{(hour + off) % 24}:00\n"
        for name, on, off in [("now", -1, 2), ("later", 2, -1)]
    )
    daemon = make_daemon(f"[cage a]\nfile = {high_and_low}\nloop = yes\n{LEAN}{rules}").start()
    daemon.subscribe("trigger").take(3, "trigger")
    daemon.stop()
    outcomes = sql(daemon.state, "SELECT DISTINCT trigger, outcome FROM decisions")
    assert set(outcomes) == {("now", "hit"), ("later", "off")}


def test_a_subscriber_follows_the_pitch_of_a_call(make_daemon, chirp_file, validate):
    daemon = make_daemon(f"[cage a]\nfile = {chirp_file}\nloop = yes\n{LEAN}").start()
    client, other = daemon.subscribe("onset", "sounding", "call"), daemon.subscribe()
    client.wait("sounding")
    onset = client.wait("onset")
    client.wait("call", call=onset["call"])
    events = client.all("sounding", call=onset["call"])
    validate({key: value for key, value in events[0].items() if key != "arrived_s"})
    at_ms, pitches_hz = np.array([(e["at_ms"], e["pitch_hz"]) for e in events], float).T
    assert at_ms[0] < 4 and 36 < at_ms[-1] < 45 and np.diff(at_ms) == pytest.approx(4, abs=0.3)
    assert pitches_hz[:-1] == pytest.approx(55e3 + 500 * (at_ms[:-1] - 1.5), abs=700)
    assert onset["pitch_hz"] == pytest.approx(55.5e3, abs=1e3)
    assert events[3]["level_dbfs"] == pytest.approx(-26, abs=3.5)
    other.take(2, "call")
    assert not other.all("sounding")


def test_a_type_and_the_one_before_it_follow_names_and_merges(tmp_path):
    first = birds.sing(tmp_path / "first.wav", ["abcd", "dcba"] * 12)
    second = birds.sing(tmp_path / "second.wav", ["d", "abcd", "dbab", "a", "b"] * 3, seed=1)
    learned = tmp_path / "learned"
    squeakd("analyze", "--preset=finch", "--out", learned, first)
    a, b, c = (birds.label_near(learned, duration_ms) for duration_ms in (120, 70, 90))

    def fired_on(*rule):
        out = tmp_path / str(len(list(tmp_path.iterdir())))
        (tmp_path / "types.json").write_text(
            squeakd("dictionary", "--from", learned, "export").stdout
        )
        keys = [f"--set=trigger.t.{key}" for key in ("cage=x", *rule)]
        options = "--preset=finch", "--dictionary", tmp_path / "types.json", "--out", out
        squeakd("analyze", *options, *keys, second)
        fired = "SELECT call IN (SELECT call FROM decisions) FROM calls ORDER BY onset_s"
        letters = zip("dabcddbabab" * 3, sql(out, fired), strict=True)
        return "".join(letter if is_fired else "." for letter, (is_fired,) in letters)

    assert fired_on(f"type={b}", "at_ms=30") == "..b...b.b.b" * 3
    assert fired_on(f"type={b}") == "..b...b.b.b" * 3
    squeakd("dictionary", "--from", learned, "name", a, "stack")
    assert fired_on(f"type={b}", "after=stack", "at_ms=30") == "..b.....b.." * 3
    squeakd("dictionary", "--from", learned, "merge", c, a)
    assert fired_on("type=stack", "at_ms=30") == ".a.c...a.a." * 3


@pytest.mark.threads
def test_a_live_cage_learns_its_early_types_and_tells_of_a_missing_one(make_daemon, tmp_path):
    song = birds.sing(tmp_path / "song.wav", ["ab" * 8] * 2)
    song = write_wav(song, read_wav(song)[birds.RATE_HZ // 2 :], birds.RATE_HZ)
    cage = f"[cage a]\nfile = {song}\nloop = yes\npreset = finch\n"
    rule = "[trigger t]\ncage = a\ntype = stack\nat_ms = 30\n"
    daemon = make_daemon(f"{cage}{rule}{LEAN}[dictionary]\nmin_calls = 40\ncpu_share = 1").start()
    client = daemon.subscribe("trigger", "health", "dictionary", "call")
    until(lambda: trigger_states(daemon) == ["learning"])
    assert "stack" in client.wait("health", state="type_missing")["detail"]
    label = client.wait("call", lambda call: call["duration_ms"] > 100 and call["label"])["label"]
    daemon.command("dictionary", "name", label, "stack")
    client.wait("health", state="ok")
    for firing in client.take(5, "trigger"):
        assert firing["name"] == "stack" and firing["pitch_hz"] == pytest.approx(579, rel=0.02)
    daemon.command("dictionary", "name", label, "other")
    client.wait("health", state="type_missing")


def test_a_rule_is_tried_as_its_cage_hears_and_mistakes_are_told(tmp_path):
    song = birds.sing(tmp_path / "song.wav", ["abc"] * 25)
    squeakd("analyze", "--preset=finch", "--out", tmp_path / "types", song)
    label = birds.label_near(tmp_path / "types", 120)
    squeakd("dictionary", "--from", tmp_path / "types", "name", label, "stack")
    types = tmp_path / "types.json"
    types.write_text(squeakd("dictionary", "--from", tmp_path / "types", "export").stdout)
    config = tmp_path / "my.ini"
    config.write_text(
        f"[cage a]\nfile = {song}\npreset = finch\nimport = {types}\n"
        "[trigger t]\ncage = a\ntype = stack\nat_ms = 30\nmax_percentile = 99\n"
    )
    log = squeakd("analyze", "--config", config, "--out", tmp_path / "tried", song).stderr
    assert "of 24 decisions" in log and "first 1 s" in log
    assert "no type" not in squeakd("check", "--config", config).stderr
    log = squeakd("check", "--config", config, "--set=trigger.t.type=stak").stderr
    assert 'no type "stak"; its names are: "stack"' in log
