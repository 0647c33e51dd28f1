"""The nearest correlation matrix."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrgan.arguments import finite_number
from corrgan.errors import ConvergenceError, InfeasibleError, InputError, name_some, notify
from corrgan.matrix.bounds import Bounds, read_bounds
from corrgan.matrix.conversion import from_triangle
from corrgan.matrix.entries import Array, gram, tidy
from corrgan.matrix.faults import (
    SINGLE_PRECISION_TOLERANCE,
    TOLERANCE,
    entry_errors,
    entry_faults,
    lowest_eigenvalues,
)
from corrgan.matrix.inputs import Matrices, as_stack
from corrgan.matrix.labels import Labels, aligned, variable_names
from corrgan.matrix.newton import Diagonal, Pattern, holds_singular_block, nearest_factors
from corrgan.matrix.pairs import pair_table
from corrgan.matrix.splitting import nearest_within
from corrgan.matrix.threads import by_batches

MAX_REPAIR_DIM, MAX_WEIGHTED_DIM = 10_000, 2_000
CHOLESKY_FLOOR = 1e-8


def nearest(
    matrix: Any,
    *,
    min_eigenvalue: float | None = None,
    fixed: Any = None,
    weights: Any = None,
    bounds: Any = None,
    triangle: str | None = None,
) -> Any:
    """The correlation matrix nearest to `matrix` in the Frobenius norm; for a stack, to each.

    Args:
        min_eigenvalue: A floor on the eigenvalues. By default it is 1e-8, so that Cholesky
            succeeds, or 0 where held entries or bounds allow only singular matrices.
        fixed: A boolean `(dim, dim)` mask of entries to hold; either of a mirrored pair holds both.
        weights: What each entry's squared change costs: a matrix, or a mapping from pairs. Those
            left out, or NaN, weigh 1.
        bounds: `(low, high)`, each a number, a matrix with NaN for no bound, a mapping or None.
        triangle: Where the two sides of the diagonal mostly differ: "lower" or "upper" for the one
            that is meant, or "both" to average them.

    >>> nearest([[1, 1, 0], [1, 1, 1], [0, 1, 1]])[0].round(4)
    array([1.    , 0.7607, 0.1573])
    """
    given = Matrices.of(matrix)
    given = replace(given, stack=from_triangle(given.stack, triangle))
    stack, labels = given.stack, given.labels
    dim, plain = stack.shape[-1], weights is None and bounds is None
    if dim > (limit := MAX_REPAIR_DIM if plain else MAX_WEIGHTED_DIM):
        kind = "a repair" if plain else "a repair with weights or bounds"
        raise InputError(f"{dim:,} variables are past the limit of {limit:,} for {kind}")
    floors = [CHOLESKY_FLOOR, 0.0]
    if min_eigenvalue is not None:
        floors = [finite_number("min_eigenvalue", min_eigenvalue, 0, 1)]
    if floors[0] == 1:
        raise InputError("min_eigenvalue must be below 1, which only the identity matrix reaches")
    names = variable_names(labels, dim)
    _refuse_other_kinds(given, names)
    held = _held_entries(fixed, dim, labels)
    if held.any() and len(floors) > 1 and all(holds_singular_block(held, one) for one in stack):
        floors = floors[1:]  # the solver would take long to find that out
    repair = partial(_repair, held=held)
    if not plain:
        costs, limits = _weights(weights, dim, labels), _bounds(bounds, dim, labels)
        _require_within(stack, held, limits, names)
        repair = partial(_repair_within, held=held, weights=costs, bounds=limits)
    try:
        return given.like(by_batches(partial(_at_first_floor, repair, floors), stack))
    except (InfeasibleError, ConvergenceError) as error:
        ways_out = ["widen the bounds"] * (bounds is not None)
        ways_out += ["make the weights more alike"] * (weights is not None and bounds is None)
        if held.any():
            among = name_some([names[index] for index in np.flatnonzero(held.any(axis=0))])
            ways_out.append(f"hold fewer entries among variables {among}")
        if not ways_out:
            raise
        at_floor = f" at an eigenvalue floor of {floors[-1]:g}" if floors[-1] else ""
        ways_out += ["lower the floor"] * bool(at_floor)
        raise type(error)(f"{error}{at_floor}; {', or '.join(ways_out)}") from None


def _at_first_floor(repair: Callable[..., Array], floors: list[float], stack: Array) -> Array:
    try:
        return repair(stack, floors[0])
    except (InfeasibleError, ConvergenceError):
        if len(floors) == 1:
            raise
    if len(stack) == 1:
        return repair(stack, floors[1])
    return np.concatenate([_at_first_floor(repair, floors, one[None]) for one in stack])


def _require_within(
    stack: Array, held: NDArray[np.bool_], bounds: Bounds, names: list[str]
) -> None:
    entries = (stack + stack.mT) / 2
    if len(outside := np.argwhere(held & (entries != entries.clip(*bounds)))):
        position, row, column = outside[0]
        raise InfeasibleError(
            f"a held entry lies outside its bounds: r({names[row]}, {names[column]}) = "
            f"{entries[position, row, column]:g}; widen them, or do not hold it"
        )


def _repair_within(
    stack: Array, floor: float, held: NDArray[np.bool_], weights: Array, bounds: Bounds
) -> Array:
    results = (stack + stack.mT) / 2
    for target in results:
        limits = Bounds(*(np.where(held, target, side) for side in bounds))
        target[...] = nearest_within(target, weights, limits, floor)
    return results


def _repair(stack: Array, floor: float, held: NDArray[np.bool_]) -> Array:
    identity = np.eye(stack.shape[-1])
    symmetric = np.where(identity, 1.0, (stack + stack.mT) / 2)
    # The matrices above a floor are the correlation matrices, shrunk towards the identity.
    targets = np.where(identity, 1.0, symmetric / (1 - floor))
    invalid = lowest_eigenvalues(targets, slack=0.0) < 0
    if invalid.any():
        solved = (1 - floor) * _solve(targets[invalid], held)
        symmetric[invalid] = np.where(held, symmetric[invalid], solved)
    return tidy(symmetric)


def _solve(targets: Array, held: NDArray[np.bool_]) -> Array:
    if not held.any():
        return gram(nearest_factors(targets, Diagonal()))
    mask = held | np.eye(len(held), dtype=bool)
    return np.concatenate([gram(nearest_factors(one[None], Pattern(mask, one))) for one in targets])


def _refuse_other_kinds(given: Matrices, names: list[str]) -> None:
    stack = given.stack
    suspects = np.flatnonzero(~(entry_errors(stack) <= TOLERANCE))
    for position in suspects:
        for fault in entry_faults(stack[position], names):
            if not fault.repairable:
                subject = given.name(int(position))
                raise InputError(f"{subject} cannot be repaired: {fault.cause}; {fault.way_out}")
    asymmetry = (stack[suspects] - stack[suspects].mT).max(initial=0)
    if asymmetry > SINGLE_PRECISION_TOLERANCE:
        notify(f"entries differ from their mirror by up to {asymmetry:.3g}; pairs were averaged")


def _held_entries(fixed: Any, dim: int, labels: Labels) -> NDArray[np.bool_]:
    if fixed is None:
        return np.zeros((dim, dim), dtype=bool)
    expected = InputError(f"fixed must be a ({dim}, {dim}) mask of True and False")
    try:
        mask, mask_labels = as_stack(fixed)
    except InputError:
        raise expected from None
    if mask.shape != (1, dim, dim) or not np.isin(mask, (0, 1)).all():
        raise expected
    marked = aligned(mask, mask_labels, labels)[0] == 1
    return (marked | marked.T) & ~np.eye(dim, dtype=bool)


def _weights(given: Any, dim: int, labels: Labels) -> Array:
    if given is None:
        return np.ones((dim, dim))
    weights = pair_table("weights", given, dim, labels)
    if len(wrong := np.argwhere((weights < 0) | np.isinf(weights))):
        names, (row, column) = variable_names(labels, dim), wrong[0]
        raise InputError(
            f"weights must be finite and not negative, but ({names[row]}, {names[column]}) has "
            f"{weights[row, column]:g}; `fixed`, or --hold, keeps an entry exactly"
        )
    return np.nan_to_num(weights, nan=1.0)


def _bounds(given: Any, dim: int, labels: Labels) -> Bounds:
    if given is not None and not (isinstance(given, tuple | list) and len(given) == 2):
        raise InputError("bounds must be a pair, (low, high)")
    low, high = given or (None, None)
    return read_bounds(low, high, dim, labels)
