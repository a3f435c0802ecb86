import json
import shutil

import numpy as np
import pytest
import rig
from harness import RATE_HZ, chirps, read_csv, sql, squeakd, write_labels, write_wav


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rig")
    rig.record(folder / "taught.wav", 16, seed=1)
    calls, _ = rig.record(folder / "new.wav", 10, seed=2)
    done = squeakd("train", "--json", "--out", folder / "rig.model", folder / "taught.wav")
    return folder, json.loads(done.stdout), calls


def score(*arguments):
    return json.loads(squeakd("score", "--json", *arguments).stdout)


def test_a_model_tells_calls_from_the_rigs_noise_and_gives_the_users_names(trained, tmp_path):
    folder, printed, calls = trained
    assert printed["f1"] > 0.95 and printed["default_f1"] < 0.9 and printed["types"] == 2
    squeakd("analyze", "--out", tmp_path, "--model", folder / "rig.model", folder / "new.wav")
    assert score(tmp_path)["strict_f1"] == 1
    assert [row["name"] for row in read_csv(tmp_path / "calls.csv")] == [c[2] for c in calls]
    checksum = json.loads((folder / "rig.model").read_text())["checksum"]
    assert sql(tmp_path, "SELECT settings ->> 'model_checksum' FROM recordings") == [(checksum,)]


@pytest.mark.long
def test_training_is_deterministic_and_its_file_small(trained, tmp_path):
    folder = trained[0]
    printed = squeakd("train", "--out", tmp_path / "again", folder / "taught.wav").stdout
    assert "cross-validated" in printed and "default detector" in printed
    assert (tmp_path / "again").read_bytes() == (folder / "rig.model").read_bytes()
    assert (tmp_path / "again").stat().st_size < 500e3


def test_a_cage_finds_live_what_analyze_does_and_answers_every_onset(trained, make_daemon):
    folder, _, calls = trained
    daemon = make_daemon(f"[cage a]\nfile = {folder}/new.wav\nmodel = {folder}/rig.model").start()
    client = daemon.subscribe("onset", "call", after=0)
    heard = client.take(12, "call")
    for call, true in zip(heard, calls):
        assert call["onset_s"] == pytest.approx(true[0], abs=0.01)
    types = daemon.ask("types")["dictionaries"][0]["entries"]
    names = {entry["label"]: entry["name"] for entry in types}
    assert [names[call["label"]] for call in heard] == [call[2] for call in calls[:12]]
    answered = {event["call"] for event in client.all("call") + client.all("retract")}
    assert {e["call"] for e in client.all("onset")[:-2]} <= answered


@pytest.mark.parametrize(
    "spoil, options, message",
    [
        (lambda text: text, ["--preset", "rat"], "for the preset mouse, and not rat"),
        (lambda text: text, ["--set", "detection.gap_ms=400"], "trained with detection.gap_ms"),
        (lambda text: text[: len(text) // 2], [], "not a model"),
        (lambda text: text[:5000] + text[5000:].replace("3", "4", 1), [], "checksum"),
        (lambda text: json.dumps({**json.loads(text), "format": 99}), [], "another version"),
    ],
)
def test_a_model_is_checked_when_read(trained, tmp_path, spoil, options, message):
    folder = trained[0]
    (tmp_path / "bad").write_text(spoil((folder / "rig.model").read_text()))
    command = "analyze", "--out", tmp_path / "out", "--model", tmp_path / "bad", *options
    assert message in squeakd(*command, folder / "new.wav", status=2).stderr
    assert not (tmp_path / "out").exists()


def test_too_little_data_says_how_much_more(tmp_path):
    write_labels(write_wav(tmp_path / "a.wav", chirps(1)), [(t, t + 0.04, "") for t in (0.1, 0.3)])
    said = squeakd("train", "--out", tmp_path / "m", tmp_path / "a.wav", status=1).stderr
    assert "at least 18 more calls, or about 9 s more" in said and not (tmp_path / "m").exists()


def test_a_worse_model_is_not_written_and_no_recording_is_overwritten(trained, tmp_path):
    # High and low whistles take turns. First only the one kind is annotated, and then the other.
    low = np.roll(chirps(12, period_s=0.4, low_hz=35e3, high_hz=40e3), RATE_HZ // 5)
    audio = write_wav(tmp_path / "a.wav", chirps(12, period_s=0.4) + low)
    onsets_s = [0.1 + 0.4 * i + 0.2 * (i >= 15) for i in range(30)]
    write_labels(audio, [(onset_s, onset_s + 0.04, "") for onset_s in onsets_s])
    model = shutil.copy(trained[0] / "rig.model", tmp_path)
    assert "worse than the default" in squeakd("train", "--out", model, audio, status=1).stderr
    assert (tmp_path / "rig.model").read_bytes() == (trained[0] / "rig.model").read_bytes()
    assert "is not a model" in squeakd("train", "--out", audio, audio, status=1).stderr


def test_a_model_only_labels_where_the_default_detector_does_better(tmp_path):
    # As above no network can learn what is annotated, but here the calls have names.
    low = np.roll(chirps(12, period_s=0.4, low_hz=35e3, high_hz=40e3), RATE_HZ // 5)
    audio = write_wav(tmp_path / "a.wav", chirps(12, period_s=0.4) + low)
    calls = [(0.1 + 0.4 * i + 0.2 * (i >= 15), "low" if i >= 15 else "high") for i in range(30)]
    write_labels(audio, [(onset_s, onset_s + 0.04, name) for onset_s, name in calls])
    printed = json.loads(squeakd("train", "--json", "--out", tmp_path / "m", audio).stdout)
    assert printed["written"] and not printed["detects"]
    squeakd("analyze", "--model", tmp_path / "m", "--out", tmp_path / "out", audio)
    assert [row["name"] for row in read_csv(tmp_path / "out/calls.csv")] == ["high", "low"] * 30


def test_score_lists_misses_false_calls_merges_and_splits(tmp_path):
    audio = write_wav(tmp_path / "a.wav", chirps(1.2))
    found = [(0.1, 0.125), (0.13, 0.14), (0.28, 0.34), (0.5, 0.54), (0.7, 0.74), (0.8, 0.81)]
    write_labels(audio, [(*call, "?" if call[0] > 0.6 else "mine") for call in found])
    squeakd("analyze", "--segments", "--out", tmp_path / "out", audio)
    assert [row["name"] for row in read_csv(tmp_path / "out/calls.csv")] == ["mine"] * 4 + [""] * 2
    true = [(0.1, 0.14), (0.28, 0.29), (0.3, 0.34), (0.5, 0.54), (0.7, 0.74), (0.9, 0.94)]
    write_labels(audio, [(*call, "") for call in true])
    assert [(e["error"], e["onset_s"], e["file"]) for e in score(tmp_path / "out")["errors"]] == [
        (kind, at_s, str(audio))
        for kind, at_s in [("split", 0.13), ("merge", 0.28), ("false", 0.8), ("miss", 0.9)]
    ]
    assert "miss       0.900 to 0.940 s" in squeakd("score", tmp_path / "out").stdout
