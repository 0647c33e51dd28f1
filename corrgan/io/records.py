"""Small tables with a row for each subject or variable, whose columns are text or numbers."""

import os
import re
from itertools import zip_longest
from typing import TYPE_CHECKING

from corrgan.errors import InputError, about
from corrgan.io.cells import read_rows
from corrgan.io.formulas import from_text
from corrgan.io.numerals import SHEET_ERRORS, decimal_mark, to_number
from corrgan.io.opening import require_path
from corrgan.io.readings import announce
from corrgan.matrix.labels import distinct, name_some

if TYPE_CHECKING:
    import pandas as pd


def read_records(
    path: str | os.PathLike[str], *, header: bool = True, as_text: bool = False
) -> "pd.DataFrame":
    """A table such as `participants.tsv`. The first column, and any with a word, stay text.

    With `as_text` all do, so that the codes 1.1 and 1.10 stay apart.
    """
    import pandas as pd

    path = require_path(path)
    with about(str(path), notices=False):
        rows, separator = read_rows(path)
        rows = [row for row in rows if not re.match(r"#( |$)", row[0])]
        # A title fills few cells, and the first column may have no name.
        filled = [sum(map(bool, row[1:])) for row in rows]
        first = next((n for n, count in enumerate(filled) if 2 * count > max(filled[:9])), 0)
        if len(rows) <= first + header:
            raise InputError("has no rows below a header")
        cells = pd.DataFrame(zip_longest(*rows[first:], fillvalue="")).T
        cells = cells.loc[:, (cells != "").any()]
        names = [name if header and name else str(j) for j, name in enumerate(cells.iloc[0], 1)]
        columns = [list(column[int(header) :]) for _, column in cells.items()]
        values = () if as_text else (cell for column in columns[1:] for cell in column)
        mark = decimal_mark(values, separator, None)
        records: dict[str, list] = {
            distinct(names)[0]: [from_text(cell) or None for cell in columns[0]]
        }
    for name, column in zip(names[1:], columns[1:], strict=True):
        numbers = [to_number(cell, mark) for cell in column]
        # BIDS writes n/a for a missing word, whereas NA and None may be names.
        blanks = {"", "n/a", "#n/a", *(() if as_text else SHEET_ERRORS)}
        words = [None if cell.lower() in blanks else from_text(cell) for cell in column]
        records[name] = words if as_text or None in numbers else numbers
    if not as_text:
        announce(path, f"{len(columns[0]):,} rows of {name_some(names, 4)}")
    return pd.DataFrame(records)
