"""What the eigenvalues of real matrices say about how they were estimated."""

from dataclasses import dataclass

import numpy as np

from corrgan.matrix.entries import Array, off_diagonal

ZERO = 1e-5
PLATEAU = 1.02  # eigenvalues this near the smallest are the floor that shrinkage leaves
SMALLEST_SAMPLE = 4  # a lower rank under a plateau is an exact factor model, not a short sample
LONGEST_GUESS = 1000


@dataclass(frozen=True)
class EstimationNoise:
    """`rank` is None unless too few effective observations leave the matrices short of full."""

    window: int
    rank: float | None
    shrinkage: float
    strength: float

    @classmethod
    def of(cls, matrices: Array, window: int | None) -> "EstimationNoise":
        dim = matrices.shape[-1]
        spectra = np.linalg.eigvalsh(matrices)
        floors = spectra[:, :1]
        rank = float(np.median((spectra > np.maximum(PLATEAU * floors, ZERO)).sum(axis=1)))
        floor = float(np.median(floors))
        # One or two null directions are constraints among the variables, such as a common average.
        short = rank < min(dim - 2, 0.9 * dim) and (floor < ZERO or rank >= SMALLEST_SAMPLE)
        shrinkage = floor if short and floor >= ZERO else 0.0
        if window is None:
            window = (
                max(3, round(rank * (1.5 if shrinkage else 1)) + 1) if short else _guess(matrices)
            )
        faded = short and rank < window - 1
        return cls(window, rank if faded else None, shrinkage, float(np.mean(matrices**2)))


def _guess(matrices: Array) -> int:
    """A generous window: most partial correlations are noise, of variance 1/(window - dim).

    The sampling layer can learn to use fewer observations than it draws, but never more.
    """
    dim = matrices.shape[-1]
    precision = np.linalg.pinv(matrices, rtol=ZERO, hermitian=True)
    scale = np.sqrt(np.einsum("nii->ni", precision))
    partial = off_diagonal(precision / (scale[:, :, None] * scale[:, None]))
    spread = 1.4826 * np.median(np.abs(partial - np.median(partial, axis=0)))
    return dim + round(min(2 / max(spread, ZERO) ** 2, LONGEST_GUESS))
