"""Which column of a table holds the time, the names, the subjects and the values."""

import numpy as np
import pyarrow.compute as pc

from corrgan.errors import InputError, notify
from corrgan.files.first_row import cell_kind
from corrgan.files.table import Table
from corrgan.matrix.entries import Array
from corrgan.readers.dates import calendar_dates
from corrgan.readers.fields import plain
from corrgan.readers.options import Options

_DATES = ("date", "dates", "datetime", "tradedate", "datum", "fecha", "timestamp", "day", "month")
_TIMES = ("time", "times", "timepoint", "seconds", "frame", "sample", "trial", "year")
_ROW_NUMBERS = ("", "unnamed0", "index")
_TICKERS = ("ticker", "symbol")
_SITES = ("region", "roi", "channel", "neuron", "unit", "cell")
_VARIABLES = (*_TICKERS, "asset", "stock", "permno", "code", *_SITES, "variable", "name", "id")
_RECORDINGS = ("subject", "subjectid", "participant", "participantid", "session", "run")
_CONDITIONS = ("condition", "stimulus")


def column_numbers(table: Table, options: Options, sideways: bool) -> list[Array | None]:
    """Each column as numbers, or None for text. Only a column of labels may mix 7203 with AAPL."""
    labelling = {*_VARIABLES, *_RECORDINGS, *_CONDITIONS, plain(options.condition)}
    columns = []
    for position, name in enumerate(table.names):
        try:
            columns.append(table.numbers(position))
        except InputError:
            if plain(name) not in labelling and not (sideways and position == 0):
                raise
            columns.append(None)
    return columns


class Roles:
    """The position of the column in each role, or None; `values` and `text` are the rest."""

    def __init__(
        self, table: Table, numbers: list[Array | None], options: Options, financial: bool
    ) -> None:
        self._table, self._numbers, self._financial = table, numbers, financial
        self._words = [plain(name) for name in table.names]
        self._free = dict.fromkeys(range(len(numbers)))

        self.condition = self._take(self._conditions(options))
        dated = [j for j in self._text() if _holds_dates(table, j)]
        # DAY and TIME are tickers too, so a column of real dates goes first.
        named = sorted(self._named(*_DATES, *_TIMES), key=lambda j: j not in dated)
        times = named if set(named) & set(dated) else dated or named
        self.time = self._take(times or self._unnamed_time())
        self.clock = self._take([j for j in self._named("time") if j in dated])
        self.recording = [] if financial else self._labels(*_RECORDINGS)
        for position in self.recording:
            self._take([position])
        self.variable = self._take(self._variables())
        self.calendar = self.time is not None and (financial or self._words[self.time] in _DATES)
        if self.variable is None and self.time is not None and self._words[self.time] == "trial":
            self.time = None  # each condition may count its trials anew
        self.text = self._text() if self.variable is None else []
        self.values = [j for j in self._free if self._holds_values(j)]
        if not self.values:
            raise InputError("found no column of numbers beside the time and the names")

    @property
    def keys(self) -> list[int]:
        single = (self.time, self.clock, self.variable, self.condition)
        return [position for position in single if position is not None] + self.recording

    def _take(self, candidates: list[int]) -> int | None:
        position = next((j for j in candidates if j in self._free), None)
        if position is not None:
            del self._free[position]
        return position

    def _named(self, *words: str) -> list[int]:
        return [self._words.index(word) for word in words if word in self._words]

    def _labels(self, *words: str) -> list[int]:
        return [j for j in self._named(*words) if _is_label(self._numbers[j])]

    def _text(self) -> list[int]:
        return [j for j in self._free if self._numbers[j] is None]

    def _conditions(self, options: Options) -> list[int]:
        if options.condition is not None:
            if not (found := self._named(plain(options.condition))):
                raise InputError(f"has no column named {options.condition!r} for the conditions")
            return found
        if len(found := self._named(*_CONDITIONS)) > 1:
            raise InputError("has a condition and a stimulus column; set condition to one of them")
        if found:
            name = self._table.names[found[0]]
            notify(f"took {name} as the trial condition, which gives noise correlations")
        return found

    def _variables(self) -> list[int]:
        """The column that names each row's variable, if the table is long."""
        if self.time is None:
            return []
        stamps, text = self._table.cells(self.time), self._text()
        if len(stamps.drop_null()) <= 1.1 * pc.count_distinct(stamps).as_py():
            return [j for j in self._named(*_TICKERS) if j in text]
        return self._labels(*_VARIABLES) or (text if len(text) == 1 and not self.recording else [])

    def _unnamed_time(self) -> list[int]:
        """An outer column that no name gives away, but that is a time axis all the same."""
        if self._financial:
            for j in (0, len(self._numbers) - 1):
                values = self._finite(j)
                spelled = len(values) > 2 and (_is_ordered(values) or values.min() > 1.7e7)
                if spelled and calendar_dates(values) is not None:
                    return [j]
        if len(values := self._finite(0)) < 3 or not _is_ordered(values):
            return []
        if self._table.header and self._words[0] in (*_ROW_NUMBERS, "t", "tr"):
            return [0]
        # Times are often saved with few decimals, so their steps are even only roughly.
        steps = np.diff(values)
        even = len(values) >= 10 and np.ptp(steps) < 0.3 * abs(steps.mean())
        if not even or (self._financial and values[0] > 1):
            return []
        notify(f"took column {self._table.names[0] or 1} as the time: it changes in even steps")
        return [0]

    def _finite(self, position: int) -> Array:
        values = self._numbers[position]
        return np.empty(0) if values is None else values[np.isfinite(values)]

    def _holds_values(self, position: int) -> bool:
        word, values, table = self._words[position], self._numbers[position], self._table
        if values is None or (word in _TIMES and not self._financial):
            return False
        if table.header and position == 0 and word in _ROW_NUMBERS and _is_label(values):
            return False
        # Without a header, an empty column inside the table still takes up its number.
        margin = bool(table.header) or position in (0, len(self._numbers) - 1)
        return not (margin and not table.names[position] and table.is_empty(position))


def _holds_dates(table: Table, position: int) -> bool:
    cells = [str(cell).strip() for cell in table.cells(position).drop_null()[:9].to_pylist()]
    return 2 * list(map(cell_kind, cells)).count("date") > len(cells)


def _is_label(values: Array | None) -> bool:
    return values is None or not (values[np.isfinite(values)] % 1).any()


def _is_ordered(values: Array) -> bool:
    return bool((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all())
