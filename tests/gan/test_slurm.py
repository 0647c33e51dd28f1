"""Runs under SLURM, whose variables and `scontrol` are made up here."""

import os
import signal

import pytest
from hydra._internal.hydra import Hydra
from hydra.types import RunMode
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.utilities import rank_zero_only

import corrgan as cg
from corrgan.networks.storage import read_tensors
from corrgan.training import processes
from corrgan.training.batches import Batches


@pytest.fixture
def train(command, quick, tmp_path, monkeypatch):
    """`corrgan train` in a batch script that reserved four tasks."""
    scontrol = tmp_path / "scontrol"
    scontrol.write_text(f'#!/bin/sh\necho "$@" > {tmp_path / "asked"}\n')
    scontrol.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)

    def run(*overrides, job=7, **variables):
        with monkeypatch.context() as patch:
            for name, value in ({"JOB_ID": job, "NTASKS": 4, "PROCID": 0} | variables).items():
                patch.setenv(f"SLURM_{name}", str(value))
            return command("train", *quick, "trainer.max_steps=8", *overrides)

    return run


def test_a_stray_lightning_checkpoint_is_never_loaded(train, tmp_path):
    (tmp_path / "hpc_ckpt_1.ckpt").write_bytes(b"another run's weights")
    assert train("out=run").code == 0


@pytest.mark.parametrize("out", [["out=runs/mine"], []], ids=["named", "default"])
def test_a_warned_job_saves_requeues_and_resumes(train, tmp_path, monkeypatch, out):
    step, taken = Batches.at, []

    def warning(self, number, rank):
        if rank == 0:
            taken.append(number)
            if len(taken) == 4:
                signal.raise_signal(signal.SIGUSR1)
                signal.raise_signal(signal.SIGTERM)
        return step(self, number, rank)

    monkeypatch.setattr(Batches, "at", warning)
    assert "SIGUSR1" in train(*out).err
    assert (tmp_path / "asked").read_text() == "requeue 7\n"
    assert not list(tmp_path.rglob("*.ckpt"))
    (folder,) = (tmp_path / "runs").iterdir()
    with pytest.warns(cg.Notice, match="before its run ended"):
        cg.load(folder)
    assert train(*out, RESTART_COUNT=1).code == 0
    assert taken.count(0) == 1
    assert read_tensors(folder / "resume.safetensors", "training state")[1]["standing"]["step"] == 8


def test_a_requeued_job_takes_no_other_run(train, tmp_path):
    train("out=runs/theirs")
    assert "already holds" in train("out=runs/theirs", job=8, RESTART_COUNT=1).err
    assert "already holds" in train("out=runs/theirs").err
    assert train("seed=1", RESTART_COUNT=1).code == 0
    assert len(list((tmp_path / "runs").iterdir())) == 2


def test_a_launch_that_would_hang_is_refused(train):
    assert "MASTER_ADDR" in train("trainer.num_nodes=2").err
    assert "--ntasks-per-node=2" in train("trainer.devices=2", STEP_NUM_TASKS=4).err


def test_an_salloc_shell_starts_its_own_processes(monkeypatch):
    for name, value in {"JOB_ID": 7, "NTASKS": 2, "STEP_ID": 4294967290}.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    monkeypatch.setenv("SLURM_NTASKS_PER_NODE", "2")
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "1")
    assert isinstance(processes._cluster(2, 1), LightningEnvironment)


def test_separate_runs_under_one_srun_each_keep_a_log(train, tmp_path, monkeypatch):
    monkeypatch.setattr(rank_zero_only, "rank", 3)  # as Lightning reads it, when it is imported
    assert train("out=run", PROCID=3, STEP_NUM_TASKS=4).code == 0
    assert (tmp_path / "run/logs/version_0/metrics.csv").stat().st_size
    assert rank_zero_only.rank == 3


@pytest.mark.parametrize(("own", "times"), [([], 100), (["hydra.launcher.max_num_timeout=2"], 2)])
def test_a_sweep_is_requeued_at_its_time_limit(own, times, command, monkeypatch, tmp_path):
    launchers = []

    def composed(hydra, name, _, overrides, **__):
        launchers.append(hydra.compose_config(name, overrides, RunMode.MULTIRUN).hydra.launcher)

    monkeypatch.setattr(Hydra, "multirun", composed)
    command("train", "-m", "seed=0,1", "hydra/launcher=submitit_slurm", f"out={tmp_path}", *own)
    assert launchers[0].max_num_timeout == times
