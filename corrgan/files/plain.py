"""Large files of matrices are mostly plain CSV, as programs write it, which needs no search."""

import re
from contextlib import suppress

import numpy as np
import orjson

from corrgan.files.formulas import from_text
from corrgan.files.grid import fold
from corrgan.files.numerals import cell_kind
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import Labels, distinct, unless_counted

_PIECE_ENTRIES = 2**16
_BLANK = re.compile(r"(?<=[\[,])(?=[\],\n])")


def plain_matrices(lines: list[str]) -> tuple[Array, Labels, Labels] | None:
    """The stack, labels and subjects; None unless each row is just numbers after any names."""
    if len(lines) < 2 or '"' in lines[0]:
        return None
    header = [cell.strip() for cell in lines[0].split(",")]
    if cell_kind(header[0]) == "number":
        table = _numbers(lines, len(header), blanks=False)
        return None if table is None else (fold(table), None, None)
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
    if (table := _numbers([row[-1] for row in cells], dim, blanks=True)) is None:
        return None
    if np.isnan(table[0, 0]) and cell_kind(names[0]) == "number" and not keys:
        return None  # the header may be the first row of a matrix with a blank diagonal
    labels = unless_counted(distinct(list(map(from_text, names))))
    return fold(table), labels, keys and list(map(from_text, keys))


def _names_each(keys: list[str], column: list[str]) -> bool:
    """Whether each key is a bare word that stands beside all the rows of its matrix."""
    bare = all(key and key == key.strip(' "') for key in keys)
    return bare and column == [key for key in keys for _ in range(len(column) // len(keys))]


def _numbers(rows: list[str], width: int, blanks: bool) -> Array | None:
    """Clean numbers are JSON, which orjson reads many times faster than any search."""
    if width < 2 or len(rows) % width or any(row.count(",") != width - 1 for row in rows):
        return None
    table, step = np.empty((len(rows), width)), 1 + _PIECE_ENTRIES // width
    with suppress(ValueError, TypeError):
        for start in range(0, len(rows), step):
            text = f"[{','.join(rows[start : start + step])}]"
            try:
                numbers = orjson.loads(text)
            except orjson.JSONDecodeError:
                numbers = orjson.loads(_BLANK.sub("null", text) if blanks else text)
            piece = table[start : start + step].ravel()
            piece[:] = np.fromiter(numbers, np.float64, len(piece))
        return table
    return None
