"""Runs the commands of the manual's walk-throughs as they are written."""

import json
import os
import re
import subprocess
import time
from contextlib import closing

import birds
import numpy as np
import pytest
import rig
from harness import (
    BUILD,
    ROOT,
    SerialPort,
    blocks,
    chirps,
    correct,
    dashboard,
    read_csv,
    sql,
    squeakd,
    unix_s,
    write_wav,
)


def section(title, page="studies"):
    return (ROOT / f"docs/{page}.md").read_text().split(f"## {title}")[1].split("\n##")[0]


@pytest.fixture
def shell(tmp_path):
    env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}", "XDG_CONFIG_HOME": str(tmp_path)}
    return lambda script, more_env={}: subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env={**more_env, **env}, check=True, timeout=300
    )


def rates(path):
    return {row["group"]: row for row in read_csv(path) if row["measure"] == "calls_per_min"}


@pytest.mark.long
def test_from_recordings_to_a_figure(tmp_path, shell):
    text = (ROOT / "docs/tutorial.md").read_text()
    (tmp_path / "pups.csv").write_text(*blocks(text, "csv"))
    shell("".join(blocks(text, "sh")))
    groups = rates(tmp_path / "report/profile.csv")
    assert groups["wt"]["animals"] == groups["ko"]["animals"] == "5"
    assert float(groups["wt"]["mean"]) > 2 * float(groups["ko"]["mean"]) > 0
    assert len(list(tmp_path.glob("raven/*.Table.1.selections.txt"))) == 10
    [choice] = re.findall("`(--where .*?)`", (ROOT / "docs/bias.md").read_text())
    shell(f"squeakd export --from results --format csv {choice} --out alike")
    assert {15 <= float(row["snr_db"]) < 25 for row in read_csv(tmp_path / "alike/calls.csv")} == {
        True
    }


def song(low_hz):
    """A rising and a falling syllable in turn."""
    rising = chirps(8, 0.3, 48000, low_hz, 5000)
    return rising + np.roll(chirps(8, 0.3, 48000, 8000, 6000), round(0.15 * 48000))


def test_young_finch(tmp_path, shell):
    text = section("A young finch's song")
    (tmp_path / "pupil.csv").write_text(*blocks(text, "csv"))
    for name, low_hz in ("tutor/song", 2000), ("pupil/early", 2150), ("pupil/late", 2000):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_wav(tmp_path / f"{name}.wav", song(low_hz), 48000)
    shell(*blocks(text, "sh"))
    rows = read_csv(tmp_path / "song/development_by_animal.csv")
    drifts = [row for row in rows if row["statistic"] == "drift" and row["value"]]
    assert {row["value"] for row in drifts if row["day"] == "55"} == {"0"}
    assert any(float(row["value"]) > 0 for row in drifts if row["day"] == "100")
    matches = read_csv(tmp_path / "song/best_matches.csv")
    assert len({row["other_label"] for row in matches if float(row["similarity"]) > 0.8}) >= 2


@pytest.mark.long
def test_a_new_rig_is_proofread_learned_and_analysed(tmp_path, shell):
    text = (ROOT / "docs/proofreading.md").read_text().split("\n## ")[1]
    analyse, train, add = blocks(text, "sh")
    made = {}
    for seed, (name, seconds) in enumerate({"first": 125, "rest": 15, "next-week": 10}.items()):
        folder = tmp_path / (name if name == "next-week" else "recordings")
        folder.mkdir(exist_ok=True)
        made[name] = rig.record(folder / f"{name}.wav", seconds, seed)
    shell(analyse)
    results = tmp_path / "results"
    assert json.loads(squeakd("score", "--json", results).stdout)["precision"] < 0.75

    with dashboard(results) as client:
        boxes = client.ask("stretch", recording=1, to_s=120)["boxes"]
        sounds = sorted(sum(made["first"], []))
        names = {}
        for box, (onset_s, _, name) in zip(boxes, sounds):
            assert box["onset_s"] == pytest.approx(onset_s, abs=0.005)
            names.setdefault(box["label"], set()).add(name)
        for label, [name] in names.items():
            edit = {"action": "reject"} if name == "wheel" else {"action": "name", "name": name}
            assert client.ask("edit", label=label, **edit)["type"] == "ok"
        first = made["first"][0][0]
        span = {"from_s": round(first[0] - 0.002, 3), "to_s": first[1]}
        correct(client, "move", call=boxes[sounds.index(first)]["call"], **span)
        correct(client, "check", recording=1, from_s=0, to_s=120)
    shell(train + add)

    rows = read_csv(results / "calls.csv")
    assert json.loads(squeakd("score", "--json", results).stdout)["strict_f1"] == 1
    assert [row["name"] for row in rows] == [c[2] for calls, _ in made.values() for c in calls]
    assert float(rows[0]["onset_s"]) == span["from_s"]
    [label] = {row["label"] for row in rows if row["name"] == "up"}
    shell(f"squeakd dictionary --from results name {label} rising")
    assert {row["name"] for row in read_csv(results / "calls.csv")} == {"rising", "down"}
    assert sum(row["corrected"] == "1" for row in rows) == 1
    shell(f"squeakd dictionary --from results reject {label}")
    left = {row["name"] for row in read_csv(results / "calls.csv") if row["corrected"] == "0"}
    assert left == {"down"}


@pytest.mark.long
def test_a_rack_of_six(tmp_path, shell, make_daemon):
    text = (ROOT / "docs/rack.md").read_text()
    channels = iter(range(1, 7))
    cages = re.sub(
        "usb_port.*", lambda _: f"simulate = 1\nchannel = {next(channels)}", blocks(text, "ini")[0]
    )
    daemon = make_daemon(
        f"{cages}[map]\nenabled = no\n[dictionary]\nmin_calls = 10\n[simulator]\nspeed = 1"
    )
    (tmp_path / "rack.ini").write_text(daemon.config.read_text())
    daemon.start().subscribe("overheard").take(50, "overheard")
    client = daemon.subscribe("call", "dictionary")
    client.wait("dictionary")
    status, trials, results = blocks(text, "sh")
    shell(status + trials)
    begun_s = time.time()
    for cage in ["a1", "a2"] * 2:
        client.wait("call", lambda call: unix_s(call["time"]) > begun_s + 0.1, cage=cage)
    shell(results + "squeakd export --format csv --out tables --config rack.ini")

    groups = rates(tmp_path / "by-genotype/profile.csv")
    assert float(groups["ko"]["mean"]) > 0 and float(groups["wt"]["mean"]) > 0
    assert rates(tmp_path / "by-phase/profile.csv").keys() & {"light", "dark"}
    assert len(rates(tmp_path / "by-cage/profile.csv")) == 6
    rows = read_csv(tmp_path / "a1/calls.csv")
    assert {(row["animal"], bool(row["label"])) for row in rows} == {("m17", True)}
    assert list(tmp_path.glob("a1/clips/*/*.wav"))
    copies = read_csv(tmp_path / "tables/overheard.csv")
    assert len(copies) >= 50 and all(row["cage"] != row["from_cage"] for row in copies)


# A busy machine must make nothing come late. The output is the last section of each example.
PATIENT = "max_delay_ms = 5000\n"


@pytest.mark.long
def test_light_for_a_mouses_high_calls(tmp_path, shell, make_daemon):
    text = section("A mouse: light for high calls", "reference/triggers")
    before, after = blocks(text, "sh")
    (tmp_path / "yesterday").mkdir()
    sound = write_wav(tmp_path / "yesterday/a.wav", chirps(4))
    with closing(SerialPort(tmp_path / "tty")) as port:
        config = blocks(text, "ini")[0].replace("/dev/ttyACM0", str(port.path)) + PATIENT
        daemon = make_daemon(re.sub("hw:.*", "vmic0", config), microphones=[sound])
        (tmp_path / "mouse.ini").symlink_to(daemon.config)
        shell(before, daemon.env)
        [tried] = read_csv(tmp_path / "tried-report/trigger_counts.csv")
        assert int(tried["hits"]) + int(tried["catch_trials"]) == 6 and tried["delivered"] == "0"
        assert port.bytes().count(b"1") == 1

        client = daemon.start().subscribe("trigger", after=0)
        client.wait("trigger", lambda event: "seq" in event, catch=True)
        client.wait("trigger", lambda event: "seq" in event, delivery="delivered")
        client.take(2, "trigger")
        shell(after, daemon.env)
        daemon.stop()
        assert port.bytes().count(b"1") > 1 and port.bytes().endswith(b"0")
    rows = read_csv(tmp_path / "tables/decisions.csv")
    assert {row["outcome"] for row in rows} == {"hit", "catch", "refractory"}
    assert all(65000 <= float(row["pitch_hz"]) < 66000 for row in rows)
    kinds = {row["kind"] for row in read_csv(tmp_path / "report/trigger_response.csv")}
    assert len(kinds) == 2


@pytest.mark.long
def test_noise_for_a_finchs_low_syllables(tmp_path, shell, make_daemon):
    text = section("A finch: shifting the pitch of a syllable", "reference/triggers")
    learn, try_out, report = blocks(text, "sh")
    for seed, (day, bouts) in enumerate({"day1": ["abc"] * 50, "day2": ["abac"] * 20}.items()):
        (tmp_path / day).mkdir()
        birds.sing(tmp_path / day / "song.wav", bouts, seed=seed)
    analyse, name = learn.split("\n", 1)
    shell(analyse)
    shell(name.replace(" 3 ", f" {birds.label_near(tmp_path / 'baseline', 120)} "))

    config = blocks(text, "ini")[0].replace("types.json", str(tmp_path / "types.json"))
    config = config.replace("hw:CARD=USB,DEV=0", f"vmic0\nrate_hz = {birds.RATE_HZ}")
    config = config.replace("hw:CARD=Speaker,DEV=0", "vspk0")
    daemon = make_daemon(
        f"{config}{PATIENT}buffer_ms = 50\nrate_hz = {birds.RATE_HZ}",
        microphones=[birds.sing(tmp_path / "live.wav", ["a" * 40], seed=2)],
        speakers=[{"rate_hz": birds.RATE_HZ, "heard_by": ["vmic0"]}],
    )
    (tmp_path / "finch.ini").symlink_to(daemon.config)
    client = daemon.start().subscribe("trigger", after=0)
    shell(try_out, daemon.env)
    [tried] = read_csv(tmp_path / "tried-report/trigger_counts.csv")
    assert tried["baseline"] == "20" and int(tried["hits"]) > int(tried["escapes"]) > 0
    assert tried["types_agreed"] == tried["types_compared"] == tried["decisions"]

    client.take(4, "trigger", delivery="delivered", name="stack")
    daemon.stop()
    shell(report, daemon.env)
    [day] = read_csv(tmp_path / "report/trigger_pitch.csv")[:1]
    assert float(day["mean_hz"]) == pytest.approx(579, rel=0.005) and float(day["cv"]) < 0.01
    assert len(daemon.sounds()) >= 4
    hit = "SELECT DISTINCT cut_short, calls.name FROM labelled_calls AS calls JOIN decisions"
    assert sql(daemon.state, f"{hit} USING (call) WHERE delay_ms NOT NULL") == [(1, "stack")]
