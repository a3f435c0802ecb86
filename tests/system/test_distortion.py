"""Recorders that clip or alias, and noise that hides calls."""

import numpy as np
import pytest
from harness import RATE_HZ, hiss, read_csv, sql, squeakd, write_wav
from scenes import LEAN, Scene, band_of_noise, times, voice
from scipy import signal


def sweeps(random, count, low_hz=50e3, high_hz=90e3):
    """Yields the onset and the pitches of calls that rise by 10 kHz."""
    for i in range(count):
        yield 0.6 + 0.2 * i, random.uniform(low_hz, high_hz) + 2e5 * times(0.05)


@pytest.mark.parametrize("ceiling", [1, 0.3])
def test_an_overdriven_bark_is_no_call(tmp_path, ceiling):
    random = np.random.default_rng(1)
    scene = Scene(5)
    for at_s in 0.6 + 0.2 * np.arange(20):
        roughness = random.uniform(0, 0.06) * band_of_noise(random, 0.05, 20, 600)
        bark = voice(random.uniform(9e3, 20e3) * (1 + roughness), [random.uniform(2, 8)])
        scene.add_noise(at_s, ceiling * np.clip(bark, -1, 1))
    assert scene.analyse(tmp_path) == []


@pytest.mark.parametrize("ceiling, is_clipped", [(0.05, True), (0.4, True), (0.4, False)])
def test_flat_tops_at_any_level_are_clipping_and_no_second_animal(tmp_path, ceiling, is_clipped):
    scene = Scene(5)
    scene.audio *= ceiling
    for at_s, pitch_hz in sweeps(np.random.default_rng(2), 20):
        scene.add_call(at_s, ceiling * np.clip(voice(pitch_hz, [2 if is_clipped else 1]), -1, 1))
    rows = scene.found(scene.analyse(tmp_path))
    flags = {(row["shape"], row["clipped"], row["overlapped"]) for row in rows}
    assert flags == {("up", str(int(is_clipped)), "0")}


def test_mirrored_harmonics_are_no_second_animal(tmp_path):
    scene = Scene(5)
    for at_s, pitch_hz in sweeps(np.random.default_rng(3), 20, 64e3, 100e3):
        scene.add_call(at_s, voice(pitch_hz, [0.1, 0.03, 0.015]))
    rows = scene.found(scene.analyse(tmp_path))
    assert {(row["shape"], row["overlapped"]) for row in rows} == {("up", "0")}


def test_a_call_that_passes_half_the_rate_goes_on_rising(tmp_path):
    random = np.random.default_rng(4)
    scene, t = Scene(4), times(0.04)
    for i in range(8):
        scene.add_call(0.6 + 0.2 * i, voice(np.linspace(105e3, 133e3 + 2e3 * i, len(t)), [0.05]))
    for i in range(8):
        top_hz = random.uniform(105e3, 118e3)
        scene.add_call(2.2 + 0.2 * i, voice(top_hz - 5e7 * (t - 0.02) ** 2, [0.05]))
    rows = scene.found(scene.analyse(tmp_path))
    assert [row["shape"] for row in rows] == ["up"] * 8 + ["chevron"] * 8
    assert float(rows[0]["end_hz"]) == pytest.approx(133e3, abs=1000)


def test_a_harmonic_counts_up_to_the_top_of_the_band(tmp_path):
    scene = Scene(2)
    for i, pitch_hz in enumerate([50e3, 57e3, 59e3, 60.5e3]):
        scene.add_call(0.6 + 0.2 * i, voice(pitch_hz + 1e4 * times(0.04), [0.05, 0.01]))
    scene.add_call(1.6, voice(59e3 + 1e4 * times(0.04), [0.05]))
    assert [row["harmonic"] for row in scene.analyse(tmp_path)] == list("11110")


def test_a_burst_of_noise_does_not_cut_a_whistle_in_two(tmp_path):
    random = np.random.default_rng(5)
    scene = Scene(7)
    for i in range(20):
        at_s = 0.6 + 0.3 * i
        scene.add_call(at_s, voice(random.uniform(50e3, 80e3) + 5e4 * times(0.12), [0.005]))
        scene.add_noise(at_s + 0.045, 0.05 * random.normal(size=(5000, 7500)[i % 2]))
    rows = scene.analyse(tmp_path)
    assert scene.share_found(rows) == 1 and len(rows) == 20


def room_noise(seconds, rate_hz, seed):
    """It falls with frequency, as that of a real room and microphone does."""
    return 5 * signal.lfilter([0.2], [1, -0.8], hiss(seconds, rate_hz, seed)) / 4


@pytest.mark.parametrize("preset, rate_hz", [("mouse", RATE_HZ), ("finch", 44100)])
@pytest.mark.parametrize("gains", [(1, 20), (20, 1)])
def test_a_step_of_gain_is_listened_time_and_a_new_noise_is_not(tmp_path, preset, rate_hz, gains):
    room = room_noise(8, rate_hz, 1)
    steps = np.repeat(gains, len(room) // 2)
    for name, audio in [("gain", room * steps), ("noise", room + hiss(8, rate_hz) * (steps - 1))]:
        path = write_wav(tmp_path / f"{name}.wav", audio, rate_hz)
        squeakd("analyze", "--preset", preset, "--out", tmp_path / name, *LEAN, path)
        reasons = sql(tmp_path / name, "SELECT reason FROM gaps")
        assert reasons == ([("masked",)] if name == "noise" else [])


@pytest.mark.parametrize("preset, rate_hz", [("mouse", RATE_HZ), ("finch", 32000)])
def test_the_stored_sensitivity_is_the_level_at_which_calls_are_lost(tmp_path, preset, rate_hz):
    quiet = Scene(3, rate_hz)
    quiet.analyse(tmp_path, "--preset", preset)
    [(faintest_dbfs,)] = sql(tmp_path / "out", "SELECT faintest_dbfs FROM sensitivity")
    t = times(0.06, rate_hz)
    pitch_hz, n_harmonics = (60e3 + 1e5 * t, 1) if preset == "mouse" else (900 - 3e3 * t, 8)
    shares = []
    for above_db in -4, 4:
        scene = Scene(8, rate_hz)
        amplitude = 10 ** ((faintest_dbfs + above_db) / 20) / np.sqrt(n_harmonics)
        for i in range(20):
            scene.add_call(1.3 + 0.31 * i, voice(pitch_hz, [amplitude] * n_harmonics, rate_hz))
        shares.append(scene.share_found(scene.analyse(tmp_path, "--preset", preset), 0.03))
    assert shares[0] < 0.3 and shares[1] > 0.8


def test_the_report_shows_and_tells_that_a_group_was_in_louder_noise(tmp_path):
    sheet = "file,animal,room\n"
    for i in range(4):
        scene = Scene(130 if i == 0 else 3, 32000, seed=i)
        scene.audio[: 60 * 32000] *= 1 if i < 2 else 3
        scene.audio[60 * 32000 :] *= 2
        write_wav(tmp_path / f"{i}.wav", scene.audio, 32000)
        sheet += f"{i}.wav,bird{i},{'quiet' if i < 2 else 'loud'}\n"
    (tmp_path / "sheet.csv").write_text(sheet)
    squeakd("analyze", "--preset=finch", "--metadata=sheet.csv", "--out=out", ".", cwd=tmp_path)
    squeakd("export", "--from=out", "--format=csv", "--out=tables", cwd=tmp_path)
    minutes = read_csv(tmp_path / "tables/sensitivity.csv")[:3]
    assert [round(float(row["to_s"])) for row in minutes] == [60, 120, 130]
    levels_db = np.array([row["faintest_dbfs"] for row in minutes], float)
    assert levels_db - levels_db[0] == pytest.approx([0, 6, 6], abs=0.5)

    said = squeakd("report", "--from=out", "--by=room", "--out=report", cwd=tmp_path).stderr
    assert "louder to be heard in loud than in quiet" in said
    rows = read_csv(tmp_path / "report/profile_by_animal.csv")
    own_db = {r["animal"]: float(r["value"]) for r in rows if r["measure"] == "faintest_dbfs"}
    assert own_db["bird2"] - own_db["bird1"] == pytest.approx(9.5, abs=0.5)
    assert own_db["bird0"] - own_db["bird1"] == pytest.approx(6 * 70 / 130, abs=0.5)
