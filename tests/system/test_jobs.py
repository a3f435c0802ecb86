"""What finishes a study without a terminal: keys, downloads, training and analysing again."""

import io
import json
import os
import re
import signal
import socket
import subprocess
import zipfile
from contextlib import suppress
from pathlib import Path

import birds
import pytest
import rig
from harness import OBEY_MODES, Client, correct, dashboard, fetch, read_csv, settings, sql, squeakd
from harness import until
from proofreader import annotations_of, proofread


@pytest.fixture
def out(tmp_path):
    rig.record_study(tmp_path / "audio", 2, 10)
    squeakd("analyze", "--out=out", *settings(map__enabled="no"), "audio", cwd=tmp_path)
    return tmp_path / "out"


def set_keys(client, *metadata):
    rows = [{"recording": i + 1, "metadata": own} for i, own in enumerate(metadata)]
    return client.ask("set_keys", recordings=rows)


def job_process(client):
    """Waits for the job, and returns its id. The remover of a folder has a session of its own."""
    listing = ["pgrep", "--parent", str(client.pid), "--session", str(os.getsid(client.pid))]
    return int(until(lambda: subprocess.run(listing, capture_output=True).stdout))


def analyse_again(client, **fields):
    """Returns a client of the new result."""
    old = client.ask("status")["store"]
    assert client.ask("analyze", **fields).get("replaced") == old
    with suppress(ConnectionError):
        while client.socket.recv(4096):
            pass
    new = until(lambda: connects(client.path)) and Client(client.path)
    status = new.ask("status")
    assert status["store"] != old == status["last_job"]["reply"]["replaced"]
    assert status["dashboard"] == client.link
    return new


def connects(path):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


def test_downloads_are_what_the_commands_write(out, tmp_path):
    with dashboard(out) as client:
        set_keys(client, {"Animal": "m1", "group": "wt"}, {"animal": "m2", "group": "ko"})
        report = fetch(client.link, "/report?by=group&order=wt&along=")
        assert report.headers["Content-Disposition"] == 'attachment; filename="report.html"'
        page = report.read()
        tables = zipfile.ZipFile(
            io.BytesIO(fetch(client.link, "/report.zip?by=group&order=wt").read())
        )
        calls = fetch(client.link, "/calls.csv?where=group%3Dko").read()
        raven = zipfile.ZipFile(
            io.BytesIO(fetch(client.link, "/export.zip?format=raven&clips").read())
        )
    squeakd("report", "--from", out, "--by=group", "--order=wt", "--out", tmp_path / "r", env={})
    assert page == tables.read("report.html") == (tmp_path / "r/report.html").read_bytes()
    assert set(tables.namelist()) == {path.name for path in (tmp_path / "r").glob("[!.]*")}
    squeakd("export", "--from", out, "--format=csv", "--where=group=ko", "--out", tmp_path / "e")
    assert calls == (tmp_path / "e/calls.csv").read_bytes() and b",m2," in calls
    assert sum(name.endswith(".wav") for name in raven.namelist()) == len(
        read_csv(out / "calls.csv")
    )


def test_a_download_needs_the_token_and_takes_no_path(out, tmp_path):
    with dashboard(out) as client:
        for route in "/report", "/report.zip", "/calls.csv", "/export.zip?format=csv", "/model":
            assert fetch(client.link[:-1], route).status == 401
        for command, route in ("report", "/report?"), ("export", "/export.zip?"):
            options = re.findall(
                r"--([\w-]+) (\S*)", squeakd(command, "--help").stdout.split("Options:")[1]
            )
            for name, value in options:
                takes_path = value in ("FOLDER", "SHEET.csv", "DIR", "FILE") or name in (
                    "set",
                    "force",
                    "help",
                )
                said = fetch(client.link, f"{route}{name}={tmp_path}/x&nonsense").read().decode()
                assert (f'no option "{name}"' in said) == takes_path, said
        for route, words in [
            ("/report?ou=x", 'no option "ou"'),
            ("/report?by=a&by=b", "twice"),
            ("/report?by=genotype", "genotype"),
            ("/report?by=--out%3Dx", "out"),
            ("/export.zip?format=xls", "must be csv"),
            ("/export.zip?format=csv&clips=perhaps", "yes or no"),
        ]:
            response = fetch(client.link, route)
            assert response.status == 400 and words in response.read().decode()
        assert fetch(client.link, "/model").status == 404
        assert [path.name for path in client.path.parent.parent.glob("*")] == [
            client.path.parent.name
        ]
        assert client.ask("download")["code"] == "unknown_type"
    assert not (tmp_path / "x").exists()


def test_a_zip_file_replaces_nothing_and_a_read_only_result_can_be_downloaded(out, tmp_path):
    (tmp_path / "mine.zip").write_text("mine")
    refusal = squeakd("report", "--from", out, "--out", tmp_path / "mine.zip", "--force", status=2)
    assert "there already" in refusal.stderr and (tmp_path / "mine.zip").read_text() == "mine"
    out.chmod(0o555)
    with dashboard(out, OBEY_MODES) as client:
        assert fetch(client.link, "/calls.csv").read().startswith(b"file,")
        assert "read-only" in client.ask("train")["message"]
    out.chmod(0o755)


def test_keys_are_set_as_a_whole_and_a_cage_moves_its_file(out):
    with dashboard(out) as client:
        assert set_keys(client, {"cage": "Rack 2", "sex": "f"}, {"cage": "rack-2"})["type"] == "ok"
        assert {row["cage"] for row in read_csv(out / "calls.csv")} == {"Rack-2"}
        for wrong in {"day": "soon"}, {"file": "x"}, {"start": "2026-01-05"}:
            assert set_keys(client, {"sex": "m"}, wrong)["code"] == "bad_field"
        assert set_keys(client, {"sex": "m"}, {}, {})["code"] == "unknown_recording"
        set_keys(client, {"cage": ""})
        first, second = client.ask("recordings")["recordings"]
    assert (first["cage"], first["metadata"], second["cage"]) == ("files", {"sex": "f"}, "Rack-2")


@pytest.mark.long
def test_a_model_is_trained_and_applied_and_the_users_work_stays(out, tmp_path, validate):
    with dashboard(out) as client:
        assert client.ask("analyze", model=True)["code"] == "no_model"
        assert "no checked stretch" in client.ask("train")["message"]
        set_keys(client, {"animal": "m1"})
        recordings = recordings_of_result(client, tmp_path)
        proofread(client, 1, 0, 10, recordings[1])
        leaving = Client(client.path)
        leaving.send("train", progress=True)
        validate(leaving.wait("progress", stage="training"))
        leaving.close()
        assert os.getpriority(os.PRIO_PROCESS, job_process(client)) == 19
        until(lambda: not client.ask("status")["jobs"])
        scores = client.ask("status")["last_job"]["reply"]["scores"]
        assert scores["f1"] > scores["default_f1"] + 0.1
        assert json.load(fetch(client.link, "/model")) and not client.ask("model")["applied"]
        new = analyse_again(client, model=True)
        assert new.ask("model")["applied"]
        first, _ = new.ask("recordings")["recordings"]
        assert (first["file"], first["metadata"], first["checked_s"]) == (
            "audio/a.wav",
            {"animal": "m1"},
            10,
        )
    rows = read_csv(out / "calls.csv")
    assert sum(row["file"] == "audio/b.wav" for row in rows) == pytest.approx(
        len(recordings[2]), abs=2
    )
    assert sorted(path.name for path in out.iterdir() if path.is_dir()) == ["backup-1", "clips"]
    assert sql(out / "backup-1", "SELECT count(*) FROM checked") == [(1,)]


def recordings_of_result(client, folder):
    listed = client.ask("recordings")["recordings"]
    return {own["recording"]: annotations_of(folder / own["file"]) for own in listed}


@pytest.mark.threads
def test_changes_wait_while_files_are_analysed_and_cancelling_leaves_all_as_it_was(out, tmp_path):
    (tmp_path / "audio/b.wav").rename(tmp_path / "b.wav")
    with dashboard(out) as client:
        assert "b.wav is not there any more" in client.ask("analyze")["message"]
        # A pipe that nobody writes to holds the analysis up for as long as the test needs.
        os.mkfifo(tmp_path / "audio/b.wav")
        before = sorted(out.iterdir())
        waiting = Client(client.path)
        waiting.send("analyze")
        child = job_process(client)
        assert client.ask("correct", action="reject", call=1)["code"] == "busy"
        assert client.ask("calls")["calls"]
        assert client.ask("cancel")["cancelled"] == 1
        assert waiting.wait("error")["code"] == "cancelled"
        assert sorted(out.iterdir()) == before and not Path(f"/proc/{child}").exists()
        correct(client, "reject", call=1)

        waiting.send("analyze")
        os.kill(job_process(client), signal.SIGKILL)
        assert "ended before it was done" in waiting.next()["message"]
        waiting.send("analyze")
        child = job_process(client)
        os.kill(client.pid, signal.SIGTERM)
        until(lambda: not Path(f"/proc/{child}").exists() and not client.path.exists())
    assert not list(out.glob("*partial")) and sql(out, "SELECT count(*) FROM changes") == [(1,)]


@pytest.mark.threads
def test_each_bird_gets_its_own_dictionary_once_it_is_named_and_analysed_again(tmp_path):
    songs = [
        birds.sing(tmp_path / f"{i}.wav", ["abcd"] * 14, voice)
        for i, voice in enumerate([birds.TUTOR, birds.STRANGER])
    ]
    squeakd("analyze", "--preset=finch", "--out", tmp_path / "out", *songs)
    with dashboard(tmp_path / "out") as client:
        set_keys(client, {"animal": "red"}, {"animal": "blue"})
        new = analyse_again(client)
        new.link, new.path = client.link, client.path
        dictionaries = analyse_again(new).ask("types")["dictionaries"]
    assert [len(own["entries"]) for own in dictionaries] == [4, 4]


def test_a_daemon_gives_a_report_while_it_listens_and_is_never_replaced(make_daemon):
    daemon = make_daemon("[http]\nlisten = 127.0.0.1:0\n[cage a]\nsimulate = 1").start()
    daemon.subscribe("call").take(3, "call")
    link = daemon.ask("status")["dashboard"]
    until(lambda: b",a," in fetch(link, "/calls.csv").read())
    assert fetch(link, "/report?by=cage").read().lower().startswith(b"<!doctype")
    assert daemon.ask("analyze")["code"] == "not_a_result"
    assert daemon.ask("set_keys", recordings=[])["code"] == "not_a_result"
    assert not daemon.ask("sample")["stretches"] and not daemon.ask("queue")["stretches"]
    assert daemon.ask("status")["cages"][0]["gaps"] == 0
