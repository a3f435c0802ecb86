"""A short run through every view in Firefox, whose events and storage differ from Chromium's."""

import pytest
import rig
from chromium import Firefox
from harness import dashboard, settings, sql, squeakd, until
from selenium.webdriver import ActionChains, Keys


@pytest.fixture
def firefox(tmp_path):
    if not Firefox.is_installed():
        pytest.skip("there is no firefox-esr, or no geckodriver on the PATH")
    browser = Firefox(tmp_path)
    yield browser
    browser.driver.quit()


def test_every_view_is_drawn_and_calls_are_corrected(firefox, tmp_path):
    def names():
        return [name for (name,) in sql(out, "SELECT own_name FROM calls WHERE own_name NOT NULL")]

    out = tmp_path / "out"
    rig.record_study(tmp_path / "audio", 2, 10)
    squeakd("analyze", "--out", out, *settings(map__snapshot_s=10), tmp_path / "audio")
    with dashboard(out) as client:
        firefox.open(client.link, "cages")
        for view, part in [
            ("Rack", ".tile"),
            ("Live", ".legend .type"),
            ("Dictionary", ".types canvas"),
            ("History", 'svg[aria-label="Actogram"]'),
            ("Calls", "h2 .type"),
            ("Grid", ".grid canvas"),
        ]:
            firefox.wait("nav a", view).click()
            firefox.wait(part)
        cells = firefox.driver.find_elements("css selector", '[role="option"]')
        chain = ActionChains(firefox.driver, duration=20).click_and_hold(cells[0])
        chain.move_to_element(cells[1]).release().send_keys("r").perform()
        until(lambda: len(firefox.texts(".grid .rejected")) == 2)

        firefox.wait("nav a", "Proofread").click()
        until(lambda: firefox.colours("Spectrogram of the recording") > 100)
        firefox.press("c")
        firefox.wait(".faint", "2 s of 10 s checked")
        firefox.press(Keys.RIGHT)
        first = int(firefox.read("h2", "Call ").split()[1])
        firefox.press("n", "one", Keys.TAB, "two")
        firefox.wait("h2", f"Call {first + 1} ")
        firefox.driver.refresh()
        until(lambda: names() == ["one", "two"])
        firefox.wait("h2", "two")
        assert "from=1.9&" in firefox.driver.current_url

        firefox.wait("nav a", "Study").click()
        firefox.wait(".files input").send_keys("m1", Keys.ENTER)
        firefox.wait('[role="status"]', "Saved for 1 file")
        firefox.wait("button", "Table of calls").click()
        firefox.wait("#notice", "calls.csv is in your downloads")
