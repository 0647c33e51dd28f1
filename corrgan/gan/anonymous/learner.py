"""Training the anonymous network."""

from typing import Any, ClassVar

import torch
from torch import Tensor

from corrgan.networks.checkpoints import Checkpoint
from corrgan.gan.anonymous.network import AnonymousNetwork
from corrgan.gan.anonymous.start import Start
from corrgan.gan.models.factor.learner import FactorLearner
from corrgan.gan.models.factor.survey import Survey
from corrgan.training.games import energy_distance
from corrgan.training.learner import Origin
from corrgan.training.settings import TrainingConfig
from corrgan.training.soap import Soap


class AnonymousLearner(FactorLearner):
    betas: ClassVar = FactorLearner.betas | {"generator": (0.8, 0.99)}
    generator: AnonymousNetwork

    def __init__(
        self, survey: Survey, start: Start, config: TrainingConfig, origin: Origin
    ) -> None:
        self._template = torch.from_numpy(start.loadings)
        super().__init__(survey, config, origin, **start.design, clusters=survey.settings.clusters)

    def optimiser(self, player: str) -> torch.optim.Optimizer:
        if player == "critic":
            return super().optimiser(player)
        return Soap(self.generator.parameters(), self.betas[player])

    def unused_settings(self) -> tuple[str, ...]:
        return ("regime", "edges") if self.generator.is_plain else ("edges",)

    def _build(self, origin: Origin, **arguments: Any) -> AnonymousNetwork:
        return origin.build(AnonymousNetwork, **arguments)

    def _start(self, network: AnonymousNetwork, parent: Checkpoint | None) -> None:
        super()._start(network, parent)
        network.start_at(self.caches[0].regimes, self.noise.window)
        if network.design.template:
            network.template.copy_(self._template)

    def _pairing(self, shape: int, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        if self.generator.is_plain:
            # Its regime is noise that it draws anew, so following the real one's would add to it.
            return {"pairing": energy_distance(*map(self.critics[shape].whitening, (real, fake)))}
        return super()._pairing(shape, real, fake)
