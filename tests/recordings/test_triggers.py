"""What triggers know of real calls while those sound: see docs/reference/figures.md."""

import numpy as np
import pytest
from harness import read_flac, settings, sql, squeakd
from song_sets import FOLDS, held_out_model

LEAN = settings(audio__clips="no", map__enabled="no")
MOMENTS_MS = 30, 45, 60, 75, 100, 140
# The share of syllables that are decided, and of those whose type after 30 ms is their final label.
FIGURES = {
    ("zebra-finch", "built in"): (1, 0.975),
    ("zebra-finch", "left out"): (0.976, 0.895),
    ("zebra-finch-echo", "built in"): (0.987, 0.969),
    ("zebra-finch-echo", "left out"): (0.905, 0.945),
    ("bengalese-finch", "built in"): (0.99, 0.993),
    ("bengalese-finch", "left out"): (0.947, 0.988),
    ("bengalese-finch-katahira", "built in"): (0.99, 0.967),
    ("bengalese-finch-katahira", "left out"): (0.971, 0.961),
    ("bengalese-finch-large", "built in"): (0.977, 0.95),
}


def is_about(flags, share):
    """Whether their share is no more than three standard errors lower."""
    return flags.mean() >= share - 3 * np.sqrt(max(share * (1 - share), 0.01) / len(flags))


def rules(**triggers):
    return [
        part
        for name, keys in triggers.items()
        for key, value in {"cage": "a", **keys}.items()
        for part in ("--set", f"trigger.{name}.{key}={value}")
    ]


def columns(folder, statement, *values):
    return np.array(sql(folder, statement, *values), float).T


def peak_hz(audio, rate_hz, end_s, low_hz, high_hz):
    """Of the 8 ms before `end_s`, by a zero-padded transform."""
    window = audio[round((end_s - 0.008) * rate_hz) : round(end_s * rate_hz)]
    spectrum = abs(np.fft.rfft(window * np.hanning(len(window)), rate_hz))
    return low_hz + spectrum[low_hz:high_hz].argmax(), spectrum[low_hz:high_hz].max()


def stack_correlations(out):
    """For each type and moment at which the finished calls are level stacks of harmonics."""
    audio = {
        recording: (read_flac(path), rate_hz)
        for recording, path, rate_hz in sql(out, "SELECT recording, path, rate_hz FROM recordings")
    }
    found = {}
    for moment_ms in MOMENTS_MS:
        rows = sql(
            out,
            """SELECT calls.label, calls.recording, fired_s, pitch_hz,
                   contour_hz ->> CAST((?1 - 4) / step_ms AS INT) AS now_hz,
                   contour_hz ->> CAST((?1 - 12) / step_ms AS INT) AS earlier_hz
               FROM decisions JOIN labelled_calls AS calls USING (call) JOIN contours USING (call)
               WHERE trigger = 'at' || ?1 AND NOT outlier""",
            moment_ms,
        )
        for label in {row[0] for row in rows}:
            _, recording, fired_s, own_hz, now_hz, earlier_hz = np.array(
                [row for row in rows if row[0] == label][:200], float
            ).T
            is_level = abs(now_hz / earlier_hz - 1) < 0.06
            if len(own_hz) < 20 or is_level.mean() < 0.7:
                continue
            usual_hz = np.median(now_hz[is_level])
            peaks = np.array(
                [
                    [
                        peak_hz(
                            *audio[one], end_s, int((k - 0.2) * usual_hz), int((k + 0.2) * usual_hz)
                        )
                        for k in range(1, int(min(7000 / usual_hz, 8)) + 1)
                    ]
                    for one, end_s in zip(recording, fired_s)
                ]
            )
            reference_hz = peaks[:, np.median(peaks[:, :, 1], axis=0).argmax(), 0]
            has_pitch = ~np.isnan(own_hz)
            r = np.corrcoef(own_hz[has_pitch], reference_hz[has_pitch])[0, 1]
            found[label, moment_ms, round(usual_hz)] = round(r, 3), round(has_pitch.mean(), 2)
    return found


@pytest.mark.parametrize("bird, network", FIGURES)
def test_a_syllable_is_known_while_it_sounds(tmp_path, recordings, bird, network):
    """The dictionary is from the first half of the files, and is tried on the second."""
    folds = [fold for fold, (names, _) in FOLDS.items() if bird in names]
    model = ["--model", held_out_model(folds[0], tmp_path)] if network == "left out" else []
    options = "--preset=finch", *LEAN, *model
    files = sorted((recordings / bird).glob("*.flac"))[:60]
    squeakd("analyze", "--out", tmp_path / "first", *options, *files[: len(files) // 2])
    types = tmp_path / "types.json"
    types.write_text(squeakd("dictionary", "--from", tmp_path / "first", "export").stdout)
    tried = rules(**{f"at{ms}": {"at_ms": ms} for ms in MOMENTS_MS}, typed={"type": 1})
    options += ("--dictionary", types, *tried)
    out = tmp_path / "second"
    squeakd("analyze", "--out", out, *options, *files[len(files) // 2 :])

    # The first second of a file is held back, and so is never acted on.
    final, is_outlier, early, confidence, late_ms = columns(
        out,
        """SELECT calls.label, outlier, decisions.label, confidence,
               1e3 * (fired_s - calls.onset_s) - 30
           FROM labelled_calls AS calls LEFT JOIN decisions
               ON decisions.call = calls.call AND trigger = 'at30'
           WHERE NOT rejected AND calls.onset_s > 1.05 AND duration_ms >= 35""",
    )
    is_decided, is_right, is_sure = ~np.isnan(early), early == final, confidence >= 0.5
    is_typical = is_decided & (is_outlier == 0)
    quartiles_ms = np.percentile(late_ms[is_decided], [25, 50, 75])
    [(n_retracted,)] = sql(
        out,
        "SELECT count(*) FROM decisions WHERE trigger = 'at30' AND retracted AND confidence >= 0.5",
    )
    print(
        f"{bird}, {network}: {len(final)} syllables, {is_decided.mean():.1%} decided;",
        f"agree {is_right[is_decided].mean():.1%},",
        f"without outliers {is_right[is_typical].mean():.1%};",
        f"sure of {is_sure[is_typical].mean():.1%}, of which {is_right[is_sure].mean():.1%} agree;",
        f"{n_retracted} sure and retracted; moment {quartiles_ms.round(1)} ms late,",
        f"SD {late_ms[is_decided].std():.1f}",
    )
    assert is_about(is_decided, FIGURES[bird, network][0])
    assert is_about(is_right[is_decided], FIGURES[bird, network][1])
    assert abs(quartiles_ms[1]) <= 1.5 and quartiles_ms[2] - quartiles_ms[0] <= 3

    stacks = stack_correlations(out)
    print("stacks, with r and the share that has a pitch", stacks)
    if bird in ("zebra-finch-echo", "bengalese-finch-katahira", "bengalese-finch-large"):
        assert np.median([r for r, _ in stacks.values()]) >= 0.9

    noise = tmp_path / "noise"
    squeakd("analyze", "--out", noise, *options, recordings / "bird-cage-noise")
    [(n_sounds, n_sure)] = sql(
        noise, "SELECT count(*), total(confidence >= 0.5) FROM decisions WHERE trigger = 'at30'"
    )
    print(f"cage noise: {n_sure:.0f} of {n_sounds} sounds are given a type")
    assert n_sure <= 3


def test_real_mouse_calls_are_told_by_their_pitch(tmp_path, recordings):
    limits_hz = 55000, 65000, 75000, 85000
    tried = rules(
        **{f"above{hz}": {"min_hz": hz} for hz in limits_hz},
        **{f"below{hz}": {"max_hz": hz} for hz in limits_hz},
    )
    squeakd("analyze", "--out", tmp_path, *LEAN, *tried, recordings / "mouse")
    is_right, delays_ms = [], []
    for hz in limits_hz:
        for side in ("above", "below"):
            low_hz, high_hz, fired_ms = columns(
                tmp_path,
                """SELECT calls.min_hz, calls.max_hz, 1e3 * (fired_s - calls.onset_s)
                   FROM labelled_calls AS calls LEFT JOIN decisions
                       ON decisions.call = calls.call AND trigger = ?
                   WHERE NOT rejected AND calls.onset_s > 0.55""",
                f"{side}{hz}",
            )
            is_above, is_below = low_hz >= hz + 5000, high_hz <= hz - 5000
            is_due = is_above if side == "above" else is_below
            is_right += list((is_due == ~np.isnan(fired_ms))[is_above | is_below])
            delays_ms += list(fired_ms[is_due & ~np.isnan(fired_ms)])
    print(f"{np.mean(is_right):.1%} of {len(is_right)} decisions are right")
    print("median and 99th percentile of the delay", np.percentile(delays_ms, [50, 99]).round(1))
    assert np.mean(is_right) >= 0.97
