import numpy as np
import pandas as pd
import pytest

import corrgan as cg
from corrgan.matrix.conversion import to_correlation
from corrgan.matrix.inputs import valid_stack

VALID = np.array([[1, 0.5, 0.2], [0.5, 1, -0.1], [0.2, -0.1, 1]])


def labelled(matrix):
    names = list("abcdefgh"[: len(matrix)])
    return pd.DataFrame(matrix, index=names, columns=names)


def estimate(dim, length):
    return np.corrcoef(np.random.default_rng(0).standard_normal((dim, length)))


def test_figures_of_a_valid_matrix():
    found = cg.check([[1, 0.6], [0.6, 1]])
    assert found.valid
    assert (found.causes, found.rank, found.mean, found.std) == ([], 2, 0.6, 0)
    assert (found.min_eigenvalue, found.max_eigenvalue) == pytest.approx((0.4, 1.6))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_few_observations_give_a_valid_but_singular_matrix(dtype):
    matrix = estimate(50, 20).astype(dtype)
    assert (estimate(50, 20) != estimate(50, 20).T).any()
    found = cg.check(matrix)
    assert found.valid
    assert "singular (rank 19 of 50)" in str(found)
    assert "shrinkage" in str(found)
    (exact,), _ = valid_stack(matrix)
    assert (exact == exact.T).all()
    assert np.linalg.eigvalsh(exact)[0] >= -1e-10


def test_a_slightly_negative_eigenvalue_is_invalid():
    assert not cg.check(np.where(np.eye(3), 1, -0.5 - 1e-9))


def test_a_contradiction_names_only_its_variables():
    matrix = np.eye(8)
    matrix[np.ix_([1, 4, 6], [1, 4, 6])] = [[1, 0.9, 0.9], [0.9, 1, 0.2], [0.9, 0.2, 1]]
    matrix[0, 2] = matrix[2, 0] = 0.8
    found = cg.check(labelled(matrix))
    assert found.variables == ["b", "e", "g"]
    assert "b, e, g contradict" in found.causes[0]


@pytest.mark.parametrize(
    ("place", "value", "words", "variables"),
    [
        ((0, 2), 0.3, "mirror", ["a", "c"]),
        (([0, 1], [1, 0]), 1.3, "outside", ["a", "b"]),
        ((1, 1), 0.999, "diagonal", ["b"]),
        (([0, 1, 1, 1, 2], [1, 0, 1, 2, 1]), np.nan, "missing", ["b"]),
        ((2, 2), 4.0, "covariance", ["c"]),
    ],
)
def test_each_fault_is_named_with_its_variables(place, value, words, variables):
    matrix = VALID.copy()
    matrix[place] = value
    found = cg.check(labelled(matrix))
    assert not found.valid
    assert words in found.causes[0]
    assert found.variables == variables
    with pytest.raises(cg.InputError, match=words):
        valid_stack(matrix)


def test_a_stack_says_which_matrices_are_invalid():
    found = cg.check([VALID, np.where(np.eye(3), 1, -0.9), VALID])
    assert found.invalid == [1]
    pooled = [0.5, 0.2, -0.1] * 2 + [-0.9] * 3
    assert (found.mean, found.std) == pytest.approx((np.mean(pooled), np.std(pooled)))
    assert str(found).startswith("invalid: 1 of 3 matrices")
    assert found.causes[0].startswith("matrix 2:")


def test_frames_are_aligned_by_label():
    frame = labelled(VALID)
    stack, labels = valid_stack([frame, frame.loc[list("cab"), list("bca")]])
    assert labels == ["a", "b", "c"]
    assert (stack == VALID).all()
    with pytest.raises(cg.InputError, match=r"different variables \(c, z\)"):
        valid_stack([frame, frame.rename(index={"c": "z"}, columns={"c": "z"})])


@pytest.mark.parametrize(
    ("source", "stored"),
    [
        ("covariance", VALID * np.outer([1, 20, 0.3], [1, 20, 0.3])),
        ("covariance", 100 * VALID),
        ("fisher-z", np.arctanh(VALID - np.eye(3))),
        ("any-diagonal", VALID - np.eye(3)),
        ("triangle", np.tril(VALID)),
        ("triangle", np.triu(VALID)),
        ("triangle", np.where(np.tri(3, k=-1), VALID, np.nan)),
        ("triangle", np.where(np.tri(3, k=-1), np.nan, VALID)),
    ],
)
def test_conversions(source, stored):
    assert not cg.check(stored)
    pd.testing.assert_frame_equal(to_correlation(labelled(stored), source), labelled(VALID))


def test_a_blank_diagonal_suggests_fisher_z_and_not_a_completion():
    z = np.where(np.eye(3), np.nan, 0.4)
    assert "fisher-z" in str(cg.check(z))
    z[0, 1] = z[1, 0] = np.nan
    assert "fisher-z" not in str(cg.check(z))


def test_edges_beyond_one_may_be_fisher_z_values():
    matrix = cg.to_correlation(np.arctanh([0.9, 0.6, 0.7]), "lower-edges")
    assert "--from fisher-z" in cg.check(matrix).advice[0]
