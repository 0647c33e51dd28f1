"""Training the anonymous network, from a start that suits the data."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from corrgan.gan.checkpoints import Checkpoint
from corrgan.gan.models.anonymous.network import AnonymousNetwork
from corrgan.gan.models.anonymous.template import ALIGNED, Template, excess_variance, find_template
from corrgan.gan.models.factor.learner import FactorLearner
from corrgan.gan.training.learner import Origin
from corrgan.matrix.entries import Array, off_diagonal

WEAK_MARKET = 0.03  # a mean correlation
MARKET_SPREAD = 0.08  # of the true correlations, at the network's start with a variety of 1


class AnonymousLearner(FactorLearner):
    def __init__(self, *arguments: Any) -> None:
        self._first: list[Array] = []
        super().__init__(*arguments)

    def _observe(self, matrices: Tensor) -> None:
        self._first += list(matrices[: ALIGNED - len(self._first)].double().numpy())

    def _build(self, origin: Origin, **arguments: Any) -> AnonymousNetwork:
        if origin.resumed:
            return origin.build(AnonymousNetwork, **arguments, clusters=self.settings.clusters)
        matrices, window = np.array(self._first), self.shapes[0].window
        means = off_diagonal(matrices).mean(axis=1, keepdims=True)
        none = Template(np.empty((0, 0)), excess_variance(matrices, means, window))
        loadings, excess, flips = find_template(matrices, window) or none
        variety = math.sqrt(max(excess, 0.05 / window)) / MARKET_SPREAD
        is_plain = variety < 0.5 or loadings.size > 0
        is_weak = self.caches[0].regimes[:, 0].quantile(0.1) < WEAK_MARKET
        has_level = (is_plain or is_weak) and not flips
        network = origin.build(
            AnonymousNetwork,
            **arguments,
            flips=flips,
            clusters=self.settings.clusters,
            template=loadings.shape[1],
            variety=min(1.0, variety) if is_plain else 1.0,
            level=1 / (1 - self.noise.shrinkage) if has_level else 0.0,
            lowest_mean=1e-4 if has_level else 0.01,
        )
        if loadings.size:
            network.template.copy_(torch.from_numpy(loadings))
        return network

    def _start(self, network: AnonymousNetwork, parent: Checkpoint | None) -> None:
        super()._start(network, parent)
        network.start_at(self.caches[0].regimes, self.noise.window)
