"""Find a matrix whose rows and columns share no names: by its shape, or its diagonal of 1s."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from corrgan.errors import InputError, held_notices, notify, notify_about
from corrgan.io.grid import HEAD_ROWS, Grid
from corrgan.io.header import Head
from corrgan.io.numerals import cell_kind, may_be_names
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import Labels, distinct, rows_in_column_order, unless_counted
from corrgan.matrix.layouts import require_shape

MOST_KEYS = 4  # columns before the labels, which name a stack's matrices
_MOST_SEARCHED = 2**18  # cells among which a diagonal is sought
_SIGNIFICANCE = re.compile(r"Sig(\.|n\w*) *(\(|$)")


@dataclass(frozen=True)
class Found:
    """Where a stack lies: the grid's row for each of its rows, and column for each variable."""

    stack: Array
    labels: Labels
    rows: Any
    columns: Any
    words: str = ""
    subjects: Labels = None


def by_shape(grid: Grid, heads: list[Head]) -> Found:
    """Under the first of the `heads`, numbers are entries. If that is ruled out, some are names."""
    readings, fallback = [], None
    for n, (head, numbered) in enumerate(product(heads, (False, True))):
        with suppress(InputError), held_notices() as notices:
            found = _block(grid, head, numbered)
            fallback = fallback if n else (found, notices)
            if _may_be_matrices(found.stack) and (found.stack.shape[1] > 1 or not n):
                readings.append((found, notices))
                if not n:
                    break
    if readings[1:]:
        raise InputError(
            "its first row may hold names, or entries; set header to true (--header) or to false "
            "(--no-header)"
        )
    if not (reading := next(iter(readings), fallback)):
        return _by_diagonal(grid) or _block(grid, heads[0], False)  # which says why not
    for notice in reading[1]:
        notify(str(notice), notice.names)
    return reading[0]


def with_subjects(grid: Grid, found: Found, titles: dict[int, str]) -> Found:
    """From those of these columns that tell the matrices apart. Any other is named as left out."""
    (count, dim, _), keys = found.stack.shape, list[list[str]]()
    rows = sorted(i for i in found.rows if i >= 0)
    for j, title in titles.items():
        cells = grid.column(j, rows)
        blocks = [cells[start : start + dim] for start in range(0, len(cells), dim)]
        whole = cells[0] and all({*block} <= {block[0], ""} for block in blocks)
        if whole and (len({*zip(*keys, strict=True)}) < count > 1 or title.lower() == "subject"):
            held = ""  # under a merged cell, a key holds until the next one
            keys.append([held := block[0] or held for block in blocks])
        elif any(cells):
            notify_about("left out a column beside the matrix", [title or j + 1])
    subjects = ["/".join(parts) for parts in zip(*keys, strict=True)]
    if len(subjects) in (2, 3) and _SIGNIFICANCE.match(subjects[1]):  # SPSS prints r, Sig. and N
        notify_about(f"took the block {subjects[0]}, and left out", subjects[1:])
        return replace(found, stack=found.stack[:1], rows=found.rows[:dim])
    return replace(found, subjects=subjects or None)


def margin(grid: Grid, rows: range) -> int:
    """How many empty columns lie to the left of these rows."""
    return next((j for j in range(grid.width(rows[0])) if any(grid.column(j, rows[:HEAD_ROWS]))), 0)


def _block(grid: Grid, head: Head, numbered: bool) -> Found:
    """The rows of entries, under the header if that fits. If `numbered`, numbers name them."""
    start, ceiling = head.first or 0, -1 if head.top is None else head.top
    while start - 1 > ceiling and grid.holds_entries(start - 1):
        if "number" in map(cell_kind, grid.row(start - 1)):  # a title, unlike a row of blanks
            break
        start -= 1
    stop = next((i + 1 for i in reversed(range(len(grid))) if grid.holds_entries(i)), 0)
    if not (rows := range(start, stop)):
        raise InputError("it holds no rows of numbers; expected a square table of correlations")
    first, right = margin(grid, rows), max(map(grid.length, rows))
    outer = sorted({*range(first, min(first + MOST_KEYS, right)), right - 1})
    text = [j for j in outer if grid.is_text(j, rows)]
    label = max(text, key=lambda j: len({*grid.column(j, rows[:HEAD_ROWS])}), default=None)
    if numbered and (text or not may_be_names(grid.column(label := first, rows))):
        raise InputError("its first column holds no names that are numbers")
    last = label == right - 1 and first not in text and not numbered
    left = first if label is None or last else label + 1
    columns = [j for j in range(left, right) if j not in text]
    # A triangle without its diagonal has a row with only a name.
    if left > first and len(rows) < len(columns) and stop < len(grid) and grid.length(stop) == left:
        rows = range(start, stop + 1)
    elif left > first and start and grid.length(start - 1) == left and _lacks_diagonal(grid, rows):
        rows, columns = range(start - 1, stop), [*columns, right]
        if head.top is None:
            raise InputError(
                f"{grid.names(start - 1)[-1]!r} may be a title, or the first row of a triangle "
                "without its diagonal; put a row of the variables' names above the triangle"
            )
    dim, above = len(columns), [] if head.top is None else grid.names(head.top)
    heads = (
        [name for j, name in enumerate(above) if j in columns]
        if (left or last) and above[dim:]
        else above
    )
    if label is None and len(above) == right + 1:
        raise InputError(f"its header has {len(above)} names over {dim} columns of numbers")
    heads = distinct(heads) if len(heads) == dim and all(heads) else []
    require_shape((len(rows), dim) if not dim or len(rows) % dim else (len(rows) // dim, dim, dim))
    names = [] if label is None else grid.column(label, rows)
    stack = grid.numbers(rows, columns).reshape(-1, dim, dim)
    if len(stack) > 1 and not (_may_be_matrices(stack) and names == names[:dim] * len(stack)):
        require_shape((len(rows), dim))  # series whose length is a multiple of their width
    names = distinct(names[:dim])
    words = " and ".join(["named rows"] * bool(names) + ["named columns"] * bool(heads))
    by_columns = heads and (sorted(names) == sorted(heads) or all(map(str.isdigit, names)))
    labels = unless_counted(heads if by_columns else names or None)
    stack = rows_in_column_order(stack, names, heads) if names and heads else stack
    aside = {j: "".join(above[j : j + 1]) for j in sorted({*text, *range(first, left)} - {label})}
    return with_subjects(grid, Found(stack, labels, rows, columns, words or "no names"), aside)


def _lacks_diagonal(grid: Grid, rows: range) -> bool:
    """Whether these form a lower triangle in which no row ends in 1."""
    shaped = all(grid.length(i) == grid.length(rows[0]) + n for n, i in enumerate(rows))
    return shaped and all(abs(grid.number(grid.names(i)[-1]) or 0) < 1 for i in rows)


@np.errstate(invalid="ignore")
def _may_be_matrices(stack: Array) -> bool:
    """A diagonal of 1s, or symmetry in most of the pairs that have both entries."""
    main = stack.diagonal(axis1=1, axis2=2)
    if (main == 1).all() or (len(stack) > 1 and (main == main[0, 0]).all()):
        return True
    gaps = abs(stack - stack.mT)
    pairs = np.isfinite(gaps).sum() - np.isfinite(main).sum()
    return bool((gaps > 1e-6 + 1e-5 * abs(stack)).sum() <= 0.4 * pairs)


def _by_diagonal(grid: Grid) -> Found | None:
    """The one long run of 1s, among figures that cannot be more of the same matrix."""
    if len(grid) * (width := max(map(grid.length, range(len(grid))), default=0)) > _MOST_SEARCHED:
        return None
    cells = [grid.names(i) + [""] * (width - grid.length(i)) for i in range(len(grid))]
    values = np.full((len(grid) + 1, width + 1), np.nan)
    runs = np.zeros((len(grid), width + 1), int)
    for i, row in enumerate(cells):
        values[i, :width] = np.array([grid.number(cell) for cell in row[:width]], float)
        runs[i] = (values[i] == 1) * (1 + np.roll(runs[i - 1], 1))
    if (dim := runs.max(initial=0)) < 3 or len(ends := np.argwhere(runs == dim)) > 1:
        return None
    rows, columns = ([*range(end - dim + 1, end + 1)] for end in ends[0])
    block = values[np.ix_(rows, columns)]
    lower, upper = (int(np.isfinite(corner)) for corner in (block[-1, 0], block[0, -1]))
    around = [values[rows[-1] + 1, columns], values[rows, columns[0] - 1]] * lower
    around += [values[rows[0] - 1, columns], values[rows, columns[-1] + 1]] * upper
    may_go_on = (abs(np.array(around)) <= 1).all(axis=-1).any()
    if may_go_on or (abs(block) > 1).any() or not (block % 1 > 0).any():
        return None
    before = [grid.column(j, rows) for j in range(columns[0])]
    above = [row[columns[0] : columns[-1] + 1] for row in cells[: rows[0]]]
    names, heads = (
        next((distinct(line) for line in lines[::-1] if {*map(cell_kind, line)} == {"text"}), [])
        for lines in (before, above)
    )
    stack = grid.numbers(rows, columns)[None]
    stack = rows_in_column_order(stack, names, heads) if names and heads else stack
    notify(f"found {dim} variables by their diagonal of 1s, and left out the figures around them")
    return Found(stack, names or heads or None, rows, columns, "a matrix among other figures")
