"""The one training routine, behind `corrgan train` and `corrgan.train`."""

import signal
import sys
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn

from lightning import Callback, Trainer
from threadpoolctl import threadpool_limits

from corrgan.errors import ConvergenceError, InputError, notify, notify_about
from corrgan.networks.checkpoints import Checkpoint, Record, open_checkpoint
from corrgan.gan.models import MODELS, learner_class
from corrgan.training import slurm
from corrgan.training.callbacks import Keeping, Pacing, Reporting, Settling
from corrgan.training.learner import Learner, Origin
from corrgan.training.loggers import Pictures, make_logger
from corrgan.training.processes import contained_trainer
from corrgan.training.runs import RunFolder
from corrgan.training.settings import ModelSettings, TrainingConfig, WandbSettings


class Outcome(NamedTuple):
    """Of several DDP processes, only the first has a summary."""

    checkpoint: Checkpoint
    summary: Any


class FailedModelError(ConvergenceError):
    """The run ended, and its model is unfit for use. `outcome` holds it all the same."""

    outcome: Outcome
    model: Any  # set by `corrgan.train`


def fit(
    data: Any,
    config: TrainingConfig,
    parent: Checkpoint | None = None,
    *,
    survive_ctrl_c: bool = False,
) -> Outcome:
    """Train on what `config.model.load` gave. `parent` is `init`, if that is in memory.

    SIGINT and SIGTERM wait until the step is over and saved, and then take their usual course.
    """
    config = slurm.continued(config)
    folder = RunFolder(config.out) if config.out else None
    with threadpool_limits(config.trainer.most_threads()), ExitStack() as held:
        with contained_trainer(config) as trainer:
            own_folder = folder if trainer.is_global_zero else None
            if own_folder:
                held.enter_context(own_folder.claim(config))
            learner, config = _prepared(data, config, parent, folder)
            if own_folder:
                own_folder.save_config(config)
            stopped_by = _run(trainer, learner, config, own_folder)
        if stopped_by == signal.SIGINT and survive_ctrl_c:
            steps, learner.is_trial = learner.standing.step, True
            notify(f"interrupted after {steps:,} steps; this is the model as it stands")
        elif stopped_by:
            _stop(stopped_by, own_folder)
        if not trainer.is_global_zero:
            return Outcome(learner.cpu().kept(), None)
        return _judged(learner.cpu(), config, own_folder)


def _prepared(
    data: Any, config: TrainingConfig, parent: Checkpoint | None, folder: RunFolder | None
) -> tuple[Learner, TrainingConfig]:
    """The learner, and the config with the sizes that its network has."""
    asked = config.model
    ancestors: list[dict[str, Any] | None] = []
    if folder and config.resume and (state := folder.state()):
        if config.init is not None:
            config = _with_sizes_of(state.record, config)
            ancestors = [] if state.record.ancestors else [None]
        learner = _learner(data, config, Origin(resumed=state.record))
        ancestors += folder.restore(learner, state).ancestors
    else:
        if config.init is not None:
            parent = parent or open_checkpoint(config.init)
            if (kind := parent.record.network) not in MODELS[asked.name]:
                raise InputError(f"model={asked.name} cannot start from the {kind} model in init")
            config = _with_sizes_of(parent.record, config)
            ancestors = [*parent.record.ancestors, parent.record.split]
        learner = _learner(data, config, Origin(parent))
        _announce_ignored(asked, learner)
    learner.record = replace(learner.record, ancestors=ancestors, verdict="unchecked")
    return learner, config


def _learner(data: Any, config: TrainingConfig, origin: Origin) -> Learner:
    return learner_class(config.model.kind(data)).for_run(config.model, data, config, origin)


def _with_sizes_of(record: Record, config: TrainingConfig) -> TrainingConfig:
    sizes = {key: record.arguments[key] for key in config.model.sizes if key in record.arguments}
    return replace(config, model=replace(config.model, **sizes))


def _announce_ignored(asked: ModelSettings, learner: Learner) -> None:
    replaced = [key for key in asked.sizes if getattr(asked, key) != getattr(learner.settings, key)]
    reasons = {
        "the network keeps the sizes of init": replaced,
        f"these data train the {learner.record.network} network": learner.unused_settings(),
    }
    for reason, keys in reasons.items():
        ignored = [f"model.{key}" for key in asked.changed(keys)]
        notify_about(f"{reason}, so these settings have no effect", ignored)


def _run(
    trainer: Trainer, learner: Learner, config: TrainingConfig, folder: RunFolder | None
) -> int:
    """Returns the signal that ended the run early, or 0."""
    limits = config.trainer.budget()
    pacing = Pacing(learner, limits)
    callbacks: list[Callback] = [
        *([] if limits else [Settling(learner)]),
        pacing,
        Reporting(learner, config.trainer.progress_bar),
        Keeping(learner, folder, config.trainer.save_seconds),
    ]
    if trainer.is_global_zero:
        trainer.logger = make_logger(config.logger, config.out, learner.record)
        if isinstance(config.logger, WandbSettings):
            callbacks.append(Pictures(learner))
    trainer.callbacks = callbacks  # type: ignore[attr-defined]
    if learner.progress < 1:
        trainer.fit(learner, learner.data)
    elif folder:
        notify("this run is complete; a higher trainer.max_time or max_steps continues it")
    standing = learner.standing
    if standing.setbacks:
        notify(f"training recovered from {standing.setbacks:,} diverging steps")
    learner.is_trial = limits is not None and limits.is_trial(standing.step)
    is_expected = learner.starts_fitted and (limits is None or learner.is_trial)
    if standing.start_is_best and not (is_expected or pacing.signal):
        notify(f"{standing.step:,} steps did not improve on the model's start, which is kept")
    return pacing.signal


def _stop(number: int, folder: RunFolder | None) -> NoReturn:
    if folder:
        print(f"Saved; continue with out={folder.path} resume=true", file=sys.stderr)
    if number not in slurm.warning_signals() or callable(signal.getsignal(number)):
        signal.raise_signal(number)
    elif folder:
        slurm.requeue()
    raise InterruptedError(f"training was stopped by {signal.Signals(number).name}")


def _judged(learner: Learner, config: TrainingConfig, folder: RunFolder | None) -> Outcome:
    """Save the model with its verdict.

    A user who cut the run short, or mixed other matrices into the data, has not asked for a
    faithful model, and gets a notice in place of a failure.
    """
    summary = learner.summary(learner.kept())
    faults = learner.faults(summary)
    is_excused = learner.is_trial or config.augment.generator or config.trainer.allow_failed
    verdict = "sound" if not faults else "excused" if is_excused else "failed"
    learner.record = replace(learner.record, verdict=verdict, faults=faults)
    outcome = Outcome(learner.kept(), summary)
    if folder:
        outcome.checkpoint.save(folder.model)
    standing, listed = learner.standing, "; ".join(faults)
    found = f"after {standing.step:,} steps, the model is unfit for use: {listed}"
    if verdict == "failed":
        kept = f" It is saved, marked as failed, in {folder.model}." if folder else ""
        advice = (
            "Its steps gained nothing, so more will not help: look for faulty data"
            if standing.start_is_best
            else "Train for more steps"
        )
        error = FailedModelError(
            f"{found}.{kept} {advice}, or accept it with trainer.allow_failed=true"
        )
        error.outcome = outcome
        raise error
    if faults:
        notify(found)
    return outcome
