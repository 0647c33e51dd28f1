"""A caller's stacks or tables, as the training and held-out data of a comparison."""

from typing import Any

from corrgan.datasets.population import Population
from corrgan.datasets.split import Split
from corrgan.datasets.tables import table_split, tables_in
from corrgan.errors import InputError, about
from corrgan.matrix.entries import Array
from corrgan.matrix.inputs import valid_stack
from corrgan.matrix.labels import aligned, variable_names


def split_of_stacks(data: Any, held_out: Any, labelled: bool) -> Split:
    stack, labels = valid_stack(data)
    names = variable_names(labels, stack.shape[-1]) if labelled else None
    description = {"fingerprint": None, "training": _whole(stack, 0), "held_out": None}
    if held_out is None:
        return Split(Population.from_matrices(stack, names), None, description)
    unseen = aligned(*valid_stack(held_out), labels)
    if unseen.shape[-1] != stack.shape[-1]:
        raise InputError(f"held_out has {unseen.shape[-1]} variables, and data {stack.shape[-1]}")
    training, scored = (Population.from_matrices(part, names) for part in (stack, unseen))
    return Split(training, scored, description | {"held_out": _whole(unseen, len(stack))})


def split_of_tables(
    data: Any, held_out: Any, labelled: bool, window: int | None, estimator: str | None
) -> Split:
    split = table_split(tables_in(data), labelled=labelled, window=window, estimator=estimator)
    if held_out is None:
        return split
    if not (tables := tables_in(held_out)):
        raise InputError("the data are series, so held_out must be series too")
    real, description = split.training, split.description
    if real.labels and all(set(real.labels) <= set(getattr(t, "columns", ())) for t in tables):
        tables = [table[real.labels] for table in tables]
    alike = {"window": real.window, "estimator": description["estimator"], "fill": False}
    with about("held_out", notices=True):
        unseen = table_split(tables, labelled=labelled, **alike)
        if (unseen.training.dim, unseen.training.labels) != (real.dim, real.labels):
            raise InputError("its usable variables differ from the data's; give both the same")
    seen, extent = description["training"], unseen.description["training"]
    if seen["unit"] == extent["unit"] == "date" and {*tables_in(data)[0]} & {*tables[0]}:
        _require_apart(seen, extent)  # other assets may well share their dates
    if extent["unit"] != "date":  # positions go on from the training data's
        before = seen["count"]
        extent = extent | {"start": extent["start"] + before, "end": extent["end"] + before}
    return Split(real, unseen.training, description | {"held_out": extent})


def _require_apart(seen: dict[str, Any], unseen: dict[str, Any]) -> None:
    start, end = max(seen["start"], unseen["start"]), min(seen["end"], unseen["end"])
    if start <= end:
        raise InputError(
            f"held_out is not held out: the data have its dates from {start} to {end} too; "
            "give it later or earlier ones"
        )


def _whole(stack: Array, before: int) -> dict[str, Any]:
    return {"unit": "matrix", "start": before + 1, "end": before + len(stack)}
