"""Training CorrGAN as its author did: the non-saturating loss, at a constant rate."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import softplus

from corrgan.evaluation.distances import sliced_distance
from corrgan.evaluation.features import summaries
from corrgan.gan.datamodule import Batch, CorrelationDataModule
from corrgan.gan.dcgan import ImageCritic, ImageNetwork
from corrgan.gan.module import AdversarialModule
from corrgan.gan.samplers import repaired

VALIDATION_SIZE = 128


class ImageGAN(AdversarialModule):
    betas = ((0.9, 0.999), (0.9, 0.999))

    def __init__(
        self, generator: ImageNetwork, data: CorrelationDataModule, settings: dict[str, Any]
    ) -> None:
        super().__init__(generator, ImageCritic(generator.dim, settings["width"]), settings)
        self.real = summaries(data.population.sample(VALIDATION_SIZE, rng=data.seed))

    def _validation_distance(self) -> float:
        images = self.average(VALIDATION_SIZE, torch.Generator(self.device).manual_seed(0))
        return sliced_distance(summaries(repaired(images)), self.real)

    def _play(self, batch: Batch, rng: torch.Generator) -> dict[str, Tensor]:
        real, fake = batch.images, self.generator(len(batch.images), rng)
        real_scores, fake_scores = self.critic(torch.cat([real, fake.detach()]), rng).chunk(2)
        critic_loss = softplus(-real_scores).mean() + softplus(fake_scores).mean()
        self._descend("critic", critic_loss)
        generator_loss = softplus(-self.critic(fake, rng)).mean()
        self._descend("generator", generator_loss)
        return {"critic": critic_loss, "generator": generator_loss}
