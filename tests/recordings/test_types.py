"""Whether types repeat, and whether likeness tells birds apart: see docs/reference/figures.md."""

import json
from collections import Counter
from math import comb

import numpy as np
import pytest
from harness import RATE_HZ, read_csv, settings, squeakd
from whistles import KINDS, along, analyse_with_planted, best_f1, whistle, write_calls

LEAN = settings(audio__clips="no", map__enabled="no")


def adjusted_rand_index(first, second):
    """Of the calls that both have."""
    calls = first.keys() & second.keys()

    def pairs(*labellings):
        counts = Counter(tuple(labels[call] for labels in labellings) for call in calls)
        return sum(comb(count, 2) for count in counts.values())

    by_chance = pairs(first) * pairs(second) / comb(len(calls), 2)
    return (pairs(first, second) - by_chance) / ((pairs(first) + pairs(second)) / 2 - by_chance)


def sing(path, contours, seed):
    """Returns where each begins, in s."""
    random = np.random.default_rng(seed)
    calls = [
        whistle(along(pitches_hz, round((offset_s - onset_s) * RATE_HZ)), random)
        for onset_s, offset_s, *pitches_hz in contours
    ]
    return write_calls(path, calls, random)


def real_contours(recordings):
    contours = np.loadtxt(
        recordings / "mouse-contours.csv", delimiter=",", skiprows=1, usecols=range(1, 103)
    )
    return contours[contours[:, 1] - contours[:, 0] >= 0.005]


def test_planted_kinds_are_found_among_real_contours(tmp_path, recordings):
    usual = tmp_path / "usual.wav"
    sing(usual, real_contours(recordings), 21)
    scores = {
        kind: best_f1(*analyse_with_planted(tmp_path, usual, kind, 21, 22))[0] for kind in KINDS
    }
    print("F1 of planted kinds", scores)
    assert min(scores.values()) >= 0.85

    squeakd("analyze", "--out", tmp_path / "alone", *LEAN, usual)
    exported = squeakd("dictionary", "--from", tmp_path / "alone", "export")
    assert not any(entry["stands_apart"] for entry in json.loads(exported.stdout)["entries"])
    rows = read_csv(tmp_path / "alone/calls.csv")
    labels, shapes = (dict(enumerate(row[key] for row in rows)) for key in ("label", "shape"))
    print("agreement with shapes", adjusted_rand_index(labels, shapes))
    assert adjusted_rand_index(labels, shapes) <= 0.7


@pytest.mark.parametrize("seed", [11, 12])
def test_mouse_types_repeat(tmp_path, recordings, seed):
    contours = np.random.default_rng(seed).permutation(real_contours(recordings))
    halves = dict(zip("ab", np.array_split(contours, 2)))
    for noise in range(2):
        (tmp_path / str(noise)).mkdir()
        onsets_s = {
            name: sing(tmp_path / f"{noise}/{name}.wav", half, [seed, noise, ord(name)])
            for name, half in halves.items()
        }

    def types(source, *options):
        squeakd("analyze", "--force", "--reset", "--out=out", *LEAN, *options, source, cwd=tmp_path)
        return {
            (name, np.searchsorted(onsets_s[name], float(row["offset_s"]) - 0.002)): row["label"]
            for row in read_csv(tmp_path / "out/calls.csv")
            for name in [row["file"][-5]]
        }

    by_half = []
    for name in halves:
        types(f"0/{name}.wav")
        (tmp_path / "half.json").write_text(
            squeakd("dictionary", "--from=out", "export", cwd=tmp_path).stdout
        )
        by_half.append(types("0", "--dictionary=half.json"))
    by_noise = types("0"), types("1")
    sizes = [Counter(labels.values()) for labels in (*by_half, *by_noise)]
    largest = max(max(counts.values()) / counts.total() for counts in sizes)
    indices = adjusted_rand_index(*by_half), adjusted_rand_index(*by_noise)
    print(
        "halves and noises", indices, "largest", largest, "types", [len(counts) for counts in sizes]
    )
    assert indices[0] >= 0.85 and indices[1] >= 0.9
    assert largest <= 0.4 and min(map(len, sizes)) >= 6


def test_the_order_of_files_changes_no_type(tmp_path, recordings):
    files = sorted(recordings.glob("mouse/*.flac"))
    labels = []
    for name, ordered in ("forward", files), ("back", files[::-1]):
        squeakd("analyze", "--out", tmp_path / name, *LEAN, *ordered)
        rows = read_csv(tmp_path / name / "calls.csv")
        labels.append({(row["file"], row["onset_s"]): row["label"] for row in rows})
    assert labels[0] == labels[1] and len(set(labels[0].values())) >= 6


def test_a_bird_is_far_more_like_itself_than_like_another(tmp_path, recordings):
    """Each is compared on its later files with a dictionary from its earlier ones."""
    patterns = {
        "g402": "zebra-finch/*",
        "r402": "zebra-finch-echo/*",
        "g19": "zebra-finch-adults/g19*",
        "gy6": "bengalese-finch/*_2[36]0312*",
    }
    sheet = "file,animal,day\n"
    files = {}
    for bird, pattern in patterns.items():
        own = sorted(recordings.glob(f"{pattern}.flac"))
        files[bird] = own[: len(own) // 2], own[len(own) // 2 :]
        sheet += "".join(f"{path.name},{bird},1\n" for path in own)
    (tmp_path / "sheet.csv").write_text(sheet)
    for half, out in enumerate(("early", "late")):
        chosen = [path for own in files.values() for path in own[half]]
        squeakd(
            "analyze",
            "--preset=finch",
            "--metadata=sheet.csv",
            "--out",
            out,
            *LEAN,
            *chosen,
            cwd=tmp_path,
        )
    for bird in patterns:
        exported = squeakd(
            "dictionary", "--from=early", "--dictionary", bird, "export", cwd=tmp_path
        )
        (tmp_path / "other.json").write_text(exported.stdout)
        squeakd("report", "--from=late", "--against=other.json", "--out", bird, *LEAN, cwd=tmp_path)
        rows = read_csv(tmp_path / bird / "imitation_by_animal.csv")
        for score in "sound", "sequence":
            values = {row["animal"]: float(row["value"]) for row in rows if row["score"] == score}
            print(bird, score, values)
            own = values.pop(bird)
            assert own >= 0.7 and own >= max(values.values()) + 0.3
