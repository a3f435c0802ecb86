"""Writes a recording as Neurodata Without Borders, with the subject that DANDI asks for."""

import json
import re
import uuid
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pynwb import NWBHDF5IO, NWBFile
from pynwb.core import VectorData
from pynwb.epoch import TimeIntervals
from pynwb.file import Subject

from ._native import PathLike, library
from .calls import CALLS_SQL
from .result import Result

Keys = dict[str, str]
OF_RECORDING = "recording = CAST(? AS INTEGER)"
COLUMNS = {
    "label": "the call's type in squeakd's dictionary; 0 if it has none",
    "type_name": "the name of the call's type",
    "shape": "the class of its contour",
    "median_hz": "the median pitch, in Hz",
    "min_hz": "the lowest pitch, in Hz",
    "max_hz": "the highest pitch, in Hz",
    "snr_db": "the signal-to-noise ratio, in dB",
}
SPECIES = {
    "mouse": "Mus musculus",
    "mouse-pup": "Mus musculus",
    "rat": "Rattus norvegicus",
    "zebra finch": "Taeniopygia guttata",
    "bengalese finch": "Lonchura striata",
    "canary": "Serinus canaria",
}
SEXES = {"male": "M", "female": "F", "other": "O", "unknown": "U", "?": "U"}
PERIOD = r"P(?=\d)(\d+(\.\d+)?Y)?(\d+(\.\d+)?M)?(\d+(\.\d+)?W)?(\d+(\.\d+)?D)?"


def iso_age(text: str) -> str | None:
    """Takes an ISO 8601 period or range, a postnatal day such as P8, or a number with its unit."""
    text = text.strip().upper()
    if re.fullmatch(rf"{PERIOD}(/({PERIOD})?)?", text):
        return text
    if day := re.fullmatch(r"P(?:ND)? ?(\d+)", text):
        return f"P{day[1]}D"
    units = "D|DAYS?|W|WKS?|WEEKS?|MO|MONTHS?|Y|YEARS?|DPH"
    spelled = re.fullmatch(rf"(\d+(?:\.\d+)?) ?({units})", text.replace(",", "."))
    return f"P{spelled[1]}{spelled[2][0]}" if spelled else None


def subject_of(keys: Keys, preset: str) -> Subject:
    """Warns of all that DANDI needs and the keys do not give. Nothing is guessed."""
    animal = keys.get("animal") or keys.get("animal_id")
    species = keys.get("species", preset if preset in SPECIES else "")
    species = SPECIES.get(species.lower(), species.capitalize())
    sex = keys.get("sex", "U")
    sex = SEXES.get(sex.lower(), sex.upper())
    age = iso_age(f"{keys['age_days']} d" if "age_days" in keys else keys.get("age", ""))
    born = pd.to_datetime(keys.get("date_of_birth"), format="%Y-%m-%d", errors="coerce", utc=True)
    needs = {
        "animal, without a slash": animal and "/" not in animal,
        "species, such as Taeniopygia guttata": re.fullmatch("[A-Z][a-z]* [a-z]+", species),
        "sex as M, F, O or U": sex in SEXES.values(),
        "age with its unit, such as P8D or 12 weeks, or date_of_birth": age or pd.notna(born),
    }
    if lacking := [words for words, is_met in needs.items() if not is_met]:
        warnings.warn(f"DANDI will refuse this file. It needs: {'; '.join(lacking)}", stacklevel=4)
    return Subject(
        subject_id=animal,
        species=species or None,
        sex=sex,
        age=age,
        date_of_birth=born.to_pydatetime() if pd.notna(born) else None,
        genotype=keys.get("genotype"),
        strain=keys.get("strain"),
        description=", ".join(f"{key}: {value}" for key, value in keys.items()) or None,
    )


def add_intervals(nwb: NWBFile, name: str, about: str, rows: pd.DataFrame, more: Keys) -> None:
    """The rows have `from_s`, `to_s`, and the columns that `more` describes."""
    if rows.empty:
        return  # NWB cannot hold an empty table.
    rows = rows.sort_values("from_s", kind="stable")
    described = {"start_time": "the start, in s", "stop_time": "the end, in s", **more}
    columns = []
    for column, source in zip(described, ["from_s", "to_s", *more]):
        is_text = not pd.api.types.is_numeric_dtype(rows[source])
        data = rows[source].fillna("").tolist() if is_text else rows[source].to_numpy()
        columns.append(VectorData(name=column, description=described[column], data=data))
    nwb.add_time_intervals(TimeIntervals(name=name, description=about, columns=columns))


def add_calls(nwb: NWBFile, result: Result, recording: int) -> None:
    calls = result._table(f"{CALLS_SQL} AND {OF_RECORDING}", recording)
    # NWB keeps "name" for itself.
    calls = calls.rename(columns={"name": "type_name", "onset_s": "from_s", "offset_s": "to_s"})
    calls["label"] = calls["label"].fillna(0).astype(np.int64)
    columns = {name: about for name, about in COLUMNS.items() if calls[name].notna().any()}
    spans = result._table(f"SELECT * FROM clocks WHERE {OF_RECORDING} ORDER BY from_s", recording)
    for span in spans.itertuples():
        for edge, at_s in {"onset": calls["from_s"], "offset": calls["to_s"]}.items():
            name = f"{span.clock}_{edge}_s"
            columns[name] = f"the {edge} on the clock of {span.clock}, in s; NaN if it is not known"
            is_within = (at_s >= span.from_s) & (at_s <= span.to_s)
            calls.loc[is_within, name] = span.clock_s + span.rate * (at_s - span.from_s)
    add_intervals(nwb, "calls", "vocalisations", calls, columns)


def find_recording(result: Result, recording: int | None) -> Any:
    known = result._table(
        "SELECT recording, source AS file, preset, start_time, start_from, metadata FROM recordings"
    )
    chosen = known if recording is None else known[known["recording"] == recording]
    if len(chosen) != 1:
        raise ValueError(f"recording must be the number of one of the {len(known)} in .recordings")
    return next(chosen.itertuples())


def write(result: Result, path: PathLike, recording: int | None, given: Keys) -> None:
    own = find_recording(result, recording)
    if Path(path).exists():
        raise FileExistsError(f"{path} is there already")
    if own.start_from == "modified":
        warnings.warn(f"the start of {own.file} is a guess from its file's date", stacklevel=3)
    keys = {**json.loads(own.metadata), **given}
    keys = {key: str(value).strip() for key, value in keys.items() if value}
    nwb = NWBFile(
        session_description=f"Calls found by squeakd in {Path(own.file).name}",
        identifier=str(uuid.uuid4()),
        session_id=f"{Path(own.file).stem}-{own.recording}",
        session_start_time=own.start_time.to_pydatetime(),
        experimenter=keys.pop("experimenter", None),
        institution=keys.pop("institution", None),
        experiment_description=keys.pop("experiment_description", None),
        keywords=["vocalisation"],
        notes=f"Written by squeakd {library.native_version().decode()}",
        subject=subject_of(keys, own.preset),
    )
    add_calls(nwb, result, own.recording)
    tables = {
        "listened": ("when calls could be heard", "from_s, to_s FROM listening", "to_s > from_s"),
        "pulses": ("of another instrument", "onset_s AS from_s, offset_s AS to_s FROM pulses", "1"),
        "marks": ("imported events", "at_s AS from_s, at_s AS to_s, text FROM marks", "1"),
    }
    for name, (about, source, condition) in tables.items():
        rows = result._table(f"SELECT {source} WHERE {OF_RECORDING} AND {condition}", own.recording)
        add_intervals(nwb, name, about, rows, {"text": "what happened"} if "text" in rows else {})
    with NWBHDF5IO(str(path), "w-") as file:
        file.write(nwb)
