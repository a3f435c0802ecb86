"""The figures of the manual for trained models. No file is scored that was trained on."""

import csv
import json
import subprocess

import pytest
from harness import SQUEAKD, read_csv, settings, squeakd

LEAN = settings(audio__clips="no", map__enabled="no")


def held_out_calls(folder, preset, taught, scored):
    """As a user would have them, who keeps to the default if no model is written."""
    folder.mkdir()
    model = folder / "model"
    command = [SQUEAKD, "train", "--json", "--preset", preset, "--out", model, *taught]
    is_written = json.loads(subprocess.run(command, capture_output=True).stdout)["written"]
    options = ["--model", model] if is_written else []
    squeakd("analyze", "--preset", preset, "--out", folder / "out", *LEAN, *options, *scored)
    return read_csv(folder / "out/calls.csv")


def score(path, calls):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, calls[0])
        writer.writeheader()
        writer.writerows(calls)
    return json.loads(squeakd("score", "--json", path).stdout)


def type_agreement(calls, scored):
    """Of the annotated calls with a type, whose middle lies in a detected call."""
    agree = []
    for path in scored:
        own = [call for call in calls if call["file"] == str(path)]
        for true in read_csv(path.with_suffix(".labels.csv")):
            middle_s = (float(true["onset_s"]) + float(true["offset_s"])) / 2
            agree += [
                call["name"] == true["label"]
                for call in own
                if float(call["onset_s"]) <= middle_s <= float(call["offset_s"])
                and true["label"] != "?"
            ]
    return sum(agree) / len(agree)


@pytest.mark.parametrize(
    "name, f1, strict_f1, types",
    [
        ("zebra-finch", 0.985, 0.95, 0.98),
        ("bengalese-finch", 0.985, 0.95, 0.98),
        ("zebra-finch-echo", 0.985, 0.95, 0.965),
        ("zebra-finch-adults", 0.985, 0.95, None),
        ("canary", 0.93, 0.85, None),
        ("zebra-finch-juvenile", 0.88, 0.75, None),
    ],
)
def test_song_after_training_on_every_third_file(tmp_path, recordings, name, f1, strict_f1, types):
    files = sorted(recordings.glob(f"{name}/*.flac"))
    scored = [path for i, path in enumerate(files) if i % 3]
    calls = held_out_calls(tmp_path / "one", "finch", files[::3], scored)
    result = score(tmp_path / "calls.csv", calls)
    agreement = types and type_agreement(calls, scored)
    print(name, result["reference"], result["f1"], result["strict_f1"], agreement)
    assert result["f1"] >= f1 and result["strict_f1"] >= strict_f1
    assert not types or agreement >= types


def test_mice_are_no_worse_off_for_training(tmp_path, recordings):
    files = sorted(recordings.glob("mouse/*.flac"))
    calls = [
        call
        for path in files
        for call in held_out_calls(tmp_path / path.stem, "mouse", sorted({*files} - {path}), [path])
    ]
    result = score(tmp_path / "calls.csv", calls)
    print("mouse", result["f1"], result["strict_f1"])
    assert result["f1"] >= 0.965 and result["strict_f1"] >= 0.8
