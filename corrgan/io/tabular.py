"""Read a table as recordings, in the layout that is inferred for it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from corrgan.errors import InputError, held_notices
from corrgan.io.alignment import ticker_of
from corrgan.io.cells import sheets_in
from corrgan.io.dates import has_zone, iso_dates
from corrgan.io.delimited import as_array, parse
from corrgan.io.grid import SEPARATORS, split
from corrgan.io.inference import Roles, infer_layout
from corrgan.io.layout import Layout
from corrgan.io.opening import PLAIN_SUFFIXES, SHEET_SUFFIXES
from corrgan.io.options import Options, Recording
from corrgan.io.orientation import require_no_matrix
from corrgan.io.reshaping import once_each, pivoted, side_by_side
from corrgan.io.spikes import spike_recordings
from corrgan.io.table import Table, read_table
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
        table, roles = infer_layout(first, options)
        keys = roles.variable + roles.subject + roles.runs + roles.condition + roles.previous
        if (
            not (notices or keys or roles.times[1:] or first.preset.name)
            and table.cells is first.cells
        ):
            return dict(_in_one_parse(small, table, roles))
    return {}


def _in_one_parse(files: list[Path], first: Table, roles: Roles) -> Iterator[tuple[Path, Any]]:
    (time, used), layout, names = roles.times[0], first.layout, pd.Index(roles.names.values())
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
    values, splits = as_array(cells.select(used)), "name" if roles.adjusted else "ask"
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
    table, roles = infer_layout(table, options)
    parts = [
        part for own in roles.times for part in _recordings(table, roles, *own, ticker, options)
    ]
    if roles.times[1:]:
        return [replace(parts[0], frame=side_by_side([part.frame for part in parts]))]
    return parts


def _recordings(
    table: Table, roles: Roles, time: list[int], used: list[int], ticker: str, options: Options
) -> Iterator[Recording]:
    """One for each subject's run."""
    owners, values = roles.subject + roles.runs, table.array(used + roles.previous)
    if (preset := table.preset).missing:
        values = np.where(np.isin(values, preset.missing), np.nan, values / preset.unit)
    table, values = _filled_rows(table, values, time + owners + roles.variable + roles.condition)
    if not time:
        _require_no_sums(values)
    index = time_axis(table, time, table.layout.date_format, roles.financial) if time else None
    names = [roles.names.get(j, ticker) for j in used + roles.previous]
    frame = pd.DataFrame(values, index, names, copy=False)
    zoned = bool(time) and has_zone(str(table.cells[time[-1]][0]).strip())
    keys = table.keys(owners) if owners else None
    for rows in [slice(None)] if keys is None else frame.groupby(keys).indices.values():
        own = frame.iloc[rows]
        parts = [own.iloc[:, :1], own.iloc[:, 1:]] if roles.previous else [own]
        for j in roles.variable:
            variables = table.labels(j)[rows]
            parts = [pivoted(part.iloc[:, 0], variables, options.columns) for part in parts]
        wide, *previous = map(once_each, parts)
        labels = [table.labels(j)[rows][0] for j in owners]
        conditions = [
            pd.Series(np.array(table.labels(j)[rows]), own.index) for j in roles.condition
        ]
        yield Recording(
            wide,
            roles.kind,
            "/".join(labels),
            conditions[0][~own.index.duplicated()] if conditions else None,
            subject="".join(labels[: len(roles.subject)]),
            run=tuple(labels[len(roles.subject) :]),
            previous=previous[0] if previous else None,
            zoned=zoned,
            splits="name" if roles.adjusted else "ask",
            layout=table.layout,
        )


def _filled_rows(table: Table, values: Array, keys: list[int]) -> tuple[Table, Array]:
    """Without the empty rows. Each of the others must have its time and its labels."""
    gaps = {j: table.blanks(j) for j in keys}
    if gaps and not any(map(np.any, gaps.values())):
        return table, values
    rows = ~np.logical_and.reduce([np.isnan(values).all(axis=1), *gaps.values()])
    if not rows.any():
        raise InputError("the table holds no values")
    for j, blank in gaps.items():
        if (blank & rows).any():
            raise InputError(
                f"data row {(blank & rows).argmax() + 1} has values, but nothing in column "
                f"{table.name(j)}; fill it in or remove the row"
            )
    if rows.all():
        return table, values
    return replace(table, cells=table.cells.filter(rows)), values[rows]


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
                    values = head.array(list(range(width - dim, width)))
            except InputError:  # a column with words
                continue
            require_no_matrix(values, orientation)


def _cells(table: Table) -> pd.DataFrame:
    names = distinct([table.name(j) for j in range(len(table.names))])
    cells = (
        table.text(j).to_pandas() if table.known(j) is None else table.numbers(j)
        for j in range(len(names))
    )
    return pd.DataFrame(dict(zip(names, cells, strict=True)))
