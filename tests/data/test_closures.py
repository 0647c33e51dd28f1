"""Which dates stay rows, and what a gap costs."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import corrgan as cg
from corrgan.data.configured import load_split

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")


def returns_of(rows, dim, freq="B"):
    rng = np.random.default_rng(0)
    values = 0.01 * (1.28 * rng.normal(size=(rows, 1)) + rng.normal(size=(rows, dim)))  # r = 0.62
    dates = pd.date_range("2001", periods=rows, freq=freq, name="Date")
    return pd.DataFrame(values, dates).add_prefix("S")


def test_halts_cost_only_the_returns_that_span_them(saved):
    prices = np.exp(returns_of(300, 12).cumsum())
    for j in range(4):
        prices.iloc[5 + 2 * j :: 11, j] = np.nan
    assert_allclose(cg.read_series(saved(prices), kind="prices"), np.log(prices).diff()[1:])


def test_a_smaller_market_s_holidays_bias_no_correlation_and_cost_no_window(saved):
    prices = np.exp(returns_of(600, 7).cumsum())
    prices.iloc[10::20, :2] = np.nan
    returns = cg.read_series(saved(prices), kind="prices")
    assert len(returns) == 599
    assert_allclose(cg.correlation(returns), np.log(prices).diff().dropna().corr())
    assert load_split(path=saved(prices), dim=3).training.max_dim == 7


def test_halts_cost_anonymous_windows_neither_dates_nor_columns_nor_correlation(saved):
    prices = np.exp(returns_of(1500, 12).cumsum())
    whole = load_split(path=saved(prices), dim=11, holdout=0.3)
    for j in range(12):
        prices.iloc[5 + 3 * (j // 3) :: 20, j] = np.nan
    with pytest.warns(cg.Notice, match="simulated"):
        split = load_split(path=saved(prices), dim=11, holdout=0.3)
    assert split.description["training"] == whole.description["training"]
    assert split.description["filled"] == pytest.approx(0.1, abs=0.002)
    for ours, true in (split.training, whole.training), (split.held_out, whole.held_out):
        assert ours.max_dim == 12
        assert ours.sample(99, rng=0).mean() == pytest.approx(
            true.sample(99, rng=0).mean(), abs=0.01
        )


def test_a_column_that_no_window_can_use_is_named(saved):
    prices = np.exp(returns_of(600, 12).cumsum())
    prices.iloc[10::6, 0] = np.nan
    with pytest.warns(cg.Notice, match="complete in no window: S0$"):
        assert load_split(path=saved(prices), dim=3).training.max_dim == 11


@pytest.mark.parametrize("sampling", ["weekly", "monthly"])
def test_lost_returns_are_not_taken_for_days_without_trades(sampling, saved):
    returns = returns_of(2000, 3)
    path = saved(returns.mask(np.random.default_rng(1).random(returns.shape) < 0.3))
    with pytest.raises(cg.InputError, match=r"holidays do not explain.*missing=pairwise"):
        cg.read_series(path, kind="returns", sampling=sampling)
    matrix = cg.correlation(cg.read_series(path, kind="returns"), missing="pairwise")
    assert matrix.iloc[0, 1] == pytest.approx(0.62, abs=0.04)


def test_one_column_s_lost_returns_cost_its_periods_and_holidays_cost_none(saved):
    returns = returns_of(2000, 3)
    table = returns.copy()
    table.iloc[3::25, 0], table.iloc[4::25, 1] = np.nan, np.nan
    table.iloc[5::25, 1] += returns.iloc[4::25, 1].to_numpy()
    weekly = cg.read_series(saved(table), kind="returns", sampling="weekly")
    whole = (1 + returns).resample("W").prod().set_axis(weekly.index) - 1
    assert_allclose(weekly.S0.dropna(), whole.S0[weekly.S0.notna()], atol=1e-12)
    assert weekly.isna().sum().tolist() == [table.S0.isna().sum(), 0, 0]


def test_lost_hours_are_told_from_a_market_s_nights(saved):
    hours = returns_of(3000, 3, "h")
    lost = hours.mask(np.random.default_rng(1).random(hours.shape) < 0.3)
    with pytest.raises(cg.InputError, match="holidays do not explain"):
        cg.read_series(saved(lost), kind="returns", sampling="daily")
    hours.loc[hours.index.hour < 8, "S0"] = np.nan
    assert cg.read_series(saved(hours), kind="returns", sampling="daily").notna().all(axis=None)


@pytest.mark.parametrize(("unit", "beside"), [(1, []), (1, ["S0"]), (100, ["S0"])])
def test_the_monthly_returns_of_bills_are_returns(unit, beside, saved):
    stocks = returns_of(240, 2, "ME")
    bill = 0.003 * np.exp(3 * stocks.S1.cumsum())
    table = unit * stocks[beside].assign(month=bill, quarter=bill * (1.1 + stocks.S0))
    assert_allclose(cg.read_series(saved(table), kind="returns"), table)
