"""How near a default model's draws lie to its training data, beside unseen real matrices.

python scripts/measure_novelty.py history              # the example stocks
python scripts/measure_novelty.py subjects SUBJECTS    # the first 20 of some subjects' signals
"""

import sys

import numpy as np
from scipy.spatial.distance import cdist

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.matrix.entries import off_diagonal
from corrgan.resources import shipped

WINDOW, DRAWS, SEEN = 252, 400, 20


def distances(matrices, seen):
    return cdist(off_diagonal(matrices), off_diagonal(seen))


def report(sources, seen, unseen):
    print("| Matrices | Novelty | The nearest, over the nearest unseen |\n|---|---|---|")
    for name, matrices in sources.items():
        nearest = distances(matrices, seen).min(axis=1)
        novelty = np.median(nearest) / np.median(unseen)
        print(f"| {name} | {novelty:.2f} | {nearest.min() / unseen.min():.2f} |")


def history():
    """A window stands in for an unseen one once all that overlap it are hidden."""
    returns = cg.read_series(shipped("data") / "stocks.csv.gz", kind="prices", start="1993-01-01")
    values, rng = returns.to_numpy(), np.random.default_rng(0)
    starts = np.arange(0, len(values) - WINDOW, 5)
    seen = cg.correlation([values[start : start + WINDOW] for start in starts])
    overlap = np.abs(starts[:, None] - starts) < WINDOW
    rows = rng.choice(starts, (DRAWS, 1)) + rng.integers(WINDOW, size=(DRAWS, WINDOW))
    sources = {
        "A model of the returns": cg.train(returns, seed=0).sample(DRAWS, rng=0),
        "A model of their windows": cg.train(seen, window=WINDOW, seed=0).sample(DRAWS, rng=0),
        "A bootstrap of one window's days": cg.correlation(list(values[rows])),
    }
    report(sources, seen, np.where(overlap, np.inf, distances(seen, seen)).min(axis=1))


def subjects(path):
    population = load_split(path=path, kind="signals", estimator="oas").training
    seen, unseen = np.split(population.every()[0], [SEEN])
    model = cg.train(seen, window=population.window, seed=0)
    sources = {f"A model of {SEEN} subjects": model.sample(DRAWS, rng=0)}
    report(sources, seen, distances(unseen, seen).min(axis=1))


if __name__ == "__main__":
    {"history": history, "subjects": subjects}[sys.argv[1]](*sys.argv[2:])
