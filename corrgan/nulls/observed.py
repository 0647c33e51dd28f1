"""What a test is given: series, or a matrix and the number of rows behind it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from corrgan.arguments import finite_number
from corrgan.data.correlation_matrix import correlation
from corrgan.errors import InputError, held_notices, notify
from corrgan.matrix.entries import Array, from_factor, unit_rows
from corrgan.matrix.inputs import Labelled, valid_matrix
from corrgan.matrix.labels import Labels, unless_counted
from corrgan.nulls.noise import Noise, RandomPhases, WhiteNoise
from corrgan.nulls.smoothness import chance_variance, independent_rows, transient_rows

LEAST_ROWS = 5
TINY = 1e-300
MAX_VALUES = 10**8


@dataclass(frozen=True)
class Observed:
    """A correlation matrix, and what is known of its noise.

    Attributes:
        used: Which of the given columns are its variables; constant ones are not.
        series: A centred row of length 1 for each variable, over the complete rows.
        times: The places of those rows.
    """

    matrix: Array
    labels: Labels
    used: Array
    window: int | None = None
    series: Array | None = None
    times: Any = None

    @classmethod
    def of(cls, data: Any, window: float | None) -> "Observed":
        if window is None and not _is_matrix(data):
            return cls.of_series(data)
        if not _is_matrix(data) and len(set(_shape(data))) != 1:
            raise InputError(
                f"window is for one correlation matrix, not for data of shape {_shape(data)}; "
                "series show their own length, so leave it out"
            )
        matrix, labels = valid_matrix("the data", data)
        rows = None if window is None else round(finite_number("window", window, 3, 1e12))
        return cls(matrix, labels, np.ones(len(matrix), bool), rows)

    @classmethod
    def of_series(cls, data: Any) -> "Observed":
        if len(shape := _shape(data)) != 2:
            raise InputError(
                f"expected one time-by-variable table, not this {type(data).__name__} of shape "
                f"{shape}; read a file with read_series, and take recordings one at a time"
            )
        if shape[0] * shape[1] > MAX_VALUES:
            raise InputError(f"the series may hold {MAX_VALUES:,} values; take fewer rows")
        with held_notices() as notices:
            matrix = correlation(data)
        for notice in notices:
            if "singular" not in str(notice):  # the null's draws are singular too
                notify(str(notice), notice.names)
        frame = pd.DataFrame(data)
        used = frame.columns.isin(pd.DataFrame(matrix).columns)
        values = frame.loc[:, used].astype("Float64").to_numpy(float, na_value=np.nan)
        times = np.flatnonzero(np.isfinite(values).all(axis=1))
        if len(times) < LEAST_ROWS:
            raise InputError(f"the series need {LEAST_ROWS} complete rows, and have {len(times)}")
        series = _standardised(values[times])
        if cut := transient_rows(series, times):
            notify(
                f"left out the first and last {cut:,} rows: both ends are louder than the rest, as "
                "a filter leaves them, and would pass for correlation"
            )
            times = times[cut:-cut]
            series = _standardised(values[times])
            matrix = from_factor(series)
        names = unless_counted([str(name) for name in frame.columns])
        labels = names and [name for name, kept in zip(names, used, strict=True) if kept]
        return cls(np.asarray(matrix), labels, used, None, series, times)

    def noise(self, unmixing: Array | None = None, gain: float = 1.0) -> Noise:
        """Independent series like the data after `unmixing`, with `gain` times their r²."""
        if self.series is None:
            if self.window is None:
                raise InputError(
                    "a matrix does not show how much noise it holds; give the series, or window: "
                    "the number of rows behind it, which for smooth series is effective_length"
                )
            return WhiteNoise(len(self.matrix), self.window)
        series = self.series if unmixing is None else unit_rows(unmixing @ self.series)
        return RandomPhases(series, gain * chance_variance(series, self.times))


def effective_length(series: Any) -> int:
    """How many independent rows would give the correlations of these series the same noise.

    For two unrelated series, the variance of r is the sum over all lags of the products of their
    autocorrelations, divided by their length (Bartlett 1935). This is the length at which white
    noise has that variance, on average over the pairs. `series` is a time-by-variable table, whose
    rows with a missing value count as gaps, or one series.

    >>> white = np.random.default_rng(0).standard_normal((500, 40))
    >>> effective_length(white), effective_length(white.repeat(2, axis=0))
    (497, 669)
    """
    if _is_matrix(series):
        raise InputError("a correlation matrix does not show its length; give the series")
    observed = Observed.of_series(pd.DataFrame(series) if len(_shape(series)) == 1 else series)
    assert observed.series is not None
    return max(3, round(independent_rows(observed.series, observed.times)))


def _standardised(table: Array) -> Array:
    series = table.T / np.abs(table).max(axis=0)[:, None].clip(TINY)
    series -= series.mean(axis=1, keepdims=True)
    if not series.any(axis=1).all():
        raise InputError("a series is constant but for its ends; remove it")
    return unit_rows(series)


def _shape(data: Any) -> tuple[int, ...]:
    try:
        return np.shape(data)
    except ValueError:
        raise InputError("the data's parts differ in length; give one table or matrix") from None


def _is_matrix(data: Any) -> bool:
    """Square series are neither symmetric nor 1 all along the diagonal."""
    if isinstance(data, Labelled):
        return True
    if len(shape := _shape(data)) != 2 or shape[0] != shape[1]:
        return False
    values = pd.DataFrame(data).apply(pd.to_numeric, errors="coerce").to_numpy(float)
    symmetric = np.allclose(values, values.T, atol=1e-3 * np.nanmax(np.abs(values), initial=0))
    return bool(symmetric or np.allclose(values.diagonal(), 1))
