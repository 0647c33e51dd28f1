"""Layers that move the law of some values onto that of the real ones, by as little as they can."""

import numpy as np
import torch
from scipy.special import ndtr
from torch import Tensor, nn

from corrgan.networks.devices import on_two_threads
from corrgan.networks.primitives import band_weights

RIDGE = 1e-3
TINY = 1e-7
SORTED_VALUES = 2**18  # at a time, which stay in the cache


def bands(values: Tensor, count: int) -> Tensor:
    """For each column of `values`, its means over `count` bands of rank, narrowest in the tails.

    They are steadier than quantiles, and are not the values of any one row.
    """
    reach = np.interp(count, [3, 24], [0.43, 2.65])
    edges = len(values) * ndtr(np.linspace(-reach, reach, count - 1))
    weights = band_weights(len(values), edges)

    def of(columns: Tensor) -> Tensor:
        return torch.from_numpy(np.sort(np.ascontiguousarray(columns.numpy().T))) @ weights

    return torch.cat(on_two_threads(of, values.split(max(1, SORTED_VALUES // len(values)), dim=1)))


class QuantileMap(nn.Module):
    """For each column, the rising, piecewise linear map from one set of bands to another."""

    source: Tensor
    target: Tensor

    def __init__(self, columns: int, count: int) -> None:
        super().__init__()
        self.register_buffer("source", torch.zeros(columns, count))
        self.register_buffer("target", torch.zeros(columns, count))

    def forward(self, values: Tensor) -> Tensor:
        source, target = self.source.T.contiguous(), self.target.T.contiguous()
        inside = values.clamp(source[0], source[-1])
        slope = (target[-1] - target[0]) / (source[-1] - source[0] + TINY)
        mapped = torch.addcmul(target[0], values - inside, slope.clamp(max=1))
        # A sum of ramps, since a pass over each of so few is far quicker than a search among them.
        ramps = source[:-1], source.diff(dim=0) + TINY, target.diff(dim=0)
        for start, width, rise in zip(*ramps, strict=True):
            mapped.addcmul_((inside - start).div_(width).clamp_(0, 1), rise)
        return mapped

    def aim_off(self, miss: Tensor) -> None:
        """Make up for what later layers undo."""
        self.target = (self.target + miss).sort(dim=1).values


class Recoupling(nn.Module):
    """Columns that follow some drivers as the real ones do, and vary together as those do.

    What the drivers leave is moved by the linear map that moves it least.
    """

    own: Tensor
    real: Tensor
    matrix: Tensor

    def __init__(self, columns: int, drivers: int) -> None:
        super().__init__()
        self.register_buffer("own", torch.zeros(1 + drivers, columns))
        self.register_buffer("real", torch.zeros(1 + drivers, columns))
        self.register_buffer("matrix", torch.eye(columns))

    def fit(self, own: tuple[Tensor, Tensor], real: tuple[Tensor, Tensor], trust: float) -> None:
        """Each is values and drivers. `trust` weighs the real correlations against the own."""
        (self.own, before, start), (self.real, after, goal) = _regressed(*own), _regressed(*real)
        matrix = _least_move(start, start.lerp(goal, trust))
        self.matrix = (matrix * after / before[:, None]).float()

    def forward(self, values: Tensor, drivers: Tensor) -> Tensor:
        drivers = _with_ones(drivers)
        return drivers @ self.real + (values - drivers @ self.own) @ self.matrix


def _least_move(start: Tensor, goal: Tensor) -> Tensor:
    """The symmetric matrix that takes vectors of one covariance to the other, moving them least."""
    ridge = RIDGE * torch.eye(len(start), dtype=torch.float64)
    root, inverse = _power(start + ridge, 0.5), _power(start + ridge, -0.5)
    return inverse @ _power(root @ (goal + ridge) @ root, 0.5) @ inverse


def _regressed(values: Tensor, drivers: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The slopes, and the spreads and correlations of what they leave."""
    drivers = _with_ones(drivers).double()
    slopes = torch.linalg.pinv(drivers) @ values.double()
    rest = values - drivers @ slopes
    spreads = rest.std(0) + TINY
    return slopes.float(), spreads, (rest / spreads).T.cov()


def _with_ones(drivers: Tensor) -> Tensor:
    return nn.functional.pad(drivers, (1, 0), value=1.0)


def _power(matrix: Tensor, exponent: float) -> Tensor:
    values, vectors = torch.linalg.eigh(matrix)
    return (vectors * values.clamp(min=1e-12) ** exponent) @ vectors.T
