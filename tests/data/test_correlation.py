import io
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_matrix
from sklearn.covariance import ledoit_wolf, oas

import corrgan as cg

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")

_ = np.nan
CONTRADICTORY = pd.DataFrame(
    {
        "a": [1, 2, 3, _, _, _, 1, 2, 3],
        "b": [1, 2, 3, 1, 2, 3, _, _, _],
        "c": [_, _, _, 1, 2, 3, 3, 2, 1],
    }
)
REFERENCES = {
    "pearson": lambda table: table.corr(),
    "spearman": lambda table: table.corr("spearman"),
    "ledoit-wolf": lambda table: ledoit_wolf((table - table.mean()) / table.std(ddof=0))[0],
    "oas": lambda table: oas((table - table.mean()) / table.std(ddof=0))[0],
}


@pytest.mark.parametrize("estimator", REFERENCES)
def test_estimators_match_their_references_at_any_scale(estimator, regions):
    regions = regions.round(1)  # ties
    result = cg.correlation(regions * [1, 1, 100, 1e-200, 1e200], estimator=estimator)
    assert list(result.index) == list(result.columns) == list(regions.columns)
    assert_allclose(result, REFERENCES[estimator](regions), atol=1e-12)


@pytest.mark.parametrize("offset", [0, 1e5, 1e12])
def test_sound_tables_give_the_same_in_every_form(offset, regions):
    table = (1000 * regions).round() + offset
    expected, values = (table - offset).corr(), table.to_numpy()
    assert_allclose(cg.correlation(table), expected, atol=1e-12)
    for many in [values, values[::-1]], np.array([values, values], np.int64):
        assert_allclose(cg.correlation(many), [expected] * 2, atol=1e-12)


@pytest.mark.parametrize("estimator", REFERENCES)
def test_long_tables_and_lists_of_any_lengths_match_the_references(estimator):
    values = cg.simulate(cg.block_template([4], 0.05), 70_000, df=5, rng=0).round(2) + 3
    long = pd.DataFrame(values, columns=list("abcd"))
    for tables in [long], [long[:30], long[30:60]], [long[:30], long[30:99]]:
        expected = list(map(REFERENCES[estimator], tables))
        assert_allclose(cg.correlation(tables, estimator=estimator), expected, atol=1e-12)


@pytest.mark.parametrize("estimator", REFERENCES)
def test_matrices_are_symmetric_to_the_bit_however_the_series_lie_in_memory(estimator):
    values = np.random.default_rng(0).normal(size=(3, 90, 74))
    for tables in values, np.asfortranarray(values), values[:, ::-1, ::2]:
        matrices = cg.correlation(tables, estimator=estimator)
        assert_array_equal(matrices, matrices.mT)


def test_contradictory_pairs_are_refused_or_repaired_and_reported():
    with pytest.raises(cg.InputError, match=r"only 0 of 9 rows.*pairwise"):
        cg.correlation(CONTRADICTORY)
    with pytest.warns(cg.Notice, match="repaired"):
        result = cg.correlation(CONTRADICTORY, missing="pairwise")
    assert_allclose(result, [[1, 0.5, -0.5], [0.5, 1, 0.5], [-0.5, 0.5, 1]], atol=1e-7)


@pytest.mark.parametrize("estimator", ["pearson", "spearman"])
def test_each_policy_uses_the_rows_that_it_states(estimator, regions):
    gaps = np.random.default_rng(0).random(regions.shape) < [0.1, 0, 0.05, 0, 0.1]
    gappy = regions.round(1).mask(gaps)  # with ties
    pairwise = cg.correlation(gappy, estimator=estimator, missing="pairwise")
    assert_allclose(pairwise, gappy.corr(estimator), atol=1e-12)
    with pytest.warns(cg.Notice, match=f"left out {120 - len(gappy.dropna())} of 120 rows"):
        complete = cg.correlation(gappy, estimator=estimator)
    assert_allclose(complete, gappy.dropna().corr(estimator), atol=1e-12)


def test_a_late_listing_does_not_cost_the_others_their_history(returns):
    returns.iloc[:280, 3] = np.nan
    with pytest.warns(cg.Notice, match="too short.*DDD"):
        assert_allclose(cg.correlation(returns), returns.iloc[:, :3].corr(), atol=1e-12)


def test_fewer_dates_than_assets_is_valid_and_says_its_rank(silently):
    table = np.random.default_rng(0).standard_normal((20, 50))
    with pytest.warns(cg.Notice, match="rank 19.*shrinkage"):
        assert np.linalg.matrix_rank(cg.correlation(table)) == 19
    with silently():
        assert np.linalg.matrix_rank(cg.correlation(table, estimator="ledoit-wolf")) == 50


def test_a_constant_column_is_named_even_under_rounding(regions):
    regions["MT"] = np.where(np.arange(120) % 2, 0.1 + 0.2, 0.3)
    with pytest.warns(cg.Notice, match="constant.*MT"):
        assert "MT" not in cg.correlation(regions)
    with pytest.raises(cg.InputError, match=r"constant.*: 2"):
        cg.correlation(regions.to_numpy())


def test_each_condition_counts_alike_whatever_its_rates():
    noise = cg.simulate([[1, 0.2], [0.2, 1]], 500, rng=0, exact=True)
    rates = np.repeat([[20, 1], [1, 20]], 500, axis=0)
    responses = rates + np.sqrt(rates) * np.tile(noise, (2, 1))
    assert cg.correlation(responses, conditions=rates[:, 0])[0, 1] == pytest.approx(0.2)


def test_conditions_in_another_order_than_the_table_are_refused(regions):
    conditions = pd.Series(np.arange(120) // 40, regions.index)
    with pytest.raises(cg.InputError, match="same index in different orders"):
        cg.correlation(regions, conditions=conditions[::-1])
    expected = cg.correlation(regions, conditions=conditions.to_numpy())
    assert cg.correlation(regions, conditions=conditions).equals(expected)


@pytest.mark.parametrize("estimator", REFERENCES)
@pytest.mark.parametrize("rows", [40, 5000])
def test_a_list_s_prices_get_their_notice_at_any_length(rows, estimator):
    steps = np.random.default_rng(0).normal(0, 0.01, (rows, 5))
    with pytest.warns(cg.Notice, match="table 2: the values wander"):
        cg.correlation([1 + steps, np.exp(steps.cumsum(axis=0))], estimator=estimator)


def test_prices_get_a_notice_and_smooth_positive_signals_none(prices, regions, silently):
    for table in (prices, prices.to_numpy()):
        with pytest.warns(cg.Notice, match="as prices do.*returns"):
            cg.correlation(table)
    with silently():
        for table in (
            regions + 1000,
            regions.rolling(9).mean()[9:] + 1000,
            prices.pct_change()[1:],
        ):
            cg.correlation(table)


def test_a_list_of_tables_follows_the_first_one_s_labels(regions):
    stack = cg.correlation([regions, regions.iloc[:, ::-1]])
    assert_allclose(stack, [regions.corr()] * 2, atol=1e-12)
    with pytest.raises(cg.InputError, match=r"table 2.*lacks V1"):
        cg.correlation([regions, regions.iloc[:, 1:]])


def test_a_list_s_faults_name_their_table(regions):
    with pytest.raises(cg.InputError, match=r"table 2: .*at least 2 rows"):
        cg.correlation([regions, regions[:1]])
    with pytest.warns(cg.Notice, match="table 2: took infinite values"):
        cg.correlation([regions, regions.replace(regions.iloc[0, 0], np.inf)])


def test_too_many_tables_are_refused_before_the_second_is_read():
    with pytest.raises(cg.InputError, match="past the limit of 16 GiB"):
        cg.correlation([np.eye(3, 2000), *[None] * 600])


def test_a_sparse_table_made_dense_is_one_table(regions):
    assert_allclose(cg.correlation(csr_matrix(regions).todense()), regions.corr(), atol=1e-12)


@settings(max_examples=150)
@given(
    arrays(float, array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=5), fill=st.nothing()),
    st.sampled_from(list(REFERENCES)),
    st.sampled_from(["complete", "pairwise"]),
)
def test_any_array_gives_a_valid_matrix_or_a_clear_error(values, estimator, missing):
    try:
        result = cg.correlation(values, estimator=estimator, missing=missing)
    except cg.InputError:
        return
    assert_array_equal(result, result.swapaxes(-1, -2))
    assert (np.einsum("...ii->...i", result) == 1).all()
    assert np.linalg.eigvalsh(result).min() > -1e-10


@pytest.mark.parametrize(
    "series",
    [
        None,
        "abc",
        [],
        {},
        [[1, 2], [3]],
        [["a", "b"], ["c", "d"]],
        np.eye(3) * 1j,
        [np.eye(3), None],
    ],
)
def test_what_is_no_table_is_refused(series):
    with pytest.raises(cg.InputError):
        cg.correlation(series)


def test_the_command_prints_the_matrix_and_notes_on_stderr(command, prices, returns, saved):
    warnings.simplefilter("always")
    result = command("corr", saved(prices.assign(EEE=1.0)), "--kind", "prices")
    assert (result.code, result.err.splitlines()[1:]) == (
        0,
        ["note: left out constant columns: EEE"],
    )
    assert_allclose(pd.read_csv(io.StringIO(result.out), index_col=0), returns.corr(), atol=1e-12)


def test_the_command_writes_one_matrix_per_subject(command, regions, saved, tmp_path):
    saved(regions[:60], "s/1.csv")
    folder = saved(regions[60:], "s/2.csv").parent
    assert command("corr", folder, "--kind", "signals", "--out", tmp_path / "c.npy").code == 0
    assert_allclose(np.load(tmp_path / "c.npy"), [regions[:60].corr(), regions[60:].corr()])


def test_the_command_exits_2_without_a_kind(command, prices, saved):
    result = command("corr", saved(prices))
    assert (result.code, result.out) == (2, "")
    assert "--kind" in result.err
