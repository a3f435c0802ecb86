"""squeakd merge: one result of many, with everyone's work."""

import json
import os
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

import birds
import pytest
from harness import (
    OBEY_MODES,
    ROOT,
    SQUEAKD,
    correct,
    dashboard,
    hiss,
    read_csv,
    settings,
    simulate,
    sql,
    squeakd,
    write_wav,
)
from released.observe import unpack_store

NAMES = "a", "b", "c"
FILES = [f"{name}_2026010{day}_120000.wav" for day, name in enumerate(NAMES, 1)]
BOUTS = ["abcd", "dcba"] * 8
DURATIONS_MS = {"a": 120, "b": 70, "c": 90}
CALLS = """SELECT source, onset_s, offset_s, rejected, corrected, own_name
           FROM labelled_calls JOIN recordings USING (recording) ORDER BY 1, 2"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("merge")
    for seed, (name, file) in enumerate(zip(NAMES, FILES), 1):
        simulate(folder / file, 10, seed=seed, vocal_share=0.4)
        squeakd("analyze", "--out", name, file, cwd=folder)
    for seed, name in enumerate(["x", "y"]):
        birds.sing(folder / f"{name}.wav", BOUTS, seed=seed)
        squeakd("analyze", "--preset=finch", "--out", name, f"{name}.wav", cwd=folder)
    return folder


@pytest.fixture(autouse=True)
def results(made, tmp_path, monkeypatch):
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def merge(*arguments, out="all", **options):
    return squeakd("merge", "--out", out, *arguments, **options)


def edit(folder, action, *arguments):
    squeakd("dictionary", "--from", folder, action, *arguments)


def name_syllable(folder, letter, name):
    edit(folder, "name", birds.label_near(folder, DURATIONS_MS[letter]), name)


def names_of(letter, folder="all"):
    """Counts the names that the syllable has in each file, or "rejected"."""
    query = """SELECT source, iif(rejected, 'rejected', name)
               FROM labelled_calls JOIN recordings USING (recording) WHERE call IN (
                   SELECT call FROM (SELECT call, row_number() OVER (
                       PARTITION BY recording ORDER BY onset_s) - 1 AS place FROM calls)
                   WHERE substr('abcddcba', place % 8 + 1, 1) = ?)"""
    return Counter(sql(folder, query, letter))


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.suffix in (".csv", ".wav")
    }


def test_it_gives_what_one_analysis_gives():
    before = Path("a/squeakd.db").read_bytes()
    squeakd("analyze", "--out", "one", *FILES)
    merge(*NAMES)
    assert contents("all") == contents("one") and len(contents("one")) > 100
    for table in "calls patches recordings listening sensitivity examples types events".split():
        columns = "recording, audio, settings, dictionary" if table == "recordings" else "*"
        query = f"SELECT {columns} FROM {table}"
        assert sql("all", query) == sql("one", query), table
    query = "SELECT cage, time, event FROM map_snapshots"
    assert sql("all", query) == sql("one", query) != []
    assert Path("a/squeakd.db").read_bytes() == before

    merge("a", "b", out="first")
    merge("first", "c", out="again")
    assert contents("again") == contents("one")


def test_a_list_of_results_may_come_from_windows():
    Path("list.txt").write_bytes(b"\xef\xbb\xbfb\r\n\r\nc\r\n")
    merge("a", "--list=list.txt")
    assert sql("all", "SELECT source FROM recordings") == [(file,) for file in FILES]


def test_parts_need_no_dictionary_map_or_clips():
    lean = settings(dictionary__enabled="no", map__enabled="no", audio__clips="no")
    for name, file in zip(NAMES, FILES):
        squeakd("analyze", "--force", "--out", name, *lean, file)
    merge(*NAMES, *settings(dictionary__enabled="yes", map__enabled="yes"))
    squeakd("analyze", "--out", "one", *settings(audio__clips="no"), *FILES)
    assert contents("all") == contents("one")
    assert all(row["label"] for row in read_csv("all/calls.csv"))


def test_birds_and_cages_come_from_the_sheet():
    birds.sing("z.wav", BOUTS, birds.STRANGER)
    squeakd("analyze", "--preset=finch", "--out", "z", "z.wav")
    Path("sheet.csv").write_text("file,animal,cage\nx,red,r1\ny,Red,R1\nz,blue,r2\n")
    merge("x", "y", "z", "--metadata=sheet.csv")
    options = "--preset=finch", "--metadata=sheet.csv", "--out=one"
    squeakd("analyze", *options, "x.wav", "y.wav", "z.wav")
    assert contents("all") == contents("one")
    assert sql("all", "SELECT name FROM dictionaries ORDER BY 1") == [("blue",), ("red",)]


def test_corrections_marks_and_trials_are_kept_and_can_be_undone(validate):
    for name in NAMES:
        calls = [call for (call,) in sql(name, "SELECT call FROM calls LIMIT 9")]
        with dashboard(name) as client:
            correct(client, "delete", call=calls[0])
            correct(client, "reject", call=calls[1])
            correct(client, "name", call=calls[2], name=f"from-{name}")
            correct(client, "join", call=calls[4], target=calls[5])
            correct(client, "check", recording=1, from_s=5, to_s=6)
            assert client.ask("mark", cage="files", text=name)["type"] == "ok"
    wanted = sum((sql(name, CALLS) for name in NAMES), [])
    for file in FILES:
        os.remove(file)
    merge(*NAMES)
    assert sql("all", CALLS) == wanted
    assert sql("all", "SELECT recording FROM checked") == [(1,), (2,), (3,)]
    assert sql("all", "SELECT text FROM marks") == [(name,) for name in NAMES]
    assert not sql("all", "SELECT 1 FROM contours WHERE contour_hz IS NULL")
    added = []
    for seq, text in sql("all", "SELECT seq, json FROM events"):
        validate(event := json.loads(text))
        assert event["seq"] == seq
        added += event.get("added", [])
    assert [(call,) for call in added] == sql("all", "SELECT call FROM calls WHERE corrected")

    with dashboard("all") as client:
        for _ in range(5):
            assert client.ask("undo", recording=2)["type"] == "ok"
    query = "SELECT 1 FROM labelled_calls WHERE recording = ? AND (rejected OR corrected)"
    assert sql("all", query, 1) and sql("all", query, 3) and not sql("all", query, 2)


def test_names_pass_to_all_and_a_rejection_only_to_its_own_calls():
    name_syllable("x", "a", "stack")
    name_syllable("y", "b", "down")
    edit("y", "reject", birds.label_near("y", DURATIONS_MS["c"]))
    merge("x", "y")
    assert names_of("a") == {("x.wav", "stack"): 16, ("y.wav", "stack"): 16}
    assert names_of("b") == {("x.wav", "down"): 16, ("y.wav", "down"): 16}
    assert names_of("c") == {("x.wav", None): 16, ("y.wav", "rejected"): 16}
    assert len(sql("all", "SELECT * FROM dictionaries")) == 1


def test_types_that_were_merged_are_so_for_all():
    edit("x", "merge", *(birds.label_near("x", DURATIONS_MS[letter]) for letter in "bc"))
    name_syllable("y", "a", "stack")
    merge("x", "y")
    counts = sql("all", "SELECT count(*) FROM labelled_calls GROUP BY label ORDER BY 1")
    assert counts == [(32,), (32,), (64,)]


def test_two_names_for_one_type_both_stay():
    name_syllable("x", "a", "stack")
    name_syllable("y", "a", "harmonic")
    log = merge("x", "y").stderr
    assert names_of("a") == {("x.wav", "stack"): 16, ("y.wav", "harmonic"): 16}
    assert 'the name "stack"' in log and 'the name "harmonic"' in log
    assert len(sql("all", "SELECT DISTINCT label FROM labelled_calls WHERE name NOT NULL")) == 1


def test_calls_that_lose_their_name_are_counted():
    """Two syllables are too few for a type of their own, until the other result brings more."""
    birds.sing("few.wav", ["abc"] * 20 + ["dd"])
    squeakd("analyze", "--preset=finch", "--out=few", "few.wav")
    [(label,)] = sql("few", "SELECT label FROM labelled_calls ORDER BY call DESC LIMIT 1")
    edit("few", "name", label, "mine")
    assert '2 of the 22 calls that were named "mine"' in merge("few", "y").stderr


def test_a_bird_that_was_analysed_apart_keeps_its_dictionary():
    Path("sheet.csv").write_text("file,animal\nx,red\ny,blue\n")
    for name in "xy":
        options = "--preset=finch", "--metadata=sheet.csv", f"--out={name}2"
        squeakd("analyze", *options, f"{name}.wav")
    edit("y2", "split", birds.label_near("y2", 120))
    merge("x2", "y2")
    query = """SELECT calls.dictionary, version, label FROM labelled_calls AS calls
               JOIN recordings USING (recording) WHERE source = 'y.wav' ORDER BY onset_s"""
    assert sql("all", query) == sql("y2", query)
    assert len(sql("all", "SELECT * FROM dictionaries")) == 2


def test_an_imported_dictionary_gets_everyones_edits():
    name_syllable("x", "a", "stack")
    Path("types.json").write_text(squeakd("dictionary", "--from=x", "export").stdout)
    for name in "xy":
        squeakd("analyze", "--dictionary=types.json", f"--out={name}2", f"{name}.wav")
    name_syllable("x2", "b", "down")
    name_syllable("y2", "a", "renamed")
    merge("x2", "y2")
    assert names_of("a") == {("x.wav", "renamed"): 16, ("y.wav", "renamed"): 16}
    assert names_of("b") == {("x.wav", "down"): 16, ("y.wav", "down"): 16}

    name_syllable("y2", "b", "fall")
    assert (
        '"fall", and an earlier one calls it "down"' in merge("x2", "y2", out="no", status=1).stderr
    )
    assert "--dictionary" in merge("x2", "y", out="no", status=2).stderr


def test_merging_again_keeps_the_work_done_on_the_merged_result():
    def reject(folder, recording, index):
        query = "SELECT call FROM calls WHERE recording = ? LIMIT 1 OFFSET ?"
        with dashboard(folder) as client:
            correct(client, "reject", call=sql(folder, query, recording, index)[0][0])

    def n_rejected():
        query = "SELECT sum(rejected) FROM labelled_calls GROUP BY recording"
        return [count for (count,) in sql("all", query)]

    reject("a", 1, 0)
    merge("a", "b")
    assert "--force" in merge("a", "b", status=2).stderr
    reject("a", 1, 1)
    merge("a", "b", "--force")
    assert n_rejected() == [2, 0]

    reject("all", 2, 0)
    edit("all", "name", 1, "mine")
    reject("a", 1, 2)
    reject("c", 1, 0)
    assert "a has changes of its own" in merge(*NAMES, "--force").stderr
    merge(*NAMES, "--force")
    assert n_rejected() == [2, 1, 1]
    query = "SELECT count(DISTINCT recording) FROM labelled_calls WHERE name = 'mine'"
    assert sql("all", query) == [(3,)]


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--preset=mouse-pup"], "cage.preset = mouse-pup"),
        (settings(detection__gap_ms=10), "detection.gap_ms = 10"),
        (settings(dictionary__size=3), "dictionary.size = 3"),
        (settings(rack__compare="no"), "rack.compare = no"),
    ],
)
def test_plans_that_differ_are_refused(options, cause):
    squeakd("analyze", "--force", "--out", "b", *options, FILES[1])
    log = merge("a", "b", status=2).stderr
    assert "b was analysed with another plan than a" in log and cause in log
    assert "another plan" in merge("b", "a", status=2).stderr
    assert not Path("all").exists()
    if "size" in cause:
        merge("a", "b", *settings(dictionary__size=4))
        assert sql("all", "SELECT count(DISTINCT label) FROM labelled_calls") == [(4,)]


def test_a_recording_that_is_in_two_is_refused():
    shutil.copy(FILES[0], "copy.wav")
    squeakd("analyze", "--out", "d", "copy.wav")
    assert f"d: copy.wav is in a too, as {FILES[0]}" in merge("a", "b", "d", status=2).stderr
    assert "count twice" in merge("a", "./a", status=2).stderr
    assert "another --out" in merge("a", "b", "--force", out="./a", status=2).stderr
    assert "holds no store" in merge("a", FILES[0], status=2).stderr
    assert not Path("all").exists()


def test_files_of_one_name_and_equally_silent_ones_stay_apart():
    for folder, name, seed in [("p", "f.wav", 1), ("q", "f.wav", 2), ("r", "g.wav", 2)]:
        os.mkdir(folder)
        write_wav(f"{folder}/{name}", hiss(1, seed=seed))
        squeakd("analyze", "--out", "out", name, cwd=folder)
    assert "the same audio" in merge("p/out", "q/out", "r/out").stderr
    assert sql("all", "SELECT count(DISTINCT source), count(DISTINCT audio) FROM recordings") == [
        (3, 3)
    ]


@pytest.mark.long
def test_a_killed_merge_is_refused_and_can_be_run_again():
    with dashboard("a") as client:
        correct(client, "reject", call=sql("a", "SELECT min(call) FROM calls")[0][0])
    began_s = time.monotonic()
    merge(*NAMES, out="whole")
    taken_s = time.monotonic() - began_s
    n_unfinished = 0
    for share in (0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9):
        shutil.rmtree("all", ignore_errors=True)
        with subprocess.Popen([SQUEAKD, "merge", "--out", "all", *NAMES]) as process:
            while not Path("all/squeakd.db").exists():
                time.sleep(0.001)
            time.sleep(share * taken_s)
            process.kill()
        export = [SQUEAKD, "export", "--from=all", "--format=csv", "--force", "--out=tables"]
        done = subprocess.run(export, capture_output=True, text=True)
        if done.returncode:
            n_unfinished += "unfinished merge" in done.stderr
            merge(*NAMES)
        assert contents("all") == contents("whole")
    assert n_unfinished


def test_results_on_a_read_only_disk_and_of_an_earlier_release():
    subprocess.run(["chmod", "-R", "a-w", "a", "b"], check=True)
    merge("a", "b", prefix=OBEY_MODES)
    old = unpack_store(ROOT / "tests/released/47748b4", "proofread", Path("old"))
    squeakd("export", "--from", old, "--format=csv", "--out=before")
    merge(old, out="new")
    squeakd("export", "--from=new", "--format=csv", "--out=after")
    before, after = (
        [(row["call"], row["label"], row["name"]) for row in read_csv(f"{folder}/calls.csv")]
        for folder in ("before", "after")
    )
    assert before == after != []
