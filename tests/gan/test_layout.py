"""The loop knows no model, and a model that is unlike the others needs nothing new of it."""

import re
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import pytest
import torch

import corrgan as cg
from corrgan.configuration import compose
from corrgan.gan import checkpoints, training
from corrgan.gan.models import MODELS
from corrgan.networks.base import Network
from corrgan.training import callbacks, loop
from corrgan.training.learner import Learner
from corrgan.training.loop import fit
from corrgan.training.runs import RunFolder
from corrgan.training.settings import ModelSettings, TrainingConfig


def test_training_names_no_model():
    names = {*MODELS, *(kind for kinds in MODELS.values() for kind in kinds)}
    for file in Path(training.__file__).parent.glob("*.py"):
        text = file.read_text("utf-8").lower()
        assert "gan.models." not in text
        assert not names & set(re.findall("[a-z]+", text)), file.name


@pytest.mark.parametrize(
    ("work", "unwanted"),
    [
        (
            "cg.load('equities', mean=0.4).sample(); cg.load('fmri').sample()",
            {"lightning", "hydra", "numba", "pandas", "scipy", "sympy", "torch._dynamo"},
        ),
        ("[models.settings_class(name) for name in models.MODELS]", {"torch"}),
    ],
)
def test_drawing_needs_no_training_library_and_settings_no_torch(work, unwanted):
    script = f"import sys, corrgan as cg, corrgan.gan.models as models; {work}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert not unwanted & set(loaded.split())


def test_composing_leaves_a_callers_hydra_as_it_was(tmp_path):
    import hydra

    (tmp_path / "theirs.yaml").write_text("job: ${hydra:job.name}\nanswer: 42")
    with hydra.initialize_config_dir(str(tmp_path), job_name="theirs", version_base="1.2"):
        assert compose("train")["seed"] == 0
        theirs = hydra.compose("theirs", return_hydra_config=True)
        assert (theirs.answer, theirs.hydra.job.name) == (42, "theirs")
        assert str(hydra.version.getbase()) == "1.2"


class LevelNetwork(Network):
    kind, opened_by = "level", "its own function"

    @dataclass
    class Design:
        scale: float = 2.0

    def __init__(self, design):
        super().__init__(design)
        self.level = torch.nn.Parameter(torch.zeros(()))


class LevelLearner(Learner):
    """Finds the mean of its data, with one optimiser."""

    betas: ClassVar = {"generator": (0.5, 0.99)}

    def __init__(self, settings, level, config, origin):
        super().__init__(origin.build(LevelNetwork), config, split={"level": level})
        self.level = level

    def batch(self, step, rng):
        return {"values": torch.tensor(rng.normal(self.level, 0.1, 8))}

    def play(self, batch, rng):
        loss = (batch["values"] - self.generator.level).square().mean()
        self.descend("generator", loss)
        return {"error": loss}

    def validation_score(self):
        return abs(float(self.average.level) - self.level)

    def summary(self, checkpoint):
        return round(float(checkpoint.network.level), 1)


class LevelSettings(ModelSettings):
    def load(self, data):
        return data["level"]


def test_a_model_without_a_critic_or_matrices_trains_resumes_and_opens(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "network_class", {"level": LevelNetwork}.get)
    monkeypatch.setattr(loop, "learner_class", {"level": LevelLearner}.get)
    config = TrainingConfig.of(compose("train", [f"out={tmp_path}", "trainer.max_steps=5"]))
    config.model = LevelSettings("level", generator_rate=0.05, averaging=0.1)
    assert fit(0.7, config).summary < 0.3
    config.resume, config.trainer.max_steps = True, 80
    assert fit(0.7, config).summary == 0.7
    network, record = checkpoints.open_checkpoint(tmp_path)
    assert (network.design.scale, record.dim, record.split) == (2.0, None, {"level": 0.7})
    with pytest.raises(cg.InputError, match="its own function"):
        cg.load(tmp_path)


@pytest.fixture
def level_run(tmp_path, monkeypatch):
    """Runs to the end, or as far as it is let; gives the standing and the level."""
    monkeypatch.setattr(loop, "learner_class", {"level": LevelLearner}.get)
    monkeypatch.setattr(LevelLearner, "least_gain", 0.005)
    monkeypatch.setattr(LevelLearner, "default_steps", lambda _: 400)
    monkeypatch.setattr(callbacks, "FIRST_LOOK", 8)

    def run(name, *overrides):
        config = TrainingConfig.of(compose("train", [f"out={tmp_path / name}", *overrides]))
        config.model = LevelSettings("level", generator_rate=0.05, averaging=0.1)
        level = float(fit(0.7, config, survive_ctrl_c=True).checkpoint.network.level)
        return RunFolder(config.out).state().standing, level

    return run


@pytest.mark.parametrize(("flat_from", "length"), [(0, 64), (16, 128), (1000, 400)])
def test_a_run_without_limits_ends_at_twice_the_step_that_shows_no_gain(
    level_run, monkeypatch, flat_from, length
):
    monkeypatch.setattr(
        LevelLearner, "validation_score", lambda self: 1 / (1 + min(self.standing.step, flat_from))
    )
    assert level_run("free")[0].step == length
    assert level_run("bound", "trainer.max_steps=140")[0].step == 140


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
@pytest.mark.parametrize("cut", [16, 20, 32, 50])
def test_an_interrupted_run_converges_where_the_whole_one_does(level_run, monkeypatch, cut):
    monkeypatch.setattr(LevelLearner, "validation_score", lambda _: 1.0)
    (whole, level), play = level_run("whole"), LevelLearner.play

    def interrupting(self, batch, rng):
        if self.standing.step == cut - 1:
            signal.raise_signal(signal.SIGINT)
        return play(self, batch, rng)

    monkeypatch.setattr(LevelLearner, "play", interrupting)
    assert level_run("cut")[0].step == cut
    resumed, again = level_run("cut", "resume=true")
    assert (resumed.step, resumed.looks, again) == (whole.step, whole.looks, level)


def test_a_setback_is_not_taken_for_convergence(level_run, monkeypatch):
    def score(self):
        return 100.0 if self.standing.step == 32 else 1 / (1 + self.standing.step)

    monkeypatch.setattr(LevelLearner, "validation_score", score)
    assert level_run("set back")[0].step == 400


def test_weights_worse_than_the_start_are_not_handed_over(level_run, monkeypatch):
    monkeypatch.setattr(LevelLearner, "validation_score", lambda self: 1 + bool(self.standing.step))
    for steps, limits in (20, ["trainer.max_steps=20"]), (64, []):
        with pytest.warns(cg.Notice, match=f"{steps} steps did not improve"):
            assert level_run(f"worse{steps}", *limits)[1] == 0
    monkeypatch.setattr(LevelLearner, "faults", lambda *_: ["it is wrong"])
    with pytest.raises(cg.ConvergenceError, match="more will not help"):
        level_run("failed")
