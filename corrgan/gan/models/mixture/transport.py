"""Layers that move the law of some values onto that of the real ones, by as little as they can."""

import numpy as np
import torch
from scipy.special import ndtr
from torch import Tensor, nn

from corrgan.gan.models.primitives import band_weights

RIDGE = 1e-3
TINY = 1e-7


def bands(values: Tensor, count: int) -> Tensor:
    """For each column of `values`, its means over `count` bands of rank, narrowest in the tails.

    They are steadier than quantiles, and are not the values of any one row.
    """
    reach = np.interp(count, [3, 24], [0.43, 2.65])
    edges = len(values) * ndtr(np.linspace(-reach, reach, count - 1))
    ordered = np.sort(np.ascontiguousarray(values.numpy().T))
    return torch.from_numpy(ordered) @ band_weights(len(values), edges)


class QuantileMap(nn.Module):
    """For each column, the rising, piecewise linear map from one set of bands to another."""

    source: Tensor
    target: Tensor

    def __init__(self, columns: int, count: int) -> None:
        super().__init__()
        self.register_buffer("source", torch.zeros(columns, count))
        self.register_buffer("target", torch.zeros(columns, count))

    def forward(self, values: Tensor) -> Tensor:
        source, target, columns = self.source, self.target, values.T.contiguous()
        inside = columns.clamp(source[:, :1], source[:, -1:])
        above = torch.searchsorted(source, inside).clamp_(min=1)
        low, high = source.gather(1, above - 1), source.gather(1, above)
        share = (inside - low) / (high - low + TINY)
        mapped = torch.lerp(target.gather(1, above - 1), target.gather(1, above), share)
        slope = (target[:, -1:] - target[:, :1]) / (source[:, -1:] - source[:, :1] + TINY)
        return mapped.addcmul_(columns - inside, slope.clamp(max=1)).T

    def correct(self, goal: Tensor, reached: Tensor) -> None:
        """Aim off by what later layers undo: `reached` are the bands that came out of them."""
        self.target = (self.target + goal - reached).sort(dim=1).values


class Recoupling(nn.Module):
    """The linear map that gives the columns the real ones' correlations, moving them least."""

    centre: Tensor
    matrix: Tensor

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(columns))
        self.register_buffer("matrix", torch.eye(columns))

    def fit(self, values: Tensor, real: Tensor, trust: float) -> None:
        """`trust` is the weight of the real correlations against those that `values` have."""
        ridge = RIDGE * torch.eye(values.shape[1], dtype=torch.float64)
        own, goal = ((x / (x.std(0) + TINY)).double().T.cov() + ridge for x in (values, real))
        root, inverse = _power(own, 0.5), _power(own, -0.5)
        matrix = inverse @ _power(root @ own.lerp(goal, trust) @ root, 0.5) @ inverse
        self.centre, spread = values.mean(0), values.std(0) + TINY
        self.matrix = matrix.float() * spread / spread[:, None]

    def forward(self, values: Tensor) -> Tensor:
        return self.centre + (values - self.centre) @ self.matrix


def _power(matrix: Tensor, exponent: float) -> Tensor:
    values, vectors = torch.linalg.eigh(matrix)
    return (vectors * values.clamp(min=1e-12) ** exponent) @ vectors.T
