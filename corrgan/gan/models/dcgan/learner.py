"""Training CorrGAN as its author did: the non-saturating loss, at a constant rate."""

import math
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from corrgan.data.split import Split
from corrgan.errors import InputError
from corrgan.evaluation.distances import sliced_distance
from corrgan.evaluation.features import summaries
from corrgan.gan.models.dcgan.network import DcganNetwork, repaired
from corrgan.gan.models.dcgan.settings import DcganSettings
from corrgan.gan.models.matrices.learner import MatrixLearner, probed
from corrgan.gan.models.matrices.stream import KEPT_ENTRIES, MatrixStream, require_variety
from corrgan.gan.training.learner import Origin
from corrgan.gan.training.settings import TrainingConfig
from corrgan.matrix.entries import Array

VALIDATION_SIZE = 128
SLOPE = 0.3
DROPOUT = 0.3


class ImageCritic(nn.Module):
    def __init__(self, dim: int, width: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv2d(inputs, outputs, 5, stride=2, padding=2)
            for inputs, outputs in ((1, width // 4), (width // 4, width // 2))
        )
        self.score = nn.Linear(width // 2 * math.ceil(dim / 4) ** 2, 1)

    def forward(self, images: Tensor, rng: torch.Generator) -> Tensor:
        hidden = images[:, None]
        for convolution in self.convolutions:
            hidden = nn.functional.leaky_relu(convolution(hidden), SLOPE)
            # nn.Dropout would draw from the global random state, which a resumed run has lost.
            kept = torch.rand(hidden.shape, generator=rng, device=rng.device) >= DROPOUT
            hidden = hidden * kept / (1 - DROPOUT)
        return self.score(hidden.flatten(1))


class DcganLearner(MatrixLearner):
    betas: ClassVar = {"generator": (0.9, 0.999), "critic": (0.9, 0.999)}
    least_gain: ClassVar = -math.inf  # its score wanders, and its rate never falls
    critic: ImageCritic

    def __init__(
        self, settings: DcganSettings, split: Split, config: TrainingConfig, origin: Origin
    ) -> None:
        population, dim = split.training, split.training.dim
        if split.covariates is not None:
            raise InputError("model=dcgan takes no covariates; the default model does")
        window = probed(population, settings.window or origin.window, config.seed).window
        network = origin.build(DcganNetwork, dim=dim, width=settings.width)
        if parent := origin.parent:
            if parent.record.dim != dim:
                raise InputError(
                    f"init has {parent.record.dim} variables, and a dcgan keeps its size"
                )
            network.load_state_dict(parent.network.state_dict())
        critic = ImageCritic(dim, settings.width)
        super().__init__(network, critic, split, config, dim=dim, window=window)
        self.real = summaries(population.sample(VALIDATION_SIZE, rng=config.seed))
        require_variety(self.real)
        stream = MatrixStream(population, dim, settings.cache_size, config.augment)
        self.images = _images(stream, window, np.random.default_rng([config.seed, window]))
        self.batch_size = settings.batch_at(dim)

    def batch(self, step: int, rng: np.random.Generator) -> Tensor:
        return self.images[rng.choice(len(self.images), self.batch_size)]

    def validation_score(self) -> float:
        images = self.average(VALIDATION_SIZE, torch.Generator(self.device).manual_seed(0))
        return sliced_distance(summaries(repaired(images)), self.real)

    def play(self, batch: Tensor, rng: torch.Generator) -> dict[str, Tensor]:
        real, fake = batch, self.generator(len(batch), rng)
        real_scores, fake_scores = self.critic(torch.cat([real, fake.detach()]), rng).chunk(2)
        critic_loss = softplus(-real_scores).mean() + softplus(fake_scores).mean()
        self.descend("critic", critic_loss)
        generator_loss = softplus(-self.critic(fake, rng)).mean()
        self.descend("generator", generator_loss)
        return {"critic": critic_loss, "generator": generator_loss}


def in_cluster_order(matrices: Array) -> Array:
    """Each matrix with its variables in the optimal leaf order of Ward linkage on 1 - C."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    upper = np.triu_indices(matrices.shape[-1], 1)
    orders = (leaves_list(linkage(1 - m[upper], "ward", optimal_ordering=True)) for m in matrices)
    return np.array([m[np.ix_(order, order)] for m, order in zip(matrices, orders, strict=True)])


def _images(stream: MatrixStream, window: int, rng: np.random.Generator) -> Tensor:
    share = KEPT_ENTRIES / (stream.total * stream.dim**2)
    kept = (chunk[: math.ceil(len(chunk) * share)] for chunk in stream.chunks(window, rng))
    return torch.cat([torch.from_numpy(in_cluster_order(chunk)).float() for chunk in kept])
