"""Correlation estimators on complete series, one series to a row."""

import numpy as np
from numpy.typing import NDArray

from corrgan.matrix.entries import Array, tidy, unit_rows

ESTIMATORS = ("pearson", "spearman", "ledoit-wolf", "oas")
# Values this close, relative to their size, differ by rounding alone.
ROUNDING = 1e-13

Places = NDArray[np.intp]


def constant(series: Array) -> NDArray[np.bool_]:
    """Which series never move, or have no values at all."""
    low, high = np.fmin.reduce(series, axis=-1), np.fmax.reduce(series, axis=-1)
    return ~(high / 2 - low / 2 > ROUNDING / 2 * np.fmax(np.abs(low), np.abs(high)))


def estimate(series: Array, estimator: str) -> Array:
    """One matrix for each `(dim, length)` table of series that are complete and not constant."""
    if estimator == "spearman":
        series = np.add(*places_among_sorted(series)[1:], dtype=np.float64)
    # Standardised first: shrinking a covariance would crush the variables on small scales.
    unit = _standardised(series)
    matrices = unit @ unit.swapaxes(-1, -2)
    if estimator in ("ledoit-wolf", "oas"):
        matrices *= 1 - _shrinkage(unit, matrices, estimator)[..., None, None]
    return tidy(matrices)


def places_among_sorted(series: Array) -> tuple[Places, Places, Places]:
    """Each series' order, and where each value's run of ties starts and stops in it. NaN is last.

    Start plus stop is twice the mid-rank, less 1.
    """
    order = series.argsort(axis=-1)
    length, ranked = series.shape[-1], np.take_along_axis(series, order, axis=-1)
    rises = np.ones(series.shape, bool)
    rises[..., 1:] = ranked[..., 1:] != ranked[..., :-1]
    run = np.empty(series.shape, np.intp)
    np.put_along_axis(run, order, rises.cumsum().reshape(series.shape) - 1, axis=-1)
    firsts = np.flatnonzero(rises)
    starts = firsts % length
    return order, starts.take(run), (starts + np.diff(firsts, append=rises.size)).take(run)


def _standardised(series: Array) -> Array:
    """Each series centred and scaled to length 1."""
    # A power of two keeps the squares in range, and rounds nothing.
    _, exponent = np.frexp(np.maximum(series.max(axis=-1), -series.min(axis=-1)))
    unit = series * np.ldexp(1.0, -np.maximum(exponent, -1000))[..., None]
    unit -= unit.mean(axis=-1, keepdims=True)
    return unit_rows(unit, out=unit)


def _shrinkage(unit: Array, matrices: Array, estimator: str) -> Array:
    """The weight on the identity: Ledoit and Wolf (2004), or Chen et al. (2010) for large dim."""
    dim, length = unit.shape[-2:]
    squares = np.einsum("...ij,...ij->...", matrices, matrices)
    if estimator == "oas":
        noise = (squares + dim**2) / (length + 1)
    else:
        noise = (np.einsum("...it,...it->...t", unit, unit) ** 2).sum(axis=-1) - squares / length
    return np.clip(noise / np.maximum(squares - dim, 1e-300), 0.0, 1.0)
