"""Weekly or monthly returns from finer ones."""

import numpy as np
import pandas as pd

from corrgan.errors import InputError, notify, notify_about
from corrgan.io.options import SAMPLINGS
from corrgan.matrix.labels import name_some


def days_apart(index: pd.Index) -> float:
    """The usual step between rows. Rows without dates count as days."""
    if not isinstance(index, pd.DatetimeIndex):
        return 1.0
    return float(np.median(np.diff(index.tz_localize(None)) / np.timedelta64(1, "D")))


def on_common_labels(frame: pd.DataFrame) -> pd.DataFrame:
    """One row a period, where columns date it differently: by its last day or last business day."""
    index = frame.index
    if not isinstance(index, pd.DatetimeIndex) or len(index) < 4:
        return frame
    week = np.timedelta64(5, "D")
    if (index[3:] - index[:-3]).median() <= week:  # daily rows, or finer
        return frame
    for sampling in ("monthly", "weekly"):
        periods = _to_periods(index, sampling)
        if frame.groupby(periods).count().max(axis=None) >= 2:
            continue
        # A month's first day may stand for its own end, or for that of the month before.
        if not index.to_series().groupby(periods).diff().max() < week:
            break
        notify(f"the columns date their {sampling} values differently; joined them by period")
        return last_prices(frame, sampling)
    return frame


def without_slower_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """A monthly fund among daily stocks has no return that spans the same days as theirs."""
    present = ~np.isnan(frame.to_numpy())
    if present.all():
        return frame
    present = present[present.any(axis=1)]
    counts, running = present.sum(axis=0), (present[1:] & present[:-1]).sum(axis=0)
    slower = (counts > 5) & (10 * running < counts)
    if 2 * slower.sum() >= np.count_nonzero(counts) > 0:
        raise InputError(
            f"the values of {name_some(list(frame.columns[slower]))} seldom stand in two rows "
            "running, so the columns do not share their times; give them the same dates, without "
            "time zones, or if the dates are right, set sampling to a period that each has"
        )
    notify_about(
        "left out columns that seldom have two values running, which a coarser sampling keeps",
        frame.columns[slower],
    )
    return frame.loc[:, ~slower].dropna(how="all") if slower.any() else frame


def last_prices(prices: pd.DataFrame, sampling: str) -> pd.DataFrame:
    periods = _checked_periods(prices, sampling)
    last = ending_together(prices, sampling).groupby(periods).last()
    return last.set_axis(_last_dates(prices, periods))


def ending_together(prices: pd.DataFrame, sampling: str) -> pd.DataFrame:
    """Beside markets that close for the weekend, one that stays open ends its period with them."""
    weekend = prices.index.day_of_week >= 5
    if not weekend.any() or (prices[weekend] > 0).any().all():
        return prices
    periods = _to_periods(prices.index, sampling)
    has_weekday = (prices.notna() & ~weekend[:, None]).groupby(periods).transform("any")
    return prices.mask(has_weekday & weekend[:, None])


def compounded(returns: pd.DataFrame, sampling: str) -> pd.DataFrame:
    if (returns < -1).any(axis=None) or not are_fractions(returns):
        raise InputError(
            "only fractions can be compounded, and these look like percent or gross returns; "
            "convert them, or leave sampling unset"
        )
    periods = _checked_periods(returns, sampling)
    growth = (1 + returns).groupby(periods).prod(min_count=1)
    return growth.set_axis(_last_dates(returns, periods)) - 1


def require_no_small_percent(returns: pd.DataFrame) -> None:
    """A daily 0.1 is usual for bonds in percent. As a fraction, few coins keep it up for months."""
    if len(returns) > 120 and days_apart(returns.index) < 5 and _usual_size(returns) > 0.08:
        raise InputError(
            "only fractions can be compounded, and these may be the percent returns of bonds; "
            "divide them by 100 or, if they are fractions, set clean to False"
        )


def without_part_periods(
    coarse: pd.DataFrame, fine: pd.DataFrame, sampling: str, kind: str
) -> pd.DataFrame:
    """A few days' return, beside the others' whole period, would pull correlations towards 0."""
    present = fine[coarse.columns].notna()
    if sampling == "daily" or present.all(axis=None):  # a market's hours are its whole day
        return coarse
    if kind == "prices":  # the next price makes up for a gap
        present = present[::-1].cummax()[::-1]
    shares = present.groupby(_to_periods(fine.index, sampling)).mean()
    part = (shares > 0) & (2 * shares < shares.where(shares > 0).median())
    part = part.loc[_to_periods(coarse.index, sampling)].set_axis(coarse.index)
    notify_about("left out periods that are mostly missing in", coarse.columns[part.any()])
    return coarse.mask(part)


def in_any_row(marks: pd.DataFrame, last_dates: pd.Index) -> pd.DataFrame:
    """For each period, given by its last date, whether one of its rows is marked."""
    marks = marks.loc[: last_dates[-1]]
    return marks.groupby(last_dates[last_dates.searchsorted(marks.index)]).any()


def are_fractions(returns: pd.DataFrame) -> bool:
    return _usual_size(returns) < 0.2


def _usual_size(returns: pd.DataFrame) -> float:
    sizes = returns.iloc[:, :: returns.shape[1] // 50 + 1].abs()
    return float(sizes.quantile(0.75).median())


def _checked_periods(frame: pd.DataFrame, sampling: str) -> pd.PeriodIndex:
    if not isinstance(frame.index, pd.DatetimeIndex):
        raise InputError(f"{sampling} sampling needs dates, and the table has none")
    periods = _to_periods(frame.index, sampling)
    if len(periods) > 2 and np.median(np.diff(periods.asi8)) > 1:
        notify(f"the rows lie too far apart for {sampling} sampling, and stay as they are")
    return periods


def _to_periods(dates: pd.DatetimeIndex, sampling: str) -> pd.PeriodIndex:
    return dates.tz_localize(None).to_period(SAMPLINGS[sampling])


def _last_dates(frame: pd.DataFrame, periods: pd.PeriodIndex) -> pd.Index:
    return frame.index[~periods.duplicated(keep="last")]
