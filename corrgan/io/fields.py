"""Choose the one column or field that holds a variable's values, such as the adjusted close."""

import re
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from corrgan.errors import InputError, notify_about
from corrgan.io.columns import plain
from corrgan.io.opening import choose
from corrgan.io.options import Options
from corrgan.io.roles import Roles
from corrgan.io.table import Table
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import distinct, name_some

# What a column's name says about its values, the best choice first.
SAYS = {
    **dict.fromkeys(["adjclose", "adjustedclose", "adjusted", "closeadj", "adjprice"], "prices"),
    **dict.fromkeys(["closeadjusted", "adjustedcloseprice", "adjustedprice"], "prices"),
    **dict.fromkeys(["close", "closelast", "closeprice", "pxlast", "price", "prices"], "prices"),
    **dict.fromkeys(["return", "returns", "ret", "logreturn", "logreturns"], "returns"),
}
_FIELDS = {*SAYS, "open", "high", "low", "volume", "dividends", "stocksplits", "capitalgains"}
_FIELDS |= {"pxopen", "pxhigh", "pxlow", "pxvolume", "pxbid", "pxask"}
# What else vendors put in a ticker's file.
_DETAILS = {"preclose", "prevclose", "change", "pctchg", "vol", "amount", "turnover", "vwap"}
_DETAILS |= {"adjopen", "adjhigh", "adjlow", "adjvolume", "marketcap", "openint", "trades"}
_MOST_FIELDS = 12
_FIELD = r"(?P<field>adj\w*[ ._]?close|adjusted|close|open|high|low|volume)"
_FLATTENED = [
    re.compile(rf"(?:\(')?{first}(?:', '|[ ._]){second}(?:'\))?", re.IGNORECASE)
    for first, second in ((_FIELD, "(?P<ticker>.+?)"), ("(?P<ticker>.+?)", _FIELD))
]


def one_field(table: Table, options: Options) -> tuple[Table, str | None, Options]:
    """From a saved yfinance frame, one column per ticker and the kind of values it holds.

    The header has fields above tickers, tickers above fields, or both in one, as in AAPL_Close.
    The options come back without `column`, if that has chosen the field.
    """
    flattened = _unflattened(table.names) if options.may_be_financial else []
    header = flattened or table.header
    corners = [plain(row[0]) for row in header]
    if len(header) < 2:
        return table, None, options
    fields = next((row for row in header if _is_field_row(row[1:])), None)
    if fields is None:
        if "ticker" not in corners or "date" in map(plain, table.names[1:]):
            return table, None, options
        named = replace(table, header=[["Date", *header[corners.index("ticker")][1:]]])
        return named, "prices" if "price" in corners else None, options
    tickers = max((row for row in header if row is not fields), key=lambda row: len(set(row[1:])))
    if not tickers[1]:
        return table, None, options
    fields, tickers = _unmerged(fields), _unmerged(tickers)
    dates = {} if flattened and fields[0] else {0: "Date"}
    columns = range(len(dates), len(fields))
    # A ticker that failed to download leaves an empty Adj Close among the others' Close.
    filled = [j for j in columns if not table.is_empty(j)]
    field = fields[value_column(fields, filled, options)]
    kept = dates | {j: tickers[j] for j in columns if fields[j] == field}
    notify_about(
        f"left out, having no {field}", sorted({tickers[j] for j in filled} - {*kept.values()})
    )
    table = table.select(list(kept), list(kept.values()))
    return table, SAYS.get(plain(field)), replace(options, column=None)


def single_field(table: Table, roles: Roles, options: Options) -> int | None:
    """The column of values, in a long table or one ticker's file; None if each is a variable."""
    words = {j: plain(table.names[j]) for j in roles.values}
    others = [j for j in words if words[j] not in _FIELDS | _DETAILS]
    single = roles.variable or options.column is not None
    if not single and (roles.chosen or not _is_one_ticker(table, words, others, options)):
        if options.kind == "prices" and not roles.chosen:
            _require_no_bars(table, roles.values)
        return None
    names = [table.names[j] or str(n) for n, j in enumerate(words, 1)]
    place = value_column(names, list(range(len(names))), options)
    distinct([name for name in names if name == names[place]])
    position = roles.values[place]
    if options.column is None:
        # Only beside a close are Open and Low sure to be its fields, and not tickers.
        unused = others if "close" in "".join(words.values()) or roles.variable else words
        notify_about("left out columns", (table.name(j) for j in unused if j != position))
    return position


def previous_close(table: Table, field: int) -> list[int]:
    """Beside a close that is not adjusted, the column that says what to compare it with."""
    found = [j for j, name in enumerate(table.names) if plain(name) in ("preclose", "prevclose")]
    return found[:1] if plain(table.names[field]) == "close" else []


def _is_one_ticker(
    table: Table, words: dict[int, str], others: list[int], options: Options
) -> bool:
    """Open, High, Low and Close describe one variable. LOW, OPEN and RET are also tickers."""
    fields = {
        word: j for j, word in words.items() if word in _FIELDS and not (others and word == "ret")
    }
    says = {SAYS[word] for word in fields if word in SAYS}
    if not says or (len(fields) == 1 and len(words) > 1):
        return False
    if not others and (options.kind in (None, "returns") or options.kind in says):
        return True
    if {"high", "low"} <= fields.keys():
        high, low = table.array([fields["high"], fields["low"]]).T
        if (high < low).mean() < 0.05:
            return True
    if others and options.may_be_financial:
        raise InputError(
            f"{name_some([table.name(j) for j in fields.values()])} may describe one ticker, or be "
            f"variables like {table.name(others[0])}; set column to the one with that ticker's "
            "values, or columns to the variables"
        )
    return False


def _require_no_bars(table: Table, positions: list[int]) -> None:
    """The values show a ticker's fields, under names in any language or under none."""
    if not 4 <= len(positions) <= _MOST_FIELDS:
        return
    values = table.array(positions)[:250].T
    if not _often_cross(values[:, None], values).any():
        return
    for four in combinations(range(len(positions)), 4):
        # Over a few weeks, some four among a dozen stocks fit by chance.
        fewest = 5 if not table.header and four == (0, 1, 2, 3) else 60
        if _are_bars(values[list(four)], fewest):
            names = [table.names[positions[n]] or str(n + 1) for n in four]
            raise InputError(
                f"the columns {name_some(names)} look like one ticker's open, high, low and close; "
                f"set column to {names[3]} if that is the close, or else columns to the variables"
            )


def _are_bars(four: Array, fewest: int) -> bool:
    """Unlike a curve's maturities, opens and closes often cross; unlike quotes, by whole moves."""
    four = four[:, np.isfinite(four).all(axis=0)]
    low, first, last, high = four[np.argsort(four.sum(axis=1))]
    inside = (low <= np.minimum(first, last)) & (np.maximum(first, last) <= high)
    if len(inside) < fewest or inside.mean() <= 0.95:
        return False
    spans, moves = (high - low)[1:], abs(np.diff([first, last]))  # either may be the close
    spanned = (moves < spans) & (spans < 10 * moves)
    return bool(spanned.mean(axis=1).max() > 0.4 and _often_cross(first, last))


@np.errstate(invalid="ignore")
def _often_cross(one: Array, other: Array) -> Any:
    flips = abs(np.diff(np.sign(one - other)))
    return (flips > 0).sum(axis=-1) > 0.3 * np.isfinite(flips).sum(axis=-1)


def value_column(names: list[str], candidates: list[int], options: Options) -> int:
    offered = {names[j]: j for j in candidates}
    words = set(map(plain, offered))
    telling = [word for word in SAYS if word in words]
    wanted = [word for word in telling if SAYS[word] == options.kind] or telling
    if options.column is not None:
        wanted = [plain(options.column)]
    # Price (USD) and Price (EUR) fit alike, and then only the user can choose.
    fitting = [name for name in offered if plain(name) in wanted[:1]]
    if len(fitting) == 1:
        return offered[fitting[0]]
    return offered[choose("column of values", fitting or list(offered), options.column, "column")]


def _is_field_row(cells: list[str]) -> bool:
    words = [plain(cell) for cell in cells if cell]
    return 2 * sum(word in _FIELDS for word in words) > len(words) and bool(SAYS.keys() & words)


def _unflattened(names: list[str]) -> list[list[str]]:
    """A row of fields and a row of tickers, both empty above the dates."""
    for pattern in _FLATTENED:
        matches = [pattern.fullmatch(name) for name in names]
        if len(names) < 3 or not all(matches[1:]):
            continue
        fields, tickers = ([m[part] if m else "" for m in matches] for part in ("field", "ticker"))
        # Open Text and Close Brothers are companies: they share neither a field nor a ticker.
        if len({*map(plain, fields)} - {""}) == 1 or len(set(tickers)) < len(tickers):
            return [fields, tickers]
    return []


def _unmerged(row: list[str]) -> list[str]:
    """A spreadsheet merges equal neighbours in a header, and keeps only the first."""
    return list(pd.Series(row).replace("", None).ffill().fillna(""))
