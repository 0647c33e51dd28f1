"""Bringing several recordings together: by their variables, or by their dates."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from corrgan.errors import InputError
from corrgan.io.dates import is_intraday
from corrgan.io.opening import TABLE_SUFFIXES
from corrgan.io.options import Recording
from corrgan.io.reshaping import once_each, side_by_side
from corrgan.matrix.labels import name_some


def with_same_variables(recordings: list[Recording]) -> list[Recording]:
    """Each recording with the first one's columns, matched by label and never by position."""
    first = recordings[0]
    labels = first.frame.columns
    spelling = {str(label).casefold(): label for label in labels}
    result = [first]
    for part in recordings[1:]:
        frame = part.frame
        if frame.columns.equals(labels):
            result.append(part)
            continue
        if len(spelling) == len(labels):
            frame = frame.rename(columns=lambda label: spelling.get(str(label).casefold(), label))
        lacks = labels.difference(frame.columns, sort=False)
        adds = frame.columns[~frame.columns.isin(labels) | frame.columns.duplicated()]
        differences = {"lacks": list(map(str, lacks)), "adds": list(map(str, adds))}
        if told := [f"{verb} {name_some(names)}" for verb, names in differences.items() if names]:
            raise InputError(
                f"{part.name} has other variables than {first.name}: it {' and '.join(told)}; "
                "keep only those that all recordings share"
            )
        result.append(replace(part, frame=frame[labels]))
    return result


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
            tickers = [[ticker_of(part.file)] for part in recordings]
            frames = [
                frame.set_axis(own, axis=1) for frame, own in zip(frames, tickers, strict=True)
            ]
        return side_by_side(frames)

    previous = [part.previous for part in recordings if part.previous is not None]
    whole = Recording(
        join([part.frame for part in recordings]),
        recordings[0].kind,
        name,
        zoned=any(part.zoned for part in recordings),
        splits="ask" if any(part.splits == "ask" for part in recordings) else "name",
    )
    return replace(whole, previous=join(previous)) if len(previous) == len(recordings) else whole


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
