"""Finds the calls of mice, rats and finches in arrays, and reads what squeakd has found.

    calls = squeakd.detect(samples, 250000, preset="mouse")
    calls = squeakd.open("results").calls
    for event in squeakd.connect(topics=["call"]): ...
"""

from ._native import SqueakdError, library
from .calls import Calls, Contour
from .detection import Detector, detect
from .live import Connection, Event, connect
from .methods import OnlineMap, learn
from .result import Clip, Result, open

__version__: str = library.native_version().decode()
__all__ = [
    "Calls",
    "Clip",
    "Connection",
    "Contour",
    "Detector",
    "Event",
    "OnlineMap",
    "Result",
    "SqueakdError",
    "connect",
    "detect",
    "learn",
    "open",
]
