"""The check at the end of a forecaster's training."""

from dataclasses import dataclass

import numpy as np
import torch

from corrgan.forecasting.cases import Cases
from corrgan.forecasting.network import ForecastNetwork
from corrgan.forecasting.periods import PERIOD
from corrgan.forecasting.rehearsal import rehearse, usual_matrices
from corrgan.networks.primitives import upper_entries

BAND_DRAWS = 19  # whose range holds nine outcomes in ten
LEAST_COVER, WORST_ERROR = 0.6, 1.25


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

    @property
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
