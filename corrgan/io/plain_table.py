"""From a sideways table, or a vendor's, to one with time down its rows and one row of names."""

import re
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from corrgan.errors import InputError, notify, notify_about
from corrgan.io.columns import TICKERS, is_whole, plain
from corrgan.io.fields import FIELDS, SAYS, value_column
from corrgan.io.numerals import cell_kind, to_number
from corrgan.io.options import ORIENTATIONS, Options
from corrgan.io.table import Table, key_count, row_keys, values_of
from corrgan.io.times import advances, evident_dates

_FIELD = r"(?P<field>adj\w*[ ._]?close|adjusted|close|open|high|low|volume)"
_FLATTENED = [
    re.compile(rf"(?:\(')?{first}(?:', '|[ ._]){second}(?:'\))?", re.IGNORECASE)
    for first, second in ((_FIELD, "(?P<ticker>.+?)"), ("(?P<ticker>.+?)", _FIELD))
]


def as_plain_table(table: Table, options: Options) -> Table:
    """Its `preset` says what the vendor means, and its `layout` which way and field were taken."""
    options.require_two_axes()
    way = options.orientation or table.preset.orientation
    if (way := way or (ORIENTATIONS[1] if _dates_run_across(table) else None)) == ORIENTATIONS[1]:
        options.refuse(["column", "time"], "a table with a row per variable")
        table = _turned(table)
    if way:
        table = replace(table, layout=replace(table.layout, orientation=way))
    return _crsp(_one_field(_yfinance(table), options))


def _dates_run_across(table: Table) -> bool:
    """Columns of text, such as a sector, may follow them."""
    last = islice((column for column in table.columns[:0:-1] if not column.is_text), 3)
    return sum(cell_kind(column.title) == "date" for column in last) == 3


def _turned(table: Table) -> Table:
    """From a row per variable to a column for each. A header of times becomes the first column."""
    others = table.columns[(named := _starts_with_names(table)) :]
    notify_about("left out columns of text", (each.name for each in others if each.is_text))
    if not (used := [each for each in others if not each.is_text and not each.is_empty]):
        raise InputError("the table holds no values")
    values, times = values_of(used), [column.title for column in used]
    names = table.columns[0].text.fill_null("").to_pylist() if named else [""] * len(table)
    filled = np.flatnonzero((np.array(names) != "") | ~np.isnan(values).all(axis=1))
    columns, names = [pa.array(values[n]) for n in filled], [names[n] for n in filled]
    numbers = np.array([to_number(time) for time in times], float)
    ordered = np.isfinite(numbers).all() and (
        advances(numbers, 1, strictly=True) or evident_dates(numbers) is not None
    )
    if timed := ordered or _dates_run_across(table):
        columns, names = [pa.array(times), *columns], ["", *names]
    return replace(table, cells=pa.table(columns, names), header=[names] if named or timed else [])


def _starts_with_names(table: Table) -> bool:
    corner, last, firsts = table.names[0], table.names[-1], table.columns[0].known
    if firsts is None or table.header:
        # In a header of times, such as 0, 1, 2 or t1, t2, a corner without a digit is over names.
        return firsts is None or bool(re.search(r"\d", last) and not re.search(r"\d", corner))
    later = [column.known for column in table.columns[1:9]]
    numbered = is_whole(firsts) and len(set(firsts)) == len(table) > 1
    if numbered := numbered and bool(later) and not any(map(is_whole, later)):
        notify("took the first column, of whole numbers beside fractions, as the variables' names")
    return numbered


def _yfinance(table: Table) -> Table:
    """Even its plain closes allow for splits."""
    if {"Dividends", "Stock Splits"} <= {*table.names}:
        return _marked(table, name="yfinance", adjusted=True)
    corners = [plain(row[0]) for row in table.header]
    if len(corners) < 2 or "ticker" not in corners or "date" in map(plain, table.names[1:]):
        return table
    if not any(map(_holds_fields, table.header)):  # one field was taken out of the frame
        table = replace(table, header=[["Date", *table.header[corners.index("ticker")][1:]]])
    return _marked(table, name="yfinance", adjusted="price" in corners)


def _one_field(table: Table, options: Options) -> Table:
    """Of fields over tickers, tickers over fields, or both in one row, as in AAPL_Close."""
    flattened = _unflattened(table.names) if options.may_be_financial else []
    header = flattened or table.header
    if len(header) < 2 or not (fields := next(filter(_holds_fields, header), None)):
        return table
    tickers = max((row for row in header if row is not fields), key=lambda row: len(set(row[1:])))
    if not tickers[1]:
        return table
    fields, tickers = _unmerged(fields), _unmerged(tickers)
    dates = {} if flattened and fields[0] else {0: "Date"}
    columns = range(len(dates), len(fields))
    # A ticker that failed to download leaves an empty Adj Close among the others' Close.
    filled = [j for j in columns if not table.columns[j].is_empty]
    field = fields[value_column(fields, filled, options)]
    kept = dates | {j: tickers[j] for j in columns if fields[j] == field}
    notify_about(
        f"left out, having no {field}", sorted({tickers[j] for j in filled} - {*kept.values()})
    )
    table = _marked(table.select(list(kept), list(kept.values())), kind=SAYS.get(plain(field)))
    return replace(table, layout=replace(table.layout, column=field))


def _crsp(table: Table) -> Table:
    """A firm keeps its PERMNO, while its ticker may change, lapse or pass to another."""
    tickers = [column for column in table.columns if column.word in TICKERS]
    if not tickers or not (firm := [each for each in table.columns if each.word == "permno"][:1]):
        return table
    counts = {key_count(each) for each in (tickers[:1], firm, tickers[:1] + firm)}
    if len(counts) > 1 or row_keys(tickers[:1] + firm).min() < row_keys(firm).min():
        ticker, permno = tickers[0].name, firm[0].name
        notify(f"{ticker} changes or is shared, so the variables are named by {permno}")
        kept = [column.position for column in table.columns if column not in tickers]
        table = table.select(kept, [table.names[j] for j in kept])
    return _marked(table, name="CRSP")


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
