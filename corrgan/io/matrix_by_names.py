"""Find a matrix by its names: those of its header, which also run down a column."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from corrgan.errors import InputError, name_some, notify, notify_about
from corrgan.io.grid import HEAD_ROWS, Grid, ends
from corrgan.io.matrix_by_shape import MOST_KEYS, Found, margin, with_subjects
from corrgan.io.numerals import cell_kind, is_fraction, may_be_names
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import distinct, folded, require_same_variables, unless_counted
from corrgan.matrix.layouts import require_shape

_COLUMN_NUMBER = re.compile(r"\(?(\d{1,4})[.)]?$")
_ROW_NUMBER = re.compile(r"\(?(\d{1,4})[.) ] *[^\W\d]")
_STATISTIC = re.compile(r"(?i)\b(m|mean|average|s\.?d|std|stdev|deviation|vol\w*|return|alpha)\b")

Names = dict[int, str]  # by row, or by column


def by_names(grid: Grid, top: int) -> Found | None:
    """Under the header in row `top`, with the labels in the column that shares most names."""
    if not (below := range(top + 1, len(grid))):
        return None
    left, width = margin(grid, below), grid.length(top)
    outer = sorted({*range(left, left + MOST_KEYS + 1), width - 1, width}, reverse=True)
    count, label, names, numbered = max(
        (_sharing(grid, top, j) for j in outer), key=lambda each: (each[0], not each[3])
    )
    if not count:
        return None
    across, down = _names(grid, below, label, names)
    columns, rows = list(across), list(down)
    if len(down) > len(set(down.values())):
        require_same_variables([*down.values()], [*across.values()])
        require_shape((len(rows) // (dim := len(columns)), dim, dim))
        rows = _in_stack_order(down, [*across.values()])
        stack = grid.numbers(rows, columns, in_order=False).reshape(-1, dim, dim)
        found: Found | None = Found(stack, unless_counted([*across.values()]), rows, columns)
    else:
        found = _one_matrix(grid, down, across, numbered)
    if found is None:
        return None
    before = names[:label] if columns[0] > label else []
    words = f"named rows and {'numbered ' * numbered}columns"
    return with_subjects(grid, replace(found, words=words), dict(enumerate(before)))


def _sharing(grid: Grid, top: int, j: int) -> tuple[int, int, list[str], bool]:
    """How many names column `j` shares with the header; `j`; those names; if they were numbers."""
    names, below = grid.names(top), range(top + 1, len(grid))
    below = below[: 4 * len(names) + HEAD_ROWS]
    seen = {*grid.column(j, below[: len(grid.head)])} - {""}
    if not grid.is_text(j, below) and (
        seen.isdisjoint(names) or j > margin(grid, below) + MOST_KEYS
    ):
        return 0, j, names, False
    labels = grid.column(j, below)
    # R writes no corner above its row names.
    if not j and names[0] and names[0] in labels:
        lacking = cell_kind(names[0]) == "text" or names == labels[: len(names)]
        names = [""] * lacking + names
    numbered = _by_number(grid, names, dict(zip(below, labels, strict=True)))
    heads = (numbered or names)[j + 1 :] or names[:j]
    across, down = {*folded(heads)} - {""}, folded([*filter(None, labels)])
    shared, least = across.intersection(down), 1 if len(across) < 3 else 2
    # Numbers and NaN recur by chance, as a matrix's first row does in its first column.
    if any(cell_kind(name) in ("number", None) for name in ends(sorted(shared))):
        shared, least = across.intersection(down[: len(across)]), max(1, len(across) - 1)
        diagonal = names[j : j + 1] + grid.column(j + 1, below[:1])
        blank = not any(map(cell_kind, diagonal)) and grid.length(top + 1) > 2
        keyed = j and len({*grid.column(0, below[:2])} - {""}) == 1  # a stack
        if not keyed and (not may_be_names(heads) or (blank and all(map(is_fraction, heads)))):
            shared = set()
    enough = len(shared) >= least and "number" not in map(cell_kind, names[: j + 1][:MOST_KEYS])
    return len(shared) * enough, j, numbered or names, bool(numbered)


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


def _names(grid: Grid, below: range, label: int, names: list[str]) -> tuple[Names, Names]:
    """Of the columns and the rows that hold figures. A row is spelled as its column is."""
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
    values = grid.numbers(rows, columns, in_order=names != heads[::-1])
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
