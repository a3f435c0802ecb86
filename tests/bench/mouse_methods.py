"""The paper's comparison of clustering methods, on real mouse calls."""

from collections import defaultdict

import numpy as np
from harness import settings, squeakd
from recordings.test_types import sing

LEAN = settings(audio__clips="no", map__enabled="no")
TAUS = 0.8, 0.7  # the paper's, for DBA and for C57 mice
N_NOISES = 5


def tabulate(results, tau, sizes):
    """Each cell has the mean and deviation over the results of both centroid distances."""
    cells, outlier_percents = defaultdict(list), []
    for size in sizes:
        distances = defaultdict(list)
        for result in results:
            chosen = settings(dictionary__size=size, dictionary__tau=tau)
            for line in squeakd("compare", result, *chosen).stdout.splitlines()[1:]:
                _, outlier_percent, of_inliers, of_all = line[28:].split()[:4]
                distances[line[:28]].append([float(of_inliers), float(of_all)])
                outlier_percents.append(float(outlier_percent))
        for method, own in distances.items():
            spreads = zip(np.mean(own, 0), np.std(own, 0))
            cells[method].append(", ".join(f"{mean:.3f} ({sd:.3f})" for mean, sd in spreads))
    print(f"tau {tau}: {np.mean(outlier_percents):.0f}% outliers; sizes {sizes}")
    for method, own in cells.items():
        print(method, *own, sep=" | ")


def mouse_methods(folder, recordings):
    contours = np.loadtxt(
        recordings / "mouse-contours.csv", delimiter=",", skiprows=1, usecols=range(1, 103)
    )
    contours = contours[contours[:, 1] - contours[:, 0] >= 0.005]
    sung = [folder / f"noise-{seed}" for seed in range(N_NOISES)]
    for seed, result in enumerate(sung):
        sing(folder / "sung.wav", contours, seed)
        squeakd("analyze", "--out", result, *LEAN, folder / "sung.wav")
    print(f"{len(contours)} contours, sung in {N_NOISES} noises")
    for tau in TAUS:
        tabulate(sung, tau, (20, 40, 60))
    print(squeakd("analyze", "--out", folder / "mouse", *LEAN, recordings / "mouse").stdout)
    for tau in TAUS:
        tabulate([folder / "mouse"], tau, (10, 20))
