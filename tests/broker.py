"""Debian's mosquitto on loopback, and a client that watches it."""

import json
import shutil
import socket
import subprocess
import threading

from harness import PATIENCE_S, until
from paho.mqtt import client as mqtt


class Broker:
    """It keeps nothing on disk, so a kill loses all that it has acknowledged."""

    def __init__(self, folder, options="allow_anonymous true"):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.folder = folder
        self.process = None
        self.configure(options)

    def configure(self, options):
        # Only root would change to another user, who could not read the folder.
        text = f"user root\nlistener {self.port} 127.0.0.1\n{options}\n"
        (self.folder / "mosquitto.conf").write_text(text)

    def start(self):
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        with open(self.folder / "mosquitto.log", "w") as log:
            self.process = subprocess.Popen(
                [program, "-c", self.folder / "mosquitto.conf"], stderr=log
            )
        until(lambda: " running" in (self.folder / "mosquitto.log").read_text())
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def section(self, hub=None):
        return (
            f"[mqtt]\nbroker = 127.0.0.1\nport = {self.port}\ntls = no\n"
            + f"hub = {hub}\n" * bool(hub)
        )


class Watcher:
    """`seen` has each message as JSON, with its `topic` and whether it was `retained`."""

    def __init__(self, broker, topic="squeakd/#"):
        self.seen = []
        subscribed = threading.Event()
        self.client = mqtt.Client()
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.on_message = self.note
        self.client.connect("127.0.0.1", broker.port)
        self.client.subscribe(topic, 1)
        self.client.loop_start()
        assert subscribed.wait(PATIENCE_S)

    def note(self, client, user, message):
        self.seen.append(
            {**json.loads(message.payload), "topic": message.topic, "retained": message.retain}
        )

    def all(self, topic, **fields):
        wanted = {"topic": f"squeakd/{topic}", **fields}
        return [message for message in list(self.seen) if wanted.items() <= message.items()]

    def wait(self, topic, **fields):
        return until(lambda: self.all(topic, **fields))[-1]

    def publish(self, topic, message):
        payload = message if isinstance(message, bytes) else json.dumps(message)
        self.client.publish(f"squeakd/{topic}", payload, 1).wait_for_publish(PATIENCE_S)

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()
