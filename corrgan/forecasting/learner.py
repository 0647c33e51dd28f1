"""Training the forecaster: proper scores on what came, and a critic on what they miss."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector

from corrgan.forecasting.cases import STRETCH, Cases
from corrgan.forecasting.design import PERIOD
from corrgan.forecasting.future import covariance_rows
from corrgan.forecasting.history import History
from corrgan.forecasting.network import ForecastNetwork, Outlook
from corrgan.forecasting.rehearsal import rehearse, usual_matrices
from corrgan.forecasting.scores import crps, misfit, portfolio_loss, relative_crps, relative_energy
from corrgan.forecasting.settings import ForecastingSettings
from corrgan.forecasting.summaries import CONTEXT, LOOKS, allocation, changes, days, falls, looks
from corrgan.networks.layers import perceptron
from corrgan.networks.primitives import randn
from corrgan.training.games import RELATIVISTIC
from corrgan.training.learner import Learner
from corrgan.training.optimisers import Descent, adam

DRAWS = 4
FINE_TUNING_RATE = 0.1
DESCENT = Descent(adam(0.9, 0.99), adam(0.5, 0.99), max_gradient=30.0)
WINDOW_SHARES = (0.2, 0.4, 0.25, 0.15)
GRADIENT_PENALTY = 0.1
# A stretch and its rows. Most portfolios are held for about a month.
SPANS = [*5 * [(0, 0, PERIOD)], (0, 0, 5), (0, PERIOD, STRETCH), (1, 0, STRETCH)]
WEIGHTS = {
    "entries": 3.0,
    "level": 2.0,
    "hedged": 3.0,
    "portfolio": 2.0,
    "axes": 1.5,
    "volatilities": 1.5,
    "looks": 2.0,
    "joint": 2.0,
    "changes": 4.0,
    "days": 2.5,
    "falls": 4.0,
    "portfolios": 1.0,
    "expected": 4.0,
}


class ForecastLearner(Learner):
    generator: ForecastNetwork
    average: ForecastNetwork
    critic: nn.Module
    anchor: Tensor

    def __init__(
        self, network: ForecastNetwork, settings: ForecastingSettings, fine_tuning: bool, seed: int
    ) -> None:
        critic = perceptron(LOOKS + len(CONTEXT) + 1, 64, 64, 1)
        share = FINE_TUNING_RATE if fine_tuning else 1.0
        rates = {
            "generator": share * settings.generator_rate,
            "critic": share * settings.critic_rate,
        }
        super().__init__(network, critic, DESCENT, rates, settings.averaging, seed)
        self.settings, self.fine_tuning = settings, fine_tuning
        self.register_buffer("anchor", self._anchored().detach())

    def play(self, batch: tuple[Cases, int], rng: torch.Generator) -> dict[str, Tensor]:
        cases, length = batch
        blurred = cases._replace(history=_blurred(cases.history, self.settings.blur, rng))
        outlook = self.generator(blurred.history)
        windows, expected = rehearse(self.generator, outlook, blurred, DRAWS, length, rng)
        month, near, far, _, known, rows = windows
        errors = {
            name: torch.stack([relative_crps(each.views[name]) for each in windows[:4]])
            @ known.new_tensor(WINDOW_SHARES, dtype=torch.float32)
            for name in near.views
        }
        usual = usual_matrices(cases)
        seen = [looks(window, usual) for window in (near, far)]
        steps = torch.cat([changes(month, near), changes(near, far)], dim=-1)
        errors["looks"] = relative_crps(torch.cat(seen, dim=-1), apart=True)
        errors["joint"] = torch.stack([relative_energy(each) for each in (*seen, steps)]).mean()
        errors["changes"] = relative_crps(steps, apart=True)
        errors["days"] = relative_crps(days(near, cases.history.axes), apart=True)
        errors["falls"] = relative_crps(falls(rows, cases.history.axes), apart=True)
        errors["portfolios"] = _portfolio_error(self.generator, outlook, cases, rng)
        came = torch.stack([near.matrices[:, 0], far.matrices[:, 0]])
        errors["expected"] = misfit(expected, came, known)
        loss = torch.stack([WEIGHTS[name] * error for name, error in errors.items()]).sum()

        real, fake = _surprises(torch.cat(seen), cases.dim)
        errors["critic"], penalty = RELATIVISTIC.critic_loss(self.critic, real, fake.detach())
        self.descend("critic", errors["critic"] + GRADIENT_PENALTY * penalty)
        others = {
            "adversarial": RELATIVISTIC.generator_loss(self.critic, real, fake),
            "allocation": relative_crps(allocation(near, far), apart=True),
            "anchoring": (self._anchored() - self.anchor).square().sum(),
        }
        weighted = [getattr(self.settings, name) * error for name, error in others.items()]
        self.descend("generator", loss + torch.stack(weighted).sum())
        return errors | others

    def score(self, batch: tuple[Cases, int], rng: torch.Generator) -> float:
        cases, length = batch
        windows, _ = rehearse(self.average, self.average(cases.history), cases, DRAWS, length, rng)
        return float(np.mean([float(crps(view)) for view in windows.near.views.values()]))

    def _anchored(self) -> Tensor:
        network = self.generator
        slopes = network.axis.slopes, network.asset.slopes
        return parameters_to_vector(network.parameters() if self.fine_tuning else slopes)


def _portfolio_error(
    network: ForecastNetwork, outlook: Outlook, cases: Cases, rng: torch.Generator
) -> Tensor:
    """Of the covariance, over one of the `SPANS`."""
    stretch, start, stop = SPANS[
        int(torch.randint(len(SPANS), (), generator=rng, device=rng.device))
    ]
    leads = (start + stop) / 2 + stretch * (STRETCH + cases.gap[:, None])
    rows = covariance_rows(network, outlook, leads)
    return portfolio_loss(rows, cases.outcome[:, stretch, start:stop], cases.volatilities)


def _blurred(history: History, blur: float, rng: torch.Generator) -> History:
    """One noise for all the axes or assets of a case: it hides the date, and not their order."""

    def blurred(features: Tensor, telling: Tensor) -> Tensor:
        return features + (blur * telling.std(0) * randn(rng, *telling.shape))[:, None]

    names = "axis_states", "asset_traits", "asset_states"
    parts = {name: blurred(each := getattr(history, name), each.mean(1)) for name in names}
    traits = blurred(history.axis_traits, history.axis_traits[:, 0])
    return history._replace(axis_traits=traits, **parts)


def _surprises(values: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """What the critic sees: how the outcome, and each draw, differ from the other draws' mean."""
    drawn = values[:, 1:].detach()
    others = (drawn.sum(1, keepdim=True) - drawn) / (DRAWS - 1)
    scale = (drawn - others).square().mean((0, 1)).add(1e-4).rsqrt()
    size = torch.full_like(others[..., :1], math.log(dim / 20))
    real, fake = (
        torch.cat([3 * torch.asinh((each - others) * scale / 3), others[..., CONTEXT], size], -1)
        for each in (values[:, :1].detach(), values[:, 1:])
    )
    return real.flatten(0, 1), fake.flatten(0, 1)
