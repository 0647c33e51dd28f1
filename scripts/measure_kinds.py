"""How near 500 steps of the default training come, on data of several kinds.

python scripts/measure_kinds.py
"""

import warnings

import numpy as np
from scipy import stats
from scipy.linalg import block_diag
from timing import print_table

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.evaluation.distances import sliced_distance
from corrgan.evaluation.features import Profile

SIZE, STEPS = 1000, 500


def level(dim, value):
    return np.where(np.eye(dim), 1.0, value)


def observed(truths, window, *, shuffled=False, marginals=None):
    """Sample correlations, each of one of the truths."""
    rng, stacks = np.random.default_rng(0), []
    for truth in truths:
        rows = cg.simulate(truth, 2 * SIZE // len(truths) * window, marginals=marginals, rng=rng)
        series = rows.reshape(-1, window, len(truth))
        stacks += [rng.permutation(each, axis=1) if shuffled else each for each in series]
    return rng.permutation(cg.correlation(stacks)), window, not shuffled


def stocks(dim=None):
    return load_split(dim=dim, window=252).training.sample(2 * SIZE, rng=0), 252, dim is None


KINDS = {
    "Any order of 6 variables at -0.17": lambda: observed([level(6, -0.17)], 120, shuffled=True),
    "Any order of two opposed groups of 4": lambda: observed(
        [np.kron([[1, -1], [-1, 1]], np.full((4, 4), 0.8)) + 0.2 * np.eye(8)], 80, shuffled=True
    ),
    "Any order of 8 skewed variables": lambda: observed(
        [level(8, 0.3)], 200, shuffled=True, marginals=stats.lognorm(0.7)
    ),
    "Any 8 of the example stocks": lambda: stocks(8),
    "8 variables that switch between two states": lambda: observed(
        [block_diag(level(3, 0.7), np.eye(5)), block_diag(np.eye(4), level(4, 0.5))], 100
    ),
    "Sparse spike counts of 30 neurons": lambda: observed(
        [level(30, 0.05)], 400, marginals=stats.poisson(np.geomspace(0.05, 1, 30))
    ),
    "The 20 example stocks": stocks,
}


def row(name):
    matrices, window, labelled = KINDS[name]()
    model = cg.train(matrices[:SIZE], labelled=labelled, window=window, max_steps=STEPS, seed=0)
    drawn, seen, fresh = map(Profile, (model.sample(SIZE, rng=0), *np.split(matrices, 2)))
    cells = [sliced_distance(each.summaries, fresh.summaries) for each in (drawn, seen)]
    if labelled:
        cells += [entry_distance(each.entries, fresh.entries) for each in (drawn, seen)]
    pairs = (f"{ours:.2f} ({floor:.2f})" for ours, floor in np.reshape(cells, (-1, 2)))
    return [name, *pairs, *[""] * (not labelled)]


def entry_distance(drawn, real):
    gaps = [stats.wasserstein_distance(*pair) for pair in zip(drawn.T, real.T, strict=True)]
    return np.mean(gaps / real.std(axis=0))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_table(["Data", "Sliced distance", "Entries"], map(row, KINDS))
