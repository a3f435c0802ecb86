"""Groups of two keys, their order and differences, the time course, and the wide table."""

import numpy as np
import pytest
from harness import chirps, hiss, read_csv, settings, squeakd, write_wav
from pytest import approx
from scipy.stats import t as student
from scipy.stats import ttest_ind, ttest_rel

PERIODS_S = [0.15, 0.2, 0.25, 0.3, 0.17, 0.22, 0.35, 0.4, 0.5, 0.6, 0.9, 0.45]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each animal calls for 2 s, and is silent for 1."""
    folder = tmp_path_factory.mktemp("groups")
    sheet = "file,animal,genotype,sex\n"
    for i, period_s in enumerate(PERIODS_S):
        write_wav(folder / f"{i}.wav", np.r_[chirps(2, period_s), hiss(1)])
        sheet += f"{i},m{i},{'wt' if i < 6 else 'ko'},{'fm'[i % 2]}\n"
    (folder / "sheet.csv").write_text(sheet)
    quick = settings(map__enabled="no", audio__clips="no")
    squeakd("analyze", *quick, "--metadata=sheet.csv", "--out=out", ".", cwd=folder)
    squeakd("dictionary", "--from=out", "name", 1, 'up "1"', cwd=folder)
    return folder


def report(folder, out, *arguments, status=0):
    return squeakd("report", "--from", folder / "out", "--out", out, *arguments, status=status)


def assert_agrees(out, t_test, **options):
    """A level in dB is no amount, so its comparison is a plain t-test."""
    levels = [float(row["snr_db"]) for row in read_csv(out / "animals.csv")]
    expected = t_test(levels[6:], levels[:6], **options)
    [row] = [row for row in read_csv(out / "differences.csv") if row["measure"] == "snr_db"]
    assert float(row["p"]) == approx(expected.pvalue, rel=0.01)
    error = float(row["difference"]) / expected.statistic
    reach = error * student.ppf(0.975, float(row["df"]))
    assert float(row["high"]) - float(row["low"]) == approx(2 * reach, rel=0.01)


def test_differences_agree_with_scipy(folder, tmp_path):
    report(folder, tmp_path, "--by=genotype", "--order=WT")
    animals = read_csv(tmp_path / "animals.csv")
    assert [row["group"] for row in animals] == ["wt"] * 6 + ["ko"] * 6
    wt, ko = np.reshape([float(row["calls_per_min"]) for row in animals], (2, 6))
    [row] = [
        row for row in read_csv(tmp_path / "differences.csv") if row["measure"] == "calls_per_min"
    ]
    assert (row["group"], row["other_group"], float(row["difference"])) == (
        "ko",
        "wt",
        approx(ko.mean() - wt.mean()),
    )
    assert float(row["ratio"]) == approx(ko.mean() / wt.mean())
    assert float(row["low"]) < float(row["difference"]) < float(row["high"]) < 0
    assert_agrees(tmp_path, ttest_ind, equal_var=False)
    for row in animals:
        assert sum(float(row[key]) for key in row if key.startswith("calls_of_type")) == float(
            row["calls"]
        )
    assert 'calls_of_name_up "1"' in animals[0] and animals[0]["sex"] == "f"


def test_two_keys_and_the_first_minutes(folder, tmp_path):
    report(folder, tmp_path / "all", "--by=genotype,sex")
    course = [row for row in read_csv(tmp_path / "all/time_course.csv") if row["group"] == "wt f"]
    assert [float(row["mean"]) > 0 for row in course] == [True] * 4 + [False] * 2
    assert {row["animals"] for row in course} == {"3"}
    report(folder, tmp_path / "cut", f"--first={1 / 60}")
    [row] = [row for row in read_csv(tmp_path / "cut/animals.csv") if row["animal"] == "m1"]
    assert (float(row["listened_s"]), float(row["calls"])) == approx((1, 5))
    assert (
        "the groups are ko, wt"
        in report(folder, tmp_path / "x", "--by=genotype", "--order=het", status=1).stderr
    )


def test_an_animal_in_both_groups_is_paired_with_itself(folder, tmp_path):
    rows = "".join(f"{i}.wav,m{i % 6},{'after' if i > 5 else 'before'}\n" for i in range(12))
    (tmp_path / "sheet.csv").write_text("file,animal,session\n" + rows)
    arguments = "--by=session", "--order=before", "--metadata", tmp_path / "sheet.csv"
    report(folder, tmp_path, "--force", *arguments)
    rates = [float(row["calls_per_min"]) for row in read_csv(tmp_path / "animals.csv")]
    [row] = [
        row for row in read_csv(tmp_path / "differences.csv") if row["measure"] == "calls_per_min"
    ]
    changes = np.subtract(rates[6:], rates[:6])
    assert row["paired"] in ("1", "true") and float(row["difference"]) == approx(changes.mean())
    assert_agrees(tmp_path, ttest_rel)


def test_one_animal_in_both_groups_is_named_and_does_not_make_them_paired(folder, tmp_path):
    rows = "".join(f"{i}.wav,m{i or 11},{'ko' if i > 5 else 'wt'}\n" for i in range(12))
    (tmp_path / "sheet.csv").write_text("file,animal,genotype\n" + rows)
    arguments = "--by=genotype", "--metadata", tmp_path / "sheet.csv", "--out", tmp_path / "r"
    assert "both: m11" in squeakd("report", "--from", folder / "out", *arguments).stderr
    assert "both: m11" in (tmp_path / "r/report.html").read_text()
    [row] = [row for row in read_csv(tmp_path / "r/differences.csv") if row["measure"] == "calls"]
    assert (row["animals"], row["other_animals"], row["paired"]) == ("5", "5", "0")
