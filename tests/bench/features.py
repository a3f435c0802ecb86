"""Times each feature through each way in, on a small and a large input, to find the slowest."""

import subprocess
import sys
import time

import birds
import rig
from harness import BUILD, ROOT, dashboard, fetch, read_wav, simulate, sql, squeakd, until
from limits import bare_stft_speed
from studies import multiply_calls
from watching import timed

SEED = 4711  # Nothing was tuned on it.
TRIGGER = "[cage files]\nsimulate = 1\n[trigger high]\ncage = files\nmin_hz = 70000\n"
VIEWS = {
    "cages": ".tile",
    "live": "canvas[aria-label^=Map]",
    "dictionary": 'svg[aria-label="t-SNE of calls"]',
    "history?days=60": 'svg[aria-label="Actogram"]',
    "calls": "main tbody tr",
    "grid": "main canvas",
    "proofread": 'canvas[aria-label="Spectrogram of the recording"]',
    "study": ".files td",
}


def ways_to_search(folder, sound, model):
    import squeakd as package

    def analyze(*arguments):
        return lambda: squeakd("analyze", "--force", "--reset", "--out", folder / "o", *arguments)

    flac = sound.with_suffix(".flac")
    subprocess.run(["flac", "-sf", "--lax", "-o", flac, sound], check=True)
    (folder / "trigger.ini").write_text(TRIGGER)
    samples = read_wav(sound).astype("float32")
    detector = package.Detector(250000)
    return {
        "analyze": analyze(sound),
        "analyze, FLAC": analyze(flac),
        "analyze, rat": analyze("--preset=rat", sound),
        "analyze, a model": analyze("--model", model, sound),
        "analyze, a trigger": analyze("--config", folder / "trigger.ini", sound),
        "analyze --segments": analyze("--segments", sound),
        "analyze --json": analyze("--json", sound),
        "library": lambda: subprocess.check_output([BUILD / "tests/detect", "mouse", sound]),
        "Python, detect": lambda: package.detect(samples, 250000),
        "Python, blocks of 0.1 s": lambda: [
            detector.push(samples[first : first + 25000]) for first in range(0, len(samples), 25000)
        ],
    }


def time_searching(folder):
    rig.record(folder / "rig.wav", 20, seed=SEED)
    squeakd("train", "--out", folder / "rig.model", folder / "rig.wav")
    for seconds in 10, 600:
        sound = simulate(folder / f"{seconds}.wav", seconds, seed=SEED, vocal_share=0.1)
        stft_s = seconds / bare_stft_speed()
        for name, work in ways_to_search(folder, sound, folder / "rig.model").items():
            subprocess.run(["rm", "-rf", folder / "o"], check=True)
            taken_s = timed(work)
            print(f"{seconds} s, {name}: {taken_s:.2f} s, {taken_s / stft_s:.1f} x a bare STFT")
    song = birds.sing(folder / "song.wav", ["abcd"] * 600, birds.TUTOR)
    taken_s = timed(lambda: squeakd("analyze", "--preset=finch", "--out", folder / "song", song))
    print(f"song of 2,400 syllables, analyze: {taken_s:.2f} s")


def commands_on(store, folder):
    def run(*arguments):
        return lambda: squeakd(*arguments, "--from", store)

    return {
        "export csv": run("export", "--format=csv", "--force", "--out", folder / "csv"),
        "export raven": run("export", "--format=raven", "--force", "--out", folder / "raven"),
        "report": run("report", "--force", "--out", folder / "report"),
        "digest": run("digest"),
        "dictionary": run("dictionary"),
    }


def requests_to(client, store):
    [(call, recording, onset_s)] = sql(store, "SELECT max(call), recording, onset_s FROM calls")
    span = {"recording": recording, "from_s": 1, "to_s": 5}
    fields = {
        **dict.fromkeys("status cages types trials gallery landscape rack recordings".split(), {}),
        **dict.fromkeys("grid queue sample export".split(), {}),
        **dict.fromkeys("stretch spectrogram".split(), span),
        **dict.fromkeys("get_call clip".split(), {"call": call}),
        "calls": {"limit": 1000},
        "activity": {"cage": "files"},
        "next_doubtful": {"recording": recording, "from_s": onset_s},
        "correct": {"action": "reject", "call": call},
        "edit": {"action": "name", "label": 1, "name": "first"},
        "undo": {},
    }

    def ask(kind):
        reply = client.ask(kind, **fields[kind])
        assert reply["type"] == "ok", (kind, reply)

    return {f"request {kind}": lambda kind=kind: ask(kind) for kind in fields}


def views_of(client, browser):
    def show(view, whole):
        old = browser.wait("main")
        browser.go(view)
        until(lambda: browser.wait("main") != old)
        browser.wait(whole)

    browser.open(client.link, "study")
    return {f"view {view}": lambda own=(view, whole): show(*own) for view, whole in VIEWS.items()}


def time_reading(folder, browser):
    import squeakd as package

    store = folder / "store"
    sound = simulate(folder / "2026-01-05_00-00-00_UTC.wav", 60, seed=SEED, vocal_share=0.2)
    squeakd("analyze", "--out", store, sound)
    [(n_calls,)] = sql(store, "SELECT count(*) FROM calls")
    for title, count in ("a minute", 0), ("a month", 30 * 144 * n_calls):
        multiply_calls(store, count)
        began_s = time.perf_counter()
        [(count, _)] = sql(store, "SELECT count(*), sum(rejected) FROM labelled_calls")
        print(f"{title}, {count} calls: one pass takes {time.perf_counter() - began_s:.3f} s")

        def tell(ways):
            for name, work in ways.items():
                print(f"{title}, {name}: {timed(work):.3f} s")

        tell(commands_on(store, folder))
        tell({"Python, open": lambda: package.open(store).calls})
        with dashboard(store) as client:
            tell(views_of(client, browser))
            browser.driver.get("about:blank")
            tell({"GET /calls.csv": lambda: fetch(client.link, "/calls.csv").read()})
            tell(requests_to(client, store))


def features(folder, recordings):
    sys.path += [str(BUILD / "python"), str(ROOT / "tests/browser")]
    from chromium import Browser

    time_searching(folder)
    browser = Browser()
    try:
        time_reading(folder, browser)
    finally:
        browser.driver.quit()
