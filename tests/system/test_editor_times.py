"""Tables of files that a sound editor shows in other times than the true ones."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import rig
from harness import RATE_HZ, change_store, chirps, hiss, pcm16, read_csv, read_wav, squeakd
from recorders import audiomoth, chunk, skipped, write_riff

BLOCK_S = 256 / RATE_HZ


@pytest.fixture(autouse=True)
def in_own_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def write_expanded(audio, factor=10, says_so=True):
    """Writes a.wav. Returns the function from a true time to the editor's."""
    note = f"GUANO|Version: 1.0\nTE: {factor}\nSamplerate: {RATE_HZ}\n".encode()
    write_riff("a.wav", pcm16(audio), chunk(b"guan", note) * says_so, rate_hz=RATE_HZ // factor)
    return lambda true_s: true_s * factor


def write_triggered(audio, *skips):
    """The same for a recorder that leaves out each of these (start in s, number of blocks)."""
    data, resumed = b"", 0
    for from_s, n_blocks in skips:
        data += pcm16(audio[resumed : round(from_s * RATE_HZ)]) + skipped(n_blocks)
        resumed = round(from_s * RATE_HZ) + 256 * n_blocks
    write_riff("a.wav", data + pcm16(audio[resumed:]), audiomoth())
    return lambda true_s: true_s - sum((n - 1) * BLOCK_S for at_s, n in skips if at_s < true_s)


def with_calls(seconds, onsets_s):
    audio, call = hiss(seconds), (chirps(0.2) - hiss(0.2))[RATE_HZ // 10 :]
    for onset_s in onsets_s:
        audio[round(onset_s * RATE_HZ) :][: len(call)] += call
    return audio


def write_table(onsets_s, convert=lambda true_s: true_s, name="a.txt", header=""):
    rows = [f"{convert(onset_s):.6f}\t{convert(onset_s + 0.04):.6f}\n" for onset_s in onsets_s]
    Path(name).write_text(header + "".join(rows))


def analyze(out, *arguments, status=0):
    return squeakd(
        "analyze", "--force", "--reset", "--out", out, "a.wav", *arguments, status=status
    ).stderr


def onsets(out):
    return [float(row["onset_s"]) for row in read_csv(f"{out}/calls.csv")]


def strict_f1(*arguments):
    return json.loads(squeakd("score", "--json", *arguments).stdout)["strict_f1"]


# The tables of the files that are called early or brief fit them in either kind of times.
FILES = {
    "expanded": (write_expanded, [0.3, 1.1, 2.7]),
    "expanded, early": (write_expanded, [0.11, 0.23]),
    "expanded twofold, early": (lambda audio: write_expanded(audio, 2), [0.3, 0.7, 1.1]),
    "triggered": (lambda audio: write_triggered(audio, (0, 64), (0.5, 1920)), [0.3, 2.5, 2.8]),
    "triggered, brief": (lambda audio: write_triggered(audio, (0.5, 64)), [0.3, 0.9, 1.4]),
}
each_file = pytest.mark.parametrize("write, onsets_s", FILES.values(), ids=FILES)


@each_file
@pytest.mark.parametrize("is_editors", [True, False], ids=["editor", "true"])
@pytest.mark.parametrize("header", ["", "onset_s\toffset_s\n"], ids=["Audacity", "own"])
def test_a_table_in_either_times_means_the_same(write, onsets_s, is_editors, header):
    to_editor = write(with_calls(3, onsets_s))
    write_table(onsets_s, to_editor if is_editors else float, header=header)
    analyze("given", "--segments")
    assert onsets("given") == pytest.approx(onsets_s, abs=1e-5)
    analyze("found")
    assert strict_f1("found") == strict_f1("found/calls.csv") == 1
    Path("a.wav").unlink()
    assert strict_f1("found") == 1


@pytest.mark.parametrize("is_triggered", [False, True], ids=["expanded", "triggered"])
def test_a_table_in_either_times_trains_alike(is_triggered):
    calls, _ = rig.record(Path("rig.wav"), 16, seed=1)
    audio, pause_s = read_wav("rig.wav"), calls[5][1] + 0.005
    to_editor = write_triggered(audio, (pause_s, 64)) if is_triggered else write_expanded(audio)
    scores = []
    for convert in float, to_editor:
        Path("a.txt").write_text("".join(f"{convert(a)}\t{convert(b)}\n" for a, b, _ in calls))
        scores.append(json.loads(squeakd("train", "--json", "--out", "model", "a.wav").stdout))
    assert scores[0]["f1"] > 0.95 and scores[1] == pytest.approx(scores[0], abs=0.001)


def test_an_expansion_that_was_given_by_option_counts_too():
    write_table([0.3, 0.7], write_expanded(with_calls(1, [0.3, 0.7]), says_so=False))
    analyze("given", "--segments", "--time-expansion", 10)
    analyze("found", "--time-expansion", 10)
    assert onsets("given") == [0.3, 0.7] and strict_f1("found") == 1
    change_store(Path("found"), "UPDATE recordings SET header_rate_hz = NULL")  # as 0.2.0 left it
    assert strict_f1("found") == 1


def test_times_that_nothing_tells_apart_must_be_declared():
    write_expanded(hiss(1))
    write_table([0.3, 0.7])
    analyze("found")
    commands = [
        ["analyze", "--force", "--segments", "--out", "given", "a.wav"],
        ["score", "found"],
        ["train", "--out", "model", "a.wav"],
    ]
    for command in commands:
        assert "a.txt: its recording is time-expanded" in squeakd(*command, status=1).stderr
        assert "editor or true" in squeakd(*command, "--table-times", "real", status=2).stderr
    for kind, wanted in ("true", [0.3, 0.7]), ("editor", [0.03, 0.07]):
        squeakd(*commands[0], "--table-times", kind)
        assert onsets("given") == wanted and strict_f1("given", "--table-times", kind) == 1
    assert "time-expanded" not in squeakd(*commands[2], "--table-times", "true", status=1).stderr


@pytest.mark.parametrize(
    "table",
    [
        "3\t3.4\n",
        "onset_s,offset_s\n0.3,0.34\n",
        "0.3\t0.34\n\\\t55000\t75000\n",
        "Begin Time (s),End Time (s),High Freq (Hz)\n0.3,0.34,75000\n",
    ],
    ids=["too late for true", "own columns", "too high for Audacity", "too high for Raven"],
)
def test_without_a_detected_call_the_table_itself_may_tell(table):
    write_expanded(hiss(1))
    Path("a.txt").write_text(table)
    analyze("given", "--segments")
    assert onsets("given") == [0.3]


def test_one_row_that_covers_half_a_call_decides_only_where_calls_are_sparse():
    Path("a.txt").write_text("0.52\t0.54\n")
    write_expanded(with_calls(1, [0.5]), 2)
    analyze("given", "--segments")
    assert onsets("given") == [0.52]
    write_expanded(with_calls(1.5, np.arange(0.4, 1.4, 0.1)), 2)
    assert "do not tell" in analyze("given", "--segments", status=1)


def test_a_table_of_a_longer_recording_is_not_taken_for_an_editors():
    write_expanded(with_calls(1, [0.5]))
    write_table([0.2, 3, 7])
    analyze("found")
    assert "the call at 3 s lies beyond" in squeakd("score", "found", status=1).stderr
    assert "the call at 3 s lies beyond" in analyze("given", "--segments", status=1)


def test_a_label_that_reaches_over_a_skip_keeps_its_longer_side():
    resumed_s = 0.5 + 1920 * BLOCK_S
    write_triggered(with_calls(3, [0.3, resumed_s]), (0.5, 1920))
    Path("a.txt").write_text("0.3\t0.34\n0.495\t0.541\n")
    analyze("given", "--segments")
    assert onsets("given") == pytest.approx([0.3, resumed_s], abs=1e-6)


def boxes(format):
    """The start, end, and if there is one the top in Hz, of each exported call."""
    if format == "audacity":
        numbers = np.loadtxt("tables/a.txt", str, delimiter="\t").reshape(-1, 6)
        return numbers[:, [0, 1, 5]].astype(float)
    name, separator, columns, scale = {
        "raven": ("a.Table.1.selections.txt", "\t", (3, 4, 6), 1),
        "mupet": ("a.csv", ",", (1, 2, 8), [1, 1, 1000]),
        "das": ("a_annotations.csv", ",", (1, 2), 1),
    }[format]
    return np.loadtxt(f"tables/{name}", delimiter=separator, skiprows=1, usecols=columns) * scale


@each_file
@pytest.mark.parametrize("format", ["raven", "audacity", "das", "mupet"])
def test_an_export_lines_up_in_the_editor_and_is_read_back(write, onsets_s, format):
    to_editor = write(with_calls(3, onsets_s))
    analyze("found")
    shutil.move("a.wav", "moved.wav")
    squeakd("export", "--from", "found", "--format", format, "--out", "tables")
    factor = round((to_editor(0.34) - to_editor(0.3)) / 0.04)
    for box, onset_s in zip(boxes(format), onsets_s, strict=True):
        wanted = [to_editor(onset_s), to_editor(onset_s + 0.04)]
        assert box[:2] == pytest.approx(wanted, abs=0.002 * factor)
        assert all(74e3 < factor * top_hz < 76e3 for top_hz in box[2:])
    shutil.move("moved.wav", "tables/a.wav")
    squeakd("analyze", "--segments", "--out", "given", "tables")
    assert onsets("given") == pytest.approx(onsets("found"), abs=6e-5)
