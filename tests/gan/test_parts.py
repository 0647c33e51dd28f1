"""Which kind of model a run makes, and what each of the GAN's parts does."""

import numpy as np
import pandas as pd
import pytest
import torch

import corrgan as cg
from corrgan.gan.module import CorrelationGAN
from corrgan.training.games import Game

SMALL = ["model.width=8", "model.clusters=4"]


@pytest.fixture(scope="module")
def few(market):
    return market(60, dim=6, mean=np.linspace(0.1, 0.5, 60))


def weights(matrices, *overrides, steps=12):
    options = {"labelled": False, "window": 80, "max_steps": steps, "seed": 0}
    model = cg.train(matrices, overrides=[*SMALL, *overrides], **options)
    return torch.nn.utils.parameters_to_vector(model.network.parameters()).detach()


def test_the_critic_changes_the_weights(few):
    start, without = weights(few, "model.generator_rate=0"), weights(few, "model.adversarial=0")
    assert torch.equal(without, weights(few, "model.adversarial=0", "model.critic_rate=1"))
    assert (weights(few) - without).norm() > 0.02 * (without - start).norm() > 0
    assert (weights(few, "model/losses=critic") - start).norm() > 0


@pytest.mark.parametrize(
    ("model", "kind", "words"),
    [
        ("auto", "mixture", "a mixture of 6 named variables, in closed form (model=auto: the"),
        ("mixture", "mixture", "a mixture"),
        ("factor", "gan", "a GAN of 6 named variables"),
        ("dcgan", "dcgan", "a dcgan"),
    ],
)
def test_a_run_says_its_kind_and_only_a_gan_takes_steps(command, few, tmp_path, model, kind, words):
    np.save(tmp_path / "few.npy", few)
    data = ["data=matrices", f"data.path={tmp_path / 'few.npy'}", "model.window=80"]
    run = ["train", *data, f"model={model}", "trainer.max_steps=2", f"out={tmp_path}"]
    result = command(*run, "augment.generator=lkj", *(SMALL[:1] if model == "dcgan" else []))
    assert words in result.out.splitlines()[0]
    assert words in result.err
    loaded = cg.load(tmp_path)
    assert (loaded.kind, kind in repr(loaded)) == (kind, True)
    assert (tmp_path / "logs").exists() == ("step" in result.err) == (kind != "mixture")
    again = command("train", "resume=true", f"out={tmp_path}")
    assert (again.code, "is complete" in again.err) == (0, True)
    assert np.array_equal(cg.load(tmp_path).sample(rng=0), loaded.sample(rng=0))


@pytest.mark.parametrize("setting", ["model.adversarial=1", "model/losses=critic"])
def test_naming_a_part_of_the_gan_settles_the_kind(few, setting):
    assert cg.train(few, max_steps=1, overrides=[setting]).kind == "gan"


def test_a_mixture_is_refused_where_none_can_be_fitted(few):
    with pytest.raises(cg.InputError, match="no names; use model=factor"):
        cg.train(few, model="mixture", labelled=False)
    with pytest.raises(cg.InputError, match="the overrides say model=dcgan"):
        cg.train(few, model="mixture", overrides=["model=dcgan"])


@pytest.mark.parametrize("generator", ["factor", "tanh", "dcgan"])
@pytest.mark.parametrize("critic", ["statistics", "dcgan"])
def test_any_generator_trains_against_any_critic(few, generator, critic):
    parts = [f"model/generator={generator}", f"model/critic={critic}", "augment.generator=factor"]
    model = cg.train(few, model="factor", max_steps=3, seed=0, overrides=[*SMALL, *parts])
    assert cg.check(model.sample(5, rng=0)).valid


def test_the_validation_score_does_not_depend_on_the_weights_of_the_losses(few, tmp_path):
    def logged(name, *overrides):
        weights(few, f"out={tmp_path / name}", *overrides, steps=2)
        return pd.read_csv(tmp_path / name / "logs" / "version_0" / "metrics.csv")

    runs = (
        logged("a"),
        logged("b", "model/losses=critic"),
        logged("c", "model.adversarial=0", "model.regime=30"),
    )
    assert len({run["validation/score"].dropna().iloc[0] for run in runs}) == 1
    assert [("loss/critic" in run, "loss/regime" in run) for run in runs] == [
        (True, True),
        (True, False),
        (False, True),
    ]


def test_there_must_be_something_to_learn_from(few):
    with pytest.raises(cg.InputError, match="nothing to learn from"):
        weights(few, "model/losses=critic", "model.adversarial=0")


@pytest.mark.parametrize("family", cg.generators.FAMILIES)
def test_classical_draws_are_their_share_of_the_critics_fakes_and_never_real(
    few, monkeypatch, family
):
    critic_loss, play, shown, real_rows = Game.critic_loss, CorrelationGAN.play, [], []

    def watched(self, critic, real, fake, penalised):
        shown.append(fake)
        return critic_loss(self, critic, real, fake, penalised)

    def playing(self, batch, rng):
        real_rows.append(batch)
        return play(self, batch, rng)

    monkeypatch.setattr(Game, "critic_loss", watched)
    monkeypatch.setattr(CorrelationGAN, "play", playing)
    weights(few[::3], "model/critic=dcgan", f"augment.generator={family}", steps=1)
    (fakes,), (batch,) = shown, real_rows

    def among(matrices, others):
        return (torch.cdist(matrices.flatten(1), others.flatten(1)).amin(1) < 1e-2).float().mean()

    assert among(fakes, batch.decoys.matrices) == 0.25
    assert among(batch.matrices, torch.tensor(few).float()) == 1


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("equities", {"dim": 12}),
        ("equities", {"dim": 90, "window": 400}),
        ("equities", {"dim": 12, "window": np.inf}),
        ("fmri", {}),
        ("anonymous", None),
    ],
)
def test_rsample_has_the_gradient_of_finite_differences(request, name, options, slopes):
    model = request.getfixturevalue(name) if options is None else cg.load(name, **options)
    np.testing.assert_allclose(model.rsample(3, rng=0).detach(), model.sample(3, rng=0), atol=1e-5)
    exact, numerical = slopes(model)
    assert exact == pytest.approx(numerical, rel=0.02)


def test_what_has_no_gradient_says_so(labelled, dcgan):
    for model in (labelled, dcgan, cg.load("equities", dim=5, mean=0.4)):
        with pytest.raises(cg.InputError, match="no gradients"):
            model.rsample(2)
