"""The LKJ law restricted to bounds on the entries."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrgan.arguments import finite_number, whole_number
from corrgan.errors import ConvergenceError, InfeasibleError, InputError, notify
from corrgan.generators.base import Generator
from corrgan.generators.triangles import MAX_SHAPE
from corrgan.matrix.bounds import Bounds, read_bounds
from corrgan.matrix.definite import clears
from corrgan.matrix.entries import Array
from corrgan.matrix.inputs import Labelled
from corrgan.matrix.labels import Labels, variable_names
from corrgan.matrix.pairs import widest_variables
from corrgan.matrix.splitting import INNER_FLOORS, nearest_within, well_inside
from corrgan.matrix.threads import map_on_threads
from corrgan.solvers.completion import completed
from corrgan.solvers.targets import Targets

MAX_BOUNDED_DIM, MAX_FREE = 500, 20_000  # variables, and entries that are not fixed
MIN_ETA = 0.5  # below it, the law has real weight on matrices that are singular to rounding
MAX_GAP, MAX_GAP_WORK = 2**13, 2**28  # sweeps between a trial's states, and those times dim³
LEAST_MAX_GAP = 128
CHAINS, STATES = 4, 48
MEASURABLE = 0.5  # a trial is too short to measure a greater correlation between its states
FORGOTTEN = 0.002  # the correlation that may be left between one draw and the next


class Bounded(Generator):
    """Density proportional to `det(C) ** (eta - 1)` within the bounds, so uniform by default.

    `low` and `high` are numbers, matrices with NaN for no bound, or mappings from pairs. Equal
    bounds fix an entry, so `Bounded(partial, partial)` draws completions. `eta` is 0.5 or more.

    Draws come from a Markov chain, which Numba compiles on first use, `sweeps` passes apart. Trial
    chains, at the cost of about 60 draws, set that number so that successive draws should correlate
    by 0.002. If they do not mix, as when several entries are fixed near ±1, the constructor raises
    `ConvergenceError`.

    >>> matrix = Bounded(0.1, 0.6, dim=20).sample(rng=0)
    >>> bool(matrix.min() >= 0.1)
    True
    """

    _most_candidates = 8

    def __init__(self, low: Any, high: Any, *, dim: int | None = None, eta: float = 1.0) -> None:
        dim, self.labels = _variables(low, high, dim)
        super().__init__(whole_number("dim, for Bounded,", dim, 1, MAX_BOUNDED_DIM))
        self.eta = finite_number("eta", eta, MIN_ETA, MAX_SHAPE)
        self.low, self.high = bounds = read_bounds(low, high, self.dim, self.labels)
        free = int((self.low < self.high).sum()) // 2
        if free > MAX_FREE:
            raise InputError(
                f"{free:,} entries that are not fixed are past the limit of {MAX_FREE:,} for "
                "Bounded, which is all those of 200 variables. At any size, Distribution keeps "
                "the entries within its target's support"
            )
        fixed = np.where(self.low == self.high, self.low, np.nan)
        entries = fixed if np.isfinite(fixed).sum() > self.dim else None
        self._own_targets = Targets(self.dim, self.labels, entries=entries, bounds=bounds)
        start = _start(bounds, fixed, variable_names(self.labels, self.dim))
        self._starts, self.sweeps = self._trial(np.array([start] * CHAINS))

    def _trial(self, chains: Array) -> tuple[Array, int]:
        """Space the states ever further apart. Each trial is the next one's burn-in."""
        states, gap = np.empty((CHAINS, STATES, self.dim, self.dim)), 1
        streams = np.random.default_rng(0).spawn(CHAINS)
        while True:
            map_on_threads(self._run, chains, [gap] * CHAINS, states, streams)
            if (remembered := _memory(states, self.low < self.high)) <= MEASURABLE:
                return states[:, -1].copy(), _run_length(gap, remembered)
            if 2 * gap > min(MAX_GAP, max(MAX_GAP_WORK / self.dim**3, LEAST_MAX_GAP)):
                raise ConvergenceError(
                    f"the sampler does not mix: matrices {gap:,} sweeps apart still correlate at "
                    f"{min(remembered, 1):.2f}. The bounds leave only a thin sliver, as entries "
                    "fixed near ±1 do; widen them, merge such variables, or use fewer variables"
                )
            gap *= 2

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        matrix = rng.choice(self._starts)
        # All calls share the starts, so the first draw goes twice as far from them.
        self._run(matrix, self.sweeps, out[:1], rng)
        self._run(matrix, self.sweeps, out, rng)

    def _run(self, matrix: Array, gap: int, out: Array, rng: np.random.Generator) -> None:
        from corrgan.generators.sweeps import run_chain

        run_chain(matrix, self.low, self.high, self.eta, gap, out, rng)

    def _given(self, targets: Targets | None, covariates: Any, candidates: int | None) -> Generator:
        """Entries alone are just other bounds, which keeps the law exact."""
        if not targets or not targets.is_entries_alone or covariates is not None:
            return super()._given(targets, covariates, candidates)
        entries, known = targets.flattest, targets.known
        low, high = (
            Labelled(np.where(known, entries, side), self.labels) for side in (self.low, self.high)
        )
        try:
            narrower = Bounded(low, high, eta=self.eta)
        except InfeasibleError:  # the other entries cannot stay within their bounds
            return super()._given(targets, covariates, candidates)
        if (known & (entries != entries.clip(self.low, self.high))).any():
            notify("some of these entries lie outside their bounds, and replace them")
        return narrower


def _variables(low: Any, high: Any, dim: int | None) -> tuple[int, Labels]:
    """The size and the labels, from whichever bounds are matrices."""
    size, labels = widest_variables(low=low, high=high)
    if not size and dim is None:
        raise InputError("give dim, since neither bound is a matrix")
    if labels and dim not in (None, len(labels)):
        raise InputError(f"dim is {dim}, but the bounds name {len(labels)} variables")
    return size if dim is None else dim, labels


def _start(bounds: Bounds, fixed: Array, names: list[str]) -> Array:
    start = completed(fixed, names, definite=True)
    if np.array_equal(start, start.clip(*bounds)) and clears(start, INNER_FLOORS[-1]):
        return start
    if (inner := well_inside(bounds)) is not None:
        return inner
    # This refuses the bounds if no matrix at all lies within them.
    nearest_within(start, np.ones_like(start), bounds, 0.0, accuracy=INNER_FLOORS[-1] / 10)
    raise InfeasibleError("only matrices that are singular, or nearly, lie within the bounds")


def _memory(states: Array, free: NDArray[np.bool_]) -> float:
    """The greatest correlation between successive states, of shape (chains, states, dim, dim).

    It is taken over every free entry, the rows' sums and squares, and the spectrum. Chains that
    drift or disagree count as remembering, since the variance is pooled over them all.
    """
    spectra, sums, squares = np.linalg.eigvalsh(states), states.sum(-1), (states**2).sum(-1)
    totals = [np.log(spectra.clip(min=1e-12)), sums, squares]
    parts = [states[..., np.triu(free)], spectra[..., -3:], sums, squares]
    figures = np.concatenate([*parts, *(part.sum(-1, keepdims=True) for part in totals)], axis=-1)
    figures -= figures.mean(axis=(0, 1))
    variances = (figures**2).mean(axis=(0, 1))
    moving = variances > 1e-24
    changes = (np.diff(figures, axis=1) ** 2).mean(axis=(0, 1))
    return float(np.abs(1 - changes[moving] / variances[moving] / 2).max(initial=0.0))


def _run_length(gap: int, remembered: float) -> int:
    """The sweeps between draws, if states `gap` sweeps apart have this correlation."""
    return math.ceil(gap * math.log(FORGOTTEN) / math.log(max(remembered, MEASURABLE / 2)))
