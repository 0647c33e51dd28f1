"""Read a table as recordings, by the roles of its columns."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from corrgan.errors import InputError, held_notices
from corrgan.io.alignment import once_each, pivoted, side_by_side, ticker_of
from corrgan.io.dates import has_zone, iso_dates
from corrgan.io.delimited import as_array, parse
from corrgan.io.grid import SEPARATORS, split
from corrgan.io.layout import Layout
from corrgan.io.lines import sheets_in
from corrgan.io.opening import PLAIN_SUFFIXES, SHEET_SUFFIXES
from corrgan.io.options import Options, Recording
from corrgan.io.orientation import require_no_matrix
from corrgan.io.plain_table import as_plain_table
from corrgan.io.roles import Roles
from corrgan.io.spikes import spike_recordings
from corrgan.io.table import Columns, Table, read_table, row_keys, values_of
from corrgan.io.times import time_axis
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import distinct

_SMALL_BYTES = 2**18


def read_tabular(path: Path, options: Options) -> list[Recording]:
    try:
        return _read(path, options, ticker_of(path))
    except InputError:
        # Among several sheets the user must choose, unless each is one ticker.
        workbook = path.suffix.lower() in SHEET_SUFFIXES
        if workbook and options.key is None and options.may_be_financial:
            with suppress(InputError):
                sheets = sheets_in(path)
                parts = [_read(path, replace(options, key=sheet), sheet)[0] for sheet in sheets]
                if [list(part.frame.columns) for part in parts] == [[sheet] for sheet in sheets]:
                    return parts
        raise
    finally:  # Arrow would hold on to the cells' memory, which cleaning can use
        pa.default_memory_pool().release_unused()


def read_alike(files: list[Path], options: Options) -> dict[Path, list[Recording]]:
    """Small files under one header share a layout, which costs more to infer than they to parse.

    Those that need more than bare numbers and ISO dates are left to `read_tabular`.
    """
    plain = (file for file in files if file.suffix.lower() in PLAIN_SUFFIXES)
    small = [file for file in plain if file.stat().st_size < _SMALL_BYTES]
    with suppress(InputError), held_notices() as notices:
        if len(small) < 4 or options.kind == "spikes":
            return {}
        first = read_table(small[0], Layout.among(options))
        roles = Roles(table := as_plain_table(first, options), options)
        keys = roles.variable + roles.subject + roles.runs + roles.condition + roles.previous
        is_plain = table.cells is first.cells and not (keys or first.preset.name or notices)
        if is_plain and not roles.series[1:]:
            return dict(_in_one_parse(small, table, roles))
    return {}


def _in_one_parse(files: list[Path], first: Table, roles: Roles) -> Iterator[tuple[Path, Any]]:
    time, used = ([column.position for column in own] for own in roles.series[0])
    layout, names = roles.layout, pd.Index(roles.names.values())
    texts = {file: file.read_bytes().partition(b"\n") for file in files}
    top, separator = texts[files[0]][0], SEPARATORS[layout.separator or ""]
    named = first.header == [split(top.decode("utf-8-sig"), separator)]
    if not named or all(map(str.isdigit, first.names)) or time[1:] or layout.date_format:
        return
    bodies = {file: body.rstrip() + b"\n" for file, (own, _, body) in texts.items() if own == top}
    types = ["double" if j in used else "string" for j in range(len(first.names))]
    cells = parse(b"".join(bodies.values()), separator, layout.decimal or ".", types)
    stops = np.cumsum([body.count(b"\n") for body in bodies.values()])
    days = iso_dates(cells[time[0]]) if time else None
    daily = days is not None and days.is_normalized and not days.hasnans
    if len(cells) != stops[-1] or cells[used[0]].type != pa.float64() or daily != bool(time):
        return
    values, splits = as_array(cells.select(used)), roles.splits
    for file, rows in zip(bodies, map(slice, [0, *stops], stops), strict=True):
        own, index = values[rows], None if days is None else days[rows].rename("date")
        frame = pd.DataFrame(own, index, names if roles.names else [ticker_of(file)], copy=False)
        # The others may be matrices, or have empty or repeated rows.
        tall = len(own) > len(first.names) and own[0, 0] != 1
        if tall and frame.index.is_unique and not np.isnan(own).all(axis=1).any():
            yield file, [Recording(once_each(frame), roles.kind, splits=splits, layout=layout)]


def _read(path: Path, options: Options, ticker: str) -> list[Recording]:
    table = read_table(path, Layout.among(options))
    _require_no_matrix(table, options.orientation)
    if options.kind == "spikes":
        options.refuse(["time", "orientation", "date_format"], "spike times")
        parts = spike_recordings(_cells(table), options)
        return [replace(part, layout=table.layout) for part in parts]
    roles = Roles(table := as_plain_table(table, options), options)
    parts = [p for own in roles.series for p in _recordings(table, roles, *own, ticker, options)]
    if roles.series[1:]:
        return [replace(parts[0], frame=side_by_side([part.frame for part in parts]))]
    return parts


def _recordings(
    table: Table, roles: Roles, time: Columns, used: Columns, ticker: str, options: Options
) -> Iterator[Recording]:
    """One for each subject's run."""
    keys = [time, roles.subject + roles.runs, roles.variable, roles.condition]
    values = values_of(used + roles.previous)
    if table.preset.percent:
        values = np.where(np.isin(values, (-99.99, -999)), np.nan, values / 100)
    if not (filled := _filled_rows(values, [*chain(*keys)])).all():
        columns, values = replace(table, cells=table.cells.filter(filled)).columns, values[filled]
        keys = [[columns[column.position] for column in own] for own in keys]
    time, owners, variable, condition = keys
    if not time:
        _require_no_sums(values)
    index = time_axis(time, roles.layout.date_format, roles.financial) if time else None
    names = [roles.names.get(column, ticker) for column in used + roles.previous]
    frame = pd.DataFrame(values, index, names, copy=False)
    for rows in frame.groupby(row_keys(owners)).indices.values() if owners else [slice(None)]:
        own, labels = frame.iloc[rows], [column.labels[rows][0] for column in owners]
        parts = [own.iloc[:, :1], own.iloc[:, 1:]] if roles.previous else [own]
        for column in variable:
            parts = [pivoted(p.iloc[:, 0], column.labels[rows], options.columns) for p in parts]
        wide, *previous = map(once_each, parts)
        conditions = [pd.Series(np.array(column.labels[rows]), own.index) for column in condition]
        yield Recording(
            wide,
            roles.kind,
            "/".join(labels),
            conditions[0][~own.index.duplicated()] if conditions else None,
            subject="".join(labels[: len(roles.subject)]),
            run=tuple(labels[len(roles.subject) :]),
            previous=previous[0] if previous else None,
            zoned=bool(time) and has_zone(str(time[-1].cells[0]).strip()),
            splits=roles.splits,
            layout=roles.layout,
        )


def _filled_rows(values: Array, keys: Columns) -> np.ndarray:
    """Those that are not empty. Each of them must have its time and its labels."""
    if keys and not any(column.blanks.any() for column in keys):
        return np.ones(len(values), bool)
    rows = ~np.logical_and.reduce([np.isnan(values).all(axis=1), *(each.blanks for each in keys)])
    if not rows.any():
        raise InputError("the table holds no values")
    for column in keys:
        if (lacking := column.blanks & rows).any():
            raise InputError(
                f"data row {lacking.argmax() + 1} has values, but nothing in column "
                f"{column.name}; fill it in or remove the row"
            )
    return rows


def _require_no_sums(values: Array) -> None:
    """A spreadsheet's totals need have no label."""
    sums = np.nansum(values[:-1], axis=0)
    if len(values) > 9 and sums.all() and len(sums) > 1 and np.allclose(values[-1], sums, 1e-3, 0):
        raise InputError("the last row sums up the others; remove it")


def _require_no_matrix(table: Table, orientation: str | None) -> None:
    """Before any column gets a role: a matrix's labels may look like times, tickers or data."""
    width, rows = len(table.names), len(table)
    for dim in range(max(width - 2, 2), width + 1):
        # Without a header, the first row may be names that are numbers.
        skipped = int(not table.header and rows == dim + 1)
        if rows > skipped and (rows - skipped) % dim == 0:
            head = replace(table, cells=table.cells.slice(skipped, 50 * dim))
            try:
                with held_notices():
                    values = head.array(range(width - dim, width))
            except InputError:  # a column with words
                continue
            require_no_matrix(values, orientation)


def _cells(table: Table) -> pd.DataFrame:
    distinct([column.name for column in table.columns])
    cells = {c.name: c.text.to_pandas() if c.known is None else c.numbers() for c in table.columns}
    return pd.DataFrame(cells)
