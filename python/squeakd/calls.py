"""What can be read of any stored calls, whether a result's or a detector's."""

import ctypes
import threading
import weakref
from contextlib import contextmanager
from typing import Any, Callable, Iterator, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ._native import SqueakdError, checked, library, query

PATCH_SIDE = 64
CALLS_SQL = f"""SELECT {library.native_calls_columns().decode()}
    FROM labelled_calls AS calls JOIN recordings USING (recording) WHERE NOT rejected"""

# A column's type goes by its name, so that it is the same whatever the rows hold.
WHOLE = {"call", "calls", "channel", "recording", "rate_hz", "trial", "mark"}
WHOLE_OR_MISSING = {"label", "version", "best_channel"}
FLAGS = {"outlier", "harmonic", "clipped", "corrected", "cut_short", "rejected"}
TIMES = {"time", "guessed_time", "from_time", "to_time", "start_time"}
TEXTS = {"file", "name", "spread_name", "name_from", "dictionary", "cage", "jump_class", "shape"}
TEXTS |= {"rat_class", "preset", "metadata", "text", "clock", "start_from"}

Own = TypeVar("Own", bound="Calls")
Wanted: TypeAlias = pd.DataFrame | ArrayLike | None

# Text is `str` from pandas 3 on, and `object` before. pandas cannot infer it for an empty column.
TEXT_TYPE = pd.Series([""]).dtype


def typed(name: str, cells: NDArray[Any], index: pd.Index) -> Any:
    if name in TEXTS:
        texts = cells if cells.dtype == object else np.full(len(cells), None)
        return pd.Series(texts, index, TEXT_TYPE)
    if name in FLAGS:
        return cells == 1
    if name == "overlapped":  # The first release did not tell.
        return pd.arrays.BooleanArray(cells == 1, np.isnan(cells))
    if name not in WHOLE | WHOLE_OR_MISSING | TIMES:
        return cells
    is_missing = np.isnan(cells)
    scale = 1000 if name in TIMES else 1
    whole = np.rint(np.where(is_missing, 0, cells) * scale).astype(np.int64)
    if name in TIMES:
        times = np.where(is_missing, np.datetime64("NaT", "ms"), whole.astype("datetime64[ms]"))
        return pd.DatetimeIndex(times.astype("datetime64[ns]"), tz="UTC")
    return whole if name in WHOLE else pd.arrays.IntegerArray(whole, is_missing)


def frame_of(columns: dict[str, NDArray[Any]]) -> pd.DataFrame:
    # With one index for all columns, pandas has nothing to align.
    index = pd.RangeIndex(len(next(iter(columns.values()))))
    typed_columns = {name: typed(name, cells, index) for name, cells in columns.items()}
    return pd.DataFrame(typed_columns, index, copy=False)


class Contour(NamedTuple):
    """A call's pitch at even steps from its onset. It is NaN where there is none."""

    pitch_hz: NDArray[np.float32]
    step_ms: float


class Calls:
    """A store of calls. Any thread may use it.

    Methods that take `calls` give a row for each. They accept rows of the table `calls`, or the
    numbers in its column `call`. Without any, they give one for each row of that table.
    """

    def __init__(self, database: int, free: Callable[[int], None], owner: int) -> None:
        self._database = database
        self._lock = threading.RLock()
        self._close = weakref.finalize(self, free, owner)

    def close(self) -> None:
        """Frees it now, and not only when it is no longer used."""
        with self._lock:
            self._close()

    def __enter__(self: Own) -> Own:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _reading(self) -> Iterator[int]:
        with self._lock:
            if not self._close.alive:
                raise SqueakdError(f"this {type(self).__name__} has been closed")
            yield self._database

    def _table(self, sql: str, value: object = None) -> pd.DataFrame:
        with self._reading() as database:
            return frame_of(query(database, sql, value))

    @property
    def calls(self) -> pd.DataFrame:
        raise NotImplementedError

    def _numbers(self, calls: Wanted) -> NDArray[np.int64]:
        calls = self.calls if calls is None else calls
        has_rows = isinstance(calls, pd.DataFrame | pd.Series) and "call" in calls
        numbers = np.atleast_1d(getattr(calls, "call") if has_rows else calls)
        is_whole = numbers.ndim == 1 and (not numbers.size or numbers.dtype.kind in "iu")
        # A table's index counts its rows, and would pick other calls.
        if not is_whole or (isinstance(calls, pd.Index) and calls.name != "call"):
            raise TypeError(
                "calls must be rows of the table of calls, or numbers of its column call"
            )
        return np.ascontiguousarray(numbers, np.int64)

    def patches(self, calls: Wanted = None) -> NDArray[np.uint8]:
        """Returns small spectrograms as [call, frequency, time], in dB above the background."""
        numbers = self._numbers(calls)
        cells = np.empty((len(numbers), PATCH_SIDE, PATCH_SIDE), np.uint8)
        with self._reading() as database:
            addresses = numbers.ctypes.data, len(numbers), cells.ctypes.data
            checked(library.native_patches, database, *addresses)
        return cells.transpose(0, 2, 1)

    def embedding(self, calls: Wanted = None) -> NDArray[np.float32]:
        """Returns the vectors by which the dictionary compares calls. Alike ones lie close."""
        numbers = self._numbers(calls)
        presets = self._table(
            """SELECT DISTINCT preset FROM json_each(?) CROSS JOIN calls ON call = value
               JOIN recordings USING (recording)""",
            numbers.tolist(),
        )["preset"]
        if len(presets) > 1:
            raise ValueError(f"calls must be of one preset, and not of {' and '.join(presets)}")
        preset = "".join(presets).encode()
        vectors = np.empty((len(numbers), library.native_embedding_size(preset)), np.float32)
        with self._reading() as database:
            addresses = numbers.ctypes.data, len(numbers), vectors.ctypes.data
            checked(library.native_embedding, database, preset, *addresses)
        return vectors

    def contours(self, calls: Wanted = None) -> list[Contour]:
        """Returns each call's pitch through time."""
        numbers = self._numbers(calls)
        steps_ms, lengths = np.empty(len(numbers)), np.empty(len(numbers), np.int64)
        with self._reading() as database:
            addresses = numbers.ctypes.data, len(numbers), steps_ms.ctypes.data, lengths.ctypes.data
            found = checked(library.native_contours, database, *addresses)
        points = np.empty(lengths.sum(), np.float32)
        ctypes.memmove(points.ctypes.data, found, points.nbytes)
        library.native_free(found)
        return list(map(Contour, np.split(points, np.cumsum(lengths)[:-1]), steps_ms.tolist()))
