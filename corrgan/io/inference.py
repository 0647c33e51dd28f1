"""The one function that infers how a table of series is read."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from corrgan.errors import InputError, notify, notify_about
from corrgan.io import roles
from corrgan.io.columns import plain
from corrgan.io.dates import numeric_format
from corrgan.io.fields import SAYS, is_adjusted, single_field
from corrgan.io.layout import Layout
from corrgan.io.options import FINANCIAL, ORIENTATIONS, Options
from corrgan.io.orientation import require_time_down_the_rows
from corrgan.io.reshaping import dates_run_across, turned
from corrgan.io.table import Table
from corrgan.io.times import TIMES, find_time, fits_time
from corrgan.io.vendors import as_plain_table
from corrgan.matrix.labels import distinct


@dataclass(frozen=True)
class Roles:
    """The columns in each role, by position.

    Attributes:
        times: The columns of each time axis, and the values that it dates. Most tables have one.
        names: Those of the variables; none if one column holds a long table's or a ticker's values.
        variable: The column that names each row's variable, in a long table.
        previous: The column of previous closes.
        adjusted: Whether the names say that the prices allow for splits.
    """

    kind: str | None
    financial: bool
    times: list[tuple[list[int], list[int]]]
    names: dict[int, str]
    variable: list[int]
    subject: list[int]
    runs: list[int]
    condition: list[int]
    previous: list[int]
    adjusted: bool


def infer_layout(table: Table, options: Options) -> tuple[Table, Roles]:
    """The table with its layout, time down its rows and one row of names; and the roles."""
    options.require_two_axes()
    orientation = options.orientation or table.preset.orientation
    if across := (orientation == ORIENTATIONS[1] if orientation else dates_run_across(table)):
        options.refuse(["column", "time"], "a table with a row per variable")
        table = turned(table)
    table = as_plain_table(table, options)
    kind, column = table.preset.kind, table.layout.column
    options = replace(options, column=None) if column else options
    said = (SAYS[word] for word in table.words if word in SAYS)
    financial = (options.kind or kind or next(said, None)) in FINANCIAL

    # Each role takes its columns from those that are still free.
    chosen = roles.chosen(table, options)
    free = [j for j in range(len(table.names)) if j not in chosen and not roles.is_margin(table, j)]
    condition = roles.condition(table, free, options)
    timely = [j for j in free if j not in condition and table.words[j] not in roles.NEVER_TIMES]
    time = find_time(table, timely, options, financial)
    free = [j for j in free if j not in time + condition]
    subject, runs = ([], []) if financial else roles.owners(table, free, time, options)
    free = [j for j in free if j not in subject + runs]
    variable = roles.variable(table, free, time, subject + runs, bool(chosen))
    if not variable and roles.restarts(table, free, time, subject + runs, options, financial):
        free, time = sorted(free + time * (table.words[time[0]] != "trial")), []
    others = [
        j for j in free if j not in variable and roles.is_label(table, j, time, options, financial)
    ]
    if not (values := chosen or sorted({*free} - {*others, *variable})):
        raise InputError("found no column of numbers beside the time and the names")
    if not time and options.time is None:
        roles.require_wide(table, others, values)

    names, previous = {j: table.names[j] or str(n) for n, j in enumerate(values, 1)}, []
    if (one := single_field(table, values, bool(variable), bool(chosen), options)) is not None:
        kind, column = kind or SAYS.get(table.words[one]), names[one]
        values, names = [one], {}
        if table.preset.previous and table.words[one] == "close":
            previous = [table.words.index(table.preset.previous)]
    times = [(time, values)]
    if time and not variable and options.time is None:
        times = _own_times(table, time, others, values, bool(subject + runs + condition)) or times
    # Bloomberg puts each ticker over its dates, and no name over its values.
    if names and times[1:]:
        names = {j: table.names[j] or table.name(own[0]) for own, dated in times for j in dated}
    distinct(list(names.values()))
    if names and not chosen:
        _report(table, [j for j in others if all(j not in own for own, _ in times)])
    if not (time or across or orientation or chosen):
        unnamed = not table.header or all(map(str.isdigit, names.values()))
        if named_rows := 0 in others and table.is_text(0):
            roles.require_no_times_across(table, list(names.values()))
        if unnamed or named_rows:
            require_time_down_the_rows(table.array(values), in_file=True)
    if not time:
        options.refuse(["date_format"], "a table without a time column, which time can name")
    date_format = options.date_format
    if not date_format and len(times) == len(time) == 1 and table.holds_dates(time[0]):
        date_format = numeric_format(table.first_cells(time[0])[0], table.cells[time[0]])
    fields = [column] if column else names.values()
    adjusted = table.preset.adjusted or all(map(is_adjusted, fields))
    found = Roles(
        kind, financial, times, names, variable, subject, runs, condition, previous, adjusted
    )
    return replace(table, layout=_layout(table, found, across, column, date_format)), found


def _report(table: Table, left_out: list[int]) -> None:
    names = {j: table.name(j) for j in left_out if not roles.is_saved_index(table, j)}
    notify_about("left out columns of text", (names[j] for j in names if table.is_text(j)))
    numbers = (names[j] for j in names if not table.is_text(j))
    notify_about("left out times and row labels, which the columns option keeps", numbers)


def _own_times(
    table: Table, time: list[int], others: list[int], values: list[int], keyed: bool
) -> list[tuple[list[int], list[int]]]:
    """In a table such as Date, A, Date, B, each series has its own."""

    def words(j: int) -> set[str]:  # Date_A, Date.1 and Date are one name
        series = "".join(table.words[j + 1 : j + 2])
        above = {plain(row[j]) for row in table.header}.intersection(TIMES)
        return {re.sub(rf"^{series}|{series}$|\d", "", table.words[j]), *above}

    first = time[0]
    timed = [j for j in others if table.holds_dates(j) or fits_time(table, j)]
    rivals = [j for j in timed if table.text(j) != table.text(first)]
    heads = sorted([first, *(j for j in timed if words(j) & words(first))])
    if rivals and {*rivals} <= {*heads} and heads[0] < values[0] and not (keyed or time[1:]):
        notify("joined the series by their own columns of times; see the time option")
        blocks = pairwise([*heads, len(table.names)])
        return [([a], own) for a, b in blocks if (own := [j for j in values if a < j < b])]
    inner = [j for j in rivals if values[0] < j < values[-1] and table.holds_dates(j)]
    if doubtful := [table.name(j) for j in rivals if j in heads + inner]:
        raise InputError(
            f"the series may be dated by {table.name(first)}, or some by {', '.join(doubtful)}; "
            "set time to the column that dates every row, or put each series after a column of "
            "its own dates, all of one name"
        )
    return []


def _layout(
    table: Table, found: Roles, across: bool, column: str | None, date_format: str | None
) -> Layout:
    time = [j for own, _ in found.times for j in own]
    shape = "long" if found.variable else "a row per variable" if across else "wide"
    words = [table.preset.name, *table.layout.words, shape, f"values in {column}" if column else ""]
    keys = (time, found.variable, found.subject, found.runs, found.condition)
    for role, own in zip(("time", "variable", "subject", "run", "condition"), keys, strict=True):
        places = (table.names[j] or f"column {j + 1}" for j in own[:3])
        words += [f"{role} in {' and '.join(places)}"] if own and not across else []
    # An option is left unsaid where it would do more than repeat what was found.
    timed = time and not (across or found.times[1:]) and (table.names[time[0]] or not table.header)
    return replace(
        table.layout,
        orientation=ORIENTATIONS[across],
        column=None if found.previous else column,
        time=table.name(time[0]) if timed else None,
        date_format=date_format,
        words=tuple(words),
    )
