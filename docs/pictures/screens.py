"""Takes the tutorials' pictures of the dashboard and the report, and saves them beside this file.

    PYTHONPATH=tests:tests/browser /usr/bin/python3 docs/pictures/screens.py

It needs the build of the tests. It runs the tutorial's own commands, so that its pictures show what
a reader will see.
"""

import io
import os
import subprocess
import tempfile
import time
from pathlib import Path

from chromium import Browser
from harness import BUILD, ROOT, SQUEAKD, blocks, dashboard, settings
from PIL import Image

# The demo's cages need about this long to learn their types and fill their maps.
DEMO_S = 100


def save(browser: Browser, name: str) -> None:
    """The picture gets a palette, so that it is small."""
    time.sleep(2)
    screen = Image.open(io.BytesIO(browser.driver.get_screenshot_as_png())).convert("RGB")
    screen.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(
        Path(__file__).with_name(name), optimize=True
    )


def picture_study(browser: Browser, folder: Path) -> None:
    text = (ROOT / "docs/tutorial.md").read_text()
    (folder / "pups.csv").write_text(*blocks(text, "csv"))
    env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", "".join(blocks(text, "sh"))], cwd=folder, env=env, check=True)
    browser.resize(1280, 800)
    with dashboard(folder / "results") as client:
        browser.open(client.link, "proofread?recording=6")
        save(browser, "proofread.png")
        browser.go("grid?order=doubt")
        save(browser, "grid.png")
    browser.resize(800, 590)
    browser.driver.get((folder / "report/report.html").as_uri())
    save(browser, "report.png")


def picture_demo(browser: Browser, folder: Path) -> None:
    options = settings(http__listen="127.0.0.1:0", daemon__socket=folder / "socket")
    with open(folder / "printed", "w") as printed:
        demo = subprocess.Popen([SQUEAKD, "demo", *options], stdout=printed)
    try:
        time.sleep(DEMO_S)
        [link] = [word for word in (folder / "printed").read_text().split() if "http" in word]
        browser.resize(1280, 800)
        browser.open(link, "rack")
        save(browser, "rack.png")
        browser.go("live?cage=simulated-3")
        time.sleep(5)
        save(browser, "live.png")
    finally:
        demo.terminate()
        demo.wait()


def main() -> None:
    browser = Browser()
    try:
        with tempfile.TemporaryDirectory() as name:
            picture_study(browser, Path(name))
            picture_demo(browser, Path(name))
    finally:
        browser.driver.quit()


if __name__ == "__main__":
    main()
