"""Matrices whose logarithm has independent normal entries (Archakov, Hansen and Luo 2022)."""

import math
from functools import partial
from typing import Any, Self

import numpy as np

from corrgan.arguments import finite_number, whole_number
from corrgan.errors import InputError
from corrgan.generators.calibration import Calibrated, Pair, mean_and_std
from corrgan.matrix.entries import Array, from_off_diagonal, midpoints, off_diagonal, unit_rows
from corrgan.matrix.inputs import Labelled, is_frame
from corrgan.matrix.logmap import unit_exponential
from corrgan.matrix.pairs import is_table, one_table, pair_table
from corrgan.matrix.stacked import paired_labels
from corrgan.matrix.threads import by_batches
from corrgan.matrix.vectors import finite_array
from corrgan.solvers.frontier import constant_eigenvalues

MAX_LOC, MAX_SCALE = 50.0, 10.0
MAX_FITTED_DIM = 1_000
ROUGH = 1e-2  # the solver's tolerance while fitting
STANDARD_ERROR = 0.0018
WITHIN_REACH, SETTLED = 0.05, 0.005
MAX_CORRECTIONS = 4
FIT_OPTIONS = {"diff_step": 3e-2, "ftol": 1e-2, "xtol": 1e-2, "gtol": 1e-6, "max_nfev": 30}


class LogMatrix(Calibrated):
    """The off-diagonal entries of `log C` are independent normals with this `loc` and `scale`.

    Each is one number, or has a value for each pair: a vector in the order of `to_log_vector`, or a
    symmetric matrix. Every draw is a valid matrix. For two variables this is Fisher's z transform.

    `LogMatrix(dim, to_log_vector(centre), 0.05)` scatters its draws around any positive definite
    matrix, and the mean and std of a stack's log vectors fit it to that stack. A draw takes three
    to six eigendecompositions, which is hours at 20,000 variables.
    """

    _most_candidates = 16

    def __init__(self, dim: int, loc: Any, scale: Any) -> None:
        super().__init__(dim)
        self.loc = self._per_pair("loc", loc, -MAX_LOC, MAX_LOC)
        self.scale = self._per_pair("scale", scale, 0, MAX_SCALE)

    def _per_pair(self, name: str, given: Any, low: float, high: float) -> Array | float:
        if not np.iterable(given) or isinstance(given, str):
            return finite_number(name, given, low, high)
        given = _by_label(name, given)
        if is_frame(given) or (is_table(given) and any(map(np.iterable, given))):
            table, labels = one_table(name, given)
            if len(table) != self.dim:
                raise InputError(f"{name} is for {len(table):,} variables, but dim is {self.dim:,}")
            self.labels = self.labels or labels
            given = off_diagonal(pair_table(name, given, self.dim, self.labels))
        values, pairs = finite_array(name, given), math.comb(self.dim, 2)
        if values.shape != (pairs,):
            raise InputError(f"{name} must be one number, {pairs:,} for the pairs, or a matrix")
        if ((values < low) | (values > high)).any():
            raise InputError(f"each {name} must lie between {low:g} and {high:g}")
        return values

    @classmethod
    def closest(cls, dim: int, mean: float, std: float, draws: int = 0) -> tuple[Self, Pair]:
        """No formula is known, so this fits on a few fixed draws and corrects by many more.

        A caller who wants only so many `draws` gets one correction, by no more than that.
        """
        from scipy.optimize import least_squares

        whole_number("dim, to fit LogMatrix,", dim, 2, MAX_FITTED_DIM)
        count = max(4, math.ceil(min(20_000 / dim**1.3, draws or math.inf)))
        few, many = _stratified_logs(math.ceil(count / 8), dim), _stratified_logs(count, dim)

        def member(knobs: Array) -> Any:
            # The mean rises as loc · dim outgrows the noise's eigenvalues, about scale · sqrt(dim).
            lead, noise = knobs[0], math.exp(knobs[1])
            loc = np.clip(lead * (1 + noise) / dim, -MAX_LOC, MAX_LOC)
            return cls(dim, loc, min(noise / math.sqrt(dim), MAX_SCALE))

        def miss(knobs: Array, logs: Array, bias: Array | float = 0.0) -> Array:
            pooled = mean_and_std(*member(knobs)._raw_moments(logs).mean(axis=0))
            return np.subtract(pooled, (mean, std)) + bias

        across, along = np.maximum(constant_eigenvalues(dim, mean), 1e-3)
        knobs, bias = np.array([math.log(along / across) / 2, 0.1]), np.zeros(2)
        limits = [(-20, -8), (20, math.log(MAX_SCALE * math.sqrt(dim)))]
        fit = partial(least_squares, miss, bounds=limits, **FIT_OPTIONS)
        rough = fit(knobs, args=(few, bias))
        if np.abs(rough.fun).max() > WITHIN_REACH:  # no correction would close that gap
            reached = miss(rough.x, many) + np.array([mean, std])
            return member(rough.x), (reached[0], reached[1])
        if not draws:
            needed = _draws_needed(member(rough.x)._raw_moments(many))
            many = _stratified_logs(min(max(count, needed), 32 * count), dim)
        for _ in range(MAX_CORRECTIONS):
            correction = miss(rough.x, many) - rough.fun
            bias += correction
            rough = fit(rough.x, args=(few, bias))
            if draws or np.abs(correction).max() < SETTLED:
                break
        return member(rough.x), (mean + rough.fun[0], std + rough.fun[1])

    def _raw_moments(self, standard_logs: Array) -> Array:
        """The mean and mean square of each matrix's entries."""

        def moments(block: Array) -> Array:
            entries = off_diagonal(unit_exponential(self.loc + self.scale * block, ROUGH))
            return np.stack([entries.mean(axis=1), (entries**2).mean(axis=1)], axis=1)

        return by_batches(moments, standard_logs)

    @property
    def _block_size(self) -> int:
        return max(1, super()._block_size // 2)  # draws are slow, and threads should end together

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        entries = self.loc + self.scale * rng.standard_normal((len(out), math.comb(self.dim, 2)))
        out[...] = unit_exponential(from_off_diagonal(entries, self.dim))


def _by_label(name: str, given: Any) -> Any:
    """Values under the pairs of `to_log_vector` as labelled matrices; anything else as it is."""
    if not (labels := paired_labels(given)):
        return given
    return Labelled(from_off_diagonal(finite_array(name, given), len(labels)), labels)


def _stratified_logs(count: int, dim: int) -> Array:
    """Standard normal entries whose mean and spread, per matrix, sit at evenly spaced quantiles.

    Those two explain most of how matrices differ, so far fewer of them are needed.
    """
    from scipy.special import chdtri, ndtri

    rng, pairs = np.random.default_rng(0), math.comb(dim, 2)
    levels = midpoints(count)[:, None]
    entries = ndtri(levels) / math.sqrt(pairs)
    if pairs > 1:
        noise = rng.standard_normal((count, pairs))
        lengths = np.sqrt(chdtri(pairs - 1, rng.permutation(levels)))
        entries = entries + lengths * unit_rows(noise - noise.mean(axis=1, keepdims=True))
    return from_off_diagonal(entries, dim)


def _draws_needed(raw_moments: Array) -> int:
    """How many stratified draws give both moments to the precision, judged by neighbours."""
    mean, std = mean_and_std(*raw_moments.mean(axis=0))
    means, squares = np.diff(raw_moments, axis=0).T
    stds = (squares - 2 * mean * means) / (2 * max(std, 0.01))
    return math.ceil(max(means.var(), stds.var()) / 2 / STANDARD_ERROR**2)
