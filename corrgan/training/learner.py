"""A generator and its critic, taking steps: what the GAN and the forecaster have in common."""

import copy
import math
from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

import numpy as np
import torch
from lightning import LightningModule
from torch import Tensor, nn

from corrgan.errors import ConvergenceError, notify
from corrgan.networks.base import Network
from corrgan.networks.devices import seeded
from corrgan.training.batches import Batches
from corrgan.training.optimisers import Descent

FADING = 0.995  # of the caution, at each sound step; each setback adds 1
REPEATED, HOPELESS = 2.0, 8.0
STEPS_PER_LOG = 25
# Scores this close are a tie, which the later weights win: the falling learning rate removes
# small biases that a classifier sees and the validation score does not.
TIE = 0.02
LOST = 3.0  # times the best score: the weights have diverged, though every number is finite
SCORING = 1  # raise it when a validation score changes its meaning


@dataclass
class Standing:
    """How far a run has come, and what its validation scores say about its weights."""

    step: int = 0
    seconds: float = 0.0
    validated_step: int = 0
    best_score: float | None = None
    setbacks: int = 0  # batches that diverged, and count as no step
    caution: float = 0.0  # each unit of it halves the learning rates
    start_is_best: bool = False
    looks: list[float] = field(default_factory=list)  # the scores at each doubling of the steps
    length: int | None = None  # in steps, once a run without limits has converged
    scoring: int = 0  # the `SCORING` that its scores come from

    @property
    def batches(self) -> int:
        return self.step + self.setbacks

    def is_lost(self, score: float) -> bool:
        return not math.isfinite(score) or score > LOST * (self.best_score or 0) > 0

    def takes_as_best(self, score: float) -> bool:
        best = score if self.best_score is None else self.best_score
        if is_best := score <= best + TIE * abs(best):
            self.best_score, self.start_is_best = min(best, score), not self.step
        return is_best

    def note_setbacks(self) -> None:
        if self.setbacks:
            notify(f"training recovered from {self.setbacks:,} diverging steps")

    def forget_scores(self) -> None:
        """Those of another measure, or of other matrices, must not bar new weights."""
        self.best_score, self.looks, self.scoring = None, [], SCORING


class _DivergenceError(ArithmeticError):
    """A gradient that is not finite. It is caught before it moves any weight."""


class Learner(LightningModule, ABC):
    """`average` follows the generator, and `best` is the average at its best validation score.

    The players are the generator and, if there is one, the critic. `rates` has each one's.
    """

    def __init__(
        self,
        generator: Network,
        critic: nn.Module | None,
        descent: Descent,
        rates: dict[str, float],
        averaging: float,
        seed: int,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.generator, self.critic = generator, critic
        self.descent, self.rates, self.averaging, self.seed = descent, rates, averaging, seed
        self.average = copy.deepcopy(generator).requires_grad_(False).eval()
        self.best = copy.deepcopy(self.average)
        self.players = {"generator": generator} | ({} if critic is None else {"critic": critic})
        self.standing, self.progress = Standing(scoring=SCORING), 0.0
        self.restored_moments: dict[str, dict[int, Any]] = {name: {} for name in self.players}
        self._first_critic = {} if critic is None else copy.deepcopy(critic.state_dict())
        self._unlogged: defaultdict[str, list[Tensor]] = defaultdict(list)

    @abstractmethod
    def play(self, batch: Any, rng: torch.Generator) -> dict[str, Tensor]:
        """`descend` once for each player; returns the losses to log."""

    @abstractmethod
    def score(self, batch: Any, rng: torch.Generator) -> float:
        """How well `average` does on a batch, lower being better."""

    def kept(self) -> Network:
        return self.best if self.standing.validated_step else self.average

    def descend(self, player: str, loss: Tensor) -> None:
        # Lightning counts the steps of the optimisers that it wraps, and a step is the generator's.
        is_generator, standing = player == "generator", self.standing
        optimisers: Any = self.optimizers(use_pl_optimizer=is_generator)
        optimiser = optimisers if self.critic is None else optimisers[not is_generator]
        share = self.descent.share_of_rate(standing.step, self.progress) * 0.5**standing.caution
        optimiser.param_groups[0]["lr"] = share * self.rates[player]
        optimiser.zero_grad()
        self.manual_backward(loss)
        limit = self.descent.max_gradient if is_generator else math.inf
        if not nn.utils.clip_grad_norm_(self.players[player].parameters(), limit).isfinite():
            raise _DivergenceError
        optimiser.step()

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        optimisers = []
        for name, player in self.players.items():
            optimiser = getattr(self.descent, name)(player.parameters())
            moments = {"state": self.restored_moments[name]}
            optimiser.load_state_dict(optimiser.state_dict() | moments)
            optimisers.append(optimiser)
        return optimisers

    def training_step(self, batch: Any) -> None:
        standing = self.standing
        place = np.random.SeedSequence([self.seed, standing.batches, self.global_rank, 1])
        try:
            with seeded(int(place.generate_state(1)[0]), self.device) as rng:
                losses = self._play_together(batch, rng)
        except _DivergenceError:
            standing.setbacks += 1
            self._retreat(far=standing.caution + 1 > REPEATED)
            return
        standing.step += 1
        standing.caution *= FADING
        self._follow(max(self.averaging, 8 / (standing.step + 7)))
        for name, loss in losses.items():
            self._unlogged[f"loss/{name}"].append(loss.detach())
        is_due = standing.step % STEPS_PER_LOG == 0
        if is_due or standing.step == 1 or self.trainer.is_last_batch:  # for a user's callbacks
            self.log_dict(self._mean_losses(), logger=False, prog_bar=True, batch_size=1)
        if is_due:
            self._log_losses()

    def on_train_end(self) -> None:
        self._log_losses()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["standing"] = asdict(self.standing)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.standing = Standing(**checkpoint["standing"])

    @torch.no_grad()
    def validation_score(self, batches: Batches) -> float:
        """On the same batches and noise every time."""
        moved = (
            self.transfer_batch_to_device(batch, self.device, 0)
            for batch in batches.validation_batches()
        )
        try:
            with seeded(0, self.device) as rng:
                return fmean(self.score(batch, rng) for batch in moved)
        except torch.linalg.LinAlgError:
            return math.nan

    def validate(self) -> float:
        """Score the average, log that, and keep it if it is the best so far."""
        trainer: Any = self.trainer
        score = trainer.strategy.broadcast(self.validation_score(trainer.datamodule))
        self.standing.validated_step = self.standing.step
        if self.standing.is_lost(score):
            self._retreat(far=True)
        elif self.standing.takes_as_best(score):
            self.best.load_state_dict(self.average.state_dict())
        for logger in self.loggers:
            logger.log_metrics({"validation/score": score}, self.standing.step)
            logger.save()
        return score

    @torch.no_grad()
    def _follow(self, rate: float) -> None:
        for slow, fast in zip(self.average.parameters(), self.generator.parameters(), strict=True):
            slow.lerp_(fast, rate)
        for kept, new in zip(self.average.buffers(), self.generator.buffers(), strict=True):
            kept.copy_(new)

    def _mean_losses(self) -> dict[str, float]:
        return {name: torch.stack(each).mean().item() for name, each in self._unlogged.items()}

    def _log_losses(self) -> None:
        means = self._mean_losses()
        self._unlogged.clear()
        for logger in self.loggers if means else ():
            logger.log_metrics(means, self.standing.step)

    def _play_together(self, batch: Any, rng: torch.Generator) -> dict[str, Tensor]:
        """Other DDP processes wait for this one's gradients, and learn of a failure from them."""
        try:
            return self.play(batch, rng)
        except torch.linalg.LinAlgError:
            weights = [each for player in self.players.values() for each in player.parameters()]
            self.descend("generator", math.nan * torch.stack([w.sum() for w in weights]).sum())
            raise

    def _retreat(self, far: bool) -> None:
        """Go back to the average or, if that may be spoiled too, to the best weights so far."""
        self.standing.caution += 1
        if self.standing.caution > HOPELESS:
            rates = " and ".join(f"model.{player}_rate" for player in self.players)
            raise ConvergenceError(
                f"training diverged at step {self.standing.step + 1:,} and did not recover; "
                f"nothing after the last good state was saved; lower {rates}"
            )
        if far:
            if self.standing.best_score is not None:
                self.average.load_state_dict(self.best.state_dict())
            if self.critic is not None:
                self.critic.load_state_dict(self._first_critic)
            for optimiser in self.trainer.optimizers:
                optimiser.state.clear()
        self.generator.load_state_dict(self.average.state_dict())
