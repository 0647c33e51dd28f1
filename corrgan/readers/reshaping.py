"""From long, sideways or unordered rows to one row per time, oldest first."""

import re
import unicodedata

import numpy as np
import pandas as pd

from corrgan.arguments import require_room
from corrgan.errors import InputError, notify, notify_about
from corrgan.files.first_row import cell_kind
from corrgan.files.table import Table
from corrgan.matrix.entries import Array
from corrgan.matrix.labels import distinct
from corrgan.readers.dates import parse_dates, shown
from corrgan.readers.options import Options
from corrgan.readers.orientation import oriented


def pivoted(values: pd.Series, variables: pd.Series) -> pd.DataFrame:
    """A wide table from a long one. AAPL and aapl are one variable, spelled as it came first."""
    codes, spellings = pd.factorize(variables)
    merged, _ = pd.factorize(spellings.map(lambda s: unicodedata.normalize("NFKC", s).casefold()))
    labels = spellings[~pd.Index(merged).duplicated()]
    rows, times = pd.factorize(values.index)
    require_room((len(labels), len(times)), "give the variables times that they share")
    wide = np.full((len(labels), len(times)), np.nan)
    given = values.notna().to_numpy()
    columns, rows, numbers = merged[codes][given], rows[given], values.to_numpy()[given]
    wide[columns, rows] = numbers
    if len(lost := np.flatnonzero(wide[columns, rows] != numbers)):
        label, time = labels[columns[lost[0]]], shown(times[rows[lost[0]]])
        raise InputError(f"{label} has two different values at {time}; keep one")
    return pd.DataFrame(wide.T, times.rename(values.index.name), labels, copy=False)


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
                "them side by side, or add a column named ticker or subject"
            )
        notify(f"left out {repeats.sum():,} rows that repeat earlier ones")
    return frame.sort_index()


def dates_run_across(table: Table) -> bool:
    return len(table.names) > 3 and all(cell_kind(name) == "date" for name in table.names[-3:])


def transposed(table: Table, numbers: list[Array | None], options: Options) -> pd.DataFrame:
    """A table with a row per variable, whose first column may hold their names."""
    corner, last = table.names[0], table.names[-1]
    # In a header of times, such as 0, 1, 2 or t1, t2, a corner without a digit stands over names.
    named = numbers[0] is None or bool(re.search(r"\d", last) and not re.search(r"\d", corner))
    columns = {j: values for j, values in enumerate(numbers) if values is not None and j >= named}
    if not columns:
        raise InputError("the table holds no values")
    text = [j for j in range(1, len(numbers)) if j not in columns]
    notify_about("left out columns of text", (table.names[j] or j + 1 for j in text))
    frame = oriented(np.stack(list(columns.values())), "time-by-variable").set_axis(list(columns))
    if named:
        frame.columns = distinct(list(table.text(0).to_pandas().fillna("")))
    frame = frame.dropna(how="all")
    if not dates_run_across(table) or frame.empty:
        return frame.reset_index(drop=True)
    dates = parse_dates(pd.Series([table.names[j] for j in frame.index]), options.date_format)
    return once_each(frame.set_axis(dates.rename("date")))
