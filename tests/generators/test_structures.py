"""Templates, and given eigenvalues."""

import numpy as np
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
