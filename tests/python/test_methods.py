"""learn and OnlineMap, on data that are no calls."""

import numpy as np
import pandas as pd
import pytest
import squeakd


def subspaces(random, n_each, n_kinds=4):
    """Each kind fills a subspace of 4 dimensions in 60, so its mean is 0 and k-means must fail."""
    bases = random.normal(size=(n_kinds, 4, 60))
    vectors = np.concatenate(random.normal(size=(n_kinds, n_each, 4)) @ bases)
    return vectors + random.normal(0, 0.05, vectors.shape), np.repeat(range(n_kinds), n_each)


def purity(labels, kinds):
    counts = pd.crosstab(np.asarray(labels), kinds)
    return min(counts.max(axis=axis).sum() for axis in (0, 1)) / len(kinds)


@pytest.mark.parametrize("options", [{}, dict(size=4), dict(size=4, method="omp", tau=0.6)])
def test_subspaces_are_found_and_noise_is_set_aside(options):
    random = np.random.default_rng(1)
    vectors, kinds = subspaces(random, 100)
    found = squeakd.learn(np.concatenate([vectors, random.normal(size=(8, 60))]), **options)
    assert purity(found.label[:400], kinds) > 0.98
    assert found.outlier[400:].all() and found.outlier[:400].mean() < 0.05
    assert purity(squeakd.learn(vectors, 4, method="kmeans").label, kinds) < 0.7


def test_pictures_and_very_few_vectors():
    random = np.random.default_rng(2)
    kinds = np.arange(90) % 3
    pictures = (random.random((3, 8, 8)) > 0.7)[kinds] + 0.3 * random.random((90, 8, 8))
    assert purity(squeakd.learn(pictures).label, kinds) == 1
    for vectors in [np.ones((1, 3)), np.zeros((5, 2)), np.eye(3), -np.ones((40, 1))]:
        for size in None, 2, 50:
            assert len(squeakd.learn(vectors, size)) == len(vectors)


def test_the_map_keeps_kinds_apart_and_holds_still():
    random = np.random.default_rng(3)
    centres = random.normal(0, 4, (5, 20))
    kinds = random.integers(0, 5, 2400)
    vectors = 1000 + centres[kinds] + random.normal(size=(2400, 20))
    online = squeakd.OnlineMap(600)
    steps = [online.step(block) for block in np.split(vectors, 48)]
    assert [len(places) for places in steps[:13]] == [*range(50, 650, 50), 600]
    last, before = steps[-1], steps[-2]
    distances = np.linalg.norm(last[:, None] - last, axis=2) + 1e9 * np.eye(600)
    assert np.mean(kinds[-600:][distances.argmin(axis=1)] == kinds[-600:]) > 0.98
    assert np.median(np.linalg.norm(last[:-50] - before[50:], axis=1)) < 0.1 * last.std()
    assert squeakd.OnlineMap(dimensions=3).step(vectors[:70]).shape == (70, 3)


@pytest.mark.parametrize(
    "work, named",
    [
        (lambda: squeakd.learn([1, 2]), "vectors"),
        (lambda: squeakd.learn([[np.nan]]), "vectors"),
        (lambda: squeakd.learn(np.zeros((20001, 1))), "20000"),
        (lambda: squeakd.learn([[1]], size=-1), "size"),
        (lambda: squeakd.learn([[1]], method="magic"), "method"),
        (lambda: squeakd.learn([[1]], method="kmeans"), "size"),
        (lambda: squeakd.learn([[1]], penalty=7), "penalty"),
        (lambda: squeakd.OnlineMap(3), "window"),
        (lambda: squeakd.OnlineMap(dimensions=4), "dimensions"),
        (
            lambda: [own.step(np.eye(n)) for own in [squeakd.OnlineMap()] for n in (3, 4)],
            "features",
        ),
    ],
)
def test_a_bad_argument_is_named(work, named):
    with pytest.raises((TypeError, ValueError), match=named):
        work()
