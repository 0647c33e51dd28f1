"""Turning unit rows until their sorted dot products match given quantiles."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array, gram, seal
from corrgan.solvers.descent import Objective
from corrgan.solvers.frontier import DEFINITE, constant_eigenvalues
from corrgan.solvers.rows import CLOSE_ENOUGH, LEAST_FLOOR, clears, turn

FLOOR_SHARES = (0.2, 0.02, 0.001, 0.0)  # of the headroom, tried in turn
OUTSIDE_WEIGHTS = (10.0, 1e3)


@dataclass(frozen=True)
class QuantileSolver:
    dim: int
    quantiles: Array
    support: tuple[float, float]
    headroom: float

    def solve(self, rows: Array) -> Array:
        """A positive definite matrix inside the support, with the quantiles or near them.

        Entries are the rows' cosines times 1 - floor. Once they differ from the quantiles by less
        than that floor can absorb, the quantiles themselves make a valid matrix.
        """
        floors = {max(share * self.headroom, LEAST_FLOOR) for share in FLOOR_SHARES}
        for floor in sorted(floors, reverse=True):
            progress = 0.99 if floor == LEAST_FLOOR else 0.8
            stage = self._stage(self._squared, floor, rows, progress)
            for rows, error in stage:
                if error < floor and clears(exact := self._snapped(rows), floor / 2):
                    return exact
            if error <= CLOSE_ENOUGH:
                near = seal((gram(rows) * (1 - floor)).clip(*self.support))
                if clears(near, floor / 2):
                    return near
        if clears(exact := self._snapped(rows), DEFINITE):
            return exact
        for weight in OUTSIDE_WEIGHTS:
            cost = partial(self._absolute, error / 8 + 1e-12, weight)
            stage = self._stage(cost, LEAST_FLOOR, rows, 0.998)
            rows, _ = deque(stage, maxlen=1).pop()
        return self._confined(gram(rows) * (1 - LEAST_FLOOR))

    @cached_property
    def _upper(self) -> NDArray[np.intp]:
        return np.flatnonzero(~np.tri(self.dim, dtype=bool))

    def _squared(self, entries: Array) -> tuple[float, Array]:
        gaps = entries - self.quantiles
        return float(gaps @ gaps) / 2, gaps

    def _absolute(self, knee: float, weight: float, entries: Array) -> tuple[float, Array]:
        """The Wasserstein distance, rounded off below the knee, plus a wall round the support."""
        gaps = entries - self.quantiles
        soft = np.sqrt(1 + (gaps / knee) ** 2)
        outside = entries - entries.clip(*self.support)
        cost = gaps @ (gaps / (1 + soft)) + weight * (outside @ outside) / 2
        return cost, gaps / soft + weight * outside

    def _stage(
        self, cost: Objective, floor: float, rows: Array, progress: float
    ) -> Iterator[tuple[Array, float]]:
        return turn(partial(self._by_rank, cost), floor, rows, progress)

    def _by_rank(self, cost: Objective, matrix: Array) -> tuple[float, Array]:
        """A cost of the sorted entries, and its slope for each entry where it lies."""
        entries = matrix.take(self._upper)
        order = entries.argsort()
        total, slopes = cost(entries[order])
        return total, self._placed(slopes, order)

    def _placed(self, values: Array, order: NDArray[np.intp]) -> Array:
        upper = np.zeros((self.dim, self.dim))
        upper.reshape(-1)[self._upper[order]] = values
        return upper + upper.T

    def _snapped(self, rows: Array) -> Array:
        """The quantiles themselves, ranked as the rows' cosines are."""
        return seal(self._placed(self.quantiles, gram(rows).take(self._upper).argsort()))

    def _confined(self, matrix: Array) -> Array:
        """Clip to the support, then move towards a constant matrix until that is valid."""
        matrix = seal(matrix.clip(*self.support))
        lowest = np.linalg.eigvalsh(matrix)[0]
        if lowest >= DEFINITE:
            return matrix
        centre = float(np.clip(self.quantiles.mean(), -0.999 / (self.dim - 1), 1 - LEAST_FLOOR))
        share = (2 * DEFINITE - lowest) / (min(constant_eigenvalues(self.dim, centre)) - lowest)
        return seal(matrix + share * (centre - matrix))
