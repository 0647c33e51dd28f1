"""The loop knows no model, and a model that is unlike the others needs nothing new of it."""

import signal
import subprocess
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
import torch

import corrgan as cg
from corrgan.configuration import compose
from corrgan.networks import checkpoints
from corrgan.networks.base import Network
from corrgan.training import callbacks, loop
from corrgan.training.batches import Batches
from corrgan.training.job import Course, Job
from corrgan.training.learner import Learner
from corrgan.training.loop import fit
from corrgan.training.optimisers import Descent, adam
from corrgan.training.runs import RunFolder
from corrgan.training.settings import ModelSettings, TrainingConfig


@pytest.mark.parametrize(
    ("work", "unwanted"),
    [
        (
            "cg.load('equities', mean=0.4).sample(); cg.load('fmri').sample()",
            {"lightning", "hydra", "numba", "pandas", "scipy", "sympy", "torch._dynamo"},
        ),
        ("import corrgan.training.settings as s; [*map(s._settings_class, s.MODELS)]", {"torch"}),
    ],
)
def test_drawing_needs_no_training_library_and_settings_no_torch(work, unwanted):
    script = f"import sys, corrgan as cg; {work}; print(*sys.modules)"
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
    name, opened_by = "level", "its own function"

    @dataclass
    class Design:
        scale: float = 2.0

    def __init__(self, design):
        super().__init__(design)
        self.level = torch.nn.Parameter(torch.zeros(()))


class LevelBatches(Batches):
    epoch_steps = 7

    def batch(self, step, rng):
        return {"values": torch.tensor(rng.normal(0.7, 0.1, 8))}


class LevelLearner(Learner):
    """Finds the mean of its data, with one optimiser."""

    def play(self, batch, rng):
        loss = (batch["values"] - self.generator.level).square().mean()
        self.descend("generator", loss)
        return {"error": loss}

    def score(self, batch, rng):
        return abs(float(self.average.level) - 0.7)


class LevelSettings(ModelSettings):
    def load(self, data):
        return None


@pytest.fixture
def level_run(tmp_path, monkeypatch):
    """Runs to the end, or as far as it is let; gives the standing and the level."""

    def run(name, *overrides, faults=()):
        def job(settings, data, config, origin):
            network, descent = (
                origin.build(LevelNetwork),
                Descent(*[adam(0.5, 0.99)] * 2, ramps=False),
            )
            learner = LevelLearner(network, None, descent, {"generator": 0.05}, 0.1, 0)
            course = Course(learner, LevelBatches(0), default_steps=400, settles=True)
            summary = SimpleNamespace(faults=[*faults])
            return Job("a level", network, {"split": {"level": 0.7}}, lambda *_: summary, course)

        monkeypatch.setattr(loop, "job_of", lambda _: job)
        config = TrainingConfig.of(compose("train", [f"out={tmp_path / name}", *overrides]))
        config.model = LevelSettings("auto")
        level = float(fit(None, config, survive_ctrl_c=True).checkpoint.network.level)
        return RunFolder(config.out).state().standing, level

    monkeypatch.setitem(checkpoints.NETWORKS, "level", ("level", "builtins:LevelNetwork"))
    monkeypatch.setattr("builtins.LevelNetwork", LevelNetwork, raising=False)
    monkeypatch.setattr(callbacks, "FIRST_LOOK", 8)
    return run


def test_a_model_without_a_critic_or_matrices_trains_resumes_and_opens(level_run, tmp_path):
    assert level_run("run", "trainer.max_steps=5")[1] < 0.3
    assert round(level_run("run", "trainer.max_steps=80", "resume=true")[1], 1) == 0.7
    network, record = checkpoints.open_checkpoint(tmp_path / "run")
    assert (network.design.scale, record.dim, record.split) == (2.0, None, {"level": 0.7})
    with pytest.raises(cg.InputError, match="its own function"):
        cg.load(tmp_path / "run")


@pytest.mark.parametrize(("flat_from", "length"), [(0, 64), (16, 128), (1000, 400)])
def test_a_run_without_limits_ends_at_twice_the_step_that_shows_no_gain(
    level_run, monkeypatch, flat_from, length
):
    monkeypatch.setattr(
        LevelLearner,
        "validation_score",
        lambda self, _: 1 / (1 + min(self.standing.step, flat_from)),
    )
    assert level_run("free")[0].step == length
    assert level_run("bound", "trainer.max_steps=140")[0].step == 140


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
@pytest.mark.parametrize("cut", [16, 20, 32, 50])
def test_an_interrupted_run_converges_where_the_whole_one_does(level_run, monkeypatch, cut):
    monkeypatch.setattr(LevelLearner, "validation_score", lambda *_: 1.0)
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
    def score(self, _):
        return 100.0 if self.standing.step == 32 else 1 / (1 + self.standing.step)

    monkeypatch.setattr(LevelLearner, "validation_score", score)
    assert level_run("set back")[0].step == 400


def test_weights_worse_than_the_start_are_not_handed_over(level_run, monkeypatch):
    monkeypatch.setattr(
        LevelLearner, "validation_score", lambda self, _: 1 + bool(self.standing.step)
    )
    for steps, limits in (20, ["trainer.max_steps=20"]), (64, []):
        with pytest.warns(cg.Notice, match=f"{steps} steps did not improve"):
            assert level_run(f"worse{steps}", *limits)[1] == 0
    with pytest.raises(cg.ConvergenceError, match="more will not help"):
        level_run("failed", faults=["it is wrong"])
