"""The training matrices of one size, a chunk at a time, so that memory stays bounded."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from corrgan.data.population import Blocks, Population
from corrgan.errors import InputError
from corrgan.matrix.entries import Array
from corrgan.training.matrices.settings import scaled

CACHE_SIZE = 8192
CHUNK_ENTRIES = 2**21
KEPT_ENTRIES = 2**26  # of whole matrices in memory at once
SUBSETS = 8  # of each window, where the variables are drawn at random
FEWEST_WINDOWS = 256


class MatrixStream:
    """`count` of them. Random subsets come from `windows` evenly spread windows, taken in turn."""

    def __init__(self, population: Population, dim: int, cache_size: int | None) -> None:
        self.population, self.dim = population, dim
        cache_size = cache_size or scaled(CACHE_SIZE, dim, fewest=256)
        self.count = min(population.count or cache_size, cache_size)
        needed = population.count or max(FEWEST_WINDOWS, population.independent)
        self.windows = min(self.count, max(needed, self.count // SUBSETS))

    def draws(self, window: int, rng: np.random.Generator) -> Iterator[tuple[Array, Blocks]]:
        """Chunks of them, with each matrix's subject or period."""
        draw = partial(self.population.draw, rng=rng, dim=self.dim, window=window)
        real, step = self.count, max(1, CHUNK_ENTRIES // self.dim**2)
        usual = self.dim == self.population.dim and self.population.window in (None, window)
        if usual and real == self.population.count and real * self.dim**2 <= KEPT_ENTRIES:
            matrices, blocks = self.population.every()
            for chosen in np.split(rng.permutation(real), range(step, real, step)):
                yield matrices[chosen], blocks[chosen]
        else:
            spread = (rng.permutation(self.windows) + rng.random(self.windows)) / self.windows
            for places in np.split(np.resize(spread, real), range(step, real, step)):
                yield draw(len(places), places=places)


def require_variety(statistics: Array) -> None:
    """`statistics` has a row for each real matrix."""
    if statistics.std(axis=0, dtype=float).max() < 1e-7:
        raise InputError(
            "the matrices all have the same statistics; NoisyTemplate draws around a single one"
        )
