"""Small tables: a row for each subject or variable, or a flat list of numbers."""

import os
import re
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from corrgan.errors import InputError, about, name_some, notify, notify_about
from corrgan.io.columns import as_first_spelled, require_no_total
from corrgan.io.grid import Grid
from corrgan.io.header import find_head
from corrgan.io.layout import announce
from corrgan.io.numerals import (
    SHEET_ERRORS,
    UNCLEAR,
    UNCLEAR_CELL,
    decimal_mark,
    is_mistyped,
    to_number,
)
from corrgan.io.opening import readable_as, require_path
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import Labels, distinct, repeated, variable_names
from corrgan.matrix.variables import per_variable

if TYPE_CHECKING:
    import pandas as pd

_NO_WORD = {"", "n/a", "#n/a"}  # as BIDS writes it, whereas NA and None may be names


def read_records(path: str | os.PathLike[str]) -> "pd.DataFrame":
    """A table such as `participants.tsv`. The first column, and any with a word, stay text."""
    import pandas as pd

    with about(str(path := require_path(path)), notices=False):
        columns, separator = _columns(path)
        (first, labels), *others = _named(columns).items()
        mark = decimal_mark((cell for _, cells in others for cell in cells), separator, None)
        records: dict[str, list] = {first: [cell or None for cell in labels]}
        for name, cells in others:
            numbers = [to_number(cell, mark) for cell in cells]
            words = [None if cell.lower() in _NO_WORD | SHEET_ERRORS else cell for cell in cells]
            records[name] = words if None in numbers else numbers
        require_no_total(labels)
    announce(path, f"{len(labels):,} rows of {name_some(list(records), 4)}")
    return pd.DataFrame(records)


def is_one_list(path: str) -> bool:
    with about(path, notices=False):
        return Path(path).suffix.lower() == ".npy" or len(_columns(require_path(path))[0]) == 1


def read_members(path: str, column: str | None, names: list[str]) -> list[Any]:
    """Each variable's group."""
    members = _by_label(path, column, names)
    for name, group in zip(names, members, strict=True):
        if str(group).lower() in SHEET_ERRORS:
            raise InputError(f"{path}: {name} has the error {group}; correct or empty that cell")
    groups = [*dict.fromkeys(filter(None, members))]
    usual = dict(zip(groups, as_first_spelled(groups), strict=True))
    notify_about("took for one group", (f"{a} and {b}" for b, a in usual.items() if a != b))
    return list(map(usual.get, members))


def read_numbers(path: str, labels: Labels, dim: int, no_others: bool = False) -> Any:
    """Each variable's number, such as its strength. `no_others` refuses any further rows."""
    if is_one_list(path):
        return read_values(Path(path).expanduser())
    names = variable_names(labels, dim)
    cells = _by_label(path, None, names, no_others)
    with about(path, notices=False):
        mark = decimal_mark(filter(None, cells), "", None)
        numbers = [to_number(cell or "", mark) for cell in cells]
        for name, cell, number in zip(names, cells, numbers, strict=True):
            if number is None:
                raise InputError(f"{name} has {cell[:40]!r}, which is not a number")
            if str(cell).lower() in UNCLEAR:
                raise InputError(f"{name} has {UNCLEAR_CELL}")
    return [number if number == number else None for number in numbers]


def read_values(path: Path) -> Array:
    """A NumPy array, or the one column or one row of numbers in a table."""
    with about(str(path), notices=True):
        if path.suffix.lower() == ".npy":
            with readable_as("a .npy file of numbers"):
                values: Array = np.lib.format.open_memmap(path, mode="r")
        elif (gaps := np.isnan(values := _one_list(path))).any():
            notify(f"left out {gaps.sum():,} empty cells")
            values = values[~gaps]
    announce(path, f"{values.size:,} numbers")
    return values


def _columns(path: Path) -> tuple[list[list[str]], str]:
    """Those that hold anything, from their header or else their first row; and the separator."""
    grid = Grid(path)
    rows = map(grid.names, range(find_head(grid, header=True).top or 0, len(grid)))
    columns = zip_longest(*(row for row in rows if not re.match(r"#( |$)", row[0])), fillvalue="")
    return [list(cells) for cells in columns if any(cells)], grid.separator


def _named(columns: list[list[str]]) -> dict[str, list[str]]:
    if not columns or len(columns[0]) < 2:
        raise InputError("has no rows below a header")
    names = distinct([cells[0] or str(j) for j, cells in enumerate(columns, 1)])
    return {name: cells[1:] for name, cells in zip(names, columns, strict=True)}


def _by_label(
    path: str, column: str | None, names: list[str], no_others: bool = False
) -> list[Any]:
    """Each variable's cell in a table of labels and values, or in one column in their order."""
    import pandas as pd

    def typed(cell: str) -> str | None:  # so that group 1 is not 1.0, and 1.10 is not 1.1
        if cell in names:
            return cell
        return None if cell.lower() in _NO_WORD else re.sub(r"^(-?\d+)\.0$", r"\1", cell)

    with about(path, notices=False):
        found = _columns(require_path(path))[0]
        lone, top = len(found) == 1, [cells[0] for cells in found]
        headed = len(found[0]) > len(names) if lone else set(names).isdisjoint(top)
        table = _named(found if headed or column else [["", *cells] for cells in found])
        columns = {name: list(map(typed, cells)) for name, cells in table.items()}
        key = max(columns, key=lambda name: len(set(names) & set(columns[name])))
        labels, how = columns.pop(key), "in order" if lone else "by label"
        announce(path, f"{len(labels):,} rows {how}, with {'a' if headed else 'no'} header")
        if lone:
            if not headed and labels.count(labels[0]) == 1:
                notify(f"{path}: read {labels[0]} as the group of {names[0]}, not a header")
            return per_variable("it", labels, len(names), names)
        if set(names).isdisjoint(labels):
            raise InputError(f"no column has the variables' labels, which are {name_some(names)}")
        if no_others and (others := [each for each in labels if each and each not in names]):
            raise InputError(f"it holds {name_some(others)}, which the data lack")
        if no_others and (twice := repeated(filter(None, labels))):
            raise InputError(f"it lists {name_some(twice)} twice; add up the values")
        if column not in [*columns, None] or (column is None and len(columns) > 1):
            raise InputError(
                f"beside the labels it has the columns {name_some(list(columns), 20)}; keep one, "
                "or for groups name one with --group-column (group_column= in a benchmark)"
            )
        cells = columns[column or next(iter(columns))]
        return per_variable("it", pd.Series(cells, labels, object), len(names), names)


def _one_list(path: Path) -> Array:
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
    for cell in (above := [row[position] for row in table.header]):
        if is_mistyped(cell):
            raise InputError(f"{cell[:40]!r} is not a number; correct or empty that cell")
    notify_about("took for titles, and not for values", above if above[1:] else [])
    if not table.header and values[0] == 0 and (values[1:] % 1).all():
        notify("took the 0 in the first row as a value; remove it if it is pandas' header")
    return values
