"""One way in for every file, folder or glob of series."""

import filecmp
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corrgan.data.local_days import on_local_days
from corrgan.data.preparation import all_prepared
from corrgan.data.sources import Source, find_files
from corrgan.data.subjects import (
    bids_subject,
    note_names_in_several_files,
    numbered_subjects,
    owner,
    short_names,
    short_paths,
)
from corrgan.errors import InputError, about, notify_about
from corrgan.io.alignment import joined, require_one_clock, with_same_variables
from corrgan.io.arrays import read_matlab, read_numpy
from corrgan.io.columns import positions_of
from corrgan.io.instruments import read_edf, read_nwb
from corrgan.io.layout import announce, in_common
from corrgan.io.opening import SHEET_SUFFIXES
from corrgan.io.options import FINANCIAL, KINDS, TABLE_OPTIONS, Options, Recording, summary
from corrgan.io.orientation import MatrixError
from corrgan.io.table_series import read_alike, read_tabular
from corrgan.resources import shipped

MAX_FILE_BYTES = 4 * 2**30
_READERS = {  # any other file is a table
    **dict.fromkeys([".npy", ".npz"], read_numpy),
    **dict.fromkeys([".edf", ".bdf"], read_edf),
    ".mat": read_matlab,
    ".nwb": read_nwb,
}


def read_series(path: Source, *, kind: str | None = None, **options: Any) -> pd.DataFrame:
    """A time-by-variable table, oldest first, from a file or a folder of one file per ticker.

    Faulty columns and values are left out, and a `Notice` names them.

    Args:
        kind: "prices" (gives log returns), "returns", "signals" or "spikes" (gives counts).
            It is needed unless the file says which it holds.
        simple: True gives the prices' simple returns, which add up across a portfolio.
        sampling: "daily", "weekly" or "monthly": each period's last price, or its simple returns
            compounded. A period of which a column has under half is missing in that column, but
            the table's last period counts, however short.
        start, end: The first and last date or time to keep.
        key: The sheet, array, NWB series or EDF sampling rate, in a file that has several.
        column: The column of values in a long table or a ticker's file, if not the adjusted close.
        columns: The variables to keep, in this order.
        time: The column of dates or times, or False if the table has none.
        orientation: "time-by-variable" or "variable-by-time".
        bin_width: The width of the bins for spike times, in their unit. Bins include their
            start, and begin at 0 unless a long silence follows.
        condition: The column of trial conditions. Variables are standardised within each.
        date_format: A `strptime` format, for dates such as 01/02/2024.
        next_day: The columns dated a day early, as Tokyo's midnights are in UTC; or "none".
        separator: "comma", "semicolon", "tab", "bar" or "space", or that character.
        decimal: "." or ",", for numbers such as 1,234.
        header: Whether a first row of numbers holds names.
        clean: False keeps constant, stale, duplicate and corrupt columns.
        splits: "keep", "remove", or "name" to keep them with a notice, for moves that may be
            unadjusted splits: tenfold ones, and those from 3-for-2 up that stand out.
        missing_codes: The values that mean a missing one, such as `[-9]`, or "none".
    """
    recordings = read_recordings(path, kind=kind, **options)
    if len(recordings) > 1:
        raise InputError(
            f"{path} holds {len(recordings)} separate recordings; read them with read_recordings"
        )
    recordings[0].attrs.clear()
    return recordings[0]


def read_recordings(path: Source, *, kind: str | None = None, **options: Any) -> list[pd.DataFrame]:
    """One table per subject or run, all with the same columns in the same order.

    The options are those of `read_series`. Files come in natural order, sub-2 before sub-10, and
    each table's `attrs["name"]` says where it came from; `attrs["subject"]` is a short form.
    One subject's runs share `attrs["owner"]`, by which `train` and `compare` keep them together.
    """
    simple = options.pop("simple", False)  # no `Options` field: training keeps to log returns
    chosen = Options.checked(kind=kind, **options)
    return cleaned(raw_recordings(path, chosen), chosen, path, simple)


def cleaned(
    recordings: list[Recording], chosen: Options, path: Source, simple: bool = False
) -> list[pd.DataFrame]:
    recordings = with_same_variables(all_prepared(recordings, chosen))
    if simple and any(part.kind != "prices" or part.conditions is not None for part in recordings):
        raise InputError(
            "simple is for prices without conditions; other values are given as the file holds them"
        )
    labels = recordings[0].frame.columns
    sound = np.array([~np.isnan(part.frame.to_numpy()).all(axis=0) for part in recordings])
    kept = sound.all(axis=0) | (not chosen.clean)
    notify_about(
        "left out of every recording, being faulty in some", labels[sound.any(axis=0) & ~kept]
    )
    if not kept.any():
        raise InputError(f"{path} has no sound column; the clean option, set to False, keeps all")
    frames = [part.frame if kept.all() else part.frame.loc[:, kept] for part in recordings]
    frames = [np.expm1(frame) for frame in frames] if simple else frames
    for frame, part, subject in zip(frames, recordings, short_names(recordings), strict=True):
        frame.attrs.update(name=part.name, subject=subject, owner=owner(part))
    return frames


@np.errstate(over="ignore", invalid="ignore")  # error codes such as 1e308 are looked for later
def raw_recordings(path: Source, options: Options, *, kind_needed: bool = True) -> list[Recording]:
    """The values as the files hold them: prices are not yet returns, and nothing is cleaned."""
    files = find_files(path)
    recordings, matrices, alike = [], [], read_alike(files, options)
    for file in files:
        try:
            with about(str(file), notices=len(files) > 1):
                recordings += _of_file(
                    file, alike.get(file) or _read_file(file, options), options.kind, kind_needed
                )
        except MatrixError:  # such as an earlier result, saved among its inputs
            matrices.append(file.name)
            if len(matrices) == len(files):
                raise
    notify_about("passed over, as matrices", matrices)
    if len({part.kind for part in recordings}) > 1:
        raise InputError(f"the files in {path} hold different kinds of values; set the kind")
    layout = in_common([part.layout for part in recordings])
    pieces = len(files) - len(matrices) > 1 or files[0].suffix.lower() in SHEET_SUFFIXES
    if recordings[0].kind in FINANCIAL and len(recordings) > 1 and pieces:
        if options.clean and not options.sampling:
            require_one_clock(recordings)
        recordings = [joined(recordings, str(path))]
    for position, part in enumerate(recordings):
        with about(part.name, notices=len(recordings) > 1):
            frame = part.frame if part.previous is None else _adjusted(part.frame, part.previous)
            if options.columns:
                frame = frame.iloc[:, positions_of(options.columns, list(frame.columns), "columns")]
            if part.conditions is None:
                frame = on_local_days(frame, part.zoned, options.next_day)
            recordings[position] = replace(part, frame=frame, previous=None, layout=layout)
    announce(path, summary(recordings), layout)
    return _with_subjects(recordings) if len(recordings) > 1 else recordings


def _adjusted(closes: pd.DataFrame, previous: pd.DataFrame) -> pd.DataFrame:
    """Closes without the steps of splits and dividends, which the previous closes allow for."""
    steps = closes.ffill().shift() / previous.where(previous > 0)
    steps = steps.where(closes.notna() & (steps > 0)).fillna(1)
    # In a weekly extract of daily rows, the previous close is not that of the previous row.
    daily = (abs(steps - 1) > 1e-9).sum() < 0.2 * closes.count()
    steps.loc[:, ~daily] = 1.0
    notify_about("adjusted by the previous close", steps.columns[(abs(steps - 1) > 1e-9).any()])
    return closes * steps.cumprod()


def _with_subjects(recordings: list[Recording]) -> list[Recording]:
    """From names such as Subject01_Session02, where nothing else gives them."""
    subjects, files = [part.subject for part in recordings], [part.file for part in recordings]
    note_names_in_several_files(subjects, files)
    if any(subjects) or not (subjects := numbered_subjects(short_paths(files))):
        return recordings
    return [replace(part, subject=name) for part, name in zip(recordings, subjects, strict=True)]


def _read_file(file: Path, options: Options) -> list[Recording]:
    reader = _READERS.get(file.suffix.lower(), read_tabular)
    # An NWB file is mostly raw data that we never load.
    if reader is not read_nwb and (size := file.stat().st_size) > MAX_FILE_BYTES:
        raise InputError(
            f"{size / 2**30:,.1f} GiB is past the limit of {MAX_FILE_BYTES // 2**30} GiB for one "
            "file; split it into a folder of files"
        )
    if reader is not read_tabular:
        unused = TABLE_OPTIONS if options.kind == "spikes" else (*TABLE_OPTIONS, "column")
        options.refuse(unused, f"a {file.suffix} file")
    return reader(file, options)


def _of_file(
    file: Path, parts: list[Recording], kind: str | None, kind_needed: bool
) -> list[Recording]:
    return [
        replace(
            part,
            kind=_kind(part.kind, kind) if kind_needed or kind else part.kind,
            name=f"{file}{part.name and '#' + part.name}",
            file=file,
            splits="keep" if _is_example(file) else part.splits,
            subject=part.subject or bids_subject(str(file)),
        )
        for part in parts
    ]


def _is_example(file: Path) -> bool:
    """Its prices are adjusted, though its header does not say so."""
    example = "stocks.csv.gz"
    return file.name == example and filecmp.cmp(file, shipped("data") / example, shallow=False)


def _kind(stated: str | None, given: str | None) -> str:
    kind = given or stated
    if kind is None:
        raise InputError(
            "the file does not say what its values are; set the kind (--kind) to one of "
            + ", ".join(KINDS)
        )
    # A frame of returns keeps the header of its prices, so the values decide between those two.
    if stated and kind != stated and not (stated in FINANCIAL and kind in FINANCIAL):
        raise InputError(f"the file holds {stated}, not {kind}; set the kind to {stated}")
    return kind
