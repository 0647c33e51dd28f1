"""Random rows for the solvers to start from: their dot products are roughly what is wanted."""

import math

import numpy as np

from corrgan.matrix.entries import Array, row_dots, unit_rows
from corrgan.solvers.frontier import headroom

MIN_RANK, WORKING_RANK, MAX_RANK = 4, 64, 256
# The share of the variance that comes from variables that are more or less correlated overall.
LOADING_SHARE = 0.15
MAX_CLUSTERS = 64
PARTITIONS_TRIED = 200


class FactorStart:
    """Random rows whose dot products come near a mean and std: one common factor, many others."""

    def __init__(self, dim: int, mean: float, std: float) -> None:
        self.dim = dim
        self.headroom = headroom(dim, mean, std)
        free = 1 - max(mean, 0.0)
        # Entries are bell-shaped from about nine factors up, which takes three stds of `free`.
        self._floor = min(max(free - 3 * std, 0.1 * self.headroom), 0.4 * self.headroom)
        factors = ((free - self._floor) / max(std, 1e-12)) ** 2 / (1 - LOADING_SHARE)
        self.rank = int(max(MIN_RANK, min(factors, 2 * dim, MAX_RANK)))
        self._loading = math.sqrt(max(mean, 0.0))
        spread = (free - self._floor) * math.sqrt(LOADING_SHARE / 2 / self.rank)
        self._loading_std = spread / max(self._loading, 0.5)

    def rows(self, count: int, rng: np.random.Generator) -> Array:
        # Floors differ between variables, so that no eigenvalue repeats.
        squares = 1 - self._floor * rng.uniform(0.7, 1.3, (count, self.dim))
        rows = rng.standard_normal((count, self.dim, 1 + self.rank))
        limit = np.sqrt(squares) * (1 - 1e-12)
        common = (self._loading + self._loading_std * rows[..., 0]).clip(-limit, limit)
        rows[..., 0] = 0.0
        unit_rows(rows, out=rows)
        rows *= np.sqrt(squares - common**2)[..., None]
        rows[..., 0] = common
        return rows


class ClusterStart:
    """Clusters of variables, for entries with two modes: one within clusters and one between."""

    def __init__(self, dim: int, quantiles: Array) -> None:
        self.dim = dim
        # Cut where the two sides' means explain the most variance (Otsu's threshold).
        below = np.arange(1, len(quantiles) + 1)
        sums = np.cumsum(quantiles - quantiles.mean())
        explained = sums**2 / np.maximum(below * (len(quantiles) - below), 1)
        cut = int(explained.argmax())
        self.separation = explained[cut] / (quantiles.var() + 1e-12)  # 0.64 for a normal law
        self._pairs_within = max(1, len(quantiles) - cut - 1)
        self._between = float(quantiles[: cut + 1].mean())
        self._within = float(np.clip(quantiles[-self._pairs_within :].mean(), 0.01, 0.99))

    def rows(self, count: int, rng: np.random.Generator) -> Array:
        return np.array([self._one_set(rng) for _ in range(count)])

    def _one_set(self, rng: np.random.Generator) -> Array:
        clusters = min(MAX_CLUSTERS, math.ceil(math.comb(self.dim, 2) / self._pairs_within))
        evenness = np.geomspace(3, 300, PARTITIONS_TRIED)[:, None]
        weights = rng.gamma(evenness, size=(PARTITIONS_TRIED, clusters))
        ends = np.rint(self.dim * weights.cumsum(axis=1) / weights.sum(axis=1, keepdims=True))
        sizes = np.diff(ends.astype(int), prepend=0)
        misses = np.abs((sizes * (sizes - 1) // 2).sum(axis=1) - self._pairs_within)
        members = np.eye(clusters)[
            rng.permutation(np.repeat(range(clusters), sizes[misses.argmin()]))
        ]
        shared = np.clip(self._between, -self._within / max(1, clusters - 1), self._within)
        # The symmetric root of the centres' own dot products: `within` each, `shared` between.
        apart = math.sqrt(self._within - shared)
        together = math.sqrt(max(0.0, self._within + (clusters - 1) * shared))
        centres = apart * members + (together - apart) / clusters
        own = unit_rows(rng.standard_normal((self.dim, min(self.dim, MAX_CLUSTERS))))
        return np.hstack([centres, own * math.sqrt(1 - self._within)])


def with_spare_columns(rows: Array, square: float, rng: np.random.Generator) -> Array:
    """Descent never raises the rank, so it needs extra columns to grow into.

    They take up what the rows lack of this squared length, and are never quite empty.
    """
    count, dim, rank = rows.shape
    extra = max(0, min(dim, max(WORKING_RANK, 2 * rank)) - rank)
    lacking = (square - row_dots(rows, rows)).clip(min=0.01)
    spare = rng.standard_normal((count, dim, extra)) * np.sqrt(lacking / (extra + 1))[..., None]
    return unit_rows(np.dstack([rows, spare]))
