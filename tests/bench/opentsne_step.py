"""Prints the time in ms of openTSNE's warm-started step on the window that bench-map wrote."""

import sys
import time

import numpy as np
from openTSNE import TSNEEmbedding, affinity

rows = np.fromfile(sys.argv[1], dtype=np.float32).reshape(2000, -1).astype(float)
times_s = []
for _ in range(5):
    began_s = time.process_time()
    affinities = affinity.PerplexityBasedNN(rows[:, 2:], perplexity=30, method="exact", n_jobs=1)
    start = TSNEEmbedding(rows[:, :2].copy(), affinities, negative_gradient_method="bh", n_jobs=1)
    start.optimize(25, inplace=True)
    times_s.append(time.process_time() - began_s)
print(1e3 * min(times_s))
