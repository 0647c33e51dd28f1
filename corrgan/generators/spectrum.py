"""Matrices with given eigenvalues (Bendel and Mickey 1978; Davies and Higham 2000)."""

import numpy as np
from numpy.typing import ArrayLike

from corrgan.errors import InfeasibleError, notify
from corrgan.generators.base import Generator
from corrgan.matrix.entries import Array, diagonal, from_factor, row_dots
from corrgan.matrix.vectors import finite_vector

UNSEEN = 1e-5  # an error in the mean eigenvalue that is put right without a notice
UNIT_TOLERANCE = 1e-14
FEWEST_MIRRORS, MOST_MIRRORS = 16, 64  # reflections that one product applies


class Spectrum(Generator):
    """A random rotation of the eigenvalues, followed by plane rotations to a unit diagonal.

    The eigenvalues must sum to their number. A sum that is off by rounding is scaled to fit.

    >>> np.linalg.eigvalsh(Spectrum([0.5, 0.5, 2]).sample(rng=0)).round(9)
    array([0.5, 0.5, 2. ])
    """

    _unkept = ("eigenvalues",)

    def __init__(self, eigenvalues: ArrayLike) -> None:
        values = finite_vector("eigenvalues", eigenvalues)
        super().__init__(len(values))
        if values.min() < -1e-10 * self.dim or values.max() > 2 * self.dim:
            raise InfeasibleError(
                f"eigenvalues must lie between 0 and their number, {self.dim}, but these run "
                f"from {values.min():g} to {values.max():g}"
            )
        values = values.clip(min=0)
        if abs(values.mean() - 1) > _rounding(values):
            raise InfeasibleError(
                f"{self.dim} eigenvalues of a correlation matrix sum to {self.dim}, but these sum "
                f"to {values.sum():.8g}; scale them to that total"
            )
        if abs(values.mean() - 1) > UNSEEN:
            notify(f"scaled the eigenvalues from a sum of {values.sum():.8g} to {self.dim}")
        self.eigenvalues = values / values.mean()

    def _fill(self, out: Array, rng: np.random.Generator) -> None:
        # The smallest eigenvalue needs no eigenvectors: it is a multiple of the identity.
        floor = self.eigenvalues.min()
        excess = self.eigenvalues[self.eigenvalues > floor] - floor
        rows = _random_axes(len(out), self.dim, len(excess), rng)
        rows *= np.sqrt(excess)
        _equalise(rows, excess.sum() / self.dim)
        from_factor(rows, out)


def _rounding(values: Array) -> float:
    """How far rounding can have moved the mean, given the decimals that each value shows."""
    errors = np.full(len(values), UNSEEN)
    for decimals in (4, 3, 2):
        errors[np.abs(values - values.round(decimals)) < 1e-12] = 0.5 / 10**decimals
    return float(errors.mean())


def _random_axes(count: int, dim: int, width: int, rng: np.random.Generator) -> Array:
    """Uniformly random orthonormal columns, but for their signs (Stewart 1980).

    The reflections in the QR decomposition of normals come from independent normal vectors, so
    they are drawn at once, which leaves half the work.
    """
    axes = np.zeros((count, dim, width))
    diagonal(axes)[...] = 1.0
    step = min(max(dim // 8, FEWEST_MIRRORS), MOST_MIRRORS)
    for start in reversed(range(0, width, step)):
        mirrors = np.tril(rng.standard_normal((count, dim - start, min(step, width - start))))
        leads = diagonal(mirrors)
        leads += np.copysign(np.sqrt(row_dots(mirrors.mT, mirrors.mT)), leads)
        # Reflecting in each column of M in turn is I - M S⁻¹ Mᵀ, for this triangle S.
        overlaps = np.triu(mirrors.mT @ mirrors)
        diagonal(overlaps)[...] /= 2
        moved = axes[:, start:, start:]
        moved -= mirrors @ (np.linalg.inv(overlaps) @ (mirrors.mT @ moved))
    return axes


def _equalise(rows: Array, square: float) -> None:
    """Rotate pairs of rows until each has this squared length.

    Each round pairs the shortest row with the longest, and so on inwards, and sets one of each
    pair right. That halves the rows left, where the classic algorithm settles one at a time.
    """
    count, dim, width = rows.shape
    flat = rows.reshape(count * dim, width)
    errors = row_dots(flat, flat) - square
    offsets = dim * np.arange(count)[:, None]
    while True:
        order = errors.reshape(count, dim).argsort(axis=1) + offsets
        short, long = order[:, : dim // 2].ravel(), order[:, : (dim - 1) // 2 : -1].ravel()
        under, over = errors[short], errors[long]
        unsettled = (under < 0) & (over > 0) & (over - under > UNIT_TOLERANCE)
        if not unsettled.any():
            return
        short, long, under, over = (part[unsettled] for part in (short, long, under, over))
        # Settling the row that is nearer leaves the other on its side, so the sides stay balanced.
        pairs = np.where(-under < over, [short, long], [long, short]).T
        near, far = errors[pairs].T
        both = flat[pairs]
        dots = row_dots(both[:, 0], both[:, 1])
        tangent = near / (dots + np.copysign(np.sqrt(dots**2 - near * far), dots))
        cosine = 1 / np.sqrt(1 + tangent**2)
        sine = tangent * cosine
        flat[pairs] = np.stack([cosine, -sine, sine, cosine], axis=-1).reshape(-1, 2, 2) @ both
        errors[pairs[:, 0]] = 0.0
        errors[pairs[:, 1]] = near + far
