"""Read a wide or long table, a saved yfinance frame or a Ken French table as recordings."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from corrgan.errors import InputError, held_notices
from corrgan.io.alignment import ticker_of
from corrgan.io.cells import sheets_in
from corrgan.io.columns import known_numbers, plain
from corrgan.io.dates import has_zone, on_local_days
from corrgan.io.fields import SAYS, one_field, previous_close, single_field
from corrgan.io.opening import SHEET_SUFFIXES
from corrgan.io.options import FINANCIAL, Options, Recording
from corrgan.io.orientation import require_no_matrix, require_time_down_the_rows
from corrgan.io.reshaping import (
    dates_run_across,
    once_each,
    pivoted,
    separately_dated,
    side_by_side,
    transposed,
)
from corrgan.io.roles import Roles
from corrgan.io.spikes import spike_recordings
from corrgan.io.table import Table, read_table
from corrgan.io.times import time_axis
from corrgan.matrix.labels import distinct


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


def _read(path: Path, options: Options, ticker: str) -> list[Recording]:
    table = read_table(path, sheet=options.key, decimal=options.decimal, header=options.header)
    table, kind, options = one_field(table, options)
    suffix = path.suffix.lower()
    if table.french or suffix in (".1d", ".netts"):
        kind = "returns" if table.french else "signals"
    _require_no_matrix(table, options.orientation)
    if options.kind == "spikes":
        options.refuse(["time", "orientation", "date_format"], "spike times")
        return spike_recordings(_cells(table), options)
    usual = "variable-by-time" if suffix == ".netts" else None
    if (options.orientation or usual) == "variable-by-time" or dates_run_across(table):
        return [Recording(transposed(table, options), kind)]
    return _recordings(table, kind, ticker, options)


def _recordings(table: Table, kind: str | None, ticker: str, options: Options) -> list[Recording]:
    said = (SAYS[word] for word in map(plain, table.names) if word in SAYS)
    financial = (options.kind or kind or next(said, None)) in FINANCIAL
    roles = Roles(table, options, financial)
    field = single_field(table, roles, options)
    used = roles.values if field is None else [field]
    if options.time is None and (blocks := separately_dated(table, roles, used)):
        parts = [_recordings(block, kind, ticker, options)[0] for block in blocks]
        return [Recording(side_by_side([part.frame for part in parts]), parts[0].kind)]
    if field is None:
        names = distinct([table.names[j] or str(number) for number, j in enumerate(used, 1)])
        roles.report()
    else:
        kind = kind or SAYS.get(plain(table.names[field]))
        used += [] if options.column else previous_close(table, field)
        names = [ticker] * len(used)

    values = table.array(used)
    if table.french:
        if not roles.time:
            raise InputError("found no column of dates, such as 192607, in this Ken French table")
        values = np.where(np.isin(values, (-99.99, -999)), np.nan, values / 100)
    if not roles.time and options.orientation is None and not roles.chosen:
        named = bool(table.header) and not all(map(str.isdigit, names))
        if not named or (0 in roles.left_out and table.is_text(0)):
            require_time_down_the_rows(values)
    frame, keys = _filled_rows(pd.DataFrame(values, columns=names, copy=False), table, roles)
    if roles.time:
        frame.index = keys.index = time_axis(table, keys, roles.time, options, financial)
    else:
        options.refuse(["date_format"], "a table without a time column, which time can name")
        frame.index = keys.index = pd.RangeIndex(len(keys))
    owners = roles.subject + roles.runs
    groups = keys.groupby(owners, sort=False).indices.values() if owners else [slice(None)]
    zoned = financial and bool(roles.time) and has_zone(keys[roles.time[-1]].iloc[0])
    return [_recording(frame.iloc[rows], keys.iloc[rows], roles, kind, zoned) for rows in groups]


def _recording(
    frame: pd.DataFrame, keys: pd.DataFrame, roles: Roles, kind: str | None, zoned: bool
) -> Recording:
    """One subject's run. A second column of the same name holds the previous closes."""
    parts = [frame.iloc[:, :1], frame.iloc[:, 1:]] if frame.columns.has_duplicates else [frame]
    if roles.variable:
        parts = [pivoted(part.iloc[:, 0], keys[roles.variable[0]]) for part in parts]
    parts = [once_each(part) for part in parts]
    wide, *previous = map(on_local_days, parts) if zoned and not roles.condition else parts
    subject, run = ([keys[j].iloc[0] for j in role] for role in (roles.subject, roles.runs))
    return Recording(
        wide,
        kind,
        "/".join(subject + run),
        keys[roles.condition[0]][~keys.index.duplicated()] if roles.condition else None,
        subject="".join(subject),
        run=tuple(run),
        previous=previous[0] if previous else None,
        zoned=zoned,
    )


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
    missing = keys.isna().to_numpy(bool)
    if not missing.any() and roles.keys:
        return frame, keys
    rows = ~missing.all(axis=1) | ~np.isnan(frame.to_numpy()).all(axis=1)
    if not rows.any():
        raise InputError("the table holds no values")
    for j, gaps in zip(roles.keys, missing.T & rows, strict=True):
        if gaps.any():
            raise InputError(
                f"data row {gaps.argmax() + 1} has values, but nothing in column "
                f"{table.name(j)}; fill it in or remove the row"
            )
    return (frame, keys) if rows.all() else (frame[rows], keys[rows])
