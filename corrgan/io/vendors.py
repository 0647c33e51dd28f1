"""Vendors' tables, each as a small change that makes it a plain one. Text has its `presets`."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from corrgan.errors import notify, notify_about
from corrgan.io.columns import TICKERS, plain
from corrgan.io.fields import FIELDS, SAYS, value_column
from corrgan.io.options import Options
from corrgan.io.table import Table

_FIELD = r"(?P<field>adj\w*[ ._]?close|adjusted|close|open|high|low|volume)"
_FLATTENED = [
    re.compile(rf"(?:\(')?{first}(?:', '|[ ._]){second}(?:'\))?", re.IGNORECASE)
    for first, second in ((_FIELD, "(?P<ticker>.+?)"), ("(?P<ticker>.+?)", _FIELD))
]


def as_plain_table(table: Table, options: Options) -> Table:
    """Its `preset` says what the vendor is known to mean, and `layout.column` what was chosen."""
    for vendor in (_yfinance, _fields_and_tickers, _crsp, _tushare):
        table = vendor(table, options) or table
    return table


def _yfinance(table: Table, _: Options) -> Table | None:
    """Even its plain closes allow for splits."""
    if {"Dividends", "Stock Splits"} <= {*table.names}:
        return _marked(table, name="yfinance", adjusted=True)
    corners = [plain(row[0]) for row in table.header]
    if len(corners) < 2 or "ticker" not in corners or "date" in table.words[1:]:
        return None
    if not any(map(_holds_fields, table.header)):  # one field was taken out of the frame
        table = replace(table, header=[["Date", *table.header[corners.index("ticker")][1:]]])
    return _marked(table, name="yfinance", adjusted="price" in corners)


def _fields_and_tickers(table: Table, options: Options) -> Table | None:
    """Fields over tickers, tickers over fields, or both in one row, as in AAPL_Close."""
    flattened = _unflattened(table.names) if options.may_be_financial else []
    header = flattened or table.header
    if len(header) < 2 or not (fields := next(filter(_holds_fields, header), None)):
        return None
    tickers = max((row for row in header if row is not fields), key=lambda row: len(set(row[1:])))
    if not tickers[1]:
        return None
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
    table = _marked(table.select(list(kept), list(kept.values())), kind=SAYS.get(plain(field)))
    return replace(table, layout=replace(table.layout, column=field))


def _crsp(table: Table, _: Options) -> Table | None:
    """A firm keeps its PERMNO, while its ticker may change, lapse or pass to another."""
    tickers = [j for j, word in enumerate(table.words) if word in TICKERS]
    if "permno" not in table.words or not tickers:
        return None
    pair = [tickers[0], table.words.index("permno")]
    counts = {table.distinct(each) for each in (pair, pair[:1], pair[1:])}
    if len(counts) > 1 or table.keys(pair).min() < table.keys(pair[1:]).min():
        names = map(table.name, pair)
        notify("{} changes or is shared, so the variables are named by {}".format(*names))
        kept = [j for j in range(len(table.names)) if j not in tickers]
        table = table.select(kept, [table.names[j] for j in kept])
    return _marked(table, name="CRSP")


def _tushare(table: Table, options: Options) -> Table | None:
    """A close is to be compared with the previous close beside it, which may allow for splits."""
    previous = [word for word in table.words if word in ("preclose", "prevclose")]
    return _marked(table, previous=previous[0]) if previous and not options.column else None


def _marked(table: Table, **known: Any) -> Table:
    return replace(table, preset=replace(table.preset, **known))


def _holds_fields(row: list[str]) -> bool:
    words = [plain(cell) for cell in row[1:] if cell]
    return 2 * sum(word in FIELDS for word in words) > len(words) and bool(SAYS.keys() & words)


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
