"""The networks of CorrGAN (Marti 2019), which treats a matrix as an image."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.matrix.entries import Array
from corrgan.networks.base import MatrixNetwork, Request, Sampler
from corrgan.networks.layers import repaired
from corrgan.networks.primitives import randn

CRITIC_SLOPE = 0.3
DROPOUT = 0.3


@dataclass(frozen=True)
class DcganDesign:
    dim: int
    width: int  # the channels of the first feature map: 256 in the paper
    latent_size: int = 100
    slope: float = 0.3


class DcganNetwork(MatrixNetwork):
    name = "dcgan"
    Design = DcganDesign

    def __init__(self, design: DcganDesign) -> None:
        super().__init__(design)
        self.dim, width = design.dim, design.width
        side = math.ceil(design.dim / 4)
        self.layers = nn.Sequential(
            nn.Linear(design.latent_size, width * side**2, bias=False),
            nn.BatchNorm1d(width * side**2),
            nn.LeakyReLU(design.slope),
            nn.Unflatten(1, (width, side, side)),
            _enlarge(width, width // 2, stride=1),
            nn.BatchNorm2d(width // 2),
            nn.LeakyReLU(design.slope),
            _enlarge(width // 2, width // 4, stride=2),
            nn.BatchNorm2d(width // 4),
            nn.LeakyReLU(design.slope),
            _enlarge(width // 4, 1, stride=2),
            nn.Tanh(),
        )

    def forward(self, count: int, rng: torch.Generator) -> Tensor:
        """Images, which are not yet symmetric or valid."""
        images = self.layers(randn(rng, count, self.design.latent_size))
        return images[:, 0, : self.dim, : self.dim]

    def fakes(
        self, count: int, request: Request, regimes: Tensor | None, rng: torch.Generator
    ) -> Tensor:
        return self(count, rng)

    def sampler(self, request: Request) -> Sampler:
        return self._draw

    def _draw(self, count: int, rng: np.random.Generator) -> Tensor:
        return repaired(self(count, self.torch_stream(rng)))


class ImageCritic(nn.Module):
    def __init__(self, dim: int, width: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv2d(inputs, outputs, 5, stride=2, padding=2)
            for inputs, outputs in ((1, width // 4), (width // 4, width // 2))
        )
        self.score = nn.Linear(width // 2 * math.ceil(dim / 4) ** 2, 1)

    def forward(self, images: Tensor) -> Tensor:
        hidden = images[:, None]
        for convolution in self.convolutions:
            hidden = nn.functional.leaky_relu(convolution(hidden), CRITIC_SLOPE)
            hidden = nn.functional.dropout(hidden, DROPOUT, self.training)
        return self.score(hidden.flatten(1))[:, 0]


def in_cluster_order(matrices: Array) -> Array:
    """Each matrix with its variables in the optimal leaf order of Ward linkage on 1 - C."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    upper = np.triu_indices(matrices.shape[-1], 1)
    orders = (leaves_list(linkage(1 - m[upper], "ward", optimal_ordering=True)) for m in matrices)
    return np.array([m[np.ix_(order, order)] for m, order in zip(matrices, orders, strict=True)])


def _enlarge(inputs: int, outputs: int, stride: int) -> nn.ConvTranspose2d:
    return nn.ConvTranspose2d(
        inputs, outputs, 5, stride, padding=2, output_padding=stride - 1, bias=False
    )
