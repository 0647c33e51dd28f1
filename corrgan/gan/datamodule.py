"""Real matrices for training: the series stay in memory, beside a cache of bounded size."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from lightning import LightningDataModule
from torch import Tensor

from corrgan.gan.features import features, regime
from corrgan.gan.settings import Augmentation, Shape
from corrgan.generators import fit_generator
from corrgan.matrix.entries import Array
from corrgan.series import Population

CHUNK_ENTRIES = 2**21
KEPT_ENTRIES = 2**25  # whole matrices, where a loss needs them: 128 MB
KEPT_PER_REGIME = 4
FITTED_MATRICES = 256
GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Cache:
    """Training matrices of one shape. The first `real` are real, and the rest augmentation."""

    regimes: Tensor
    features: Tensor
    matrices: Tensor
    mean: Tensor
    real: int


class Batch(NamedTuple):
    """`matrices` are drawn apart from `regimes`, so that no loss rewards replaying one."""

    shape: int
    regimes: Tensor
    features: Tensor
    matrices: Tensor
    seed: int


class CorrelationDataModule(LightningDataModule):
    """Each batch depends on the seed, step and rank alone, so a resumed run repeats nothing."""

    def __init__(
        self,
        population: Population,
        shapes: list[Shape],
        cache_size: int,
        augmentation: Augmentation,
        seed: int,
        keep: Callable[[Array], Array] | None = None,
    ) -> None:
        super().__init__()
        self.population, self.shapes, self.seed = population, shapes, seed
        self.cache_size, self.augmentation, self.keep = cache_size, augmentation, keep
        self.dim = max(shape.dim for shape in shapes)
        self.first_step = 0
        self.caches: list[Cache] = []

    def setup(self, stage: str) -> None:
        if not self.caches:
            windows = dict.fromkeys(shape.window for shape in self.shapes)
            caches = {shape: cache for each in windows for shape, cache in self._caches(each)}
            self.caches = [caches[shape] for shape in self.shapes]

    def train_dataloader(self) -> Iterator[Batch]:
        rank = self.trainer.global_rank if self.trainer else 0
        return (self.batch(step, rank) for step in itertools.count(self.first_step))

    def batch(self, step: int, rank: int) -> Batch:
        # Every rank takes the same shape, and each shape comes round at even intervals.
        shares = np.cumsum([shape.share for shape in self.shapes])
        index = int(np.searchsorted(shares, shares[-1] * (step * GOLDEN_RATIO % 1)))
        cache, size = self.caches[index], self.shapes[index].batch_size
        rng = np.random.default_rng([self.seed, step, rank])
        chosen = rng.integers(len(cache.regimes), size=size)
        kept = rng.choice(len(cache.matrices), KEPT_PER_REGIME * size if self.keep else 0)
        seed = int(rng.integers(2**63))
        return Batch(
            index, cache.regimes[chosen], cache.features[chosen], cache.matrices[kept], seed
        )

    def _caches(self, window: int) -> Iterator[tuple[Shape, Cache]]:
        """Smaller shapes are sub-matrices of the largest, and share its regimes."""
        shapes = [shape for shape in self.shapes if shape.window == window]
        real = min(self.population.count or self.cache_size, self.cache_size)
        added = round(real * self.augmentation.share / (1 - self.augmentation.share))
        kept_share = KEPT_ENTRIES / ((real + added) * self.dim**2)
        regimes, kept, total = [], [], torch.zeros(self.dim, self.dim)
        measured: dict[Shape, list[Tensor]] = {shape: [] for shape in shapes}
        rng = np.random.default_rng([self.seed, window])
        for chunk in self._chunks(window, real, added, rng):
            matrices = torch.from_numpy(chunk).float()
            regimes.append(regime(matrices))
            total += matrices.sum(0)
            for shape, parts in measured.items():
                subset = np.sort(rng.choice(self.dim, shape.dim, replace=False))
                parts.append(features(matrices[:, subset][:, :, subset]))
            if self.keep:
                some = chunk[: max(1, round(kept_share * len(chunk)))]
                kept.append(torch.from_numpy(self.keep(some)).float())
        whole = torch.cat(kept) if kept else torch.empty(0)
        for shape, parts in measured.items():
            yield (
                shape,
                Cache(torch.cat(regimes), torch.cat(parts), whole, total / (real + added), real),
            )

    def _chunks(
        self, window: int, real: int, added: int, rng: np.random.Generator
    ) -> Iterator[Array]:
        def draw(count: int) -> Array:
            return self.population.sample(count, rng=rng, dim=self.dim, window=window)

        step = max(1, CHUNK_ENTRIES // self.dim**2)
        usual = self.dim == self.population.dim and self.population.window in (None, window)
        if usual and real == self.population.count and real * self.dim**2 <= KEPT_ENTRIES:
            yield from np.split(
                rng.permutation(self.population.every()[0]), range(step, real, step)
            )
        else:
            yield from (draw(min(step, real - start)) for start in range(0, real, step))
        if added and self.augmentation.generator:
            fitted = fit_generator(
                self.augmentation.generator, draw(min(FITTED_MATRICES, 16 * step))
            )
            yield from fitted.chunks(added, rng=rng)
