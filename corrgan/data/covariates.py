"""A table of covariates, with a row for each subject."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from corrgan.data.codes import Codes, answers_without_codes
from corrgan.data.subjects import bids_subject, short_names, subject_numbers
from corrgan.errors import InputError, about, name_some, notify, notify_about
from corrgan.io.options import Recording
from corrgan.io.records import read_records
from corrgan.matrix.stacked import key_names

_SUBJECT = re.compile(r"(participant|subject|subj|sub)[ _-]?(id)?|id", re.IGNORECASE)
_POSITION = "position"


def covariates_for(
    table: Any, count: int, subjects: list[str] | None, codes: Codes = None
) -> pd.DataFrame:
    """A caller's table, joined by subject where both sides name them, and else row by row."""
    try:
        table = pd.DataFrame(table)
        table = table.set_axis(list(map(str, table.columns)), axis=1)
    except (TypeError, ValueError) as error:
        raise InputError("covariates must be a DataFrame with a row for each matrix") from error
    if table.columns.has_duplicates:
        raise InputError("two columns of covariates have one name")
    index = table.index
    if _SUBJECT.fullmatch(str(index.name)) and index.name not in table:
        table = table.reset_index()
    keyed = table.reset_index(drop=True)
    is_counted = index.dtype.kind in "iu" and sorted(table.index) == list(range(len(table)))
    if not any(map(_SUBJECT.fullmatch, table)) and not is_counted:
        keyed = keyed.assign(subject=key_names(index))
    if subjects and any(map(_SUBJECT.fullmatch, keyed)):
        column = _subject_column(keyed)
        listed = dict.fromkeys(keyed[column].map(_key), 0)
        if any(_row(name, listed) == 0 for name in subjects):
            with about("covariates", notices=True):
                return _joined(keyed.drop_duplicates(ignore_index=True), column, subjects, codes)
    if set(table.get(_POSITION, [])) == set(range(1, count + 1)):
        table = table.sort_values(_POSITION)
    elif is_counted and not table.index.is_monotonic_increasing:
        raise InputError(
            "the rows of covariates have been reordered; pass table.reset_index(drop=True) if the "
            "data are in that new order too, and table.sort_index() if they are not"
        )
    elif subjects and subjects != [str(number) for number in range(count)]:
        notify(
            f"the covariates do not name the data's subjects ({name_some(subjects, 5)}), "
            "so their rows are taken in that order"
        )
    return _in_order(table, count, codes)


def covariates_by_subject(path: Any, subjects: Sequence[str], codes: Codes) -> pd.DataFrame:
    """The file's rows in the subjects' order.

    The file names them in a column such as `participant_id`, or else in its first. Subjects
    without names are counted from 1, in a column called `position`.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"data.covariates must name a file, not {path!r}")
    table = read_records(path)
    with about(str(path), notices=True):
        column = _subject_column(table)
        if (first := table.columns[0]) != column:  # the reader has taken it for names
            with suppress(ValueError):
                table[first] = pd.to_numeric(table[first].replace("n/a", None))
        if column == _POSITION:
            subjects = [str(number) for number in range(1, len(subjects) + 1)]
        return _joined(table, column, subjects, codes)


def subject_names(recordings: list[Recording]) -> list[str]:
    """For each subject its name, or its file's; nothing for one of many in an array."""
    if len(recordings) < 2:
        raise InputError("data.covariates has a row for each subject, but the data are one series")
    numbers = subject_numbers(recordings)
    firsts = [recordings[n] for n in np.unique(numbers, return_index=True)[1]]
    files = Counter(part.file for part in firsts)
    names = zip(firsts, short_names(firsts), strict=True)
    return [
        part.subject or ("" if files[part.file] > 1 and name.split("/")[-1].isdigit() else name)
        for part, name in names
    ]


def _joined(
    table: pd.DataFrame, column: str, subjects: Sequence[str], codes: Codes
) -> pd.DataFrame:
    listed = table[column]
    keys = listed.dropna().map(_key)
    if len(twice := keys.index[keys.duplicated()]):
        raise InputError(
            f"its column {column} must name each subject once, but repeats {listed[twice[0]]}"
        )
    places = dict(zip(keys, keys.index, strict=True))
    rows = [_row(name, places) for name in subjects]
    lost = [name for name, row in zip(subjects, rows, strict=True) if row < 0]
    if "" in lost:
        raise InputError(
            f"the data do not name their subjects; number them from 1 in a first column {_POSITION}"
        )
    if lost:
        raise InputError(
            f"its column {column} ({name_some(list(map(str, listed)), 5)}) has no row for "
            f"{len(lost):,} of the {len(rows):,} subjects, such as {name_some(lost, 5)}"
        )
    if len(set(rows)) < len(table):
        notify(f"{len(table) - len(set(rows)):,} of its {len(table):,} subjects have no data")
    table = table.drop(columns=column).assign(subject=table.index)
    return _in_order(table.iloc[rows], len(rows), codes)


def _in_order(table: pd.DataFrame, count: int, codes: Codes) -> pd.DataFrame:
    """A table whose rows are the matrices'. Numbers become floats, and the rest text.

    Rows that name one subject and agree in everything share an index, and `attrs["subjects"]`
    numbers the subject of each index: one subject may be seen at several ages.
    """
    if len(table) != count or table.empty:
        raise InputError(
            f"covariates needs a column or more, and a row for each of the {count:,} matrices; "
            f"it has {table.shape[1]:,} and {len(table):,}"
        )
    table = table.reset_index(drop=True).infer_objects()
    counted = list(table.get(_POSITION, [])) == list(range(1, count + 1))
    names = [name for name in table if _SUBJECT.fullmatch(name) or (counted and name == _POSITION)]
    if len(names) == table.shape[1]:
        raise InputError(f"there are no covariates beside the subjects' names in {names[0]}")
    owners, subjects = (
        table.astype(str).groupby(keys, dropna=False).ngroup() if names else table.index.to_series()
        for keys in (list(table), names)
    )
    table = pd.DataFrame({name: _typed(name, table[name]) for name in table if name not in names})
    if numeric := [name for name in table if table[name].dtype == float]:
        numbers = table[numeric].set_axis(range(1, count + 1))
        table[numeric] = answers_without_codes(numbers, codes).to_numpy()
    table.index = pd.Index(owners)
    table.attrs["subjects"] = subjects.groupby(owners).first().tolist()
    missing = table.isna().sum()
    notify_about(
        "missing covariates count as the average",
        [f"{name} ({count:,} subjects)" for name, count in missing[missing > 0].items()],
    )
    return table


def _subject_column(table: pd.DataFrame) -> str:
    names = [name for name in table if _SUBJECT.fullmatch(name)] or [table.columns[0]]
    if len({tuple(table[name].map(_key)) for name in names}) > 1:
        raise InputError(
            f"its columns {' and '.join(names)} name the subjects differently; "
            "keep the one that names them as the data do"
        )
    return str(names[0])


def _row(name: str, places: dict[str, int]) -> int:
    """That of the name or of a folder in it, or -1. A part marked sub- speaks for all."""
    parts = name.split("/")
    if len(parts) > 1 and _key(name) in places:
        return places[_key(name)]
    parts = [part for part in parts if bids_subject(part)] or parts
    found = {next((key for key in _keys(part) if key in places), None) for part in parts}
    keys = sorted(key for key in found if key is not None)
    if len(keys) > 1:
        raise InputError(
            f"{name} could be subject {' or '.join(keys)}; "
            "begin the name of each subject's file or folder with sub-"
        )
    return places[keys[0]] if keys else -1


def _keys(part: str) -> list[str]:
    """The part, and then without what follows an underscore, as _bold does; or its sub-01."""
    pieces = part.split("_")
    starts = ["_".join(pieces[:n]) for n in range(len(pieces), 0, -1)]
    return [_key(name) for name in (*starts, bids_subject(part)) if name]


def _key(name: Any) -> str:
    """One spelling for sub-01, 01 and 1."""
    text = f"{name:.0f}" if isinstance(name, float) else str(name)
    return re.sub(r"^(sub-)?0*(?=.)", "", text.strip().lower())


def _typed(name: Any, column: pd.Series) -> pd.Series:
    if column.dtype.kind in "iuf":
        numbers = column.astype(float)
        if np.isinf(numbers).any():
            raise InputError(f"the covariate {name} has an infinite value")
        return numbers
    words = column.astype(object).map(str, na_action="ignore").astype(object)
    # BIDS caps ages at 89+, for privacy.
    values = pd.to_numeric(words.replace("89+", "89"), errors="coerce")
    numeric = values.notna()
    if column.dtype != "category" and (words == "89+").any() and numeric.sum() == words.count():
        notify(f"took 89+ as 89 in {name}")
        return values.astype(float)
    if column.dtype != "category" and 0.8 * words.count() < numeric.sum() < words.count():
        raise InputError(
            f"the covariate {name} holds numbers, but also {words[~numeric].dropna().iloc[0]!r}; "
            "leave a missing value blank, or write n/a"
        )
    return words
