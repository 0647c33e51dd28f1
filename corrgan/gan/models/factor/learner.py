"""Training a factor network: two fakes are drawn at the regime of each real matrix."""

import math
from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.datasets.split import Split
from corrgan.errors import notify
from corrgan.gan.checkpoints import Checkpoint
from corrgan.gan.models.factor.adversarial import AdversarialLearner
from corrgan.gan.models.factor.cache import measured
from corrgan.gan.models.factor.effects import Effects
from corrgan.gan.models.factor.features import REGIME_SIZE, features
from corrgan.gan.models.factor.network import FactorNetwork
from corrgan.gan.models.factor.regimes import component_count
from corrgan.gan.models.factor.settings import FactorSettings
from corrgan.gan.models.halves import in_halves
from corrgan.gan.models.losses import energy_score
from corrgan.gan.models.matrices.learner import probed
from corrgan.gan.models.matrices.settings import scaled
from corrgan.gan.models.matrices.stream import MatrixStream
from corrgan.gan.network import Request
from corrgan.gan.training.learner import Learner, Origin
from corrgan.gan.training.settings import TrainingConfig
from corrgan.matrix.labels import same_variables

VALIDATION_REGIMES = 256
REGIME_FLOOR = 0.01


class Batch(NamedTuple):
    shape: int
    regimes: Tensor
    features: Tensor


class FactorLearner(AdversarialLearner):
    generator: FactorNetwork
    measure = staticmethod(features)

    def __init__(
        self,
        settings: FactorSettings,
        split: Split,
        effects: Effects,
        config: TrainingConfig,
        origin: Origin,
    ) -> None:
        population, resumed = effects.population, origin.resumed
        self.settings, self.labels = settings, population.labels
        window = settings.window or (resumed.window if resumed else None)
        self.noise = probed(population, window, config.seed)
        self.shapes = settings.training_shapes(population, self.noise.window)
        dim = max(shape.dim for shape in self.shapes)
        self.stream = MatrixStream(population, dim, settings.cache_size, config.augment)
        self.caches = measured(self.stream, self.shapes, config.seed, self._observe, self.measure)
        network = self._build(
            origin,
            dim=dim,
            width=settings.width,
            windows=sorted({shape.window for shape in self.shapes}),
            covariates=effects.described,
            components=component_count(self.stream.total),
            shrinks=self.noise.shrinkage > 0,
        )
        if not resumed:
            self._start(network, origin.parent)
            effects.give_to(network)
        super().__init__(network, self.shapes, self.caches, self.stream, split, config)

    @classmethod
    def for_run(cls, settings: Any, data: Split, config: TrainingConfig, origin: Origin) -> Learner:
        return cls(settings, data, Effects.of(data, config.seed), config, origin)

    def batch(self, step: int, rng: np.random.Generator) -> Batch:
        index = self.shape_at(step)
        chosen = rng.integers(self.stream.total, size=self.shapes[index].batch_size)
        return Batch(index, *(rows[chosen] for rows in self.caches[index]))

    def validation_score(self) -> float:
        """The losses that need no critic, on the same batches and noise every time."""
        rng = torch.Generator(self.device).manual_seed(0)
        count = scaled(VALIDATION_REGIMES, self.stream.dim, fewest=16, power=1) * len(self.shapes)
        steps = math.ceil(count / self.shapes[0].batch_size)
        errors = (
            self._compare(self.average, each, rng)[2] for each in self.validation_batches(steps)
        )
        return sum(float(self._weighted(each)) for each in errors) / steps

    @abstractmethod
    def _build(self, origin: Origin, **arguments: Any) -> FactorNetwork: ...

    def _observe(self, matrices: Tensor) -> None:
        """See each chunk of the first window's matrices once, before the network is built."""

    def _distinct(self, network: FactorNetwork, regimes: Tensor) -> Tensor:
        """The rows of a cache's regimes that its prior learns from."""
        return regimes

    def _own_errors(self, matrices: Tensor) -> dict[str, Tensor]:
        """More losses on the fakes of the first shape."""
        return {}

    def _start(self, network: Any, parent: Checkpoint | None) -> None:
        """Bring the network near the data before its first step."""
        if parent and isinstance(parent.network, FactorNetwork):
            # Inherited weights read regimes in the coordinates that they learned.
            self._inherit(network, parent)
        else:
            if parent:
                notify("these data are learned as a factor model, so no weights of init carry over")
            regimes = torch.cat([cache.regimes for cache in self.caches])
            network.whitening.fit(regimes[:, :REGIME_SIZE], REGIME_FLOOR + 1 / self.stream.real)
        pairs = zip(self.shapes, self.caches, strict=True)
        for window, regimes in {shape.window: cache.regimes for shape, cache in pairs}.items():
            network.prior(window).fit(self._distinct(network, regimes))
        if self.noise.rank:
            network.sampling.start_at(self.noise.rank / self.noise.window)
        network.projection.start_at(self.noise.shrinkage, self.noise.strength)

    def _inherit(self, network: FactorNetwork, parent: Checkpoint) -> None:
        """Take every weight that still means the same; the regimes are always the new data's."""
        record = parent.record
        alike = same_variables(self.labels, record.labels)
        if not alike:
            notify(
                "init has other variables, so only its regime and sampling layers carry over"
                + ("; set data.dim to fine-tune all of it" if record.labels is None else "")
            )
        parts = ("whitening", "trunk", "sampling")
        of_the_data = ("priors", "effects", "template", "details")
        weights = {
            name: tensor
            for name, tensor in parent.network.state_dict().items()
            if name.startswith(parts) or (alike and not name.startswith(of_the_data))
        }
        network.load_state_dict(weights, strict=False)

    def _compare(
        self, network: nn.Module, batch: Batch, rng: torch.Generator
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        shape, whiten = self.shapes[batch.shape], self.critics[batch.shape].whitening
        request = Request(shape.dim, shape.window)
        matrices = network(batch.regimes.repeat(2, 1), request, rng).float()
        real, fake = batch.features.repeat(2, 1), in_halves(self.measure, matrices)
        errors = self._pairing(batch.shape, real, fake)
        return (
            whiten(real),
            whiten(fake),
            errors | ({} if batch.shape else self._own_errors(matrices)),
        )

    def _pairing(self, shape: int, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        """How far the fakes' features lie from those of the matrices whose regimes they had."""
        whitened = map(self.critics[shape].whitening, (real, fake))
        regimes = (self.generator.whitening(rows[:, :REGIME_SIZE]) for rows in (real, fake))
        return {"pairing": energy_score(*whitened), "regime": energy_score(*regimes)}
