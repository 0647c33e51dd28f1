"""Templates, and given eigenvalues."""

import numpy as np
import pandas as pd
import pytest

import corrgan as cg


def test_templates_have_their_patterns():
    assert cg.block_template([2, 2], [0.7, 0.4], 0.1)[[0, 3]].tolist() == [
        [1, 0.7, 0.1, 0.1],
        [0.1, 0.1, 0.4, 1],
    ]
    assert cg.toeplitz_template([4, 1], 0.5)[1].tolist() == [0.5, 1, 0.5, 0.25, 0]
    np.testing.assert_allclose(cg.hub_template([4], 0.7, 0.3)[0], [1, 0.7, 0.5, 0.3])
    np.testing.assert_allclose(
        cg.nested_template([2, 2, 2], [0.1, 0.3, 0.6])[0], [1, 0.6, 0.3, 0.3, 0.1, 0.1, 0.1, 0.1]
    )


def test_a_template_that_is_not_valid_is_refused():
    with pytest.raises(cg.InfeasibleError, match="an eigenvalue is -"):
        cg.block_template([10, 10], within=0.1, between=0.6)


def test_noise_is_limited_by_the_true_eigenvalues():
    template = cg.block_template([6, 4], [0.7, 0.4], 0.2)
    generator = cg.NoisyTemplate(template, 0.29, 2)
    assert generator.max_epsilon == pytest.approx(0.3)
    matrices = generator.sample(500, rng=0)
    assert np.abs(matrices - template).max() <= 0.29 + 1e-15
    assert generator.max_condition / 3 < np.linalg.cond(matrices).max() < generator.max_condition
    with pytest.raises(cg.InputError, match=r"smallest eigenvalue, 0\.3,"):
        cg.NoisyTemplate(template, 0.3, 2)


@pytest.mark.parametrize(
    "values",
    [
        [1, 1, 1],
        [3, 0, 0],
        [0, 0, 2, 2],
        [1 - 1e-9, 1 + 1e-9],
        [0.5] * 299 + [150.5],
        [0] + [300 / 299] * 299,
    ],
)
def test_awkward_spectra(values, assert_valid):
    matrices = cg.Spectrum(values).sample(3, rng=0)
    assert_valid(matrices)
    np.testing.assert_allclose(np.linalg.eigvalsh(matrices) - np.sort(values), 0, atol=1e-11)


@pytest.mark.parametrize("values", [[0.333333, 0.666667, 1.999999], [-1e-16, 1, 2]])
def test_rounded_eigenvalues_are_accepted(values):
    found = np.linalg.eigvalsh(cg.Spectrum(values).sample(rng=0))
    np.testing.assert_allclose(found, values, atol=1e-6)


def test_coarse_rounding_is_mended_with_a_notice():
    with pytest.warns(cg.Notice, match="2.99 to 3"):
        assert cg.Spectrum([0.33, 0.33, 2.33]).eigenvalues.sum() == pytest.approx(3)


@pytest.mark.parametrize(
    ("values", "message"),
    [([0.5, 1, 2], "sum to 3.5"), ([0.333333, 0.666667, 2.01], "3.01"), ([-0.5, 1.5, 2], "-0.5")],
)
def test_wrong_eigenvalues_are_refused_and_shown(values, message):
    with pytest.raises(cg.InfeasibleError, match=message):
        cg.Spectrum(values)


def test_eigenvalues_may_be_rounded_to_significant_digits():
    with pytest.warns(cg.Notice, match="scaled"):
        assert cg.Spectrum([2.85, 0.123, 0.0312]).eigenvalues.sum() == pytest.approx(3)


def test_blocks_are_well_conditioned_and_differ():
    drawn = cg.Blocks([30, 30], [[0.5, 0.2], [0.2, 0.5]], [[0.15, 0.05], [0.05, 0.15]]).sample(
        20, rng=0
    )
    assert np.linalg.eigvalsh(drawn).min() > 0.005
    assert drawn[:, 0, 1].std() > 0.1


@pytest.mark.parametrize(
    ("sizes", "mean", "std", "message"),
    [
        ([5, 5, 5], [[0.1, 0.8, 0], [0.8, 0.1, 0], [0, 0, 0.5]], 0, "blocks 1, 2 are impossible"),
        ([5, 5], [[0.9, 0], [0, 0.2]], 0.5, r"block \(1, 1\).*below 1"),
        ([2, 5], 0.2, np.full((2, 2), 0.1), "only one entry"),
        ([5, 5], [0.5, 0.5], 0.1, "mean: expected a square"),
        ([5, 5], np.eye(3) / 2, 0.1, "2 × 2"),
        ([5, 5], [[0.5, 0.1], [0.2, 0.5]], 0.1, "both 0.1 and 0.2"),
    ],
)
def test_impossible_blocks_are_refused(sizes, mean, std, message):
    with pytest.raises(cg.InputError, match=message):
        cg.Blocks(sizes, mean, std)


def test_stds_out_of_reach_are_an_error_and_not_a_near_miss():
    with pytest.raises(cg.ConvergenceError, match="lower the stds"):
        cg.Blocks([15, 15], [[0.8, 0], [0, 0.8]], [[0.01, 0.6], [0.6, 0.01]]).sample(rng=0)


def test_correlations_fall_with_distance_and_wrap_around():
    plane = cg.distance_template([[0, 0], [3, 4], [6, 8]], length=5, near=0.6, far=0.1)
    assert plane[0] == pytest.approx([1, 0.1 + 0.5 / np.e, 0.1 + 0.5 / np.e**2])
    ring = cg.distance_template(np.arange(0, 360, 30), length=60, near=0.5, period=360)
    np.testing.assert_allclose(ring[1], np.roll(ring[0], 1))
    assert ring[0, 11] == pytest.approx(0.5 * np.exp(-0.5))


def test_log_matrix_takes_a_value_for_each_pair():
    centre, scales = cg.toeplitz_template([3], 0.6), np.array([0.1, 0.0, 0.3])
    loc = cg.to_log_vector(centre)
    logs = cg.to_log_vector(cg.LogMatrix(3, loc, scales).sample(2_000, rng=0))
    assert logs.mean(axis=0) == pytest.approx(loc, abs=0.02)
    assert logs.std(axis=0) == pytest.approx(scales, abs=0.015)
    table = [[0, loc[0], loc[1]], [loc[0], 0, loc[2]], [loc[1], loc[2], 0]]
    np.testing.assert_allclose(cg.LogMatrix(3, table, 0).sample(rng=0), centre, atol=1e-9)
    with pytest.raises(cg.InputError, match="3 for the pairs"):
        cg.LogMatrix(3, [0.1, 0.2], 0.1)


def test_log_matrix_matches_pairs_by_their_labels():
    names = list("abc")
    centre = pd.DataFrame([[1, 0.6, 0.1], [0.6, 1, 0.3], [0.1, 0.3, 1]], names, names)
    loc = cg.to_log_vector(pd.concat({1: centre, 2: centre})).mean()
    pd.testing.assert_frame_equal(cg.from_log_vector(loc), centre)
    law = cg.LogMatrix(3, loc, 0 * centre.iloc[::-1, ::-1])
    pd.testing.assert_frame_equal(law.sample(as_frame=True), centre)
    with pytest.raises(cg.InputError, match="in the order"):
        cg.LogMatrix(3, loc.sort_values(), 0)


def test_a_templates_labelled_settings_share_one_order():
    with pytest.raises(cg.InputError, match="different orders"):
        cg.block_template(pd.Series({"x": 2, "y": 3}), pd.Series({"y": 0.1, "x": 0.7}))
    with pytest.raises(cg.InputError, match="different orders"):
        cg.nested_template(pd.Series({"x": 2, "y": 3}), pd.Series({"y": 0.7, "x": 0.1}))
