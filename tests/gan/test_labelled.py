"""Subjects keep their own lengths and shrinkage, and each statistic its own spread."""

import numpy as np
import pytest
import torch

import corrgan as cg
from corrgan.data.estimators import estimate
from corrgan.gan.losses import energy_score, marginal_distance
from corrgan.gan.measured import floor_statistics
from corrgan.networks.layers import SamplingLayer
from corrgan.training.matrices.noise import ranks_of

DIM, WINDOW, RANKS = 30, 40, (10, 20)


def scans(count=80):
    """Two scanners, whose filters leave different numbers of effective observations."""
    rng = np.random.default_rng(0)
    kept = np.arange(WINDOW) < np.resize(RANKS, count)[:, None, None]
    waves = np.cos(np.pi * np.outer(np.arange(1, WINDOW + 1), np.arange(WINDOW) + 0.5) / WINDOW)
    weights = rng.normal(size=(count, DIM, WINDOW)) + 0.6 * rng.normal(size=(count, 1, WINDOW))
    return estimate(weights * kept @ waves, "oas")


def test_the_floor_tells_the_rank_and_the_noise_of_oas():
    shares, noise = floor_statistics(torch.from_numpy(scans(4)), WINDOW).T
    assert (WINDOW * shares).tolist() == [*RANKS, *RANKS]
    assert noise.numpy() == pytest.approx(1 / (WINDOW + 1), rel=1e-4)


def test_draws_have_the_lengths_and_the_shrinkage_of_the_scanners(tmp_path):
    trained = cg.train(scans(), model="factor", window=WINDOW, max_steps=2, seed=0)
    trained.save(tmp_path / "model.safetensors")
    draws = np.asarray(cg.load(tmp_path / "model.safetensors").sample(200, rng=0))
    ranks = ranks_of(np.linalg.eigvalsh(draws))
    for rank in RANKS:
        assert np.mean(np.abs(ranks - rank) <= 1) == pytest.approx(0.5, abs=0.12)
    noise = floor_statistics(torch.from_numpy(draws), WINDOW)[:, 1]
    assert noise.numpy() == pytest.approx(1 / (WINDOW + 1), rel=1e-3)


def test_slow_factors_are_as_strong_and_correlate_more_by_chance():
    layer, root = SamplingLayer(), torch.eye(4).expand(2000, 4, 4)
    layer.start_calm()
    slowness = torch.tensor([2.0, 2.0, 0.0, 0.0])[:, None]
    rng = torch.Generator().manual_seed(0)
    series = layer(torch.zeros(2000, 4, 1), root, 100, rng=rng, slowness=slowness).detach()
    products = series @ series.mT
    assert products.diagonal(dim1=1, dim2=2).numpy() == pytest.approx(1, abs=1e-5)
    assert products[:, 2, 3].std() == pytest.approx(0.1, rel=0.07)
    assert products[:, 0, 1].std() > 0.14


def test_marginals_show_spread_that_moved_between_statistics():
    rng = torch.Generator().manual_seed(0)
    real, right = torch.randn(400, 100, generator=rng), torch.randn(800, 100, generator=rng)
    moved = right * torch.tensor([0.5, 1.75**0.5]).repeat(50)
    assert abs(energy_score(real, moved) / energy_score(real, right) - 1) < 0.01
    assert abs(marginal_distance(real, right)) < 0.001
    assert marginal_distance(real, moved) > 0.02


def test_fakes_that_follow_their_regimes_gain_nothing_in_the_marginals():
    real = torch.randn(8, 5, generator=torch.Generator().manual_seed(0))
    assert marginal_distance(real, real.repeat(2, 1)) == 0
