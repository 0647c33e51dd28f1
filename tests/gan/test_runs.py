"""`corrgan train`: its folder, its loggers, and how it survives."""

import errno
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch
import yaml
from filelock import FileLock

import corrgan as cg
from corrgan.configuration import compose
from corrgan.data.configured import load_split
from corrgan.gan import losses
from corrgan.gan.module import CorrelationGAN
from corrgan.networks.storage import read_tensors
from corrgan.resources import shipped
from corrgan.training import loop
from corrgan.training.batches import Batches
from corrgan.training.matrices.stream import MatrixStream

TRAIN = [sys.executable, "-m", "corrgan", "train"]


def state(folder):
    return read_tensors(folder / "resume.safetensors", "training state")


def assert_same_run(first, second):
    for name in ("resume.safetensors", "model.safetensors"):
        ours, theirs = (safetensors.torch.load_file(each / name) for each in (first, second))
        torch.testing.assert_close(ours, theirs, atol=0, rtol=0)


def test_the_example_fmri_trains_and_keeps_its_regions_in_order(command, tmp_path):
    overrides = ["model=factor", "data.holdout=0.2", "trainer.max_steps=5", "model.cache_size=100"]
    result = command("train", "data=neural", *overrides, f"out={tmp_path}")
    assert result.code == 0
    assert "held-out data" in result.out
    model, split = cg.load(tmp_path), load_split(kind="signals", holdout=0.2)
    assert (model.labels, model.split) == (split.training.labels, split.description)
    means = [each.sample(100, rng=0).mean(0).ravel() for each in (model, split.training)]
    assert np.corrcoef(means)[0, 1] > 0.95
    logged = pd.read_csv(tmp_path / "logs" / "version_0" / "metrics.csv")
    assert logged[["loss/critic", "loss/generator", "validation/score"]].notna().any().all()


def test_several_shapes_train_one_anonymous_model(command, tmp_path):
    shapes = "model.shapes=[[6,60,1],[10,60,1],[6,120,1]]"
    overrides = ["data.dim=6", shapes, "model.cache_size=50", "trainer.max_steps=6"]
    assert command("train", *overrides, f"out={tmp_path}").code == 0
    assert cg.load(tmp_path).network.windows == [60, 120]
    assert cg.check(cg.load(tmp_path, dim=50, window=90).sample(rng=0)).valid


def test_a_time_limit_ends_the_run(command, quick, tmp_path):
    assert command("train", *quick, "trainer.max_time=00:00:00:01", f"out={tmp_path}").code == 0
    assert state(tmp_path)[1]["standing"]["seconds"] >= 1


def test_the_cache_is_bounded():
    population = load_split(dim=5, start="2000-01-01").training
    stream = MatrixStream(population, 5, 64)
    assert sum(len(chunk) for chunk, _ in stream.draws(252, np.random.default_rng(0))) == 64


def test_each_step_and_rank_has_its_own_batch(market):
    data = cg.nn.CorrelationDataModule(market(500, dim=3), batch_size=4)
    steps = [data.at(step, rank).tolist() for step in (0, 1) for rank in (0, 1)]
    assert data.at(1, 1).tolist() == steps[-1]
    assert len(set(map(str, steps))) == 4


@pytest.mark.parametrize("model", ["factor", "dcgan"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_a_resume_ends_at_the_same_weights(
    command, quick, tmp_path, monkeypatch, number, model
):
    quick = [o for o in quick if model == "factor" or "window" not in o]
    overrides = [*quick, f"model={model}", "trainer.max_steps=12"]
    command("train", *overrides, f"out={tmp_path / 'whole'}")
    batch = Batches.at
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell ignores it

    def interrupting(self, step, rank):
        if step == 5:
            os.kill(os.getpid(), number)
        return batch(self, step, rank)

    with monkeypatch.context() as patch:
        patch.setattr(Batches, "at", interrupting)
        assert command("train", *overrides, f"out={tmp_path / 'cut'}").code == 128 + number
    assert 0 < state(tmp_path / "cut")[1]["standing"]["step"] < 12
    assert cg.check(cg.load(tmp_path / "cut").sample(rng=0)).valid
    assert command("train", "resume=true", f"out={tmp_path / 'cut'}").code == 0
    assert_same_run(tmp_path / "whole", tmp_path / "cut")


def test_a_killed_run_resumes_to_the_same_weights(command, quick, tmp_path):
    overrides = [*quick, "trainer.max_steps=250", "trainer.save_seconds=0.2"]
    with subprocess.Popen([*TRAIN, *overrides, f"out={tmp_path / 'cut'}"]) as process:
        while process.poll() is None and not (tmp_path / "cut" / "resume.safetensors").exists():
            time.sleep(0.01)
        process.kill()
    assert state(tmp_path / "cut")[1]["standing"]["step"] < 250
    assert command("train", *overrides, "resume=true", f"out={tmp_path / 'cut'}").code == 0
    command("train", *overrides, f"out={tmp_path / 'whole'}")
    assert_same_run(tmp_path / "whole", tmp_path / "cut")


def test_a_run_is_never_overwritten_or_continued_with_other_settings(command, quick, tmp_path):
    overrides = [*quick, "trainer.max_steps=2", f"out={tmp_path}"]
    assert "no run to resume" in command("train", *overrides, "resume=true").err
    command("train", *overrides)
    before = {file: file.read_bytes() for file in tmp_path.glob("[!.]*.*")}
    assert "already holds a run" in command("train", *overrides).err
    assert "other seed" in command("train", *overrides, "resume=true", "seed=1").err
    assert "other data" in command("train", *overrides, "resume=true", "data.holdout=0.2").err
    with FileLock(tmp_path / ".lock"):
        assert "another run" in command("train", *overrides, "resume=true").err
    assert before == {file: file.read_bytes() for file in before}


@pytest.mark.parametrize("fault", ["No space left", "diverged"])
def test_a_failure_leaves_the_last_checkpoint_whole(command, quick, tmp_path, monkeypatch, fault):
    command("train", *quick, "trainer.max_steps=2", f"out={tmp_path}")
    before = cg.load(tmp_path).sample(rng=0)

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    if fault == "diverged":
        monkeypatch.setattr(losses, "energy_score", lambda _, fake: fake.sum() * np.nan)
    else:
        monkeypatch.setattr(os, "fsync", full)
    result = command("train", "resume=true", "trainer.max_steps=4", f"out={tmp_path}")
    assert (result.code, fault in result.err) == (2, True)
    assert np.array_equal(cg.load(tmp_path).sample(rng=0), before)
    assert state(tmp_path)[1]["standing"]["step"] == 2
    assert not list(tmp_path.glob("*.partial"))


@pytest.mark.parametrize("choice", ["model=factor", "model=dcgan", "data.dim=4"])
def test_a_resumed_run_keeps_the_window_that_it_guessed(
    command, quick, tmp_path, monkeypatch, choice
):
    overrides = [each for each in quick if "window" not in each]
    with monkeypatch.context() as patch:
        patch.setattr("corrgan.training.matrices.noise._guess", lambda *_: 77)
        command("train", *overrides, choice, "trainer.max_steps=1", f"out={tmp_path}")
    assert command("train", "resume=true", "trainer.max_steps=2", f"out={tmp_path}").code == 0
    assert state(tmp_path)[1]["record"]["window"] == 77


@pytest.mark.parametrize("text", [b"", b"- 1", b"a: [", b"\xff\xfe", b"trainer: 3", b"trainer:"])
def test_a_damaged_config_is_named(command, tmp_path, text):
    (tmp_path / "config.yaml").write_bytes(text)
    result = command("train", "resume=true", f"out={tmp_path}")
    assert (result.code, f"config.yaml in {tmp_path} is damaged" in result.err) == (2, True)


def test_a_resumed_run_takes_the_keys_of_its_own_groups(command, quick, tmp_path, monkeypatch):
    def resume(*overrides):
        return command("train", "resume=true", f"out={tmp_path}", *overrides)

    def fit(_, config):
        seen.append((config.logger.offline, config.data["layout"]))
        return loop.Outcome(None, None)

    seen, logger = [], "{name: wandb, project: p, entity: null, offline: false}"
    command("train", *quick, "trainer.max_steps=1", f"out={tmp_path}")
    assert "unknown setting: logger.offline" in resume("logger.offline=true").err
    assert "lay_out" in resume("data.lay_out=subjects-first").err
    stored = tmp_path / "config.yaml"
    stored.write_text(stored.read_text().replace("name: csv", logger))
    monkeypatch.setattr(loop, "fit", fit)
    assert resume("logger.offline=true", "data.layout=subjects-first").code == 0
    assert seen == [(True, "subjects-first")]


def test_naming_a_group_again_keeps_a_resumed_run_s_limit(command, quick, tmp_path, monkeypatch):
    def fit(_, config):
        seen.append((config.trainer.devices, config.trainer.max_steps))
        return loop.Outcome(None, None)

    seen = []
    command("train", *quick, "trainer.max_steps=1", f"out={tmp_path}")
    monkeypatch.setattr(loop, "fit", fit)
    result = command("train", "resume=true", "trainer=ddp", "experiment=fmri", f"out={tmp_path}")
    assert seen == [(2, 1)]
    assert "does not read the experiment" in result.err


def test_the_best_weights_are_kept_when_training_gets_worse(command, quick, tmp_path, monkeypatch):
    scores, seen = iter([1.5, 1.0, 2.0]), []

    def scripted(self, _):
        seen.append({name: tensor.clone() for name, tensor in self.average.state_dict().items()})
        return next(scores)

    monkeypatch.setattr(CorrelationGAN, "validation_score", scripted)
    command("train", *quick, "trainer.max_steps=150", f"out={tmp_path}")
    assert len(seen) == 3
    torch.testing.assert_close(dict(cg.load(tmp_path).network.state_dict()), seen[1])


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("trainer.max_step=3", "max_step"),
        ("modle=dcgan", "modle"),
        ("+model.widht=3", "model.widht"),
        ("~logger", "logger"),
        ("trainer=null", "trainer"),
        ("augment=factor", "augment.generator"),
        ("resume=perhaps", "resume: "),
        ("out=", "out must be"),
        ("logger=tensorboard", "csv"),
        ("seed=0,1", "multirun"),
        ("seed", "seed"),
        ("trainer.max_time=soon", "DD:HH:MM:SS"),
        ("trainer.devices=0", "devices"),
        ("trainer.accelerator=abacus", "accelerator"),
        ("model.width=-1", "model.width"),
        ("model.generator_rate=1e9", "diverged"),
        ("model.shapes=[1]", "model.shapes"),
        ("augment.generator=magic", "lkj"),
        ("out=/dev/null/run", "/dev/null"),
    ],
)
def test_a_bad_setting_gets_one_message(command, quick, tmp_path, override, cause):
    quiet = "trainer.progress_bar=false"
    result = command("train", *quick, quiet, "trainer.max_steps=9", f"out={tmp_path}", override)
    lines = result.err.splitlines()
    (message,) = [line for line in lines if not line.startswith(("read ", "Training a"))]
    assert (result.code, cause in message) == (2, True)


def test_a_sweep_gives_each_job_its_folder_and_its_own_wandb_run(command, quick, tmp_path):
    overrides = [*quick, "trainer.max_steps=2", "logger=wandb", "logger.offline=true"]
    assert command("train", "--multirun", *overrides, "seed=0,1", f"out={tmp_path}").code == 0
    for seed in (0, 1):
        assert cg.load(tmp_path / str(seed)).config["seed"] == seed
        (run,) = (tmp_path / str(seed) / "wandb").glob("offline-run-*")
        sent = next(run.glob("*.wandb")).read_bytes()
        assert b"loss/critic" in sent
        assert b"validation/score" in sent
        assert list(run.rglob("*.png"))
        assert (
            b"secret_subjects"
            not in sent + (tmp_path / str(seed) / "model.safetensors").read_bytes()
        )


def test_a_sweep_runs_through_the_submitit_launcher(quick, tmp_path):
    launcher = ["--multirun", "hydra/launcher=submitit_local", "seed=0,1"]
    subprocess.run(
        [*TRAIN, *quick, *launcher, "trainer.max_steps=2", f"out={tmp_path}"], check=True
    )
    assert [cg.load(tmp_path / job).config["seed"] for job in "01"] == [0, 1]


WATCHED = """
import sys, torch
from corrgan.cli.main import main
from corrgan.training.learner import Learner as Module

step, seeds = Module._play_together, []
Module._play_together = lambda m, b, rng: seeds.append(rng.initial_seed()) or step(m, b, rng)
descend = Module.descend


def failing_in_one_process(self, player, loss):
    if self.global_rank == 1 and len(seeds) == 3 and loss.isfinite():
        raise torch.linalg.LinAlgError
    descend(self, player, loss)


Module.descend = failing_in_one_process
Module.on_train_end = lambda self: torch.save((seeds, self.state_dict()), f"{self.global_rank}.pt")
sys.exit(main())
"""


def test_two_ddp_processes_differ_in_noise_recover_together_and_end_alike(quick, tmp_path):
    (tmp_path / "watched.py").write_text(WATCHED)
    overrides = [*quick, "trainer=ddp", "trainer.accelerator=cpu", "trainer.max_steps=8", "out=run"]
    subprocess.run([sys.executable, "watched.py", "train", *overrides], cwd=tmp_path, check=True)
    (seeds, weights), (other_seeds, other_weights) = (
        torch.load(tmp_path / f"{n}.pt") for n in "01"
    )
    assert len({*seeds, *other_seeds}) == 2 * (8 + 1)
    torch.testing.assert_close(weights, other_weights, atol=0, rtol=0)
    assert cg.check(cg.load(tmp_path / "run").sample(rng=0)).valid


def test_a_users_config_wins_and_names_stay_text(command, tmp_path):
    (tmp_path / "experiment").mkdir()
    text = "# @package _global_\ndata:\n  tickers: [ON, NO, 0700]\n"
    (tmp_path / "experiment" / "demo.yaml").write_text(text)
    (tmp_path / "experiment" / "keys.yaml").write_text(
        "# @package _global_\ndata: {key: 0700, column: ON}"
    )

    def data(*arguments):
        shown = command("train", "--cfg", "--config-dir", tmp_path, *arguments).out
        return yaml.safe_load(shown)["data"]

    assert data("data=yahoo", "experiment=demo")["tickers"] == ["ON", "NO", "0700"]
    for given in (data("experiment=keys"), data("data.key=0700", "data.column=ON")):
        assert (given["key"], given["column"]) == ("0700", "ON")
    assert (
        compose("train", ["data=yahoo", "data.tickers=^GSPC,ON"])["data"]["tickers"] == "^GSPC,ON"
    )
    assert compose("train", ["data.path=prices (1).csv"])["data"]["path"] == "prices (1).csv"


@pytest.mark.parametrize(
    "file", sorted((shipped("configs") / "experiment").glob("*.yaml")), ids=lambda f: f.stem
)
def test_every_experiment_composes(command, file):
    result = command("train", f"experiment={file.stem}", "data.path=series.csv", "--cfg")
    assert (result.code, "path: series.csv" in result.out) == (0, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("# @package _global_\ntrainer: {max_step: 3}", "trainer.max_step"), ("seed: 3", "_global_")],
)
def test_a_fault_in_a_users_file_is_named(command, tmp_path, text, cause):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment" / "mine.yaml").write_text(text)
    assert cause in command("train", "--config-dir", tmp_path, "experiment=mine").err


def test_a_run_goes_on_from_any_folder_with_a_new_kind_of_limit(
    command, market, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    np.save("real.npy", market(20, dim=4))
    data = ["data=matrices", "data.path=real.npy", "model=factor"]
    command("train", *data, "trainer.max_steps=2", "out=~/run")
    monkeypatch.chdir(tmp_path / "run")
    assert "is complete" in command("train", "resume=true", "out=.").err
    seconds = state(tmp_path / "run")[1]["standing"]["seconds"]
    command("train", "resume=true", "out=.", f"trainer.max_time={seconds + 0.2}")
    assert state(tmp_path / "run")[1]["standing"]["step"] > 2


def test_a_resumed_sweep_starts_the_jobs_that_it_had_not_reached(command, quick, tmp_path):
    sweep = ["train", "--multirun", *quick, "trainer.max_steps=2", f"out={tmp_path}"]
    command(*sweep, "seed=0")
    assert command(*sweep, "seed=0,1", "resume=true").code == 0
    assert cg.load(tmp_path / "1").config["seed"] == 1


def test_a_sweep_whose_jobs_would_change_folders_is_refused(command, quick, tmp_path):
    sweep = ["train", "--multirun", *quick, "trainer.max_steps=1", f"out={tmp_path}"]
    command(*sweep, "model.adversarial=0,1")
    for changed in ["model.adversarial=1,0"], ["model.adversarial=0,1", "seed=0,1"]:
        assert "of the sweep" in command(*sweep, *changed, "resume=true").err
    assert not (tmp_path / "2").exists()


def test_a_part_that_is_named_on_resuming_changes_no_other_setting(command, quick, tmp_path):
    command("train", *quick, "model.batch_size=8", "trainer.max_steps=1", f"out={tmp_path}")
    parts = ["model/critic=dcgan", "model/losses=critic", "trainer.max_steps=2"]
    assert command("train", "resume=true", f"out={tmp_path}", *parts).code == 0
    model = cg.load(tmp_path).config["model"]
    assert (model["batch_size"], model["pairing"], model["critic"]) == (8, 0, {"builtin": "dcgan"})
