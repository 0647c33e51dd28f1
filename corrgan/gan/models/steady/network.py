"""The anonymous network for random subsets of a wider market."""

import math
from dataclasses import dataclass

from torch import Tensor, nn

from corrgan.gan.models.anonymous.network import AnonymousDesign, AnonymousNetwork
from corrgan.gan.models.factor.features import LEVELS_STD, REGIME_SIZE
from corrgan.gan.models.factor.regimes import Luck, RegimePrior
from corrgan.gan.models.layers import perceptron
from corrgan.gan.network import Request


@dataclass(frozen=True, kw_only=True)
class SteadyDesign(AnonymousDesign):
    details: int = 12  # what else tells one window from another, after the regime's statistics


class SteadyNetwork(AnonymousNetwork):
    """Its regime is a whole window's, and its draws differ only as that window's subsets do."""

    kind = "steady"
    Design = SteadyDesign

    def __init__(self, design: SteadyDesign) -> None:
        super().__init__(design, REGIME_SIZE + design.details)
        # Each length of window has details of its own.
        self.details = nn.ModuleList(
            perceptron(design.details, 2 * design.width, gain=0.3) for _ in design.windows
        )

    def bequest(self, window: int) -> dict[str, Tensor]:
        """The details of these data mean nothing for others, so they are left at their average."""
        weights = super().bequest(window)
        (details,) = self.for_window(self.details, window)
        weights["trunk.0.bias"] = weights["trunk.0.bias"] + details.bias.data
        return {name: each for name, each in weights.items() if not name.startswith("details")}

    def inherit(self, weights: dict[str, Tensor]) -> None:
        super().inherit(weights)
        for each in self.details.parameters():
            each.data.zero_()

    def _state(self, regimes: Tensor, window: int, inputs: Tensor) -> Tensor:
        details = self.for_window(self.details, window)
        return self.trunk[1:](self.trunk[0](inputs) + details(regimes[:, REGIME_SIZE:]))

    def _luck(self, prior: RegimePrior, dim: int) -> Luck:
        """The standard error of the variables' levels, which counts twice in the mean."""
        error = float(prior.weights @ prior.centres[:, LEVELS_STD]) / math.sqrt(dim)
        return 2 * error, error

    def _held(self, request: Request) -> float:
        """Fewer variables or observations than the regime's have more luck than it holds."""
        window = request.window
        return min(1.0, request.dim / self.dim) * min(1.0, window / self.nearest_window(window))
