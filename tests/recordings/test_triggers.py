"""What triggers know of real calls while those sound: see docs/figures.md."""

import numpy as np
import pytest
from harness import read_flac, settings, sql, squeakd
from song_sets import FOLDS, held_out_model

LEAN = settings(audio__clips="no", map__enabled="no")
MOMENTS_MS = 30, 45, 60
# The share of syllables whose type after 30 ms is their final label, with room for chance.
BIRDS = {
    "zebra-finch": 0.97,
    "zebra-finch-echo": 0.96,
    "bengalese-finch": 0.98,
    "bengalese-finch-katahira": 0.94,
    "bengalese-finch-large": 0.94,
}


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
    """Of 12 ms before `end_s`, by a zero-padded transform."""
    window = audio[round((end_s - 0.012) * rate_hz) : round(end_s * rate_hz)]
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
            is_level = abs(now_hz / earlier_hz - 1) < 0.03
            if len(own_hz) < 30 or is_level.mean() < 0.8:
                continue
            usual_hz = np.median(now_hz[is_level])
            peaks = np.array(
                [
                    [
                        peak_hz(*audio[one], end_s, int((k - 0.2) * usual_hz), int((k + 0.2) * usual_hz))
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


@pytest.mark.parametrize("bird", BIRDS)
def test_a_syllable_is_known_while_it_sounds(tmp_path, recordings, bird):
    """The dictionary is from the first half of the files, and the network never met the bird."""
    folds = [fold for fold, (names, _) in FOLDS.items() if bird in names]
    model = ["--model", held_out_model(folds[0], tmp_path)] if folds and not __import__("os").environ.get("SHIP") else []
    options = "--preset=finch", *LEAN, *model
    files = sorted((recordings / bird).glob("*.flac"))[:60]
    squeakd("analyze", "--out", tmp_path / "first", *options, *files[: len(files) // 2])
    types = tmp_path / "types.json"
    types.write_text(squeakd("dictionary", "--from", tmp_path / "first", "export").stdout)
    tried = rules(**{f"at{ms}": {"at_ms": ms} for ms in MOMENTS_MS}, typed={"type": 1})
    options += "--dictionary", types, *tried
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
        out, "SELECT count(*) FROM decisions WHERE trigger = 'at30' AND retracted AND confidence >= 0.5"
    )
    print(
        f"{bird}: {len(final)} syllables, {is_decided.mean():.1%} decided;",
        f"agree {is_right[is_decided].mean():.1%}, without outliers {is_right[is_typical].mean():.1%};",
        f"sure of {is_sure[is_typical].mean():.1%}, of which {is_right[is_sure].mean():.1%} agree;",
        f"{n_retracted} sure and retracted; moment {quartiles_ms.round(1)} ms late,",
        f"SD {late_ms[is_decided].std():.1f}",
    )
    assert is_decided.mean() >= 0.95
    assert is_right[is_decided].mean() >= BIRDS[bird]
    assert abs(quartiles_ms[1]) <= 1.5 and quartiles_ms[2] - quartiles_ms[0] <= 3

    stacks = stack_correlations(out)
    print("stacks", stacks)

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
    is_right = []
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
            print(side, hz, (is_due & np.isnan(fired_ms)).sum(), (~is_due & ~np.isnan(fired_ms) & (is_above|is_below)).sum(), np.nanpercentile(np.r_[fired_ms[is_due],5], [50, 90, 99]).round(1))
    print(sql(tmp_path, "SELECT trigger, count(*), sum(retracted) FROM decisions GROUP BY 1"))
    print(f"{np.mean(is_right):.1%} of {len(is_right)} decisions are right")
    assert np.mean(is_right) >= 0.97
