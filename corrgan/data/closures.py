"""Rows of returns on which markets were closed, as a table on a calendar of all days has."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrgan.data.screen import Mask
from corrgan.errors import notify

WEEKEND = 5, 6
FEWEST_MOVES = 20  # of an asset, to tell that it rests on a day of the week


def on_trading_days(returns: pd.DataFrame, calendar: pd.Index | None = None) -> pd.DataFrame:
    """Without those rows, whose returns are added to the next.

    A forecast would take their zeros for thin trade, and halve the correlations. Weekends that a
    `calendar` lacks are closed too.
    """
    moved = np.abs(returns.to_numpy()) > 0
    closed = _idle_together(moved) | _weekends(returns.index, moved)
    if isinstance(calendar, pd.DatetimeIndex):
        closed |= returns.index.day_of_week.isin(WEEKEND) & ~returns.index.isin(calendar)
    if not closed.any() or closed.all():
        return returns
    if count := np.count_nonzero(closed & returns.notna().to_numpy().any(axis=1)):
        notify(
            f"left out {count:,} of {len(returns):,} rows, on which markets were closed; any "
            "return in them joins the next row, and a horizon counts trading days"
        )
    following: NDArray[np.intp] = np.cumsum(~closed) - ~closed
    sums = returns.groupby(following).sum(min_count=1)
    return sums.iloc[: np.count_nonzero(~closed)].set_axis(returns.index[~closed])


def _idle_together(moved: Mask) -> Mask:
    """Rows without a move, if they are more than a few thinly traded assets have by chance."""
    idle = ~moved.any(axis=1)
    return idle & (idle.mean() > 2 * np.prod(1 - moved.mean(axis=0)))


def _weekends(index: pd.Index, moved: Mask) -> Mask:
    """Saturdays or Sundays, if they are as common as other days and some asset rests on them."""
    closed = np.zeros(len(index), bool)
    if isinstance(index, pd.DatetimeIndex):
        for rows in (index.day_of_week == day for day in WEEKEND):
            if 0.1 < rows.mean() < 0.2:
                resting = ~moved[rows].any(axis=0) & (moved.sum(axis=0) >= FEWEST_MOVES)
                closed |= rows & resting.any()
    return closed
