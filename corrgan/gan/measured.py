"""The data module of `corrgan train`, which measures a bounded number of real matrices once."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from corrgan.data.split import Split
from corrgan.data.windows import Rows
from corrgan.evaluation.entrants import by_regime
from corrgan.gan.anonymous.template import ALIGNED
from corrgan.gan.batch import Batch
from corrgan.gan.datamodule import CorrelationDataModule
from corrgan.gan.dcgan import in_cluster_order
from corrgan.gan.edges import EdgeMoments
from corrgan.gan.features import Measure, detailed_features, regime
from corrgan.gan.settings import GanSettings
from corrgan.matrix.entries import Array
from corrgan.networks.base import Request
from corrgan.networks.devices import on_two_threads
from corrgan.networks.layers import shrinkage_per_noise
from corrgan.training.batches import Batches
from corrgan.training.matrices.noise import ranks_of
from corrgan.training.matrices.settings import Shape, scaled
from corrgan.training.matrices.stream import KEPT_ENTRIES, MatrixStream, require_variety

GOLDEN_RATIO = (5**0.5 - 1) / 2
VALIDATION_MATRICES = 256  # of each shape
DECOYS, DECOY_REGIMES = 256, 8
PIECE_ENTRIES = 2**18  # measured at a time, so that they stay in the processor's cache


class Cache(NamedTuple):
    """A row for each training matrix of one shape."""

    regimes: Tensor
    features: Tensor


class MeasuredDataModule(CorrelationDataModule):
    """Its batches carry their statistics, and hold matrices only for a part that reads them.

    Attributes:
        subsets: How many matrices of each regime's window a batch has the statistics of. They cost
            nothing, and the losses on all of them are far less noisy than on one.
        first: A few matrices of the first window.
        edges: Each entry's mean and variance at that window, if the variables have labels.
        floors: Their matrices' `floor_statistics` in chunks, if most are short of full rank.
        images: For the dcgan generator, matrices in the order of their clusters.
    """

    def __init__(self, split: Split, settings: GanSettings, window: int | None, seed: int) -> None:
        super().__init__(split, window=window, batch_size=settings.batch_size, seed=seed)
        population, self.settings = self.population, settings
        self.shapes = settings.training_shapes(population, self.window)
        self.dim, self.window, _ = self.shapes[0]
        largest = max(shape.dim for shape in self.shapes)
        self.stream = MatrixStream(population, largest, settings.cache_size)
        self.measure: Measure = detailed_features
        self.subsets = 1
        self.first: list[Array] = []
        self.edges = EdgeMoments(largest) if population.labels else None
        self.floors: list[Tensor] = []
        self.images: list[Tensor] = []
        self._decoys: list[Batch] = []
        caches: dict[Shape, Cache] = {}
        for length in dict.fromkeys(shape.window for shape in self.shapes):
            caches |= self._measured([shape for shape in self.shapes if shape.window == length])
        self.caches = [caches[shape] for shape in self.shapes]
        count = scaled(VALIDATION_MATRICES, largest, fewest=16, power=1) * len(self.shapes)
        self.epoch_steps = Batches.epoch_steps
        self.validation_steps = math.ceil(count / self._count_at(self.dim))

    def augment(self, family: str, share: float) -> None:
        """Fit a classical generator, whose draws are to be this share of the critic's fakes."""
        self._decoy_share, rng = share, np.random.default_rng([self.seed, 1])
        for dim, window, _ in self.shapes:
            count = scaled(DECOYS, dim, fewest=16)
            real = self.population.sample(count, rng=rng, dim=dim, window=window)
            fits = by_regime(family, real, count, DECOY_REGIMES)
            drawn = np.concatenate([fit.sample(size, rng=rng) for fit, size in fits])
            decoys = Batch.of(
                torch.from_numpy(in_cluster_order(drawn) if self.images else drawn).float()
            )
            decoys.measured(self.measure)
            self._decoys.append(decoys)

    def batch(self, step: int, rng: np.random.Generator) -> Batch:
        number = self._shape_at(step)
        count = self._count_at(self.shapes[number].dim)
        real = self._batch(number, rng.integers(self.stream.count, size=count), rng)
        if self._decoys:
            decoys = self._decoys[number]
            real.decoys = decoys.take(
                rng.choice(decoys.count, math.ceil(self._decoy_share * count))
            )
        return real

    def _batch(self, number: int, chosen: Rows, rng: np.random.Generator) -> Batch:
        """Of the `chosen` rows in the cache of one shape."""
        (dim, window, _), cache = self.shapes[number], self.caches[number]
        count, matrices = len(chosen), None
        if self.images:
            matrices = torch.stack([self.images[n] for n in rng.choice(len(self.images), count)])
        elif self.settings.reads_matrices:
            drawn = self.population.sample(count, rng=rng, dim=dim, window=window)
            matrices = torch.from_numpy(drawn).float()
        rows = chosen
        if self.subsets > 1:
            windows = self.stream.windows
            rows = (chosen + windows * np.arange(self.subsets)[:, None]) % (self.subsets * windows)
        known = {self.measure: cache.features[rows.ravel()]}
        return Batch(count, Request(dim, window), matrices, number, cache.regimes[chosen], known)

    def _count_at(self, dim: int) -> int:
        return scaled(self.batch_size, dim, fewest=4, power=1)

    def _shape_at(self, step: int) -> int:
        """Every rank takes the same shape, and each shape comes round at even intervals."""
        shares = np.cumsum([shape.share for shape in self.shapes])
        return int(np.searchsorted(shares, shares[-1] * (step * GOLDEN_RATIO % 1)))

    def _measured(self, shapes: list[Shape]) -> dict[Shape, Cache]:
        """Those of one window. Smaller ones are parts of the largest, and share its regimes."""
        stream, window = self.stream, shapes[0].window
        rng = np.random.default_rng([self.seed, window])

        def pieces() -> Iterator[list[Tensor]]:
            for chunk, _ in stream.draws(window, rng):
                matrices = torch.from_numpy(chunk).float()
                if window == self.window:
                    self._observe(matrices)
                subsets = [np.sort(rng.choice(stream.dim, s.dim, replace=False)) for s in shapes]
                for piece in matrices.split(max(1, PIECE_ENTRIES // stream.dim**2)):
                    yield [piece, *(piece[:, subset][:, :, subset] for subset in subsets)]

        def measure(piece: list[Tensor]) -> list[Tensor]:
            return [regime(piece[0]), *map(self.measure, piece[1:])]

        regimes, *rows = map(torch.cat, zip(*on_two_threads(measure, pieces()), strict=True))
        require_variety(regimes.numpy())
        return {shape: Cache(regimes, each) for shape, each in zip(shapes, rows, strict=True)}

    def _observe(self, matrices: Tensor) -> None:
        self.first.extend(matrices[: ALIGNED - len(self.first)].double().numpy())
        if self.edges:
            self.edges.add(matrices)
            if self.noise.rank or self.noise.shrinkage:
                self.floors.append(floor_statistics(matrices, self.window))
        if self.settings.builtin("generator") == "dcgan":
            share = KEPT_ENTRIES / (self.stream.count * self.stream.dim**2)
            kept = matrices[: math.ceil(len(matrices) * share)].numpy()
            self.images.extend(torch.from_numpy(in_cluster_order(kept)))


def floor_statistics(matrices: Tensor, window: int) -> Tensor:
    """Each matrix's share of effective observations, and the noise that its shrinkage implies.

    Scanners and filters give these a few exact values, which the losses hardly see. So the regime
    carries them, and the layers take them as they are.
    """
    spectra, dim = torch.linalg.eigvalsh(matrices.double()), matrices.shape[-1]
    floors = spectra[:, 0].clamp(0, 0.999)
    unshrunk = (spectra - floors[:, None]) / (1 - floors[:, None])
    noise = floors / shrinkage_per_noise(unshrunk.square().mean(1) / dim, dim)
    return torch.stack([torch.from_numpy(ranks_of(spectra.numpy())) / window, noise], 1).float()
