"""Training the anonymous network or, where each window offers many subsets, the steady one."""

from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.gan.checkpoints import Checkpoint
from corrgan.gan.models.anonymous.network import AnonymousNetwork
from corrgan.gan.models.anonymous.start import Start
from corrgan.gan.models.anonymous.template import ALIGNED
from corrgan.gan.models.factor.features import detailed_features
from corrgan.gan.models.factor.learner import FactorLearner
from corrgan.gan.models.losses import energy_distance
from corrgan.gan.models.steady.network import SteadyNetwork
from corrgan.gan.models.steady.pooling import Pairing, at_window_regimes, has_subsets
from corrgan.gan.training.learner import Origin
from corrgan.gan.training.soap import Soap
from corrgan.matrix.entries import Array

WINDOWS_PER_COMPONENT = 5


class AnonymousLearner(FactorLearner):
    betas: ClassVar = FactorLearner.betas | {"generator": (0.8, 0.99)}
    measure = staticmethod(detailed_features)

    def __init__(self, *arguments: Any) -> None:
        self._first: list[Array] = []
        super().__init__(*arguments)
        pooled = self.caches if isinstance(self.generator, SteadyNetwork) else []
        self.pairings = nn.ModuleList(Pairing(rows, self.stream.windows) for _, rows in pooled)

    def optimiser(self, player: str) -> torch.optim.Optimizer:
        if player == "critic":
            return super().optimiser(player)
        return Soap(self.generator.parameters(), self.betas[player])

    def _observe(self, matrices: Tensor) -> None:
        self._first += list(matrices[: ALIGNED - len(self._first)].double().numpy())

    def _build(self, origin: Origin, **arguments: Any) -> AnonymousNetwork:
        low_mean = float(self.caches[0].regimes[:, 0].quantile(0.1))
        window, windows = self.shapes[0].window, self.stream.windows
        start = Start.of(np.array(self._first), low_mean, window, self.noise.shrinkage)
        arguments |= start.design | {"clusters": self.settings.clusters}
        is_steady = start.is_market and has_subsets(self.stream)
        if origin.resumed.network == SteadyNetwork.kind if origin.resumed else is_steady:
            arguments["components"] = windows // WINDOWS_PER_COMPONENT
            steady = origin.build(SteadyNetwork, **arguments)
            self.caches = at_window_regimes(
                self.shapes, self.caches, windows, steady.design.details
            )
            return steady
        network = origin.build(AnonymousNetwork, **arguments)
        if start.loadings.size and not origin.resumed:
            network.template.copy_(torch.from_numpy(start.loadings))
        return network

    def _start(self, network: AnonymousNetwork, parent: Checkpoint | None) -> None:
        super()._start(network, parent)
        network.start_at(self.caches[0].regimes, self.noise.window)

    def _distinct(self, network: Any, regimes: Tensor) -> Tensor:
        return regimes[: self.stream.windows] if isinstance(network, SteadyNetwork) else regimes

    def _pairing(self, shape: int, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        if self.pairings:
            return self.pairings[shape](real, fake)
        if self.generator.is_plain:
            # Its regime is noise that it draws anew, so following the real one's would add to it.
            return {"pairing": energy_distance(*map(self.critics[shape].whitening, (real, fake)))}
        return super()._pairing(shape, real, fake)
