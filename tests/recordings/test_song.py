"""The figures of docs/reference/figures.md for the detection of song, with room for chance."""

import json
import subprocess

import numpy as np
import pytest
from harness import BUILD, read_csv, settings, squeakd
from song_sets import FOLDS, held_out_model, noise_folder

LEAN = "--preset=finch", *settings(audio__clips="no", map__enabled="no", dictionary__enabled="no")
FOLD_OF = {name: fold for fold, (names, _) in FOLDS.items() for name in names}
# The better F1 of the two releases before the network, and its F1 and strict F1 when left out.
FIGURES = {
    "zebra-finch": (0.998, 0.967, 0.81),
    "zebra-finch-echo": (0.968, 0.983, 0.64),
    "bengalese-finch-katahira": (0.995, 0.992, 0.97),
    "zebra-finch-adults": (0.993, 0.834, 0.40),
    "zebra-finch-juvenile": (0.914, 0.906, 0.57),
    "zebra-finch-pair": (0.609, 0.810, 0.59),
    "canary": (0.960, 0.947, 0.89),
    "bengalese-finch": (0.994, 0.989, 0.93),
    "zebra-finch-yellow": (0.965, 0.946, 0.39),
}
RELEASED_STRICT_F1 = {
    "zebra-finch": 0.98,
    "zebra-finch-echo": 0.81,
    "bengalese-finch-katahira": 0.94,
    "zebra-finch-adults": 0.82,
    "zebra-finch-juvenile": 0.67,
    "zebra-finch-pair": 0.31,
    "canary": 0.86,
    "bengalese-finch": 0.98,
}


def standard_error(f1, n_calls):
    return np.sqrt(max(f1 * (1 - f1), 0.005) / n_calls)


def keep_to_bouts(table, folder):
    """Leaves out the calls beyond every run of syllables, for a set where only those are marked."""
    header, *lines = table.read_text().splitlines()
    kept = [header]
    for line, row in zip(lines, read_csv(table)):
        marked = read_csv(row["file"].replace(".flac", ".labels.csv"))
        onsets, offsets = np.array([[one["onset_s"], one["offset_s"]] for one in marked], float).T
        ends = np.append(
            np.where(onsets[1:] - offsets[:-1] < 0.1, onsets[1:], offsets[:-1]), offsets[-1]
        )
        if np.any((onsets < float(row["offset_s"])) & (float(row["onset_s"]) < ends)):
            kept.append(line)
    (folder / "bouts.csv").write_text("\n".join(kept))
    return folder / "bouts.csv"


def score(folder, source, *options):
    squeakd("analyze", "--out", folder / "out", *LEAN, *options, source)
    table = folder / "out/calls.csv"
    table = keep_to_bouts(table, folder) if source.name == "zebra-finch-yellow" else table
    result = json.loads(squeakd("score", "--json", table).stdout)
    print(source.name, *(f"{key} {result[key]}" for key in ("reference", "f1", "strict_f1")))
    return result


@pytest.mark.parametrize("name", FIGURES)
def test_a_bird_of_a_laboratory_that_was_left_out(tmp_path, recordings, name):
    result = score(tmp_path, recordings / name, "--model", held_out_model(FOLD_OF[name], tmp_path))
    for key, figure in zip(["f1", "strict_f1"], FIGURES[name][1:]):
        assert result[key] >= figure - 2 * standard_error(figure, result["reference"])


@pytest.mark.parametrize("name", FIGURES)
def test_the_built_in_network_is_no_worse_than_the_releases(tmp_path, recordings, name):
    result = score(tmp_path, recordings / name)
    assert result["f1"] >= FIGURES[name][0] - 0.01
    assert result["strict_f1"] >= RELEASED_STRICT_F1.get(name, 0) - 0.01


def test_cage_noise_that_was_left_out(tmp_path, recordings):
    n_calls = 0
    for fold, (_, cages) in FOLDS.items():
        for cage in cages:
            out, model = tmp_path / f"out-{cage}", held_out_model(fold, tmp_path)
            source = noise_folder(recordings, cage, tmp_path)
            squeakd("analyze", "--out", out, *LEAN, "--model", model, source)
            n_calls += len(read_csv(out / "calls.csv"))
    print("false calls in 66 s", n_calls)
    assert n_calls <= 13 + 2 * np.sqrt(13)


@pytest.mark.parametrize("name", ["zebra-finch", "zebra-finch-juvenile", "bengalese-finch"])
def test_an_onset_comes_within_10_ms(tmp_path, recordings, name):
    files = sorted(recordings.glob(f"{name}/*.flac"))[:10]
    model = held_out_model(FOLD_OF[name], tmp_path)
    said = subprocess.check_output([BUILD / "tests/bench-onsets", model, *files], text=True)
    delays_ms, n_retracts = [], 0
    for line in said.splitlines():
        path, kind, at_s, onset_s = line.split("\t")
        n_retracts += kind == "retract"
        marked_s = np.array(
            [row["onset_s"] for row in read_csv(path.replace(".flac", ".labels.csv"))], float
        )
        true_s = marked_s[np.argmin(abs(marked_s - float(onset_s)))]
        # The first second is held back to learn the background.
        if kind == "call" and abs(true_s - float(onset_s)) < 0.02 and true_s > 1.1:
            delays_ms.append(1e3 * (float(at_s) - true_s))
    print(
        name, len(delays_ms), "onsets", np.percentile(delays_ms, [50, 90]), n_retracts, "retracted"
    )
    assert len(delays_ms) > 50 and np.median(delays_ms) <= 10
