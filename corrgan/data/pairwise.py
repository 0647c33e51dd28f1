"""Each pair's correlation on the rows that both have. The entries may contradict each other."""

from collections.abc import Sequence

import numpy as np

from corrgan.data.estimators import places_among_sorted
from corrgan.errors import InputError
from corrgan.matrix.entries import Array, row_dots, tidy

FEWEST_ROWS = 3


class PairSums:
    """What Pearson's r needs, summed over blocks of series, one to a row, with NaN for gaps."""

    def __init__(self, dim: int) -> None:
        self.counts, self._sums, self._squares, self._products = np.zeros((4, dim, dim))
        self._origin, self._scale = np.full((2, dim, 1), np.nan)

    @np.errstate(all="ignore")
    def update(self, series: Array) -> "PairSums":
        present = ~np.isnan(series)
        # A series' first values set its units, so that offsets and scales cost no digits.
        new = np.isnan(self._scale[:, 0]) & present.any(axis=1)
        largest = np.fmax.reduce(np.abs(series[new]), axis=1, keepdims=True, initial=0)
        self._scale[new] = np.ldexp(1.0, np.frexp(largest)[1] - 1)
        self._origin[new] = np.nanmean(series[new] / self._scale[new], axis=1, keepdims=True)
        centred = np.where(present, series / self._scale - self._origin, 0.0)
        shared = (present[:1] if present.all() else present).astype(np.float64)
        self.counts += shared @ shared.T
        self._sums += centred @ shared.T
        self._squares += centred**2 @ shared.T
        self._products += centred @ centred.T
        return self

    @np.errstate(all="ignore")
    def pearson(self, names: Sequence[object]) -> Array:
        spread = self._squares - self._sums**2 / self.counts
        spread[(self.counts < FEWEST_ROWS) | (spread <= 1e-12 * self._squares)] = np.nan
        products = self._products - self._sums * self._sums.T / self.counts
        return _known(products / np.sqrt(spread * spread.T), names)


@np.errstate(all="ignore")
def pairwise_spearman(series: Array, names: Sequence[object]) -> Array:
    """One sort serves every pair: a rank counts the lesser values in the rows that are shared."""
    order, first, last = places_among_sorted(series)
    present = ~np.isnan(series)
    whole = present.all(axis=1)
    matrix = np.empty((len(series), len(series)))
    ranks = (first + last)[whole] - float(series.shape[1])
    norms = np.sqrt(row_dots(ranks, ranks))
    matrix[np.ix_(whole, whole)] = ranks @ ranks.T / np.outer(norms, norms)
    for i in np.flatnonzero(~whole):
        others = np.flatnonzero(whole | (np.arange(len(series)) > i))
        shared = present[others] & present[i]
        counts = shared.sum(axis=1, keepdims=True)
        before = _counted(shared.take(order[i], axis=1))
        own = (before.take(first[i], axis=1) + before.take(last[i], axis=1) - counts) * shared
        before = _counted(present[i].take(order[others]))
        starts = before.shape[1] * np.arange(len(others))[:, None]
        theirs = before.take(starts + first[others]) + before.take(starts + last[others])
        theirs = (theirs - counts) * shared
        found = row_dots(own, theirs) / np.sqrt(row_dots(own, own) * row_dots(theirs, theirs))
        matrix[i, others] = matrix[others, i] = np.where(counts[:, 0] < FEWEST_ROWS, np.nan, found)
    return _known(matrix, names)


def _counted(marks: np.ndarray) -> Array:
    """How many marks come before each place, and before the end."""
    counts = np.zeros((len(marks), marks.shape[1] + 1), np.int32)
    np.cumsum(marks, axis=1, out=counts[:, 1:])
    return counts.astype(np.float64)


def _known(matrix: Array, names: Sequence[object]) -> Array:
    matrix = tidy(matrix)
    if np.isnan(matrix).any():
        a, b = (names[k] for k in np.argwhere(np.isnan(matrix))[0])
        raise InputError(
            f"{a} and {b} share fewer than {FEWEST_ROWS} rows in which both vary; leave one out"
        )
    return matrix
