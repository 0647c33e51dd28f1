import numpy as np
import pandas as pd
import pytest

import corrgan as cg
from corrgan.matrix.entries import tidy
from corrgan.solvers import completion, equation

NAN = np.nan
PATH = [[1, 0.6, NAN], [0.6, 1, 0.7], [NAN, 0.7, 1]]
CYCLE = np.array([[1, 0.5, NAN, 0.3], [0.5, 1, 0.6, NAN], [NAN, 0.6, 1, -0.2], [0.3, NAN, -0.2, 1]])


def blanked(matrix, share, rng=0):
    known = np.triu(np.random.default_rng(rng).random(matrix.shape) < share, 1)
    return np.where(known | known.T, matrix, NAN)


def test_a_path():
    assert cg.complete(PATH)[0, 2] == pytest.approx(0.42, abs=1e-15)
    assert np.array(cg.ranges(PATH))[:, 0, 2] == pytest.approx([-0.151314, 0.991314], abs=6e-7)


def test_a_cycle():
    low, high = cg.ranges(CYCLE)
    blanks, known = ([0, 1], [2, 3]), ~np.isnan(CYCLE)
    assert cg.complete(CYCLE)[blanks] == pytest.approx([0.239109, 0.011530], abs=6e-7)
    assert low[blanks] == pytest.approx([-0.392820, -0.676136], abs=6e-7)
    assert high[blanks] == pytest.approx([0.874666, 0.663837], abs=6e-7)
    assert (low[known] == CYCLE[known]).all() and (high == high.T).all()


def test_angles_add_along_a_chain():
    chain = np.where(np.eye(6, k=1), np.cos(0.2), NAN)
    assert cg.ranges(chain)[0][0] == pytest.approx(np.cos(0.2 * np.arange(6)), abs=1e-7)


@pytest.mark.parametrize("share", [0.1, 0.4, 0.9, 0.98])
def test_blank_pairs_are_independent_given_the_rest(share):
    partial = blanked(cg.Factor(30, 3, 0.5).sample(rng=0), share)
    blank = np.isnan(partial) & ~np.eye(30, dtype=bool)
    assert np.abs(np.linalg.inv(cg.complete(partial))[blank]).max() < 1e-7


@pytest.mark.parametrize("share", [0.5, 0.85])
def test_a_blank_can_reach_each_end_and_go_no_further(share):
    partial = blanked(cg.Moments(8, 0.4, 0.3).sample(rng=0), share)
    ends = cg.ranges(partial)
    for row, column in np.argwhere(np.triu(np.isnan(partial), 1))[:3]:
        for end, outwards in zip(ends, (-1e-5, 1e-5), strict=True):
            trial = partial.copy()
            trial[row, column] = end[row, column] - outwards
            assert cg.check(cg.complete(trial))
            trial[row, column] = end[row, column] + outwards
            with pytest.raises(cg.InputError, match=r"contradict|must lie in"):
                cg.complete(trial)


def test_a_new_asset_joins_a_singular_matrix_by_label():
    names = [f"s{number}" for number in range(40)]
    old = pd.DataFrame(cg.RandomVectors(40, 10, 1).sample(rng=0), names, names)
    partial = old.reindex(index=[*names, "new"], columns=[*names, "new"])
    partial.loc["new", "s3"] = 0.8
    full, (low, high) = cg.complete(partial), cg.ranges(partial)
    assert cg.check(full)
    pd.testing.assert_frame_equal(full.iloc[:40, :40], old, check_exact=True)
    np.testing.assert_allclose(full.loc[names, "new"], 0.8 * old["s3"], atol=1e-12)
    reach = 0.6 * np.sqrt(1 - old["s3"] ** 2)
    np.testing.assert_allclose((high - low).loc[names, "new"], 2 * reach, atol=1e-12)


def test_entries_that_leave_only_a_singular_matrix_are_completed():
    near, far = np.cos([0.5, 1.5])
    full = cg.complete(np.where(np.eye(4, k=1), near, np.where(np.eye(4, k=3), far, NAN)))
    assert cg.check(full)
    assert full[0] == pytest.approx(np.cos(0.5 * np.arange(4)), abs=1e-4)


def test_a_contradiction_names_only_its_variables():
    partial = blanked(cg.block_template([20], 0.1), 0.3)
    partial[4:8], partial[:, 4:8] = blanked(np.zeros((20, 20)), 0.3)[4:8], NAN
    partial[4:8, 4:8] = np.where(np.eye(4, k=1), 0.9, np.where(np.eye(4, k=3), -0.5, NAN))
    for function in (cg.complete, cg.ranges):
        with pytest.raises(cg.InfeasibleError, match="variables 5, 6, 7, 8 contradict"):
            function(partial)


@pytest.mark.parametrize(
    ("partial", "message"),
    [
        ([[1, 0.5], [0.4, 1]], r"both 0.5 and 0.4 for \(1, 2\)"),
        ([[1, 50], [NAN, 1]], r"must lie in \[-1, 1\]"),
        ([[4, NAN], [NAN, 1]], "diagonal"),
        ([[1, np.inf], [np.inf, 1]], "must lie in"),
    ],
)
def test_refusals(partial, message):
    with pytest.raises(cg.InputError, match=message):
        cg.complete(partial)


def test_too_many_searches_are_refused_beforehand():
    with pytest.raises(cg.InputError, match="past the limit for ranges"):
        cg.ranges(blanked(np.eye(100), 0.3))


def test_a_search_over_the_blanks_agrees_with_one_over_the_entries(monkeypatch):
    partial = blanked(cg.Moments(32, 0.3, 0.15).sample(rng=0), 0.85)
    pairs = np.argwhere(np.triu(np.isnan(partial), 1))[:1]
    with monkeypatch.context() as patch:
        patch.setattr(equation, "by_elimination", None)
        ends = cg.ranges(partial, pairs=pairs)
    monkeypatch.setattr(equation, "MANY", 10**9)
    np.testing.assert_allclose(ends, cg.ranges(partial, pairs=pairs), rtol=0, atol=4e-6)


def test_scattered_blanks_of_a_large_matrix_have_ranges():
    partial, rows = cg.block_template([90], 0.3), np.arange(90)
    partial[rows, rows - 1] = partial[rows - 1, rows] = NAN
    low, high = cg.ranges(partial, pairs=[(1, 0)])
    assert np.isnan(low).sum() == 2 * 89
    assert low[0, 1] < -0.35 and high[0, 1] == pytest.approx(1, abs=1e-4)


def test_pairs_are_chosen_by_label():
    frame = pd.DataFrame(CYCLE, list("abcd"), list("abcd"))
    low, _ = cg.ranges(frame, pairs=[["d", "b"]])
    assert low.loc["b", "d"] == pytest.approx(-0.676136, abs=6e-7)
    assert np.isnan(low.loc["a", "c"]) and low.loc["a", "b"] == 0.5


def twins_in_a_cycle(correlation):
    partial = np.where(np.roll(np.eye(5), 1, axis=1), 0.5, np.nan)
    partial[0, 1] = correlation
    return partial


def test_a_singular_completion_is_the_limit_of_definite_ones():
    # With the twins as one variable this is a cycle of four, whose blanks are (sqrt(3) - 1) / 2.
    full = cg.complete(twins_in_a_cycle(1))
    assert full[[0, 1, 2], [3, 3, 4]] == pytest.approx((3**0.5 - 1) / 2, abs=1e-4)
    assert full[0, 1] == 1 and cg.check(full).valid


def test_ranges_beside_an_entry_near_one_state_their_accuracy():
    with pytest.warns(cg.Notice, match="good to about"):
        low, _ = cg.ranges(twins_in_a_cycle(0.9999))
    assert low[0, 3] == pytest.approx(-0.5, abs=2e-4)
    with pytest.raises(cg.ConvergenceError, match="too thin a sliver"):
        cg.ranges(twins_in_a_cycle(1 - 1e-8))


def test_a_stack_is_completed_as_its_matrices_are_one_by_one():
    stack = cg.LKJ(7).sample(30, rng=0)
    stack[3] = tidy(np.corrcoef(np.random.default_rng(0).normal(size=(7, 3))))  # singular
    stack[:, np.isnan(blanked(np.ones((7, 7)), 0.6)) & ~np.eye(7, dtype=bool)] = NAN
    full, known = cg.complete(stack), ~np.isnan(stack)
    assert full == pytest.approx(np.array([cg.complete(each) for each in stack]), abs=1e-6)
    assert (full[known] == stack[known]).all() and cg.check(full).valid


def test_each_matrix_of_a_stack_may_have_blanks_of_its_own(monkeypatch):
    monkeypatch.setattr(completion, "completed", None)  # which takes them one by one
    stack = cg.Moments(9, 0.3, 0.2).sample(20, rng=0)
    partials = np.array([blanked(each, 0.1 + seed / 20, seed) for seed, each in enumerate(stack)])
    full, blank = cg.complete(partials), np.isnan(partials) & ~np.eye(9, dtype=bool)
    assert (full[~blank] == stack[~blank]).all() and cg.check(full).valid
    assert np.abs(np.linalg.inv(full)[blank]).max() < 1e-7


@pytest.mark.parametrize("function", [cg.complete, cg.ranges])
@pytest.mark.parametrize(
    ("wrong", "message"),
    [(0.9 * np.sign(CYCLE), "contradict"), (-0.9, "contradict"), (2 * CYCLE, "must lie in")],
)
def test_a_refusal_in_a_stack_names_its_matrix(function, wrong, message):
    frames = {"May": pd.DataFrame(CYCLE), "June": pd.DataFrame(np.where(np.eye(4), 1, wrong))}
    with pytest.raises(cg.InputError, match=f"^matrix June: .*{message}"):
        function(pd.concat(frames))
