"""The names of variables: showing them, and putting matrices in their order."""

from collections import Counter
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import numpy as np

from corrgan.errors import InputError, name_some, notify
from corrgan.matrix.entries import Array

Labels = list[str] | None


def variable_names(labels: Labels, dim: int) -> list[str]:
    return labels or [str(number) for number in range(1, dim + 1)]


def aligned(stack: Array, labels: Labels, wanted: Labels) -> Array:
    """The stack with its variables in the order `wanted`, where both sides have labels."""
    if labels is None or wanted is None or labels == wanted:
        return stack
    require_same_variables(labels, wanted, "the matrices")
    order = _positions(labels, wanted)
    return stack[:, order][:, :, order]


def require_same_variables(
    labels: list[str], others: list[str], whose: str = "the rows and the columns"
) -> None:
    if unshared := sorted(set(labels) ^ set(others)):
        raise InputError(
            f"{whose} name different variables ({name_some(unshared)}); "
            "keep only those that they share"
        )


def same_variables(labels: Labels, others: Labels) -> bool:
    """Mere numbers on one side say nothing against names on the other."""
    if not labels or not others or len(labels) != len(others):
        return labels == others
    return labels == others or variable_names(None, len(labels)) in (labels, others)


def row_order(rows: list[str], columns: list[str]) -> list[int] | None:
    """Each column's row, if they have the same names but for case and spacing."""
    if sorted(rows) != sorted(columns):
        rows, columns = folded(rows), folded(columns)
    same = sorted(rows) == sorted(columns) and len(set(rows)) == len(rows)
    return _positions(rows, columns) if same else None


def rows_in_column_order(stack: Array, rows: list[str], columns: list[str]) -> Array:
    """Undo a sort of the rows alone, as a spreadsheet or a pivot leaves it.

    Under other names, the rows must be the columns' variables already: a block between two sets of
    variables, or a triangle without its diagonal, is square too.
    """
    if rows == columns:
        return stack
    if order := row_order(rows, columns):
        return stack[:, order]
    if not (unless_counted(rows) and unless_counted(columns)):
        return stack
    down, across = folded(rows), folded(columns)
    pairs, known = list(zip(down, across, strict=True)), set(across)
    moved = any(row != column and row in known for row, column in pairs)
    numbered = _are_numbers(rows) != _are_numbers(columns)
    marked = rows_match_columns(stack[0]) or (len(rows) > 2 and np.isnan(stack[0].diagonal()).all())
    if moved or not (numbered or marked or all(map(_abbreviates, down, across))):
        raise InputError(
            f"the rows ({name_some(rows, 4)}) and the columns ({name_some(columns, 4)}) name "
            "different variables; give each variable a row and a column, named alike"
        )
    if not numbered:
        row, column = next(
            pair for pair in zip(rows, columns, strict=True) if len({*folded([*pair])}) > 1
        )
        notify(f"took the rows for the columns' variables by position, such as {row} for {column}")
    return stack


def rows_match_columns(matrix: Array) -> bool:
    """Whether the entries themselves show that each row is the variable of its column."""
    if np.allclose(matrix.diagonal(), 1, atol=0.01):
        return True
    if len(matrix) < 3 or (matrix == matrix[0, 0]).all():
        return False
    return bool((np.isclose(matrix, matrix.T) | np.eye(len(matrix), dtype=bool)).all())


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def distinct(labels: list[str]) -> list[str]:
    if twice := repeated(labels):
        raise InputError(f"more than one variable is named {name_some(twice)}; rename them")
    return labels


def unless_counted(names: Labels) -> Labels:
    """None for 0, 1, 2, which is what pandas saves where there are no names."""
    return None if names == [str(number) for number in range(len(names or ()))] else names


def folded(names: Iterable[str]) -> list[str]:
    return [" ".join(normalize("NFKC", name).casefold().rstrip(". ").split()) for name in names]


def _are_numbers(names: list[str]) -> bool:
    return not any(map(str.isalpha, "".join(names)))


def _abbreviates(one: str, other: str) -> bool:
    """Whether one has the other's letters in order, as NL has those of Non-life."""
    short, long = sorted(([*filter(str.isalnum, name)] for name in (one, other)), key=len)
    letters = iter(long)
    return all(letter in letters for letter in short)


def _positions(labels: Sequence[str], wanted: Sequence[str]) -> list[int]:
    position = {name: index for index, name in enumerate(labels)}
    return [position[name] for name in wanted]
