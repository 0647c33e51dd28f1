"""The training matrices of one size, a chunk at a time, so that memory stays bounded."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from corrgan.data.population import Blocks, Population
from corrgan.errors import InputError
from corrgan.training.matrices.settings import scaled
from corrgan.training.settings import Augmentation
from corrgan.generators import fit_generator
from corrgan.matrix.entries import Array

CACHE_SIZE = 8192
CHUNK_ENTRIES = 2**21
KEPT_ENTRIES = 2**26  # of whole matrices in memory at once
FITTED_MATRICES = 256
SUBSETS = 8  # of each window, where the variables are drawn at random
FEWEST_WINDOWS = 256


class MatrixStream:
    """Of `total` matrices, the first `real` are real, and the rest augmentation.

    Random subsets of variables come from `windows` evenly spread windows, taken in turn.
    """

    def __init__(
        self, population: Population, dim: int, cache_size: int | None, augmentation: Augmentation
    ) -> None:
        self.population, self.dim, self.augmentation = population, dim, augmentation
        cache_size = cache_size or scaled(CACHE_SIZE, dim, fewest=256)
        self.real = min(population.count or cache_size, cache_size)
        needed = population.count or max(FEWEST_WINDOWS, population.independent)
        self.windows = min(self.real, max(needed, self.real // SUBSETS))
        share = augmentation.share if augmentation.generator else 0
        self.total = round(self.real / (1 - share))

    def chunks(self, window: int, rng: np.random.Generator) -> Iterator[Array]:
        return (matrices for matrices, _ in self.draws(window, rng))

    def draws(self, window: int, rng: np.random.Generator) -> Iterator[tuple[Array, Blocks]]:
        """With each matrix's subject or period. An added one has a negative number of its own."""
        draw = partial(self.population.draw, rng=rng, dim=self.dim, window=window)
        real, added = self.real, self.total - self.real
        step = max(1, CHUNK_ENTRIES // self.dim**2)
        usual = self.dim == self.population.dim and self.population.window in (None, window)
        if usual and real == self.population.count and real * self.dim**2 <= KEPT_ENTRIES:
            matrices, blocks = self.population.every()
            for chosen in np.split(rng.permutation(real), range(step, real, step)):
                yield matrices[chosen], blocks[chosen]
        else:
            spread = (rng.permutation(self.windows) + rng.random(self.windows)) / self.windows
            for places in np.split(np.resize(spread, real), range(step, real, step)):
                yield draw(len(places), places=places)
        if added and self.augmentation.generator:
            fitted = fit_generator(
                self.augmentation.generator, draw(min(FITTED_MATRICES, 16 * step))[0]
            )
            for matrices in fitted.chunks(added, rng=rng):
                yield matrices, np.arange(len(matrices)) - added
                added -= len(matrices)


def require_variety(statistics: Array) -> None:
    """`statistics` has a row for each real matrix."""
    if statistics.std(axis=0, dtype=float).max() < 1e-7:
        raise InputError(
            "the matrices all have the same statistics; NoisyTemplate draws around a single one"
        )
