"""The Proofread view, worked with the browser's own pointer and key events."""

import shutil
from urllib.parse import parse_qs

import numpy as np
import pytest
from harness import chirps, dashboard, read_csv, sql, squeakd, until, write_wav
from scenes import Scene, voice
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.select import Select

SPECTROGRAM = "Spectrogram of the recording"
HOSTILE = "<img src=x>"
# Hiss gives a column of the picture several colours. No audio gives one, as a box's edge does.
WIDEST_BLANK = """
const canvas = arguments[0], width = canvas.width - 80;
const { data } = canvas.getContext("2d").getImageData(64, 40, width, 100);
const pixels = new Uint32Array(data.buffer);
const isBlank = (x) => d3.range(100).every((y) => pixels[x + y * width] == pixels[x]);
let run = 0;
return d3.max(d3.range(width), (x) => (run = isBlank(x) ? run + 1 : 0));
"""


class Page:
    """Knows where things are only while the view shows the first two seconds."""

    def __init__(self, browser, folder):
        self.browser, self.folder = browser, folder

    def canvas(self):
        return self.browser.wait(f'canvas[aria-label="{SPECTROGRAM}"]')

    def point(self, chain, at_s):
        canvas = self.canvas()
        width = canvas.size["width"]
        x = 58 + (width - 68) * at_s / 2
        return chain.move_to_element_with_offset(canvas, x - width / 2, 0)

    def chain(self):
        return ActionChains(self.browser.driver, duration=20)

    def click(self, at_s):
        self.point(self.chain(), at_s).click().perform()

    def drag(self, from_s, to_s):
        self.point(self.point(self.chain(), from_s).click_and_hold(), to_s).release().perform()

    def press(self, *keys):
        self.chain().send_keys(*keys).perform()

    def says(self, text):
        return self.browser.wait(".status", text)

    def calls(self):
        query = "SELECT onset_s, offset_s FROM labelled_calls WHERE recording = 1 ORDER BY 1"
        return np.array(sql(self.folder, query))

    def has(self, *call):
        return (abs(self.calls() - call).max(axis=1) < 0.004).any()


@pytest.fixture
def page(tmp_path, browser):
    (tmp_path / "audio").mkdir()
    write_wav(tmp_path / "audio/a.wav", chirps(6, period_s=0.4))
    faint = chirps(2, period_s=0.4) * 0.017 + np.random.default_rng(2).normal(0, 0.002, 500000)
    write_wav(tmp_path / "audio/b.wav", faint)
    (tmp_path / "sheet.csv").write_text("file,group\na,wt\nb,ko\n")
    sheet = "--metadata", tmp_path / "sheet.csv"
    squeakd("analyze", "--out", tmp_path / "out", *sheet, tmp_path / "audio")
    with dashboard(tmp_path / "out") as client:
        browser.driver.get(client.link)
        browser.wait(".tile")
        yield Page(browser, tmp_path / "out")
        assert not browser.errors()


def open_view(page):
    page.browser.wait("nav a", "Proofread").click()
    until(lambda: page.browser.colours(SPECTROGRAM) > 100)


def test_calls_are_added_moved_and_checked_with_the_pointer(page):
    open_view(page)
    page.drag(0.3, 0.25)
    page.says("Done: add the call at 0.2")
    assert page.has(0.25, 0.3)
    page.drag(0.54, 0.6)
    until(lambda: page.has(0.5, 0.6))
    page.drag(0.55, 0.7)
    until(lambda: page.has(0.65, 0.75))
    page.drag(0.8, 0.95)
    page.browser.wait("#notice", "would overlap call")
    page.click(0.92)
    page.browser.wait("button", "Split here").click()
    until(lambda: page.has(0.9, 0.92) and page.has(0.92, 0.94))
    page.browser.wait("h2", "Call ")
    page.browser.wait("button", "Undo").click()
    page.says("Undone: split the call at 0.")
    assert page.has(0.9, 0.94)

    chain = page.point(page.chain().key_down(Keys.SHIFT), 0.5).click_and_hold()
    page.point(chain, 1.5).release().key_up(Keys.SHIFT).perform()
    page.browser.wait("button", "Check").click()
    page.browser.wait(".faint", "16 calls; 1 s of 6 s checked")
    assert sql(page.folder, "SELECT from_s, to_s FROM checked") == [
        (pytest.approx(0.5, abs=0.004), pytest.approx(1.5, abs=0.004))
    ]

    origin = ScrollOrigin.from_element(page.canvas())
    page.chain().scroll_from_origin(origin, 0, 5000).perform()
    page.chain().key_down(Keys.CONTROL).scroll_from_origin(origin, 0, -200).perform()
    page.chain().key_up(Keys.CONTROL).send_keys("c").perform()
    page.says("check from 4.")
    from_s, to_s = sql(page.folder, "SELECT from_s, to_s FROM checked")[-1]
    assert to_s - from_s == pytest.approx(1) and from_s == pytest.approx(4.5, abs=0.1)


def test_all_can_be_done_with_keys_pressed_in_quick_succession(page):
    open_view(page)
    page.press(Keys.RIGHT, "x", Keys.RIGHT, "j", Keys.RIGHT, "s", Keys.RIGHT, Keys.RIGHT, ">>]")
    page.says("move the call at 1.")
    wanted = [(0.5, 0.94), (1.3, 1.32), (1.32, 1.34), (1.7, 1.82)]
    assert page.calls()[:4] == pytest.approx(np.array(wanted), abs=0.004)
    page.press(Keys.ESCAPE, ">a>a")
    until(lambda: page.has(1.87, 1.92))
    page.says("add the call")
    page.press("n", HOSTILE, Keys.TAB, "zx", Keys.ENTER, "r")
    page.says("reject the call at 2.")
    page.press("z")
    page.says("Undone: reject the call at 2.")
    page.press("zy ")
    page.says("Playing from 2.0")
    until((page.folder / "calls.csv").exists)
    names = [row["name"] for row in read_csv(page.folder / "calls.csv")]
    assert names[4:6] == [HOSTILE, "zx"] and not page.browser.texts("main img")

    page.press(Keys.END, Keys.LEFT)
    page.browser.wait("h2", "Call 15")
    page.press(Keys.HOME, "cccc")
    page.browser.wait(".faint", "6 s of 6 s checked")
    page.press("d")
    page.says("it is faint")
    assert "recording=2" in page.browser.driver.current_url
    page.press("F")
    page.browser.wait(".faint", "6 s of 6 s checked")


def test_a_moved_file_is_pointed_to_again(page, tmp_path):
    shutil.move(tmp_path / "audio", tmp_path / "moved")
    page.browser.wait("nav a", "Proofread").click()
    page.browser.wait(".alarm", "is not there any more")
    field = page.browser.wait('input[aria-label="Where the file is now"]')
    field.send_keys(str(tmp_path / "moved"), Keys.ENTER)
    until(lambda: page.browser.colours(SPECTROGRAM) > 100)
    assert not field.is_displayed()


def test_calls_tells_the_file_and_filters_and_leads_to_the_place(page):
    browser = page.browser
    browser.wait("nav a", "Calls").click()
    until(lambda: set(browser.texts("tbody td:nth-child(2)")) == {"a.wav", "b.wav"})
    browser.wait('input[aria-label="SNR from"]').send_keys("1", Keys.TAB, "1")
    until(lambda: "min_snr_db" in browser.driver.current_url)
    page.press("5", Keys.ENTER)
    until(lambda: set(browser.texts("tbody td:nth-child(2)")) == {"b.wav"})
    Select(browser.wait('select[aria-label="Metadata"]')).select_by_visible_text("group = wt")
    browser.wait(".empty", "No stored call matches")
    browser.go("calls?recording=1")
    until(lambda: set(browser.texts("tbody td:nth-child(2)")) == {"a.wav"})
    browser.wait("tbody td").click()
    page.press("rz")
    browser.wait("#notice", "Undone: reject call 15")
    browser.wait("tbody a", "5.").click()
    page.canvas()
    browser.wait("h2", "Call 15")


def test_a_rats_call_within_a_long_one_is_reached_with_the_pointer(tmp_path, browser):
    scene = Scene(3)
    scene.add_call(0.4, voice(np.full(300000, 23e3), [0.2, 0.02]))
    scene.add_call(0.9, voice(np.linspace(55e3, 65e3, 25000), [0.03]))
    scene.analyse(tmp_path, "--preset", "rat")
    with dashboard(tmp_path / "out") as client:
        browser.driver.get(client.link)
        browser.wait(".tile")
        page = Page(browser, tmp_path / "out")
        open_view(page)
        for at_s, rat_class in (0.6, "22_khz_long"), (0.95, "50_khz"), (1.3, "22_khz_long"):
            page.click(at_s)
            browser.wait("dd", rat_class)
        page.drag(1.0, 1.04)
        until(lambda: page.has(0.9, 1.04) and page.has(0.4, 1.6))
        browser.wait("dd", "50_khz")
        assert not browser.errors()


def names(page):
    query = "SELECT name FROM labelled_calls WHERE recording = 1 ORDER BY onset_s"
    return [name for (name,) in sql(page.folder, query)]


def place(page):
    query = parse_qs(page.browser.driver.current_url.split("?")[1])
    return {key: value for key, [value] in query.items()}


def test_the_view_resumes_where_it_was_and_a_key_finds_what_is_unchecked(page):
    browser = page.browser
    open_view(page)
    page.press("c")
    page.says("check from 0.000")
    page.press(Keys.PAGE_DOWN, Keys.RIGHT, "+", "vv", Keys.UP)
    until(lambda: place(page).get("band") == "0.438-0.688")
    before = place(page)
    assert before["view"] == "1" and float(before["from"]) > 3
    browser.driver.refresh()
    browser.wait("h2", f"Call {before['call']} ")
    assert place(page) == before
    browser.wait("nav a", "Calls").click()
    browser.wait("tbody td")
    browser.wait("nav a", "Proofread").click()
    browser.wait(".faint", "2 s of 6 s checked")
    assert place(page) == before

    page.press(Keys.HOME, "g")
    page.says("From 2.000 s on is not checked")
    page.press(Keys.END, "g")
    page.says("From 0.000 s on is not checked")
    assert place(page)["recording"] == "2"
    assert "33% checked" in browser.texts('select[aria-label="Recording"] option')[0]


@pytest.mark.parametrize("says_so", [True, False])
def test_a_key_that_is_held_checks_one_screenful_and_caps_lock_changes_no_key(page, says_so):
    browser = page.browser
    open_view(page)
    for i in range(30):
        browser.key_event("keyDown", "c", autoRepeat=says_so and i > 0)
    browser.key_event("keyUp", "c")
    page.press(Keys.RIGHT, "x")
    page.says("delete the call at 2.")
    assert sql(page.folder, "SELECT from_s, to_s FROM checked") == [(0, 2)]
    browser.key_event("keyDown", "Z")
    page.says("Undone: delete")


def test_calls_are_named_by_tab_by_one_key_and_by_the_stretch(page):
    open_view(page)
    chain = page.point(page.chain().key_down(Keys.SHIFT), 0.05).click_and_hold()
    page.point(chain, 1).release().key_up(Keys.SHIFT).send_keys("n", "i", Keys.ENTER).perform()
    page.says('name 3 calls "i"')
    page.click(1.32)
    page.press("1", "1")
    until(lambda: names(page)[:6] == ["i"] * 5 + [None])
    page.press(Keys.END, Keys.LEFT, Keys.LEFT, "n", "x", Keys.TAB, "y", Keys.TAB, "z", Keys.TAB)
    page.browser.wait("#notice", "Choose a call first")
    assert names(page)[-3:] == [None, "x", "y"]
    page.chain().key_down(Keys.SHIFT).send_keys(Keys.TAB * 3).key_up(Keys.SHIFT).perform()
    page.browser.wait("h2", "Call 13 ")
    page.press("typed")
    page.browser.driver.refresh()
    until(lambda: names(page)[-3:] == ["typed", "x", "y"])


def test_keys_nudge_an_edge(page):
    open_view(page)
    onset_s, offset_s = page.calls()[0]
    page.press(Keys.RIGHT, "IIIo")
    until(lambda: page.calls()[0] == pytest.approx([onset_s - 0.006, offset_s + 0.002], abs=1e-5))


def test_the_live_edge_shows_the_audio_so_far(browser, make_daemon):
    config = "[http]\nlisten = 127.0.0.1:0\n[audio]\ncontinuous = yes\n[cage a]\nsimulate = 1\n"
    daemon = make_daemon(config).start()
    until(lambda: [own for own in daemon.ask("recordings")["recordings"] if own["length_s"] > 4])
    browser.open(daemon.ask("status")["dashboard"], "proofread")
    until(lambda: browser.colours(SPECTROGRAM) > 100)
    # A correction makes the view learn of a new end before the audio up to that has been saved.
    for _ in range(4):
        length_s = browser.texts(".faint")[0]
        until(
            lambda: daemon.ask("stretch", recording=1)["length_s"] > float(length_s.split()[-3]) + 1
        )
        daemon.ask("correct", action="uncheck", recording=1, from_s=0, to_s=1)
        until(lambda: browser.texts(".faint")[0] != length_s)
        browser.press(Keys.END)
        browser.next_frame()
        until(lambda: browser.run(WIDEST_BLANK, browser.wait("canvas")) < 12, patience_s=2.5)
