"""Triggers in exports, the report and the digest."""

import numpy as np
import pytest
from drawn_study import QUICK
from drawn_triggers import experiment, play_back, shift_pitch
from harness import change_store, read_csv, squeakd

DELIVERED = dict(delivery="delivered", output="speaker", delay_ms=2.5)


@pytest.fixture(autouse=True)
def in_utc(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")


def report(folder, *arguments):
    """Returns a reader of its tables, and its log."""
    out = folder.parent / "report"
    done = squeakd("report", "--from", folder, "--out", out, "--force", *QUICK[:2], *arguments)

    def table(name, **wanted):
        return [row for row in read_csv(out / f"{name}.csv") if wanted.items() <= row.items()]

    return table, done.stderr


def decisions(folder, *arguments):
    out = folder.parent / "export"
    squeakd("export", "--from", folder, "--format=csv", "--out", out, "--force", *arguments)
    return read_csv(out / "decisions.csv")


def column(rows, name):
    return [row[name] for row in rows]


def numbers(rows, name):
    return np.array(column(rows, name), float)


def test_an_export_tells_what_became_of_each_call(small_pool, tmp_path):
    with experiment(small_pool, tmp_path / "s") as own:
        rule = own.add_rule("=t", type="'a", min_dbfs=-60, at_ms=30, output__sound="noise")
        own.begin("a.wav", 0, animal="m1", outcome="mine")
        calls = [own.call(0, at_s) for at_s in range(1, 8)]
        for at_s, call in enumerate([*calls, None, 9999], 1):
            own.decide(rule, call, at_s + 0.03, "hit", label=own.labels[1], **DELIVERED)
        redrawn = own.call(1, 5.99)
        own.gap(6.9, 7.5, "masked")
        own.end(10)
        changes = ["user_rejected = 1", "interference = 1", "superseded = 1"]
        changes += ["superseded = 1, from_cage = 'b'", "superseded = 1", "corrected = 1"]
        for call, change in zip([*calls[1:6], redrawn], changes):
            own.db.execute(f"UPDATE calls SET {change} WHERE call = ?", [call])
        own.db.execute("INSERT INTO clocks VALUES (?, 'video', 0, 10, 100, 2)", [own.recording])
        label, other = own.labels[:2]
    squeakd("dictionary", "--from", tmp_path / "s", "name", label, "up")
    rows = decisions(tmp_path / "s")
    reasons = ",call,interference,deleted,overheard,,gap,retracted,missing".split(",")
    assert column(rows, "not_counted_for") == reasons
    assert column(rows, "counts") == [str(int(not reason)) for reason in reasons]
    expected = dict(file="a.wav", trigger="'=t", label=str(label), early_label=str(other))
    expected.update(name="up", onset_s="1", time="2026-03-01T08:00:01.030Z", animal="m1")
    expected.update(video_fired_s="102.06", video_onset_s="102", outcome="hit", my_outcome="mine")
    expected.update(rule_type="'a", rule_min_dbfs="-60", rule_output_sound="noise")
    assert {key: rows[0][key] for key in expected} == expected
    assert (rows[5]["onset_s"], rows[5]["label"]) == ("5.99", str(other))
    assert (rows[7]["onset_s"], rows[7]["offset_s"], rows[7]["label"]) == ("8", "", "")
    span = "--since=2026-03-01T08:00:03", "--until=2026-03-01T08:00:05"
    assert column(decisions(tmp_path / "s", *span), "fired_s") == ["3.03", "4.03"]


def test_several_results_keep_their_decisions_apart(small_pool, tmp_path):
    for kind, name in enumerate("ab"):
        with experiment(small_pool, tmp_path / name) as own:
            own.db.execute("UPDATE recordings SET fingerprint = ?, hash = NULL", [kind])
            own.db.execute("UPDATE calls SET onset_s = onset_s + ? / 1e3", [kind])
            rule = own.add_rule("t", at_ms=30)
            own.begin(f"{name}.wav", kind, animal=name)
            own.decide(rule, own.call(kind, 1), 1.03, "catch")
            own.decide(rule, None, 2, "hit")
            own.end(3)
    both = tmp_path / "a", "--from", tmp_path / "b"
    rows = decisions(*both)
    assert column(rows, "label") == [str(own.labels[0]), "", str(own.labels[1]), ""]
    assert len(set(column(rows, "call"))) == 4 and set(column(rows, "rule_at_ms")) == {"30"}
    assert column(decisions(*both, "--where=animal=b"), "file") == ["b.wav"] * 2


def test_each_days_pitch_is_of_every_rendition(small_pool, tmp_path):
    pitches_hz = shift_pitch(small_pool, tmp_path / "s", n_days=4, n_bouts=15)
    table, log = report(tmp_path / "s", "--by=day")
    rows = table("trigger_pitch")
    assert column(rows, "day") == [f"2026-03-0{day}" for day in range(1, 5)]
    for row, own in zip(rows, pitches_hz.values()):
        found = [float(row[f"{name}_hz"]) for name in "p5 q1 median q3 p95 mean sd".split()]
        expected = [*np.percentile(own, [5, 25, 50, 75, 95]), np.mean(own), np.std(own, ddof=1)]
        assert found == pytest.approx(expected, abs=0.06)
        assert float(row["cv"]) == pytest.approx(expected[-1] / expected[-2], abs=1e-5)
    assert column(rows, "max_hz") == ["", "", "610", "614"]
    assert "playback" not in log
    # The noise neither ends a bout nor makes a variant of the motif.
    assert column(table("profile_by_animal", measure="bouts"), "value") == ["15"] * 4
    assert set(column(table("motifs"), "kind")) == {"motif"}
    assert {len(types.split()) for types in column(table("motifs"), "types")} == {4}


def test_an_early_octave_error_and_a_second_onset_spoil_no_day(small_pool, tmp_path):
    with experiment(small_pool, tmp_path / "s") as own:
        rule = own.add_rule("t", type=own.labels[0], at_ms=30)
        own.begin("a.wav", 0)
        own.db.execute("UPDATE recordings SET preset = 'finch'")
        for at_s, pitch_hz in enumerate([2400, 810, 2460, 2490], 1):
            own.decide(rule, own.call(0, at_s), at_s + 0.03, "baseline", pitch_hz=pitch_hz)
        call = own.call(0, 5.002)
        own.db.execute("UPDATE calls SET offset_s = 5.1 WHERE call = ?", [call])
        own.decide(rule, None, 5.03, "baseline", pitch_hz=2520)
        own.end(10)
    assert column(decisions(tmp_path / "s"), "counts") == ["1"] * 5
    [row] = report(tmp_path / "s")[0]("trigger_pitch")
    assert (row["n"], float(row["mean_hz"])) == ("5", 2460)


def test_outcomes_targets_and_days_are_not_pooled(small_pool, tmp_path):
    with experiment(small_pool, tmp_path / "s") as own:
        first, second = own.labels[:2]
        rule = own.add_rule("t", type=first, at_ms=30)
        own.begin("a.wav", 0, is_dated=False, animal="m", day="55")
        for at_s, delivery in enumerate("failed too_often too_late pretended".split() + [None], 1):
            columns = dict(delivery=delivery, pitch_hz=600, label=first)
            own.decide(rule, own.call(0, at_s), at_s + 0.03, "hit", **columns)
        own.decide(rule, own.call(1, 6, 6.03), 6.03, "hit", pitch_hz=600, label=first, **DELIVERED)
        own.decide(rule, own.call(1, 7), 7.03, "escape", pitch_hz=600, label=first)
        own.decide(rule, None, 8, "hit", pitch_hz=9000, label=first, delivery="failed")
        others = dict(type=first, at_ms=40), dict(type=second, at_ms=30), dict(type=first)
        for at_s, settings in enumerate(others, 9):
            call = own.call(0, at_s)
            own.decide(own.add_rule("t", **settings), call, at_s + 0.03, "catch", pitch_hz=at_s)
        own.end(12)
        own.db.execute("UPDATE calls SET learned_label = ? WHERE cut_short", [second])
        own.begin("b.wav", 1, is_dated=False, animal="m")
        own.decide(rule, own.call(0, 1), 1.03, "off", pitch_hz=700)
        own.end(2)
    table, _ = report(tmp_path / "s")
    day, file = table("trigger_counts")
    expected = dict(hits=7, delivered=1, failed=2, limited=2, pretended=1, no_output=1, escapes=1)
    expected.update(catch_trials=3, hits_on_not_calls=1, types_compared=6, types_agreed=5, day=55)
    assert {key: int(day[key]) for key in expected} == expected
    assert (file["day"], file["file"], file["off"]) == ("", "b.wav", "1")
    assert sorted(numbers(table("trigger_pitch"), "mean_hz")) == [9, 10, 600, 700]
    assert [(row["n"], row["median_ms"]) for row in table("trigger_delays")] == [("1", "2.5")]
    firings = {row["kind"]: row["firings"] for row in table("trigger_response")}
    assert firings == dict(catch="3", delivered="1", no_output="1", pretended="1", undelivered="4")
    squeakd("dictionary", "--from", tmp_path / "s", "merge", first, second)
    assert report(tmp_path / "s")[0]("trigger_counts")[0]["types_agreed"] == "6"


def test_the_deaf_time_is_left_out_after_catch_trials_too(small_pool, tmp_path):
    """The animal always calls 0.3 s and 2.2 s after a firing, and a hit hides the first."""
    with experiment(small_pool, tmp_path / "s") as own:
        rule = own.add_rule("t")
        own.begin("a.wav", 0)
        for at_s in range(20, 120, 25):
            own.call(0, at_s - 1.2)
            if at_s % 2:
                own.decide(rule, own.call(0, at_s - 0.03, at_s), at_s, "hit", **DELIVERED)
                own.gap(at_s, at_s + 0.75)
            else:
                own.decide(rule, own.call(0, at_s - 0.03), at_s, "catch")
                own.call(0, at_s + 0.3)
            own.call(0, at_s + 2.2)
        own.end(120)
    table, _ = report(tmp_path / "s")
    for kind in "delivered", "catch":
        bins = {row["after_s"]: row for row in table("trigger_response", kind=kind)}
        rates = {at: row["calls_per_s"] for at, row in bins.items() if row["calls_per_s"] != "0"}
        assert rates == {"-1.25": "2", "0.25": "", "2.25": "2"}
        assert bins["0.75"]["listened_s"] == "0.5"
        sides = numbers(table("trigger_response_by_day", kind=kind), "calls_per_s")
        assert sides == pytest.approx([1 / 10, 1 / 9.25], abs=1e-6)


def test_an_answer_to_playback_shows_against_catch_trials(small_pool, tmp_path):
    table, _ = report(play_back(small_pool, tmp_path / "s", 2, 40, answer_per_s=3), "--window=4")
    for kind, per_s in ("delivered", 3), ("catch", 1):
        rows = table("trigger_response_by_day", kind=kind, side="after")
        assert column(rows, "file") == ["session1.wav", "session2.wav"]
        assert numbers(rows, "calls_per_s").mean() == pytest.approx(per_s, rel=0.25)


def test_a_call_that_is_cut_short_counts_but_is_not_measured(small_pool, tmp_path):
    with experiment(small_pool, tmp_path / "s") as own:
        own.begin("a.wav", 0)
        for at_s, gap in enumerate([(0.5, "playback"), (1.5, "playback"), (0.1, "masked")], 1):
            own.call(0, 10 * at_s - 0.2)
            own.call(0, 10 * at_s, 10 * at_s + 0.002)
            own.gap(10 * at_s + 0.002, 10 * at_s + gap[0], gap[1])
            own.call(1, 10 * at_s + gap[0] + 0.05)
        own.end(40)
        changes = "learned_label = ?, shape = 'short', similarity = -9"
        own.db.execute(f"UPDATE calls SET {changes} WHERE cut_short", own.labels[:1])
    table, log = report(tmp_path / "s")
    assert column(table("bouts"), "calls") == ["3", "2", "1", "2", "1"]
    steps = [row for row in table("transitions", statistic="count") if row["mean"] != "0"]
    assert [(row["to_type"], row["mean"]) for row in steps] == [(str(own.labels[0]), "3")]
    assert table("profile", measure="calls")[0]["mean"] == "9"
    assert table("measures", kind="all", measure="duration_ms", statistic="n")[0]["mean"] == "6"
    assert "short" not in column(table("usage", kind="shape"), "class")
    assert numbers(table("fit"), "mean").min() > 0
    assert "(masked)" in log and "playback" not in log
    spectrum = table("spectrum")
    change_store(tmp_path / "s", "DELETE FROM patches WHERE grid = 0")
    assert spectrum == report(tmp_path / "s")[0]("spectrum") != []


def test_the_digest_has_a_line_for_each_trigger_and_playback_is_no_fault(small_pool, tmp_path):
    with experiment(small_pool, tmp_path / "s") as own:
        rule, other = own.add_rule("noise"), own.add_rule("light")
        for day in range(2):
            own.begin(f"{day}.wav", day)
            own.decide(rule, own.call(0, 1, 1.03), 1.03, "hit", **DELIVERED)
            own.gap(1.03, 100)
            own.decide(rule, own.call(0, 101), 101.03, "catch")
            own.decide(rule, own.call(0, 102), 102.03, "hit", delivery="too_often")
            if day:
                own.decide(other, own.call(0, 103), 103.03, "hit", delivery="failed")
            own.end(110)
    first, second = (
        squeakd("digest", "--from", tmp_path / "s", f"--day=2026-03-0{day}").stdout
        for day in (1, 2)
    )
    line = "a1, noise: 2 hits (1 delivered, 1 too often or too late), 1 catch trial\n"
    assert line in first and "light" not in first and "0 with gaps or faults" in first
    assert f"a1, light: 1 hit (1 failed), 0 catch trials\n{line}" in second
    assert "a1: the output of light failed 1 time\n" in second and "playback" not in second
    config = tmp_path / "squeakd.ini"
    config.write_text(
        f"[daemon]\nstate_dir = {tmp_path / 's'}\nsocket = {tmp_path / 'none'}\n"
        "[cage a1]\nsimulate = 1\n[trigger idle]\ncage = a1\n"
    )
    text = squeakd("digest", "--config", config, "--day=2026-03-01").stdout
    assert f"a1, idle: 0 hits, 0 catch trials\n{line}" in text


def test_playback_is_no_loss_of_coverage_as_a_short_day_is(small_pool, tmp_path):
    with experiment(small_pool, tmp_path / "s") as own:
        rule = own.add_rule("noise")
        for day, length_s in enumerate([110, 110, 20]):
            own.begin(f"{day}.wav", day)
            own.decide(rule, own.call(0, 1, 1.03), 1.03, "hit", **DELIVERED)
            if day == 1:
                own.gap(1.03, 100)
            own.end(length_s)
    played, short = (
        squeakd("digest", "--from", tmp_path / "s", f"--day=2026-03-0{day}").stdout
        for day in (2, 3)
    )
    assert "0 with gaps or faults" in played
    assert "a1: heard for under half of its usual" in short
