"""Training a generator: the one routine behind `corrgan train` and `corrgan.train`."""

import logging
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from lightning import Callback, Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.loggers import WandbLogger

from corrgan.arguments import finite_number, whole_number
from corrgan.configuration import compose
from corrgan.errors import InputError
from corrgan.gan.assembly import assemble
from corrgan.gan.callbacks import Keeping, Pacing, Reporting
from corrgan.gan.closeness import Closeness, closeness
from corrgan.gan.loggers import Pictures, make_logger
from corrgan.gan.runs import RunFolder
from corrgan.gan.settings import Budget, check_model, check_population, scaled
from corrgan.gan.trained import TrainedGenerator
from corrgan.matrix.inputs import valid_stack
from corrgan.series import Population, Split

PICTURED_MATRICES = 200


class Outcome(NamedTuple):
    generator: TrainedGenerator
    closeness: Closeness


def train(
    matrices: Any,
    *,
    labelled: bool = True,
    window: int | None = None,
    init: str | os.PathLike[str] | TrainedGenerator | None = None,
    max_seconds: float | None = None,
    seed: int | None = None,
    max_steps: int | None = None,
    labels: Sequence[str] | None = None,
    overrides: Sequence[str] = (),
) -> TrainedGenerator:
    """Learn a generator from an `(n, dim, dim)` stack, or from a list of DataFrames.

    Args:
        labelled: Each position is the same variable in every matrix. If not, the model is
            anonymous, and `load` can draw from it at any size.
        window: Observations behind each matrix. Estimated from the matrices if not given.
        init: A model to fine-tune, such as `"equities"`.
        max_seconds: Training time; five minutes if neither this nor `max_steps` is given.
        labels: The variables' names. By default the DataFrames' columns, or "1", "2" and so on.
        overrides: Any other settings of `corrgan train`, such as `["augment.generator=factor"]`.
            Nothing is written to disk unless they set `out`.
    """
    stack, columns = valid_stack(matrices)
    dim = stack.shape[-1]
    names = [str(name) for name in (columns or range(1, dim + 1) if labels is None else labels)]
    if len(set(names)) != dim or len(names) != dim:
        raise InputError(f"labels must be {dim:,} different names, one for each variable")
    config = compose("train", ["out=null", *overrides])
    config["data"] = {"kind": "matrices"}
    config["init"] = config["init"] if init is None else init
    config["seed"] = int(np.random.default_rng().integers(2**63)) if seed is None else seed
    if window is not None:
        config["model"]["window"] = whole_number("window", window, 3)
    if max_steps is not None:
        config["trainer"]["max_steps"] = whole_number("max_steps", max_steps, 1)
    if max_seconds is not None:
        config["trainer"]["max_time"] = finite_number("max_seconds", max_seconds, 1e-3)
    population = Population.from_matrices(stack, names if labelled else None)
    outcome = fit(Split(population, None, {}), config)
    if outcome is None:
        sys.exit()  # a DDP worker: the first process carries on with the model
    print(outcome.closeness, file=sys.stderr)
    return outcome.generator


def fit(split: Split, config: dict[str, Any]) -> Outcome | None:
    """Train as the config says. Of several DDP processes, only the first gets the outcome."""
    config["seed"] = whole_number("seed", config["seed"], 0, 2**63)
    settings = config["trainer"]
    budget = Budget.checked(settings)
    save_seconds = finite_number("trainer.save_seconds", settings["save_seconds"], 0)
    check_model(config["model"])
    check_population(split.training)

    with _contained(config["seed"]), ExitStack() as held:
        trainer = _trainer(settings)
        module, data, record = assemble(split, config)
        folder = RunFolder(config["out"], record) if config["out"] else None
        if folder and config["resume"]:
            folder.restore(module)
            data.first_step = module.standing.step
        if folder and trainer.is_global_zero:
            held.enter_context(folder.claim(config))

        pacing = Pacing(module, budget)
        callbacks: list[Callback] = [
            pacing,
            Reporting(module, settings["progress_bar"]),
            Keeping(module, folder, save_seconds),
        ]
        if trainer.is_global_zero:
            trainer.logger = make_logger(config["logger"], config["out"], record)
        if isinstance(trainer.logger, WandbLogger):
            count = scaled(PICTURED_MATRICES, record.dim, fewest=4)
            callbacks.append(Pictures(module, record, split.training.sample(count, rng=0)))
        trainer.callbacks = callbacks  # type: ignore[attr-defined]
        if module.progress < 1:
            trainer.fit(module, data)
        elif folder and trainer.is_global_zero:
            folder.save_model(module.kept())  # a kill can fall between the last two writes

    if pacing.signal and folder and trainer.is_global_zero:
        print(f"Stopped and saved; continue with out={folder.path} resume=true", file=sys.stderr)
    if pacing.signal == signal.SIGINT:
        raise KeyboardInterrupt
    if pacing.signal:
        sys.exit(128 + pacing.signal)
    if not trainer.is_global_zero:
        return None
    generator = TrainedGenerator(module.kept().cpu(), record)
    return Outcome(generator, closeness(generator, split))


def _trainer(settings: dict[str, Any]) -> Trainer:
    accelerator = settings["accelerator"]
    if accelerator == "auto":  # Lightning would also choose Apple's GPU, which has no float64
        accelerator = "cuda" if torch.cuda.is_available() else "cpu"
    devices = settings["devices"]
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
        for log in logs:
            log.setLevel(logging.WARNING)
        try:
            yield
        finally:
            for log, level in zip(logs, levels, strict=True):
                log.setLevel(level)
