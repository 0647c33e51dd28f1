"""Measures of correlation that follow the share of line in a noisy line."""

from typing import TYPE_CHECKING, Any

import numpy as np

from corrgan.arguments import Seed, finite_number, one_of, random_stream, require_room, whole_number
from corrgan.errors import InputError, notify
from corrgan.linear.accumulator import Accumulator
from corrgan.matrix.entries import Array

if TYPE_CHECKING:
    import pandas as pd

MEASURES = ("correlation", "share")


def linear_correlation(x: Any, y: Any) -> float:
    """sqrt(1 - sqrt(1 - r²)), from 0 to 1: it leaves 1 far sooner than Pearson's r does."""
    return _fitted(x, y).linear_correlation


def linear_share(x: Any, y: Any) -> float:
    """`|r| / (|r| + sqrt(1 - r²))`: the line's share of the amplitudes of line and noise.

    >>> round(linear_share(*noisy_line(100_000, line=4, noise=1, rng=0)), 2)
    0.8
    """
    return _fitted(x, y).linear_share


def linear_table(series: Any, measure: str = "correlation") -> "Array | pd.DataFrame":
    """The linear "correlation" or "share" of every pair of columns, on the rows that both have.

    The table has no signs and need not be positive semi-definite: it is no correlation matrix.
    """
    from corrgan.data.correlation_matrix import pair_by_pair

    one_of("measure", measure, MEASURES)
    return from_pearson(pair_by_pair(series), measure)


def from_pearson(pearson: Any, measure: str) -> Any:
    size = abs(pearson)
    residual = np.sqrt(1 - size**2)
    return size / (size + residual if measure == "share" else np.sqrt(1 + residual))


def noisy_line(
    size: int, line: float = 1.0, noise: float = 1.0, *, rng: Seed = None
) -> tuple[Array, Array]:
    """The test signal: x on a ramp from 0 to 1, and y = line·x + noise·U(-½, ½)."""
    require_room((2, whole_number("size", size, 2)), "ask for fewer points")
    x = np.linspace(0.0, 1.0, size)
    scatter = finite_number("noise", noise, 0, 1e150) * random_stream(rng).uniform(-0.5, 0.5, size)
    return x, finite_number("line", line, -1e150, 1e150) * x + scatter


def random_ratio(line: float, noise: float) -> float:
    """The share of noise in `noisy_line`. A good measure of correlation is 1 minus this."""
    total = abs(finite_number("line", line)) + finite_number("noise", noise, 0)
    if not total:
        raise InputError("line and noise cannot both be 0")
    return noise / total


def _fitted(x: Any, y: Any) -> Accumulator:
    fit = Accumulator().update(x, y)
    if fit.skipped:
        notify(f"left out {fit.skipped:,} pairs with a missing value")
    return fit
