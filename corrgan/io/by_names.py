"""Find a matrix by its names: those of a header, which also run down a column."""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from corrgan.errors import InputError, name_some, notify, notify_about
from corrgan.io.cells import ends
from corrgan.io.grid import HEAD_ROWS, MOST_KEYS, Found, Grid, with_subjects
from corrgan.io.numerals import cell_kind, is_fraction, may_be_names
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import distinct, folded, require_same_variables, unless_counted
from corrgan.matrix.layouts import require_shape

_COLUMN_NUMBER = re.compile(r"\(?(\d{1,4})[.)]?$")
_ROW_NUMBER = re.compile(r"\(?(\d{1,4})[.) ] *[^\W\d]")
_STATISTIC = re.compile(r"(?i)\b(m|mean|average|s\.?d|std|stdev|deviation|vol\w*|return|alpha)\b")

Names = dict[int, str]  # by row, or by column


class Header(NamedTuple):
    """In a `numbered` one, as in papers, the columns 1, 2, 3 have taken their rows' names."""

    top: int
    label: int
    names: list[str]
    numbered: bool


def by_names(grid: Grid) -> Found | None:
    if not (header := _header(grid)):
        return None
    across, down = _names(grid, header)
    columns, rows = list(across), list(down)
    if len(down) > len(set(down.values())):
        require_same_variables([*down.values()], [*across.values()])
        require_shape((len(rows) // (dim := len(columns)), dim, dim))
        rows = _in_stack_order(down, [*across.values()])
        stack = grid.numbers(rows, columns).reshape(-1, dim, dim)
        found: Found | None = Found(stack, unless_counted([*across.values()]), rows, columns)
    else:
        found = _one_matrix(grid, down, across, header.numbered)
    if found is None:
        return None
    before = header.names[: header.label] if columns[0] > header.label else []
    words = f"named rows and {'numbered ' * header.numbered}columns"
    return with_subjects(grid, replace(found, words=words), dict(enumerate(before)))


def _header(grid: Grid) -> Header | None:
    """The first row that shares most names with a column below it. Names beat numbers."""
    found, entries = [], 0
    for top in range(min(HEAD_ROWS, len(grid) - 1)):
        width = grid.length(top)
        last = [j for j in (width, width - 1) if grid.is_text(j, [top + 1])]
        found += [
            _sharing(grid, top, j) for j in (*last, *range(min(MOST_KEYS, width - 1), -1, -1))
        ]
        found = [(count, header) for count, header in found if count]
        if (entries := entries + grid.holds_entries(top)) > 1 or any(
            not h.numbered for _, h in found
        ):
            break
    return max(found, key=lambda each: (each[0], not each[1].numbered))[1] if found else None


def _sharing(grid: Grid, top: int, j: int) -> tuple[int, Header]:
    """How many names this row and this column share, if they are more than chance."""
    row = grid.names(top)
    header = Header(top, j, row, False)
    if not row or (j and any(cell_kind(cell) == "number" for cell in row[: j + 1])):
        return 0, header
    below = range(top + 1, min(len(grid), top + 4 * len(row) + HEAD_ROWS))
    labels = grid.column(j, below)
    names = ["", *row] if not j and _lacks_corner(row, labels) else row
    numbered = _by_number(grid, names, dict(zip(below, labels, strict=True)))
    across = {*folded((numbered or names)[j + 1 :] or names[:j])} - {""}
    down = folded([*filter(None, labels)])
    shared, least = across.intersection(down), 1 if len(across) < 3 else 2
    # Numbers and NaN recur by chance, so nearly all must, and at once.
    if any(cell_kind(name) in ("number", None) for name in ends(sorted(shared))):
        shared, least = across.intersection(down[: len(across)]), len(across) - 1
        if not least or _is_first_row(grid, top, j):
            return 0, header
    enough = len(shared) >= least and cell_kind(names[0]) != "number"
    return len(shared) * enough, Header(top, j, numbered or names, bool(numbered))


def _lacks_corner(row: list[str], labels: list[str]) -> bool:
    """R writes none above its row names."""
    named = row[0] and row[0] in labels
    return bool(named and (cell_kind(row[0]) == "text" or row == labels[: len(row)]))


def _is_first_row(grid: Grid, top: int, j: int) -> bool:
    """A matrix's first entries run down a column as names do, if its first cell is no number."""
    row, rows = grid.row(top), range(top + 1, min(top + 3, len(grid)))
    if j and len({*grid.column(0, rows)} - {""}) == 1:  # a stack's key
        return False
    blank = not any(map(cell_kind, [*row[j : j + 1], *grid.column(j + 1, rows[:1])]))
    whole = any(cell.isdigit() and int(cell) for cell in row[j + 1 :])
    return not may_be_names(row[j + 1 :]) or (blank and not whole and grid.length(top + 1) > j + 2)


def _by_number(grid: Grid, header: list[str], labels: Names) -> list[str] | None:
    """A paper's header, with each column's number replaced by its row's name."""
    across = {j: int(m[1]) for j, name in enumerate(header) if (m := _COLUMN_NUMBER.match(name))}
    numbers, names = [*across.values()], {*labels.values()} - {""}
    if len(numbers) < 2 or numbers not in ([*range(n, n + len(numbers))] for n in (1, 2)):
        return None
    if any(map(is_fraction, header)) or not names.isdisjoint(header):
        return None
    if not (down := {int(m[1]): name for name in names if (m := _ROW_NUMBER.match(name))}):
        named = (i for i, name in labels.items() if not _is_unnamed(name))
        rows = [i for n, i in enumerate(named) if n < len(numbers) or grid.holds_entries(i)]
        down = {
            n: labels[i]
            for n, i in enumerate(rows, 1)
            if not _STATISTIC.fullmatch(labels[i]) or n <= len(numbers)
        }
    # A triangle without its diagonal may lack a row at one end and a column at the other.
    offsets = (numbers[0] - min(down, default=9), numbers[-1] - max(down, default=0))
    if offsets not in ((0, 0), (0, -1), (-1, -1), (1, 1)) or all(map(str.isdigit, down.values())):
        return None
    return [down.get(across[j], name) if j in across else name for j, name in enumerate(header)]


def _is_unnamed(label: str) -> bool:
    """SAS, Stata and JASP put p-values and counts on such lines, below each named row."""
    return not label or (cell_kind(label.lstrip("<")) == "number" and not label.isdigit())


def _holds_figures(grid: Grid, i: int) -> bool:
    """Unlike a row of dashes for units."""
    return grid.holds_entries(i) and "number" in map(cell_kind, ends(grid.row(i)))


def _names(grid: Grid, header: Header) -> tuple[Names, Names]:
    """Of the columns and the rows that hold figures. A row is spelled as its column is."""
    top, label, names, _ = header
    below = range(top + 1, len(grid))
    labels = grid.column(label, below)
    heads = distinct([*filter(None, names[label + 1 :] or names[:label])])
    spelling = dict(zip(folded(heads), heads, strict=True))
    own = [*{*labels}.difference(heads)]
    respelled = {name: spelling.get(key, name) for name, key in zip(own, folded(own), strict=True)}
    down, unnamed, known = {}, 0, {*heads}
    for i, name in zip(below, (respelled.get(name, name) for name in labels), strict=True):
        if name in known or (not _is_unnamed(name) and _holds_figures(grid, i)):
            down[i] = name
        elif down and _is_unnamed(name):
            unnamed += 1
    if unnamed:
        notify(f"left out {unnamed} lines without a name, as p-values or counts")
    rows, known = [*down][:HEAD_ROWS], {*down.values()}
    width = max(len(names), *map(grid.length, rows))
    across = {}
    for j in range(label + 1, width) if names[label + 1 :] else range(label):
        name = "".join(names[j : j + 1])
        if name not in known and grid.is_text(j, rows):
            notify_about("left out a column beside the matrix", [name or j + 1])
        elif name or any(grid.column(j, rows)):
            across[j] = name or f"column {j + 1}"
    return across, down


def _in_stack_order(down: Names, names: list[str]) -> list[int]:
    """Each matrix's rows, in the order of the columns."""
    counts, dim = Counter(down.values()).most_common(), len(names)
    (usual, most), (odd, fewest) = counts[0], counts[-1]
    if most > fewest:
        raise InputError(
            f"it has {most:,} rows named {usual!r} and {fewest:,} named {odd!r}; give each matrix "
            "one row for each column"
        )
    position = {name: n for n, name in enumerate(names)}
    order = np.reshape([position[name] for name in down.values()], (-1, dim))
    if (np.sort(order) != np.arange(dim)).any():
        raise InputError("a matrix has one of its rows twice; list each matrix's rows together")
    return np.take_along_axis(np.reshape([*down], (-1, dim)), order.argsort(), 1).ravel().tolist()


def _one_matrix(grid: Grid, down: Names, across: Names, numbered: bool) -> Found | None:
    """A name that only a row or only a column has ends a triangle, or is some other figure's.

    None if there are as many of each, which may then be other names for the same variables.
    """
    rows, columns, names, heads = [*down], [*across], [*down.values()], [*across.values()]
    require_shape((len(heads), len(heads)))
    values = grid.numbers(rows, columns, names != heads[::-1] and grid.is_flush(rows))
    row, column = ({name: n for n, name in enumerate(each)} for each in (names, heads))
    shared = [name for name in heads if name in row]
    lone_rows = [name for name in names if name not in column]
    lone_columns = [name for name in heads if name not in row]
    diagonal = values[[row[name] for name in shared], [column[name] for name in shared]]
    lower = {*lone_columns} <= {heads[0]} and {*lone_rows} <= {names[-1]}
    upper = {*lone_columns} <= {heads[-1]} and {*lone_rows} <= {names[0]} - {"0"}  # not pandas'
    aside = lone_columns + lone_rows
    if numbered:
        by_number = any(map(_ROW_NUMBER.match, names))
        aside = [name for name in aside if not _is_papers_variable(name, name in row, by_number)]
    elif (lower or upper) and np.isnan(diagonal).all():
        aside = []
    elif len(lone_rows) == len(lone_columns) > 0:
        return None
    elif aside:
        after = {n: values[row[n]] for n in lone_rows if row[n] > row[shared[0]]}
        after |= {n: values[:, column[n]] for n in lone_columns if column[n] > column[shared[0]]}
        _require_other_figures(aside, after, diagonal)
    notify_about("left out the columns beside the matrix", filter(aside.__contains__, lone_columns))
    notify_about("left out the rows beside the matrix", filter(aside.__contains__, lone_rows))
    first = [name for name in lone_rows if name == names[0]]
    order = [name for name in dict.fromkeys(first + heads + names) if name not in aside]
    i, j = ([places.get(name, -1) for name in order] for places in (row, column))
    if names != heads:
        values = np.pad(values, (0, 1), constant_values=np.nan)[np.ix_(i, j)]
    return Found(values[None], unless_counted(order), np.r_[rows, -1][i], np.r_[columns, -1][j])


def _is_papers_variable(name: str, is_row: bool, rows_are_numbered: bool) -> bool:
    if not is_row:
        return bool(_COLUMN_NUMBER.match(name))
    return bool(_ROW_NUMBER.match(name)) if rows_are_numbered else not _STATISTIC.fullmatch(name)


def _require_other_figures(aside: list[str], after: dict[str, Array], diagonal: Array) -> None:
    """What follows a matrix, and could be correlations, may be what is left of a variable."""
    doubtful = [n for n in after if not (_STATISTIC.search(n) or (abs(after[n]) > 1).any())]
    if doubtful or len(diagonal) < 3 or (diagonal != 1).any():
        raise InputError(
            "it is not square, since it has only a row or only a column for "
            f"{name_some(doubtful or aside)}; remove that, or add the other"
        )
