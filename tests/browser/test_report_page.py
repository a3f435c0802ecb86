import shutil
import subprocess
from xml.etree import ElementTree

from drawn_study import QUICK, Group, chain, draw_study, whistle
from drawn_triggers import shift_pitch
from harness import change_store, chirps, hiss, simulate, squeakd, write_wav
from PIL import Image

MARKUP = "</script><img src=x onerror=alert(1)>"


def open_report(browser, source, out, *arguments):
    squeakd("report", "--from", source, "--out", out, *arguments)
    for table in out.glob("*.csv"):  # the page must do without them
        table.unlink()
    browser.driver.get((out / "report.html").as_uri())
    browser.wait("h1", "Methods")


def test_every_part_is_drawn_and_names_stay_text(browser, study, tmp_path):
    change_store(study, "UPDATE recordings SET metadata = replace(metadata, 'ko', ?)", MARKUP)
    open_report(browser, study, tmp_path / "r", "--by", "genotype")
    titles = [title.split()[0] for title in browser.texts("h1")]
    parts = "12 Comparisons Profile Time Acoustics Repertoire Syntax Development Types Map Map Map"
    assert titles == [*parts.split(), "Methods"]
    for plot in "calls per minute listened", "dB above background", "from type and to type":
        assert browser.fills(plot) >= 2
    assert any(
        text.startswith(f"{MARKUP} (n = ") for text in browser.texts(".legend")
    ) and not browser.texts("img")
    assert "taken from annotations in audio at 250000 Hz" in browser.texts(".prose")[-1]
    assert browser.errors() == []


def test_no_calls_or_no_dictionary_still_make_a_page(browser, tmp_path):
    for name, audio, enabled in ("0", hiss(1), "yes"), ("5", chirps(1), "no"):
        sound = write_wav(tmp_path / f"{name}.wav", audio)
        squeakd(
            "analyze", "--out", tmp_path / name, "--set", f"dictionary.enabled={enabled}", sound
        )
        open_report(browser, tmp_path / name, tmp_path / f"r{name}")
        assert browser.texts("h1")[0].startswith(f"{name} calls")
        assert browser.errors() == []


def test_twelve_groups_are_named_in_order_and_a_figure_can_be_saved(browser, tmp_path):
    doses = [0, 0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128]
    for number in range(13):
        write_wav(tmp_path / f"{number}.wav", chirps(0.5))
    rows = "".join(f"{number},{dose}\n" for number, dose in enumerate([*doses, ""]))
    (tmp_path / "sheet.csv").write_text(f"file,dose\n{rows}")
    squeakd("analyze", "--metadata=sheet.csv", "--out=out", ".", cwd=tmp_path)
    open_report(browser, tmp_path / "out", tmp_path / "r", "--by=dose")
    calls = '.small svg[aria-label="calls"]'
    assert browser.texts(f"{calls} .tick")[:12] == [str(dose) for dose in doses]
    assert browser.texts(f"{calls} .legend") == ["each dose (n = 1)"]
    methods = browser.texts(".prose")[-1]
    assert "1 of 13 animals" in methods and "light" not in methods

    save = browser.wait("button", "Save as SVG")
    saved = browser.download(save, tmp_path, "calls-per-minute-listened.svg")
    assert ElementTree.parse(saved).getroot().get("width") == "85.0mm"


def test_a_merge_and_a_rejection_show_in_every_figure(browser, mouse_file, tmp_path):
    squeakd("analyze", "--out", tmp_path / "out", mouse_file)
    squeakd("dictionary", "--from", tmp_path / "out", "merge", 2, 1)
    squeakd("dictionary", "--from", tmp_path / "out", "reject", 3)
    open_report(browser, tmp_path / "out", tmp_path / "r")
    for figure in "t-SNE from subspace", "map of", "spectrogram of a bout":
        legend = browser.texts(f'svg[aria-label^="{figure}"] .legend')
        assert legend and not {"2", "3"} & set(legend)
    assert {"1", "2", "3"} & {
        name.split(":")[0] for name in browser.texts('svg[aria-label="gallery"] .panel')
    } == {"1"}


def test_a_caution_stands_beside_the_results_only_if_groups_differ_in_snr(browser, study, tmp_path):
    change_store(study, "UPDATE calls SET snr_db = 30")
    open_report(browser, study, tmp_path / "equal", "--by", "genotype")
    assert not browser.texts(".caution") and "caution" not in browser.texts("th")
    change_store(study, "UPDATE calls SET snr_db = 20 WHERE recording = 5")
    open_report(browser, study, tmp_path / "unequal", "--by", "genotype")
    assert len(browser.texts("h1 + .caution")) == 6
    assert "these groups differ in SNR" in browser.texts("td")
    assert "10.0 dB higher than that of ko" in browser.texts(".prose")[-1]


def test_drowning_is_shown_only_where_neighbours_are_heard(browser, study, tmp_path):
    title = "share of time drowned by neighbours"
    open_report(browser, study, tmp_path / "alone")
    assert not browser.texts(f'svg[aria-label="{title}"]')
    overheard = "from_cage = 'other', superseded = 1, duration_ms = 600"
    change_store(study, f"UPDATE calls SET {overheard} WHERE recording = 3")
    open_report(browser, study, tmp_path / "rack")
    assert browser.fills(title) >= 1
    assert "or passed for them: b (10%)" in browser.texts(".omissions")[0]
    assert browser.errors() == []


def test_outliers_and_two_dictionaries_are_drawn_apart(browser, tmp_path):
    for seed, name in enumerate("ab"):
        sound = whistle(tmp_path / f"{name}.wav", [0, 1, 2] * 12 + [5], seed)
        squeakd("analyze", "--out", tmp_path / name, sound)
    change_store(tmp_path / "a", "UPDATE calls SET outlier = call % 9 = 1")
    change_store(tmp_path / "b", "UPDATE calls SET outlier = 0")
    open_report(browser, tmp_path / "a", tmp_path / "r", "--from", tmp_path / "b")
    assert sum(title.startswith("Usage by type: ") for title in browser.texts("h2")) == 2
    for figure in "t-SNE from subspace", "map of", "spectrogram of a bout":
        legend = browser.texts(f'svg[aria-label^="{figure}"] .legend')
        assert any(name.endswith("outlier") for name in legend), figure
    methods = browser.texts(".prose")[-1]
    assert "(5 of 74 calls)" in methods and "runs of 28 steps" in methods
    assert browser.errors() == []


def test_twenty_types_have_twenty_colours(browser, tmp_path):
    sound = simulate(tmp_path / "a.wav", 60, vocal_share=0.4)
    squeakd("analyze", "--out", tmp_path / "out", "--set", "dictionary.size=20", sound)
    open_report(browser, tmp_path / "out", tmp_path / "r")
    colours = browser.run(
        """return [...document.querySelectorAll("rect.type")].map((bar) => bar.getAttribute("fill"))
               .filter((colour) => colour != "#8a8f9c")"""  # which is that of outliers
    )
    assert len(colours) == len(set(colours)) == 20


def test_a_trigger_has_its_figures_and_its_rule_stays_text(browser, small_pool, tmp_path):
    shift_pitch(small_pool, tmp_path / "s", n_days=5, n_bouts=10)
    change_store(tmp_path / "s", "DELETE FROM decisions WHERE recording = 5")
    renaming = "UPDATE rules SET settings = json_set(settings, '$.type', ?)"
    change_store(tmp_path / "s", renaming, MARKUP)
    open_report(browser, tmp_path / "s", tmp_path / "r", *QUICK[:2])
    assert "Trigger shift: b52" in browser.texts("h1")
    assert any(title.startswith(f"Pitch 30 ms into type {MARKUP}") for title in browser.texts("h2"))
    pitch = 'svg[aria-label="pitch, Hz"]'
    assert [len(browser.texts(f"{pitch} .{mark}")) for mark in ("box", "level")] == [4, 2]
    assert sum(tick.startswith("2026-") for tick in browser.texts(f"{pitch} .tick")) == 5
    legend = browser.texts('svg[aria-label="calls per second listened"] .legend')
    assert [name.split(" (")[0] for name in legend] == ["delivered hits", "catch trials"] * 2
    methods = browser.texts(".prose")[-1]
    assert "below percentile 70 of the latest 200 renditions" in methods
    assert "Calls that playback cut short" in methods and MARKUP in methods
    assert not browser.texts("img") and browser.errors() == []


def test_a_design_gives_the_finding_above_its_figure(browser, pups, tmp_path):
    design = "--by=genotype,sex", "--along=age", "--block=litter", "--order=wt"
    open_report(browser, pups, tmp_path / "r", *design, *QUICK[:2])
    assert browser.texts(".findings p")[0].startswith("Duration was shorter in ko than in wt: 41")
    lead = '.lead svg[aria-label="duration, ms"]'
    assert browser.texts(f"{lead} .panel") == ["sex f", "sex m"]
    assert browser.texts(f"{lead} .legend") == ["wt (n = 6)", "ko (n = 6)"]
    assert browser.texts(f"{lead} .tick")[:3] == ["P4", "P8", "P12"]
    assert [len(browser.texts(f"{lead} .{mark}")) for mark in ("animal", "error")] == [24, 12]
    assert len(browser.texts('svg[aria-label="dB above background"] .panel')) == 6
    assert "median pitch, kHz" in browser.texts("thead th")
    assert "each litter (6 in all)" in browser.texts(".prose")[-1]

    open_report(browser, pups, tmp_path / "pairs", "--by=sex,age", *QUICK[:2])
    assert browser.texts('.small svg[aria-label="calls"] .tick')[:3] == ["P4", "P8", "P12"]
    assert len(browser.texts('.small svg[aria-label="calls"] .bar')) == 6
    open_report(browser, pups, tmp_path / "none", "--by=sex", *QUICK[:2])
    assert browser.texts(".findings p")[0].startswith("None of the")
    assert browser.errors() == []


def test_saved_figures_tell_groups_apart_and_keep_their_colours_in_librsvg(browser, pups, tmp_path):
    study = shutil.copytree(pups, tmp_path / "study")
    for old, new in ('"wt"', '"+/+"'), ('"ko"', '"+/-"'):
        change_store(study, "UPDATE recordings SET metadata = replace(metadata, ?, ?)", old, new)
    open_report(browser, study, tmp_path / "r", "--by=genotype", *QUICK[:2])
    for number, caption in enumerate(["types: +/+", "types: +/-", "Gallery", "Usage by type"]):
        button = browser.wait(f'.card[data-caption$="{caption}"] button')
        saved = browser.download(button, tmp_path / str(number), "*.svg")
        assert caption in " ".join(ElementTree.parse(saved).getroot().itertext())
        subprocess.run(["rsvg-convert", saved, "-o", saved.with_suffix(".png")], check=True)
        pixels = set(Image.open(saved.with_suffix(".png")).convert("RGB").getdata())
        assert any(red > 180 and green < 140 for red, green, _ in pixels), caption
    texts = {path.name: path.read_text() for path in tmp_path.glob("?/*.svg")}
    assert len(texts) == 4 and any("± SEM" in text for text in texts.values())
    # Inkscape 1.2 needs commas, though librsvg does without.
    assert all("," in own[:4] for text in texts.values() for own in text.split("rgb(")[1:])


def test_one_bird_and_many_cages_each_get_their_own_first_screen(browser, small_pool, tmp_path):
    song = Group(chain(0.95), 120, animals=1, calls_per_bout=12, days=3, bouts_begin_alike=True)
    bird = draw_study(small_pool, tmp_path / "bird", {"b": song}, seed=1)
    tutor = "--against", small_pool.parent / "tutor.json"
    open_report(browser, bird, tmp_path / "r", *tutor, *QUICK[:2])
    findings = " ".join(browser.texts(".findings p"))
    assert "on 3 days from 1 to 3" in findings and "likeness to the tutor in sound" in findings
    assert browser.texts(".lead h2")[0].startswith("Types by day")
    methods = browser.texts(".prose")[-1]
    assert "from tutor.json" in methods and "for b0" in methods

    cages = draw_study(small_pool, tmp_path / "cages", {"c": Group(chain(0), 9, 9, 3, 7)}, seed=1)
    by_day = "--by=animal,day", "--where=kind=c", "--trust-file-times"
    open_report(browser, cages, tmp_path / "days", *by_day, *QUICK[:2])
    assert browser.texts(".lead .panel") == [f"c{number}" for number in range(9)]
    assert browser.texts(".lead .legend") == ["each animal"]
    parted = "UPDATE recordings SET metadata = json_set(metadata, '$.day', recording / 2)"
    change_store(cages, parted)
    open_report(browser, cages, tmp_path / "parts", "--by=file", "--where=kind=c", *QUICK[:2])
    assert browser.texts(".lead h2")[0].startswith("Calls per minute")
    assert len(browser.texts('.card[data-caption$="Rate by day"] .line')) == 9
    assert browser.errors() == []
