"""Layers that move the law of some values onto that of the real ones, by as little as they can."""

import numpy as np
import torch
from scipy.special import ndtr
from torch import Tensor, nn

from corrgan.networks.primitives import band_weights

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
