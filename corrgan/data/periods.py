"""Weekly or monthly returns from finer ones."""

import numpy as np
import pandas as pd

from corrgan.data.closures import days_of_rest, holidays
from corrgan.data.screen import Mask
from corrgan.errors import InputError, name_some, notify, notify_about
from corrgan.io.options import SAMPLINGS

MOST_HOLIDAYS = 0.08  # of a market's weekdays; China and Japan have 0.07
# Three quarters of the daily moves lie below the first in stocks, and the second in coins.
STOCKS, COINS = 0.03, 0.08
PERCENT = 0.2  # from which on they are no fractions
HARMLESS = 0.02  # a change in a correlation
_ROWS_SEEN = 20_000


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
    stamps = index[:_ROWS_SEEN].to_numpy("datetime64[s]")
    if np.median(stamps[3:] - stamps[:-3]) <= week:  # daily rows, or finer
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
    if not (rows := present.any(axis=1)).all():
        present = present[rows]
    counts, running = (each.sum(0, np.int32) for each in (present, present[1:] & present[:-1]))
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
    return prices.groupby(periods).last().set_axis(_last_dates(prices, periods))


def compounded(returns: pd.DataFrame, sampling: str, *, strict: bool) -> pd.DataFrame:
    """Unless `strict`, any small values are fractions."""
    size = usual_size(returns)
    if (returns < -1).any(axis=None) or size > PERCENT:
        raise InputError(
            "only fractions can be compounded, and these look like percent or gross returns; "
            "convert them, or leave sampling unset"
        )
    periods = _checked_periods(returns, sampling)
    coarse = (1 + returns).groupby(periods).prod(min_count=1) - 1
    if strict and len(returns) > 120 and days_apart(returns.index) < 5 and size > STOCKS:
        # Percent would hardly compound at all. No bond trades on weekends.
        summed = returns.iloc[:, :50].groupby(periods).sum(min_count=1)
        change = (coarse.iloc[:, :50].corr() - summed.corr()).abs().max(axis=None)
        if size > COINS or (change > HARMLESS and returns.index.day_of_week.nunique() < 7):
            raise InputError(
                "only fractions can be compounded, and these may be the percent returns of bonds; "
                "divide them by 100 or, if they are fractions, set clean to False"
            )
    return coarse.set_axis(_last_dates(returns, periods))


def without_lost_returns(coarse: pd.DataFrame, fine: pd.DataFrame) -> pd.DataFrame:
    """After a holiday the next return makes up for the gap; after a lost return it does not."""
    fine = fine[coarse.columns]
    missing = fine.isna().to_numpy()
    if not missing.any():
        return coarse
    gaps = holidays(missing) & ~days_of_rest(fine.index, missing)[:, None]
    if days_apart(fine.index) < 1:  # a market has hours of rest too
        gaps &= fine.notna().groupby(fine.index.time).transform("mean").to_numpy() > 0.5
    counts, present = gaps.sum(axis=0), (~missing).sum(axis=0)
    gaps[:, coarse.count().to_numpy() >= 0.9 * present] = False  # a return for each period
    lossy = gaps.any(axis=0) & ((counts > MOST_HOLIDAYS * (counts + present)) | _lost(fine, gaps))
    lost = _in_any_row(pd.DataFrame(gaps & lossy, fine.index, fine.columns), coarse.index)
    if 2 * (lost & coarse.notna()).sum().sum() > coarse.count().sum():
        raise InputError(
            f"{name_some(list(fine.columns[lossy]))} lack returns that holidays do not explain; "
            "compounding the rest would weaken their correlations; leave sampling unset (with "
            "missing=pairwise) or, if the gaps are days without trades, set clean to False"
        )
    notify_about("left out the periods that lack a return in", fine.columns[lossy])
    notify_about(
        "took missing returns for days without trades in", fine.columns[gaps.any(axis=0) & ~lossy]
    )
    return coarse.mask(lost)


@np.errstate(all="ignore")
def _lost(returns: pd.DataFrame, gaps: Mask) -> Mask:
    """Whether each column's next return clearly fails to catch up with the others' in its gaps."""
    ranks = returns.rank()
    scores = ((ranks - ranks.mean()) / ranks.std()).fillna(0).to_numpy()
    others = scores.sum(axis=1, keepdims=True) - scores
    usual = (scores * others).mean(axis=0)
    last = gaps[:-1] & ~gaps[1:]
    caught_up = (last * others[:-1] * scores[1:]).sum(axis=0) / last.sum(axis=0)
    # A return of two days has 0.7 of one day's correlation with the first of them.
    shortfall = (0.7 * usual - caught_up) * np.sign(usual) / others.std(axis=0)
    return (shortfall * np.sqrt(last.sum(axis=0)) > 3) & (caught_up / usual < 0.35)


def without_struck_periods(
    coarse: pd.DataFrame, fine: pd.DataFrame, sound: pd.DataFrame
) -> pd.DataFrame:
    """A jump shows at the finest step; it spoils the period that holds it."""
    struck = _in_any_row(sound.isna() & fine[sound.columns].notna(), coarse.index)
    return coarse.filter(sound.columns).mask(struck)


def without_part_periods(coarse: pd.DataFrame, seen: pd.DataFrame, sampling: str) -> pd.DataFrame:
    """A few days' return, beside the others' whole period, would pull correlations towards 0."""
    present = seen[coarse.columns]
    if sampling == "daily" or present.all(axis=None):  # a market's hours are its whole day
        return coarse
    shares = present.groupby(_to_periods(seen.index, sampling)).mean()
    part = (shares > 0) & (2 * shares < shares.where(shares > 0).median())
    part = part.loc[_to_periods(coarse.index, sampling)].set_axis(coarse.index)
    notify_about("left out periods that are mostly missing in", coarse.columns[part.any()])
    return coarse.mask(part)


def _in_any_row(marks: pd.DataFrame, last_dates: pd.Index) -> pd.DataFrame:
    """For each period, given by its last date, whether one of its rows is marked."""
    marks = marks.loc[: last_dates[-1]]
    return marks.groupby(last_dates[last_dates.searchsorted(marks.index)]).any()


def usual_size(returns: pd.DataFrame) -> float:
    sizes = returns.iloc[-_ROWS_SEEN:, :: returns.shape[1] // 50 + 1].abs()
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
