"""Which columns of a table hold the time, the names, the subjects and the values.

A column takes a role only when its name and its values both fit.
"""

import numpy as np

from corrgan.errors import InputError, notify, notify_about
from corrgan.io.columns import (
    ANIMALS,
    PEOPLE,
    RUNS,
    SHORT,
    column_named,
    is_whole,
    known_numbers,
    plain,
)
from corrgan.io.options import Options
from corrgan.io.table import Table
from corrgan.io.times import TIMES, advances, find_time, fits_time, holds_dates
from corrgan.io.totals import require_no_totals

_TICKERS = ("ticker", "symbol", "tscode")
_SOURCES = ("region", "roi", "channel", "neuron", "unit", "cell")
_VARIABLES = (*_TICKERS, "asset", "stock", "permno", "code", *_SOURCES, "variable", "name", "id")
# Unlike a bare "mouse", these never head a count.
_SUBJECTS = (
    *(word for word in PEOPLE if word not in SHORT),
    *(f"{word}id" for word in PEOPLE + ANIMALS),
)
_ANIMALS = tuple(word + end for word in ANIMALS for end in ("", "id"))
_CONDITIONS = ("condition", "stimulus")


class Roles:
    """The positions of the columns in each role. `values` and `left_out` are the rest."""

    def __init__(self, table: Table, options: Options, financial: bool) -> None:
        self._table, self._financial = table, financial
        self._words = [plain(name) for name in table.names]
        # What the user chose as a variable takes no role, whatever it looks like.
        wanted = {*(options.columns or ())}
        chosen = [j for j, name in enumerate(table.names) if name in wanted]
        # Bloomberg puts a ticker's name over its dates.
        if not wanted <= {*table.names} or any(holds_dates(table, j) for j in chosen):
            chosen = []
        self.chosen = bool(chosen)
        self._free = dict.fromkeys(j for j in range(len(table.names)) if not self._is_margin(j))
        self._take(chosen)

        self.condition = self._take(self._condition(options))
        untold = [j for j in self._free if self._words[j] not in (*_SUBJECTS, "id")]
        self.time = self._take(find_time(table, untold, options, financial))
        recordings = self._take([] if financial else self._recordings(options))
        self.subject = [j for j in recordings if self._words[j] in _SUBJECTS + SHORT + ANIMALS][:1]
        self.runs = [j for j in recordings if j not in self.subject]
        self.variable = self._take(self._variable(recordings)[:1])
        if not self.variable and [self._words[j] for j in self.time] == ["trial"]:
            self.time = []  # each condition may count its trials anew
        elif not self.variable and not financial and self._restarts_in_trials(recordings, options):
            self._free, self.time = dict.fromkeys(sorted([*self._free, *self.time])), []
        self.keys = self.time + recordings + self.variable + self.condition
        others = [j for j in self._free if self._is_no_variable(j, options.time is False)]
        self.values = chosen or sorted({*self._free} - {*others})
        self.left_out = [j for j in others if not self._is_saved_index(j)]
        if not self.values:
            raise InputError("found no column of numbers beside the time and the names")
        if not self.time and options.time is None:
            for j in filter(table.is_text, others):
                self._require_variables_across(j)

    def report(self) -> None:
        """Name what a wide table's reader leaves out, unless the user chose the columns."""
        table = self._table
        names = {j: table.name(j) for j in self.left_out if not self.chosen}
        notify_about("left out columns of text", (names[j] for j in names if table.is_text(j)))
        numbers = (names[j] for j in names if not table.is_text(j))
        notify_about("left out times and row labels, which the columns option keeps", numbers)

    def _take(self, positions: list[int]) -> list[int]:
        for position in positions:
            self._free.pop(position, None)
        return positions

    def _named(self, *words: str) -> list[int]:
        found = (j for j in self._free if self._words[j] in words)
        return sorted(found, key=lambda j: words.index(self._words[j]))

    def _labels(self, *words: str) -> list[int]:
        numbers = {j: known_numbers(self._table, j) for j in self._named(*words)}
        return [j for j, values in numbers.items() if values is None or is_whole(values)]

    def _distinct(self, positions: list[int]) -> int:
        # Not Arrow's group_by, which takes seconds for one long column of evenly spaced floats.
        if len(positions) > 1:
            return len(self._table.cells.select(positions).to_pandas().drop_duplicates())
        return len(self._table.columns[positions[0]].unique()) if positions else 1

    def _filled(self, position: int) -> int:
        return len(self._table) - self._table.columns[position].null_count

    def _condition(self, options: Options) -> list[int]:
        if options.condition is not None:
            return [column_named(self._table, options.condition, "condition")]
        found = [j for j in self._named(*_CONDITIONS) if 2 * self._distinct([j]) <= self._filled(j)]
        if len(found) > 1:
            raise InputError("has a condition and a stimulus column; set condition to one of them")
        for j in found:
            notify(f"took {self._table.names[j]} as the trial condition: gives noise correlations")
        return found

    def _recordings(self, options: Options) -> list[int]:
        """The subjects and runs, if each has rows enough to be a recording."""
        found: list[int] = []
        runs = self._labels(*RUNS, "ses")
        for j in self._labels(*_SUBJECTS, *SHORT, *ANIMALS, "session", "ses", "run"):
            word = self._words[j]
            if word in _ANIMALS and not self._may_name_subjects(j, options):
                continue
            if word == "ses" and not found:  # alone, it is likelier a socio-economic status
                continue
            if word in (*SHORT, "ses"):
                parts = self._in_blocks([*found, j]) or self._in_blocks([*{*found, *runs, j}])
            else:
                parts = word in _SUBJECTS or self._parts_the_rows(j, found)
            if parts or self._table.is_text(j):
                found.append(j)
        return found if found and 3 * self._distinct(found) <= self._filled(found[0]) else []

    def _may_name_subjects(self, animals: int, options: Options) -> bool:
        """Animals may also be the variables of a long table or, in one without times, species."""
        numbers = [j for j in self._free if j != animals and not self._table.is_text(j)]
        long = (len(numbers) < 2 or options.column is not None) and not self._labels(*_SOURCES)
        species = (
            self._words[animals] == "animal" and self._table.is_text(animals) and not self.time
        )
        return not long and not species and self._distinct([animals]) > 1

    def _parts_the_rows(self, position: int, found: list[int]) -> bool:
        """Unlike a count of the same name, each label stands in one block, or parts equal times."""
        keys, time = [*found, position], self.time
        return self._in_blocks(keys) or (
            bool(time) and self._distinct(time + keys) > self._distinct(time + found)
        )

    def _in_blocks(self, keys: list[int]) -> bool:
        cells = self._table.cells.select(keys).drop_null().to_pandas()
        return bool((cells != cells.shift()).any(axis=1).sum() <= self._distinct(keys))

    def _variable(self, recordings: list[int]) -> list[int]:
        """The column that names each row's variable, if the table is long."""
        if not self.time:
            return []
        text = [j for j in self._free if self._table.is_text(j)]
        if self._filled(self.time[0]) <= 1.1 * self._distinct(self.time + recordings):
            return [j for j in self._named(*_TICKERS) if j in text and not self.chosen]
        labels = self._labels(*_VARIABLES)
        for j in self._labels("permno"):
            pair = [labels[0], j]
            if j != labels[0] and self._distinct(pair) > min(self._distinct([k]) for k in pair):
                names = map(self._table.name, pair)
                notify("{} changes or is shared, so the variables are named by {}".format(*names))
                return [j]
        return labels or (text if len(text) == 1 else [])

    def _restarts_in_trials(self, recordings: list[int], options: Options) -> bool:
        """Then the time cannot order the rows, which stay as they are."""
        if options.start is not None or options.end is not None:  # they would count rows
            return False
        keys, trials = self.time + recordings, self._labels("trial")
        return bool(self.time and trials) and self._distinct(keys + trials) > self._distinct(keys)

    def _require_variables_across(self, labels: int) -> None:
        """Without a time, a column of text may still show that the rows are not all samples."""
        table, rows, kinds = self._table, self._filled(labels), self._distinct([labels])
        require_no_totals(table.select([labels], [table.name(labels)]))
        if self._words[labels] not in _VARIABLES or not 1 < kinds <= rows / 3:
            return
        # A time comes once with each variable, and so tells the rows apart.
        shared = [j for j in self.values[:9] if kinds * self._distinct([j]) <= 1.2 * rows]
        times = [table.name(j) for j in shared if self._distinct([j, labels]) == rows]
        if times or len(self.values) == 1:
            raise InputError(
                f"{table.name(labels)} may name the variables of a long table; if so, set time to "
                f"{times[0] if times else 'a column that you add'}, or else set time to false"
            )

    def _is_no_variable(self, position: int, timeless: bool) -> bool:
        """Text, a second time, or labels and numbers that only tell the rows apart."""
        word, table = self._words[position], self._table
        if table.is_text(position) or (not timeless and fits_time(table, position)):
            return True
        counted = word in (*RUNS, "id") or (word in TIMES and not timeless)
        counted = counted and not self._financial  # RUN and DAY are tickers
        is_subject = word in _SUBJECTS or (
            word in SHORT and not self._financial and self._in_blocks([position])
        )
        if not (counted or is_subject or word in _VARIABLES):
            return self._is_saved_index(position) or self._numbers_the_rows(position)
        if (values := known_numbers(table, position)) is None:
            return word not in TIMES
        once = counted and len(set(values)) == len(values) > 2
        return is_whole(values) and (once or is_subject)

    def _numbers_the_rows(self, position: int) -> bool:
        """Such as No. before the dates, whose values are 1, 2, 3 all the way down."""
        if not self.time or position > min(self.time[0], 2) or len(self._table) < 10:
            return False
        values = known_numbers(self._table, position)
        return values is not None and {*np.diff(values)} == {1} and values[0] in (0, 1)

    def _is_saved_index(self, position: int) -> bool:
        """The row numbers of pandas or R, unlike a market's index, start near zero."""
        if position or not self._table.header or self._words[0] not in ("", "unnamed0", "index"):
            return False
        if (values := known_numbers(self._table, 0)) is None or not is_whole(values):
            return False
        counting = len(set(values)) == len(values) or advances(values, 0.9)
        return self._words[0] != "index" or (counting and values.min(initial=np.inf) < len(values))

    def _is_margin(self, position: int) -> bool:
        """Without a header, an empty column inside the table still takes up its number."""
        table = self._table
        outer = bool(table.header) or position in (0, len(table.names) - 1)
        return outer and not table.names[position] and table.is_empty(position)
