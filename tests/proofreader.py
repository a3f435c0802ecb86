"""A simulated user, who makes a stretch agree with a file's annotations, and then checks it."""

from pathlib import Path

import numpy as np
from harness import correct, read_csv

TOLERANCE_S = 0.01


def annotations_of(path):
    rows = read_csv(path.with_suffix(".labels.csv"))
    return np.array([[row["onset_s"], row["offset_s"]] for row in rows], float).reshape(-1, 2)


def proofread(client, recording, from_s, to_s, true_calls):
    """Leaves a call as it is if both its ends are near the truth, and draws any other anew."""
    stretch = client.ask("stretch", recording=recording, from_s=from_s, to_s=to_s)
    missing = [call for call in true_calls.tolist() if call[1] > from_s and call[0] < to_s]
    for box in stretch["boxes"]:
        errors_s = abs(true_calls - [box["onset_s"], box["offset_s"]]).max(axis=1)
        same = true_calls[errors_s.argmin()].tolist() if len(true_calls) else None
        if same is None or errors_s.min() > TOLERANCE_S:
            correct(client, "delete", call=box["call"])
        elif same in missing:
            missing.remove(same)
    for onset_s, offset_s in missing:
        # It is refused if it overlaps a call that was left, as annotations of two birds can.
        client.ask("correct", action="add", recording=recording, from_s=onset_s, to_s=offset_s)
    correct(client, "check", recording=recording, from_s=from_s, to_s=to_s)


def recordings_of(client):
    """Returns each recording's length and true calls, by its number."""
    return {
        own["recording"]: (own["length_s"], annotations_of(Path(own["file"])))
        for own in client.ask("recordings")["recordings"]
    }


def work_through(client, request):
    """Proofreads what `queue` or `sample` offers. Yields each reply, and the seconds so far."""
    recordings, checked_s = recordings_of(client), 0
    while True:
        reply = client.ask(request)
        yield reply, checked_s
        if not reply["stretches"]:
            return
        recording, from_s, to_s = reply["stretches"][0].values()
        length_s, true_calls = recordings[recording]
        proofread(client, recording, from_s, to_s, true_calls)
        checked_s += min(to_s, length_s) - from_s
