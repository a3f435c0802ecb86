"""What a job on a cluster needs of analyze: a stream, its own cores, and few files."""

import base64
import os
import subprocess
import time
from pathlib import Path

import pytest
from harness import SQUEAKD, dashboard, read_csv, settings, sql, squeakd
from released.observe import without_arrival

ROWS = "SELECT onset_s, offset_s, mean_hz, label FROM labelled_calls ORDER BY call"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("scratch")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))


def pipe(wav, *arguments, status=0):
    command = [SQUEAKD, "analyze", *arguments, "-"]
    done = subprocess.run(command, input=wav, capture_output=True)
    assert done.returncode == status, done.stderr
    return done.stderr.decode()


@pytest.mark.parametrize("length", [None, b"\xff\xff\xff\xff", b"\x00\xf0\xff\x7f", bytes(4)])
def test_a_stream_gives_what_its_file_gives(mouse_file, length):
    """A program that writes to a pipe cannot go back to fill in the length."""
    wav = mouse_file.read_bytes()
    at = wav.index(b"data") + 4
    squeakd("analyze", "--out=file", mouse_file)
    pipe(wav[:at] + (length or wav[at : at + 4]) + wav[at + 4 :], "--out=stream")
    for query in ROWS, "SELECT hash, length_s FROM recordings":
        assert sql("stream", query) == sql("file", query) != []
    assert read_csv("stream/calls.csv")[0]["file"] == "stdin"
    assert not os.listdir("scratch")


def test_a_streams_name_gives_its_start_and_its_row_of_the_sheet(mouse_file, chirp_file):
    Path("sheet.csv").write_text("file,animal\nm1_20260105_190000,m1\n")
    name = "--name=m1_20260105_190000.wav"
    with open(chirp_file) as file:
        squeakd("analyze", "--out=out", "--metadata=sheet.csv", name, "-", stdin=file)
    query = "SELECT start_from, metadata ->> 'animal' FROM recordings"
    assert sql("out", query) == [("name", "m1")]
    assert "there already" in pipe(chirp_file.read_bytes(), "--out=out", "--add", name)
    assert "--name" in pipe(mouse_file.read_bytes(), "--out=out", "--add", name, status=2)


@pytest.mark.parametrize("wav, cause", [(b"", "empty"), (b"no sound" * 99, "not recognised")])
def test_a_stream_that_is_no_sound_is_named(wav, cause):
    log = pipe(wav, "--out=out", status=1)
    assert "stdin" in log and cause in log


def test_a_stream_that_breaks_off_says_so(chirp_file):
    assert "cut short" in pipe(chirp_file.read_bytes()[:700000], "--out=out", status=1)


@pytest.mark.parametrize("variable", ["SLURM_CPUS_PER_TASK", "OMP_NUM_THREADS", "affinity"])
def test_one_core_gets_one_searching_thread(mouse_file, variable):
    for name in "ab":
        os.link(mouse_file, f"{name}.wav")
    squeakd("analyze", "--out=free", "a.wav", "b.wav")
    core = str(min(os.sched_getaffinity(0)))
    prefix = ["taskset", "-c", core] if variable == "affinity" else ["env", f"{variable}=1"]
    seen = []
    with subprocess.Popen([*prefix, SQUEAKD, "analyze", "--out=one", "a.wav", "b.wav"]) as process:
        while process.poll() is None:
            try:
                paths = Path(f"/proc/{process.pid}/task").glob("*/comm")
                seen.append([path.read_text().strip() for path in paths])
            except OSError:
                continue
            time.sleep(0.002)
    assert max(names.count("file") + names.count("decode") for names in seen) == 1
    assert Path("one/calls.csv").read_bytes() == Path("free/calls.csv").read_bytes()


def test_clips_are_cut_from_the_files_when_they_are_asked_for(mouse_file):
    os.link(mouse_file, "a.wav")
    exported = {}
    for kept in "yes", "no":
        squeakd("analyze", f"--out={kept}", *settings(audio__clips=kept), "a.wav")
        squeakd("export", f"--from={kept}", "--format=csv", "--clips", f"--out=from-{kept}")
        exported[kept] = {
            path.name: path.read_bytes().split(b"guan")[0]
            for path in Path(f"from-{kept}").rglob("*.wav")
        }
    assert exported["no"] == exported["yes"] and len(exported["no"]) > 50
    assert len(list(Path("no").rglob("*"))) <= 4

    [(call,)] = sql("no", "SELECT max(call) FROM calls")
    with dashboard("no") as client, dashboard("yes") as other:
        reply = client.ask("clip", call=call)
        assert without_arrival(reply) == without_arrival(other.ask("clip", call=call))
        assert base64.b64decode(reply["wav"]).startswith(b"RIFF")
        os.remove("a.wav")
        assert client.ask("clip", call=call)["code"] == "no_clip"
