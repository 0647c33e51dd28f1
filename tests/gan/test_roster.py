"""The network that learns each variable of a market, and draws them unnamed."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import chisquare

import corrgan as cg
from corrgan.gan.batch import Batch
from corrgan.gan.losses import LikelihoodLoss
from corrgan.gan.roster.network import DATE
from corrgan.matrix.entries import off_diagonal
from corrgan.networks.base import Request
from corrgan.networks.layers import SamplingLayer, project

ROSTER = ["model=factor", "model/generator=roster", "model.cache_size=1024", "model.width=16"]
SHAPES = "model.shapes=[[8,100,1],[8,400,1]]"
PINNED = Path(__file__).parent / "stored" / "3" / "equities.npz"
ROWS, TWINS, LISTING = 2000, (10, 11), 1000


@pytest.fixture(scope="module")
def market():
    """12 stocks, whose market grows stronger. The last is a twin of another, and lists late."""
    rng = np.random.default_rng(0)
    returns = rng.standard_normal((ROWS, 12))
    returns[:, 11] = 0.95 * returns[:, 10] + 0.3 * returns[:, 11]
    returns += np.linspace(0.4, 1, ROWS)[:, None] * rng.standard_normal((ROWS, 1))
    returns[:LISTING, 11] = np.nan
    return pd.DataFrame(0.01 * returns, pd.bdate_range("2001-01-01", periods=ROWS))


@pytest.fixture(scope="module")
def model(market):
    overrides = [*ROSTER, SHAPES, "data.dim=8"]
    return cg.train(market, window=100, max_steps=60, seed=0, overrides=overrides)


def test_a_pair_that_belongs_together_is_learned_as_that_pair(model):
    late = model.network.history[0, -1:]
    expected = model.network.expected(late, Request(12, 100, variables=torch.arange(12)[None]))[0]
    assert expected[TWINS] > 0.85
    assert np.sort(off_diagonal(expected.detach().numpy()))[-2] < 0.7


def test_twins_come_as_often_as_in_the_market_and_in_no_fixed_place(model):
    entries = off_diagonal(model.sample(10_000, rng=0))
    has_twins = entries.max(axis=1) > 0.8
    both_chosen, both_listed = 8 * 7 / (12 * 11), (ROWS - LISTING - 100) / (ROWS - 100)
    assert has_twins.mean() == pytest.approx(both_chosen * both_listed, abs=0.015)
    assert chisquare(np.bincount(entries[has_twins].argmax(axis=1), minlength=28)).pvalue > 0.01
    assert not has_twins[entries.mean(axis=1) < 0.2].any()


def test_a_window_between_two_others_has_regimes_between_theirs(model):
    short, between, long, longer = (model.network.prior(n).centres for n in (100, 200, 400, 900))
    torch.testing.assert_close(between, (short + long) / 2)
    torch.testing.assert_close(longer, long)
    assert between[0, DATE] > short[0, DATE] + 0.03


def test_more_variables_than_the_market_has_are_no_copies(model, tmp_path):
    model.save(tmp_path / "model.safetensors")
    truths = cg.load(tmp_path / "model.safetensors", dim=40, window=math.inf).sample(200, rng=0)
    assert np.linalg.eigvalsh(truths).min() > 0.01
    assert np.ptp(off_diagonal(truths.mean(axis=0))) < 0.15


@pytest.mark.parametrize("orthogonal", [True, False])
def test_orthogonal_factors_are_not_correlated_by_chance(orthogonal):
    layer, loadings = SamplingLayer(orthogonal=orthogonal), torch.eye(3)[None]
    (series,) = layer(loadings, torch.zeros(3, 3), 50, rng=torch.manual_seed(0))
    assert torch.allclose(series @ series.T, torch.eye(3), atol=1e-3) == orthogonal
    assert layer(torch.ones(2, 9, 8), torch.eye(9), 3).isfinite().all()


def test_the_likelihood_is_the_gaussian_one_and_so_is_its_gradient():
    rng = torch.Generator().manual_seed(0)
    real, series = (
        project(torch.randn(3, 5, 30, generator=rng)),
        torch.randn(3, 5, 9, generator=rng),
    )
    expected = project(series.requires_grad_())
    loss = LikelihoodLoss(1.0, lambda *_: expected)(Batch.of(real), None)
    exact = (expected.logdet() + (expected.inverse() * real).sum((1, 2))).mean() / 5
    torch.testing.assert_close(loss, exact)
    slopes = [torch.autograd.grad(each, series, retain_graph=True) for each in (loss, exact)]
    torch.testing.assert_close(*slopes, atol=1e-4, rtol=1e-3)


def test_a_run_resumes(command, tmp_path):
    def run(*more):
        return command("train", *ROSTER, "data.dim=8", "data.start=2015", f"out={tmp_path}", *more)

    assert run("trainer.max_steps=10").code == 0
    before = cg.load(tmp_path).sample(5, rng=0)
    assert run("trainer.max_steps=11", "resume=true").code == 0
    assert 0 < np.abs(cg.load(tmp_path).sample(5, rng=0) - before).max() < 0.05


def test_an_anonymous_network_starts_from_its_variables_at_an_average_date(
    market, model, monkeypatch
):
    still = ["data.dim=8", "model.cache_size=1024", "model.generator_rate=0"]
    child = cg.train(market, window=100, init=model, max_steps=1, seed=0, overrides=still).network
    parent, regimes, noise = model.network, torch.ones(1, 19), torch.ones(1, 8)
    assert child.name == "anonymous"
    torch.testing.assert_close(child.places, parent.places)
    monkeypatch.setattr(parent, "_particulars", lambda *_: parent.calendar(torch.zeros(64)))
    torch.testing.assert_close(child.state(regimes, 100, noise), parent.state(regimes, 100, noise))


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
@pytest.mark.parametrize(("dim", "window"), [(12, 252), (12, 400), (12, 40), (600, 252)])
def test_equities_repeats_the_draws_that_it_was_shipped_with(dim, window):
    drawn = cg.load("equities", dim=dim, window=window).sample(4, rng=0)[:, :12, :12]
    assert off_diagonal(drawn) == pytest.approx(np.load(PINNED)[f"{dim}x{window}"], abs=2e-4)


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ([], "data.dim below its width"),
        (["data.dim=19"], "smaller data.dim"),
        (["data.dim=8", "init=equities"], "takes no init"),
    ],
)
def test_data_that_do_not_suit_it_are_refused(command, tmp_path, overrides, cause):
    done = command("train", *ROSTER, *overrides, f"out={tmp_path}")
    assert done.code == 2
    assert cause in done.err


@pytest.mark.filterwarnings("ignore:.*empty columns")
def test_subjects_are_refused_since_their_dates_would_name_them(market):
    with pytest.raises(cg.InputError, match="one table of series"):
        cg.train([market[:500], market[500:1000]], window=100, overrides=[*ROSTER, "data.dim=8"])
