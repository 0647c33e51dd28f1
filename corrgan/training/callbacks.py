"""What happens between steps: pacing, validation, saving, and stopping on a signal."""

import signal
import sys
import threading
from time import monotonic
from typing import Any

import torch
from lightning import Callback, Trainer
from tqdm import tqdm

from corrgan.networks.checkpoints import Checkpoint, Record
from corrgan.training import slurm
from corrgan.training.learner import Learner
from corrgan.training.runs import RunFolder
from corrgan.training.settings import Budget

VALIDATIONS = 10
FEWEST_STEPS_BETWEEN_VALIDATIONS = 100
FIRST_LOOK = 64  # steps; each later look for convergence comes after twice as many
LEAST_GAIN = 0.005  # of the score, by four times the steps


class Settling(Callback):
    """A run that has stopped gaining is half over, so that its learning rates begin to fall.

    Two doublings of the steps are judged together, since the score's noise can hide what one gains.
    A run that has just been set back has not converged.
    """

    def __init__(self, learner: Learner) -> None:
        self.learner = learner

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        learner, standing = self.learner, self.learner.standing
        times, rest = divmod(standing.step, FIRST_LOOK)
        is_due = not rest and times.bit_count() == 1 and standing.validated_step < standing.step
        if is_due and learner.progress < 0.5:
            looks = standing.looks
            looks.append(learner.validate())
            could_gain = len(looks) > 2 and standing.caution < 1
            if could_gain and looks[-3] - looks[-1] < LEAST_GAIN * abs(looks[-3]):
                standing.length = 2 * standing.step


class Pacing(Callback):
    """Keep the clock, and stop at the end of the step in which a budget ends or a signal comes."""

    def __init__(self, learner: Learner, limits: Budget | None, default_steps: int) -> None:
        self.learner, self.limits, self.default_steps = learner, limits, default_steps
        self.signal = 0
        self._handlers: dict[int, Any] = {}
        self._set_progress()

    def on_train_start(self, *_: Any) -> None:
        self._origin = monotonic() - self.learner.standing.seconds
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM, *slurm.warning_signals()):
                self._handlers[number] = signal.signal(number, self._remember)

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        seconds, stop = monotonic() - self._origin, self.signal
        if trainer.world_size > 1:  # every process must reach the same decisions
            both = torch.tensor([seconds, stop], device=self.learner.device)
            seconds, stop = trainer.strategy.all_gather(both).amax(0).tolist()
            self.signal = self.signal or int(stop)
        self.learner.standing.seconds = seconds
        self._set_progress()
        trainer.should_stop = bool(stop) or self.learner.progress >= 1

    def on_train_end(self, *_: Any) -> None:
        while self._handlers:
            signal.signal(*self._handlers.popitem())

    def on_exception(self, *_: Any) -> None:
        self.on_train_end()

    def _set_progress(self) -> None:
        standing = self.learner.standing
        budget = self.limits or Budget(standing.length or self.default_steps)
        self.learner.progress = budget.progress(standing.step, standing.seconds)

    def _remember(self, number: int, _: object) -> None:
        if self.signal not in slurm.warning_signals():  # SLURM's SIGTERM follows its warning
            self.signal = number


class Keeping(Callback):
    """Validate at the start and at each tenth of the run, and save what a resume needs."""

    def __init__(
        self, learner: Learner, record: Record, folder: RunFolder | None, save_seconds: float
    ) -> None:
        self.learner, self.record = learner, record
        self.folder, self.save_seconds = folder, save_seconds
        self._tenth = int(VALIDATIONS * learner.progress)
        self._saved = learner.standing.seconds

    def on_train_start(self, trainer: Trainer, *_: Any) -> None:
        if not self.learner.standing.step:
            self.learner.validate()

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        learner, standing = self.learner, self.learner.standing
        tenth, before = int(VALIDATIONS * learner.progress), self._tenth
        self._tenth = tenth
        rested = standing.step - standing.validated_step >= FEWEST_STEPS_BETWEEN_VALIDATIONS
        if tenth > before and (rested or tenth == VALIDATIONS):
            learner.validate()
        due = trainer.should_stop or standing.seconds - self._saved >= self.save_seconds
        if due and self.folder:
            self._saved = standing.seconds
            self.folder.save_state(learner, self.record)
        # Only now, since the resumed run must be the one that was never interrupted.
        if trainer.should_stop and standing.validated_step < standing.step:
            learner.validate()
        if due and self.folder:
            Checkpoint(learner.kept(), self.record).save(self.folder.model)


class ProgressBar(Callback):
    def __init__(self, learner: Learner, bar: bool) -> None:
        self.learner, self.shown = learner, bar
        self._bar: tqdm | None = None

    def on_train_start(self, trainer: Trainer, *_: Any) -> None:
        self._bar = tqdm(
            desc="training",
            total=1.0,
            initial=self.learner.progress,
            bar_format="{l_bar}{bar}| {elapsed}<{remaining}{postfix}",
            disable=not (self.shown and trainer.is_global_zero),
            mininterval=0.2 if sys.stderr.isatty() else 10,
        )

    def on_train_batch_end(self, *_: Any) -> None:
        if self._bar is not None:
            self._bar.set_postfix_str(f"step {self.learner.standing.step:,}", refresh=False)
            self._bar.update(self.learner.progress - self._bar.n)

    def on_train_end(self, *_: Any) -> None:
        if self._bar is not None:
            self._bar.close()

    def on_exception(self, *_: Any) -> None:
        self.on_train_end()
