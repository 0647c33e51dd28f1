"""Each sampler against its law at every position, and the same test failing on a wrong value."""

import numpy as np
import pytest
from scipy import stats

import corrgan as cg
from corrgan.generators.triangles import from_cholesky
from corrgan.matrix.entries import off_diagonal, unit_rows

DIM, SIZE = 5, 6_000
SIGNIFICANCE = 1e-4


def follows(columns, law):
    """Whether each column passes Kolmogorov's test against a distribution or a sample."""
    reference = law.cdf if hasattr(law, "cdf") else law
    return np.array([stats.kstest(x, reference).pvalue > SIGNIFICANCE for x in columns.T])


def entries(generator):
    return off_diagonal(generator.sample(SIZE, rng=0))


def signed_beta(alpha, beta):
    return stats.beta(alpha, beta, loc=-1, scale=2)


def one_entry(covariances):
    return covariances[:, 0, 1] / np.sqrt(covariances[:, 0, 0] * covariances[:, 1, 1])


def textbook_factor(factors, loading_mean, noise):
    rng = np.random.default_rng(1)
    loadings = rng.normal(loading_mean, 1, (SIZE, 2, factors))
    return one_entry(loadings @ loadings.mT + np.eye(2) * rng.uniform(0, noise, (SIZE, 2, 1)))


def textbook_vectors(rank, shift):
    vectors = np.random.default_rng(1).normal(shift * np.eye(rank)[0], 1, (SIZE, 2, rank))
    return one_entry(vectors @ vectors.mT)


def textbook_beta_vine(alpha, beta):
    rng = np.random.default_rng(1)
    partials = signed_beta(alpha, beta).rvs((DIM, DIM, SIZE), random_state=rng)
    plain = []
    for i, j in zip(*np.triu_indices(DIM, 1), strict=True):
        value = partials[i, j]
        for first, second in zip(partials[:i, i][::-1], partials[:i, j][::-1], strict=True):
            value = first * second + value * np.sqrt((1 - first**2) * (1 - second**2))
        plain.append(value)
    return np.array(plain)[rng.integers(len(plain), size=SIZE), np.arange(SIZE)]


@pytest.mark.parametrize(("dim", "size"), [(12, 6_000), (40, 600), (90, 300), (260, 45)])
def test_lkj_in_stacks_of_several_blocks(dim, size):
    """Each way to multiply the factors out; the entries of disjoint pairs are independent."""
    pairs = np.arange(dim // 2)
    sample = cg.LKJ(dim).sample(size, rng=0)[:, pairs, dim - 1 - pairs].reshape(-1, 1)
    assert follows(sample, signed_beta(dim / 2, dim / 2)).all()
    assert not follows(sample, signed_beta(0.7 * dim, 0.7 * dim)).any()


def test_lkj_one_matrix_at_a_time():
    law, rng = cg.LKJ(3, 1.5), np.random.default_rng(0)
    sample = off_diagonal(np.array([law.sample(rng=rng) for _ in range(3_000)]))
    assert follows(sample, signed_beta(2, 2)).all()
    assert not follows(sample, signed_beta(3.4, 3.4)).any()


@pytest.mark.parametrize("dim", [9, 70])
def test_rounding_takes_no_product_of_equal_rows_past_one(dim):
    lower = np.zeros((200, dim, dim))
    lower[:, :, :3] = np.random.default_rng(0).normal(size=(200, 1, 3))
    lower = unit_rows(np.tril(lower))
    assert (lower @ lower.mT).max() > 1
    assert from_cholesky(lower, np.empty_like(lower)).max() == 1


@pytest.mark.parametrize("method", ["onion", "cvine", "dvine"])
@pytest.mark.parametrize(("dim", "eta"), [(3, 1), (2, 0.4), (6, 0.3), (6, 3)])
def test_lkj(method, dim, eta):
    sample, shape = entries(cg.LKJ(dim, eta, method)), eta + (dim - 2) / 2
    assert follows(sample, signed_beta(shape, shape)).all()
    assert not follows(sample, signed_beta(1.7 * shape, 1.7 * shape)).any()
    np.testing.assert_allclose(sample.var(axis=0), 1 / (2 * eta + dim - 1), rtol=0.07)


@pytest.mark.parametrize("method", ["onion", "cvine", "dvine"])
@pytest.mark.parametrize(
    ("dim", "eta", "mean", "variance"),
    [(3, 1, -1.386294, 1.289868), (10, 1, -7.737576, 3.400109), (10, 2, -5.516003, 1.498559)],
)
def test_lkj_determinants(method, dim, eta, mean, variance):
    logs = np.linalg.slogdet(cg.LKJ(dim, eta, method).sample(20_000, rng=0)).logabsdet
    assert logs.mean() == pytest.approx(mean, abs=4 * np.sqrt(variance / len(logs)))
    assert logs.var() == pytest.approx(variance, rel=0.08)


def test_lkj_density():
    for dim, volume in [(2, 2), (3, 4.934802), (4, 11.69731), (5, 22.53256), (6, 31.11388)]:
        assert cg.LKJ(dim).log_density(np.eye(dim)) == pytest.approx(-np.log(volume), abs=1e-6)
    pairs = cg.LKJ(2).sample(5, rng=0)
    np.testing.assert_allclose(
        cg.LKJ(2, 2.5).log_density(pairs), signed_beta(2.5, 2.5).logpdf(pairs[:, 0, 1])
    )
    uniform = cg.LKJ(4).sample(SIZE, rng=0)
    ratios = np.exp(cg.LKJ(4, 2).log_density(uniform) - cg.LKJ(4).log_density(uniform))
    assert ratios.mean() == pytest.approx(1, abs=0.05)
    assert cg.LKJ(2, 2).log_density(np.ones((2, 2))) == -np.inf


@pytest.mark.parametrize("method", ["onion", "cvine", "dvine"])
@pytest.mark.parametrize(("dim", "size"), [(130, 9), (7, 300)])
def test_lkj_cholesky_factors_belong_to_the_samples(method, dim, size, assert_valid):
    law = cg.LKJ(dim, 2, method)
    assert_valid(matrices := law.sample(size, rng=0))
    np.testing.assert_allclose(
        law.sample_cholesky(size, rng=0), np.linalg.cholesky(matrices), atol=1e-9
    )


@pytest.mark.parametrize(("alpha", "beta"), [(2, 2), (4, 2)])
def test_beta_vine(alpha, beta):
    sample = entries(cg.BetaVine(DIM, alpha, beta))
    assert follows(sample, textbook_beta_vine(alpha, beta)).all()
    assert not follows(sample, textbook_beta_vine(1.3 * alpha, beta)).any()


@pytest.mark.parametrize("floor", [0, 0.05])
def test_beta_vine_factor_and_floor(floor):
    vine = cg.BetaVine(60, 1, 1, min_eigenvalue=floor)
    factors, matrices = vine.sample_factor(3, rng=0), vine.sample(3, rng=0)
    np.testing.assert_allclose(factors @ factors.mT, matrices, atol=1e-12)
    assert np.linalg.eigvalsh(matrices).min() == pytest.approx(floor, abs=1e-10)


@pytest.mark.parametrize("rank", [3, 12])
def test_random_vectors(rank):
    shape = (rank - 1) / 2
    assert follows(entries(cg.RandomVectors(DIM, rank)), signed_beta(shape, shape)).all()
    sample = entries(cg.RandomVectors(DIM, rank, shift=2))
    assert follows(sample, textbook_vectors(rank, 2)).all()
    assert not follows(sample, textbook_vectors(rank, 2.3)).any()


def test_a_fractional_rank_mixes_its_neighbours():
    ranks = np.linalg.matrix_rank(cg.RandomVectors(DIM, 2.25).sample(SIZE, rng=0), tol=1e-12)
    assert set(ranks) == {2, 3}
    assert ranks.mean() == pytest.approx(2.25, abs=0.02)


@pytest.mark.parametrize("factors", [1, 9])
def test_factor(factors):
    sample = entries(cg.Factor(DIM, factors, loading_mean=0.8, noise=3))
    assert follows(sample, textbook_factor(factors, 0.8, 3)).all()
    assert not follows(sample, textbook_factor(factors, 0.8, 9)).any()


def test_log_matrix():
    logs = cg.to_log_vector(cg.LogMatrix(DIM, 0.2, 0.5).sample(SIZE, rng=0))
    assert follows(logs, stats.norm(0.2, 0.5)).all()
    assert not follows(logs, stats.norm(0.2, 0.65)).any()


@pytest.mark.parametrize("noise_dim", [3, 25])
def test_noisy_template(noise_dim):
    template = cg.block_template([2, 3], [0.6, 0.4], 0.1)
    noise = (entries(cg.NoisyTemplate(template, 0.3, noise_dim)) - off_diagonal(template)) / 0.3
    shape = (noise_dim - 1) / 2
    assert follows(noise, signed_beta(shape, shape)).all()
    assert not follows(noise, signed_beta(2 * shape, 2 * shape)).any()


def test_spectrum():
    """The eigenvalues fix the mean square; signs and positions must be even-handed."""
    values = np.array([0.1, 0.4, 0.9, 1.2, 2.4])
    matrices = cg.Spectrum(values).sample(2 * SIZE, rng=0)
    np.testing.assert_allclose(np.linalg.eigvalsh(matrices) - values, 0, atol=1e-13)
    sample, mirrored = off_diagonal(matrices[:SIZE]), -matrices[SIZE:, 0, 1]
    assert follows(sample, mirrored).all()
    assert not follows(entries(cg.Spectrum([0.5, 0.7, 1, 1.2, 1.6])), mirrored).any()


@pytest.mark.parametrize(("mean", "std"), [(0.3, 0.1), (-0.2, 0.3), (0.2, 0.9)])
def test_moments_treats_all_positions_alike(mean, std):
    sample = entries(cg.Moments(DIM, mean, std))
    assert follows(sample, cg.Moments(DIM, mean, std).sample(SIZE, rng=1)[:, 0, 1]).all()
    assert not follows(sample, cg.Moments(DIM, mean, 0.7 * std).sample(SIZE, rng=1)[:, 0, 1]).any()


def test_distribution():
    target = stats.beta(2, 5)
    sample = off_diagonal(cg.Distribution(8, target).sample(600, rng=0))
    assert follows(sample, target).all()
    assert not follows(sample, stats.beta(3, 5)).any()
