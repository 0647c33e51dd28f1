"""Training the anonymous network or, where each window offers many subsets, the steady one."""

from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.errors import InputError
from corrgan.gan.checkpoints import Checkpoint
from corrgan.gan.models.anonymous.network import AnonymousNetwork
from corrgan.gan.models.anonymous.start import Start
from corrgan.gan.models.anonymous.template import ALIGNED
from corrgan.gan.models.factor.features import detailed_features
from corrgan.gan.models.factor.learner import FactorLearner
from corrgan.gan.models.factor.network import FactorNetwork
from corrgan.gan.models.losses import energy_distance
from corrgan.gan.models.steady.network import SteadyNetwork
from corrgan.gan.models.steady.pooling import Pairing, at_window_regimes, has_subsets
from corrgan.gan.training.learner import Origin
from corrgan.gan.training.soap import Soap
from corrgan.matrix.entries import Array

WINDOWS_PER_COMPONENT, MAX_COMPONENTS = 5, 256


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
        if resumed := origin.resumed:
            if resumed.network != SteadyNetwork.kind:
                return origin.build(AnonymousNetwork, **arguments, clusters=self.settings.clusters)
            if resumed.config["model"]["cache_size"] != self.settings.cache_size:
                raise InputError(
                    "this run's regimes depend on model.cache_size; leave it as it was"
                )
            return self._steady(origin, arguments)
        low_mean = float(self.caches[0].regimes[:, 0].quantile(0.1))
        window = self.shapes[0].window
        start = Start.of(np.array(self._first), low_mean, window, self.noise.shrinkage)
        arguments |= start.design | {"clusters": self.settings.clusters}
        if start.is_market and has_subsets(self.stream):
            return self._steady(origin, arguments)
        network = origin.build(AnonymousNetwork, **arguments)
        if start.loadings.size:
            network.template.copy_(torch.from_numpy(start.loadings))
        return network

    def _steady(self, origin: Origin, arguments: dict[str, Any]) -> SteadyNetwork:
        windows = self.stream.windows
        components = min(MAX_COMPONENTS, windows // WINDOWS_PER_COMPONENT)
        network = origin.build(SteadyNetwork, **arguments | {"components": components})
        self.caches = at_window_regimes(self.shapes, self.caches, windows, network.design.details)
        return network

    def _start(self, network: AnonymousNetwork, parent: Checkpoint | None) -> None:
        super()._start(network, parent)
        network.start_at(self.caches[0].regimes, self.noise.window)

    def _inherit(self, network: FactorNetwork, parent: Checkpoint) -> None:
        """The details of other data mean nothing here, so start from the parent at its average."""
        super()._inherit(network, parent)
        if isinstance(source := parent.network, SteadyNetwork):
            (details,) = source.for_window(source.details, self.shapes[0].window)
            network.get_parameter("trunk.0.bias").data += details.bias.data
        if isinstance(network, SteadyNetwork):
            for weights in network.details.parameters():
                weights.data.zero_()

    def _distinct(self, network: Any, regimes: Tensor) -> Tensor:
        return regimes[: self.stream.windows] if isinstance(network, SteadyNetwork) else regimes

    def _pairing(self, shape: int, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        if self.pairings:
            return self.pairings[shape](real, fake)
        if self.generator.is_plain:
            # Its regime is noise that it draws anew, so following the real one's would add to it.
            return {"pairing": energy_distance(*map(self.critics[shape].whitening, (real, fake)))}
        return super()._pairing(shape, real, fake)
