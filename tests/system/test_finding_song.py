"""The built-in network, on synthetic song from another generator than the one that taught it."""

import json

import numpy as np
import pytest
from birds import RATE_HZ, STRANGER, TUTOR, syllable
from harness import sql
from scenes import Scene, band_of_noise, faded, times, voice

SYLLABLES = [*TUTOR.values(), *STRANGER.values()]


def any_syllable(random):
    return syllable(*SYLLABLES[random.integers(len(SYLLABLES))], random)


def brief_note(random):
    pitch_hz = random.uniform(2500, 6000) * np.linspace(1, random.uniform(0.7, 1.3), 320)
    return voice(pitch_hz, [0.05, 0.01], RATE_HZ)


def noisy_note(random):
    low_hz = random.uniform(1800, 3500)
    noise = band_of_noise(random, random.uniform(0.03, 0.08), low_hz, 2.2 * low_hz, RATE_HZ, 4)
    return 0.05 * faded(noise, 0.004, RATE_HZ)


def sing(make, gap_s, seed):
    """Returns a scene of 15 bouts, each of 8 sounds."""
    random = np.random.default_rng(seed)
    scene = Scene(26, RATE_HZ, seed)
    for bout in range(15):
        at_s = 1.3 + 1.6 * bout
        for _ in range(8):
            at_s = scene.add_call(at_s, random.uniform(0.5, 1.5) * make(random)) + gap_s
    return scene


def add_flaps(scene, seed):
    """They are 20 dB over the hiss, and about 10 dB under the song."""
    random = np.random.default_rng(seed)
    for at_s in np.arange(1.2, 25, 0.045):
        if at_s % 1.6 < 1:
            flap = band_of_noise(random, 0.03, 200, 9000, RATE_HZ, 1)
            scene.add_noise(at_s, 0.02 * flap * np.sin(np.pi * times(0.03, RATE_HZ) / 0.03) ** 2)


@pytest.mark.parametrize(
    "make, gap_s, has_flaps",
    [
        (any_syllable, 0.004, False),
        (brief_note, 0.015, False),
        (noisy_note, 0.04, False),
        (any_syllable, 0.04, True),
    ],
)
def test_hard_song_is_found(tmp_path, make, gap_s, has_flaps):
    scene = sing(make, gap_s, seed=1)
    if has_flaps:
        add_flaps(scene, seed=2)
    rows = scene.analyse(tmp_path, "--preset", "finch")
    share = scene.share_found(rows, 0.02 if has_flaps else 0.01)
    print(make.__name__, gap_s, has_flaps, share, len(rows))
    assert share >= 0.95 and len(rows) <= 1.05 * len(scene.calls)


def test_flaps_alone_are_no_song(tmp_path):
    scene = Scene(26, RATE_HZ)
    add_flaps(scene, seed=3)
    assert scene.analyse(tmp_path, "--preset", "finch") == []


def test_16_khz_needs_no_setting(tmp_path):
    scene = Scene(4, 16000)
    for i in range(12):
        pitch_hz = np.linspace(900, 700 + 20 * i, 1400)
        scene.add_call(1.2 + 0.2 * i, voice(pitch_hz, [0.02] * 7, 16000))
    rows = scene.analyse(tmp_path, "--preset", "finch")
    assert scene.share_found(rows) == 1 and len(rows) == 12


def test_threshold_db_leaves_out_faint_syllables_and_gap_ms_joins_them(tmp_path):
    random = np.random.default_rng(4)
    scene = Scene(5, RATE_HZ)
    for i in range(10):
        gain = 1 if i >= 5 else 0.1
        end_s = scene.add_call(1.2 + 0.35 * i, gain * syllable(*TUTOR["b"], random))
        scene.add_call(end_s + 0.015, gain * syllable(*TUTOR["c"], random))
    counts = [
        len(scene.analyse(tmp_path, "--reset", "--preset=finch", "--set", f"detection.{setting}"))
        for setting in ("threshold_db=0", "threshold_db=25", "gap_ms=40")
    ]
    assert counts == [20, 10, 10]


def test_a_stack_has_a_contour_of_its_fundamental_and_a_tone_no_goodness(tmp_path):
    scene = Scene(3, RATE_HZ)
    scene.add_call(1.2, voice(np.linspace(700, 1000, 3200), [0, 0.01, 0.03, 0.04, 0.02], RATE_HZ))
    scene.add_call(1.6, voice(np.linspace(3000, 3200, 3200), [0.05], RATE_HZ))
    stack, tone = scene.found(scene.analyse(tmp_path, "--preset", "finch"))
    assert float(stack["goodness_of_pitch"]) > 0.8 and float(tone["goodness_of_pitch"]) < 0.1
    assert float(tone["f0_hz"]) == pytest.approx(3100, rel=0.01)
    step_ms, contour = sql(tmp_path / "out", "SELECT step_ms, contour_hz FROM contours")[0]
    contour_hz = np.array(json.loads(contour), float)[1:-1]
    middles_ms = step_ms * (1.5 + np.arange(len(contour_hz)))
    assert contour_hz == pytest.approx(700 + 3 * middles_ms, rel=0.02)


def test_a_long_sweep_spoils_no_song_before_or_after_it(tmp_path):
    random = np.random.default_rng(5)
    scene = Scene(6, RATE_HZ)
    for at_s in [*np.arange(1.2, 2, 0.2), *np.arange(4, 5.8, 0.2)]:
        scene.add_call(at_s, syllable(*TUTOR["a"], random))
    scene.add_noise(2.3, voice(np.linspace(2500, 7000, 38400), [0.3], RATE_HZ))
    rows = scene.analyse(tmp_path, "--preset", "finch")
    assert scene.share_found(rows) == 1 and len(rows) == len(scene.calls)
