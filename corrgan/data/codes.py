"""Error codes, such as -9999, where a value should be."""

import numpy as np
import pandas as pd

from corrgan.data.screen import Mask, Screen
from corrgan.errors import notify, notify_about
from corrgan.matrix.entries import Array

_NINES = [(10**digits - 1) / 10**places for places in range(3) for digits in range(2 + places, 12)]
_REPEATS = [digit * (10**length - 1) // 9 for digit in range(4, 9) for length in range(2, 7)]
_LIMITS = [2**15 - 1, 2**16 - 1, 2**31 - 1, 2**32 - 1]
# In single precision, as a file may have kept them.
_CODES = np.array(
    [*_NINES, *_LIMITS, *-np.array([*_NINES, *_REPEATS, *_LIMITS, 2**15, 2**31])], np.float32
)
_HUGE = 1e19
_FEWEST_VALUES = 5


def without_error_codes(screen: Screen) -> pd.DataFrame:
    """A code is known by its spelling or by filling a row, and lies far from the other values.

    Size alone proves little: a gene may be expressed 10,000 times more in a few samples.
    """
    spans = np.nan_to_num(screen.high - screen.low)
    typical = np.quantile(spans[spans > 0], 0.5, method="lower") if spans.any() else 0.0
    fillers = _row_fillers(screen.series)
    ends = np.c_[screen.low, screen.high]
    wide = spans > 100 * typical
    largest, lone = np.fmax.reduce(screen.high), []
    for j in np.flatnonzero(wide | (_spelled(ends) | np.isin(ends, fillers)).any(axis=1)):
        values = screen.series[j]
        # In a table of larger counts, 99 is one like any other.
        spelled = _spelled(values) & ((values != 99) | (largest <= 99))
        suspect = spelled | np.isin(values, fillers)
        rest = values[~suspect & ~np.isnan(values)]
        if len(rest) < _FEWEST_VALUES:
            continue
        low, high = rest.min(), rest.max()
        beyond = np.fmax(low - values, values - high)
        # A silent neuron's one event may be any number, but not a negative or a huge one.
        far = (beyond > 10 * (high - low)) & ((low < high) | (beyond > _HUGE))
        negative = (values < min(low, 0)) & ((low >= 0) | (beyond > 2 * (high - low)))
        faulty = (suspect & far) | (spelled & negative)
        if wide[j]:
            excess = _excess(np.where(faulty, np.nan, values), typical)
            faulty |= excess > 10**4
            if np.count_nonzero((excess > 1) & ~faulty) == 1:
                lone.append(f"{screen.labels[j]} ({screen.when((excess > 1) & ~faulty)})")
        screen.drop_rows(j, faulty, "corrupt values")
    notify_about("kept a lone extreme value, which outweighs all the others, in", lone)
    return screen.reported()


def without_censored_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Scrubbing may leave rows of zeros, which would correlate all signals far above zero."""
    values = frame.to_numpy()
    censored = ~(np.abs(values[:, 0]) > 0)
    rows = values[censored]
    censored[censored] = (rows == 0).any(axis=1) & ~(np.abs(rows) > 0).any(axis=1)
    if values.shape[1] < 3 or not _FEWEST_VALUES <= (~censored).sum() < len(values):
        return frame
    rest = frame[~censored]
    if (rest.min() > 2 * rest.std()).mean() <= 0.5:  # as in counts or claims, zero is a value too
        return frame
    notify(f"left out {censored.sum():,} of {len(values):,} rows of zeros, as censored samples")
    return frame.mask(np.broadcast_to(censored[:, None], values.shape))


def _spelled(values: Array) -> Mask:
    return (np.abs(values) > _HUGE) | np.isin(values.clip(-_HUGE, _HUGE).astype(np.float32), _CODES)


def _row_fillers(series: Array) -> Array:
    """The values that fill a few rows across three or more columns, as a lost sample does."""
    if len(series) < 3:
        return np.empty(0)
    rows = series[:, (series[0] == series[1]) & (series[1] == series[2])]
    values, counts = np.unique(rows[0, ~(abs(rows - rows[0]) > 0).any(axis=0)], return_counts=True)
    return values[counts <= max(1, 0.1 * series.shape[1])]


def _excess(values: Array, typical: float) -> Array:
    """Above 1 for a value far beyond both its own column and the span of a typical one."""
    low, middle, high = np.nanquantile(values, [0.05, 0.5, 0.95], method="nearest")
    if not low < middle < high:  # a sparse signal, whose rare events are its data
        return np.zeros(len(values))
    return np.abs(values - middle) / max(100 * typical, 300 * (high - low))
