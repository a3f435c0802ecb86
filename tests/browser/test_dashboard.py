import os
import shutil
import signal
import subprocess

import pytest
from harness import SQUEAKD, read_csv, read_wav, sql, squeakd, until
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.expected_conditions import alert_is_present
from selenium.webdriver.support.select import Select

LIVE = """
[http]
listen = 127.0.0.1:0
[cage sim]
simulate = 1
[simulator]
vocal_share = 0.4
[dictionary]
min_calls = 20
[map]
window_slices = 300
snapshot_s = 1
"""
MAP_SLIDER = 'input[aria-label="Time of the map"]'
HOSTILE = '<img src=x onerror="document.title=1">'


def open_dashboard(browser, daemon):
    link = daemon.command("dashboard").stdout.strip()
    browser.driver.get(link)
    return link


def test_calls_arrive_and_can_be_named_on_the_map_and_replayed(browser, make_daemon):
    daemon = make_daemon(LIVE + "dimensions = 3").start()
    open_dashboard(browser, daemon)
    browser.wait(".tile", "last call")
    assert "token" not in browser.driver.current_url
    browser.wait(".tile").click()
    until(lambda: browser.colours("Live spectrogram") > 100)
    browser.wait(".type", "1")
    browser.wait("h2", "drag to turn")

    plot = browser.wait('canvas[aria-label="Map of the latest calls"]')
    plot.send_keys(Keys.LEFT)
    heading = browser.read("h2", "Call ")
    pointer = ActionChains(browser.driver, duration=0)
    for x in range(-200, 200, 20):
        pointer.move_to_element_with_offset(plot, x, x // 4)
    pointer.perform()
    assert browser.read("h2", "Call ").split()[1] == heading.split()[1]
    browser.wait('input[aria-label="Name of this call"]').send_keys(HOSTILE, Keys.ENTER)
    until(lambda: sql(daemon.state, "SELECT name FROM changes") == [(HOSTILE,)])
    browser.wait(".type", HOSTILE)

    browser.wait(MAP_SLIDER).send_keys(Keys.HOME)
    browser.wait(".when", ":")
    assert browser.driver.title == "1 of 1 well · squeakd" and not browser.errors()


def test_an_unplug_shows_and_the_page_outlives_a_restart(browser, make_daemon, chirp_file):
    config = LIVE + "[cage mic]\ndevice = vmic0"
    daemon = make_daemon(config, microphones=[chirp_file]).start()
    link = open_dashboard(browser, daemon)
    browser.wait(".tile", "last call")
    daemon.fault("vmic0.unplug").touch()
    assert "mic" in browser.wait(".tile.sick", "unplugged").get_attribute("textContent")
    assert "mic" in browser.wait(".news .sick", "Check the cable").get_attribute("textContent")
    assert not browser.errors()

    browser.go("live?cage=sim")
    browser.wait(".type")
    daemon.stop()
    browser.wait("#connection", "not connected")
    daemon.configure(config.replace("127.0.0.1:0", link.split("/")[2]))
    daemon.start().subscribe().wait("call", version=1)
    daemon.command("dictionary", "name", 1, "afterwards")
    browser.wait(".type", "afterwards")
    until(lambda: "not connected" not in browser.texts("#connection")[0])


def test_without_the_token_the_page_says_what_to_do(browser, make_daemon):
    link = make_daemon(LIVE).start().ask("status")["dashboard"]
    browser.driver.get(link.split("#")[0])
    browser.wait("#trouble", "squeakd dashboard")


@pytest.fixture
def served_folder(tmp_path, mouse_file, browser):
    """The output of analyze, for two recordings that were made two days apart."""
    for day in 1, 3:
        os.utime(
            shutil.copy(mouse_file, tmp_path / f"{day}.wav"), (0, 86400 * (20000 + day) + 4000)
        )
    squeakd("analyze", "--out", tmp_path / "out", tmp_path)
    command = [SQUEAKD, "dashboard", tmp_path / "out", "--set", "http.listen=127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            browser.driver.get(server.stdout.readline())
            yield tmp_path / "out", server
        finally:
            server.terminate()
    assert server.returncode == 0


def test_edits_survive_a_reload_and_names_stay_text(browser, served_folder):
    folder, server = served_folder
    browser.wait(".tile", "stored")
    browser.go("dictionary")
    browser.wait('input[aria-label="Name of type 1"]').send_keys(HOSTILE, Keys.ENTER)
    browser.wait(".types h2", HOSTILE)
    browser.driver.refresh()
    browser.wait(".types h2", HOSTILE)
    n_types = len(browser.texts(".types .card"))
    until(lambda: browser.fills("t-SNE of calls") >= n_types)
    assert browser.fills("Family tree of the types") >= n_types

    Select(browser.wait('select[aria-label="Merge into"]')).select_by_index(1)
    browser.wait("button", "Merge").click()
    until(lambda: len(browser.texts(".types .card")) == n_types - 1)
    browser.wait("button", "Undo").click()
    until(lambda: len(browser.texts(".types .card")) == n_types)
    browser.wait("button", "Freeze").click()
    browser.wait("button", "Unfreeze")
    assert not browser.run("return document.querySelector('main img')") and not browser.errors()
    server.terminate()
    server.wait()
    assert HOSTILE in {row["name"] for row in read_csv(folder / "calls.csv")}


def test_history_and_the_review_of_calls(browser, served_folder, tmp_path):
    folder, _ = served_folder
    browser.wait(".tile")
    browser.go("history")
    until(lambda: browser.fills("Calls per hour, by type") >= 10)
    assert browser.fills("Actogram") >= 2
    browser.wait("p.alarm", "Some files do not say when they began")
    browser.go("live")
    until(lambda: browser.colours("Map of the latest calls") >= 1 and browser.texts(".type"))

    browser.go("calls?label=1")
    browser.wait("h2", "Call ")
    assert set(browser.texts("tbody .type")) == {"1"}
    first, second, third = (int(text) for text in browser.texts("tbody td:first-child")[:3])
    assert browser.colours("Spectrogram of the call") > 100
    (folder / "calls.csv").write_text("my notes")
    ActionChains(browser.driver).send_keys(" ", "r", "a").perform()
    browser.wait("#notice", "calls.csv had changes of yours")
    browser.wait("h2", f"Call {third} ")
    browser.wait("tr.rejected", str(first))
    judged = "SELECT call, user_rejected FROM calls WHERE user_rejected NOT NULL ORDER BY call"
    until(lambda: sql(folder, judged) == [(second, 0), (first, 1)])

    download = browser.download(browser.wait("button", "Download"), tmp_path, f"call-{third}.wav")
    clip = folder / f"clips/0/{third}.wav"
    assert read_wav(download).tolist() == read_wav(clip).tolist() != []
    assert not browser.errors()


def test_tabs_follow_each_other_and_nothing_is_done_twice_or_unasked(browser, served_folder):
    folder, _ = served_folder
    driver = browser.driver
    browser.wait(".tile")
    browser.go("dictionary")
    first, address = driver.current_window_handle, driver.current_url
    driver.switch_to.new_window()
    driver.get(address)
    for label, name in enumerate(["noise", "trill", "flat"], 1):
        typing = ActionChains(driver).click(
            browser.wait(f'input[aria-label="Name of type {label}"]')
        )
        for letter in name:
            typing.send_keys(letter).pause(0.05)
        typing.perform()
    browser.wait(".types h2", "2 trill")
    noise = browser.wait('.types .card:has(input[aria-label="Name of type 1"])')
    ActionChains(driver).click(noise.find_element("xpath", ".//button[.='Reject']")).pause(
        0.1
    ).click().perform()
    browser.wait(".types h2", "1 noise (rejected)")
    trill = browser.wait('.types .card:has(input[aria-label="Name of type 2"])')
    trill.find_element("css selector", "select").send_keys(Keys.DOWN)
    trill.find_element("xpath", ".//button[.='Merge']").click()
    assert "will be rejected" in driver.switch_to.alert.text
    driver.switch_to.alert.dismiss()
    assert sql(folder, "SELECT action, name FROM changes") == [
        ("name", "noise"),
        ("name", "trill"),
        ("name", "flat"),
        ("reject", None),
    ]
    driver.close()
    driver.switch_to.window(first)
    browser.wait(".types h2", "3 flat")
    browser.wait("svg .legend", "1 noise (rejected)")


def test_a_tab_undoes_its_own_work_and_asks_before_it_undoes_anothers(browser, served_folder):
    folder, _ = served_folder
    driver = browser.driver

    def name(label, text):
        browser.wait(f'input[aria-label="Name of type {label}"]').send_keys(text, Keys.ENTER)
        browser.wait(".types h2", text)

    def undo():
        """Pauses first, because the page ignores the second click of a double click."""
        ActionChains(driver).pause(0.7).click(browser.wait("button", "Undo")).perform()

    def names():
        return [name for name, in sql(folder, "SELECT name FROM changes WHERE NOT undone")]

    browser.wait(".tile")
    browser.go("dictionary")
    name(1, "trill")
    first, address = driver.current_window_handle, driver.current_url
    driver.switch_to.new_window()
    driver.get(address)
    name(2, "flat")
    driver.close()
    driver.switch_to.window(first)
    driver.refresh()
    browser.wait(".types h2", "2 flat")
    undo()
    browser.wait("#notice", 'Undone: name type 1 "trill"')
    assert names() == ["flat"]

    undo()
    until(lambda: alert_is_present()(driver)).dismiss()
    browser.wait("#notice", "Nothing was undone")
    assert names() == ["flat"]
    undo()
    until(lambda: alert_is_present()(driver)).accept()
    browser.wait("#notice", 'Undone: name type 2 "flat"')
    assert names() == []


def test_seven_live_tabs_work_and_a_stopped_daemon_shows(browser, make_daemon):
    daemon = make_daemon(LIVE).start()
    driver = browser.driver
    link = open_dashboard(browser, daemon)
    browser.wait(".tile")
    for _ in range(7):
        driver.switch_to.new_window("window")
        driver.set_window_size(500, 300)
        driver.get(link.split("#")[0] + "#live")
        until(lambda: browser.colours("Live spectrogram") > 20)
    for handle in driver.window_handles[1:]:
        driver.switch_to.window(handle)
        driver.close()
    driver.switch_to.window(driver.window_handles[0])
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        browser.wait("#trouble", "has not answered")
        browser.wait(".tile", "unknown")
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    browser.wait(".tile", "last call")


def test_an_old_tab_cannot_edit_other_results(browser, make_daemon):
    old = make_daemon(LIVE).start()
    old.subscribe("call").wait("call")
    link = open_dashboard(browser, old)
    browser.wait(".tile")
    browser.go("calls")
    browser.wait("h2", "Call ")
    old.stop()
    new = make_daemon(LIVE.replace("127.0.0.1:0", link.split("/")[2])).start()
    browser.run(
        "localStorage.token = arguments[0]", (new.state / "dashboard.token").read_text().strip()
    )
    ActionChains(browser.driver).send_keys("r").perform()
    browser.wait("#notice", "now serves other results")
    assert not sql(new.state, "SELECT * FROM changes")


def test_a_wrong_link_an_edit_while_down_and_a_new_token_are_told(browser, make_daemon):
    daemon = make_daemon(LIVE).start()
    daemon.subscribe().wait("call", version=1)
    link = open_dashboard(browser, daemon)
    browser.wait(".tile")
    browser.driver.get(link.split("#")[0] + "#token=0123")
    browser.wait(".tile", "last call")
    assert browser.run("return localStorage.token") == link.split("=")[1]

    browser.go("dictionary")
    name = browser.wait('input[aria-label="Name of type 1"]')
    daemon.stop()
    name.send_keys("lost", Keys.ENTER)
    browser.wait("#notice", "not done")
    assert not any("lost" in title for title in browser.texts(".types h2"))

    (daemon.state / "dashboard.token").unlink()
    daemon.configure(LIVE.replace("127.0.0.1:0", link.split("/")[2]))
    daemon.start()
    browser.wait("#connection", "refused")
    browser.wait("#trouble", "squeakd dashboard")


def test_a_removed_cage_and_a_disabled_map_are_told(browser, make_daemon):
    config = "[http]\nlisten = 127.0.0.1:0\n[map]\nenabled = no\n[cage a]\nsimulate = 1\n"
    daemon = make_daemon(config + "[cage b]\nsimulate = 2").start()
    open_dashboard(browser, daemon)
    browser.wait(".tile")
    browser.run("""window.drawn = new Set();
           CanvasRenderingContext2D.prototype.fillText = (text) => drawn.add(text)""")
    browser.go("live?cage=b")
    until(lambda: "turned off" in browser.run("return [...drawn].join()"))
    daemon.reload(config)
    browser.wait(".alarm", "has been removed")


def test_the_slider_stays_put_and_slow_clicks_open_a_tile(browser, make_daemon):
    open_dashboard(browser, make_daemon(LIVE).start())
    tile = browser.wait(".tile", "last call")
    ActionChains(browser.driver).click_and_hold(tile).pause(1.2).release().perform()
    slider = browser.wait(MAP_SLIDER)
    place = slider.rect["x"], slider.rect["width"]

    def shows_a_time():
        pointer = ActionChains(browser.driver, duration=0).click_and_hold(slider)
        pointer.move_by_offset(-40, 0).release().perform()
        return ":" in browser.texts(".when")[0]

    until(shows_a_time)
    assert (slider.rect["x"], slider.rect["width"]) == place
