"""Turning unit rows until their sorted dot products match given quantiles.

`match` is a quick way for a whole stack, which is enough for most targets. It turns the rows in
single precision, and ranks the entries by counting them into bins. Neither shows in the result,
whose entries are the quantiles themselves. `QuantileSolver.solve` takes what that leaves.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from corrgan.caching import cached_property
from corrgan.matrix.definite import clears
from corrgan.matrix.entries import Array, diagonal, matrix_dots, row_dots, seal
from corrgan.solvers.descent import Descent, Objective
from corrgan.solvers.frontier import DEFINITE
from corrgan.solvers.rows import CLOSE_ENOUGH, LEAST_FLOOR, MAX_STEPS, cosines, loss, turn
from corrgan.solvers.targets import EXACT, Targets

FLOOR_SHARES = (0.2, 0.02, 0.001, 0.0)  # of the headroom, tried in turn
PULL = 3.0  # of the strengths, against the quantiles
STRENGTHS_FLOOR = 2e-4  # room for the last step onto them
RANKINGS, CLIPPINGS = 12, 200
OUTSIDE_WEIGHTS = (10.0, 1e3)
BINS_PER_VARIABLE = 12
CHECK_EVERY = 3
AIM = 1.5  # rows that aim at a higher floor need not come as near
PROGRESS = 0.9  # the error must fall by this factor from check to check


@dataclass(frozen=True)
class QuantileSolver:
    dim: int
    quantiles: Array
    support: tuple[float, float]
    headroom: float
    strengths: Targets | None = None
    centre: Array | None = None  # a positive definite matrix with those strengths

    @property
    def floors(self) -> list[float]:
        floors = {max(share * self.headroom, LEAST_FLOOR) for share in FLOOR_SHARES}
        return sorted(floors, reverse=True)

    def solve(self, rows: Array) -> Array:
        """A positive definite matrix inside the support, with the quantiles or near them.

        Entries are the rows' cosines times 1 - floor. Once they differ from the quantiles by less
        than that floor can absorb, the quantiles themselves make a valid matrix.
        """
        for floor in self.floors:
            progress = 0.99 if floor == LEAST_FLOOR else 0.8
            stage = self._stage(self._squared, floor, rows, progress)
            for rows, error in stage:
                if error < floor and clears(exact := self.snapped(rows[None])[0], floor / 2):
                    return exact
            if error <= CLOSE_ENOUGH:
                near = self._inside(cosines(rows, floor))
                if clears(near, floor / 2):
                    return near
        if clears(exact := self.snapped(rows[None])[0], DEFINITE):
            return exact
        floor = LEAST_FLOOR if self.strengths is None else STRENGTHS_FLOOR
        for weight in OUTSIDE_WEIGHTS:
            cost = partial(self._absolute, error / 8 + 1e-12, weight)
            stage = self._stage(cost, floor, rows, 0.998, weight)
            rows, _ = deque(stage, maxlen=1).pop()
        return self._confined(cosines(rows, floor))

    def settled(self, rows: Array) -> tuple[Array, float]:
        """The rows after a quick descent, and their error: enough to compare two starts."""
        return deque(self._stage(self._squared, LEAST_FLOOR, rows, 0.9), maxlen=1).pop()

    def snapped(self, rows: Array) -> Array:
        """For each set of rows, the quantiles themselves, ranked as the rows' cosines are."""
        matrices = cosines(rows, 0.0)
        for _ in range(RANKINGS):
            matrices = seal(self._placed(self.quantiles, self._ranked(matrices)))
            if self.strengths is None:
                return matrices
            matrices = self.strengths.imposed(matrices)
        return self._inside(matrices)

    def allows(self, matrix: Array) -> bool:
        """Whether a result lies inside the support and has the strengths."""
        entries = matrix.take(self._upper)
        misses = 0.0 if self.strengths is None else self.strengths.gap(matrix).sum(axis=1)
        inside = self.support[0] <= entries.min() <= entries.max() <= self.support[1]
        return inside and np.abs(misses).max() < 5 * EXACT

    @cached_property
    def _upper(self) -> NDArray[np.intp]:
        return np.flatnonzero(~np.tri(self.dim, dtype=bool))

    def _squared(self, entries: Array) -> tuple[Array, Array]:
        gaps = entries - self.quantiles
        return np.vecdot(gaps, gaps) / 2, gaps

    def _absolute(self, knee: float, weight: float, entries: Array) -> tuple[Array, Array]:
        """The Wasserstein distance, rounded off below the knee, plus a wall round the support."""
        gaps = entries - self.quantiles
        soft = np.sqrt(1 + (gaps / knee) ** 2)
        outside = entries - entries.clip(*self.support)
        cost = np.vecdot(gaps, gaps / (1 + soft)) + weight * np.vecdot(outside, outside) / 2
        return cost, gaps / soft + weight * outside

    def _stage(
        self, cost: Objective, floor: float, rows: Array, progress: float, pull: float = PULL
    ) -> Iterator[tuple[Array, float]]:
        return turn(partial(self._by_rank, cost, pull), floor, rows, progress)

    def _by_rank(self, cost: Objective, pull: float, matrices: Array) -> tuple[Array, Array]:
        """A cost of the sorted entries, and its slope for each entry where it lies."""
        places = self._ranked(matrices)
        totals, slopes = cost(matrices.take(places))
        slopes = self._placed(slopes, places)
        if self.strengths is None:
            return totals, slopes
        gaps = self.strengths.gap(matrices)
        return totals + pull * matrix_dots(gaps, gaps) / 4, slopes + pull * gaps

    def _ranked(self, matrices: Array) -> NDArray[np.intp]:
        """The places in the flattened stack of each upper triangle, from its least entry up."""
        places = self._upper[matrices.reshape(len(matrices), -1).take(self._upper, 1).argsort()]
        return places + np.arange(0, matrices.size, self.dim**2)[:, None]

    def _placed(self, values: Array, places: NDArray[np.intp]) -> Array:
        upper = np.zeros((len(places), self.dim, self.dim))
        upper.reshape(-1)[places] = values
        return upper + upper.mT

    def _inside(self, matrix: Array) -> Array:
        """Clipped to the support, with what that takes from each row's sum given back."""
        for _ in range(CLIPPINGS):
            matrix = seal(matrix.clip(*self.support))
            if self.strengths is None:
                break
            gap = self.strengths.gap(matrix)
            if np.abs(gap).sum(axis=-1).max() < EXACT:
                break
            matrix -= gap
        return matrix

    def _confined(self, matrix: Array) -> Array:
        """Clip to the support, then move towards the flattest matrix until that is valid."""
        matrix = self._inside(matrix)
        lowest = np.linalg.eigvalsh(matrix)[0]
        if lowest >= DEFINITE:
            return matrix
        centre = self.centre
        if centre is None:
            level = np.clip(self.quantiles.mean(), -0.999 / (self.dim - 1), 1 - LEAST_FLOOR)
            centre = seal(np.full_like(matrix, level))
        share = (2 * DEFINITE - lowest) / (np.linalg.eigvalsh(centre)[0] - lowest)
        return seal(matrix + share * (centre - matrix))


def match(
    solver: QuantileSolver, rows: Array, out: Array, near: float, floors: tuple[float, float]
) -> Iterator[tuple[int, Array]]:
    """Fill `out` from each set of rows. For a set that fails, yield its place and its rows.

    The quantiles are tried once the error is `near`, and again when it stalls. Each of the two
    tries has one of the `floors` under its eigenvalues.
    """
    cost = partial(_by_bins, np.append(0.0, solver.quantiles.cumsum()))
    descent = Descent(partial(loss, cost, AIM * solver.floors[0]), rows.astype(np.float32))
    places, before = np.arange(len(rows)), np.full(len(rows), np.inf)
    for step in range(0, MAX_STEPS + 1, CHECK_EVERY):
        errors = np.sqrt(2 * descent.values)
        stalled = (errors >= PROGRESS * before) | (step + CHECK_EVERY > MAX_STEPS)
        done = np.zeros_like(stalled)
        for tried, floor in zip((~stalled & (errors < near), stalled), floors, strict=True):
            if tried.any():
                out[places[tried]] = exact = solver.snapped(descent.points[tried])
                done[tried] = clears(exact, floor)
        for place in np.flatnonzero(stalled & ~done):
            yield places[place], descent.points[place].astype(np.float64)
        going = ~(done | stalled)
        if not going.any():
            return
        if not going.all():
            descent.keep(going)
        places, before = places[going], errors[going]
        descent.advance(CHECK_EVERY)


def _by_bins(running_sums: Array, matrices: Array) -> tuple[Array, Array]:
    """Each bin's entries are to move from its centre to the mean of the quantiles at its ranks.

    The matrices are overwritten.
    """
    count, dim, _ = matrices.shape
    half = BINS_PER_VARIABLE * dim // 2
    size = 2 * half + 2  # the last bin is for the diagonal
    matrices *= half
    matrices += half + 0.5
    bins: NDArray[np.intp] = matrices.astype(np.intp)
    diagonal(bins)[...] = size - 1
    bins[1:] += size * np.arange(1, count)[:, None, None]
    counts = np.bincount(bins.ravel()).reshape(count, size)
    counts[:, -1] = 0
    ends = counts.cumsum(axis=1) // 2
    pairs = np.diff(ends, prepend=0)
    gaps = np.arange(size) / half - 1
    gaps = (gaps * pairs - running_sums[ends] + running_sums[ends - pairs]) / pairs.clip(min=1)
    return row_dots(pairs * gaps, gaps) / 2, gaps.astype(matrices.dtype).take(bins)
