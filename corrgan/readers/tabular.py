"""Read a wide or long table, a saved yfinance frame or a Ken French table as recordings."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from corrgan.errors import InputError, notify_about
from corrgan.files.table import Table
from corrgan.files.tables import read_table
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import distinct
from corrgan.readers.dates import calendar_dates, parse_dates, require_sortable
from corrgan.readers.fields import SAYS, is_one_ticker, one_field, plain, value_column
from corrgan.readers.options import FINANCIAL, Options, Recording
from corrgan.readers.orientation import require_no_matrix, require_time_down_the_rows
from corrgan.readers.reshaping import dates_run_across, once_each, pivoted, transposed
from corrgan.readers.roles import Roles, column_numbers
from corrgan.readers.spikes import spike_recordings


def read_tabular(path: Path, options: Options) -> list[Recording]:
    table = read_table(path, sheet=options.key, decimal=options.decimal, header=options.header)
    table, kind = one_field(table, options)
    kind = "returns" if table.french else "signals" if path.suffix.lower() == ".1d" else kind
    if options.orientation is None:
        _require_no_matrix(table)
    sideways = options.orientation == "variable-by-time" or dates_run_across(table)
    numbers = column_numbers(table, options, sideways)
    if options.kind == "spikes":
        return spike_recordings(_cells(table, numbers), options)
    if sideways:
        return [Recording(transposed(table, numbers, options), kind)]

    roles = Roles(table, numbers, options, financial=(options.kind or kind) in FINANCIAL)
    labels = {j: table.names[j] or str(number) for number, j in enumerate(roles.values, 1)}
    if roles.variable is not None or options.column or is_one_ticker(list(labels.values())):
        position = value_column(table.names, roles.values, options)
        kind = kind or SAYS.get(plain(labels[position]))
        labels = {position: ticker_of(path)}
    adjacent = max(labels) - min(labels) < len(labels)  # and then they need no copy
    values = table.values[slice(min(labels), max(labels) + 1) if adjacent else list(labels)].T
    if table.french:
        if roles.time is None:
            raise InputError("found no column of dates, such as 192607, in this Ken French table")
        values = np.where(np.isin(values, (-99.99, -999)), np.nan, values / 100)
    if roles.time is None and options.orientation is None:
        named = bool(table.header) and not all(map(str.isdigit, labels.values()))
        if not named or 0 in roles.text:
            require_time_down_the_rows(values)
    notify_about("left out columns of text", (table.names[j] or j + 1 for j in roles.text))

    frame = pd.DataFrame(values, columns=distinct(list(labels.values())), copy=False)
    frame, keys = _filled_rows(frame, table, roles)
    frame.index = keys.index = _time_axis(numbers, roles, keys, options)
    return list(_recordings(frame, keys, roles, kind))


def ticker_of(path: Path) -> str:
    return re.sub(r"(\.(csv|tsv|txt|gz|xls[xm]?|parquet))+$", "", path.name, flags=re.IGNORECASE)


def _require_no_matrix(table: Table) -> None:
    """Before any column gets a role: a matrix's labels may look like times, tickers or data."""
    columns, rows = table.values.shape
    for size in (rows,) if table.header else (rows - 1, rows):
        if size > 1 and columns - size in (0, 1):
            try:
                numbers = [table.numbers(j) for j in range(columns - size, columns)]
            except InputError:  # a column that mixes words and numbers
                continue
            require_no_matrix(np.array([v[-size:] for v in numbers if v is not None]))


def _cells(table: Table, numbers: list[Array | None]) -> pd.DataFrame:
    names = distinct([name or str(j + 1) for j, name in enumerate(table.names)])
    cells = [
        table.text(j).to_pandas() if values is None else values for j, values in enumerate(numbers)
    ]
    return pd.DataFrame(dict(zip(names, cells, strict=True)))


def _filled_rows(
    frame: pd.DataFrame, table: Table, roles: Roles
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that are not empty, and for each its time, variable, subject and condition."""
    keys = pd.DataFrame({j: table.text(j).to_pandas() for j in roles.keys}, index=frame.index)
    rows = keys.notna().any(axis=1)
    rows[~rows] = frame[~rows].notna().any(axis=1)
    if not rows.any():
        raise InputError("the table holds no values")
    for j, cells in keys[rows].items():
        if cells.hasnans:
            raise InputError(
                f"data row {cells.isna().idxmax() + 1} has values, but nothing in column "
                f"{table.names[j] or j + 1}; fill it in or remove the row"
            )
    return (frame, keys) if rows.all() else (frame[rows], keys[rows])


def _time_axis(
    numbers: list[Array | None], roles: Roles, keys: pd.DataFrame, options: Options
) -> pd.Index:
    if roles.time is None:
        return pd.RangeIndex(len(keys))
    values = numbers[roles.time]
    if values is None or options.date_format:
        text = keys[roles.time]
        text = text if roles.clock is None else text + " " + keys[roles.clock]
        return parse_dates(text, options.date_format).rename("date")
    values = values[keys.index]
    if not (finite := np.isfinite(values)).all():
        raise InputError(f"data row {keys.index[~finite][0] + 1} has no time; fill it in")
    dates = calendar_dates(values) if roles.calendar else None
    if roles.calendar and dates is None:
        require_sortable(values)
    return pd.Index(values, name="time") if dates is None else dates.rename("date")


def _recordings(
    frame: pd.DataFrame, keys: pd.DataFrame, roles: Roles, kind: str | None
) -> Iterator[Recording]:
    """One wide table for each subject and run."""
    groups = {"": slice(None)}
    if roles.recording:
        groups = keys.groupby(roles.recording, sort=False).indices
    for name, rows in groups.items():
        wide, own = frame.iloc[rows], keys.iloc[rows]
        if roles.variable is not None:
            wide = pivoted(wide.iloc[:, 0], own[roles.variable])
        conditions = None
        if roles.condition is not None:
            conditions = own[roles.condition][~own.index.duplicated()]
        name = "/".join(name) if isinstance(name, tuple) else name
        yield Recording(once_each(wide), kind, name, conditions)
