"""SLURM jobs: their warning of the time limit, and finding the run again after a requeue."""

import hashlib
import os
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

from corrgan.training.settings import TrainingConfig

_MARK = ".slurm-job"


def job() -> str | None:
    """As `scontrol` names it, if this process is part of one."""
    if array := os.environ.get("SLURM_ARRAY_JOB_ID"):
        return f"{array}_{os.environ.get('SLURM_ARRAY_TASK_ID')}"
    return os.environ.get("SLURM_JOB_ID")


def started_tasks() -> int:
    """How many processes srun started. A script or a shell is one, however many it reserved."""
    return int(os.environ.get("SLURM_STEP_NUM_TASKS", 1))


def warning_signals() -> tuple[int, ...]:
    """That of `sbatch --signal=USR1@90`, and submitit's."""
    return (signal.SIGUSR1, signal.SIGUSR2) if job() else ()


def requeue() -> None:
    subprocess.run(["scontrol", "requeue", str(job())], check=False)


def mark(config: TrainingConfig) -> None:
    """Note in the run's folder that this job trains there."""
    if job():
        Path(str(config.out), _MARK).write_text(_signature(config), "utf-8")


def continued(config: TrainingConfig, *, any_folder: bool = False) -> TrainingConfig:
    """A requeued job resumes the run that it began itself, and never another.

    With `any_folder`, that run may lie beside `out`, whose default name changes with the time.
    """
    if config.out is None or not job() or os.environ.get("SLURM_RESTART_COUNT", "0") == "0":
        return config
    own = Path(config.out, _MARK)
    if own.is_file() and own.read_text("utf-8").partition(" ")[0] == job():
        return replace(config, resume=True)
    for other in own.parent.parent.glob(f"*/{_MARK}") if any_folder else ():
        if other.read_text("utf-8") == _signature(config):
            return replace(config, out=str(other.parent), resume=True)
    return config


def _signature(config: TrainingConfig) -> str:
    """One job may train several models."""
    settings = repr(replace(config, out=None, resume=False))
    return f"{job()} {hashlib.sha256(settings.encode()).hexdigest()}"
