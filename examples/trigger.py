#!/usr/bin/env python3
"""Triggers a stimulus as a call begins, and then rests for the refractory time.

Usage: trigger.py SOCKET CAGE REFRACTORY_S
"""

import json
import math
import socket
import sys
import time


def stimulate(call: int, now_s: float) -> None:
    """Put your own here, such as a write to a serial port. It should return at once."""
    print(call, now_s, flush=True)


def run(socket_path: str, cage: str, refractory_s: float) -> None:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(socket_path)
        request = {"type": "subscribe", "topics": ["onset", "health"], "cages": [cage]}
        connection.sendall(json.dumps(request).encode() + b"\n")
        last_s = -math.inf
        for event in map(json.loads, connection.makefile("rb")):
            now_s = time.monotonic()
            if event["type"] == "onset" and now_s - last_s >= refractory_s:
                last_s = now_s
                stimulate(event["call"], now_s)
            elif event["type"] in ("retract", "health", "error"):
                print(event, file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    run(sys.argv[1], sys.argv[2], float(sys.argv[3]))
    sys.exit("the daemon has stopped")
