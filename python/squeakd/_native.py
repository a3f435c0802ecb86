"""Loads the C half of the package, which native/native.h describes."""

import ctypes
import functools
import itertools
import json
import os
import re
from ctypes import c_bool, c_char_p, c_int, c_int64, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any, Callable, Iterable

import numpy as np
from numpy.typing import NDArray

ERROR_BYTES = 768
TAKE_CLIP = ctypes.CFUNCTYPE(None, c_void_p, c_size_t)
PathLike = str | os.PathLike[str]


class SqueakdError(Exception):
    """squeakd could not read a store, or the daemon refused a request."""


# The library's messages use the configuration's words, and these put the arguments' in their place.
REWORDINGS = {
    r"^--set \S+: \[\w+\]: ": "",
    r"^lambda ": "penalty ",
    r"^window_slices ": "window ",
    r"^(the band of .* sample rate)": r"rate_hz: \1",
    r"^(?:the )?cage ": "animals: the animal ",
}


def argument_error(message: str) -> ValueError:
    for pattern, replacement in REWORDINGS.items():
        message = re.sub(pattern, replacement, message)
    return ValueError(message)


class FinderOptions(ctypes.Structure):
    _fields_ = [
        ("preset", c_char_p),
        ("rate_hz", c_uint32),
        ("n_channels", c_int),
        ("cages", ctypes.POINTER(c_int)),
        ("settings", ctypes.POINTER(c_char_p)),
        ("model", c_char_p),
        ("samples", c_void_p),
        ("bytes", c_size_t),
        ("encoding", c_int),
    ]


ADDRESS, TEXT, COUNT = c_void_p, c_char_p, c_size_t
# Each function has its result's type, and then those of its arguments.
SIGNATURES: dict[str, list[Any]] = {
    "native_version": [TEXT],
    "native_query": [ADDRESS, ADDRESS, TEXT, TEXT, ADDRESS],
    "native_frame_rows": [COUNT, ADDRESS],
    "native_column_name": [TEXT, ADDRESS, COUNT],
    "native_column_take": [None, ADDRESS, COUNT, ADDRESS],
    "native_column_text": [TEXT, ADDRESS, COUNT, COUNT],
    "native_frame_free": [None, ADDRESS],
    "native_open": [ADDRESS, TEXT, ADDRESS],
    "native_reopen": [ADDRESS, ADDRESS, TEXT],
    "native_close": [None, ADDRESS],
    "native_calls_columns": [TEXT],
    "native_cores": [COUNT],
    "native_patches": [c_bool, ADDRESS, ADDRESS, COUNT, ADDRESS, ADDRESS],
    "native_embedding_size": [COUNT, TEXT],
    "native_embedding": [c_bool, ADDRESS, TEXT, ADDRESS, COUNT, ADDRESS, ADDRESS],
    "native_contours": [ADDRESS, ADDRESS, ADDRESS, COUNT, ADDRESS, ADDRESS, ADDRESS],
    "native_clips": [c_bool, ADDRESS, TEXT, ADDRESS, COUNT, TAKE_CLIP, ADDRESS],
    "native_socket_path": [ADDRESS, TEXT, ADDRESS],
    "native_free": [None, ADDRESS],
    "native_finder_create": [ADDRESS, ADDRESS, ADDRESS],
    "native_finder_database": [ADDRESS, ADDRESS],
    "native_finder_advance": [c_bool, ADDRESS],
    "native_finder_push": [c_int64, ADDRESS, ADDRESS, COUNT],
    "native_finder_finish": [c_int64, ADDRESS],
    "native_finder_destroy": [None, ADDRESS],
    "native_learn": [c_bool, ADDRESS, COUNT, COUNT, ADDRESS, ADDRESS, ADDRESS, ADDRESS],
    "native_map_create": [ADDRESS, COUNT, ADDRESS, ADDRESS],
    "native_map_step": [COUNT, ADDRESS, ADDRESS, COUNT, ADDRESS],
    "native_map_destroy": [None, ADDRESS],
}

library = ctypes.CDLL(str(Path(__file__).with_name("libnative.so")))
for _name, (_result, *_arguments) in SIGNATURES.items():
    getattr(library, _name).restype = _result
    getattr(library, _name).argtypes = _arguments


def checked(
    function: Any, *arguments: Any, raises: Callable[[str], Exception] = SqueakdError
) -> Any:
    """Calls a function whose last argument is an error, and raises that if it fails."""
    error = ctypes.create_string_buffer(ERROR_BYTES)
    result = function(*arguments, error)
    if not result:
        raise raises(error.value.decode(errors="replace"))
    return result


def text_list(texts: Iterable[str]) -> "ctypes.Array[c_char_p]":
    """Returns them as a C array that ends with NULL."""
    encoded = [text.encode() for text in texts]
    return (c_char_p * (len(encoded) + 1))(*encoded, None)


@functools.cache
def lasting_text(sql: str) -> bytes:
    """A database finds a prepared statement again by the address of its text."""
    return sql.encode()


def query(database: int, sql: str, value: object = None) -> dict[str, NDArray[Any]]:
    """Returns each column as floats with NaN for null, or as texts with None.

    Whatever varies belongs in `value`, which the query's one parameter gets as JSON.
    """
    bound = None if value is None else json.dumps(value).encode()
    frame = checked(library.native_query, database, lasting_text(sql), bound)
    columns: dict[str, NDArray[Any]] = {}
    try:
        while name := library.native_column_name(frame, index := len(columns)):
            cells = np.empty(library.native_frame_rows(frame))
            library.native_column_take(frame, index, cells.ctypes.data)
            found = (library.native_column_text(frame, index, i) for i in itertools.count())
            texts = list(map(os.fsdecode, itertools.takewhile(lambda t: t is not None, found)))
            if texts:
                cells = np.array([*texts, None], object)[np.fmax(cells, -1).astype(int)]
            columns[name.decode()] = cells
    finally:
        library.native_frame_free(frame)
    return columns
