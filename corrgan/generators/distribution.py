"""Matrices whose entries follow any distribution."""

import copy
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, cycle, islice
from typing import Any

import numpy as np

from corrgan.arguments import MAX_SOLVED_DIM, finite_number, whole_number
from corrgan.errors import ConvergenceError, InfeasibleError, InputError
from corrgan.generators.base import Generator
from corrgan.generators.starts import ClusterStart, FactorStart, with_spare_columns
from corrgan.matrix.entries import Array, midpoints, off_diagonal, quantiles, seal, unit_rows
from corrgan.matrix.labels import distinct
from corrgan.matrix.threads import one_blas_thread
from corrgan.matrix.vectors import finite_vector
from corrgan.solvers.frontier import ROUNDING, widest
from corrgan.solvers.histograms import AIM, QuantileSolver, match
from corrgan.solvers.requests import read_strengths
from corrgan.solvers.rows import LEAST_FLOOR, cosines
from corrgan.solvers.strengths import centre_of
from corrgan.solvers.targets import Targets

BIMODAL = 0.78  # just past the separation of a uniform law
GOOD_ENOUGH = 5e-5, 5e-4  # for large and small matrices; above it, further starts are tried
MAX_HOPS, HOP_ENTRIES = 1_500, 600_000
STALE = 60  # hops without a gain, after which the search begins elsewhere
GAIN = 0.97  # the factor by which an error must fall to count as lower
PROMISING = 5.0  # the error, in floors over dim, from which the quantiles are worth a try
ROUNDED_ONE = 1 + 1e-6

Start = FactorStart | ClusterStart


class Distribution(Generator):
    """Positive definite matrices whose sorted entries match the quantiles of `target`.

    `target` is a frozen SciPy distribution or a flat array of observed values. Entries stay inside
    its support. Most targets are met exactly. If the Wasserstein-1 distance from a matrix's entries
    to the target's midpoint `quantiles` stays above `tolerance`, sampling raises an error.
    One at the edge of what is possible, such as `uniform(0, 1)`, gives nearly singular matrices.

    With `strengths`, each row also has exactly that sum, without the diagonal. The index of a
    pandas Series, or the keys of a mapping, become the labels. With a dozen variables or fewer,
    the same matrix may then come more than once.

    >>> from scipy.stats import uniform
    >>> matrix = Distribution(50, uniform(0.1, 0.5)).sample(rng=0)
    >>> bool(matrix.min() >= 0.1)
    True
    """

    _most_candidates, _unkept = 8, ("histogram",)

    def __init__(
        self, dim: int, target: Any, tolerance: float = 0.01, strengths: Any = None
    ) -> None:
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
        if strengths is not None:
            self._hold(self._read_strengths(strengths))
        self._starts: list[Start] = [factors, clusters]
        if clusters.separation > BIMODAL:
            self._starts = [clusters, factors, clusters]

    def aim_no_higher(self, eigenvalue: float) -> None:
        """Lower the level at which the small eigenvalues pile up. The histogram leaves it free."""
        share = min(1.0, eigenvalue / (AIM * self._solver.floors[0]))
        self._solver = replace(self._solver, headroom=share * self._solver.headroom)

    def _read_strengths(self, given: Any) -> Array:
        keys = [key for key, _ in given.items()] if hasattr(given, "items") else []
        if len(keys) == self.dim and set(keys) != set(range(self.dim)):
            self.labels = distinct([str(key) for key in keys])
            given = dict(zip(self.labels, (value for _, value in given.items()), strict=True))
        return read_strengths(given, self.dim, self.labels)

    def _hold(self, strengths: Array) -> None:
        targets = Targets(self.dim, self.labels, strengths=strengths)
        targets.require_consistent()
        means = targets.wanted / (self.dim - 1)
        if abs(means.mean() - self.quantiles.mean()) > self.tolerance + ROUNDING:
            raise InfeasibleError(
                f"the strengths make the entries' mean {means.mean():.4g}, but the target's is "
                f"{self.quantiles.mean():.4g}; strengths are row sums without the diagonal"
            )
        self._solver = replace(self._solver, strengths=targets, centre=centre_of(targets))
        self._own_targets = targets

    def _given(self, targets: Targets | None, covariates: Any, candidates: int | None) -> Generator:
        """Strengths alone are met together with the histogram, where their means agree."""
        if targets and targets.strengths is not None and len(targets.wanted) == self.dim:
            with suppress(InfeasibleError):
                both = copy.copy(self)
                both._hold(targets.strengths)
                return both._leaning(None, covariates)
        return super()._given(targets, covariates, candidates)

    @property
    def _block_size(self) -> int:
        return 1 if self._own_targets else super()._block_size

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        rows = self._fresh(self._starts[0], len(out), rng)
        floor, lower, *_ = *self._solver.floors, LEAST_FLOOR
        quick = match(self._solver, rows, out, PROMISING * floor / self.dim, (floor / 2, lower / 2))
        with one_blas_thread():  # the descent would amplify differences in rounding
            for place, first in enumerate(rows) if self._own_targets else quick:
                out[place] = self._solved(first, rng)

    def _fresh(self, start: Start, count: int, rng: np.random.Generator) -> Array:
        rows = self._ranked(start.rows(count, rng))
        return with_spare_columns(rows, 1 - AIM * self._solver.floors[0], rng)

    def _solved(self, first: Array, rng: np.random.Generator) -> Array:
        """The best matrix from these rows and, if that is not good enough, from fresh ones."""
        best, closest = math.inf, math.inf
        enough = np.clip(0.25 / len(self.quantiles), *GOOD_ENOUGH)
        if self._own_targets is not None:  # strengths leave the entries less freedom
            enough *= 10
        enough = min(enough, self.tolerance)
        attempts = max(3, min(24, 600 // self.dim))  # small problems have more local minima
        starts = islice(cycle(self._starts), 1, None)
        fresh = chain([first], (self._fresh(start, 1, rng)[0] for start in starts))
        for attempt, rows in enumerate(chain(islice(fresh, attempts), self._search(fresh, rng)), 1):
            matrix = self._solver.solve(rows)
            distance = np.abs(np.sort(off_diagonal(matrix)) - self.quantiles).mean()
            closest = min(closest, distance)
            if distance < best and self._solver.allows(matrix):
                found, best = matrix, distance
            if best <= (enough if attempt < attempts else self.tolerance):
                break
        if best <= self.tolerance:
            return found
        kept = "" if self._own_targets is None else " with these strengths"
        raise ConvergenceError(
            f"no positive definite matrix{kept} was found inside the target's support and "
            f"within {self.tolerance:g} of it: the distance reached is {closest:.3g}. Narrow the "
            "target, raise the tolerance, or lower dim, since few variables leave more freedom"
        )

    def _search(self, fresh: Iterator[Array], rng: np.random.Generator) -> Iterator[Array]:
        """Ever better rows. With strengths the ranks must add up too, and few entries seldom do."""
        stale, record = STALE, math.inf
        for _ in range(min(MAX_HOPS, HOP_ENTRIES // self.dim**2) if self._own_targets else 0):
            if stale >= STALE:
                rows, least = next(fresh), math.inf
            trial, error = self._solver.settled(_shaken(rows, rng))
            stale += 1
            if error < GAIN * least:
                rows, least, stale = trial, error, 0
            if error < GAIN * record:
                record = error
                yield trial

    def _ranked(self, rows: Array) -> Array:
        """The strongest row for the strongest variable, and so on down."""
        if self._own_targets is None:
            return rows
        ranks = self._own_targets.wanted.argsort().argsort()
        strengths = np.vecdot(rows, rows.sum(axis=1, keepdims=True))
        return np.take_along_axis(rows, strengths.argsort()[:, ranks, None], axis=1)


class HastyDistribution(Distribution):
    """For reports: no search after the first pass, since on singular data it gains little."""

    def _solved(self, first: Array, rng: np.random.Generator) -> Array:
        return seal(cosines(first, AIM * self._solver.floors[0]))


def _shaken(rows: Array, rng: np.random.Generator) -> Array:
    """A few rows mirrored about the sum of them all, which nearly keeps their strengths."""
    shaken = unit_rows(rows)
    axis = unit_rows(shaken.sum(axis=0))
    chosen = rng.integers(len(rows), size=rng.integers(1, 5))
    shaken[chosen] = 2 * np.outer(shaken[chosen] @ axis, axis) - shaken[chosen]
    return shaken + rng.standard_normal(rows.shape) * (0.1 / math.sqrt(rows.shape[1]))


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
