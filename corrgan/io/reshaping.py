"""From long, sideways or unordered rows to one row per time, oldest first."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa

from corrgan.arguments import require_room
from corrgan.errors import InputError, notify, notify_about
from corrgan.io.columns import as_first_spelled, is_whole
from corrgan.io.dates import shown
from corrgan.io.numerals import cell_kind, to_number
from corrgan.io.table import Table
from corrgan.io.times import advances, evident_dates
from corrgan.matrix.labels import distinct, folded


def pivoted(
    values: pd.Series, variables: pd.Categorical, wanted: Sequence[str] | None
) -> pd.DataFrame:
    """A wide table from a long one."""
    codes, used = pd.factorize(variables.codes)
    merged, labels = pd.factorize(pd.Index(as_first_spelled(list(variables.categories[used]))))
    rows, times = pd.factorize(values.index.to_numpy(), size_hint=2**12)  # few, in many rows
    require_room((len(labels), len(times)), "give the variables times that they share")
    index = pd.Index(times, name=values.index.name)
    wide, given = np.full((len(labels), len(times)), np.nan), values.notna().to_numpy()
    if wanted:
        given = given & np.isin(folded(labels), folded(wanted))[merged][codes]
    places, numbers = (merged[codes] * len(times) + rows)[given], values.to_numpy()[given]
    wide.put(places, numbers)
    if len(lost := places[wide.take(places) != numbers]):
        column, row = divmod(lost[0], len(times))
        raise InputError(
            f"{labels[column]} has two different values at {shown(index[row])}; keep one, or set "
            "columns to the other variables"
        )
    return pd.DataFrame(wide.T, index, labels, copy=False)


def once_each(frame: pd.DataFrame) -> pd.DataFrame:
    """Oldest first, with each time once."""
    if frame.index.is_monotonic_increasing and frame.index.is_unique:  # one pass tells both
        return frame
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


def side_by_side(frames: list[pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(frames, axis=1, sort=True)
    distinct(list(joined.columns))
    return joined


def dates_run_across(table: Table) -> bool:
    """Columns of text, such as a sector, may follow them."""
    last = islice((j for j in range(len(table.names) - 1, 0, -1) if not table.is_text(j)), 3)
    return sum(cell_kind(table.names[j]) == "date" for j in last) == 3


def turned(table: Table) -> Table:
    """From a row per variable to a column for each. A header of times becomes the first column."""
    named = _starts_with_names(table)
    others = range(named, len(table.names))
    notify_about("left out columns of text", map(table.name, filter(table.is_text, others)))
    if not (used := [j for j in others if not table.is_text(j) and not table.is_empty(j)]):
        raise InputError("the table holds no values")
    values = table.array(used)
    names = table.text(0).fill_null("").to_pylist() if named else [""] * len(table)
    filled = np.flatnonzero((np.array(names) != "") | ~np.isnan(values).all(axis=1))
    columns, names = [pa.array(values[n]) for n in filled], [names[n] for n in filled]
    times = [table.names[j] for j in used]
    numbers = np.array([to_number(time) for time in times], float)
    ordered = np.isfinite(numbers).all() and (
        advances(numbers, 1, strictly=True) or evident_dates(numbers) is not None
    )
    if timed := ordered or dates_run_across(table):
        columns, names = [pa.array(times), *columns], ["", *names]
    cells = pa.table(columns, list(map(str, range(len(columns)))))
    return replace(table, cells=cells, header=[names] if named or timed else [])


def _starts_with_names(table: Table) -> bool:
    corner, last, firsts = table.names[0], table.names[-1], table.known(0)
    if firsts is None or table.header:
        # In a header of times, such as 0, 1, 2 or t1, t2, a corner without a digit is over names.
        return firsts is None or bool(re.search(r"\d", last) and not re.search(r"\d", corner))
    later = [table.known(j) for j in range(1, min(len(table.names), 9))]
    numbered = is_whole(firsts) and len(set(firsts)) == len(table) > 1
    if numbered := numbered and bool(later) and not any(map(is_whole, later)):
        notify("took the first column, of whole numbers beside fractions, as the variables' names")
    return numbered
