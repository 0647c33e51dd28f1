"""The map between a matrix and the off-diagonal of its logarithm (Archakov and Hansen 2021)."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from corrgan.arguments import MAX_DIM, require_room, whole_number
from corrgan.errors import ConvergenceError, InputError
from corrgan.matrix.entries import Array, diagonal, dim_with, from_off_diagonal, off_diagonal, tidy
from corrgan.matrix.inputs import Matrices, is_frame
from corrgan.matrix.stacked import pair_index, paired_labels, to_frame
from corrgan.matrix.threads import by_batches
from corrgan.matrix.vectors import finite_array

MAX_LOG_ENTRY = 100.0
MAX_STEPS = 300
MAX_HALVINGS = 4
NODES = 0.75  # of the quadrature, on each side, per square root of the eigenvalues' range


def to_log_vector(matrices: Any) -> Any:
    """The upper triangle of the matrix logarithm, row by row; Fisher's z for two variables."""
    given = Matrices.of(matrices).valid()
    logs = given.rows_like(by_batches(_log_entries, given.stack))
    return (
        logs.set_axis(pair_index(given.labels), axis=1) if given.labels and is_frame(logs) else logs
    )


def from_log_vector(vectors: Any) -> Any:
    """The one correlation matrix with this `to_log_vector`, for a vector or for each row.

    A DataFrame from `to_log_vector` comes back as the labelled stack that it was, and one of its
    rows, or their mean, as a labelled matrix.

    >>> from_log_vector([1.13612, -0.13405, 0.28403]).round(4) + 0
    array([[1. , 0.8, 0. ],
           [0.8, 1. , 0.2],
           [0. , 0.2, 1. ]])
    """
    entries = finite_array("the log vector", vectors)
    dim = dim_with(entries.shape[-1]) if entries.ndim in (1, 2) else 0
    if not whole_number("dim", dim, 0, MAX_DIM):
        raise InputError(
            f"a log vector has dim (dim - 1) / 2 entries, such as 1, 3, 6 or 10, and a stack has "
            f"one vector per row; shape {entries.shape} is neither"
        )
    if np.abs(entries).max(initial=0) > MAX_LOG_ENTRY:
        raise InputError(f"the entries of a log vector must lie within ±{MAX_LOG_ENTRY:g}")
    shape = (*entries.shape[:-1], dim, dim)
    require_room(shape, "convert a part of the stack at a time")
    labels = paired_labels(vectors)
    stack = by_batches(unit_exponential, from_off_diagonal(np.atleast_2d(entries), dim))
    matrices = stack.reshape(shape)
    return to_frame(matrices, labels, vectors.index) if labels else matrices


def _log_entries(stack: Array) -> Array:
    values, vectors = np.linalg.eigh(stack)
    if (values[:, 0] <= 1e-15 * values[:, -1]).any():
        raise InputError(
            "a singular matrix has no logarithm; raise its smallest eigenvalue with "
            "nearest(matrix, min_eigenvalue=...)"
        )
    return off_diagonal((vectors * np.log(values)[:, None]) @ vectors.mT)


class _Exponential(NamedTuple):
    """exp(A) for a stack, as the eigenvalues of A less the largest, and its eigenvectors."""

    shifts: Array  # the diagonal of A
    values: Array
    vectors: Array
    squares: Array  # the diagonal of exp(A), over its largest eigenvalue
    errors: Array  # the log of that diagonal

    @classmethod
    def of(cls, logs: Array, shifts: Array) -> "_Exponential":
        diagonal(logs)[...] = shifts
        values, vectors = np.linalg.eigh(logs)
        relative = values - values[:, -1:]
        squares = (vectors**2 @ _exp(relative)[..., None])[..., 0]
        return cls(shifts, relative, vectors, squares, np.log(squares) + values[:, -1:])

    def select(self, chosen: Any) -> "_Exponential":
        return _Exponential(*(field[chosen] for field in self))

    def power(self, exponent: float, precision: type = np.float32) -> Array:
        """exp(exponent · A), with the rows and columns scaled alike for any exponent."""
        rows = self.vectors * np.sqrt(_exp(exponent * self.values))[:, None]
        rows *= self.squares[..., None] ** (-exponent / 2)
        rows = rows.astype(precision, copy=False)
        return rows @ rows.mT

    @property
    def objective(self) -> Array:
        """log trace exp(A) - mean diag(A): the solution minimises it, and plain steps lower it."""
        return np.logaddexp.reduce(self.errors, axis=1) - self.shifts.mean(axis=1)


def unit_exponential(logs: Array, tolerance: float = 1e-11) -> Array:
    """`exp` of each matrix, with its diagonal moved until the result's diagonal is 1.

    The plain step subtracts the log of the result's diagonal, and always helps. Newton's step is
    taken wherever it helps too, and needs a sixth as many eigendecompositions.
    """
    result, active, logs = np.empty_like(logs), np.arange(len(logs)), logs.copy()
    point = _Exponential.of(logs, _first_shifts(logs))
    for _ in range(MAX_STEPS):
        done = np.ptp(point.errors, axis=1) < tolerance * (1 + np.abs(point.shifts).max(axis=1))
        result[active[done]] = point.select(done).power(1.0, np.float64)
        if done.all():
            return tidy(result)
        active, logs, point = active[~done], logs[~done], point.select(~done)
        point = _line_search(logs, point, _newton_step(point))
    raise ConvergenceError(
        f"no matrix was found for this log vector in {MAX_STEPS:,} steps; use smaller values"
    )


def _first_shifts(logs: Array) -> Array:
    """Where one common factor holds most of the trace, the rows must have equal sums."""
    sums, dim = logs.sum(axis=2), logs.shape[-1]
    lead = sums.mean(axis=1) - math.log(dim) - math.sqrt(dim) * logs.std(axis=(1, 2))
    return -sums * (1 + np.tanh(lead / 2))[:, None] / 2


def _newton_step(point: _Exponential) -> Array:
    """The slope of exp(A)'s diagonal is the integral of exp(sA) ∘ exp((1 - s)A) from 0 to 1.

    Lobatto's rule errs on the high side, and so on that of short steps. Its two ends alone would
    give the plain step. Single precision is as good as the rule.
    """
    nodes, weights = _lobatto(math.ceil(NODES * math.sqrt(1 - point.values.min())))
    slopes = weights[-1] * point.power(0.5) ** 2
    for node, weight in zip(nodes[1:-1], weights[1:-1], strict=True):
        slopes += 2 * weight * point.power(node) * point.power(1 - node)
    diagonal(slopes)[...] += 2 * weights[0]
    roots = np.sqrt(point.squares)
    return -np.linalg.solve(slopes, (roots * point.errors)[..., None])[..., 0] / roots


def _line_search(logs: Array, start: _Exponential, step: Array) -> _Exponential:
    point = _Exponential.of(logs, start.shifts + step)
    for halvings in range(1, MAX_HALVINGS + 1):
        worse = ~(point.objective <= start.objective + 1e-9)
        if not worse.any():
            break
        shorter = step / 2**halvings if halvings < MAX_HALVINGS else -start.errors
        retried = _Exponential.of(logs[worse], (start.shifts + shorter)[worse])
        for field, update in zip(point, retried, strict=True):
            field[worse] = update
    return point


@functools.cache
def _lobatto(half: int) -> tuple[list[float], list[float]]:
    """The nodes from 0 to ½, and the weights, of the rule with 2 · half + 1 nodes on [0, 1]."""
    legendre = np.polynomial.Legendre.basis(2 * half)
    nodes = np.append(-1.0, np.sort(legendre.deriv().roots().real)[:half])
    weights = 1 / (2 * half * (2 * half + 1) * legendre(nodes) ** 2)
    return ((nodes + 1) / 2).tolist(), weights.tolist()


def _exp(values: Array) -> Array:
    return np.exp(values.clip(min=-600))  # smaller numbers are slow, and then zero
