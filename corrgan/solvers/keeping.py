"""Keeping what a generator holds in every draw, beside the targets that it is given."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import Any

from corrgan.errors import InputError
from corrgan.matrix.definite import clears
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
ROOMY = 1e-3  # a least eigenvalue

Draw = Callable[[], Array]


def with_own(asked: Targets, own: Targets | None, trial: Draw) -> tuple[Targets, list[str]]:
    """`asked` with as much of `own` as the `trial` draw can meet too, and the names of the rest.

    If it cannot even meet `asked`, that is raised.
    """
    _require_possible(asked, trial)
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
                _require_possible(both, trial)
                return both, [KEEPABLE[kind] for kind in lost[::-1]]
    return asked, [KEEPABLE[kind] for kind in kinds]


def _require_possible(targets: Targets, trial: Draw) -> None:
    """A trial costs as much as a draw, and is needless where some matrix plainly meets them."""
    if targets.has_spread or targets.bounds or not clears(targets.flattest, ROOMY):
        onto(targets, trial().copy(), ROUGH)


def _without(targets: Targets, kinds: set[str]) -> Targets:
    dropped: dict[str, Any] = dict.fromkeys([*kinds, *["groups"] * ("blocks" in kinds)])
    return replace(targets, **dropped)
