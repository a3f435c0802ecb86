"""Tests of the Python package, which they import from the build folder."""

import sys

from harness import BUILD

sys.path.insert(0, str(BUILD / "python"))
