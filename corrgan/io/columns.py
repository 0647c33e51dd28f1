"""Names in a table: what they say, and keeping them as text when a spreadsheet opens our files."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from corrgan.errors import InputError, name_some
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import folded

SHORT = ("subj", "sub")  # which may also be a subjective rating, the subiculum or a ticker
PEOPLE, ANIMALS = ("subject", "participant", *SHORT), ("animal", "mouse", "rat")
RUNS = ("session", "run")
TICKERS = ("ticker", "symbol", "tscode")
_SUMMARIES = ("total", "totals", "grandtotal", "sum", "mean", "average")
_FOOTER_ROWS = 8  # as many as pandas' describe() adds
# A spreadsheet runs a cell that starts so. Our own mark is included, so that marking reverses.
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")


@lru_cache(2**15)
def plain(name: object) -> str:
    """A name without its case, spacing and unit: 'Time (s)' and 'time_ms' give 'time'."""
    return re.sub(r"\s*[(\[].*|_m?s$|[\W_]", "", str(name).lower())


def column_names(given: Any) -> list[str]:
    """From a list, or from text such as A,B."""
    names = given.strip("[]").split(",") if isinstance(given, str) else given
    names = list(names) if isinstance(names, Iterable) else [names]
    if not names or any(isinstance(name, bool) for name in names):
        raise InputError("columns must list names; put those such as ON or NO in quotes")
    return list(dict.fromkeys(str(name).strip() for name in names))


def positions_of(wanted: Sequence[object], names: list[str], option: str) -> list[int]:
    """Where the names that an option gives stand. Another letter case will do."""
    exact = {name: j for j, name in reversed(list(enumerate(names)))}
    lower = [name.casefold() for name in names]

    def position(name: str) -> int:
        if name not in exact and lower.count(name.casefold()) != 1:
            raise InputError(
                f"has no column named {name!r} for {option}; it has {name_some(names, 20)}"
            )
        return exact[name] if name in exact else lower.index(name.casefold())

    return [position(str(name)) for name in wanted]


def as_first_spelled(names: Sequence[str]) -> list[str]:
    """AAPL and aapl are one name."""
    first: dict[str, str] = {}
    return list(map(first.setdefault, folded(names), names))


def require_no_total(labels: Sequence[str]) -> None:
    """It would pass for one huge observation. A word that comes twice is a value."""
    for label in [*filter(None, labels)][-_FOOTER_ROWS:]:
        if plain(label) in _SUMMARIES and labels.count(label) == 1:
            raise InputError(f"a last row, {label}, sums up the others; remove all such rows")


def as_text(name: str) -> str:
    return f"'{name}" if _FORMULA.match(name) else name


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def is_whole(values: Array | None) -> bool:
    return values is not None and not (values % 1).any()
