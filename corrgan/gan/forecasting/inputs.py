"""A user's table as a history: returns, oldest first, with enough of each asset."""

from typing import Any

import numpy as np
import pandas as pd

from corrgan.datasets.panels import FEWEST_ROWS, FEWEST_VALUES, RECENT_ROWS
from corrgan.errors import InputError, notify, notify_about
from corrgan.estimation.correlation_matrix import as_table
from corrgan.matrix.entries import Array, row_dots
from corrgan.matrix.labels import name_some

MAX_ASSETS = 5000
ERROR_CODE = 1000  # times an asset's median move; a coin that lost 99.9% in a day reached 200


def checked_history(returns: Any) -> pd.DataFrame:
    frame = _oldest_first(as_table(returns))
    rows, assets = frame.shape
    if not 2 <= assets <= MAX_ASSETS:
        raise InputError(
            f"a forecast takes 2 to {MAX_ASSETS:,} assets, one in each column, not {assets:,}"
        )
    if rows < FEWEST_ROWS:
        raise InputError(
            f"a history of {rows} rows is too short for a forecast; give at least {FEWEST_ROWS}, "
            "with a row for each date and a column for each asset"
        )
    series = frame.to_numpy().T
    stale = ~(np.abs(series[:, -RECENT_ROWS:]) > 0).any(axis=1)
    if gaps := np.isnan(series).any():  # gaps go to the front, so that neighbouring values meet
        series = np.take_along_axis(series, np.argsort(~np.isnan(series), kind="stable"), axis=1)
    steps = _without_gaps(np.diff(series))
    _refuse(
        frame,
        np.count_nonzero(steps, axis=1) < FEWEST_VALUES - 1,
        f"have too short a history, of under {FEWEST_VALUES} returns that differ; leave them out",
    )
    unit = np.abs(steps).max(axis=1, keepdims=True)
    means = (np.nanmean if gaps else np.mean)(series, axis=1, keepdims=True)
    steps, moves = steps / unit, _without_gaps(series - means) / unit
    variation = row_dots(moves, moves)
    _refuse(
        frame,
        row_dots(steps, steps) < 0.6 * variation,  # returns give 2, and a random walk nearly 0
        "look like prices, not returns: each value lies near the last; give their returns, "
        "such as read_series(path, kind='prices') or numpy.log(prices).diff()",
    )
    lopsided = np.flatnonzero(np.abs(moves).sum(axis=1) ** 2 < 0.3 * rows * variation)
    _refuse(
        frame,
        [column for column in lopsided if _holds_a_code(series[column])],
        "hold a value that cannot be a return, such as -9999; set it to NaN, or let read_series "
        "clean the file",
    )
    if stale.any():
        idle = f"forecast from earlier rows, having not moved in the last {RECENT_ROWS}"
        notify_about(idle, frame.columns[stale])
    return frame


def _oldest_first(frame: pd.DataFrame) -> pd.DataFrame:
    dates = frame.index
    if not isinstance(dates, pd.DatetimeIndex | pd.PeriodIndex):
        dates = _dates_in(dates)
    if dates is None or (dates.is_monotonic_increasing and dates.is_unique):
        return frame
    if dates.hasnans or not dates.is_unique:
        raise InputError("some rows have no date or the same date; keep one row for each date")
    notify("the rows were not oldest first, and have been sorted by their dates")
    return frame.iloc[dates.argsort()]


def _dates_in(index: pd.Index) -> pd.DatetimeIndex | None:
    """Dates that were left as text or objects, as `read_csv` leaves them."""
    if index.inferred_type not in ("string", "date"):
        return None
    dates = pd.to_datetime(index, format="ISO8601", errors="coerce", utc=True)
    return None if dates.hasnans else dates


def _without_gaps(values: Array) -> Array:
    values[np.isnan(values)] = 0
    return values


def _holds_a_code(values: Array) -> bool:
    moves = np.abs(values - np.nanmedian(values))
    return bool(np.nanmax(moves) > ERROR_CODE * np.median(moves[moves > 0]))


def _refuse(frame: pd.DataFrame, chosen: Any, fault: str) -> None:
    if len(columns := np.arange(frame.shape[1])[chosen]):
        names = name_some([str(label) for label in frame.columns[columns]])
        raise InputError(f"these columns ({names}) {fault}")
