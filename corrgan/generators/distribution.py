"""Matrices whose entries follow any distribution."""

import math
from itertools import cycle, islice
from typing import Any

import numpy as np

from corrgan.arguments import MAX_SOLVED_DIM, finite_number, whole_number
from corrgan.errors import ConvergenceError, InfeasibleError, InputError
from corrgan.generators.base import Generator
from corrgan.generators.starts import ClusterStart, FactorStart
from corrgan.generators.variates import normals
from corrgan.matrix.entries import Array, off_diagonal, unit_rows
from corrgan.matrix.quantiles import midpoints, quantiles
from corrgan.matrix.threads import one_blas_thread
from corrgan.matrix.vectors import finite_vector
from corrgan.solvers.frontier import ROUNDING, widest
from corrgan.solvers.quantiles import QuantileSolver

MIN_RANK = 64
BIMODAL = 0.78  # just past the separation of a uniform law
GOOD_ENOUGH = (5e-5, 5e-4)  # for large and small matrices; above it, further starts are tried
ROUNDED_ONE = 1 + 1e-6


class Distribution(Generator):
    """Positive definite matrices whose sorted entries match the quantiles of `target`.

    `target` is a frozen SciPy distribution or a flat array of observed values. Entries stay inside
    its support. Most targets are met exactly. If the Wasserstein-1 distance from a matrix's entries
    to the target's midpoint `quantiles` stays above `tolerance`, sampling raises an error.

    >>> from scipy.stats import uniform
    >>> matrix = Distribution(50, uniform(0.1, 0.5)).sample(rng=0)
    >>> bool(matrix.min() >= 0.1)
    True
    """

    _most_candidates = 8

    def __init__(self, dim: int, target: Any, tolerance: float = 0.01) -> None:
        super().__init__(whole_number("dim", dim, 2, MAX_SOLVED_DIM))
        self.tolerance = finite_number("tolerance", tolerance, 0, 2)
        self.quantiles, self._support = _read_target(target, midpoints(math.comb(self.dim, 2)))
        possible = self.quantiles.clip(-1, 1)
        mean = max(float(possible.mean()), -1 / (self.dim - 1))
        least = np.abs(self.quantiles - possible).mean() + mean - possible.mean()
        if least > self.tolerance + ROUNDING:
            raise InfeasibleError(
                f"this target is impossible: entries lie in [-1, 1] with a mean of at least "
                f"{-1 / (self.dim - 1):.6g}, so the distance to it is at least {least:.3g}, past "
                f"the tolerance of {self.tolerance:g}; move or narrow the target"
            )
        std = min(float(possible.std()), widest(self.dim, mean).std)
        factors, clusters = FactorStart(self.dim, mean, std), ClusterStart(self.dim, possible)
        self._solver = QuantileSolver(self.dim, possible, self._support, factors.headroom)
        self._starts: list[FactorStart | ClusterStart] = [factors, clusters]
        if clusters.separation > BIMODAL:
            self._starts = [clusters, factors, clusters]

    @property
    def _block_size(self) -> int:
        return 1

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        best, closest = math.inf, math.inf
        attempts = max(3, min(24, 600 // self.dim))  # small problems have more local minima
        for start in islice(cycle(self._starts), attempts):
            with one_blas_thread():  # the descent would amplify differences in rounding
                matrix = self._solver.solve(_with_spare_columns(start.rows(1, rng)[0], rng))
            entries = np.sort(off_diagonal(matrix))
            distance = np.abs(entries - self.quantiles).mean()
            closest = min(closest, distance)
            if (
                distance < best
                and self._support[0] <= entries[0] <= entries[-1] <= self._support[1]
            ):
                out[0], best = matrix, distance
            if best <= min(np.clip(0.25 / len(entries), *GOOD_ENOUGH), self.tolerance):
                break
        if best <= self.tolerance:
            return
        raise ConvergenceError(
            f"no positive definite matrix was found inside the target's support and within "
            f"{self.tolerance:g} of it: the distance reached is {closest:.3g}. Narrow the target, "
            "raise the tolerance, or lower dim, since few variables leave more freedom"
        )


def _with_spare_columns(rows: Array, rng: np.random.Generator) -> Array:
    """Descent never raises the rank, so it needs small extra columns to grow into."""
    dim, rank = rows.shape
    extra = max(0, min(dim, max(MIN_RANK, 2 * rank)) - rank)
    small = normals((dim, extra), rng) * (0.1 / math.sqrt(extra + 1))
    return unit_rows(np.hstack([rows, small]))


def _read_target(target: Any, levels: Array) -> tuple[Array, tuple[float, float]]:
    """The quantiles at these levels, and the support."""
    quantile = getattr(target, "ppf", None) or getattr(target, "icdf", None)
    if quantile is None:
        values = np.sort(finite_vector("a target that is not a SciPy distribution", target))
        if np.abs(values).max() > ROUNDED_ONE:
            raise InputError(
                f"the target's values run from {values[0]:g} to {values[-1]:g}, but correlations "
                "lie between -1 and 1"
            )
        return quantiles(values, levels), (values[0], values[-1])
    try:
        values = finite_vector("quantiles", quantile(levels))
        low, high = map(float, target.support())
    except (TypeError, ValueError) as error:
        raise InputError(
            "the target must be one distribution with valid parameters, such as "
            "scipy.stats.beta(2, 5)"
        ) from error
    return values.clip(low, high), (low, high)
