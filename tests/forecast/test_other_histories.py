"""Coarse rows, pegs and smoothed returns."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import corrgan as cg

STORED = Path(__file__).parents[1] / "gan/stored/2/forecast.safetensors"


def band(history, **options):
    """The 90% band of the first asset's volatility."""
    returns = cg.forecast(history, **options).paths(400, rng=0).returns
    return np.quantile(returns[..., 0].std(axis=1), [0.05, 0.95])


@pytest.mark.parametrize(("dated", "horizon"), [(True, 12), (False, 12), (True, 120)])
def test_volatility_moves_within_a_year_of_months(stocks, dated, horizon):
    months = stocks.iloc[:, :5].resample("ME").sum()
    paths = cg.forecast(months if dated else months.to_numpy(), horizon=horizon).paths(200, rng=0)
    assert set(paths.lengths) == {4}
    assert np.log(paths.volatilities[:, :3]).std(axis=1).mean() > 0.05


@pytest.mark.parametrize(("before", "rows"), [(0.05, 10), (0.01, 60), (30, 30), (200, 400)])
def test_a_band_holds_what_a_currency_does_since_its_peg_ended_or_began(made_up, before, rows):
    history = made_up(756, 4)
    history.iloc[:-rows, 0] *= before
    with pytest.warns(cg.Notice, match="peg begins or ends, in: A0$"):
        low, high = band(history)
    assert low < 0.01 < high < 6 * low


@pytest.mark.filterwarnings("ignore:.*may be riskier")
def test_a_devaluation_long_ago_does_not_widen_a_pegs_band(made_up):
    history = made_up(2000, 3) * [0.001, 1, 1]
    history.iloc[100, 0] = -0.4
    low, high = band(history)
    assert low < 1e-5 < high < 6e-5


def test_real_crises_are_no_breaks(stocks, silently):
    with silently():
        for end in "2008-10-15", "2012", "2017", "2020-03-18":
            cg.forecast(stocks.loc[:end].iloc[-1500:])


@pytest.mark.parametrize("filter_", [([0.4], [1, -0.6]), ([1, 1, 1], [3])])
def test_smoothed_returns_keep_their_yearly_risk(made_up, filter_):
    true = made_up(240, 6).to_numpy()
    smoothed = np.c_[lfilter(*filter_, true[:, :5], axis=0), true[:, 5]]
    with pytest.warns(cg.Notice, match="unsmoothed returns of: 0, 1, 2"):
        risks = [
            cg.forecast(each, horizon=12).paths(2000, rng=0).returns.sum(axis=1).std(axis=0)
            for each in (smoothed, true)
        ]
    assert np.mean(risks[0] / risks[1]) == pytest.approx(1, abs=0.2)


def test_the_users_table_is_left_as_it_was(made_up):
    history = made_up(300, 3)
    history.iloc[:-30, 0] /= 100
    before = history.copy()
    with pytest.warns(cg.Notice):
        pd.testing.assert_frame_equal(cg.forecast(history).history, before)
    pd.testing.assert_frame_equal(history, before)


def test_a_stored_forecaster_reads_such_histories_as_it_did(made_up, silently):
    history = made_up(300, 3).rolling(2).mean()[1:]
    with silently():
        ahead = cg.forecast(history, horizon=12, model=STORED)
    assert list(ahead.paths(1).lengths) == [12]
    assert ahead.volatilities().to_numpy() == pytest.approx(history.std(), rel=0.4)


def test_one_row_ahead_needs_no_unsmoothing(made_up, silently):
    history = made_up(500, 3).rolling(2).mean()[1:]
    shuffled = history.sample(frac=1, random_state=0).to_numpy()
    with silently():
        smooth, rough = (cg.forecast(x, horizon=1).volatilities() for x in (history, shuffled))
    assert np.mean(smooth / rough) == pytest.approx(1, abs=0.15)


def test_a_little_smoothing_gets_a_notice(made_up):
    history = lfilter([1], [1, -0.28], made_up(3000, 2), axis=0)
    with pytest.warns(cg.Notice, match="follows the last somewhat: 0, 1"):
        cg.forecast(history)


def test_a_peg_that_ends_is_found_after_wilder_years(made_up):
    history = made_up(3000, 3)
    history.iloc[2000:-5, 0] /= 50
    with pytest.warns(cg.Notice, match="peg begins or ends, in: A0$"):
        low, high = band(history)
    assert low < 0.01 < high
