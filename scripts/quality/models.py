"""How near trained models come to their data, and whether they come too near."""

import numpy as np
import pandas as pd
import torch
from omegaconf import OmegaConf
from scipy import stats
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.evaluation.distances import sliced_distance
from corrgan.evaluation.features import Profile
from corrgan.evaluation.rows import REAL, RESAMPLED
from corrgan.matrix.entries import off_diagonal
from corrgan.networks.base import Request
from corrgan.resources import shipped

SCORES = ["distance", "auc_linear", "auc_trees", "auc_unseen", "auc_blocked"]
LABELLED = ["edge_energy", "edge_spread", "novelty"]
SIZE, STEPS, WINDOW, SEEN = 1000, 500, 252, 20
LATER = {"a quarter": 63, "half a year": 126, "a year": 252}


def scores(checkpoint, data=(), at_means=False, size=2000, repeats=3):
    """The report's main scores, at a larger size and averaged over seeds.

    `data` takes the keys of `corrgan train`'s data, such as `path=PRICES dim=80`. With a holdout,
    the scores are against it. `at-means` makes each draw at a real matrix's mean.
    """
    split, tables = load_split(**OmegaConf.from_dotlist(list(data))), []
    shape = {"dim": split.training.dim, "window": split.training.window}
    model = drawn = cg.load(checkpoint, allow_failed=True, **shape)
    for seed in range(repeats):
        if at_means:
            rng = np.random.default_rng(seed)
            means = off_diagonal((split.held_out or split.training).sample(size, rng=rng)).mean(1)
            drawn = np.array([model.given(mean=mean).sample(rng=rng) for mean in means])
        options = {"field": "finance", "baselines": False, "size": size, "rng": seed}
        table = cg.compare(split, {checkpoint: drawn}, **options).table
        tables.append(table.loc[[checkpoint, REAL, RESAMPLED]].filter(SCORES + LABELLED))
    table = pd.concat(tables).groupby("name", sort=False).mean()
    yield "", *table.columns
    yield from table.map("{:.3f}".format).itertuples()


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


def entry_distance(drawn, real):
    gaps = [stats.wasserstein_distance(*pair) for pair in zip(drawn.T, real.T, strict=True)]
    return np.mean(gaps / real.std(axis=0))


def kind_row(name):
    matrices, window, labelled = KINDS[name]()
    model = cg.train(matrices[:SIZE], labelled=labelled, window=window, max_steps=STEPS, seed=0)
    drawn, seen, fresh = map(Profile, (model.sample(SIZE, rng=0), *np.split(matrices, 2)))
    cells = [sliced_distance(each.summaries, fresh.summaries) for each in (drawn, seen)]
    if labelled:
        cells += [entry_distance(each.entries, fresh.entries) for each in (drawn, seen)]
    pairs = (f"{ours:.2f} ({floor:.2f})" for ours, floor in np.reshape(cells, (-1, 2)))
    return [name, *pairs, *[""] * (not labelled)]


def kinds():
    """How near 500 steps of the default training come, on data of several kinds."""
    yield "Data", "Sliced distance", "Entries"
    yield from map(kind_row, KINDS)


def distances(matrices, seen):
    return cdist(off_diagonal(matrices), off_diagonal(seen))


def of_history():
    """A window stands in for an unseen one once all that overlap it are hidden."""
    returns = cg.read_series(shipped("data") / "stocks.csv.gz", kind="prices", start="1993-01-01")
    values, rng = returns.to_numpy(), np.random.default_rng(0)
    starts = np.arange(0, len(values) - WINDOW, 5)
    seen = cg.correlation([values[start : start + WINDOW] for start in starts])
    overlap = np.abs(starts[:, None] - starts) < WINDOW
    rows = rng.choice(starts, (SIZE, 1)) + rng.integers(WINDOW, size=(SIZE, WINDOW))
    sources = {
        "A model of the returns": cg.train(returns, seed=0).sample(SIZE, rng=0),
        "A model of their windows": cg.train(seen, window=WINDOW, seed=0).sample(SIZE, rng=0),
        "A bootstrap of one window's days": cg.correlation(list(values[rows])),
    }
    return sources, seen, np.where(overlap, np.inf, distances(seen, seen))


def of_subjects(path):
    population = load_split(path=path, kind="signals", estimator="oas").training
    seen, unseen = np.split(population.every()[0], [SEEN])
    model = cg.train(seen, window=population.window, seed=0)
    sources = {f"A model of {SEEN} subjects": model.sample(SIZE, rng=0)}
    return sources, seen, distances(unseen, seen)


def novelty(subjects=None):
    """How near draws lie to the training data: the example stocks, or some subjects' first 20."""
    sources, seen, unseen = of_subjects(subjects) if subjects else of_history()
    yield "Matrices", "Novelty", "The nearest, over the nearest unseen"
    for name, matrices in sources.items():
        nearest = distances(matrices, seen).min(axis=1)
        usual = np.median(nearest) / np.median(unseen.min(axis=1))
        yield name, f"{usual:.2f}", f"{nearest.min() / unseen.min():.2f}"


@torch.no_grad()
def replay(checkpoint, prices, dim=80):
    """How near a roster's draws come to the real matrices of the same variables and dates."""
    network, rng = cg.load(checkpoint).network, np.random.default_rng(0)
    windows = load_split(path=prices, dim=dim, window=WINDOW).training
    first, usable = windows.spread(network.design.dates, network.dim, WINDOW)
    year_on = np.searchsorted(first, first + WINDOW)
    dates = rng.choice(np.flatnonzero(year_on < len(first)), SIZE)
    offered = usable[dates] & usable[year_on[dates]]
    variables = np.array([rng.choice(row.nonzero()[0], dim, replace=False) for row in offered])

    regimes = network.history[network.windows.index(WINDOW), dates]
    request = Request(dim, WINDOW, variables=torch.from_numpy(variables))
    others = {
        "The noise-free matrix": network.expected(regimes, request).numpy(),
        "A draw": network(regimes, request, network.torch_stream(rng)).numpy(),
    }
    for name, rows in LATER.items():
        others[f"The real one, {name} later"] = windows.among(
            first[dates] + rows, WINDOW, variables
        )
    real = windows.among(first[dates], WINDOW, variables)
    yield "Against the real matrix", "Root mean square error"
    for name, each in others.items():
        yield name, f"{np.sqrt((off_diagonal(each - real) ** 2).mean(axis=1)).mean():.3f}"


COMMANDS = scores, kinds, novelty, replay
