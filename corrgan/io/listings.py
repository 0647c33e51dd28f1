"""Bring the other ways of listing a matrix to the usual one: a label, then its row."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from corrgan.errors import InputError, notify_about
from corrgan.io.cells import ends
from corrgan.io.formulas import from_text
from corrgan.io.numerals import cell_kind, is_fraction, to_number
from corrgan.io.opening import choose, refuse_options
from corrgan.matrix.layouts import require_shape

HEAD_ROWS = 50  # a header is among these
_MOST_KEYS = 4  # columns that name a stack's matrices
CORRELATION = ("r", "rho", "corr", "cor", "correlation", "pearson", "spearman", "value")

Rows = Iterable[list[str]]
Titles = tuple[str, ...]


class Listing:
    """Rows with at most one column of text, the first. `aside` collects the others' cells.

    A list of pairs gives the values in `column`, or else those under one of the `titles`.
    """

    def __init__(self, rows: Iterator[list[str]], column: str | None, titles: Titles) -> None:
        head = [list(map(str.strip, row)) for row in islice(rows, HEAD_ROWS)]
        self.rows: Rows = chain(head, rows)
        self.aside: list[list[str]] = []
        self._titles: list[str] = []
        filled = [row for row in head if any(row)] or [[""]]
        header, label = _stack_header(filled)
        body = filled[filled.index(header) + 1 :] if label else list(filter(_holds_number, filled))
        if body and not label:
            header = filled[max(filled.index(body[0]) - 1, 0)]
        width = max(map(len, body), default=0)
        cells = {j: [_cell(row, j) for row in body] for j in ends(list(range(width)))}
        text = [j for j in cells if _is_words(cells[j])]
        numeric = [j for j in cells if j not in text and _holds_number(cells[j])]
        if not text and _are_numbered_pairs(header, {j: cells[j] for j in numeric}):
            text, numeric = numeric[:2], numeric[2:]
        if text[1:] and not label and _are_pairs(cells[text[0]], cells[text[1]], len(numeric)):
            titled = bool(body[1:]) and column in body[0]  # by numbers, such as years
            first = _first_pair(filled, filled.index(body[titled]), text[:2], numeric)
            header = filled[max(first - 1, 0)]
            pairs = islice(self.rows, head.index(filled[first]), None)
            # A column of bounds or weights may be blank in all the first rows.
            named = [j for j, name in enumerate(header) if name.lower() in titles and j not in text]
            values = _value_column(header, numeric + named, column, titles)
            self.rows = _from_pairs(pairs, [*text[:2], values])
            return
        refuse_options("a text file with one table", key=column)
        if label:
            self.rows = islice(self.rows, head.index(header), None)
            header[label], left = "variable", range(label)
        elif text and any(any(cells[j]) for j in cells if j < text[0] or j in text[1:]):
            label = max(text, key=lambda j: (len({*cells[j]} & {*header}), len({*cells[j]})))
            # Unless the labels come last, nothing to their left is an entry.
            left = range(label if max(numeric, default=0) > label else 0)
        else:
            return
        others = sorted({*text, *(j for j in left if any(cells[j]))} - {label})
        self._titles = [_cell(header, j) or str(j + 1) for j in others]
        self.rows = self._labels_first(self.rows, label, others, {label, *others, *left})

    def subjects(self, count: int, dim: int) -> list[str] | None:
        """From the columns that tell the matrices apart. Any other is reported as left out."""
        keys: list[list[str]] = []
        for j, title in enumerate(self._titles):
            cells = [row[j] for row in self.aside[-count * dim :]]
            blocks = [cells[start : start + dim] for start in range(0, len(cells), dim)]
            whole = any(cells[:1]) and all({*block} <= {block[0], ""} for block in blocks)
            needed = len({*zip(*keys, strict=True)}) < count
            if whole and needed and (count > 1 or title.lower() == "subject"):
                # Under a merged cell, a key holds until the next one.
                held = ""
                keys.append([held := from_text(block[0]) or held for block in blocks])
            else:
                notify_about("left out a column beside the matrix", [title])
        return ["/".join(parts) for parts in zip(*keys, strict=True)] or None

    def _labels_first(self, rows: Rows, label: int, others: list[int], gone: set[int]) -> Rows:
        for row in rows:
            entries = [cell for j, cell in enumerate(row) if j not in gone]
            if _cell(row, label):
                self.aside.append([_cell(row, j) for j in others])
            yield [_cell(row, label), *entries]


def _stack_header(rows: list[list[str]]) -> tuple[list[str], int]:
    """A header whose names run down a column with keys before it, and that column; or else 0.

    No number need be in sight: the first windows of a rolling correlation are blank.
    """
    for place, header in enumerate(rows):
        for label in range(1, _MOST_KEYS + 1):
            names = {name.casefold() for name in header[label + 1 :] if name}
            below = [row for row in rows[place + 1 :] if _cell(row, label)][: len(names)]
            found = names & {_cell(row, label).casefold() for row in below}
            named = len(found) > 1 or header[:2] == ["subject", "variable"]
            if named and 2 * len(found) > len(below) and not _holds_number(header[: label + 1]):
                return ([], 0) if _is_first_row(header, below) else (header, label)
        if _holds_number(header):
            break
    return [], 0


def _is_first_row(row: list[str], below: list[list[str]]) -> bool:
    """A matrix's first entries run down a column as a stack's names do, but beside no one key."""
    blank_diagonal = cell_kind(row[1]) is None and _holds_number(row[2:])
    entries = bool(row[0]) and (blank_diagonal or any(map(is_fraction, row[2:])))
    return entries and len({other[0] for other in below} - {""}) > 1


def _value_column(header: list[str], numeric: list[int], wanted: str | None, titles: Titles) -> int:
    values = {_cell(header, j) or str(j + 1): j for j in numeric}
    told = [name for name in values if name.lower() in titles and wanted is None]
    chosen = choose("column of values", told or list(values), wanted)
    if wanted is None:
        others = (name for name in values if name != chosen)
        notify_about(f"took the values in column {chosen}, and left out", others)
    return values[chosen]


def _cell(row: list[str], position: int) -> str:
    return row[position].strip() if position < len(row) else ""


def _holds_number(cells: list[str]) -> bool:
    return any(cell_kind(cell) == "number" for cell in cells)


def _is_words(cells: list[str]) -> bool:
    """Most of them are, or all that are not blank, as under a merged cell."""
    words = sum(to_number(cell) is None for cell in cells)
    return 2 * words > len(cells) or (words > 1 and not _holds_number(cells))


def _are_pairs(firsts: list[str], seconds: list[str], numeric_columns: int) -> bool:
    """Whether two columns draw on one set of names, which a sector or a subject does not."""
    pairs = [pair for pair in zip(firsts, seconds, strict=True) if pair[0] != pair[1]]
    shared = {first for first, _ in pairs} & {second for _, second in pairs} - {""}
    # A long list may begin with all the partners of its first name.
    partners = len({*firsts}) == 1 and len({*seconds}) > numeric_columns + 1
    return bool(shared) or numeric_columns == 1 or partners


def _are_numbered_pairs(header: list[str], cells: dict[int, list[str]]) -> bool:
    """Two columns that number variables, and one of values that no 3 × 3 matrix would have."""
    columns = list(cells.values())
    if len(columns) != 3 or not all(map(str.isdecimal, numbers := columns[0] + columns[1])):
        return False
    if columns[0] == [column[0] for column in columns]:  # symmetric
        return False
    titled = _cell(header, max(cells)).lower() in (*CORRELATION, "weight")
    return bool({*numbers} - {"0", "1"}) and (titled or any(map(is_fraction, columns[2])))


def _first_pair(rows: list[list[str]], first: int, names: list[int], values: list[int]) -> int:
    """Above the first pair with a number there may be others, whose values are blank or wrong."""
    known = {_cell(row, j) for row in rows[first:] for j in names}
    below_header = None
    for place, row in enumerate(rows[:first]):
        pair, cells = {_cell(row, j) for j in names}, [_cell(row, j) for j in values]
        titled = any(map(cell_kind, cells))
        # The header a, b, r may stand above variables named a and b.
        may_be_header = titled and not below_header and not re.search(r"[.,]\d", " ".join(cells))
        if all(pair) and pair & known and not may_be_header:
            return below_header or place
        below_header = place + 1 if titled else below_header
    return below_header or first


def _from_pairs(rows: Rows, columns: list[int]) -> Rows:
    entries: dict[tuple[str, str], str] = {}
    for row in rows:
        a, b, entry = (_cell(row, j) for j in columns)
        if not (a and b) and cell_kind(entry) == "number":
            raise InputError(f"the value {entry} lacks one of its two names; fill it in")
        if a and b and cell_kind(entry) == "text":
            raise InputError(f"the pair {a}, {b} has {entry[:40]!r}, which is not a number")
        if a and b and entries.setdefault((a, b), entry) != entry:
            raise InputError(f"it lists the pair {a}, {b} with two values; keep one")
    names = list(dict.fromkeys(chain.from_iterable(entries)))
    require_shape((len(names), len(names)))
    yield ["", *names]
    for a in names:
        yield [a, *(entries.get((a, b)) or entries.get((b, a), "1" * (a == b)) for b in names)]
