"""Files with a value for each variable: labels and values, or one column in their order."""

from pathlib import Path
from typing import Any

from corrgan.errors import InputError, about, notify
from corrgan.files.records import read_records
from corrgan.files.values import read_values
from corrgan.matrix.labels import Labels, name_some, variable_names
from corrgan.matrix.variables import per_variable


def is_one_list(path: str) -> bool:
    return Path(path).suffix.lower() == ".npy" or read_records(path, header=False).shape[1] == 1


def read_members(path: str, column: str | None, names: list[str]) -> list[Any]:
    """Each variable's group."""
    return [_typed(cell) for cell in _by_label(path, column, names)]


def read_numbers(path: str, labels: Labels, dim: int) -> Any:
    """Each variable's number, such as its strength."""
    if is_one_list(path):
        return read_values(Path(path).expanduser())
    return _by_label(path, None, variable_names(labels, dim))


def _by_label(path: str, column: str | None, names: list[str]) -> list[Any]:
    """Each variable's cell in a table of labels and values, or in one column in their order."""
    table = read_records(path, header=False)
    lone = table.shape[1] == 1
    headed = len(table) > len(names) if lone else set(names).isdisjoint(table.iloc[0])
    if headed := headed or column is not None:
        table = read_records(path)
    columns = {
        name: cells.astype(object).where(cells.notna(), None) for name, cells in table.items()
    }
    with about(path, notices=False):
        if lone:
            cells = per_variable("it", list(*columns.values()), len(names), names)
            if not headed and cells.count(cells[0]) == 1:
                notify(f"{path}: read {_typed(cells[0])} as the group of {names[0]}, not a header")
            return cells
        key = max(columns, key=lambda name: len(set(names) & set(map(_typed, columns[name]))))
        labels = columns.pop(key).map(_typed)
        if set(names).isdisjoint(labels):
            raise InputError(f"no column has the variables' labels, which are {name_some(names)}")
        if column not in [*columns, None] or (column is None and len(columns) > 1):
            raise InputError(
                f"beside the labels it has the columns {name_some(list(columns), 20)}; keep one, "
                "or for groups name one with --group-column (group_column= in a benchmark)"
            )
        return per_variable(
            "it", columns[column or next(iter(columns))].set_axis(labels), len(names), names
        )


def _typed(cell: Any) -> Any:
    """A name as it would be typed, so that group 1 is not 1.0."""
    return f"{cell:.15g}" if isinstance(cell, float) else cell
