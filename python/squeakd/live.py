"""Follows a running daemon over its socket; see protocol.md in the manual."""

import ctypes
import json
import logging
import os
import socket
import time
from typing import Any, Iterator, Sequence

from ._native import PathLike, SqueakdError, checked, library

Event = dict[str, Any]
RETRY_S = 0.5
ANSWER_S = 10
# The daemon closes the connection with these, through no fault of the subscription.
PASSING_ERRORS = {"too_slow", "too_many_clients", "cancelled"}

log = logging.getLogger("squeakd")


def configured_socket(config: PathLike | None) -> str:
    found = checked(library.native_socket_path, None if config is None else os.fsencode(config))
    path = os.fsdecode(ctypes.string_at(found))
    library.native_free(found)
    return path


class Link:
    """One connection, which has read the daemon's hello."""

    def __init__(self, path: str) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.lines = self.socket.makefile("rb")
        try:
            self.socket.settimeout(ANSWER_S)
            self.socket.connect(path)
            self.store: str = self.read()["store"]
        except OSError as error:
            self.close()
            cause = error.strerror or error
            raise ConnectionError(f"no daemon answers at {path}: {cause}") from None

    def read(self) -> Event:
        line = self.lines.readline()
        if not line.endswith(b"\n"):  # A daemon that is killed may leave half a line.
            raise ConnectionError("the daemon has closed the connection")
        message: Event = json.loads(line)
        if message["type"] == "error":
            is_passing = message["code"] in PASSING_ERRORS
            raise (ConnectionError if is_passing else SqueakdError)(message["message"])
        return message

    def send(self, request: Event) -> None:
        self.socket.sendall(json.dumps(request).encode() + b"\n")

    def close(self) -> None:
        self.lines.close()
        self.socket.close()


class Connection:
    """Iterate over it for the events. `store` and `seq` say how far it has got."""

    def __init__(self, path: str, request: Event, after: int | None, store: str | None) -> None:
        self.path = path
        self._request = request
        self._link: Link | None = None
        self._is_closed = False
        status = self.ask("status")
        self.store: str = store or status["store"]
        self.seq: int = status["last_seq"] if after is None else after
        self._subscribe(resumes=after is not None)

    def ask(self, kind: str, /, **fields: Any) -> Event:
        """Sends a request, such as ask("mark", cage="a1", text="door"), and returns its reply."""
        link = Link(self.path)
        try:
            link.socket.settimeout(ANSWER_S if kind == "status" else None)
            link.send({"type": kind, **fields})
            while (reply := link.read())["type"] != "ok":
                continue
            return reply
        finally:
            link.close()

    def _subscribe(self, resumes: bool = True) -> Link:
        link = Link(self.path)
        if link.store != self.store:
            log.warning("the daemon has another store, which is followed from its start")
            self.store, self.seq, resumes = link.store, 0, True
        try:
            link.send({**self._request, "after": self.seq} if resumes else self._request)
            link.read()
        except (OSError, SqueakdError):
            link.close()
            raise
        link.socket.settimeout(None)
        self._link = link
        return link

    def __iter__(self) -> Iterator[Event]:
        return self

    def __next__(self) -> Event:
        has_warned = False
        while not self._is_closed:
            try:
                event = (self._link or self._subscribe()).read()
            except OSError as error:
                self._hang_up()
                if not has_warned:
                    log.warning("%s; waiting for it", error)
                has_warned = True
                time.sleep(RETRY_S)
                continue
            # An event that is not saved yet comes again with its seq.
            if event.get("saved") is not False:
                self.seq = max(self.seq, event.get("seq", 0))
                return event
        raise StopIteration

    def _hang_up(self) -> None:
        if self._link:
            self._link.close()
        self._link = None

    def close(self) -> None:
        self._is_closed = True
        self._hang_up()

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def connect(
    socket: PathLike | None = None,
    topics: Sequence[str] | None = None,
    cages: Sequence[str] | None = None,
    *,
    after: int | None = None,
    store: str | None = None,
    config: PathLike | None = None,
) -> Connection:
    """Returns the daemon's events from now on, each as a dict.

    If the daemon restarts or the reader falls behind, it reconnects by itself, and no stored event
    is missed or repeated. `after` first replays those past that seq. With `store` too, it does so
    only if that is still the daemon's store, and otherwise replays all. Without `socket`, it looks
    in `config` or the usual configuration. It raises ConnectionError if no daemon answers at first.
    """
    request: Event = {"type": "subscribe"}
    for key, names in {"topics": topics, "cages": cages}.items():
        if names is not None:
            request[key] = [names] if isinstance(names, str) else list(names)
    path = configured_socket(config) if socket is None else os.fspath(socket)
    return Connection(path, request, after, store)
