"""Small tables: a flat list of numbers, and records of text and numbers."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from corrgan.errors import InputError, about, notify
from corrgan.files.cells import read_rows
from corrgan.files.formulas import from_text
from corrgan.files.numerals import decimal_mark, to_numbers
from corrgan.files.opening import readable_as, require_path
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import distinct

if TYPE_CHECKING:
    import pandas as pd


def read_records(
    path: str | os.PathLike[str], key: str | None = None, *, header: bool = True
) -> "pd.DataFrame":
    """A table such as `participants.tsv`. The first column, and any with a word, stay text."""
    import pandas as pd

    path = require_path(path)
    with about(str(path), notices=False):
        rows, separator = read_rows(path, key)
        rows = [row for row in rows if not re.match(r"#( |$)", row[0])]
        # A title fills few cells, and the first column may have no name.
        filled = [sum(map(bool, row[1:])) for row in rows]
        first = next((n for n, count in enumerate(filled) if 2 * count > max(filled[:9])), 0)
        if len(rows) <= first + header:
            raise InputError("has no rows below a header")
        cells = pd.DataFrame(rows[first:]).fillna("")
        cells = cells.loc[:, (cells != "").any()]
        names = [name if header and name else str(j) for j, name in enumerate(cells.iloc[0], 1)]
        columns = [list(column[int(header) :]) for _, column in cells.items()]
        mark = decimal_mark((cell for column in columns[1:] for cell in column), separator, None)
        records = {distinct(names)[0]: [from_text(cell) or None for cell in columns[0]]}
    for name, column in zip(names[1:], columns[1:], strict=True):
        numbers = to_numbers(column, mark)
        # BIDS writes n/a for a missing word, whereas NA and None may be names.
        words = [
            None if cell.lower() in ("", "n/a", "#n/a") else from_text(cell) for cell in column
        ]
        records[name] = words if numbers is None else numbers.tolist()
    return pd.DataFrame(records)


def read_values(path: Path) -> Array:
    """A NumPy array, or the one column or one row of numbers in a table."""
    with about(str(path), notices=True):
        if path.suffix.lower() == ".npy":
            with readable_as("a .npy file of numbers"):
                return np.lib.format.open_memmap(path, mode="r")
        values = _from_table(path)
        if gaps := np.isnan(values).sum():
            notify(f"left out {gaps:,} empty cells")
        return values[~np.isnan(values)]


def _from_table(path: Path) -> Array:
    from corrgan.files.table import read_table

    table = read_table(path)
    numbers = enumerate(map(table.numbers, range(len(table.names))))
    columns = {
        j: values for j, values in numbers if values is not None and not np.isnan(values).all()
    }
    if table.header and not table.names[0] and len(columns) > 1:
        columns.pop(0, None)  # a saved row index
    if columns and len(table) == 1:
        return np.concatenate(list(columns.values()))
    if len(columns) != 1:
        raise InputError(
            f"it has {len(columns)} columns of numbers, where one is needed; "
            "for a matrix, use --like"
        )
    ((position, values),) = columns.items()
    # In a lone column, a mistyped first value has no neighbours to tell it from a header.
    for cell in (row[position] for row in table.header):
        if re.match(r"[-+]?\d*[.,]\d", cell):
            raise InputError(f"{cell[:40]!r} is not a number; correct or empty that cell")
    if not table.header and values[0] == 0 and (values[1:] % 1).all():
        notify("took the 0 in the first row as a value; remove it if it is pandas' header")
    return values
