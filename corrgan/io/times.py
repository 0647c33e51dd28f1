"""Which columns of a table hold its time, and the axis that they make."""

import calendar
import re

import numpy as np
import pandas as pd

from corrgan.errors import InputError, notify
from corrgan.io.columns import is_whole
from corrgan.io.dates import (
    CLOCK,
    EPOCHS,
    calendar_dates,
    dates_from_numbers,
    iso_dates,
    parse_dates,
)
from corrgan.io.opening import refuse_options
from corrgan.io.table import Column, Columns, Table, key_count, titled
from corrgan.matrix.entries import Array

DATES = ("date", "dates", "datetime", "tradedate", "datum", "fecha", "timestamp")
_MEASURED = ("time", "times", "timepoint", "seconds")
PERIODS = ("day", "month", "quarter", "period")
TIMES = (*DATES, *PERIODS, *_MEASURED, "frame", "sample", "subbrick", "trial", "year")
_MONTHS = {name.lower(): str(number) for number, name in enumerate(calendar.month_abbr)}
_BARE_DATE, _BARE_CLOCK = re.compile(r"(19|20)\d{6}"), re.compile(r"[0-2]\d([0-5]\d){2}")


def find_time(table: Table, free: Columns, given: object, financial: bool) -> Columns:
    """One column; or a date and a clock; or a year and its parts; or none."""
    if given is False:
        return []
    named = titled(free, *TIMES)
    ranked = dict.fromkeys(named + [c for c in free if not c.is_float or "date" in c.word])
    clocks = [c for c in ranked if c.mostly(CLOCK.fullmatch)]
    dated = [c for c in ranked if c.holds_dates and c not in clocks]
    parts = _year_and_parts({c.word: c for c in named})
    if given is not None:
        found = [table.column(given, "time")]
    elif not (found := dated or parts or list(filter(fits_time, ranked))):
        found = [c for c in clocks if c.first_cells[0].count(":") > 1]
        found = found or _unnamed_time(table, free, financial)
    if not found:
        for name in (c.title for c in named if c.word in DATES + _MEASURED and not c.is_text):
            notify(f"took {name} as a variable, its values being in no order; see the time option")
        return []
    if parts[:1] == [first := found[0]]:
        return parts
    beside = None if table.header else first.position + 1
    clocks = [c for c in clocks if c.word == "time" or c.position == beside]
    # Stooq gives daily bars a clock such as 000000 too, which never moves.
    bare = (c for c in named if c.word == "time" and c.mostly(_BARE_CLOCK.fullmatch))
    clocks += [c for c in bare if key_count([c]) > 1]
    return [first, *clocks[:1]] if first in dated or first.mostly(_BARE_DATE.fullmatch) else [first]


def fits_time(column: Column) -> bool:
    """Whether it is named as a time and counts like one. DAY and TIME are tickers too."""
    if (word := column.word) not in TIMES:  # Date.1 and Date_AAPL must spell dates
        values = column.known if word.startswith("date") or word.endswith("date") else None
        return values is not None and advances(values, 0.9) and calendar_dates(values) is not None
    if (values := column.known) is None:
        digits = re.compile(r"\d" if word in DATES + _MEASURED else r"\d{4}")
        return word in DATES + _MEASURED + PERIODS and column.mostly(digits.search)
    if len(values) == 0 or (word in DATES and is_whole(values) and values.min() > 1e4):
        return len(values) > 0
    dates = calendar_dates(values) if word in DATES + PERIODS else None
    values = values if dates is None else dates.asi8.astype(float)
    points, counts = np.unique(values, return_counts=True)
    even, surely = len(points) > 1 and _is_even(points, 0.75), word in DATES + _MEASURED
    if advances(values, 0.9):
        return surely or even or is_whole(values)
    # Shuffled, a count still shows: its even steps come equally often, or start from nothing.
    from_zero = even and surely and 0 <= 2 * points[0] <= points[1]
    return from_zero or (even and (counts == counts.max()).mean() >= 0.75)


def time_axis(time: Columns, date_format: str | None, financial: bool) -> pd.Index:
    """The time of each row. None of them is blank."""
    first, *others = time
    may_count = not others and date_format in (None, *EPOCHS)
    if may_count and (values := first.known) is not None:
        if len(values) < len(first.cells):
            row = np.isfinite(first.numbers()).argmin() + 1
            raise InputError(f"data row {row} has no time; fill it in")
        dated = date_format or financial or first.word in DATES + PERIODS
        dates = dates_from_numbers(values, date_format) if dated else None
        return pd.Index(values, name="time") if dates is None else dates.rename("date")
    if not (others or date_format) and (dates := iso_dates(first.cells)) is not None:
        return dates.rename("date")
    text, *parts = (column.text.to_pandas() for column in time)
    if parts and first.word == "year":
        refuse_options("a year and its parts", date_format=date_format)
        parts = [part.str.lower().str[:3].replace(_MONTHS).str.strip("q.") for part in parts]
        joint = "q" if others[0].word == "quarter" else "-"
        text = text.str.removesuffix(".0").str.cat(parts, sep=joint)
    elif parts:
        text = text + " " + parts[0]
    return parse_dates(text, date_format).rename("date")


def _year_and_parts(named: dict[str, Column]) -> Columns:
    def within(word: str, low: int, high: int) -> bool:
        if word not in named:
            return False
        if (values := named[word].known) is None:
            return named[word].mostly(lambda cell: cell[:3].lower() in _MONTHS or cell[0] in "Qq")
        return _are_within(values, low, high)

    if not within("year", 1000, 2999):
        return []
    if within("month", 1, 12):
        return [named[word] for word in ("year", "month", "day")[: 2 + within("day", 1, 31)]]
    return [named["year"], named["quarter"]] if within("quarter", 1, 4) else []


def _are_within(values: Array, low: int, high: int) -> bool:
    return is_whole(values) and len(values) > 0 and low <= values.min() <= values.max() <= high


def _unnamed_time(table: Table, free: Columns, financial: bool) -> Columns:
    """An outer column that no name gives away, but that runs as no measured series does."""
    for column in (table.columns[0], table.columns[-1]):
        if column not in free or (values := column.known) is None or len(values) < 3:
            continue
        if financial and evident_dates(values) is not None:
            return [column]
        if not advances(values, 1, strictly=True):
            continue
        is_first = column.position == 0
        if is_first and table.header and column.word in ("", "unnamed0", "index", "t", "tr"):
            return [column]
        even = len(values) >= 10 and _is_even(values, 0.75 if is_whole(values) else 1)
        # A cash account grows evenly too, but not in whole numbers.
        counted = even and is_first and (not financial or is_whole(values) or values[0] <= 1)
        if counted or (_are_within(values, 1700, 2200) and abs(np.diff(values)).min() == 1):
            notify(f"took column {column.name} as the time, for its steps; see the time option")
            return [column]
    return []


def evident_dates(values: Array) -> pd.DatetimeIndex | None:
    """The dates that numbers without a name spell: like 20240131, in even steps, or in order."""
    if len(values) < 3 or (dates := calendar_dates(values)) is None:
        return None
    spelled = 1.7e7 < values.min() < 2.2e7
    even = len(values) >= 10 and dates.is_unique and _is_even(np.sort(dates.asi8), 0.75)
    return dates if spelled or even or advances(dates.asi8, 1, strictly=True) else None


def advances(values: Array, share: float, strictly: bool = False) -> bool:
    """Whether this share of the steps go one way. Each subject or ticker may start anew."""
    steps = np.diff(values)
    steps = steps if strictly else steps[steps != 0]
    return len(steps) > 0 and max((steps > 0).mean(), (steps < 0).mean()) >= share


def _is_even(points: Array, share: float) -> bool:
    """Times are often saved with few decimals, so their steps are even only roughly."""
    steps = np.diff(points)
    usual = np.median(steps)
    return (abs(steps - usual) < 0.3 * abs(usual)).mean() >= share
