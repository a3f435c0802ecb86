"""The rack and the cage card, with a real pointer and keys."""

import shutil
import subprocess
from urllib.parse import parse_qs

import numpy as np
import pytest
from harness import RATE_HZ, SQUEAKD, chirps, dashboard, settings, sql, unix_s, until, write_wav
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

HTTP = "[http]\nlisten = 127.0.0.1:0\n[map]\nenabled = no\n[dictionary]\nenabled = no\n"
HOSTILE = '<img src=x onerror="document.title=1">'


def open_view(browser, daemon, address="cages"):
    browser.open(daemon.command("dashboard").stdout.strip(), address)


def tile_names(browser):
    return browser.texts(".tile .to-live")


def fits(browser, height=True):
    script = "const e = document.documentElement; return [e.scrollWidth, e.scrollHeight]"
    (width, tall), window = browser.run(script), browser.run("return [innerWidth, innerHeight]")
    return width <= window[0] and (not height or tall <= window[1])


@pytest.fixture
def demo(tmp_path):
    options = settings(http__listen="127.0.0.1:0", daemon__socket=tmp_path / "s")
    with open(tmp_path / "out", "w") as out:
        process = subprocess.Popen([SQUEAKD, "demo", *options], stdout=out)
    try:
        yield until(lambda: [w for w in (tmp_path / "out").read_text().split() if "http" in w])[0]
    finally:
        process.terminate()
        process.wait()


def test_the_demos_first_screen_has_notices_lights_trials_and_marks(browser, demo):
    browser.resize(1280, 800)
    browser.driver.get(demo)
    browser.wait("h1", "8 of 8 well")
    for cage, title in ("home-3", "silent"), ("home-4", "surge"), ("home-5", "new type"):
        assert title in browser.read(".tile.noticed", cage)
        assert "was heard to make" in browser.read(".news li", cage)
    # The past is random, so now and then another cage has a notice too.
    noticed = browser.texts(".tile.noticed .to-live")
    assert tile_names(browser)[: len(noticed)] == noticed
    assert "too little past" in browser.read(".tile", "simulated-1")
    for part in ".dark", ".trial", ".mark", ".notice", ".unheard":
        browser.wait(f".heat-map {part}")
    assert browser.fills("Calls of all cages by hour") > 20 and fits(browser)

    browser.wait(".news li", "home-5 new type").find_element("link text", "Examples").click()
    browser.wait("h2", "Call ")
    assert len(browser.texts("tbody tr")) == 5 and browser.colours("Spectrogram of the call") > 100
    browser.resize(390, 844)
    for address, selector in ("cages", ".heat-map svg"), ("card?cage=home-5", ".log li"):
        browser.go(address)
        browser.wait(selector)
        assert fits(browser, height=False)
    assert not browser.errors()


def test_dated_files_are_cages_that_sort_and_lead_to_their_calls(browser, dated_rack, tmp_path):
    folder = shutil.copytree(dated_rack / "out", tmp_path / "out")
    with dashboard(folder) as client:
        browser.driver.get(client.link)
        browser.wait("h1", "4 cages · 3 notices")
        Select(browser.wait('select[aria-label="Sort by"]')).select_by_value("usual")
        until(lambda: tile_names(browser) == ["c3", "d4", "Rack-1-A", "b2"])

        heat_map = browser.wait(".heat-map:has(svg)")
        heat_map.send_keys(Keys.DOWN, Keys.DOWN, Keys.LEFT, Keys.LEFT)
        by_keys = browser.read(".tip", "d4, from")
        cursor = browser.wait(".cursor").rect
        heat_map.send_keys(Keys.LEFT)
        browser.wait(".tip", "not heard")
        pointer = ActionChains(browser.driver, duration=0)
        centre = cursor["x"] + cursor["width"] / 2, cursor["y"] + cursor["height"] / 2
        pointer.w3c_actions.pointer_action.move_to_location(*map(round, centre))
        pointer.perform()
        assert browser.read(".tip", "calls in") == by_keys
        ActionChains(browser.driver).click().perform()

        browser.wait("h2", "Call ")
        query = parse_qs(browser.driver.current_url.split("?")[1])
        [(count,)] = sql(
            folder,
            "SELECT count(*) FROM labelled_calls WHERE cage = 'd4' AND time BETWEEN ? AND ?",
            *(unix_s(query[key][0]) for key in ("from", "to")),
        )
        assert f"\n{count} calls in" in by_keys and len(browser.texts("tbody tr")) == count
        assert not browser.errors()


def test_a_tile_keeps_its_figure_and_place_when_it_clips_and_over_a_restart(
    browser, make_daemon, tmp_path
):
    audio = np.concatenate([chirps(4), np.clip(60 * chirps(3, period_s=0.1), -1, 1)])
    assert len(audio) == 7 * RATE_HZ
    file = write_wav(tmp_path / "loud.wav", audio)
    config = HTTP + f"[cage a]\nsimulate = 1\n[cage b]\nfile = {file}\nloop = yes\n"
    daemon = make_daemon(config).start()
    open_view(browser, daemon)

    def figure():
        return int(browser.texts(".tile b")[tile_names(browser).index("b")].replace("–", "0"))

    browser.wait(".tile", "last call")
    places = browser.run("return [...document.querySelectorAll('.tile')].map((e) => e.offsetLeft)")
    until(lambda: figure() > 0)
    tile = browser.wait(".tile.sick", "clipping")
    assert figure() > 0 and tile_names(browser) == ["a", "b"]
    assert browser.run("return arguments[0].offsetLeft", tile) == places[1]

    before = figure()
    link = daemon.command("dashboard").stdout.strip()
    daemon.stop()
    browser.wait(".tile", "unknown")
    config = config.replace("127.0.0.1:0", link.split("/")[2])
    daemon.configure(config.replace(f"file = {file}\nloop = yes", "usb_port = 9-9.9"))
    daemon.start()
    browser.driver.refresh()
    browser.wait(".tile.sick", "unplugged")
    assert figure() >= before and tile_names(browser) == ["b", "a"]
    browser.wait("h1", "1 of 2 well")


def test_a_technician_keeps_the_card_on_a_phone(browser, make_daemon):
    daemon = make_daemon(HTTP + "[cage a]\nsimulate = 1\n[cage b]\nsimulate = 2\n").start()
    browser.resize(390, 844)
    open_view(browser, daemon)

    def trials():
        return [(t["cage"], t["name"], t["metadata"]) for t in daemon.ask("trials")["trials"]]

    def press(text):
        until(lambda: not browser.texts("dialog"))
        browser.wait("main button", text).click()

    browser.wait('a[aria-label="Card of b"]').click()
    press("Say who lives here")
    browser.press("m71", Keys.TAB, Keys.ENTER, "genotype", Keys.TAB, HOSTILE, Keys.ENTER)
    browser.wait("dd", HOSTILE)
    press("Correct")
    browser.wait("dialog input").clear()
    browser.wait("dialog input").send_keys("m17", Keys.ENTER)
    browser.wait("dd", "m17")
    press("Change the animal")
    browser.press("m18")
    browser.run("document.querySelector('[type=datetime-local]').value = '2020-01-01T09:00'")
    browser.press(Keys.ENTER)
    browser.wait("dialog .alarm", "would overlap")
    browser.run("document.querySelector('[type=datetime-local]').value = ''")
    browser.wait("dialog button", "Save").click()
    browser.wait("dd", "m18")
    kept = [("b", "home cage", {"animal": name, "genotype": HOSTILE}) for name in ("m17", "m18")]
    assert [(*trial[:2], dict(trial[2])) for trial in trials()] == kept

    press("Pause")
    browser.wait("h2", "paused to")
    assert "1 paused" in browser.driver.title
    browser.wait('input[aria-label="Note"]').send_keys(HOSTILE, Keys.ENTER)
    browser.wait('.log button[aria-label^="Remove the note"]').click()
    browser.driver.switch_to.alert.accept()
    until(lambda: daemon.ask("trials")["marks"] == [])
    until(lambda: len(browser.texts(".log li")) == 2)
    press("Resume")
    until(lambda: sql(daemon.state, "SELECT cage, reason FROM gaps") == [("b", "paused")])

    browser.go("cages")
    assert "m18" in browser.read(".tile:has([title=b])")
    press("Start a trial")
    browser.press("drug", Keys.ENTER)
    browser.wait("dialog .alarm", "Tick at least one")
    browser.wait("dialog button", "All or none").click()
    browser.wait("dialog button", "Start").click()
    until(lambda: trials()[2:] == [("a", "drug", {}), ("b", "drug", kept[1][2])])
    browser.go("card?cage=b")
    press("Correct")
    browser.wait("dialog input").send_keys("0", Keys.ENTER)
    until(lambda: [trial[2].get("animal") for trial in trials()] == ["m17", "m180", None, "m180"])
    assert fits(browser, height=False) and not browser.errors()
