"""Which columns of a table hold the subjects, the conditions and the variables' names.

A name proposes a role, and the values can only rule it out.
"""

import re

import numpy as np

from corrgan.errors import InputError, name_some, notify
from corrgan.io.columns import ANIMALS, PEOPLE, RUNS, SHORT, TICKERS, is_whole
from corrgan.io.options import Options
from corrgan.io.table import Table
from corrgan.io.times import TIMES, advances, fits_time

_SOURCES = ("region", "roi", "channel", "neuron", "unit", "cell")
_VARIABLES = (*TICKERS, "asset", "stock", "permno", "code", *_SOURCES, "variable", "name", "id")
# Unlike a bare "mouse", these never head a count.
_SUBJECTS = (
    *(word for word in PEOPLE if word not in SHORT),
    *(f"{word}id" for word in PEOPLE + ANIMALS),
)
_ANIMALS = tuple(word + end for word in ANIMALS for end in ("", "id"))
NEVER_TIMES = (*_SUBJECTS, "id")


def chosen(table: Table, options: Options) -> list[int]:
    """What the user chose as a variable takes no role, whatever it looks like."""
    wanted = {*(options.columns or ())}
    found = [j for j, name in enumerate(table.names) if name in wanted]
    # Bloomberg puts a ticker's name over its dates.
    return found if wanted <= {*table.names} and not any(map(table.holds_dates, found)) else []


def condition(table: Table, free: list[int], options: Options) -> list[int]:
    if options.condition is not None:
        return [table.position(options.condition, "condition")]
    found = [j for j in _named(table, free, "condition", "stimulus") if _repeats(table, [j], 2)]
    if len(found) > 1:
        raise InputError("has a condition and a stimulus column; set condition to one of them")
    for j in found:
        notify(f"took {table.names[j]} as the trial condition: gives noise correlations")
    return found


def owners(
    table: Table, free: list[int], time: list[int], options: Options
) -> tuple[list[int], list[int]]:
    """The subject's column and those of the runs, if each has rows enough to be a recording."""
    found: list[int] = []
    runs = _labels(table, free, *RUNS, "ses")
    for j in _labels(table, free, *_SUBJECTS, *SHORT, *ANIMALS, "session", "ses", "run"):
        word, keys = table.words[j], [*found, j]
        if word in _ANIMALS and not _may_name_subjects(table, free, j, time, options):
            continue
        if word == "ses" and not found:  # alone, it is likelier a socio-economic status
            continue
        # Unlike a count of the same name, each label stands in one block, or parts equal times.
        if word in (*SHORT, "ses"):
            parts = _in_blocks(table, [*{*keys, *runs}])
        else:
            parts = bool(time) and table.distinct(time + keys) > table.distinct(time + found)
        if parts or word in _SUBJECTS or table.is_text(j) or _in_blocks(table, keys):
            found.append(j)
    if not (found and _repeats(table, found, 3)):
        return [], []
    subject = [j for j in found if table.words[j] in _SUBJECTS + SHORT + ANIMALS][:1]
    return subject, [j for j in found if j not in subject]


def variable(
    table: Table, free: list[int], time: list[int], owners: list[int], chosen: bool
) -> list[int]:
    """The column that names each row's variable, if the table is long."""
    text = [j for j in free if j in table.spelled and table.is_text(j)]
    if not time or not ((labels := _labels(table, free, *_VARIABLES)) or text):
        return []
    if not _repeats(table, time + owners, 1.1):
        return [j for j in _named(table, text, *TICKERS) if not chosen][:1]
    return labels[:1] or (text if len(text) == 1 else [])


def restarts(
    table: Table,
    free: list[int],
    time: list[int],
    owners: list[int],
    options: Options,
    financial: bool,
) -> bool:
    """Trials start anew with each condition, and times with each trial: neither orders rows."""
    if [table.words[j] for j in time] == ["trial"]:
        return True
    bounded = options.start is not None or options.end is not None  # which would count rows
    trials = [] if financial or bounded or not time else _labels(table, free, "trial")
    return bool(trials) and table.distinct(time + owners + trials) > table.distinct(time + owners)


def is_label(table: Table, j: int, time: list[int], options: Options, financial: bool) -> bool:
    """Text, a second time, or labels and numbers that only tell the rows apart."""
    word, timeless = table.words[j], options.time is False
    if table.is_text(j) or (not timeless and fits_time(table, j)) or is_saved_index(table, j):
        return True
    # RUN and DAY are tickers.
    counted = not financial and (word in (*RUNS, "id") or (word in TIMES and not timeless))
    subject = word in _SUBJECTS or (word in SHORT and not financial and _in_blocks(table, [j]))
    if not (counted or subject or word in _VARIABLES):  # No. before the dates counts 1, 2, 3
        values = table.known(j) if time and j <= min(time[0], 2) and len(table) > 9 else None
        return values is not None and {*np.diff(values)} == {1} and values[0] in (0, 1)
    if (values := table.known(j)) is None:
        return word not in TIMES
    return is_whole(values) and (subject or (counted and len(set(values)) == len(values) > 2))


def is_saved_index(table: Table, j: int) -> bool:
    """The row numbers of pandas or R, unlike a market's index, start near zero."""
    if j or not table.header or table.words[0] not in ("", "unnamed0", "index"):
        return False
    if (values := table.known(0)) is None or not is_whole(values):
        return False
    counting = len(set(values)) == len(values) or advances(values, 0.9)
    return table.words[0] != "index" or (counting and values.min(initial=np.inf) < len(values))


def is_margin(table: Table, j: int) -> bool:
    """Without a header, an empty column inside the table still takes up its number."""
    outer = bool(table.header) or j in (0, len(table.names) - 1)
    return outer and not table.names[j] and table.is_empty(j)


def require_wide(table: Table, others: list[int], values: list[int]) -> None:
    """Without a time, a column of text may still show that the rows are not all samples."""
    table.require_no_totals()
    for j in filter(table.is_text, _named(table, others, *_VARIABLES)):
        rows, kinds = (table.keys([j]) >= 0).sum(), table.distinct([j])
        # A time comes once with each variable, and so tells the rows apart.
        shared = [k for k in values[:9] if kinds * table.distinct([k]) <= 1.2 * rows]
        times = [table.name(k) for k in shared if table.distinct([k, j]) == rows]
        if 1 < kinds <= rows / 3 and (times or len(values) == 1):
            raise InputError(
                f"{table.name(j)} may name the variables of a long table; if so, set time to "
                f"{times[0] if times else 'a column that you add'}, or else set time to false"
            )


def require_no_times_across(table: Table, names: list[str]) -> None:
    """Named rows may be the variables: under years, or under numbered names if they are regions."""
    dated = all(re.fullmatch(r"(19|20)\d\d([01]\d([0-3]\d)?)?", name) for name in names)
    numbered = table.words[0] in _SOURCES + TICKERS and all(name[-1].isdigit() for name in names)
    if names[2:] and (dated or numbered) and table.distinct([0]) == len(table):
        raise InputError(
            f"its columns ({name_some(names, 3)}) may be times, and its rows the variables; set "
            "orientation to variable-by-time if they are, else to time-by-variable"
        )


def _named(table: Table, free: list[int], *words: str) -> list[int]:
    found = (j for j in free if table.words[j] in words)
    return sorted(found, key=lambda j: words.index(table.words[j]))


def _labels(table: Table, free: list[int], *words: str) -> list[int]:
    named = _named(table, free, *words)
    return [j for j in named if table.known(j) is None or is_whole(table.known(j))]


def _repeats(table: Table, positions: list[int], times: float) -> bool:
    keys = table.keys(positions)
    return bool(times * (keys.max(initial=-1) + 1) <= (keys >= 0).sum() > 0)


def _in_blocks(table: Table, positions: list[int]) -> bool:
    keys = table.keys(positions)
    return bool((np.diff(keys[keys >= 0]) >= 0).all())


def _may_name_subjects(
    table: Table, free: list[int], animals: int, time: list[int], options: Options
) -> bool:
    """Animals may also be the variables of a long table or, in one without times, species."""
    numbers = [j for j in free if j != animals and not table.is_text(j)]
    long = (len(numbers) < 2 or options.column is not None) and not _labels(table, free, *_SOURCES)
    species = table.words[animals] == "animal" and table.is_text(animals) and not time
    return not long and not species and table.distinct([animals]) > 1
