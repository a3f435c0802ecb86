"""Whether a rare, distinct kind of whistle is found among calls that form a continuum."""

import json

import numpy as np
import pytest
from harness import read_csv, settings, squeakd
from whistles import KINDS, analyse_with_planted, best_f1, usual_call, write_calls

N_USUAL = 980


@pytest.fixture(scope="module")
def usual_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("usual") / "usual.wav"
    random = np.random.default_rng(1)
    write_calls(path, [usual_call(random) for _ in range(N_USUAL)], random)
    return path


def entries(folder):
    return json.loads(squeakd("dictionary", "--from", folder, "export").stdout)["entries"]


@pytest.mark.parametrize("kind", KINDS)
def test_twenty_calls_of_a_new_kind_are_the_one_type_that_stands_apart(tmp_path, usual_file, kind):
    f1, label = best_f1(*analyse_with_planted(tmp_path, usual_file, kind, 20, seed=2))
    assert f1 >= 0.85
    assert [entry["label"] for entry in entries(tmp_path / "out") if entry["stands_apart"]] == [
        label
    ]


@pytest.mark.parametrize("kind, count", [("trill", 2), ("vibrato", 5), ("harmonic", 10)])
def test_fewer_are_outliers(tmp_path, usual_file, kind, count):
    usual, planted = analyse_with_planted(tmp_path, usual_file, kind, count, seed=3)
    assert [row["outlier"] for row in planted] == ["1"] * count
    assert sum(row["outlier"] == "1" for row in usual) <= 0.05 * N_USUAL
    assert not any(entry["stands_apart"] for entry in entries(tmp_path / "out"))


def test_an_exported_continuum_labels_alike_and_a_part_of_it_can_be_split(tmp_path, usual_file):
    def labels(folder):
        return [(row["label"], row["outlier"]) for row in read_csv(folder / "calls.csv")]

    lean = settings(audio__clips="no", map__enabled="no")
    out, again, exported = tmp_path / "out", tmp_path / "again", tmp_path / "types.json"
    squeakd("analyze", "--out", out, *lean, usual_file)
    assert [entry["stands_apart"] for entry in entries(out)] == [False] * 6
    whole = labels(out)
    label = str(entries(out)[0]["label"])
    squeakd("dictionary", "--from", out, "split", label)
    parts = labels(out)
    assert [own for own, _ in whole if own != label] == [
        own for (own, _), (before, _) in zip(parts, whole) if before != label
    ]
    assert len({own for (own, _), (before, _) in zip(parts, whole) if before == label}) == 2

    exported.write_text(squeakd("dictionary", "--from", out, "export").stdout)
    squeakd("analyze", "--out", again, "--dictionary", exported, *lean, usual_file)
    assert labels(again) == parts
