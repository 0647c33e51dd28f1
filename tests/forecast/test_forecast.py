"""What `forecast` promises of any history."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import corrgan as cg
from corrgan.matrix.entries import off_diagonal


def test_draws_and_the_expected_matrix_carry_the_labels(stocks):
    ahead = cg.forecast(stocks.iloc[-756:])
    assert isinstance(ahead, cg.Generator)
    assert ahead.labels == list(ahead.expected().index) == list(stocks.columns)
    draws = ahead.sample(1000, rng=0)
    assert cg.check(draws).valid
    assert np.abs(draws.mean(axis=0) - ahead.expected().to_numpy()).mean() < 0.035
    assert (np.concatenate(list(ahead.chunks(1000, rng=0))) == draws).all()


def test_an_array_has_no_labels(made_up):
    ahead = cg.forecast(made_up(100, 3).to_numpy())
    assert ahead.labels is None
    assert isinstance(ahead.expected(), np.ndarray)


@pytest.mark.parametrize("horizon", [21, 126])
def test_the_bands_hold_what_came(stocks, horizon):
    """The example stocks of 2020 to 2022 are later than anything that the model has seen."""
    returns, held = stocks.to_numpy(), []
    for now in range(len(returns) - 640, len(returns) - horizon, 20):
        drawn = off_diagonal(cg.forecast(returns[:now], horizon=horizon).sample(99, rng=now))
        came = off_diagonal(np.corrcoef(returns[now : now + horizon].T))
        low, high = np.quantile(drawn, [0.05, 0.95], axis=0, method="weibull")
        held.append(((low <= came) & (came <= high)).mean())
    assert 0.75 < np.mean(held) < 0.97  # they are few, and wild


def test_it_beats_last_years_matrix_on_dates_it_has_not_seen(stocks):
    returns, errors = stocks.to_numpy(), []
    for now in range(len(returns) - 640, len(returns) - 63, 21):
        came = np.corrcoef(returns[now : now + 63].T)
        guesses = cg.forecast(returns[:now]).expected(), np.corrcoef(returns[now - 252 : now].T)
        errors.append([np.mean((guess - came) ** 2) for guess in guesses])
    own, plain = np.mean(errors, axis=0)
    assert own < 0.9 * plain


def test_order_and_units_change_nothing(stocks):
    history = stocks.iloc[-500:, :9].copy()
    history.iloc[:380, 2] = history.iloc[:200, 5] = history.iloc[450, 0] = np.nan
    units = 10.0 ** np.arange(-4, 5)
    order = np.random.default_rng(0).permutation(9)
    plain, other = cg.forecast(history), cg.forecast((history * units).iloc[:, order])
    back = np.argsort(order)
    assert np.allclose(other.expected().iloc[back, back], plain.expected(), atol=1e-4)
    first, second = plain.paths(1500, rng=0).returns, other.paths(1500, rng=1).returns
    second = second[..., back] / units
    for measure in (lambda x: x[..., 2].std(axis=1), lambda x: (x[..., 2] * x[..., 5]).sum(axis=1)):
        assert stats.ks_2samp(measure(first), measure(second)).pvalue > 0.001


@pytest.mark.filterwarnings("ignore:.*are singular")
@pytest.mark.parametrize(("rows", "assets"), [(700, 6), (60, 150)])
def test_twins_stay_twins_and_hedges_stay_hedges(made_up, rows, assets):
    history = made_up(rows, assets).to_numpy().copy()
    history[:, 1] = history[:, 0] + 0.03 * history[:, 1]
    history[:, 3] = -history[:, 2] + 0.3 * history[:, 3]
    history[:, 5] = history[:, 4]
    ahead = cg.forecast(history)
    draws = ahead.sample(100, rng=0)
    assert np.quantile(draws[:, 0, 1], 0.05) > 0.99
    assert np.median(draws[:, 2, 3]) == pytest.approx(np.corrcoef(history.T)[2, 3], abs=0.06)
    assert draws[:, 4, 5].min() > 0.9999
    np.linalg.cholesky(ahead.expected())
    np.linalg.cholesky(ahead.paths(2, rng=0).matrices)


def test_a_late_listing_keeps_its_correlations_and_costs_the_others_nothing(made_up):
    whole = made_up(800, 8, mean=0.5)
    whole["twin"] = whole["A0"] + 0.2 * made_up(800, 1, mean=0, rng=1)["A0"]
    late = whole.copy()
    late.iloc[:700, -2:] = np.nan
    before, after = cg.forecast(whole).expected(), cg.forecast(late).expected()
    assert after.loc["twin", "A0"] > 0.95
    assert after["A7"].mean() == pytest.approx(before["A7"].mean(), abs=0.06)
    assert np.abs(after - before).iloc[1:7, 1:7].max(axis=None) < 0.04


def test_years_in_which_few_assets_were_listed_do_not_fade_the_market(made_up):
    history = made_up(1000, 30, mean=0.5)
    whole = off_diagonal(cg.forecast(history[-100:]).expected().to_numpy()).mean()
    history.iloc[:-100, 1:] = np.nan
    late = off_diagonal(cg.forecast(history).expected().to_numpy()).mean()
    assert late == pytest.approx(whole, abs=0.08)


def test_twins_with_different_gaps_stay_close(made_up):
    history = made_up(600, 6)
    history["A1"] = history["A0"] + 0.1 * history["A1"]
    history.iloc[400:480, 0] = history.iloc[480:560, 1] = np.nan
    assert cg.forecast(history).expected().loc["A0", "A1"] > 0.97


@pytest.mark.parametrize("dated", [True, False])
def test_days_on_which_markets_were_closed_change_nothing(made_up, dated):
    history = made_up(300, 4)
    every_day = history.asfreq("D").fillna(0)
    with pytest.warns(cg.Notice, match="120 of 420 rows, on which markets were closed"):
        ahead = cg.forecast(every_day if dated else every_day.to_numpy())
    assert np.allclose(ahead.expected(), cg.forecast(history).expected(), atol=1e-5)


@pytest.mark.parametrize("closed", [0.0, np.nan])
def test_a_coins_weekend_joins_its_monday(made_up, closed):
    table = made_up(300, 3).asfreq("D").fillna(closed)
    table["coin"] = made_up(len(table), 1, rng=1).to_numpy()
    with pytest.warns(cg.Notice, match="markets were closed"):
        read = cg.forecast(table).history
    prices = table["coin"].cumsum()
    assert read["coin"].cumsum().to_numpy() == pytest.approx(prices[prices.index.day_of_week < 5])
    assert len(read) == 300


def test_thin_trade_and_coarse_rows_are_no_closures(made_up, silently):
    history = made_up(300, 2)
    thin = history.mask(np.random.default_rng(0).random(history.shape) < 0.4, 0)
    calendars = [pd.date_range("1990", periods=300, freq=step) for step in ("D", "W-SUN", "ME")]
    with silently():
        for table in thin, *map(history.set_axis, calendars):
            assert len(cg.forecast(table).history) == 300


def test_zeros_before_a_listing_are_gaps(made_up):
    history = made_up(500, 4, mean=0.6)
    history.iloc[:400, 3] = 0
    with pytest.warns(cg.Notice, match="runs of zeros as missing in: A3"):
        assert cg.forecast(history).expected().loc["A3", "A0"] > 0.45


def test_a_monthly_column_among_daily_ones_is_named(made_up):
    history = made_up(600, 3)
    with pytest.warns(cg.Notice, match="most rows have none, in: A2"):
        cg.forecast(history.assign(A2=history["A2"].rolling(20).sum()[::20]))


def test_an_asset_needs_returns_among_the_rows_that_are_read():
    history = np.random.default_rng(0).standard_normal((17_000, 3))
    history[500:, 2] = np.nan
    with pytest.raises(cg.InputError, match=r"\(2\) are constant or too short"):
        cg.forecast(history)


def test_singular_draws_get_one_notice_and_the_ways_out_none(made_up, silently):
    ahead = cg.forecast(made_up(100, 6), horizon=6)
    with silently():
        np.linalg.cholesky([ahead.expected(), ahead.paths(1).matrices[0, 0]])
        assert np.linalg.matrix_rank(cg.forecast(made_up(100, 6), horizon=7).sample(rng=0)) == 6
    with pytest.warns(cg.Notice, match=r"singular.*expected\(\)") as notices:
        assert np.linalg.matrix_rank(ahead.sample(rng=0)) == 5
        ahead.sample()
    assert len(notices) == 1


@settings(max_examples=60)
@given(data=st.data())
@pytest.mark.filterwarnings("error", "ignore::corrgan.Notice")
def test_any_table_gives_valid_matrices_or_a_refusal(spoiled, data):
    table = spoiled(data, st.sampled_from([0, 1, 2, 59, 60, 61, 90, 200]))
    try:
        ahead = cg.forecast(table, horizon=data.draw(st.integers(5, 30)))
    except cg.InputError:
        return
    paths = ahead.paths(2, rng=0)
    assert cg.check(ahead.sample(2, rng=0)).valid
    assert np.isfinite(paths.returns).all() and (paths.volatilities > 0).all()
    np.linalg.cholesky([*paths.matrices[0], ahead.expected()])


@given(st.integers(2, 12), st.integers(5, 15), st.floats(-1.1, 1.1) | st.just(np.inf))
@settings(max_examples=6)
@pytest.mark.filterwarnings("ignore::corrgan.Notice")
def test_any_stress_is_met_or_refused(made_up, assets, horizon, value):
    ahead = cg.forecast(made_up(60, assets), horizon=horizon)
    try:
        matrix = ahead.given(entries={(0, 1): value}).sample(rng=0)
    except cg.InputError:
        assert not abs(value) < 0.999
        return
    assert cg.check(matrix).valid
    assert matrix[0, 1] == pytest.approx(value, abs=1e-9)


def test_a_broken_peg_is_kept_and_named(made_up):
    history = made_up(500, 3) * [1, 1, 0.01]
    history.iloc[-5, 2] = -0.15
    with pytest.warns(cg.Notice, match="riskier.*A2"):
        cg.forecast(history)


def test_recent_turmoil_raises_the_forecast_and_then_fades(made_up):
    history = pd.concat([made_up(700, 10, mean=0.2), 3 * made_up(40, 10, mean=0.7, rng=1)])
    paths = cg.forecast(history.to_numpy(), horizon=1260).paths(60, rng=0)
    levels, sizes = off_diagonal(paths.matrices).mean((0, 2)), paths.volatilities.mean((0, 2))
    assert levels[0] > 0.4 > 0.35 > levels[-12:].mean()
    assert sizes[0] > 0.02 > sizes[-12:].mean()


def test_a_stress_is_met(stocks):
    draws = cg.forecast(stocks.iloc[-756:]).given(entries={("JPM", "BAC"): 0.95}).sample(5, rng=0)
    pair = stocks.columns.get_indexer(["JPM", "BAC"])
    assert draws[:, pair[0], pair[1]] == pytest.approx(0.95, abs=1e-9)


@given(st.integers(60, 130), st.integers(2, 90), st.integers(5, 70), st.integers(0, 99))
@pytest.mark.filterwarnings("ignore::corrgan.Notice")
def test_any_history_gives_valid_matrices(rows, assets, horizon, seed):
    rng = np.random.default_rng(seed)
    history = rng.standard_t(3, (rows, assets)) @ rng.standard_normal((assets, assets)) ** 3
    history *= 10.0 ** rng.uniform(-30, 30, assets)
    history[rng.random(history.shape) < rng.choice([0, 0.3])] = np.nan
    ahead = cg.forecast(history, horizon=horizon)
    paths = ahead.paths(2, rng=seed)
    assert cg.check(ahead.sample(2, rng=seed)).valid
    assert np.isfinite(paths.returns).all()
    assert paths.returns.shape == (2, horizon, assets)
    np.linalg.cholesky(np.concatenate([paths.matrices[0], ahead.expected()[None]]))


def with_value(history, value):
    history.iloc[50, 1] = value
    return history


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda x: 100 * np.exp(x.cumsum()), "look like prices"),
        (lambda x: x.assign(A2=x["A2"].cumsum()), r"\(A2\) look like prices"),
        (lambda x: 1 + x, "take 1 from gross"),
        (lambda x: x.T, "transpose"),
        (lambda x: x.reset_index(drop=True)[::-1], "may be newest first"),
        (lambda x: x.iloc[-25:].reindex(x.index), "25 rows is too short"),
        (lambda x: x.iloc[:59], "59 rows is too short"),
        (lambda x: x.iloc[:, :1], "2 to 5,000 assets"),
        (lambda x: x.assign(A1=0.0), r"\(A1\) are constant or too short"),
        (lambda x: x.assign(A1=x["A1"].iloc[-10:]), r"\(A1\) are constant or too short"),
        (lambda x: with_value(x, -9999), r"\(A1\) hold a value that cannot be a return"),
        (lambda x: x.assign(name="a"), "real numbers"),
        (lambda x: pd.concat([x, 2 * x.iloc[-1:]]), "duplicate dates"),
        (lambda x: pd.concat([x[::-1].rename(index=str), x.sum().to_frame("Total").T]), "Total"),
        (lambda x: x.groupby([x.index.year, x.index.day_of_year]).sum()[::-1], "does not rise"),
        (lambda x: x["A0"], "time-by-variable"),
        (lambda x: x.corr(), "the returns behind it"),
        (lambda x: "prices.csv", "read_series"),
        (lambda x: np.zeros((60, 5001)), "2 to 5,000 assets"),
    ],
)
def test_a_bad_history_is_refused_with_its_cause(made_up, spoil, cause):
    with pytest.raises(cg.InputError, match=cause):
        cg.forecast(spoil(made_up(200, 4)))


@pytest.mark.parametrize("horizon", [0, 2.5, True, 10**6 + 1])
def test_a_bad_horizon_is_refused(made_up, horizon):
    with pytest.raises(cg.InputError, match="horizon"):
        cg.forecast(made_up(100, 3), horizon=horizon)


@pytest.mark.parametrize(
    "spelled",
    [
        lambda day: day,
        str,
        "{:%m/%d/%Y}".format,
        "{:%d-%b-%Y}".format,
        lambda day: int(f"{day:%Y%m%d}"),
    ],
)
def test_rows_are_put_in_the_order_of_their_dates(made_up, spelled):
    history = made_up(100, 3)
    newest_first = history[::-1].rename(index=spelled)
    with pytest.warns(cg.Notice, match="sorted by their dates"):
        assert cg.forecast(newest_first).expected().equals(cg.forecast(history).expected())


def test_an_asset_that_stopped_trading_is_named(made_up):
    history = made_up(300, 3)
    history.iloc[-30:, 2] = np.nan
    with pytest.warns(cg.Notice, match="A2"):
        cg.forecast(history)


def test_each_kind_of_model_points_to_its_own_function(made_up):
    with pytest.raises(cg.InputError, match=r"corrgan\.load"):
        cg.forecast(made_up(100, 3), model="equities")
    with pytest.raises(cg.InputError, match=r"corrgan\.forecast"):
        cg.load("markets")
