import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager

import numpy as np
import pytest
from harness import ROOT, chirps, metrics, package_env, sql, write_wav


@contextmanager
def example(name, *arguments):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=package_env()) as process:
        try:
            yield process
        finally:
            process.kill()


def read(process, count):
    return [process.stdout.readline().split() for _ in range(count)]


def test_the_subscriber_misses_nothing_when_either_side_dies(make_daemon, tmp_path):
    daemon = make_daemon(
        "[cage a]\nsimulate = 1\n[simulator]\nspeed = 4\nvocal_share = 0.4"
    ).start()
    with example("subscribe.py", daemon.socket, tmp_path / "bookmark") as first:
        lines = read(first, 5)
        first.kill()
        lines += [line.split() for line in first.stdout]
    daemon.subscribe("call").take(3, "call")
    with example("subscribe.py", daemon.socket, tmp_path / "bookmark") as second:
        lines += read(second, 5)
        daemon.kill()
        last_seq = daemon.start().subscribe("call").wait("call", lambda call: "seq" in call)["seq"]
        while int(lines[-1][0]) < last_seq:
            lines += read(second, 1)
    seqs = [int(line[0]) for line in lines]
    stored = [seq for (seq,) in sql(daemon.state, "SELECT seq FROM calls WHERE seq <= ?", last_seq)]
    assert sorted(set(seqs)) == stored and len(seqs) <= len(stored) + 1


def test_the_trigger_waits_for_a_rise_in_pitch(make_daemon, tmp_path):
    """Every other call rises, by 500 Hz in each millisecond."""
    falling = np.roll(chirps(2, 0.4, low_hz=75e3, high_hz=55e3), 50000)
    sound = write_wav(tmp_path / "a.wav", chirps(2, 0.4) + falling)
    daemon = make_daemon(f"[cage a]\nfile = {sound}\nloop = yes").start()
    with example("trigger.py", daemon.socket, "a", "10000") as trigger:
        calls, at_ms = np.array(read(trigger, 4), float).T
    assert set(np.diff(calls)) == {2} and 20 <= min(at_ms) <= max(at_ms) <= 30


def test_metrics_pass_promtool_and_follow_the_cages(make_daemon, chirp_file):
    config = "[http]\nlisten = 127.0.0.1:0\n[cage a]\ndevice = vmic0\n[dictionary]\nmin_calls = 5"
    daemon = make_daemon(config, microphones=[chirp_file])
    client = daemon.start().subscribe("dictionary", "health")
    client.wait("dictionary")
    daemon.fault("vmic0.unplug").touch()
    client.wait("health", state="unplugged")
    text = metrics(daemon)
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
    values = dict(
        line.removeprefix("squeakd_").split() for line in text.splitlines() if line[0] != "#"
    )
    [cage] = daemon.ask("status")["cages"]
    assert int(values['calls_total{cage="a"}']) == cage["calls"] >= 5
    assert float(values['listened_seconds_total{cage="a"}']) == pytest.approx(
        cage["listened_s"], abs=0.06
    )
    assert values['cage_state{cage="a",state="unplugged"}'] == "1"
    assert float(values['onset_latency_seconds{cage="a"}']) > 0
    manual = (ROOT / "docs/reference/operating.md").read_text()
    assert [name for name in values if f"`squeakd_{name.split('{')[0]}`" not in manual] == []
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(daemon.ask("status")["dashboard"].split("#")[0] + "metrics")


def test_the_alerts_fire_for_a_dead_microphone_and_a_filling_disk():
    subprocess.run(["promtool", "test", "rules", ROOT / "tests/system/alerts_test.yml"], check=True)


def test_the_alarm_tells_of_a_cage_and_of_the_daemon(make_daemon, chirp_file):
    daemon = make_daemon("[cage a]\ndevice = vmic0", microphones=[chirp_file]).start()
    daemon.subscribe("call").wait("call")
    with example("alarm.py", daemon.socket, "0.2", "cat") as alarm:
        daemon.fault("vmic0.unplug").touch()
        assert alarm.stdout.readline().startswith("cage a is unplugged. ")
        daemon.kill()
        assert alarm.stdout.readline().startswith("squeakd is not running")
        daemon.fault("vmic0.unplug").unlink()
        daemon.start()
        assert {alarm.stdout.readline() for _ in range(2)} == {
            "cage a is well again.\n",
            "squeakd is well again.\n",
        }
