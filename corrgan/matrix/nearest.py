"""The nearest correlation matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrgan.arguments import finite_number
from corrgan.errors import ConvergenceError, InfeasibleError, InputError, notify
from corrgan.matrix.blocks import by_blocks
from corrgan.matrix.constraints import Diagonal, Pattern
from corrgan.matrix.entries import Array, gram, tidy
from corrgan.matrix.faults import (
    SINGLE_PRECISION_TOLERANCE,
    TOLERANCE,
    entry_errors,
    entry_faults,
    lowest_eigenvalues,
)
from corrgan.matrix.inputs import as_stack, like
from corrgan.matrix.labels import Labels, aligned, name_some, variable_names
from corrgan.matrix.newton import nearest_factors

MAX_REPAIR_DIM = 10_000


def nearest(matrix: Any, *, min_eigenvalue: float = 0.0, fixed: Any = None) -> Any:
    """The correlation matrix nearest to `matrix` in the Frobenius norm; for a stack, to each.

    No eigenvalue of the result is below `min_eigenvalue`. `fixed` is a boolean `(dim, dim)` mask
    of entries to hold; marking either of a mirrored pair holds both.

    >>> nearest([[1, 1, 0], [1, 1, 1], [0, 1, 1]])[0].round(4)
    array([1.    , 0.7607, 0.1573])
    """
    stack, labels = as_stack(matrix)
    dim = stack.shape[-1]
    if dim > MAX_REPAIR_DIM:
        raise InputError(f"{dim:,} variables are past the limit of {MAX_REPAIR_DIM:,} for a repair")
    floor = finite_number("min_eigenvalue", min_eigenvalue, 0, 1)
    if floor == 1:
        raise InputError("min_eigenvalue must be below 1, which only the identity matrix reaches")
    names = variable_names(labels, dim)
    _refuse_other_kinds(stack, names)
    held = _held_entries(fixed, dim, labels)
    try:
        return like(matrix, by_blocks(lambda block: _repair(block, floor, held), stack))
    except (InfeasibleError, ConvergenceError) as error:
        if not held.any():
            raise
        among = name_some([names[index] for index in np.flatnonzero(held.any(axis=0))])
        at_floor = f" at an eigenvalue floor of {floor:g}" if floor else ""
        raise type(error)(
            f"{error}{at_floor}; hold fewer entries among variables {among}"
            + (", or lower the floor" if floor else "")
        ) from None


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


def _refuse_other_kinds(stack: Array, names: list[str]) -> None:
    suspects = np.flatnonzero(~(entry_errors(stack) <= TOLERANCE))
    for position in suspects:
        for fault in entry_faults(stack[position], names):
            if not fault.repairable:
                subject = "the matrix" if len(stack) == 1 else f"matrix {position + 1}"
                raise InputError(f"{subject} cannot be repaired: {fault.cause}; {fault.way_out}")
    if (
        asymmetry := (stack[suspects] - stack[suspects].mT).max(initial=0)
    ) > SINGLE_PRECISION_TOLERANCE:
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
