"""What all views must do: follow the daemon, fit the window, and work by keyboard."""

import signal

from harness import dashboard, squeakd, until
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

CONFIG = "[http]\nlisten = {}\n[map]\nenabled = no\n[cage a]\nsimulate = 1\n"
CAGE = "[cage {}]\nsimulate = 2\n"
ANY_PORT = "127.0.0.1:0"
# Each view, and what it has once it is whole.
VIEWS = {
    "live": "h2 .type",
    "dictionary": 'svg[aria-label="t-SNE of calls"]',
    "history?days=60": 'svg[aria-label="Actogram"]',
    "calls": "h2 .type",
    "grid": "h2 .type",
    "proofread?call=1": "h2 .type",
    "study": ".files td",
}
IS_CHART_VISIBLE = """
return document.querySelector("main svg").checkVisibility({ visibilityProperty: true })
"""
# Keeps each control that gets the focus.
WATCH_FOCUS = """
window.visited = [];
document.onkeyup = () => visited.push(document.activeElement);
document.querySelector("#theme").focus();
"""
# The controls that Tab missed, and those that lie wholly above or before the last in its column.
JUDGE_ORDER = """
const missed = [...document.querySelectorAll("main :is(a, button, input, select, [tabindex])")]
  .filter((e) => e.tabIndex >= 0 && !e.disabled && e.checkVisibility() && !visited.includes(e));
const inMain = visited.filter((e) => e.closest("main"));
const backwards = inMain.filter((e, i) => {
  if (!i) return false;
  const [last, own] = [inMain[i - 1], e].map((own) => own.getBoundingClientRect());
  return own.right <= last.left ? own.top < last.bottom && own.bottom <= last.bottom + 9
                                : own.bottom <= last.top && own.left < last.right;
});
return [...missed, ...backwards].map((e) => e.outerHTML);
"""


def options(browser, title):
    return browser.texts(f'select[aria-label="{title}"] option')


def test_a_view_that_cannot_load_says_so_and_comes_when_the_daemon_does(browser, make_daemon):
    daemon = make_daemon(CONFIG.format(ANY_PORT) + CAGE.format("b")).start()
    link = daemon.ask("status")["dashboard"]
    daemon.subscribe("call").wait("call", cage="b")
    browser.open(link, "history?cage=a")
    browser.wait("main svg")
    daemon.stop()
    Select(browser.wait('select[aria-label="Cage"]')).select_by_value("b")
    until(lambda: not browser.texts("main svg"))
    browser.wait("main .alarm", "could not be loaded")
    daemon.configure(CONFIG.format(link.split("/")[2]) + CAGE.format("b"))
    daemon.start()
    browser.wait("main svg")
    assert browser.wait('select[aria-label="Cage"]').get_attribute("value") == "b"

    daemon.process.send_signal(signal.SIGSTOP)
    try:
        browser.wait("nav a", "Calls").click()
        until(lambda: not browser.run(IS_CHART_VISIBLE))
        until(lambda: browser.driver.title.startswith("The daemon is not answering"))
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    browser.wait("h2", "Call ")
    until(lambda: browser.driver.title == "2 of 2 well · squeakd")


def test_every_list_follows_cages_that_are_added_and_removed(browser, make_daemon):
    config = CONFIG.format(ANY_PORT)
    daemon = make_daemon(config).start()
    browser.open(daemon.ask("status")["dashboard"], "live?cage=late")
    browser.wait(".empty", "There is no cage late")
    daemon.reload(config + CAGE.format("late"))
    browser.wait('canvas[aria-label="Live spectrogram"]')
    for view, title in ("live", "Cage"), ("history", "Cage"), ("calls", "File"):
        old = browser.wait("main")
        browser.go(f"{view}?cage=a")
        until(lambda: browser.wait("main") != old)
        # One cage goes as the other comes, so their number stays the same.
        daemon.reload(config + CAGE.format(f"new-{view}"))
        until(lambda: any(text.startswith(f"new-{view}") for text in options(browser, title)))
    assert "new-calls" in options(browser, "Cage")
    browser.go("proofread")
    browser.wait('select[aria-label="Recording"]')
    daemon.reload(config + CAGE.format("last"))
    browser.wait('select[aria-label="Recording"] option', "last, from")
    assert not browser.errors()


def test_each_view_fits_and_tab_goes_through_it_in_the_order_shown(browser, mouse_file, tmp_path):
    squeakd("analyze", "--out", tmp_path / "out", "--set=dictionary.size=4", mouse_file)
    with dashboard(tmp_path / "out") as client:
        for label in range(1, 5):
            client.ask("edit", action="name", label=label, name=f"{'a long name ' * 4}{label}")
        [first] = client.ask("calls", limit=1)["calls"]
        browser.open(client.link, "cages")
        for view, whole in VIEWS.items():
            browser.resize(1280, 800)
            old = browser.wait("main")
            browser.go(view.replace("call=1", f"call={first['call']}&at={first['onset_s']}"))
            until(lambda: browser.wait("main") != old and browser.texts("main select"))
            if view == "live":
                browser.wait(".when", ":")
                browser.wait("canvas[tabindex][aria-label^=Map]").send_keys(Keys.LEFT)
            browser.wait(whole)
            size = "const e = document.documentElement; return [e.scrollWidth, e.scrollHeight]"
            assert browser.run(size) == [1280, 800], view
            browser.run(WATCH_FOCUS)
            n_stops = len(browser.texts("main :is(a:not([tabindex]), button, input, select)"))
            browser.press(*[Keys.TAB] * (n_stops + 3))
            assert browser.run(JUDGE_ORDER) == [], view
            browser.resize(390, 844)
            browser.next_frame()
            assert browser.run(size)[0] <= 390, view
        assert not browser.errors()


def test_the_focus_outlasts_a_change_of_view(browser, mouse_file, tmp_path):
    squeakd("analyze", "--out", tmp_path / "out", "--set=map.enabled=no", mouse_file)
    with dashboard(tmp_path / "out") as client:
        browser.open(client.link, "history?days=1")
        browser.wait("main svg")
        browser.wait("#theme").send_keys(Keys.TAB, Keys.TAB)
        for days in 7, 21:
            old = browser.wait("main")
            browser.press(Keys.DOWN)
            until(lambda: browser.wait("main") != old)
            assert f"days={days}" in browser.driver.current_url

        browser.go("calls")
        browser.wait("button", "Download").send_keys(Keys.TAB)
        for row in 2, 3:
            call = browser.texts(f"tbody tr:nth-child({row}) td")[0]
            browser.press(Keys.SPACE)
            browser.wait("h2", f"Call {call} ")
            assert browser.run("return document.activeElement.textContent") == "Accept"
            # The page takes a second press that comes at once for a double click.
            browser.driver.execute_async_script("setTimeout(arguments[0], 450)")
