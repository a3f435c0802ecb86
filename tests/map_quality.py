"""How readable a streamed map is. Each figure is a mean over the full windows.

neighbours  the share of dots whose nearest dot of another call is of their own kind
leaps       the share of steps along a call that are longer than a quarter of the map's radius
in_step     the share of dots whose nearest dot of another call lies as far into its call,
            within a fifth
move        the median move of a dot in one step, as a share of the radius
"""

import json

import numpy as np
from harness import read_csv, settings, squeakd


def judge_step(old, new, kind_of_call):
    points = np.array(new["points"])
    stayed = np.array(old["points"])[new["first_slice"] - old["first_slice"] :]
    lengths = [call["slices"] for call in new["calls"]]
    owner = np.repeat([call["call"] for call in new["calls"]], lengths)
    along = np.concatenate([(np.arange(length) + 0.5) / length for length in lengths])
    kind = np.array([kind_of_call[call] for call in owner])
    radius = np.sqrt(points.var(axis=0).sum())
    distances = ((points[:, None] - points) ** 2).sum(axis=2)
    nearest = np.where(owner[:, None] == owner, np.inf, distances).argmin(axis=1)
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)[owner[1:] == owner[:-1]]
    return {
        "neighbours": np.mean(kind[nearest] == kind),
        "leaps": np.mean(steps > radius / 4),
        "in_step": np.mean(abs(along[nearest] - along) <= 0.2),
        "move": np.median(np.linalg.norm(points[: len(stayed)] - stayed, axis=1)) / radius,
    }


def judge_map(folder, files, *arguments):
    """Analyses the files' annotated calls into the folder. A call's kind is its annotation."""
    options = "--json", "--segments", "--out", folder, *settings(audio__clips="no"), *arguments
    lines = squeakd("analyze", *options, *files).stdout.splitlines()
    maps = [line for line in lines if line.startswith('{"type":"map"')]
    kinds = [row["label"] for file in files for row in read_csv(file.with_suffix(".labels.csv"))]
    calls = [int(row["call"]) for row in read_csv(folder / "calls.csv")]
    assert len(calls) == len(kinds)
    n_full = 0.95 * len(json.loads(maps[-1])["points"])
    first = next(i for i, line in enumerate(maps) if len(json.loads(line)["points"]) >= n_full)
    steps = [
        judge_step(json.loads(maps[i]), json.loads(maps[i + 1]), dict(zip(calls, kinds)))
        for i in range(first, len(maps) - 1, max(1, (len(maps) - first) // 12))
    ]
    return {name: round(float(np.mean([step[name] for step in steps])), 4) for name in steps[0]}
