"""Arrays with their subjects last, and rows of edges."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform

import corrgan as cg
from corrgan.matrix.inputs import as_stack, holds_matrices


def connectomes(count, dim):
    return cg.Factor(dim, 3, 0.5, 0.3).sample(count, rng=0)


def vectorized(stack, diagonal):
    """As nilearn's `sym_matrix_to_vec`; its own is tried where it is installed."""
    dim = stack.shape[-1]
    scaled = stack / np.where(np.eye(dim), np.sqrt(2), 1)
    return scaled[..., *np.tril_indices(dim, 0 if diagonal else -1)]


@pytest.mark.parametrize("count", [1, 3, 5, 8])
def test_subjects_may_come_last_and_stay_there(count, silently):
    stack = connectomes(count, 5)
    last = np.moveaxis(stack, 0, 2)
    with silently():
        assert holds_matrices(last)
        assert_array_equal(as_stack(stack)[0], stack)
        assert_array_equal(cg.steer(last, mean=0.3), np.moveaxis(cg.steer(stack, mean=0.3), 0, 2))


@pytest.mark.parametrize(
    ("spoil", "source"),
    [
        (lambda stack: stack * np.arange(1, 6)[:, None, None], "covariance"),
        (np.tril, "triangle"),
        (lambda stack: np.where(np.tri(5), stack, np.nan), "triangle"),
    ],
)
@pytest.mark.parametrize("axis", [0, 2])
def test_a_cube_is_settled_by_symmetry_or_its_diagonal(spoil, source, axis):
    stack = connectomes(5, 5)
    cube = np.moveaxis(spoil(stack), 0, axis)
    assert_allclose(cg.to_correlation(cube, source), np.moveaxis(stack, 0, axis))


def test_a_cube_that_shows_neither_needs_its_layout():
    cube = np.random.default_rng(0).uniform(size=(4, 4, 4))
    with pytest.raises(cg.InputError, match="subjects-first or subjects-last"):
        cg.check(cube)
    assert_array_equal(cg.to_correlation(cube, "subjects-last")[1], cube[:, :, 1])
    assert cg.check(list(cube)).count == 4


@pytest.mark.parametrize("count", [None, 2, 10])  # ten rows of ten make a square
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_nilearn_s_diagonal_shows_its_order(count, dtype, silently):
    stack = connectomes(count, 4)
    with silently():
        result = cg.nearest(vectorized(stack, True).astype(dtype))
    assert result.shape == stack.shape
    assert_allclose(result, stack, atol=1e-6)


@pytest.mark.parametrize("order", ["lower", "upper"])
@pytest.mark.parametrize("diagonal", [False, True])
def test_an_order_that_alone_gives_valid_matrices_is_taken_with_a_notice(order, diagonal):
    stack = connectomes(8, 12)
    places = (
        np.tril_indices(12, diagonal - 1) if order == "lower" else np.triu_indices(12, 1 - diagonal)
    )
    assert holds_matrices(stack[:, *places])
    with pytest.warns(cg.Notice, match=f"{order}-edges"):
        assert_array_equal(as_stack(stack[:, *places])[0], stack)


def test_weak_correlations_need_their_order():
    stack = cg.Moments(6, 0.1, 0.03).sample(30, rng=0)
    lower, upper = vectorized(stack, False), np.array([squareform(m, checks=False) for m in stack])
    for function in (cg.check, holds_matrices):
        with pytest.raises(cg.InputError, match=r"lower-edges .*nilearn.* upper-edges"):
            function(lower)
    assert_array_equal(cg.to_correlation(lower, "lower-edges"), stack)
    assert_array_equal(cg.to_correlation(upper, "upper-edges"), stack)
    with pytest.raises(cg.InputError, match="nilearn's diagonal"):
        cg.to_correlation(vectorized(stack, True), "upper-edges")


@settings(max_examples=60)
@given(st.integers(3, 14), st.integers(1, 40), st.floats(0, 0.6), st.integers(0, 999))
@pytest.mark.filterwarnings("ignore::corrgan.Notice")
def test_edges_valid_or_not_are_never_read_in_the_wrong_order(dim, count, noise, seed):
    rng = np.random.default_rng(seed)
    edges = vectorized(cg.LKJ(dim, 2).sample(count, rng=rng), False)
    edges = (edges + noise * rng.standard_normal(edges.shape[1])).clip(-0.99, 0.99)
    try:
        stack = as_stack(edges)[0]
    except cg.InputError:
        return
    assert_array_equal(vectorized(stack, False) if count != edges.shape[1] else stack[0], edges)


@pytest.mark.parametrize("shape", [(252, 3), (252, 10), (60, 45), (30, 300)])
def test_returns_as_wide_as_a_triangle_are_still_series(shape):
    rng = np.random.default_rng(0)
    returns = 0.008 + 0.04 * (rng.standard_normal(shape) + rng.standard_normal((shape[0], 1)))
    assert not holds_matrices(returns)
    with pytest.raises(cg.InputError, match=r"From series|makes a matrix from series"):
        cg.check(returns)


def test_a_table_of_edges_keeps_its_subjects():
    stack = connectomes(3, 5)
    edges = pd.DataFrame(vectorized(stack, True), ["ann", "bo", "cy"])
    assert_allclose(cg.nearest(edges).loc["bo"], stack[1], atol=1e-7)
    assert_array_equal(cg.to_correlation(edges, "lower-edges").loc["cy"], stack[2])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("discard", [False, True])
def test_nilearn_s_own_vectors(discard):
    connectome = pytest.importorskip("nilearn.connectome")
    scans = [cg.simulate(truth, 100, rng=0) for truth in connectomes(6, 15)]
    options = {"kind": "correlation", "discard_diagonal": discard}
    edges = connectome.ConnectivityMeasure(vectorize=True, **options).fit_transform(scans)
    assert_allclose(
        as_stack(edges)[0], connectome.ConnectivityMeasure(**options).fit_transform(scans)
    )


def test_a_subject_with_gaps_hides_no_order():
    stack = connectomes(8, 12)
    stack[2, 3] = stack[2, :, 3] = np.nan
    assert cg.check(vectorized(stack, True)).invalid == [2]
    with pytest.warns(cg.Notice, match="lower-edges"):
        assert cg.check(vectorized(stack, False)).invalid == [2]


def test_fisher_z_edges_are_not_taken_for_series():
    with pytest.raises(cg.InputError, match=r"\[table\]"):
        holds_matrices(np.arctanh(vectorized(connectomes(8, 12), False)) + 0.4)
