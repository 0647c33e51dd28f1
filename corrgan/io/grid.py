"""Finding the matrix in a grid of cells: under a title, with or without names, whole or half."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple, NoReturn

import numpy as np

from corrgan.errors import InputError, notify
from corrgan.io.formulas import from_text
from corrgan.io.listings import HEAD_ROWS
from corrgan.io.numerals import cell_kind, is_fraction, is_mistyped, to_number, to_numbers
from corrgan.io.papers import by_number, is_numbered, is_statistic
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import (
    Labels,
    distinct,
    name_some,
    require_same_variables,
    row_order,
    rows_in_column_order,
    rows_match_columns,
    unless_counted,
)
from corrgan.matrix.layouts import require_shape


class Row(NamedTuple):
    """A row's first cell, which may be a name, and the numbers after it, unless one is a `word`."""

    line: int
    first: str
    numbers: Array
    word: str | None
    cells: list[str]  # kept only for a row that may be a header
    tally: int  # of its numbers


def find_matrices(grid: Iterable[list[str]], marks: str) -> tuple[Array, Labels]:
    """The `(n, dim, dim)` stack in rows of cells, with NaN for blanks, and its labels.

    A first row such as 1, 2, 3 may hold entries or names. The reading that is symmetric wins.
    """
    rows, readings, errors = _rows(iter(grid), marks), [], []
    for start in _starts(rows):
        header = rows[start - 1].cells if start else []
        try:
            stack, labels = _read(header, _body(rows[start:], header), marks)
        except InputError as error:
            errors.append(error)
            continue
        if stack.shape[1] > 1 and _is_symmetric(stack[:1]):
            return stack, labels
        readings.append((stack, labels))
    if errors and not any(stack.shape[1] > 1 for stack, _ in readings[:1]):
        raise errors[0]
    return readings[0]


def _read(header: list[str], body: list[Row], marks: str) -> tuple[Array, Labels]:
    values = [row.numbers for row in body]
    names = [from_text(row.first) for row in body]
    width = max(map(len, values), default=0)
    words = [row for row in body if to_number(row.first) is None]
    listed = header and (not header[0] or names == header or set(names) == set(header[-width:]))
    if listed or (words and not any(map(is_fraction, names))):
        cornered = header and (not header[0] or len(header) > width)
        table = header[1:] if cornered else header, names, values
        return _labelled(*(table if _stands_whole(*table) else _with_ends(*by_number(*table))))
    if words:
        _refuse(words[0].line, words[0].first)
    dim = len(header) if len(header) == len(values) == width + 2 else width + 1
    if len(header) == dim + 1:  # any other length is a title's
        raise InputError(f"its header has {len(header)} names over {dim} columns of numbers")
    firsts = np.array([to_number(name, marks) for name in names])
    values = [np.append(first, row) for first, row in zip(firsts, values, strict=True)]
    return fold(_table(values, dim)), _labels(header) if len(header) == dim else None


def _stands_whole(columns: list[str], names: list[str], values: list[Array]) -> bool:
    """Then nothing is beside the matrix or missing from it, whatever its names look like."""
    square = len(columns) == len(names) == max(map(len, values))
    return square and (columns == names or rows_match_columns(_table(values, len(names))))


def _with_ends(
    columns: list[str], names: list[str], values: list[Array]
) -> tuple[list[str], list[str], list[Array]]:
    """Without its diagonal, a lower triangle may lack the first row, and an upper one the last."""
    if columns and max(map(len, values)) <= len(names):
        if columns[0] not in names and columns[1:] in (names, names[:-1]) and columns[1:]:
            names, values = [columns[0], *names], [np.empty(0), *values]
        elif names[0] not in columns and columns[:-1] == names[1:] != []:
            names = columns = [names[0], *columns]
            values = [np.append(np.nan, row) for row in [*values, np.empty(0)]]
    return columns, names, values


def _labelled(columns: list[str], names: list[str], values: list[Array]) -> tuple[Array, Labels]:
    width = max(map(len, values))
    # Blanks may leave the last columns empty, as a triangle without its diagonal does.
    square = len(names) in (len(columns), width + 1 if np.isnan(values[0]).all() else width)
    dim = len(names) if square and width <= len(names) else width
    _require_each_row_as_often(names, columns)
    is_stack = len(set(names)) < len(names) and bool(columns) and set(columns) <= set(names)
    if is_stack:
        require_same_variables(names, columns)
    elif dim and len(names) % dim:
        _refuse_strays(set(names) - {""}, set(columns) - {""})
    table = _table(values, dim, upside_down=names == columns[::-1])
    # Names show a stack even where its columns, in another order, hide its diagonals.
    stack = table.reshape(-1, dim, dim) if is_stack else fold(table)
    if names != names[:dim] * len(stack):
        place = next(place for place, name in enumerate(names) if name != names[place % dim])
        raise InputError(
            f"its matrices have {dim} columns, but matrix {place // dim + 1} has the row "
            f"{names[place]!r} where the first has {names[place % dim]!r}; list each matrix's "
            "rows together, named and ordered alike"
        )
    return _ordered(stack, names[:dim], columns if len(columns) == dim else [])


def _refuse_strays(rows: set[str], columns: set[str]) -> None:
    """Where both name variables, those that only one has are why the table is not square."""
    if rows != columns and not all(map(_is_number, rows & columns)):
        raise InputError(
            f"it is not square, since it has only a row or only a column for "
            f"{name_some(sorted(rows ^ columns))}; remove that, or add the other"
        )


def _require_each_row_as_often(names: list[str], columns: list[str]) -> None:
    counts = Counter(names).most_common()
    (usual, most), (odd, fewest) = counts[0], counts[-1]
    if most > fewest and usual in columns and len(names) > len(columns):
        raise InputError(
            f"it has {most:,} rows named {usual!r} and {fewest:,} named {odd!r}; give each matrix "
            "one row for each column"
        )


def _rows(grid: Iterator[list[str]], marks: str) -> list[Row]:
    """The rows that hold anything, without the empty columns to the table's left."""
    head = list(islice(grid, HEAD_ROWS))
    filled = [[j for j, cell in enumerate(cells) if cell.strip()] for cells in head]
    in_table = (
        js for js, row in zip(filled, head, strict=True) if js[1:] or 1 in map(to_number, row)
    )
    margin = min((places[0] for places in in_table), default=0)
    trimmed = enumerate((cells[margin:] for cells in chain(head, grid)), 1)
    return [_row(line, cells, marks) for line, cells in trimmed if any(map(str.strip, cells))]


def _row(line: int, cells: list[str], marks: str) -> Row:
    while not cells[-1].strip():
        cells.pop()
    numbers = to_numbers(cells[1:], marks)
    kept = [from_text(c.strip()) for c in cells] if numbers is None or line <= HEAD_ROWS else []
    if numbers is not None:
        tally = int(np.count_nonzero(~np.isnan(numbers))) + _is_number(cells[0])
        return Row(line, cells[0].strip(), numbers, None, kept, tally)
    # Among words, numbers may be names, unless one is a fraction.
    tally = sum(map(_is_number, kept)) if any(map(is_fraction, kept)) else 0
    word = next(cell.strip() for cell in cells[1:] if to_number(cell, marks) is None)
    return Row(line, cells[0].strip(), np.empty(0), word, kept, tally)


def _starts(rows: list[Row]) -> list[int]:
    """The rows at which the entries may begin, below any title and header."""
    counts = [row.tally for row in rows]
    for place, (row, below) in enumerate(pairwise(rows[:HEAD_ROWS])):
        if below.word and not below.tally and row.numbers[:3].tolist() == [1, 2, 3]:
            counts[place] = 0  # the columns' numbers, above their names
    if not any(counts):
        raise InputError("it holds no rows of numbers; expected a square table of correlations")
    # A title may hold a number too, so the table is known to have begun at a row with two.
    begun = next(place for place, count in enumerate(counts) if count >= min(2, max(counts)))
    # Below a header that names the next rows, a word is a mistyped entry and no second header.
    for place, (row, one, two) in enumerate(zip(rows[:begun], rows[1:], rows[2:], strict=False)):
        if row.word and {one.first, two.first} <= set(row.cells[1:]) - {""}:
            return [place + 1]
    # Only below an entry is < .5 a p-value, and not the name of a range.
    words = [(place, row.word) for place, row in enumerate(rows[:begun]) if row.word]
    headers = (at for at, word in words if not (is_statistic(word) and any(counts[:at])))
    starts = [max(headers, default=-1) + 1]
    variables = rows[starts[0] - 1].cells[1:] if starts[0] else []
    for place in range(starts[0], begun + 1):
        if rows[place].first and rows[place].first in variables:
            break
        names = _may_be_names(rows[place].cells) or _heads_its_rows(rows[place], rows[place + 1 :])
        if names and any(counts[place + 1 :]):
            starts = [*starts, place + 1] if rows[place].first else [place + 1]
    return starts


def _may_be_names(cells: list[str]) -> bool:
    """Such as 7203, 6758 or the maturities 0.5, 2, but no correlations."""
    large = any(abs(to_number(cell) or 0) > 1 for cell in cells)
    return len(set(cells)) == len(cells) > 1 and (large or all(map(str.isdigit, cells[1:])))


def _heads_its_rows(row: Row, below: list[Row]) -> bool:
    """Maturities such as 0.25, 0.5, 1 show as names by heading rows with a diagonal of 1."""
    firsts = [each.first for each in below[: len(row.cells) - 1]]
    cornered = bool(firsts) and not _is_number(row.first)
    return cornered and row.cells[1:] == firsts and below[0].numbers[:1].tolist() == [1]


def _body(rows: list[Row], header: list[str]) -> list[Row]:
    body = _without_statistics(rows, set(header) - {""})
    # Further down, words are a footnote, unless they stand in for a variable's entries.
    end = max((place + 1 for place, row in enumerate(body) if row.tally), default=0)
    awaited = set(header[1:]) - {"", *(row.first for row in body if not row.word)}
    width = max((row.numbers.size for row in body), default=0)
    for place, row in enumerate(body):
        mistyped = row.word and len(row.cells) > width and is_mistyped(row.word)
        if row.word and (place < end or row.first in awaited or mistyped):
            _refuse(row.line, row.word)
    # A lone word is a note, unless it names the empty row of a triangle without its diagonal.
    body = [row for row in body if not row.word]
    filled = [row for row in body if row.tally or row.numbers.size]
    named = [row for row in body if from_text(row.first) in header]
    if not named and _lacks_diagonal(filled):
        named = [row for row in body if row.line < filled[0].line][-1:]
        if named and len(header) <= len(filled):
            raise InputError(
                f"{named[0].first!r} may be a title, or the first row of a triangle without its "
                "diagonal; put a row of the variables' names above the triangle"
            )
    lines = {row.line for row in filled + named}
    return [row for row in body if row.line in lines]


def _lacks_diagonal(rows: list[Row]) -> bool:
    """Whether named rows form a lower triangle in which none ends in 1."""
    entries = [row.numbers[~np.isnan(row.numbers)] for row in rows]
    shaped = all(len(values) == n for n, values in enumerate(entries, 1))
    return bool(rows) and shaped and all(abs(values[-1]) < 1 for values in entries)


def _without_statistics(rows: list[Row], names: set[str]) -> list[Row]:
    """SAS and Stata put p-values and counts on unnamed lines below each named row."""
    numbered = {row.first for row in rows if is_numbered(row.first)}
    names = numbered if len(numbered) > 1 and not numbered & names else names
    named = [row.first for row in rows if row.first in names]
    if all(map(_is_number, named)) or not max(len(names) - 1, 2) <= len(named) <= len(names):
        return rows
    kept = [row for row in rows if row.first in names or to_number(row.first.lstrip("<")) is None]
    if len(kept) < len(rows):
        notify(f"left out {len(rows) - len(kept)} lines without a name, as p-values or counts")
    return kept


def _is_number(cell: str) -> bool:
    return cell_kind(cell) == "number"


def _refuse(line: int, cell: str) -> NoReturn:
    raise InputError(
        f"row {line} holds {cell[:40]!r}, which is not a number; correct that cell, and keep one "
        "square table to a file, with any names in its first row and column"
    )


def _table(rows: list[Array], dim: int, upside_down: bool = False) -> Array:
    if not dim or len(rows) % dim:
        require_shape((len(rows), dim))
    require_shape((len(rows) // dim, dim, dim))
    table = np.full((len(rows), dim), np.nan)
    # An upper triangle may be set flush left, which is the shape of a lower one upside down.
    upper_triangle = not upside_down and [len(row) for row in rows] == list(range(dim, 0, -1))
    for position, row in enumerate(rows):
        start = position if upper_triangle else 0
        table[position, start : start + len(row)] = row
    return table


def fold(table: Array) -> Array:
    """The stack whose matrices stand one below the other in a table."""
    stack = table.reshape(-1, table.shape[1], table.shape[1])
    diagonals = stack.diagonal(axis1=1, axis2=2)
    if len(stack) > 1 and (diagonals != diagonals[0, 0]).any() and not _is_symmetric(stack):
        require_shape(table.shape)  # series whose length happens to be a multiple of their width
    return stack


@np.errstate(invalid="ignore")
def _is_symmetric(stack: Array) -> bool:
    """Blanks agree with anything."""
    return bool((abs(stack - stack.mT) > 1e-6 + 1e-5 * abs(stack)).mean() < 0.01)


def _ordered(stack: Array, rows: list[str], columns: list[str]) -> tuple[Array, Labels]:
    by_columns = columns and (row_order(rows, columns) or all(map(str.isdigit, rows)))
    labels = _labels(columns if by_columns else rows)
    return rows_in_column_order(stack, rows, columns or rows), labels


def _labels(names: list[str]) -> Labels:
    return unless_counted(distinct(names))
