import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import corrgan as cg
from corrgan.matrix.entries import entry_moments, gram, off_diagonal, unit_rows
from corrgan.solvers.frontier import widest


def assert_moments(matrices, mean, std):
    means, stds = entry_moments(matrices)
    np.testing.assert_allclose(means, mean, rtol=0, atol=1e-12)
    np.testing.assert_allclose(stds, std, rtol=0, atol=1e-12)


@settings(max_examples=150)
@given(
    dim=st.one_of(st.integers(3, 12), st.integers(3, 500)),
    rank=st.sampled_from([1, 2, 3, 10, 100]),
    shift=st.sampled_from([None, 0, 0.5, 2, 20]),
    floor=st.one_of(st.just(0.03), st.floats(0.03, 1)),
    seed=st.integers(0, 2**32),
)
@example(dim=500, rank=1, shift=0.5, floor=0.03, seed=0)
@example(dim=3, rank=2, shift=None, floor=0.03, seed=0)
def test_the_moments_of_any_well_conditioned_matrix_are_met(
    dim, rank, shift, floor, seed, assert_valid
):
    rows = np.random.default_rng(seed).normal(shift or 0, 1, (dim, rank))
    if shift is None:  # rows that sum to zero have the most negative mean
        for _ in range(20):
            rows = unit_rows(rows) - unit_rows(rows).mean(axis=0) * 0.99
    mean, std = entry_moments((1 - floor) * gram(rows))
    matrix = cg.Moments(dim, mean, std).sample(rng=seed)
    assert_moments(matrix, mean, std)
    assert_valid(matrix)
    np.linalg.cholesky(matrix)


@pytest.mark.parametrize(
    ("dim", "mean", "std", "floor"),
    [
        (50, 0.3, 0.3, 0.2),
        (20, 0.5, 0, 0.5),
        (9, -0.1, 0.5, 0.15),
        (4, 0, 0, 1),
        (3, 1 - 1e-6, 1e-8, 0),
    ],
)
def test_the_floor_holds(dim, mean, std, floor):
    matrices = cg.Moments(dim, mean, std, min_eigenvalue=floor).sample(20, rng=0)
    assert_moments(matrices, mean, std)
    assert np.linalg.eigvalsh(matrices).min() > max(0, floor - 1e-12)


@pytest.mark.parametrize(
    ("dim", "mean", "std", "lowest"),
    [(100, 0.3, 0.1, 0.15), (100, 0, 0.15, 0.15), (200, 0.5, 0.1, 0.1), (50, 0.3, 0.3, 0.01)],
)
def test_moderate_spreads_are_bell_shaped_and_well_conditioned(dim, mean, std, lowest):
    matrices = cg.Moments(dim, mean, std).sample(2_000 // dim, rng=0)
    entries = off_diagonal(matrices).ravel()
    assert stats.kstest(entries, stats.norm(mean, std).cdf).statistic < 0.04
    assert np.linalg.eigvalsh(matrices).min() > lowest


@pytest.mark.parametrize("std", [0.02, 0.1, 0.5])
def test_no_template_shows(std):
    matrices = cg.Moments(40, 0.3, std).sample(400, rng=0)
    scores = (off_diagonal(matrices) - 0.3) / std
    assert scores.mean(axis=0).std() == pytest.approx(400**-0.5, rel=0.2)
    # Nor one that is only shuffled: that would repeat its eigenvalues from draw to draw.
    spectra = np.linalg.eigvalsh(matrices)
    assert spectra.std(axis=0).min() > 1e-4
    assert np.diff(spectra).min() > 1e-9


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((5, -0.5, 0.1), cg.InfeasibleError, "impossible.*at least -0.25"),
        ((50, 0.8, 0.7), cg.InfeasibleError, "impossible.*from 0 to 0.5668"),
        ((2, 0.3, 0.1), cg.InfeasibleError, "impossible.*from 0 to 0 "),
        ((5, 1, 0), cg.InfeasibleError, "positive definite"),
        ((5, -0.25, 0.1), cg.InfeasibleError, "positive definite"),
        ((1, 0, 0), cg.InfeasibleError, "no entries"),
        ((3, 0.5, 0.6), cg.ConvergenceError, "not found.*from 0 to 0.3535"),
    ],
)
def test_refusals_come_at_once_with_the_possible_range(arguments, error, message):
    with pytest.raises(error, match=message):
        cg.Moments(*arguments)


@pytest.mark.parametrize("dim", [3, 4, 5, 8])
def test_a_general_optimiser_finds_no_wider_spread(dim):
    rng = np.random.default_rng(dim)

    def entries(flat):
        return off_diagonal(gram(flat.reshape(dim, 3)))

    for mean in (-0.9 / (dim - 1), 0.1, 0.7):
        found = optimize.minimize(
            lambda flat: -entries(flat).var(),
            rng.standard_normal(3 * dim),
            constraints={"type": "eq", "fun": lambda flat, mean=mean: entries(flat).mean() - mean},
        )
        best = entries(found.x)
        reach = widest(dim, best.mean()).std
        assert best.std() < reach + 1e-3
        matrices = cg.Moments(dim, best.mean(), reach - 1e-6).sample(5, rng=0)
        assert_moments(matrices, best.mean(), reach - 1e-6)
        np.linalg.cholesky(matrices)
