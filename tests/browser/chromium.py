"""Headless Chromium and Firefox, for the dashboard's tests."""

import os
import shutil
import subprocess

from harness import until
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.firefox.service import Service as FirefoxService

QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1280,1000"
)


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for argument in QUIET.split() + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(argument)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(
            service=Service(shutil.which("chromedriver")), options=options
        )

    def start_afresh(self):
        """Leaves one new tab, and nothing that the pages have stored or logged."""
        driver, used = self.driver, self.driver.window_handles
        driver.switch_to.window(used[0])
        driver.switch_to.new_window("tab")
        fresh = driver.current_window_handle
        for handle in used:
            driver.switch_to.window(handle)
            driver.close()
        driver.switch_to.window(fresh)
        driver.execute_cdp_cmd("Network.clearBrowserCookies", {})
        driver.execute_cdp_cmd("Storage.clearDataForOrigin", {"origin": "*", "storageTypes": "all"})
        driver.get_log("browser")

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def go(self, address):
        self.run("location.hash = arguments[0]", address)

    def resize(self, width, height):
        """Gives the page an area of this size."""
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def open(self, link, address):
        """Opens that view, once the page has taken the token from the link."""
        self.driver.get(link)
        self.wait("nav a")
        self.go(address)

    def next_frame(self):
        """Returns once the page has been drawn anew."""
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def key_event(self, kind, key, **fields):
        """Sends one event as a keyboard would, which lets a key be held, or Caps Lock be on."""
        event = {"type": kind, "key": key, "code": f"Key{key.upper()}", **fields}
        self.driver.execute_cdp_cmd("Input.dispatchKeyEvent", event)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.run(script, selector)

    def wait(self, selector, text=""):
        """The first such element that contains the text."""

        def found():
            try:
                elements = self.driver.find_elements(By.CSS_SELECTOR, selector)
                return next((e for e in elements if text in e.get_attribute("textContent")), None)
            except StaleElementReferenceException:
                return None

        return until(found)

    def read(self, selector, text=""):
        """Returns what `wait`'s element shows. A live view may replace it at any moment."""

        def shown():
            try:
                return [self.wait(selector, text).text]
            except StaleElementReferenceException:
                return None

        return until(shown)[0]

    def colours(self, description):
        """How many colours the plot with that description has."""
        return self.run(
            """const canvas = arguments[0];
               const { data } = canvas.getContext("2d")
                   .getImageData(0, 0, canvas.width, canvas.height);
               return new Set(new Uint32Array(data.buffer).filter((p) => p >>> 24 == 255)).size
            """,
            self.wait(f'canvas[aria-label="{description}"]'),
        )

    def fills(self, description):
        """How many colours the chart with that description has."""
        return self.run(
            """return new Set([...arguments[0].querySelectorAll("rect, circle, path")]
                   .flatMap((e) => [e.getAttribute("fill"), e.getAttribute("stroke")])
                   .filter((colour) => /^(#|rgb)/.test(colour))).size""",
            self.wait(f'svg[aria-label="{description}"]'),
        )

    def memory_mb(self):
        """Of the largest of the processes that draw pages, with their canvases."""
        self.driver.execute_cdp_cmd("HeapProfiler.collectGarbage", {})
        folder = self.driver.capabilities["chrome"]["userDataDir"]
        listing = subprocess.check_output(["ps", "-eww", "-o", "rss,args"], text=True).splitlines()
        drawing = [line for line in listing if "--type=renderer" in line and folder in line]
        return max(int(line.split()[0]) for line in drawing) / 1e3

    def download(self, control, folder, pattern):
        """Clicks the control, and returns the path of the file that this saves, once it is whole.

        Chromium reserves the name with an empty file, and later moves the content there.
        """
        self.driver.execute_cdp_cmd(
            "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)}
        )
        control.click()
        [saved] = until(lambda: [path for path in folder.glob(pattern) if path.stat().st_size])
        return saved

    def errors(self):
        return [entry for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]


class Firefox(Browser):
    """It lacks the methods that use Chromium's own protocol."""

    @staticmethod
    def is_installed():
        return shutil.which("firefox-esr") and shutil.which("geckodriver")

    def __init__(self, downloads):
        options = webdriver.FirefoxOptions()
        options.binary_location = shutil.which("firefox-esr")
        for argument in "--headless", "--width=1280", "--height=1000":
            options.add_argument(argument)
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(downloads))
        service = FirefoxService(shutil.which("geckodriver"), log_path=os.devnull)
        self.driver = webdriver.Firefox(service=service, options=options)
