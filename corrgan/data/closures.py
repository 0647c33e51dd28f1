"""The days on which markets were closed. What happened on them joins the next day's return."""

import numpy as np
import pandas as pd

from corrgan.data.screen import Mask, long_runs
from corrgan.errors import notify, notify_about

# The longest closures, such as the Lunar New Year, span this many rows of a seven-day calendar.
LONGEST_HOLIDAY = 10
FEWEST_WEEKS = 8  # that no asset rests on one day of the week by chance
SATURDAY = 5


def days_of_rest(index: pd.Index, idle: Mask) -> Mask:
    """The rows on a day of the week on which some asset does not trade, such as a weekend.

    `idle` marks, time by asset, where there was no price or no move.
    """
    closed = np.zeros(len(index), bool)
    if not isinstance(index, pd.DatetimeIndex) or not idle.any():
        return closed
    days = _weekdays(index)
    rows_on = [np.flatnonzero(days == day) for day in range(7)]
    if sum(map(len, rows_on[SATURDAY:])) < FEWEST_WEEKS:
        return closed
    for resting in idle.T:
        # Before a listing, and after a delisting, an asset rests on all days.
        first, stop = resting.argmin(), len(resting) - resting[::-1].argmin()
        if len(rested := first + np.flatnonzero(resting[first:stop])) < FEWEST_WEEKS:
            continue
        rests = np.bincount(days[rested], minlength=7)
        trades = np.diff([rows.searchsorted((first, stop)) for rows in rows_on])[:, 0] - rests
        # A stale price rests on every day, and an exchange may hold the odd Saturday session.
        shut = (rests >= FEWEST_WEEKS) & (rests > 20 * trades) & (trades.sum() > rests.sum())
        if shut.any():
            closed |= shut[days] & resting
    return closed


def holidays(missing: Mask) -> Mask:
    """The gaps, time by asset, that are short enough. Longer ones are halts."""
    short = np.zeros_like(missing)
    for j in np.flatnonzero((missing[1:] > missing[:-1]).any(axis=0)):
        gaps = missing[:, j]
        life = slice(gaps.argmin(), len(gaps) - gaps[::-1].argmin())
        short[life, j] = gaps[life] & ~long_runs(gaps[life], LONGEST_HOLIDAY + 1)
    return short


def without_days_of_rest(prices: pd.DataFrame, filled_too: bool) -> pd.DataFrame:
    """With `filled_too`, the last price carried on counts as none."""
    values = prices.to_numpy()
    idle = np.isnan(values)
    empty = idle.all(axis=1) if idle.any() else np.zeros(len(idle), bool)
    if filled_too:
        idle[1:] |= values[1:] == values[:-1]
    closed = days_of_rest(prices.index, idle) & ~empty
    if closed.any():
        notify(
            f"left out {closed.sum():,} of {len(prices):,} dates before taking returns, since a "
            "market rests on those days of the week"
        )
    return prices[~(closed | empty)] if closed.any() or empty.any() else prices


def without_holidays(prices: pd.DataFrame) -> pd.DataFrame:
    """Without the dates on which half of the assets were closed, so that returns line up."""
    missing = np.isnan(prices.to_numpy())
    if not missing.any() or not (away := holidays(missing)).any():
        return prices
    counts = away.sum(axis=1)
    closed = (counts > 0) & (counts >= (~missing).sum(axis=1))
    notify_about(
        f"left out {closed.sum():,} of {len(prices):,} dates before taking returns, since they "
        "lack prices for",
        prices.columns[away[closed].any(axis=0)],
    )
    return prices[~closed] if closed.any() else prices


def on_trading_days(returns: pd.DataFrame, calendar: pd.Index | None = None) -> pd.DataFrame:
    """Without days of rest and rows in which nothing moved, whose returns are added to the next.

    A forecast would take their zeros for thin trade, and halve the correlations. Weekends that a
    `calendar` lacks are closed too.
    """
    idle = ~(np.abs(returns.to_numpy()) > 0)
    still = idle.all(axis=1)
    by_chance = np.prod(idle.mean(axis=0))  # as for a few thinly traded assets
    closed = days_of_rest(returns.index, idle) | (still & (still.mean() > 2 * by_chance))
    if isinstance(calendar, pd.DatetimeIndex):
        closed |= (_weekdays(returns.index) >= SATURDAY) & ~returns.index.isin(calendar)
    if not closed.any() or closed.all():
        return returns
    if count := np.count_nonzero(closed & returns.notna().to_numpy().any(axis=1)):
        notify(
            f"left out {count:,} of {len(returns):,} rows, on which markets were closed; any "
            "return in them joins the next row, and a horizon counts trading days"
        )
    sums = returns.groupby(np.cumsum(~closed) - ~closed).sum(min_count=1)
    return sums.iloc[: np.count_nonzero(~closed)].set_axis(returns.index[~closed])


def _weekdays(index: pd.DatetimeIndex) -> np.ndarray:
    """From 0 for Monday. This is several times as fast as `day_of_week`."""
    times = (index if index.tz is None else index.tz_localize(None)).to_numpy()
    day = np.timedelta64(1, "D") // np.timedelta64(1, index.unit)
    days = times.view(np.int64) // day + 3  # 1970 began on a Thursday
    return days - days // 7 * 7
