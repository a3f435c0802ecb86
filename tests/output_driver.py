"""Talks to tools/drive_outputs.c, which works outputs as a daemon's cages do."""

import subprocess
from collections import namedtuple

from harness import BUILD, PATIENCE_S

Firing = namedtuple("Firing", "delivery heard_s delay_ms")


class OutputDriver:
    """`rig` is a Daemon that is not started, and gives the configuration and the devices."""

    def __init__(self, rig, pretended=False):
        self.rig = rig
        self.process = subprocess.Popen(
            [BUILD / "tests/drive-outputs", *(["pretend"] if pretended else [])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=rig.env,
        )

    def ask(self, line):
        print(line, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().strip()

    def apply(self, config):
        self.rig.configure(config)
        return self.ask(f"apply {self.rig.config}")

    def is_well(self):
        return self.ask("well") == "ok"

    def fire(self, age_s=0):
        delivery, *numbers = self.ask(f"fire {age_s}").split()
        return Firing(delivery, *map(float, numbers))

    def close(self):
        if self.process.returncode is None:
            self.process.communicate(timeout=PATIENCE_S)
            assert self.process.returncode == 0
