"""The two generators: one for anonymous variables, one for variables with names."""

import math
from abc import ABC, abstractmethod
from typing import cast

import torch
from torch import Tensor, nn

from corrgan.gan.features import REGIME_SIZE
from corrgan.gan.layers import ProjectionLayer, SamplingLayer, Whitening, perceptron
from corrgan.gan.primitives import argsort, normals
from corrgan.gan.regimes import RegimePrior

GLOBAL_NOISE = 8
OWN_NOISE = 4
FACTORS = 4
PLACE_SIZE = 6
CLUSTERS_PER_SECTOR = 6
LABELLED_RATE = 0.3  # the mean matrix is a close start, so move from it slowly
CORRECTED_FACTORS = 24
CORRECTION_RATE = 0.05
START_MIXING = 0.1
STRAY_RATE = 10.0
MAX_SHARED = 0.995  # twins stay apart enough for a Cholesky factor in float32


class FactorNetwork(nn.Module, ABC):
    """A regime sets a factor model, series are drawn from it, and projection makes the matrix.

    `dim` is the size of the matrices whose regimes it learned, and each of `windows` has a prior.
    """

    def __init__(
        self, dim: int, windows: list[int], components: int, shrinks: bool, width: int
    ) -> None:
        super().__init__()
        self.dim, self.windows = dim, windows
        self.priors = nn.ModuleList(RegimePrior(components) for _ in windows)
        self.whitening = Whitening(REGIME_SIZE)
        self.trunk = perceptron(REGIME_SIZE + GLOBAL_NOISE + 1, 2 * width, 2 * width, width)
        self.sampling = SamplingLayer(width)
        self.projection = ProjectionLayer(width, shrinks)

    def forward(self, regimes: Tensor, dim: int, window: int, rng: torch.Generator) -> Tensor:
        span = regimes.new_full((len(regimes), 1), math.log(self.nearest_window(window) / 252))
        noise = 0.3 * normals(rng, len(regimes), GLOBAL_NOISE)
        state = self.trunk(torch.cat([self.whitening(regimes), noise, 2 * span], dim=1))
        loadings, root = self._factor_model(state, _market(regimes[:, 0, None, None]), dim, rng)
        return self.projection(state, self.sampling(state, loadings, root, window, rng))

    def nearest_window(self, window: int) -> int:
        return min(self.windows, key=lambda known: abs(math.log(known / window)))

    def prior(self, window: int) -> RegimePrior:
        return cast(RegimePrior, self.priors[self.windows.index(self.nearest_window(window))])

    @abstractmethod
    def _factor_model(
        self, state: Tensor, market: Tensor, dim: int, rng: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        """Loadings on the common factors, and a root of the residual covariance."""


class Traits(nn.Module):
    """What each variable is like, from the matrix's state, the variable's token and its noise."""

    def __init__(self, tokens: int, width: int, outputs: int) -> None:
        super().__init__()
        self.tokens = nn.Parameter(0.3 * torch.randn(tokens, width))
        self.noise = nn.Linear(OWN_NOISE, width, bias=False)
        self.emphasis = perceptron(width, width)
        self.own = perceptron(width, width, outputs, gain=0.3)
        self.shared = perceptron(width, outputs, gain=0.1)

    def forward(self, state: Tensor, tokens: Tensor, noise: Tensor) -> Tensor:
        own = nn.functional.embedding(tokens, self.tokens) + self.noise(noise)
        hidden = torch.addcmul(state[:, None], own, 1 + self.emphasis(state)[:, None])
        return self.own(nn.functional.silu(hidden)) + self.shared(state)[:, None]


class AnonymousNetwork(FactorNetwork):
    """Any number of exchangeable variables. Those with nearby places share their residuals."""

    signed: Tensor

    def __init__(
        self,
        dim: int,
        windows: list[int],
        components: int,
        shrinks: bool,
        width: int,
        clusters: int,
    ) -> None:
        super().__init__(dim, windows, components, shrinks, width)
        self.traits = Traits(clusters, width, FACTORS + PLACE_SIZE + 2)
        sectors = torch.randn(clusters // CLUSTERS_PER_SECTOR + 1, PLACE_SIZE)
        scatter = 0.25 * torch.randn(clusters, PLACE_SIZE)
        self.places = nn.Parameter(sectors[torch.arange(clusters) % len(sectors)] + scatter)
        self.register_buffer("signed", torch.zeros(()))

    def start_at(self, regimes: Tensor, window: int) -> None:
        """Where correlations of both signs are strong, start with loadings of both signs."""
        mean, std = regimes[:, :2].T
        excess = (std.square() - mean.square() - 1 / window).median().clamp(min=0).sqrt()
        share = (excess * math.sqrt(FACTORS - 1)).clamp(max=0.9)
        self.signed = (share / (1 - share) / (FACTORS - 1)).sqrt()

    def _factor_model(
        self, state: Tensor, market: Tensor, dim: int, rng: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        uniforms = _stratified(rng, len(state), 1 + OWN_NOISE, dim, max(dim, self.dim))
        clusters = (uniforms[:, 0] * len(self.places)).long()
        noise = torch.special.ndtri(uniforms[:, 1:]).mT
        beta, others, shift, share, scale = self.traits(state, clusters, noise).split(
            [1, FACTORS - 1, PLACE_SIZE, 1, 1], dim=-1
        )
        places = nn.functional.embedding(clusters, self.places) + shift
        lengths = places.square().sum(-1, keepdim=True)
        apart = torch.baddbmm(1 + lengths + lengths.mT, places, places.mT, alpha=-2)
        # A rational quadratic kernel: positive definite, with gradients at any distance.
        weight = (MAX_SHARED * torch.sigmoid(2 * share - 0.8)).sqrt()
        residual = (weight * weight.mT) * apart.reciprocal().square()
        residual.diagonal(dim1=1, dim2=2).fill_(1.0)
        others = others + self.signed * noise[..., 1:]
        loadings = torch.cat([market * (1 + beta + 0.2 * noise[..., :1]), others], dim=-1)
        return loadings, torch.linalg.cholesky_ex(residual)[0] * scale.exp()


class LabelledNetwork(FactorNetwork):
    """Named variables in a fixed order, varying around the eigen-factors of the mean matrix."""

    factors: Tensor
    usual_market: Tensor

    def __init__(
        self, dim: int, windows: list[int], components: int, shrinks: bool, width: int
    ) -> None:
        super().__init__(dim, windows, components, shrinks, width)
        self.traits = Traits(dim, width, FACTORS + 2)
        self.traits.tokens.data *= 0.3
        self.gains = perceptron(width, 2 * dim, gain=0.1)
        self.correction = nn.Parameter(torch.zeros(dim, min(dim, CORRECTED_FACTORS)))
        self.register_buffer("factors", torch.eye(dim))
        self.register_buffer("usual_market", torch.ones(()))

    def start_at(self, mean_matrix: Tensor, shrinkage: float) -> None:
        values, vectors = torch.linalg.eigh(mean_matrix)
        sizes = ((values - shrinkage) / (1 - shrinkage)).clamp(min=0).sqrt()
        self.factors.copy_((vectors * sizes).flip(1))
        self.usual_market = _market((mean_matrix.sum() / self.dim - 1) / (self.dim - 1))

    def _factor_model(
        self, state: Tensor, market: Tensor, dim: int, rng: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        variables = torch.arange(dim, device=state.device)
        traits = self.traits(state, variables, normals(rng, len(state), dim, OWN_NOISE))
        beta, others, scale, stray = (LABELLED_RATE * traits).split([1, FACTORS - 1, 1, 1], dim=-1)
        gains, mixing = (LABELLED_RATE * self.gains(state)).exp()[..., None].chunk(2, dim=1)
        correction = nn.functional.pad(self.correction, (0, dim - self.correction.shape[1]))
        factors = self.factors + CORRECTION_RATE * correction
        # A subject's own patterns are blends of the shared ones, not scattered over variables.
        blends = factors @ (START_MIXING * mixing * normals(rng, len(state), dim, FACTORS))
        factors = factors * gains.mT
        # Only as far as the leading factor is a market, with one sign, does it follow the mean.
        leading = self.factors[:, 0]
        gain = (market / self.usual_market) ** (leading.sum() / leading.abs().sum()).square()
        loadings = torch.cat([gain * (factors[..., :1] + beta), others], dim=-1) + blends
        # Now and then a variable strays from its usual neighbours, in a direction of its own.
        directions = normals(rng, len(state), dim, dim - 1) / math.sqrt(dim)
        strays = nn.functional.softplus(STRAY_RATE * stray - 1.5) * directions
        return loadings, factors[..., 1:] * scale.exp() + strays


def _market(mean: Tensor) -> Tensor:
    """The market loading that gives this mean beside residuals of unit variance."""
    mean = mean.clamp(0.01, 0.95)
    return (mean / (1 - mean)).sqrt()


def _stratified(rng: torch.Generator, batch: int, columns: int, dim: int, strata: int) -> Tensor:
    """Uniforms as `dim` draws without replacement from a population of `strata` give them.

    A regime already holds the luck of drawing that population, so independent draws would
    count it twice.
    """
    ranks = argsort(torch.rand(batch, columns, strata, generator=rng, device=rng.device))
    within = torch.rand(batch, columns, dim, generator=rng, device=rng.device)
    return ((ranks[..., :dim] + within) / strata).clamp(1e-5, 1 - 1e-5)
