"""The game between a generator and one critic for each shape of matrix."""

from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.data.split import Split
from corrgan.gan.models.factor.cache import Cache
from corrgan.gan.models.factor.critic import FLOOR, Critic
from corrgan.gan.models.factor.regime_network import RegimeNetwork
from corrgan.gan.models.factor.settings import FactorSettings, Shape
from corrgan.gan.models.losses import critic_loss, generator_loss
from corrgan.gan.models.matrices.learner import MatrixLearner
from corrgan.gan.models.matrices.stream import MatrixStream
from corrgan.gan.training.settings import TrainingConfig

GOLDEN_RATIO = (5**0.5 - 1) / 2


class Batch(NamedTuple):
    shape: int
    regimes: Tensor
    features: Tensor


class AdversarialLearner(MatrixLearner):
    betas: ClassVar = {"generator": (0.5, 0.99), "critic": (0.0, 0.99)}
    max_gradient = 5.0
    critic_floor: ClassVar = FLOOR
    settings: FactorSettings

    def __init__(
        self,
        network: RegimeNetwork,
        shapes: list[Shape],
        caches: list[Cache],
        stream: MatrixStream,
        split: Split,
        config: TrainingConfig,
    ) -> None:
        self.shapes, self.caches, self.stream = shapes, caches, stream
        self.critics = [Critic(cache.features, stream.real, self.critic_floor) for cache in caches]
        usual = {"labels": split.training.labels, "dim": shapes[0].dim, "window": shapes[0].window}
        super().__init__(network, nn.ModuleList(self.critics), split, config, **usual)

    def shape_at(self, step: int) -> int:
        """Every rank takes the same shape, and each shape comes round at even intervals."""
        shares = np.cumsum([shape.share for shape in self.shapes])
        return int(np.searchsorted(shares, shares[-1] * (step * GOLDEN_RATIO % 1)))

    def play(self, batch: Batch, rng: torch.Generator) -> dict[str, Tensor]:
        critic = self.critics[batch.shape]
        real, fake, errors = self._compare(self.generator, batch, rng)
        real, fake = critic.blurred(real, rng), critic.blurred(fake, rng)
        loss, penalty = critic_loss(critic.score, real, fake.detach())
        self.descend("critic", loss + self.settings.penalty * penalty)
        adversarial = generator_loss(critic.score, real, fake)
        self.descend("generator", adversarial + self._weighted(errors))
        return {"critic": loss, "penalty": penalty, "generator": adversarial, **errors}

    def schedule(self) -> float:
        return self.ramp()

    @abstractmethod
    def _compare(
        self, network: Any, batch: Batch, rng: torch.Generator
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """The whitened features of real and fake matrices, and the errors that need no critic.

        Each error is named after the setting that weighs it.
        """

    def _weighted(self, errors: dict[str, Tensor]) -> Tensor:
        weighted = [getattr(self.settings, name) * error for name, error in errors.items()]
        return torch.stack(weighted).sum()
