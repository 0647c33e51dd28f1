"""What a user gives a forecast: a table of returns, a portfolio's weights and a drift."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from corrgan.arguments import finite_number
from corrgan.data.closures import on_trading_days
from corrgan.data.given import Tables, settled
from corrgan.data.panels import FEWEST_ROWS, FEWEST_VALUES, RECENT_ROWS
from corrgan.data.quality import flat_stretches
from corrgan.errors import InputError, name_some, notify_about
from corrgan.forecasting.history import FAR_OUT, OLDEST
from corrgan.matrix.entries import Array, row_dots
from corrgan.matrix.labels import Labels, repeated
from corrgan.matrix.variables import finder, per_variable
from corrgan.matrix.vectors import finite_vector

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
    if (is_empty := np.isnan(frame.to_numpy()).all(axis=1)).any():
        frame = frame[~is_empty]
    frame = _without_padding(frame.iloc[-OLDEST:])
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
    columns = np.pad(frame.to_numpy().T == 0, ((0, 0), (0, 2)))  # no run passes into the next
    flat = flat_stretches(columns.ravel()).reshape(columns.shape)[:, :-2].T
    if not flat.any():
        return frame
    notify_about("took long runs of zeros as missing in", frame.columns[flat.any(axis=0)])
    return frame.mask(flat)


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
    # Returns give 2, smoothed ones under 1, and a random walk the less the longer it is.
    wandering = row_dots(steps, steps) < (48 / counts).clip(0.3, 0.6) * variation
    _refuse(
        frame,
        wandering | (counts * (means / unit)[:, 0] ** 2 > 2 * variation),
        "look like prices, not returns: they wander, or stay far from 0. For prices, give "
        "read_series(path, kind='prices') or numpy.log(prices).diff(); take 1 from gross "
        "returns; unsmooth appraised ones; and leave out cash, volumes and dates",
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


def weights_of(portfolio: Any, dim: int, labels: Labels) -> Array:
    """From one for each asset, a mapping of some assets to theirs, or one asset's label."""
    is_label = isinstance(portfolio, tuple) and str(portfolio) in (labels or ())
    if is_label or isinstance(portfolio, str) or not hasattr(portfolio, "__len__"):
        return np.eye(1, dim, finder(labels, dim, [portfolio])(portfolio))[0]
    given = per_variable("the portfolio", portfolio, dim, labels)
    if hasattr(portfolio, "items"):
        finite_vector("the portfolio", [weight for _, weight in portfolio.items()])
        if twice := repeated(map(str, portfolio.keys())):
            raise InputError(f"the portfolio lists {name_some(twice)} twice; add up the weights")
        if len(portfolio) > sum(each is not None for each in given):
            unknown = [str(key) for key, _ in portfolio.items() if str(key) not in (labels or ())]
            raise InputError(f"the portfolio holds {name_some(unknown)}, which the history lacks")
        given = [each or 0 for each in given]
    if not (weights := finite_vector("the portfolio", given)).any():
        raise InputError("the portfolio holds nothing: all its weights are 0")
    return weights


def drift_of(drift: Any, history: pd.DataFrame, labels: Labels) -> Array:
    dim = history.shape[1]
    if isinstance(drift, str):
        if drift != "history":
            raise InputError(f"drift is a number, one for each asset, or 'history', not {drift!r}")
        return np.nanmean(history.to_numpy(), axis=0)
    if isinstance(drift, Real):
        return np.full(dim, finite_number("drift", drift))
    given = per_variable("drift", drift, dim, labels)
    if missing := [str(name) for name, x in zip(history, given, strict=True) if x is None]:
        raise InputError(f"drift has no value for {name_some(missing)}")
    return finite_vector("drift", given)
