"""Correlation estimators on series, one to a row: complete, or pair by pair on the shared rows."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import iadd

import numpy as np
from numpy.typing import NDArray

from corrgan.errors import InputError
from corrgan.matrix.entries import Array, diagonal, row_dots, seal, tidy
from corrgan.matrix.threads import BATCH_ENTRIES

SHRINKERS = ("ledoit-wolf", "oas")
ESTIMATORS = ("pearson", "spearman", *SHRINKERS)
# Values this close, relative to their size, differ by rounding alone.
ROUNDING = 1e-13

Places = NDArray[np.intp]
FEWEST_ROWS = 3


def constant(series: Array) -> NDArray[np.bool_]:
    """Which series never move, or have no values at all."""
    low, high = np.fmin.reduce(series, axis=-1), np.fmax.reduce(series, axis=-1)
    return ~(high / 2 - low / 2 > ROUNDING / 2 * np.fmax(np.abs(low), np.abs(high)))


def estimate(series: Array, estimator: str) -> Array:
    """One matrix for each `(dim, length)` table of series that are complete and not constant."""
    series = _doubled_ranks(series) if estimator == "spearman" else _near_one(series)
    return about_means(series, series.mean(axis=-1), estimator)[0]


def about_means(series: Array, means: Array, estimator: str) -> tuple[Array, Array]:
    """The matrices, and the norms of the centred series. The squares must stay in range."""
    matrices = reduce(iadd, (block @ block.mT for block in _centred_blocks(series, means)))
    norms = np.sqrt(diagonal(matrices))
    # Standardised first: shrinking a covariance would crush the variables on small scales.
    matrices /= norms[..., None] * norms[..., None, :]
    if estimator in SHRINKERS:
        matrices *= 1 - _shrinkage(matrices, series, means, norms, estimator)[..., None, None]
    return seal(matrices), norms


def _doubled_ranks(series: Array) -> Array:
    """Twice each mid-rank, less 1. A few series at a time stay in the cache."""
    rows = series.reshape(-1, series.shape[-1])
    ranks, step = np.empty(rows.shape), max(1, BATCH_ENTRIES // rows.shape[1])
    for part in (slice(start, start + step) for start in range(0, len(rows), step)):
        _, starts, stops = places_among_sorted(np.ascontiguousarray(rows[part]))
        np.add(starts, stops, out=ranks[part])
    return ranks.reshape(series.shape)


def places_among_sorted(rows: Array) -> tuple[Places, Places, Places]:
    """Each row's order, and where each value's run of ties starts and stops in it. NaN is last."""
    order, offsets = rows.argsort(axis=1), np.arange(0, rows.size, rows.shape[1])[:, None]
    flat_order = (order + offsets).ravel()
    ranked = rows.take(flat_order)
    rises = np.concatenate([[True], ranked[1:] != ranked[:-1], [True]])
    rises[offsets] = True
    runs = np.empty(rows.shape, np.intp)
    runs.ravel()[flat_order] = rises[:-1].cumsum() - 1
    edges = np.flatnonzero(rises)
    return order, edges.take(runs) - offsets, edges[1:].take(runs) - offsets


def _near_one(series: Array) -> Array:
    """Each series times a power of two, which keeps the squares in range and rounds nothing."""
    _, exponent = np.frexp(np.maximum(series.max(axis=-1), -series.min(axis=-1)))
    return series * np.ldexp(1.0, -np.maximum(exponent, -1000))[..., None]


def _centred_blocks(series: Array, means: Array) -> Iterator[Array]:
    """Stretches of time that stay in the cache, if that leaves them long enough for BLAS."""
    dim, length = series.shape[-2:]
    step = max(BATCH_ENTRIES // dim, 8 * dim)
    centres = means[..., None]
    if length > 4 * step:  # NumPy broadcasts slowly across a few variables
        centres = np.full_like(series[..., :step], centres)
    for start in range(0, length, step):
        block = series[..., start : start + step] - centres[..., : length - start]
        # Only a table that BLAS can read in place gives a product that is symmetric to the bit.
        yield block if block.mT.flags.c_contiguous else np.ascontiguousarray(block)


def _shrinkage(matrices: Array, series: Array, means: Array, norms: Array, estimator: str) -> Array:
    """The weight on the identity: Ledoit and Wolf (2004), or Chen et al. (2010) for large dim."""
    dim, length = series.shape[-2:]
    squares = row_dots(matrices, matrices).sum(axis=-1)
    if estimator == "oas":
        noise = (squares + dim**2) / (length + 1)
    else:
        weights, blocks = norms[..., None, :] ** -2, _centred_blocks(series, means)
        sizes = np.concatenate([weights @ np.square(each, out=each) for each in blocks], axis=-1)
        noise = row_dots(sizes, sizes)[..., 0] - squares / length
    return np.clip(noise / np.maximum(squares - dim, 1e-300), 0.0, 1.0)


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
