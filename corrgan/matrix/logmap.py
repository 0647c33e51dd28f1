"""The map between a matrix and the off-diagonal of its logarithm (Archakov and Hansen 2021)."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from corrgan.arguments import MAX_DIM, require_room, whole_number
from corrgan.errors import ConvergenceError, InputError
from corrgan.matrix.entries import (
    Array,
    diagonal,
    from_off_diagonal,
    off_diagonal,
    row_dots,
    tidy,
)
from corrgan.matrix.inputs import is_single, valid_stack
from corrgan.matrix.vectors import finite_array

MAX_LOG_ENTRY = 100.0
MAX_STEPS = 1_000
MEMORY = 5


def to_log_vector(matrices: Any) -> Array:
    """The upper triangle of the matrix logarithm, row by row; Fisher's z for two variables."""
    stack, _ = valid_stack(matrices)
    values, vectors = np.linalg.eigh(stack)
    if (values[:, 0] <= 1e-15 * values[:, -1]).any():
        raise InputError(
            "a singular matrix has no logarithm; raise its smallest eigenvalue with "
            "nearest(matrix, min_eigenvalue=...)"
        )
    logs = (vectors * np.log(values)[:, None]) @ vectors.swapaxes(1, 2)
    return off_diagonal(logs[0] if is_single(matrices) else logs)


def from_log_vector(vectors: ArrayLike) -> Array:
    """The one correlation matrix with this `to_log_vector`, for a vector or for each row.

    >>> from_log_vector([1.13612, -0.13405, 0.28403]).round(4) + 0
    array([[1. , 0.8, 0. ],
           [0.8, 1. , 0.2],
           [0. , 0.2, 1. ]])
    """
    entries = finite_array("the log vector", vectors)
    length = entries.shape[-1] if entries.ndim in (1, 2) else 2
    dim = whole_number("dim", (1 + math.isqrt(1 + 8 * length)) // 2, 1, MAX_DIM)
    if length != dim * (dim - 1) // 2:
        raise InputError(
            f"a log vector has dim (dim - 1) / 2 entries, such as 1, 3, 6 or 10, and a stack has "
            f"one vector per row; shape {entries.shape} is neither"
        )
    if np.abs(entries).max(initial=0) > MAX_LOG_ENTRY:
        raise InputError(f"the entries of a log vector must lie within ±{MAX_LOG_ENTRY:g}")
    shape = (*entries.shape[:-1], dim, dim)
    require_room(shape, "convert a part of the stack at a time")
    return unit_exponential(from_off_diagonal(np.atleast_2d(entries), dim)).reshape(shape)


def unit_exponential(logs: Array, tolerance: float = 1e-11) -> Array:
    """`exp` of each matrix, with its diagonal moved until the result's diagonal is 1.

    The plain step subtracts the log of the result's diagonal. Anderson's method extrapolates from
    the last few steps, and is dropped for a step whenever it makes matters worse.
    """
    result = np.empty_like(logs)
    active = np.arange(len(logs))
    logs = logs.copy()
    moves, changes = np.zeros((2, len(logs), MEMORY, logs.shape[-1]))
    matrices, errors = _exponential(logs)
    for step in range(MAX_STEPS):
        done = np.ptp(errors, axis=1) < tolerance * (1 + np.abs(diagonal(logs)).max(axis=1))
        result[active[done]] = matrices[done]
        if done.all():
            return tidy(result)
        active, logs, errors, moves, changes = (
            part[~done] for part in (active, logs, errors, moves, changes)
        )
        products = changes @ changes.swapaxes(1, 2)
        diagonal(products)[...] += 1e-10 * diagonal(products) + 1e-60
        weights = np.linalg.solve(products, changes @ errors[..., None])
        move = ((changes - moves) * weights).sum(axis=1) - errors
        start = diagonal(logs).copy()
        diagonal(logs)[...] = start + move
        matrices, new_errors = _exponential(logs)
        worse = _objective(start + move, new_errors) > _objective(start, errors) + 1e-9
        if worse.any():
            move[worse] = -errors[worse]
            diagonal(logs)[...] = start + move
            matrices[worse], new_errors[worse] = _exponential(logs[worse])
        moves[:, step % MEMORY], changes[:, step % MEMORY] = move, new_errors - errors
        errors = new_errors
    raise ConvergenceError(
        f"no matrix was found for this log vector in {MAX_STEPS:,} steps; use smaller values"
    )


def _objective(diagonals: Array, errors: Array) -> Array:
    """log trace exp(A) - mean diag(A): the solution minimises it, and plain steps lower it."""
    return np.logaddexp.reduce(errors, axis=1) - diagonals.mean(axis=1)


def _exponential(logs: Array) -> tuple[Array, Array]:
    """exp(A) scaled to a unit diagonal, and the log of the diagonal that it had."""
    values, vectors = np.linalg.eigh(logs)
    rows = vectors * np.exp((values - values[:, -1:]).clip(min=-600) / 2)[:, None]
    squares = row_dots(rows, rows)
    rows /= np.sqrt(squares)[..., None]
    return rows @ rows.swapaxes(1, 2), np.log(squares) + values[:, -1:]
