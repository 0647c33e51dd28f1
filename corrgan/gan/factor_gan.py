"""The default model: a factor network against a critic that sees order-free statistics."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from corrgan.gan.datamodule import Batch, Cache, CorrelationDataModule
from corrgan.gan.features import REGIME_SIZE, centred_entries, features
from corrgan.gan.layers import Whitening, perceptron
from corrgan.gan.losses import critic_loss, edge_loss, energy_score, generator_loss
from corrgan.gan.module import AdversarialModule
from corrgan.gan.networks import FactorNetwork, LabelledNetwork
from corrgan.gan.primitives import normals
from corrgan.gan.settings import scaled

CRITIC_WIDTH = 128
WARM_UP_STEPS = 30
VALIDATION_REGIMES = 256
PLENTY = 5000  # matrices


class Critic(nn.Module):
    """Judges matrices of one shape, by their whitened features."""

    def __init__(self, cache: Cache) -> None:
        super().__init__()
        size = cache.features.shape[1]
        # Few matrices understate the narrow directions, and are learned by heart unless blurred.
        scarcity = max(0.0, 1 / cache.real - 1 / PLENTY)
        self.whitening = Whitening(size).fit(cache.features, floor=0.0056 + 20 * scarcity)
        self.blur = 10 * math.sqrt(scarcity)
        self.score = perceptron(size, CRITIC_WIDTH, CRITIC_WIDTH, 1)

    def blurred(self, rows: Tensor, rng: torch.Generator) -> Tensor:
        return rows + self.blur * normals(rng, *rows.shape) if self.blur else rows


class FactorGAN(AdversarialModule):
    """Two fakes are drawn at the regime of each real matrix, and compared with it."""

    betas = ((0.5, 0.99), (0.0, 0.99))
    max_gradient = 5.0
    generator: FactorNetwork
    edge_means: Tensor
    edge_variances: Tensor

    def __init__(
        self, generator: FactorNetwork, data: CorrelationDataModule, settings: dict[str, Any]
    ) -> None:
        critics = [Critic(cache) for cache in data.caches]
        super().__init__(generator, nn.ModuleList(critics), settings)
        self.critics, self.data = critics, data
        self.register_buffer("edge_means", data.caches[0].edge_means, persistent=False)
        self.register_buffer("edge_variances", data.caches[0].edge_variances, persistent=False)

    def _play(self, batch: Batch, rng: torch.Generator) -> dict[str, Tensor]:
        critic = self.critics[batch.shape]
        real, fake, errors = self._compare(self.generator, batch, rng)
        real, fake = critic.blurred(real, rng), critic.blurred(fake, rng)
        loss, penalty = critic_loss(critic.score, real, fake.detach())
        self._descend("critic", loss + self.settings["penalty"] * penalty)
        adversarial = generator_loss(critic.score, real, fake)
        self._descend("generator", adversarial + self._weighted(errors))
        return {"critic": loss, "penalty": penalty, "generator": adversarial, **errors}

    def _validation_distance(self) -> float:
        """The losses that need no critic, on the same batches and noise every time."""
        rng = torch.Generator(self.device).manual_seed(0)
        count = scaled(VALIDATION_REGIMES, self.data.dim, fewest=16, power=1) * len(self.critics)
        steps = math.ceil(count / self.data.shapes[0].batch_size)
        # No process has this rank, so these batches are not those of any training step.
        batches = (self.data.batch(step, self.trainer.world_size) for step in range(steps))
        on_device = (self.transfer_batch_to_device(batch, self.device, 0) for batch in batches)
        errors = (self._compare(self.average, batch, rng)[2] for batch in on_device)
        return sum(float(self._weighted(each)) for each in errors) / steps

    def _compare(
        self, network: nn.Module, batch: Batch, rng: torch.Generator
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """The whitened features of real and fake matrices, and the errors that need no critic."""
        shape, whiten = self.data.shapes[batch.shape], self.critics[batch.shape].whitening
        matrices = network(batch.regimes.repeat(2, 1), shape.dim, shape.window, rng).float()
        both = (batch.features.repeat(2, 1), features(matrices))
        real, fake = map(whiten, both)
        regimes = (self.generator.whitening(rows[:, :REGIME_SIZE]) for rows in both)
        errors = {"pairing": energy_score(real, fake), "regime": energy_score(*regimes)}
        if isinstance(network, LabelledNetwork):
            deviations = centred_entries(matrices) - self.edge_means
            errors["edges"] = edge_loss(deviations, self.edge_variances)
        return real, fake, errors

    def _weighted(self, errors: dict[str, Tensor]) -> Tensor:
        return torch.stack([self.settings[name] * error for name, error in errors.items()]).sum()

    def _schedule(self) -> float:
        return min(1.0, (self.standing.step + 1) / WARM_UP_STEPS, 2.02 - 2 * self.progress)
