"""Commands that read a store work with the settings that it was made with."""

import json
import shutil

import pytest
from birds import sing
from harness import change_store, dashboard, read_csv, settings, simulate, squeakd

PAPER = settings(dictionary__patches="plain", dictionary__tau=0.8, dictionary__size=12)
USUAL = settings(dictionary__patches="shaped", dictionary__tau="auto", dictionary__size="auto")
MAP = settings(map__window_slices=300)
QUICK = settings(audio__clips="no", map__enabled="no")


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("sound") / "a.wav", 60, vocal_share=0.4)


@pytest.fixture(scope="module")
def papers(tmp_path_factory, sound):
    folder = tmp_path_factory.mktemp("papers")
    squeakd("analyze", "--out", folder, sound, *PAPER, *MAP, *QUICK)
    return folder


def report(out, *arguments):
    squeakd("report", "--out", out, *arguments)
    return {name: read_csv(out / f"{name}.csv") for name in ("tsne", "fit_by_size", "maps")}


def places(points):
    return [(point["x"], point["y"]) for point in points]


def share_beside_their_own(points, key):
    def nearest(point):
        return min(
            (other for other in points if other is not point),
            key=lambda other: sum((float(other[a]) - float(point[a])) ** 2 for a in "xy"),
        )

    return sum(nearest(point)[key] == point[key] for point in points) / len(points)


def test_a_report_has_the_settings_of_its_result_unless_others_are_given(papers, tmp_path):
    own = report(tmp_path / "own", "--from", papers)
    assert own == report(tmp_path / "told", "--from", papers, *PAPER, *MAP)
    assert "12" in [row["size"] for row in own["fit_by_size"]]
    assert 250 < len(own["maps"]) <= 300

    other = report(tmp_path / "other", "--from", papers, *USUAL, *settings(map__window_slices=600))
    assert len(other["tsne"]) > len(own["tsne"]), "tau no longer leaves calls out"
    assert len(other["maps"]) > 500


def test_a_report_keeps_the_types_of_its_result_together(papers, tmp_path):
    def mean_share(results, *arguments):
        shares = []
        for result in results:
            rows = report(tmp_path / "report", "--force", "--from", result, *arguments)["tsne"]
            points = [point for point in rows if point["similarity"] == "subspace"]
            shares.append(share_beside_their_own(points, "label"))
        return sum(shares) / len(shares)

    # The share of one recording moves by 0.02 with the seed, and with the processor's rounding.
    results = [papers]
    for seed in 2, 3:
        sound = simulate(tmp_path / f"{seed}.wav", 60, seed=seed, vocal_share=0.4)
        results.append(tmp_path / f"papers-{seed}")
        squeakd("analyze", "--out", results[-1], sound, *PAPER, *MAP, *QUICK)
    assert mean_share(results) > max(0.91, mean_share(results, *USUAL))


def test_each_of_several_results_has_its_own_settings(papers, tmp_path):
    sound = simulate(tmp_path / "b.wav", 20, seed=2, vocal_share=0.4)
    squeakd("analyze", "--out", tmp_path / "usual", sound, *QUICK)
    both = report(tmp_path / "both", "--from", tmp_path / "usual", "--from", papers)
    for folder in tmp_path / "usual", papers:
        alone = report(tmp_path / f"alone-{folder.name}", "--from", folder)
        name = alone["tsne"][0]["dictionary"]
        assert alone["fit_by_size"] == [r for r in both["fit_by_size"] if r["dictionary"] == name]
        assert places(alone["tsne"]) == places(r for r in both["tsne"] if r["dictionary"] == name)


def test_an_imported_dictionary_is_reported_with_its_shaping(papers, sound, tmp_path):
    (tmp_path / "types.json").write_text(squeakd("dictionary", "--from", papers, "export").stdout)
    squeakd("analyze", "--dictionary=types.json", "--out=out", sound, *QUICK, cwd=tmp_path)

    def fit(out, *arguments):
        rows = report(tmp_path / out, *arguments)["fit_by_size"]
        return [(row["size"], row["similarity"]) for row in rows if row["size"] != "12"]

    imported = fit("imported", "--from", tmp_path / "out")
    assert imported and imported == fit("learned", "--from", papers, "--set=dictionary.tau=auto")


def test_a_daemons_store_is_reported_with_the_daemons_settings(make_daemon, tmp_path):
    daemon = make_daemon(
        "[cage a]\nsimulate = 1\n[simulator]\nvocal_share = 0.4\nspeed = 10\n"
        "[dictionary]\nmin_calls = 60\nsize = 7\n[map]\nwindow_slices = 200\n"
    ).start()
    daemon.subscribe().wait("call", version=1)
    daemon.stop()
    tables = report(tmp_path / "r", "--from", daemon.state)
    assert "7" in [row["size"] for row in tables["fit_by_size"]]
    assert 0 < max(sum(d["day"] == e["day"] for d in tables["maps"]) for e in tables["maps"]) <= 200


def test_a_stored_setting_that_is_unknown_is_passed_over(papers, tmp_path):
    folder = shutil.copytree(papers, tmp_path / "out")
    change_store(folder, "INSERT INTO plan VALUES ('map.gone', '1'), ('dictionary.lambda', '77')")
    assert report(tmp_path / "a", "--from", folder) == report(tmp_path / "b", "--from", papers)


def test_the_dashboard_lays_calls_out_by_the_results_shaping(papers, tmp_path):
    def landscape(folder):
        with dashboard(folder) as client:
            return client.ask("landscape")["points"]

    forgetful = shutil.copytree(papers, tmp_path / "forgetful")
    change_store(forgetful, "DELETE FROM plan WHERE key = 'dictionary.patches'")
    assert landscape(shutil.copytree(papers, tmp_path / "own")) != landscape(forgetful)


def test_compare_draws_the_types_that_are_asked_for(papers, tmp_path):
    def drawn(*arguments):
        squeakd("compare", papers, "--tsne", tmp_path / "tsne.csv", *arguments)
        return read_csv(tmp_path / "tsne.csv")

    sizes = {size: drawn(*settings(dictionary__size=size)) for size in (20, 40, 60)}
    sizes[12] = drawn()
    for size, points in sizes.items():
        assert len({point["cluster"] for point in points}) == size
    assert len({tuple(places(points)) for points in sizes.values()}) == len(sizes)
    assert share_beside_their_own(sizes[20], "cluster") > 0.9
    assert len({point["cluster"] for point in drawn(*settings(dictionary__method="kmeans"))}) == 12
    assert sizes[12] == drawn(*PAPER) != drawn(*settings(dictionary__patches="shaped"))


def test_plain_patches_of_whistles_are_cropped_and_those_of_song_are_not(papers, tmp_path):
    song = sing(tmp_path / "song.wav", ["abcd"] * 20)
    plain = settings(dictionary__patches="plain")
    squeakd("analyze", "--preset=finch", "--out", tmp_path / "song", song, *plain, *QUICK)
    for folder, version in (papers, 2), (tmp_path / "song", 1):
        file = json.loads(squeakd("dictionary", "--from", folder, "export").stdout)
        assert (file["shaping"], file["shaping_version"]) == ("plain", version)
