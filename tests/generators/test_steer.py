import numpy as np
import pandas as pd
import pytest

import corrgan as cg
from corrgan.matrix.entries import entry_moments, off_diagonal


def market(days):
    """Sample correlations of 40 stocks in 4 sectors; singular for fewer days than that."""
    root = np.linalg.cholesky(cg.nested_template([4, 10], [0.25, 0.5]))
    series = root @ np.random.default_rng(0).standard_normal((3, 40, days))
    return np.array([np.corrcoef(one) for one in series])


def likeness(before, after):
    pairs = zip(off_diagonal(before), off_diagonal(after), strict=True)
    return min(np.corrcoef(*pair)[0, 1] for pair in pairs)


@pytest.mark.parametrize("days", [25, 250])
@pytest.mark.parametrize(
    ("goal", "least_likeness"),
    [
        ({"mean": 0.7}, 0.999999),
        ({"mean": 0.0}, 0.999999),
        ({"std": 0.05}, 0.999999),
        ({"std": 0.25}, 0.9),
        ({"mean": 0.55, "std": 0.15}, 0.9),
        ({"mean": 0.1, "std": 0.9}, 0.1),
    ],
)
def test_moments_are_exact_and_the_pattern_stays(days, goal, least_likeness, assert_valid):
    before = market(days)
    after = cg.steer(before, **goal)
    assert_valid(after)
    np.testing.assert_array_equal(before, market(days))
    means, stds = entry_moments(after)
    np.testing.assert_allclose(means, goal.get("mean", entry_moments(before)[0]), atol=1e-12)
    np.testing.assert_allclose(stds, goal.get("std", stds), atol=1e-12)
    assert likeness(before, after) > least_likeness
    if days > 40:
        np.linalg.cholesky(after)


def test_a_blend_is_used_wherever_it_is_valid():
    before = market(250)[:1]
    assert likeness(before, cg.steer(before, std=1.1 * entry_moments(before)[1][0])) > 0.999999


@pytest.mark.parametrize("days", [25, 250])
def test_steering_to_where_a_matrix_is_changes_nothing(days):
    matrix = market(days)[0]
    mean, std = entry_moments(matrix)
    np.testing.assert_allclose(cg.steer(matrix, mean=mean, std=std), matrix, atol=1e-9)


def test_a_stress_that_plain_scaling_breaks():
    stressed = cg.steer([[1, 0.7, 0.7], [0.7, 1, 0.1], [0.7, 0.1, 1]], mean=0.65)
    assert off_diagonal(stressed).mean() == pytest.approx(0.65, abs=1e-14)
    assert stressed[0, 1] == stressed[0, 2] > 0.7
    assert np.linalg.eigvalsh(stressed)[0] > 0.01


@pytest.mark.parametrize("flat", [np.eye(12), np.ones((12, 12)), cg.block_template([12], 0.4)])
def test_a_matrix_without_a_pattern_is_given_one(flat, assert_valid):
    steered = cg.steer(flat, mean=0.3, std=0.2)
    assert_valid(steered)
    np.testing.assert_allclose(entry_moments(steered), (0.3, 0.2), atol=1e-12)


def test_labels_stay():
    names = [f"s{number}" for number in range(40)]
    steered = cg.steer(pd.DataFrame(market(250)[0], index=names, columns=names), mean=0.5)
    assert list(steered.index) == list(steered.columns) == names


@pytest.mark.parametrize(
    ("matrix", "goal", "message"),
    [
        (np.eye(3), {}, "a mean, a std or both"),
        (np.eye(5), {"mean": -0.5}, "at least -0.25"),
        (cg.block_template([30], 0.9), {"std": 0.6}, "impossible"),
        ([[1, 1, 0], [1, 1, 1], [0, 1, 1]], {"mean": 0.5}, "not a correlation matrix"),
    ],
)
def test_refusals(matrix, goal, message):
    with pytest.raises(cg.InputError, match=message):
        cg.steer(matrix, **goal)


def test_a_faint_pattern_is_magnified_exactly():
    faint = cg.Moments(30, 0.3, 1e-8).sample(3, rng=0)
    after = cg.steer(faint, std=0.05)
    np.testing.assert_allclose(entry_moments(after), [[0.3] * 3, [0.05] * 3], rtol=0, atol=1e-13)
    assert likeness(faint, after) > 0.999999
