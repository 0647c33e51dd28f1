"""Keeping users' names as text when a spreadsheet opens our CSV files."""

import re

# A spreadsheet runs a cell that starts so. Our own mark is included, so that marking reverses.
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")


def as_text(name: str) -> str:
    return f"'{name}" if _FORMULA.match(name) else name


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
