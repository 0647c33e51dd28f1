"""The one training routine, behind `corrgan train` and `corrgan.train`."""

import logging
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from lightning import Callback, Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException

from corrgan.errors import InputError, notify
from corrgan.gan.checkpoints import Checkpoint, Record, open_checkpoint
from corrgan.gan.models import MODELS
from corrgan.gan.training.callbacks import Keeping, Pacing, Reporting
from corrgan.gan.training.learner import Learner, Origin
from corrgan.gan.training.loggers import Pictures, make_logger
from corrgan.gan.training.runs import RunFolder
from corrgan.gan.training.settings import TrainerSettings, TrainingConfig, WandbSettings


class Outcome(NamedTuple):
    """Of several DDP processes, only the first has a summary."""

    checkpoint: Checkpoint
    summary: Any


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
    folder = RunFolder(config.out) if config.out else None
    with _contained(config.seed), ExitStack() as held:
        trainer = _trainer(config.trainer)
        own_folder = folder if trainer.is_global_zero else None
        if own_folder:
            held.enter_context(own_folder.claim(config.resume))
        learner, config = _prepared(data, config, parent, folder)
        if own_folder:
            own_folder.save_config(config)
        stopped_by = _run(trainer, learner, config, own_folder)

    if stopped_by == signal.SIGINT and survive_ctrl_c:
        notify(f"interrupted after {learner.standing.step:,} steps; this is the model as it stands")
    elif stopped_by:
        if own_folder:
            print(f"Saved; continue with out={own_folder.path} resume=true", file=sys.stderr)
        signal.raise_signal(stopped_by)
        raise InterruptedError(f"training was stopped by {signal.Signals(stopped_by).name}")
    checkpoint = learner.cpu().kept()
    return Outcome(checkpoint, learner.summary(checkpoint) if trainer.is_global_zero else None)


def _prepared(
    data: Any, config: TrainingConfig, parent: Checkpoint | None, folder: RunFolder | None
) -> tuple[Learner, TrainingConfig]:
    if folder and config.resume and (state := folder.state()):
        if config.init is not None:
            config = _with_sizes_of(state.record, config)
        learner = config.model.learner(data, config, Origin(resumed=state.record))
        folder.restore(learner, state)
        return learner, config
    if config.init is not None:
        parent = parent or open_checkpoint(config.init)
        if (kind := parent.record.network) not in MODELS[config.model.name]:
            raise InputError(
                f"model={config.model.name} cannot start from the {kind} model in init"
            )
        config = _with_sizes_of(parent.record, config)
    return config.model.learner(data, config, Origin(parent)), config


def _with_sizes_of(record: Record, config: TrainingConfig) -> TrainingConfig:
    sizes = {key: record.arguments[key] for key in config.model.sizes if key in record.arguments}
    return replace(config, model=replace(config.model, **sizes))


def _run(
    trainer: Trainer, learner: Learner, config: TrainingConfig, folder: RunFolder | None
) -> int:
    """Returns the signal that ended the run early, or 0."""
    pacing = Pacing(learner, config.trainer.budget())
    callbacks: list[Callback] = [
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
        learner.kept().save(folder.model)  # a kill can fall between the last two writes
    return pacing.signal


def _trainer(settings: TrainerSettings) -> Trainer:
    accelerator = settings.accelerator
    if accelerator == "auto":  # Lightning would also choose Apple's GPU, which has no float64
        accelerator = "cuda" if torch.cuda.is_available() else "cpu"
    devices, nodes = settings.devices, settings.num_nodes
    try:
        return Trainer(
            accelerator=accelerator,
            devices=devices,
            num_nodes=nodes,
            # Each player's step leaves the other's weights unused.
            strategy="auto" if devices == nodes == 1 else "ddp_find_unused_parameters_true",
            max_epochs=1,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
    except (MisconfigurationException, ValueError, TypeError) as error:
        raise InputError(
            f"trainer.accelerator or trainer.devices cannot be used: {error}"
        ) from error


@contextmanager
def _contained(seed: int) -> Iterator[None]:
    """Leave the caller's random state alone, and keep Lightning's advice off their screen."""
    logs = [logging.getLogger(f"lightning.{part}") for part in ("pytorch", "fabric")]
    levels = [log.level for log in logs]
    with torch.random.fork_rng(devices=[]), warnings.catch_warnings():
        torch.default_generator.manual_seed(seed)
        warnings.filterwarnings("ignore", module="lightning")
        warnings.filterwarnings("ignore", "Grad strides")
        for log in logs:
            log.setLevel(logging.WARNING)
        try:
            yield
        finally:
            for log, level in zip(logs, levels, strict=True):
                log.setLevel(level)
