"""A flat list of numbers, such as the entries or eigenvalues that a user asks for."""

from pathlib import Path

import numpy as np

from corrgan.errors import InputError, about, notify
from corrgan.io.numerals import is_mistyped
from corrgan.io.opening import readable_as
from corrgan.io.readings import announce
from corrgan.matrix.entries import Array


def read_values(path: Path) -> Array:
    """A NumPy array, or the one column or one row of numbers in a table."""
    with about(str(path), notices=True):
        if path.suffix.lower() == ".npy":
            with readable_as("a .npy file of numbers"):
                values: Array = np.lib.format.open_memmap(path, mode="r")
            announce(path, f"{values.size:,} numbers")
            return values
        values = _from_table(path)
        if gaps := np.isnan(values).sum():
            notify(f"left out {gaps:,} empty cells")
        announce(path, f"{len(values) - gaps:,} numbers")
        return values[~np.isnan(values)]


def _from_table(path: Path) -> Array:
    from corrgan.io.table import read_table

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
        if is_mistyped(cell):
            raise InputError(f"{cell[:40]!r} is not a number; correct or empty that cell")
    if not table.header and values[0] == 0 and (values[1:] % 1).all():
        notify("took the 0 in the first row as a value; remove it if it is pandas' header")
    return values
