"""A caller's stacks or tables, as the training and held-out data of a comparison."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from corrgan.arguments import whole_number
from corrgan.data.population import Population
from corrgan.data.split import Split, span_of
from corrgan.data.subjects import bids_subject
from corrgan.data.tables import owner_of, table_split, tables_in
from corrgan.errors import InputError, about
from corrgan.evaluation.entrants import first_estimator
from corrgan.evaluation.overlap import (
    note_shared_subjects,
    require_new_dates,
    require_new_matrices,
    require_new_rows,
)
from corrgan.generators import Generator
from corrgan.matrix.entries import Array
from corrgan.matrix.inputs import matrix_names, valid_stack
from corrgan.matrix.labels import aligned, variable_names

MAX_REPORT_DIM = 1_000


def split_of(
    data: Any, held_out: Any, labelled: bool, window: int | None, candidates: Iterable[Any]
) -> Split:
    """Tables are cut as the trained candidates' data were. The commands bring a ready `Split`."""
    if isinstance(data, Split):
        split = data
    elif tables := tables_in(data):
        _require_reportable(np.shape(tables[0])[1])  # before the work of cutting them
        models = [each for each in candidates if isinstance(each, Generator)]
        cut = _learned_window(models, tables) if window is None else window
        split = _of_tables(tables, held_out, labelled, cut, first_estimator(models))
    elif window is None:
        split = _of_stacks(data, held_out, labelled)
    else:
        raise InputError("window cuts a table into matrices, and these are matrices already")
    _require_reportable(split.training.dim)
    return split


def _learned_window(models: list[Generator], tables: list[Any]) -> int | str | None:
    """A model of whole recordings has their median length, which half of them fall short of."""
    windows = (getattr(each, "window", None) for each in models)
    window = next((each for each in windows if isinstance(each, int)), None)
    lengths = list(map(len, tables))
    is_whole = window and len(tables) > 1 and min(lengths) < window > np.median(lengths) / 2
    return "whole" if is_whole else window


def _of_stacks(data: Any, held_out: Any, labelled: bool) -> Split:
    stack, labels = valid_stack(data)
    names = variable_names(labels, stack.shape[-1]) if labelled else None
    description = {"fingerprint": None, "training": _whole(stack, 0), "held_out": None}
    if held_out is None:
        return Split(Population.from_matrices(stack, names), None, description)
    unseen = aligned(*valid_stack(held_out), labels)
    if unseen.shape[-1] != stack.shape[-1]:
        raise InputError(f"held_out has {unseen.shape[-1]} variables, and data {stack.shape[-1]}")
    require_new_matrices(stack, unseen)
    note_shared_subjects(
        *(map(bids_subject, matrix_names(side) or ()) for side in (data, held_out))
    )
    training, scored = (Population.from_matrices(part, names) for part in (stack, unseen))
    return Split(training, scored, description | {"held_out": _whole(unseen, len(stack))})


def _of_tables(
    data: list[Any], held_out: Any, labelled: bool, window: int | str | None, estimator: str | None
) -> Split:
    split = table_split(data, labelled=labelled, window=window, estimator=estimator)
    if held_out is None:
        return split
    if not (tables := tables_in(held_out)):
        raise InputError("the data are series, so held_out must be series too")
    real, description = split.training, split.description
    if real.labels and all(set(real.labels) <= set(getattr(t, "columns", ())) for t in tables):
        tables = [table[real.labels] for table in tables]
    window = "whole" if real.is_whole else real.window
    alike = {"window": window, "estimator": description["estimator"], "fill": False}
    alike["dim"] = None if labelled else real.dim
    with about("held_out", notices=True):
        unseen = table_split(tables, labelled=labelled, **alike)
        if (unseen.training.dim, unseen.training.labels) != (real.dim, real.labels):
            raise InputError("its usable variables differ from the data's; give both the same")
    seen, extent = description["training"], unseen.description["training"]
    if seen["unit"] == extent["unit"] == "date" and {*data[0]} & {*tables[0]}:
        require_new_dates(seen, extent)  # other assets may well share their dates
    require_new_rows(data, tables)
    note_shared_subjects(map(owner_of, data), map(owner_of, tables))
    if seen["unit"] == "subject" and extent["unit"] == "time":  # one more subject
        extent = span_of("subject", 0, 1)
    if extent["unit"] != "date":  # positions go on from the training data's
        before = seen["count"]
        extent = extent | {"start": extent["start"] + before, "end": extent["end"] + before}
    return Split(real, unseen.training, description | {"held_out": extent})


def _require_reportable(dim: int) -> None:
    whole_number("the number of variables in a report", dim, 2, MAX_REPORT_DIM)


def _whole(stack: Array, before: int) -> dict[str, Any]:
    return {"unit": "matrix", "start": before + 1, "end": before + len(stack)}
