"""Draws patch.png and types.png, beside this file, from simulated calls.

    /usr/bin/python3 docs/pictures/calls.py build/release/squeakd

It needs Debian's python3-matplotlib. Contours, patches, places and labels are squeakd's own output.
It gives no slices, so those are worked out here from its patches.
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
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[np.float64]

GRID_KHZ = (30, 126)  # of the mouse preset
SLICE_MS = 5
WIDTH_IN = 9
COLOURS = "#0072b2 #d55e00 #009e73 #cc79a7 #b8860b #56b4e9 #6a51a3 #8c564b #666666 #7f9a00".split()


@dataclass
class Call:
    row: sqlite3.Row  # of labelled_calls
    event: dict[str, Any]
    patch: Array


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
            calls[row["call"]] = Call(row, json.loads(row["json"]), patch)
    return calls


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


def draw_groups(figure: Figure, calls: list[Call], places: Array) -> None:
    write(figure, 0.15, 0.25, "Calls that code each other form types", weight="bold")
    axes = place(figure, 0.2, 0.5, 3.5, 3.3)
    labels = np.array([call.row["label"] for call in calls])
    for label in np.unique(labels):
        own, colour = places[labels == label], COLOURS[(label - 1) % len(COLOURS)]
        axes.scatter(*own.T, s=6, color=colour, linewidths=0)
        ring = {"boxstyle": "circle,pad=0.15", "facecolor": "white", "edgecolor": colour}
        axes.text(*np.median(own, axis=0), label, ha="center", va="center", size=9, bbox=ring)
    axes.set(xticks=[], yticks=[], xlabel="a dot is a call; a number is a type's label")


def draw_examples(figure: Figure, calls: list[Call]) -> None:
    write(figure, 4.05, 0.25, "Some calls of each type", weight="bold")
    labels = sorted({call.row["label"] for call in calls})
    step = 4.8 / len(labels)
    for column, label in enumerate(labels):
        left = 4.1 + step * column
        write(figure, left + 0.45 * step, 0.58, str(label), ha="center")
        own = [call for call in calls if call.row["label"] == label and not call.row["outlier"]]
        for line, call in enumerate(own[:6]):
            axes = thumbnail(figure, left, 0.75 + 0.52 * line, 0.9 * step, call.patch)
            for spine in axes.spines.values():
                spine.set(color=COLOURS[(label - 1) % len(COLOURS)], linewidth=1.5)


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

        calls = read_calls(folder / "old")
        with_harmonic = [call for call in calls.values() if call.row["harmonic"]]
        low = [call for call in with_harmonic if call.row["max_hz"] < 74e3]
        draw_patch(max(low, key=lambda call: float(call.row["snr_db"])), folder / "old.wav")

        points = list(csv.DictReader((folder / "tsne.csv").read_text().splitlines()))
        learned = [calls[int(point["call"])] for point in points]

    figure = Figure((WIDTH_IN, 4.15))
    draw_groups(figure, learned, np.array([[point["x"], point["y"]] for point in points], float))
    draw_examples(figure, learned)
    save(figure, "types.png")


if __name__ == "__main__":
    main()
