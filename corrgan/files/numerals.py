"""Numbers as people and spreadsheets spell them."""

import re
from collections.abc import Iterable
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from corrgan.errors import InputError
from corrgan.matrix.entries import Array

MISSING = frozenset(
    {"", "-", "--", ".", "?", "na", "n/a", "nan", "null", "none", "<na>", "#n/a", "#n/a n/a"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
_SIGNS = "[$€£¥%]"
_GROUPING = {".": "[,'’\u00a0\u202f]", ",": "[.'’ \u00a0\u202f]"}
_NUMBER = {
    mark: rf"[-+−]?((\d+|[1-9]\d{{0,2}}({grouping}\d\d\d)+)(\{mark}\d*)?|\{mark}\d+)([eE][-+]?\d+)?"
    r"|[-+]?(?i:inf|infinity)"
    for mark, grouping in _GROUPING.items()
}
_PATTERN = {mark: re.compile(number, re.ASCII) for mark, number in _NUMBER.items()}


class NotANumberError(ValueError):
    """The text in `row` of a column; `alone` says that the column holds no number at all."""

    def __init__(self, row: int, alone: bool) -> None:
        self.row, self.alone = row, alone


def marks_that_fit(cell: str) -> list[str]:
    """The decimal marks under which the cell is a number: both, for 12 or for 1,234."""
    bare = re.sub(_SIGNS, "", cell).strip()
    return [mark for mark, pattern in _PATTERN.items() if pattern.fullmatch(bare)]


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The mark that the cells settle on."""
    doubtful, whole = set(), False
    for cell in cells:
        marks = marks_that_fit(cell)
        if len(marks) == 1:
            return marks[0]
        if marks:
            doubtful |= set(cell) & {".", ","}
            whole |= cell.isdigit() and len(cell) == 3
    # Semicolons suggest a locale in which 998 is followed by 1.002.
    if "," in doubtful or (separator == ";" and doubtful and whole):
        raise InputError(
            "its numbers, like 1,234 or 1.234, could have decimals or thousands; "
            "set the decimal option to '.' or ','"
        )
    return "."


def to_numbers(column: pa.ChunkedArray, mark: str) -> Array:
    """A column of text as float64, with NaN for missing cells."""
    if _is_words(column):
        raise NotANumberError(0, alone=True)
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.float64()).to_numpy()
    text = pc.utf8_trim_whitespace(column)
    text = pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(MISSING)), None, text)
    if mark == "." or not pc.any(pc.match_substring(text, ".")).as_py():
        with suppress(pa.ArrowInvalid):
            return pc.replace_substring(text, mark, ".").cast(pa.float64()).to_numpy()
    return _formatted_numbers(text, mark)


def _is_words(column: pa.ChunkedArray) -> bool:
    """A shortcut past the tickers and dates of a long table, which repeat a few spellings."""
    if any(marks_that_fit(cell) for cell in column[:3].drop_null().to_pylist()):
        return False
    spellings = column.unique().drop_null()
    if not 0 < len(spellings) < len(column) / 10:
        return False
    try:
        to_numbers(pa.chunked_array([spellings]), ".")
    except NotANumberError as stray:
        return stray.alone
    return False


def _formatted_numbers(text: pa.ChunkedArray, mark: str) -> Array:
    bare = pc.utf8_trim_whitespace(pc.replace_substring_regex(text, _SIGNS, ""))
    fits = pc.match_substring_regex(bare, f"^({_NUMBER[mark]})$")
    if not pc.all(fits, min_count=0).as_py():
        # Numbers with the other mark or with a unit are no column of words, to be passed over.
        numeric = pc.match_substring_regex(bare, rf"^({'|'.join(_NUMBER.values())})( \D+)?$")
        raise NotANumberError(pc.index(fits, False).as_py(), not pc.any(numeric).as_py())
    plain = pc.replace_substring(pc.replace_substring_regex(bare, _GROUPING[mark], ""), mark, ".")
    values = pc.replace_substring(plain, "−", "-").cast(pa.float64())
    return pc.if_else(pc.ends_with(text, "%"), pc.divide(values, 100.0), values).to_numpy()
