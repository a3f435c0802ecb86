"""The classes of the literature, on whistles whose shape leaves no doubt."""

import numpy as np
import pytest
from harness import RATE_HZ, hiss, read_csv, settings, squeakd, write_wav

# Knots of (progress, kHz); two at one progress are a jump. Then the range of durations in ms.
MOUSE = {
    "short": ([(0, 0), (1, 2)], 5.5, 7.5),
    "flat": ([(0, 0), (0.5, 1.5), (1, -0.5)], 20, 120),
    "up": ([(0, -6), (0.3, 2), (1, 6)], 15, 80),
    "down": ([(0, 6), (0.7, 0), (1, -6)], 15, 80),
    "chevron": ([(0, -6), (0.45, 6), (1, -5)], 30, 120),
    "reverse_chevron": ([(0, 6), (0.5, -5), (1, 7)], 30, 120),
    "complex": ([(0, -6), (0.3, 6), (0.6, -6), (1, 6)], 50, 150),
    "step_up": ([(0, -9), (0.5, -7), (0.5, 9), (1, 8)], 20, 100),
    "step_down": ([(0, 8), (0.4, 9), (0.4, -8), (1, -9)], 20, 100),
    "two_steps": ([(0, -8), (0.3, -7), (0.3, 9), (0.7, 9), (0.7, -7), (1, -8)], 35, 120),
    "multi_steps": (
        [(0, 8), (0.25, 8), (0.25, -8), (0.5, -8), (0.5, 8), (0.75, 8), (0.75, -8), (1, -8)],
        50,
        150,
    ),
}
RAT = {
    "22_khz": ([(0, -29), (0.1, -31), (1, -32)], 300, 900),
    "flat": MOUSE["flat"],
    "step": MOUSE["two_steps"],
    "trill": ([(i / 64, 6 * np.sin(i * np.pi / 8)) for i in range(65)], 45, 75),
    "modulated": MOUSE["complex"],
}


def sing(path, shapes, pitch_khz, count, seed):
    """Returns each call's shape and middle. They lie from 10 to 40 dB above the noise."""
    random = np.random.default_rng(seed)
    pieces, calls, at_s = [np.zeros(RATE_HZ // 2)], [], 0.5
    for name in random.permutation(list(shapes) * count):
        knots, shortest_ms, longest_ms = shapes[name]
        t = np.arange(round(random.uniform(shortest_ms, longest_ms) * RATE_HZ / 1e3)) / RATE_HZ
        progress, khz = np.transpose(knots)
        depth = 1 if name == "22_khz" else random.uniform(0.85, 1.4)
        khz = depth * np.interp(t / t[-1], progress, khz) + pitch_khz + random.uniform(-4, 4)
        khz += 0.3 * np.sin(2 * np.pi * random.uniform(20, 60) * t)
        edges = np.minimum(1, np.minimum(t, t[-1] - t) / 0.0005)
        level = 0.0013 * 10 ** random.uniform(0, 1.5)
        pieces += [level * edges * np.sin(2e3 * np.pi * np.cumsum(khz) / RATE_HZ)]
        pieces += [np.zeros(round(random.uniform(0.13, 0.2) * RATE_HZ))]
        calls.append((str(name), at_s + t[-1] / 2))
        at_s += (len(pieces[-2]) + len(pieces[-1])) / RATE_HZ
    audio = np.concatenate(pieces)
    write_wav(path, audio + hiss(len(audio) / RATE_HZ, seed=seed))
    return calls


def shapes_found(folder, calls):
    rows = read_csv(folder / "calls.csv")
    return [
        next((r["shape"] for r in rows if float(r["onset_s"]) < at < float(r["offset_s"])), None)
        for _, at in calls
    ]


@pytest.mark.parametrize("preset, shapes, pitch_khz", [("mouse", MOUSE, 70), ("rat", RAT, 55)])
def test_clear_shapes_are_told(tmp_path, preset, shapes, pitch_khz):
    calls = sing(tmp_path / "a.wav", shapes, pitch_khz, 20, seed=1)
    lean = settings(map__enabled="no", dictionary__enabled="no", audio__clips="no")
    squeakd("analyze", "--preset", preset, "--out", tmp_path / "out", *lean, tmp_path / "a.wav")
    found = shapes_found(tmp_path / "out", calls)
    wrong = [(call, shape) for call, shape in zip(calls, found) if call[0] != shape]
    print(preset, len(calls), wrong)
    assert len(wrong) <= 0.05 * len(calls)
    assert max(sum(call[0] == name for call, _ in wrong) for name in shapes) <= 3


def test_the_limits_are_settings_and_the_report_goes_by_shape(tmp_path):
    shapes = {name: MOUSE[name] for name in ("up", "step_down")}
    calls = sing(tmp_path / "a.wav", shapes, 70, 12, seed=2)
    for out, limits in [
        ("usual", {}),
        ("wide", {"shapes__change_hz": 40e3, "shapes__jump_hz": 40e3}),
        ("long", {"shapes__short_ms": 500}),
    ]:
        squeakd("analyze", "--out", tmp_path / out, *settings(**limits), tmp_path / "a.wav")
    assert set(shapes_found(tmp_path / "wide", calls)) == {"flat"}
    assert set(shapes_found(tmp_path / "long", calls)) == {"short"}

    squeakd("dictionary", "--from", tmp_path / "usual", "name", 1, "mine")
    report = tmp_path / "report"
    squeakd("report", "--from", tmp_path / "usual", "--out", report)
    usage = {r["class"]: r["mean"] for r in read_csv(report / "usage.csv") if r["kind"] == "shape"}
    assert usage == {"up": "0.5", "step_down": "0.5"}
    steps = [(a[0], b[0]) for a, b in zip(calls, calls[1:])]
    counts = {
        (row["from_shape"], row["to_shape"]): float(row["mean"])
        for row in read_csv(report / "shape_transitions.csv")
        if row["statistic"] == "count"
    }
    assert counts == {(a, b): steps.count((a, b)) for a in shapes for b in shapes}
    rows = read_csv(tmp_path / "usual/calls.csv")
    for described in read_csv(report / "types.csv"):
        own = [
            row
            for row in rows
            if described["type"] == (row["label"], "outlier")[int(row["outlier"])]
        ]
        n_like = sum(row["shape"] == described["shape"] for row in own)
        name = "" if described["type"] == "outlier" else own[0]["name"]
        assert (described["name"], int(described["calls"])) == (name, len(own))
        assert float(described["shape_share"]) == pytest.approx(n_like / len(own), abs=0.001)
        assert 2 * n_like >= len(own)
        for key in "duration_ms", "median_hz":
            assert float(described[key]) == pytest.approx(np.median([float(r[key]) for r in own]))
    [snr] = [row for row in read_csv(report / "profile.csv") if row["measure"] == "snr_db"]
    assert float(snr["mean"]) == pytest.approx(np.median([float(row["snr_db"]) for row in rows]))
