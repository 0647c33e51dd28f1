"""How much noise smooth series give their correlations.

`series` has a centred row of length 1 for each variable, and `times` the places of its columns.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, special

from corrgan.matrix.entries import Array, unit_rows

Times = NDArray[np.intp]

DOUBTFUL = 0.1  # the relative error in the mean r² at which half of the unsteady part counts
FLAT = 1e-6
FALSE_ALARM = 4e-3  # for each width that is tried
LOUD = 0.8  # the quantile of the other stretches that each end must pass
REACH = 10  # of a transient, in the rows that smoothness adds to each independent one
RINGING = 3  # a transient lasts about this many times as long as it is loud


def independent_rows(series: Array, times: Times) -> float:
    """Correlated series share their chance features, which would pass for smoothness."""
    variance = chance_variance(series, times)
    return 1 + (1 + 2 * _true_squares(series, variance)) / variance


def chance_variance(series: Array, times: Times) -> float:
    """The variance of r between independent series that vary in time as these do.

    It is the sum, over every two times, of the product of two series' covariances between them.
    Bartlett's formula takes those to depend on the lag alone. Detrending, filtering and shared
    spells of loudness add a few percent, which among a hundred series would pass for a finding.
    That part is counted as far as it can be told from noise and from true correlation.
    """
    filled = np.zeros((len(series) + 1, times[-1] - times[0] + 1))
    filled[:-1, times - times[0]], filled[-1, times - times[0]] = series, 1
    level, bend = _by_lag(filled)
    steady = max(level.sum(), level[0] / 2)  # a few rows may give less than 0
    # The covariances may bend in time, and the variance may take any course.
    unsteady = bend[1:].sum() + pair_products(series**2).sum() - level[0]
    doubt = 2 / len(series) + _true_squares(series, steady + unsteady) / steady
    return float(max(steady + unsteady / (1 + (doubt / DOUBTFUL) ** 2), level[0] / 2))


def _by_lag(filled: Array) -> tuple[Array, Array]:
    """What each lag adds through its covariance's mean, and through a parabola in time.

    The last row is 1 where the series have values.
    """
    ramp = np.linspace(-1, 1, filled.shape[1])
    sums, ramped = _lagged_sums(filled), _lagged_sums(filled * ramp)
    counts = np.where(sums[-1] > 0.5, sums[-1], np.inf)
    means = ramped[-1] / counts
    spreads = _lagged_sums(filled[-1] * ramp**2) - means * ramped[-1]
    level = pair_products(sums[:-1]) / counts
    bend = pair_products((ramped - means * sums)[:-1]) / np.where(spreads > FLAT, spreads, np.inf)
    level[1:] *= 2  # for the negative lags
    bend[1:] *= 2
    return level, bend


def _lagged_sums(rows: Array) -> Array:
    size = fft.next_fast_len(2 * rows.shape[-1], real=True)
    return fft.irfft(np.abs(fft.rfft(rows, size)) ** 2, size)[..., : rows.shape[-1]]


def pair_products(rows: Array) -> Array:
    """For each column, the mean product of two different rows."""
    return _mean_of_pairs(rows.sum(axis=0) ** 2, np.square(rows).sum(axis=0), len(rows))


def transient_rows(series: Array, times: Times) -> int:
    """How many rows at each end hold a filter's transient; 0 if they are no louder than chance.

    Filtering forwards and backwards leaves one at both ends of every series. Having the same shape
    in all of them, it passes for two strong factors.
    """
    dim, length = series.shape
    inside = slice(length // 8, length - length // 8)
    middle = unit_rows(series[:, inside])
    variance = chance_variance(middle, times[inside])
    smoothness = middle.shape[1] * variance
    variables = dim / (1 + (dim - 1) * _true_squares(middle, variance))
    energy = np.append(0, np.square(series).sum(axis=0).cumsum())

    def chance(width: int) -> float:
        stretches = energy[width:] - energy[:-width]
        ends, inner = stretches[[0, -1]], stretches[width:-width]
        if ends.min() <= np.quantile(inner, LOUD):
            return 1.0
        freedoms = variables * np.array([2 * max(width / smoothness, 1), 1 / variance])
        return special.fdtrc(*freedoms, ends.mean() / inner.mean())

    widest = int(min(length / 8, REACH * max(smoothness - 1, 0)))
    chances = {2**power: chance(2**power) for power in range(1, widest.bit_length())}
    width = min(chances, key=chances.__getitem__, default=0)
    return min(RINGING * width, length // 3) if width and chances[width] < FALSE_ALARM else 0


def _true_squares(series: Array, variance: float) -> float:
    """The mean square of the correlations, less what chance gives it."""
    dim, length = series.shape
    products = series @ series.T if dim < length else series.T @ series
    return max(_mean_of_pairs(np.square(products).sum(), dim, dim) - variance, 0)


def _mean_of_pairs(total: Any, own: Any, dim: int) -> Any:
    """A single series stands for a pair of twins."""
    return (total - own) / (dim * (dim - 1)) if dim > 1 else own
