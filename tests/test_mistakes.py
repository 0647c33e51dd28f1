"""Arguments in forms that NumPy or Python would misread in silence."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import corrgan as cg

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.Notice")

MATRIX = np.array([[1, 0.6, 0.1], [0.6, 1, 0.7], [0.1, 0.7, 1]])


def test_masks_hold_in_a_list_of_matrices():
    masked = np.ma.masked_equal(MATRIX, 0.1)
    assert not cg.check([masked, masked]).valid
    assert_allclose(cg.complete([masked, masked])[:, 0, 2], 0.6 * 0.7)


@pytest.mark.parametrize("option", ["volatilities", "autocorrelation"])
@pytest.mark.parametrize(
    "values", [np.ma.masked_equal([0.1, 0.2, 0.3], 0.2), np.full(3, 0.5 + 0.5j)]
)
def test_simulate_drops_no_mask_and_no_imaginary_part(option, values):
    with pytest.raises(cg.InputError, match=option):
        cg.simulate(MATRIX, 5, **{option: values})


@pytest.mark.parametrize("value", ["no", None, np.ones(2)])
def test_a_switch_is_true_or_false(value, returns, saved):
    for name, call in {
        "exact": lambda: cg.simulate(MATRIX, 5, exact=value),
        "as_frame": lambda: cg.LKJ(3).sample(as_frame=value),
        "allow_failed": lambda: cg.load("equities", allow_failed=value),
        "clean": lambda: cg.read_series(saved(returns), kind="returns", clean=value),
    }.items():
        with pytest.raises(cg.InputError, match=f"{name} must be true or false"):
            call()


@pytest.mark.parametrize("key", ["clean", "header"])
def test_no_in_an_override_is_not_taken_for_yes(key, command, tmp_path):
    result = command("benchmark", f"data.{key}=no", f"out={tmp_path}")
    assert (result.code, f"{key} must be true or false" in result.err) == (2, True)


def test_a_switch_may_come_from_numpy_or_be_a_digit():
    for value in (np.True_, 1):
        assert_allclose(np.corrcoef(cg.simulate(MATRIX, 5, rng=0, exact=value).T), MATRIX)


def test_pandas_na_among_floats_is_a_gap(returns):
    coded = returns.mask(returns > 0.03, -999)
    found = cg.correlation(coded.replace(-999, pd.NA))
    assert_allclose(found, coded.replace(-999, np.nan).dropna().corr())


@pytest.mark.parametrize("function", [cg.correlation, cg.linear_table, cg.forecast])
def test_a_sparse_table_is_refused(function, returns):
    with pytest.raises(cg.InputError, match="dense array"):
        function(sparse.csr_array(returns.to_numpy()))


def test_sparse_observations_are_refused():
    with pytest.raises(cg.InputError, match="sparse"):
        cg.simulate(MATRIX, 5, marginals=sparse.csr_array(np.eye(9, 3)))


def test_ragged_conditions_are_refused(returns):
    with pytest.raises(cg.InputError, match="one condition for each"):
        cg.correlation([returns[:40], returns[:60]], conditions=[[0, 1] * 20, [0, 1] * 30])


def test_a_narrow_integer_counts_paths_as_any_other(returns):
    ahead = cg.forecast(returns, horizon=21)
    assert_array_equal(ahead.paths(np.uint8(100), rng=0).returns, ahead.paths(100, rng=0).returns)
