"""The usual critic, which sees a matrix through statistics that ignore its variables' order."""

import math
from typing import Any, Self

import torch
from torch import Tensor, nn

from corrgan.gan.features import Measure, detailed_features
from corrgan.matrix.inputs import valid_stack
from corrgan.networks.layers import Whitening, perceptron
from corrgan.networks.primitives import randn

WIDTH = 128
OUTLYING = 4.0
FLOOR = 0.0056  # of its whitening: how narrow a direction it magnifies
PLENTY = 5000  # matrices


class StatisticsCritic(nn.Module):
    """Judges matrices of one size by their whitened statistics. `of` makes one for some data."""

    def __init__(self, measure: Measure, real: Tensor) -> None:
        super().__init__()
        self.measure, self.whitening = measure, whitening_of(real)
        self.blur = 10 * math.sqrt(_scarcity(real))
        self.score = perceptron(real.shape[1], WIDTH, WIDTH, 1)

    @classmethod
    def of(cls, matrices: Any) -> Self:
        """From a few hundred real matrices, or more."""
        return cls(detailed_features, statistics_of(matrices))

    def forward(self, matrices: Tensor) -> Tensor:
        return self.score(self.whitening(self.measure(matrices)))[:, 0]

    def view(self, statistics: Tensor, rng: torch.Generator) -> Tensor:
        """What `score` is given in training."""
        rows = self.whitening(statistics)
        return rows + self.blur * randn(rng, *rows.shape) if self.blur else rows


def statistics_of(matrices: Any) -> Tensor:
    stack = torch.from_numpy(valid_stack(matrices)[0]).float()
    return torch.cat([detailed_features(chunk) for chunk in stack.split(64)])


def whitening_of(real: Tensor) -> Whitening:
    return Whitening(real.shape[1], OUTLYING).fit(real, FLOOR + 20 * _scarcity(real))


def _scarcity(real: Tensor) -> float:
    """Few matrices understate the narrow directions, and are learned by heart unless blurred."""
    return max(0.0, 1 / len(real) - 1 / PLENTY)
