"""Cholesky factors from the partial correlations of a vine, and back.

Partials are stacks of lower triangles. For j < i, entry (i, j) is the correlation of variables
i and j given all before j in a C-vine, and given all between them in a D-vine.
"""

import numpy as np

from corrgan.matrix.entries import Array, diagonal, row_dots, unit_rows


def cvine_factor(partials: Array) -> Array:
    """Each partial takes its share of the length that the earlier ones left to the row."""
    left = _complement(partials)
    np.cumprod(left, axis=-1, out=left)
    factor = partials.copy()
    diagonal(factor)[...] = 1.0
    factor[..., 1:] *= left[..., :-1]
    return factor


def cvine_partials(factor: Array) -> Array:
    left = np.sqrt(np.cumsum(factor[..., ::-1] ** 2, axis=-1)[..., ::-1])
    below = np.tri(factor.shape[-1], k=-1, dtype=bool)
    return np.divide(factor, left, out=np.zeros_like(factor), where=below)


def dvine_factor(partials: Array) -> Array:
    """One plane rotation per partial, which stays accurate where the textbook recursion fails.

    Row i of `residuals` begins as the part of variable i that is new. Rotating it with rows 0 to
    i - 1 in turn makes it the variable itself. Pairs with the same i + j rotate together.
    """
    count, dim, _ = partials.shape
    sines = np.ascontiguousarray(np.moveaxis(partials, 0, -1))  # the stack last, for small dims
    cosines = _complement(sines)
    residuals = np.repeat(np.eye(dim)[..., None], count, axis=-1)
    factor = residuals.copy()
    for total in range(1, 2 * dim - 2):
        last = min(total, dim - 1)
        later = np.arange(last, total // 2, -1)
        sine, cosine = sines[later, total - later, None], cosines[later, total - later, None]
        forward = residuals[last : total // 2 : -1, : last + 1]
        backward = residuals[total - last : total - total // 2, : last + 1]
        leaving = sine * forward
        forward *= cosine
        forward += sine * backward
        backward *= cosine
        backward -= leaving
        if total % 2:
            factor[later[-1]] = residuals[later[-1]]
    return np.ascontiguousarray(np.moveaxis(factor, -1, 0))


def dvine_partials(factor: Array) -> Array:
    """The lattice filter: each lag removes one more variable from both residuals of a pair."""
    partials = np.zeros_like(factor)
    forward = backward = factor
    for lag in range(1, factor.shape[-1]):
        forward, backward = forward[:, 1:], backward[:, :-1]
        partial = row_dots(forward, backward)
        diagonal(partials[:, lag:, :-lag])[...] = partial
        forward, backward = (
            unit_rows(forward - partial[..., None] * backward),
            unit_rows(backward - partial[..., None] * forward),
        )
    return partials


def _complement(sines: Array) -> Array:
    cosines = 1.0 - sines
    cosines *= 1.0 + sines
    return np.sqrt(cosines, out=cosines)
