"""Training the forecaster: proper scores on what came, and a critic on what they miss."""

import math
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector

from corrgan.data.panels import PanelSplit
from corrgan.errors import InputError
from corrgan.networks.checkpoints import Checkpoint
from corrgan.forecasting.cases import Cases, draw_cases
from corrgan.forecasting.history import History
from corrgan.forecasting.network import ForecastNetwork
from corrgan.forecasting.periods import PERIOD
from corrgan.forecasting.rehearsal import rehearse, usual_matrices
from corrgan.forecasting.scores import crps, misfit, relative_crps, relative_energy
from corrgan.forecasting.settings import ForecastSettings
from corrgan.forecasting.skill import Skill
from corrgan.forecasting.summaries import CONTEXT, LOOKS, allocation, changes, days, looks
from corrgan.networks.layers import perceptron
from corrgan.training.games import critic_loss, generator_loss
from corrgan.networks.primitives import randn
from corrgan.training.learner import Learner, Origin
from corrgan.training.settings import TrainingConfig

DRAWS = 4
CASES, FINE_TUNING_CASES, CHECKED_CASES = 12_000, 3000, 240
FINE_TUNING_STEPS, FINE_TUNING_RATE = 600, 0.1
VALIDATION_BATCHES = 24
SHORT_PERIOD, SHORT_SHARE = 6, 0.12  # of the steps, which teach horizons of a week or two
WINDOW_SHARES = (0.2, 0.4, 0.25, 0.15)
GRADIENT_PENALTY = 0.1
WEIGHTS = {
    "entries": 3.0,
    "level": 1.0,
    "hedged": 1.5,
    "portfolio": 1.0,
    "axes": 1.5,
    "volatilities": 1.5,
    "looks": 2.0,
    "joint": 2.0,
    "changes": 1.0,
    "days": 2.5,
    "expected": 4.0,
}


class ForecastLearner(Learner):
    betas: ClassVar = {"generator": (0.9, 0.99), "critic": (0.5, 0.99)}
    max_gradient = 30.0
    settings: ForecastSettings
    generator: ForecastNetwork
    average: ForecastNetwork
    critic: nn.Module
    anchor: Tensor

    def __init__(
        self,
        settings: ForecastSettings,
        panels: list[PanelSplit],
        config: TrainingConfig,
        origin: Origin,
    ) -> None:
        if config.augment.generator is not None:
            raise InputError("augment does not apply to model=forecast; leave it unset")
        network = origin.build(ForecastNetwork, width=settings.width)
        if origin.parent:
            network.load_state_dict(origin.parent.network.state_dict())
        critic = perceptron(LOOKS + len(CONTEXT) + 1, 64, 64, 1)
        split = {"panels": [panel.description for panel in panels]}
        super().__init__(network, config, critic=critic, split=split)
        self.panels, self.fine_tuning = panels, config.init is not None
        self.register_buffer("anchor", self._anchored().detach())
        count = settings.cases or (FINE_TUNING_CASES if self.fine_tuning else CASES)
        training, rng = [panel.training for panel in panels], np.random.default_rng(config.seed)
        self.groups = draw_cases(training, settings.shares, count, network.design, rng)
        dims = np.array([group.dim for group in self.groups])
        sizes = (settings.batch_size * 20 / dims).round().clip(2, 2 * settings.batch_size)
        self.batch_sizes = sizes.astype(int)
        self.chances = np.array([len(group.gap) for group in self.groups]) / sizes

    def batch(self, step: int, rng: np.random.Generator) -> tuple[Cases, int]:
        number = rng.choice(len(self.groups), p=self.chances / self.chances.sum())
        group = self.groups[number]
        chosen = torch.from_numpy(rng.integers(len(group.gap), size=self.batch_sizes[number]))
        return group.take(chosen), SHORT_PERIOD if rng.random() < SHORT_SHARE else PERIOD

    def play(self, batch: tuple[Cases, int], rng: torch.Generator) -> dict[str, Tensor]:
        cases, length = batch
        blurred = cases._replace(history=_blurred(cases.history, self.settings.blur, rng))
        windows, expected = rehearse(self.generator, blurred, DRAWS, length, rng)
        month, near, far, _, known = windows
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
        came = torch.stack([near.matrices[:, 0], far.matrices[:, 0]])
        errors["expected"] = misfit(expected, came, known)
        loss = torch.stack([WEIGHTS[name] * error for name, error in errors.items()]).sum()

        real, fake = _surprises(torch.cat(seen), cases.dim)
        errors["critic"], penalty = critic_loss(self.critic, real, fake.detach())
        self.descend("critic", errors["critic"] + GRADIENT_PENALTY * penalty)
        others = {
            "adversarial": generator_loss(self.critic, real, fake),
            "allocation": relative_crps(allocation(near, far), apart=True),
            "anchoring": (self._anchored() - self.anchor).square().sum(),
        }
        weighted = [getattr(self.settings, name) * error for name, error in others.items()]
        self.descend("generator", loss + torch.stack(weighted).sum())
        return errors | others

    def validation_score(self) -> float:
        rng, scores = torch.Generator(self.device).manual_seed(0), []
        for cases, length in self.validation_batches(VALIDATION_BATCHES):
            windows, _ = rehearse(self.average, cases, DRAWS, length, rng)
            scores += [float(crps(view)) for view in windows.near.views.values()]
        return float(np.mean(scores))

    def summary(self, checkpoint: Checkpoint) -> Skill:
        held_out = [panel.held_out for panel in self.panels if panel.held_out]
        panels = held_out or [panel.training for panel in self.panels]
        network: Any = checkpoint.network
        rng = np.random.default_rng([self.data.seed, 1])
        groups = draw_cases(panels, None, CHECKED_CASES, network.design, rng)
        return Skill.of(network, groups, held_out=bool(held_out))

    def faults(self, summary: Skill) -> list[str]:
        return summary.faults()

    def default_steps(self) -> int:
        return FINE_TUNING_STEPS if self.fine_tuning else super().default_steps()

    def schedule(self) -> float:
        return self.ramp() * (FINE_TUNING_RATE if self.fine_tuning else 1.0)

    def _anchored(self) -> Tensor:
        network = self.generator
        slopes = network.axis.slopes, network.asset.slopes
        return parameters_to_vector(network.parameters() if self.fine_tuning else slopes)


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
