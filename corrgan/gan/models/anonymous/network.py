"""The network for anonymous variables."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from corrgan.gan.models.factor.network import FactorDesign, FactorNetwork, Traits
from corrgan.gan.models.primitives import argsort

CLUSTERS_PER_SECTOR = 6  # at the start


@dataclass(frozen=True, kw_only=True)
class AnonymousDesign(FactorDesign):
    clusters: int
    place_size: int = 6
    max_shared: float = 0.995  # twins stay apart enough for a Cholesky factor in float32


class AnonymousNetwork(FactorNetwork):
    """Any number of exchangeable variables. Those with nearby places share their residuals."""

    kind = "anonymous"
    Design = AnonymousDesign
    any_dim = True
    signed: Tensor

    def __init__(self, design: AnonymousDesign) -> None:
        super().__init__(design)
        clusters = design.clusters
        self.traits = Traits(clusters, design, design.factors + design.place_size + 2)
        sectors = torch.randn(clusters // CLUSTERS_PER_SECTOR + 1, design.place_size)
        scatter = 0.25 * torch.randn(clusters, design.place_size)
        self.places = nn.Parameter(sectors[torch.arange(clusters) % len(sectors)] + scatter)
        self.register_buffer("signed", torch.zeros(()))

    def start_at(self, regimes: Tensor, window: int) -> None:
        """Where correlations of both signs are strong, start with loadings of both signs."""
        mean, std = regimes[:, :2].T
        excess = (std.square() - mean.square() - 1 / window).median().clamp(min=0).sqrt()
        others = self.design.factors - 1
        share = (excess * math.sqrt(others)).clamp(max=0.9)
        self.signed = (share / (1 - share) / others).sqrt()

    def _factor_model(
        self, state: Tensor, market: Tensor, dim: int, rng: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        design = self.design
        uniforms = _stratified(rng, len(state), 1 + design.own_noise, dim, max(dim, self.dim))
        clusters = (uniforms[:, 0] * len(self.places)).long()
        noise = torch.special.ndtri(uniforms[:, 1:]).mT
        beta, others, shift, share, scale = self.traits(state, clusters, noise).split(
            [1, design.factors - 1, design.place_size, 1, 1], dim=-1
        )
        places = nn.functional.embedding(clusters, self.places) + shift
        lengths = places.square().sum(-1, keepdim=True)
        apart = torch.baddbmm(1 + lengths + lengths.mT, places, places.mT, alpha=-2)
        # A rational quadratic kernel: positive definite, with gradients at any distance.
        weight = (design.max_shared * torch.sigmoid(2 * share - 0.8)).sqrt()
        residual = (weight * weight.mT) * apart.reciprocal().square()
        residual.diagonal(dim1=1, dim2=2).fill_(1.0)
        others = others + self.signed * noise[..., 1:]
        loadings = torch.cat([market * (1 + beta + 0.2 * noise[..., :1]), others], dim=-1)
        return loadings, torch.linalg.cholesky_ex(residual)[0] * scale.exp()


def _stratified(rng: torch.Generator, batch: int, columns: int, dim: int, strata: int) -> Tensor:
    """Uniforms as `dim` draws without replacement from a population of `strata` give them.

    A regime already holds the luck of drawing that population, so independent draws would
    count it twice.
    """
    ranks = argsort(torch.rand(batch, columns, strata, generator=rng, device=rng.device))
    within = torch.rand(batch, columns, dim, generator=rng, device=rng.device)
    return ((ranks[..., :dim] + within) / strata).clamp(1e-5, 1 - 1e-5)
