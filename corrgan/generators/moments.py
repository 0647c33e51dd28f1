"""Matrices whose entries have exactly a requested mean and standard deviation."""

import math

import numpy as np

from corrgan.arguments import finite_number
from corrgan.errors import InfeasibleError
from corrgan.generators.base import Generator
from corrgan.generators.frontier import headroom, require_reachable, widest
from corrgan.generators.moment_solver import solve
from corrgan.generators.variates import normals
from corrgan.matrix.entries import Array, seal, unit_rows

DEFINITE = 1e-9  # the least eigenvalue at which a Cholesky factorisation is sure to succeed
MIN_RANK, MAX_RANK = 4, 256
# The share of the variance that comes from variables that are more or less correlated overall.
LOADING_SHARE = 0.15


class Moments(Generator):
    """Positive definite matrices, each with exactly this mean and std of its entries.

    Each is a fresh random factor model, moved onto the two moments. The number of factors and the
    floor under the eigenvalues are chosen for a bell-shaped histogram and good conditioning.

    >>> entries = Moments(100, mean=0.3, std=0.1).sample(rng=0)[np.triu_indices(100, 1)]
    >>> print(f"{entries.mean():.12f} {entries.std():.12f}")
    0.300000000000 0.100000000000
    """

    def __init__(self, dim: int, mean: float, std: float, *, min_eigenvalue: float = 0.0) -> None:
        super().__init__(dim)
        self.mean, self.std = finite_number("mean", mean), finite_number("std", std, 0, 1e6)
        self.min_eigenvalue = finite_number("min_eigenvalue", min_eigenvalue, 0, 1)
        require_reachable(self.dim, self.mean, self.std, self.min_eigenvalue)
        # Scaling the entries by 1 - floor at the end lifts every eigenvalue to the floor.
        self._scale = max(1 - max(self.min_eigenvalue, DEFINITE), DEFINITE**2)
        if self.min_eigenvalue < DEFINITE and headroom(self.dim, self.mean, self.std) < DEFINITE:
            raise InfeasibleError(
                f"mean {self.mean:g} with std {self.std:g} is impossible for a positive definite "
                f"{self.dim} × {self.dim} matrix, as it lies on the very edge; the mean must be "
                f"above {-1 / (self.dim - 1):.6g} and below 1, and the std below "
                f"{widest(self.dim, self.mean).std:.6g}"
            )
        self._mean = min(max(self.mean / self._scale, -1 / (self.dim - 1)), 1.0)
        self._std = self.std / self._scale
        self._start = FactorStart(self.dim, self._mean, self._std)

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        solve(self._start.rows(len(out), rng), self._mean, self._std, out)
        seal(np.multiply(out, self._scale, out=out))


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
        rows = normals((count, self.dim, 1 + self.rank), rng)
        limit = np.sqrt(squares) * (1 - 1e-12)
        common = (self._loading + self._loading_std * rows[..., 0]).clip(-limit, limit)
        rows[..., 0] = 0.0
        unit_rows(rows, out=rows)
        rows *= np.sqrt(squares - common**2)[..., None]
        rows[..., 0] = common
        return rows
