"""Looking only where it matters: the grid, the queue, and the random sample."""

import shutil

import numpy as np
import pytest
import rig
from harness import RATE_HZ, chirps, correct, dashboard, hiss, read_csv, settings, sql, squeakd
from harness import write_labels, write_wav
from proofreader import proofread, recordings_of, work_through

LEAN = settings(audio__clips="no", map__enabled="no")


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rig")
    calls, squeaks = rig.record_study(folder / "audio", 2, 30)
    squeakd("analyze", "--out", folder / "out", *LEAN, folder / "audio")
    return folder / "out", calls, squeaks


@pytest.fixture
def out(analysed, tmp_path):
    return shutil.copytree(analysed[0], tmp_path / "out")


def whole_grid(client, **fields):
    boxes, page = [], {}
    while page.get("after", True):
        page = client.ask("grid", **fields, **{"after": page["after"]} if page else {})
        boxes += page["boxes"]
    return boxes


def wheel_calls(out):
    return {call for (call,) in sql(out, "SELECT call FROM calls WHERE mean_hz < 50e3")}


def test_each_order_of_the_grid_has_every_call_once(out, validate):
    every = sorted(call for (call,) in sql(out, "SELECT call FROM labelled_calls"))
    squeaks = wheel_calls(out)
    with dashboard(out) as client:
        by_type = whole_grid(client, limit=70)
        by_doubt = whole_grid(client, order="doubt")
        by_likeness = whole_grid(client, order="likeness", like=max(squeaks))
        validate(client.ask("grid", limit=1))
        assert client.ask("grid", order="likeness", like=10**6)["code"] == "unknown_call"
        assert client.ask("grid", order="likeness")["code"] == "bad_field"
        correct(client, "accept", call=by_doubt[0]["call"])
        assert client.ask("grid", order="doubt")["boxes"][0] == by_doubt[1]
    for boxes in by_type, by_doubt, by_likeness:
        assert sorted(box["call"] for box in boxes) == every
    assert [box["label"] for box in by_type] == sorted(box["label"] for box in by_type)
    snrs_db = dict(sql(out, "SELECT call, snr_db FROM calls"))
    assert snrs_db[by_doubt[0]["call"]] < snrs_db[by_doubt[-1]["call"]] - 6
    assert by_likeness[0]["call"] == max(squeaks)
    assert {box["call"] for box in by_likeness[: len(squeaks)]} == squeaks


def test_an_action_on_many_calls_is_whole_and_is_undone_as_one_even_later(out):
    def rejected():
        return {call for (call,) in sql(out, "SELECT call FROM labelled_calls WHERE rejected")}

    squeaks = sorted(wheel_calls(out))
    with dashboard(out) as client:
        assert client.ask("correct", action="reject", calls=[*squeaks, 10**6])["type"] == "error"
        assert client.ask("correct", action="split", calls=squeaks, at_s=1)["code"] == "bad_field"
        assert not rejected()
        correct(client, "reject", calls=squeaks + squeaks[:1], author="me")
        assert rejected() == set(squeaks)
        correct(client, "name", call=squeaks[0], name="wheel", author="other")
        assert client.ask("undo", author="me")["code"] == "later_change" and rejected() == set(
            squeaks
        )
        client.ask("undo", author="other")
        assert client.ask("undo", recording=1)["undone"]["count"] == len(squeaks)
        assert not rejected()
        assert client.ask("redo")["redone"]["count"] == len(squeaks)
    squeakd("analyze", "--force", "--out", out)
    assert len(rejected()) == len(squeaks)
    with dashboard(out) as client:
        client.ask("undo")
    assert not rejected()


@pytest.mark.parametrize("names", [["b", "a"], ["20260105_190000", "20260105_190001"]])
def test_calls_come_in_the_order_of_time_whatever_their_numbers(tmp_path, names):
    files = [write_wav(tmp_path / f"{name}.wav", chirps(2 + i)) for i, name in enumerate(names)]
    squeakd("analyze", "--out", tmp_path / "out", *files)
    with dashboard(tmp_path / "out") as client:
        correct(client, "add", recording=1, from_s=0.4, to_s=0.45)
        for newest_first in False, True:
            calls, page = [], {"next": 0}
            while page["next"] is not None:
                more = {"next": page["next"]} if calls else {}
                page = client.ask("calls", by_time=True, newest_first=newest_first, limit=3, **more)
                calls += page["calls"]
            keys = ["recording", "onset_s"] if names[0] == "b" else ["time", "call"]
            order = [[call[key] for key in keys] for call in calls]
            assert len(order) == 26 and order == sorted(order, reverse=newest_first)
        some = client.ask("calls", by_time=True, recording=1, from_s=0.25, to_s=0.6, count=True)
    assert [round(call["onset_s"], 1) for call in some["calls"]] == [0.3, 0.4, 0.5]
    assert some["count"] == 3


def test_the_queue_skips_silence_and_offers_first_what_was_never_shown(tmp_path):
    rare = chirps(2, low_hz=38e3, high_hz=41e3)
    audio = np.concatenate([chirps(20), hiss(10), rare, hiss(4)])
    write_labels(write_wav(tmp_path / "a.wav", audio), [])
    squeakd("analyze", "--out", tmp_path / "out", *LEAN, tmp_path / "a.wav")
    with dashboard(tmp_path / "out") as client:
        correct(client, "check", recording=1, from_s=0, to_s=16)
        offered = [
            r["stretches"][0]["from_s"] for r, _ in work_through(client, "queue") if r["stretches"]
        ]
        assert client.ask("recordings")["recordings"][0]["unchecked_s"] == pytest.approx(
            14, abs=0.01
        )
    assert offered[0] == 30 and sorted(offered) == [16, 18, 30]


def test_the_sample_estimates_the_study_and_only_random_stretches_count(analysed, out, validate):
    _, calls, squeaks = analysed
    precision = len(calls) / (len(calls) + len(squeaks))
    with dashboard(out) as client:
        [first] = client.ask("sample")["stretches"]
        other = 3 - first["recording"]
        proofread(client, other, 0, 30, recordings_of(client)[other][1])
        chosen = client.ask("sample")
        assert chosen["checked_s"] == pytest.approx(30, abs=0.01)
        assert not chosen["with_calls"] and not chosen["precision"] and not chosen["settled"]
        replies = [reply for reply, _ in work_through(client, "sample")]
    validate(replies[-1])
    shares = [reply["precision"] for reply in replies if reply["precision"]]
    for reply in replies[-len(shares) :]:
        value, low, high = reply["precision"].values()
        assert low <= value <= high
        assert value == pytest.approx(1 - reply["false"] / reply["found"], abs=1e-3)
    assert shares[0]["high"] - shares[0]["low"] > 0.1
    assert list(shares[-1].values()) == pytest.approx([precision] * 3, abs=1e-3)
    assert replies[-1]["settled"] and replies[-1]["recall"]["value"] == 1
    assert replies[-1]["false"] == len(squeaks)


def test_calls_that_were_missed_in_silence_lower_the_recall(tmp_path):
    audio = np.concatenate([chirps(2), hiss(4, RATE_HZ)])
    found = [(0.1 + 0.2 * i, 0.14 + 0.2 * i, "") for i in range(10)]
    write_labels(write_wav(tmp_path / "a.wav", audio), found + [(3, 3.04, ""), (5, 5.04, "")])
    squeakd("analyze", "--out", tmp_path / "out", *LEAN, tmp_path / "a.wav")
    with dashboard(tmp_path / "out") as client:
        *_, (last, _) = work_through(client, "sample")
    assert (last["with_calls"], last["without_calls"], last["missed"]) == (1, 2, 2)
    assert last["recall"]["value"] == pytest.approx(10 / 12, abs=1e-3)
    assert len(read_csv(tmp_path / "out/calls.csv")) == 12
