import json

import numpy as np
import pytest
from harness import chirps, read_csv, sql, squeakd, unix_s, write_wav


@pytest.fixture
def analyze(tmp_path):
    for name, audio in ("1/m é.WAV", chirps(0.3)), ("2/m é.WAV", np.stack([chirps(0.3)] * 2, 1)):
        (tmp_path / name).parent.mkdir()
        write_wav(tmp_path / name, audio)

    def run(sheet, status=0):
        (tmp_path / "sheet.csv").write_text(sheet, newline="")
        return squeakd(
            *"analyze --set rack.compare=no --metadata sheet.csv --out out 1 2".split(),
            cwd=tmp_path,
            status=status,
        )

    return run


@pytest.mark.parametrize(
    "sheet",
    [
        "file,animal_id\n1/m é.WAV,a\n2/m é.WAV,b\n",
        "\ufeffMy pups;\r\n;\r\n Animal ID ;File Name\r\nb;2\\m é\r\n;\r\n"
        "a;D:\\data\\1\\M é.wav\r\nc;absent\r\n",
        'FILE\t"animal-id"\tnote\n1/m é\ta\t\n2/m é\t"b"\n',
    ],
)
def test_a_sheet_as_people_save_it(analyze, tmp_path, sheet):
    analyze(sheet)
    stored = [
        json.loads(text) for (text,) in sql(tmp_path / "out", "SELECT metadata FROM recordings")
    ]
    assert stored == [{"animal_id": animal} for animal in "ab"]


def test_channels_have_rows_and_columns_stand_in_for_keys(analyze, tmp_path):
    analyze(
        "file,channel,animal,day,5-HT\n1/m é,,a,9,=x\n"
        "2/m é,1,b,5 Jan 2026,\n2/m é,2,c,05.01.2026,\n"
    )
    squeakd(*"export --from out --out e --format csv".split(), cwd=tmp_path)
    assert [
        (row["animal"], row["day"], row["_5_ht"]) for row in read_csv(tmp_path / "e/calls.csv")
    ] == [
        ("a", "9", "'=x"),
        ("b", "2026-01-05", ""),
        ("c", "2026-01-05", ""),
    ]


@pytest.mark.parametrize(
    "sheet, message",
    [
        ("file,animal\n1/m é,a\n", "there is no row for 2/m é.WAV"),
        ("file,animal\nm é,a\n", 'line 2: "m é" fits both'),
        ("file,animal\n1/m é,a\n1/m é.wav,b\n", "line 3: 1/m é.WAV has a row already, on line 2"),
        ("file,age,Age\n1/m é,1,2\n", "is given twice"),
        ("file,day\n1/m é,05/01/2026\n", "a date like 2026-01-05"),
        ("file,channel\n1/m é,left\n", "must be from 1 to 64"),
        ("animal\na\n", "file"),
    ],
)
def test_a_doubtful_sheet_is_refused_before_any_work(analyze, tmp_path, sheet, message):
    assert message in analyze(sheet, status=2).stderr
    assert not (tmp_path / "out").exists()


def test_trials_survive_a_crash_and_cut_the_calls(make_daemon, chirp_file, tmp_path):
    daemon = make_daemon(f"[cage a]\nfile = {chirp_file}\nloop = yes")
    client = daemon.start().subscribe("call")
    client.take(2, "call")
    assert daemon.ask("stop_trial", cage="a")["code"] == "no_trial"
    assert daemon.ask("mark", cage="b", text="x")["code"] == "unknown_cage"
    assert daemon.ask("start_trial", cage="a", name="x", metadata={"a": []})["code"] == "bad_field"
    edges_s = []
    for name in "first", "second":
        reply = daemon.ask("start_trial", cage="a", name=name, metadata={"Age": 60})
        edges_s.append(unix_s(reply["time"]))
        client.wait("call", lambda call: unix_s(call["time"]) > edges_s[-1] + 0.5)
    daemon.command("trial", "mark", "a", "=door")
    daemon.kill()
    listed = daemon.start().ask("trials")
    assert [(trial["name"], trial["to"]) for trial in listed["trials"]] == [
        ("first", listed["trials"][1]["from"]),
        ("second", None),
    ]
    assert "=door" in daemon.command("trial").stdout
    daemon.command("export", "--format", "csv", "--out", tmp_path)
    rows = read_csv(tmp_path / "calls.csv")
    for row in rows:
        ahead_s = unix_s(row["time"]) - np.array(edges_s)
        if abs(ahead_s).min() > 0.02:
            assert (row["trial"], row["age"]) == [("", ""), ("first", "60"), ("second", "60")][
                sum(ahead_s > 0)
            ]
    assert {row["trial"] for row in rows} == {"", "first", "second"}
    assert read_csv(tmp_path / "marks.csv")[0]["text"] == "'=door"


def test_a_column_animal_id_tells_the_animals_apart(analyze, tmp_path):
    analyze("File,Animal ID\n1/m é,m1\n2/m é,M1\n")
    said = squeakd(*"report --from out --out report".split(), cwd=tmp_path).stderr
    assert len(read_csv(tmp_path / "report/animals.csv")) == 1 and "--animal" not in said
