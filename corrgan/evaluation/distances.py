"""Distances between two samples."""

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array, midpoints, quantiles

DIRECTIONS = 256
DISTANCES_AT_ONCE = 2**22
# The coverage that a perfect generator should expect, which sets the neighbourhoods' size.
PERFECT_COVERAGE = 0.95
# A statistic that real data holds constant still counts, but cannot drown the others.
SMALLEST_SCALE = 1e-3
SLACK = 0.01  # in standard deviations, so that a copy covers its original whatever the rounding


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
    fewer, more = sorted((np.sort(left), np.sort(right)), key=np.size)
    if more.size > fewer.size:
        more = quantiles(more, midpoints(fewer.shape[-1]))
    return np.sqrt(np.square(fewer - more).mean(axis=-1)).mean()


class Points:
    """Rows to which Euclidean distances are one matrix product: far faster than SciPy's cdist."""

    def __init__(self, rows: Array) -> None:
        self._centre = rows.mean(axis=0)
        self._rows = rows - self._centre
        self._squares = np.vecdot(self._rows, self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def distances(self, others: Array) -> Array:
        """From each of the `others` to each of these rows."""
        return self._distances(others - self._centre)

    def nearest(self, others: Array) -> tuple[NDArray[np.intp], Array]:
        """The position of the row nearest to each of the `others`, and its distance."""
        count = min(len(others), -(-len(others) * len(self) // DISTANCES_AT_ONCE))
        found = map(self.distances, np.array_split(others, count))
        places, gaps = zip(
            *((gaps.argmin(axis=1), gaps.min(axis=1)) for gaps in found), strict=True
        )
        return np.concatenate(places), np.concatenate(gaps)

    def among(self, step: int = 1) -> Array:
        """From every `step`-th of these rows to each of them."""
        return self._distances(self._rows[::step])

    def _distances(self, rows: Array) -> Array:
        squares = np.vecdot(rows, rows)[:, None] + self._squares - 2 * (rows @ self._rows.T)
        return np.sqrt(np.maximum(squares, 0))


def coverage(generated: Array, real: Array) -> float:
    """The share of real rows with a generated one in their neighbourhood (Naeem et al. 2020)."""
    rivals = np.arange(len(real) - 1, 0, -1)
    missed = np.cumprod(rivals / (rivals + len(generated)))
    neighbours = min(int((missed > 1 - PERFECT_COVERAGE).sum()) + 1, len(real) - 1)
    points = Points(standardise(real, real))
    radii = np.partition(points.among(), neighbours, axis=1)[:, neighbours]
    return float(
        (points.distances(standardise(generated, real)).min(axis=0) <= radii + SLACK).mean()
    )
