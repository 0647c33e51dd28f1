import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import cophenet, linkage

import corrgan as cg
from corrgan.data.population import Population
from corrgan.gan.dcgan import DcganDesign, DcganNetwork, in_cluster_order
from corrgan.gan.edges import edge_loss
from corrgan.gan.features import detailed_features, regime
from corrgan.gan.losses import energy_score
from corrgan.gan.trees import tree_distances
from corrgan.matrix.entries import entry_moments, gram, off_diagonal
from corrgan.networks.layers import project
from corrgan.networks.regimes import RegimePrior
from corrgan.training.matrices.noise import EstimationNoise, probed


@given(st.integers(2, 30), st.integers(3, 40), st.integers(0, 99))
def test_projection_is_the_sample_correlation(dim, length, seed):
    series = np.random.default_rng(seed).standard_cauchy((dim, length))
    matrix = project(torch.from_numpy(series)).numpy()
    np.testing.assert_allclose(matrix, np.corrcoef(series), atol=1e-12)
    assert np.linalg.eigvalsh(matrix)[0] > -1e-12


def test_projection_passes_true_gradients():
    series = torch.from_numpy(np.random.default_rng(0).normal(size=(2, 4, 6))).requires_grad_()
    assert torch.autograd.gradcheck(project, series)


@pytest.mark.parametrize("dim", [2, 3, 12, 40])
def test_features_ignore_order_and_have_finite_gradients(market, dim):
    matrices = torch.from_numpy(market(4, dim, window=20)).float().requires_grad_()
    order = np.random.default_rng(0).permutation(dim)
    shuffled = detailed_features(matrices[:, order][:, :, order])
    torch.testing.assert_close(detailed_features(matrices), shuffled, atol=0.02, rtol=0)
    shuffled.sum().backward()
    assert matrices.grad.isfinite().all()


def test_a_regime_starts_with_mean_and_std(real):
    found = regime(torch.from_numpy(real)).numpy()[:, :2]
    np.testing.assert_allclose(found.T, entry_moments(real), atol=1e-4)


def test_the_prior_follows_the_gaussian_law_of_conditioning():
    rng = np.random.default_rng(0)
    points = rng.standard_normal((20_000, 7))
    points[:, 1] = 0.8 * points[:, 0] + 0.6 * points[:, 1]
    prior = RegimePrior(3, 7)
    prior.fit(torch.from_numpy(points))
    drawn = prior.given(mean=1.0).sample(20_000, rng)
    np.testing.assert_allclose(drawn[:, 0], 1.0, atol=1e-5)
    np.testing.assert_allclose([drawn[:, 1].mean(), drawn[:, 1].std()], [0.8, 0.6], atol=0.03)
    assert abs(prior.given().sample(20_000, rng)[:, 1].mean()) < 0.03


@pytest.mark.parametrize("wrong", [0.5, 1.6])
def test_the_losses_are_least_at_the_true_spread(wrong):
    real, fake = torch.randn(2, 2000, 4, generator=torch.Generator().manual_seed(0))
    assert energy_score(real[:1000], fake) < energy_score(real[:1000], wrong * fake)
    ones = torch.ones(4)
    assert abs(edge_loss(fake, ones)) < 0.005
    assert min(edge_loss(wrong * fake, ones), edge_loss(fake + wrong, ones)) > 0.1


def test_window_rank_and_shrinkage_are_read_from_the_eigenvalues(market):
    assert EstimationNoise.of(market(20, dim=30, window=12), None).window == 12
    assert 100 < EstimationNoise.of(market(50, dim=20, window=100), None).window < 300
    assert EstimationNoise.of(market(20, dim=10), 80).shrinkage == 0
    shrunk = EstimationNoise.of(0.9 * market(20, dim=30, window=12) + 0.1 * np.eye(30), 50)
    assert (shrunk.rank, shrunk.shrinkage) == (11, pytest.approx(0.1))


@pytest.mark.parametrize("short", [20, 50, 80])
def test_the_longer_matrices_of_a_mixed_stack_set_its_window(market, short):
    stack = np.r_[market(short, dim=20, window=12), market(100 - short, dim=20, window=100)]
    noise = EstimationNoise.of(stack, None)
    assert 150 < noise.window < 250
    assert (noise.rank, noise.shrinkage) == (11 if short > 50 else None, 0)


@pytest.mark.parametrize(("short", "long"), [(7, 1), (8, 2), (2, 2), (16, 4)])
def test_a_few_longer_matrices_do_not_pass_for_free_of_noise(market, short, long):
    stack = np.r_[market(short, dim=20, window=12), market(long, dim=20, window=100)]
    window = probed(Population.from_matrices(stack), None, seed=0).window
    assert window == 12 if long < 4 else 100 < window < 600


@given(st.integers(2, 40), st.integers(0, 99))
@settings(deadline=None)
def test_tree_distances_are_those_of_average_linkage(dim, seed):
    rows = np.random.default_rng(seed).random((3, dim * (dim - 1) // 2), np.float32)
    groups = np.random.default_rng(seed).integers(3, size=dim)
    rows[0] = off_diagonal(0.1 + 0.1 * (groups != groups[:, None]) * (groups + groups[:, None]))
    expected = [cophenet(linkage(row.astype(float), "average")) for row in rows]
    assert tree_distances(rows, dim) == pytest.approx(np.array(expected), abs=1e-6)


def test_cluster_order_puts_each_group_together():
    rng = np.random.default_rng(0)
    groups = rng.permutation(12) % 3
    matrix = gram(2 * rng.standard_normal((3, 500))[groups] + rng.standard_normal((12, 500)))
    (ordered,) = in_cluster_order(matrix[None])
    assert np.array_equal(ordered > 0.5, np.kron(np.eye(3), np.ones((4, 4))))
    assert cg.check(ordered).valid


def test_the_dcgan_generator_has_the_published_layers():
    shapes = [tuple(p.shape) for p in DcganNetwork(DcganDesign(80, 256)).parameters() if p.ndim > 1]
    assert shapes == [(20 * 20 * 256, 100), (256, 128, 5, 5), (128, 64, 5, 5), (64, 1, 5, 5)]
