"""The matrices for training and those held out: where they are cut, and how they are described."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from corrgan.data.population import Population
from corrgan.data.rolling import without_shared_rows
from corrgan.errors import InputError, notify
from corrgan.io.dates import point_in_time, shown
from corrgan.matrix.entries import Array


@dataclass(frozen=True)
class Split:
    """`description` says which data each part holds, and names no file or subject."""

    training: Population
    held_out: Population | None
    description: dict[str, Any]
    covariates: pd.DataFrame | None = None  # a row for each block of `training`, by its number

    def with_covariates(self, table: pd.DataFrame) -> "Split":
        hashes = pd.util.hash_pandas_object(table).to_numpy() >> np.uint64(40)
        known = {"covariates": {"names": list(table), "fingerprint": fingerprint([hashes])}}
        return replace(self, description=self.description | known, covariates=table)


def stack_split(
    stack: Array,
    labels: list[str] | None,
    dim: int | None = None,
    cut: int | None = None,
    order: Any = slice(None),
) -> Split:
    """Valid matrices, put in `order` and held out from `cut` on. Anonymous without labels."""
    known = {"kind": "matrices", "fingerprint": fingerprint([stack]), "held_out": None}
    if (np.diff(positions := np.arange(len(stack))[order]) < 0).any():
        stack, known["order"] = stack[positions], fingerprint([positions.astype(float)])
    seen, held_out = stack[:cut], None
    description = known | {"training": span_of("matrix", 0, len(seen))}
    if cut is not None:
        try:
            unseen = without_shared_rows(seen, stack[cut:])
        except InputError as error:  # a model can still be trained, and scored in-sample
            notify(f"left out all {len(stack) - cut:,} held-out matrices, since {error}")
        else:
            held_out = Population.from_matrices(unseen, labels, dim)
            description["held_out"] = span_of("matrix", cut, len(stack) - cut)
    return Split(Population.from_matrices(seen, labels, dim), held_out, description)


def row_cut(frame: pd.DataFrame, holdout: Any) -> int:
    if isinstance(holdout, float) or not isinstance(frame.index, pd.DatetimeIndex):
        return share_cut(len(frame), holdout, "rows")
    cut = int(frame.index.searchsorted(point_in_time("data.holdout", holdout, frame.index)))
    if cut in (0, len(frame)):
        period = period_of(frame)
        raise InputError(f"data.holdout must lie between {period['start']} and {period['end']}")
    return cut


def share_cut(count: int, share: Any, what: str) -> int:
    if not isinstance(share, float) or not 0 < share < 1:
        raise InputError(
            f"data.holdout must be a share of the {what} between 0 and 1, not {share!r}"
        )
    cut = count - max(1, round(share * count))
    if cut < 1:
        raise InputError(f"data.holdout={share} leaves none of the {count:,} {what} to train on")
    return cut


def period_of(frame: pd.DataFrame) -> dict[str, Any]:
    dated = isinstance(frame.index, pd.DatetimeIndex)
    start, end = (shown(time) if dated else float(time) for time in frame.index[[0, -1]])
    return {"unit": "date" if dated else "time", "start": start, "end": end, "count": len(frame)}


def span_of(unit: str, before: int, count: int) -> dict[str, Any]:
    return {"unit": unit, "start": before + 1, "end": before + count, "count": count}


def fingerprint(arrays: Iterable[Array]) -> str:
    digest = hashlib.sha256()
    for values in arrays:
        # In float32, so that another machine's last bit in a logarithm changes nothing.
        digest.update(np.nan_to_num(values.clip(-1e38, 1e38).astype(np.float32)).tobytes())
    return digest.hexdigest()[:16]
