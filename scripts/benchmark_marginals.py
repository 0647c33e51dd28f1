"""Time `simulate` with marginals beside normals put through SciPy, and measure its accuracy."""

import time
import warnings

import numpy as np
from scipy import stats

import corrgan as cg

MIXED = [
    stats.poisson(0.5),
    stats.poisson(6),
    stats.bernoulli(0.1),
    stats.bernoulli(0.5),
    stats.rv_discrete(values=([1, 2, 3, 4, 5], [0.05, 0.15, 0.2, 0.35, 0.25])),
    stats.gamma(2),
    stats.nbinom(3, 0.4),
]


def cpu_seconds(task, *arguments, **options):
    start = time.process_time()
    task(*arguments, **options)
    return time.process_time() - start


def by_hand(matrix, length, marginals):
    """Quantiles of correlated normals, with no solving: the correlations come out too weak."""
    rng = np.random.default_rng(0)
    normals = rng.standard_normal((length, len(matrix))) @ np.linalg.cholesky(matrix).T
    return marginals.ppf(stats.norm.cdf(normals))


def accuracy():
    print("| 14 mixed variables × 400,000 rows | Measure | Worst entry's miss |\n|---|---|---|")
    # The second has a pair of binary variables at 0.332, where 1/3 is the most that they allow.
    for mean, std in (0.1, 0.08), (0.2, 0.1):
        matrix = cg.Moments(2 * len(MIXED), mean, std).sample(rng=0)
        for measure in ("pearson", "spearman"):
            series = cg.simulate(matrix, 400_000, marginals=2 * MIXED, measure=measure, rng=0)
            scores = stats.rankdata(series, axis=0) if measure == "spearman" else series
            miss = np.abs(np.corrcoef(scores.T) - matrix).max()
            print(f"| mean {mean}, std {std} | {measure} | {miss:.4f} |")


def speed():
    counts = stats.poisson(np.random.default_rng(0).uniform(0.5, 10, 500))
    matrices = {
        "limited range": cg.distance_template(np.arange(500), 40, near=0.4, far=0.04),
        "indefinite latent matrix": cg.Moments(500, 0.1, 0.15).sample(rng=0),
    }
    cg.simulate(np.eye(2), 10, marginals=stats.poisson(1))  # imports are not timed
    peer = cpu_seconds(by_hand, matrices["limited range"], 20_000, counts)
    print("| 500 Poisson variables × 20,000 rows | CPU seconds | SciPy's `ppf` | Ratio |")
    print("|---|---|---|---|")
    for name, matrix in matrices.items():
        own = cpu_seconds(cg.simulate, matrix, 20_000, marginals=counts, rng=0)
        print(f"| {name} | {own:.2f} | {peer:.1f} | {peer / own:.1f} |")


if __name__ == "__main__":
    warnings.showwarning = lambda message, *_: print(f"note: {message}")
    accuracy()
    speed()
