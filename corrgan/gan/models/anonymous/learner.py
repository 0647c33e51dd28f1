"""Training the anonymous network."""

from typing import Any

from corrgan.gan.checkpoints import Checkpoint
from corrgan.gan.models.anonymous.network import AnonymousNetwork
from corrgan.gan.models.factor.learner import FactorLearner
from corrgan.gan.training.learner import Origin


class AnonymousLearner(FactorLearner):
    def _build(self, origin: Origin, **arguments: Any) -> AnonymousNetwork:
        return origin.build(AnonymousNetwork, clusters=self.settings.clusters, **arguments)

    def _start(self, network: AnonymousNetwork, parent: Checkpoint | None) -> None:
        super()._start(network, parent)
        network.start_at(self.caches[0].regimes, self.noise.window)
