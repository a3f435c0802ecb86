"""Expected values are worked out from the calls in paper_study.py."""

from math import sqrt

import numpy as np
import pytest
from harness import RATE_HZ, change_store, chirps, hiss, read_csv, sql, squeakd, write_wav
from pytest import approx


@pytest.fixture
def report(study, tmp_path):
    """Runs a report, and returns a way to look up one number in its tables."""

    def run(*arguments):
        squeakd("report", "--from", study, "--out", tmp_path / "r", "--force", *arguments)

        def number(table, column="value", **keys):
            rows = read_csv(tmp_path / "r" / f"{table}.csv")
            [row] = [row for row in rows if keys.items() <= row.items()]
            return approx(float(row[column]), abs=1e-5) if row[column] else None

        return number

    return run


def test_the_profile_of_each_animal(report):
    number = report("--by", "genotype")
    for measure, values in {
        "listened_s": (12, 6, 6, 6),
        "calls": (7, 1, 0, 4),
        "calls_per_min": (35, 10, 0, 40),
        "latency_s": (1, 2, None, 0.5),
        "vocal_s": (0.28, 0.04, 0, 0.16),
        "vocal_share": (0.28 / 12, 0.04 / 6, 0, 0.16 / 6),
        "bouts": (3, 1, 0, 1),
        "calls_per_bout": (7 / 3, 1, None, 4),
        "entropy_bits": (None,) * 4,  # too few steps; test_false_findings.py has enough
        "stereotypy": (None,) * 4,
        "drowned_share": (0,) * 4,
    }.items():
        found = [number("profile_by_animal", animal=animal, measure=measure) for animal in "abcd"]
        assert found == list(values), measure


def test_groups_are_summarised_over_animals_and_not_calls(report):
    number = report("--by", "Genotype")
    rate = {"group": "WT", "measure": "calls_per_min"}
    assert number("profile", "animals", **rate) == 3
    assert number("profile", "mean", **rate) == 15
    assert number("profile", "sem", **rate) == sqrt((20**2 + 5**2 + 15**2) / 2 / 3)
    assert number("usage", "mean", group="WT", **{"class": "1"}) == (4 / 7 + 1) / 2
    assert number("usage", "mean", group="ko", **{"class": "s"}) == 1
    assert number("fit", "mean", group="WT", type="1") == (0.9 + 0.8) / 2
    assert number("group_similarity", "overlap", aspect="usage") is None  # of so few calls
    assert number("group_similarity", "overlap", aspect="syntax") is None


def test_transitions_stay_within_bouts_files_and_stretches_of_listening(report, study):
    def steps(statistic, *arguments):
        number = report(*arguments)
        keys = {"animal": "a", "statistic": statistic}
        return [
            number("transitions_by_animal", from_type=a, to_type=b, **keys)
            for a, b in ("11", "12", "21", "22")
        ]

    assert steps("count") == [1, 2, 1, 0]
    assert steps("probability") == [1 / 3, 2 / 3, 1, 0]
    assert steps("count", "--bout-gap", 1e6) == [1, 2, 2, 0]
    change_store(
        study, "UPDATE listening SET to_s = 2, to_time = from_time + 2 WHERE recording = 1"
    )
    change_store(
        study,
        "INSERT INTO listening SELECT 1, 2.5, 6, to_time + 0.5, to_time + 4, 0 FROM listening "
        "WHERE recording = 1",
    )
    assert steps("count", "--bout-gap", 1e6) == [1, 2, 1, 0]
    assert report()("profile_by_animal", animal="a", measure="listened_s") == 11.5


def test_measures_their_distributions_and_the_spectrum(report, tmp_path):
    number = report()
    intervals = {"animal": "d", "kind": "all", "measure": "interval_ms"}
    for statistic, value in {  # of 60, 160 across the rejected call, and 60
        "n": 3,
        "mean": 280 / 3,
        "median": 60,
        "sd": None,  # too few calls; test_false_findings.py has enough
        "q3": None,
    }.items():
        assert number("measures_by_animal", statistic=statistic, **intervals) == value
    assert (
        number("measures_by_animal", animal="d", measure="mean_hz", statistic="n", **{"class": "2"})
        == 3
    )

    bins = read_csv(tmp_path / "r/distributions_by_animal.csv")
    bins = [row for row in bins if (row["animal"], row["measure"]) == ("d", "mean_hz")]
    filled = {round(float(row["middle"]), -4): row["value"] for row in bins if row["value"] != "0"}
    assert len(bins) == 30 and filled == {50e3: "0.25", 80e3: "0.75"}

    rows = [row for row in read_csv(tmp_path / "r/spectrum_by_animal.csv") if row["animal"] == "d"]
    low_db, high_db, between_db = (
        max(float(row["value"]) for row in rows if abs(float(row["frequency_hz"]) - hz) < 2e3)
        for hz in (50e3, 80e3, 65e3)
    )
    assert high_db / low_db == approx(3, rel=0.1) and low_db > 8 and between_db < 0.5


def test_development_follows_each_type_day_by_day(report):
    number = report()

    def of_b(day, statistic):
        return number("development_by_animal", animal="a", type="2", day=day, statistic=statistic)

    assert [of_b(day, "share") for day in ("2026-01-05", "2026-01-06")] == [1 / 3, 1]
    assert of_b("2026-01-06", "drift") is None  # of one call
    assert of_b("2026-01-06", "mean_hz").expected == approx(90e3, abs=200)


def test_drift_is_from_the_first_day_that_has_enough_calls(tmp_path):
    days = {1: (0.7, 40e3), 2: (2.5, 60e3), 3: (4.5, 60e3), 4: (2.5, 80e3)}  # seconds, and pitch
    for day, (seconds, low_hz) in days.items():
        write_wav(tmp_path / f"{day}.wav", chirps(seconds, low_hz=low_hz, high_hz=low_hz + 5e3))
    rows = "".join(f"{day},a,{day}\n" for day in days)
    (tmp_path / "sheet.csv").write_text(f"file,animal,day\n{rows}")
    squeakd("analyze", "--metadata=sheet.csv", "--out=out", ".", cwd=tmp_path)
    change_store(tmp_path / "out", "UPDATE calls SET learned_label = 1, outlier = 0")
    squeakd("report", "--from=out", "--out=r", cwd=tmp_path)
    rows = read_csv(tmp_path / "r/development_by_animal.csv")
    too_few, first, same, moved = (row["value"] for row in rows if row["statistic"] == "drift")
    assert (too_few, first) == ("", "0") and float(same) == approx(0, abs=0.002)
    assert float(moved) > 0.95  # the two pitches hardly overlap


@pytest.mark.parametrize(
    "zone, arguments, group, listened_s, calls",
    [
        ("UTC", "--by phase --lights 07:00-19:00", "dark", 4, 2),
        ("UTC", "--by phase --lights 07:00-19:00", "light", 8, 5),
        ("UTC", "--by phase --lights 19:00-07:00", "dark", 8, 5),
        ("UTC", "--by hour", "18", 2, 4),
        ("UTC-5", "--by day", "2026-01-06", 10, 3),
        ("UTC", "--by file", "./a2.wav", 6, 1),
        ("UTC", "--where day=2026-01-05,genotype=wt", "all", 6, 6),
        ("UTC", "--since 2026-01-05T18:59:59.15Z --until 2026-01-06", "all", 4.85, 4),
    ],
)
def test_time_is_cut_where_a_key_changes(
    report, monkeypatch, zone, arguments, group, listened_s, calls
):
    monkeypatch.setenv("TZ", zone)
    number = report(*arguments.split())
    assert number("profile_by_animal", animal="a", group=group, measure="listened_s") == listened_s
    assert number("profile_by_animal", animal="a", group=group, measure="calls") == calls


def test_fit_grows_with_size_and_a_dictionary_matches_itself(tmp_path, mouse_file):
    squeakd("analyze", "--out", tmp_path / "out", mouse_file)
    exported = squeakd("dictionary", "--from", tmp_path / "out", "export")
    (tmp_path / "own.json").write_text(exported.stdout)
    squeakd(*"report --from out --out r --against own.json".split(), cwd=tmp_path)
    fits = [float(row["similarity"]) for row in read_csv(tmp_path / "r/fit_by_size.csv")]
    assert len(fits) >= 3 and fits == sorted(fits) and fits[-1] > fits[0] + 0.1
    matches = read_csv(tmp_path / "r/best_matches.csv")
    assert len(matches) > 5
    assert all((row["other_label"], row["similarity"]) == (row["label"], "1") for row in matches)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("--by sex", 'nothing has the key "sex"; the keys are animal, cage'),
        ("--where genotype=het", "no time that was listened to fits"),
        ("--where genotype", "must be like cage=a1"),
        ("--since 05/01/2026", "must be like 2026-01-05"),
        ("--by phase", "needs the times of the room's lights"),
        ("--where phase=dark", "needs the times of the room's lights"),
        ("--lights 7-19", "must be like 07:00-19:00"),
    ],
)
def test_a_wrong_cut_says_why_and_writes_nothing(study, tmp_path, arguments, message):
    done = squeakd("report", "--from", study, "--out", tmp_path / "r", *arguments.split(), status=2)
    assert message in done.stderr and not (tmp_path / "r").exists()


def test_live_latency_follows_time_and_not_the_order_of_recordings(report, study):
    change_store(study, "INSERT INTO meta VALUES ('live', 1)")
    shift = "from_time = from_time - 864000, to_time = to_time - 864000"
    change_store(study, f"UPDATE listening SET {shift} WHERE recording = 2")
    assert report()("profile_by_animal", animal="a", measure="latency_s") == 0.1


def test_time_without_a_group_is_left_out_with_a_warning(study, tmp_path):
    change_store(
        study,
        "UPDATE recordings SET metadata = json_remove(metadata, '$.genotype') WHERE recording = 3",
    )
    done = squeakd(
        "report", "--from", study, "--out", tmp_path / "r", "--by=genotype", "--where=hour=12"
    )
    assert "6.0 s that have no group or no animal are left out" in done.stderr
    [(source,)] = sql(study, "SELECT source FROM recordings WHERE recording = 3")
    assert f"left out altogether: {source}\n" in done.stderr


def test_a_neighbour_drowns_only_the_calls_that_are_fainter(tmp_path):
    def sweeps(levels, from_hz):
        """Four seconds, with a call of 40 ms for each onset and level."""
        t = np.arange(round(0.04 * RATE_HZ)) / RATE_HZ
        ramps = np.minimum(1, np.minimum(t, 0.04 - t) / 0.002)
        call = ramps * np.sin(2 * np.pi * (from_hz + 250e3 * t) * t)
        audio = np.zeros(4 * RATE_HZ)
        for onset_s, level in levels.items():
            audio[round(onset_s * RATE_HZ) :][: len(t)] += level * call
        return audio

    def drowned(*arguments):
        done = squeakd("report", "--from=out", "--out=r", "--force", *arguments, cwd=tmp_path)
        shares = [float(row["drowned_share"]) for row in read_csv(tmp_path / "r/animals.csv")]
        return shares, done.stderr.partition("or passed for them: ")[2].split("\n")[0]

    # Channel 1 calls ten times. Channel 2 makes one call that is fainter than their copies and
    # three that are louder, and channel 3 is silent.
    loud = sweeps({0.5 + 0.2 * i: 0.3 for i in range(10)}, 55e3)
    own = sweeps({2.7: 0.01, 3.0: 0.2, 3.3: 0.2, 3.6: 0.2}, 80e3)
    channels = [sound + hiss(4, seed=i) for i, sound in enumerate([loud, loud / 6 + own, loud / 6])]
    write_wav(tmp_path / "a.wav", np.stack(channels, 1))
    squeakd("analyze", "--out=out", "a.wav", cwd=tmp_path)
    assert drowned() == (approx([0, 0.025, 0.1], rel=0.1), "a.wav 3 (10%)")
    assert drowned("--first", 1.2 / 60)[0] == approx([0, 0.16 / 1.2, 0.16 / 1.2], rel=0.1)
    assert drowned("--where=channel=2") == (approx([0.025], rel=0.1), "")

    (tmp_path / "sheet.csv").write_text("file,channel,animal\na,1,x\na,2,x\na,3,y\n")
    shares, named = drowned("--metadata=sheet.csv", "--by=file")
    assert (shares, named) == (approx([0, 0.1], rel=0.1), "y in a.wav (10%)")

    # An accepted copy is an own call, and one of the same level is not fainter.
    [(copy,)] = sql(tmp_path / "out", "SELECT min(call) FROM calls WHERE recording = 3")
    squeakd("dictionary", "--from=out", "accept-call", copy, cwd=tmp_path)
    for level_db, share in (-41, 0.09), (-40, 0):
        change = "UPDATE calls SET duration_ms = 40, mean_dbfs = iif(call = ?, ?, -40)"
        change_store(tmp_path / "out", change, copy, level_db)
        assert drowned()[0][2] == approx(share)


def test_nothing_is_overwritten_unasked(study, tmp_path):
    assert "--force" in squeakd("report", "--from", study, "--out", tmp_path, status=2).stderr
    done = squeakd("export", "--format=csv", "--force", "--from", study, "--out", study, status=2)
    assert "holds a store" in done.stderr
