"""The one training routine, behind `corrgan train` and `corrgan.train`."""

import signal
import sys
from contextlib import ExitStack
from dataclasses import asdict, replace
from pkgutil import resolve_name
from typing import Any, NamedTuple, NoReturn

from lightning import Callback, Trainer
from threadpoolctl import threadpool_limits

from corrgan.errors import ConvergenceError, notify, notify_about
from corrgan.networks.checkpoints import Checkpoint, Record, read_checkpoint
from corrgan.networks.devices import single_precision
from corrgan.training import slurm
from corrgan.training.callbacks import Keeping, Pacing, ProgressBar, Settling
from corrgan.training.job import Course, Job, Origin
from corrgan.training.loggers import Pictures, make_logger
from corrgan.training.processes import contained_trainer
from corrgan.training.runs import RunFolder
from corrgan.training.settings import MODELS, TrainingConfig, WandbSettings


class Outcome(NamedTuple):
    """Of several DDP processes, only the first has a summary."""

    checkpoint: Checkpoint
    summary: str | None


class FailedModelError(ConvergenceError):
    """The run ended, and its model is unfit for use. `outcome` holds it all the same."""

    outcome: Outcome
    model: Any  # set by `corrgan.train`


@single_precision()
def fit(
    data: Any, config: TrainingConfig, origin: Origin | None = None, *, survive_ctrl_c: bool = False
) -> Outcome:
    """Train on what `config.model.load` gave. `origin` holds the networks that are in memory.

    SIGINT and SIGTERM wait until the step is over and saved, and then take their usual course.
    """
    config = slurm.continued(config)
    folder = RunFolder(config.out) if config.out else None
    with threadpool_limits(config.trainer.most_threads()), ExitStack() as held:
        with contained_trainer(config) as trainer:
            own_folder = folder if trainer.is_global_zero else None
            if own_folder:
                held.enter_context(own_folder.claim(config))
            job, record, config = _prepared(data, config, origin or Origin(), folder)
            if trainer.is_global_zero:
                print(f"{'Training' if job.course else 'Fitted'} {job.title}", file=sys.stderr)
            if own_folder:
                own_folder.save_config(config)
            course = job.course
            stopped_by = _run(trainer, course, record, config, own_folder) if course else 0
        limits = config.trainer.budget()
        steps = course.learner.standing.step if course else (limits and limits.steps) or 0
        if stopped_by == signal.SIGINT and survive_ctrl_c:
            notify(f"interrupted after {steps:,} steps; this is the model as it stands")
        elif stopped_by:
            _stop(stopped_by, own_folder)
        checkpoint = Checkpoint((course.learner.kept() if course else job.network).cpu(), record)
        if not trainer.is_global_zero:
            return Outcome(checkpoint, None)
        is_trial = bool(stopped_by or (limits and limits.is_trial(steps)))
        return _judged(job, job.final(checkpoint), is_trial, config, own_folder)


def job_of(model: str) -> Any:
    return resolve_name(f"corrgan.{MODELS[model][0]}.job:job")


def _prepared(
    data: Any, config: TrainingConfig, origin: Origin, folder: RunFolder | None
) -> tuple[Job, Record, TrainingConfig]:
    """The config comes back with the sizes that the network has."""
    asked, state = config.model, folder.state() if folder and config.resume else None
    if state:
        origin = replace(origin, parent=None, resumed=state.record)
    elif config.init is not None:
        origin = replace(origin, parent=origin.parent or read_checkpoint(config.init))
    if config.init is not None and (source := state or origin.parent):
        known = source.record.arguments
        sizes = {key: known[key] for key in asked.sizes if key in known}
        config = replace(config, model=replace(asked, **sizes))
    job = job_of(config.model.name)(config.model, data, config, origin)
    parent = origin.parent and origin.parent.record
    record = Record(
        job.network.name,
        asdict(job.network.design),
        config=config.shareable(),
        ancestors=[*parent.ancestors, parent.split] if parent else [],
        verdict="unchecked",
        **job.described,
    )
    if folder and state:
        ancestors = folder.restore(job, record, state, config.model)
        # A training state of format 1 does not say whether it was fine-tuned.
        unknown = [None] if config.init is not None and not state.record.ancestors else []
        return job, replace(record, ancestors=[*unknown, *ancestors]), config
    replaced = [key for key in asked.sizes if getattr(asked, key) != getattr(config.model, key)]
    reasons = {
        "the network keeps the sizes of init": replaced,
        f"this is a {record.kind} model": job.unused,
    }
    for reason, keys in reasons.items():
        ignored = [f"model.{key}" for key in asked.changed(keys)]
        notify_about(f"{reason}, so these settings have no effect", ignored)
    if not job.course and isinstance(config.logger, WandbSettings):
        notify(f"a {record.kind} takes no steps, so nothing is sent to W&B")
    return job, record, config


def _run(
    trainer: Trainer,
    course: Course,
    record: Record,
    config: TrainingConfig,
    folder: RunFolder | None,
) -> int:
    """Returns the signal that ended the run early, or 0."""
    learner, limits = course.learner, config.trainer.budget()
    pacing = Pacing(learner, limits, course.default_steps)
    callbacks: list[Callback] = [
        *([Settling(learner)] if course.settles and not limits else []),
        pacing,
        ProgressBar(learner, config.trainer.progress_bar),
        Keeping(learner, record, folder, config.trainer.save_seconds),
    ]
    if trainer.is_global_zero:
        trainer.logger = make_logger(config.logger, config.out, record)
        if isinstance(config.logger, WandbSettings):
            callbacks.append(Pictures(course, record))
    trainer.callbacks = callbacks  # type: ignore[attr-defined]
    if learner.progress < 1:
        trainer.fit(learner, course.batches)
    elif folder:
        notify("this run is complete; a higher trainer.max_time or max_steps continues it")
    standing = learner.standing
    standing.note_setbacks()
    if standing.start_is_best and not pacing.signal:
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


def _judged(
    job: Job,
    checkpoint: Checkpoint,
    is_trial: bool,
    config: TrainingConfig,
    folder: RunFolder | None,
) -> Outcome:
    """Save the model with its verdict. A run that was cut short gets a notice, and no failure."""
    summary, standing = job.check(checkpoint, is_trial), job.course and job.course.learner.standing
    faults, is_excused = summary.faults, is_trial or config.trainer.allow_failed
    verdict = "sound" if not faults else "excused" if is_excused else "failed"
    record = replace(checkpoint.record, verdict=verdict, faults=faults)
    when = f"after {standing.step:,} steps" if standing else "as fitted"
    outcome = Outcome(Checkpoint(checkpoint.network, record), f"Made {job.title}\n{summary}")
    if folder:
        outcome.checkpoint.save(folder.model)
    found = f"{when}, the model is unfit for use: {'; '.join(faults)}"
    if verdict == "failed":
        kept = f" It is saved, marked as failed, in {folder.model}." if folder else ""
        advice = "Train for more steps" if standing else "Try model=factor"
        if standing and standing.start_is_best:
            advice = "Its steps gained nothing, so more will not help: look for faulty data"
        error = FailedModelError(
            f"{found}.{kept} {advice}, or accept it with trainer.allow_failed=true"
        )
        error.outcome = outcome
        raise error
    if faults:
        notify(found)
    return outcome
