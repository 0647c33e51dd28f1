"""Measure the accuracy of `simulate` with marginals, and time it beside normals put through SciPy.

The real tables are scikit-learn's own copies of Fisher's irises and the UCI wine and breast cancer
data, and the example stocks.
"""

from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn import datasets
from timing import chosen, ms, print_table, seconds

import corrgan as cg

STOCKS = Path(__file__).resolve().parents[1] / "data" / "stocks.csv.gz"
ROWS = 400_000
MEASURES = "pearson", "spearman"
MIXED = 2 * [
    stats.poisson(0.5),
    stats.poisson(6),
    stats.bernoulli(0.1),
    stats.bernoulli(0.5),
    stats.rv_discrete(values=([1, 2, 3, 4, 5], [0.05, 0.15, 0.2, 0.35, 0.25])),
    stats.gamma(2),
    stats.nbinom(3, 0.4),
]


def by_hand(matrix, length, marginals):
    """Quantiles of correlated normals, with no solving: the correlations come out too weak."""
    rng = np.random.default_rng(0)
    normals = rng.standard_normal((length, len(matrix))) @ np.linalg.cholesky(matrix).T
    return marginals.ppf(stats.norm.cdf(normals))


def worst_miss(matrix, marginals, measure):
    """Where the default tolerance refuses, the miss of a call that accepts any."""
    options = {"marginals": marginals, "measure": measure, "rng": 0}
    try:
        series, verdict = cg.simulate(matrix, ROWS, **options), ""
    except cg.InfeasibleError:
        series, verdict = cg.simulate(matrix, ROWS, tolerance=2, **options), ", refused"
    miss = np.abs(cg.correlation(np.asarray(series), estimator=measure) - np.asarray(matrix)).max()
    return f"{miss:.4f}{verdict}"


def cases():
    # The second has a pair of binary variables at 0.332, where 1/3 is the most that they allow.
    for mean, std in (0.1, 0.08), (0.2, 0.1):
        matrix = cg.Moments(len(MIXED), mean, std).sample(rng=0)
        yield f"mixed, mean {mean}, std {std}", *(worst_miss(matrix, MIXED, m) for m in MEASURES)
    tables = {"stocks": cg.read_series(STOCKS, kind="prices")} | {
        name: getattr(datasets, f"load_{name}")(as_frame=True).frame
        for name in ("iris", "wine", "breast_cancer")
    }
    for name, table in tables.items():
        misses = (worst_miss(table.corr(measure), table, measure) for measure in MEASURES)
        yield f"{name}, {table.shape[1]} columns", *misses


def races():
    counts = stats.poisson(np.random.default_rng(0).uniform(0.5, 10, 500))
    matrices = {
        "limited range": cg.distance_template(np.arange(500), 40, near=0.4, far=0.04),
        "indefinite latent matrix": cg.Moments(500, 0.1, 0.15).sample(rng=0),
    }
    peer = seconds(partial(by_hand, matrices["limited range"], 20_000, counts))
    for name, matrix in matrices.items():
        own = seconds(partial(cg.simulate, matrix, 20_000, marginals=counts, rng=0))
        yield name, ms(own), ms(peer), f"{peer / own:.1f}×"


TABLES = {
    "accuracy": ([f"Worst entry's miss in {ROWS:,} rows", "Pearson", "Spearman"], cases),
    "speed": (["500 Poisson variables × 20,000 rows", "ms", "SciPy's `ppf`", "Speed-up"], races),
}

if __name__ == "__main__":
    for header, rows in map(TABLES.get, chosen(__doc__, TABLES)):
        print_table(header, rows())
