"""Draws patch.png and types.png, beside this file, from simulated calls.

    /usr/bin/python3 docs/pictures.py build/release/squeakd

It needs Debian's python3-matplotlib. Contours, patches, groups, prototypes and labels are squeakd's
own output. It gives no slices, shaped patches or codes, so those are worked out here from its
patches, and the shaping is checked against the similarities that it reports.
"""

import argparse
import csv
import io
import json
import sqlite3
import subprocess
import tempfile
import wave
import zlib
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[np.float64]

GRID_KHZ = (30, 126)  # of the mouse preset
SLICE_MS = 5
LAMBDA = 0.3
TRAITS = "duration", "pitch", "rises", "falls", "turns_up", "jumps"
WIDTH_IN = 9
COLOURS = "#0072b2 #d55e00 #009e73 #cc79a7 #b8860b #56b4e9 #6a51a3 #8c564b #666666 #7f9a00".split()


@dataclass
class Shape:
    """What similarity is measured on, as in core/dictionary/shaping.c."""

    image: Array  # of unit length, with the lowest row first
    traits: Array  # those of TRAITS, in widths of their kernels


@dataclass
class Call:
    row: sqlite3.Row  # of labelled_calls
    event: dict[str, Any]
    patch: Array
    shape: Shape


def count_legs(pitches_khz: Array, change_khz: float) -> tuple[int, bool]:
    """How many rises and falls there are, and whether the first is a rise."""
    directions: list[bool] = []
    low = high = pitches_khz[0]
    for pitch in pitches_khz:
        low, high = min(low, pitch), max(high, pitch)
        for rises, change in (True, pitch - low), (False, high - pitch):
            if change > change_khz and directions[-1:] != [rises]:
                directions.append(rises)
                low = high = pitch
                break
    return len(directions), directions[:1] == [True]


def movements(pitches_khz: Array) -> Array:
    made = []
    for factor in np.linspace(0.9, 1.1, 5):
        n, first_rises = count_legs(pitches_khz, 5 * factor)
        jumps = np.abs(np.diff(pitches_khz)).max() > 8 * factor
        made.append([n > (not first_rises), n > first_rises, n > 1 + first_rises, jumps])
    return np.asarray(np.mean(made, axis=0))


def shape_whistle(patch: Array, duration_ms: float) -> Shape:
    cells = np.arange(64.0)
    heard = patch.max(axis=0) > 0.35 * patch.max()
    weights = (patch**2 * (np.abs(cells[:, None] - patch.argmax(axis=0)) <= 2))[:, heard]
    medians = np.median(sliding_window_view(cells @ weights / weights.sum(axis=0), 5), axis=1)
    rows = np.pad(medians, 2, "edge")
    line = np.interp(cells, cells[heard], rows)
    distances = (line.mean() + 1.5 * (np.arange(32)[:, None] - 15.5) - line) / 3
    image = np.exp(-(distances**2) / 2).reshape(32, 16, 4).sum(axis=2)
    traits = [np.log(duration_ms) / 1.6, line.mean() / 20, *movements(1.5 * rows)]
    return Shape(image / np.linalg.norm(image), np.array(traits))


def similarities(shapes: list[Shape], others: list[Shape]) -> Array:
    cosines = np.array([a.image.ravel() for a in shapes]) @ np.transpose(
        [b.image.ravel() for b in others]
    )
    apart = np.array([a.traits for a in shapes])[:, None] - np.array([b.traits for b in others])
    return np.asarray(cosines * (1 + (apart**2).sum(axis=2) / 128) ** -64)


def code_by_lasso(gram: Array, call: int) -> Array:
    weights = np.zeros(len(gram))
    unexplained = gram[call].copy()
    while True:
        active = (np.abs(unexplained) > LAMBDA) | (weights != 0)
        active[call] = False
        before = weights.copy()
        for other in np.flatnonzero(active):
            pull = unexplained[other] + weights[other]
            weight = np.sign(pull) * max(abs(pull) - LAMBDA, 0)
            unexplained -= (weight - weights[other]) * gram[other]
            weights[other] = weight
        if np.abs(weights - before).max() < 1e-6:
            return weights


def read_calls(folder: Path) -> dict[int, Call]:
    calls = {}
    with closing(sqlite3.connect(folder / "squeakd.db")) as store:
        store.row_factory = sqlite3.Row
        for row in store.execute(
            "SELECT labelled_calls.*, cells, json FROM labelled_calls"
            " JOIN patches USING (call) JOIN events USING (seq) ORDER BY call"
        ):
            cells = np.frombuffer(zlib.decompress(row["cells"]), np.uint8)
            patch = cells.reshape(64, 64).T.astype(np.float64)
            shape = shape_whistle(patch, row["duration_ms"])
            calls[row["call"]] = Call(row, json.loads(row["json"]), patch, shape)
    return calls


def read_prototypes(exported: str) -> dict[int, list[Shape]]:
    prototypes: dict[int, list[Shape]] = {}
    for item in sorted(json.loads(exported)["prototypes"], key=lambda item: int(item["label"])):
        image = np.frombuffer(bytes.fromhex(item["levels"]), np.uint8).reshape(16, 32).T
        shape = Shape(image / np.linalg.norm(image), np.array([item.get(key, 0) for key in TRAITS]))
        prototypes.setdefault(item["label"], []).append(shape)
    return prototypes


def similarity_by_type(call: Call, prototypes: dict[int, list[Shape]]) -> dict[int, float]:
    best = {label: similarities([call.shape], own).max() for label, own in prototypes.items()}
    if abs(best[call.row["label"]] - call.row["similarity"]) > 0.005:
        raise SystemExit("shape_whistle no longer matches core/dictionary/shaping.c")
    return best


def spectrogram(path: Path, from_s: float, to_s: float) -> tuple[Array, float]:
    """In dB above each frequency's median, a column every 0.5 ms; and its top in kHz."""
    with wave.open(str(path)) as sound:
        rate_hz = sound.getframerate()
        window, hop = round(0.002048 * rate_hz), round(0.0005 * rate_hz)
        sound.setpos(round(from_s * rate_hz) - window // 2)
        samples = np.frombuffer(sound.readframes(round((to_s - from_s) * rate_hz) + window), "<i2")
    frames = np.lib.stride_tricks.sliding_window_view(samples, window)[::hop]
    power = np.abs(np.fft.rfft(frames * np.hanning(window))).T ** 2
    return 10 * np.log10(power / np.median(power, axis=1, keepdims=True)), rate_hz / 2e3


def place(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Axes placed in inches from the top left."""
    across, down = figure.get_size_inches()
    bottom = down - top - height
    return figure.add_axes((left / across, bottom / down, width / across, height / down))


def write(figure: Figure, left: float, top: float, text: str, **style: Any) -> None:
    across, down = figure.get_size_inches()
    figure.text(left / across, 1 - top / down, text, va="center", **style)


def thumbnail(figure: Figure, left: float, top: float, size: float, image: Array) -> Axes:
    axes = place(figure, left, top, size, size)
    axes.imshow(image, cmap="gray_r", origin="lower", aspect="auto", interpolation="nearest")
    axes.set(xticks=[], yticks=[])
    return axes


def save(figure: Figure, name: str) -> None:
    """Opaque, so that it reads on a dark page too, and with a palette, so that it is small."""
    drawn = io.BytesIO()
    figure.savefig(drawn, format="png", dpi=110, facecolor="white")
    image = Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
    image.save(Path(__file__).with_name(name), optimize=True)


def draw_patch(call: Call, recording: Path) -> None:
    figure = Figure((WIDTH_IN, 3.7))
    duration_ms, margin_ms = call.row["duration_ms"], 15
    style = {"cmap": "gray_r", "origin": "lower", "aspect": "auto", "vmin": 0, "vmax": 40}

    levels, top_khz = spectrogram(
        recording, call.row["onset_s"] - margin_ms / 1e3, call.row["offset_s"] + margin_ms / 1e3
    )
    axes = place(figure, 0.7, 0.7, 2.7, 2.4)
    axes.imshow(levels, extent=(-margin_ms, duration_ms + margin_ms, 0, top_khz), **style)
    pitch_khz = np.array(call.event["contour_hz"], float) / 1e3
    times_ms = call.event["contour_step_ms"] * np.arange(len(pitch_khz))
    axes.plot(times_ms, pitch_khz, ".", color="#ff8c1a", markersize=2)
    words = {"ha": "center", "bbox": {"facecolor": "white", "edgecolor": "none", "pad": 1}}
    for time_ms, word in (0, "onset"), (duration_ms, "offset"):
        axes.axvline(time_ms, color=COLOURS[0], linestyle="--", linewidth=1)
        axes.text(time_ms, 33, word, color=COLOURS[0], **words)
    late = 3 * len(pitch_khz) // 4
    axes.text(times_ms[late], pitch_khz[late] + 6, "contour", color=COLOURS[1], **words)
    axes.text(times_ms[late], 2 * pitch_khz[late] + 6, "harmonic", **words)
    axes.set(xlabel="time, ms", ylabel="frequency, kHz", ylim=GRID_KHZ)
    axes.set_title("Spectrogram\nthe call as it was recorded", fontsize=11)

    axes = place(figure, 3.85, 0.7, 2.4, 2.4)
    axes.imshow(call.patch, extent=(0, 64, *GRID_KHZ), interpolation="nearest", **style)
    axes.set(xlabel="64 columns, from onset to offset", xticks=[0, 16, 32, 48, 64])
    axes.set_title("Patch\n64 x 64, for the dictionary", fontsize=11)

    count = int(duration_ms / SLICE_MS + 0.5)
    slices = Image.fromarray(call.patch.astype(np.float32)).resize(
        (count, 64), Image.Resampling.BICUBIC
    )
    axes = place(figure, 6.7, 0.7, 1.5, 2.4)
    cells = np.asarray(slices)
    shown = axes.imshow(cells, extent=(0, count, *GRID_KHZ), interpolation="nearest", **style)
    axes.vlines(range(1, count), *GRID_KHZ, color=COLOURS[5], linewidth=0.7)
    axes.set(xlabel=f"{count} slices of {SLICE_MS} ms", xticks=[0, count])
    axes.set_title("Slices\nfor the map", fontsize=11)
    figure.colorbar(
        shown, place(figure, 8.32, 0.7, 0.1, 2.4), ticks=[0, 20, 40], label="dB above background"
    )
    save(figure, "patch.png")


def draw_shaping(figure: Figure, calls: list[Call]) -> None:
    write(figure, 0.15, 0.25, "1. Each patch is shaped, so that like calls overlap", weight="bold")
    write(figure, 0.15, 0.85, "patch")
    write(figure, 0.15, 1.6, "shaped")
    for index, call in enumerate(calls):
        thumbnail(figure, 0.85 + 0.78 * index, 0.5, 0.68, call.patch)
        thumbnail(figure, 0.85 + 0.78 * index, 1.26, 0.68, call.shape.image)


def draw_codes(figure: Figure, calls: list[Call], coded: list[Call]) -> None:
    write(figure, 0.15, 2.3, "2. Each call is coded as a mix of a few others", weight="bold")
    shapes = [call.shape for call in calls]
    gram = similarities(shapes, shapes)
    numbers = [call.row["call"] for call in calls]
    for line, call in enumerate(coded):
        top = 2.55 + line
        weights = code_by_lasso(gram, numbers.index(call.row["call"]))
        terms = np.argsort(-weights)[: np.count_nonzero(weights)]
        thumbnail(figure, 0.2, top, 0.68, call.shape.image)
        write(figure, 0.54, top + 0.8, f"call {call.row['call']}", ha="center", size=9)
        for index, other in enumerate(terms[:3]):
            left = 1.45 + 1.25 * index
            sign = "+" if index else "←"
            write(figure, left - 0.04, top + 0.34, f"{sign} {weights[other]:.2f}", ha="right")
            thumbnail(figure, left, top, 0.68, shapes[other].image)
            write(figure, left + 0.34, top + 0.8, f"call {numbers[other]}", ha="center", size=9)
        if len(terms) > 3:
            write(figure, 4.68, top + 0.34, f"+ {len(terms) - 3}\nmore", size=9)


def draw_groups(figure: Figure, calls: list[Call], places: Array) -> None:
    write(figure, 5.3, 0.25, "3. Calls that code each other form types", weight="bold")
    axes = place(figure, 5.35, 0.5, 3.5, 3.7)
    labels = np.array([call.row["label"] for call in calls])
    for label in np.unique(labels):
        own, colour = places[labels == label], COLOURS[(label - 1) % len(COLOURS)]
        axes.scatter(*own.T, s=6, color=colour, linewidths=0)
        ring = {"boxstyle": "circle,pad=0.15", "facecolor": "white", "edgecolor": colour}
        axes.text(*np.median(own, axis=0), label, ha="center", va="center", size=9, bbox=ring)
    axes.set(xticks=[], yticks=[], xlabel="a dot is a call; a number is a type's label")


def draw_labelling(figure: Figure, prototypes: dict[int, list[Shape]], call: Call) -> None:
    write(figure, 0.15, 4.75, "4. Each type keeps a few averages, its prototypes", weight="bold")
    best = similarity_by_type(call, prototypes)
    left, step = 2.35, 6.5 / len(prototypes)
    for column, (label, shapes) in enumerate(prototypes.items()):
        middle, colour = left + step * (column + 0.5), COLOURS[(label - 1) % len(COLOURS)]
        duration_ms = np.exp(1.6 * np.mean([shape.traits[0] for shape in shapes]))
        write(figure, middle, 5.08, f"type {label}\n{duration_ms:.0f} ms", ha="center", size=9)
        for line, shape in enumerate(shapes[:3]):
            axes = thumbnail(figure, middle - 0.25, 5.28 + 0.56 * line, 0.5, shape.image)
            for spine in axes.spines.values():
                spine.set(color=colour, linewidth=2)
        if len(shapes) > 3:
            write(figure, middle, 7.02, f"+ {len(shapes) - 3} more", ha="center", size=8)
    note = "Each is the average of\nsome of the type's calls."
    write(figure, 0.2, 5.53, note)
    write(figure, 0.2, 6.1, "Duration and pitch\ncount as well as shape.")

    heading = "5. A new call takes the label of the most similar prototype"
    write(figure, 0.15, 7.3, heading, weight="bold")
    for at, image, word in (0.2, call.patch, "patch"), (0.95, call.shape.image, "shaped"):
        thumbnail(figure, at, 7.65, 0.68, image)
        write(figure, at + 0.34, 8.46, word, ha="center", size=9)
    write(figure, 0.92, 8.78, f"gets label {call.row['label']}", ha="center", weight="bold")
    axes = place(figure, left, 7.6, 6.5, 1.1)
    colours = [
        COLOURS[(label - 1) % len(COLOURS)] if label == call.row["label"] else "#c8c8c8"
        for label in best
    ]
    bars = axes.bar([f"type {label}" for label in best], list(best.values()), color=colours)
    axes.bar_label(bars, fmt="%.2f", size=9)
    axes.set(xlim=(-0.5, len(best) - 0.5), ylim=(0, 1.05), yticks=[0, 1], ylabel="similarity")
    axes.tick_params(labelsize=9)
    axes.spines[["top", "right"]].set_visible(False)


def main() -> None:
    parser = argparse.ArgumentParser(description="Draws the manual's pictures of simulated calls.")
    parser.add_argument("squeakd", type=Path, help="the path of the program")
    program = parser.parse_args().squeakd.resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def squeakd(arguments: str) -> str:
            return subprocess.check_output([program, *arguments.split()], cwd=folder, text=True)

        squeakd("simulate --seconds 200 --set simulator.vocal_share=0.4 old.wav")
        squeakd("analyze --out old old.wav")
        squeakd("compare old --tsne tsne.csv")
        exported = squeakd("dictionary --from old export")
        (folder / "types.json").write_text(exported)
        squeakd("simulate --seconds 10 --seed 2 new.wav")
        squeakd("analyze --dictionary types.json --out new new.wav")

        calls = read_calls(folder / "old")
        with_harmonic = [call for call in calls.values() if call.row["harmonic"]]
        low = [call for call in with_harmonic if call.row["max_hz"] < 74e3]
        draw_patch(max(low, key=lambda call: float(call.row["snr_db"])), folder / "old.wav")

        points = list(csv.DictReader((folder / "tsne.csv").read_text().splitlines()))
        learned = [calls[int(point["call"])] for point in points]
        new_calls = list(read_calls(folder / "new").values())

    typical = [call for call in learned if call.row["similarity"] > 0.95]
    one_of_each = list({call.row["label"]: call for call in typical}.values())
    figure = Figure((WIDTH_IN, 9.1))
    draw_shaping(figure, one_of_each[:5])
    draw_codes(figure, learned, one_of_each[2:4])
    draw_groups(figure, learned, np.array([[point["x"], point["y"]] for point in points], float))
    draw_labelling(figure, read_prototypes(exported), new_calls[0])
    save(figure, "types.png")


if __name__ == "__main__":
    main()
