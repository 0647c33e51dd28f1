"""Training the labelled network, which must also match each entry's own mean and spread."""

from typing import Any

from torch import Tensor

from corrgan.data.split import Split
from corrgan.networks.checkpoints import Checkpoint
from corrgan.training.matrices.effects import Effects
from corrgan.gan.features import features
from corrgan.gan.models.factor.learner import FactorLearner
from corrgan.gan.models.factor.survey import Survey
from corrgan.gan.labelled.edges import EdgeMoments, centred_entries, edge_loss
from corrgan.gan.labelled.network import LabelledNetwork
from corrgan.training.learner import Origin
from corrgan.training.settings import TrainingConfig

# It starts near the data, and a few subjects have soon taught all that holds for unseen ones.
STEPS_PER_MATRIX, FEWEST_STEPS = 20, 512


class LabelledLearner(FactorLearner):
    edge_means: Tensor
    edge_variances: Tensor

    def __init__(
        self, split: Split, effects: Effects, config: TrainingConfig, origin: Origin
    ) -> None:
        self._moments = EdgeMoments(effects.population.dim)
        survey = Survey.of(split, effects, config, origin, features, self._moments.add)
        super().__init__(survey, config, origin)
        self.register_buffer("edge_means", self._moments.means(), persistent=False)
        self.register_buffer("edge_variances", self._moments.variances(), persistent=False)

    def default_steps(self) -> int:
        return min(super().default_steps(), max(FEWEST_STEPS, STEPS_PER_MATRIX * self.stream.real))

    def unused_settings(self) -> tuple[str, ...]:
        return ("clusters",)

    def _build(self, origin: Origin, **arguments: Any) -> LabelledNetwork:
        return origin.build(LabelledNetwork, **arguments)

    def _start(self, network: LabelledNetwork, parent: Checkpoint | None) -> None:
        super()._start(network, parent)
        network.start_at(self._moments.mean_matrix(), self.noise.shrinkage)

    def _own_errors(self, matrices: Tensor) -> dict[str, Tensor]:
        deviations = centred_entries(matrices) - self.edge_means
        return {"edges": edge_loss(deviations, self.edge_variances)}
