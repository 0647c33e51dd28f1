"""The default model: a factor network against a critic that sees order-free statistics."""

from typing import Any

import torch
from torch import Tensor, nn

from corrgan.evaluation.distances import sliced_distance
from corrgan.gan.datamodule import Batch, CorrelationDataModule
from corrgan.gan.features import features
from corrgan.gan.layers import Whitening, perceptron
from corrgan.gan.losses import critic_loss, energy_distance, energy_score, generator_loss
from corrgan.gan.module import AdversarialModule
from corrgan.gan.networks import FactorNetwork, LabelledNetwork
from corrgan.gan.settings import scaled

CRITIC_WIDTH = 128
WARM_UP_STEPS = 30
VALIDATION_SIZE = 384


class FactorGAN(AdversarialModule):
    """Two fakes are drawn at the regime of each real matrix, and compared with it."""

    betas = ((0.5, 0.99), (0.0, 0.99))
    max_gradient = 5.0

    def __init__(
        self, generator: FactorNetwork, data: CorrelationDataModule, settings: dict[str, Any]
    ) -> None:
        size = data.caches[0].features.shape[1]
        critics = nn.ModuleList(
            perceptron(size, CRITIC_WIDTH, CRITIC_WIDTH, 1) for _ in data.shapes
        )
        super().__init__(generator, critics, settings)
        self.critics, self.shapes, self.caches = list(critics), data.shapes, data.caches
        # Few matrices understate the narrow directions, so they get a higher floor.
        self.whitenings = nn.ModuleList(
            Whitening(size).fit(cache.features, settings["floor"] + 5 / cache.real)
            for cache in data.caches
        )

    def _validation_distance(self) -> float:
        rng = torch.Generator(self.device).manual_seed(0)
        total = 0.0
        for shape, cache, whiten in zip(self.shapes, self.caches, self.whitenings, strict=True):
            count = scaled(VALIDATION_SIZE, shape.dim, fewest=16)
            chosen = torch.arange(count) % cache.real
            fakes = [
                self.average(regimes.to(self.device), shape.dim, shape.window, rng).float()
                for regimes in cache.regimes[chosen].split(2 * shape.batch_size)
            ]
            fake = torch.cat([features(part) for part in fakes])
            rows = (whiten(x).cpu().numpy() for x in (fake, cache.features[chosen].to(self.device)))
            total += shape.share * sliced_distance(*rows)
        return total / sum(shape.share for shape in self.shapes)

    def _play(self, batch: Batch, rng: torch.Generator) -> dict[str, Tensor]:
        shape, critic = self.shapes[batch.shape], self.critics[batch.shape]
        whiten = self.whitenings[batch.shape]
        matrices = self.generator(batch.regimes.repeat(2, 1), shape.dim, shape.window, rng)
        real, fake = whiten(batch.features).repeat(2, 1), whiten(features(matrices))

        losses = {}
        losses["critic"], losses["penalty"] = critic_loss(critic, real, fake.detach())
        self._descend("critic", losses["critic"] + self.settings["penalty"] * losses["penalty"])

        losses["generator"] = generator_loss(critic, real, fake)
        losses["pairing"] = energy_score(real, fake)
        total = losses["generator"] + self.settings["pairing"] * losses["pairing"]
        if isinstance(self.generator, LabelledNetwork):
            losses["edge_energy"] = energy_distance(batch.matrices, matrices)
            total = total + self.settings["edge_energy"] * losses["edge_energy"]
        self._descend("generator", total)
        return losses

    def _schedule(self) -> float:
        return min(1.0, (self.standing.step + 1) / WARM_UP_STEPS, 2.02 - 2 * self.progress)
