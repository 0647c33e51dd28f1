"""Tiny and degenerate problems give a valid result or a refusal, in Python and in the commands."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import corrgan as cg
from corrgan.io import read_matrices
from corrgan.matrix.entries import entry_moments

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::corrgan.Notice")

VALUES = st.sampled_from([-1.0, -0.5, 0.0, 0.3, 0.5, 0.9, 1.0]) | st.floats(-1, 1)
DIMS = st.integers(1, 5)


@st.composite
def partials(draw, dim):
    upper = draw(arrays(float, (dim, dim), elements=VALUES, fill=st.just(np.nan)))
    return np.where(np.tri(dim, dtype=bool), np.nan, upper)


@st.composite
def problems(draw):
    dim = draw(DIMS)
    matrix = cg.RandomVectors(dim, draw(st.sampled_from([1, 2, 20])), 1).sample(rng=0)
    groups = draw(st.lists(st.integers(0, 1), min_size=dim, max_size=dim))
    kinds = {
        "mean": VALUES,
        "entries": partials(dim),
        "blocks": st.dictionaries(st.tuples(*[st.sampled_from(groups)] * 2), VALUES, max_size=2),
        "strengths": VALUES.map(lambda share: share * (matrix.sum(axis=1) - 1)),
    }
    targets = draw(st.fixed_dictionaries({}, optional=kinds))
    return matrix, targets | ({"groups": groups} if "blocks" in targets else {})


@settings(max_examples=80)
@given(DIMS.flatmap(partials))
def test_a_completion_keeps_its_entries_and_lies_within_the_ranges(partial):
    known = ~np.isnan(partial)
    try:
        full = cg.complete(partial)
        assert cg.check(full).valid
        np.testing.assert_array_equal(full[known], partial[known])
        low, high = cg.ranges(partial)
    except cg.InputError:
        return
    assert (low - 1e-4 <= full).all() and (full <= high + 1e-4).all()


@settings(max_examples=150)
@given(problems(), st.booleans())
def test_any_mix_of_targets_is_met_or_refused(problem, drawn):
    matrix, targets = problem
    try:
        if drawn:
            result = cg.LKJ(len(matrix)).given(**targets, candidates=2).sample(rng=0)
        else:
            result = cg.steer(matrix, **targets)
    except cg.InputError:
        return
    assert cg.check(result).valid
    if "mean" in targets:
        assert entry_moments(result)[0] == pytest.approx(targets["mean"], abs=1e-9)
    if "strengths" in targets:
        assert result.sum(axis=1) - 1 == pytest.approx(targets["strengths"], abs=1e-9)
    if "entries" in targets:
        assert not (np.abs(result - targets["entries"]) > 0).any()
    for pair, mean in targets.get("blocks", {}).items():
        block = np.outer(*(np.equal(targets["groups"], group) for group in pair))
        np.fill_diagonal(block, False)
        assert result[block].mean() == pytest.approx(mean, abs=1e-9)


@pytest.mark.parametrize(
    "pairs", [3, "ab", ["ab"], [0, 1], [(0,)], [(0, 1, 2)], [(0, 9)], [(np.nan, 1)], [([0], 1)]]
)
def test_odd_pairs_are_refused(pairs):
    with pytest.raises(cg.InputError):
        cg.ranges([[1, np.nan], [np.nan, 1]], pairs=pairs)


FILES = {
    "valid.npy": cg.toeplitz_template([3], 0.5),
    "one.npy": np.eye(1),
    "blank.npy": np.full((3, 3), np.nan),
    "wide.npy": np.ones((2, 3)),
    "empty.npy": np.zeros(0),
    "sums.npy": np.array([0.5, 0.6, 0.7]),
}
NUMBERS = ["nan", "inf", "-1", "0", "1", "1e400", "99999999999999999999"]
COMMANDS = [
    "sample bounded --fixed valid.npy --low -0.5 --high 0.9 --eta 2",
    "sample blocks --sizes 2 3 --mean 0.4 0.2 --std 0",
    "sample strengths --like valid.npy --window 9",
    "sample distribution --dim 3 --values sums.npy --tolerance 0.1",
    "sample lkj --dim 3 --entry 1 2 0.5 --given-mean 0.2",
    "steer valid.npy --strengths sums.npy",
    "steer valid.npy --entries blank.npy --mean 0.2 --std 0.1",
    "complete blank.npy --ranges ends.npz",
    "repair valid.npy --weights blank.npy --low 0.3 --min-eigenvalue 0.1",
]


@pytest.mark.parametrize("line", COMMANDS)
def test_an_odd_word_in_a_command_gives_a_valid_file_or_a_message(
    line, command, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name, array in FILES.items():
        np.save(name, array)

    def run(words):
        code = command(*words, "--out", "out.npy").code
        assert code == 2 or cg.check(read_matrices("out.npy")).valid
        return code

    words = line.split()
    assert run(words) == 0
    for place, word in enumerate(words):
        for odd in FILES if word in FILES else NUMBERS * word[-1].isdigit():
            run([*words[:place], odd, *words[place + 1 :]])
