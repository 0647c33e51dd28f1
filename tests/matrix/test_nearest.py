import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corrgan as cg
from corrgan.matrix import newton


def m3(a, b, c):
    return np.array([[1, a, b], [a, 1, c], [b, c, 1.0]])


def random_entries(rng, *shape, low=-1, high=1):
    upper = np.triu(rng.uniform(low, high, (*shape, shape[-1])), 1)
    return upper + upper.mT + np.eye(shape[-1])


def holding(dim, *pairs):
    mask = np.zeros((dim, dim), dtype=bool)
    mask[tuple(zip(*pairs, strict=True))] = True
    return mask


def alternating_projections(matrix, floor, held):
    """Dykstra's method: slow, and independent of Newton's."""
    held = held | held.T | np.eye(len(matrix), dtype=bool)
    current, correction = matrix, 0
    for _ in range(3000):
        values, vectors = np.linalg.eigh(current - correction)
        projected = (vectors * np.maximum(values, floor)) @ vectors.T
        correction = projected - (current - correction)
        current = np.where(held, matrix, projected)
    return current


def assert_valid(matrix, floor=0.0):
    assert (matrix == matrix.mT).all()
    assert (matrix.diagonal(axis1=-2, axis2=-1) == 1).all()
    assert np.abs(matrix).max() <= 1
    assert np.linalg.eigvalsh(matrix).min() >= floor - 1e-10


def test_highams_example():
    repaired = cg.nearest(m3(1, 0, 1))
    assert repaired == pytest.approx(m3(0.760690, 0.157298, 0.760690), abs=1e-6)
    assert np.linalg.norm(repaired - m3(1, 0, 1)) == pytest.approx(0.527790, abs=1e-6)


def test_a_held_entry_stays_to_the_bit():
    repaired = cg.nearest(m3(0.9, 0.9, 0.2), fixed=holding(3, (0, 1)))
    assert repaired == pytest.approx(m3(0.9, 0.714417, 0.337975), abs=1e-6)
    assert repaired[1, 0] == 0.9


@pytest.mark.parametrize("floor", [0, 0.05])
@pytest.mark.parametrize("pairs", [[(0, 0)], [(0, 1), (4, 2), (5, 6)]])
def test_agrees_with_alternating_projections(floor, pairs):
    matrix, held = (
        random_entries(np.random.default_rng(0), 8, low=-0.9, high=0.9),
        holding(8, *pairs),
    )
    repaired = cg.nearest(matrix, min_eigenvalue=floor, fixed=held)
    assert repaired == pytest.approx(alternating_projections(matrix, floor, held), abs=1e-7)


@given(
    st.integers(1, 40), st.sampled_from([0.1, 0.4, 1, 9]), st.floats(0, 0.99), st.integers(0, 99)
)
def test_any_symmetric_matrix_becomes_valid(dim, spread, floor, seed):
    matrix = random_entries(np.random.default_rng(seed), dim, low=-spread, high=spread)
    assert_valid(cg.nearest(matrix, min_eigenvalue=floor), floor)


@given(st.integers(2, 15), st.floats(0, 1), st.integers(0, 99))
def test_entries_of_a_valid_matrix_can_always_be_held(dim, share, seed):
    rng = np.random.default_rng(seed)
    valid = np.corrcoef(rng.standard_normal((dim, dim + 3)))
    held = np.triu(rng.random((dim, dim)) < share, 1)
    matrix = np.where(held | held.T, np.round(valid, 12), random_entries(rng, dim))
    repaired = cg.nearest(matrix, fixed=held)
    assert_valid(repaired)
    assert repaired[held] == pytest.approx(matrix[held], abs=1e-12)


def test_a_perfect_correlation_can_be_held():
    repaired = cg.nearest(m3(1, 0.9, 0.2), fixed=holding(3, (0, 1)))
    assert_valid(repaired)
    assert repaired == pytest.approx(m3(1, 0.55, 0.55), abs=1e-10)


@pytest.mark.parametrize("options", [{}, {"weights": {(20, 21): 5}}, {"bounds": (-0.99, 0.99)}])
def test_a_singular_block_can_be_held(options):
    rng = np.random.default_rng(0)
    matrix, held = random_entries(rng, 30), np.zeros((30, 30), dtype=bool)
    matrix[:12, :12], held[:12, :12] = np.corrcoef(rng.standard_normal((12, 6))), True
    repaired = cg.nearest(matrix, fixed=held, **options)
    assert_valid(repaired)
    assert repaired[held] == pytest.approx(matrix[held], abs=1e-15)


def test_a_stack_gives_what_its_matrices_give_alone():
    stack = random_entries(np.random.default_rng(1), 700, 10, low=-0.5, high=0.5)
    stack[3] = np.eye(10)
    repaired = cg.nearest(stack)
    assert_valid(repaired)
    for position in (0, 3, 699):
        assert repaired[position] == pytest.approx(cg.nearest(stack[position]), abs=1e-9)


def test_a_valid_matrix_is_unchanged_and_no_input_is_touched():
    valid, invalid = m3(0.3, 0.2, 0.1), m3(1, 0, 1)
    assert (cg.nearest(valid) == valid).all()
    cg.nearest(invalid)
    assert (invalid == m3(1, 0, 1)).all()


def test_labels_are_kept_and_align_the_mask():
    frame = pd.DataFrame(m3(0.9, 0.9, 0.2), index=list("abc"), columns=list("abc"))
    mask = pd.DataFrame(holding(3, (2, 1)), index=list("cba"), columns=list("cba"))
    repaired = cg.nearest(frame, fixed=mask)
    assert repaired.loc["a", "b"] == 0.9
    assert repaired.loc["a", "c"] == pytest.approx(0.714417, abs=1e-6)


@pytest.mark.parametrize(
    ("matrix", "pairs"),
    [
        (m3(0.9, 0.9, 0.2), [(0, 1), (0, 2), (1, 2)]),
        (m3(1.2, 0, 0), [(0, 1)]),
        # No three of these clash; only the whole ring does.
        (
            np.array([[1, 0.9, 0, -0.9], [0.9, 1, 0.9, 0], [0, 0.9, 1, 0.9], [-0.9, 0, 0.9, 1]]),
            [(0, 1), (1, 2), (2, 3), (0, 3)],
        ),
    ],
)
def test_contradictory_held_entries_are_refused(matrix, pairs):
    with pytest.raises(cg.InfeasibleError, match=r"contradict.*variables 1, 2"):
        cg.nearest(matrix, fixed=holding(len(matrix), *pairs))


def test_not_converging_is_an_error(monkeypatch):
    monkeypatch.setattr(newton, "MAX_STEPS", 1)
    with pytest.raises(cg.ConvergenceError):
        cg.nearest(m3(1, 0, 1))


@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        (0.04 * m3(0.5, 0.2, 0.1), "covariance matrix.*--from covariance"),
        (m3(0.5, 1.2, 0.1) - np.eye(3), "Fisher z.*--from fisher-z"),
        (np.tril(m3(0.5, 0.2, 0.1)), "one triangle"),
        (m3(0.5, np.nan, 0.1), r"missing.*r\(1, 3\)"),
        (m3(0.5, 85, 0.1), "decimal point"),
    ],
)
def test_other_kinds_of_matrix_are_not_repaired_into_nonsense(matrix, words):
    with pytest.raises(cg.InputError, match=words):
        cg.nearest(matrix)


def test_asymmetry_is_averaged_with_a_notice():
    with pytest.warns(cg.Notice, match="averaged"):
        assert cg.nearest([[1, 0.2], [0.4, 1]])[0, 1] == pytest.approx(0.3)


def test_labels_on_the_rows_alone_are_kept():
    assert list(cg.nearest(pd.DataFrame(m3(1, 0, 1), list("abc"))).index) == list("abc")


def test_the_default_result_has_a_cholesky_factor():
    stack = random_entries(np.random.default_rng(0), 20, 30)
    for repaired in (cg.nearest(stack), cg.nearest(stack, fixed=holding(30, (0, 1)))):
        assert np.linalg.eigvalsh(repaired).min() > 9e-9
    np.linalg.cholesky(cg.nearest(np.ones((3, 3))))


def test_weights_and_bounds_give_the_optimum_of_a_general_solver():
    from scipy.optimize import minimize

    given, weights = np.array([0.9, 0.9, 0.2]), np.array([10, 1, 3.0])
    best = minimize(
        lambda entries: weights @ (entries - given) ** 2,
        [0.5, 0.5, 0.2],
        bounds=[(-1, 1), (-1, 1), (-1, 0.23)],
        constraints={"type": "ineq", "fun": lambda entries: np.linalg.det(m3(*entries))},
        tol=1e-14,
    )
    repaired = cg.nearest(
        m3(*given), weights={(0, 1): 10, (2, 1): 3}, bounds=(None, {(1, 2): 0.23})
    )
    assert repaired == pytest.approx(m3(*best.x), abs=1e-6)
    assert repaired[1, 2] == 0.23


def test_equal_weights_change_nothing_and_great_ones_hold():
    matrix = random_entries(np.random.default_rng(0), 12)
    held = holding(12, (0, 1), (1, 0), (4, 7), (7, 4))
    plain, holds = cg.nearest(matrix), cg.nearest(matrix, fixed=held)
    assert cg.nearest(matrix, weights=np.full((12, 12), 7)) == pytest.approx(plain, abs=1e-8)
    assert cg.nearest(matrix, weights=np.where(held, 1e7, 1)) == pytest.approx(holds, abs=1e-5)
    assert cg.nearest(matrix, fixed=held, bounds=(-1, 1)) == pytest.approx(holds, abs=1e-8)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"bounds": (-1, -0.6)}, "no correlation matrix lies within the bounds; widen"),
        ({"bounds": 0.5}, "a pair"),
        ({"bounds": (0, 0.5), "fixed": holding(3, (0, 1))}, "held entry lies outside"),
        ({"weights": {(0, 1): -1}}, "not negative"),
    ],
)
def test_bad_weights_and_bounds_are_refused(options, words):
    with pytest.raises(cg.InputError, match=words):
        cg.nearest(m3(0.9, 0.9, 0.2), **options)


def test_a_block_raised_by_hand_takes_few_decompositions(monkeypatch):
    matrix = cg.Factor(200, 5, 0.7).sample(rng=1)
    matrix[:60, :60] = cg.block_template([60], 0.9)
    calls, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda stack: calls.append(1) or eigh(stack))
    assert cg.check(cg.nearest(matrix)).valid
    assert 0 < len(calls) < 15
