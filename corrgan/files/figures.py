"""A matrix's entries as people write them: with commas, percent signs, brackets or stars."""

import math
import re

import numpy as np
import orjson

from corrgan.matrix.entries import Array

_BLANKS = {"", "-", "--", "–", "—", ".", "na", "n/a", "#n/a", "nan", "null", "none", "#div/0!"}
# Tables in papers mark significance with stars.
_NUMBER = re.compile(r"([+-]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?|inf))\s*(%?)\s*\**")


def to_number(cell: str) -> float | None:
    """NaN for a blank, and None for a word."""
    cell = cell.strip().lower().replace("−", "-")
    if cell in _BLANKS:
        return math.nan
    if cell.startswith("(") and cell.endswith(")"):
        cell = "-" + cell[1:-1]
    match = _NUMBER.fullmatch(cell)
    return float(match[1].replace(",", ".")) / (100 if match[2] else 1) if match else None


def to_numbers(cells: list[str]) -> Array | None:
    """None if any cell is a word."""
    try:  # clean numbers are JSON, which orjson reads many times faster than float does
        plain = np.array(orjson.loads(f"[{','.join(cells)}]"))
        if plain.shape == (len(cells),) and plain.dtype.kind in "if":
            return plain.astype(np.float64)
    except ValueError:
        pass
    numbers = [to_number(cell) for cell in cells]
    return None if None in numbers else np.array(numbers)


def is_number(cell: str) -> bool:
    number = to_number(cell)
    return number is not None and not math.isnan(number)


def is_fraction(cell: str) -> bool:
    """Whether a cell is a number that could hardly be a variable's name."""
    return 0 < abs(to_number(cell) or 0) < 1
