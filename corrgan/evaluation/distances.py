"""Distances between two samples."""

import numpy as np

from corrgan.matrix.entries import Array
from corrgan.matrix.quantiles import midpoints, quantiles

DIRECTIONS = 256
# A statistic that real data holds constant still counts, but cannot drown the others.
SMALLEST_SCALE = 1e-3


def standardise(rows: Array, real: Array) -> Array:
    return (rows - real.mean(axis=0)) / np.maximum(real.std(axis=0), SMALLEST_SCALE)


def sliced_distance(generated: Array, real: Array) -> float:
    """The sliced Wasserstein-2 distance between rows of summaries, in real standard deviations."""
    return float(quantile_gap(slices(generated, real), slices(real, real)))


def slices(rows: Array, real: Array) -> Array:
    """Standardised rows as seen along fixed random directions, one direction a row."""
    directions = np.random.default_rng(0).standard_normal((DIRECTIONS, real.shape[1]))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return directions @ standardise(rows, real).T


def quantile_gap(left: Array, right: Array) -> Array:
    """The Wasserstein-2 distance between matching rows of two arrays, averaged over the rows."""
    levels = midpoints(min(left.shape[-1], right.shape[-1]))
    gaps = quantiles(np.sort(left), levels) - quantiles(np.sort(right), levels)
    return np.sqrt((gaps**2).mean(axis=-1)).mean()


def pairwise(left: Array, right: Array) -> Array:
    """Euclidean distances between rows, by one matrix product: far faster than scipy's cdist."""
    centre = right.mean(axis=0)
    left, right = left - centre, right - centre
    squares = np.vecdot(left, left)[:, None] + np.vecdot(right, right) - 2 * left @ right.T
    return np.sqrt(np.maximum(squares, 0))
