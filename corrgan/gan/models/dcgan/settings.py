"""The settings of `model=dcgan`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from corrgan.datasets.split import Split
from corrgan.gan.models.matrices.settings import MatrixSettings
from corrgan.gan.training.settings import TrainingConfig

if TYPE_CHECKING:
    from corrgan.gan.training.learner import Learner, Origin


@dataclass
class DcganSettings(MatrixSettings):
    sizes: ClassVar = ("width",)

    def learner(self, data: Split, config: TrainingConfig, origin: "Origin") -> "Learner":
        from corrgan.gan.models.dcgan.learner import DcganLearner

        return DcganLearner(self, data, config, origin)
