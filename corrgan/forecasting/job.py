"""A forecaster's run: its cases, their batches, and the check at the end."""

import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn.utils import vector_to_parameters

from corrgan.data.panels import PanelSplit
from corrgan.errors import InputError, notify
from corrgan.forecasting.cases import Cases, draw_cases
from corrgan.forecasting.design import PERIOD
from corrgan.forecasting.learner import ForecastLearner
from corrgan.forecasting.network import ForecastNetwork
from corrgan.forecasting.rehearsal import rehearse, usual_matrices
from corrgan.forecasting.settings import ForecastingSettings
from corrgan.networks.checkpoints import Checkpoint
from corrgan.networks.primitives import upper_entries
from corrgan.training.batches import Batches
from corrgan.training.job import DEFAULT_STEPS, Course, Job, Origin
from corrgan.training.settings import TrainingConfig

BAND_DRAWS = 19  # whose range holds nine outcomes in ten
LEAST_COVER, WORST_ERROR = 0.6, 1.25
CASES, FINE_TUNING_CASES, CHECKED_CASES = 12_000, 3000, 240
FINE_TUNING_STEPS = 600
SHORT_PERIOD, SHORT_SHARE = 6, 0.12  # of the steps, which teach horizons of a week or two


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
                outlook = network(cases.history)
                windows, (rows, _) = rehearse(network, outlook, cases, BAND_DRAWS, PERIOD, rng)
                real, drawn = windows.near.entries[:, 0], windows.near.entries[:, 1:]
                inside = (drawn.amin(1) <= real) & (real <= drawn.amax(1))
                guesses = rows @ rows.mT, usual_matrices(cases)
                errors = [(upper_entries(each) - real).square() for each in guesses]
                measured += torch.stack([inside, *errors]).mean(-1).T.tolist()
        cover, own, historical = np.mean(measured, axis=0)
        return cls(float(cover), float(np.sqrt(own / historical)), len(measured), held_out)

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


class CaseBatches(Batches):
    """Cases of one size, and the length of their periods."""

    validation_steps = 24

    def __init__(self, groups: list[Cases], batch_size: int, seed: int) -> None:
        super().__init__(seed)
        dims = np.array([group.dim for group in groups])
        sizes = (batch_size * 20 / dims).round().clip(2, 2 * batch_size)
        self.groups, self.sizes = groups, sizes.astype(int)
        self.chances = np.array([len(group.gap) for group in groups]) / sizes

    def batch(self, step: int, rng: np.random.Generator) -> tuple[Cases, int]:
        number = rng.choice(len(self.groups), p=self.chances / self.chances.sum())
        group = self.groups[number]
        chosen = torch.from_numpy(rng.integers(len(group.gap), size=self.sizes[number]))
        return group.take(chosen), SHORT_PERIOD if rng.random() < SHORT_SHARE else PERIOD


def job(
    settings: ForecastingSettings, panels: list[PanelSplit], config: TrainingConfig, origin: Origin
) -> Job:
    if config.augment.generator is not None:
        raise InputError("augment does not apply to model=forecast; leave it unset")
    origin.require_parent_of("forecaster")
    network, fine_tuning = origin.build(ForecastNetwork, width=settings.width), bool(config.init)
    if origin.parent:
        network.load_state_dict(origin.parent.weights)
    learner = ForecastLearner(network, settings, fine_tuning, config.seed)
    count = settings.cases or (FINE_TUNING_CASES if fine_tuning else CASES)
    training, rng = [panel.training for panel in panels], np.random.default_rng(config.seed)
    groups = draw_cases(training, settings.shares, count, network.design, rng)
    batches = CaseBatches(groups, settings.batch_size, config.seed)
    skill = partial(_skill, panels, config.seed)
    run = Job(
        "a forecaster",
        network,
        {"split": {"panels": [panel.description for panel in panels]}},
        skill,
        Course(learner, batches, FINE_TUNING_STEPS if fine_tuning else DEFAULT_STEPS),
    )
    return replace(run, final=partial(_better, learner, skill)) if fine_tuning else run


def _better(learner: ForecastLearner, skill: Any, tuned: Checkpoint) -> Checkpoint:
    """The fine-tuned model, or the one that it began from, whose weights are its anchor."""
    first = Checkpoint(copy.deepcopy(tuned.network), tuned.record)
    vector_to_parameters(learner.anchor.cpu().clone(), first.network.parameters())
    before, after = (skill(each, False).error for each in (first, tuned))
    if after <= before:
        return tuned
    notify(
        f"fine-tuning raised the expected matrix's error from {before:.3f} to {after:.3f} of the "
        "history's own, so the weights of init are kept"
    )
    return first


def _skill(panels: list[PanelSplit], seed: int, checkpoint: Checkpoint, _: bool) -> Skill:
    held_out = [panel.held_out for panel in panels if panel.held_out]
    network: Any = checkpoint.network
    scored, rng = held_out or [each.training for each in panels], np.random.default_rng([seed, 1])
    groups = draw_cases(scored, None, CHECKED_CASES, network.design, rng)
    return Skill.of(network, groups, held_out=bool(held_out))
