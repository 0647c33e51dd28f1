"""Refusing held-out data that the training data have too."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from corrgan.errors import InputError, notify_about
from corrgan.matrix.entries import Array, off_diagonal

TELLING = 10  # different entries in a matrix, which chance does not repeat
# Rows of spike counts, or of a value that fills gaps, agree by chance. So this many may be shared
# for each row that one side repeats by itself, and a few more.
PER_REPEAT, BY_LUCK = 10, 5


def require_new_dates(seen: dict[str, Any], unseen: dict[str, Any]) -> None:
    start, end = max(seen["start"], unseen["start"]), min(seen["end"], unseen["end"])
    if start <= end:
        raise InputError(
            f"held_out is not held out: the data have its dates from {start} to {end} too; "
            "give it later or earlier ones"
        )


def note_shared_subjects(seen: Iterable[str], unseen: Iterable[str]) -> None:
    """No fault, since a second session may be just what is to be predicted."""
    notify_about(
        "the scores say less of new subjects, as held_out has other runs of the data's",
        sorted({*seen} & {*unseen} - {""}),
    )


def require_new_matrices(seen: Array, unseen: Array) -> None:
    _require_new("matrices", [off_diagonal(seen)], [off_diagonal(unseen)], TELLING)


def require_new_rows(seen: list[Any], unseen: list[Any]) -> None:
    """Columns are matched by name or, if the tables have none in common, by position."""
    sides = [[pd.DataFrame(table) for table in tables] for tables in (seen, unseen)]
    if len(common := sides[0][0].columns.intersection(sides[1][0].columns)):
        sides = [[frame.reindex(columns=common) for frame in frames] for frames in sides]
    ours, theirs = ([frame.to_numpy(float, na_value=0.0) for frame in side] for side in sides)
    _require_new("rows", ours, theirs)


def _require_new(
    what: str, seen: list[Array], unseen: list[Array], telling: float = np.inf
) -> None:
    """One shared row is too many if it has `telling` different values."""
    ours, theirs = _counted(seen), _counted(unseen)
    shared = ours.keys() & theirs.keys()
    repeats = sum(count > 1 for side in (ours, theirs) for count in side.values())
    repeats = min(repeats, _half_repeats(ours.keys() | theirs.keys()))
    is_telling = (len(np.unique(np.frombuffer(row, np.float32))) >= telling for row in shared)
    if len(shared) > PER_REPEAT * repeats + BY_LUCK or any(is_telling):
        raise InputError(
            f"held_out is not held out: the data have {sum(theirs[row] for row in shared):,} of "
            f"its {theirs.total():,} {what} too; leave those out of one or the other"
        )


def _half_repeats(rows: set[bytes]) -> int:
    """Chance makes different rows agree in one half, too. Copying and filling do not."""
    firsts = {row[: len(row) // 8 * 4] for row in rows}
    seconds = {row[len(row) // 8 * 4 :] for row in rows}
    return len(rows) - min(len(firsts), len(seconds))


def _counted(tables: list[Array]) -> Counter[bytes]:
    """In single precision, so that a copy which was saved that way is found too."""
    with np.errstate(over="ignore"):
        return Counter(row.tobytes() for table in tables for row in table.astype(np.float32))
