"""Targets in words, for a generator that is displayed."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from corrgan.matrix.entries import Array
from corrgan.matrix.labels import name_some
from corrgan.solvers.targets import Targets

MOST_PAIRS = 3


def in_words(targets: Targets) -> Iterator[str]:
    for name, value in (("mean", targets.mean), ("std", targets.std)):
        if value is not None:
            yield f"{name} {value:.6g}"
    if targets.entries is not None:
        yield _pairs("r", targets.entries, targets.labels or range(targets.dim), offset=1)
    if targets.groups and targets.blocks is not None:
        yield _pairs("block mean", targets.blocks, targets.groups.names, offset=0)
    if targets.strengths is not None:
        yield f"strengths from {targets.strengths.min():.6g} to {targets.strengths.max():.6g}"


def _pairs(what: str, table: Array, names: Sequence[Any], offset: int) -> str:
    pairs = np.argwhere(np.triu(~np.isnan(table), offset))
    shown = [f"{what}({names[i]}, {names[j]}) = {table[i, j]:.6g}" for i, j in pairs]
    return name_some(shown, MOST_PAIRS) or f"no {what}"
