"""The networks of CorrGAN (Marti 2019), which treats a matrix as an image."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.gan.primitives import normals
from corrgan.matrix.entries import Array

LATENT_SIZE = 100
SLOPE = 0.3
DROPOUT = 0.3


class ImageNetwork(nn.Module):
    """`width` is the channel count of the first feature map: 256 in the paper."""

    def __init__(self, dim: int, width: int) -> None:
        super().__init__()
        self.dim = dim
        side = math.ceil(dim / 4)
        self.layers = nn.Sequential(
            nn.Linear(LATENT_SIZE, width * side**2, bias=False),
            nn.BatchNorm1d(width * side**2),
            nn.LeakyReLU(SLOPE),
            nn.Unflatten(1, (width, side, side)),
            _enlarge(width, width // 2, stride=1),
            nn.BatchNorm2d(width // 2),
            nn.LeakyReLU(SLOPE),
            _enlarge(width // 2, width // 4, stride=2),
            nn.BatchNorm2d(width // 4),
            nn.LeakyReLU(SLOPE),
            _enlarge(width // 4, 1, stride=2),
            nn.Tanh(),
        )

    def forward(self, count: int, rng: torch.Generator) -> Tensor:
        """Images, which are not yet symmetric or valid."""
        return self.layers(normals(rng, count, LATENT_SIZE))[:, 0, : self.dim, : self.dim]


class ImageCritic(nn.Module):
    def __init__(self, dim: int, width: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv2d(inputs, outputs, 5, stride=2, padding=2)
            for inputs, outputs in ((1, width // 4), (width // 4, width // 2))
        )
        self.score = nn.Linear(width // 2 * math.ceil(dim / 4) ** 2, 1)

    def forward(self, images: Tensor, rng: torch.Generator) -> Tensor:
        hidden = images[:, None]
        for convolution in self.convolutions:
            hidden = nn.functional.leaky_relu(convolution(hidden), SLOPE)
            # nn.Dropout would draw from the global random state, which a resumed run has lost.
            kept = torch.rand(hidden.shape, generator=rng, device=rng.device) >= DROPOUT
            hidden = hidden * kept / (1 - DROPOUT)
        return self.score(hidden.flatten(1))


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
