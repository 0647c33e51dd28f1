"""Partial correlations and the matrix logarithm, both ways."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import logm

import corrgan as cg
from corrgan.matrix.entries import off_diagonal

CONDITIONS = {
    "cvine": lambda i, j: range(i),
    "dvine": lambda i, j: range(i + 1, j),
    "full": lambda i, j: set(range(6)) - {i, j},
}


@pytest.mark.parametrize("kind", CONDITIONS)
def test_partials_follow_their_definition_and_invert(kind):
    matrices = cg.LKJ(6, 2).sample(4, rng=0)
    partials = cg.to_partial(matrices, kind)
    for i, j in zip(*np.triu_indices(6, 1), strict=True):
        kept = [i, j, *CONDITIONS[kind](i, j)]
        inverse = np.linalg.inv(matrices[:, kept][:, :, kept])
        expected = -inverse[:, 0, 1] / np.sqrt(inverse[:, 0, 0] * inverse[:, 1, 1])
        np.testing.assert_allclose(partials[:, i, j], expected, atol=1e-12)
    for table in (partials, np.triu(partials, 1), np.tril(partials)):
        np.testing.assert_allclose(cg.from_partial(table, kind), matrices, atol=1e-12)


@pytest.mark.parametrize("kind", ["cvine", "dvine"])
def test_any_partials_on_a_vine_are_valid(kind, assert_valid):
    table = np.random.default_rng(0).choice([-1, -0.999, 0, 0.5, 1], (5, 40, 40))
    assert_valid(cg.from_partial(np.triu(table), kind))


@pytest.mark.parametrize("dim", [49, 64, 70, 250, 256])
def test_a_large_dvine_inverts(dim):
    matrices = cg.LKJ(dim, 5).sample(2, rng=0)
    partials = cg.to_partial(matrices, "dvine")
    np.testing.assert_allclose(cg.from_partial(partials, "dvine"), matrices, atol=1e-12)


def test_tiles_of_a_dvine_follow_the_definition():
    matrix = cg.Moments(250, 0.3, 0.2).sample(rng=0)
    partials = cg.to_partial(matrix, "dvine")
    for i, j in [(0, 15), (15, 16), (3, 40), (100, 247), (0, 249), (241, 249)]:
        inverse = np.linalg.inv(matrix[i : j + 1, i : j + 1])
        expected = -inverse[0, -1] / np.sqrt(inverse[0, 0] * inverse[-1, -1])
        assert partials[i, j] == pytest.approx(expected, abs=1e-11)


def test_partials_keep_labels():
    frame = pd.DataFrame(cg.LKJ(3).sample(rng=0), index=list("abc"), columns=list("abc"))
    pd.testing.assert_frame_equal(cg.from_partial(cg.to_partial(frame)), frame)


def test_the_log_map_matches_known_values():
    matrix = np.array([[1, 0.8, 0], [0.8, 1, 0.2], [0, 0.2, 1]])
    np.testing.assert_allclose(cg.to_log_vector(matrix), [1.13612, -0.13405, 0.28403], atol=1e-5)
    assert cg.from_log_vector([0.7])[0, 1] == pytest.approx(np.tanh(0.7))
    np.testing.assert_allclose(
        off_diagonal(cg.from_log_vector(np.full(45, 0.2))), np.expm1(2) / (np.exp(2) + 9)
    )


def test_the_log_map_inverts():
    matrices = cg.LKJ(30).sample(5, rng=0)
    vectors = cg.to_log_vector(matrices)
    np.testing.assert_allclose(vectors[0], off_diagonal(logm(matrices[0])), atol=1e-9)
    np.testing.assert_allclose(cg.from_log_vector(vectors), matrices, atol=1e-9)


def test_log_matrix_refuses_labelled_values_that_do_not_fit():
    stack = cg.LKJ(4).sample(3, rng=0, as_frame=True)
    logs = cg.to_log_vector(stack.rename(index=str, columns=str))
    for dim in (3, 5):
        with pytest.raises(cg.InputError, match=f"loc is for 4 variables, but dim is {dim}"):
            cg.LogMatrix(dim, logs.mean(), 0.1)
    with pytest.raises(cg.InputError, match="one matrix, not 3"):
        cg.LogMatrix(4, logs, 0.1)


def test_huge_logs_still_give_a_valid_matrix(assert_valid):
    assert_valid(cg.LogMatrix(12, 50, 10).sample(20, rng=0))
    assert_valid(cg.LogMatrix(12, -50, 10).sample(20, rng=0))


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (cg.to_partial, [np.ones((3, 3))], "singular"),
        (cg.to_log_vector, [np.ones((3, 3))], "singular"),
        (cg.from_partial, [[[1, 0.2], [0.5, 1]]], "triangles"),
        (cg.from_partial, [np.full((3, 3), 0.9), "full"], "no matrix has"),
        (cg.from_log_vector, [[0.1, 0.2]], "1, 3, 6"),
    ],
)
def test_refusals(function, arguments, message):
    with pytest.raises(cg.InputError, match=message):
        function(*arguments)
