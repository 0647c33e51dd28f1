"""No failed model is handed over as sound, and no sound one is refused."""

import threading
import warnings

import numpy as np
import pytest
import torch

import corrgan as cg
from corrgan.data.split import stack_split
from corrgan.evaluation.closeness import closeness, misses
from corrgan.gan.module import CorrelationGAN
from corrgan.matrix.entries import entry_moments
from corrgan.networks.devices import on_two_threads
from corrgan.training import settings
from corrgan.training.learner import Learner
from corrgan.training.settings import Budget

# Three steps of a convolutional network leave it drawing noise.
USELESS = ["model=dcgan", "model.width=4", "trainer.max_steps=3", "trainer.progress_bar=false"]


@pytest.fixture
def no_trials(monkeypatch):
    monkeypatch.setattr(settings, "TRIAL_STEPS", 0)


@pytest.mark.parametrize("count", [4, 20, 300])
@pytest.mark.parametrize("dim", [2, 12])
@pytest.mark.parametrize("level", [0.0, 0.3, "varied"])
def test_the_true_law_is_no_miss(market, count, dim, level):
    def draw(size, seed):
        means = np.random.default_rng(seed).uniform(0.1, 0.6, size) if level == "varied" else level
        return market(size, dim, mean=means, rng=seed)

    drawn = draw(500, 99)
    alarms = sum(bool(misses(drawn, draw(count, seed), labelled=True)) for seed in range(20))
    assert alarms == 0


def test_each_kind_of_miss_is_named(market, real):
    order = np.arange(12).reshape(3, 4).T.ravel()
    wrong = {
        "its mean entry is": market(300, mean=np.linspace(0.3, 0.7, 300)),
        "its mean entry varies": market(300, mean=0.3, window=400),
        "its std of entries is": market(300, mean=np.linspace(0.1, 0.5, 300), window=12),
        "the mean of a pair's entry": real[:, order][:, :, order],
    }
    for cause, drawn in wrong.items():
        assert cause in "; ".join(misses(drawn, real, labelled=True))
    assert not misses(wrong["the mean of a pair's entry"], real, labelled=False)


def test_a_clear_loss_to_a_classical_generator_is_a_fault():
    truth = cg.LKJ(8, eta=2)
    real = truth.sample(200, rng=0)
    mean, std = (each.mean() for each in entry_moments(real))
    same_moments = cg.RandomVectors(8, round(1 / (mean**2 + std**2)) - 6)
    split = stack_split(real, None)
    good, bad = (closeness(g, split, 200, window=80, rivals=True) for g in (truth, same_moments))
    assert not good.faults
    assert "loses to the classical generator" in bad.faults[-1]
    assert f"best classical generator ({bad.rival[1]})" in str(bad)


def test_drift_in_held_out_data_is_no_fault():
    truth = cg.Factor(6, 2)
    stack = np.concatenate([truth.sample(100, rng=0), cg.Moments(6, 0.8, 0.02).sample(100, rng=0)])
    found = closeness(truth, stack_split(stack, None, cut=100), 100, window=80, rivals=False)
    assert found.model > 3
    assert not found.faults


def test_a_failed_run_says_why_and_its_model_is_refused(command, quick, tmp_path, no_trials):
    result = command("train", *quick, *USELESS, f"out={tmp_path}")
    assert (result.code, result.out) == (2, "")
    assert "its mean entry is" in result.err
    with pytest.raises(cg.InputError, match=r"its mean entry is.*allow_failed"):
        cg.load(tmp_path)
    with pytest.warns(cg.Notice, match="unfit"):
        cg.load(tmp_path, allow_failed=True).save(tmp_path / "copy.safetensors")
    with pytest.raises(cg.InputError, match="unfit"):
        cg.load(tmp_path / "copy.safetensors")
    assert command("train", "resume=true", f"out={tmp_path}").code == 2
    assert command("train", "resume=true", f"out={tmp_path}", "trainer.allow_failed=true").code == 0
    with pytest.warns(cg.Notice, match="unfit"):
        cg.load(tmp_path)


def test_in_python_the_error_holds_the_failed_model(real, no_trials):
    with pytest.raises(cg.ConvergenceError, match="its mean entry is") as caught:
        cg.train(real[:40], overrides=USELESS, seed=0)
    assert caught.value.model.sample(rng=0).shape == (12, 12)


def test_a_trial_gives_its_model_with_a_notice(real):
    with pytest.warns(cg.Notice, match="after 3 steps, the model is unfit"):
        assert cg.train(real[:40], overrides=USELESS, seed=0).record.verdict == "excused"


def test_a_long_limit_that_gave_few_steps_is_no_trial():
    assert Budget(20).is_trial(20)
    assert Budget(None, 5).is_trial(36)
    assert Budget(20, 150).is_trial(20)
    assert not Budget(None, 150).is_trial(36)
    assert not Budget(1000).is_trial(1000)


def test_a_sound_model_opens_quietly(anonymous, tmp_path):
    anonymous.save(tmp_path / "model.safetensors")
    with warnings.catch_warnings(action="error"):
        assert cg.load(tmp_path).record.verdict == "sound"


@pytest.mark.parametrize("fault", ["gradient", "solver", "weights", "huge weights"])
def test_a_run_recovers_from_a_diverging_step(real, monkeypatch, fault):
    play, calls = CorrelationGAN.play, []

    def spoiled(self, batch, rng):
        calls.append(self.standing.step)
        if len(calls) == 10 and fault == "solver":
            raise torch.linalg.LinAlgError
        if len(calls) == 10 and fault == "gradient":
            self.descend("critic", next(self.critic.parameters()).sum() * np.nan)
        losses = play(self, batch, rng)
        if len(calls) == 10:
            self.generator.trunk[-1].bias.data.fill_(np.nan if fault == "weights" else 1e9)
        return losses

    monkeypatch.setattr(CorrelationGAN, "play", spoiled)
    with pytest.warns(cg.Notice, match="recovered from"):
        model = cg.train(real, labelled=False, window=80, max_steps=40, seed=0)
    assert calls[-1] == 39 < len(calls) - 1
    assert not misses(model.sample(300, rng=0), real, labelled=False)


def test_the_default_run_depends_on_neither_the_clock_nor_the_threads(real, monkeypatch):
    monkeypatch.setattr("corrgan.gan.job.DEFAULT_STEPS", 30)
    step, seen, before = Learner.training_step, [], torch.get_num_threads()
    monkeypatch.setattr(
        Learner,
        "training_step",
        lambda self, batch: seen.append(torch.get_num_threads()) or step(self, batch),
    )
    monkeypatch.setattr("corrgan.evaluation.closeness.RIVALS", ["lkj"])

    def drawn():
        return cg.train(real, labelled=False, window=80, seed=0).sample(rng=0)

    idle = drawn()
    hours = iter(range(0, 10**9, 3600))
    monkeypatch.setattr("corrgan.training.callbacks.monotonic", lambda: next(hours))
    torch.set_num_threads(2)
    try:
        assert np.array_equal(drawn(), idle)
        assert (seen, torch.get_num_threads()) == ([1] * 60, 2)
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize(("threads", "expected"), [(1, (1, False)), (2, (1, True)), (6, (1, True))])
def test_the_threads_are_at_most_those_asked_for_and_the_cores(
    market, monkeypatch, threads, expected
):
    def recording(self, batch):
        at_once = threading.Barrier(1 + expected[1], timeout=60)
        here, there = on_two_threads(lambda _: (threading.get_ident(), at_once.wait())[0], range(2))
        seen.append((torch.get_num_threads(), here != there))
        return step(self, batch)

    step, seen = Learner.training_step, []
    monkeypatch.setattr(Learner, "training_step", recording)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    cg.train(market(30, 5), model="factor", max_steps=1, overrides=[f"trainer.threads={threads}"])
    assert seen == [expected]
