"""Splits of series that a caller holds in memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from corrgan.data.inputs import as_table, is_many
from corrgan.data.levels import in_most_columns, is_price
from corrgan.data.periods import days_apart
from corrgan.data.preparation import prepared
from corrgan.data.series import series_split
from corrgan.data.split import Split
from corrgan.data.subjects import bids_subject
from corrgan.errors import InputError, about, notify_about
from corrgan.io.columns import PEOPLE, RUNS, is_whole, plain
from corrgan.io.frames import oldest_first
from corrgan.io.options import FILE_OPTIONS, Options, Recording
from corrgan.io.orientation import require_time_down_the_rows
from corrgan.matrix.inputs import holds_matrices
from corrgan.matrix.labels import variable_names

_SPLIT_KEYS = ("dim", "window", "holdout", "estimator", "fill")
_DESCRIPTIONS = (*PEOPLE, *RUNS, "trial", "condition", "stimulus")


def tables_in(data: Any) -> list[Any]:
    """A time-by-variable table, or one for each subject. Empty if the data are matrices."""
    if holds_matrices(data):
        return []
    try:
        tables = list(data) if is_many(data) else [data]
        shapes = [np.shape(table) for table in tables]
    except (ValueError, IndexError):
        return []
    if getattr(getattr(data, "index", None), "nlevels", 1) > 1:
        return []
    is_series = all(len(shape) == 2 for shape in shapes) and any(len({*s}) == 2 for s in shapes)
    return tables if is_series else []


def table_split(
    tables: list[Any],
    *,
    labelled: bool = True,
    labels: Sequence[str] | None = None,
    covariates: pd.DataFrame | None = None,
    **data: Any,
) -> Split:
    """`covariates` has a row for each table; `data` the keys of `configs/data` needing no file."""
    cutting = {key: data.pop(key) for key in _SPLIT_KEYS if key in data}
    orientation = Options.checked(orientation=data.pop("orientation", None)).orientation
    options = Options.checked(**data)
    options.refuse((*FILE_OPTIONS, "columns", "bin_width", "condition"), "a table in memory")
    recordings, first = [], None
    for number, table in enumerate(tables, 1):
        name = f"table {number}" if len(tables) > 1 else "the table"
        with about(name, notices=len(tables) > 1):
            frame = oldest_first(_oriented(table, orientation))
            first = frame.columns if first is None else first
            if labels is not None and {*frame.columns} == {*first}:  # new names go by position
                frame = frame[first]
            frame = _named(frame, labels)
            kind = options.kind or _kind(frame)
            if kind == "signals":
                _note_descriptions(frame)
            recording = Recording(frame, kind, name, subject=owner_of(table))
            recordings.append(prepared(recording, options))
    try:
        return series_split(recordings, labelled=labelled, covariates=covariates, **cutting)
    except InputError as error:  # whoever passes a table passes the window as a keyword
        raise InputError(str(error).replace("data.window", "window")) from None


def owner_of(table: Any) -> str:
    """Its subject, as `read_recordings` or the caller has marked it; or nothing."""
    attrs = getattr(table, "attrs", {})
    name = str(attrs.get("subject", ""))
    return str(attrs.get("owner", bids_subject(name) or name))


def subject_of(table: Any) -> str:
    """Its name. In one such as 1/2, the subject's number is marked, unlike the run's."""
    name, owner = str(getattr(table, "attrs", {}).get("subject", "")), owner_of(table)
    return f"/{name}".replace(f"/{owner}/", f"/sub-{owner}/", 1)[1:] if owner.isdigit() else name


def _oriented(table: Any, orientation: str | None) -> pd.DataFrame:
    frame = as_table(np.transpose(table) if orientation == "variable-by-time" else table)
    if orientation is None and all(isinstance(axis, pd.RangeIndex) for axis in frame.axes):
        try:
            require_time_down_the_rows(frame.to_numpy())
        except InputError as error:
            way_out = "as in overrides=['data.orientation=time-by-variable'], or name the columns"
            raise InputError(f"{error}, {way_out}") from error
    return frame


def _named(frame: pd.DataFrame, labels: Sequence[str] | None) -> pd.DataFrame:
    """With text for labels, and with its dates or else with row numbers."""
    own = None if isinstance(frame.columns, pd.RangeIndex) else list(map(str, frame.columns))
    frame = frame.set_axis(given_labels(labels, own, frame.shape[1]), axis=1)
    return frame if isinstance(frame.index, pd.DatetimeIndex) else frame.reset_index(drop=True)


def given_labels(labels: Sequence[str] | None, own: list[str] | None, dim: int) -> list[str]:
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
