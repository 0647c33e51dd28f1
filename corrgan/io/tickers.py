"""Lists of tickers, which stay text even where they read as ON, NA or 0700."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from corrgan.errors import InputError, about
from corrgan.io.grid import Grid

Tickers = str | os.PathLike[str] | Iterable[str]

_TICKER = re.compile(r"[A-Z0-9^][A-Z0-9.^=&_-]{0,23}")
_PROSE = re.compile(r"^[A-Z][a-z]+$|^\d*\.\d+$")  # a name or a weight
_HEADINGS = ("ticker", "tickers", "symbol", "symbols")


def ticker_list(tickers: Tickers) -> list[str]:
    """Upper-case tickers in the order given, each once."""
    if isinstance(tickers, str | os.PathLike):
        words = (
            _from_file(Path(tickers).expanduser()) if _is_file(tickers) else _words(str(tickers))
        )
    else:
        words = list(tickers) if isinstance(tickers, Iterable) else [tickers]
    for word in words:
        if not isinstance(word, str):
            raise InputError(
                f"the ticker {word!r} is not text: YAML reads ON as true and 0700 as a number, "
                "so put tickers in quotes"
            )
        if not _TICKER.fullmatch(word.strip().upper()):
            raise InputError(f"{word!r} is not a ticker; expected the like of AAPL or 0700.HK")
    if not words:
        raise InputError("there are no tickers; give a list, or a file with one to a line")
    return list(dict.fromkeys(word.strip().upper() for word in words))


def _is_file(name: str | os.PathLike[str]) -> bool:
    # By its spelling, so that a mistyped path is never sent to Yahoo as a ticker.
    return not isinstance(name, str) or bool(re.search(r"[/\\]|\.(txt|csv|tsv|xlsx)$", name, re.I))


def _from_file(path: Path) -> list[str]:
    """The column headed ticker or symbol; without one, every word."""
    with about(str(path), notices=False):
        grid = Grid(path)
    rows = [row for row in map(grid.row, range(len(grid))) if not row[0].startswith("#")]
    for n, row in enumerate(rows):
        for j in (j for j, name in enumerate(row) if name.lower() in _HEADINGS):
            return [below[j] for below in rows[n + 1 :] if any(below[j : j + 1])]
    lines = [words for row in rows if (words := _words(" ".join(row).partition("#")[0]))]
    for n, words in enumerate(lines):
        title = (
            not n
            and lines[2:]
            and (words[1:] or _PROSE.search(words[0]))
            and max(map(len, lines[1:])) == 1
        )
        if title or (words[1:] and any(map(_PROSE.search, words))):
            raise InputError(
                f"{path}: the line {' '.join(words)[:60]!r} may hold more than tickers; put # "
                "before a title or a note, or head the column of tickers with the word ticker"
            )
    return [word for words in lines for word in words]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;\[\]'\"]+", text)
