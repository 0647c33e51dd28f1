"""Matrices whose entries have exactly a requested mean and standard deviation."""

import numpy as np

from corrgan.arguments import finite_number
from corrgan.errors import InfeasibleError
from corrgan.generators.base import Generator
from corrgan.generators.starts import FactorStart
from corrgan.matrix.entries import Array, seal
from corrgan.solvers.frontier import DEFINITE, headroom, require_reachable, widest
from corrgan.solvers.moments import solve
from corrgan.solvers.targets import Targets


class Moments(Generator):
    """Positive definite matrices, each with exactly this mean and std of its entries.

    Each is a fresh random factor model, moved onto the two moments. The number of factors and the
    floor under the eigenvalues are chosen for a bell-shaped histogram and good conditioning.
    A std above a third of `1 - mean` needs fewer factors, and at the widest the variables fall into
    two opposed groups. `min_eigenvalue` sets a higher floor.

    The mean must lie between `-1 / (dim - 1)` and 1, and `mean² + std²` below 1; few variables
    allow less. An impossible std raises `InfeasibleError`, and one that may be possible but is not
    reached raises `ConvergenceError`. Both state the range that can be had.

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
        self._own_targets = Targets(self.dim, mean=self.mean, std=self.std)
        self._unkept = ("eigenvalue floor",) if self.min_eigenvalue else ()

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        solve(self._start.rows(len(out), rng), self._mean, self._std, out)
        seal(np.multiply(out, self._scale, out=out))
