"""The rows of a comparison: the user's stacks and generators, and the fitted classical ones."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from corrgan.data.population import Population
from corrgan.errors import InputError, notify
from corrgan.evaluation.bootstrap import Observed
from corrgan.evaluation.evidence import Evidence
from corrgan.evaluation.features import are_valid
from corrgan.evaluation.seen import basis, least_held_out
from corrgan.generators import Generator
from corrgan.generators.fitting import fit_for_draws
from corrgan.matrix.entries import Array, midpoints
from corrgan.matrix.faults import (
    LARGEST_REPAIRABLE_ENTRY,
    entry_errors,
    lowest_eigenvalues,
    symmetric_part,
)
from corrgan.matrix.inputs import as_stack
from corrgan.matrix.labels import Labels, aligned, variable_names
from corrgan.matrix.threads import map_on_threads

# Up to here a first call's imports would swamp the time per matrix; beyond it, one costs too much.
WARMED_DIM = 200
MOST_REGIMES, FEWEST_PER_REGIME = 8, 12


@dataclass(frozen=True)
class Entrant:
    """`known` holds scores that the sample alone cannot give."""

    sample: Observed
    source: str
    basis: str
    known: dict[str, float] = field(default_factory=dict)
    kind: str = ""


class Seeds(tuple[Any, ...]):
    """Candidates that differ only in their seed, and so share a row."""


def given(candidate: Any, data: Evidence, size: int, rng: np.random.Generator) -> Entrant:
    real = data.split.training
    if isinstance(candidate, Generator):
        _require_dim(candidate.dim, real.dim)
        _require_estimator(first_estimator([candidate]), data.split.description.get("estimator"))
        _note_window(getattr(candidate, "window", None), real.window)
        stack, known = _timed([(candidate, size)], rng)
        labels = candidate.labels
    else:
        (stack, labels), known = as_stack(candidate), {}
        _require_dim(stack.shape[-1], real.dim)
    stack = in_order_of(real, stack, labels)
    scorable = entry_errors(stack) <= LARGEST_REPAIRABLE_ENTRY
    if not scorable.any():
        raise InputError("every matrix has missing or huge entries; `corrgan check` says where")
    if not scorable.all():
        notify(f"{(~scorable).sum():,} matrices with missing or huge entries count only as invalid")
    stack = stack[scorable]
    known["valid"] = are_valid(stack, lowest_eigenvalues(stack)).sum() / len(scorable)
    stack = symmetric_part(stack)
    # A stack may be rolling windows, like the data. A generator's draws are independent.
    sample = (Observed if isinstance(candidate, Generator) else Observed.of_stack)(stack)
    lineage = getattr(candidate, "lineage", [None])
    seen = least_held_out(basis(trained, data.split.description) for trained in lineage)
    kind = getattr(candidate, "kind", "") if hasattr(candidate, "lineage") else ""
    return Entrant(sample.at_most(size, rng), "given", seen, known, kind)


def in_order_of(real: Population, stack: Array, labels: Labels) -> Array:
    """Mere numbers on one side say nothing about names on the other, so positions decide."""
    numbers = variable_names(None, real.dim)
    if numbers not in (labels, real.labels) or set(labels or ()) == set(real.labels or ()):
        return aligned(stack, labels, real.labels)
    return stack


def fitted(family: str, data: Evidence, size: int, rng: np.random.Generator) -> Entrant:
    stack, known = _timed(by_regime(family, data.training.matrices, size, MOST_REGIMES), rng)
    return Entrant(Observed(stack), "baseline", data.basis, known)


def by_regime(family: str, training: Array, size: int, most: int) -> list[tuple[Generator, int]]:
    """The family fitted to each regime, from low mean entries to high, and its share of `size`.

    One fit to all the data would make every matrix alike, and a straw man of the family.
    """
    by_level = np.argsort(training.mean(axis=(1, 2)))
    # Evenly spaced levels stand for the whole far better than a random few would.
    chosen = by_level[(midpoints(min(size, len(training))) * len(training)).astype(int)]
    count = int(np.clip(len(chosen) // FEWEST_PER_REGIME, 1, most))
    stacks = [training[regime] for regime in np.array_split(chosen, count)]
    shares = [len(part) for part in np.array_split(np.arange(size), count)]
    generators = map_on_threads(partial(fit_for_draws, family), stacks, shares)
    return list(zip(generators, shares, strict=True))


def resampled(data: Evidence, size: int, rng: np.random.Generator) -> Entrant:
    chosen = rng.integers(len(data.training), size=size)
    return Entrant(data.training.part(chosen), "real", data.basis)


def first_estimator(candidates: Iterable[Any]) -> str | None:
    """That of the matrices which the first model trained on series learned."""
    learned = (getattr(each, "split", {}) for each in candidates if isinstance(each, Generator))
    return next((split["estimator"] for split in learned if "estimator" in split), None)


def _require_estimator(learned: str | None, real: str | None) -> None:
    if learned and real and learned != real:
        raise InputError(
            f"it learned {learned} matrices, and the real ones are {real}; "
            f"compare it with real matrices of data.estimator={learned}"
        )


def _note_window(own: float | None, real: int | None) -> None:
    if own and real and own != real:
        notify(
            f"its matrices have a window of {own:,} and the real ones {real:,}, so their noise "
            f"differs; for a fair score, load or fit it with window={real}"
        )


def _require_dim(dim: int, real: int) -> None:
    if dim != real:
        raise InputError(f"it has {dim:,} variables and the real data {real:,}; make them agree")


def _timed(
    orders: list[tuple[Generator, int]], rng: np.random.Generator
) -> tuple[Array, dict[str, float]]:
    if orders[0][0].dim <= WARMED_DIM:
        orders[0][0].sample(rng=0)
    start = time.perf_counter()
    parts = [generator.sample(size, rng=rng) for generator, size in orders]
    seconds = time.perf_counter() - start
    return np.concatenate(parts), {"milliseconds": 1000 * seconds / sum(map(len, parts))}
