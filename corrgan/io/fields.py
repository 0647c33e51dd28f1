"""Choose the one column or field that holds a variable's values, such as the adjusted close."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from corrgan.errors import InputError, held_notices, notify_about
from corrgan.io.columns import plain
from corrgan.io.opening import choose
from corrgan.io.options import Options
from corrgan.io.table import Table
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


def under_tickers(table: Table, options: Options) -> tuple[Table, str | None, str | None]:
    """From a saved yfinance frame: one column per ticker, its field and the kind of its values.

    The header has fields above tickers, tickers above fields, or both in one, as in AAPL_Close.
    """
    flattened = _unflattened(table.names) if options.may_be_financial else []
    if len(header := flattened or table.header) < 2:
        return table, None, None
    corners = [plain(row[0]) for row in header]
    fields = next((row for row in header if _is_field_row(row[1:])), None)
    if fields is None:
        if "ticker" not in corners or "date" in table.words[1:]:
            return table, None, None
        named = replace(table, header=[["Date", *header[corners.index("ticker")][1:]]])
        return named, None, "prices" if "price" in corners else None
    tickers = max((row for row in header if row is not fields), key=lambda row: len(set(row[1:])))
    if not tickers[1]:
        return table, None, None
    fields, tickers = _unmerged(fields), _unmerged(tickers)
    dates = {} if flattened and fields[0] else {0: "Date"}
    columns = range(len(dates), len(fields))
    # A ticker that failed to download leaves an empty Adj Close among the others' Close.
    filled = [j for j in columns if not table.is_empty(j)]
    field = fields[_value_column(fields, filled, options)]
    kept = dates | {j: tickers[j] for j in columns if fields[j] == field}
    notify_about(
        f"left out, having no {field}", sorted({tickers[j] for j in filled} - {*kept.values()})
    )
    return table.select(list(kept), list(kept.values())), field, SAYS.get(plain(field))


def single_field(
    table: Table, values: list[int], long: bool, chosen: bool, options: Options
) -> int | None:
    """The column of values, in a long table or one ticker's file; None if each is a variable."""
    words = {j: table.words[j] for j in values}
    others = [j for j in words if words[j] not in _FIELDS and words[j] not in _DETAILS]
    single = long or options.column is not None
    if not single and (chosen or not _is_one_ticker(table, words, others, options)):
        if options.kind == "prices" and not chosen:
            _require_no_bars(table, values)
        return None
    names = [table.names[j] or str(n) for n, j in enumerate(words, 1)]
    place = _value_column(names, list(range(len(names))), options)
    distinct([name for name in names if name == names[place]])
    if options.column is None:
        # Only beside a close are Open and Low sure to be its fields, and not tickers.
        unused = others if "close" in "".join(words.values()) or long else words
        notify_about("left out columns", (table.name(j) for j in unused if j != values[place]))
    return values[place]


def is_adjusted(name: str) -> bool:
    return bool(re.search(r"(?<!un)adj(usted|close|price|$)", plain(name)))


def is_from_yahoo(table: Table) -> bool:
    """Even its plain closes allow for splits."""
    corners = [row[0] for row in table.header[:2]]
    return sorted(corners) == ["Price", "Ticker"] or {"Dividends", "Stock Splits"} <= {*table.names}


def previous_close(table: Table, field: int) -> list[int]:
    """Beside a close that is not adjusted, the column that says what to compare it with."""
    found = [j for j, word in enumerate(table.words) if word in ("preclose", "prevclose")]
    return found[:1] if table.words[field] == "close" else []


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


@np.errstate(all="ignore")
def _require_no_bars(table: Table, positions: list[int]) -> None:
    """Stop if four columns, under names in any language or under none, may be a ticker's bars."""
    if not 4 <= len(positions) <= _MOST_FIELDS:
        return
    with held_notices():
        values = replace(table, cells=table.cells[:250]).array(positions).T
    order = np.argsort(np.nansum(values, axis=1) / np.isfinite(values).sum(axis=1))
    for start in range(len(order) - 3):
        four = values[order[start : start + 4]]
        low, first, last, high = four[:, np.isfinite(four).all(axis=0)]
        # Over a few weeks, some four among a dozen named stocks fit by chance.
        if len(low) < (60 if table.header else 2):
            continue
        inside = (low <= np.minimum(first, last)) & (np.maximum(first, last) <= high)
        # A bar's range is about one move; a curve's maturities never cross, as open and close do.
        span = (high - low).mean() / abs(np.diff([first, last])).mean()
        crossing = len(low) < 30 or np.diff(np.sign(first - last)).astype(bool).mean() > 0.2
        if inside.mean() > 0.9 and 0.5 < span < 20 and crossing:
            found = sorted(order[start : start + 4])
            names = [table.names[positions[n]] or str(n + 1) for n in found]
            raise InputError(
                f"the columns {name_some(names)} look like one ticker's open, high, low and close; "
                f"set column to {names[3]} if that is the close, or else columns to the variables"
            )


def _value_column(names: list[str], candidates: list[int], options: Options) -> int:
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
