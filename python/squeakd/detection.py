"""Finds and measures the calls in an array, or in a stream of them."""

import ctypes
import json
import numbers
from pathlib import Path
from typing import Any, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ._native import FinderOptions, PathLike, argument_error, checked, library, query, text_list
from .calls import CALLS_SQL, Calls, frame_of

MAX_CHANNELS = 64
# A stream cannot be looked over beforehand. Floats as large as this must be unscaled integers.
MAX_SAMPLE = 8
# These are the types that libsndfile reads as they are, with its number for each.
ENCODINGS = {np.dtype(name): code for name, code in dict(i2=2, i4=4, f4=6, f8=7).items()}
# These columns of a result say nothing without a file or a dictionary.
LEFT_OUT = """file cage recording time guessed_time label name spread_name name_from similarity
    outlier dictionary version corrected cut_short""".split()


def as_frames(samples: ArrayLike, n_channels: int | None = None) -> NDArray[Any]:
    """Returns a row for each frame. Without `n_channels`, the longer side is taken for time."""
    try:
        array = np.asarray(samples)
    except ValueError as error:
        raise ValueError(f"samples must be an array of numbers: {error}") from None
    if array.dtype.kind not in "iuf":
        raise TypeError(f"samples must be real numbers, and not {array.dtype}")
    if array.ndim not in (1, 2):
        raise ValueError(f"samples must have 1 or 2 dimensions, and not {array.ndim}")
    frames = array[:, None] if array.ndim == 1 else array
    n_rows, n_columns = frames.shape
    if n_channels not in (None, n_columns) or (not n_channels and 0 < n_rows < n_columns):
        frames = frames.T
    if (
        frames.shape[1] != (n_channels or frames.shape[1])
        or not 0 < frames.shape[1] <= MAX_CHANNELS
    ):
        wanted = n_channels or f"1 to {MAX_CHANNELS}"
        raise ValueError(f"samples must have {wanted} channels, but has the shape {array.shape}")
    return frames


def as_floats(frames: NDArray[Any]) -> NDArray[np.float32]:
    """Scales whole numbers of up to 32 bits. Wider ones have no full scale of their own."""
    if frames.dtype.kind == "f" or frames.dtype.itemsize > 4:
        return np.ascontiguousarray(frames, np.float32)
    floats = np.array(frames, np.float32, order="C")
    floats *= 2.0 ** (1 - 8 * frames.dtype.itemsize)
    floats -= frames.dtype.kind == "u"
    return floats


def settings_of_model(text: bytes) -> dict[str, Any]:
    """A model works only with the preset and settings that it was trained with."""
    try:
        model = json.loads(text)
        detection = {key: value for key, value in model["detection"].items() if value}
        return {"preset": model["preset"], **detection}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ValueError("model must be a file from squeakd train") from None


class Detector(Calls):
    """Finds calls in audio that comes block by block. The blocks' lengths change nothing.

    `animals` has a number from 1 for each channel, or 0 to leave it out. Channels with the same
    number hear one animal. The other arguments are those of `detect`.
    """

    def __init__(
        self,
        rate_hz: float,
        preset: str | None = None,
        *,
        animals: Sequence[int] | None = (1,),
        model: PathLike | None = None,
        _whole: NDArray[Any] | None = None,
        **settings: float,
    ) -> None:
        if isinstance(rate_hz, bool) or not isinstance(rate_hz, numbers.Real):
            raise TypeError(f"rate_hz must be a number, and not {rate_hz!r}")
        if not 0 <= rate_hz < 2**31:
            raise ValueError(f"rate_hz must be a sample rate in Hz, and not {rate_hz}")
        if not isinstance(preset, str | None):
            raise TypeError(f"preset must be a name such as 'mouse', and not {preset!r}")
        options = FinderOptions(rate_hz=round(rate_hz), n_channels=1)
        options.model = None if model is None else Path(model).read_bytes()
        chosen = {**({} if model is None else settings_of_model(options.model)), **settings}
        usual_preset = chosen.pop("preset", "mouse")
        options.preset = (usual_preset if preset is None else preset).encode()
        options.settings = text_list(f"{key}={value}" for key, value in chosen.items())
        if animals is not None:
            if not len(animals) or not all(isinstance(n, numbers.Integral) for n in animals):
                raise TypeError("animals must be a list with a whole number for each channel")
            options.cages = (ctypes.c_int * len(animals))(*animals)
            options.n_channels = len(animals)
        if _whole is not None:
            options.samples, options.bytes = _whole.ctypes.data, _whole.nbytes
            options.encoding, options.n_channels = ENCODINGS[_whole.dtype], _whole.shape[1]
        self._finder: int = checked(
            library.native_finder_create, ctypes.byref(options), raises=argument_error
        )
        super().__init__(
            library.native_finder_database(self._finder),
            library.native_finder_destroy,
            self._finder,
        )
        self._n_channels: int = options.n_channels
        self._n_given: int = 0
        self._no_calls: pd.DataFrame | None = None

    def _calls_after(self, n_calls: int) -> pd.DataFrame:
        # The plus makes SQLite search by seq, and so pass over the earlier calls.
        sql = f"{CALLS_SQL} AND seq > CAST(? AS INTEGER) ORDER BY +recording, onset_s, call"
        with self._reading() as database:
            columns = query(database, sql, n_calls)
        return frame_of({name: columns[name] for name in columns if name not in LEFT_OUT})

    def _take_new_calls(self, n_found: int) -> pd.DataFrame:
        if n_found == self._n_given and self._no_calls is not None:
            return self._no_calls.copy(deep=False)
        calls = self._calls_after(self._n_given)
        self._n_given = n_found
        self._no_calls = calls.iloc[:0].copy() if self._no_calls is None else self._no_calls
        return calls

    def push(self, samples: ArrayLike) -> pd.DataFrame:
        """Takes the next block, and returns the calls that are now known to have ended."""
        frames = as_floats(as_frames(samples, self._n_channels))
        if max(frames.max(initial=0), -frames.min(initial=0)) >= MAX_SAMPLE:
            raise ValueError("samples must be int16, int32, or floats whose full scale is 1")
        with self._reading():
            n_found = library.native_finder_push(self._finder, frames.ctypes.data, len(frames))
            if n_found == -3:
                raise ValueError("samples cannot be pushed after finish()")
            if n_found < 0:
                raise ValueError("samples must be finite, but has a NaN")
            return self._take_new_calls(n_found)

    def finish(self) -> pd.DataFrame:
        """Says that the audio has ended, and returns the last calls."""
        with self._reading():
            n_found = library.native_finder_finish(self._finder)
            return self._take_new_calls(max(n_found, self._n_given))

    @property
    def calls(self) -> pd.DataFrame:
        """All the calls so far, but for those that have turned out to be interference or masked."""
        return self._calls_after(0)

    @property
    def listened(self) -> pd.DataFrame:
        """The stretches in which a call would have been heard. Divide counts by `listened_s`."""
        return self._table(
            """SELECT channel, from_s, to_s, to_s - from_s AS listened_s
               FROM listening JOIN recordings USING (recording) WHERE to_s > from_s ORDER BY 1, 2"""
        )


def detect(
    samples: ArrayLike,
    rate_hz: float,
    preset: str | None = None,
    *,
    animals: Sequence[int] | None = None,
    model: PathLike | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Returns the calls that `squeakd analyze` finds in this audio, with their measures.

    `samples` has one dimension, or two with the channels on the shorter. `preset` is "mouse" (the
    default), "mouse-pup", "rat" or "finch". `model` is a file from `squeakd train`. `settings` are
    those of [detection], such as low_hz=40000. For `animals`, see `Detector`.

    The table's attrs["listened_s"] has, for each channel, the time in which calls could be heard.
    """
    frames = as_frames(samples)
    if animals is not None and np.size(animals) != frames.shape[1]:
        raise ValueError(f"animals must have a number for each of the {frames.shape[1]} channels")
    frames = np.ascontiguousarray(frames) if frames.dtype in ENCODINGS else as_floats(frames)
    if frames.dtype.kind == "f" and not np.isfinite(np.einsum("ij->", frames)):
        raise ValueError("samples must be finite, but has a NaN or an infinity")
    with Detector(rate_hz, preset, animals=animals, model=model, _whole=frames, **settings) as own:
        while library.native_finder_advance(own._finder):
            continue
        calls = own.finish().drop(columns="call")
        listened = own.listened
    calls.attrs["listened_s"] = listened.groupby("channel")["listened_s"].sum().to_dict()
    return calls
