"""Time `correlation` and the linear measures beside their fastest peers, on Gaussian noise."""

import time
import warnings

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.covariance import ledoit_wolf

import corrgan as cg


def cpu_seconds(task):
    """The best of three."""
    clock = [time.process_time()]
    for _ in range(3):
        task()
        clock.append(time.process_time())
    return np.diff(clock).min()


def races():
    rng = np.random.default_rng(0)
    wide, tall, many = (rng.normal(size=s) for s in ((3000, 700), (300_000, 9), (500, 60, 13)))
    gappy = pd.DataFrame(wide[:1500, :100]).mask(rng.random((1500, 100)) < 0.02)
    x, y = rng.normal(size=(2, 3_000_000))

    def race(work, table, peer, task, **options):
        return work, lambda: cg.correlation(table, **options), peer, task

    yield race("3,000 × 700", wide, "NumPy", lambda: np.corrcoef(wide.T))
    yield race("300,000 × 9", tall, "NumPy", lambda: np.corrcoef(tall.T))
    yield race("500 of 60 × 13", many, "NumPy", lambda: [np.corrcoef(one.T) for one in many])
    yield race("Spearman", wide, "SciPy", lambda: stats.spearmanr(wide), estimator="spearman")
    yield race(
        "Ledoit-Wolf", wide, "scikit-learn", lambda: ledoit_wolf(wide), estimator="ledoit-wolf"
    )
    yield race("Pairwise, 1,500 × 100", gappy, "pandas", gappy.corr, missing="pairwise")
    ranks = {"missing": "pairwise", "estimator": "spearman"}
    yield race("Pairwise Spearman", gappy, "pandas", lambda: gappy.corr("spearman"), **ranks)
    yield "3,000,000 pairs", lambda: cg.linear_share(x, y), "SciPy", lambda: stats.linregress(x, y)


if __name__ == "__main__":
    warnings.simplefilter("ignore", cg.Notice)
    print("| Work | Peer | Times as fast |\n|---|---|---|")
    for work, own, peer, task in races():
        print(f"| {work} | {peer} | {cpu_seconds(task) / cpu_seconds(own):.1f} |")
