"""Forecasts of past cases, measured with what came.

Tensors are `(case, 1 + draws, ...)`, the real first.
"""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from corrgan.forecasting.cases import STRETCH, Cases
from corrgan.forecasting.future import Future, expected_rows
from corrgan.forecasting.network import ForecastNetwork, Outlook
from corrgan.forecasting.periods import Events, draw_rows, normals
from corrgan.networks.layers import unit_diagonal
from corrgan.networks.primitives import upper_entries

TINY = 1e-4


class Window:
    """`views` are what a user would ask of some rows, each with its values on the last axis."""

    def __init__(self, rows: Tensor, cases: Cases) -> None:
        history = cases.history
        centred = rows - rows.mean(-1, keepdim=True)
        products = with_ridge(centred @ centred.mT / rows.shape[-1], TINY)
        self.matrices = unit_diagonal(products)
        self.scores = centred * products.diagonal(dim1=-2, dim2=-1).rsqrt()[..., None]
        self.entries = upper_entries(self.matrices)
        relative = products.diagonal(dim1=-2, dim2=-1).sqrt()
        self.volatilities = relative * cases.volatilities[:, None]
        axes, usual = history.axes[:, None], history.spreads[:, None] ** 2
        along = (((self.matrices @ axes) * axes).sum(-2) + TINY) / (usual + TINY)
        self.views = {
            "entries": self.entries,
            "level": self.entries.mean(-1, keepdim=True),
            "hedged": log_variance(self.matrices, cases.hedge[:, None]),
            "portfolio": log_variance(self.matrices, self.volatilities),
            "axes": (along + 0.01).log(),
            "volatilities": 2 * relative.log(),
        }


class Windows(NamedTuple):
    month: Window  # the first third of the near stretch
    near: Window
    far: Window
    both: Window
    known: Tensor  # (stretch, case, asset)
    rows: Tensor  # (case, 1 + draws, stretch, row, asset)

    @classmethod
    def of(cls, cases: Cases, drawn: Tensor) -> "Windows":
        """`drawn` is `(case, draw, stretch, row, asset)`."""
        outcome = cases.outcome[:, :, : drawn.shape[3]]
        # An asset that was delisted or stood still is silenced in the draws too.
        known = ~outcome.isnan() & (outcome.nan_to_num() != 0).any(-2, keepdim=True)
        rows = torch.cat([outcome.nan_to_num()[:, None], drawn], dim=1) * known[:, None]
        near, far = rows.unbind(2)
        parts = near[:, :, : near.shape[2] // 3], near, far, rows.flatten(2, 3)
        month, first, second, both = (Window(part.mT, cases) for part in parts)
        return cls(month, first, second, both, known.any(-2).transpose(0, 1), rows)


def with_ridge(matrices: Tensor, ridge: float) -> Tensor:
    return matrices + ridge * torch.eye(matrices.shape[-1], device=matrices.device)


def log_variance(matrices: Tensor, weights: Tensor) -> Tensor:
    variances = ((matrices * weights[..., None]).sum(-2) * weights).sum(-1, keepdim=True)
    return (variances.clamp(min=0) + TINY).log()


def rehearse(
    network: ForecastNetwork,
    outlook: Outlook,
    cases: Cases,
    draws: int,
    length: int,
    rng: torch.Generator,
) -> tuple[Windows, Tensor]:
    """Draw three periods of `length` rows in each stretch; also gives the expected rows of each."""
    near = (torch.arange(3, device=rng.device) + 0.5).expand(len(cases.gap), 3) * length
    far = near + STRETCH + cases.gap[:, None]
    noise = partial(normals, rng, len(cases.gap), draws)
    periods = Future(network, outlook, noise).periods(torch.cat([near, far], dim=1))
    rows = draw_rows(outlook, periods, Events.of(noise, 6, length, cases.dim), noise)
    expected = torch.stack([expected_rows(network, outlook, leads) for leads in (near, far)])
    return Windows.of(cases, rows.view(*rows.shape[:2], 2, 3 * length, -1)), expected


def usual_matrices(cases: Cases) -> Tensor:
    """Each history's own correlations, with their eigenvalues cleaned."""
    rows = torch.nn.functional.normalize(
        cases.history.axes * cases.history.spreads[:, None], dim=-1
    )
    return rows @ rows.mT
