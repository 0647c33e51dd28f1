"""Training the steady network, which learns from whole windows and from their subsets."""

from typing import Any

import numpy as np
from torch import Tensor, nn

from corrgan.data.split import Split
from corrgan.errors import InputError
from corrgan.gan.models.anonymous.learner import AnonymousLearner
from corrgan.gan.models.anonymous.start import Start
from corrgan.gan.models.anonymous.template import ALIGNED
from corrgan.gan.models.factor.effects import Effects
from corrgan.gan.models.factor.features import detailed_features
from corrgan.gan.models.factor.survey import Survey
from corrgan.gan.models.steady.network import SteadyNetwork
from corrgan.gan.models.steady.pooling import Pairing, at_window_regimes, has_subsets
from corrgan.gan.training.learner import Learner, Origin
from corrgan.gan.training.settings import TrainingConfig
from corrgan.matrix.entries import Array

WINDOWS_PER_COMPONENT, MAX_WINDOW_COMPONENTS = 5, 256


class SteadyLearner(AnonymousLearner):
    def __init__(
        self, survey: Survey, start: Start, config: TrainingConfig, origin: Origin
    ) -> None:
        resumed = origin.resumed
        if resumed and resumed.config["model"]["cache_size"] != survey.settings.cache_size:
            raise InputError("this run's regimes depend on model.cache_size; leave it as it was")
        super().__init__(survey, start, config, origin)
        windows = self.stream.windows
        self.pairings = nn.ModuleList(Pairing(cache.features, windows) for cache in self.caches)

    @classmethod
    def for_run(cls, settings: Any, data: Split, config: TrainingConfig, origin: Origin) -> Learner:
        first: list[Array] = []

        def keep_first(matrices: Tensor) -> None:
            first.extend(matrices[: ALIGNED - len(first)].double().numpy())

        effects, resumed = Effects.of(data, config.seed), origin.resumed
        survey = Survey.of(data, effects, config, origin, detailed_features, keep_first)
        low_mean = float(survey.caches[0].regimes[:, 0].quantile(0.1))
        start = Start.of(np.array(first), low_mean, survey.shapes[0].window, survey.noise.shrinkage)
        suits = start.is_market and has_subsets(survey.stream)
        is_steady = resumed.network == SteadyNetwork.kind if resumed else suits
        return (cls if is_steady else AnonymousLearner)(survey, start, config, origin)

    def _build(self, origin: Origin, **arguments: Any) -> SteadyNetwork:
        """Its design says how many details the regimes have, so they are pooled only now."""
        windows = self.stream.windows
        components = min(MAX_WINDOW_COMPONENTS, windows // WINDOWS_PER_COMPONENT)
        network = origin.build(SteadyNetwork, **arguments | {"components": components})
        self.caches = at_window_regimes(self.shapes, self.caches, windows, network.design.details)
        return network

    def _distinct(self, regimes: Tensor) -> Tensor:
        return regimes[: self.stream.windows]

    def _pairing(self, shape: int, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        return self.pairings[shape](real, fake)
