"""Lining values up by their variables and their times, in one recording or across several."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from corrgan.arguments import require_room
from corrgan.errors import InputError, name_some, notify
from corrgan.io.columns import as_first_spelled
from corrgan.io.dates import is_intraday, shown
from corrgan.io.opening import TABLE_SUFFIXES
from corrgan.io.options import Recording
from corrgan.matrix.labels import distinct, folded


def with_same_variables(recordings: list[Recording]) -> list[Recording]:
    """Each recording with the first one's columns, matched by label and never by position."""
    first, labels = recordings[0].name, recordings[0].frame.columns

    def aligned(part: Recording) -> Recording:
        spelling, frame = {str(label).casefold(): label for label in labels}, part.frame
        if len(spelling) == len(labels):
            frame = frame.rename(columns=lambda label: spelling.get(str(label).casefold(), label))
        lacks = labels.difference(frame.columns, sort=False)
        adds = frame.columns[~frame.columns.isin(labels) | frame.columns.duplicated()]
        differences = {"lacks": list(map(str, lacks)), "adds": list(map(str, adds))}
        if told := [f"{verb} {name_some(names)}" for verb, names in differences.items() if names]:
            raise InputError(
                f"{part.name} has other variables than {first}: it {' and '.join(told)}; "
                "keep only those that all recordings share"
            )
        return replace(part, frame=frame[labels])

    return [part if part.frame.columns.equals(labels) else aligned(part) for part in recordings]


def joined(recordings: list[Recording], name: str) -> Recording:
    """One table from files or sheets that each hold some tickers, or some years."""
    for part in recordings:
        if not isinstance(part.frame.index, pd.DatetimeIndex):
            raise InputError(f"{part.name} has no dates by which to join it with the other files")
    columns = [column for part in recordings for column in part.frame.columns]

    def join(frames: list[pd.DataFrame]) -> pd.DataFrame:
        if len(set(columns)) < len(columns) > len(frames):
            try:
                return once_each(pd.concat(frames))
            except InputError as error:
                raise InputError(
                    f"if each file of {name} is one ticker's, set column to the one with its "
                    f"values, among {name_some(list(frames[0].columns))}. Otherwise, {error}"
                ) from error
        if len(columns) == len(frames) > len(set(columns)):  # each one's column is just "value"
            tickers = [ticker_of(part.file) for part in recordings]
            frames = [own.set_axis([tickers[n]], axis=1) for n, own in enumerate(frames)]
        return side_by_side(frames)

    previous = [part.previous for part in recordings if part.previous is not None]
    return Recording(
        join([part.frame for part in recordings]),
        recordings[0].kind,
        name,
        previous=join(previous) if len(previous) == len(recordings) else None,
        zoned=any(part.zoned for part in recordings),
        splits="ask" if any(part.splits == "ask" for part in recordings) else "name",
    )


def require_one_clock(recordings: list[Recording]) -> None:
    """Times with offsets are in UTC by now, and those without may be in any zone."""
    if len({part.zoned for part in recordings}) < 2:
        return
    names = {part.zoned: part.name for part in recordings if is_intraday(part.frame.index)}
    if len(names) > 1:
        raise InputError(
            f"the times in {names[True]} have a time zone and those in {names[False]} have none, "
            "so they may lie hours apart; give all an offset, or none, or set sampling to daily, "
            "or if all are in UTC, set clean to False"
        )


def ticker_of(path: Path) -> str:
    """Its name without the suffixes of formats, unlike that of 0700.HK."""
    return ticker_of(Path(path.stem)) if path.suffix.lower() in TABLE_SUFFIXES else path.name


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
