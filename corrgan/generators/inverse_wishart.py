"""The inverse Wishart law, scaled to a unit diagonal.

With T a Bartlett factor and L the scale's Cholesky factor, L T⁻¹ is a draw's own Cholesky factor.
It is solved for in panels of columns, and T itself is never laid out. Single precision is
ample for a factor, and the product, in double, is valid whatever the factor's rounding.
"""

import math
from typing import Any

import numpy as np

from corrgan.generators.base import Generator
from corrgan.generators.triangles import from_cholesky
from corrgan.matrix.entries import Array, unit_rows
from corrgan.matrix.threads import one_blas_thread

NARROWEST = 12  # columns in a panel


class InverseWishart(Generator):
    """It has `dim - 1 + freedom` degrees of freedom, and a scale whose Cholesky factor is `root`.

    Any few of the variables have the law of the same `freedom` and their own part of the scale.
    """

    _block_scale = 2

    def __init__(self, root: Array, freedom: float) -> None:
        super().__init__(len(root))
        self._root, self._freedom = root.astype(np.float32), freedom

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        count, dim = len(out), self.dim
        panels = -(-dim // max(NARROWEST, math.isqrt(2 * dim)))
        width = -(-dim // panels)
        starts = range(0, dim, width)
        within, below = math.comb(width, 2) * len(starts), sum(dim - each for each in starts[1:])
        drawn: Any = rng.standard_normal((within + below * width, count), np.float32)
        freedoms = self._freedom + np.add.outer(np.arange(width), starts)[..., None]
        squares = rng.chisquare(freedoms, (width, len(starts), count)).astype(np.float32)
        corners = _inverses(1 / np.sqrt(squares), drawn[:within].reshape(-1, len(starts), count))
        if len(starts) == 1:
            factors = (self._root @ corners.reshape(dim, -1)).reshape(dim, dim, count)
            factors = factors.transpose(2, 0, 1)
        else:
            corners = np.ascontiguousarray(corners.transpose(2, 3, 0, 1))
            with one_blas_thread():  # whose rounding, in single precision, would show
                factors = self._solved(corners, drawn[within:].reshape(count, below, width))
        factors = factors.astype(np.float64)
        from_cholesky(unit_rows(factors, out=factors), out)

    def _solved(self, corners: Array, noise: Array) -> Array:
        """L T⁻¹, from the inverses of T's diagonal blocks and the normals below them."""
        dim, width = self.dim, corners.shape[-1]
        factors = np.zeros((len(noise), dim, dim), corners.dtype)
        for start in reversed(range(0, dim, width)):
            stop = min(dim, start + width)
            own, size = slice(start, stop), stop - start
            corner = corners[start // width, :, :size, :size]
            np.matmul(self._root[own, own], corner, out=factors[:, own, own])
            if stop < dim:
                sides = factors[:, stop:, stop:] @ noise[:, : dim - stop]
                sides += self._root[stop:, own]
                np.matmul(sides, corner, out=factors[:, stop:, own])
                noise = noise[:, dim - stop :]
        return factors


def _inverses(scales: Array, below: Array) -> Array:
    """Of triangles with one over `scales` on the diagonal. The stack's axes come last."""
    inverses = np.zeros((len(scales), *scales.shape), scales.dtype)
    for row, scale in enumerate(scales):
        weights, below = below[:row] * scale, below[row:]
        np.einsum("k...,kj...->j...", weights, inverses[:row, :row], out=inverses[row, :row])
        inverses[row, row] = scale
    return inverses
