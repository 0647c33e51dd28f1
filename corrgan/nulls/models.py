"""Nulls that keep nothing of a matrix, its strengths, or its histogram.

A null that is fitted to the data lies closer to them than the truth does, so its plain draws would
hardly ever be rejected. Each draw is therefore moved until it has the data's own fitted figures.
"""

import math

import numpy as np

from corrgan.errors import ConvergenceError
from corrgan.generators.base import BLOCK_ENTRIES, Generator
from corrgan.matrix.entries import Array, diagonal, from_factor, gram, off_diagonal, seal, unit_rows
from corrgan.nulls.observed import Observed
from corrgan.nulls.smoothness import pair_products
from corrgan.solvers.histograms import QuantileSolver, match
from corrgan.solvers.strengths import centre_of
from corrgan.solvers.targets import Targets

JITTER = 1e-12
SHRINKAGE = 1e-4  # so that a singular matrix's strengths have a centre too
SLACK = 0.05  # draws of nearly singular data may have an eigenvalue this far below the data's
NEAR = 0.01  # about how far the eigenvalues move when turned noise takes the data's entries
SINGULAR = 1e-3  # an eigenvalue of the data, below which hardly any such draw is valid
LEAST_EIGENVALUE = 0.05  # below it, a fitted matrix is too uncertain to divide by
PILOTS, PILOT_VARIABLES = 4, 800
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

    def _unmixed(self, count: int, rng: np.random.Generator, widest: int = 1) -> Array:
        """The noise, in `dim` columns if it has more than `widest` times as many."""
        rows = self._noise.rows(count, rng)
        if rows.shape[-1] <= widest * self.dim:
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
            pilots = min(PILOTS, math.ceil(PILOT_VARIABLES / self.dim))
            noise = self._noise.rows(pilots, np.random.default_rng(0))
            found = unit_rows(self._unmixing @ self._rows(noise))
            true, seeming = (sum(pair_products(x**2).sum() for x in xs) for xs in (noise, found))
            self._noise = observed.noise(self._unmixing, true / seeming)

    def _keeps(self) -> str:
        return "each variable's strength"

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        from_factor(self._rows(self._unmixed(len(out), rng, widest=2)), out)

    def _rows(self, noise: Array) -> Array:
        rows = self._root @ noise
        axes = unit_rows(np.vecdot(rows, rows)[:, None] ** -0.5 @ rows)
        rows -= rows @ axes.mT * axes
        scales, centres = self._closing(unit_rows(rows, out=rows))
        rows *= scales
        weights = np.dstack(np.broadcast_arrays(-scales - self._sides, self._along))
        rows += weights @ np.hstack([centres, axes])
        return rows

    def _closing(self, units: Array) -> tuple[Array, Array]:
        """Scales q and a centre w, for which the sides are q (u - w) - length · w.

        That is the conformal map of the sphere which closes them. Finding it writes no rows.
        """
        centres = np.zeros_like(units[:, :1])
        for _ in range(MAX_STEPS):
            squares = centres @ centres.mT
            scales = self._sides * (1 - squares) / (1 + squares - 2 * units @ centres.mT)
            total = scales.sum(axis=1, keepdims=True) + self._sides.sum()
            gaps = scales.mT @ units - total * centres
            if np.abs(gaps).max() < CLOSED * self.dim**0.5:
                return scales, centres
            centres += gaps / total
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
        lowest = np.linalg.eigvalsh(observed.matrix)[0]
        # Stopping early must not cost a draw its validity, where the data leave room for that.
        self._floors = 0.0 if lowest > SINGULAR else lowest - 2 * NEAR, min(lowest - SLACK, 0)
        self._missed = 0.0

    def _keeps(self) -> str:
        return "the entries' histogram" + f", to within {self._missed:.2g}" * bool(self._missed)

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        rows = unit_rows(self._root @ self._unmixed(len(out), rng))
        for place, turned in match(self._solver, rows, out, NEAR / self.dim**0.5, self._floors):
            out[place] = gram(turned)
            gaps = np.sort(off_diagonal(out[place])) - self._solver.quantiles
            self._missed = max(np.abs(gaps).mean(), self._missed)
