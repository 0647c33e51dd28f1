"""The generator, whose images are repaired into matrices afterwards."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.networks.primitives import randn
from corrgan.networks.base import MatrixNetwork, Request, Sampler
from corrgan.matrix.entries import Array


@dataclass(frozen=True)
class DcganDesign:
    dim: int
    width: int  # the channels of the first feature map: 256 in the paper
    latent_size: int = 100
    slope: float = 0.3


class DcganNetwork(MatrixNetwork):
    kind = "dcgan"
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

    def sampler(self, request: Request) -> Sampler:
        return self._draw

    def _draw(self, count: int, rng: np.random.Generator) -> Array:
        return repaired(self(count, self.torch_stream(rng)))


def repaired(images: Tensor) -> Array:
    """Mirror each image, give it a unit diagonal and take the nearest correlation matrix."""
    from corrgan.matrix.nearest import nearest

    upper = images.triu(1).cpu().double().numpy()
    return nearest(upper + upper.mT + np.eye(images.shape[-1]))


def _enlarge(inputs: int, outputs: int, stride: int) -> nn.ConvTranspose2d:
    return nn.ConvTranspose2d(
        inputs, outputs, 5, stride, padding=2, output_padding=stride - 1, bias=False
    )
