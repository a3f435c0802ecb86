"""How fast a hub takes the backlog of three hosts. They and the broker share the machine."""

import time
from contextlib import ExitStack

from broker import Broker
from harness import Daemon, sql, until

CALLS_PER_HOST = 30000
CAGE = """
    [cage a]
    simulate = {}
    rate_hz = 176400
    [simulator]
    speed = max
    vocal_share = 0.4
    [audio]
    clips = no
    [map]
    enabled = no
    [dictionary]
    enabled = no
    """


def hub(folder, recordings):
    with ExitStack() as stack:

        def make(name, config):
            (folder / name).mkdir()
            daemon = Daemon(folder / name, f"[daemon]\nhost = {name}\n{config}").start()
            stack.callback(daemon.kill)
            return daemon

        broker = Broker(folder)
        stack.callback(broker.kill)
        broker.start()
        hosts = {f"h{seed}": make(f"h{seed}", CAGE.format(seed)) for seed in (1, 2, 3)}
        for name, host in hosts.items():
            until(lambda: host.ask("status")["last_seq"] > CALLS_PER_HOST or time.sleep(1), 600)
            host.stop()
            host.configure(
                f"[daemon]\nhost = {name}\n{broker.section('hub')}[cage b]\npipe = {folder}/none"
            )
        total = sum(sql(host.state, "SELECT count(*) FROM calls")[0][0] for host in hosts.values())

        daemon = make("hub", broker.section("hub"))
        began_s = time.monotonic()
        for host in hosts.values():
            host.start()
        until(
            lambda: sql(daemon.state, "SELECT count(*) FROM calls")[0][0] >= total
            or time.sleep(0.2),
            600,
        )
        taken_s = time.monotonic() - began_s
        counts = "SELECT count(*), count(DISTINCT cage || onset_s), count(version) FROM calls"
        [(held, distinct, labelled)] = sql(daemon.state, counts)
        print(
            f"{total / taken_s:.0f} calls a second; it holds {held} of {total}, "
            f"{distinct} distinct, {labelled} labelled; peak {daemon.memory_mb('VmHWM'):.0f} MB"
        )
