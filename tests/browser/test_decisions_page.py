"""Triggers' decisions in the dashboard, reached with the browser's own pointer and keys."""

from datetime import datetime, timedelta

import pytest
from harness import chirps, dashboard, squeakd, until, write_wav
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from stored_decisions import decide

RECORDING = 'canvas[aria-label="Spectrogram of the recording"]'
LIVE = 'canvas[aria-label="Live spectrogram"]'
TIP = ".decision-tip:not([hidden])"
BLUE, GREY = "#56b4e9", "138, 143, 156"
# It keeps the fills and marks of each canvas's latest frame, and lets a test add to the events.
WATCH = """
const drawing = CanvasRenderingContext2D.prototype;
const { reset, fillRect, translate } = drawing;
drawing.reset = function () {
  Object.assign(this.canvas, { fills: [], marks: [] });
  reset.call(this);
};
drawing.translate = function (x, y) { this.canvas.marks?.push(x); translate.call(this, x, y); };
drawing.fillRect = function (...box) {
  this.canvas.fills?.push([this.fillStyle, box[2]]);
  fillRect.apply(this, box);
};
const { start } = MessagePort.prototype;
MessagePort.prototype.start = function () {
  this.addEventListener("message", ({ data }) => {
    if (data.message.type != "call") return;
    window.latest = data;
    window.nCalls = (window.nCalls ?? 0) + 1;
  });
  window.hand = (message) =>
    this.dispatchEvent(new MessageEvent("message", { data: { id: latest.id, message } }));
  start.call(this);
};
"""


def point_at(browser, canvas, x):
    plot = browser.wait(canvas)
    chain = ActionChains(browser.driver, duration=0)
    chain.move_to_element_with_offset(plot, x - plot.size["width"] / 2, 0).perform()


def widths_filled(browser, colour, canvas=RECORDING):
    """Returns the widths of the rectangles of that colour in the latest frame."""
    fills = browser.run("return arguments[0].fills", browser.wait(canvas))
    return [width for style, width in fills if colour in style and width > 1]


@pytest.fixture
def result(tmp_path):
    write_wav(tmp_path / "a.wav", chirps(6, period_s=0.6))
    squeakd("analyze", "--out", tmp_path / "out", tmp_path / "a.wav")
    return tmp_path / "out"


def test_stored_decisions_are_told_apart_by_pointer_and_by_keys(browser, result):
    calls = decide(result, with_playback=True)
    browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": WATCH})
    with dashboard(result) as client:
        browser.open(client.link, "proofread")
        legend = browser.wait(".triggers:not([hidden])", "catch trial")
        shapes = [path.get_attribute("d") for path in legend.find_elements(By.TAG_NAME, "path")]
        assert len(set(shapes)) == len(shapes) == 7

        width = browser.wait(RECORDING).size["width"]

        def x_of(at_s):
            return 58 + (width - 68) * at_s / 2

        point_at(browser, RECORDING, x_of(0.12))
        browser.wait(TIP, "high: escape 20.0 ms in, 58.0 kHz, -29 dBFS; fires from 60.0 kHz up")
        point_at(browser, RECORDING, x_of(1.32))
        browser.wait(TIP, "output noise was withheld")
        point_at(browser, RECORDING, x_of(1))
        until(lambda: not browser.texts(TIP))
        assert widths_filled(browser, BLUE) == [pytest.approx(x_of(0.1) - x_of(0), abs=1)]
        assert not widths_filled(browser, GREY)

        browser.press("h")
        browser.wait(TIP, "type <img src=x>; fires from 60.0 kHz up; output noise began after 1.5")
        browser.wait(".panel h2", f"Call {calls[1]} ")
        browser.wait(".panel .decision", "high: hit 20.0 ms in")
        browser.wait(".panel .decision", "Cut short")
        assert not browser.texts("main img")
        browser.wait("button", "Next hit").click()
        browser.wait(TIP, "hit, not delivered")
        browser.press("t")
        browser.wait(TIP, "not armed 20.0 ms in, no pitch, -29 dBFS; too soon after the last")
        browser.press("h")
        browser.wait(TIP, "turned out to be no call")
        browser.wait(".panel", "Choose a call")
        browser.press("h")
        browser.wait(".status", "There is no later hit")
        browser.press("HT")
        browser.wait(".status", "at 1.3")
        browser.wait(".panel .decision", "catch trial")
        browser.press(Keys.HOME)
        until(lambda: not browser.texts(TIP))
        assert not browser.errors()


@pytest.fixture
def open_live(browser, make_daemon, chirp_file):
    def start(config=""):
        cage = f"[cage a]\nfile = {chirp_file}\nloop = yes\n"
        daemon = make_daemon(f"[http]\nlisten = 127.0.0.1:0\n{cage}{config}").start()
        browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": WATCH})
        browser.open(daemon.ask("status")["dashboard"], "live")
        return daemon

    yield start
    assert not browser.errors()


def marks(browser):
    return browser.run("return arguments[0].marks ?? []", browser.wait(LIVE))


def test_a_live_trigger_is_seen_on_the_spectrogram_and_the_card(browser, open_live):
    open_live("[trigger high]\ncage = a\nmin_hz = 60000\nat_ms = 20\ncatch_share = 0.2\n")
    browser.wait(".triggers:not([hidden])", "catch trial")
    until(lambda: len(marks(browser)) > 7)
    browser.wait(LIVE).send_keys("HH")
    browser.wait("button", "Resume")
    browser.wait(TIP, "high: hit")
    browser.wait(".panel .decision", "fires from 60.0 kHz up")
    browser.press(Keys.LEFT)
    until(lambda: not browser.texts(TIP))
    point_at(browser, LIVE, marks(browser)[-1])
    browser.wait(TIP, "kHz")
    browser.go("card?cage=a")
    assert " hits, " in browser.read(".trigger", "Trigger high on")


def test_live_shows_a_retraction_and_a_playback(browser, open_live, validate):
    """No sound is sure to be retracted, so these events are handed to the page by the test."""
    open_live()
    call = until(lambda: browser.run("return window.nCalls > 1 && latest.message"))
    until(lambda: browser.colours("Live spectrogram") > 50)
    browser.wait("button", "Pause").click()
    assert not browser.texts(".triggers:not([hidden])")
    time = datetime.fromisoformat(call["time"]) - timedelta(seconds=0.1)
    start, end = (
        (time + timedelta(seconds=after_s)).isoformat(timespec="milliseconds")[:-6] + "Z"
        for after_s in (0, 0.05)
    )
    unknown = dict.fromkeys("level_dbfs min_hz max_hz label name confidence delay_ms".split())
    at_s = call["onset_s"] - 0.1
    hit = {"type": "trigger", "trigger": "high", "cage": "a", "call": 99, "catch": False, **unknown}
    hit |= {"recording": call["recording"], "onset_s": at_s, "fired_s": at_s, "time": start}
    hit |= {"pitch_hz": 70000, "output": "noise", "delivery": "too_late", "retracted": False}
    gap = {"type": "gap", "cage": "a", "from": start, "to": end, "reason": "playback"}
    retraction = {**hit, "type": "trigger_retract", "retracted": True}
    for event in hit, gap, retraction, hit:
        validate(event)
        browser.run("hand(arguments[0])", event)
    browser.wait(LIVE).send_keys("h")
    browser.wait(TIP, "would have come too late; the sound turned out to be no call")
    browser.wait(".triggers:not([hidden])")
    assert len(marks(browser)) == 1
    assert widths_filled(browser, BLUE, LIVE) == [pytest.approx(0.05 * 350, rel=0.15)]
