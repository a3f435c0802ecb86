import json
import shutil
from collections import Counter

import pytest
from harness import change_store, is_change, read_csv, settings, simulate, sql, squeakd

LIVE = """
[cage a]
simulate = 1
[simulator]
vocal_share = 0.4
speed = 5
[dictionary]
min_calls = 100
relearn_calls = 30
[map]
window_slices = 400
[audio]
clips = no
"""


@pytest.fixture(scope="module")
def analysed(tmp_path_factory, mouse_file):
    folder = tmp_path_factory.mktemp("analysed")
    squeakd("analyze", "--out", folder, mouse_file, *settings(audio__clips="no", map__enabled="no"))
    return folder


@pytest.fixture
def folder(analysed, tmp_path):
    return shutil.copytree(analysed, tmp_path / "out")


def edit(folder, *arguments, status=0):
    return squeakd("dictionary", "--from", folder, *arguments, status=status)


def labels(folder):
    return {int(row["call"]): int(row["label"]) for row in read_csv(folder / "calls.csv")}


def test_edits_change_the_table_and_can_all_be_undone(folder):
    original = (folder / "calls.csv").read_text()
    before = labels(folder)
    first, second, third = [label for label, _ in Counter(before.values()).most_common(3)]
    moved, dropped = [call for call, label in before.items() if label == first][:2]
    edits = [
        ("name", first, "=trill"),
        ("merge", second, first),
        ("reject", third),
        ("relabel-call", moved, third),
        ("accept-call", moved),
        ("reject-call", dropped),
    ]
    for arguments in edits:
        edit(folder, *arguments)

    expected = {
        call: first if label == second else label
        for call, label in before.items()
        if label != third and call != dropped
    }
    assert labels(folder) == {**expected, moved: third}
    assert {row["name"] for row in read_csv(folder / "calls.csv")} == {"", "'=trill"}
    assert "=trill" in edit(folder).stdout and "(rejected)" in edit(folder).stdout
    for _ in edits:
        edit(folder, "undo")
    assert (folder / "calls.csv").read_text() == original
    assert "no edit to undo" in edit(folder, "undo", status=2).stderr
    assert "no label 99" in edit(folder, "reject", 99, status=2).stderr
    assert "no call 9999" in edit(folder, "reject-call", 9999, status=2).stderr
    assert "one type already" in edit(folder, "merge", first, first, status=2).stderr


def test_a_type_can_be_split_and_that_undone(folder):
    before = labels(folder)
    [(label, _)] = Counter(before.values()).most_common(1)
    edit(folder, "name", label, "mixed")
    said = edit(folder, "split", label).stderr
    after = labels(folder)
    parts = {after[call] for call in before if before[call] == label}
    assert len(parts) == 2 and not parts & set(before.values())
    assert all(f"Made label {part}." in said for part in parts)
    assert {
        row["name"] for row in read_csv(folder / "calls.csv") if int(row["label"]) in parts
    } == {"mixed"}
    for action, expected in ("undo", before), ("redo", after):
        edit(folder, action)
        assert labels(folder) == expected
    assert "has ended" in edit(folder, "split", label, status=2).stderr


@pytest.mark.parametrize("n_merged", [1, 2])
def test_a_split_takes_a_merge_apart_and_both_can_be_undone(folder, n_merged):
    before = labels(folder)
    first, *others = [label for label, _ in Counter(before.values()).most_common(1 + n_merged)]
    states = []
    for arguments in [
        *(("merge", other, first) for other in others),
        *[("split", first)] * n_merged,
    ]:
        states.append(labels(folder))
        edit(folder, *arguments)
    after = labels(folder)
    assert len({(before[call], after[call]) for call in before}) == len(set(before.values()))
    assert len(set(after.values())) == len(set(before.values()))
    for expected in reversed(states):
        edit(folder, "undo")
        assert labels(folder) == expected


def test_a_report_labels_calls_that_are_behind_by_the_newest_version(folder, tmp_path):
    def usage(name):
        squeakd("report", "--from", folder, "--out", tmp_path / name, *settings(map__enabled="no"))
        return [read_csv(tmp_path / name / f"{table}.csv") for table in ("usage", "fit", "bouts")]

    edit(folder, "reject", 2)
    expected = usage("newest")
    stale = "UPDATE calls SET similarity = 0, learned_label = ?, version = ? "
    stale += "WHERE learned_label <> 2 AND "
    change_store(folder, stale + "call <= 50", None, None)
    change_store(folder, stale + "call > 100", 99, 0)
    change_store(folder, "UPDATE dictionaries SET labelled_version = NULL")
    assert usage("stale") == expected
    squeakd("export", "--from", folder, "--format=csv", "--out", tmp_path / "csv")
    exported = {int(row["call"]): int(row["label"]) for row in read_csv(tmp_path / "csv/calls.csv")}
    assert exported == labels(folder)
    assert sql(folder, "SELECT 1 FROM calls WHERE learned_label = 99")

    change_store(folder, "UPDATE calls SET learned_label = 2, version = 0 WHERE call = 101")
    edit(folder, "relabel-all")
    assert 101 not in labels(folder) and 99 not in labels(folder).values()


def test_given_and_spread_names_reach_the_report_and_exports(folder, tmp_path):
    edit(folder, "name", 1, "given")
    change_store(folder, "UPDATE calls SET spread_name = 'spread' WHERE learned_label = 2")
    squeakd("report", "--from", folder, "--out", tmp_path / "r", *settings(map__enabled="no"))
    expected = {"1": "given", "2": "spread"}
    for path in (tmp_path / "r").glob("*.csv"):
        for row in read_csv(path):
            for key, name in {
                "type": "name",
                "label": "name",
                "class": "name",
                "from_type": "from_name",
            }.items():
                if key in row and row.get("kind", "type") == "type":
                    assert row[name] == expected.get(row[key], ""), path
    for table, column in ("usage", "class"), ("measures", "class"), ("name_transitions", "to_name"):
        assert {"given", "spread"} <= {row[column] for row in read_csv(tmp_path / f"r/{table}.csv")}
    for form in "csv", "jsonl", "raven", "audacity", "das":
        squeakd("export", "--from", folder, "--format", form, "--out", tmp_path / form)
        text = "".join(path.read_text() for path in (tmp_path / form).glob("[!.]*"))
        assert "given" in text and "spread" in text.replace("spread_name", ""), form


def test_a_corrected_call_reads_the_same_everywhere(folder, make_daemon, validate):
    before = labels(folder)
    moved = min(before)
    target = next(label for label in before.values() if label != before[moved])
    edit(folder, "relabel-call", moved, target)
    edit(folder, "name", target, "trill")
    squeakd("export", "--from", folder, "--format", "jsonl", "--out", folder / "export")
    with open(folder / "export/calls.jsonl") as lines:
        exported = json.loads(next(lines))
    daemon = make_daemon("[cage idle]\npipe = /absent")
    shutil.copytree(folder, daemon.state)
    reply = daemon.start().ask("get_call", call=moved)
    validate(reply)
    call = reply["call"]
    assert (call["label"], call["name"]) == (target, "trill")
    assert call == daemon.ask("calls", limit=1)["calls"][0]
    shared = call.keys() & exported.keys()
    assert len(shared) > 30 and all(call[key] == exported[key] for key in shared)
    assert daemon.ask("get_call", call=10**9)["code"] == "unknown_call"


def test_an_exported_dictionary_labels_alike_in_analyze_and_another_daemon(
    folder, tmp_path, mouse_file, make_daemon
):
    edit(folder, "name", 1, "first")
    edit(folder, "merge", 2, 1)
    exported = tmp_path / "mine.json"
    exported.write_text(edit(folder, "export").stdout)
    squeakd("analyze", "--out", tmp_path / "again", "--dictionary", exported, mouse_file)
    assert labels(tmp_path / "again") == labels(folder)
    assert "first" in (tmp_path / "again/calls.csv").read_text()

    daemon = make_daemon(f"[cage a]\nfile = {mouse_file}\nimport = {exported}")
    for _ in range(2):
        client = daemon.start().subscribe("call", after=daemon.ask("status")["last_seq"])
        calls = client.take(3, "call")
        assert [call["label"] for call in calls] == list(labels(folder).values())[:3]
        assert calls[0]["dictionary"] == json.loads(exported.read_text())["dictionary"]
        daemon.stop()
    refused = squeakd(
        "analyze",
        "--out",
        tmp_path / "x",
        "--preset",
        "rat",
        "--dictionary",
        exported,
        mouse_file,
        status=2,
    )
    assert "for the preset mouse" in refused.stderr


@pytest.mark.threads
def test_edits_survive_relearning_and_restarts_and_freezing_holds(make_daemon, validate):
    daemon = make_daemon(LIVE).start()
    client = daemon.subscribe("call", "dictionary")
    first, second = [entry["label"] for entry in client.wait("dictionary")["entries"][:2]]
    assert daemon.ask("edit", action="merge", label=second, target=first)["type"] == "ok"
    daemon.command("dictionary", "name", first, "<b>é</b>")
    daemon.stop()

    client = daemon.start().subscribe("call", "dictionary")
    event = client.take(2, "dictionary", where=is_change)[-1]
    validate(event)
    assert {entry["label"]: entry.get("name") for entry in event["entries"]}[first] == "<b>é</b>"
    announced = {call["label"] for call in client.all("call")}
    assert first in announced and second not in announced

    daemon.command("dictionary", "freeze")
    version = client.wait("dictionary", frozen=True)["version"]
    assert {call["version"] for call in client.take(60, "call")[5:]} == {version}
    assert daemon.ask("relabel_all")["relabelled"] > 200
    assert sql(daemon.state, "SELECT DISTINCT version FROM calls") == [(version,)]
    oldest = daemon.ask("calls", limit=1)["calls"][0]
    assert oldest["announced_label"] is None and oldest["label"]
    daemon.command("dictionary", "unfreeze")
    client.wait("dictionary", version=version + 1)


@pytest.mark.threads
def test_names_spread_from_a_few_calls_to_old_and_new_ones(make_daemon, tmp_path):
    path = simulate(tmp_path / "a.wav", 12, vocal_share=0.4, variation=0.1)
    shapes = [row["label"] for row in read_csv(tmp_path / "a.labels.csv")]
    daemon = make_daemon(f"[cage a]\nfile = {path}")
    squeakd("analyze", "--segments", "--out", daemon.state, path)
    for shape in set(shapes):
        for call in [i + 1 for i, own in enumerate(shapes) if own == shape][:2]:
            edit(daemon.state, "name-call", call, shape)
    edit(daemon.state, "relabel-all")
    spread = [row["spread_name"] for row in read_csv(daemon.state / "calls.csv")]
    assert sum(a == b for a, b in zip(spread, shapes)) >= 0.9 * len(shapes)

    event = daemon.start().subscribe("map").wait("map", lambda event: len(event["calls"]) >= 25)
    names = [call.get("name") for call in event["calls"]]
    assert sum(a == b for a, b in zip(names, shapes)) >= 0.8 * len(names)


def test_one_example_names_its_like_and_no_other(tmp_path):
    path = simulate(tmp_path / "a.wav", 40, vocal_share=0.4)
    shapes = [row["label"] for row in read_csv(tmp_path / "a.labels.csv")]
    squeakd("analyze", "--segments", "--out", tmp_path / "out", path)
    for shape in "wave", "chevron", "step-down":
        edit(tmp_path / "out", "name-call", shapes.index(shape) + 1, "mine")
        edit(tmp_path / "out", "relabel-all")
        rows = read_csv(tmp_path / "out/calls.csv")
        named = [own for own, row in zip(shapes, rows) if row["spread_name"]]
        assert named.count(shape) >= 0.9 * max(len(named), shapes.count(shape))
        edit(tmp_path / "out", "undo")


def test_compare_runs_every_method_and_maps_the_calls(analysed, tmp_path):
    lines = squeakd("compare", analysed, "--tsne", tmp_path / "map.csv").stdout.splitlines()
    rows = {line[:28].strip(): [float(cell) for cell in line[28:].split()] for line in lines[1:]}
    assert len(rows) == 6
    assert rows["k-means"][0] == rows["SSC by LASSO, as published"][0] == 10
    assert rows["squeakd"][4] > max(0.85, rows["k-means"][4])
    [outlier_percent] = {row[1] for row in rows.values()}
    assert 0 < outlier_percent < 30

    points = read_csv(tmp_path / "map.csv")

    def nearest(point):
        return min(
            (other for other in points if other is not point),
            key=lambda other: sum((float(other[a]) - float(point[a])) ** 2 for a in "xy"),
        )

    assert sum(nearest(point)["cluster"] == point["cluster"] for point in points) > 0.9 * len(
        points
    )
