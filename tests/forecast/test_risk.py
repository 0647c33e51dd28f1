"""Falls, drift, covariance and value at risk."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.covariance import ledoit_wolf

import corrgan as cg
from corrgan.forecasting.periods import normals
from corrgan.matrix.entries import off_diagonal
from corrgan.networks.checkpoints import open_checkpoint


@pytest.fixture(scope="module")
def history(stocks):
    return stocks.loc["2010":"2012"].iloc[:, :8]


def leverage(history, **options):
    """Of equal weights: how a month's return goes with its log volatility, and its correlations."""
    paths = cg.forecast(history, horizon=21, **options).paths(4000, rng=0).returns
    held, levels = paths.mean(-1), off_diagonal(cg.correlation(list(paths))).mean(-1)
    return np.corrcoef([held.sum(-1), np.log(held.std(-1)), levels])[0, 1:]


def test_markets_fall_as_their_history_does(history, made_up):
    assert (leverage(history) < [-0.3, -0.2]).all()
    assert leverage(-history) == pytest.approx(-leverage(history), abs=0.06)
    assert leverage(history.iloc[:, ::-1]) == pytest.approx(leverage(history), abs=0.06)
    steady = [leverage(made_up(750, 4, rng=seed))[0] for seed in range(4)]
    assert np.abs(steady).mean() < 0.2


def test_negating_some_assets_only_negates_their_correlations(history):
    signs = np.array([-1, 1, -1, -1, 1, -1, -1, 1])
    plain, other = cg.forecast(history), cg.forecast(history * signs)
    for name in "expected", "covariance":
        wanted = getattr(plain, name)() * np.outer(signs, signs)
        np.testing.assert_allclose(getattr(other, name)(), wanted, rtol=1e-3)
    falls = [each.risk(w, rng=0) for each, w in ((plain, signs**2), (other, signs))]
    assert falls[0] == pytest.approx(falls[1], rel=0.1)
    assert other.risk(-signs, rng=0).value_at_risk < 0.8 * falls[1].value_at_risk


@pytest.mark.parametrize("drift", [0.0, 0.002, "history", np.linspace(-0.002, 0.002, 8)])
def test_the_mean_of_the_paths_is_the_drift(history, drift):
    sums = cg.forecast(history, horizon=30, drift=drift).paths(6000, rng=0).returns.mean(axis=1)
    wanted = history.mean().to_numpy() if isinstance(drift, str) else drift
    assert (np.abs(sums.mean(axis=0) - wanted) < 3.5 * sums.std(axis=0) / np.sqrt(6000)).all()


def test_falls_leave_a_months_variance_that_of_its_days(history):
    held = cg.forecast(history, horizon=21).paths(20_000, rng=0).returns.mean(-1)
    assert held.sum(-1).var() == pytest.approx(21 * held.var(), rel=0.15)


def test_a_single_day_has_two_long_tails(history):
    held = cg.forecast(history, horizon=1).paths(40_000, rng=0).returns.mean(-1)
    assert (np.abs(np.quantile(held, [0.001, 0.999])) > 3.2 * held.std()).all()


def test_normals_have_their_far_tails():
    drawn = normals(torch.Generator().manual_seed(0), 4_000_000)
    assert 14 < (drawn.abs() > 4.5).sum() < 42  # 27 are expected


@pytest.mark.parametrize("horizon", [1, 63])
def test_the_covariance_is_near_that_of_the_paths_in_any_units(history, horizon):
    ahead = cg.forecast(history, horizon=horizon)
    covariance, sizes = ahead.covariance(), ahead.volatilities()
    assert list(covariance.index) == list(sizes.index) == list(history)
    np.testing.assert_allclose(np.sqrt(np.diag(covariance)), sizes)
    np.linalg.cholesky(covariance)
    truths = ahead.paths(4000, rng=0).volatilities  # the returns' own stds rest on a few jumps
    ratios = np.sqrt((truths**2).mean(axis=(0, 1))) / sizes
    assert (ratios.mean(), ratios.std()) == pytest.approx((1, 0), abs=0.1)
    units = 10.0 ** np.arange(8)
    scaled = cg.forecast(history.to_numpy() * units, horizon=horizon).covariance()
    np.testing.assert_allclose(scaled / np.outer(units, units), covariance, rtol=1e-3)


def test_the_covariance_serves_a_portfolio_better_than_ledoit_wolf(stocks):
    """On dates that the twin has not seen."""
    returns, risks, model = stocks.loc["2013":].to_numpy(), [], open_checkpoint("markets_2015")
    for now in range(756, len(returns) - 21, 21):
        past = returns[now - 756 : now]
        for matrix in cg.forecast(past, horizon=21, model=model).covariance(), ledoit_wolf(past)[0]:
            weights = np.linalg.solve(matrix, np.ones(20))
            weights /= weights.sum()
            risks.append(
                [np.mean((returns[now : now + 21] @ weights) ** 2), weights @ matrix @ weights]
            )
    (came, foretold), (theirs, _) = np.reshape(risks, (-1, 2, 2)).transpose(1, 2, 0)
    assert came.mean() < theirs.mean()
    assert 0.8 < np.sqrt(np.mean(came / foretold)) < 1.35


def test_one_row_has_no_measured_matrix(history):
    with pytest.raises(cg.InputError, match="3 rows or more"):
        cg.forecast(history, horizon=1).sample()


def test_the_estimator_gives_the_forecasts_covariance(history):
    fitted = clone(cg.ForecastCovariance(horizon=10)).fit(history)
    assert np.array_equal(fitted.covariance_, cg.forecast(history, horizon=10).covariance())
    assert list(fitted.feature_names_in_) == list(history)


@pytest.mark.parametrize(
    ("horizon", "level", "size"), [(1, 0.995, 300_000), (7, 0.95, 50_000), (43, 0.98, 40_000)]
)
def test_risk_is_the_tail_of_the_paths(history, horizon, level, size):
    """Of the market, one asset and a spread, over periods that differ in length."""
    ahead = cg.forecast(history.iloc[:, :5], horizon=horizon, drift=0.002)
    sums = ahead.paths(size, rng=1).returns.sum(axis=1)
    for weights in [0.2] * 5, [0, 1, 0, 0, 0], [0.5, 0, -0.2, 0, 0]:
        losses = -sums @ weights
        bound = np.quantile(losses, level)
        risk = np.mean([ahead.risk(weights, level=level, rng=seed) for seed in range(3)], axis=0)
        assert risk == pytest.approx((bound, losses[losses > bound].mean()), rel=0.05)


def test_the_risk_of_a_scenario_is_the_tail_of_its_paths(history):
    fall = cg.forecast(history, horizon=5).given(portfolio="BAC", total=-0.1)
    worst = np.sort(fall.paths(1000, rng=0).returns[..., 0].sum(axis=1))[:200]
    assert fall.risk("AAPL", level=0.8, rng=0) == pytest.approx((-worst[-1], -worst.mean()))


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_risk_is_the_same_where_the_caller_has_no_gradients(history, mode):
    def risks():
        ahead = cg.forecast(history, horizon=2, model="markets_2015")
        fall = ahead.given(portfolio="BAC", total=-0.05)
        return [each.risk("AAPL", level=0.5, rng=0) for each in (ahead, fall)]

    with mode():
        without = risks()
    assert without == risks()


def test_a_portfolio_may_name_its_assets(history):
    ahead, level = cg.forecast(history, horizon=1), 0.9
    risk = ahead.risk(np.r_[0.5, 0, -0.2, [0] * 5], level=level, rng=0)
    named = {history.columns[2]: -0.2, history.columns[0]: 0.5}
    assert (
        risk
        == ahead.risk(named, level=level, rng=0)
        == ahead.risk(pd.Series(named), level=level, rng=0)
    )


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([1, 2], "each of 8"),
        ({"AAPL": 1, "NOPE": 1}, "NOPE, which the history lacks"),
        ({"AAPL": np.nan}, "NaN"),
        ("NOPE", "no variable is named"),
        (np.zeros(8), "holds nothing"),
    ],
)
def test_a_bad_portfolio_is_named(history, weights, cause):
    with pytest.raises(cg.InputError, match=cause):
        cg.forecast(history).risk(weights)


@pytest.mark.parametrize("drift", ["past", [0.1], {"AAPL": 0.1}, np.inf, None])
def test_a_bad_drift_is_refused(history, drift):
    with pytest.raises(cg.InputError, match="drift"):
        cg.forecast(history, drift=drift)


def test_the_command_gives_what_python_gives(command, history, saved, tmp_path):
    start = ["forecast", saved(history), "--kind", "returns", "--horizon", 2, "--drift", "history"]
    ahead = cg.forecast(history, horizon=2, drift="history")
    weights = saved("ticker,weight\nBAC,0.3\nAAPL,0.7\n", "weights.csv")
    result = command(*start, "--risk", weights, "--seed", 0, "--covariance", tmp_path / "c.csv")
    printed = [float(line.partition(",")[2]) for line in result.out.splitlines()]
    assert printed == pytest.approx(ahead.risk({"AAPL": 0.7, "BAC": 0.3}, rng=0), rel=1e-4)
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "c.csv", index_col=0), ahead.covariance(), rtol=1e-4
    )
    assert "NOPE" in command(*start, "--risk", saved("AAPL,1\nNOPE,1\n", "other.csv")).err
    fall = ["--portfolio", "equal", "--total", -0.05, "--paths", tmp_path / "p.npy"]
    assert command(*start, *fall).code == 0
    assert np.load(tmp_path / "p.npy").sum() / 8 == pytest.approx(-0.05)


def test_an_asset_that_a_portfolio_lists_twice_is_refused(command, history, saved, tmp_path):
    weights = pd.Series(0.25, ["AAPL", "AMD", "AAPL"], name="weight")
    with pytest.raises(cg.InputError, match="AAPL twice"):
        cg.forecast(history).risk(weights)
    weights.to_csv(held := tmp_path / "weights.csv", index_label="asset")
    result = command("forecast", saved(history), "--kind", "returns", "--risk", held)
    assert (result.code, "AAPL twice" in result.err) == (2, True)


@pytest.mark.parametrize("labels", [[10, 20, 30], [("a", 0), ("a", 1), ("b", 0)]])
def test_labels_keep_their_type(made_up, labels):
    history = made_up(200, 3).set_axis(pd.Index(labels), axis=1)
    ahead = cg.forecast(history)
    for frame in ahead.expected(), ahead.sample(as_frame=True), ahead.sample(2, as_frame=True):
        assert list(frame.columns) == labels
        assert frame.columns.nlevels == history.columns.nlevels
    assert ahead.risk(labels[1], rng=0) == ahead.risk([0, 1, 0], rng=0)
