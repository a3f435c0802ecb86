"""The Live view, worked with the browser's own pointer and key events."""

import pytest
from harness import chirps, sql, until, write_wav
from selenium.webdriver import ActionChains, Keys

SPECTROGRAM = 'canvas[aria-label="Live spectrogram"]'
MAP = 'canvas[aria-label="Map of the latest calls"]'
LONG_NAME = "descending frequency sweep with a harmonic"
CONFIG = """
[http]
listen = 127.0.0.1:0
[dictionary]
min_calls = 20
[map]
window_slices = 300
snapshot_s = 1
dimensions = 3
[cage a]
file = {}
loop = yes
"""
# Keeps the labels, boxes and dots of each canvas's latest frame, and counts the sounds played.
WATCH = """
const drawing = CanvasRenderingContext2D.prototype;
const watch = (name, note) => {
  const original = drawing[name];
  drawing[name] = function (...given) { note(this, ...given); original.apply(this, given); };
};
watch("reset", (own) => (own.canvas.drawn = { labels: [], boxes: [], dots: [] }));
watch("strokeRect", (own, ...box) => own.canvas.drawn?.boxes.push(box));
watch("fillRect", (own, x, y, width) => width == 3 && own.canvas.drawn?.dots.push([x, y]));
watch("fillText", (own, text, x) => own.fillStyle == "#ffffff" &&
  own.canvas.drawn?.labels.push([x, x + own.measureText(text).width, text]));
window.nPlayed = 0;
const { start } = AudioBufferSourceNode.prototype;
AudioBufferSourceNode.prototype.start = function () { nPlayed++; start.call(this); };
"""


@pytest.fixture
def daemon(make_daemon, browser, tmp_path):
    """Its one cage calls as fast as a finch sings, and pauses every second."""
    bout = write_wav(tmp_path / "bout.wav", chirps(1, period_s=0.09))
    daemon = make_daemon(CONFIG.format(bout)).start()
    browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": WATCH})
    browser.open(daemon.ask("status")["dashboard"], "live")
    until(lambda: len(drawn(browser, "boxes")) > 8)
    yield daemon
    assert not browser.errors()


def drawn(browser, what, canvas=SPECTROGRAM):
    script = "return document.querySelector(arguments[0])?.drawn?.[arguments[1]] ?? []"
    return browser.run(script, canvas, what)


def pointer_at(browser, canvas, x, y):
    plot = browser.wait(canvas)
    return ActionChains(browser.driver, duration=0).move_to_element_with_offset(
        plot, x - plot.size["width"] / 2, y - plot.size["height"] / 2
    )


def chosen_call(browser):
    headings = [text for text in browser.texts("h2") if text.startswith("Call ")]
    return int(headings[0].split()[1]) if headings else None


def wait_for_calls(daemon, count):
    daemon.subscribe("call").take(count, "call")


def test_long_names_never_run_into_each_other_and_a_call_is_named_and_undone(browser, daemon):
    until(lambda: daemon.ask("types")["dictionaries"])
    for entry in daemon.ask("types")["dictionaries"][0]["entries"]:
        daemon.ask("edit", action="name", label=entry["label"], name=LONG_NAME)
    browser.wait(".type", LONG_NAME)
    for size in (390, 844), (1280, 800):
        browser.resize(*size)
        browser.next_frame()
        labels = until(lambda: len(own := drawn(browser, "labels")) > 6 and sorted(own))
        assert all(left[1] < right[0] for left, right in zip(labels, labels[1:], strict=False))
    until(lambda: any(text.endswith("…") for *_, text in drawn(browser, "labels")))

    browser.wait(SPECTROGRAM).send_keys(Keys.LEFT)
    call = until(lambda: chosen_call(browser)) - 1
    browser.press(Keys.LEFT)
    until(lambda: chosen_call(browser) == call)
    browser.wait('input[aria-label="Name of this call"]').send_keys("z", Keys.ENTER)
    until(lambda: browser.texts("h2 .type") == ["z"])
    assert sql(daemon.state, "SELECT call FROM calls WHERE own_name = 'z'") == [(call,)]
    until(lambda: any(text.endswith("z") for *_, text in drawn(browser, "labels")))
    browser.wait("button", "Undo").click()
    browser.wait("h2 .type", LONG_NAME)
    until(lambda: not any(text.endswith("z") for *_, text in drawn(browser, "labels")))
    assert not sql(daemon.state, "SELECT call FROM calls WHERE own_name NOT NULL")


def test_it_pauses_scrolls_back_and_plays_the_box_that_is_clicked(browser, daemon):
    wait_for_calls(daemon, 40)
    browser.wait("button", "Pause").click()
    browser.next_frame()
    boxes = drawn(browser, "boxes")
    wait_for_calls(daemon, 3)
    assert drawn(browser, "boxes") == boxes

    def click(box):
        x, y, width, height = box
        n_played = browser.run("return nPlayed")
        pointer_at(browser, SPECTROGRAM, x + width / 2, y + height / 2).click().perform()
        until(lambda: browser.run("return nPlayed") == n_played + 1)
        return chosen_call(browser)

    first = click(boxes[3])
    assert click(boxes[5]) == first + 2
    pointer = pointer_at(browser, SPECTROGRAM, 200, 100).click_and_hold()
    pointer.move_by_offset(150, 0).move_by_offset(150, 0).release().perform()
    browser.next_frame()
    assert browser.run("return nPlayed") == 2
    assert click(drawn(browser, "boxes")[3]) < first - 5

    earlier = chosen_call(browser)
    browser.press(Keys.RIGHT, Keys.ENTER)
    until(lambda: browser.run("return nPlayed") == 4 and chosen_call(browser) == earlier + 1)
    browser.press(Keys.SPACE)
    browser.wait(".behind", "now")
    boxes = drawn(browser, "boxes")
    until(lambda: drawn(browser, "boxes") != boxes)


def test_another_tab_takes_nothing_from_the_spectrogram(browser, daemon):
    def share_heard():
        """Of the columns. The hiss gives each some colour, while one without audio has none."""
        return browser.run(
            """const canvas = arguments[0], width = canvas.width - 80;
               const { data } = canvas.getContext("2d").getImageData(64, 40, width, 100);
               const pixels = new Uint32Array(data.buffer);
               return d3.mean(d3.range(width), (x) =>
                   d3.range(100).some((y) => pixels[x + y * width] != pixels[x]))""",
            browser.wait(SPECTROGRAM),
        )

    until(lambda: share_heard() == 1)
    browser.run("window.other = open('#history', '', 'width=500,height=400')")
    until(lambda: browser.run("return !!other.document.querySelector('main svg')"))
    for view in ["live", "proofread", "calls"] * 2:
        browser.run("other.location.hash = arguments[0]", view)
        wait_for_calls(daemon, 3)
        assert share_heard() == 1


def test_a_drag_turns_the_map_and_chooses_nothing_and_replay_comes_back_to_now(browser, daemon):
    slider = browser.wait('input[aria-label="Time of the map"]')
    until(lambda: sql(daemon.state, "SELECT count(*) FROM map_snapshots")[0][0] >= 2)
    slider.send_keys(Keys.HOME)
    first_time = browser.read(".when", ":")

    def still_dots():
        """The dots glide to their places, and can be aimed at once they are there."""
        before = drawn(browser, "dots", MAP)
        browser.next_frame()
        dots = drawn(browser, "dots", MAP)
        return len(dots) == len(before) > 0 and abs(dots[0][0] - before[0][0]) < 0.01 and dots

    dots = until(still_dots)
    pointer = pointer_at(browser, MAP, *dots[0]).click_and_hold()
    pointer.move_by_offset(30, 0).move_by_offset(30, 10).release().perform()
    turned = until(still_dots)
    assert turned != dots and chosen_call(browser) is None
    pointer_at(browser, MAP, *turned[0]).click().perform()
    until(lambda: chosen_call(browser))

    assert browser.texts(".timeline small")[0] == first_time
    browser.wait("button", "Now").click()
    browser.wait(".when", "now")
    assert slider.get_attribute("value") == slider.get_attribute("max")
