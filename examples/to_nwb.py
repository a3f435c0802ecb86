#!/usr/bin/env python3
"""Writes one recording of an export as NWB, with its calls, time listened, pulses and marks.

Usage: to_nwb.py EXPORT RECORDING OUT.nwb

EXPORT is from "squeakd export --format csv", and RECORDING a number from its listening.csv.
Times count from the start of the recording. It needs pynwb.
"""

import csv
import sys
import uuid
from datetime import datetime, timedelta
from pathlib import Path

from pynwb import NWBHDF5IO, NWBFile
from pynwb.epoch import TimeIntervals

Row = dict[str, str]
NUMBERS = {
    "label": "the call's type in squeakd's dictionary; NaN if it has none",
    "median_hz": "the median pitch, in Hz",
    "min_hz": "the lowest pitch, in Hz",
    "max_hz": "the highest pitch, in Hz",
    "snr_db": "the signal-to-noise ratio, in dB",
}
TEXTS = {"type_name": "the name of the call's type", "shape": "the class of its contour"}


def read(export: Path, table: str, recording: str) -> list[Row]:
    with open(export / f"{table}.csv", newline="", encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if row["recording"] == recording]


def add_intervals(
    nwb: NWBFile, name: str, about: str, rows: list[Row], start: str, stop: str, more: Row
) -> None:
    if not rows:
        return  # NWB cannot hold an empty table
    texts = {*TEXTS, "text"}
    table = TimeIntervals(name=name, description=about)
    for column, description in more.items():
        table.add_column(column, description)
    for row in sorted(rows, key=lambda row: float(row[start])):
        values = {key: row[key] if key in texts else float(row[key] or "nan") for key in more}
        table.add_row(start_time=float(row[start]), stop_time=float(row[stop]), **values)
    nwb.add_time_intervals(table)


def convert(export: Path, recording: str, out: str) -> None:
    listened = read(export, "listening", recording)
    if not listened:
        sys.exit(f"{export}/listening.csv has no recording {recording}")
    first = listened[0]
    first_time = datetime.fromisoformat(first["time"].replace("Z", "+00:00"))
    nwb = NWBFile(
        session_description=f"Calls found by squeakd in {first['file']}",
        identifier=str(uuid.uuid4()),
        session_start_time=first_time - timedelta(seconds=float(first["from_s"])),
    )
    calls, pulses, marks = (read(export, name, recording) for name in ("calls", "pulses", "marks"))
    clocks = [key for call in calls[:1] for key in call if key.endswith(("_onset_s", "_offset_s"))]
    columns = NUMBERS | TEXTS | dict.fromkeys(clocks, "the time on that instrument's clock, in s")
    calls = [{**call, "type_name": call["name"]} for call in calls]  # NWB keeps "name" for itself
    add_intervals(nwb, "calls", "vocalisations", calls, "onset_s", "offset_s", columns)
    add_intervals(nwb, "listened", "when calls could be heard", listened, "from_s", "to_s", {})
    add_intervals(nwb, "pulses", "of another instrument", pulses, "onset_s", "offset_s", {})
    add_intervals(nwb, "marks", "imported events", marks, "at_s", "at_s", {"text": "what happened"})
    with NWBHDF5IO(out, "w-") as file:
        file.write(nwb)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), sys.argv[2], sys.argv[3])
