"""Matrices whose entries follow any distribution."""

import math
from functools import partial
from typing import Any

import numpy as np

from corrgan.arguments import finite_number, whole_number
from corrgan.errors import ConvergenceError, InfeasibleError, InputError
from corrgan.generators.base import Generator
from corrgan.generators.descent import descend
from corrgan.generators.frontier import constant_eigenvalues, widest
from corrgan.generators.moments import DEFINITE, FactorStart
from corrgan.generators.variates import normals
from corrgan.matrix.entries import Array, gram, row_dots, seal, unit_rows
from corrgan.matrix.threads import one_blas_thread
from corrgan.matrix.vectors import finite_vector

MAX_DIM = 5_000
FLOOR_SHARES = (0.2, 0.02, 0.001)  # of the headroom, tried in turn before the least floor
LEAST_FLOOR = 1e-7
MAX_STEPS = 1_000
CHECK_EVERY = 10
CLOSE_ENOUGH = 1e-6
ATTEMPTS = 4


class Distribution(Generator):
    """Positive definite matrices whose sorted entries match the quantiles of `target`.

    `target` is a frozen SciPy distribution or a flat array of observed values. Entries stay inside
    its support. Most targets are met exactly. If the Wasserstein-1 distance from a matrix's entries
    to the target's midpoint quantiles stays above `tolerance`, sampling raises an error.

    >>> from scipy.stats import uniform
    >>> matrix = Distribution(50, uniform(0.1, 0.5)).sample(rng=0)
    >>> bool(matrix.min() >= 0.1)
    True
    """

    def __init__(self, dim: int, target: Any, tolerance: float = 0.01) -> None:
        super().__init__(whole_number("dim", dim, 2, MAX_DIM))
        self.tolerance = finite_number("tolerance", tolerance, 0, 2)
        self._upper = np.flatnonzero(~np.tri(self.dim, dtype=bool))
        self.quantiles, self._support = _read_target(target, len(self._upper))
        self._goal = self.quantiles.clip(-1, 1)
        mean = max(float(self._goal.mean()), -1 / (self.dim - 1))
        std = min(float(self._goal.std()), widest(self.dim, mean).std)
        self._start = FactorStart(self.dim, mean, std)
        least = np.abs(self.quantiles - self._goal).mean(), mean - self.quantiles.mean()
        if max(least) > self.tolerance:
            raise InfeasibleError(
                f"this target is impossible: entries lie in [-1, 1] and their mean is at least "
                f"{-1 / (self.dim - 1):.6g}, so no matrix comes within a distance of "
                f"{max(least):.3g}, and the tolerance is {self.tolerance:g}; move or narrow it"
            )

    @property
    def _block_size(self) -> int:
        return 1

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        best = math.inf
        with one_blas_thread():
            for attempt in range(self._attempts):
                matrix = self._solve(self._first_rows(attempt, rng))
                entries = np.sort(matrix.take(self._upper))
                inside = self._support[0] <= entries[0] and entries[-1] <= self._support[1]
                distance = np.abs(entries - self.quantiles).mean()
                if inside and distance <= max(self.tolerance, 1e-15):
                    out[0] = matrix
                    return
                best = min(best, distance)
        raise ConvergenceError(
            f"no matrix was found within {self.tolerance:g} of the target and inside its support: "
            f"the distance reached is {best:.3g}. Few variables leave more freedom, so lower dim, "
            "narrow the target or raise the tolerance"
        )

    @property
    def _attempts(self) -> int:
        return max(2, min(20, 400 // self.dim))

    def _first_rows(self, attempt: int, rng: np.random.Generator) -> Array:
        rows = self._start.rows(1, rng)[0]
        extra = max(0, min(self.dim, max(64, 2 * rows.shape[1])) - rows.shape[1])
        small = normals((self.dim, extra), rng) * (0.1 * (1 + attempt) / math.sqrt(extra + 1))
        return unit_rows(np.hstack([rows, small]))

    def _solve(self, rows: Array) -> Array:
        """Descend under ever lower floors, until the exact quantiles fit or progress stops."""
        floors = [share * self._start.headroom for share in FLOOR_SHARES]
        for floor in [*(floor for floor in floors if floor > LEAST_FLOOR), LEAST_FLOOR]:
            last = floor == LEAST_FLOOR
            before = math.inf
            for step, (rows, loss) in enumerate(descend(partial(self._loss, floor), rows)):
                if step % CHECK_EVERY:
                    continue
                error = math.sqrt(2 * loss / len(self._upper))
                if error < floor and _is_definite(exact := self._snapped(rows)):
                    return exact
                if (
                    error > before * (0.995 if last else 0.8)
                    or error < CLOSE_ENOUGH
                    or step >= MAX_STEPS
                ):
                    break
                before = error
        exact = self._snapped(rows)
        return exact if _is_definite(exact) else self._confined(rows)

    def _loss(self, floor: float, rows: Array) -> tuple[float, Array]:
        """Half the squared distance from the sorted entries to the quantiles, and its slope."""
        inverse_lengths = 1 / np.sqrt(row_dots(rows, rows))[:, None]
        unit = rows * inverse_lengths
        entries = (unit @ unit.T).take(self._upper) * (1 - floor)
        order = entries.argsort()
        gaps = entries[order] - self._goal
        pull = self._placed(gaps, order) @ unit
        pull -= unit * row_dots(pull, unit)[:, None]
        pull *= inverse_lengths * (1 - floor)
        return float(gaps @ gaps) / 2, pull

    def _placed(self, values: Array, order: np.ndarray) -> Array:
        upper = np.zeros((self.dim, self.dim))
        upper.reshape(-1)[self._upper[order]] = values
        return upper + upper.T

    def _snapped(self, rows: Array) -> Array:
        """The quantiles themselves, ranked as the rows' entries are."""
        return seal(self._placed(self._goal, gram(rows).take(self._upper).argsort()))

    def _confined(self, rows: Array) -> Array:
        matrix = seal(gram(rows) * (1 - LEAST_FLOOR))
        low, high = self._support
        for _ in range(1):
            clipped = seal(matrix.clip(low, high))
        if _is_definite(clipped):
            return clipped
        centre = float(
            np.clip(self._goal.mean(), -(1 - LEAST_FLOOR) / (self.dim - 1), 1 - LEAST_FLOOR)
        )
        lowest = np.linalg.eigvalsh(clipped)[0]
        room = min(constant_eigenvalues(self.dim, centre))
        share = min(1.0, (2 * DEFINITE - lowest) / (room - lowest))
        return seal(clipped + share * (centre - clipped))


def _is_definite(matrix: Array) -> bool:
    try:
        np.linalg.cholesky(matrix - DEFINITE * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        return False
    return True


def _read_target(target: Any, count: int) -> tuple[Array, tuple[float, float]]:
    """The midpoint quantiles and the support."""
    levels = (np.arange(count) + 0.5) / count
    quantile = getattr(target, "ppf", None) or getattr(target, "icdf", None)
    if quantile is None:
        values = np.sort(finite_vector("a target that is no SciPy distribution", target))
        if np.abs(values).max() > 1 + 1e-6:
            raise InputError(
                f"the target's values run from {values[0]:g} to {values[-1]:g}, but correlations "
                "lie between -1 and 1"
            )
        return np.interp(levels * len(values) - 0.5, np.arange(len(values)), values), (
            values[0],
            values[-1],
        )
    try:
        quantiles = finite_vector("the target's quantiles", quantile(levels))
        low, high = quantile(np.array([1e-300, 1.0]))
    except (TypeError, ValueError) as error:
        raise InputError(
            "the target must be one distribution with valid parameters, such as "
            "scipy.stats.beta(2, 5)"
        ) from error
    return quantiles, (low, high)
