"""The time axis of a DataFrame that a caller holds in memory."""

from contextlib import suppress

import numpy as np
import pandas as pd

from corrgan.errors import InputError
from corrgan.io.alignment import once_each
from corrgan.io.columns import plain
from corrgan.io.dates import LAST_SERIAL, dates_from_numbers, parse_dates
from corrgan.io.numerals import cell_kind
from corrgan.io.times import DATES, PERIODS, TIMES, advances, evident_dates

_CONVERT = "convert the index with pandas.to_datetime"
_AXIS_NAMES = (*TIMES, "unnamed0")  # pandas' name for a saved index
_LONG_ENOUGH = 10  # that no series rises all the way by chance


def oldest_first(frame: pd.DataFrame) -> pd.DataFrame:
    """Sorted by its index, if that holds times. Dates in any spelling become a DatetimeIndex."""
    for label in frame.columns:
        if plain(label) in _AXIS_NAMES and _is_axis(pd.Index(frame[label].dropna())):
            raise InputError(f"the column {label} holds dates or times; move it to the index")
    index = frame.index
    if (times := _times(index.dropna()) if index.nlevels == 1 else None) is None:
        if _falls(index):
            raise InputError(
                "the index falls, so the rows may be newest first; if they are, use sort_index(), "
                "and if not, reset_index(drop=True)"
            )
        return frame
    if len(times) < len(index):
        raise InputError("some rows have no date or time; drop them")
    # Other times may start anew with each trial.
    return once_each(frame.set_axis(times)) if _are_dates(times) or times.is_unique else frame


def _is_axis(column: pd.Index) -> bool:
    """Its name alone proves nothing, since DAY is a ticker too."""
    if plain(column.name) in DATES and _are_dates(_times(column)):
        return True
    return len(column) >= _LONG_ENOUGH and advances(column.to_numpy(), 1, strictly=True)


def _falls(labels: pd.Index) -> bool:
    """Numbers, even as text, or labels such as 2024-W05 or (2024, 1)."""
    with suppress(ValueError, TypeError):
        labels = pd.to_numeric(labels)
    return len(labels) > 1 and labels.is_monotonic_decreasing and labels.is_unique


def _are_dates(times: pd.Index | None) -> bool:
    return isinstance(times, pd.DatetimeIndex)


def _times(index: pd.Index) -> pd.Index | None:
    """None for labels, such as row numbers or the names of samples."""
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp()
    if index.dtype.kind == "M":  # Arrow's types of dates too
        return pd.DatetimeIndex(index)
    if index.dtype.kind == "m":
        return index
    if index.empty:
        return None
    if index.dtype.kind in "iuf":
        return _from_numbers(index)
    text = index.astype(object).map(str)
    if text.str.fullmatch("[0-9]+").all():
        return _from_numbers(text.astype(np.float64))
    try:
        return parse_dates(pd.Series(text), None)
    except InputError as error:
        if 2 * sum(cell_kind(cell) == "date" for cell in text[:9]) > len(text[:9]):
            raise InputError(f"{error}; for a DataFrame, {_CONVERT}") from error
        return None


def _from_numbers(index: pd.Index) -> pd.Index | None:
    values, word = index.to_numpy(np.float64), plain(index.name)
    if word in DATES + PERIODS:
        try:
            if (dates := dates_from_numbers(values, None)) is not None:
                return dates
        except InputError as error:
            raise InputError(f"{error}; for a DataFrame, {_CONVERT}") from error
    elif (dates := evident_dates(values)) is not None:
        # A slice of row numbers passes for a spreadsheet's days, but does not skip weekends.
        numbered = 1e4 <= values.max() < LAST_SERIAL and (dates.day_of_week >= 5).any()
        if not numbered:
            return dates
    return index if word in TIMES else None
