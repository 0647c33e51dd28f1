"""Which columns of a table hold its times, subjects, conditions, variables and values.

A name proposes a role, and the values can only rule it out.
"""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from corrgan.errors import InputError, name_some, notify, notify_about
from corrgan.io.columns import ANIMALS, PEOPLE, RUNS, SHORT, TICKERS, is_whole, plain
from corrgan.io.dates import numeric_format
from corrgan.io.fields import SAYS, is_adjusted, single_field, variable_titles
from corrgan.io.layout import Layout
from corrgan.io.options import FINANCIAL, ORIENTATIONS, Options
from corrgan.io.orientation import require_time_down_the_rows
from corrgan.io.table import Column, Columns, Table, key_count, row_keys, titled, values_of
from corrgan.io.times import TIMES, advances, find_time, fits_time
from corrgan.matrix.labels import distinct

_SOURCES = ("region", "roi", "channel", "neuron", "unit", "cell")
_VARIABLES = (*TICKERS, "asset", "stock", "permno", "code", *_SOURCES, "variable", "name", "id")
# Unlike a bare "mouse", these never head a count.
_SUBJECTS = (
    *(word for word in PEOPLE if word not in SHORT),
    *(f"{word}id" for word in PEOPLE + ANIMALS),
)
_ANIMALS = tuple(word + end for word in ANIMALS for end in ("", "id"))


class Roles:
    """The columns of a plain table in each role.

    Attributes:
        variable: The column that names each row's variable, in a long table.
        series: The columns of each time axis, and the values that it dates. Most tables have one.
        names: Those of the variables; none if one column holds a long table's or a ticker's values.
        field: What that one column, or the field that was taken of each ticker, is called.
        previous: The column of previous closes, which may allow for splits.
        splits: As in a `Recording`.
    """

    def __init__(self, table: Table, options: Options) -> None:
        self._table, self.field, self.kind = table, table.layout.column, table.preset.kind
        self._options = replace(options, column=None) if self.field else options
        said = (SAYS[column.word] for column in table.columns if column.word in SAYS)
        self.financial = (options.kind or self.kind or next(said, None)) in FINANCIAL

        # Each role takes its columns from those that are still free.
        chosen = self._chosen()
        self._free = [c for c in table.columns if c not in chosen and not _is_margin(table, c)]
        self.condition = self._take(self._condition())
        timely = [c for c in self._free if c.word not in (*_SUBJECTS, "id")]
        self.time = self._take(find_time(table, timely, options.time, self.financial))
        owners = self._take([] if self.financial else self._owners())
        self.subject = [c for c in owners if c.word in _SUBJECTS + SHORT + ANIMALS][:1]
        self.runs = [c for c in owners if c not in self.subject]
        self.variable = self._take(self._variable(owners, bool(chosen)))
        if not self.variable and self._restarts(owners):
            freed = [c for c in self.time if c.word != "trial"]
            self._free, self.time = sorted(self._free + freed, key=lambda c: c.position), []
        others = self._take(list(filter(self._is_label, self._free)))
        if not (values := [*chosen] or self._free):
            raise InputError("found no column of numbers beside the time and the names")
        if not self.time and options.time is None:
            table.require_no_totals()
            _require_wide(others, values)

        self.names = dict(zip(values, variable_titles(values), strict=True))
        self.previous: Columns = []
        if one := single_field(values, bool(self.variable), bool(chosen), self._options):
            self.kind, self.field = self.kind or SAYS.get(one.word), self.names[one]
            values, self.names = [one], {}
            if one.word == "close" and not options.column:
                self.previous = titled(table.columns, "preclose", "prevclose")[:1]
        self.series = self._own_times(others, values) or [(self.time, values)]
        if self.names and self.series[1:]:  # Bloomberg puts each ticker over its dates
            self.names = {c: c.title or time[0].name for time, own in self.series for c in own}
        distinct(names := list(self.names.values()))
        if names and not chosen:
            self._report([c for c in others if all(c not in time for time, _ in self.series)])
        if not (self.time or chosen or table.layout.orientation):
            self._require_time_down(others, values)
        if not self.time:
            options.refuse(["date_format"], "a table without a time column, which time can name")
        fields = [self.field] if self.field else names
        self.splits = "name" if table.preset.adjusted or all(map(is_adjusted, fields)) else "ask"
        self.layout = self._layout()

    def _take(self, columns: Columns) -> Columns:
        self._free = [column for column in self._free if column not in columns]
        return columns

    def _chosen(self) -> dict[Column, None]:
        """What the user chose as a variable takes no role, whatever it looks like."""
        wanted = {*(self._options.columns or ())}
        found = dict.fromkeys(c for c in self._table.columns if c.title in wanted)
        # Bloomberg puts a ticker's name over its dates.
        fits = wanted <= {*self._table.names} and not any(c.holds_dates for c in found)
        return found if fits else {}

    def _condition(self) -> Columns:
        if self._options.condition is not None:
            return [self._table.column(self._options.condition, "condition")]
        found = [c for c in titled(self._free, "condition", "stimulus") if _repeats([c], 2)]
        if len(found) > 1:
            raise InputError("has a condition and a stimulus column; set condition to one of them")
        if found:
            notify(f"took {found[0].title} as the trial condition: gives noise correlations")
        return found

    def _owners(self) -> Columns:
        """The subject's column and those of the runs, if each has rows enough to be a recording."""
        found, time, runs = list[Column](), self.time, _labels(self._free, *RUNS, "ses")
        for column in _labels(self._free, *_SUBJECTS, *SHORT, *ANIMALS, "session", "ses", "run"):
            word, keys = column.word, [*found, column]
            if word in _ANIMALS and not self._may_name_subjects(column):
                continue
            if word == "ses" and not found:  # alone, it is likelier a socio-economic status
                continue
            # Unlike a count of the same name, each label stands in one block, or parts equal times.
            if word in (*SHORT, "ses"):
                parts = _in_blocks(keys + runs)
            else:
                parts = bool(time) and key_count(time + keys) > key_count(time + found)
            if parts or word in _SUBJECTS or column.is_text or _in_blocks(keys):
                found.append(column)
        return found if found and _repeats(found, 3) else []

    def _may_name_subjects(self, animals: Column) -> bool:
        """Animals may also be the variables of a long table or, in one without times, species."""
        numbers = [c for c in self._free if c is not animals and not c.is_text]
        one_value = len(numbers) < 2 or self._options.column is not None
        long = one_value and not _labels(self._free, *_SOURCES)
        species = animals.word == "animal" and animals.is_text and not self.time
        return not long and not species and key_count([animals]) > 1

    def _variable(self, owners: Columns, chosen: bool) -> Columns:
        text = [column for column in self._free if column.is_text]
        if not self.time or not ((labels := _labels(self._free, *_VARIABLES)) or text):
            return []
        if not _repeats(self.time + owners, 1.1):
            return [] if chosen else titled(text, *TICKERS)[:1]
        return labels[:1] or (text if len(text) == 1 else [])

    def _restarts(self, owners: Columns) -> bool:
        """Trials start anew with each condition, and times with each trial: neither orders rows."""
        if [column.word for column in self.time] == ["trial"]:
            return True
        bounded = (self._options.start, self._options.end) != (None, None)  # they would count rows
        trials = [] if self.financial or bounded or not self.time else _labels(self._free, "trial")
        keys = self.time + owners
        return bool(trials) and key_count(keys + trials) > key_count(keys)

    def _is_label(self, column: Column) -> bool:
        """Text, a second time, or labels and numbers that only tell the rows apart."""
        word, timed = column.word, self._options.time is not False
        if column.is_text or (timed and fits_time(column)) or _is_saved_index(self._table, column):
            return True
        # RUN and DAY are tickers.
        counted = not self.financial and (word in (*RUNS, "id") or (word in TIMES and timed))
        subject = word in _SUBJECTS or (
            word in SHORT and not self.financial and _in_blocks([column])
        )
        if not (counted or subject or word in _VARIABLES):  # No. before the dates counts 1, 2, 3
            early = self.time and column.position <= min(self.time[0].position, 2)
            values = column.known if early and len(self._table) > 9 else None
            return values is not None and {*np.diff(values)} == {1} and values[0] in (0, 1)
        if (values := column.known) is None:
            return word not in TIMES
        return is_whole(values) and (subject or (counted and len(set(values)) == len(values) > 2))

    def _own_times(self, others: Columns, values: Columns) -> list[tuple[Columns, Columns]]:
        """In a table such as Date, A, Date, B, each series has its own."""
        if not self.time or self.variable or self._options.time is not None:
            return []
        columns, first = self._table.columns, self.time[0]

        def words(j: int) -> set[str]:  # Date_A, Date.1 and Date are one name
            series = "".join(column.word for column in columns[j + 1 : j + 2])
            above = {plain(row[j]) for row in self._table.header}.intersection(TIMES)
            return {re.sub(rf"^{series}|{series}$|\d", "", columns[j].word), *above}

        timed = [c.position for c in others if c.holds_dates or fits_time(c)]
        rivals = [j for j in timed if columns[j].text != first.text]
        heads = sorted([first.position, *(j for j in timed if words(j) & words(first.position))])
        low, high = values[0].position, values[-1].position
        keyed = self.subject or self.runs or self.condition or self.time[1:]
        if rivals and {*rivals} <= {*heads} and heads[0] < low and not keyed:
            notify("joined the series by their own columns of times; see the time option")
            blocks = pairwise([*heads, len(columns)])
            series = (([columns[a]], [c for c in values if a < c.position < b]) for a, b in blocks)
            return [(time, own) for time, own in series if own]
        inner = [j for j in rivals if low < j < high and columns[j].holds_dates]
        if doubtful := [columns[j].name for j in rivals if j in heads + inner]:
            raise InputError(
                f"the series may be dated by {first.name}, or some by {', '.join(doubtful)}; "
                "set time to the column that dates every row, or put each series after a column of "
                "its own dates, all of one name"
            )
        return []

    def _report(self, left_out: Columns) -> None:
        left_out = [column for column in left_out if not _is_saved_index(self._table, column)]
        notify_about("left out columns of text", (c.name for c in left_out if c.is_text))
        numbers = (column.name for column in left_out if not column.is_text)
        notify_about("left out times and row labels, which the columns option keeps", numbers)

    def _require_time_down(self, others: Columns, values: Columns) -> None:
        """Named rows may be variables: under years, or under numbered names if they are regions."""
        first, names = self._table.columns[0], list(self.names.values())
        named_rows = first in others and first.is_text
        dated = all(re.fullmatch(r"(19|20)\d\d([01]\d([0-3]\d)?)?", name) for name in names)
        numbered = first.word in _SOURCES + TICKERS and all(name[-1].isdigit() for name in names)
        timely = named_rows and names[2:] and (dated or numbered)
        if timely and key_count([first]) == len(self._table):
            raise InputError(
                f"its columns ({name_some(names, 3)}) may be times, and its rows the variables; "
                "set orientation to variable-by-time if they are, else to time-by-variable"
            )
        if named_rows or not self._table.header or all(map(str.isdigit, names)):
            require_time_down_the_rows(values_of(values), in_file=True)

    def _layout(self) -> Layout:
        table, date_format = self._table, self._options.date_format
        across = table.layout.orientation == ORIENTATIONS[1]
        time = [column for own, _ in self.series for column in own]
        if not date_format and len(time) == 1 and time[0].holds_dates:
            date_format = numeric_format(time[0].first_cells[0], time[0].cells)
        shape = "long" if self.variable else "a row per variable" if across else "wide"
        words = [table.preset.name, *table.layout.words, shape]
        words += [f"values in {self.field}"] if self.field else []
        keys = {"time": time, "variable": self.variable, "subject": self.subject}
        for role, own in (keys | {"run": self.runs, "condition": self.condition}).items():
            places = (column.title or f"column {column.name}" for column in own[:3])
            words += [f"{role} in {' and '.join(places)}"] if own and not across else []
        # An option is left unsaid where it would do more than repeat what was found.
        timed = time and not (across or self.series[1:]) and (time[0].title or not table.header)
        return replace(
            table.layout,
            orientation=ORIENTATIONS[across],
            column=None if self.previous else self.field,
            time=time[0].name if timed else None,
            date_format=date_format,
            words=tuple(words),
        )


def _is_saved_index(table: Table, column: Column) -> bool:
    """The row numbers of pandas or R, unlike a market's index, start near zero."""
    if column.position or not table.header or column.word not in ("", "unnamed0", "index"):
        return False
    if (values := column.known) is None or not is_whole(values):
        return False
    counting = len(set(values)) == len(values) or advances(values, 0.9)
    return column.word != "index" or (counting and values.min(initial=np.inf) < len(values))


def _is_margin(table: Table, column: Column) -> bool:
    """Without a header, an empty column inside the table still takes up its number."""
    outer = bool(table.header) or column.position in (0, len(table.names) - 1)
    return outer and not column.title and column.is_empty


def _require_wide(others: Columns, values: Columns) -> None:
    """Without a time, a column of text may still show that the rows are not all samples."""
    for names in (column for column in titled(others, *_VARIABLES) if column.is_text):
        rows, kinds = (row_keys([names]) >= 0).sum(), key_count([names])
        # A time comes once with each variable, and so tells the rows apart.
        shared = [column for column in values[:9] if kinds * key_count([column]) <= 1.2 * rows]
        times = [column.name for column in shared if key_count([column, names]) == rows]
        if 1 < kinds <= rows / 3 and (times or len(values) == 1):
            raise InputError(
                f"{names.name} may name the variables of a long table; if so, set time to "
                f"{times[0] if times else 'a column that you add'}, or else set time to false"
            )


def _labels(columns: Columns, *words: str) -> Columns:
    return [c for c in titled(columns, *words) if c.known is None or is_whole(c.known)]


def _repeats(columns: Columns, times: float) -> bool:
    keys = row_keys(columns)
    return bool(times * (keys.max(initial=-1) + 1) <= (keys >= 0).sum() > 0)


def _in_blocks(columns: Columns) -> bool:
    keys = row_keys(columns)
    return bool((np.diff(keys[keys >= 0]) >= 0).all())
