"""Bring the other ways of listing a matrix to the usual one: a label, then its row."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile

from corrgan.errors import InputError, notify_about
from corrgan.files.cells import ends
from corrgan.files.formulas import from_text
from corrgan.files.numerals import cell_kind, to_number
from corrgan.files.opening import choose, refuse_options

HEAD_ROWS = 50  # a header is among these
_CORRELATION = ("r", "rho", "corr", "cor", "correlation", "pearson", "spearman", "value")

Rows = Iterable[list[str]]


def afni_block(lines: list[str], key: str | None) -> list[str] | None:
    """AFNI's .netcc files hold the labels, then blocks of other measures under # CC, # FZ."""
    starts = {line[1:].strip(): n for n, line in enumerate(lines) if line.startswith("#")}
    if "CC" not in starts:
        return None
    start = starts[choose("block", [name for name in starts if name.isalnum()], key or "CC")]
    labels = [line for line in lines[: starts["CC"]] if line.strip() and line[0] != "#"]
    return [*labels[:1], *takewhile(lambda line: line[0] != "#", lines[start + 1 :])]


class Listing:
    """Rows with at most one column of text, the first. `aside` collects the others' cells."""

    def __init__(self, rows: Iterator[list[str]], column: str | None) -> None:
        head = [list(map(str.strip, row)) for row in islice(rows, HEAD_ROWS)]
        self.rows: Rows = chain(head, rows)
        self.aside: list[list[str]] = []
        filled = [row for row in head if any(row)] or [[""]]
        saved = [cell.lower() for cell in filled[0][:2]] == ["subject", "variable"]
        saved = saved and any(_cell(row, 1) in filled[0][2:3] for row in filled[1:2])
        body = filled[1:] if saved else [row for row in filled if _holds_number(row)]
        header = filled[max(filled.index(body[0]) - 1, 0)] if body else []
        width = max(map(len, body), default=0)
        cells = {j: [_cell(row, j) for row in body] for j in ends(list(range(width)))}
        text = [0, 1] if saved else [j for j in cells if _is_words(cells[j])]
        numeric = [j for j in cells if j not in text and _holds_number(cells[j])]
        if len(text) > 1 and not saved and _are_pairs(cells[text[0]], cells[text[1]], len(numeric)):
            values = {_cell(header, j) or str(j + 1): j for j in numeric}
            told = [name for name in values if name.lower() in _CORRELATION and column is None]
            value = values[choose("column of values", told or list(values), column)]
            self.rows = _from_pairs(
                islice(self.rows, head.index(body[0]), None), [*text[:2], value]
            )
            return
        refuse_options("a text file with one table", key=column)
        if text and any(any(cells[j]) for j in cells if j < text[0] or j in text[1:]):
            fit = {j: (len({*cells[j]} & {*header}), len({*cells[j]})) for j in text}
            label = 1 if saved else max(text, key=fit.__getitem__)
            # Unless the labels come last, nothing to their left is an entry.
            left = range(label if max(numeric, default=0) > label else 0)
            others = sorted({*text, *(j for j in left if any(cells[j]))} - {label})
            self._names = [_cell(header, j) or str(j + 1) for j in others]
            self.rows = self._labels_first(self.rows, label, others, {label, *others, *left})

    def subjects(self, count: int, dim: int) -> list[str] | None:
        """A column that names each of the matrices. Any other is reported as left out."""
        names = None
        for j, name in enumerate(self._names if self.aside else []):
            cells = [row[j] for row in self.aside[-count * dim :]]
            blocks = [cells[start : start + dim] for start in range(0, len(cells), dim)]
            whole = all(block[0] and {*block} <= {block[0], ""} for block in blocks)
            if whole and names is None and (count > 1 or name.lower() == "subject"):
                names = [from_text(block[0]) for block in blocks]
            else:
                notify_about("left out a column beside the matrix", [name])
        return names

    def _labels_first(self, rows: Rows, label: int, others: list[int], gone: set[int]) -> Rows:
        for row in rows:
            entries = [cell for j, cell in enumerate(row) if j not in gone]
            if _cell(row, label):
                self.aside.append([_cell(row, j) for j in others])
            yield [_cell(row, label), *entries]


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


def _from_pairs(rows: Rows, columns: list[int]) -> Rows:
    entries: dict[tuple[str, str], str] = {}
    for row in rows:
        a, b, entry = (_cell(row, j) for j in columns)
        if not (a and b) and cell_kind(entry) == "number":
            raise InputError(f"the value {entry} lacks one of its two names; fill it in")
        if a and b and entries.setdefault((a, b), entry) != entry:
            raise InputError(f"it lists the pair {a}, {b} with two values; keep one")
    names = list(dict.fromkeys(chain.from_iterable(entries)))
    yield ["", *names]
    for a in names:
        yield [a, *(entries.get((a, b)) or entries.get((b, a), "1" * (a == b)) for b in names)]
