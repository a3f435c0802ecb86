#!/usr/bin/env python3
"""Runs your command when a cage becomes unwell or the daemon is gone, and when that is over.

Usage: alarm.py SOCKET PATIENCE_S COMMAND [ARGUMENT...]

The command reads the news on its standard input, as in: mail -s squeakd me@example.org
A trouble must last PATIENCE_S seconds first. If the command fails, it is run again.
"""

import json
import socket
import subprocess
import sys
import time


def find_troubles(socket_path: str) -> dict[str, str]:
    """What is wrong, by who has it. It asks each time, so a daemon that hangs is noticed too."""
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(10)
            connection.connect(socket_path)
            connection.sendall(b'{"type":"status"}\n')
            with connection.makefile("rb") as lines:
                lines.readline()  # its hello
                cages = json.loads(lines.readline())["cages"]
    except (OSError, ValueError, KeyError):
        return {"squeakd": "is not running, or does not answer."}
    return {
        f"cage {cage['cage']}": f"is {cage['state']}. {cage['advice']}"
        for cage in cages
        if cage["state"] != "ok"
    }


def watch(socket_path: str, patience_s: float, command: list[str]) -> None:
    since_s: dict[str, float] = {}
    told: set[str] = set()
    while True:
        troubles, now_s = find_troubles(socket_path), time.monotonic()
        since_s = {who: since_s.get(who, now_s) for who in troubles}
        new = {who for who in troubles if now_s - since_s[who] >= patience_s} - told
        # Without the daemon, nothing is known of its cages.
        over = set() if "squeakd" in troubles else told - set(troubles)
        news = "".join(
            f"{who} {troubles.get(who, 'is well again.')}\n" for who in sorted(new | over)
        )
        if news and subprocess.run(command, input=news, text=True).returncode == 0:
            told = (told | new) - over
        time.sleep(max(0.1, patience_s / 4))


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    watch(sys.argv[1], float(sys.argv[2]), sys.argv[3:])
