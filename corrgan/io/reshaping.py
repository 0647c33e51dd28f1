"""From long, sideways or unordered rows to one row per time, oldest first."""

import re
import unicodedata
from itertools import islice, pairwise

import numpy as np
import pandas as pd

from corrgan.arguments import require_room
from corrgan.errors import InputError, notify, notify_about
from corrgan.io.columns import is_whole, known_numbers, plain
from corrgan.io.dates import parse_dates, shown
from corrgan.io.numerals import cell_kind
from corrgan.io.options import FINANCIAL, Options
from corrgan.io.orientation import oriented
from corrgan.io.roles import Roles
from corrgan.io.table import Table
from corrgan.io.times import TIMES, evident_dates, fits_time, holds_dates
from corrgan.matrix.labels import distinct, name_some


def pivoted(values: pd.Series, variables: pd.Series) -> pd.DataFrame:
    """A wide table from a long one. AAPL and aapl are one variable, spelled as it came first."""
    codes, spellings = pd.factorize(variables)
    merged, _ = pd.factorize(spellings.map(lambda s: unicodedata.normalize("NFKC", s).casefold()))
    labels = spellings[~pd.Index(merged).duplicated()]
    rows, times = pd.factorize(values.index.to_numpy(), size_hint=2**12)  # few, in many rows
    require_room((len(labels), len(times)), "give the variables times that they share")
    index = pd.Index(times, name=values.index.name)
    wide, given = np.full((len(labels), len(times)), np.nan), values.notna().to_numpy()
    places, numbers = (merged[codes] * len(times) + rows)[given], values.to_numpy()[given]
    wide.put(places, numbers)
    if len(lost := places[wide.take(places) != numbers]):
        column, row = divmod(lost[0], len(times))
        raise InputError(
            f"{labels[column]} has two different values at {shown(index[row])}; keep one"
        )
    return pd.DataFrame(wide.T, index, labels, copy=False)


def once_each(frame: pd.DataFrame) -> pd.DataFrame:
    """Oldest first, with each time once."""
    if frame.index.has_duplicates:
        repeats = frame.reset_index(allow_duplicates=True).duplicated().to_numpy()
        frame = frame[~repeats]
        if frame.index.has_duplicates:
            time = frame.index[frame.index.duplicated()][0]
            raise InputError(
                f"{shown(time)} stands in {(frame.index == time).sum()} rows with different "
                "values, as when frames are stacked by mistake (duplicate dates or times); join "
                "them side by side, add a column named ticker or subject, or set time to another "
                "column, or to false"
            )
        notify(f"left out {repeats.sum():,} rows that repeat earlier ones")
    return frame.sort_index()


def dates_run_across(table: Table) -> bool:
    """Columns of text, such as a sector, may follow them."""
    last = islice((j for j in range(len(table.names) - 1, 0, -1) if not table.is_text(j)), 3)
    return sum(cell_kind(table.names[j]) == "date" for j in last) == 3


def transposed(table: Table, options: Options) -> pd.DataFrame:
    """A table with a row per variable, whose first column may hold their names."""
    options.refuse(["column", "time"], "a table with a row per variable")
    named = _starts_with_names(table)
    others = range(1 if named else 0, len(table.names))
    text = [j for j in others if table.is_text(j)]
    if not (times := [j for j in others if not table.is_text(j)]):
        raise InputError("the table holds no values")
    notify_about("left out columns of text", map(table.name, text))
    frame = oriented(table.array(times), "variable-by-time").set_axis(times)
    if named:
        frame.columns = distinct(list(table.text(0).to_pandas().fillna("")))
    frame = frame.dropna(how="all")
    names = [table.names[j] for j in frame.index]
    if dates_run_across(table) and names:
        dates = parse_dates(pd.Series(names), options.date_format)
        return once_each(frame.set_axis(dates.rename("date")))
    options.refuse(["date_format"], "a table without dates")
    # Dates such as 20240131 are a header or, where they passed for data, the first row.
    top = pd.to_numeric(names, errors="coerce") if table.header else frame.iloc[:, 0].to_numpy()
    numeric = options.kind in FINANCIAL and np.isfinite(top).all()
    if not numeric or (spelled := evident_dates(top.astype(float))) is None:
        return frame.reset_index(drop=True)
    return once_each(frame.iloc[:, int(not table.header) :].set_axis(spelled.rename("date")))


def separately_dated(table: Table, roles: Roles, used: list[int]) -> list[Table]:
    """The parts of a table such as Date, A, Date, B, in which each series has its own times."""

    def words(j: int) -> set[str]:  # Date_A, Date.1 and Date are one name
        word, series = plain(table.names[j]), plain("".join(table.names[j + 1 : j + 2]))
        above = {plain(row[j]) for row in table.header}.intersection(TIMES)
        return {re.sub(rf"^{series}|{series}$|\d", "", word), *above}

    if not roles.time or roles.variable:
        return []
    first = roles.time[0]
    times = [j for j in roles.left_out if holds_dates(table, j) or fits_time(table, j)]
    rivals = [j for j in times if table.text(j) != table.text(first)]
    heads = sorted([first, *(j for j in times if words(j) & words(first))])
    if rivals and {*rivals} <= {*heads} and heads[0] < used[0] and roles.keys == [first]:
        notify("joined the series by their own columns of times; see the time option")
        blocks = []
        for head, stop in pairwise([*heads, len(table.names)]):
            # Bloomberg puts each ticker over its dates, and no name over its values.
            own = [head, *(j for j in used if head < j < stop)]
            names = [table.names[j] or table.names[head] or table.name(j) for j in own]
            if len(own) > 1:
                blocks.append(table.select(own, names))
        return blocks
    inner = [j for j in rivals if used[0] < j < used[-1] and holds_dates(table, j)]
    if others := [table.name(j) for j in rivals if j in heads + inner]:
        raise InputError(
            f"the series may be dated by {table.name(first)}, or some by {name_some(others)}; "
            "set time to the column that dates every row, or put each series after a column of "
            "its own dates, all of one name"
        )
    return []


def side_by_side(frames: list[pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(frames, axis=1, sort=True)
    distinct(list(joined.columns))
    return joined


def _starts_with_names(table: Table) -> bool:
    corner, last, firsts = table.names[0], table.names[-1], known_numbers(table, 0)
    if firsts is None or table.header:
        # In a header of times, such as 0, 1, 2 or t1, t2, a corner without a digit is over names.
        return firsts is None or bool(re.search(r"\d", last) and not re.search(r"\d", corner))
    later = [known_numbers(table, j) for j in range(1, min(len(table.names), 9))]
    numbered = is_whole(firsts) and len(set(firsts)) == len(table) > 1
    if numbered := numbered and bool(later) and not any(map(is_whole, later)):
        notify("took the first column, of whole numbers beside fractions, as the variables' names")
    return numbered
