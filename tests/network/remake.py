"""Remakes the built-in weights, and those that leave out a fold. Usage: remake.py RECORDINGS"""

import lzma
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import ROOT
from song_sets import FOLDS, MAKE_NETWORK, QUIRKS, held_out_weights, noise_folder

N_BATCHES = {"fit": 48000, "refine": 5000}


def sources(recordings, scratch, left_out):
    arguments = []
    for fold, (songs, cages) in FOLDS.items():
        if fold != left_out:
            for name in songs:
                arguments += [*QUIRKS.get(name, []), recordings / name]
            arguments += [noise_folder(recordings, cage, scratch) for cage in cages]
    return arguments


def remake(left_out, arguments):
    weights = b""
    for stage, n_batches in N_BATCHES.items():
        command = [MAKE_NETWORK, stage, str(n_batches), *arguments]
        weights = subprocess.check_output(command, input=weights)
    path = held_out_weights(left_out) if left_out else ROOT / "core/detect/built_in_weights.inc"
    path.write_bytes(lzma.compress(weights) if left_out else weights)
    print("wrote", path, flush=True)


def main(recordings):
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = [None, *FOLDS]
        list(pool.map(remake, runs, [sources(recordings, Path(scratch), run) for run in runs]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
