#!/usr/bin/env python3
"""Acts on a whistle as soon as it has risen by so many Hz, which no [trigger] can ask for.

Usage: trigger.py SOCKET CAGE RISE_HZ

Prefer a [trigger] where one will do: it is sooner, and has catch trials, limits and a log.
This needs the Python package squeakd.
"""

import math
import sys

import squeakd


def stimulate(call: int, at_ms: float) -> None:
    """Put your own here, such as a write to a serial port. It should return at once."""
    print(call, at_ms, flush=True)


def run(socket_path: str, cage: str, rise_hz: float) -> None:
    call, lowest_hz, has_fired = 0, math.inf, False
    for event in squeakd.connect(socket_path, ["sounding", "health"], [cage]):
        if event["type"] == "health":
            print(event, file=sys.stderr)
        if event["type"] != "sounding" or event["pitch_hz"] is None:
            continue
        if event["call"] != call:
            call, lowest_hz, has_fired = event["call"], math.inf, False
        lowest_hz = min(lowest_hz, event["pitch_hz"])
        if not has_fired and event["pitch_hz"] - lowest_hz >= rise_hz:
            has_fired = True
            stimulate(call, event["at_ms"])


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    run(sys.argv[1], sys.argv[2], float(sys.argv[3]))
