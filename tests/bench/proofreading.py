"""The cost of a model, and how soon a long recording can be proofread."""

import subprocess
import sys
import time

import rig
from harness import BUILD, ROOT, dashboard, settings, simulate, squeakd, until
from studies import measure


def model(folder, recordings):
    rig.record(folder / "rig.wav", 300, seed=1)
    rig.record(folder / "short.wav", 30, seed=2)
    sets = [("mouse", [folder / "rig.wav"], [folder / "short.wav"])]
    if recordings:
        songs = sorted(recordings.glob("bengalese-finch/*.flac"))
        sets += [("finch", songs, songs[:5])]
    for preset, taught, timed in sets:
        path = folder / f"{preset}.model"
        print(squeakd("train", "--preset", preset, "--out", path, *taught).stdout.splitlines()[0])
        measure(f"train {preset}", "train", "--preset", preset, "--out", path, *taught)
        print(f"{path.stat().st_size / 1e3:.0f} kB", flush=True)
        subprocess.run([BUILD / "tests/bench-model", preset, path, *timed], check=True)


def proofreading(folder, recordings):
    sys.path.append(str(ROOT / "tests/browser"))
    from chromium import Browser

    sound = simulate(folder / "hour.wav", 3600, vocal_share=0.1)
    squeakd("analyze", "--out", folder / "out", *settings(audio__clips="no"), sound)
    browser = Browser()
    with dashboard(folder / "out") as client:
        browser.driver.get(client.link)
        browser.wait(".tile")
        for at_s in 0, 1800, 3500:
            browser.go("cages")
            browser.wait(".tile")
            began_s = time.monotonic()
            browser.go(f"proofread?at={at_s}")
            until(lambda: browser.colours("Spectrogram of the recording") > 100)
            print(f"opens at {at_s} s in {time.monotonic() - began_s:.2f} s")
        browser.go("proofread?view=16")
        for _ in range(3):
            for _ in range(80):
                browser.wait("button", "On ").click()
                time.sleep(0.1)
            print(f"after 80 more pages of 16 s: the page holds {browser.memory_mb():.0f} MB")
    browser.driver.quit()
