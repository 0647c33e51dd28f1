"""Read a wide or long table, a saved yfinance frame or a Ken French table as recordings."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from corrgan.errors import InputError, notify
from corrgan.files.tables import Table, choose, read_table
from corrgan.matrix.entries import Array
from corrgan.matrix.inputs import distinct
from corrgan.series.dates import calendar_dates, parse_dates, shown
from corrgan.series.options import FINANCIAL, Options, Recording, report
from corrgan.series.orientation import oriented, require_time_down_the_rows
from corrgan.series.roles import FIELDS, SAYS, Roles, column_numbers, find_roles, plain
from corrgan.series.spikes import binned, unit_and_time


def read_tabular(path: Path, options: Options) -> list[Recording]:
    table = read_table(path, sheet=options.key, decimal=options.decimal, header=options.header)
    if options.kind == "spikes":
        return [Recording(binned(*unit_and_time(_cells(table)), options), "spikes")]
    table, kind = _one_field(table, options)
    kind = "returns" if table.french else "signals" if path.suffix.lower() == ".1d" else kind
    numbers = column_numbers(table, options)
    if options.orientation == "variable-by-time" or _dates_run_across(table):
        return [Recording(_transposed(table, numbers, options), kind)]

    roles = find_roles(table, numbers, options, financial=(options.kind or kind) in FINANCIAL)
    names = [
        name or str(roles.values.index(j) + 1) if j in roles.values else name
        for j, name in enumerate(table.names)
    ]
    values = roles.values
    if roles.variable is not None or _is_one_ticker([names[j] for j in values]):
        values = [_value_column(names, values, options)]
        kind = kind or SAYS.get(plain(names[values[0]]))
        names[values[0]] = re.sub(
            r"(\.(csv|tsv|txt|gz|xlsx?|parquet))+$", "", path.name, flags=re.I
        )
    labels = distinct([names[j] for j in values])
    frame = pd.DataFrame(np.stack([numbers[j] for j in values]).T, columns=labels, copy=False)
    if table.french:
        frame = frame.mask(frame.isin([-99.99, -999])) / 100
    if roles.time is None and options.orientation is None:
        named = bool(table.header) and not all(map(str.isdigit, labels))
        require_time_down_the_rows(frame.to_numpy(), named=named and not roles.text)
    report("left out columns of text", (names[j] or j + 1 for j in roles.text))
    return _recordings(frame, table, numbers, roles, kind, options)


def _recordings(
    frame: pd.DataFrame,
    table: Table,
    numbers: list[Array | None],
    roles: Roles,
    kind: str | None,
    options: Options,
) -> list[Recording]:
    """Give the rows their times, and part them by subject and run."""
    keys = pd.DataFrame({j: _text(table, j) for j in roles.keys}, index=frame.index)
    rows = frame.notna().any(axis=1) | keys.notna().any(axis=1)
    if not rows.all():
        frame, keys = frame[rows], keys[rows]
    if frame.empty:
        raise InputError("the table holds no values")
    for j, cells in keys.items():
        if cells.hasnans:
            raise InputError(
                f"data row {cells.isna().idxmax() + 1} has values, but nothing in column "
                f"{table.names[j] or j + 1}; fill it in or remove the row"
            )
    frame.index = keys.index = _time_axis(table, numbers, roles, keys, options)
    groups = (
        keys.groupby(roles.recording, sort=False).indices if roles.recording else {"": slice(None)}
    )
    recordings = []
    for name, part in groups.items():
        wide, own = frame.iloc[part], keys.iloc[part]
        conditions = None if roles.condition is None else own[roles.condition]
        if roles.variable is not None:
            wide = _pivoted(wide.iloc[:, 0], own[roles.variable])
        wide = _once_each(wide)
        if conditions is not None:
            conditions = conditions[~conditions.index.duplicated()]
        name = "/".join(name) if isinstance(name, tuple) else name
        recordings.append(Recording(wide, kind, name, conditions))
    return recordings


def _time_axis(
    table: Table, numbers: list[Array | None], roles: Roles, keys: pd.DataFrame, options: Options
) -> pd.Index:
    if roles.time is None:
        return pd.RangeIndex(len(keys))
    values = numbers[roles.time]
    if values is None or options.date_format:
        text = keys[roles.time]
        text = text if roles.clock is None else text + " " + keys[roles.clock]
        return parse_dates(text, options.date_format).rename("date")
    values = values[keys.index]
    if not np.isfinite(values).all():
        raise InputError(f"column {table.names[roles.time]} lacks a time in some rows; fill it in")
    dates = calendar_dates(values) if roles.calendar else None
    return pd.Index(values, name="time") if dates is None else dates.rename("date")


def _one_field(table: Table, options: Options) -> tuple[Table, str | None]:
    """From yfinance's header of fields over tickers, in either order, keep the adjusted close."""
    if len(table.header) < 2:
        return table, None
    corners = [plain(row[0]) for row in table.header]
    fields = next((row for row in table.header if _is_field_row(row[1:])), None)
    if fields is None and "ticker" in corners:
        tickers = table.header[corners.index("ticker")]
        kind = "prices" if "price" in corners else None
        return replace(table, header=[["Date", *tickers[1:]]]), kind
    if fields is None:
        return table, None
    tickers = max(
        (row for row in table.header if row is not fields), key=lambda row: len(set(row[1:]) - {""})
    )
    if not any(tickers[1:]):
        return table, None
    # A spreadsheet merges the repeated cells of the upper row.
    fields, tickers = (
        list(pd.Series(row).replace("", None).ffill().fillna("")) for row in (fields, tickers)
    )
    # A ticker that failed to download leaves an empty Adj Close column among the others' Close.
    filled = [
        j for j in range(1, len(fields)) if table.columns[j].null_count < len(table.columns[j])
    ]
    field = fields[_value_column(fields, filled, options)]
    kept = [j for j in range(1, len(fields)) if fields[j] == field]
    header = [["Date", *(tickers[j] for j in kept)]]
    table = replace(table, header=header, columns=[table.columns[j] for j in [0, *kept]])
    return table, SAYS.get(plain(field))


def _is_field_row(cells: list[str]) -> bool:
    words = [plain(cell) for cell in cells if cell]
    return 2 * sum(word in FIELDS for word in words) > len(words) and any(w in SAYS for w in words)


def _is_one_ticker(names: list[str]) -> bool:
    """Open, High, Low and Close describe one variable. LOW and OPEN alone are tickers."""
    words = {plain(name) for name in names}
    return bool(words & SAYS.keys()) and (len(words) == 1 or len(words & FIELDS) > 1)


def _value_column(names: list[str], candidates: list[int], options: Options) -> int:
    offered = {plain(names[j]): j for j in reversed(candidates)}
    if options.key is not None and plain(options.key) in offered:
        return offered[plain(options.key)]
    telling = [word for word in SAYS if word in offered]
    preferred = [word for word in telling if SAYS[word] == options.kind] or telling
    if preferred and options.key is None:
        return offered[preferred[0]]
    spelled = list(dict.fromkeys(names[j] for j in candidates))
    return offered[plain(choose("column of values", spelled, None if preferred else options.key))]


def _pivoted(values: pd.Series, variables: pd.Series) -> pd.DataFrame:
    long = pd.DataFrame({"time": values.index, "variable": variables.array, "value": values.array})
    long = long.drop_duplicates()
    if (twice := long.duplicated(["time", "variable"])).any():
        time, variable, _ = long[twice].iloc[0]
        raise InputError(f"{variable} has two different values at {shown(time)}; keep one")
    wide = long.pivot(index="time", columns="variable", values="value")
    return wide[long["variable"].unique()].rename_axis(index=values.index.name, columns=None)


def _once_each(frame: pd.DataFrame) -> pd.DataFrame:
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


def _dates_run_across(table: Table) -> bool:
    names = table.names
    return len(names) > 3 and all(re.match(r"\d{1,4}([-/.])\d\d?\1\d", name) for name in names[-3:])


def _transposed(table: Table, numbers: list[Array | None], options: Options) -> pd.DataFrame:
    named = numbers[0] is None or (
        bool(table.header) and not table.names[0][:1].isdigit() and table.names[-1][:1].isdigit()
    )
    kept = [j for j, values in enumerate(numbers) if values is not None and j >= named]
    if not kept:
        raise InputError("the table holds no values")
    report(
        "left out columns of text",
        (table.names[j] or j + 1 for j in range(1, len(numbers)) if numbers[j] is None),
    )
    frame = oriented(np.stack([numbers[j] for j in kept]), "time-by-variable")
    if named:
        frame.columns = distinct(list(_text(table, 0).fillna("")))
    frame = frame.dropna(how="all")
    if _dates_run_across(table):
        dates = pd.Series([table.names[kept[row]] for row in frame.index])
        frame.index = parse_dates(dates, options.date_format).rename("date")
    return _once_each(frame)


def _cells(table: Table) -> pd.DataFrame:
    names = distinct([name or str(j + 1) for j, name in enumerate(table.names)])
    numbers = map(table.numbers, range(len(names)))
    return pd.DataFrame(
        {names[j]: _text(table, j) if cells is None else cells for j, cells in enumerate(numbers)}
    )


def _text(table: Table, position: int) -> pd.Series:
    return table.text(position).to_pandas().replace("", None)
