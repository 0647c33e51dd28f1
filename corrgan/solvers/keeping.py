"""Keeping what a generator holds in every draw, beside the targets that it is given."""

from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import Any

from corrgan.errors import InputError
from corrgan.matrix.entries import Array
from corrgan.solvers.steering import ROUGH, onto
from corrgan.solvers.targets import Targets

KEEPABLE = {  # in the order in which they are preferred
    "entries": "fixed entries",
    "blocks": "block means",
    "strengths": "strengths",
    "mean": "mean",
    "bounds": "bounds",
    "block_stds": "block stds",
    "std": "std",
}
REPLACED_WHOLE = ("strengths", "mean", "std")


def with_own(asked: Targets, own: Targets | None, trial: Array) -> tuple[Targets, list[str]]:
    """`asked` with as much of `own` as the `trial` draw can meet too, and the names of the rest.

    If it cannot even meet `asked`, that is raised.
    """
    onto(asked, trial.copy(), ROUGH)
    if own is None:
        return asked, []
    replaced = {kind for kind in REPLACED_WHOLE if getattr(asked, kind) is not None}
    kinds = [k for k in KEEPABLE if getattr(own, k) is not None and k not in replaced]
    for count in range(len(kinds)):
        for lost in combinations(kinds[::-1], count):
            if "blocks" in lost and "block_stds" not in lost:
                continue
            with suppress(InputError):
                both = _without(own, {*lost, *replaced}).updated(asked)
                onto(both, trial.copy(), ROUGH)
                return both, [KEEPABLE[kind] for kind in lost[::-1]]
    return asked, [KEEPABLE[kind] for kind in kinds]


def _without(targets: Targets, kinds: set[str]) -> Targets:
    dropped: dict[str, Any] = dict.fromkeys([*kinds, *["groups"] * ("blocks" in kinds)])
    return replace(targets, **dropped)
