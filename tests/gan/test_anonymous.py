"""Anonymous data that are no market."""

import math

import numpy as np
import pytest

import corrgan as cg
from corrgan.evaluation.distances import sliced_distance
from corrgan.evaluation.features import summaries
from corrgan.gan.anonymous.template import find_template
from corrgan.matrix.entries import off_diagonal
from corrgan.networks.generator import TrainedGenerator
from corrgan.training.matrices.noise import EstimationNoise


def constant(dim, value):
    return value + (1 - value) * np.eye(dim)


SIGNS = np.repeat([1, -1], [3, 5])
OPPOSED = constant(8, 0.8) * np.outer(SIGNS, SIGNS)
CHAIN = (-0.7) ** np.abs(np.subtract.outer(np.arange(9), np.arange(9)))


@pytest.mark.parametrize(
    ("truth", "window"),
    [(constant(6, -0.17), 120), (OPPOSED, 80), (constant(6, 0.02), 3000)],
    ids=["negative", "opposed", "faint"],
)
def test_the_law_is_learned(copies, truth, window):
    real, fresh = (copies([truth], 400, window, rng, shuffled=True) for rng in (0, 1))
    model = cg.train(real, labelled=False, window=window, max_steps=3, seed=0)
    drawn = summaries(model.sample(400, rng=0))
    other = copies([truth], 400, window // 2, shuffled=True)
    assert (
        sliced_distance(drawn, summaries(fresh)) < 0.25 < sliced_distance(drawn, summaries(other))
    )

    def at(**options):
        return TrainedGenerator(model.network, model.record, **options).sample(300, rng=0)

    assert off_diagonal(at(dim=3)).mean() == pytest.approx(off_diagonal(truth).mean(), abs=0.04)
    assert cg.check(at(dim=20)).valid
    errors = np.sort(off_diagonal(at(window=math.inf))) - np.sort(off_diagonal(truth))
    assert np.abs(errors).mean() < 0.35 / math.sqrt(window)


def test_opposed_groups_may_vary_in_size(copies):
    def signed(seed):
        signs = np.random.default_rng(seed).choice([-1, 1], (400, 8, 1), p=[0.3, 0.7])
        return copies([constant(8, 0.7)], 400, 100, seed) * signs * signs.mT

    drawn = cg.train(signed(0), labelled=False, window=100, max_steps=3, seed=0).sample(400, rng=0)
    assert sliced_distance(summaries(drawn), summaries(signed(1))) < 0.25


def test_a_template_is_found_where_there_is_one(copies, real):
    loadings, _, flips = find_template(copies([CHAIN], 48, 2000, shuffled=True), 2000)
    assert flips == 0
    found = cg.to_correlation(loadings @ loadings.T + np.eye(9), "covariance")
    np.testing.assert_allclose(
        np.sort(off_diagonal(found)), np.sort(off_diagonal(CHAIN)), atol=0.05
    )
    assert find_template(real[::6], 80) is None
    assert find_template(cg.LKJ(9).sample(48, rng=0), 2000) is None


@pytest.mark.parametrize("truth", [constant(8, 0.01), OPPOSED, CHAIN])
@pytest.mark.parametrize("window", [1500, 5000])
def test_a_long_window_is_inferred(copies, truth, window):
    guess = EstimationNoise.of(copies([truth], 128, window, shuffled=True), None).window
    assert 0.8 < guess / window < 1.7
