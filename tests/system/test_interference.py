"""What users are told of pings, noise and overlapping calls, live, in files and on a hub."""

import json

import numpy as np
import pytest
from harness import RATE_HZ, chirps, gap_s, read_csv, sql, squeakd, until, write_wav


def with_pings(audio):
    """Midway between the chirps."""
    t = np.arange(len(audio)) / RATE_HZ
    edges = np.clip(np.minimum((t - 0.21) % 0.2, 0.01 - (t - 0.21) % 0.2) / 0.0003, 0, 1)
    return audio + 0.02 * edges * np.sin(2 * np.pi * 40e3 * t)


def with_noise(audio):
    """From 2 s to 4 s."""
    audio[2 * RATE_HZ : 4 * RATE_HZ] = np.random.default_rng(2).normal(0, 0.15, 2 * RATE_HZ)
    return audio


def test_pings_that_were_announced_are_marked_and_can_be_accepted(tmp_path, validate):
    file = write_wav(tmp_path / "a.wav", with_pings(chirps(3)))
    out = tmp_path / "out"
    lines = squeakd("analyze", "--json", "--out", out, file).stdout.splitlines()
    events = [json.loads(line) for line in lines]
    marks = [event for event in events if event["type"] == "interference"]
    pings = [event for event in events if event["type"] == "call" and event["mean_hz"] < 45e3]
    assert [mark["call"] for mark in marks] == [ping["call"] for ping in pings] and len(pings) == 3
    validate(marks[0])
    rows = read_csv(out / "calls.csv")
    assert len(rows) == 15 and float(rows[1]["interval_ms"]) == pytest.approx(160, abs=3)
    squeakd("dictionary", "--from", out, "accept-call", marks[0]["call"])
    assert len(read_csv(out / "calls.csv")) == 16


def test_a_hub_marks_the_same_pings(tmp_path, broker, make_daemon):
    file = write_wav(tmp_path / "a.wav", with_pings(chirps(3)))
    hub, host = (
        make_daemon(f"[daemon]\nhost = {name}\n{broker.section('hub')}{cages}")
        for name, cages in (("hub", ""), ("rack", f"[cage a]\nfile = {file}"))
    )
    broker.start()
    client = hub.start().subscribe("interference")
    host.start()
    marks = client.take(3, "interference", cage="rack.a")
    rejected = "SELECT call FROM labelled_calls WHERE rejected AND mean_hz < 45e3 ORDER BY call"
    until(lambda: sql(hub.state, rejected) == [(mark["call"],) for mark in marks])


def test_analyze_says_how_much_was_masked(tmp_path):
    file = write_wav(tmp_path / "a.wav", with_noise(chirps(7)))
    said = squeakd("analyze", "--out", tmp_path / "out", file).stderr
    [(reason, masked_s)] = sql(tmp_path / "out", "SELECT reason, to_time - from_time FROM gaps")
    assert reason == "masked" and 2 <= masked_s < 2.8
    assert f"{masked_s:.1f} s" in said and "masked by noise" in said
    [(listened_s,)] = sql(tmp_path / "out", "SELECT sum(to_s - from_s) FROM listening")
    assert listened_s == pytest.approx(7 - masked_s, abs=0.01)


def test_a_cage_is_masked_while_noise_hides_its_calls(tmp_path, make_daemon, validate):
    file = write_wav(tmp_path / "a.wav", with_noise(chirps(7)))
    client = make_daemon(f"[cage a]\nfile = {file}").start().subscribe("health", "gap")
    validate(client.wait("health", state="masked"))
    client.wait("health", state="ok")
    # A gap is announced once it is saved, which may be before or after that.
    [gap] = client.all("gap", reason="masked") or [client.wait("gap", reason="masked")]
    assert 2 <= gap_s(gap) < 2.8


def test_an_overlapped_call_is_marked_in_events_and_tables(tmp_path):
    t = np.arange(RATE_HZ) / RATE_HZ
    second = 0.03 * (abs(t - 0.73) < 0.025) * np.sin(2 * np.pi * t * (115e3 - 15e3 * t))
    file = write_wav(tmp_path / "a.wav", chirps(1) + second)
    lines = squeakd("analyze", "--json", "--out", tmp_path / "out", file).stdout
    assert lines.count('"overlapped":true') == 1
    rows = read_csv(tmp_path / "out/calls.csv")
    assert [row["overlapped"] for row in rows] == ["0", "0", "0", "1", "0"]
    assert {row["jump_class"] for row in rows} == {"s"}


def test_calls_that_clip_are_no_gap(tmp_path):
    audio = chirps(3)
    audio[abs(audio) > 0.02] *= 40
    squeakd("analyze", "--out", tmp_path / "out", write_wav(tmp_path / "a.wav", audio))
    assert sql(tmp_path / "out", "SELECT count(*), sum(clipped) FROM calls") == [(15, 15)]
    assert sql(tmp_path / "out", "SELECT * FROM gaps") == []
