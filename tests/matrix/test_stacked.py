"""pandas' stacks of matrices go in as they are, and come back with their dates and labels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import corrgan as cg
from corrgan.matrix.inputs import as_stack, holds_matrices

pytestmark = pytest.mark.filterwarnings("ignore:passed over")

FUNCTIONS = {
    "nearest": lambda matrices: cg.nearest(matrices, min_eigenvalue=0.5),
    "steer": lambda matrices: cg.steer(matrices, entries={("DDD", "AAA"): 0.1}),
    "complete": cg.complete,
    "ranges": lambda matrices: cg.ranges(matrices)[0],
    "to_partial": cg.to_partial,
    "from_partial": cg.from_partial,
    "to_correlation": lambda matrices: cg.to_correlation(matrices, "fisher-z"),
}
STACKS = {
    "rolling": lambda table: table.rolling(27).corr(),
    "ewm": lambda table: table.ewm(span=20, min_periods=27).corr(),
    "groupby": lambda table: table.groupby(table.index.month).corr(),
    "both": lambda table: table.groupby(np.arange(30) // 15).rolling(14).corr(),
    "rows sorted apart": lambda table: table.iloc[:, ::-1].rolling(27).corr().sort_index(),
    "variables outside": lambda table: table.rolling(27).corr().swaplevel().sort_index(),
    "keys twice": lambda table: pd.concat([table[n:].rolling(27).corr()[-8:] for n in (0, 1)]),
    "no keys": lambda table: pd.concat([table.corr(), table[9:].corr().iloc[::-1]]),
}


@pytest.fixture
def table(returns):
    return returns[:30]


@pytest.fixture
def rolling(table):
    return table.rolling(27).corr()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_date_gets_the_result_of_its_own_matrix(name, rolling, table):
    with pytest.warns(cg.Notice, match="26 of 30 matrices that are all NaN: 2019-01-03, "):
        result = FUNCTIONS[name](rolling)
    assert result.index.equals(rolling.index)
    assert result.loc[: table.index[25]].isna().all(axis=None)
    for day in table.index[26:]:
        assert_frame_equal(result.loc[day], FUNCTIONS[name](rolling.loc[day]), atol=1e-7)


@pytest.mark.parametrize("name", STACKS)
def test_every_stack_that_pandas_makes_is_read_by_its_labels(name, table):
    frame = STACKS[name](table)
    assert holds_matrices(frame)
    assert cg.check(frame).valid
    assert_frame_equal(cg.nearest(frame), frame, atol=1e-7)
    steered = FUNCTIONS["steer"](frame).dropna()
    rows = ["AAA" in np.atleast_1d(key) for key in steered.index.map(str).str.split("'")]
    assert_allclose(steered.loc[rows, "DDD"], np.full(len(steered) // 4, 0.1))


def test_columns_of_two_levels_are_variables(table):
    table.columns = pd.MultiIndex.from_product([["tech", "oil"], ["a", "b"]])
    frame = table.rolling(27).corr()
    assert_frame_equal(cg.nearest(frame), frame, atol=1e-7)
    assert_frame_equal(cg.nearest(table.corr()), table.corr(), atol=1e-7)


def test_faults_are_named_by_their_date(rolling, table):
    day = table.index[28]
    rolling.loc[(day, "AAA"), "BBB"] = 2
    found = cg.check(rolling)
    assert (found.invalid, found.count) == ([day], 4)
    assert found.causes[0].startswith(f"matrix {day:%Y-%m-%d}: ")
    with pytest.raises(cg.InputError, match=f"matrix {day:%Y-%m-%d} is not"):
        cg.steer(rolling, mean=0.2)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda frame: frame[:-1], "has no row for DDD"),
        (lambda frame: frame[["AAA", "BBB"]], r"different variables \(CCC, DDD\)"),
        (lambda frame: frame[:8], "every matrix is all NaN"),
        (lambda frame: [frame, frame], "pandas.concat"),
    ],
)
def test_what_cannot_be_aligned_is_refused(spoil, words, rolling):
    with pytest.raises(cg.InputError, match=words):
        cg.check(spoil(rolling))


def test_a_list_is_aligned_by_whichever_matrices_have_labels(table):
    matrix = table.corr()
    stack, labels = as_stack([matrix.to_numpy(), matrix, matrix.iloc[::-1, ::-1]])
    assert labels == list(matrix)
    assert_array_equal(stack, [matrix] * 3)


def test_generators_and_series_keep_a_stack_s_labels(rolling, table):
    assert list(cg.simulate(rolling, 40, rng=0)) == list(table)
    last = rolling[-4:].iloc[::-1]
    for generator in (
        cg.fit_generator("noisy-template", rolling),
        cg.NoisyTemplate(last, 0.1),
        cg.Strengths(last, 50),
        cg.Bounded(last - 0.1 * (last < 0.99), 0.99),
    ):
        draws = generator.sample(2, rng=0, as_frame=True)
        assert draws.index.tolist() == [(draw, name) for draw in (0, 1) for name in table]
        assert_array_equal(as_stack(draws)[0], generator.sample(2, rng=0))


def test_a_result_for_each_matrix_has_its_date(rolling, table):
    for function in (cg.to_log_vector, cg.LKJ(4, 2).log_density):
        results = function(rolling)
        assert list(results.index) == list(table.index[26:])
        assert_allclose(results.iloc[-1], function(table[3:].corr()))


def test_log_vectors_come_back_with_their_dates_and_labels(rolling):
    vectors = cg.to_log_vector(rolling)
    assert_frame_equal(cg.from_log_vector(vectors), rolling.dropna(), check_names=False)
    with pytest.raises(cg.InputError, match="in the order"):
        cg.from_log_vector(vectors.iloc[:, ::-1])


def test_subjects_keep_their_names_from_series_to_matrices(table):
    scans = [table.assign(task=[0, 1] * 15), table[::-1].iloc[:, ::-1].assign(task=[1, 0] * 15)]
    scans[0].attrs["subject"], scans[1].attrs["subject"] = "ann", "bo"
    frame = cg.correlation(scans, conditions="task", as_frame=True)
    expected = cg.correlation(scans[0], conditions="task")
    assert_frame_equal(frame.loc["bo"], expected, check_names=False)


@pytest.mark.parametrize("function", [cg.correlation, cg.linear_table])
def test_a_stack_is_not_taken_for_series(function, rolling):
    with pytest.raises(cg.InputError, match="matrices already"):
        function(rolling)
    panel = pd.concat(dict(enumerate([pd.DataFrame(np.random.default_rng(0).random((9, 2)))] * 2)))
    assert function(panel).shape == (2, 2)


def test_series_of_several_subjects_are_no_stack(table):
    assert not holds_matrices(pd.concat({"one": table, "two": table}))
