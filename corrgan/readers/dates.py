"""Time axes: dates in their many spellings, and counted or measured time."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd

from corrgan.errors import InputError
from corrgan.matrix.entries import Array

_OFFSET = r"(:\d\d(?:\.\d+)?)\s?(?:Z|UTC|[+-]\d\d:?\d\d)$"
_THREE_NUMBERS = re.compile(r"\d\d?([-/.])\d\d?\1(\d{4}|\d\d)(?= |$)")
_QUARTER = re.compile(r"(?:q([1-4])|([1-4])q)[-/ ]?(\d{4})|(\d{4})[- ]?q([1-4])", re.I)
_MONTH = re.compile(r"(?P<m>\d\d?)[-/.](?P<y>\d{4})|(?P<year>\d{4})[Mm](?P<month>\d\d?)")
_SPREADSHEET_EPOCH = "1899-12-30"
CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?", re.IGNORECASE)


def parse_dates(text: pd.Series, date_format: str | None) -> pd.Index:
    """Dates or clock times. A daily series keeps its local dates, whatever its time zone."""
    codes, spellings = pd.factorize(text)
    if CLOCK.fullmatch(spellings[0]) and spellings[0][-1].isdigit() and not date_format:
        clocks = spellings.str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True)
        times = pd.to_timedelta(clocks, errors="coerce").total_seconds()
    else:
        local = spellings.str.replace(_OFFSET, r"\1", regex=True)
        times = _dates(local, date_format) if date_format else _guessed_dates(local)
        if times.normalize().nunique() == times.nunique():
            times = times.normalize()
        elif not local.equals(spellings):  # clocks go back, so local times can repeat
            times = _dates(spellings, "ISO8601")
    if times.hasnans:
        raise InputError(
            f"{spellings[times.isna()][0][:40]!r} is not a date like {spellings[0]!r}; remove "
            "totals and notes below the table, or set date_format, such as '%d/%m/%Y', "
            "or set time to another column"
        )
    return times[codes]


def calendar_dates(values: Array) -> pd.DatetimeIndex | None:
    """The dates that numbers spell, if all do: 20240131, 202401, 01.2024, 45322 or Unix time."""
    low, high = values.min(), values.max()
    if low >= 1e8 and high < 1e19:
        unit = ("s", "ms", "us", "ns")[max(int(np.log10(high) - 7.7) // 3, 0)]
        times = pd.to_datetime(values, unit=unit, errors="coerce")
        times = times.normalize() if times.normalize().nunique() == times.nunique() else times
    elif (values % 1).any():
        months, years = np.divmod(np.round(values.clip(-99, 99) * 1e4, 6), 1e4)
        whole = not (years % 1).any() and len(set(months)) > 2
        return (
            calendar_dates(100 * years + months)
            if whole and 1 <= low < high < 13 and years.min() > 1700
            else None
        )
    elif low >= 1e4 and high < 8e4:
        times = pd.to_datetime(values, unit="D", origin=_SPREADSHEET_EPOCH)
    elif low >= 1.7e5 and high < 2.2e7:
        spelled = pd.Index(values.astype(np.int64).astype(str))
        times = _dates(spelled, "%Y%m" if high < 1e6 else "%Y%m%d")
    else:
        return None
    return None if times.hasnans else times


def require_sortable(values: Array) -> None:
    """Refuse dates such as 31012024, which would be sorted by their day."""
    in_order = _in_order(pd.Index(values).unique())
    if not in_order and 1e4 < values.min() <= values.max() < 1e8 and not (values % 1).any():
        raise InputError(
            f"dates like {values[0]:.0f} do not show their order; set date_format, such as '%d%m%Y'"
        )


def point_in_time(name: str, value: Any, index: pd.Index, *, closing: bool = False) -> Any:
    """A user's bound as a point on the axis. A closing bound of 2015 takes in all of 2015."""
    dated = isinstance(index, pd.DatetimeIndex)
    try:
        if not dated:
            return float(value)
        if not re.match(r"\d{4}", str(value)):  # 01/02/2020 is two different days
            raise ValueError(value)
        period = pd.Period(shown(value))
        return period.end_time if closing else period.start_time
    except (TypeError, ValueError) as error:
        wanted = "a date such as 2016-01-31" if dated else "a number, as these data have no dates"
        raise InputError(f"{name} must be {wanted}; not {value!r}") from error


def shown(time: object) -> str:
    return str(time).removesuffix(" 00:00:00")


def _dates(text: pd.Index, date_format: str) -> pd.DatetimeIndex:
    try:
        with warnings.catch_warnings(action="ignore"):
            dates = pd.to_datetime(text, format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"date_format {date_format!r} is not a format: {error}") from error
    dates = dates.tz_localize(None)
    if "%y" in date_format:  # Python reads 62 as 2062
        dates = dates.where(dates.year <= pd.Timestamp.now().year, dates - pd.DateOffset(years=100))
    return dates


def _guessed_dates(text: pd.Index) -> pd.DatetimeIndex:
    if _QUARTER.fullmatch(text[0]) or _MONTH.fullmatch(text[0]):
        return _dates(text.map(_iso_month), "%Y-%m")
    if not (match := _THREE_NUMBERS.match(text[0])):
        return _dates(text, _format_of(text))
    # A spreadsheet respells the dates that it can read, and may swap their days and months.
    alike = text.str.replace(r"^(\d+)[-/.](\d+)[-/.]", rf"\1{match[1]}\2{match[1]}", regex=True)
    dates = _dates(alike, _format_of(alike))
    return dates if _in_order(dates.dropna()) else dates.where(alike == text)


def _iso_month(cell: str) -> str:
    if quarter := _QUARTER.fullmatch(cell):
        return f"{quarter[3] or quarter[4]}-{3 * int(quarter[1] or quarter[2] or quarter[5]) - 2}"
    return (
        month.expand(r"\g<y>\g<year>-\g<m>\g<month>") if (month := _MONTH.fullmatch(cell)) else ""
    )


def _in_order(times: pd.Index) -> bool:
    return times.is_monotonic_increasing or times.is_monotonic_decreasing


def _format_of(text: pd.Index) -> str:
    """The one format that fits every date. Where two do, only one may leave them in order."""
    first = text[0]
    if match := _THREE_NUMBERS.match(first):
        mark, year = match[1], "Y" if len(match[2]) == 4 else "y"
        orders = [f"dm{year}"] + [f"md{year}"] * (mark != ".") + ["ymd"] * (year == "y")
        clock = ("", " %H:%M", " %H:%M:%S")[min(first.count(":"), 2)]
        clock = clock.replace("%H", "%I") + " %p" if first.upper().endswith("M") else clock
        formats = [mark.join(f"%{part}" for part in order) + clock for order in orders]
    elif re.fullmatch(r"[A-Za-z]{3}-\d\d", first):
        formats = ["%b-%y"]
    elif re.fullmatch(r"\d\d?-[A-Za-z]{3}-\d\d", first):
        formats = ["%d-%b-%y"]
    else:
        return "ISO8601" if re.match(r"\d{4}-\d", first) else "mixed"
    readings = {form: _dates(text, form) for form in formats}
    fitting = [form for form, dates in readings.items() if not dates.hasnans]
    if len(fitting) <= 1:
        return min(readings, key=lambda form: readings[form].isna().sum())
    ordered = [form for form in fitting if _in_order(readings[form])]
    if len(ordered) != 1:
        raise InputError(
            f"in dates like {first!r} the day and the month cannot be told apart; "
            f"set date_format to {' or '.join(map(repr, fitting))}"
        )
    return ordered[0]
