"""The .cbin files of evTAF, which must do wherever a WAV file does."""

import base64
from pathlib import Path

import numpy as np
import pytest
import rig
from harness import (
    RATE_HZ,
    chirps,
    dashboard,
    hiss,
    pcm16,
    read_csv,
    read_wav,
    sql,
    squeakd,
    write_labels,
    write_wav,
)

NAME = "b7_040612_0914.17"


@pytest.fixture(autouse=True)
def in_new_york(monkeypatch, tmp_path):
    monkeypatch.setenv("TZ", "EST5")
    monkeypatch.chdir(tmp_path)


def write_cbin(audio, name=NAME, **changes):
    """A change to None leaves that line out of the .rec file."""
    Path(f"{name}.cbin").write_bytes(np.frombuffer(pcm16(audio), "<i2").astype(">i2").tobytes())
    fields = {
        "created": "File created: Mon, Jun 04, 2012, 09:15:01",
        "rate": f"ADFREQ =   {RATE_HZ}",
        "channels": f"Chans = {audio.size // len(audio)}",
        "samples": f"Samples = {len(audio)}",
        "other": "Output Sound File =C:\\Samples\\noise.wav\r\nThresholds = \r\n2.5E+0",
    } | changes
    Path(f"{name}.rec").write_text("".join(f"{line}\r\n\r\n" for line in fields.values() if line))
    return Path(f"{name}.cbin")


def analyze(*arguments, status=0):
    return squeakd(
        "analyze", "--force", "--reset", "--out", "out", *arguments, status=status
    ).stderr


def calls(*columns):
    return [[row[column] for column in columns] for row in read_csv("out/calls.csv")]


@pytest.mark.parametrize(
    "changes",
    [{}, {"rate": "adfreq=2,5000000000E+5"}, {"samples": None}, {"samples": "Samples = 500000"}],
    ids=["plain", "decimal comma", "no length", "length of both channels"],
)
def test_a_cbin_in_a_folder_has_the_calls_of_its_audio(changes):
    audio = np.stack([hiss(1), chirps(1)], axis=1)
    columns = "channel", "onset_s", "offset_s", "mean_hz", "peak_dbfs"
    analyze(write_wav("a.wav", audio))
    of_wav = calls(*columns)
    Path("a.wav").unlink()
    write_cbin(audio, **changes)
    assert "passed over" not in analyze(".")
    assert calls(*columns) == of_wav and [call[0] for call in of_wav] == ["2"] * 5


@pytest.mark.parametrize(
    "changes, start, source",
    [({}, "14:14:59", "metadata"), ({"created": None}, "14:14:00", "name")],
)
def test_a_cbin_began_its_length_before_its_rec_was_written(changes, start, source):
    analyze(write_cbin(chirps(2), **changes))
    query = "SELECT datetime(start_time, 'unixepoch'), start_from FROM recordings"
    assert sql("out", query) == [(f"2012-06-04 {start}", source)]


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"rate": None}, f"{NAME}.rec: no line gives the sample rate"),
        ({"rate": "ADFREQ = 250 kHz"}, "no line gives the sample rate"),
        ({"channels": "Chans = 0"}, "no line gives from 1 to 64 channels"),
        ({"samples": "Samples = 500000"}, "cut short"),
    ],
)
def test_a_rec_that_does_not_describe_its_cbin_is_named(changes, message):
    assert message in analyze(write_cbin(chirps(1), **changes), status=1)


def test_a_cbin_without_its_rec_is_named():
    write_cbin(chirps(1)).with_suffix(".rec").unlink()
    assert f"{NAME}.cbin needs evTAF's .rec file" in analyze(".", status=1)


def test_a_cbin_takes_tables_and_exports_by_its_whole_name():
    write_labels(write_cbin(chirps(1)), [(0.3, 0.34, "a")])
    analyze("--segments", ".")
    assert calls("onset_s", "name") == [["0.3", "a"]]
    assert "recall                      1.0000" in squeakd("score", "out").stdout
    squeakd("export", "--from", "out", "--format", "audacity", "--out", "tables")
    assert Path(f"tables/{NAME}.txt").read_text().startswith("0.300000\t0.340000\ta\n")


def test_a_cbin_can_be_heard_in_proofreading():
    analyze(write_cbin(chirps(1)))
    with dashboard(Path("out")) as client:
        reply = client.ask("audio", recording=1, from_s=0.25, to_s=0.35)
    audio = np.frombuffer(base64.b64decode(reply["samples"]), "<i2") / 32768
    assert abs(audio[:12000]).max() < 0.012 and audio[13000:22000].std() > 0.03


def test_a_cbin_trains_the_model_that_its_audio_does():
    rig.record(Path("a.wav"), 16, seed=1)
    squeakd("train", "--out", "of-wav.model", "a.wav")
    write_cbin(read_wav("a.wav"), "a")
    squeakd("train", "--out", "of-cbin.model", "a.cbin")
    assert Path("of-cbin.model").read_bytes() == Path("of-wav.model").read_bytes()


def test_a_cage_plays_a_cbin(make_daemon):
    daemon = make_daemon(f"[cage a]\nfile = {write_cbin(chirps(2)).resolve()}").start()
    heard = daemon.subscribe("call", after=0).take(3, "call")
    assert [call["onset_s"] for call in heard] == pytest.approx([0.1, 0.3, 0.5], abs=0.002)
