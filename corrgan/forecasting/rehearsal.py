"""Forecasts of past cases, beside what came."""

from functools import partial

import torch
from torch import Tensor

from corrgan.forecasting.cases import STRETCH, Cases
from corrgan.forecasting.future import Future, expected_rows
from corrgan.forecasting.network import ForecastNetwork
from corrgan.forecasting.noise import normals
from corrgan.forecasting.periods import Events, draw_rows
from corrgan.forecasting.windows import Windows


def rehearse(
    network: ForecastNetwork, cases: Cases, draws: int, length: int, rng: torch.Generator
) -> tuple[Windows, Tensor]:
    """Draw three periods of `length` rows in each stretch; also gives the expected rows of each."""
    near = (torch.arange(3, device=rng.device) + 0.5).expand(len(cases.gap), 3) * length
    far = near + STRETCH + cases.gap[:, None]
    outlook = network(cases.history)
    noise = partial(normals, rng, len(cases.gap), draws)
    periods = Future(network, outlook, noise).periods(torch.cat([near, far], dim=1))
    rows = draw_rows(
        outlook, periods, Events.of(noise, 6, length, cases.dim), network.design.daily_memory, rng
    )
    expected = torch.stack([expected_rows(network, outlook, leads) for leads in (near, far)])
    return Windows.of(cases, rows.view(*rows.shape[:2], 2, 3 * length, -1)), expected


def usual_matrices(cases: Cases) -> Tensor:
    """Each history's own correlations, with their eigenvalues cleaned."""
    rows = torch.nn.functional.normalize(
        cases.history.axes * cases.history.spreads[:, None], dim=-1
    )
    return rows @ rows.mT
