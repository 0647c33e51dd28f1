"""Real matrices for training: the series stay in memory, beside a cache of bounded size."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from lightning import LightningDataModule
from torch import Tensor

from corrgan.datasets.population import Population
from corrgan.errors import InputError
from corrgan.gan.dcgan import in_cluster_order
from corrgan.gan.features import centred_entries, features, regime
from corrgan.gan.settings import Augmentation, Shape
from corrgan.generators import fit_generator
from corrgan.matrix.entries import Array

CHUNK_ENTRIES = 2**21
KEPT_ENTRIES = 2**26  # of whole matrices in memory at once
FITTED_MATRICES = 256
GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Cache:
    """Training matrices of one shape. The first `real` are real, and the rest augmentation."""

    regimes: Tensor
    features: Tensor
    images: Tensor
    mean: Tensor
    edge_means: Tensor
    edge_variances: Tensor
    real: int


class Batch(NamedTuple):
    shape: int
    regimes: Tensor
    features: Tensor
    images: Tensor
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
        images: bool = False,
    ) -> None:
        super().__init__()
        self.population, self.shapes, self.seed = population, shapes, seed
        self.cache_size, self.augmentation, self.images = cache_size, augmentation, images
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
        images = cache.images[rng.choice(len(cache.images), size if self.images else 0)]
        seed = int(rng.integers(2**63))
        return Batch(index, cache.regimes[chosen], cache.features[chosen], images, seed)

    def _caches(self, window: int) -> Iterator[tuple[Shape, Cache]]:
        """Smaller shapes are sub-matrices of the largest, and share its regimes."""
        real = min(self.population.count or self.cache_size, self.cache_size)
        total = round(real / (1 - self.augmentation.share))
        regimes, images = [], [torch.empty(0)]
        sums: list[Tensor] = []
        measured: dict[Shape, list[Tensor]] = {s: [] for s in self.shapes if s.window == window}
        rng = np.random.default_rng([self.seed, window])
        for chunk in self._chunks(window, real, total - real, rng):
            matrices = torch.from_numpy(chunk).float()
            regimes.append(regime(matrices))
            edges = centred_entries(matrices)
            more = [matrices.sum(0), edges.sum(0), edges.square().sum(0)]
            sums = [old + new for old, new in zip(sums, more, strict=True)] if sums else more
            for shape, parts in measured.items():
                subset = np.sort(rng.choice(self.dim, shape.dim, replace=False))
                parts.append(features(matrices[:, subset][:, :, subset]))
            if self.images:
                kept = math.ceil(len(chunk) * KEPT_ENTRIES / (total * self.dim**2))
                images.append(torch.from_numpy(in_cluster_order(chunk[:kept])).float())
        if torch.cat(regimes)[:real].std(0).max() < 1e-7:
            raise InputError(
                "the matrices all have the same statistics; NoisyTemplate draws around a single one"
            )
        mean, edge_means, squares = (each / total for each in sums)
        # With the variance of the mean's own error, as a new subject would show it.
        variances = (squares - edge_means**2).clamp(min=0) * (total + 1) / (total - 1)
        for shape, parts in measured.items():
            stacks = (torch.cat(regimes), torch.cat(parts), torch.cat(images))
            yield shape, Cache(*stacks, mean, edge_means, variances, real)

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
