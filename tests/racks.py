"""Scores what the cages of a rack have counted against what their own animals did."""

from collections import defaultdict

import numpy as np
from harness import read_csv, settings, sql, squeakd

QUICK = settings(map__enabled="no", audio__clips="no", dictionary__enabled="no")


def by_channel(path):
    calls = defaultdict(list)
    for row in read_csv(path):
        calls[int(row["channel"])].append((float(row["onset_s"]), float(row["offset_s"])))
    return {channel: np.array(own) for channel, own in calls.items()}


def score_rack(audio, own_calls, folder):
    """The share of audible copies that were counted, and the own calls that were lost."""
    squeakd("analyze", *QUICK, "--out", folder, audio)
    found = by_channel(folder / "calls.csv")
    n_counted, lost = 0, []
    for channel, own in own_calls.items():
        meet = (own[:, None, 0] < found[channel][:, 1]) & (found[channel][:, 0] < own[:, None, 1])
        n_counted += sum(~meet.any(0))
        lost += [(channel, *call) for call in own[~meet.any(1)]]
    [(n_overheard,)] = sql(folder, "SELECT count(*) FROM calls WHERE from_cage NOT NULL")
    return n_counted / (n_counted + n_overheard), lost
