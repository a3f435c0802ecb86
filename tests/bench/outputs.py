"""The delay from a firing to a virtual speaker or a pseudo-terminal, and an idle output's cost."""

import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
from harness import Daemon, SerialPort, until
from output_driver import OutputDriver

N_FIRINGS = 300
IDLE_S = 3


def cpu_s(process):
    tasks = Path(f"/proc/{process.pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def measure(title, rig, keys, starts_s):
    with closing(OutputDriver(rig)) as driver:
        assert driver.apply(f"[output o]\n{keys}\nduration_ms = 2\nmax_per_minute = 9999") == "ok"
        driver.ask("take o")
        until(driver.is_well)
        before_s = cpu_s(driver.process)
        time.sleep(IDLE_S)
        idle = (cpu_s(driver.process) - before_s) / IDLE_S
        firings = []
        for pause_s in np.random.default_rng(1).uniform(0.015, 0.02, N_FIRINGS):
            firings.append(driver.fire())
            time.sleep(pause_s)
    heard_s, told_ms = np.array([f[1:] for f in firings if f.delivery == "delivered"]).T
    began_s = np.array(starts_s())
    delays_ms = 1e3 * (began_s[np.searchsorted(began_s, heard_s)] - heard_s)
    print(
        f"{title}: median {np.median(delays_ms):.2f} ms, 99% {np.percentile(delays_ms, 99):.2f} ms,"
        f" less the reported delay {np.median(delays_ms - told_ms):.2f} ms;"
        f" {dict(Counter(f.delivery for f in firings))}; idle {idle:.1%} of a core"
    )


def outputs(scratch, recordings):
    for rate_hz, buffer_ms in (48000, 0.5), (48000, 1), (48000, 2), (250000, 1), (250000, 2):
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            rig = Daemon(folder, "", speakers=[{"rate_hz": rate_hz}])
            keys = f"device = vspk0\nsound = pulse\nrate_hz = {rate_hz}\nbuffer_ms = {buffer_ms}"
            title = f"{rate_hz} Hz, buffer_ms = {buffer_ms}"
            measure(title, rig, keys, lambda: [start_s for start_s, _ in rig.sounds()])
    with closing(SerialPort(scratch / "tty")) as port:
        keys = f"port = {port.path}\nbyte = 1"
        measure("a byte", Daemon(scratch, ""), keys, lambda: [at_s for at_s, _ in port.received])
