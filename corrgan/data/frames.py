"""A table that a caller holds in memory, as a DataFrame of floats, oldest first."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from corrgan.arguments import MAX_DIM
from corrgan.errors import InputError, name_some, notify, notify_about
from corrgan.io.alignment import once_each
from corrgan.io.columns import plain
from corrgan.io.dates import LAST_SERIAL, dates_from_numbers, parse_dates
from corrgan.io.numerals import cell_kind
from corrgan.io.times import DATES, PERIODS, TIMES, advances, evident_dates
from corrgan.matrix.labels import distinct

_CONVERT = "for a DataFrame, convert the index with pandas.to_datetime"
_AXIS_NAMES = (*TIMES, "unnamed0")  # pandas' name for a saved index
_LONG_ENOUGH = 10  # that no series rises all the way by chance


def as_table(series: Any) -> pd.DataFrame:
    """A float64 DataFrame with NaN for what is missing. Unnamed columns keep their positions."""
    try:
        if hasattr(series, "toarray"):  # whether pandas refuses a sparse array varies by version
            raise TypeError
        frame = pd.DataFrame(series) if np.ndim(series) == 2 else None
    except ValueError as error:
        raise InputError("the rows differ in length; give a time-by-variable table") from error
    except TypeError as error:
        raise InputError(
            f"expected a DataFrame or a dense array, not this {type(series).__name__}"
        ) from error
    if frame is None or len(frame) < 2 or not 0 < frame.shape[1] <= MAX_DIM:
        raise InputError(
            f"expected a time-by-variable table with at least 2 rows and 1 to {MAX_DIM:,} "
            f"columns, not shape {np.shape(series)}"
        )
    distinct([str(label) for label in frame.columns])
    if (values := frame.to_numpy()).dtype == np.float64 and not np.isinf(values).any():
        return pd.DataFrame(values, frame.index, frame.columns, copy=False)
    if (frame.dtypes == np.object_).any():  # numbers become objects beside a pandas.NA
        frame = frame.mask(frame.isna()).infer_objects()
    if others := [str(label) for label, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]:
        raise InputError(
            f"columns must hold real numbers, unlike {name_some(others)}; "
            "drop them, or move them to the index"
        )
    return without_infinities(frame.astype(np.float64))


def is_many(series: Any) -> bool:
    """Whether it holds a table for each subject."""
    if isinstance(series, np.matrix):  # as from a sparse `todense()`; its rows are tables too
        return False
    try:
        return isinstance(series, Sequence | np.ndarray) and np.ndim(series[0]) == 2
    except IndexError:
        return False
    except ValueError:  # a first table with ragged rows, which is refused as such
        return True


def without_infinities(frame: pd.DataFrame) -> pd.DataFrame:
    infinite = np.isinf(frame.to_numpy())
    notify_about("took infinite values as missing in", frame.columns[infinite.any(axis=0)])
    return frame.mask(infinite) if infinite.any() else frame


def oldest_first(frame: pd.DataFrame) -> pd.DataFrame:
    """Sorted by its index, if that holds times. Dates in any spelling become a DatetimeIndex."""
    for label in frame.columns:
        if plain(label) in _AXIS_NAMES and _is_axis(pd.Index(frame[label].dropna())):
            raise InputError(f"the column {label} holds dates or times; move it to the index")
    index = frame.index
    if (times := _times(index.dropna()) if index.nlevels == 1 else None) is None:
        if _falls(index) if index.nlevels == 1 else not index.is_monotonic_increasing:
            raise InputError(
                "the index does not rise, so the rows may be newest first; if they are, use "
                "sort_index(), and if not, reset_index(drop=True)"
            )
        return frame
    if len(times) < len(index):
        raise InputError("some rows have no date or time; drop them")
    if not (isinstance(times, pd.DatetimeIndex) or times.is_unique):
        return frame  # other times may start anew with each trial
    if times.is_unique and not times.is_monotonic_increasing:
        notify("the rows were not oldest first, and have been sorted by their dates")
    return once_each(frame.set_axis(times))


def _is_axis(column: pd.Index) -> bool:
    """Its name alone proves nothing, since DAY is a ticker too."""
    if plain(column.name) in DATES and isinstance(_times(column), pd.DatetimeIndex):
        return True
    return len(column) >= _LONG_ENOUGH and advances(column.to_numpy(), 1, strictly=True)


def _falls(labels: pd.Index) -> bool:
    """Numbers, even as text, or labels such as 2024-W05."""
    with suppress(ValueError, TypeError):
        labels = pd.to_numeric(labels)
    return len(labels) > 1 and labels.is_monotonic_decreasing and labels.is_unique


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
            raise InputError(f"{error}; {_CONVERT}") from error
        return None


def _from_numbers(index: pd.Index) -> pd.Index | None:
    values, word = index.to_numpy(np.float64), plain(index.name)
    if word in DATES + PERIODS:
        try:
            if (dates := dates_from_numbers(values, None)) is not None:
                return dates
        except InputError as error:
            raise InputError(f"{error}; {_CONVERT}") from error
    elif (dates := evident_dates(values)) is not None:
        # A slice of row numbers passes for a spreadsheet's days, but does not skip weekends.
        numbered = 1e4 <= values.max() < LAST_SERIAL and (dates.day_of_week >= 5).any()
        if not numbered:
            return dates
    return index if word in TIMES else None
