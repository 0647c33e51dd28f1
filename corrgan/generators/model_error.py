"""Populations that a factor model fits only so well."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from corrgan.arguments import finite_number, true_or_false, whole_number
from corrgan.errors import ConvergenceError, InfeasibleError, InputError, about, name_some, notify
from corrgan.generators.base import Generator
from corrgan.matrix.definite import clears
from corrgan.matrix.entries import Array, tidy
from corrgan.matrix.inputs import axis_labels, is_frame, only_matrix, valid_stack
from corrgan.matrix.labels import Labels, aligned, variable_names
from corrgan.matrix.vectors import finite_array
from corrgan.solvers.misfit import Errors, Model, scales_for

MAX_MODEL_DIM = 1_000
LEAST_UNIQUE = 1e-4
LOG_GAINS = -12.0, 7.0  # the weakest and strongest loadings that a CFI may ask for
FLATTENINGS = 4  # of one error, before another is drawn
TRIAL_ENTRIES, FEWEST_TRIALS, MOST_TRIALS = 2**15, 2, 200
USABLE = 0.02  # the least share of trials that must pass
MAX_ROUNDS = 3_000


class ModelError(Generator):
    """Population matrices at exactly this `rmsea` from a factor model, which is their best fit.

    `loadings` are standardised, with a row for each variable and a column for each factor. With F
    the maximum-likelihood discrepancy from the model's matrix, RMSEA = sqrt(F / df), where df is
    that of exploratory factor analysis, and CFI = 1 - F / -log det(population).

    While the model is the best fit, its loadings and the RMSEA fix the CFI, which is then the
    attribute `cfi`. Another `cfi` is met against the model as given, so a refit does a little
    better. With `refit`, a refit finds both indices, at loadings that are all stronger or weaker:
    those of `best_fit`. `model` is the matrix of the loadings as given.

    For d variables and k factors, df = d (d - 1) / 2 - d k + k (k - 1) / 2, and must be above 0.
    For an RMSEA of r with a confirmatory model's own df, ask for r sqrt(own df / df).

    Each draw is checked to be a clear local minimum; an error that fails has its extreme
    eigenvalues drawn in, or is replaced. With weak factors, a search from many starts can still
    find a slightly better fit. If hardly any error passes, as when a factor has only two variables,
    there is a notice.

    >>> population = ModelError([0.8, 0.7, 0.6, 0.5, 0.4], rmsea=0.05)
    >>> population.df, round(population.cfi, 3)
    (5, 0.988)
    """

    _most_candidates = 8
    _unkept = ("RMSEA", "CFI")

    def __init__(
        self,
        loadings: Any,
        *,
        rmsea: float,
        cfi: float | None = None,
        factor_correlations: Any = None,
        refit: bool = False,
    ) -> None:
        model, self.labels = _read_model(loadings, factor_correlations)
        super().__init__(len(model.matrix))
        self.model, self.df = model.matrix, _freedom(self.dim, model.factors)
        self.rmsea, self.refit = finite_number("rmsea", rmsea, 0, 1), true_or_false("refit", refit)
        discrepancy = self.df * self.rmsea**2
        self.cfi = _cfi(model, discrepancy, discrepancy)
        best, self._discrepancy = model, discrepancy
        if cfi is not None and abs(finite_number("cfi", cfi, 0, 1) - self.cfi) > 1e-9:
            best, self._discrepancy = _at_cfi(model, self.rmsea, cfi, self.refit)
            if (refitted := math.sqrt(self._discrepancy / self.df)) < self.rmsea - 1e-4:
                notify(
                    f"both indices hold against the model as given, but a refit finds an RMSEA of "
                    f"{refitted:.4f}: these loadings are the best "
                    f"fit only at a CFI of {self.cfi:.4f}. With refit=True (--refit) it finds both"
                )
            self.cfi = float(cfi)
        self.best_fit, self._errors = best.matrix, Errors(best)
        self._checks_fit = self._can_draw(checks_fit=True)
        if not self._checks_fit:
            if not self._can_draw(checks_fit=False):
                raise InfeasibleError(
                    f"rmsea {self.rmsea:g} leaves {self.dim:,} variables nearly singular; lower it"
                )
            notify(
                f"at rmsea {self.rmsea:g} the error rivals the weakest factor, so a refit may find "
                "other loadings that fit better; lower it, or give each factor three or more "
                "strong loadings"
            )

    def _can_draw(self, checks_fit: bool) -> bool:
        count = np.clip(TRIAL_ENTRIES // self.dim**2, FEWEST_TRIALS, MOST_TRIALS)
        trials = np.empty((count, self.dim, self.dim))
        failed = self._attempt(trials, np.random.default_rng(0), checks_fit)
        return len(failed) < count * (1 - USABLE)

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        places = np.arange(len(out))
        for _ in range(MAX_ROUNDS):
            drawn = np.empty((len(places), self.dim, self.dim))
            failed = self._attempt(drawn, rng, self._checks_fit)
            out[places] = drawn
            if not len(places := places[failed]):
                return
        raise ConvergenceError(f"rmsea {self.rmsea:g} is at the edge of these loadings; lower it")

    def _attempt(self, out: Array, rng: np.random.Generator, checks_fit: bool) -> Any:
        """Fill `out` but for the places that it returns.

        An error that is too large in some direction has its extreme eigenvalues drawn in.
        """
        places, errors = np.arange(len(out)), rng.standard_normal(out.shape)
        if not self._discrepancy:
            out[...] = self.best_fit
            return places[:0]
        for _ in range(1 + FLATTENINGS):
            values, vectors = np.linalg.eigh(errors := self._errors.nearest(errors))
            scales = scales_for(values, self._discrepancy)
            if (good := ~np.isnan(scales)).any() and checks_fit:
                good[good] = self._errors.leave_best(
                    (scales[:, None] * values)[good], vectors[good]
                )
            errors = errors[good] * scales[good, None, None]
            out[places[good]] = tidy(self.best_fit + errors * self._errors.units)
            places, values, vectors = places[~good], values[~good], vectors[~good]
            if not len(places):
                break
            errors = (vectors * np.tanh(3 * values / values.std(1)[:, None])[:, None]) @ vectors.mT
        return places


def _freedom(dim: int, factors: int) -> int:
    return math.comb(dim, 2) - dim * factors + math.comb(factors, 2)


def _cfi(best: Model, own: float, discrepancy: float) -> float:
    """For populations at a discrepancy of `own` from their best fit."""
    return float(1 - discrepancy / (own - np.linalg.slogdet(best.matrix)[1]))


def _at_cfi(model: Model, rmsea: float, cfi: float, refit: bool) -> tuple[Model, float]:
    """The best fit of populations that have both indices, and their discrepancy from it."""
    discrepancy = _freedom(len(model.matrix), model.factors) * rmsea**2
    if not discrepancy:
        raise InfeasibleError(f"at rmsea 0 the cfi is 1, not {cfi:g}")
    scaled = cache(model.scaled)

    def own(log_gain: float) -> float:
        return discrepancy - (0 if refit else model.discrepancy(scaled(log_gain).matrix))

    def reached(log_gain: float) -> float:
        return _cfi(scaled(log_gain), max(0.0, own(log_gain)), discrepancy)

    low, high = (end if own(end) > 0 else _root(own, end, 0.0) for end in LOG_GAINS)
    if not reached(low) < cfi < reached(high):
        least, most = math.ceil(1e4 * max(0, reached(low))), math.floor(1e4 * reached(high))
        raise InfeasibleError(
            f"cfi {cfi:g} is impossible beside rmsea {rmsea:g}: with these loadings it can lie "
            f"between {least / 1e4:g} and {most / 1e4:g}"
            + ("" if refit else ", and refit=True (--refit) scales the loadings to go further")
        )
    log_gain = _root(lambda log_gain: reached(log_gain) - cfi, low, high)
    return scaled(log_gain), max(0.0, own(log_gain))


def _root(function: Callable[[float], float], one_end: float, other_end: float) -> float:
    from scipy.optimize import brentq

    return float(brentq(function, one_end, other_end, xtol=1e-11))


def _read_model(loadings: Any, factor_correlations: Any) -> tuple[Model, Labels]:
    table = finite_array("loadings", loadings)
    if table.ndim not in (1, 2) or not table.size:
        raise InputError("loadings need a row for each variable and a column for each factor")
    table = table.reshape(len(table), -1)
    dim, factors = whole_number("dim, for ModelError,", len(table), 1, MAX_MODEL_DIM), len(table.T)
    if factors >= dim or _freedom(dim, factors) <= 0:
        raise InputError(
            f"a model of {dim:,} variables (rows) and {factors:,} factors (columns) has no degrees "
            "of freedom, so it has no RMSEA; use more variables or fewer factors"
        )
    labels = axis_labels(loadings.index) if hasattr(loadings, "iloc") else None
    among = _among_factors(factor_correlations, loadings, factors)
    common = table @ among @ table.T
    uniques = 1 - common.diagonal()
    if full := np.array(variable_names(labels, dim))[uniques < LEAST_UNIQUE].tolist():
        raise InputError(
            f"the factors explain all the variance, or more, of variable {name_some(full)}; "
            "loadings must be standardised"
        )
    if np.linalg.matrix_rank(table) < factors:
        raise InputError("a factor's loadings are all 0, or follow from the others'; drop it")
    return Model(tidy(common), uniques, factors), labels


def _among_factors(correlations: Any, loadings: Any, factors: int) -> Array:
    if correlations is None:
        return np.eye(factors)
    with about("factor_correlations", notices=False):
        stack, own = valid_stack(correlations)
        wanted = axis_labels(loadings.columns) if is_frame(loadings) else None
        matrix = only_matrix("it", aligned(stack, own, wanted))
    if len(matrix) != factors or not clears(matrix, 1e-8):
        raise InputError(f"factor_correlations must be {factors} × {factors}, and not singular")
    return matrix
