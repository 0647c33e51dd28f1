"""The one training routine, behind `corrgan train` and `corrgan.train`."""

import logging
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import torch
from lightning import Callback, Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException

from corrgan.arguments import whole_number
from corrgan.datasets.split import Split
from corrgan.errors import InputError, notify
from corrgan.gan.assembly import assemble
from corrgan.gan.callbacks import Keeping, Pacing, Reporting
from corrgan.gan.closeness import Closeness, closeness
from corrgan.gan.loggers import Pictures, make_logger
from corrgan.gan.runs import RunFolder
from corrgan.gan.settings import Budget, check_config, check_population, scaled
from corrgan.gan.trained import TrainedGenerator

PICTURED_MATRICES = 200


class Outcome(NamedTuple):
    generator: TrainedGenerator
    closeness: Closeness


def fit(split: Split, config: dict[str, Any]) -> Outcome | None:
    """Train as the config says. Of several DDP processes, only the first gets the outcome."""
    check_config(config)
    check_population(split.training)
    settings = config["trainer"]
    budget = Budget.checked(settings)

    with _contained(config["seed"]), ExitStack() as held:
        trainer = _trainer(settings)
        folder = RunFolder(config["out"]) if config["out"] else None
        resuming = folder is not None and config["resume"] and folder.has_state()
        module, data, record = assemble(split, config, inherit=not resuming)
        if folder and resuming:
            folder.restore(module, record)
            data.first_step = module.standing.step
        if folder and trainer.is_global_zero:
            held.enter_context(folder.claim(config, record))

        pacing = Pacing(module, budget)
        callbacks: list[Callback] = [
            pacing,
            Reporting(module, settings["progress_bar"]),
            Keeping(module, folder, settings["save_seconds"]),
        ]
        if trainer.is_global_zero:
            trainer.logger = make_logger(config["logger"], config["out"], record)
            if config["logger"]["name"] == "wandb":
                count = scaled(PICTURED_MATRICES, record.dim, fewest=4)
                callbacks.append(Pictures(module, record, split.training.sample(count, rng=0)))
        trainer.callbacks = callbacks  # type: ignore[attr-defined]
        if module.progress < 1:
            trainer.fit(module, data)
        elif folder and trainer.is_global_zero:
            notify("this run is complete; a higher trainer.max_time or max_steps continues it")
            folder.save_model(module.kept())  # a kill can fall between the last two writes

    if pacing.signal == signal.SIGINT and folder is None:
        notify(f"interrupted after {module.standing.step:,} steps; this is the model as it stands")
    elif pacing.signal:
        if folder and trainer.is_global_zero:
            print(f"Saved; continue with out={folder.path} resume=true", file=sys.stderr)
        sys.exit(128 + pacing.signal)
    if not trainer.is_global_zero:
        return None
    generator = TrainedGenerator(module.kept().cpu(), record)
    return Outcome(generator, closeness(generator, split))


def _trainer(settings: dict[str, Any]) -> Trainer:
    accelerator = settings["accelerator"]
    if accelerator == "auto":  # Lightning would also choose Apple's GPU, which has no float64
        accelerator = "cuda" if torch.cuda.is_available() else "cpu"
    devices = whole_number("trainer.devices", settings["devices"], 1)
    nodes = whole_number("trainer.num_nodes", settings["num_nodes"], 1)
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
