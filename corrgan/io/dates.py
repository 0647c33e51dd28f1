"""Time axes: dates in their many spellings, and counted or measured time."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corrgan.errors import InputError, notify, without_warnings_from
from corrgan.io.numerals import MONTH
from corrgan.matrix.entries import Array

_OFFSET = r"(?P<end>:\d\d(?:\.\d+)?)\s?(?:Z|UTC|GMT|(?:UTC|GMT)?(?P<offset>[+-][01]\d:?[0-5]\d))$"
_QUARTER = re.compile(r"(?:q([1-4])|([1-4])q)[-/ ]?(\d{4})|(\d{4})[- ]?q([1-4])", re.I)
_NEEDLESS = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+|(?<=[a-z]{3})[a-z]+", re.I)
# The orders in which people write the parts of a date, in the letters of `strptime`.
_ORDERS = ("Ymd", "dmY", "mdY", "dmy", "mdy", "ymd", "dby", "bdy", "Ym", "mY", "by", "yb", "my")
EPOCHS = {"excel": "1899-12-30", "stata": "1960-01-01"}  # from which they count days
_DAY_SECONDS = 86_400
_RUN_TOGETHER = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
LAST_SERIAL = 80_000  # of a spreadsheet's days, in the year 2119
CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?", re.IGNORECASE)


def parse_dates(text: pd.Series, date_format: str | None) -> pd.Index:
    """Dates or clock times. A daily series keeps its local dates, whatever its time zone."""
    codes, spellings = pd.factorize(text)
    if CLOCK.fullmatch(spellings[0]) and spellings[0][-1].isdigit() and not date_format:
        clocks = spellings.str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True)
        times = _past_midnight(pd.to_timedelta(clocks, errors="coerce").total_seconds())
    else:
        # pandas would do this replacement cell by cell, in Python.
        bare = pc.replace_substring_regex(pa.array(spellings), _OFFSET, r"\1")
        local = pd.Index(bare.to_pandas(), spellings.dtype)
        if local.equals(spellings):
            times = _dates(local, date_format) if date_format else _guessed_dates(local)
            times = _as_days(times, in_utc=False)
        else:
            form = date_format and re.sub(r" ?(GMT|UTC)?(%?Z|%z)$", "", date_format)
            times = _zoned(_dates(local, form) if form else _guessed_dates(local), spellings)
    if times.hasnans:
        stray = spellings[times.isna()][0]
        like = "in a known format" if stray == spellings[0] else f"like {spellings[0]!r}"
        raise InputError(
            f"{stray[:40]!r} is not a date {like}; remove totals and notes below the table, "
            "or set date_format, such as '%d/%m/%Y', or set time to another column"
        )
    return times[codes]


def iso_dates(cells: pa.ChunkedArray) -> pd.DatetimeIndex | None:
    """Arrow reads the commonest spelling, without an offset, many times faster than pandas."""
    if getattr(cells.type, "tz", None) or pa.types.is_floating(cells.type):
        return None
    try:
        times = pd.DatetimeIndex(cells.cast(pa.timestamp("us")).to_numpy())
    except pa.ArrowInvalid:
        return None
    return _as_days(times, in_utc=False)


def numeric_format(first: str, cells: pa.ChunkedArray) -> str | None:
    """That of dates such as 31/01/2024, if all are written with the same marks."""
    if not (match := re.fullmatch(r"\d\d?([-/.])\d\d?\1\d+", first)):
        return None
    text = pd.Index(cells.unique().drop_null().to_pandas()).str.strip()
    text = text[text != ""]
    return _format_of(text) if (text.str.count(re.escape(match[1])) == 2).all() else None


def dates_from_numbers(values: Array, epoch: str | None) -> pd.DatetimeIndex | None:
    """As `calendar_dates`, or the days since an epoch. What may be read in two ways is refused."""
    if epoch:
        days = pd.to_datetime(values, unit="D", origin=EPOCHS[epoch], errors="coerce")
        if len(far := values[~days.year.isin(range(1, 10**4))]):
            raise InputError(f"{far[0]:.0f} is no count of days for {epoch}; unset date_format")
        return days
    dates, whole = calendar_dates(values), not (values % 1).any()
    today = (pd.Timestamp.now() - pd.Timestamp(EPOCHS["stata"])).days
    if dates is not None and whole and 1e4 <= values.min() <= values.max() <= today + 366:
        raise InputError(
            f"the day {values[0]:.0f} is in {dates[0].year} for Excel, and 60 years later for "
            "Stata and SAS; set date_format to excel or stata"
        )
    large = whole and 1e4 < values.min() <= values.max() < 1e8
    if dates is None and large and not _in_order(pd.Index(values).unique()):
        raise InputError(
            f"dates like {values[0]:.0f} do not show their order; set date_format, such as '%d%m%Y'"
        )
    return dates


def calendar_dates(values: Array) -> pd.DatetimeIndex | None:
    """The dates that numbers spell, if all do: 20240131, 202401, 01.2024, 45322 or Unix time."""
    low, high = values.min(), values.max()
    if (spelled := _run_together(values)) is not None:
        times = spelled
    elif low >= 1e8 and high < 1e19:
        # Each value has its own unit: Binance went from milliseconds to microseconds.
        units = ((np.log10(values) - 7.7) // 3).clip(0).astype(int)
        finest = values * 1000.0 ** (units.max() - units)
        times = pd.to_datetime(finest, unit=("s", "ms", "us", "ns")[units.max()], errors="coerce")
        # A clock that counts from a recording's start passes through every size.
        is_clock = times.hasnans or finest.max() > 100 * finest.min()
        return None if is_clock else _as_days(times, in_utc=True)
    elif (values % 1).any():
        months, years = np.divmod(np.round(values.clip(-99, 99) * 1e4, 6), 1e4)
        whole = not (years % 1).any() and len(set(months)) > 2
        fits = whole and 1 <= low < high < 13 and years.min() > 1700
        return calendar_dates(100 * years + months) if fits else None
    elif low >= 1e4 and high < LAST_SERIAL:
        times = pd.to_datetime(values, unit="D", origin=EPOCHS["excel"])
    else:
        return None
    return _as_days(times, in_utc=False)


def point_in_time(name: str, value: Any, index: pd.Index, *, closing: bool = False) -> Any:
    """A user's bound as a point on the axis. A closing bound of 2015 takes in all of 2015."""
    dated = isinstance(index, pd.DatetimeIndex)
    instant = dated and re.search(_OFFSET, str(value)) and not one_a_day(index)
    if instant and index.tz is None:
        raise InputError(f"the table's times have no time zone; give {name} without one")
    try:
        if not dated:
            return float(value)
        if not re.match(r"\d{4}", str(value)):  # 01/02/2020 is two different days
            raise ValueError(value)
        if instant:
            return pd.Timestamp(value)
        period = pd.Period(shown(value))
        edge = period.end_time if closing else period.start_time
        # Some zones change their clocks at midnight.
        return edge.tz_localize(index.tz, ambiguous=not closing, nonexistent="shift_forward")
    except (TypeError, ValueError) as error:
        wanted = "a date such as 2016-01-31" if dated else "a number, as these data have no dates"
        raise InputError(f"{name} must be {wanted}; not {value!r}") from error


def has_zone(cell: str) -> bool:
    """Whether a date ends in an offset, or is Unix time."""
    unix = re.fullmatch(r"\d{9,}(\.\d*)?|\d\.\d+e\+?\d+", cell)
    return bool(re.search(_OFFSET, cell) or (unix and _run_together(np.r_[float(cell)]) is None))


def is_intraday(times: pd.Index) -> bool:
    """Daily rows that end with a live quote are not."""
    return isinstance(times, pd.DatetimeIndex) and (
        times.normalize().nunique() <= 0.9 * times.nunique()
    )


def one_a_day(times: pd.DatetimeIndex) -> bool:
    """The first few rows settle it for most intraday tables."""
    return all(
        some.is_normalized or some.normalize().nunique() == some.nunique()
        for some in (times[:100], times)
    )


def may_begin_a_day(times: pd.DatetimeIndex, in_utc: bool) -> NDArray[np.bool_]:
    """Midnights east of Greenwich; in local time, the evenings on which trade in futures begins."""
    whole = times == times.floor("h")
    if not in_utc:
        return whole & (times.hour >= 17)
    # Before 16:00, a time off the hour is a close in the Middle East.
    return (whole & (times.hour >= 11)) | ((times == times.floor("15min")) & (times.hour >= 16))


def shown(time: object) -> str:
    return str(time).removesuffix(" 00:00:00")


def _as_days(times: pd.DatetimeIndex, in_utc: bool) -> pd.DatetimeIndex:
    """Daily rows lose their time of day, unless it leaves their date open."""
    if not one_a_day(times) or times.is_normalized:
        return times
    return times.where(may_begin_a_day(times, in_utc), times.normalize())


def _zoned(local: pd.DatetimeIndex, spellings: pd.Index) -> pd.DatetimeIndex:
    """Times within the day go to UTC: clocks go back, and another file may have another zone."""
    found = pc.extract_regex(pa.array(spellings), _OFFSET).flatten()[1].fill_null("")
    codes, offsets = pd.factorize(found.to_pandas())
    if not any(shifts := [pd.Timestamp(f"2000-01-01T00:00{each}").utcoffset() for each in offsets]):
        return _as_days(local, in_utc=True)
    if not is_intraday(local):
        return _as_days(local, in_utc=False)
    notify("converted the times to UTC, in which start, end and sampling count too")
    return local - pd.to_timedelta(shifts).fillna(pd.Timedelta(0))[codes]


def _past_midnight(seconds: pd.Index) -> pd.Index:
    """Clock times that are in order only if a new day begins among them, as a night's are."""
    unbroken = pd.Index(np.unwrap(seconds, period=_DAY_SECONDS))
    if _in_order(seconds) or not _in_order(unbroken):
        return seconds
    notify("the clock passes midnight; took the times after it for the next day's")
    return unbroken - _DAY_SECONDS * (unbroken.min() // _DAY_SECONDS)


def _run_together(values: Array) -> pd.DatetimeIndex | None:
    """Such as 202401, 20240131 or 202401311600."""
    first, last = f"{values.min():.0f}", f"{values.max():.0f}"
    # With a clock, 17 and 18 would be this century's Unix time.
    earliest = "17" if len(last) <= 8 else "19"
    if len(first) != len(last) or len(last) not in _RUN_TOGETHER:
        return None
    if not earliest <= first <= last < "22" or (values % 1).any():
        return None
    times = _dates(pd.Index(values.astype(np.int64).astype(str)), _RUN_TOGETHER[len(last)])
    return None if times.hasnans else times


def _dates(text: pd.Index, date_format: str) -> pd.DatetimeIndex:
    try:
        with without_warnings_from("pandas|corrgan"):
            dates = pd.to_datetime(text, format=date_format, errors="coerce", utc=True, cache=False)
    except (TypeError, ValueError, re.error) as error:
        raise InputError(f"date_format {date_format!r} is not a format: {error}") from error
    dates = dates.tz_localize(None)
    return _in_their_century(dates) if "%y" in date_format and dates.notna().any() else dates


def _in_their_century(dates: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Years of two digits run on without a leap, and end at most 20 years from now."""
    years = np.unique(dates.dropna().year % 100)
    last = years[np.diff(years, append=years[0] + 100).argmax()]
    limit = pd.Timestamp.now().year + 20
    last = limit - (limit - last) % 100
    century = pd.DateOffset(years=100)
    dates = dates.where(dates.year <= last, dates - century)
    return dates.where(dates.year > last - 100, dates + century)


def _guessed_dates(text: pd.Index) -> pd.DatetimeIndex:
    if re.search("(?i)[a-z]{3}", text[0]):  # no weekday, and three letters of the month
        text = text.str.replace(_NEEDLESS, "", regex=True)
    if _QUARTER.fullmatch(text[0]):
        return _dates(text.map(lambda cell: _QUARTER.sub(_first_month, cell)), "%Y-%m")
    if not (match := re.match(r"\d\d?([-/.])\d\d?\1", text[0])):
        return _dates(text, _format_of(text))
    # A spreadsheet respells the dates that it can read, and may swap their days and months.
    alike = text.str.replace(r"^(\d+)[-/.](\d+)[-/.]", rf"\1{match[1]}\2{match[1]}", regex=True)
    dates = _dates(alike, _format_of(alike))
    return dates if _in_order(dates.dropna()) else dates.where(alike == text)


def _first_month(quarter: re.Match[str]) -> str:
    return f"{quarter[3] or quarter[4]}-{3 * int(quarter[1] or quarter[2] or quarter[5]) - 2}"


def _in_order(times: pd.Index) -> bool:
    return times.is_monotonic_increasing or times.is_monotonic_decreasing


def _format_of(text: pd.Index) -> str:
    """The one format that fits every date. Where two do, only one may leave them in order."""
    first = text[0]
    if re.match(r"\d{4}", first) and not _dates(text[:1], "ISO8601").hasnans:
        return "ISO8601"
    if re.search(MONTH, first, re.IGNORECASE) and re.search(r"\d{4}", first):
        return "mixed"  # safe only where the month and the year both show
    formats = [form for form in _formats_like(first) if not _dates(text[:1], form).hasnans]
    readings = {form: _dates(text, form) for form in formats}
    fitting = [form for form, dates in readings.items() if not dates.hasnans]
    if not fitting:
        return min(readings, key=lambda form: readings[form].isna().sum(), default="ISO8601")
    # In Jan-05 the year may be a day.
    if len(fitting) == 1 and ("%d" in fitting[0] or "%Y" in fitting[0]):
        return fitting[0]
    ordered = [form for form in fitting if _in_order(readings[form])]
    if len(ordered) != 1:
        rivals = fitting if fitting[1:] else [*fitting, fitting[0].replace("%y", "%d")]
        raise InputError(
            f"in dates like {first!r} the day and the month or year cannot be told apart; "
            f"set date_format to {' or '.join(map(repr, rivals))}"
        )
    return ordered[0]


def _formats_like(date: str) -> list[str]:
    """The date with a code for each of its parts, in every order that they can have."""
    form, parts = re.subn(rf"(?i)\d+|{MONTH}", "%{}", re.sub("[%{}]", "", date))
    form, twelve_hours = re.subn(r"(?i)[ap]m$", "%p", form)
    clock = "IMSf" if twelve_hours else "HMSf"
    orders = [order for order in _ORDERS if len(order) == min(parts, 3) and parts <= 7]
    # Points between numbers are European, and never follow the month.
    formats = (form.format(*order, *clock) for order in orders)
    return [form for form in formats if not form.startswith("%m.%d")]
