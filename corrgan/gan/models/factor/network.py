"""The path from a regime to a matrix, which the anonymous and the labelled network share."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.gan.models.factor.conditions import note_extrapolation
from corrgan.gan.models.factor.features import REGIME_SIZE
from corrgan.gan.models.factor.regimes import Mixture, RegimePrior
from corrgan.gan.models.layers import ProjectionLayer, SamplingLayer, Whitening, perceptron
from corrgan.gan.models.primitives import randn
from corrgan.gan.network import MatrixNetwork, Sampler
from corrgan.matrix.entries import Array, tidy


@dataclass(frozen=True, kw_only=True)
class FactorDesign:
    dim: int  # of the matrices whose regimes it learned
    width: int
    windows: list[int]  # each has a prior
    components: int  # of a prior
    shrinks: bool
    global_noise: int = 8
    own_noise: int = 4
    factors: int = 4
    lowest_mean: float = 0.01  # that the market loading follows
    outlying: float = 4.0
    tail_rate: float = 3.0


class FactorNetwork(MatrixNetwork):
    """A regime sets a factor model, series are drawn from it, and projection makes the matrix."""

    any_window = True

    def __init__(self, design: FactorDesign) -> None:
        super().__init__(design)
        self.dim, self.windows, width = design.dim, design.windows, design.width
        self.priors = nn.ModuleList(RegimePrior(design.components) for _ in design.windows)
        self.whitening = Whitening(REGIME_SIZE, design.outlying)
        self.trunk = perceptron(REGIME_SIZE + design.global_noise + 1, 2 * width, 2 * width, width)
        self.sampling = SamplingLayer(width, design.tail_rate)
        self.projection = ProjectionLayer(width, design.shrinks)

    def forward(self, regimes: Tensor, dim: int, window: int, rng: torch.Generator) -> Tensor:
        span = regimes.new_full((len(regimes), 1), math.log(self.nearest_window(window) / 252))
        noise = 0.3 * randn(rng, len(regimes), self.design.global_noise)
        state = self.trunk(torch.cat([self.whitening(regimes), noise, 2 * span], dim=1))
        market = self._market(regimes[:, 0, None, None])
        loadings, root = self._factor_model(state, market, dim, rng)
        return self.projection(state, self.sampling(state, loadings, root, window, rng))

    def sampler(self, dim: int, window: int, conditions: dict[str, float]) -> Sampler:
        prior = self.prior(window)
        mixture = prior.given(**conditions)
        note_extrapolation(prior, self.windows, window, conditions, mixture.distance)
        return partial(self._draw, mixture, dim, window)

    def nearest_window(self, window: int) -> int:
        return min(self.windows, key=lambda known: abs(math.log(known / window)))

    def prior(self, window: int) -> RegimePrior:
        return cast(RegimePrior, self.priors[self.windows.index(self.nearest_window(window))])

    @abstractmethod
    def _factor_model(
        self, state: Tensor, market: Tensor, dim: int, rng: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        """Loadings on the common factors, and a root of the residual covariance."""

    def _market(self, mean: Tensor) -> Tensor:
        """The market loading that gives this mean beside residuals of unit variance."""
        mean = mean.clamp(self.design.lowest_mean, 0.95)
        return (mean / (1 - mean)).sqrt()

    def _draw(
        self, prior: Mixture, dim: int, window: int, count: int, rng: np.random.Generator
    ) -> Array:
        stream = self.torch_stream(rng)
        regimes = torch.tensor(prior.sample(count, rng), dtype=torch.float32, device=stream.device)
        return tidy(self(regimes, dim, window, stream).cpu().numpy())


class Traits(nn.Module):
    """What each variable is like, from the matrix's state, the variable's token and its noise."""

    def __init__(self, tokens: int, design: FactorDesign, outputs: int) -> None:
        super().__init__()
        width = design.width
        self.tokens = nn.Parameter(0.3 * torch.randn(tokens, width))
        self.noise = nn.Linear(design.own_noise, width, bias=False)
        self.emphasis = perceptron(width, width)
        self.own = perceptron(width, width, outputs, gain=0.3)
        self.shared = perceptron(width, outputs, gain=0.1)

    def forward(self, state: Tensor, tokens: Tensor, noise: Tensor) -> Tensor:
        own = nn.functional.embedding(tokens, self.tokens) + self.noise(noise)
        hidden = torch.addcmul(state[:, None], own, 1 + self.emphasis(state)[:, None])
        return self.own(nn.functional.silu(hidden)) + self.shared(state)[:, None]
