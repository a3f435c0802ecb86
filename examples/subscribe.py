#!/usr/bin/env python3
"""Prints every call, with none missed while it or the daemon was away.

Usage: subscribe.py SOCKET BOOKMARK_FILE

It needs the Python package squeakd.
"""

import json
import sys
from pathlib import Path

import squeakd


def follow(socket_path: str, bookmark: Path) -> None:
    place = json.loads(bookmark.read_text()) if bookmark.exists() else {"after": 0}
    calls = squeakd.connect(socket_path, ["call"], **place)
    for call in calls:
        print(call["seq"], call["cage"], call["time"], call["label"], flush=True)
        # It is noted afterwards, so that a crash here repeats this call and loses none.
        place = {"store": calls.store, "after": calls.seq}
        bookmark.with_suffix(".new").write_text(json.dumps(place))
        bookmark.with_suffix(".new").replace(bookmark)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    follow(sys.argv[1], Path(sys.argv[2]))
