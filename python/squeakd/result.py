"""Reads the output of `analyze` or `merge`, or a daemon's state folder."""

import ctypes
import io
import json
import os
import re
import wave
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import pairwise, repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._native import TAKE_CLIP, PathLike, checked, library, query
from .calls import CALLS_SQL, Calls, Wanted, frame_of

MIN_CALLS_PER_THREAD = 20000
MAX_THREADS = 8
# A key has one name in all the tables, so those of the calls are avoided in each.
TAKEN = set(re.findall(r"\w+", library.native_calls_columns().decode())) - {"source", "calls", "AS"}
# Copying a file changes its time, so a start that is taken from that is not given as known.
KNOWN = "iif(start_from = 'modified', NULL, {0}) AS {0}".format


class Clip(NamedTuple):
    """A call's sound with its margins, where full scale is 1."""

    samples: NDArray[np.float32]
    rate_hz: int


def read_clip(wav: bytes) -> Clip:
    with wave.open(io.BytesIO(wav)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
        return Clip(samples.astype(np.float32) / 32768, file.getframerate())


def with_keys(table: pd.DataFrame, metadata: pd.Series, rows: Any = slice(None)) -> pd.DataFrame:
    """Adds a column for each key of the JSON objects, of which `rows` picks one for each row."""
    keys = pd.DataFrame([json.loads(text) for text in metadata], dtype=object)
    for key in keys:
        name = f"my_{key}" if (key in table or key in TAKEN) and key != "cage" else key
        if name not in table:
            table[name] = keys[key].to_numpy()[rows]
    return table


class Result(Calls):
    """Each table is read when it is first used, and then kept. Times are in UTC."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).absolute()
        database = checked(library.native_open, os.fsencode(self.folder))
        super().__init__(database, library.native_close, database)

    def __repr__(self) -> str:
        return f"squeakd.open({str(self.folder)!r})"

    def _with_recordings_keys(self, table: pd.DataFrame) -> pd.DataFrame:
        known = self._table("SELECT recording, metadata FROM recordings ORDER BY 1")
        rows = np.searchsorted(known["recording"].to_numpy(), table["recording"].to_numpy())
        return with_keys(table, known["metadata"], rows)

    def _read_calls(self, database: int) -> dict[str, NDArray[Any]]:
        """Reads ranges of calls side by side, since SQLite runs a query on one core."""
        [last] = query(database, "SELECT coalesce(max(call), 0) AS last FROM calls")["last"]
        n_threads = min(library.native_cores(), MAX_THREADS, int(last) // MIN_CALLS_PER_THREAD)
        folder = os.fsencode(self.folder)
        opened = (library.native_reopen(database, folder) for _ in range(n_threads - 1))
        others = [other for other in opened if other]
        edges = np.linspace(0, last, len(others) + 2).astype(int).tolist()
        sql = f"{CALLS_SQL} AND call > ?1 ->> 0 AND call <= ?1 ->> 1"
        try:
            with ThreadPoolExecutor(1 + len(others)) as threads:
                parts = list(threads.map(query, [database, *others], repeat(sql), pairwise(edges)))
        finally:
            for other in others:
                library.native_close(other)
        return {name: join([part.pop(name) for part in parts]) for name in list(parts[0])}

    @cached_property
    def calls(self) -> pd.DataFrame:
        """The rows of calls.csv, with the keys of each call's file."""
        with self._reading() as database:
            columns = self._read_calls(database)
        order = np.lexsort((columns["onset_s"], columns["recording"]))
        if (np.diff(order) < 0).any():
            for name, cells in columns.items():
                columns[name] = cells[order]
        return self._with_recordings_keys(frame_of(columns))

    @cached_property
    def recordings(self) -> pd.DataFrame:
        """Each channel of a file, or opening of a microphone."""
        sql = f"""SELECT recording, source AS file, channel, cage, preset, rate_hz, length_s,
                      {KNOWN("start_time")}, dictionary FROM recordings ORDER BY 1"""
        return self._with_recordings_keys(self._table(sql))

    @cached_property
    def listened(self) -> pd.DataFrame:
        """The stretches in which a call would have been heard. Divide counts by `listened_s`."""
        sql = f"""SELECT recording, source AS file, channel, cage, from_s, to_s,
                      to_s - from_s AS listened_s, {KNOWN("from_time")}, {KNOWN("to_time")}
                  FROM listening JOIN recordings USING (recording) WHERE to_s > from_s
                  ORDER BY recording, from_s"""
        return self._with_recordings_keys(self._table(sql))

    @cached_property
    def trials(self) -> pd.DataFrame:
        """The trials, with their keys. One that is still running has no `to_time`."""
        sql = "SELECT trial, cage, name, from_time, to_time, metadata FROM trials ORDER BY 1"
        table = self._table(sql)
        return with_keys(table, table.pop("metadata"))

    @cached_property
    def marks(self) -> pd.DataFrame:
        """The notes and imported events. An imported one has its `at_s` in a recording too."""
        return self._table(
            f"""SELECT mark, marks.cage, text, {KNOWN("time")}, source AS file, at_s
                FROM marks LEFT JOIN recordings USING (recording) ORDER BY marks.time"""
        )

    @cached_property
    def types(self) -> pd.DataFrame:
        """Each type that has calls, with its name and how many of them count."""
        return self._table(
            """SELECT dictionary, label, types.name, calls, types.rejected FROM (
                   SELECT dictionary, label, sum(NOT rejected) AS calls FROM labelled_calls
                   WHERE label NOT NULL GROUP BY 1, 2)
               LEFT JOIN types USING (dictionary, label) ORDER BY 1, 2"""
        )

    def audio(self, calls: Wanted = None) -> list[Clip | None]:
        """Returns each call's stored clip, or one that is cut from its file, or else None."""
        numbers = self._numbers(calls)
        wavs: list[bytes] = []
        take = TAKE_CLIP(lambda wav, size: wavs.append(ctypes.string_at(wav, size) if wav else b""))
        with self._reading() as database:
            arguments = os.fsencode(self.folder), numbers.ctypes.data, len(numbers), take
            checked(library.native_clips, database, *arguments)
        return [read_clip(wav) if wav else None for wav in wavs]

    def to_nwb(self, path: PathLike, recording: int | None = None, **keys: str) -> None:
        """Writes a recording as a new NWB file. `keys` add to those of its sheet."""
        from . import nwb

        nwb.write(self, path, recording, keys)


def join(parts: list[NDArray[Any]]) -> NDArray[Any]:
    """A part in which a column of texts is all null has it as NaNs."""
    if any(part.dtype == object for part in parts):
        parts = [part if part.dtype == object else np.full(len(part), None) for part in parts]
    return np.concatenate(parts)


def open(folder: PathLike) -> Result:
    """Opens a result or a state folder of any release, and changes nothing in it."""
    return Result(folder)
