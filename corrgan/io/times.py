"""Which columns of a table hold its time, and the axis that they make."""

import calendar
import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from corrgan.errors import InputError, notify
from corrgan.io.columns import column_named, is_whole, known_numbers, plain
from corrgan.io.dates import CLOCK, calendar_dates, parse_dates, require_sortable
from corrgan.io.numerals import cell_kind
from corrgan.io.options import Options
from corrgan.io.table import Table
from corrgan.matrix.entries import Array

DATES = ("date", "dates", "datetime", "tradedate", "datum", "fecha", "timestamp")
_MEASURED = ("time", "times", "timepoint", "seconds")
PERIODS = ("day", "month", "quarter", "period")
TIMES = (*DATES, *PERIODS, *_MEASURED, "frame", "sample", "subbrick", "trial", "year")
_MONTHS = {name.lower(): str(number) for number, name in enumerate(calendar.month_abbr)}
_BARE_DATE, _BARE_CLOCK = re.compile(r"(19|20)\d{6}"), re.compile(r"[0-2]\d([0-5]\d){2}")


def find_time(table: Table, free: list[int], options: Options, financial: bool) -> list[int]:
    """One column; or a date and a clock; or a year and its parts; or none."""
    if options.time is False:
        return []
    words = {j: plain(table.names[j]) for j in free}
    named = sorted((j for j in free if words[j] in TIMES), key=lambda j: TIMES.index(words[j]))
    clocks = [j for j in free if _mostly(table, j, CLOCK.fullmatch)]
    ranked = dict.fromkeys(named + free)
    dated = [j for j in ranked if holds_dates(table, j) and j not in clocks]
    parts = _year_and_parts(table, {words[j]: j for j in named})
    if options.time is not None:
        found = [column_named(table, options.time, "time")]
    elif not (found := dated or parts or [j for j in ranked if fits_time(table, j)]):
        found = [j for j in clocks if table.text(j).drop_null()[0].as_py().count(":") > 1]
        found = found or _unnamed_time(table, free, financial)
    if not found:
        for j in (j for j in named if words[j] in DATES + _MEASURED and not table.is_text(j)):
            name = table.names[j]
            notify(f"took {name} as a variable, its values being in no order; see the time option")
        return []
    first = found[0]
    if parts[:1] == [first]:
        return parts
    clocks = [j for j in clocks if words[j] == "time" or (not table.header and j == first + 1)]
    clocks += [j for j in named if words[j] == "time" and _is_bare_clock(table, j)]
    day = first in dated or _mostly(table, first, _BARE_DATE.fullmatch)
    return [first, *clocks[:1]] if day else [first]


def holds_dates(table: Table, position: int) -> bool:
    return _mostly(table, position, lambda cell: cell_kind(cell) == "date")


def fits_time(table: Table, position: int) -> bool:
    """Whether a column is named as a time and counts like one. DAY and TIME are tickers too."""
    word = plain(table.names[position])
    if word not in TIMES:  # Date.1 and Date_AAPL must spell dates, in order
        values = known_numbers(table, position) if re.search("^date|date$", word) else None
        return values is not None and advances(values, 0.9) and calendar_dates(values) is not None
    if (values := known_numbers(table, position)) is None:
        digits = re.compile(r"\d" if word in DATES + _MEASURED else r"\d{4}")
        return word in DATES + _MEASURED + PERIODS and _mostly(table, position, digits.search)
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


def time_axis(
    table: Table, cells: pd.DataFrame, time: list[int], options: Options, financial: bool
) -> pd.Index:
    """The times of the rows in `cells`, which holds the text of the columns in `time`."""
    first, *others = time
    word, text = plain(table.names[first]), cells[first]
    if others and word == "year":
        options.refuse(["date_format"], "a year and its parts in separate columns")
        parts = [cells[j].str.lower().str[:3].replace(_MONTHS).str.strip("q.") for j in others]
        joint = "q" if plain(table.names[others[0]]) == "quarter" else "-"
        text = text.str.removesuffix(".0").str.cat(parts, sep=joint)
    elif others:
        text = text + " " + cells[others[0]]
    if others or options.date_format or known_numbers(table, first) is None:
        return parse_dates(text, options.date_format).rename("date")
    values = np.asarray(table.numbers(first))[cells.index]
    if not (finite := np.isfinite(values)).all():
        raise InputError(f"data row {cells.index[~finite][0] + 1} has no time; fill it in")
    if financial or word in DATES + PERIODS:
        if (dates := calendar_dates(values)) is not None:
            return dates.rename("date")
        require_sortable(values, "set date_format, such as '%d%m%Y'")
    return pd.Index(values, name="time")


def _is_bare_clock(table: Table, position: int) -> bool:
    """Such as 153500. Stooq gives daily bars one too, which never moves."""
    return (
        _mostly(table, position, _BARE_CLOCK.fullmatch) and len(table.text(position).unique()) > 1
    )


def _year_and_parts(table: Table, named: dict[str, int]) -> list[int]:
    def within(word: str, low: int, high: int) -> bool:
        if word not in named:
            return False
        if (values := known_numbers(table, named[word])) is None:
            return _mostly(
                table, named[word], lambda cell: cell[:3].lower() in _MONTHS or cell[0] in "Qq"
            )
        return is_whole(values) and len(values) > 0 and low <= values.min() <= values.max() <= high

    if not within("year", 1000, 2999):
        return []
    if within("month", 1, 12):
        return [named[word] for word in ("year", "month", "day")[: 2 + within("day", 1, 31)]]
    return [named["year"], named["quarter"]] if within("quarter", 1, 4) else []


def _unnamed_time(table: Table, free: list[int], financial: bool) -> list[int]:
    """An outer column that no name gives away, but that is a time axis all the same."""
    outer = {j: known_numbers(table, j) for j in (0, len(table.names) - 1) if j in free}
    for j, values in outer.items():
        if financial and values is not None and evident_dates(values) is not None:
            return [j]
    values = outer.get(0)
    if values is None or len(values) < 3 or not advances(values, 1, strictly=True):
        return []
    if table.header and plain(table.names[0]) in ("", "unnamed0", "index", "t", "tr"):
        return [0]
    if len(values) < 10 or not _is_even(values, 1) or (financial and values[0] > 1):
        return []
    notify(f"took column {table.name(0)} as the time, for its even steps; see the time option")
    return [0]


def evident_dates(values: Array) -> pd.DatetimeIndex | None:
    """The dates that numbers without a name spell: like 20240131, in even steps, or in order."""
    if len(values) < 3 or (dates := calendar_dates(values)) is None:
        return None
    spelled = 1.7e7 < values.min() < 2.2e7
    even = len(values) >= 10 and dates.is_unique and _is_even(np.sort(dates.asi8), 0.75)
    return dates if spelled or even or advances(dates.asi8, 1, strictly=True) else None


def _mostly(table: Table, position: int, test: Callable[[str], object]) -> bool:
    """Whether most of the first cells of a column that is no plain numbers pass a test."""
    if position not in table.spelled:
        return False
    column = table.columns[position]
    cells = [str(cell).strip() for cell in column[:1000].drop_null()[:9].to_pylist()]
    return 2 * sum(bool(cell and test(cell)) for cell in cells) > len(cells)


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
