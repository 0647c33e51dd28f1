"""Training a factor network: two fakes are drawn at the regime of each real matrix."""

import math
from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.errors import notify
from corrgan.gan.checkpoints import Checkpoint
from corrgan.gan.models.factor.adversarial import AdversarialLearner, Batch
from corrgan.gan.models.factor.features import REGIME_SIZE
from corrgan.gan.models.factor.network import FactorNetwork
from corrgan.gan.models.factor.regimes import component_count
from corrgan.gan.models.factor.survey import Survey
from corrgan.gan.models.halves import in_halves
from corrgan.gan.models.losses import energy_score
from corrgan.gan.models.matrices.settings import scaled
from corrgan.gan.network import Request
from corrgan.gan.training.learner import Origin
from corrgan.gan.training.settings import TrainingConfig
from corrgan.matrix.labels import same_variables

VALIDATION_REGIMES = 256
REGIME_FLOOR = 0.01


class FactorLearner(AdversarialLearner):
    generator: FactorNetwork

    def __init__(
        self, survey: Survey, config: TrainingConfig, origin: Origin, **design: Any
    ) -> None:
        self.shapes, self.stream, self.caches = survey.shapes, survey.stream, survey.caches
        self.noise, self.measure = survey.noise, survey.measure
        network = self._build(
            origin,
            dim=self.stream.dim,
            width=survey.settings.width,
            windows=sorted({shape.window for shape in self.shapes}),
            covariates=survey.effects.described,
            components=component_count(self.stream.total),
            shrinks=self.noise.shrinkage > 0,
            **design,
        )
        if not origin.resumed:
            self._start(network, origin.parent)
            survey.effects.give_to(network)
        super().__init__(network, self.shapes, self.caches, self.stream, survey.split, config)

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

    def _distinct(self, regimes: Tensor) -> Tensor:
        """The rows of a cache's regimes that its prior learns from."""
        return regimes

    def _own_errors(self, matrices: Tensor) -> dict[str, Tensor]:
        """More losses on the fakes of the first shape."""
        return {}

    def _start(self, network: Any, parent: Checkpoint | None) -> None:
        """Bring the network near the data before its first step."""
        if parent and isinstance(parent.network, FactorNetwork):
            # Inherited weights read regimes in the coordinates that they learned.
            network.inherit(self._inheritance(parent.network, parent.record.labels))
        else:
            if parent:
                notify("these data are learned as a factor model, so no weights of init carry over")
            regimes = torch.cat([cache.regimes for cache in self.caches])
            network.whitening.fit(regimes[:, :REGIME_SIZE], REGIME_FLOOR + 1 / self.stream.real)
        pairs = zip(self.shapes, self.caches, strict=True)
        for window, regimes in {shape.window: cache.regimes for shape, cache in pairs}.items():
            network.prior(window).fit(self._distinct(regimes))
        if self.noise.rank:
            network.sampling.start_at(self.noise.rank / self.noise.window)
        network.projection.start_at(self.noise.shrinkage, self.noise.strength)

    def _inheritance(self, parent: FactorNetwork, labels: list[str] | None) -> dict[str, Tensor]:
        """Every weight of the parent that still means the same; `labels` are its variables."""
        weights = parent.bequest(self.shapes[0].window)
        if same_variables(self.stream.population.labels, labels):
            return weights
        notify(
            "init has other variables, so only its regime and sampling layers carry over"
            + ("; set data.dim to fine-tune all of it" if labels is None else "")
        )
        parts = ("whitening", "trunk", "sampling")
        return {name: each for name, each in weights.items() if name.startswith(parts)}

    def _compare(
        self, network: nn.Module, batch: Batch, rng: torch.Generator
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        shape, whiten = self.shapes[batch.shape], self.critics[batch.shape].whitening
        request = Request(shape.dim, shape.window)
        matrices = network(batch.regimes.repeat(2, 1), request, rng).float()
        real, fake = batch.features.repeat(2, 1), in_halves(self.measure, matrices)
        errors = self._pairing(batch.shape, real, fake)
        if batch.shape == 0:
            errors |= self._own_errors(matrices)
        return whiten(real), whiten(fake), errors

    def _pairing(self, shape: int, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        """How far the fakes' features lie from those of the matrices whose regimes they had."""
        whitened = map(self.critics[shape].whitening, (real, fake))
        regimes = (self.generator.whitening(rows[:, :REGIME_SIZE]) for rows in (real, fake))
        return {"pairing": energy_score(*whitened), "regime": energy_score(*regimes)}
