"""The distribution of the off-diagonal entries. Each statistic comes with its replicates."""

import numpy as np

from corrgan.evaluation.bootstrap import Observed
from corrgan.evaluation.network import ROUNDING
from corrgan.matrix.entries import Array
from corrgan.matrix.quantiles import midpoints, quantiles

GRID_POINTS = 2048
MATRIX_LEVELS = midpoints(10)


def entry_statistics(sample: Observed) -> dict[str, Array]:
    weights, (means, stds, skews) = sample.weights, sample.moments.T
    centre = means.mean()
    offsets = means - centre
    first, second = weights @ offsets, weights @ (stds**2 + offsets**2)
    third = weights @ (skews * stds**3 + 3 * offsets * stds**2 + offsets**3)
    variance = np.maximum(second - first**2, 0)
    grid = _grid(sample)
    low, high = np.array(
        [np.interp([0.01, 0.99], cdf, grid) for cdf in _pooled_cdf(sample, grid)]
    ).T
    return {
        "mean": centre + first,
        "std": np.sqrt(variance),
        "skew": (third - 3 * first * second + 2 * first**3) / variance.clip(ROUNDING**2) ** 1.5,
        "lower_tail": low,
        "upper_tail": high,
        "std_of_means": np.sqrt(np.maximum(weights @ offsets**2 - first**2, 0)),
        "matrix_std": weights @ stds,
        "matrix_skew": weights @ skews,
    }


def entry_distances(sample: Observed, real: Observed) -> dict[str, Array]:
    """Wasserstein-1 and Kolmogorov-Smirnov distances, pooled and per matrix.

    Pooling cannot tell calm and turbulent matrices from matrices that each mix both. So the
    per-matrix distances take one quantile of each matrix, compare how it is distributed across
    the two samples, and average over ten quantiles.
    """
    grid = _grid(sample, real)
    wasserstein, ks = _distances(_pooled_cdf(sample, grid) - _pooled_cdf(real, grid), grid)
    signed = np.hstack([sample.weights, -real.weights])
    per_level = []
    for values in np.vstack([quantiles(s.sorted_entries, MATRIX_LEVELS) for s in (sample, real)]).T:
        order = np.argsort(values)
        last_of_ties = np.diff(values[order], append=np.inf) > 0
        gaps = signed[:, order].cumsum(axis=1)[:, last_of_ties]
        per_level.append(_distances(gaps, values[order][last_of_ties]))
    matrix_wasserstein, matrix_ks = np.mean(per_level, axis=0)
    return {
        "wasserstein": wasserstein,
        "ks": ks,
        "matrix_wasserstein": matrix_wasserstein,
        "matrix_ks": matrix_ks,
    }


def _grid(*samples: Observed) -> Array:
    low = min(sample.sorted_entries[:, 0].min() for sample in samples)
    high = max(sample.sorted_entries[:, -1].max() for sample in samples)
    return np.linspace(low, high, GRID_POINTS)


def _pooled_cdf(sample: Observed, grid: Array) -> Array:
    counts = np.array([row.searchsorted(grid, "right") for row in sample.sorted_entries], float)
    return sample.weights @ counts / sample.entries.shape[1]


def _distances(cdf_gaps: Array, points: Array) -> tuple[Array, Array]:
    sizes = np.abs(cdf_gaps)
    return sizes[:, :-1] @ np.diff(points), sizes.max(axis=1)
