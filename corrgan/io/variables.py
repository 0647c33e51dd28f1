"""Files with a value for each variable: labels and values, or one column in their order."""

import re
from pathlib import Path
from typing import Any

from corrgan.errors import InputError, about, notify
from corrgan.io.numerals import SHEET_ERRORS, UNCLEAR, UNCLEAR_CELL, decimal_mark, to_number
from corrgan.io.readings import announce
from corrgan.io.records import read_records
from corrgan.io.values import read_values
from corrgan.matrix.labels import Labels, name_some, variable_names
from corrgan.matrix.variables import per_variable


def is_one_list(path: str) -> bool:
    return (
        Path(path).suffix.lower() == ".npy"
        or read_records(path, header=False, as_text=True).shape[1] == 1
    )


def read_members(path: str, column: str | None, names: list[str]) -> list[Any]:
    """Each variable's group."""
    members = _by_label(path, column, names)
    for name, group in zip(names, members, strict=True):
        if str(group).lower() in SHEET_ERRORS:
            raise InputError(f"{path}: {name} has the error {group}; correct or empty that cell")
    return members


def read_numbers(path: str, labels: Labels, dim: int) -> Any:
    """Each variable's number, such as its strength."""
    if is_one_list(path):
        return read_values(Path(path).expanduser())
    names = variable_names(labels, dim)
    cells = _by_label(path, None, names)
    with about(path, notices=False):
        mark = decimal_mark(filter(None, cells), "", None)
        numbers = [to_number(cell or "", mark) for cell in cells]
        for name, cell, number in zip(names, cells, numbers, strict=True):
            if number is None:
                raise InputError(f"{name} has {cell[:40]!r}, which is not a number")
            if str(cell).lower() in UNCLEAR:
                raise InputError(f"{name} has {UNCLEAR_CELL}")
    return [number if number == number else None for number in numbers]


def _by_label(path: str, column: str | None, names: list[str]) -> list[Any]:
    """Each variable's cell in a table of labels and values, or in one column in their order."""
    import pandas as pd

    table = read_records(path, header=False, as_text=True)
    lone = table.shape[1] == 1
    headed = len(table) > len(names) if lone else set(names).isdisjoint(table.iloc[0])
    if headed := headed or column is not None:
        table = read_records(path, as_text=True)
    how = f"{'in order' if lone else 'by label'}, with {'a' if headed else 'no'} header"
    announce(path, f"{len(table):,} rows {how}")
    columns = {name: [_typed(cell, names) for cell in cells] for name, cells in table.items()}
    with about(path, notices=False):
        if lone:
            cells = per_variable("it", list(*columns.values()), len(names), names)
            if not headed and cells.count(cells[0]) == 1:
                notify(f"{path}: read {cells[0]} as the group of {names[0]}, not a header")
            return cells
        key = max(columns, key=lambda name: len(set(names) & set(columns[name])))
        labels = columns.pop(key)
        if set(names).isdisjoint(labels):
            raise InputError(f"no column has the variables' labels, which are {name_some(names)}")
        if column not in [*columns, None] or (column is None and len(columns) > 1):
            raise InputError(
                f"beside the labels it has the columns {name_some(list(columns), 20)}; keep one, "
                "or for groups name one with --group-column (group_column= in a benchmark)"
            )
        cells = columns[column or next(iter(columns))]
        return per_variable("it", pd.Series(cells, labels, object), len(names), names)


def _typed(cell: Any, names: list[str]) -> str | None:
    """A name as it would be typed, so that group 1 is not 1.0."""
    if not isinstance(cell, str):
        return None
    return cell[:-2] if re.fullmatch(r"-?\d+\.0", cell) and cell not in names else cell
