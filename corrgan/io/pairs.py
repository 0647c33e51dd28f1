"""A matrix that is listed as pairs: two names and a value in each row."""

import re
from itertools import chain
from math import comb

import numpy as np

from corrgan.arguments import MAX_SOLVED_DIM
from corrgan.errors import InputError, notify, notify_about
from corrgan.io.columns import as_first_spelled, plain
from corrgan.io.grid import HEAD_ROWS, Grid
from corrgan.io.header import Head
from corrgan.io.matrix_by_shape import Found
from corrgan.io.numerals import UNCLEAR, cell_kind, is_fraction
from corrgan.io.opening import choose
from corrgan.matrix.faults import InvalidMatrixError
from corrgan.matrix.layouts import require_shape

_PLINK = ("phased_r", "unphased_r")
CORRELATION = ("r", "rho", "corr", "cor", "correlation", "pearson", "spearman", "value", *_PLINK)
_SQUARED = ("r2", "r²", "rsq", "rsquared", "phasedr2", "unphasedr2")
_MOST_COLUMNS = 32
_YEAR = re.compile(r"(19|20)\d\d")

Titles = tuple[str, ...]


def from_pairs(
    grid: Grid, heads: list[Head], key: str | None, titles: Titles, partial: bool
) -> Found | None:
    """The values in the column `key`, or else under one of the `titles`; None for another table."""
    top, first = heads[0]
    if first is None or not 2 < grid.length(first) <= _MOST_COLUMNS:
        return None
    if (years := grid.names(first)[2:])[1:] and all(map(_YEAR.fullmatch, years)):
        top, first = heads[-1]
    rows = [i for i in range(first or 0, len(grid))[:HEAD_ROWS] if grid.length(i) > 2]
    rows = [i for i in rows if "number" in map(cell_kind, grid.row(i))]
    cells = {j: grid.column(j, rows) for j in range(max(map(grid.length, rows), default=0))}
    names = [j for j in cells if grid.is_text(j, rows) and 4 * cells[j].count("") <= len(rows)][:2]
    numeric = [j for j in cells if j not in names and "number" in map(cell_kind, cells[j])]
    if numbered := not names and len(numeric) == 3:
        names, numeric = numeric[:2], numeric[2:]
    if len(names) < 2 or not numeric:
        return None
    firsts, seconds = cells[names[0]], cells[names[1]]
    header = [] if top is None else grid.names(top)
    if [cell_kind(firsts[0]), cell_kind(seconds[0])].count("date") == 1:
        if len(numeric) == 1:
            raise InputError("it is a long table of series; `corrgan corr` makes their matrix")
        return None
    above = {*header[names[1] + 1 :], *grid.names(rows[0])[names[1] + 1 :]}
    if any({*labels[1:]} - {""} <= above for labels in (firsts, seconds) if labels[1:]):
        return None  # its names head the columns too, as in a stack
    offered = {"".join(header[j : j + 1]) or str(j + 1): j for j in numeric}
    titled = any(plain(name) in (*CORRELATION, *_SQUARED, "weight") for name in offered)
    if numbered:
        values, used = cells[numeric[0]], {*firsts, *seconds}
        symmetric = firsts == [firsts[0], seconds[0], values[0]]
        whole = all(map(str.isdecimal, used)) and bool(used - {"0", "1"})
        if not whole or symmetric or not (titled or (rows[1:] and any(map(is_fraction, values)))):
            return None
    elif not (titled or _draw_on_one_set(firsts, seconds, len(numeric))):
        return None
    # A column of bounds or weights may be blank in all the first rows.
    offered |= {
        name: j for j, name in enumerate(header) if name.lower() in titles and j not in names
    }
    column = _value_column(offered, key, titles)
    # Above the first pair with a number there may be others, whose values are blank or wrong.
    first = rows[0]
    while first - 1 not in (-1, top) and all(grid.column(j, [first - 1])[0] for j in names):
        first -= 1
    columns = (grid.column(j, range(first, len(grid))) for j in (*names, column))
    listed = list(zip(*columns, strict=True))
    if top is None and heads[1:] and _has_pandas_header(listed):
        notify(f"took the row {','.join(listed.pop(0))} for a header; see the header option")
    return _filled_in(grid, listed, partial)


def _has_pandas_header(listed: list[tuple[str, ...]]) -> bool:
    """As above `corr().stack()`: a 0, and two names that a whole list of pairs never uses."""
    (*first, entry), used = listed[0], {name for pair in listed[1:] for name in pair[:2]}
    return entry == "0" and used.isdisjoint(first) and len(listed) > comb(len(used), 2) > 1


def _draw_on_one_set(firsts: list[str], seconds: list[str], numeric_columns: int) -> bool:
    """Unlike a sector or a subject beside the labels."""
    pairs = [pair for pair in zip(firsts, seconds, strict=True) if pair[0] != pair[1]]
    shared = {first for first, _ in pairs} & {second for _, second in pairs} - {""}
    # A long list may begin with all the partners of its first name.
    partners = len({*firsts}) == 1 and len({*seconds}) > numeric_columns + 1
    return bool(shared) or numeric_columns == 1 or partners


def _value_column(values: dict[str, int], key: str | None, titles: Titles) -> int:
    told = [name for name in values if name.lower() in titles]
    told = told or [name for name in values if plain(name) in _SQUARED]
    chosen = choose("column of values", (told if key is None else []) or list(values), key)
    if plain(chosen) in _SQUARED and titles == CORRELATION:
        raise InputError(
            f"{chosen} holds squared correlations, which have lost their signs; list the signed r, "
            "as PLINK's --r does"
        )
    if key is None:
        others = (name for name in values if name != chosen)
        notify_about(f"took the values in column {chosen}, and left out", others)
    return values[chosen]


def _filled_in(grid: Grid, listed: list[tuple[str, ...]], partial: bool) -> Found:
    entries: dict[tuple[str, str], str] = {}
    names = [name for pair in listed for name in pair[:2]]
    merged = as_first_spelled(names)
    if not any(a != b and merged[2 * n] == merged[2 * n + 1] for n, (a, b, _) in enumerate(listed)):
        names = merged  # unless two spellings make a pair
    for a, b, (*_, entry) in zip(names[::2], names[1::2], listed, strict=True):
        if not (a and b) and cell_kind(entry) == "number":
            raise InputError(f"the value {entry} lacks one of its two names; fill it in")
        if a and b and grid.number(entry) is None:
            raise InputError(f"the pair {a}, {b} has {entry[:40]!r}, which is not a number")
        if a and b and entries.setdefault((a, b), entry) != entry:
            raise InputError(f"it lists the pair {a}, {b} with two values; keep one")
    place = {name: n for n, name in enumerate(dict.fromkeys(chain.from_iterable(entries)))}
    require_shape((dim := len(place), dim))
    # Such a matrix could be neither checked nor completed, and filling it in takes gigabytes.
    if dim > MAX_SOLVED_DIM and not partial and len(entries) < (total := dim * (dim - 1) // 2):
        unlisted = (
            (a, b) for a in place for b in place if a != b and not {(a, b), (b, a)} & entries.keys()
        )
        raise InvalidMatrixError(
            f"it has missing entries: of the {total:,} pairs among {dim:,} variables it lists "
            f"{len(entries):,}, and leaves r({', '.join(next(unlisted))}) and the rest blank"
        )
    matrix = np.full((dim, dim), np.nan)
    np.fill_diagonal(matrix, 1.0)
    rows, columns = np.array([[place[a], place[b]] for a, b in entries], int).reshape(-1, 2).T
    values = np.array([grid.number(entry) for entry in entries.values()], float)
    known = ~np.isnan(values)
    matrix[columns[known], rows[known]] = values[known]
    matrix[rows[known], columns[known]] = values[known]
    grid.dashes = {
        (place[a], place[b]) for (a, b), cell in entries.items() if cell.lower() in UNCLEAR
    }
    return Found(matrix[None], list(place), range(dim), range(dim), f"{len(entries):,} pairs")
