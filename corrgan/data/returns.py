"""From prices to log returns, on dates that the markets share."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.data.leaps import is_corrupt
from corrgan.data.levels import in_most_columns, memory
from corrgan.data.screen import Mask, for_each_few_rows
from corrgan.errors import InputError, notify, notify_about
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import name_some

# The longest closures, such as the Lunar New Year, span this many rows of a seven-day calendar.
_LONGEST_HOLIDAY = 10
# Aligning may cost this share of the weekdays; beyond it the gaps are not holidays.
_ALIGNMENT_BUDGET = 0.2
_FEWEST_WEEKS = 8  # that no price rests on one day of the week by chance
_MISSING_RETURNS = (-99.99, -999.0, -9999.0)
_LEVEL_MEMORY, _LEVEL_ROWS = 0.7, 250
_CHANGES = "for yields or spreads, give their changes as returns"


def require_prices(prices: pd.DataFrame, strict: bool) -> None:
    """Refuse returns. Unless `strict`, values that hover about 1 pass."""
    # Between the two spreads lie both stablecoins and the gross returns of currencies.
    hovering = in_most_columns(prices, partial(_is_return, spread=0.002))
    if hovering and in_most_columns(
        prices, partial(_is_return, spread=0.008 if strict else np.inf)
    ):
        raise InputError(
            "the values look like returns, not prices: they hover about 0 or 1 with no trend; "
            "set the kind to returns (data.kind=returns, or --kind returns), or for pegged "
            "prices set clean to False"
        )
    if hovering:
        notify("took values that hover about 1 as pegged prices; gross returns need kind returns")


def positive_prices(prices: pd.DataFrame) -> pd.DataFrame:
    impossible = prices <= 0
    _refuse_among("prices", prices.columns[(prices < 0).sum() > 0.1 * prices.count() + 1])
    notify_about("took prices of zero or less as missing in", prices.columns[impossible.any()])
    return prices.mask(impossible)


def adjusted(closes: pd.DataFrame, previous: pd.DataFrame) -> pd.DataFrame:
    """Closes without the steps of splits and dividends, which the previous closes allow for."""
    steps = closes.ffill().shift() / previous.where(previous > 0)
    steps = steps.where(closes.notna() & (steps > 0)).fillna(1)
    # In a weekly extract of daily rows, the previous close is not that of the previous row.
    daily = (abs(steps - 1) > 1e-9).sum() < 0.2 * closes.count()
    steps.loc[:, ~daily] = 1.0
    notify_about("adjusted by the previous close", steps.columns[(abs(steps - 1) > 1e-9).any()])
    return closes * steps.cumprod()


def log_returns(prices: pd.DataFrame) -> pd.DataFrame:
    levels = prices.to_numpy().T
    series = np.empty((len(levels), max(len(prices) - 1, 0)))

    def fill(rows: slice) -> None:
        logs = np.log(levels[rows])
        np.subtract(logs[:, 1:], logs[:, :-1], out=series[rows])

    for_each_few_rows(fill, levels)
    return pd.DataFrame(series.T, prices.index[1:], prices.columns, copy=False)


def checked_returns(returns: pd.DataFrame) -> pd.DataFrame:
    if in_most_columns(returns, _is_level):
        raise InputError(
            "the values look like prices, not returns: they are all positive and follow a trend; "
            f"set the kind to prices or, {_CHANGES}"
        )
    _refuse_among("returns", returns.columns[(returns.min() > 5) & (len(returns) >= 30)])
    if (coded := returns.isin(_MISSING_RETURNS)).any(axis=None):
        notify_about("took -99.99, -999 and -9999 as missing in", returns.columns[coded.any()])
        returns = returns.mask(coded)
    returns = returns.dropna(how="all")
    recent = returns.tail(_LEVEL_ROWS)
    wandering = (recent.diff() ** 2).mean() < 2 * (1 - _LEVEL_MEMORY) * recent.var()
    notify_about(
        f"kept values that wander as levels do, and may correlate by chance ({_CHANGES}), in",
        returns.columns[wandering & (recent.count() >= 30)],
    )
    return returns


def _refuse_among(kind: str, others: pd.Index) -> None:
    if len(others):
        raise InputError(
            f"the values in {name_some(list(others))} cannot be {kind}; "
            f"remove or convert those columns ({_CHANGES})"
        )


def without_filled_weekends(prices: pd.DataFrame) -> pd.DataFrame:
    """Where markets rest on different days of the week, a price carried on is a gap."""
    if not isinstance(prices.index, pd.DatetimeIndex):
        return prices
    days = prices.index.day_of_week.to_numpy()
    if (days >= 5).sum() < _FEWEST_WEEKS:
        return prices
    moves = np.abs(np.diff(prices.to_numpy(), axis=0, prepend=np.nan))
    weekdays = (days == np.arange(7)[:, None]).astype(np.float32)
    moved, still = weekdays @ (moves > 0), weekdays @ (moves == 0)
    # A stale price rests on every day, and an exchange may hold the odd Saturday session.
    closed = (still >= _FEWEST_WEEKS) & (still > 20 * moved) & (moved.sum(0) > still.sum(0))
    if not (closed & (moved > still).any(axis=1, keepdims=True)).any():
        return prices
    return prices.mask(closed[days] & (moves == 0))


def on_shared_dates(prices: pd.DataFrame) -> pd.DataFrame:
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


def _short_gaps(missing: Mask) -> NDArray[np.intp]:
    present = np.flatnonzero(~missing)
    inside = present[0] + np.flatnonzero(missing[present[0] : present[-1]])
    following = np.searchsorted(present, inside)
    return inside[present[following] - present[following - 1] <= _LONGEST_HOLIDAY + 1]


def _is_return(values: Array, spread: float) -> bool:
    near_one = len(values) >= 30 and 0.98 < values.mean() < 1.02 and values.std() > spread
    wandering = len(values) >= 30 and memory(values) > _LEVEL_MEMORY  # as a spread does, about 0
    return bool(
        ((values < 0).mean() > 0.1 and not wandering) or (near_one and memory(values) < 0.3)
    )


def _is_level(values: Array) -> bool:
    low, high = values.min(), values.max()
    return bool(low > 0 and (memory(values) > _LEVEL_MEMORY or low > 5 > high / low))
