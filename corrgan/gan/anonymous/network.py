"""The network for anonymous variables."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from corrgan.gan.factor import FactorDesign, FactorNetwork, Traits
from corrgan.gan.features import REGIME_SIZE
from corrgan.networks.base import Request
from corrgan.networks.layers import perceptron
from corrgan.networks.primitives import permutations

CLUSTERS_PER_SECTOR = 6  # at the start
TINY = 1e-6


@dataclass(frozen=True, kw_only=True)
class AnonymousDesign(FactorDesign):
    clusters: int
    template: int  # factors on which each of `dim` variables has loadings of its own
    flips: float  # the chance that a variable takes those with the opposite sign
    variety: float  # how much the variables differ beyond those, where stocks are 1
    level: float  # the series' mean correlation over the regime's; 0 leaves it to the loadings
    details: int  # what else tells one window's regime from another's; 0 if a matrix has its own
    place_size: int = 6
    max_shared: float = 0.995  # twins stay apart enough for a Cholesky factor in float32


class AnonymousNetwork(FactorNetwork):
    """Any number of exchangeable variables. Those with nearby places share their residuals.

    With `details`, it learned subsets of a wider market.
    """

    name = "anonymous"
    Design = AnonymousDesign
    any_dim = True
    signed: Tensor
    template: Tensor

    def __init__(self, design: AnonymousDesign) -> None:
        super().__init__(design, REGIME_SIZE + design.details)
        clusters, self.of_subsets = design.clusters, bool(design.details)
        self.varies_little = bool(design.template) or design.variety < 1
        self.traits = Traits(clusters, design, design.factors + design.place_size + 2)
        sectors = torch.randn(clusters // CLUSTERS_PER_SECTOR + 1, design.place_size)
        scatter = 0.25 * torch.randn(clusters, design.place_size)
        self.places = nn.Parameter(sectors[torch.arange(clusters) % len(sectors)] + scatter)
        self.register_buffer("signed", torch.zeros(()))
        if design.template:
            self.register_buffer("template", torch.zeros(design.dim, design.template))
        # Each length of window has details of its own.
        self.details = nn.ModuleList(
            perceptron(design.details, 2 * design.width, gain=0.3)
            for _ in design.windows
            if design.details
        )

    def start_at(self, regimes: Tensor, window: int) -> None:
        """Where correlations of both signs are strong, start with loadings of both signs."""
        if self.varies_little:
            self.sampling.start_calm()
            self.signed.zero_()
            return
        mean, std = regimes[:, :2].T
        excess = (std.square() - mean.square() - 1 / window).median().clamp(min=0).sqrt()
        others = self.design.factors - 1
        share = (excess * math.sqrt(others)).clamp(max=0.9)
        self.signed = (share / (1 - share) / others).sqrt()

    def transferable(self, window: int) -> dict[str, Tensor]:
        """The details of these data mean nothing for others, so they are left at their average."""
        weights = super().transferable(window)
        if self.details:
            (details,) = self.for_window(self.details, window)
            weights["trunk.0.bias"] = weights["trunk.0.bias"] + details.bias.data
        return {name: each for name, each in weights.items() if not name.startswith("details")}

    def inherit(self, weights: dict[str, Tensor]) -> None:
        super().inherit(weights)
        for each in self.details.parameters():
            each.data.zero_()

    def _particulars(self, regimes: Tensor, window: int) -> Tensor | float:
        if not self.details:
            return 0.0
        return self.for_window(self.details, window)(regimes[:, REGIME_SIZE:])

    def _factor_model(
        self, state: Tensor, market: Tensor, request: Request, rng: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        design, variety, dim = self.design, self.design.variety, request.dim
        if design.level:  # it is that of a whole matrix, of which a smaller one is a part
            dim = max(dim, self.dim)
        uniforms = _stratified(rng, len(state), 1 + design.own_noise, dim, max(dim, self.dim))
        clusters = (uniforms[:, 0] * len(self.places)).long()
        noise = torch.special.ndtri(uniforms[:, 1:]).mT
        beta, others, shift, share, scale = self.traits(state, clusters, noise).split(
            [1, design.factors - 1, design.place_size, 1, 1], dim=-1
        )
        places = nn.functional.embedding(clusters, self.places) + shift
        residual = residual_correlations(places, share, variety * design.max_shared)
        signs = nn.functional.pad(noise[..., 1:], (0, design.factors - design.own_noise))
        others = math.sqrt(variety) * others + self.signed * signs
        root = torch.linalg.cholesky_ex(residual)[0] * (variety * scale).exp()
        if design.template:
            rows = self.template[(uniforms[:, 0] * self.dim).long()]
            turned = torch.rand(*rows.shape[:2], 1, generator=rng, device=rng.device) < design.flips
            rows = torch.where(turned, -rows, rows)
            return others, torch.cat([rows, root], dim=-1)
        market = market * (1 + variety * beta + variety * 0.2 * noise[..., :1])
        return torch.cat([market, others], dim=-1), root

    def _finished(self, series: Tensor, mean: Tensor, dim: int) -> Tensor:
        """Scale the series' average until it has the variance that the mean implies.

        No loadings give a negative mean; taking part of the average out of every series does.
        """
        if not self.design.level:
            return series
        count = series.shape[1]
        # More variables cannot be as negative, so they share the same weakness of their average.
        goal = (
            1 + self.design.level * mean * torch.where(mean < 0, self.dim - 1, count - 1)
        ) / count
        goal = goal.clamp(TINY, 1 - TINY)
        for _ in range(2):
            series = nn.functional.normalize(series, dim=-1)
            average = series.mean(1, keepdim=True)
            reached = average.square().sum(-1, keepdim=True).clamp(TINY, 1 - TINY)
            gain = ((goal.logit() - reached.logit()) / 2).exp()
            series = torch.addcmul(series, gain - 1, average)
        return series[:, :dim]


def residual_correlations(places: Tensor, share: Tensor, most: float) -> Tensor:
    """A rational quadratic kernel: positive definite, with gradients at any distance."""
    lengths = places.square().sum(-1, keepdim=True)
    apart = torch.baddbmm(1 + lengths + lengths.mT, places, places.mT, alpha=-2)
    weight = (most * torch.sigmoid(2 * share - 0.8)).sqrt()
    residual = (weight * weight.mT) * apart.reciprocal().square()
    residual.diagonal(dim1=1, dim2=2).fill_(1.0)
    return residual


def _stratified(rng: torch.Generator, batch: int, columns: int, dim: int, strata: int) -> Tensor:
    """Uniforms as `dim` draws without replacement from a population of `strata` give them.

    A regime already holds the chance in drawing that population, so independent draws would
    count it twice.
    """
    ranks = permutations(rng, batch, columns, strata)
    within = torch.rand(batch, columns, dim, generator=rng, device=rng.device)
    return ((ranks[..., :dim] + within) / strata).clamp(1e-5, 1 - 1e-5)
