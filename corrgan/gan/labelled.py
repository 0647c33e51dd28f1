"""The network for variables with names, which vary around the mean matrix's eigenvectors.

The regime sets each factor's gain, and how slow it is: a slow factor has fewer effective
observations, as broad brain networks do.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from corrgan.gan.factor import Estimation, FactorDesign, FactorNetwork, Traits
from corrgan.gan.features import REGIME_SIZE
from corrgan.networks.base import Request
from corrgan.networks.layers import perceptron
from corrgan.networks.primitives import randn


@dataclass(frozen=True, kw_only=True)
class LabelledDesign(FactorDesign):
    floored: bool  # its regimes end in each matrix's `floor_statistics`
    slow_rate: float = 1.7  # at 0, all factors have the same effective length
    trait_rate: float = 0.3  # the mean matrix is a close start, so move from it slowly
    corrected_factors: int = 24
    correction_rate: float = 0.05
    mixing_rate: float = 0.1
    stray_rate: float = 10.0
    length_rate: float = 14.0


class LabelledNetwork(FactorNetwork):
    """Named variables in a fixed order, varying around the eigen-factors of the mean matrix."""

    name = "labelled"
    Design = LabelledDesign
    factors: Tensor
    usual_market: Tensor

    def __init__(self, design: LabelledDesign) -> None:
        super().__init__(design, REGIME_SIZE + 2 * design.floored)
        dim, width = design.dim, design.width
        self.traits = Traits(dim, design, design.factors + 2)
        self.traits.tokens.data *= 0.3
        self.gains = perceptron(width, 2 * dim, gain=0.1)
        self.correction = nn.Parameter(torch.zeros(dim, min(dim, design.corrected_factors)))
        if design.slow_rate:
            self.slowness = perceptron(width, dim - 1, gain=0.1)
        if design.floored:
            self.apart = (REGIME_SIZE, 0)  # so that no draw is a blend of two scanners
            self.lengths = nn.Parameter(torch.zeros(2 * width))
        self.register_buffer("factors", torch.eye(dim))
        self.register_buffer("usual_market", torch.ones(()))

    def start_at(self, mean_matrix: Tensor, shrinkage: float) -> None:
        values, vectors = torch.linalg.eigh(mean_matrix)
        sizes = ((values - shrinkage) / (1 - shrinkage)).clamp(min=0).sqrt()
        self.factors.copy_((vectors * sizes).flip(1))
        self.usual_market = self._market((mean_matrix.sum() / self.dim - 1) / (self.dim - 1))
        if self.design.slow_rate:  # broad factors are slower than a single variable's noise
            self.slowness.get_parameter("0.bias").data = 0.3 * (sizes.flip(0)[1:] + 0.3).log()

    def _particulars(self, regimes: Tensor, window: int) -> Tensor | float:
        if not self.design.floored:
            return 0.0
        return self.design.length_rate * regimes[:, REGIME_SIZE, None] * self.lengths

    def _estimation(self, state: Tensor, regimes: Tensor) -> Estimation:
        rate = self.design.slow_rate
        slowness = rate * self.slowness(state)[..., None] if rate else None
        return Estimation(slowness, *regimes[:, REGIME_SIZE:, None, None].unbind(1))

    def _factor_model(
        self, state: Tensor, market: Tensor, request: Request, rng: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        design, dim = self.design, request.dim
        variables = torch.arange(dim, device=state.device)
        traits = self.traits(state, variables, randn(rng, len(state), dim, design.own_noise))
        beta, others, scale, stray = (design.trait_rate * traits).split(
            [1, design.factors - 1, 1, 1], dim=-1
        )
        gains, mixing = (design.trait_rate * self.gains(state)).exp()[..., None].chunk(2, dim=1)
        correction = nn.functional.pad(self.correction, (0, dim - self.correction.shape[1]))
        factors = self.factors + design.correction_rate * correction
        # A subject's own patterns are blends of the shared ones, not scattered over variables.
        blends = factors @ (
            design.mixing_rate * mixing * randn(rng, len(state), dim, design.factors)
        )
        factors = factors * gains.mT
        # Only as far as the leading factor is a market, with one sign, does it follow the mean.
        leading = self.factors[:, 0]
        gain = (market / self.usual_market) ** (leading.sum() / leading.abs().sum()).square()
        loadings = torch.cat([gain * (factors[..., :1] + beta), others], dim=-1) + blends
        # Now and then a variable strays from its usual neighbours, in a direction of its own.
        directions = randn(rng, len(state), dim, dim - 1) / math.sqrt(dim)
        strays = nn.functional.softplus(design.stray_rate * stray - 1.5) * directions
        return loadings, factors[..., 1:] * scale.exp() + strays
