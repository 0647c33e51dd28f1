"""Which column of a table holds the time, the names, the subjects and the values."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from corrgan.errors import InputError, notify
from corrgan.files.layout import looks_like_date
from corrgan.files.tables import Table
from corrgan.matrix.entries import Array
from corrgan.series.dates import calendar_dates
from corrgan.series.options import Options

# What a column's name says about its values, the best choice first.
SAYS = {
    **dict.fromkeys(["adjclose", "adjustedclose", "adjusted", "closeadj", "adjprice"], "prices"),
    **dict.fromkeys(["close", "closelast", "closeprice", "pxlast", "price", "prices"], "prices"),
    **dict.fromkeys(["return", "returns", "ret", "logreturn", "logreturns"], "returns"),
}
FIELDS = {*SAYS, "open", "high", "low", "volume", "dividends", "stocksplits", "capitalgains"}
_DATES = ("date", "dates", "datetime", "tradedate", "datum", "fecha", "timestamp", "day", "month")
_TIMES = ("time", "times", "timepoint", "seconds", "frame", "sample", "trial", "year")
_ROW_NUMBERS = ("", "unnamed0", "index", "t", "tr")  # T and TR are tickers too
_VARIABLES = ("ticker", "symbol", "asset", "stock", "permno", "code", "variable", "region", "roi")
_VARIABLES += ("channel", "neuron", "unit", "cell", "name", "id")
_RECORDINGS = ("subject", "subjectid", "participant", "participantid", "session", "run")
_CONDITIONS = ("condition", "stimulus")


@dataclass(frozen=True)
class Roles:
    """Column positions. `calendar` says that numbers in the time column may spell dates."""

    time: int | None
    clock: int | None
    calendar: bool
    variable: int | None
    recording: list[int]
    condition: int | None
    values: list[int]
    text: list[int]

    @property
    def keys(self) -> list[int]:
        single = (self.time, self.clock, self.variable, self.condition)
        return [position for position in single if position is not None] + self.recording


def plain(name: object) -> str:
    """A name without its case, spacing and unit: 'Time (s)' and 'time_ms' give 'time'."""
    return re.sub(r"\s*[(\[].*|_m?s$|[\W_]", "", str(name).lower())


def column_numbers(table: Table, options: Options) -> list[Array | None]:
    """Each column as numbers, or None for text. Only a column of labels may mix 7203 with AAPL."""
    labelling = {*_VARIABLES, *_RECORDINGS, *_CONDITIONS, plain(options.condition)}
    columns = []
    for position, name in enumerate(table.names):
        try:
            columns.append(table.numbers(position))
        except InputError:
            if plain(name) not in labelling:
                raise
            columns.append(None)
    return columns


def find_roles(
    table: Table, numbers: list[Array | None], options: Options, financial: bool
) -> Roles:
    words = [plain(name) for name in table.names]
    free = list(range(len(words)))

    def take(candidates: list[int]) -> int | None:
        position = next((j for j in candidates if j in free), None)
        if position is not None:
            free.remove(position)
        return position

    def named(*wanted: str) -> list[int]:
        return [words.index(word) for word in wanted if word in words]

    condition = take(_condition_column(table, words, options))
    dated = [j for j in free if numbers[j] is None and _holds_dates(table, j)]
    # DAY and TIME are tickers too, so a column of real dates goes first.
    time = take(
        [j for j in named(*_DATES) if j in dated]
        + dated
        + [j for j in named(*_DATES, *_TIMES) if numbers[j] is not None]
        + ([0] if _counts_time(table, numbers[0], financial) else [])
    )
    clock = take([j for j in named("time") if j in dated])
    if time != 0 and table.header and words[0] in _ROW_NUMBERS[:3] and _is_row_number(numbers[0]):
        take([0])
    recording = [] if financial else [j for j in named(*_RECORDINGS) if _is_label(numbers[j])]
    free = [j for j in free if j not in recording]
    text = [j for j in free if numbers[j] is None]
    variable = None
    if time is not None:
        candidates = [j for j in named(*_VARIABLES) if _is_label(numbers[j])]
        stamps = table.columns[time]
        repeats = len(stamps.drop_null()) > 1.1 * pc.count_distinct(stamps).as_py()
        variable = take(
            candidates + text[:1] * (len(text) == 1 and not recording)
            if repeats
            else [j for j in named("ticker", "symbol") if j in text]
        )
    if not financial:  # counters beside the time, such as a frame number, are no signals
        free = [j for j in free if words[j] not in _TIMES or numbers[j] is None]
    values = [
        j
        for j in free
        if (column := numbers[j]) is not None and (table.names[j] or not np.isnan(column).all())
    ]
    if not values:
        raise InputError("found no column of numbers beside the time and the names")
    calendar = time is not None and (financial or words[time] in _DATES)
    text = [j for j in text if j != variable] if variable is None else []
    return Roles(time, clock, calendar, variable, recording, condition, values, text)


def _condition_column(table: Table, words: list[str], options: Options) -> list[int]:
    if isinstance(options.condition, str):
        if plain(options.condition) not in words:
            raise InputError(f"has no column named {options.condition!r} to take conditions from")
        return [words.index(plain(options.condition))]
    found = [j for j, word in enumerate(words) if word in _CONDITIONS]
    if len(found) > 1:
        raise InputError("has both a condition and a stimulus column; set condition to one of them")
    if found:
        notify(f"took {table.names[found[0]]} as the trial condition, for noise correlations")
    return found


def _holds_dates(table: Table, position: int) -> bool:
    cells = table.text(position).drop_null()[:9].to_pylist()
    return 2 * sum(map(looks_like_date, cells)) > len(cells)


def _is_label(values: Array | None) -> bool:
    return values is None or not np.nan_to_num(values % 1).any()


def _is_row_number(values: Array | None) -> bool:
    return values is not None and _is_label(values)


def _counts_time(table: Table, values: Array | None, financial: bool) -> bool:
    """Whether a first column that no name gives away is a time axis all the same."""
    if values is None or len(values := values[np.isfinite(values)]) < 3:
        return False
    steps = np.diff(values)
    ordered = (steps > 0).all() or (steps < 0).all()
    if (
        table.header
        and plain(table.names[0]) in _ROW_NUMBERS
        and (ordered or (not table.names[0] and _is_label(values)))
    ):
        return True
    if financial and (ordered or values.min() > 1.7e7) and calendar_dates(values) is not None:
        return True
    # Times are often saved with few decimals, so their steps are even only roughly.
    even = len(values) >= 10 and ordered and np.ptp(steps) < 0.3 * abs(steps.mean())
    if even and (not financial or values[0] <= 1):
        notify(f"took column {table.names[0] or 1} as the time, since it changes in even steps")
        return True
    return False
