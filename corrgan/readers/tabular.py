"""Read a wide or long table, a saved yfinance frame or a Ken French table as recordings."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from corrgan.errors import InputError, notify, notify_about
from corrgan.files.cells import sheets_in
from corrgan.files.opening import PARQUET_SUFFIXES, SHEET_SUFFIXES
from corrgan.files.table import Table, read_table
from corrgan.matrix.labels import distinct, name_some
from corrgan.readers.alignment import ticker_of
from corrgan.readers.columns import known_numbers, plain
from corrgan.readers.fields import SAYS, one_field, single_field
from corrgan.readers.options import FINANCIAL, Options, Recording
from corrgan.readers.orientation import require_no_matrix, require_time_down_the_rows
from corrgan.readers.reshaping import dates_run_across, once_each, pivoted, side_by_side, transposed
from corrgan.readers.roles import Roles
from corrgan.readers.spikes import spike_recordings
from corrgan.readers.times import fits_time, holds_dates, time_axis


def read_tabular(path: Path, options: Options) -> list[Recording]:
    suffix = path.suffix.lower()
    if suffix in PARQUET_SUFFIXES:
        options.refuse(["key", "decimal", "header"], "a Parquet file")
    elif suffix not in SHEET_SUFFIXES:
        options.refuse(["key"], "a text file")
    elif (
        options.key is None
        and options.kind in (None, *FINANCIAL)
        and len(sheets := sheets_in(path)) > 1
    ):
        with suppress(InputError):  # unless each sheet is one ticker, the user must choose
            parts = [_read(path, replace(options, key=sheet), sheet)[0] for sheet in sheets]
            if [list(part.frame.columns) for part in parts] == [[sheet] for sheet in sheets]:
                return parts
    return _read(path, options, ticker_of(path))


def _read(path: Path, options: Options, ticker: str) -> list[Recording]:
    table = read_table(path, sheet=options.key, decimal=options.decimal, header=options.header)
    table, kind = one_field(table, options)
    suffix = path.suffix.lower()
    kind = "returns" if table.french else "signals" if suffix in (".1d", ".netts") else kind
    _require_no_matrix(table, options.orientation)
    if options.kind == "spikes":
        options.refuse(["time", "orientation", "date_format"], "spike times")
        return spike_recordings(_cells(table), options)
    usual = "variable-by-time" if suffix == ".netts" else None
    if (options.orientation or usual) == "variable-by-time" or dates_run_across(table):
        return [Recording(transposed(table, options), kind)]
    return list(_recordings(table, kind, ticker, options))


def _recordings(
    table: Table, kind: str | None, ticker: str, options: Options
) -> Iterator[Recording]:
    """One wide table for each subject and run."""
    financial = (options.kind or kind) in FINANCIAL
    roles = Roles(table, options, financial)
    labels = {j: table.names[j] or str(number) for number, j in enumerate(roles.values, 1)}
    previous: list[int] = []
    if (field := single_field(table, roles, options)) is not None:
        kind, word = kind or SAYS.get(plain(labels[field])), plain(labels[field])
        if word == "close" and options.column is None:
            previous = [j for j in labels if plain(labels[j]) in ("preclose", "prevclose")][:1]
        labels = {field: ticker}
    elif roles.time and options.time is None and (blocks := _separately_dated(table, roles)):
        parts = [next(_recordings(block, kind, ticker, options)) for block in blocks]
        yield Recording(side_by_side([part.frame for part in parts]), kind)
        return
    elif not roles.chosen:
        text = [j for j in roles.left_out if table.is_text(j)]
        notify_about("left out columns of text", map(table.name, text))
        others = (table.name(j) for j in roles.left_out if j not in text)
        notify_about("left out times and row labels, which the columns option keeps", others)

    values = table.array([*labels, *previous])
    if table.french:
        if not roles.time:
            raise InputError("found no column of dates, such as 192607, in this Ken French table")
        values = np.where(np.isin(values, (-99.99, -999)), np.nan, values / 100)
    if not roles.time and options.orientation is None and not roles.chosen:
        named = bool(table.header) and not all(map(str.isdigit, labels.values()))
        if not named or (0 in roles.left_out and table.is_text(0)):
            require_time_down_the_rows(values)
    names = distinct(list(labels.values()))
    frame = pd.DataFrame(values, columns=names + names[: len(previous)], copy=False)
    frame, keys = _filled_rows(frame, table, roles)
    if roles.time:
        frame.index = keys.index = time_axis(table, keys, roles.time, options, financial)
    else:
        options.refuse(["date_format"], "a table without a time column, which time can name")
        frame.index = keys.index = pd.RangeIndex(len(keys))

    def wide(part: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
        return once_each(
            pivoted(part.iloc[:, 0], own[roles.variable[0]]) if roles.variable else part
        )

    owners = roles.subject + roles.runs
    groups = keys.groupby(owners, sort=False).indices.values() if owners else [slice(None)]
    for rows in groups:
        part, own = frame.iloc[rows], keys.iloc[rows]
        first = own.iloc[0] if owners else {}
        yield Recording(
            wide(part.iloc[:, : len(names)], own),
            kind,
            "/".join(first[j] for j in owners),
            own[roles.condition[0]][~own.index.duplicated()] if roles.condition else None,
            subject="".join(first[j] for j in roles.subject),
            run=tuple(first[j] for j in roles.runs),
            previous=wide(part.iloc[:, 1:], own) if previous else None,
        )


def _separately_dated(table: Table, roles: Roles) -> list[Table]:
    """The parts of a table such as Date, A, Date, B, in which each series has its own times."""

    def words(j: int) -> set[str]:  # Date_A, Date.1 and Date are one name
        word, series = plain(table.names[j]), plain("".join(table.names[j + 1 : j + 2]))
        above = {plain(row[j]) for row in table.header if row[j]}
        return {re.sub(rf"^{series}|{series}$|\d", "", word), *above}

    times = [j for j in roles.left_out if holds_dates(table, j) or fits_time(table, j)]
    first = roles.time[0]
    rivals = [j for j in times if table.text(j) != table.text(first)]
    heads = sorted([first, *(j for j in times if words(j) & words(first))])
    if rivals and {*rivals} <= {*heads} and heads[0] < roles.values[0] and roles.keys == [first]:
        notify("joined the series by their own columns of times; see the time option")
        bounds = pairwise([*heads, len(table.names)])
        parts = ([a, *(j for j in roles.values if a < j < b)] for a, b in bounds)
        # Bloomberg puts each ticker over its dates, and no name over its values.
        named = (
            (own, [table.names[j] or table.names[own[0]] or table.name(j) for j in own])
            for own in parts
        )
        return [table.select(own, names) for own, names in named if own[1:]]
    inner = [j for j in rivals if roles.values[0] < j < roles.values[-1] and holds_dates(table, j)]
    if others := [table.name(j) for j in rivals if j in heads + inner]:
        raise InputError(
            f"the series may be dated by {table.name(first)}, or some by {name_some(others)}; "
            "set time to the column that dates every row, or put each series after a column of "
            "its own dates, all of one name"
        )
    return []


def _require_no_matrix(table: Table, orientation: str | None) -> None:
    """Before any column gets a role: a matrix's labels may look like times, tickers or data."""
    width, rows = len(table.names), len(table)
    for dim in range(max(width - 2, 2), width + 1):
        # Without a header, the first row may be names that are numbers.
        skipped = int(not table.header and rows == dim + 1)
        if rows > skipped and (rows - skipped) % dim == 0:
            head = replace(table, cells=table.cells.slice(skipped, 50 * dim))
            try:
                with warnings.catch_warnings(action="ignore"):
                    values = head.array(list(range(width - dim, width)))
            except InputError:  # a column with words
                continue
            require_no_matrix(values, orientation)


def _cells(table: Table) -> pd.DataFrame:
    names = distinct([table.name(j) for j in range(len(table.names))])
    cells = (
        table.text(j).to_pandas() if known_numbers(table, j) is None else table.numbers(j)
        for j in range(len(names))
    )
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
                f"{table.name(j)}; fill it in or remove the row"
            )
    return (frame, keys) if rows.all() else (frame[rows], keys[rows])
