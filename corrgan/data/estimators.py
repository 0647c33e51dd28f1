"""Correlation estimators on complete series, one series to a row."""

from collections.abc import Iterator
from functools import reduce
from operator import iadd

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.batches import BATCH_ENTRIES
from corrgan.matrix.entries import Array, diagonal, row_dots, seal

SHRINKERS = ("ledoit-wolf", "oas")
ESTIMATORS = ("pearson", "spearman", *SHRINKERS)
# Values this close, relative to their size, differ by rounding alone.
ROUNDING = 1e-13

Places = NDArray[np.intp]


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
