"""The methods of squeakd's dictionary and map, for vectors of any kind."""

import threading
import weakref

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ._native import argument_error, checked, library, text_list

# Memory grows with the square of this, to 1.6 GB.
MAX_LEARNED_VECTORS = 20000


def as_vectors(vectors: ArrayLike) -> NDArray[np.float32]:
    """Returns a row for each item, so a picture is flattened."""
    array = np.asarray(vectors)
    if array.dtype.kind not in "iufb" or array.ndim < 2 or 0 in array.shape[1:]:
        raise TypeError(
            "vectors must be an array of numbers, with a row or a picture for each item"
        )
    rows = np.ascontiguousarray(array, np.float32).reshape(len(array), np.prod(array.shape[1:]))
    if not np.isfinite(np.einsum("ij,ij->i", rows, rows)).all():
        raise ValueError("vectors must be finite, but has a NaN or a huge number")
    return rows


def learn(
    vectors: ArrayLike,
    size: int | None = None,
    *,
    method: str = "lasso",
    tau: float | None = None,
    penalty: float = 0.3,
) -> pd.DataFrame:
    """Sorts vectors into types, by sparse subspace clustering with outliers (Wang et al. 2020).

    Vectors are compared by their direction. Without `size`, the number of types is found. The
    arguments are the settings of [dictionary], with `penalty` for lambda. It returns a row for each
    vector, with its `label` from 1 and whether it is an `outlier`, whose label is the nearest.
    """
    rows = as_vectors(vectors)
    if not 0 < len(rows) <= MAX_LEARNED_VECTORS:
        raise ValueError(f"vectors must have 1 to {MAX_LEARNED_VECTORS} rows, and not {len(rows)}")
    chosen = {"size": size, "method": method, "tau": tau, "lambda": penalty}
    settings = [f"dictionary.{key}={value}" for key, value in chosen.items() if value is not None]
    labels, is_outlier = np.empty(len(rows), np.int32), np.empty(len(rows), bool)
    arguments = rows.ctypes.data, *rows.shape, text_list(settings)
    outputs = labels.ctypes.data, is_outlier.ctypes.data
    checked(library.native_learn, *arguments, *outputs, raises=argument_error)
    return pd.DataFrame({"label": labels.astype(np.int64), "outlier": is_outlier})


class OnlineMap:
    """Online t-SNE of the latest `window` vectors (Deny et al.), by their Euclidean distance.

    Each step starts from where the last one ended, so the picture stays steady as the data change.
    """

    def __init__(self, window: int = 2000, *, perplexity: float = 30, dimensions: int = 2) -> None:
        chosen = {"window_slices": window, "perplexity": perplexity, "dimensions": dimensions}
        self._settings = text_list(f"map.{key}={value}" for key, value in chosen.items())
        library.native_map_destroy(self._create(1))
        self.window, self.dimensions = int(window), int(dimensions)
        self._map = self._n_features = 0
        self._lock = threading.Lock()

    def _create(self, n_features: int) -> int:
        return int(
            checked(library.native_map_create, n_features, self._settings, raises=argument_error)
        )

    def step(self, vectors: ArrayLike) -> NDArray[np.float32]:
        """Adds these vectors, and returns the places of all in the window. The oldest is first."""
        rows = as_vectors(vectors)[-self.window :]
        places = np.empty((self.window, 3), np.float32)
        with self._lock:
            if not self._map:
                self._map, self._n_features = self._create(rows.shape[1]), rows.shape[1]
                weakref.finalize(self, library.native_map_destroy, self._map)
            if rows.shape[1] != self._n_features:
                raise ValueError(f"vectors must have {self._n_features} features, as at first")
            n = library.native_map_step(self._map, rows.ctypes.data, len(rows), places.ctypes.data)
        return places[:n, : self.dimensions]
