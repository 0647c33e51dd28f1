"""One grammar of cells: numbers as people and spreadsheets spell them, missing values, dates."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from corrgan.errors import InputError

SHEET_ERRORS = frozenset({"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"})
# Missing, but perhaps not on purpose: a dash is also an accountant's zero.
UNCLEAR = SHEET_ERRORS | {"-", "--", "–", "—"}
MISSING = UNCLEAR | {"", ".", "?", "na", "n/a", "nan", "null", "none", "<na>", "#n/a", "#n/a n/a"}
UNCLEAR_CELL = (
    "a dash or a spreadsheet's error, such as #REF!; write the number (0 for a dash that means "
    "zero), or empty the cell for no value"
)
_SIGNS = "$€£¥%"
_GROUPING = {".": ",'’\u00a0\u202f", ",": ".'’ \u00a0\u202f"}
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(((\d+|[1-9]\d{{0,2}}([{grouping}]\d\d\d)+)(\{mark}\d*)?|\{mark}\d+)(e[-+]?\d+)?"
        r"|inf|infinity)",
    )
    for mark, grouping in _GROUPING.items()
}
_USUAL = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")
_PLAIN = {mark: str.maketrans(mark, ".", grouping) for mark, grouping in _GROUPING.items()}
_BARE = str.maketrans("−–－．，０１２３４５６７８９", "---.,0123456789", _SIGNS)
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)"
)
_DATE = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1\d.*|(19|20)\d\d(\D(\d\d|{MONTH})\D\d\d\D?|\d{{4}} \d\d:.*)"
    r"|\d{4}([-/m]\d\d|[- ]?q\d)|(\d\d?[-/]|\d\d \d\d |q\d[- /]?|\dq ?)\d{4}"
    r"|\d\d?:\d\d(:\d\d.*| ?[ap]m)?"
    rf"|([a-z]+, |[a-z]{{3}} )?(\d\d?\.?[- ]?{MONTH}\.?[- ]?\d\d|{MONTH}\.?[- ]\d).*",
    re.IGNORECASE,
)


@lru_cache(2**12)  # labels repeat in every matrix of a stack
def to_number(cell: str, marks: str = ".,") -> float | None:
    """The value under the first decimal mark that fits; NaN if missing, and None for a word."""
    if marks[0] == "." and _USUAL.fullmatch(cell):
        return float(cell)
    cell = cell.strip().lower()
    if cell in MISSING:
        return math.nan
    # Papers mark significance with stars, and accountants put negatives in brackets.
    bare = cell.translate(_BARE).rstrip("*†‡").strip()
    if bare.startswith("(") and bare.endswith(")"):
        bare = "-" + bare[1:-1]
    for mark in marks:
        if _NUMBER[mark].fullmatch(bare):
            return float(bare.translate(_PLAIN[mark])) / (100 if "%" in cell else 1)
    return None


@lru_cache(2**12)
def cell_kind(cell: str) -> str | None:
    """One of number, date and text; None for a missing value."""
    if _USUAL.fullmatch(cell):
        return "number"
    if (number := to_number(cell)) is not None:
        return None if math.isnan(number) else "number"
    return "date" if _DATE.fullmatch(cell.strip()) else "text"


def is_fraction(cell: str) -> bool:
    """Whether a cell is a number that could hardly be a variable's name."""
    return 0 < abs(to_number(cell) or 0) < 1


def may_be_names(cells: list[str]) -> bool:
    """Numbers that all could be correlations must rise, as maturities and quantiles do."""
    numbers = [to_number(cell) or 0 for cell in cells]
    rising = numbers == sorted(numbers) and min(numbers, default=0) >= 0
    like_entries = any(map(is_fraction, cells)) and max(map(abs, numbers)) < 1
    return len({*cells}) == len(cells) and (rising or not like_entries)


def is_mistyped(word: str) -> bool:
    """Whether a cell that is no number begins as one, like 0.31ns."""
    return bool(re.match(r"[-+]?\d*[.,]\d", word))


def decimal_mark(cells: Iterable[str], separator: str, given: str | None) -> str:
    """The mark that was given, or that the cells settle on."""
    if given is not None:
        if given not in list(_NUMBER):
            raise InputError(f"decimal must be '.' or ',', not {given!r}")
        return given
    votes, doubtful, hundreds = Counter[str](), set(), False
    for cell in cells:
        marks = [mark for mark in ",." if to_number(cell, mark) is not None]
        if len(marks) == 1:
            votes.update(marks)
        elif marks:
            doubtful |= set(cell) & {".", ","}
            hundreds |= cell.isdigit() and len(cell) == 3
        if votes.total() > 64:
            break
    # Semicolons suggest a locale in which 998 is followed by 1.002.
    if not votes and ("," in doubtful or (separator == ";" and "." in doubtful and hundreds)):
        raise InputError(
            "its numbers, like 1,234 or 1.234, could have decimals or thousands; "
            "set the decimal option to '.' or ','"
        )
    # Points also stand in months such as 01.2020, so commas win a tie.
    return "," if votes and votes[","] >= votes["."] else "."
