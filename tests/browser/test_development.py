"""A young bird's map at each age: the report's figures, and the dashboard's film."""

import re
import shutil
import time
from xml.etree import ElementTree

import numpy as np
import pytest
from birds import TUTOR, sing
from harness import dashboard, read_csv, settings, sql, squeakd, until
from selenium.webdriver import ActionChains, Keys
from test_report_page import MARKUP, open_report

# The syllable d appears on the third day. Weeks of silence come before the last.
SONGS = {1: "abc", 2: "abc", 3: "abcd", 4: "abcd", 28: "abcd"}
DAYS = list(SONGS)
LIVE = """
[http]
listen = 127.0.0.1:0
[cage sim]
simulate = 1
[simulator]
vocal_share = 0.4
[map]
window_slices = 300
snapshot_s = {}
"""


@pytest.fixture(scope="module")
def songs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("songs")
    for day, motif in SONGS.items():
        sing(folder / f"pupil_202603{day:02d}_120000.wav", [motif] * 12, seed=day)
    return folder


def analyse(songs, out, **changes):
    own = settings(map__window_slices=400, dictionary__size=4, **changes)
    squeakd("analyze", "--preset=finch", "--out", out, songs, *own)
    return out


@pytest.fixture(scope="module")
def shared_pupil(songs, tmp_path_factory):
    return analyse(songs, tmp_path_factory.mktemp("pupil"))


@pytest.fixture
def pupil(shared_pupil, tmp_path):
    return shutil.copytree(shared_pupil, tmp_path / "pupil")


def figure_of(day):
    return f'svg[aria-label^="map of"][aria-label$="2026-03-{day:02d}"]'


def attributes(browser, selector, *names):
    script = """return [...document.querySelectorAll(arguments[0])]
                    .map((own) => arguments[1].map((name) => own.getAttribute(name)))"""
    return browser.run(script, selector, names)


def test_each_age_has_trajectories_that_darken_from_onset_to_offset(browser, pupil, tmp_path):
    squeakd("report", "--from", pupil, "--out", tmp_path / "tables")
    open_report(browser, pupil, tmp_path / "r")
    table = read_csv(tmp_path / "tables/maps.csv")
    for day in DAYS:
        rows = [row for row in table if row["day"] == f"2026-03-{day:02d}"]
        dots = [
            (float(x), float(y), sum(map(int, re.findall(r"\d+", colour))))
            for path, colour in attributes(browser, f"{figure_of(day)} .slices", "d", "stroke")
            for x, y in re.findall(r"M([\d.]+),([\d.]+)", path)
        ]
        assert len(dots) == len(rows) == 400
        lines = "".join(d for [d] in attributes(browser, f"{figure_of(day)} .trajectory", "d"))
        assert lines.count("L") == len(rows) - len({row["call"] for row in rows})

        places = np.array([[float(row["x"]), -float(row["y"])] for row in rows])
        pixels, lightness = np.array(dots)[:, :2], np.array(dots)[:, 2]
        drawn_at = (places - places.min(0)) / np.ptp(places, 0) * np.ptp(pixels, 0) + pixels.min(0)
        shown = lightness[np.linalg.norm(drawn_at[:, None] - pixels, axis=2).argmin(1)]
        last_call = [row["call"] == rows[-1]["call"] for row in rows]
        assert np.corrcoef(np.arange(sum(last_call)), shown[last_call])[0, 1] < -0.9
    assert browser.errors() == []


def test_each_age_has_an_example_of_each_type_that_it_sings(browser, pupil, tmp_path):
    open_report(browser, pupil, tmp_path / "r")
    pictures = []
    for day, motif in SONGS.items():
        titles = browser.texts(f"{figure_of(day)} .legend")
        images = attributes(browser, f"{figure_of(day)} image", "width", "href")
        examples = [image for title, image in zip(titles, images, strict=True) if title.isdigit()]
        widths = np.sort([float(width) for width, _ in examples])
        durations_s = np.sort([TUTOR[syllable][2] for syllable in motif])
        assert widths / widths[-1] == pytest.approx(durations_s / durations_s[-1], abs=0.1)
        pictures += [picture for _, picture in examples]
    assert len(set(pictures)) == len(pictures), "each is of its own day"

    save = browser.wait(f"figure:has({figure_of(3)}) button")
    saved = browser.download(save, tmp_path, "map-of-*-2026-03-03.svg")
    assert len(ElementTree.parse(saved).findall(".//{*}image")) >= 4


def test_a_name_from_an_example_titles_its_type_in_every_figure(browser, pupil, tmp_path):
    squeakd("dictionary", "--from", pupil, "name-call", 2, MARKUP)
    squeakd("dictionary", "--from", pupil, "relabel-all")
    title = f"{read_csv(pupil / 'calls.csv')[1]['label']} {MARKUP}"
    open_report(browser, pupil, tmp_path / "r")
    assert any(name.startswith(f"{title}: ") for name in browser.texts("svg .panel"))
    for figure in figure_of(1), 'svg[aria-label^="t-SNE"]':
        assert title in browser.texts(f"{figure} .legend")
    assert not browser.texts("img") and browser.errors() == []


def test_a_solid_map_is_reported_solid_and_can_be_turned(browser, songs, tmp_path):
    open_report(browser, analyse(songs, tmp_path / "out", map__dimensions=3), tmp_path / "r")
    before = attributes(browser, f"{figure_of(1)} .slices", "d")
    browser.wait("input[type=range]").send_keys(*[Keys.RIGHT] * 5)
    after = attributes(browser, f"{figure_of(1)} .slices", "d")
    assert len(after) == len(before) and after != before
    assert browser.errors() == []


def open_map(browser, link):
    browser.driver.get(link)
    browser.wait(".tile").click()
    return browser.wait("button", "Play")


def record_times(browser):
    """Notes each time that the page shows from now on, which polling could miss."""
    browser.run("""window.times = [];
           new MutationObserver((changes) => window.times.push(
               ...changes.map((change) => change.addedNodes[0].textContent)))
               .observe(document.querySelector(".when"), { childList: true })""")


def days_shown(browser):
    return [int(re.match(r"Mar (\d+)", text)[1]) for text in browser.run("return window.times")]


def test_play_runs_through_the_days_and_can_be_paused(browser, pupil):
    with dashboard(pupil) as client:
        play = open_map(browser, client.link)
        browser.wait(".when", "Mar 28")
        slider = browser.wait("input[type=range]")
        place = slider.rect
        record_times(browser)
        ActionChains(browser.driver).click(play).perform()
        until(lambda: 2 in days_shown(browser))
        assert play.text == "Pause" and slider.rect == place
        ActionChains(browser.driver).send_keys(Keys.SPACE).perform()
        until(lambda: play.text == "Play")
        paused = days_shown(browser)
        assert paused == DAYS[: len(paused)] and 0 < int(slider.get_attribute("value")) < 1000
        time.sleep(1.5)
        assert days_shown(browser) == paused

        ActionChains(browser.driver).send_keys(Keys.ENTER).perform()
        until(lambda: 28 in days_shown(browser) and play.text == "Play", patience_s=15)
        assert days_shown(browser) == paused + DAYS[len(paused) - 1 :]
        assert slider.get_attribute("value") == "1000"
        assert browser.colours("Map of the latest calls") > 0 and browser.errors() == []


def test_the_slider_or_another_view_stops_the_film(browser, pupil):
    with dashboard(pupil) as client:
        play = open_map(browser, client.link)
        play.click()
        browser.wait(".when", "Mar 1,")
        ActionChains(browser.driver).click(browser.wait("input[type=range]")).perform()
        browser.wait(".when", "Mar 4,")
        time.sleep(1.5)
        assert play.text == "Play" and browser.texts(".when")[0].startswith("Mar 4,")

        browser.wait("input[type=range]").send_keys(Keys.HOME)
        browser.wait(".when", "Mar 1,")
        record_times(browser)
        play.click()
        until(lambda: days_shown(browser))
        browser.go("cages")
        browser.wait(".tile")
        left_at = days_shown(browser)
        time.sleep(1.5)
        assert days_shown(browser) == left_at and browser.errors() == []


def test_a_live_film_ends_in_the_present(browser, make_daemon):
    daemon = make_daemon(LIVE.format(1)).start()
    until(lambda: sql(daemon.state, "SELECT count(*) FROM map_snapshots")[0][0] >= 3)
    play = open_map(browser, daemon.command("dashboard").stdout.strip())
    record_times(browser)
    play.click()
    until(lambda: browser.run("return window.times").count("now") and play.text == "Play")
    *stored, last = browser.run("return window.times")
    assert len(set(stored)) >= 3 and "now" not in stored and last == "now"
    assert browser.errors() == []


def test_play_says_when_there_is_nothing_to_play(browser, make_daemon):
    daemon = make_daemon(LIVE.format(600)).start()
    play = open_map(browser, daemon.command("dashboard").stdout.strip())
    play.click()
    browser.wait("#notice", "nothing to play")
    assert play.text == "Play" and browser.texts(".when") == ["now"]
