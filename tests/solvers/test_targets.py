"""Every kind of target, taken from a valid matrix so that it can be met."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

import corrgan as cg
from corrgan.matrix.entries import entry_moments, off_diagonal, seal
from corrgan.solvers import divergence, equation
from corrgan.solvers.targets import Targets

FAMILIES = {
    "lkj": cg.LKJ,
    "vine": lambda dim: cg.BetaVine(dim, 2, 2),
    "factor": lambda dim: cg.Factor(dim, 5, 0.5),
    "two factors": lambda dim: cg.RandomVectors(dim, 2, 1),
    "two camps": lambda dim: cg.RandomVectors(dim, 1, 0.5),
}
DIMS = sorted(set(np.geomspace(3, 200, 40).round().astype(int).tolist()))
FEW = settings(max_examples=10, phases=[Phase.explicit, Phase.generate])  # seeds do not shrink
NAMES = list("abcd")
FRAME = pd.DataFrame(cg.toeplitz_template([4], 0.5), NAMES, NAMES)


def cases(most):
    dims = st.sampled_from([dim for dim in DIMS if dim <= most])
    return st.tuples(st.sampled_from(list(FAMILIES)), dims, st.integers(0, 999))


def any_case(test):
    """Sizes at random on a logarithmic scale, and the two ends of the range."""
    test = example(("vine", 3, 0))(example(("lkj", 200, 0))(given(cases(200))(test)))
    return FEW(test)


class Case:
    def __init__(self, family, dim, seed):
        self.rng = np.random.default_rng(seed)
        self.matrix = seal(0.97 * FAMILIES[family](dim).sample(rng=self.rng))
        self.groups = np.sort(self.rng.integers(4, size=dim))
        self.groups = np.unique(self.groups, return_inverse=True)[1]
        known = np.triu(self.rng.random((dim, dim)) < self.rng.uniform(0, 0.5), 1)
        self.known = known | known.T
        self.partial = np.where(self.known, self.matrix, np.nan)

    def by_block(self, statistic, matrix):
        count, upper = self.groups.max() + 1, ~np.tri(len(matrix), dtype=bool)
        table = np.full((count, count), np.nan)
        for first, second in zip(*np.triu_indices(count), strict=True):
            entries = matrix[upper & np.outer(self.groups == first, self.groups == second)]
            if len(entries):
                table[first, second] = table[second, first] = statistic(entries)
        return table


def assert_close(reached, wanted):
    np.testing.assert_allclose(reached, wanted, rtol=0, atol=1e-9)


def assert_definite(matrix):
    assert (matrix == matrix.T).all() and (matrix.diagonal() == 1).all()
    assert np.linalg.eigvalsh(matrix)[0] > 1e-10


@any_case
def test_complete_keeps_any_entries(case):
    case = Case(*case)
    full = cg.complete(case.partial)
    assert_definite(full)
    assert (full[case.known] == case.matrix[case.known]).all()
    assert np.linalg.slogdet(full)[1] >= np.linalg.slogdet(case.matrix)[1] - 1e-9


@any_case
def test_steer_meets_any_targets(case):
    case = Case(*case)
    dim, (mean, std) = len(case.matrix), entry_moments(case.matrix)
    blocks = pd.DataFrame(case.by_block(np.mean, case.matrix))
    kinds = {
        "entries": ({"entries": case.partial}, lambda matrix: matrix[case.known]),
        "blocks": ({"groups": case.groups, "blocks": blocks}, lambda m: case.by_block(np.mean, m)),
        "strengths": ({"strengths": case.matrix.sum(axis=1) - 1}, lambda matrix: matrix.sum(1)),
        "mean": ({"mean": mean}, np.sum),
        "std": ({"std": std}, lambda matrix: entry_moments(matrix)[1]),
    }
    chosen = [kinds[name] for name in kinds if dim == 200 or case.rng.random() < 0.5]
    chosen.append(kinds[case.rng.choice(["entries", "blocks", "strengths"])])
    start = cg.RandomVectors(dim, case.rng.choice([dim // 2 + 1, 3 * dim])).sample(rng=case.rng)
    steered = cg.steer(start, **{key: value for asked, _ in chosen for key, value in asked.items()})
    assert_definite(steered)
    for _, measure in chosen:
        assert_close(measure(steered), measure(case.matrix))


@example(("two camps", 80, 0))
@any_case
def test_blocks_meets_any_means_and_stds(case):
    case = Case(*case)
    means, stds = (case.by_block(statistic, case.matrix) for statistic in (np.mean, np.std))
    for drawn in cg.Blocks(np.bincount(case.groups), means, stds).sample(2, rng=0):
        assert_definite(drawn)
        assert_close(case.by_block(np.mean, drawn), means)
        assert_close(case.by_block(np.std, drawn), stds)


@any_case
def test_both_nulls_keep_any_strengths(case):
    matrix = Case(*case).matrix
    entries, strengths = np.sort(off_diagonal(matrix)), matrix.sum(axis=1) - 1
    surrogate = cg.Distribution(len(matrix), entries, strengths=strengths).sample(rng=0)
    assert np.abs(np.sort(off_diagonal(surrogate)) - entries).mean() <= 0.01
    for null in (surrogate, cg.Strengths(matrix, 100).centre):
        assert_definite(null)
        assert_close(null.sum(axis=1) - 1, strengths)


@FEW
@given(cases(50))
def test_bounds_about_any_matrix_are_kept(case):
    case = Case(*case)
    widths = np.where(case.known, 0.0, 0.1)
    low, high = (case.matrix - widths).clip(min=-1), (case.matrix + widths).clip(max=1)
    repaired = cg.nearest(np.ones_like(low), bounds=(low, high))
    for matrix in (repaired, cg.Bounded(low, high).sample(rng=0)):
        assert_definite(matrix)
        assert (matrix == matrix.clip(low, high)).all()


def test_a_stress_of_one_entry():
    stressed = cg.steer([[1, 0.5, 0.4], [0.5, 1, 0.3], [0.4, 0.3, 1]], entries={(0, 1): 0.9})
    assert off_diagonal(stressed) == pytest.approx([0.9, 0.440318, 0.420892], abs=6e-7)


def test_a_stress_changes_the_inverse_only_where_it_is_applied():
    before = cg.Moments(12, 0.3, 0.1).sample(3, rng=0)
    after = cg.steer(before, groups=list("aaaabbbbbbbb"), blocks={("a", "a"): 0.8})
    change = np.linalg.inv(after) - np.linalg.inv(before)
    assert np.abs(off_diagonal(change)[:, -28:]).max() < 1e-7
    assert np.abs(change[:, :4, 4:]).max() < 1e-7
    assert np.ptp(off_diagonal(change[:, :4, :4]), axis=1).max() < 1e-7


@pytest.mark.parametrize("level", [0.1, 0.85])
@pytest.mark.parametrize("singular", [False, True])
def test_both_methods_agree_on_a_far_stress_of_a_market(level, singular, monkeypatch):
    market = cg.Factor(100, 5, 0.9).sample(rng=1)
    before = np.corrcoef(cg.simulate(market, 40, rng=0).T) if singular else market
    stress = {"groups": np.arange(100) < 25, "blocks": {(True, True): level}}
    with monkeypatch.context() as patch:
        patch.setattr(divergence, "primal_dual", None)  # which is three times slower
        quick = cg.steer(before, **stress)
    monkeypatch.setattr(divergence, "is_small", lambda _: False)
    np.testing.assert_allclose(quick, cg.steer(before, **stress), rtol=0, atol=1e-8)


@pytest.mark.parametrize("mean", [None, 0.5])
def test_a_block_that_is_set_whole_changes_the_inverse_nowhere_else(mean, monkeypatch):
    monkeypatch.setattr(equation, "conjugate_gradients", None)
    before, entries = cg.Moments(40, 0.3, 0.1).sample(2, rng=0), np.full((40, 40), np.nan)
    entries[20:, 20:] = cg.toeplitz_template([20], 0.9)
    after = cg.steer(before, entries=entries, mean=mean)
    assert (after[:, 20:, 20:] == entries[20:, 20:]).all()
    change = (np.linalg.inv(after) - np.linalg.inv(before))[:, np.triu(np.isnan(entries), 1)]
    assert (np.ptp(change, axis=1) if mean else np.abs(change)).max() < 1e-6


def test_a_sector_of_strong_factors_is_set_without_the_slow_method(monkeypatch):
    monkeypatch.setattr(divergence, "primal_dual", None)
    entries = np.pad(cg.block_template([50], 0.6), (0, 150), constant_values=np.nan)
    assert_definite(cg.steer(cg.Factor(200, 5, 0.5).sample(rng=0), entries=entries))


@pytest.mark.parametrize("dim", [3, 4, 7, 30])
def test_the_formula_for_strengths_has_the_largest_determinant(dim):
    for matrix in cg.LKJ(dim).sample(8, rng=0):
        searched = divergence.largest_determinant(Targets(dim, strengths=matrix.sum(axis=1) - 1))
        np.testing.assert_allclose(cg.Strengths(matrix, 9).centre, searched, rtol=0, atol=1e-8)


@pytest.mark.parametrize("matrix", [np.ones((4, 4)), [[1, 1, 0.2], [1, 1, 0.2], [0.2, 0.2, 1]]])
def test_strengths_that_only_singular_matrices_have_are_refused_as_such(matrix):
    with pytest.raises(cg.InfeasibleError, match="no positive definite matrix has these strengths"):
        cg.Strengths(matrix, 9)


@pytest.mark.parametrize(("count", "place"), [(3, 1), (700, 698)])
def test_steering_a_stack_names_the_matrix_that_cannot_follow(count, place):
    stack = cg.Moments(10, 0.2, 0.1).sample(count, rng=0)
    stack[place] = cg.block_template([10], 0.99)
    with pytest.raises(cg.InfeasibleError, match=f"^matrix {place + 1} of {count}: .*mean 0.99"):
        cg.steer(stack, std=0.2)
    with pytest.raises(cg.InfeasibleError, match=r"^the targets contradict"):
        cg.steer(stack[:3], groups=[1] * 10, blocks={(1, 1): -0.5})


def test_targets_are_matched_by_label_in_any_form():
    expected = cg.steer(FRAME, entries={(0, 3): 0.4}, groups=[1, 1, 2, 2], blocks={(1, 1): 0.7})
    shuffled = pd.DataFrame(np.nan, list("dbca"), list("dbca"))
    shuffled.loc["d", "a"] = 0.4
    sectors = {"d": "y", "c": "y", "b": "x", "a": "x", "elsewhere": "z"}
    for entries in ({("d", "a"): 0.4}, shuffled, pd.DataFrame({"a": {"d": 0.4}})):
        for groups in (sectors, pd.Series(sectors)):
            found = cg.steer(FRAME, entries=entries, groups=groups, blocks={("x", "x"): 0.7})
            pd.testing.assert_frame_equal(found, expected)
    strengths = pd.Series({"d": 0.5, "c": 0.6, "b": 0.7, "a": 0.8})
    assert_close(cg.steer(FRAME, strengths=strengths).sum() - 1, [0.8, 0.7, 0.6, 0.5])


def test_a_variable_that_the_groups_miss_is_named():
    with pytest.warns(cg.Notice, match="in no group.*: c, d"):
        cg.steer(FRAME, groups={"a": 1, "b": 1, "e": 1}, blocks={(1, 1): 0.7})


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ({"entries": {("a", "z"): 0.1}}, "no variable is named z"),
        ({"entries": {("a", "b"): 0.1, ("b", "a"): 0.2}}, "both 0.1 and 0.2"),
        ({"entries": {("a", "b"): 1}}, "impossible in a positive definite"),
        ({"entries": {("a", "b"): "high"}}, "must be a finite number"),
        ({"entries": {"ab": 0.1}}, "not a pair"),
        ({"entries": {(0, 1): 0.9, (0, 3): 0.9, (1, 3): 0.2}}, "variables a, b, d contradict"),
        ({"entries": np.eye(3)}, "4 × 4"),
        ({"groups": list("xxyy")}, "go together"),
        ({"groups": ["Oil", "oil", "Gas", "Gas"], "blocks": {}}, "are 'Oil' and 'oil' the same"),
        ({"groups": {"a": 1, "b": 1, "C.": 1}, "blocks": {}}, "are 'c' and 'C.' the same"),
        ({"groups": set("wxyz"), "blocks": {}}, "a set has no order"),
        ({"groups": FRAME[["a"]], "blocks": {}}, "one column of a DataFrame"),
        ({"groups": list("xxy"), "blocks": {}}, "each of 4 variables"),
        ({"groups": list("xxyy"), "blocks": {("x", "z"): 0.1}}, "no group is named 'z'"),
        ({"groups": list("xxxy"), "blocks": {("y", "y"): 0.1}}, "one variable"),
        ({"groups": list("xxxy"), "blocks": {("x", "x"): -0.6}}, "contradict.* a, b, c;"),
        ({"strengths": [1, 1, 1, 1], "mean": 0.5}, "do not add up.*the mean 0.333"),
        ({"strengths": {"a": 1}}, "lacks b, c, d"),
        ({"strengths": [4, 4, 4, 4]}, "subtract 1"),
        ({"entries": {(0, 1): 0.9}, "mean": 0, "std": 0.1}, "alone spread the entries by 0.40"),
    ],
)
def test_refusals(targets, message):
    with pytest.raises(cg.InputError, match=message):
        cg.steer(FRAME, **targets)


def test_a_number_that_is_both_a_label_and_a_position_is_refused():
    numbered = pd.DataFrame(np.eye(3), [1, 2, 3], [1, 2, 3])
    with pytest.raises(cg.InputError, match="position or a label"):
        cg.steer(numbered, entries={(1, 2): 0.5})
    assert cg.steer(numbered, entries={("1", "2"): 0.5}).loc[1, 2] == 0.5


def test_numbers_that_allow_only_one_reading_are_taken_that_way():
    numbered = pd.DataFrame(np.eye(3), range(1, 4), range(1, 4))
    with pytest.raises(cg.InputError, match="position or a label"):
        cg.steer(numbered, entries={(1, 2): 0.5})
    assert cg.steer(numbered, entries={(0, 1): 0.5}).loc[1, 2] == 0.5
    assert cg.steer(numbered, entries={(1, 3): 0.5}).loc[1, 3] == 0.5


def test_groups_that_are_numbered_from_zero_are_never_shifted():
    def stressed(labels, groups):
        frame = pd.DataFrame(np.eye(4), labels, labels)
        return cg.steer(frame, groups=groups, blocks={("x", "x"): 0.5})

    assert stressed([1, 2, 3, 4], dict(enumerate("xxyy"))).loc[1, 2] == pytest.approx(0.5)
    assert stressed([3, 2, 1, 0], pd.Series(list("xxyy"))).loc[0, 1] == pytest.approx(0.5)
    with pytest.raises(cg.InputError, match="numbers the variables from 0"):
        stressed([1, 2, 3, 4], dict(zip("0123", "xxyy", strict=True)))


def test_a_table_of_positions_is_matched_in_any_order():
    table = pd.DataFrame(np.nan, range(4), range(4))
    table.loc[2, 3] = 0.9
    for entries in (table.iloc[::-1, ::-1], table.iloc[::-1], table.iloc[2:, 2:]):
        assert cg.steer(np.eye(4), entries=entries)[2, 3] == 0.9


def test_labelled_targets_must_agree_in_order_on_an_unlabelled_matrix():
    groups = pd.Series(list("xxyy"), NAMES[::-1])
    with pytest.raises(cg.InputError, match="different orders"):
        cg.steer(np.eye(4), entries=FRAME * np.nan, groups=groups, blocks={("x", "x"): 0.5})


def test_the_tables_of_blocks_are_matched_by_label():
    mean = pd.DataFrame([[0.5, 0.1], [0.1, 0.2]], ["x", "y"], ["x", "y"])
    blocks = cg.Blocks(pd.Series({"y": 3, "x": 5}), mean, mean.iloc[::-1, ::-1] / 10)
    assert_close([blocks.mean[0, 0], blocks.std[0, 0]], [0.2, 0.02])
    assert_close(cg.Blocks([5, 3], mean, mean.iloc[::-1, ::-1] / 10).std[0, 0], 0.05)


def test_blanks_of_nullable_columns_are_blanks():
    partial = FRAME.mask(FRAME < 0.2)
    pd.testing.assert_frame_equal(cg.complete(partial.astype("Float64")), cg.complete(partial))
    groups = pd.Series(["x", "x", None, "y"], NAMES, dtype="string")
    with pytest.warns(cg.Notice, match="in no group.*: c"):
        cg.steer(FRAME, groups=groups, blocks={("x", "x"): 0.7})


@pytest.mark.parametrize("size", [1, 3])
def test_a_stack_that_was_drawn_as_a_frame_is_a_stack(size, tmp_path):
    frame = cg.NoisyTemplate(FRAME, 0.1).sample(size, rng=0, as_frame=True)
    steered = cg.steer(frame, entries={("d", "a"): 0.3})
    assert steered.index.equals(frame.index)
    assert steered.xs("a", level="variable")["d"].tolist() == [0.3] * size
    assert cg.to_log_vector(frame).shape == (size, 6)
    assert cg.LKJ(4).log_density(frame).shape == (size,)
    cg.write_matrices(tmp_path / "stack.npz", frame)
    assert cg.read_matrices(tmp_path / "stack.npz").matrices.shape == (size, 4, 4)
