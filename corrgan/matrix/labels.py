"""The names of variables: showing them, and putting matrices in their order."""

from collections import Counter
from collections.abc import Sequence

from corrgan.errors import InputError
from corrgan.matrix.entries import Array

Labels = list[str] | None


def variable_names(labels: Labels, dim: int) -> list[str]:
    return labels or [str(number) for number in range(1, dim + 1)]


def name_some(names: Sequence[str], most: int = 8, separator: str = ", ") -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return separator.join(names[:most]) + more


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


def rows_in_column_order(stack: Array, rows: list[str], columns: list[str]) -> Array:
    """Undo a sort of the rows alone, as a spreadsheet or a pivot leaves it."""
    if rows == columns or sorted(rows) != sorted(columns):
        return stack
    return stack[:, _positions(rows, columns)]


def distinct(labels: list[str]) -> list[str]:
    if repeated := [name for name, count in Counter(labels).items() if count > 1]:
        raise InputError(f"more than one variable is named {name_some(repeated)}; rename them")
    return labels


def unless_counted(names: Labels) -> Labels:
    """None for 0, 1, 2, which is what pandas saves where there are no names."""
    return None if names == [str(number) for number in range(len(names or ()))] else names


def _positions(labels: Sequence[str], wanted: Sequence[str]) -> list[int]:
    position = {name: index for index, name in enumerate(labels)}
    return [position[name] for name in wanted]
