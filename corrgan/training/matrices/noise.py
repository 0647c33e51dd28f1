"""What the eigenvalues of real matrices say about how they were estimated."""

from dataclasses import dataclass

import numpy as np

from corrgan.arguments import MAX_WINDOW
from corrgan.data.population import Population
from corrgan.matrix.entries import Array, off_diagonal
from corrgan.training.matrices.settings import FEWEST_MATRICES, check_population, scaled

ZERO = 1e-5
PLATEAU = 1.02  # eigenvalues this near the smallest are the floor that shrinkage leaves
SMALLEST_SAMPLE = 4  # a lower rank under a plateau is an exact factor model, not a short sample
LONGER_SHARE = 0.1  # of full rank: these set the window of a stack, though the others are short
USUAL_GUESS = 1000
PROBED_MATRICES = 256


@dataclass(frozen=True)
class EstimationNoise:
    """`rank` is None unless too few effective observations leave the matrices short of full."""

    window: int
    rank: float | None
    shrinkage: float
    strength: float

    @classmethod
    def of(cls, matrices: Array, window: int | None, slack: float = 2) -> "EstimationNoise":
        dim = matrices.shape[-1]
        spectra: Array = np.linalg.eigvalsh(matrices).astype(float)
        floors, ranks = spectra[:, 0], ranks_of(spectra)
        # One or two null directions are constraints among the variables, such as a common average.
        short = (ranks < min(dim - 2, 0.9 * dim)) & ((floors < ZERO) | (ranks >= SMALLEST_SAMPLE))
        longer = np.flatnonzero(~short)
        if short.any():  # they were drawn with replacement, and repeats would seem free of noise
            longer = longer[np.unique(spectra[longer], axis=0, return_index=True)[1]]
        if window is None and (~short).mean() >= LONGER_SHARE and len(longer) >= FEWEST_MATRICES:
            window = _guess(matrices[longer], spectra[longer], slack)
        strength = float(np.mean(matrices**2))
        if window and short.mean() <= 0.5:
            return cls(window, None, 0.0, strength)
        rank, floor = float(np.median(ranks[short])), float(np.median(floors[short]))
        shrinkage = floor if floor >= ZERO else 0.0
        window = window or max(3, round(rank * (1.5 if shrinkage else 1)) + 1)
        return cls(window, rank if rank < window - 1 else None, shrinkage, strength)


def probed(
    population: Population, window: int | None, seed: int, slack: float = 2
) -> EstimationNoise:
    """A first look at the data, which refuses those that nothing can be learned from."""
    check_population(population)
    count = scaled(PROBED_MATRICES, population.dim, fewest=8)
    return EstimationNoise.of(
        population.sample(count, rng=seed), population.window or window, slack
    )


def ranks_of(spectra: Array) -> Array:
    """How many of each row's ascending eigenvalues stand above zero, or above their floor."""
    return (spectra > np.maximum(PLATEAU * spectra[:, :1], ZERO)).sum(axis=1)


def _guess(matrices: Array, spectra: Array, slack: float) -> int:
    """The most observations that any sign points to: true variation only adds to the noise.

    Up to a usual length, `slack` times as many. The sampling layer can learn to use fewer
    observations than it draws, but never more.
    """
    dim = matrices.shape[-1]
    precision = np.linalg.pinv(matrices, rtol=ZERO, hermitian=True)
    scale = np.sqrt(np.einsum("nii->ni", precision))
    partial = off_diagonal(precision / (scale[:, :, None] * scale[:, None]))
    # Most partial correlations are noise, of variance 1/(window - dim).
    spread = 1.4826 * np.median(np.abs(partial - np.median(partial, axis=0)))
    length = 1 / max(spread, ZERO) ** 2
    if (implied := _by_variances(matrices, spectra)) > 1.2 * (length + dim):
        length = 1.15 * implied
    return min(dim + round(max(min(slack * length, USUAL_GUESS), length)), MAX_WINDOW)


def _by_variances(matrices: Array, spectra: Array) -> float:
    """From how little the sum and the log determinant vary, which needs no order of variables."""
    sums = matrices.sum(axis=-1)
    slopes = sums[:, None] - sums[..., None] * matrices
    # Each statistic's variance is twice this, over the window.
    of_sum = np.einsum("nij,nji->n", slopes, slopes).mean()
    of_determinant = ((spectra - 1) ** 2).sum(axis=1).mean()
    variances = sums.sum(axis=1).var(ddof=1), np.log(spectra.clip(min=ZERO)).sum(axis=1).var(ddof=1)
    return float(2 * min(np.array([of_sum, of_determinant]) / (np.array(variances) + 1e-12)))
