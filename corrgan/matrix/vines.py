"""Cholesky factors from the partial correlations of a vine, and back.

Partials are stacks of lower triangles. For j < i, entry (i, j) is the correlation of variables
i and j given all before j in a C-vine, and given all between them in a D-vine.
"""

import numpy as np

from corrgan.matrix.entries import Array, diagonal, row_dots

TILE = 16
LARGEST_UNTILED = 48
LARGEST_LATTICE = 240


def cvine_factor(partials: Array) -> Array:
    """Each partial takes its share of the length that the earlier ones left to the row."""
    left = _complement(partials)
    np.cumprod(left, axis=-1, out=left)
    factor = partials.copy(order="K")
    diagonal(factor)[...] = 1.0
    factor[..., 1:] *= left[..., :-1]
    return factor


def cvine_partials(factor: Array) -> Array:
    left = np.sqrt(np.cumsum(factor[..., ::-1] ** 2, axis=-1)[..., ::-1])
    below = np.tri(factor.shape[-1], k=-1, dtype=bool)
    return np.divide(factor, left, out=np.zeros_like(factor), where=below)


def dvine_factor(partials: Array) -> Array:
    """One plane rotation per partial, which stays accurate where the textbook recursion fails.

    The rotations of a tile of partials make one small orthogonal matrix, so that a product does
    their work on the long rows.
    """
    count, dim, _ = partials.shape
    if dim <= LARGEST_UNTILED:
        return _rotated(partials)[0]
    partials = np.pad(partials, [(0, 0), *[(0, -dim % TILE)] * 2])
    factor, residuals = np.zeros((2, *partials.shape))
    diagonal(residuals)[...] = 1.0
    for start in range(0, dim, TILE):
        own, width = slice(start, start + TILE), start + TILE
        both = np.zeros((count, 2 * TILE, width))
        both[:, TILE:] = residuals[:, own, :width]
        for place, turn in enumerate(_tile_turns(partials[:, own, :start])):
            earlier = residuals[:, place * TILE : (place + 1) * TILE, :width]
            both[:, :TILE] = earlier
            both = turn @ both
            earlier[...] = both[:, :TILE]
        for result, turn in zip((factor, residuals), _rotated(partials[:, own, own]), strict=True):
            result[:, own, :width] = turn @ both[:, TILE:]
    return factor[:, :dim, :dim]


def _tile_turns(partials: Array) -> Array:
    """For each square of a band of partials, what it does to its earlier and its later rows."""
    count = len(partials)
    squares = partials.reshape(count, TILE, partials.shape[-1] // TILE, TILE).transpose(2, 0, 1, 3)
    alone = np.zeros((len(squares) * count, 2 * TILE, 2 * TILE))
    alone[:, TILE:, :TILE] = squares.reshape(-1, TILE, TILE)
    return _rotated(alone, TILE)[1].reshape(-1, count, 2 * TILE, 2 * TILE)


def _rotated(partials: Array, split: int = 0) -> tuple[Array, Array]:
    """The factor, and what is left of each variable given the later ones.

    Row i of `residuals` begins as the part of variable i that is new. Rotating it with rows 0 to
    i - 1 in turn makes it the variable itself. Pairs with the same i + j rotate together. With a
    `split`, only the pairs that lie across it do, and the factor means nothing.
    """
    count, dim, _ = partials.shape
    sines = np.ascontiguousarray(np.moveaxis(partials, 0, -1))  # the stack last, for small dims
    cosines = _complement(sines)
    residuals = np.repeat(np.eye(dim)[..., None], count, axis=-1)
    factor = residuals.copy()
    for total in range(max(1, split), dim + split - 1 if split else 2 * dim - 2):
        last = min(total, dim - 1)
        before = max(split - 1, total - split) if split else total // 2
        later = np.arange(last, before, -1)
        sine, cosine = sines[later, total - later, None], cosines[later, total - later, None]
        forward = residuals[last:before:-1, : last + 1]
        backward = residuals[total - last : total - before, : last + 1]
        leaving = sine * forward
        forward *= cosine
        forward += sine * backward
        backward *= cosine
        backward -= leaving
        if total % 2:
            factor[later[-1]] = residuals[later[-1]]
    return np.moveaxis(factor, -1, 0), np.ascontiguousarray(np.moveaxis(residuals, -1, 0))


def dvine_partials(factor: Array) -> Array:
    """Partials between two tiles of variables depend only on their residuals given those between.

    Rotating the first tile's columns into those of each later tile in turn shows these residuals,
    and leaves the Cholesky factor of the later variables alone.
    """
    count, dim, _ = factor.shape
    if dim <= LARGEST_LATTICE:
        return _lattice(factor)
    factor = np.pad(factor, [(0, 0), *[(0, -dim % TILE)] * 2])
    diagonal(factor)[:, dim:] = 1.0
    partials = np.zeros_like(factor)
    for start in range(0, dim, TILE):
        own, later = slice(start, start + TILE), slice(start + TILE, None)
        partials[:, own, own] = _lattice(factor[:, own, own])
        squares = _lattice(_paired_residuals(factor[:, start:, start:]))[..., TILE:, :TILE]
        partials[:, later, own] = squares.reshape(count, -1, TILE)
    return partials[:, :dim, :dim]


def _paired_residuals(factor: Array) -> Array:
    """Rows for the first tile and each later one, given those between. It rotates `factor`."""
    count, dim, _ = factor.shape
    residuals = np.zeros((count, dim // TILE - 1, 2 * TILE, 2 * TILE))
    first, leaving = factor[:, :TILE, :TILE], factor[:, TILE:, :TILE]
    for place, start in enumerate(range(TILE, dim, TILE)):
        staying = factor[:, start:, start : start + TILE]
        both = np.concatenate([staying, leaving], axis=-1)
        residuals[:, place, :TILE, TILE:], residuals[:, place, TILE:] = first, both[:, :TILE]
        turn = np.linalg.qr(both[:, :TILE].mT, "complete").Q
        both = both @ turn
        staying[...], leaving = both[..., :TILE], both[:, TILE:, TILE:]
        first = first @ turn[:, TILE:, TILE:]
    return residuals


def _lattice(rows: Array) -> Array:
    """The lattice filter: each lag removes one more variable from both residuals of a pair."""
    partials = np.zeros_like(rows)
    forward = backward = rows
    for lag in range(1, rows.shape[-1]):
        forward, backward = forward[..., 1:, :], backward[..., :-1, :]
        shared = row_dots(forward, backward)
        on_backward = shared / row_dots(backward, backward)
        on_forward = shared / row_dots(forward, forward)
        partial = np.copysign(np.sqrt(on_backward * on_forward), shared)
        diagonal(partials[..., lag:, :-lag])[...] = partial
        forward, backward = (
            forward - on_backward[..., None] * backward,
            backward - on_forward[..., None] * forward,
        )
    return partials


def _complement(sines: Array) -> Array:
    cosines = 1.0 - sines
    cosines *= 1.0 + sines
    return np.sqrt(cosines, out=cosines)
