"""A user's table as a history: returns, oldest first, with enough of each asset."""

from typing import Any

import numpy as np
import pandas as pd

from corrgan.data.closures import on_trading_days
from corrgan.data.given import Tables, settled
from corrgan.data.panels import FEWEST_ROWS, FEWEST_VALUES, RECENT_ROWS
from corrgan.data.quality import flat_stretches
from corrgan.errors import InputError, notify_about
from corrgan.forecasting.history import FAR_OUT, OLDEST
from corrgan.matrix.entries import Array, row_dots
from corrgan.matrix.labels import name_some

MAX_ASSETS = 5000
ERROR_CODE, SMALLEST_CODE = 1000, 90  # times an asset's median move; and in itself
QUIET = 0.1  # of an asset's mean move, which none of its recent ones has reached


def checked_history(returns: Any) -> pd.DataFrame:
    given = settled(returns, orientation="time-by-variable")
    if not isinstance(given, Tables) or len(given.frames) > 1:
        raise InputError("a forecast takes one time-by-variable table of returns")
    (frame,) = given.frames
    if not 2 <= (assets := frame.shape[1]) <= MAX_ASSETS:
        raise InputError(
            f"a forecast takes 2 to {MAX_ASSETS:,} assets, one in each column, not {assets:,}"
        )
    if len(frame) == assets and np.allclose(frame, frame.T):
        raise InputError("this is a symmetric matrix; a forecast needs the returns behind it")
    frame = on_trading_days(frame)
    frame = _without_padding(frame[frame.notna().to_numpy().any(axis=1)].iloc[-OLDEST:])
    if len(frame) < FEWEST_ROWS:
        raise InputError(
            f"a history of {len(frame)} rows is too short for a forecast; give at least "
            f"{FEWEST_ROWS} rows of returns, which takes {FEWEST_ROWS + 1} prices"
        )
    _check_values(frame)
    _note_gaps(frame)
    return frame


def _without_padding(frame: pd.DataFrame) -> pd.DataFrame:
    """Zeros before a listing or through a halt are gaps; as returns they would fade its links."""
    flat = frame.to_numpy() == 0
    flat &= flat.sum(axis=0) >= FEWEST_VALUES
    for column in np.flatnonzero(flat.any(axis=0)):
        flat[:, column] = flat_stretches(flat[:, column])
    notify_about("took long runs of zeros as missing in", frame.columns[flat.any(axis=0)])
    return frame.mask(flat) if flat.any() else frame


def _note_gaps(frame: pd.DataFrame) -> None:
    sizes = np.abs(frame.to_numpy())
    present, sizes = ~np.isnan(sizes), _without_gaps(sizes)
    counts = present.sum(axis=0)
    spans = len(frame) - present.argmax(axis=0) - present[::-1].argmax(axis=0)
    notify_about(
        "took each value as one row's return, though most rows have none, in",
        frame.columns[2 * counts < spans],
    )
    notify_about(
        f"forecast from earlier rows, having hardly moved in the last {RECENT_ROWS}",
        frame.columns[sizes[-RECENT_ROWS:].max(axis=0) < QUIET * sizes.sum(axis=0) / counts],
    )


def _check_values(frame: pd.DataFrame) -> None:
    """Refuse columns that are constant or look like prices."""
    series = np.ascontiguousarray(frame.to_numpy().T)
    missing = np.isnan(series)
    if gaps := missing.any():  # they go to the front, so that neighbouring values meet
        series = np.take_along_axis(series, np.argsort(~missing, kind="stable"), axis=1)
    steps, counts = _without_gaps(np.diff(series)), len(frame) - missing.sum(axis=1)
    _refuse(
        frame,
        np.count_nonzero(steps, axis=1) < FEWEST_VALUES - 1,
        f"are constant or too short (under {FEWEST_VALUES} returns that differ); leave them out",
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
    _check_extremes(frame, series, moves, counts)


def _check_extremes(frame: pd.DataFrame, series: Array, moves: Array, counts: Array) -> None:
    """`series` has a row for each asset, and `moves` the same less its mean, with 0 for gaps."""
    variation, typical = row_dots(moves, moves), 1.25 * np.abs(moves).sum(axis=1) / counts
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
