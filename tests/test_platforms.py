"""Machines and callers that are set up otherwise than ours."""

import errno
import os
from pathlib import Path

import numpy as np
import pytest
import torch
from filelock import FileLock
from numba.core.caching import IndexDataCacheFile
from numpy.testing import assert_array_equal
from threadpoolctl import ThreadpoolController

import corrgan as cg
from corrgan.configuration import compose
from corrgan.matrix import threads
from corrgan.matrix.compiled import compiled
from corrgan.training import processes
from corrgan.training.settings import TrainingConfig

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")

STACK = cg.Factor(6, 2, 0.3, 0.3).sample(40, rng=0)
RETURNS = 0.01 * cg.simulate(STACK[0], 200, rng=0)
QUIET = ["trainer.progress_bar=false"]


def failing(number):
    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    return fail


def trained(model, **options):
    return cg.train(STACK, model=model, max_steps=2, seed=0, overrides=QUIET, **options)


class Own(torch.nn.Linear):
    noise_size = 4


USES = {
    "equities": lambda: cg.load("equities", dim=8).sample(2, rng=0),
    "at a mean": lambda: cg.load("equities", dim=8, mean=0.4).sample(2, rng=0),
    "gradients": lambda: cg.load("equities", dim=8).rsample(2, rng=0).detach(),
    "covariates": lambda: cg.load("fmri").given(covariates={"age": 10}).sample(rng=0),
    "forecast": lambda: cg.forecast(RETURNS, horizon=21).sample(2, rng=0),
    "paths": lambda: cg.forecast(RETURNS, horizon=21).paths(2, rng=0).returns,
    "covariance": lambda: cg.forecast(RETURNS, horizon=21).covariance(),
    "gan": lambda: trained("factor").sample(rng=0),
    "mixture": lambda: trained("mixture").sample(rng=0),
    "own": lambda: trained("custom", generator=own()).sample(rng=0),
}


def own():
    module = Own(4, 20)
    module.weight.data.copy_(torch.from_numpy(np.random.default_rng(0).normal(size=(20, 4))))
    module.bias.data.zero_()
    return module


@pytest.mark.parametrize("use", USES)
def test_the_caller_s_default_dtype_changes_nothing(use):
    usual = USES[use]()
    torch.set_default_dtype(torch.float64)
    try:
        assert_array_equal(USES[use](), usual)
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize(
    ("overrides", "chosen"),
    [
        ([], "cpu"),
        (["model=forecast"], "cpu"),
        (["model=dcgan"], "cuda"),
        (["trainer.devices=2"], "cuda"),
        (["trainer.accelerator=cuda"], "cuda"),
    ],
)
def test_small_models_leave_the_gpu_alone_and_say_so(overrides, chosen, monkeypatch, recwarn):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert processes._accelerator(TrainingConfig.of(compose("train", overrides))) == chosen
    assert any("accelerator=cuda" in str(each.message) for each in recwarn) == (chosen == "cpu")


def test_ddp_is_told_the_threads_and_the_caller_is_not(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    asked = ["trainer.devices=2", "trainer.threads=1", "trainer.accelerator=cpu"]
    with processes.contained_trainer(TrainingConfig.of(compose("train", asked))):
        assert os.environ["OMP_NUM_THREADS"] == "1"
    assert "OMP_NUM_THREADS" not in os.environ


def test_a_file_system_without_locks_takes_a_run(tmp_path, monkeypatch):
    monkeypatch.setattr(FileLock, "acquire", failing(errno.ENOLCK))
    with pytest.warns(cg.Notice, match="cannot be locked"):
        cg.train(STACK, model="mixture", overrides=[f"out={tmp_path}", "trainer.allow_failed=true"])
    assert (tmp_path / "model.safetensors").is_file()


def test_a_loop_runs_though_its_cache_cannot_be_saved(monkeypatch):
    monkeypatch.setattr(IndexDataCacheFile, "save", failing(errno.ENOSPC))
    assert compiled(lambda number: number + 1)(1) == 2


def test_the_thread_limit_holds_for_a_blas_that_cannot_be_asked(monkeypatch):
    monkeypatch.setattr(threads, "_blas", lambda: ThreadpoolController().select(user_api="none"))
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert threads.worker_count() == 3


def test_a_file_that_another_program_holds_is_kept_and_named(tmp_path, monkeypatch):
    (path := tmp_path / "a.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", failing(errno.EACCES))
    with pytest.raises(PermissionError, match=r"close it in other programs.*a\.csv"):
        cg.write_matrices(path, STACK[0])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
