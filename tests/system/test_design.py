"""A report's design: its contrasts, its warnings, the choice of calls, and the tidy table."""

import csv
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from drawn_study import QUICK
from harness import RATE_HZ, change_store, hiss, read_csv, sql, squeakd, write_wav
from pytest import approx
from scipy.stats import ttest_1samp

DESIGN = "--by=genotype,sex", "--along=age", "--block=litter", "--order=wt"
SCRIPT = Path(__file__).parents[2] / "examples/mixed_model.R"


def report(study, out, *arguments, **options):
    return squeakd("report", "--from", study, "--out", out, *QUICK[:2], *arguments, **options)


@pytest.fixture(scope="module")
def designed(pups, tmp_path_factory):
    out = tmp_path_factory.mktemp("designed")
    report(pups, out, *DESIGN, "--bin=20")
    return out


def rows(out, table, **wanted):
    return [row for row in read_csv(out / f"{table}.csv") if wanted.items() <= row.items()]


def test_only_the_planted_effect_is_a_discovery(designed):
    main = [row for row in rows(designed, "differences", family="main") if row["q"]]
    found = [
        (row["measure"], row["key"], row["contrast"]) for row in main if float(row["q"]) < 0.05
    ]
    assert found == [("duration_ms", "genotype", "overall")]
    asked = {"calls_per_min", "mean_hz", "bandwidth_hz", "shape_flat", "type_1", "repertoire"}
    assert asked <= {row["measure"] for row in main}
    levels = rows(designed, "differences", measure="duration_ms", key="genotype", contrast="level")
    assert [row["at"] for row in levels] == ["P4", "P8", "P12"]


def test_each_contrast_is_that_of_the_litters(designed):
    values = np.zeros((6, 2, 2, 3))  # by litter, genotype, sex and age
    for row in rows(designed, "tidy", measure="duration_ms"):
        cell = int(row["genotype"] == "ko"), "fm".index(row["sex"]), int(row["age"][1:]) // 4 - 1
        values[int(row["litter"][1]), *cell] = float(row["value"])
    less = values[:, 1] - values[:, 0]
    of_litters = {
        "overall": less.mean((1, 2)),
        "trend": np.polyfit([4, 8, 12], less.mean(1).T, 1)[0],
        "bend": less.mean(1) @ [-0.5, 1, -0.5],
        "interaction": (less[:, 1] - less[:, 0]).mean(1),
    }
    for name, own in of_litters.items():
        [row] = rows(designed, "differences", measure="duration_ms", key="genotype", contrast=name)
        assert float(row["difference"]) == approx(own.mean(), abs=1e-4)
        assert (row["animals"], row["units"], float(row["df"])) == ("12", "6", 5)
        if name != "overall":  # which is tested as a ratio
            assert float(row["p"]) == approx(ttest_1samp(own, 0).pvalue, rel=0.01)


def test_the_index_lists_every_table_and_none_is_empty(designed):
    tables = {path.name for path in designed.glob("*.csv")} - {"index.csv"}
    assert {row["table"] for row in read_csv(designed / "index.csv")} == tables
    assert all(read_csv(designed / name) for name in tables)
    assert {float(row["after_s"]) % 20 for row in rows(designed, "time_course")} == {10}


def test_lme4_finds_the_same_effect_in_the_tidy_table(designed):
    def fit(measure):
        formula = "value ~ genotype + age + sex + (1 | litter) + (1 | animal)"
        command = "Rscript", SCRIPT, designed / "tidy.csv", measure, formula
        lines = subprocess.check_output(command, text=True).splitlines()
        return {row[""]: float(row["Estimate"]) for row in csv.DictReader(lines)}

    [row] = rows(designed, "differences", measure="duration_ms", key="genotype", contrast="overall")
    assert fit("duration_ms")["genotypeko"] == approx(float(row["difference"]), abs=0.01)
    assert fit("calls")["ageP8"] == approx(0.4, abs=0.12)


def test_where_leaves_a_value_out_and_chooses_calls(pups, tmp_path):
    report(pups, tmp_path, "--by=age", "--where=age!=P8,duration_ms>=50,shape!=flat")
    animals = read_csv(tmp_path / "animals.csv")
    assert {row["group"] for row in animals} == {"P4", "P12"}
    calls = tmp_path / "calls"
    squeakd("export", "--from", pups, "--format=csv", "--out", calls)
    wanted = [
        row
        for row in read_csv(calls / "calls.csv")
        if row["age"] in ("P4", "P12")
        and float(row["duration_ms"]) >= 50
        and row["shape"] != "flat"
    ]
    assert sum(float(row["calls"]) for row in animals) == approx(len(wanted), rel=0.005)
    [(listened_s,)] = sql(
        pups,
        "SELECT sum(to_s - from_s) FROM listening JOIN recordings USING (recording) "
        "WHERE metadata ->> 'age' IN ('P4', 'P12')",
    )
    assert sum(float(row["listened_s"]) for row in animals) == approx(listened_s)


def test_where_reads_a_levels_number_and_refuses_a_slip(pups, tmp_path):
    for number, (where, ages) in enumerate(
        [("age>8", "P12"), ("age<=8", "P4 P8"), ("age>P4", "P8 P12")]
    ):
        report(pups, tmp_path / str(number), "--by=age", "--where", where)
        found = dict.fromkeys(row["group"] for row in rows(tmp_path / str(number), "animals"))
        assert list(found) == ages.split()
    refused = report(pups, tmp_path / "slip", "--where=age!=P44", status=2)
    assert 'nothing has the age "P44"; the values are P4,' in refused.stderr


@pytest.mark.parametrize(
    "where", ["type!=99", "label=99", "name!=trll", "jump_class=x", "shape!=x"]
)
def test_where_refuses_a_mistyped_class_of_calls(pups, tmp_path, where):
    key, value = where.replace("!", "").split("=")
    assert f'{key} "{value}"; the' in report(pups, tmp_path, "--where", where, status=2).stderr


def test_where_takes_a_type_that_calls_have_and_outliers_that_none_need_be(pups, tmp_path):
    [(label, n_calls)] = sql(
        pups, "SELECT label, count(*) FROM labelled_calls WHERE NOT outlier GROUP BY 1 LIMIT 1"
    )
    where = f"--where=label={label},type!=outlier,name="
    squeakd("export", "--from", pups, "--format=csv", where, "--out", tmp_path)
    assert len(read_csv(tmp_path / "calls.csv")) == n_calls


def test_one_block_for_all_animals_is_warned_of(pups, tmp_path):
    warning = "All the animals have one cage"
    assert warning in report(pups, tmp_path / "a", "--by=genotype", "--block=cage").stderr
    assert "have one" not in report(pups, tmp_path / "b", "--by=genotype", "--block=litter").stderr


def test_wild_type_alleles_come_first_and_blocks_keep_their_spelling(pups, tmp_path):
    study = shutil.copytree(pups, tmp_path / "study")
    for old, new in ('"wt"', '"+/+"'), ('"ko"', '"-/-"'):
        change_store(study, "UPDATE recordings SET metadata = replace(metadata, ?, ?)", old, new)
    report(study, tmp_path / "r", "--by=genotype", "--block=litter")
    first = rows(tmp_path / "r", "tidy")[0]
    assert (first["genotype"], first["litter"]) == ("'+/+", "L0")


OF_KNOCKOUTS = (
    "recording IN (SELECT recording FROM recordings WHERE metadata ->> 'genotype' = 'ko')"
)


@pytest.mark.parametrize(
    "change, warning",
    [
        ("listening SET to_s = to_s / 2, to_time = to_time / 2", "animals of ko were listened to"),
        ("calls SET outlier = call % 4 = 0", "% of the calls of ko"),
    ],
)
def test_groups_that_were_heard_differently_get_a_warning(pups, tmp_path, change, warning):
    assert warning not in report(pups, tmp_path / "alike", "--by=genotype").stderr
    study = shutil.copytree(pups, tmp_path / "study")
    change_store(study, f"UPDATE {change} WHERE {OF_KNOCKOUTS}")
    assert warning in report(study, tmp_path / "unlike", "--by=genotype").stderr


def test_a_rats_two_bands_have_their_own_rates_latencies_and_pitches(tmp_path):
    audio = hiss(5)
    for onset_s, length_s, pitch_hz in (0.5, 0.04, 55e3), (1, 0.04, 55e3), (2, 0.8, 23e3):
        frames = np.arange(round(length_s * RATE_HZ))
        ramps = np.minimum(1, np.minimum(frames, frames[::-1]) / 500)
        tone = 0.05 * ramps * np.sin(2 * np.pi * pitch_hz * frames / RATE_HZ)
        audio[round(onset_s * RATE_HZ) + frames] += tone
    sound = write_wav(tmp_path / "rat.wav", audio)
    squeakd("analyze", "--preset=rat", *QUICK, "--out", tmp_path / "out", sound)
    report(tmp_path / "out", tmp_path / "r")
    values = {row["measure"]: float(row["value"]) for row in read_csv(tmp_path / "r/tidy.csv")}
    for band, expected in ("50", (24, 0.5, 55e3)), ("22", (12, 2, 23e3)):
        found = [values[f"{name}_{band}_khz"] for name in ("calls_per_min", "latency_s", "mean_hz")]
        assert found == approx(expected, rel=0.02)
