"""A caller's stacks or tables, as the training data of a comparison and those truly held out."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from corrgan.arguments import whole_number
from corrgan.data.covariates import covariates_for
from corrgan.data.given import Tables, as_split, settled
from corrgan.data.population import Population
from corrgan.data.rolling import without_shared_rows
from corrgan.data.split import Split, span_of
from corrgan.data.subjects import bids_subject
from corrgan.errors import InputError, about, notify_about
from corrgan.evaluation.entrants import first_estimator
from corrgan.evaluation.study import Study
from corrgan.generators import Generator
from corrgan.io.options import code_values
from corrgan.matrix.entries import Array, off_diagonal
from corrgan.matrix.inputs import Matrices
from corrgan.matrix.labels import aligned, variable_names

MAX_REPORT_DIM = 1_000
TELLING = 10  # different entries in a matrix, which chance does not repeat
# Rows of spike counts, or of a value that fills gaps, agree by chance. So this many may be shared
# for each row that one side repeats by itself, and a few more.
PER_REPEAT, BY_LUCK = 10, 5


def split_of(
    data: Any,
    held_out: Any,
    labelled: bool,
    window: int | None,
    candidates: Iterable[Any],
    missing_codes: Any = None,
    covariates: tuple[Any, Any] = (None, None),
) -> Split:
    """Tables are cut as the trained candidates' data were. The commands bring a ready `Split`."""
    is_given = [each is not None for each in covariates]
    if any(is_given) and not (all(is_given) and held_out is not None and labelled):
        raise InputError(
            "covariates are scored on held-out subjects, so they need held_out, "
            "held_out_covariates and labelled variables"
        )
    if isinstance(data, Split):
        if held_out is not None:
            raise InputError("the data are split already; leave held_out unset")
        _require_reportable(data.training.dim)
        return data
    seen, unseen = settled(data), None if held_out is None else settled(held_out)
    if isinstance(seen, Matrices) and not isinstance(unseen, Tables):
        if window is not None or (missing_codes is not None and not any(is_given)):
            raise InputError("window and missing_codes are for tables; these are matrices already")
        _require_reportable(seen.stack.shape[-1])
        split = _of_stacks(seen, unseen, labelled)
        if not (unseen and any(is_given)):
            return split
        table, later = (
            covariates_for(given, len(side.stack), side.names, code_values(missing_codes))
            for given, side in zip(covariates, (seen, unseen), strict=True)
        )
        stack = aligned(unseen.stack, unseen.labels, seen.labels)
        return Study.of(split.with_covariates(table), later, stack)
    if isinstance(seen, Matrices) or isinstance(unseen, Matrices):
        form = "matrices" if isinstance(seen, Matrices) else "series"
        raise InputError(f"the data are {form}, so held_out must be {form} too")
    _require_reportable(seen.frames[0].shape[1])  # before the work of cutting them
    models = [each for each in candidates if isinstance(each, Generator)]
    cut = _learned_window(models, seen.frames) if window is None else window
    cutting = {"window": cut, "estimator": first_estimator(models), "missing_codes": missing_codes}
    return _of_tables(seen, unseen, labelled, cutting, covariates)


def _learned_window(models: list[Generator], tables: list[Any]) -> int | str | None:
    """A model of whole recordings has their median length, which half of them fall short of."""
    windows = (getattr(each, "window", None) for each in models)
    window = next((each for each in windows if isinstance(each, int)), None)
    lengths = list(map(len, tables))
    is_whole = window and len(tables) > 1 and min(lengths) < window > np.median(lengths) / 2
    return "whole" if is_whole else window


def _of_stacks(data: Matrices, held_out: Matrices | None, labelled: bool) -> Split:
    stack, labels = data.stack, data.labels
    names = variable_names(labels, stack.shape[-1]) if labelled else None
    description = {"fingerprint": None, "training": _whole(stack, 0), "held_out": None}
    if held_out is None:
        return Split(Population.from_matrices(stack, names), None, description)
    unseen = aligned(held_out.stack, held_out.labels, labels)
    if unseen.shape[-1] != stack.shape[-1]:
        raise InputError(f"held_out has {unseen.shape[-1]} variables, and data {stack.shape[-1]}")
    _require_new("matrices", [off_diagonal(stack)], [off_diagonal(unseen)], TELLING)
    unseen = without_shared_rows(stack, unseen)
    _note_shared_subjects(*(map(bids_subject, side.names or ()) for side in (data, held_out)))
    training, scored = (Population.from_matrices(part, names) for part in (stack, unseen))
    return Split(training, scored, description | {"held_out": _whole(unseen, len(stack))})


def _of_tables(
    data: Tables,
    held_out: Tables | None,
    labelled: bool,
    cutting: dict[str, Any],
    covariates: tuple[Any, Any],
) -> Split:
    split = as_split(data, labelled=labelled, covariates=covariates[0], **cutting)
    if held_out is None:
        return split
    real, description = split.training, split.description
    if real.labels and all(set(real.labels) <= set(frame) for frame in held_out.frames):
        parts = [replace(part, frame=part.frame[real.labels]) for part in held_out.recordings]
        held_out = held_out._replace(recordings=parts)
    window = "whole" if real.is_whole else real.window
    alike: dict[str, Any] = {"window": window, "estimator": description["estimator"]}
    alike |= {"fill": False} if labelled else {"dim": real.dim}
    with about("held_out", notices=True):
        unseen = as_split(held_out, labelled=labelled, covariates=covariates[1], **cutting | alike)
        if (unseen.training.dim, unseen.training.labels) != (real.dim, real.labels):
            raise InputError("its usable variables differ from the data's; give both the same")
    seen, extent = description["training"], unseen.description["training"]
    if seen["unit"] == extent["unit"] == "date" and {*data.frames[0]} & {*held_out.frames[0]}:
        _require_new_dates(seen, extent)  # other assets may well share their dates
    require_new_rows(data.frames, held_out.frames)
    _note_shared_subjects(
        *([part.subject for part in side.recordings] for side in (data, held_out))
    )
    if seen["unit"] == "subject" and extent["unit"] == "time":  # one more subject
        extent = span_of("subject", 0, 1)
    if extent["unit"] != "date":  # positions go on from the training data's
        before = seen["count"]
        extent = extent | {"start": extent["start"] + before, "end": extent["end"] + before}
    split = replace(split, held_out=unseen.training, description=description | {"held_out": extent})
    return split if unseen.covariates is None else Study.of(split, unseen.covariates)


def _require_reportable(dim: int) -> None:
    whole_number("the number of variables in a report", dim, 2, MAX_REPORT_DIM)


def _whole(stack: Array, before: int) -> dict[str, Any]:
    return {"unit": "matrix", "start": before + 1, "end": before + len(stack)}


def _require_new_dates(seen: dict[str, Any], unseen: dict[str, Any]) -> None:
    start, end = max(seen["start"], unseen["start"]), min(seen["end"], unseen["end"])
    if start <= end:
        raise InputError(
            f"held_out is not held out: the data have its dates from {start} to {end} too; "
            "give it later or earlier ones"
        )


def _note_shared_subjects(seen: Iterable[str], unseen: Iterable[str]) -> None:
    """No fault, since a second session may be just what is to be predicted."""
    notify_about(
        "the scores say less of new subjects, as held_out has other runs of the data's",
        sorted({*seen} & {*unseen} - {""}),
    )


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
