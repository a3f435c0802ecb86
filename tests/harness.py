"""Runs the real squeakd and talks to it, for the system tests and the benchmarks."""

import csv
import ctypes
import json
import os
import queue
import re
import select
import signal
import socket
import sqlite3
import struct
import subprocess
import tempfile
import threading
import time
import urllib.request
import wave
from contextlib import closing, contextmanager
from datetime import datetime
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SQUEAKD_BUILD", ROOT / "build/tests")).resolve()
SQUEAKD = BUILD / "squeakd"
PATIENCE_S = 40
RATE_HZ = 250000


def squeakd(*arguments, status=0, prefix=(), **options):
    done = subprocess.run(
        [*prefix, SQUEAKD, *map(str, arguments)],
        capture_output=True,
        text=True,
        errors="replace",
        timeout=3600,  # In CI, a command may get no CPU until the other tests are over.
        **options,
    )
    assert done.returncode == status, done.stderr
    return done


# Root ignores the modes of files unless it gives up this power.
OBEY_MODES = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def package_env():
    """Returns an environment in which Python finds the built package, and the shell the command.

    A package that is built with AddressSanitizer needs that loaded before Python itself."""
    linked = subprocess.check_output(["ldd", BUILD / "python/squeakd/libnative.so"], text=True)
    env = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
    env["PATH"] = f"{BUILD}:{env['PATH']}"
    if sanitizer := re.search(r"/\S*libasan\S*", linked):
        env.update(LD_PRELOAD=f"{sanitizer[0]} libstdc++.so.6", ASAN_OPTIONS="detect_leaks=0")
    return env


def settings(**values):
    """settings(map__enabled="no") gives the arguments --set map.enabled=no."""
    return [
        part
        for key, value in values.items()
        for part in ("--set", f"{key.replace('__', '.')}={value}")
    ]


def simulate(path, seconds, seed=1, rate_hz=RATE_HZ, **simulator):
    changes = {f"simulator__{key}": value for key, value in simulator.items()}
    squeakd(
        "simulate",
        path,
        "--seconds",
        seconds,
        "--seed",
        seed,
        "--rate",
        rate_hz,
        *settings(**changes),
    )
    return path


def hiss(seconds, rate_hz=RATE_HZ, seed=1):
    return np.random.default_rng(seed).normal(0, 0.002, round(seconds * rate_hz))


def chirps(seconds, period_s=0.2, rate_hz=RATE_HZ, low_hz=55e3, high_hz=75e3):
    """Hiss, with a clear call of 40 ms that starts 0.1 s into each period."""
    audio = hiss(seconds, rate_hz)
    t = np.arange(round(0.04 * rate_hz)) / rate_hz
    edges = np.minimum(1, np.minimum(t, 0.04 - t) / 0.0005)
    call = 0.05 * edges * np.sin(2 * np.pi * t * (low_hz + (high_hz - low_hz) * t / 0.08))
    for onset_s in np.arange(0.1, seconds - 0.04, period_s):
        audio[round(onset_s * rate_hz) :][: len(call)] += call
    return audio


def pcm16(audio):
    return np.clip(np.round(np.asarray(audio) * 32768), -32768, 32767).astype("<i2").tobytes()


def write_wav(path, audio, rate_hz=RATE_HZ):
    """`audio` has a column for each channel, or is one channel."""
    with wave.open(str(path), "wb") as file:
        file.setparams((1 if audio.ndim == 1 else audio.shape[1], 2, rate_hz, 0, "NONE", ""))
        file.writeframes(pcm16(audio))
    return path


def read_wav(path):
    with wave.open(str(path)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768


def read_flac(path):
    options = "-scd", "--force-raw-format", "--endian=little", "--sign=signed"
    return np.frombuffer(subprocess.check_output(["flac", *options, path]), "<i2") / 32768


def read_csv(path):
    with open(path, newline="", encoding="utf-8", errors="replace") as file:
        return list(csv.DictReader(file))


def sql(folder, statement, *values):
    with closing(sqlite3.connect(f"file:{folder}/squeakd.db?mode=ro", uri=True, timeout=20)) as db:
        return db.execute(statement, values).fetchall()


def change_store(folder, statement, *values):
    with closing(sqlite3.connect(folder / "squeakd.db")) as db, db:
        db.execute(statement, values)


def has_caught_up(folder):
    """Whether the stored calls have followed the newest versions and the examples."""
    return not sql(
        folder,
        """SELECT 1 FROM dictionaries AS own
           WHERE labelled_version IS NOT (
               SELECT max(version) FROM versions WHERE dictionary = own.dictionary)
           OR spread_examples IS NOT (
               SELECT group_concat(call || ' ' || quote(example_name)) || coalesce((
                   SELECT ';' || group_concat(label || '>' || announced_as) FROM types
                   WHERE dictionary = own.dictionary AND label <> announced_as), '')
               FROM labelled_calls
               WHERE dictionary = own.dictionary AND example_name NOT NULL)""",
    )


def add_old_events(folder, count):
    """Fills the store with copies of its first call event."""
    with closing(sqlite3.connect(folder / "squeakd.db")) as db, db:
        db.execute(
            """WITH RECURSIVE numbers(seq) AS (
                   SELECT max(seq) + 1 FROM events
                   UNION ALL SELECT seq + 1 FROM numbers WHERE seq < ?)
               INSERT INTO events
               SELECT numbers.seq, type, cage, json_set(json, '$.seq', numbers.seq)
               FROM numbers, (SELECT * FROM events WHERE type = 'call' LIMIT 1)""",
            [count],
        )


def is_change(event):
    """Whether a dictionary event is news, and not the state that a subscription begins with."""
    return not event.get("current")


def unix_s(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


def gap_s(event):
    return unix_s(event["to"]) - unix_s(event["from"])


def until(condition, patience_s=PATIENCE_S):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


def hear(systemd, wanted):
    while systemd.recv(200) != wanted:
        pass


def connect(path):
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(str(path))
    except OSError:
        connection.close()
        raise
    return connection


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


class Client:
    """Reads on a thread. `seen` has every message taken so far, each with its time of arrival."""

    def __init__(self, path):
        self.socket = connect(path)
        self.inbox = queue.Queue()
        self.seen = []
        threading.Thread(target=self.read, daemon=True).start()
        self.hello = self.next()

    def read(self):
        try:
            for line in self.socket.makefile("rb"):
                if line.endswith(b"\n"):
                    self.inbox.put((time.monotonic(), line))
        except ConnectionResetError:
            pass
        self.inbox.put(None)

    def next(self):
        """None once the daemon has closed the connection."""
        item = self.inbox.get(timeout=PATIENCE_S)
        if item is None:
            self.inbox.put(None)
            return None
        message = json.loads(item[1].decode(), parse_constant=refuse_constant)
        self.seen.append({**message, "arrived_s": item[0]})
        return self.seen[-1]

    def wait(self, kind, where=lambda message: True, **fields):
        deadline = time.monotonic() + PATIENCE_S
        while (message := self.next()) and time.monotonic() < deadline:
            if {"type": kind, **fields}.items() <= message.items() and where(message):
                return message
        raise AssertionError(f"no {kind} with {fields}")

    def take(self, count, kind, **fields):
        return [self.wait(kind, **fields) for _ in range(count)]

    def drain(self):
        while self.next():
            pass

    def all(self, kind, **fields):
        return [m for m in self.seen if {"type": kind, **fields}.items() <= m.items()]

    def send(self, kind, **fields):
        self.socket.sendall(json.dumps({"type": kind, **fields}).encode() + b"\n")

    def ask(self, kind, **fields):
        self.send(kind, **fields)
        while (message := self.next())["type"] not in ("ok", "error"):
            pass
        return message

    def close(self):
        self.socket.shutdown(socket.SHUT_RDWR)
        self.socket.close()


class Daemon:
    """With `microphones`, those files are the ALSA devices vmic0, vmic1 and so on.

    `speakers` are vspk0, vspk1 and so on. Each is a dict of the options of `virtual_speaker`.
    """

    def __init__(self, folder, config, microphones=(), loop=True, env=(), alsa="", speakers=()):
        self.folder = Path(folder)
        self.state = self.folder / "state"
        self.socket = self.folder / "s"
        self.config = self.folder / "squeakd.ini"
        self.process = None
        self.skipped_ms = 0
        self.configure(config)
        self.set_faults()
        for number, options in enumerate(speakers):
            alsa += virtual_speaker(self.folder / f"vspk{number}", **options)
        self.env = {
            **os.environ,
            "LD_PRELOAD": str(BUILD / "tests/faults.so"),
            "SQUEAKD_FAULTS": str(self.folder / "faults"),
            **virtual_microphones(self.folder, microphones, loop, alsa),
            **dict(env),
        }

    def configure(self, config):
        http = "" if "[http]" in config else "[http]\nlisten = off\n"
        self.config.write_text(
            f"[daemon]\nsocket = {self.socket}\nstate_dir = {self.state}\n{http}{config}\n"
        )

    def set_faults(
        self, sync_delay_ms=0, disk_is_full=False, clock_offset_s=0, kill_at_write=0, nfs=False
    ):
        fd = os.open(self.folder / "faults", os.O_WRONLY | os.O_CREAT)
        faults = sync_delay_ms, disk_is_full, clock_offset_s, kill_at_write, nfs
        os.write(fd, struct.pack("5i", *faults))
        os.close(fd)

    def skip_time(self, ms):
        self.skipped_ms += ms
        with open(self.folder / "faults", "r+b") as file:
            os.pwrite(file.fileno(), struct.pack("i", self.skipped_ms), struct.calcsize("5i"))

    @contextmanager
    def hurried(self):
        """Makes the daemon's time pass up to six times as fast, in skips that a busy computer makes
        less often. It does not suit virtual microphones or speakers, which keep real time."""
        assert self.skipped_ms, "start the daemon with can_hurry"
        is_over = threading.Event()

        def keep_skipping():
            while not is_over.wait(0.02):
                self.skip_time(100)

        skipper = threading.Thread(target=keep_skipping)
        skipper.start()
        try:
            yield
        finally:
            is_over.set()
            skipper.join()

    def fault(self, name):
        """The file that, while it exists, gives a microphone a fault such as vmic0.unplug."""
        return self.folder / name

    def played(self, speaker="vspk0"):
        """Returns a speaker's frames, with a column for each channel, the time.monotonic() at
        which the first one sounded, and their rate. The silence at the end is left out."""
        origin_ns, rate_hz, channels = map(int, self.fault(f"{speaker}.origin").read_text().split())
        samples = np.fromfile(self.fault(f"{speaker}.raw"), "<i2")
        return samples.reshape(-1, channels) / np.float32(32768), origin_ns / 1e9, rate_hz

    def sounds(self, speaker="vspk0", gap_s=0.005):
        """Returns the time.monotonic() of each sound's first sample, and its frames."""
        frames, origin_s, rate_hz = self.played(speaker)
        loud = np.flatnonzero(frames.any(axis=1))
        runs = np.split(loud, np.flatnonzero(np.diff(loud) > gap_s * rate_hz) + 1)
        return [(origin_s + r[0] / rate_hz, frames[r[0] : r[-1] + 1]) for r in runs if len(r)]

    def start(self, prefix=(), can_hurry=False, **options):
        if can_hurry:
            self.skip_time(1)
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                [*prefix, SQUEAKD, "run", "--config", self.config],
                env=self.env,
                **{"stderr": log, **options},
            )
        until(self.is_listening)
        return self

    def is_listening(self):
        assert self.process.poll() is None, self.log()
        try:
            with connect(self.socket) as connection:
                return bool(connection.recv(1))
        except OSError:
            return False

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def subscribe(self, *topics, **fields):
        client = Client(self.socket)
        reply = client.ask("subscribe", **({"topics": topics} if topics else {}), **fields)
        assert reply["type"] == "ok", reply
        return client

    def ask(self, kind, **fields):
        with closing(Client(self.socket)) as client:
            return client.ask(kind, **fields)

    def command(self, *arguments, status=0):
        return squeakd(*arguments, "--config", self.config, status=status, env=self.env)

    def reload(self, config):
        self.configure(config)
        self.process.send_signal(signal.SIGHUP)

    def stop(self):
        if self.process and self.process.returncode is None:
            self.process.terminate()
            assert self.process.wait(PATIENCE_S) == 0, self.log()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def threads(self):
        return [
            (task.joinpath("comm").read_text().strip(), int(task.name))
            for task in Path(f"/proc/{self.process.pid}/task").iterdir()
        ]

    @contextmanager
    def frozen(self, name):
        """Stops the first thread of this name wherever it is."""
        seize, interrupt, detach, any_thread = 0x4206, 0x4207, 17, 0x40000000
        ptrace = ctypes.CDLL(None).ptrace
        thread = next(tid for found, tid in self.threads() if found == name)
        assert ptrace(seize, thread, None, None) == 0 and ptrace(interrupt, thread, None, None) == 0
        os.waitpid(thread, any_thread)
        try:
            yield
        finally:
            ptrace(detach, thread, None, None)

    def memory_mb(self, field):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def virtual_speaker(control, rate_hz=48000, channels=2, heard_by=()):
    """Returns ALSA's configuration for one. `heard_by` names microphones, such as vmic0."""
    control.touch()
    own = f'type virtualmic control "{control}" rate {rate_hz} channels {channels}'
    hearers = "".join(f'pcm.{microphone}.hears "{control}"\n' for microphone in heard_by)
    return f"\npcm.{control.name} {{ {own} }}\n{hearers}"


class SerialPort:
    """A pseudo-terminal behind the link `path`. `received` has (time.monotonic(), byte)."""

    def __init__(self, path):
        self.path = Path(path)
        self.received = []
        self.far_end, self.near_end = os.openpty()
        self.path.symlink_to(os.ttyname(self.near_end))
        self.is_plugged = True
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def read(self):
        while self.is_plugged:
            if select.select([self.far_end], [], [], 0.05)[0]:
                arrived_s = time.monotonic()
                self.received += [(arrived_s, byte) for byte in os.read(self.far_end, 4096)]

    def bytes(self):
        return bytes(byte for _, byte in self.received)

    def close(self):
        """Unplugs it."""
        self.is_plugged = False
        self.reader.join()
        self.path.unlink()
        os.close(self.near_end)
        os.close(self.far_end)


def virtual_microphones(folder, files, loop=True, alsa=""):
    """The environment that tools/virtual-mic makes, without its shell between test and daemon."""
    lines = [f'pcm_type.virtualmic.lib "{BUILD}/tests/virtual-mic.so"', alsa]
    for number, file in enumerate(files):
        (folder / f"vmic{number}").touch()
        lines.append(
            f'pcm.vmic{number} {{ type virtualmic file "{file}" control "{folder}/vmic{number}" '
            f'at_end {"loop" if loop else "silence"} }}'
        )
    lines.append("pcm.default { type plug slave.pcm vmic0 }")
    (folder / "alsa.conf").write_text("\n".join(lines))
    return {"ALSA_CONFIG_PATH": str(folder / "alsa.conf"), "JACK_NO_START_SERVER": "1"}


def blocks(text, language):
    """The fenced examples of a page of the docs."""
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def metrics(daemon):
    address = daemon.ask("status")["dashboard"].split("#")[0]
    token = (daemon.state / "dashboard.token").read_text()
    request = urllib.request.Request(
        f"{address}metrics", None, {"Authorization": f"Bearer {token}"}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return response.read().decode()


@contextmanager
def dashboard(folder, prefix=()):
    """A client of `squeakd dashboard`, which is then killed. It has the page's `link`."""
    command = [*prefix, SQUEAKD, "dashboard", folder, *settings(http__listen="127.0.0.1:0")]
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(command, stdout=subprocess.PIPE, env={"TMPDIR": scratch}) as process,
    ):
        try:
            link = process.stdout.readline().decode().strip()
            assert "http://" in link
            [path] = Path(scratch).glob("squeakd-*/squeakd.sock")
            client = Client(path)
            client.link, client.path, client.pid = link, path, process.pid
            yield client
        finally:
            process.kill()


def fetch(link, route):
    """Asks the dashboard at this link for a route, with its token, and returns the response."""
    address = urlsplit(link)
    connection = HTTPConnection(address.hostname, address.port, timeout=PATIENCE_S)
    token = address.fragment.removeprefix("token=")
    connection.request("GET", route, headers={"Authorization": f"Bearer {token}"})
    return connection.getresponse()


def correct(client, action, **fields):
    reply = client.ask("correct", action=action, **fields)
    assert reply["type"] == "ok", reply
    return reply["correction"]


def write_labels(audio_path, calls):
    """`calls` are (onset_s, offset_s, label)."""
    rows = "".join(f"{onset:.6f},{offset:.6f},{label}\n" for onset, offset, label in calls)
    Path(audio_path).with_suffix(".labels.csv").write_text("onset_s,offset_s,label\n" + rows)
