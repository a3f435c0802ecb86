"""Groups that differ only in how much they call differ in nothing else, and real differences stay.

`./run bench chance` is the long version.
"""

from dataclasses import replace
from itertools import combinations
from math import log, log2

import numpy as np
import pytest
from drawn_study import (
    QUICK,
    Group,
    chain,
    draw_study,
    make_pool,
    read_cells,
    report_by_kind,
    welch_p,
    whistle,
)
from harness import change_store, read_csv, sql, squeakd
from pytest import approx
from scipy.stats import entropy


@pytest.fixture(scope="module")
def pools(tmp_path_factory):
    return {name: make_pool(tmp_path_factory.mktemp(name), name) for name in ("mouse", "finch")}


@pytest.fixture
def report_of(pools, tmp_path):
    def run(preset="mouse", **groups):
        study = draw_study(pools[preset], tmp_path / "study", groups, seed=2)
        return report_by_kind(
            study, tmp_path / "r", "--against", pools[preset].parent / "tutor.json"
        )

    return run


def overlaps(report):
    rows = read_csv(report / "group_similarity.csv")
    return {row["aspect"]: float(row["overlap"]) for row in rows}


def means(report, measure):
    rows = read_csv(report / "profile.csv")
    return {row["group"]: float(row["mean"] or "nan") for row in rows if row["measure"] == measure}


@pytest.mark.parametrize(
    "preset, quiet, changes, must_cover",
    [
        (
            "mouse",
            Group(chain(0), 25, animals=80),
            {"calls": 80},
            "profile stereotypy, profile entropy_bits, measures sd, measures q3, spectrum",
        ),
        (
            "mouse",
            Group(chain(0.6, shift=0), 30, animals=120),
            {"calls": 90},
            "transitions probability, shape_transitions probability, usage, fit, distributions",
        ),
        (
            "mouse",
            Group(chain(0.7), 72, animals=30, calls_per_bout=12, days=2),
            {"calls": 240, "silence_s": 10},
            "development drift, development share, measures p1, measures p99, imitation sequence",
        ),
        (
            "finch",
            Group(chain(0.5), 75, animals=40, calls_per_bout=15, days=2),
            {"calls": 240},
            "profile motif_share, imitation sound, imitation sequence, development drift",
        ),
    ],
    ids=["random", "repeats", "days", "song"],
)
def test_calling_less_changes_nothing_else(report_of, preset, quiet, changes, must_cover):
    """So many animals show a bias that would take many studies of ten to see."""
    report = report_of(preset, quiet=quiet, other=replace(quiet, **changes))
    chances = {
        keys: p
        for keys, values in read_cells(report).items()
        # Medians stay plain, for users to check against their calls. The rarefied one is q2.
        if keys[0] not in ("measures median", "development f0_hz", "profile snr_db")
        and (p := welch_p(values["quiet"], values["other"], min_animals=15)) is not None
    }
    assert set(must_cover.split(", ")) <= {keys[0] for keys in chances}
    limit = 0.01 / len(chances)  # Bonferroni's
    assert {keys: p for keys, p in chances.items() if p < limit} == {}
    assert min(overlaps(report).values()) > 0.97


def test_entropy_and_stereotypy_tell_orders_apart_in_few_calls(report_of):
    chances = {"random": chain(0), "chain": chain(0.6), "fixed": chain(1)}
    groups = {name: Group(own, 25, animals=30) for name, own in chances.items()}
    report = report_of(**groups, too_quiet=Group(chain(0), 20))
    bits = {name: entropy(own[0], base=2) for name, own in chances.items()}
    found_bits, stereotypy = means(report, "entropy_bits"), means(report, "stereotypy")
    assert np.isnan([found_bits.pop("too_quiet"), stereotypy.pop("too_quiet")]).all()
    assert found_bits == approx(bits, abs=0.25)  # from 24 steps
    assert stereotypy == approx({name: 1 - own / log2(6) for name, own in bits.items()}, abs=0.1)
    assert (found_bits["fixed"], stereotypy["fixed"]) == (0, 1)
    [row] = [r for r in read_csv(report / "run_lengths.csv") if r["statistic"] == "stereotypy"]
    assert (row["run_length"], row["animals"], row["animals_without"]) == ("24", "90", "10")


def test_one_animal_has_the_statistics_of_all_its_calls(report_of, tmp_path):
    report = report_of(alone=Group(chain(0.5), 300, animals=1))
    query = "SELECT learned_label, mean_hz FROM calls WHERE recording = 2 ORDER BY onset_s"
    labels, pitches_hz = np.transpose(sql(tmp_path / "study", query))

    def bits(*columns):
        return entropy(np.unique(columns, axis=1, return_counts=True)[1], base=2)

    before, after = labels[:-1], labels[1:]
    random = np.random.default_rng(1)
    shuffled = np.mean([bits(before, random.permutation(after)) for _ in range(500)])
    unexplained = (bits(before, after) - bits(before)) / (shuffled - bits(before))
    next_bits = bits(after) + 5 / (2 * 299 * log(2))
    assert means(report, "stereotypy")["alone"] == approx(1 - unexplained, abs=0.001)
    assert means(report, "entropy_bits")["alone"] == approx(next_bits * unexplained, abs=0.003)

    found = {
        row["statistic"]: float(row["value"])
        for row in read_csv(report / "measures_by_animal.csv")
        if (row["kind"], row["measure"]) == ("all", "mean_hz")
    }
    shares = {"p1": 0.01, "q1": 0.25, "q2": 0.5, "median": 0.5, "q3": 0.75, "p99": 0.99}
    expected = {name: np.quantile(pitches_hz, share) for name, share in shares.items()}
    expected |= {"n": 300, "mean": pitches_hz.mean(), "sd": pitches_hz.std(ddof=1)}
    assert found == approx(expected)


def test_a_probability_leaves_out_the_step_that_follows_a_types_last_call(report_of, tmp_path):
    report_of(alone=Group(chain(0), 8, animals=1))
    calls = sql(tmp_path / "study", "SELECT call FROM calls WHERE recording = 2 ORDER BY onset_s")
    for (call,), label in zip(calls, [1, 1, 2, 1, 3, 2, 3, 2]):
        change_store(
            tmp_path / "study", "UPDATE calls SET learned_label = ? WHERE call = ?", label, call
        )
    report = report_by_kind(tmp_path / "study", tmp_path / "r")
    found = {"count": [], "probability": []}
    for row in read_csv(report / "transitions_by_animal.csv"):
        found[row["statistic"]].append(float(row["value"]))
    assert found["count"] == [1, 1, 1, 1, 0, 1, 0, 2, 0]
    assert found["probability"] == [0.5, 0.5, 0, 0.5, 0, 0.5, 0, 1, 0]


def test_overlap_is_near_the_true_one_for_few_calls_and_for_many(report_of):
    chances = {"forward": chain(1), "backward": chain(1, -1), "loose": chain(0.4)}
    for calls, tolerance in (25, 0.15), (400, 0.04):
        report = report_of(**{name: Group(own, calls) for name, own in chances.items()})
        found = {
            (row["aspect"], row["first_group"], row["second_group"]): float(row["overlap"])
            for row in read_csv(report / "group_similarity.csv")
        }
        for a, b in combinations(sorted(chances), 2):
            true = np.minimum(chances[a], chances[b]).sum() / 6
            assert found["syntax", a, b] == approx(true, abs=tolerance)
            assert found["usage", a, b] == approx(1, abs=tolerance)


def test_groups_that_differ_in_loudness_are_marked(tmp_path):
    sheet = "file,animal,kind\n"
    for kind, gain_db in ("loud", 0), ("same", 0), ("faint", -9):
        for number in range(3):
            seed = number + 3 * (kind == "same")
            whistle(tmp_path / f"{kind}{number}.wav", list(range(6)) * 4, seed, gain_db)
            sheet += f"{kind}{number},{kind}{number},{kind}\n"
    (tmp_path / "sheet.csv").write_text(sheet)
    squeakd("analyze", *QUICK, "--metadata=sheet.csv", "--out=out", ".", cwd=tmp_path)
    report = "report", "--from=out", "--by=kind", "--order=loud,same", *QUICK[:2]
    assert "dB lower than that of" in squeakd(*report, "--out=r", cwd=tmp_path).stderr
    for row in read_csv(tmp_path / "r/differences.csv"):
        assert row["snr_differs"] == str(int(row["group"] == "faint")), row

    # Calls that are all still found keep their types and their order.
    for measure in "calls", "stereotypy":
        found = means(tmp_path / "r", measure)
        assert found["faint"] == approx(found["loud"], abs=0.02)
