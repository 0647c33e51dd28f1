"""Training the labelled network, which must also match each entry's own mean and spread."""

from typing import Any

from torch import Tensor

from corrgan.datasets.split import Split
from corrgan.gan.checkpoints import Checkpoint
from corrgan.gan.models.factor.effects import Effects
from corrgan.gan.models.factor.features import features
from corrgan.gan.models.factor.learner import FactorLearner
from corrgan.gan.models.factor.survey import Survey
from corrgan.gan.models.labelled.edges import centred_entries, edge_loss
from corrgan.gan.models.labelled.network import LabelledNetwork
from corrgan.gan.training.learner import Origin
from corrgan.gan.training.settings import TrainingConfig

# It starts near the data, and a few subjects have soon taught all that holds for unseen ones.
STEPS_PER_MATRIX, FEWEST_STEPS = 20, 512


class LabelledLearner(FactorLearner):
    edge_means: Tensor
    edge_variances: Tensor

    def __init__(
        self, split: Split, effects: Effects, config: TrainingConfig, origin: Origin
    ) -> None:
        self._sums: list[Any] = [0, 0, 0]  # of the matrices, their centred entries, and the squares
        survey = Survey.of(split, effects, config, origin, features, self._observe)
        super().__init__(survey, config, origin)
        total = self.stream.total
        _, means, squares = (each / total for each in self._sums)
        # With the variance of the mean's own error, as a new subject would show it.
        variances = (squares - means**2).clamp(min=0) * (total + 1) / (total - 1)
        self.register_buffer("edge_means", means, persistent=False)
        self.register_buffer("edge_variances", variances, persistent=False)

    def default_steps(self) -> int:
        return min(super().default_steps(), max(FEWEST_STEPS, STEPS_PER_MATRIX * self.stream.real))

    def unused_settings(self) -> tuple[str, ...]:
        return ("clusters",)

    def _observe(self, matrices: Tensor) -> None:
        edges = centred_entries(matrices)
        more = (matrices.sum(0), edges.sum(0), edges.square().sum(0))
        self._sums = [old + new for old, new in zip(self._sums, more, strict=True)]

    def _build(self, origin: Origin, **arguments: Any) -> LabelledNetwork:
        return origin.build(LabelledNetwork, **arguments)

    def _start(self, network: LabelledNetwork, parent: Checkpoint | None) -> None:
        super()._start(network, parent)
        network.start_at(self._sums[0] / self.stream.total, self.noise.shrinkage)

    def _own_errors(self, matrices: Tensor) -> dict[str, Tensor]:
        deviations = centred_entries(matrices) - self.edge_means
        return {"edges": edge_loss(deviations, self.edge_variances)}
