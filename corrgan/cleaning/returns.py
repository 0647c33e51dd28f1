"""From prices to log returns, on dates that the markets share."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.cleaning.leaps import is_corrupt
from corrgan.errors import InputError, notify_about
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import name_some

# The longest closures, such as the Lunar New Year, span this many rows of a seven-day calendar.
_LONGEST_HOLIDAY = 10
# Aligning may cost this share of the weekdays; beyond it the gaps are not holidays.
_ALIGNMENT_BUDGET = 0.2
_MISSING_RETURNS = (-99.99, -999.0, -9999.0)


def checked_prices(prices: pd.DataFrame) -> pd.DataFrame:
    """Positive prices, on the dates that the markets share."""
    if _looks_like_returns(prices):
        raise InputError(
            "the values look like returns, not prices: they hover about 0 or 1 with no trend; "
            "set the kind to returns (data.kind=returns, or --kind returns)"
        )
    if np.fmin.reduce(prices.to_numpy(), axis=None) <= 0:
        impossible = prices <= 0
        _refuse_among("prices", prices.columns[(prices < 0).sum() > 0.1 * prices.count() + 1])
        notify_about("took prices of zero or less as missing in", prices.columns[impossible.any()])
        prices = prices.mask(impossible)
    return _on_shared_dates(prices)


def log_returns(prices: pd.DataFrame) -> pd.DataFrame:
    """Overwrites the prices: a second table would cost more than the arithmetic."""
    series = prices.to_numpy().T
    series.flags.writeable = True
    for values in series:
        logs = np.log(values)
        np.subtract(logs[1:], logs[:-1], out=values[1:])
    return pd.DataFrame(series[:, 1:].T, prices.index[1:], prices.columns, copy=False)


def checked_returns(returns: pd.DataFrame) -> pd.DataFrame:
    if _looks_like_prices(returns):
        raise InputError(
            "the values look like prices, not returns: they are all positive and follow a trend; "
            "set the kind to prices"
        )
    _refuse_among("returns", returns.columns[(returns.min() > 5) & (len(returns) >= 30)])
    if (coded := returns.isin(_MISSING_RETURNS)).any(axis=None):
        notify_about("took -99.99, -999 and -9999 as missing in", returns.columns[coded.any()])
        returns = returns.mask(coded)
    return returns.dropna(how="all")


def _refuse_among(kind: str, others: pd.Index) -> None:
    if len(others):
        raise InputError(
            f"the values in {name_some(list(others))} cannot be {kind}, as the rest are; "
            "remove or convert those columns"
        )


def _on_shared_dates(prices: pd.DataFrame) -> pd.DataFrame:
    """Without the dates on which a market was closed, so that all returns span the same days."""
    missing = np.isnan(prices.to_numpy())
    if (empty := missing.all(axis=1)).any():
        prices, missing = prices[~empty], missing[~empty]
    gaps = {}
    for j in np.flatnonzero((missing[1:] > missing[:-1]).any(axis=0)):
        if not is_corrupt(np.diff(np.log(prices.to_numpy()[~missing[:, j], j]))):
            gaps[j] = _short_gaps(missing[:, j])
    if not gaps:
        return prices
    closed, recurring = np.zeros(len(prices), np.int64), np.zeros(len(prices), bool)
    for j, rows in gaps.items():
        closed[rows] += 1
        recurring[rows] |= len(rows) >= max(3, 0.01 * (~missing[:, j]).sum())
    # A holiday closes many columns at once, or the same few year after year. A stray gap in a
    # wide table does neither, and costs the other columns nothing.
    closed[~recurring & (9 * closed < (~missing).sum(axis=1))] = 0
    weekend = np.zeros(len(prices), bool)
    if isinstance(prices.index, pd.DatetimeIndex):
        weekend = prices.index.day_of_week >= 5
    # The dates that most columns lack go first.
    budget = max(int(_ALIGNMENT_BUDGET * (~weekend).sum()), _LONGEST_HOLIDAY)
    ranked = np.sort(closed[~weekend])[::-1]
    dropped = closed > np.where(weekend, 0, ranked[budget] if budget < len(ranked) else 0)
    if not dropped.any():
        return prices
    notify_about(
        f"left out {dropped.sum():,} of {len(prices):,} dates before taking returns, since they "
        "lack a price for one of",
        (prices.columns[j] for j, rows in gaps.items() if dropped[rows].any()),
    )
    return prices[~dropped]


def _short_gaps(missing: NDArray[np.bool_]) -> NDArray[np.intp]:
    present = np.flatnonzero(~missing)
    inside = present[0] + np.flatnonzero(missing[present[0] : present[-1]])
    following = np.searchsorted(present, inside)
    return inside[present[following] - present[following - 1] <= _LONGEST_HOLIDAY + 1]


def _looks_like_returns(frame: pd.DataFrame) -> bool:
    def hovers(values: Array) -> bool:
        gross = len(values) >= 30 and abs(np.median(values) - 1) < 0.02 and _memory(values) < 0.3
        return bool((values < 0).mean() > 0.1 or (gross and values.std() > 0.002))

    return _most(list(map(hovers, _some_columns(frame))))


def _looks_like_prices(frame: pd.DataFrame) -> bool:
    return _most(
        [
            values.min() > 0
            and (_memory(values) > 0.7 or values.min() > 5 > values.max() / values.min())
            for values in _some_columns(frame)
        ]
    )


def _some_columns(frame: pd.DataFrame) -> list[Array]:
    columns = frame.to_numpy().T[:: frame.shape[1] // 50 + 1]
    finite = (values[np.isfinite(values)] for values in columns)
    return [values for values in finite if len(values) > 1 and values.min() < values.max()]


def _memory(values: Array) -> float:
    """Near 1 for a random walk, and near 0 for independent values."""
    scaled = values / np.abs(values).max()
    return float(1 - np.mean(np.diff(scaled) ** 2) / (2 * scaled.var()))


def _most(votes: list[bool]) -> bool:
    return 2 * sum(votes) > len(votes)
