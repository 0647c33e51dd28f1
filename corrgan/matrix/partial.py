"""Partial correlations from plain ones, and back."""

from typing import Any

import numpy as np

from corrgan.arguments import one_of
from corrgan.errors import InputError
from corrgan.matrix.entries import Array, diagonal, from_factor, gram, tidy
from corrgan.matrix.inputs import Matrices
from corrgan.matrix.threads import by_batches
from corrgan.matrix.vines import cvine_factor, cvine_partials, dvine_factor, dvine_partials

KINDS = ("cvine", "dvine", "full")
ROUNDING = 1e-6
_SINGULAR = (
    "a matrix that is singular, or so but for rounding, has no partial correlations; estimate it "
    "with shrinkage, as in correlation(series, estimator='ledoit-wolf'), or shrink it to "
    "0.9 * matrix + 0.1 * identity"
)


def to_partial(matrices: Any, kind: str = "cvine") -> Any:
    """A symmetric table of partial correlations, with ones on the diagonal.

    For i < j, entry (i, j) is the correlation given the variables before i (`"cvine"`), those
    between i and j (`"dvine"`) or all the others (`"full"`).

    >>> to_partial([[1, 0.6, 0.6], [0.6, 1, 0.36], [0.6, 0.36, 1]]).round(9) + 0
    array([[1. , 0.6, 0.6],
           [0.6, 1. , 0. ],
           [0.6, 0. , 1. ]])
    """
    one_of("kind", kind, KINDS)
    given = Matrices.of(matrices).valid()
    stack = given.stack
    factor = _cholesky(stack, _SINGULAR)
    if kind == "full":
        # Band-passed series give many eigenvalues that only rounding keeps above 0, and the inverse
        # is made of those. A sound random matrix may have one that is nearly as small.
        lowest = np.linalg.eigvalsh(stack)[:, :2]
        if lowest[:, 0].min() < 1e-10 or lowest[:, -1].min() < 2e-7:
            raise InputError(_SINGULAR)
        return given.like(tidy(-_scaled_inverse(factor)))
    lower = by_batches(cvine_partials if kind == "cvine" else dvine_partials, factor)
    return given.like(tidy(2 * lower))


def from_partial(partials: Any, kind: str = "cvine") -> Any:
    """The inverse of `to_partial`. On a vine, any values in [-1, 1] give a valid matrix.

    The table may be symmetric or hold one triangle, with zeros in the other. Its diagonal is
    ignored.
    """
    one_of("kind", kind, KINDS)
    given = Matrices.of(partials)
    table = given.stack
    lower, upper = np.tril(table, -1), np.tril(table.swapaxes(1, 2), -1)
    if not (np.abs([lower, upper]) <= 1).all():
        raise InputError("partial correlations must be numbers between -1 and 1")
    if not lower.any():
        lower = upper
    elif upper.any() and np.abs(lower - upper).max() > ROUNDING:
        raise InputError("the two triangles of partial correlations differ; give only one")
    if kind == "full":
        factor = _cholesky(
            tidy(-2 * lower), "no matrix has these partial correlations; move them towards 0"
        )
        return given.like(_scaled_inverse(factor))
    factor = cvine_factor(lower) if kind == "cvine" else dvine_factor(lower)
    return given.like(from_factor(factor))


def _cholesky(stack: Array, refusal: str) -> Array:
    try:
        factor = np.linalg.cholesky(stack).astype(np.float64, copy=False)
    except np.linalg.LinAlgError:
        raise InputError(refusal) from None
    if diagonal(factor).min() < 1e-7:  # a pivot of this size is rounding
        raise InputError(refusal)
    return factor


def _scaled_inverse(factor: Array) -> Array:
    return gram(np.asarray(np.linalg.inv(factor), np.float64).mT)
