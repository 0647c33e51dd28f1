"""Read a table as recordings, in the layout that is inferred for it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from corrgan.errors import InputError, held_notices
from corrgan.io.alignment import ticker_of
from corrgan.io.cells import sheets_in
from corrgan.io.dates import has_zone, on_local_days
from corrgan.io.delimited import as_array, parse
from corrgan.io.layout import Layout, infer_layout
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
    """Small files of bare numbers under one header share a layout, and are parsed in one go.

    Empty unless the first file is such a one. Those that are unlike it are left to `read_tabular`.
    """
    small = [
        file
        for file in files
        if file.suffix.lower() in PLAIN_SUFFIXES and file.stat().st_size < _SMALL_BYTES
    ]
    if len(small) < 4 or options.key is not None or options.kind not in (None, "signals"):
        return {}
    with suppress(InputError), held_notices() as notices:
        first = read_table(small[0], decimal=options.decimal, header=options.header)
        table, layout = infer_layout(first, options)
        names, head = pd.Index(layout.names.values()), first.head
        bare = list(names) == first.names and table is first and not first.preset.rewrite
        if notices or not (bare and head and head.first_line == 1) or names.str.isdigit().all():
            return {}
        texts = {file: file.read_bytes().partition(b"\n") for file in small}
        bodies = {
            file: body.rstrip() + b"\n"
            for file, (top, _, body) in texts.items()
            if top == texts[small[0]][0]
        }
        cells = parse(b"".join(bodies.values()), head.separator, head.decimal, [True] * len(names))
        ends = np.cumsum([body.count(b"\n") for body in bodies.values()])
        if len(cells) == ends[-1] and cells[0].type == pa.float64():
            scans = np.split(as_array(cells), ends[:-1])
            return {
                file: [
                    Recording(
                        pd.DataFrame(scan, columns=names), layout.kind, reading=layout.reading
                    )
                ]
                for file, scan in zip(bodies, scans, strict=True)
                # The others may be matrices, or have empty rows.
                if len(scan) > len(names) and scan[0, 0] != 1 and not np.isnan(scan[:, 0]).any()
            }
    return {}


def _read(path: Path, options: Options, ticker: str) -> list[Recording]:
    table = read_table(path, sheet=options.key, decimal=options.decimal, header=options.header)
    _require_no_matrix(table, options.orientation)
    if options.kind == "spikes":
        options.refuse(["time", "orientation", "date_format"], "spike times")
        parts = spike_recordings(_cells(table), options)
        return [replace(part, reading=table.reading) for part in parts]
    table, layout = infer_layout(table, options)
    parts = [
        part for own in layout.times for part in _recordings(table, layout, *own, ticker, options)
    ]
    if layout.times[1:]:
        return [replace(parts[0], frame=side_by_side([part.frame for part in parts]))]
    return parts


def _recordings(
    table: Table, layout: Layout, time: list[int], used: list[int], ticker: str, options: Options
) -> Iterator[Recording]:
    """One for each subject's run."""
    owners, values = layout.subject + layout.runs, table.array(used + layout.previous)
    if (preset := table.preset).missing:
        values = np.where(np.isin(values, preset.missing), np.nan, values / preset.unit)
    table, values = _filled_rows(table, values, time + owners + layout.variable + layout.condition)
    index = time_axis(table, time, layout.date_format, layout.financial) if time else None
    names = [layout.names.get(j, ticker) for j in used + layout.previous]
    frame = pd.DataFrame(values, index, names, copy=False)
    zoned = layout.financial and bool(time) and has_zone(str(table.cells[time[-1]][0]).strip())
    keys = table.keys(owners) if owners else None
    for rows in [slice(None)] if keys is None else frame.groupby(keys).indices.values():
        own = frame.iloc[rows]
        parts = [own.iloc[:, :1], own.iloc[:, 1:]] if layout.previous else [own]
        for j in layout.variable:
            variables = table.labels(j)[rows]
            parts = [pivoted(part.iloc[:, 0], variables, options.columns) for part in parts]
        parts = list(map(once_each, parts))
        wide, *previous = map(on_local_days, parts) if zoned and not layout.condition else parts
        labels = [table.labels(j)[rows][0] for j in owners]
        conditions = [
            pd.Series(np.array(table.labels(j)[rows]), own.index) for j in layout.condition
        ]
        yield Recording(
            wide,
            layout.kind,
            "/".join(labels),
            conditions[0][~own.index.duplicated()] if conditions else None,
            subject="".join(labels[: len(layout.subject)]),
            run=tuple(labels[len(layout.subject) :]),
            previous=previous[0] if previous else None,
            zoned=zoned,
            splits="name" if layout.adjusted else "ask",
            reading=layout.reading,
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
