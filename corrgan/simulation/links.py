"""How the correlation r of two variables depends on that of the normals behind them, ρ.

Each method takes arrays with an element for each pair of variables, `first` and `second`.
"""

import math
from collections.abc import Iterator
from functools import cache
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfc, ndtr

from corrgan.errors import InputError, name_some, notify
from corrgan.matrix.entries import Array
from corrgan.matrix.threads import BATCH_ENTRIES
from corrgan.simulation.laws import CELL, Law

Index = NDArray[np.intp]

ACCURACY = 1e-4
TERMS = [2**power for power in range(2, 13)]
# Samples do not show the r of a law that has this share of its variance beyond this normal.
UNSEEN_TAIL = {"normal": 6.0, "share": 0.05}  # at any size
SLOW_TAIL = {"normal": 4.75, "share": 0.03}  # in a million rows


class NormalLink:
    """For Gaussian series: r = ρ, or Spearman's r = 6 / π · asin(ρ / 2)."""

    def __init__(self, measure: str) -> None:
        self._ranks = measure == "spearman"

    def forward(self, first: Index, second: Index, rho: Array) -> tuple[Array, Array]:
        """r, and its slope."""
        if self._ranks:
            return 6 / np.pi * np.arcsin(rho / 2), 6 / np.pi / np.sqrt(4 - rho**2)
        return rho, np.ones_like(rho)

    def inverse(self, first: Index, second: Index, target: Array) -> Array:
        """The ρ that comes nearest to the target."""
        return 2 * np.sin(np.pi / 6 * target) if self._ranks else target


class HermiteLink:
    """r = Σ aₖ bₖ ρᵏ, for the Hermite coefficients of two standardised laws (Mehler's formula).

    The terms left out add up to at most |ρ|ᵏ times the variance that they hold, so each pair gets
    as many as it needs.
    """

    def __init__(self, laws: list[Law], measure: str, names: list[str]) -> None:
        # Variables that share a law are of one kind, whose coefficients are found once.
        kinds = {law: kind for kind, law in enumerate(dict.fromkeys(laws))}
        self._kind = np.array([kinds[law] for law in laws])
        self._scores = [_scores(law, measure) for law in kinds]
        if heavy := self._heavy(names, **UNSEEN_TAIL):
            raise InputError(
                f"the tails of {heavy} are too heavy for Pearson's correlation, which needs a "
                "variance that samples can show; set the measure to spearman"
            )
        if heavy := self._heavy(names, **SLOW_TAIL):
            notify(
                f"the tails of {heavy} are so heavy that even a million rows may be far from the "
                "Pearson correlations of their law; the measure spearman is steady"
            )
        self._thresholds = np.concatenate([scores.thresholds for scores in self._scores])
        self._jumps = np.concatenate([np.diff(scores.values) for scores in self._scores])
        self._starts = np.cumsum([0, *(len(scores.thresholds) for scores in self._scores[:-1])])
        self._more, self._known = self._coefficients(), np.empty((len(kinds), 0))
        self._shares = ndtr(self._thresholds)
        self._table, self._left = cache(self._first_terms), cache(self._spread_after)
        self._ends = cache(self._extremes)

    def forward(self, first: Index, second: Index, rho: Array) -> tuple[Array, Array]:
        """r, and its slope."""
        first, second = self._kind[first], self._kind[second]
        result, pending = np.empty((2, len(rho))), np.arange(len(rho))
        fading = rho**2
        for terms in TERMS:
            table, left = self._table(terms), self._left(terms)
            fading *= fading  # the terms double each time
            enough = fading * left[first[pending]] * left[second[pending]] < ACCURACY / 3
            now, pending, fading = pending[enough], pending[~enough], fading[~enough]
            result[:, now] = _series(table, first[now], second[now], rho[now])
            if not len(pending):
                break
        else:
            result[:, pending] = self._near_ends(first[pending], second[pending], rho[pending])
        return result[0], result[1]

    def inverse(self, first: Index, second: Index, target: Array) -> Array:
        """The ρ that comes nearest to the target: Newton's method, kept within a bracket."""
        table = self._table(TERMS[0])[self._kind]
        rho = (target / (table[first, 0] * table[second, 0])).clip(-0.9, 0.9)
        low, high = -np.ones_like(rho), np.ones_like(rho)
        whole = np.abs(target) > 1 - 1e-9
        rho[whole], pending = np.sign(target[whole]), np.flatnonzero(~whole)
        for step in range(60):
            if step == 4:  # what is left may be out of reach, and the ends are dear to approach
                sign = np.sign(target[pending])
                end = self._end(self._kind[first[pending]], self._kind[second[pending]], sign)
                past = np.abs(target[pending]) > np.abs(end) + ACCURACY / 2
                rho[pending[past]], pending = sign[past], pending[~past]
            now = rho[pending]
            value, slope = self.forward(first[pending], second[pending], now)
            miss = value - target[pending]
            low[pending[miss < 0]], high[pending[miss > 0]] = now[miss < 0], now[miss > 0]
            newton, met = now - miss / slope.clip(1e-12), np.abs(miss) < ACCURACY
            inside = (low[pending] < newton) & (newton < high[pending])
            halved = np.where(met, now, (low[pending] + high[pending]) / 2)
            rho[pending] = np.where(inside & (~met | (np.abs(newton - now) < 0.01)), newton, halved)
            if not len(pending := pending[~met]):
                break
        return rho

    def _heavy(self, names: list[str], normal: float, share: float) -> str:
        heavy = np.array([_far_share(scores, normal) > share for scores in self._scores])
        return name_some([names[k] for k in np.flatnonzero(heavy[self._kind])])

    def _coefficients(self) -> Iterator[Array]:
        """A step at t has the coefficients φ(t) Heₖ₋₁(t) / √k!."""
        points, place = np.unique(self._thresholds, return_inverse=True)
        before, now = np.zeros_like(points), np.exp(-(points**2) / 2) / math.sqrt(2 * math.pi)
        for k in count(1):
            yield np.add.reduceat(self._jumps * now[place], self._starts) / math.sqrt(k)
            before, now = now, (points * now - math.sqrt(k - 1) * before) / math.sqrt(k)

    def _first_terms(self, terms: int) -> Array:
        if (lacking := terms - self._known.shape[1]) > 0:
            self._known = np.column_stack([self._known, *islice(self._more, lacking)])
        return np.ascontiguousarray(self._known[:, :terms])

    def _spread_after(self, terms: int) -> Array:
        """The root of each law's variance that lies in later terms."""
        return np.sqrt((1 - np.vecdot(self._table(terms), self._table(terms))).clip(0))

    def _extremes(self, kind: int) -> Array:
        """One law's r with each law, when they move against each other and together."""
        scores = self._scores[kind]
        shares = np.concatenate([[0], ndtr(scores.thresholds), [1]])
        integral = np.append(0, np.cumsum(scores.values * scores.masses))
        sides = [np.interp(at, shares, integral) for at in (1 - self._shares, self._shares)]
        return np.add.reduceat(self._jumps * sides, self._starts, axis=1) * [[1], [-1]]

    def _end(self, first: Index, second: Index, sign: Array) -> Array:
        """r at ρ = `sign`, for pairs of kinds."""
        kinds, place = np.unique(first, return_inverse=True)
        rows = np.reshape([self._ends(kind) for kind in kinds], (-1, 2, len(self._scores)))
        return rows[place, (sign > 0).astype(np.intp), second]

    def _near_ends(self, first: Index, second: Index, rho: Array) -> Array:
        """The terms of two steps fall only as k^(-3/2), but at ρ = ±1 their sum is known."""
        sign, terms = np.sign(rho), TERMS[-1]
        result = np.array([self._end(first, second, sign), np.ones_like(rho)])
        inner = np.abs(rho) < 1
        table, first, second = self._table(terms), first[inner], second[inner]
        rest = result[0, inner] - _series(table, first, second, sign[inner])[0]
        root = np.sqrt(-terms * np.log(np.abs(rho[inner])))
        tail = math.sqrt(math.pi) * erfc(root)
        fading = np.exp(-(root**2)) - root * tail, terms * tail / (2 * root * rho[inner])
        result[:, inner] = _series(table, first, second, rho[inner]) + rest * fading
        return result


def _series(table: Array, first: Index, second: Index, rho: Array) -> Array:
    """Σ aₖ bₖ ρᵏ and its slope, for the coefficients in those rows of the table."""
    terms, result = table.shape[1], np.empty((2, len(rho)))
    step, weights = BATCH_ENTRIES // terms, np.array([np.ones(terms), np.arange(1, terms + 1)])
    for part in (slice(start, start + step) for start in range(0, len(rho), step)):
        powers = np.empty((terms, len(rho[part])))
        powers[0] = 1
        for known in (2**power for power in range(terms.bit_length() - 1)):
            np.multiply(powers[:known], powers[known - 1] * rho[part], powers[known : 2 * known])
        products = table.take(first[part], axis=0) * table.take(second[part], axis=0)
        result[:, part] = weights @ (products.T * powers)
    result[0] *= rho
    return result


def _scores(law: Law, measure: str) -> Law:
    """What is correlated, standardised: values or mid-ranks. Steps within one cell are merged."""
    masses, values = law.masses, law.values / np.abs(law.values).max()
    if measure == "spearman":
        values = masses.cumsum() - masses / 2
    values = (values - values[masses.argmax()]) / (values[-1] - values[0])
    crosses = np.diff(np.floor(law.thresholds / CELL), prepend=-np.inf, append=np.inf) > 0
    kept = np.flatnonzero(crosses[:-1] | crosses[1:])
    starts = np.append(0, kept + 1)
    merged = np.add.reduceat(masses, starts)
    values = np.add.reduceat(masses * values, starts) / merged.clip(1e-300)
    values -= merged @ values
    return Law(values / np.sqrt(merged @ values**2), law.thresholds[kept])


def _far_share(scores: Law, normal: float) -> float:
    far = np.append(scores.thresholds < -normal, False)
    far[1:] |= scores.thresholds > normal
    return float((scores.masses * scores.values**2)[far].sum())
