"""Varies each constant of tuning.h by 20%, and prints what that does to the scores."""

import ctypes
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import BUILD, ROOT, read_csv, read_flac
from mixing import mix

MOUSE = 0


class Finding(ctypes.Structure):
    _fields_ = [
        ("calls", ctypes.c_void_p),
        ("n_calls", ctypes.c_size_t),
        ("capacity", ctypes.c_size_t),
        ("rate_hz", ctypes.c_uint32),
    ]


def constant_names():
    header = (ROOT / "core/spectrum/tuning.h").read_text()
    fields = re.search(r"struct tuning {(.*?)}", header, re.S)[1]
    return [word for word in re.findall(r"\w+", fields) if word != "float"]


def load(path):
    rate_hz = int(subprocess.check_output(["metaflac", "--show-sample-rate", path]))
    rows = read_csv(path.with_suffix(".labels.csv"))
    marked = np.array([[row["onset_s"], row["offset_s"]] for row in rows], float).reshape(-1, 2)
    return read_flac(path), rate_hz, marked


def count_pairs(library, preset, tuning, recording):
    """Pairs that overlap each other most, those within 10 ms, and all calls of both lists."""
    audio, rate_hz, marked = recording
    samples, found = audio.astype("f4"), np.zeros((5000, 2))
    finding = Finding(found.ctypes.data, 0, len(found), rate_hz)
    size = ctypes.c_size_t(len(samples))
    library.find_calls(preset, tuning.ctypes, samples.ctypes, size, ctypes.byref(finding))
    found = found[: finding.n_calls]
    if not len(found) or not len(marked):
        return 0, 0, len(found) + len(marked)
    overlaps = np.minimum(marked[:, 1:], found[:, 1]) - np.maximum(marked[:, :1], found[:, 0])
    best = overlaps.argmax(1)
    paired = (overlaps.argmax(0)[best] == np.arange(len(marked))) & (overlaps.max(1) > 0)
    close = abs(marked - found[best]).max(1) <= 0.010001
    return paired.sum(), (paired & close).sum(), len(found) + len(marked)


def scores(library, preset, tuning, sets):
    """F1 and strict F1 of each set."""
    with ThreadPoolExecutor() as pool:
        counts = [
            np.sum(list(pool.map(lambda one: count_pairs(library, preset, tuning, one), files)), 0)
            for files in sets
        ]
    return np.array([2 * count[:2] / count[2] for count in counts])


def constants(folder, recordings):
    library = ctypes.CDLL(str(BUILD / "tests/tunable.so"))
    names = constant_names()
    default = np.zeros(len(names), "f4")
    library.copy_default_tuning(default.ctypes)
    random = np.random.default_rng(1)
    mice = [load(path) for path in sorted(recordings.glob("mouse/*.flac"))]
    sets = [mice, [(mix(audio, "echo", random), *rest) for audio, *rest in mice]]
    usual = scores(library, MOUSE, default, sets)
    print(f"{'the largest change in any set':45}    F1  strict")
    for index, name in enumerate(names):
        changes = []
        for factor in 0.8, 1.2:
            tuning = default.copy()
            tuning[index] *= factor
            changes.append(abs(scores(library, MOUSE, tuning, sets) - usual))
        print("{:45} {:.3f}   {:.3f}".format(name, *np.max(changes, (0, 1))))
