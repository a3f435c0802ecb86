"""How much checking the queue saves, and how well the random sample's intervals hold."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import BUILD, dashboard, settings
from proofreader import proofread, recordings_of, work_through
from song_sets import FOLDS

# In the ninth set only song is annotated, so no stretch of it can be checked.
BIRDS = {name: fold for fold, (names, _) in FOLDS.items() for name in names if "yellow" not in name}
BUDGETS_S = 6, 12, 24, 48, 96
LEAN = "--preset=finch", *settings(audio__clips="no", map__enabled="no")


def build_without_folds():
    targets = [f"tests/squeakd-without-{fold}" for fold in FOLDS]
    subprocess.run(["ninja", "--quiet", "-C", BUILD, *targets], check=True)


def run(bird, *arguments):
    """Runs a squeakd whose network has heard nothing from this bird's laboratory."""
    program = BUILD / f"tests/squeakd-without-{BIRDS[bird]}"
    return subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)


def score(bird, out, files, *options):
    run(bird, "analyze", "--force", "--reset", *LEAN, "--out", out, *options, *files)
    return json.loads(run(bird, "score", "--json", out).stdout)


def in_order(client):
    checked_s = 0
    for recording, (length_s, true_calls) in recordings_of(client).items():
        for from_s in range(0, int(np.ceil(length_s)), 2):
            yield checked_s
            proofread(client, recording, from_s, from_s + 2, true_calls)
            checked_s += min(2, length_s - from_s)


def learning_curve(folder, bird, files, way):
    """Returns F1 and strict F1 on every third file, after each budget of checking the others."""
    scored = files[::3]
    out, model = folder / f"{bird}-{way}", folder / f"{bird}-{way}.model"
    run(bird, "analyze", *LEAN, "--out", out, *(path for path in files if path not in scored))
    curve = [score(bird, out / "scored", scored)]
    with dashboard(out) as client:
        steps = (s for _, s in work_through(client, way)) if way == "queue" else in_order(client)
        for budget_s in BUDGETS_S:
            next((checked_s for checked_s in steps if checked_s > budget_s - 0.5), None)
            is_better = run(bird, "train", "--from", out, "--out", model).returncode == 0
            curve.append(score(bird, out / "scored", scored, *["--model", model] * is_better))
    figures = [f"{own['f1']:.3f} {own['strict_f1']:.2f}" for own in curve]
    print(f"{bird:26}{way:7}", *figures, sep=" | ", flush=True)
    return [[own["f1"], own["strict_f1"]] for own in curve]


def queue(folder, recordings):
    build_without_folds()
    print("F1 and strict F1 after checking for", 0, *BUDGETS_S, "s")
    with ThreadPoolExecutor(2) as pool:
        curves = {
            way: [
                pool.submit(learning_curve, folder, bird, files, way)
                for bird in BIRDS
                for files in [sorted((recordings / bird).glob("*.flac"))]
            ]
            for way in ("order", "queue")
        }
    for way, own in curves.items():
        means = np.mean([curve.result() for curve in own], axis=0)
        print(f"{'mean':26}{way:7}", *(f"{a:.3f} {b:.2f}" for a, b in means), sep=" | ")


def sample_until_settled(folder, bird, files):
    out = folder / bird
    truth = score(bird, out, files)
    with dashboard(out) as client:
        replies = [reply for reply, _ in work_through(client, "sample")]
    shutil.rmtree(out)
    settled = next((reply for reply in replies if reply["settled"]), replies[-1])
    words = [f"settled after {settled['checked_s']:.0f} of {settled['listened_s']:.0f} s"]
    for key in "precision", "recall":
        shares = [reply[key] for reply in replies if reply[key]]
        held = np.mean([own["low"] - 1e-3 <= truth[key] <= own["high"] + 1e-3 for own in shares])
        value, low, high = settled[key].values()
        words.append(
            f"{key} {truth[key]:.3f}, estimated {value:.3f} ({low:.3f} to {high:.3f}), "
            f"and within {held:.0%} of the intervals on the way"
        )
    print(bird, *words, sep="; ", flush=True)


def sample(folder, recordings):
    build_without_folds()
    for bird in BIRDS:
        sample_until_settled(folder, bird, sorted((recordings / bird).glob("*.flac")))
