"""Choose the one column or field that holds a variable's values, such as the adjusted close."""

import re
from dataclasses import replace

import pandas as pd

from corrgan.errors import notify_about
from corrgan.files.opening import choose
from corrgan.files.table import Table
from corrgan.readers.options import FINANCIAL, Options

# What a column's name says about its values, the best choice first.
SAYS = {
    **dict.fromkeys(["adjclose", "adjustedclose", "adjusted", "closeadj", "adjprice"], "prices"),
    **dict.fromkeys(["close", "closelast", "closeprice", "pxlast", "price", "prices"], "prices"),
    **dict.fromkeys(["return", "returns", "ret", "logreturn", "logreturns"], "returns"),
}
_FIELDS = {*SAYS, "open", "high", "low", "volume", "dividends", "stocksplits", "capitalgains"}
_FIELD = r"(?P<field>adj\w*[ ._]?close|adjusted|close|open|high|low|volume)"
_FLATTENED = [
    re.compile(rf"(?:\(')?{first}(?:', '|[ ._]){second}(?:'\))?", re.IGNORECASE)
    for first, second in ((_FIELD, "(?P<ticker>.+?)"), ("(?P<ticker>.+?)", _FIELD))
]


def plain(name: object) -> str:
    """A name without its case, spacing and unit: 'Time (s)' and 'time_ms' give 'time'."""
    return re.sub(r"\s*[(\[].*|_m?s$|[\W_]", "", str(name).lower())


def one_field(table: Table, options: Options) -> tuple[Table, str | None]:
    """From a saved yfinance frame, one column per ticker and the kind of values it holds.

    The header has fields above tickers, tickers above fields, or both in one, as in AAPL_Close.
    """
    flattened = _unflattened(table.names) if options.kind in (None, *FINANCIAL) else []
    header = flattened or table.header
    corners = [plain(row[0]) for row in header]
    if len(header) < 2:
        return table, None
    fields = next((row for row in header if _is_field_row(row[1:])), None)
    if fields is None:
        if "ticker" not in corners or "date" in map(plain, table.names[1:]):
            return table, None
        named = replace(table, header=[["Date", *header[corners.index("ticker")][1:]]])
        return named, "prices" if "price" in corners else None
    tickers = max((row for row in header if row is not fields), key=lambda row: len(set(row[1:])))
    if not tickers[1]:
        return table, None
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
    return table.select(list(kept), list(kept.values())), SAYS.get(plain(field))


def is_one_ticker(names: list[str]) -> bool:
    """Open, High, Low and Close describe one variable. LOW, OPEN and RET are also tickers."""
    words = {plain(name) for name in names}
    if not words <= _FIELDS:
        words.discard("ret")
    return bool(words & SAYS.keys()) and (len(names) == 1 or len(words & _FIELDS) > 1)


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
