import numpy as np
import pytest
from scipy import stats

import corrgan as cg
from corrgan.matrix.entries import off_diagonal


def distance(matrix, quantile):
    entries = np.sort(off_diagonal(matrix))
    return np.abs(entries - quantile((np.arange(len(entries)) + 0.5) / len(entries))).mean()


@pytest.mark.parametrize("dim", [30, 100, 300])
@pytest.mark.parametrize(
    "target",
    [stats.norm(0.3, 0.1), stats.uniform(0.1, 0.5), stats.beta(2, 5), stats.laplace(0, 0.02)],
    ids=["normal", "bounded", "skewed", "narrow"],
)
def test_smooth_targets_are_met_exactly(dim, target):
    matrix = cg.Distribution(dim, target).sample(rng=0)
    assert distance(matrix, target.ppf) < 1e-12
    assert np.linalg.eigvalsh(matrix)[0] > 1e-4


@pytest.mark.parametrize("target", [stats.uniform(0, 1), stats.beta(5, 2), stats.uniform(-1, 2)])
def test_targets_at_the_edge_are_near_and_inside_their_support(target):
    for matrix in cg.Distribution(50, target).sample(3, rng=0):
        assert distance(matrix, target.ppf) < 1e-3
        assert target.support()[0] <= matrix.min()
        np.linalg.cholesky(matrix)


@pytest.mark.parametrize(
    "source",
    [
        cg.NoisyTemplate(cg.block_template([30, 30], 0.5, -0.3), 0.3),
        cg.NoisyTemplate(cg.block_template([12] * 5, 0.7, 0.1), 0.25),
        cg.RandomVectors(60, 20, 3),
    ],
    ids=["two modes", "unequal modes", "singular"],
)
def test_observed_entries_are_met(source):
    observed = off_diagonal(source.sample(rng=0))
    matrix = cg.Distribution(60, observed).sample(rng=1)
    assert distance(matrix, lambda _: np.sort(observed)) < 1e-4
    assert abs(np.corrcoef(off_diagonal(matrix), observed)[0, 1]) < 0.3


def test_each_matrix_of_a_stack_is_exact_however_long_it_takes():
    target = stats.uniform(0, 0.7)
    matrices = cg.Distribution(20, target).sample(100, rng=0)
    assert max(distance(matrix, target.ppf) for matrix in matrices) < 1e-12
    assert np.linalg.eigvalsh(matrices).min() > 1e-4
    assert np.abs(off_diagonal(np.corrcoef(off_diagonal(matrices)))).max() < 0.6


def test_other_kinds_of_target():
    assert (cg.Distribution(4, [0.2]).sample(rng=0) == cg.block_template([4], 0.2)).all()
    newer = stats.Normal(mu=0.3, sigma=0.1)
    assert distance(cg.Distribution(20, newer).sample(rng=0), newer.icdf) < 1e-12


def test_a_miss_is_an_error_that_gives_the_distance():
    opposed = np.r_[[-0.99] * 3, np.linspace(0, 0.99, 7)]
    with pytest.raises(cg.ConvergenceError, match=r"distance reached is 0\.\d+"):
        cg.Distribution(30, opposed).sample(rng=0)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (stats.norm(-0.3, 0.05), "impossible.*at least 0.24"),
        (stats.norm(0, 2), "impossible"),
        (stats.beta, "valid parameters"),
        (stats.norm(0, -1), "valid parameters"),
        ([10, 20], "between -1 and 1"),
        (np.eye(3), "flat list"),
        ([0.1, np.nan], "NaN"),
    ],
)
def test_refusals(target, message):
    with pytest.raises(cg.InputError, match=message):
        cg.Distribution(20, target)
