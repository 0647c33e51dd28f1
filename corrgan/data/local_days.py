"""The date of a daily row whose time is late in the day.

Such a time may be a close, or the start of the next day: Tokyo's midnight in UTC, or that of the
currencies' day in New York. Only the calendar can rule one of the two out. Cut down to their
dates, such midnights run from Sunday to Thursday, as the week in Riyadh does.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from corrgan.data.closures import FEWEST_WEEKS, SATURDAY
from corrgan.data.screen import Mask
from corrgan.errors import InputError, name_some, notify_about
from corrgan.io.columns import positions_of
from corrgan.io.dates import may_begin_a_day, one_a_day

_DAY = pd.Timedelta(days=1)
_CLEAR = 4  # standard errors
_NOON = 12  # in UTC: midnight in New Zealand's winter, but also the close in Riyadh


def on_local_days(frame: pd.DataFrame, zoned: bool, next_day: Sequence[str] | None) -> pd.DataFrame:
    """One row a date, if no column has two values in a day. `next_day` is the user's option."""
    times = frame.index
    if not isinstance(times, pd.DatetimeIndex) or not _is_daily(frame):
        if next_day:
            raise InputError("next_day is for daily rows with dates; leave it unset")
        return frame
    if times.is_normalized and not next_day:
        if next_day is None:
            _require_no_early_dates(frame)
        return frame
    present, late = frame.notna().to_numpy(), may_begin_a_day(times, zoned) | times.is_normalized
    if next_day is None:
        ahead = _ahead(times, present, late, frame.columns)
        notify_about("took late times for the start of the next day in", frame.columns[ahead])
    else:
        named = positions_of(next_day, list(frame.columns), "next_day")
        ahead = np.isin(range(frame.shape[1]), named)
    moved = late[:, None] & ahead
    parts = frame.mask(moved), frame.where(moved).shift(freq=_DAY)
    rows = pd.concat([part.dropna(how="all") for part in parts])
    return rows.groupby(rows.index.normalize()).last()


def _is_daily(frame: pd.DataFrame) -> bool:
    """The first few rows settle it for most intraday tables."""
    columns = (values.dropna() for rows in (frame[:100], frame) for _, values in rows.items())
    return one_a_day(frame.index) or all(one_a_day(values.index) for values in columns)


def _require_no_early_dates(frame: pd.DataFrame) -> None:
    """Dates are ruled out where a week from Sunday foretells the other columns' next day."""
    if not ((days := frame.index.day_of_week) == SATURDAY + 1).any():
        return
    fridays, saturdays, sundays = (frame[days == SATURDAY + n].count() for n in (-1, 0, 1))
    early = (sundays >= FEWEST_WEEKS) & (10 * saturdays < sundays)
    usual = 10 * sundays < fridays
    if not (early.any() and usual.any()):
        return
    moves = frame.ffill().pct_change().where(frame.notna()) if frame.min().min() > 0 else frame
    ranks = moves.rank(pct=True)
    tomorrow = ranks.loc[:, usual].mean(axis=1).shift(freq=-_DAY)
    leads = ranks.loc[:, early].corrwith(tomorrow) * np.sqrt(ranks.loc[:, early].count())
    if len(names := leads.index[leads > _CLEAR]):
        raise InputError(
            f"the weeks of {name_some(list(names))} begin on Sunday, and foretell the others' next "
            "day, as when eastern midnights are dated in UTC; give local dates, or set next_day to "
            "the columns whose dates are all a day early, or to none (--next-day, or data.next_day)"
        )
    notify_about(
        "kept weeks that begin on Sunday (next_day moves dates that are a day early) in",
        frame.columns[early],
    )


def _ahead(times: pd.DatetimeIndex, present: Mask, late: Mask, names: pd.Index) -> Mask:
    """The columns whose late times begin a day."""
    mondays, *_, fridays, saturdays, sundays = (
        present[late & (times.day_of_week == day)].sum(axis=0) for day in range(7)
    )
    # Unless a market never rests, it rests on Saturdays: the empty day, or the one after it.
    ahead = 10 * fridays < np.minimum(sundays, mondays)
    ahead &= present[late & (times.hour != _NOON)].any(axis=0)
    doubtful = present[late].any(axis=0) & ~ahead & (fridays <= 10 * saturdays)
    dates = times.normalize() + _DAY * (late & present[:, ahead].any(axis=1)).astype(int)
    clocks, unsettled = times - times.normalize(), late & present[:, doubtful].any(axis=1)
    own, others = dates[unsettled].unique(), dates[~unsettled]
    if (own + _DAY).isin(others).sum() > 4 * own.isin(others).sum():
        return ahead | doubtful  # weeks or months that meet the others' only a day later
    for clock in clocks[unsettled].unique():
        # The doubt matters where the next day has values too, at another time of day.
        if (dates[unsettled & (clocks == clock)] + _DAY).isin(dates[clocks != clock]).mean() > 0.25:
            raise InputError(
                f"the times of {name_some(list(names[doubtful]))} are late in the day, so each may "
                "end its date or begin the next, as an eastern midnight in UTC does; set next_day "
                "to the columns whose times begin a day, or to none (--next-day, or data.next_day)"
            )
    return ahead
