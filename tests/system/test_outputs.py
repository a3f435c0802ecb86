"""Outputs by themselves, on virtual speakers and pseudo-terminals."""

import os
import signal
import subprocess
import termios
import time
from contextlib import ExitStack, closing

import numpy as np
import pytest
from harness import BUILD, ROOT, SQUEAKD, SerialPort, blocks, hiss, squeakd, until, write_wav
from output_driver import OutputDriver

# These are so generous that a busy machine makes nothing run dry or come late.
SPEAKER = "[output o]\ndevice = vspk0\nbuffer_ms = 200\nmax_delay_ms = 5000\n"
# Without this power, the stream must do without real-time priority.
UNPRIVILEGED = ["setpriv", "--bounding-set=-sys_nice"] if os.geteuid() == 0 else []
LINES = {"LD_PRELOAD": str(BUILD / "tests/serial-lines.so")}


@pytest.fixture
def drive():
    with ExitStack() as stack:

        def start(rig, config, **options):
            driver = stack.enter_context(closing(OutputDriver(rig, **options)))
            assert driver.apply(config) == "ok"
            driver.audible_s = float(driver.ask("take o"))
            until(driver.is_well)
            return driver

        yield start


@pytest.fixture
def port(tmp_path):
    port = SerialPort(tmp_path / "tty")
    port.keys = f"[output o]\nport = {port.path}\nmax_delay_ms = 5000\n"
    yield port
    if port.is_plugged:
        port.close()


def fire_when_off(driver, age_s=0):
    return until(lambda: (firing := driver.fire(age_s)).delivery != "too_often" and firing)


def test_an_ultrasonic_file_is_played_exactly_on_its_channel(make_daemon, tmp_path):
    whistle = np.round(8000 * np.cos(2 * np.pi * 70e3 * np.arange(5000) / 250e3)) / 32768
    file = write_wav(tmp_path / "whistle.wav", whistle)
    rig = make_daemon(
        f"[cage a]\nsimulate = 1\n{SPEAKER}sound = ~/{file.name}\nchannel = 2",
        speakers=[{"rate_hz": 250000}],
        env={"HOME": str(tmp_path)},
    )
    assert f"output o: vspk0, channel 2, 250000 Hz, {file} for 20 ms" in rig.command("check").stdout
    assert rig.sounds() == []
    options = "--fire", "o", "--config", rig.config
    assert "delivered" in squeakd("check", *options, prefix=UNPRIVILEGED, env=rig.env).stdout
    [(_, frames)] = rig.sounds()
    assert np.array_equal(frames[:, 1], whistle) and not frames[:, 0].any()
    assert "; device = vspk0\n" in rig.command("devices").stdout


def test_noise_is_fresh_and_has_its_level_band_and_reported_start(make_daemon, drive):
    rig = make_daemon("", speakers=[{}])
    noise = "sound = noise\nduration_ms = 200\nlevel_dbfs = -20\nlow_hz = 4000\nhigh_hz = 10000"
    driver = drive(rig, SPEAKER + noise)
    firings = [fire_when_off(driver) for _ in range(3)]
    driver.close()
    sounds = rig.sounds()
    assert [firing.delivery for firing in firings] == ["delivered"] * len(sounds)
    errors_s = [f.heard_s + f.delay_ms / 1e3 - start_s for f, (start_s, _) in zip(firings, sounds)]
    assert min(np.abs(errors_s)) < 0.005
    first, second = (frames[:9590, 0] for _, frames in sounds[:2])
    assert len(sounds[0][1]) == pytest.approx(9600, abs=6) and abs(first[0]) < 0.01
    assert 20 * np.log10(first.std()) == pytest.approx(-20, abs=1)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.15
    power, hz = np.abs(np.fft.rfft(first)) ** 2, np.fft.rfftfreq(len(first), 1 / 48000)
    assert power[(hz < 2500) | (hz > 14000)].sum() < 1e-3 * power.sum()


@pytest.mark.parametrize("fault", ["unplug", "stall"])
def test_a_lost_speaker_fails_and_comes_back(make_daemon, drive, fault):
    rig = make_daemon("", speakers=[{}])
    driver = drive(rig, SPEAKER + "sound = pulse\nduration_ms = 1\nlevel_dbfs = -6.0206")
    rig.fault(f"vspk0.{fault}").touch()
    assert driver.fire().delivery == "failed"
    until(lambda: "vspk0" in driver.ask("well"))
    assert driver.fire().delivery == "failed"
    rig.fault(f"vspk0.{fault}").unlink()
    until(driver.is_well)
    assert driver.fire().delivery == "delivered"
    [(_, frames)] = rig.sounds()
    assert frames[:, 0].tolist() == [0.5] * 48


def test_a_frozen_process_leaves_silence_and_does_not_raise_a_pulse_again(make_daemon, drive):
    rig = make_daemon("", speakers=[{}])
    driver = drive(rig, SPEAKER + "sound = pulse\nduration_ms = 20000\nmax_duration_ms = 20000")
    assert driver.fire().delivery == "delivered"
    driver.process.send_signal(signal.SIGSTOP)
    time.sleep(0.3)
    driver.process.send_signal(signal.SIGCONT)
    until(lambda: not driver.is_well())
    time.sleep(0.3)
    driver.close()
    assert len(rig.sounds()) == 1


def test_a_microphone_can_hear_the_virtual_speaker(make_daemon, tmp_path):
    t = np.arange(10000) / 250e3
    call = write_wav(tmp_path / "call.wav", 0.05 * np.sin(2 * np.pi * t * (55e3 + 25e4 * t)))
    quiet = write_wav(tmp_path / "quiet.wav", hiss(2))
    speakers = [{"rate_hz": 250000, "heard_by": ["vmic0"]}]
    daemon = make_daemon("[cage a]\ndevice = vmic0", microphones=[quiet], speakers=speakers)
    client = daemon.start().subscribe("call", "health")
    client.wait("health", state="ok")
    daemon.configure(f"{SPEAKER}sound = {call}")
    time.sleep(1)  # The cage learns its background first.
    daemon.command("check", "--fire", "o")
    assert client.wait("call")["mean_hz"] == pytest.approx(65e3, abs=2e3)


def test_bytes_and_their_limits(make_daemon, drive, port):
    driver = drive(make_daemon(""), port.keys + "byte = 10\noff_byte = 0\nmax_per_minute = 2")
    assert driver.fire(6).delivery == "too_late"
    assert [fire_when_off(driver).delivery for _ in range(2)] == ["delivered"] * 2
    until(lambda: port.bytes() == b"\0\n\0\n\0")
    assert driver.fire().delivery == "too_often"
    driver.close()
    until(lambda: port.bytes() == b"\0\n\0\n\0\0")


def test_a_reload_disturbs_only_what_changed_and_keeps_the_count(make_daemon, drive, port):
    keys = port.keys + "off_byte = 0x30\nmax_per_minute = 1\n"
    driver = drive(make_daemon(""), keys + "byte = 65")
    assert driver.apply(keys + "byte = 65") == "ok"
    assert "none.wav" in driver.apply(keys + "byte = 66\n[output p]\ndevice = x\nsound = none.wav")
    assert driver.fire().delivery == "delivered"
    until(lambda: port.bytes() == b"0A0")
    assert driver.apply(keys + "byte = 66") == "ok"
    assert driver.fire().delivery == "failed" and "changed" in driver.ask("well")
    driver.ask("take o")
    until(driver.is_well)
    assert driver.fire().delivery == "too_often"


def test_a_port_that_is_blocked_or_unplugged_fails_and_comes_back(make_daemon, drive, port):
    driver = drive(make_daemon(""), port.keys + "byte = 65")
    termios.tcflow(port.near_end, termios.TCOOFF)
    assert driver.fire().delivery == "failed" and not driver.is_well()
    termios.tcflow(port.near_end, termios.TCOON)
    until(driver.is_well)
    port.close()
    until(lambda: not driver.is_well())
    assert driver.fire().delivery == "failed" and port.bytes() == b""
    with closing(SerialPort(port.path)) as again:
        until(driver.is_well)
        assert driver.fire().delivery == "delivered"
        until(lambda: again.bytes() == b"A")


def test_an_off_byte_can_be_sent_after_a_kill(make_daemon, drive, port):
    rig = make_daemon("")
    long = "duration_ms = 60000\nmax_duration_ms = 60000"
    driver = drive(rig, f"{port.keys}byte = 49\noff_byte = 48\n{long}")
    assert [driver.fire().delivery for _ in range(2)] == ["delivered", "too_often"]
    assert "in use" in rig.command("check", "--fire", "o", status=1).stderr
    driver.process.kill()
    driver.process.communicate()
    rig.command("check", "--off")
    until(lambda: port.bytes() == b"0100")


@pytest.mark.parametrize("line, changes", [("rts", b"rrRrr"), ("dtr", b"ddDdd")])
def test_a_line_is_held_and_left_so_that_the_kernel_keeps_it_off(make_daemon, port, line, changes):
    config = f"[cage a]\nsimulate = 1\n{port.keys}line = {line}"
    assert "has no line" in make_daemon(config).command("check", "--fire", "o", status=1).stderr
    rig = make_daemon(config, env=LINES)
    rig.command("check")
    rig.command("check", "--fire", "o")
    until(lambda: port.bytes() == changes)
    _, _, flags, _, _, speed, _ = termios.tcgetattr(port.near_end)
    assert flags & termios.HUPCL and speed == termios.B0


def test_a_pretended_output_has_the_same_limits_and_no_device(make_daemon, drive):
    config = "[output o]\ndevice = absent\nsound = noise\nmax_per_minute = 2"
    driver = drive(make_daemon(""), config, pretended=True)
    assert driver.audible_s == pytest.approx(0.002 + 0.02 + 0.05 + 0.03)
    fired = [driver.fire(at_s).delivery == "pretended" for at_s in (0, 0.04, 0.06, 59, 60.01)]
    assert fired == [True, False, True, False, True]


@pytest.mark.parametrize(
    "keys, complaint",
    [
        ("device = vspk0", "needs a sound"),
        ("device = vspk0\nsound = noise\nbaud = 9600", "baud does not apply to noise"),
        ("device = vspk0\nsound = noise\nduration_ms = 1001", "over max_duration_ms"),
        ("device = vspk0\nsound = noise\nlevel_dbfs = -3", "would clip"),
        ("device = vspk0\nsound = noise\nhigh_hz = 70000", "rate_hz above 140000"),
        ("device = vspk0\nsound = noise\nchannel = 3", "no channel 3"),
        ("device = vspk0\nsound = noise\nheard_in = a, b", "heard_in names b"),
        ("device = vspk0\nsound = ~/fast.wav\nmax_duration_ms = 99", "longer than max_duration_ms"),
        ("device = plugged\nsound = ~/fast.wav", "cannot play 250000 Hz natively"),
        ("device = vspk0\nsound = ~/stereo.wav", "has 2 channels"),
        ("device = vspk0\nsound = ~/silent.wav", "holds no sound"),
        ("device = vspk0\nsound = noize", "not noise, pulse or a file"),
        ("port = ~/tty", "either a line"),
        ("port = ~/tty\nbyte = 1\noff_byte = 1", "must differ"),
        ("port = ~/tty\nbyte = 1\nbaud = 9601", "no standard speed"),
        ("port = ~/fast.wav\nbyte = 1", "not a serial port"),
        ("port = ~/tty\nline = rts\n[output p]\nport = ~/tty\nline = dtr", "already uses"),
    ],
)
def test_what_cannot_work_is_refused(make_daemon, tmp_path, keys, complaint):
    write_wav(tmp_path / "fast.wav", hiss(0.1))
    write_wav(tmp_path / "stereo.wav", np.ones((9, 2)))
    write_wav(tmp_path / "silent.wav", np.zeros(9))
    rig = make_daemon(
        f"[cage a]\nsimulate = 1\n[output o]\n{keys}",
        speakers=[{}],
        alsa="pcm.plugged { type plug slave.pcm vspk0 }",
        env={"HOME": str(tmp_path)},
    )
    assert complaint in rig.command("check", status=2).stderr


def test_the_sandbox_allows_what_is_configured_and_no_more(make_daemon, tmp_path):
    def drop_in(config, status=0):
        done = make_daemon(config).command("check", "--sandbox", status=status)
        return [line for line in done.stdout.splitlines() if line and line[0] != "#"]

    assert drop_in("") == ["[Service]"]
    assert drop_in("[output o]\nport = /dev/a b\nbyte = 1", status=2) == []
    manual = (ROOT / "docs/reference/triggers.md").read_text().split("\n## Outputs\n")[1]
    lines = drop_in("\n".join(blocks(manual, "ini")))
    ports = "/dev/serial/by-id/usb-FTDI_TTL232R_FT1234-if00-port0", "/dev/ttyACM0"
    assert [line for line in lines if "Allow" in line] == [f"DeviceAllow={p} rw" for p in ports]
    escape = "systemd-escape", "--path", "--suffix=device", ports[0]
    assert f"After={subprocess.check_output(escape, text=True).strip()}" in lines

    unit = tmp_path / "squeakd.service"
    template = (ROOT / "systemd/squeakd.service.in").read_text()
    unit.write_text(template.replace("@bindir@", str(SQUEAKD.parent)))
    (tmp_path / "squeakd.service.d").mkdir()
    (tmp_path / "squeakd.service.d/outputs.conf").write_text("\n".join(lines))
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert verified.returncode == 0 and "outputs.conf" not in verified.stderr
    review = "systemd-analyze", "security", "--offline=true", unit
    found = subprocess.check_output(review, text=True, env={**os.environ, "COLUMNS": "500"})
    [devices] = [line for line in found.splitlines() if "DeviceAllow=" in line]
    assert all(name in devices for name in (*ports, "char-alsa"))
