"""Forecasts of past cases, beside what came."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from corrgan.gan.models.forecast.cases import STRETCH, Cases
from corrgan.gan.models.forecast.future import Future, expected_rows
from corrgan.gan.models.forecast.network import ForecastNetwork
from corrgan.gan.models.forecast.periods import PERIOD, draw_rows
from corrgan.gan.models.forecast.windows import Windows
from corrgan.gan.models.primitives import upper_entries

BAND_DRAWS = 19  # whose range holds nine outcomes in ten
LEAST_COVER, WORST_ERROR = 0.6, 1.25


def rehearse(
    network: ForecastNetwork, cases: Cases, draws: int, length: int, rng: torch.Generator
) -> tuple[Windows, Tensor]:
    """Draw three periods of `length` rows in each stretch; also gives the expected rows of each."""
    near = (torch.arange(3, device=rng.device) + 0.5).expand(len(cases.gap), 3) * length
    far = near + STRETCH + cases.gap[:, None]
    outlook = network(cases.history)
    periods = Future(network, outlook, draws, rng).periods(torch.cat([near, far], dim=1))
    rows = draw_rows(outlook, periods, length, network.design.daily_memory, rng)
    expected = torch.stack([expected_rows(network, outlook, leads) for leads in (near, far)])
    return Windows.of(cases, rows.view(*rows.shape[:2], 2, 3 * length, -1)), expected


def usual_matrices(cases: Cases) -> Tensor:
    """Each history's own correlations, with their eigenvalues cleaned."""
    rows = torch.nn.functional.normalize(
        cases.history.axes * cases.history.spreads[:, None], dim=-1
    )
    return rows @ rows.mT


@dataclass(frozen=True)
class Skill:
    """Over the next 63 rows. `error` is that of the expected entries, over the history's own."""

    cover: float
    error: float
    cases: int
    held_out: bool

    @classmethod
    @torch.no_grad()
    def of(cls, network: ForecastNetwork, groups: list[Cases], held_out: bool) -> "Skill":
        rng, measured = torch.Generator().manual_seed(0), []
        for group in groups:
            for chosen in torch.arange(len(group.gap)).split(max(1, 200 // group.dim)):
                cases = group.take(chosen)
                windows, (rows, _) = rehearse(network, cases, BAND_DRAWS, PERIOD, rng)
                real, drawn = windows.near.entries[:, 0], windows.near.entries[:, 1:]
                inside = (drawn.amin(1) <= real) & (real <= drawn.amax(1))
                guesses = rows @ rows.mT, usual_matrices(cases)
                errors = [(upper_entries(each) - real).square() for each in guesses]
                measured += torch.stack([inside, *errors]).mean(-1).T.tolist()
        cover, own, plain = np.mean(measured, axis=0)
        return cls(float(cover), float(np.sqrt(own / plain)), len(measured), held_out)

    def faults(self) -> list[str]:
        found = {
            f"its 90% bands hold only {self.cover:.0%} of the entries": self.cover >= LEAST_COVER,
            f"it errs {self.error:.2f} times as much as the history": self.error <= WORST_ERROR,
        }
        return [fault for fault, sound in found.items() if not sound]

    def __str__(self) -> str:
        return (
            f"On {self.cases:,} {'held-out' if self.held_out else 'training'} cases, 90% bands "
            f"held {self.cover:.0%} of the entries, and the expected matrix erred "
            f"{self.error:.2f} times as much as the history's own"
        )
