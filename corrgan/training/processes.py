"""The Lightning trainer, and the processes and threads that it runs on."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from typing import Any

import torch
from lightning import Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.plugins.environments import (
    LightningEnvironment,
    LSFEnvironment,
    MPIEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)
from lightning.pytorch.utilities import rank_zero_only

from corrgan.errors import InputError, notify, without_warnings_from
from corrgan.matrix.threads import worker_count
from corrgan.networks.devices import shared_threads
from corrgan.training import slurm
from corrgan.training.settings import TrainerSettings, TrainingConfig

_THREADS = "OMP_NUM_THREADS"


@contextmanager
def contained_trainer(config: TrainingConfig) -> Iterator[Trainer]:
    """Leaves the caller's random state and threads as they were.

    By default each part of a batch has one thread, since sums depend on their number, and since
    threads that wait for each other lose most of their speed as soon as one core is busy.
    """
    settings, parts = config.trainer, config.model.parts
    threads = settings.most_threads() or min(parts, max(1, worker_count() // settings.devices))
    with (
        _quiet(),
        torch.random.fork_rng(devices=[]),
        shared_threads(threads, parts),
        # Under SLURM, Lightning would load any hpc_ckpt_N.ckpt that it finds in its root folder.
        TemporaryDirectory() as empty,
        ExitStack() as undo,
    ):
        torch.default_generator.manual_seed(config.seed)
        trainer = _trainer(settings, _accelerator(config), empty)
        # Lightning takes SLURM's task for the rank, and so separate runs under srun log nothing.
        ranked: Any = rank_zero_only
        undo.callback(setattr, ranked, "rank", ranked.rank)
        ranked.rank = trainer.global_rank
        if trainer.world_size > 1 and _THREADS not in os.environ:  # or DDP sets its own, for good
            undo.callback(os.environ.pop, _THREADS)
            os.environ[_THREADS] = str(threads)
        yield trainer


def _accelerator(config: TrainingConfig) -> str:
    """Lightning's own choice would include Apple's GPU, which has no float64."""
    if (asked := config.trainer.accelerator) != "auto":
        return asked
    if not torch.cuda.is_available():
        return "cpu"
    if config.model.is_large or config.trainer.devices * config.trainer.num_nodes > 1:
        return "cuda"
    notify("a model of this size trains on the CPU; trainer.accelerator=cuda takes the GPU")
    return "cpu"


def _trainer(settings: TrainerSettings, accelerator: str, root: str) -> Trainer:
    devices, nodes = settings.devices, settings.num_nodes
    cluster = _cluster(devices, nodes)
    try:
        return Trainer(
            accelerator=accelerator,
            devices=devices,
            num_nodes=nodes,
            # Each player's step leaves the other's weights unused.
            strategy="auto" if devices == nodes == 1 else "ddp_find_unused_parameters_true",
            plugins=cluster,
            default_root_dir=root,
            max_epochs=-1,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
    except (MisconfigurationException, ValueError, TypeError) as error:
        raise InputError(
            f"trainer.accelerator or trainer.devices cannot be used: {error}"
        ) from error


def _cluster(devices: int, nodes: int) -> Any:
    """Who starts the processes. None leaves it to Lightning to find out."""
    if devices == nodes == 1:
        return LightningEnvironment()
    if TorchElasticEnvironment.detect():
        return TorchElasticEnvironment()
    if (tasks := slurm.started_tasks()) > 1:
        if tasks != devices * nodes or "SLURM_NTASKS_PER_NODE" not in os.environ:
            raise InputError(
                "srun must start one task for each of trainer.devices on each of "
                f"trainer.num_nodes: give it --nodes={nodes} --ntasks-per-node={devices}"
            )
        return SLURMEnvironment(auto_requeue=False)
    if not slurm.job() and (MPIEnvironment.detect() or LSFEnvironment.detect()):
        return None
    if nodes > 1 and not {"MASTER_ADDR", "NODE_RANK"} <= os.environ.keys():
        raise InputError(
            f"trainer.num_nodes={nodes} needs the command started on each node: by srun, "
            "or by hand with MASTER_ADDR, MASTER_PORT and NODE_RANK set"
        )
    return LightningEnvironment()


@contextmanager
def _quiet() -> Iterator[None]:
    """Keep Lightning's advice off the user's screen."""
    logs = [logging.getLogger(f"lightning.{part}") for part in ("pytorch", "fabric")]
    levels = [log.level for log in logs]
    with without_warnings_from(r"lightning|torch\.autograd"):
        for log in logs:
            log.setLevel(logging.WARNING)
        try:
            yield
        finally:
            for log, level in zip(logs, levels, strict=True):
                log.setLevel(level)
