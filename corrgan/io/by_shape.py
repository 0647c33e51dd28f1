"""Find a matrix whose rows and columns share no names: by its shape, or its diagonal of 1s."""

from contextlib import suppress

import numpy as np

from corrgan.errors import InputError, held_notices, notify
from corrgan.io.grid import HEAD_ROWS, MOST_KEYS, Found, Grid, with_subjects
from corrgan.io.numerals import cell_kind, may_be_names
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import distinct, rows_in_column_order, unless_counted
from corrgan.matrix.layouts import require_shape

_MOST_SEARCHED = 2**18  # cells among which a diagonal is sought


def by_shape(grid: Grid) -> Found:
    """Numbers are entries, unless that is ruled out; then they may be a header, or labels."""
    head = [i for i in range(min(HEAD_ROWS, len(grid))) if grid.holds_entries(i)]
    if not head:
        raise InputError("it holds no rows of numbers; expected a square table of correlations")
    first = next((i for i in head if i + 1 in head), head[0])
    stop = 1 + next(i for i in reversed(range(len(grid))) if grid.holds_entries(i))
    rows, plain = range(first, stop), None
    with held_notices() as notices, suppress(InputError):
        plain = _block(grid, rows, _label(grid, rows))
    others = [] if plain and _may_be_matrices(plain.stack) else _other_readings(grid, rows)
    if others[1:]:
        raise InputError(
            "its first row or column may hold names, or entries; put the names in both, with an "
            "empty cell in the corner"
        )
    if others:
        return _block(grid, *others[0])
    if not plain:
        return _by_diagonal(grid) or _block(grid, rows, _label(grid, rows))  # which says why not
    for notice in notices:
        notify(str(notice), notice.names)
    return plain


def _label(grid: Grid, rows: range) -> int | None:
    """The column of words that tells the rows apart best."""
    ends = {*range(min(MOST_KEYS, grid.length(rows[0]))), grid.length(rows[0]) - 1}
    text = [j for j in sorted(ends) if grid.is_text(j, rows)]
    return max(text, key=lambda j: len({*grid.column(j, rows[:HEAD_ROWS])}), default=None)


def _other_readings(grid: Grid, rows: range) -> list[tuple[range, int | None]]:
    """Those that give matrices, and pass over only a header or a title such as "Table 2"."""
    readings = []
    for skipped in range(min(3, len(rows) - 1)):
        own = rows[skipped:]
        text = _label(grid, own)
        numbers = [0] if text is None and may_be_names(grid.column(0, own)) else []
        for j in [text] * bool(skipped) + numbers:
            with suppress(InputError), held_notices():
                found = _block(grid, own, j)
                above = rows[: skipped - (skipped and "columns" in found.words)]
                titles = all(grid.length(i) == 2 and grid.is_text(0, [i]) for i in above)
                # Without a diagonal, a first column of fractions is as likely to be entries.
                blank = np.isnan(found.stack[0].diagonal()).all()
                if blank and j != text and not all(map(str.isdigit, grid.column(0, own))):
                    continue
                if titles and found.stack.shape[1] > 1 and _may_be_matrices(found.stack):
                    readings.append((own, j))
    return readings


def _block(grid: Grid, rows: range, label: int | None) -> Found:
    """These rows, under the one above as a header if that fits."""
    last = bool(label) and label == grid.length(rows[0]) - 1 and not grid.is_text(0, rows)
    left = 0 if label is None or last else label + 1
    right = label if label and last else max(map(grid.length, rows))
    text = [j for j in {left, right - 1} if j >= left and grid.is_text(j, rows)]
    columns = [j for j in range(left, right) if j not in text]
    # A triangle without its diagonal has a row with only a name.
    if (
        left
        and len(rows) < len(columns)
        and rows.stop < len(grid)
        and grid.length(rows.stop) == left
    ):
        rows = range(rows.start, rows.stop + 1)
    elif (
        left and rows.start and grid.length(rows.start - 1) == left and _lacks_diagonal(grid, rows)
    ):
        rows, columns = range(rows.start - 1, rows.stop), [*columns, right]
        if not rows.start or grid.length(rows.start - 1) < len(rows):
            raise InputError(
                f"{grid.row(rows.start)[-1]!r} may be a title, or the first row of a triangle "
                "without its diagonal; put a row of the variables' names above the triangle"
            )
    dim, above = len(columns), grid.names(rows.start - 1) if rows.start else []
    cornered = left and len(above) > dim and cell_kind(above[0]) != "number"
    heads = [name for j, name in enumerate(above) if j in columns] if cornered or last else above
    if len(heads) == dim + 1 and label is None and not grid.holds_entries(rows.start - 1):
        raise InputError(f"its header has {len(heads)} names over {dim} columns of numbers")
    heads = distinct(heads) if len(heads) == dim and all(heads) else []
    require_shape((len(rows), dim) if not dim or len(rows) % dim else (len(rows) // dim, dim, dim))
    names = [] if label is None else grid.column(label, rows)
    stack = grid.numbers(rows, columns, grid.is_flush(rows)).reshape(-1, dim, dim)
    if len(stack) > 1 and not (_may_be_matrices(stack) and names == names[:dim] * len(stack)):
        require_shape((len(rows), dim))  # series whose length is a multiple of their width
    names = distinct(names[:dim])
    words = " and ".join(["named rows"] * bool(names) + ["named columns"] * bool(heads))
    by_columns = heads and (sorted(names) == sorted(heads) or all(map(str.isdigit, names)))
    labels = unless_counted(heads if by_columns else names or None)
    stack = rows_in_column_order(stack, names, heads) if names and heads else stack
    found = Found(stack, labels, rows, columns, words or "no names")
    aside = sorted({*text, *range(left - 1)})
    return with_subjects(grid, found, {j: "".join(above[j : j + 1]) for j in aside})


def _lacks_diagonal(grid: Grid, rows: range) -> bool:
    """Whether these form a lower triangle in which no row ends in 1."""
    shaped = all(grid.length(i) == grid.length(rows[0]) + n for n, i in enumerate(rows))
    return shaped and all(abs(grid.number(grid.row(i)[-1]) or 0) < 1 for i in rows)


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
    if len(grid) * (width := max(map(grid.length, range(len(grid))))) > _MOST_SEARCHED:
        return None
    cells = [grid.names(i) + [""] * (width - grid.length(i)) for i in range(len(grid))]
    values, runs = (
        np.full((len(grid) + 1, width + 1), np.nan),
        np.zeros((len(grid), width + 1), int),
    )
    for i, row in enumerate(cells):
        values[i, :width] = np.array([grid.number(cell) for cell in row[:width]], float)
        runs[i] = (values[i] == 1) * (1 + np.roll(runs[i - 1], 1))
    if (dim := runs.max()) < 3 or len(ends := np.argwhere(runs == dim)) > 1:
        return None
    rows, columns = ([*range(end - dim + 1, end + 1)] for end in ends[0])
    block = values[np.ix_(rows, columns)]
    lower, upper = (int(np.isfinite(corner)) for corner in (block[-1, 0], block[0, -1]))
    around = [values[rows[-1] + 1, columns], values[rows, columns[0] - 1]] * lower
    around += [values[rows[0] - 1, columns], values[rows, columns[-1] + 1]] * upper
    if (
        (abs(np.array(around)) <= 1).all(axis=-1).any()
        or (abs(block) > 1).any()
        or not (block % 1 > 0).any()
    ):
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
