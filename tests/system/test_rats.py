"""What is particular to rats: their long calls, their bedding, and two that call at once."""

import numpy as np
import pytest
from harness import RATE_HZ, correct, dashboard, read_csv, sql, squeakd, write_labels, write_wav
from scenes import LEAN, Scene, band_of_noise, times, voice

RAT = "--preset", "rat"


def low_call(random, duration_s):
    t = times(duration_s)
    pitch_hz = random.uniform(21e3, 26e3) + 4e3 * np.exp(-t / 0.02) + 200 * np.sin(30 * t)
    return random.uniform(0.3, 1.5) * voice(pitch_hz, [0.2, 0.02, 0.008, 0.002])


def high_call(random):
    t = times(random.uniform(0.03, 0.06))
    swing_hz = 7e3 * np.sin(2 * np.pi * 80 * t) if random.random() < 0.5 else 2.5e5 * t
    return voice(random.uniform(52e3, 60e3) + swing_hz, [random.uniform(0.01, 0.05)])


def chorus(seed, n_low=6):
    """One rat's 50 kHz calls lie within, and across the ends of, another's 22 kHz calls."""
    random = np.random.default_rng(seed)
    scene = Scene(1 + 1.5 * n_low, seed=seed)
    for at_s in 0.6 + 1.5 * np.arange(n_low):
        scene.add_call(at_s, low_call(random, 1))
        for into_s in -0.015, 0.4, 0.7, 0.985:
            scene.add_call(at_s + into_s, high_call(random))
    return scene


@pytest.mark.parametrize("seed", [1, 2])
def test_two_rats_at_once_are_both_kept(tmp_path, seed):
    scene = chorus(seed)
    rows = scene.analyse(tmp_path, *RAT)
    classes = [row and row["rat_class"] for row in scene.found(rows)]
    assert classes == (["22_khz_long"] + 4 * ["50_khz"]) * 6 and len(rows) == 30
    assert all(float(row["interval_ms"]) == 0 for row in rows[1:5])
    assert float(rows[5]["interval_ms"]) == pytest.approx(455, abs=16)
    assert not any(row["overlapped"] == "1" for row in rows)

    above = scene.analyse(tmp_path, *RAT, "--set", "detection.low_hz=35000")
    assert [row["rat_class"] for row in above] == ["50_khz"] * 24


def test_a_table_of_both_and_two_microphones_give_the_same(tmp_path):
    scene = chorus(3, n_low=3)
    expected = [row["rat_class"] for row in scene.analyse(tmp_path, *RAT)]
    assert len(expected) == 15
    write_labels(tmp_path / "scene.wav", [(*call, "") for call in sorted(scene.calls)])
    assert [row["rat_class"] for row in scene.analyse(tmp_path, *RAT, "--segments")] == expected

    other = 0.6 * np.roll(scene.audio, 100) + Scene(len(scene.audio) / RATE_HZ, seed=9).audio
    stereo = write_wav(tmp_path / "stereo.wav", np.column_stack([scene.audio, other]))
    (tmp_path / "sheet.csv").write_text("file,animal\nstereo.wav,pair\n")
    squeakd("analyze", *RAT, *LEAN, "--metadata=sheet.csv", "--out=both", stereo, cwd=tmp_path)
    assert [row["rat_class"] for row in read_csv(tmp_path / "both/calls.csv")] == expected


def test_a_call_within_another_is_proofread_on_its_own(tmp_path):
    scene = chorus(4, n_low=1)
    low, _, inner, *_ = scene.found(scene.analyse(tmp_path, *RAT))
    onset_s, offset_s = scene.calls[2]

    def classes():
        query = "SELECT rat_class FROM labelled_calls WHERE NOT rejected ORDER BY onset_s"
        return [own for (own,) in sql(tmp_path / "out", query)]

    before = classes()
    with dashboard(tmp_path / "out") as client:
        correct(client, "delete", call=int(inner["call"]))
        assert len(classes()) == 4
        correct(client, "add", recording=1, from_s=onset_s, to_s=offset_s)
        correct(client, "move", call=int(low["call"]), from_s=0.61, to_s=1.59)
    assert classes() == before


def test_a_22_khz_call_is_long_or_short_and_its_echo_is_no_call(tmp_path):
    random = np.random.default_rng(5)
    scene = Scene(8)
    for i, duration_s in enumerate([0.06, 0.25, 0.35, 1.2]):
        call = low_call(random, duration_s)
        echo = np.zeros(len(call) + RATE_HZ // 3)
        for delay_s in random.uniform(0.002, 0.3, 200):
            gain = 0.08 * random.choice([-1, 1]) * 10 ** (-3 * delay_s / 0.3)
            echo[round(delay_s * RATE_HZ) :][: len(call)] += gain * call
        scene.add_call(0.7 + 1.5 * i, call)
        scene.add_noise(0.7 + 1.5 * i, echo)
    classes = [row["rat_class"] for row in scene.analyse(tmp_path, *RAT)]
    assert classes == 2 * ["22_khz_short"] + 2 * ["22_khz_long"]


def test_bedding_is_no_sign_of_distress_and_a_faint_call_is(tmp_path):
    random = np.random.default_rng(6)
    scene = Scene(22)
    for at_s in np.arange(0.5, 20, 0.25):
        duration_s, low_hz = random.uniform(0.01, 0.15), random.uniform(5e3, 20e3)
        rustle = band_of_noise(random, duration_s, low_hz, low_hz + random.uniform(8e3, 25e3))
        scene.add_noise(at_s, random.uniform(0.01, 0.1) * rustle * np.exp(-times(duration_s) * 30))
    scene.add_call(20.8, voice(np.full(RATE_HZ // 2, 23e3), [0.0012]))
    rows = scene.analyse(tmp_path, *RAT)
    assert scene.share_found(rows, 0.02) == 1 and len(rows) == 1


def test_dropouts_at_the_start_do_not_spoil_the_background(tmp_path):
    random = np.random.default_rng(7)
    scene = Scene(9)
    for at_s in 1.05, 2.85:
        scene.audio[round(at_s * RATE_HZ) :][:9000] *= 0.1
    for at_s in np.arange(0.3, 8.8, 0.3):
        scene.add_call(at_s, high_call(random))
    rows = scene.analyse(tmp_path, *RAT)
    assert scene.share_found(rows) == 1 and len(rows) == len(scene.calls)


def test_a_trill_may_be_shallow_and_ride_on_a_rise_and_a_faint_call_is_none(tmp_path):
    random = np.random.default_rng(8)
    scene, t = Scene(9), times(0.05)
    for i in range(40):
        swing_hz = random.uniform(1500, 3000) * np.sin(2 * np.pi * random.uniform(60, 110) * t)
        pitch_hz = 50e3 + random.uniform(0, 2e5) * t + (swing_hz if i < 20 else 0)
        scene.add_call(0.5 + 0.2 * i, voice(pitch_hz, [0.01 if i < 20 else 0.0016]))
    rows = scene.found(scene.analyse(tmp_path, *RAT))
    assert [row["shape"] == "trill" for row in rows] == [True] * 20 + [False] * 20
