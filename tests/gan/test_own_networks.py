"""A researcher's own generator and critic: those of the manual."""

import importlib
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import lightning
import numpy as np
import pytest
import safetensors.torch
import torch

import corrgan as cg
from corrgan.matrix.entries import off_diagonal
from corrgan.networks.storage import read_tensors

PAGE = (Path(__file__).parents[2] / "docs" / "networks.md").read_text("utf-8")
BLOCKS = re.findall(r"^```python\n(.*?)^```", PAGE, re.S | re.M)
QUIET = {"logger": False, "enable_progress_bar": False, "accelerator": "cpu"}

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.Notice", "ignore:::lightning")


@pytest.fixture
def mine(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(BLOCKS[0])
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    torch.manual_seed(0)
    yield importlib.import_module("mine")
    del sys.modules["mine"]


def test_the_manuals_python_runs(mine):
    assert len(BLOCKS[0].splitlines()) < 30
    names = {}
    for block in BLOCKS:
        exec(block, names)
    assert "mine" in names["report"].table.index


def test_the_manuals_commands_are_killed_resumed_sampled_and_reported(mine, command, tmp_path):
    block = re.search(r"export PYTHONPATH=\.\n(.*?)```", PAGE, re.S)[1].replace("\\\n", "")
    train, resume, sample, benchmark = (shlex.split(line)[1:] for line in block.splitlines())
    quick = ["model.cache_size=200", "trainer.max_steps=150", "trainer.save_seconds=0.1"]
    state = tmp_path / "runs" / "own" / "resume.safetensors"
    with subprocess.Popen([sys.executable, "-m", "corrgan", *train, *quick]) as process:
        while process.poll() is None and not state.exists():
            time.sleep(0.01)
        process.kill()
    assert read_tensors(state, "training state").header["standing"]["step"] < 150
    assert "a custom GAN" in command(*resume[:-1]).out
    assert command(*train, *quick, "out=whole").code == 0
    resumed, whole = (Path(run, "model.safetensors") for run in ("runs/own", "whole"))
    torch.testing.assert_close(*map(safetensors.torch.load_file, (resumed, whole)), atol=0, rtol=0)
    assert b"mine" not in resumed.read_bytes() + state.read_bytes()
    assert "names no code" in command(*sample[:4]).err
    assert command(*sample).code == 0
    assert cg.check(np.load("own.npy")).valid
    report = command(*benchmark, "baselines=false", "size=50")
    assert (report.code, "custom" in report.out) == (0, True)


def test_own_networks_learn_and_come_back_whole(mine, real, slopes, tmp_path):
    generator, critic = mine.Generator(window=80), mine.Critic()
    first = critic.rows[0].weight.clone()
    options = {"labelled": False, "window": 80, "max_steps": 150, "seed": 0}
    model = cg.train(real, generator=generator, critic=critic, **options)
    assert (model.kind, model.record.faults) == ("custom", [])
    assert not torch.equal(first, critic.rows[0].weight)
    torch.testing.assert_close(generator.state_dict(), model.network.module.state_dict())
    model.save(tmp_path / "model.safetensors")
    again, state = cg.load(tmp_path, generator=mine.Generator(window=80)), torch.get_rng_state()
    assert np.array_equal(again.sample(1200, rng=0), model.sample(1200, rng=0))
    assert torch.equal(state, torch.get_rng_state())
    assert cg.load(tmp_path, generator=generator, dim=30).sample(rng=0).shape == (30, 30)
    again.network.module.sampling.tails.data.fill_(0.05)  # at 0, as here, its size has a kink
    assert slopes(again)[0] == pytest.approx(slopes(again)[1], rel=0.02)
    for wrong, cause in ((mine.Generator(9), "do not fit"), ("mine.Generator", "not stored")):
        with pytest.raises(cg.InputError, match=cause):
            cg.load(tmp_path, generator=wrong)


def test_either_network_may_be_left_out(mine, real, tmp_path):
    assert cg.train(real[:40], generator=mine.Generator(), max_steps=2).kind == "custom"
    cg.train(real[:40], critic=mine.Critic(), max_steps=2).save(tmp_path / "model.safetensors")
    assert cg.load(tmp_path).kind == "gan"
    with pytest.raises(cg.InputError, match="brings its own generator"):
        cg.load(tmp_path, generator=mine.Generator())


class Normalised(torch.nn.Sequential):
    def __init__(self):
        nn = torch.nn
        super().__init__(
            nn.Flatten(), nn.Linear(36, 16), nn.BatchNorm1d(16), nn.SiLU(), nn.Linear(16, 1)
        )


class Attentive(torch.nn.Sequential):
    def __init__(self):
        nn = torch.nn
        layer = nn.TransformerEncoderLayer(8, 2, 8, dropout=0, batch_first=True)
        super().__init__(nn.Linear(6, 8), layer, nn.Flatten(), nn.Linear(48, 1))


@pytest.mark.parametrize(
    "parts", ["own critic", "batch norm", "attention", "shipped critic", "shipped loss", "own loss"]
)
def test_the_parts_learn_under_a_plain_trainer(mine, market, parts):
    real = market(200, dim=6, mean=0.6)
    options = {
        "own critic": {"critic": mine.Critic()},
        "batch norm": {"critic": Normalised()},
        "attention": {"critic": Attentive()},
        "shipped critic": {"critic": cg.nn.StatisticsCritic.of(real)},
        "shipped loss": {"losses": {"statistics": cg.nn.StatisticsLoss.of(real)}},
        "own loss": {"losses": {"mean": lambda real, fake: (real.mean() - fake.mean()).abs()}},
    }[parts]
    data = cg.nn.CorrelationDataModule(real, window=80, batch_size=16)
    assert next(iter(data.train_dataloader())).shape == (16, 6, 6)
    gan = cg.nn.CorrelationGAN(mine.Generator(window=80), **options)
    assert off_diagonal(gan.trained(data).sample(200, rng=0)).mean() < 0.2
    trainer = lightning.Trainer(max_steps=150, enable_checkpointing=False, **QUIET)
    trainer.fit(gan, data)
    assert any(name.startswith("loss/") for name in trainer.callback_metrics)
    assert gan.standing.step == trainer.global_step == 150
    assert off_diagonal(gan.trained(data).sample(200, rng=0)).mean() == pytest.approx(0.6, abs=0.12)


def test_a_divergence_under_a_plain_trainer_does_not_undo_the_training(mine, market):
    def loss(real, fake):
        return (real.mean() - fake.mean()).abs() * (np.nan if 95 < gan.standing.batches < 99 else 1)

    data = cg.nn.CorrelationDataModule(market(50, dim=6, mean=0.6), window=80, batch_size=8)
    gan = cg.nn.CorrelationGAN(mine.Generator(window=80), losses={"mean": loss})
    lightning.Trainer(max_steps=98, enable_checkpointing=False, **QUIET).fit(gan, data)
    with pytest.warns(cg.Notice, match="recovered from 3"):
        assert off_diagonal(gan.trained(data).sample(200, rng=0)).mean() > 0.45


def test_lightnings_own_checkpoint_resumes(mine, real):
    def fitted(epochs, **options):
        torch.manual_seed(0)
        gan, trainer = (
            cg.nn.CorrelationGAN(mine.Generator(), mine.Critic()),
            lightning.Trainer(max_epochs=epochs, **QUIET),
        )
        trainer.fit(gan, cg.nn.CorrelationDataModule(real, batch_size=100), **options)
        trainer.save_checkpoint("last.ckpt")
        return gan.average.state_dict()

    whole, _ = fitted(2), fitted(1)
    torch.testing.assert_close(fitted(2, ckpt_path="last.ckpt", weights_only=True), whole)


class Flat(torch.nn.Linear):
    noise_size = 12

    def forward(self, values):
        return super().forward(values).mean(1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"generator": Flat}, "an instance"),
        ({"generator": torch.nn.Linear(3, 9)}, "noise_size"),
        ({"generator": Flat(12, 9)}, r"shape \(2, 12, length\)"),
        ({"critic": Flat(12, 9)}, "one score for each"),
        ({"critic": Flat(12, 1), "model": "mixture"}, "custom"),
        ({"model": "custom"}, "needs a part of your own"),
        ({"overrides": ["model.critic._target_=mine.Critic"]}, "needs model=custom"),
        ({"overrides": ["model=custom", "model.critic._target_=theirs.Critic"]}, "PYTHONPATH"),
        ({"overrides": ["model=custom", "model.critic._target_=os.getcwd"]}, "not a subclass"),
        ({"overrides": ["+model.generator.width=3"]}, "needs model.generator._target_"),
    ],
)
def test_a_part_that_does_not_fit_is_named(real, options, cause):
    with pytest.raises(cg.InputError, match=cause):
        cg.train(real[:20], max_steps=1, **options)
