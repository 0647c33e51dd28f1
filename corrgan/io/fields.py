"""Choose the one column or field that holds a variable's values, such as the adjusted close."""

import re

import numpy as np

from corrgan.errors import InputError, held_notices, name_some, notify_about
from corrgan.io.columns import plain
from corrgan.io.opening import choose
from corrgan.io.options import Options
from corrgan.io.table import Column, Columns, values_of
from corrgan.matrix.labels import distinct

# What a column's name says about its values, the best choice first.
SAYS = {
    **dict.fromkeys(["adjclose", "adjustedclose", "adjusted", "closeadj", "adjprice"], "prices"),
    **dict.fromkeys(["closeadjusted", "adjustedcloseprice", "adjustedprice"], "prices"),
    **dict.fromkeys(["close", "closelast", "closeprice", "pxlast", "price", "prices"], "prices"),
    **dict.fromkeys(["return", "returns", "ret", "logreturn", "logreturns"], "returns"),
}
FIELDS = {*SAYS, "open", "high", "low", "volume", "dividends", "stocksplits", "capitalgains"}
FIELDS |= {"pxopen", "pxhigh", "pxlow", "pxvolume", "pxbid", "pxask"}
# What else vendors put in a ticker's file.
_DETAILS = {"preclose", "prevclose", "change", "pctchg", "vol", "amount", "turnover", "vwap"}
_DETAILS |= {"adjopen", "adjhigh", "adjlow", "adjvolume", "marketcap", "openint", "trades"}
_MOST_FIELDS = 12


def single_field(values: Columns, long: bool, chosen: bool, options: Options) -> Column | None:
    """The column of values, in a long table or one ticker's file; None if each is a variable."""
    others = [each for each in values if each.word not in FIELDS and each.word not in _DETAILS]
    single = long or options.column is not None
    if not single and (chosen or not _is_one_ticker(values, others, options)):
        if options.kind == "prices" and not chosen:
            _require_no_bars(values)
        return None
    names = variable_titles(values)
    place = value_column(names, list(range(len(names))), options)
    distinct([name for name in names if name == names[place]])
    if options.column is None:
        # Only beside a close are Open and Low sure to be its fields, and not tickers.
        unused = others if long or any("close" in each.word for each in values) else values
        notify_about("left out columns", (each.name for each in unused if each != values[place]))
    return values[place]


def variable_titles(values: Columns) -> list[str]:
    return [column.title or str(number) for number, column in enumerate(values, 1)]


def is_adjusted(name: str) -> bool:
    return bool(re.search(r"(?<!un)adj(usted|close|price|$)", plain(name)))


def _is_one_ticker(values: Columns, others: Columns, options: Options) -> bool:
    """Open, High, Low and Close describe one variable. LOW, OPEN and RET are also tickers."""
    words = FIELDS - {"ret"} if others else FIELDS
    fields = {column.word: column for column in values if column.word in words}
    says = {SAYS[word] for word in fields if word in SAYS}
    if not says or (len(fields) == 1 and len(values) > 1):
        return False
    if not others and (options.kind in (None, "returns") or options.kind in says):
        return True
    if {"high", "low"} <= fields.keys():
        high, low = values_of([fields["high"], fields["low"]]).T
        if (high < low).mean() < 0.05:
            return True
    if others and options.may_be_financial:
        raise InputError(
            f"{name_some([each.name for each in fields.values()])} may describe one ticker, or be "
            f"variables like {others[0].name}; set column to the one with that ticker's "
            "values, or columns to the variables"
        )
    return False


@np.errstate(all="ignore")
def _require_no_bars(columns: Columns) -> None:
    """Stop if four columns, under names in any language or under none, may be a ticker's bars."""
    if not 4 <= len(columns) <= _MOST_FIELDS:
        return
    with held_notices():
        values = values_of(columns)[:250].T
    order = np.argsort(np.nansum(values, axis=1) / np.isfinite(values).sum(axis=1))
    for start in range(len(order) - 3):
        four = values[order[start : start + 4]]
        low, first, last, high = four[:, np.isfinite(four).all(axis=0)]
        # Over a few weeks, some four among a dozen named stocks fit by chance.
        if len(low) < (60 if any(column.title for column in columns) else 2):
            continue
        inside = (low <= np.minimum(first, last)) & (np.maximum(first, last) <= high)
        # A bar's range is about one move; a curve's maturities never cross, as open and close do.
        span = (high - low).mean() / abs(np.diff([first, last])).mean()
        crossing = len(low) < 30 or np.diff(np.sign(first - last)).astype(bool).mean() > 0.2
        if inside.mean() > 0.9 and 0.5 < span < 20 and crossing:
            names = [variable_titles(columns)[n] for n in sorted(order[start : start + 4])]
            raise InputError(
                f"the columns {name_some(names)} look like one ticker's open, high, low and close; "
                f"set column to {names[3]} if that is the close, or else columns to the variables"
            )


def value_column(names: list[str], candidates: list[int], options: Options) -> int:
    offered = {names[j]: j for j in candidates}
    words = set(map(plain, offered))
    telling = [word for word in SAYS if word in words]
    wanted = [word for word in telling if SAYS[word] == options.kind]
    if not wanted and options.kind != "prices":  # returns may keep their prices' header
        wanted = telling
    if options.column is not None:
        wanted = [plain(options.column)]
    # Price (USD) and Price (EUR) fit alike, and then only the user can choose.
    fitting = [name for name in offered if plain(name) in wanted[:1]]
    if len(fitting) == 1:
        return offered[fitting[0]]
    return offered[choose("column of values", fitting or list(offered), options.column, "column")]
