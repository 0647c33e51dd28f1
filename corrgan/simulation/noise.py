"""Independent rows of Gaussian or Student-t noise, mixed so that they have a given matrix."""

import numpy as np

from corrgan.matrix.entries import Array
from corrgan.matrix.faults import TOLERANCE
from corrgan.matrix.threads import BATCH_ENTRIES, map_on_threads

SHORTEST_SIDE = 256  # of a block, for matrix products to run at full speed


def mixing_of(matrix: Array, scales: Array) -> Array:
    """F with F Fᵀ the covariance, and as few columns as its rank. Triangular at full rank."""
    try:
        factor = np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(matrix)
        kept = values > TOLERANCE / 100
        factor = vectors[:, kept] * np.sqrt(values[kept])
    return scales[:, None] * factor


def draw(mixing: Array, length: int, df: float | None, rng: np.random.Generator) -> Array:
    """Unit-variance noise through `mixing`, in blocks that each have their own random stream."""
    dim, rank = mixing.shape
    series, step = np.empty((length, dim)), max(SHORTEST_SIDE, BATCH_ENTRIES // dim)
    # Passing over the zeros of a triangular factor halves the arithmetic.
    panels = [
        (part, 1 + np.flatnonzero(mixing[part].any(axis=0)).max(initial=0))
        for part in (slice(top, top + SHORTEST_SIDE) for top in range(0, dim, SHORTEST_SIDE))
    ]

    def fill(start: int, seed: int) -> None:
        block, stream = series[start : start + step], np.random.Generator(np.random.SFC64(seed))
        noise = stream.standard_normal((len(block), rank))
        if df is not None:
            noise *= np.sqrt((df - 2) / stream.chisquare(df, (len(block), 1)))
        for part, width in panels:
            np.matmul(noise[:, :width], mixing[part, :width].T, out=block[:, part])

    starts = range(0, length, step)
    run = map_on_threads if len(starts) > 1 else map
    list(run(fill, starts, rng.integers(2**63, size=len(starts))))
    return series


def draw_exactly(mixing: Array, length: int, df: float | None, rng: np.random.Generator) -> Array:
    """As `draw`, but the sample itself has that covariance, and mean 0."""
    dim, rank = mixing.shape
    noise = draw(np.eye(rank), length, df, rng)
    noise -= noise.mean(axis=0)
    # Nearly square or heavy-tailed noise is ill-conditioned: one pass leaves it short of white.
    if length < 2 * dim + 10 or df is not None:
        noise = noise @ _whitening(noise).T
    return noise @ (mixing @ _whitening(noise)).T


def _whitening(noise: Array) -> Array:
    return np.linalg.inv(np.linalg.cholesky(noise.T @ noise / (len(noise) - 1)))
