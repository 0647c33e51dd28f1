"""The date of a daily row whose time is late in the day.

Such a time may be a close, or the start of the next day: Tokyo's midnight in UTC, or that of the
currencies' day in New York. Only the calendar can rule one of the two out.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from corrgan.data.screen import Mask
from corrgan.errors import InputError, name_some, notify_about
from corrgan.io.columns import positions_of
from corrgan.io.dates import may_begin_a_day, one_a_day

_DAY = pd.Timedelta(days=1)
_NOON = 12  # in UTC: midnight in New Zealand's winter, but also the close in Riyadh


def on_local_days(frame: pd.DataFrame, zoned: bool, next_day: Sequence[str] | None) -> pd.DataFrame:
    """One row a date, if no column has two values in a day. `next_day` is the user's option."""
    times = frame.index
    if not isinstance(times, pd.DatetimeIndex) or not _has_daily_times(frame):
        if next_day:
            raise InputError("next_day is for daily rows with a late time of day; leave it unset")
        return frame
    present, late = frame.notna().to_numpy(), may_begin_a_day(times, zoned)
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


def _has_daily_times(frame: pd.DataFrame) -> bool:
    if one_a_day(frame.index):
        return not frame.index.is_normalized
    return all(one_a_day(values.dropna().index) for _, values in frame.items())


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
