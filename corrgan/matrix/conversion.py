"""Correlations from the other forms in which people store them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from corrgan.arguments import one_of
from corrgan.errors import InputError, without_notice
from corrgan.matrix.entries import Array, diagonal
from corrgan.matrix.faults import InvalidMatrixError, holds_one_triangle, holds_two_triangles
from corrgan.matrix.inputs import Matrices, is_frame
from corrgan.matrix.labels import variable_names
from corrgan.matrix.layouts import EDGES, LAYOUTS, MAY_BE_Z, arranged, real_numbers
from corrgan.matrix.stacked import to_frame

TRIANGLES = ("lower", "upper", "both")


def to_correlation(matrix: Any, source: str) -> Any:
    """Convert a matrix or stack of another kind. The result is not checked or repaired.

    `source` is "covariance" (percentages too), "fisher-z", "any-diagonal" (correlations under a
    diagonal to ignore) or "triangle" (one side of the diagonal left blank or zero).

    Or it is the layout of an array that does not show its own: "lower-edges" (a row of entries for
    each matrix, in nilearn's order), "upper-edges" (in that of SciPy's `squareform`),
    "subjects-first" or "subjects-last". The result then has its subjects first.

    >>> to_correlation([0.1, 0.2, 0.3, 0.4, 0.5, 0.6], "lower-edges")[-1]
    array([0.4, 0.5, 0.6, 1. ])
    """
    one_of("source", source, [*SOURCES, *LAYOUTS])
    if source in LAYOUTS:
        stack = np.array(arranged(real_numbers(matrix), source))
        return (
            to_frame(stack, None, matrix.index) if is_frame(matrix) and source in EDGES else stack
        )
    with without_notice(MAY_BE_Z):  # which the source answers
        given = Matrices.of(matrix)
    if source == "covariance":
        _require_variances(given.stack, variable_names(given.labels, given.stack.shape[-1]))
    return given.like(SOURCES[source](given.stack.copy()))


def from_triangle(matrices: Array, triangle: str | None) -> Array:
    """With that side of the diagonal mirrored. Two sides that mostly differ need a `triangle`."""
    first = matrices if matrices.ndim == 2 else matrices[0]
    if triangle is None and holds_two_triangles(first) and not holds_one_triangle(first):
        raise InvalidMatrixError(
            "most entries differ from their mirror, as when a table has one measure below its "
            "diagonal and another above; set triangle (--triangle) to lower or upper, or to both "
            "for a repair to average them"
        )
    if triangle is not None:
        one_of("triangle", triangle, TRIANGLES)
    if triangle in (None, "both"):
        return matrices
    kept = matrices if triangle == "lower" else matrices.mT
    mirrored = np.where(np.tri(len(first), dtype=bool), kept, kept.mT)
    return _unit_diagonal(mirrored) if np.isnan(first.diagonal()).all() else mirrored


def _require_variances(stack: Array, names: list[str]) -> None:
    variances = stack.diagonal(axis1=1, axis2=2)
    usable = np.isfinite(variances) & (variances > 0)
    if not usable.all():
        position, variable = np.argwhere(~usable)[0]
        raise InputError(
            f"variable {names[variable]} has variance {variances[position, variable]:g}, "
            "so its correlations are undefined; drop it"
        )


def _from_covariance(stack: Array) -> Array:
    scales = np.sqrt(diagonal(stack))
    return _unit_diagonal(stack / (scales[:, :, None] * scales[:, None, :]))


def _from_triangle(stack: Array) -> Array:
    for matrix in filter(holds_one_triangle, stack):
        lower = np.tri(len(matrix), k=-1, dtype=bool)
        lower_is_blank = np.isnan(matrix[lower]).all() or np.nan_to_num(matrix.T[lower]).any()
        blank = lower if lower_is_blank else lower.T
        matrix[blank] = matrix.T[blank]
        if np.isnan(matrix.diagonal()).all():
            np.fill_diagonal(matrix, 1.0)
    return stack


def _unit_diagonal(stack: Array) -> Array:
    diagonal(stack)[...] = 1.0
    return stack


SOURCES: dict[str, Callable[[Array], Array]] = {
    "covariance": _from_covariance,
    "fisher-z": lambda stack: _unit_diagonal(np.tanh(stack)),
    "any-diagonal": _unit_diagonal,
    "triangle": _from_triangle,
}
