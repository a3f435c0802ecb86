#!/usr/bin/env python3
"""Prints every call, with none missed while it or the daemon was away.

Usage: subscribe.py SOCKET BOOKMARK_FILE
"""

import json
import socket
import sys
import time
from pathlib import Path


def follow(socket_path: str, bookmark: Path) -> None:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(socket_path)
        # A daemon that is killed may leave half a line.
        for event in (json.loads(line) for line in connection.makefile("rb") if line[-1:] == b"\n"):
            if event["type"] == "hello":
                store = event["store"]
                known = json.loads(bookmark.read_text()) if bookmark.exists() else {}
                request = {"type": "subscribe", "topics": ["call"], "after": known.get(store, 0)}
                connection.sendall(json.dumps(request).encode() + b"\n")
            elif event["type"] == "error":
                print(event["message"], file=sys.stderr)
                return
            elif "seq" in event:  # one without is not saved yet, and will come again
                print(event["seq"], event["cage"], event["time"], event["label"], flush=True)
                # Noted afterwards, so that a crash here repeats this call and loses none.
                bookmark.with_suffix(".new").write_text(json.dumps({store: event["seq"]}))
                bookmark.with_suffix(".new").replace(bookmark)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    while True:
        try:
            follow(sys.argv[1], Path(sys.argv[2]))
        except (ConnectionRefusedError, ConnectionResetError, FileNotFoundError) as error:
            print(f"waiting for the daemon: {error}", file=sys.stderr)
        time.sleep(1)
