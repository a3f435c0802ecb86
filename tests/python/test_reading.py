"""open, connect and NWB."""

import itertools
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import squeakd
from harness import ROOT, chirps, correct, dashboard, package_env, read_wav, sql, write_wav
from harness import squeakd as command
from released.observe import unpack_store

BUSY = "[cage a]\nsimulate = 1\n[simulator]\nspeed = 4\nvocal_share = 0.4"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TZ", "UTC")


def assert_is_table(calls, path):
    table = pd.read_csv(path, float_precision="round_trip")
    assert len(table) > 5
    for name in set(table) & set(calls.columns[: list(calls).index("cut_short")]):
        wanted = pd.to_datetime(table[name], utc=True) if "time" in name else table[name]
        is_known = wanted.notna()
        assert calls[name].notna().tolist() == is_known.tolist(), name
        assert calls[name][is_known].tolist() == wanted[is_known].tolist(), name


def test_a_result_has_the_rows_of_its_table_with_their_keys(mouse_file, chirp_file, monkeypatch):
    os.link(mouse_file, "m_20260105_190000.wav")
    os.link(chirp_file, "undated.wav")
    Path("sheet.csv").write_text("file,animal,shape\nm_20260105_190000,007,fat\nundated,b,\n")
    command("analyze", "--out=out", "--metadata=sheet.csv", "m_20260105_190000.wav", "undated.wav")
    command("dictionary", "--from=out", "name", 1, "first")
    with dashboard("out") as client:
        correct(client, "reject", call=sql("out", "SELECT min(call) FROM calls")[0][0])
        correct(client, "add", recording=1, from_s=0.001, to_s=0.01)
    command("export", "--from=out", "--format=csv", "--out=tables")
    monkeypatch.setattr(squeakd.result, "MIN_CALLS_PER_THREAD", 5)
    result = squeakd.open("out")
    calls = result.calls
    assert_is_table(calls, "tables/calls.csv")
    assert str(calls.time.dtype) == "datetime64[ns, UTC]" and calls.outlier.dtype == bool
    assert calls.groupby("animal").time.count().to_dict() == {"007": len(calls) - 10, "b": 0}
    assert set(calls.my_shape.dropna()) == {"fat"}
    assert result.listened.groupby("animal").listened_s.sum().to_dict() == {"007": 30, "b": 2}
    assert result.listened.from_time[0] == pd.Timestamp("2026-01-05 19:00Z")
    assert result.recordings.start_time.isna().tolist() == [False, True]
    assert result.types.set_index("label").calls.to_dict() == calls.label.value_counts().to_dict()
    assert result.types.name.dropna().tolist() == ["first"]
    assert result.trials.empty and result.marks.empty


def test_arrays_show_the_calls(chirp_file):
    command("analyze", "--out=out", chirp_file)
    command("analyze", "--out=lean", "--set=audio.clips=no", chirp_file)
    result = squeakd.open("out")
    assert result.patches().shape == (10, 64, 64)
    ridge_hz = 30e3 + 1500 * (0.5 + result.patches()[3].argmax(axis=0))
    assert ridge_hz[[4, 32, 60]] == pytest.approx([56.4e3, 65e3, 73.8e3], abs=1500)
    pitch_hz, step_ms = result.contours()[3]
    assert pitch_hz[round(20 / step_ms)] == pytest.approx(65e3, abs=600)

    some = result.calls.iloc[[7, 2]]
    assert np.array_equal(result.patches(some), result.patches()[[7, 2]])
    assert np.array_equal(result.embedding(some.call), result.embedding()[[7, 2]])
    for call, clip, cut in zip(some.call, result.audio(some), squeakd.open("lean").audio(some)):
        assert np.array_equal(clip.samples, read_wav(f"out/clips/0/{call}.wav"))
        assert np.array_equal(clip.samples, cut.samples) and cut.rate_hz == 250000
    assert result.audio(9999) == [None] and result.contours([]) == []
    with pytest.raises(squeakd.SqueakdError, match="no call 9999"):
        result.patches([9999])
    assert np.array_equal(result.patches(some.iloc[0]), result.patches()[[7]])
    for wrong in result.calls.outlier, some.index:
        with pytest.raises(TypeError, match="calls"):
            result.patches(wrong)
    with pytest.raises(squeakd.SqueakdError, match="holds no store"):
        squeakd.open("nowhere")


def test_calls_of_one_type_lie_close_in_the_embedding(mouse_file):
    command("analyze", "--out=out", mouse_file)
    result = squeakd.open("out")
    vectors, labels = result.embedding(), result.calls.label.to_numpy(int)
    distances = np.linalg.norm(vectors[:, None] - vectors, axis=2) + 1e9 * np.eye(len(labels))
    assert np.mean(labels[distances.argmin(axis=1)] == labels) > 0.9


@pytest.mark.parametrize("release, name", [("236838c", "analysis"), ("47748b4", "proofread")])
def test_a_released_store_opens_and_stays_as_it_is(release, name):
    folder = unpack_store(ROOT / "tests/released" / release, name, Path("old"))
    before = (folder / "squeakd.db").read_bytes()
    command("export", "--from=old", "--format=csv", "--out=tables")
    result = squeakd.open(folder)
    assert_is_table(result.calls, "tables/calls.csv")
    assert len(result.patches()) == len(result.contours()) == len(result.calls)
    assert (folder / "squeakd.db").read_bytes() == before


def test_events_go_on_over_a_crash_and_the_live_store_can_be_read(make_daemon):
    daemon = make_daemon(BUSY).start()
    with squeakd.connect(config=daemon.config, topics="call", after=0) as events:
        daemon.command("trial", "start", "a", "drug", "dose=5")
        seqs = [event["seq"] for event in itertools.islice(events, 5)]
        daemon.subscribe("call").take(3, "call")
        daemon.kill()
        last = daemon.start().subscribe("call").wait("call", lambda call: "seq" in call)["seq"]
        while seqs[-1] < last:
            seqs.append(next(events)["seq"])
        events.ask("mark", cage="a", text="door")
        with pytest.raises(squeakd.SqueakdError, match="no cage"):
            events.ask("mark", cage="b", text="door")
    assert [(seq,) for seq in seqs] == sql(
        daemon.state, "SELECT seq FROM calls WHERE seq <= ?", last
    )
    assert next(squeakd.connect(daemon.socket, ["call"]))["seq"] > last
    assert (
        next(squeakd.connect(daemon.socket, ["call"], after=last, store="other"))["seq"] == seqs[0]
    )

    state = squeakd.open(daemon.state)
    assert len(state.calls) >= len(seqs) and state.marks.text.tolist() == ["door"]
    [trial] = state.trials.itertuples()
    assert (trial.name, trial.dose) == ("drug", "5") and pd.isna(trial.to_time)
    assert abs(trial.from_time - pd.Timestamp.now("UTC")) < pd.Timedelta("5 min")


def test_a_mistake_in_connecting_is_told_at_once(make_daemon):
    daemon = make_daemon(BUSY)
    with pytest.raises(ConnectionError, match="no daemon answers"):
        squeakd.connect(daemon.socket)
    with pytest.raises(squeakd.SqueakdError, match='no topic "calls"'):
        squeakd.connect(daemon.start().socket, ["calls"])


NWB_SCRIPT = """
import json, warnings, pynwb, squeakd
result = squeakd.open("out")
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    result.to_nwb("a.nwb")
    result.to_nwb("b.nwb", 1, age="8", sex="yes")
assert not pynwb.validate(path="a.nwb")
nwb = pynwb.NWBHDF5IO("a.nwb").read()
tables = {name: table.to_dataframe().to_dict("list") for name, table in nwb.intervals.items()}
subject = {key: str(value) for key, value in nwb.subject.fields.items()}
told = [str(one.message) for one in caught if one.category is UserWarning]
print(json.dumps([tables, subject, nwb.session_start_time.isoformat(), told]))
"""


@pytest.mark.skipif("NWB_PYTHON" not in os.environ, reason="NWB_PYTHON names no Python with pynwb")
def test_an_nwb_file_is_valid_and_has_the_subject_that_dandi_asks_for():
    pulses = 0.5 * (np.arange(500000) % 100000 > 90000)
    audio = write_wav("a_20260105_190000.wav", np.stack([chirps(2), pulses], 1))
    Path("marks.csv").write_text("time_s,text\n1.5,-3 dB\n")
    Path("sheet.csv").write_text(f"file,animal,sex,age,genotype\n{audio},m1,Female,P8,wt\n")
    command("analyze", "--sync-channel=2", "--metadata=sheet.csv", "--out=out", audio)
    command("sync", "file", "--marks=marks.csv", "--from=out")
    python = [os.environ["NWB_PYTHON"], "-c", NWB_SCRIPT]
    tables, subject, start, told = json.loads(subprocess.check_output(python, env=package_env()))
    counts = {name: len(table["start_time"]) for name, table in tables.items()}
    assert counts == {"calls": 10, "listened": 1, "marks": 1, "pulses": 4}
    assert tables["marks"]["text"] == ["-3 dB"] and start == "2026-01-05T19:00:00+00:00"
    assert tables["calls"]["file_onset_s"][1] == pytest.approx(0.3, abs=0.002)
    wanted = dict(subject_id="m1", species="Mus musculus", sex="F", age="P8D", genotype="wt")
    assert wanted.items() <= subject.items()
    [warning] = told
    assert "DANDI" in warning and "sex as" in warning and "age with its unit" in warning
