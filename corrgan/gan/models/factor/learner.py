"""Training a factor network: two fakes are drawn at the regime of each real matrix."""

import math
from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.datasets.split import Split
from corrgan.errors import notify
from corrgan.gan.checkpoints import Checkpoint
from corrgan.gan.models.factor.cache import measured
from corrgan.gan.models.factor.critic import Critic
from corrgan.gan.models.factor.features import REGIME_SIZE, features
from corrgan.gan.models.factor.losses import critic_loss, energy_score, generator_loss
from corrgan.gan.models.factor.network import FactorNetwork
from corrgan.gan.models.factor.regimes import component_count
from corrgan.gan.models.factor.settings import FactorSettings
from corrgan.gan.models.matrices.learner import MatrixLearner, probed
from corrgan.gan.models.matrices.settings import scaled
from corrgan.gan.models.matrices.stream import MatrixStream
from corrgan.gan.training.learner import Origin
from corrgan.gan.training.settings import TrainingConfig

WARM_UP_STEPS = 30
VALIDATION_REGIMES = 256
REGIME_FLOOR = 0.01
GOLDEN_RATIO = (5**0.5 - 1) / 2


class Batch(NamedTuple):
    shape: int
    regimes: Tensor
    features: Tensor


class FactorLearner(MatrixLearner):
    betas: ClassVar = {"generator": (0.5, 0.99), "critic": (0.0, 0.99)}
    max_gradient = 5.0
    generator: FactorNetwork
    settings: FactorSettings

    def __init__(
        self, settings: FactorSettings, split: Split, config: TrainingConfig, origin: Origin
    ) -> None:
        population = split.training
        self.settings, self.labels = settings, population.labels
        self.noise = probed(population, settings.window, config.seed)
        self.shapes = settings.training_shapes(population, self.noise.window)
        dim = max(shape.dim for shape in self.shapes)
        self.stream = MatrixStream(population, dim, settings.cache_size, config.augment)
        self.caches = measured(self.stream, self.shapes, config.seed, self._observe)
        network = self._build(
            origin,
            dim=dim,
            width=settings.width,
            windows=sorted({shape.window for shape in self.shapes}),
            components=component_count(self.stream.total),
            shrinks=self.noise.shrinkage > 0,
        )
        if not origin.resumed:
            self._start(network, origin.parent)
        self.critics = [Critic(cache.features, self.stream.real) for cache in self.caches]
        usual = {"labels": self.labels, "dim": self.shapes[0].dim, "window": self.shapes[0].window}
        super().__init__(network, nn.ModuleList(self.critics), split, config, **usual)

    def batch(self, step: int, rng: np.random.Generator) -> Batch:
        # Every rank takes the same shape, and each shape comes round at even intervals.
        shares = np.cumsum([shape.share for shape in self.shapes])
        index = int(np.searchsorted(shares, shares[-1] * (step * GOLDEN_RATIO % 1)))
        chosen = rng.integers(self.stream.total, size=self.shapes[index].batch_size)
        return Batch(index, *(rows[chosen] for rows in self.caches[index]))

    def play(self, batch: Batch, rng: torch.Generator) -> dict[str, Tensor]:
        critic = self.critics[batch.shape]
        real, fake, errors = self._compare(self.generator, batch, rng)
        real, fake = critic.blurred(real, rng), critic.blurred(fake, rng)
        loss, penalty = critic_loss(critic.score, real, fake.detach())
        self.descend("critic", loss + self.settings.penalty * penalty)
        adversarial = generator_loss(critic.score, real, fake)
        self.descend("generator", adversarial + self._weighted(errors))
        return {"critic": loss, "penalty": penalty, "generator": adversarial, **errors}

    def validation_score(self) -> float:
        """The losses that need no critic, on the same batches and noise every time."""
        rng = torch.Generator(self.device).manual_seed(0)
        count = scaled(VALIDATION_REGIMES, self.stream.dim, fewest=16, power=1) * len(self.shapes)
        steps = math.ceil(count / self.shapes[0].batch_size)
        errors = (
            self._compare(self.average, each, rng)[2] for each in self.validation_batches(steps)
        )
        return sum(float(self._weighted(each)) for each in errors) / steps

    def schedule(self) -> float:
        return min(1.0, (self.standing.step + 1) / WARM_UP_STEPS, 2.02 - 2 * self.progress)

    @abstractmethod
    def _build(self, origin: Origin, **arguments: Any) -> FactorNetwork: ...

    def _observe(self, matrices: Tensor) -> None:
        """See each chunk of the training matrices once, before the network is built."""

    def _own_errors(self, matrices: Tensor) -> dict[str, Tensor]:
        """More losses on the fakes, each named after the setting that weighs it."""
        return {}

    def _start(self, network: Any, parent: Checkpoint | None) -> None:
        """Bring the network near the data before its first step."""
        if parent:  # inherited weights read regimes in the coordinates that they learned
            self._inherit(network, parent)
        else:
            regimes = torch.cat([cache.regimes for cache in self.caches])
            network.whitening.fit(regimes, REGIME_FLOOR + 1 / self.stream.real)
        pairs = zip(self.shapes, self.caches, strict=True)
        for window, regimes in {shape.window: cache.regimes for shape, cache in pairs}.items():
            network.prior(window).fit(regimes)
        if self.noise.rank:
            network.sampling.start_at(self.noise.rank / self.noise.window)
        network.projection.start_at(self.noise.shrinkage, self.noise.strength)

    def _inherit(self, network: FactorNetwork, parent: Checkpoint) -> None:
        """Take every weight that still means the same; the regimes are always the new data's."""
        same_variables = (network.kind, self.labels) == (
            parent.record.network,
            parent.record.labels,
        )
        if not same_variables:
            notify(
                "init has other variables, so only its regime and sampling layers carry over"
                + ("; set data.dim to fine-tune all of it" if parent.record.labels is None else "")
            )
        parts = ("whitening", "trunk", "sampling")
        weights = {
            name: tensor
            for name, tensor in parent.network.state_dict().items()
            if name.startswith(parts) or (same_variables and not name.startswith("priors"))
        }
        network.load_state_dict(weights, strict=False)

    def _compare(
        self, network: nn.Module, batch: Batch, rng: torch.Generator
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """The whitened features of real and fake matrices, and the errors that need no critic."""
        shape, whiten = self.shapes[batch.shape], self.critics[batch.shape].whitening
        matrices = network(batch.regimes.repeat(2, 1), shape.dim, shape.window, rng).float()
        both = (batch.features.repeat(2, 1), features(matrices))
        real, fake = map(whiten, both)
        regimes = (self.generator.whitening(rows[:, :REGIME_SIZE]) for rows in both)
        errors = {"pairing": energy_score(real, fake), "regime": energy_score(*regimes)}
        return real, fake, errors | self._own_errors(matrices)

    def _weighted(self, errors: dict[str, Tensor]) -> Tensor:
        weighted = [getattr(self.settings, name) * error for name, error in errors.items()]
        return torch.stack(weighted).sum()
