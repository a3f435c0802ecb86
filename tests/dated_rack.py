"""A week of short, dated recordings of four cages, of which three change on the sixth day."""

from datetime import datetime, timedelta, timezone

import numpy as np
from harness import RATE_HZ, write_wav
from whistles import usual_call, whistle

FIRST_DAY = datetime(2026, 3, 1, tzinfo=timezone.utc)
CHANGE = FIRST_DAY + timedelta(days=5)
HOURS = 1, 3, 12, 20, 22
# The sheet spells them as people do.
CAGES = {"usual": "Rack 1 / A", "silent": "b2", "surge": "c3", "litter": "d4"}
N_PUP_CALLS = 18


def calls_of(story, start, random):
    mean = 1 if start.hour == 12 else 3 if story == "surge" else 9
    factor = {"silent": 0.1, "surge": 10}.get(story, 1) if start >= CHANGE else 1
    calls = [usual_call(random) for _ in range(min(36, random.poisson(mean * factor)))]
    if story == "litter" and start >= CHANGE:
        for _ in range(N_PUP_CALLS):
            pitch_hz = np.linspace(1500, -1500, round(random.uniform(0.08, 0.11) * RATE_HZ))
            calls.append(whistle(pitch_hz + random.normal(44e3, 1000), random))
    return [calls[i] for i in random.permutation(len(calls))]


def write_recording(path, calls, random):
    audio = random.normal(0, 0.002, round(2.7 * RATE_HZ))
    frame = RATE_HZ // 10
    for call in calls:
        audio[frame:][: len(call)] += call[: max(0, len(audio) - frame)]
        frame += len(call) + RATE_HZ // 40
    write_wav(path, audio)


def make_dated_rack(folder):
    """Each cage's files are in a folder named by its story, and `sheet.csv` names the cages."""
    random = np.random.default_rng(5)
    rows = ["file,Cage"]
    for story, cage in CAGES.items():
        (folder / story).mkdir()
        for day in range(6):
            for hour in HOURS:
                start = FIRST_DAY + timedelta(days=day, hours=hour)
                name = f"{story}/{start:%Y%m%d_%H%M%S}.wav"
                write_recording(folder / name, calls_of(story, start, random), random)
                rows.append(f"{name},{cage.upper() if day % 2 else cage}")
    (folder / "sheet.csv").write_text("\n".join(rows) + "\n")
    return folder
