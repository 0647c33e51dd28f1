"""A user's table as a history: returns, oldest first, with enough of each asset."""

from typing import Any

import numpy as np
import pandas as pd

from corrgan.datasets.panels import FEWEST_ROWS, FEWEST_VALUES, RECENT_ROWS
from corrgan.errors import InputError, notify, notify_about
from corrgan.estimation.correlation_matrix import as_table
from corrgan.gan.models.forecast.history import FAR_OUT
from corrgan.matrix.entries import Array, row_dots
from corrgan.matrix.labels import name_some
from corrgan.readers.dates import calendar_dates, parse_dates

MAX_ASSETS = 5000
ERROR_CODE, SMALLEST_CODE = 1000, 90  # times an asset's median move; and in itself


def checked_history(returns: Any) -> pd.DataFrame:
    if isinstance(getattr(returns, "columns", None), pd.DatetimeIndex | pd.PeriodIndex):
        raise InputError("the dates run across the columns; transpose the table")
    frame = _oldest_first(as_table(returns))
    if (blank := np.isnan(frame.to_numpy()).all(axis=1)).any():
        frame = frame[~blank]
    rows, assets = frame.shape
    if not 2 <= assets <= MAX_ASSETS:
        raise InputError(
            f"a forecast takes 2 to {MAX_ASSETS:,} assets, one in each column, not {assets:,}"
        )
    if rows < FEWEST_ROWS:
        raise InputError(
            f"a history of {rows} rows is too short for a forecast; give at least {FEWEST_ROWS} "
            f"rows of returns, which takes {FEWEST_ROWS + 1} prices"
        )
    _check_values(frame)
    if (stale := ~(np.abs(frame.to_numpy()[-RECENT_ROWS:]) > 0).any(axis=0)).any():
        idle = f"forecast from earlier rows, having not moved in the last {RECENT_ROWS}"
        notify_about(idle, frame.columns[stale])
    return frame


def _check_values(frame: pd.DataFrame) -> None:
    series = np.ascontiguousarray(frame.to_numpy().T)
    missing = np.isnan(series)
    if gaps := missing.any():  # they go to the front, so that neighbouring values meet
        series = np.take_along_axis(series, np.argsort(~missing, kind="stable"), axis=1)
    steps, counts = _without_gaps(np.diff(series)), len(frame) - missing.sum(axis=1)
    _refuse(
        frame,
        np.count_nonzero(steps, axis=1) < FEWEST_VALUES - 1,
        f"have too short a history, of under {FEWEST_VALUES} returns that differ; leave them out",
    )
    unit = np.abs(steps).max(axis=1, keepdims=True)
    means = (np.nanmean if gaps else np.mean)(series, axis=1, keepdims=True)
    steps, moves = steps / unit, _without_gaps(series - means) / unit
    variation = row_dots(moves, moves)
    wandering = row_dots(steps, steps) < 0.6 * variation  # returns give 2, and a random walk 0
    _refuse(
        frame,
        wandering | (counts * (means / unit)[:, 0] ** 2 > 2 * variation),
        "look like prices, not returns: they wander, or stay far from 0. For prices, give "
        "read_series(path, kind='prices') or numpy.log(prices).diff(); take 1 from gross "
        "returns; and leave out cash, volumes and dates",
    )
    typical = 1.25 * np.abs(moves).sum(axis=1) / counts
    lopsided = np.flatnonzero(variation > 3 * counts * typical**2)
    _refuse(
        frame,
        [column for column in lopsided if _holds_a_code(series[column])],
        "hold a value that cannot be a return, such as -9999; set it to NaN",
    )
    seen = np.minimum(np.abs(moves[lopsided]), FAR_OUT * typical[lopsided, None])
    if len(jumpy := lopsided[row_dots(seen, seen) < variation[lopsided] / 2]):
        notify_about(
            "may be riskier than forecast, since one or two rows make up most of their variance, "
            "as a broken peg or a bad tick does",
            frame.columns[jumpy],
        )


def _oldest_first(frame: pd.DataFrame) -> pd.DataFrame:
    dates = _dates_in(frame.index)
    if dates is None or (dates.is_monotonic_increasing and dates.is_unique):
        return frame
    if dates.hasnans or not dates.is_unique:
        raise InputError("some rows have no date or the same date; keep one row for each date")
    notify("the rows were not oldest first, and have been sorted by their dates")
    return frame.iloc[dates.argsort()]


def _dates_in(index: pd.Index) -> pd.Index | None:
    """Dates may have been left as text or numbers. Without any, the rows' order is trusted."""
    if isinstance(index, pd.PeriodIndex) or index.dtype.kind in "Mm":
        return index
    if index.dtype.kind not in "iuf":
        try:
            return parse_dates(pd.Series(index.map(str)), None)
        except InputError:
            return None
    if index.is_monotonic_increasing:
        return None
    dates = calendar_dates(index.to_numpy(np.float64))
    if dates is None and index.is_monotonic_decreasing:
        raise InputError(
            "the index falls, so the rows may be newest first; if they are, use sort_index(), "
            "and if not, reset_index(drop=True)"
        )
    return dates


def _without_gaps(values: Array) -> Array:
    values[np.isnan(values)] = 0
    return values


def _holds_a_code(values: Array) -> bool:
    moves = np.abs(values - np.nanmedian(values))
    return bool(np.nanmax(moves) > max(ERROR_CODE * np.median(moves[moves > 0]), SMALLEST_CODE))


def _refuse(frame: pd.DataFrame, chosen: Any, fault: str) -> None:
    if len(columns := np.arange(frame.shape[1])[chosen]):
        names = name_some([str(label) for label in frame.columns[columns]])
        raise InputError(f"these columns ({names}) {fault}")
