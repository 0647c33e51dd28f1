"""Nulls that keep nothing of a matrix, its strengths, or its histogram.

A null that is fitted to the data lies closer to them than the truth does, so its plain draws would
hardly ever be rejected. Each draw is therefore moved until it has the data's own fitted figures.
"""

import numpy as np

from corrgan.errors import ConvergenceError
from corrgan.generators.base import BLOCK_ENTRIES, Generator
from corrgan.matrix.definite import clears
from corrgan.matrix.entries import Array, diagonal, from_factor, gram, off_diagonal, seal, unit_rows
from corrgan.nulls.observed import Observed
from corrgan.nulls.smoothness import pair_products
from corrgan.solvers.histograms import match
from corrgan.solvers.quantiles import QuantileSolver
from corrgan.solvers.strengths import centre_of
from corrgan.solvers.targets import Targets

JITTER = 1e-12
SHRINKAGE = 1e-4  # so that a singular matrix's strengths have a centre too
SLACK = 0.05  # draws of nearly singular data may have an eigenvalue this far below the data's
LEAST_EIGENVALUE = 0.05  # below it, a fitted matrix is too uncertain to divide by
PILOTS = 4
CLOSED, MAX_STEPS = 1e-13, 5_000


class Null(Generator):
    """The matrices of series that are as smooth as the data, and whose truth is `centre`."""

    def __init__(self, observed: Observed, centre: Array | None = None) -> None:
        super().__init__(len(observed.matrix))
        self.labels, unmixing = observed.labels, None
        if centre is not None:
            values, vectors = np.linalg.eigh(centre)
            self._root: Array = vectors * np.sqrt(values.clip(0)) @ vectors.T
            self._unmixing = unmixing = vectors / np.sqrt(values.clip(LEAST_EIGENVALUE)) @ vectors.T
        self._noise = observed.noise(unmixing)

    @property
    def kept(self) -> str:
        return f"{self._keeps()}; {self._noise.kept}"

    def _keeps(self) -> str:
        return "no correlation"

    @property
    def _block_size(self) -> int:
        return max(1, BLOCK_ENTRIES // (self.dim * max(self.dim, self._noise.width)))

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        rows = self._noise.rows(len(out), rng)
        from_factor(unit_rows(rows, out=rows), out)

    def _unmixed(self, count: int, rng: np.random.Generator) -> Array:
        """The noise, in no more columns than it needs."""
        rows = self._noise.rows(count, rng)
        if rows.shape[-1] <= self.dim:
            return rows
        products = rows @ rows.mT
        diagonal(products)[...] += JITTER
        return np.linalg.cholesky(products).astype(float, copy=False)


class SameStrengths(Null):
    """The noise about `Strengths`' centre, with exactly the data's row sums.

    Row sums fix each series' correlation with the sum of them all. What that sum leaves of the
    series must then have given lengths and add up to nothing, as the sides of a polygon do.
    """

    def __init__(self, observed: Observed) -> None:
        sums = observed.matrix.sum(axis=1)
        shrunk = Targets(len(sums), observed.labels, strengths=(1 - SHRINKAGE) * (sums - 1))
        super().__init__(observed, centre_of(shrunk))
        self._along = sums[:, None] / np.sqrt(max(sums.sum(), JITTER))
        self._sides = np.sqrt(np.maximum(1 - self._along**2, JITTER**2))
        if observed.series is not None:
            # Unmixing by a centre that was fitted to them makes series seem rougher than they are.
            # Trial draws, whose noise is known, show by how much.
            noise = self._noise.rows(PILOTS, np.random.default_rng(0))
            found = unit_rows(self._unmixing @ self._rows(noise))
            true, seeming = (sum(pair_products(x**2).sum() for x in xs) for xs in (noise, found))
            self._noise = observed.noise(self._unmixing, true / seeming)

    def _keeps(self) -> str:
        return "each variable's strength"

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        from_factor(self._rows(self._unmixed(len(out), rng)), out)

    def _rows(self, noise: Array) -> Array:
        rows = unit_rows(self._root @ noise)
        axis = unit_rows(rows.sum(axis=1, keepdims=True))
        rows -= rows @ axis.mT * axis
        return self._closed(rows) + self._along * axis

    def _closed(self, rows: Array) -> Array:
        shares = self._sides / self._sides.sum()
        for _ in range(MAX_STEPS):
            rows = self._sides * unit_rows(rows)
            gap = rows.sum(axis=1, keepdims=True)
            if np.abs(gap).max() < CLOSED * self.dim**0.5:
                return rows
            rows -= shares * gap
        raise ConvergenceError(
            "hardly any other matrix has these strengths, as when a few variables determine each "
            "other; choose another null"
        )


class SameHistogram(Null):
    """The data's own entries, in the order of those of noise that was turned to be like them.

    Where that makes no valid matrix, as with two separate peaks, the draw is the turned noise.
    """

    def __init__(self, observed: Observed) -> None:
        dim, entries = len(observed.matrix), np.sort(off_diagonal(observed.matrix))
        super().__init__(observed, seal(np.full((dim, dim), entries.mean())))
        self._solver = QuantileSolver(dim, entries, (entries[0], entries[-1]), headroom=0.0)
        self._least = min(np.linalg.eigvalsh(observed.matrix)[0] - SLACK, 0)
        self._missed = 0.0

    def _keeps(self) -> str:
        return "the entries' histogram" + f", to within {self._missed:.2g}" * bool(self._missed)

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        rows = unit_rows(self._root @ self._unmixed(len(out), rng))
        for place, turned in match(self._solver, rows, out):
            if not clears(out[place], self._least):
                out[place] = gram(turned)
                gaps = np.sort(off_diagonal(out[place])) - self._solver.quantiles
                self._missed = max(np.abs(gaps).mean(), self._missed)
