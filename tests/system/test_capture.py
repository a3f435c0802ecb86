import os
import subprocess
import time

import numpy as np
import pytest
from harness import chirps, gap_s, hiss, pcm16, sql, unix_s, until, write_wav

TWO = "[cage a]\ndevice = vmic0\n[cage b]\ndevice = vmic1\n"


def assert_on_the_beat(calls):
    """The chirps start 0.1 s into every 0.2 s of the recording."""
    for call in calls:
        assert call["onset_s"] % 0.2 == pytest.approx(0.1, abs=0.002)


def assert_none_missed(calls):
    assert_on_the_beat(calls)
    assert np.diff([call["onset_s"] for call in calls]) == pytest.approx(0.2, abs=0.002)


def timed(change):
    """A busy disk can hold up a change to a file, so this returns the times before and after it."""
    before_s = time.time()
    change()
    return before_s, time.time()


def brief_fault(file, seconds):
    """Returns the bounds of the time when the fault began, and those of its length."""
    began_s = timed(file.touch)
    time.sleep(seconds)
    ended_s = timed(file.unlink)
    return began_s, (ended_s[0] - began_s[1], ended_s[1] - began_s[0])


def assert_within(value, bounds, tolerance):
    assert bounds[0] - tolerance <= value <= bounds[1] + tolerance


def test_several_devices_rates_and_channels_at_once(make_daemon, tmp_path, chirp_file):
    fast = chirps(2, rate_hz=500000)
    four = np.stack(
        [
            hiss(2, 192000),
            chirps(2, rate_hz=192000),
            hiss(2, 192000, seed=2),
            chirps(2, rate_hz=192000, low_hz=40e3, high_hz=45e3),
        ],
        axis=1,
    )
    bird = chirps(2, rate_hz=44100, low_hz=2000, high_hz=4000)
    daemon = make_daemon(
        """
        [cage usual]
        device = vmic0
        [cage fast]
        device = vmic1
        rate_hz = 500000
        [cage second]
        device = vmic2
        rate_hz = 192000
        channel = 2
        [cage fourth]
        device = vmic2
        rate_hz = 192000
        channel = 4
        [cage bird]
        device = vmic3
        rate_hz = 44100
        preset = finch
        [map]
        enabled = no
        """,
        microphones=[
            chirp_file,
            write_wav(tmp_path / "fast.wav", fast, 500000),
            write_wav(tmp_path / "four.wav", four, 192000),
            write_wav(tmp_path / "bird.wav", bird, 44100),
        ],
    ).start()
    client = daemon.subscribe("call", "gap", after=0)
    pitches_hz = {"usual": 65e3, "fast": 65e3, "second": 65e3, "fourth": 42.5e3, "bird": 3e3}
    for cage, pitch_hz in pitches_hz.items():
        client.wait("call", lambda call: call["onset_s"] > 2.5, cage=cage)
        calls = [call for call in client.all("call", cage=cage) if "seq" in call]
        assert calls[0]["onset_s"] == pytest.approx(0.1, abs=0.002)
        assert_none_missed(calls)
        assert calls[0]["mean_hz"] == pytest.approx(pitch_hz, rel=0.02)
    assert not client.all("gap")


@pytest.mark.parametrize("device", ["default", "vmic0"])
def test_a_rate_that_would_be_resampled_is_refused(make_daemon, tmp_path, device):
    slow = write_wav(tmp_path / "slow.wav", hiss(1, 48000), 48000)
    daemon = make_daemon(f"[cage a]\ndevice = {device}", microphones=[slow])
    for command in "run", "check":
        assert "cannot deliver 250000 Hz natively" in daemon.command(command, status=2).stderr


def test_one_refused_cage_does_not_stop_the_others(make_daemon, chirp_file):
    daemon = make_daemon(
        "[cage a]\ndevice = vmic0\n[cage b]\ndevice = vmic0\nchannel = 2", microphones=[chirp_file]
    ).start()
    client = daemon.subscribe()
    assert "no channel 2" in client.wait("health", cage="b", state="refused")["detail"]
    client.wait("call", cage="a")
    assert "no channel 2" in daemon.command("status", status=1).stdout


def test_devices_prints_a_working_configuration(make_daemon, chirp_file, tmp_path):
    slow = write_wav(tmp_path / "slow.wav", hiss(1, 48000), 48000)
    daemon = make_daemon("", microphones=[chirp_file, slow])
    listing = daemon.command("devices").stdout
    daemon.configure(listing)
    checked = daemon.command("check").stdout
    assert "vmic0, channel 1, 250000 Hz, mouse" in checked
    assert "vmic1, channel 1, 48000 Hz, finch" in checked


@pytest.mark.parametrize("form", ["s16le", "s24le", "s32le", "f32le"])
def test_a_pipe_in_odd_pieces(make_daemon, form):
    frames = np.stack([hiss(1), chirps(1)], axis=1)
    whole = (frames * 2**31).astype("<i4")
    frames[1000] = np.nan, np.inf
    data = {
        "s16le": (whole >> 16).astype("<i2"),
        "s32le": whole,
        "f32le": frames.astype("<f4"),
        "s24le": whole.reshape(-1, 1).view("u1")[:, 1:],
    }[form].tobytes()
    daemon = make_daemon(f"[cage a]\npipe = -\nformat = {form}\nchannels = 2\nchannel = 2")
    client = daemon.start(stdin=subprocess.PIPE, bufsize=0).subscribe("call")
    for first in range(0, len(data), 4001):
        daemon.process.stdin.write(data[first : first + 4001])
    daemon.process.stdin.close()
    calls = client.take(5, "call")
    assert_none_missed(calls)
    assert calls[0]["peak_dbfs"] == pytest.approx(-26, abs=0.5)


def test_a_named_pipe_outlasts_stalls_and_writers(make_daemon, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    client = make_daemon(f"[cage a]\npipe = {tmp_path}/fifo").start().subscribe()
    for _ in range(2):
        with open(tmp_path / "fifo", "wb", buffering=0) as fifo:
            fifo.write(pcm16(chirps(0.6)))
            client.wait("health", state="stalled")
            fifo.write(pcm16(chirps(0.6)))
        client.wait("health", state="ended")
    until(lambda: client.ask("status") and len(client.all("call")) == 12)
    assert len({call["recording"] for call in client.all("call")}) == 4


# Above 384 kHz, capture does not go through PortAudio.
BOTH_ROUTES = pytest.mark.parametrize("rate_hz", [250000, 500000])


@BOTH_ROUTES
@pytest.mark.parametrize("fault, state", [("unplug", "unplugged"), ("stall", "stalled")])
def test_a_lost_microphone_is_reported_and_resumes(
    make_daemon, tmp_path, chirp_file, fault, state, rate_hz
):
    own = write_wav(tmp_path / "a.wav", chirps(2, rate_hz=rate_hz), rate_hz)
    daemon = make_daemon(
        f"{TWO}[cage a]\nrate_hz = {rate_hz}", microphones=[own, chirp_file]
    ).start()
    client = daemon.subscribe("call", "gap", "health")
    first = client.wait("call", cage="a")
    for _ in range(2):
        lost_s = timed(daemon.fault(f"vmic0.{fault}").touch)
        client.wait("health", cage="a", state=state)
        assert state in daemon.command("status", status=1).stdout
        client.take(3, "call", cage="b")
        restored_s, _ = timed(daemon.fault(f"vmic0.{fault}").unlink)
        gap = client.wait("gap", cage="a", reason=state)
        assert_within(unix_s(gap["from"]), lost_s, 0.3)
        assert unix_s(gap["to"]) > restored_s - 0.3
        assert client.wait("call", cage="a")["recording"] != first["recording"]
    assert_none_missed([call for call in client.all("call", cage="b") if "seq" in call])
    assert not client.all("gap", cage="b")


@pytest.mark.threads
def test_a_microphone_that_is_absent_at_the_start(make_daemon, chirp_file):
    daemon = make_daemon(TWO, microphones=[chirp_file] * 2)
    daemon.fault("vmic1.unplug").touch()
    assert "would wait" in daemon.command("check").stderr
    client = daemon.start().subscribe()
    client.wait("health", cage="b", state="unplugged")
    daemon.fault("vmic1.unplug").unlink()
    client.wait("gap", cage="b", reason="unplugged")
    client.wait("call", cage="b")
    daemon.fault("vmic1.unplug").touch()
    client.wait("health", cage="b", state="unplugged")


HW_BY_CARD = """
pcm.hw {
    @args [ CARD DEV ] @args.CARD.type string @args.DEV.type integer
    type empty slave.pcm { @func concat strings [ "vmic" $CARD ] }
}
"""


def plug_in(sysfs, card, port, serial):
    device = sysfs / "devices/usb1" / port
    (device / f"{port}:1.0").mkdir(parents=True, exist_ok=True)
    (device / "idVendor").write_text("0869\n")
    (device / "serial").write_text(f"{serial}\n")
    link = sysfs / f"class/sound/card{card}/device"
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(device / f"{port}:1.0")


def test_cages_keep_their_microphones_when_card_numbers_swap(make_daemon, tmp_path):
    files = [
        write_wav(tmp_path / f"{card}.wav", chirps(1, low_hz=hz - 5e3, high_hz=hz + 5e3))
        for card, hz in enumerate([40e3, 80e3])
    ]
    plug_in(tmp_path, 0, "1-1.1", "AAA")
    plug_in(tmp_path, 1, "1-1.2", "BBB")
    daemon = make_daemon(
        f"[cage a]\nusb_port = 1-1.1\n[cage b]\nserial = BBB\n[capture]\nsysfs = {tmp_path}",
        microphones=files,
        alsa=HW_BY_CARD,
    )
    client = daemon.start().subscribe()

    def pitches_khz():
        now_s = time.time()
        calls = (
            client.wait("call", lambda call: unix_s(call["time"]) > now_s, cage=cage)
            for cage in "ab"
        )
        return [round(call["mean_hz"] / 1e3) for call in calls]

    assert pitches_khz() == [40, 80]
    for card in 0, 1:
        daemon.fault(f"vmic{card}.unplug").touch()
    until(lambda: {cage["state"] for cage in client.ask("status")["cages"]} == {"unplugged"})
    plug_in(tmp_path, 1, "1-1.1", "AAA")
    plug_in(tmp_path, 0, "1-1.2", "BBB")
    for card in 0, 1:
        daemon.fault(f"vmic{card}.unplug").unlink()
    assert pitches_khz() == [80, 40]

    plug_in(tmp_path, 1, "1-1.1", "BBB")
    assert "2 microphones have the serial" in daemon.command("check", status=2).stderr


@BOTH_ROUTES
def test_an_overrun_is_a_gap_of_the_right_length(make_daemon, tmp_path, rate_hz):
    # The tone gives every seam a jump in phase, which must not pass for a call.
    audio = chirps(2, rate_hz=rate_hz) + 0.02 * np.sin(
        2 * np.pi * 90e3 * np.arange(2 * rate_hz) / rate_hz
    )
    daemon = make_daemon(
        f"[cage a]\ndevice = vmic0\nrate_hz = {rate_hz}",
        microphones=[write_wav(tmp_path / "a.wav", audio, rate_hz)],
    ).start()
    client = daemon.subscribe("call", "gap", "health")
    client.take(4, "call")
    _, stalled_s = brief_fault(daemon.fault("vmic0.stall"), 0.4)
    gap = client.wait("gap", reason="overrun")
    assert_within(gap_s(gap), stalled_s, 0.05)
    daemon.fault("vmic0.overrun").touch()
    assert gap_s(client.wait("gap", reason="overrun")) < 0.1
    later = client.take(6, "call")[2:]
    assert_on_the_beat(later)
    assert client.all("health", state="overrun")
    assert all(50e3 < call["mean_hz"] < 80e3 for call in client.all("call"))
    origin_s = unix_s(client.all("call")[0]["time"]) - client.all("call")[0]["onset_s"]
    assert unix_s(later[-1]["time"]) - later[-1]["onset_s"] == pytest.approx(origin_s, abs=0.02)


def without_ultrasound(seconds):
    spectrum = np.fft.rfft(10 * hiss(seconds))
    spectrum[round(20e3 * seconds) :] = 0
    return np.fft.irfft(spectrum)


BAD_INPUTS = {
    "dead": lambda: np.zeros(750000),
    "stuck": lambda: np.tile(hiss(0.004), 750),
    "clipping": lambda: 400 * hiss(3),
    "no_ultrasound": lambda: without_ultrasound(3),
}


@pytest.mark.parametrize("state", BAD_INPUTS)
def test_bad_input_is_named_and_deaf_time_is_not_listened(make_daemon, state):
    daemon = make_daemon("[cage a]\npipe = -").start(stdin=subprocess.PIPE, bufsize=0)
    client = daemon.subscribe()
    daemon.process.stdin.write(pcm16(hiss(1)) + pcm16(BAD_INPUTS[state]()))
    client.wait("health", state=state)
    daemon.process.stdin.write(pcm16(hiss(2)))
    client.wait("health", state="ok")
    daemon.process.stdin.close()
    client.wait("health", state="ended")
    daemon.stop()
    [(listened_s,)] = sql(daemon.state, "SELECT sum(to_s - from_s) FROM listening")
    assert listened_s == pytest.approx(3, abs=1.01)
    assert client.all("gap", reason="masked" if state == "clipping" else state)
    assert not client.all("call")


@pytest.mark.long
def test_times_follow_the_system_clock_while_seq_keeps_the_order(make_daemon, chirp_file):
    daemon = make_daemon(
        "[cage a]\ndevice = vmic0", microphones=[chirp_file], env={"TZ": "Europe/Berlin"}
    )
    client = daemon.start().subscribe("call", "gap")
    until(lambda: daemon.fault("vmic0.origin").exists() and client.wait("call"))
    origin_s = int(daemon.fault("vmic0.origin").read_text()) / 1e9 - time.monotonic() + time.time()
    half_a_year_s = 182 * 86400  # and so into or out of daylight saving
    for offset_s in 0, -3600, half_a_year_s:
        daemon.set_faults(clock_offset_s=offset_s)
        changed_s = time.time() - origin_s
        call = client.wait("call", lambda call: call["onset_s"] > changed_s)
        true_s = origin_s + call["onset_s"] + offset_s
        assert unix_s(call["time"]) == pytest.approx(true_s, abs=0.05)
    saved = [call for call in client.all("call") if "seq" in call]
    assert_none_missed(sorted(saved, key=lambda call: call["seq"]))
    gaps = {event["from"]: event for event in client.all("gap")}.values()
    assert [(gap["reason"], round(gap_s(gap))) for gap in gaps] == [
        ("clock_step", half_a_year_s + 3600)
    ]
    until(lambda: "set back by 3600.0 s" in daemon.log() and "jumped forward" in daemon.log())
    daemon.stop()
    stretches = sql(daemon.state, "SELECT to_s - from_s, to_time - from_time FROM listening")
    assert len(stretches) == 3
    assert all(heard_s == pytest.approx(timed_s, abs=0.1) for heard_s, timed_s in stretches)


@pytest.mark.long
def test_times_follow_the_system_clock_when_the_sample_clock_does_not(make_daemon):
    """At 1% slow, eight seconds drift as far as 100 ppm does in a quarter of an hour."""
    daemon = make_daemon("[cage a]\npipe = -").start(stdin=subprocess.PIPE, bufsize=0)
    client = daemon.subscribe("call")
    data = pcm16(chirps(8))
    began_s = time.time()
    for block in range(800):
        time.sleep(max(0, began_s + 1.01 * (block + 1) / 100 - time.time()))
        daemon.process.stdin.write(data[5000 * block :][:5000])
    call = client.wait("call", lambda call: call["onset_s"] > 7.5)
    assert unix_s(call["time"]) == pytest.approx(began_s + 1.01 * call["onset_s"], abs=0.05)


@BOTH_ROUTES
@pytest.mark.parametrize("fault, cause", [("nospace", "USB bandwidth"), ("refuse", "refuses to")])
def test_a_microphone_that_cannot_start_costs_only_its_cage(
    make_daemon, tmp_path, chirp_file, fault, cause, rate_hz
):
    own = write_wav(tmp_path / "a.wav", chirps(2, rate_hz=rate_hz), rate_hz)
    daemon = make_daemon(f"{TWO}[cage a]\nrate_hz = {rate_hz}", microphones=[own, chirp_file])
    daemon.fault(f"vmic0.{fault}").touch()
    daemon.fault("vmic1.unplug").touch()
    assert cause in daemon.command("check", status=2).stderr
    client = daemon.start().subscribe("call", "health")
    assert cause in client.wait("health", cage="a", state="refused")["detail"]
    daemon.fault("vmic1.unplug").unlink()
    client.take(3, "call", cage="b")
    assert daemon.log().count(cause) == 1 and "Expression" not in daemon.log()
    daemon.fault(f"vmic0.{fault}").unlink()
    client.wait("call", cage="a")


def test_a_microphone_that_fails_within_portaudio_costs_only_its_cage(
    make_daemon, chirp_file, tmp_path
):
    """It starts once, for the trial, and never again."""
    # PortAudio never frees the result of the thread that it then waits for in vain.
    (tmp_path / "leaks").write_text("leak:libportaudio.so\n")
    env = {"LSAN_OPTIONS": f"suppressions={tmp_path}/leaks"}
    daemon = make_daemon(TWO, microphones=[chirp_file] * 2, env=env)
    daemon.fault("vmic0.unplug").touch()
    daemon.fault("vmic1.unplug").touch()
    client = daemon.start().subscribe("call", "health")
    daemon.fault("vmic0.flaky").touch()
    daemon.fault("vmic0.unplug").unlink()
    until(daemon.fault("vmic0.origin").exists)
    daemon.fault("vmic1.unplug").unlink()
    client.wait("call", cage="b")
    until(lambda: "replugged" in daemon.ask("status")["cages"][0]["detail"])
    assert not client.all("health", state="hung")


@BOTH_ROUTES
def test_audio_that_is_lost_on_the_bus_is_a_gap(make_daemon, tmp_path, rate_hz):
    daemon = make_daemon(
        f"[cage a]\ndevice = vmic0\nrate_hz = {rate_hz}",
        microphones=[write_wav(tmp_path / "a.wav", chirps(2, rate_hz=rate_hz), rate_hz)],
    ).start()
    client = daemon.subscribe("call", "gap", "health")
    client.take(4, "call")
    for wanted_s in 0.33, 0.07:
        began_s, lost_s = brief_fault(daemon.fault("vmic0.lose"), wanted_s)
        gap = client.wait("gap", lambda gap: "seq" in gap, reason="overrun")
        assert_within(unix_s(gap["from"]), began_s, 0.03)
        assert_within(gap_s(gap), lost_s, 0.03)
        assert_on_the_beat(client.take(4, "call")[2:])
    assert client.all("health", state="overrun")


def assert_never_listened(daemon, client, true_rate_hz):
    detail = client.wait("health", state="wrong_rate")["detail"]
    assert int(detail.split()[3]) == pytest.approx(true_rate_hz, rel=0.01)
    daemon.stop()
    assert sql(daemon.state, "SELECT total(to_s - from_s) FROM listening") == [(0,)]
    assert sql(daemon.state, "SELECT reason FROM gaps") == [("wrong_rate",)]
    assert not sql(daemon.state, "SELECT * FROM labelled_calls WHERE NOT rejected")
    [(late_s,)] = sql(daemon.state, "SELECT from_time - min(start_time) FROM gaps, recordings")
    assert abs(late_s) < 0.01


@pytest.mark.parametrize("fault, true_rate_hz", [("slow", 192000), ("fast", 256000)])
def test_a_microphone_at_another_rate_is_not_listened_to(
    make_daemon, chirp_file, fault, true_rate_hz
):
    daemon = make_daemon("[cage a]\ndevice = vmic0", microphones=[chirp_file])
    daemon.fault(f"vmic0.{fault}").touch()
    assert_never_listened(daemon, daemon.start().subscribe("health"), true_rate_hz)


def test_a_pipe_at_another_rate_is_not_listened_to(make_daemon):
    daemon = make_daemon("[cage a]\npipe = -").start(stdin=subprocess.PIPE, bufsize=0)
    client = daemon.subscribe("health")
    block, began_s = pcm16(hiss(0.05, 384000)), time.monotonic()
    for number in range(1, 400):
        time.sleep(max(0, began_s + 0.05 * number - time.monotonic()))
        daemon.process.stdin.write(block)
        if "wrong_rate" in daemon.log():
            break
    assert_never_listened(daemon, client, 384000)
