"""The door for data in memory: what a caller gave is settled here, once, into one typed value."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrgan.arguments import true_or_false
from corrgan.data.covariates import covariates_for
from corrgan.data.cutting import Cutting, series_split
from corrgan.data.frames import as_table, is_many, oldest_first
from corrgan.data.levels import in_most_columns, is_price
from corrgan.data.periods import days_apart
from corrgan.data.split import Split, stack_split
from corrgan.data.subjects import bids_subject
from corrgan.errors import InputError, about, notify_about
from corrgan.io.columns import PEOPLE, RUNS, is_whole, plain
from corrgan.io.options import FILE_OPTIONS, Options, Recording, code_values
from corrgan.io.orientation import require_time_down_the_rows
from corrgan.matrix.inputs import Matrices, holds_matrices
from corrgan.matrix.labels import Labels, variable_names

_DESCRIPTIONS = (*PEOPLE, *RUNS, "trial", "condition", "stimulus")


class Tables(NamedTuple):
    """Float tables, time by variable and oldest first, with their own labels. None is cleaned."""

    recordings: list[Recording]
    subjects: Labels

    @property
    def frames(self) -> list[pd.DataFrame]:
        return [part.frame for part in self.recordings]


def settled(
    data: Any, *, labelled: bool = True, orientation: str | None = None
) -> Matrices | Tables:
    """What the data are. Whatever is square is taken for matrices, unless it has an orientation."""
    if isinstance(data, str | os.PathLike | dict):
        raise InputError(
            f"data must be matrices or tables in memory, not a {type(data).__name__}; "
            "read_series, read_recordings and read_matrices read them from files"
        )
    if not (tables := _tables_in(data, orientation)):
        if not labelled and isinstance(data, list):  # their labels need not agree
            data = [getattr(matrix, "values", matrix) for matrix in data]
        return Matrices.of(data).valid()
    recordings, subjects = [], []
    for number, table in enumerate(tables, 1):
        name = f"table {number}" if len(tables) > 1 else "the table"
        subject, owner = _subject_and_owner(getattr(table, "attrs", {}))
        with about(name, notices=len(tables) > 1):
            frame = oldest_first(_oriented(table, orientation))
        recordings.append(Recording(frame, name=name, subject=owner))
        subjects.append(subject)
    return Tables(recordings, subjects if all(subjects) else None)


def as_split(
    data: Any,
    *,
    labelled: bool = True,
    labels: Sequence[str] | None = None,
    covariates: Any = None,
    dim: int | None = None,
    window: int | str | None = None,
    **cutting: Any,
) -> Split:
    """The matrices to learn from, of a `Split`, a stack, a table or a list of tables.

    `cutting` has those keys of `configs/data` that need no file, and is for series alone. So is
    `window`, which matrices ignore. A `dim` below the data's draws random subsets of variables.
    """
    labelled = true_or_false("labelled", labelled)
    if isinstance(data, Split):
        _refuse(cutting | {"labels": labels, "covariates": covariates}, "cut already")
        return data
    if not isinstance(data, Matrices | Tables):
        orientation = Options.checked(orientation=cutting.pop("orientation", None)).orientation
        data = settled(data, labelled=labelled, orientation=orientation)
    if isinstance(data, Tables):
        try:
            return _of_tables(data, labelled, labels, covariates, dim=dim, window=window, **cutting)
        except InputError as error:  # whoever passes a table passes the window as a keyword
            raise InputError(str(error).replace("data.window", "window")) from None
    codes = None if covariates is None else code_values(cutting.pop("missing_codes", None))
    _refuse({key: value for key, value in cutting.items() if value != "matrices"}, "matrices")
    names = _given_labels(labels, data.labels, data.stack.shape[-1])
    split = stack_split(data.stack, names if labelled else None, dim)
    if covariates is None:
        return split
    return split.with_covariates(covariates_for(covariates, len(data.stack), data.names, codes))


def _refuse(settings: dict[str, Any], what: str) -> None:
    if keys := [key for key, value in settings.items() if value is not None]:
        raise InputError(
            f"the data here are {what}, so {keys[0]} does not apply; "
            "that data setting is for series, or for `corrgan train`"
        )


def _tables_in(data: Any, orientation: str | None) -> list[Any]:
    """A time-by-variable table, or one for each subject. Empty if the data are matrices."""
    if orientation:
        return list(data) if is_many(data) else [data]
    if holds_matrices(data) or getattr(getattr(data, "index", None), "nlevels", 1) > 1:
        return []
    try:
        tables = list(data) if is_many(data) else [data]
        shapes = [np.shape(table) for table in tables]
    except (ValueError, IndexError):
        return []
    is_series = all(len(shape) == 2 for shape in shapes) and any(len({*s}) == 2 for s in shapes)
    return tables if is_series else []


def _subject_and_owner(attrs: dict[str, Any]) -> tuple[str, str]:
    """As `read_recordings` or the caller marked them. In 1/2, the subject's number gets sub-."""
    name = str(attrs.get("subject", ""))
    owner = str(attrs.get("owner", bids_subject(name) or name))
    if owner.isdigit():
        name = f"/{name}".replace(f"/{owner}/", f"/sub-{owner}/", 1)[1:]
    return name, owner


def _oriented(table: Any, orientation: str | None) -> pd.DataFrame:
    frame = as_table(np.transpose(table) if orientation == "variable-by-time" else table)
    if isinstance(frame.columns, pd.DatetimeIndex | pd.PeriodIndex):
        raise InputError("the dates run across the columns; transpose the table")
    if orientation is None and all(isinstance(axis, pd.RangeIndex) for axis in frame.axes):
        try:
            require_time_down_the_rows(frame.to_numpy())
        except InputError as error:
            way_out = "as in overrides=['data.orientation=time-by-variable'], or name the columns"
            raise InputError(f"{error}, {way_out}") from error
    return frame


def _of_tables(
    tables: Tables, labelled: bool, labels: Sequence[str] | None, covariates: Any, **data: Any
) -> Split:
    cutting = Cutting.taken_from(data)
    options = Options.checked(**data)
    of_files = (*FILE_OPTIONS, "columns", "bin_width", "condition", "next_day")
    options.refuse(of_files, "a table in memory")
    count, first = len(tables.recordings), tables.recordings[0].frame.columns
    if covariates is not None:
        if count == 1:
            raise InputError(
                "covariates describe matrices or subjects, but the data are one series"
            )
        covariates = covariates_for(covariates, count, tables.subjects, options.missing_codes)
    recordings = []
    for part in tables.recordings:
        with about(part.name, notices=count > 1):
            by_position = labels is not None and {*part.frame.columns} == {*first}
            frame = _named(part.frame[first] if by_position else part.frame, labels)
            kind = options.kind or _kind(frame)
            if kind == "signals":
                _note_descriptions(frame)
            recordings.append(replace(part, frame=frame, kind=kind))
    return series_split(recordings, options, cutting, labelled=labelled, covariates=covariates)


def _named(frame: pd.DataFrame, labels: Sequence[str] | None) -> pd.DataFrame:
    """With text for labels, and with its dates or else with row numbers."""
    own = None if isinstance(frame.columns, pd.RangeIndex) else list(map(str, frame.columns))
    frame = frame.set_axis(_given_labels(labels, own, frame.shape[1]), axis=1)
    return frame if isinstance(frame.index, pd.DatetimeIndex) else frame.reset_index(drop=True)


def _given_labels(labels: Sequence[str] | None, own: Labels, dim: int) -> list[str]:
    if labels is not None and np.ndim(labels) != 1:
        raise InputError(f"labels must be a list of {dim:,} names, not {labels!r}")
    names = variable_names(own, dim) if labels is None else [str(name) for name in labels]
    if own and names != own and sorted(names) == sorted(own):
        raise InputError("labels would swap the variables' own names; reorder the data instead")
    if len(set(names)) != dim or len(names) != dim:
        raise InputError(f"labels must be {dim:,} different names, one for each variable")
    return names


def _note_descriptions(frame: pd.DataFrame) -> None:
    """In a file such columns would take a role, and in memory none does."""
    named = (name for name in frame if plain(name).removesuffix("id") in _DESCRIPTIONS)
    notify_about(
        "took as variables what may only describe the rows, and should then be dropped",
        (name for name in named if is_whole(frame[name].dropna().to_numpy())),
    )


def _kind(frame: pd.DataFrame) -> str:
    if in_most_columns(frame, is_price):
        raise InputError(
            "the values wander as prices do; pass their returns or, in `train`, say what they are "
            "with overrides=['data.kind=prices'] or 'data.kind=signals'"
        )
    is_dated = isinstance(frame.index, pd.DatetimeIndex)
    return "returns" if is_dated and days_apart(frame.index) >= 1 else "signals"
