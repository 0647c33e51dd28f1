"""Large files of matrices are mostly plain CSV, as programs write it, which needs no search."""

import numpy as np

from corrgan.io.formulas import from_text
from corrgan.io.grid import fold
from corrgan.io.numerals import cell_kind, plain_numbers
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import Labels, distinct, unless_counted

_PIECE_ENTRIES = 2**13


def plain_matrices(lines: list[str]) -> tuple[Array, Labels, Labels] | None:
    """The stack, labels and subjects; None unless each row is just numbers after any names."""
    if len(lines) < 2 or '"' in lines[0]:
        return None
    header = [cell.strip() for cell in lines[0].split(",")]
    if cell_kind(header[0]) == "number":
        table = _numbers(lines, len(header))
        return None if table is None or np.isnan(table).any() else (fold(table), None, None)
    first = lines[1].split(",", 2)
    start = next((n for n in (1, 2) if header[n : n + 1] == first[n - 1 : n]), 0)
    names = header[start:]
    dim, cells = len(names), [line.split(",", start) for line in lines[1:]]
    if not start or not all(names) or any(len(row) <= start for row in cells):
        return None
    keys = [row[0] for row in cells[::dim]] if start == 2 else None
    if [row[-2] for row in cells] != names * (len(cells) // dim):
        return None
    if keys and not (keys[1:] and _names_each(keys, [row[0] for row in cells])):
        return None
    if (table := _numbers([row[-1] for row in cells], dim)) is None:
        return None
    if np.isnan(table[0, 0]) and cell_kind(names[0]) == "number" and not keys:
        return None  # the header may be the first row of a matrix with a blank diagonal
    labels = unless_counted(distinct(list(map(from_text, names))))
    return fold(table), labels, keys and list(map(from_text, keys))


def _names_each(keys: list[str], column: list[str]) -> bool:
    """Whether each key is a bare word that stands beside all the rows of its matrix."""
    bare = all(key and key == key.strip(' "') for key in keys)
    return bare and column == [key for key in keys for _ in range(len(column) // len(keys))]


def _numbers(lines: list[str], width: int) -> Array | None:
    """A few lines at a time, so that the text stays in the cache."""
    if width < 2 or len(lines) % width or sum(map(len, lines)) < len(lines) * (width - 1):
        return None
    table, step = np.empty((len(lines), width)), 1 + _PIECE_ENTRIES // width
    for start in range(0, len(lines), step):
        if (piece := plain_numbers(lines[start : start + step], width)) is None:
            return None
        table[start : start + step] = piece
    return table
