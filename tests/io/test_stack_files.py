"""Stacks keep their labels and dates through every format, and through the commands."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.io import loadmat, savemat

import corrgan as cg
from corrgan.matrix.stacked import to_frame

pytestmark = pytest.mark.filterwarnings("ignore:passed over")

STACK = cg.Factor(9, 2, 0.5, 0.2).sample(9, rng=0)
EDGES = STACK[:, *np.tril_indices(9, -1)]
SAVERS = {".csv": "to_csv", ".xlsx": "to_excel", ".parquet": "to_parquet"}


@pytest.fixture
def rolling(returns):
    return returns[:30].rolling(28).corr()


def assert_same(found, frame):
    assert_frame_equal(found, frame, check_names=False, check_index_type=False, atol=1e-7)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".npz", ".mat", ".parquet"])
def test_a_rolling_correlation_round_trips_with_its_dates(suffix, rolling, tmp_path):
    with pytest.warns(cg.Notice, match="27 of 30 matrices"):
        cg.write_matrices(tmp_path / f"a{suffix}", rolling.iloc[:, ::-1])
    cg.write_matrices(tmp_path / f"b{suffix}", cg.read_matrices(tmp_path / f"a{suffix}"))
    found = cg.read_matrices(tmp_path / f"b{suffix}", as_frame=True)
    assert_array_equal(found.sort_index().sort_index(axis=1), rolling.dropna())
    assert_same(found.sort_index().sort_index(axis=1), rolling.dropna())


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".npz", ".mat", ".parquet"])
@pytest.mark.parametrize("subjects", [["ann", "bo"], [*map(str, range(9))]])
def test_named_matrices_of_unnamed_variables_round_trip(suffix, subjects, tmp_path):
    cg.write_matrices(tmp_path / f"a{suffix}", STACK[: len(subjects)], subjects=subjects)
    found = cg.read_matrices(tmp_path / f"a{suffix}")
    assert_array_equal(found.matrices, STACK[: len(subjects)])
    assert found.subjects == subjects


def test_draws_need_no_names_but_dates_are_not_lost_unannounced(rolling, tmp_path, silently):
    with silently():
        cg.write_matrices(tmp_path / "a.npy", cg.LKJ(3).sample(2, rng=0, as_frame=True))
    with pytest.warns(cg.Notice, match="no room .* 2019-02-11"):
        cg.write_matrices(tmp_path / "a.npy", rolling.dropna())


def test_pandas_and_matlab_find_what_they_expect(rolling, tmp_path):
    for name in ("a.parquet", "a.mat"):
        cg.write_matrices(tmp_path / name, rolling)
    assert_same(
        pd.read_parquet(tmp_path / "a.parquet").loc["2019-02-13"], rolling.loc["2019-02-13"]
    )
    assert_array_equal(loadmat(tmp_path / "a.mat")["matrices"][:, :, -1], rolling[-4:])


@pytest.mark.parametrize("suffix", SAVERS)
def test_the_commands_take_a_stack_as_pandas_saves_it(suffix, rolling, command, tmp_path):
    getattr(rolling, SAVERS[suffix])(tmp_path / f"a{suffix}")
    with pytest.warns(cg.Notice, match="27 of 30 matrices that are all NaN: 2019-01-03"):
        assert_same(cg.read_matrices(tmp_path / f"a{suffix}", as_frame=True), rolling.dropna())
    for name, *options in (["repair"], ["complete"], ["steer", "--mean", 0.3]):
        assert not command(
            name, tmp_path / f"a{suffix}", *options, "--out", tmp_path / "b.npz"
        ).code
    assert_same(
        cg.read_matrices(tmp_path / "b.npz", as_frame=True), cg.steer(rolling, mean=0.3).dropna()
    )


@pytest.mark.parametrize("suffix", SAVERS)
def test_keys_may_be_numbers_or_have_two_levels(suffix, returns, tmp_path):
    path, halves = tmp_path / f"a{suffix}", np.arange(len(returns)) % 2
    getattr(cg.LKJ(3).sample(2, rng=0, as_frame=True), SAVERS[suffix])(path)
    assert_allclose(cg.read_matrices(path).matrices, cg.LKJ(3).sample(2, rng=0))
    assert cg.read_matrices(path).labels is None
    getattr(returns.groupby([returns.index.year, halves]).corr(), SAVERS[suffix])(path)
    assert cg.read_matrices(path).subjects == ["2019/0", "2019/1", "2020/0", "2020/1"]


@pytest.mark.parametrize("count", [4, 9])
def test_subjects_last_in_numpy_and_matlab_files(count, tmp_path):
    last = np.moveaxis(STACK[:count], 0, 2)
    np.save(tmp_path / "a.npy", last)
    np.savez(tmp_path / "a.npz", fc=last)
    for name in ("a.npy", "a.npz"):
        with pytest.warns(cg.Notice, match="subjects-last"):
            assert_array_equal(cg.read_matrices(tmp_path / name).matrices, STACK[:count])
    for array in (last, STACK[:count], np.fromiter(STACK[:count], object)):
        savemat(tmp_path / "a.mat", {"fc": array})
        assert_array_equal(cg.read_matrices(tmp_path / "a.mat").matrices, STACK[:count])
    with pytest.raises(cg.InputError, match="matrix already"):
        cg.read_recordings(tmp_path / "a.npy", kind="signals")


@pytest.mark.filterwarnings("ignore:.*read each row as lower-edges")
def test_edges_in_any_format(tmp_path):
    np.save(tmp_path / "a.npy", EDGES)
    savemat(tmp_path / "a.mat", {"edges": EDGES})
    np.savetxt(tmp_path / "a.txt", EDGES)
    named = pd.DataFrame(EDGES, list("abcdefghi")).rename(columns=str)
    for suffix, saver in SAVERS.items():
        getattr(named, saver)(tmp_path / f"b{suffix}")
    for path in tmp_path.iterdir():
        for layout in (None, "lower-edges"):
            found = cg.read_matrices(path, layout=layout)
            assert_allclose(found.matrices, STACK, atol=1e-15)
            assert found.subjects == (list(named.index) if path.stem == "b" else None)


def test_edges_that_show_no_order_stop_with_the_option(command, tmp_path):
    np.savetxt(tmp_path / "a.csv", np.arctanh(EDGES / 9), delimiter=",")
    result = command("repair", tmp_path / "a.csv")
    assert (result.code, "--layout" in result.err) == (2, True)
    options = "--layout", "lower-edges", "--from", "fisher-z", "--out", tmp_path / "b.npy"
    assert not command("repair", tmp_path / "a.csv", *options).code
    assert_allclose(np.load(tmp_path / "b.npy")[:, *np.tril_indices(9, -1)], EDGES / 9)


@pytest.mark.filterwarnings("ignore:.*read each row as lower-edges")
def test_remarks_and_empty_cells_around_a_stack(rolling, saved):
    edges = pd.DataFrame(EDGES, list("abcdefghi")).add_prefix("edge")
    for table, expected in ((rolling, rolling.dropna().to_numpy()), (edges, STACK)):
        lines = table.assign(remarks="seen").to_csv().splitlines()
        lines.insert(4, "," * lines[0].count(","))
        with pytest.warns(cg.Notice, match="left out .*: remarks"):
            found = cg.read_matrices(saved(",\n".join(lines) + ",\n"))
        assert_allclose(found.matrices.ravel(), expected.ravel())


@pytest.mark.parametrize("suffix", [".mat", ".parquet"])
def test_simulated_series_come_back(suffix, returns, command, tmp_path):
    cg.write_matrices(tmp_path / "a.csv", returns.corr())
    command(
        "simulate",
        tmp_path / "a.csv",
        "--length",
        50,
        "--seed",
        0,
        "--out",
        tmp_path / f"b{suffix}",
    )
    found = cg.read_series(tmp_path / f"b{suffix}", kind="signals")
    assert_same(found, cg.simulate(returns.corr(), 50, rng=0))


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
@settings(max_examples=40)
@given(st.data())
def test_a_saved_stack_comes_back_whatever_its_names_and_gaps(tmp_path_factory, data):
    words = st.sampled_from(["a", "b", "0", "1", "c d", "2020-01-02", "0.5"])
    names = data.draw(st.lists(words, min_size=2, max_size=3, unique=True))
    keys = data.draw(st.lists(words, min_size=2, max_size=3, unique=True))
    stack = cg.LKJ(len(names)).sample(len(keys), rng=0)
    stack[-1, 0, data.draw(st.integers(1, 3)) :] = np.nan
    stack[: (blank := data.draw(st.integers(0, len(keys) - 1)))] = np.nan
    path = tmp_path_factory.getbasetemp() / "stack.csv"
    to_frame(stack, names, pd.Index(keys, name="key")).to_csv(path)
    found = cg.read_matrices(path, triangle="both", partial=True)
    assert_array_equal(np.fmax(found.matrices, found.matrices.mT), np.fmax(stack, stack.mT)[blank:])
    assert found.subjects == keys[blank:]
