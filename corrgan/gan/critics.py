"""The critic, which sees a matrix through statistics that ignore the order of its variables."""

import math

import torch
from torch import Tensor, nn

from corrgan.networks.layers import Whitening, perceptron
from corrgan.networks.primitives import randn

WIDTH = 128
OUTLYING = 4.0
FLOOR = 0.0056  # of its whitening: how narrow a direction it magnifies
PLENTY = 5000  # matrices


class Critic(nn.Module):
    """Judges matrices of one shape, by their whitened features."""

    def __init__(self, features: Tensor, real: int, floor: float) -> None:
        super().__init__()
        size = features.shape[1]
        # Few matrices understate the narrow directions, and are learned by heart unless blurred.
        scarcity = max(0.0, 1 / real - 1 / PLENTY)
        self.whitening = Whitening(size, OUTLYING).fit(features, floor + 20 * scarcity)
        self.blur = 10 * math.sqrt(scarcity)
        self.score = perceptron(size, WIDTH, WIDTH, 1)

    def blurred(self, rows: Tensor, rng: torch.Generator) -> Tensor:
        return rows + self.blur * randn(rng, *rows.shape) if self.blur else rows
