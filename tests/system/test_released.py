"""What users stored with a release must mean the same to every later version."""

import copy
import json
from collections import Counter

import pytest
from harness import ROOT, sql
from released.observe import (
    STORES,
    detect_song_with_model,
    detect_with_model,
    export_tables,
    label_sweeps,
    serve_and_ask,
    unpack,
    unpack_store,
)

RELEASED = ROOT / "tests/released"

SAID = {path.parent: json.loads(unpack(path)) for path in sorted(RELEASED.glob("*/said.json.xz"))}


def each(*names):
    """Runs a test for each release that has frozen a thing of that name."""
    cases = [(release, name) for release in SAID for name in names if name in SAID[release]]
    return pytest.mark.parametrize(
        "release, name, said",
        [(release, name, SAID[release][name]) for release, name in cases],
        ids=[f"{release.name}-{name}" for release, name in cases],
    )


@pytest.fixture(autouse=True)
def in_utc(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")


def assert_covers(now, then, path="."):
    """A later version may add fields, but changes none."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{path} lacks {key}"
            assert_covers(now[key], value, f"{path}/{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), path
        for index, value in enumerate(then):
            assert_covers(now[index], value, f"{path}/{index}")
    elif path.endswith("similarity") and isinstance(then, float):
        assert now == pytest.approx(then, abs=0.0011), path  # processors round differently
    else:
        assert now == then, path


TIME_KEYS = "hour", "day", "phase"
LABELLING = "label", "version", "similarity", "outlier", "dictionary", "name", "spread_name"


def calls_as_they_stand(said, folder):
    """The release's calls after its own relabel-all, with the three rules that are new since.

    A call has its spread name if it has no other. It is no outlier if a user has placed it. And it
    does not count if its time was not listened to. `folder` has the store as the release left it.
    """
    stored_names = dict(sql(folder, "SELECT call, spread_name FROM calls"))
    own_name = "own_name" if sql(folder, "PRAGMA user_version")[0][0] >= 6 else "NULL"
    placed = dict(sql(folder, f"SELECT call, coalesce(user_label, {own_name}) FROM calls"))
    listened = sql(
        folder,
        "SELECT call FROM calls JOIN listening USING (recording) "
        "WHERE onset_s >= from_s AND onset_s < to_s",
    )
    return {
        call["call"]: {
            **call,
            "name": call["name"] or call["spread_name"],
            "stored_name": stored_names[call["call"]],
            "outlier": call["outlier"] and not placed[call["call"]],
            "rejected": call["rejected"] or (call["call"],) not in listened,
        }
        for call in said["replies"]["calls, relabelled"]["calls"]
    }


def assert_same_call(now, then):
    """An interval now leaves out rejected calls, and test_tables.py checks it."""
    then = {key: value for key, value in then.items() if key != "interval_ms"}
    if not then.pop("stored_name") and then["spread_name"] and not now["spread_name"]:
        # A name that was stored stays. The release's relabel-all spread names to other types too.
        then = {**then, "spread_name": None, "name": now["name"] and then["name"]}
    assert_covers(now, then, f"call {then['call']}")


@each(*STORES)
def test_a_store_replays_and_answers_alike(release, said, name, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("s")
    calls = calls_as_they_stand(said, unpack_store(release, name, scratch / "store"))
    replies = serve_and_ask(scratch / "store", scratch)
    assert replies["replay"] == said["replies"]["replay"]
    for now, again in zip(
        replies["calls"]["calls"], replies["calls, relabelled"]["calls"], strict=True
    ):
        if calls[now["call"]]["stored_name"] and not again["spread_name"]:
            now = {**now, "spread_name": None, "name": again["name"] and now["name"]}
        assert now == again
    for now, then in zip(replies["calls"]["calls"], calls.values(), strict=True):
        assert_same_call(now, then)

    expected = copy.deepcopy(said["replies"])
    del expected["calls"], expected["calls, relabelled"]
    expected["export"]["file"].pop("steps", None)  # which are counted by those labels
    for cage in expected["cages"]["stored"]:
        own = [c for c in calls.values() if c["cage"] == cage["cage"] and not c["rejected"]]
        cage["calls"] = len(own)
        del expected[f"activity of {cage['cage']}"]["counts"]
        counts = Counter()
        for _, label, count in replies[f"activity of {cage['cage']}"]["counts"]:
            counts[label] += count
        assert counts == Counter(call["label"] for call in own)
    assert_covers(replies, expected)


@each(*STORES)
def test_a_store_exports_alike(release, said, name, tmp_path):
    folder = unpack_store(release, name, tmp_path / "store")
    calls = calls_as_they_stand(said, folder)
    tables = export_tables(folder, tmp_path, "--trust-file-times", "--lights=07:00-19:00")
    counted = [number for number, call in calls.items() if not call["rejected"]]
    assert sorted(call["call"] for call in tables["calls.jsonl"]) == counted
    for call in tables.pop("calls.jsonl"):
        assert_same_call(call, calls[call["call"]])

    earlier_rows = {row["call"]: row for row in said["tables"]["calls.csv"]}
    rows = tables.pop("calls.csv")
    assert sorted(int(row["call"]) for row in rows) == counted
    for row in rows:
        assert row["label"] == str(calls[int(row["call"])]["label"] or "")
        for key, value in earlier_rows.get(row["call"], {}).items():
            is_new = key in (*LABELLING, "interval_ms") or (key in TIME_KEYS and not value)
            assert is_new or row[key] == value, key
    assert_covers(
        tables, {key: rows for key, rows in said["tables"].items() if "calls." not in key}
    )


@each("model")
def test_a_model_detects_and_names_alike(release, name, said, tmp_path):
    (tmp_path / "rig.model").write_bytes(unpack(release / "rig.model.xz"))
    found = detect_with_model(tmp_path / "rig.model", tmp_path)
    assert [call[2] for call in found] == [call[2] for call in said] != []
    assert [call[:2] for call in found] == [pytest.approx(call[:2], abs=0.003) for call in said]


@each("song model")
def test_a_model_of_song_detects_and_names_alike(release, name, said, tmp_path):
    (tmp_path / "song.model").write_bytes(unpack(release / "song.model.xz"))
    found = detect_song_with_model(tmp_path / "song.model", tmp_path)
    assert [call[2] for call in found] == [call[2] for call in said] != []
    assert [call[:2] for call in found] == [pytest.approx(call[:2], abs=0.003) for call in said]


@each("sweeps")
def test_an_exported_dictionary_labels_alike(release, name, said, tmp_path):
    (tmp_path / "types.json").write_bytes(unpack(release / "dictionary.json.xz"))
    labelled = label_sweeps(tmp_path / "types.json", tmp_path)
    assert [call[:3] for call in labelled] == [call[:3] for call in said]
    similarities = [call[3] for call in said]
    assert [call[3] for call in labelled] == pytest.approx(similarities, abs=0.03)
