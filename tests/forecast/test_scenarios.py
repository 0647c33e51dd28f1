"""The futures in which a portfolio ends at a total, or whose matrices meet targets."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corrgan as cg
from corrgan.matrix.entries import off_diagonal

EQUAL = np.full(5, 0.2)


@pytest.fixture(scope="module")
def history(stocks):
    return stocks.loc["2010":"2012"].iloc[:, :5]


def described(paths, weights):
    """The portfolio's log volatility and worst row, the mean correlation, and two assets' sums."""
    held, sums = paths @ weights, paths.sum(axis=1)
    centred = paths - paths.mean(axis=1, keepdims=True)
    units = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    level = off_diagonal(units.mT @ units).mean(-1)
    return np.c_[np.log(held.std(-1)), held.min(-1), level, sums[:, 1], sums[:, 2]]


@pytest.mark.parametrize(
    ("weights", "horizon", "share"),
    [(EQUAL, 43, 0.02), (EQUAL, 5, 0.02), (EQUAL, 21, 0.9), (np.r_[1.0, 0, 0, 0, -1], 21, 0.03)],
)
def test_a_scenario_matches_rejection_sampling(history, weights, horizon, share):
    ahead = cg.forecast(history, horizon=horizon, drift=0.001)
    plain = ahead.paths(50_000, rng=0).returns
    totals = (plain @ weights).sum(axis=1)
    total = np.quantile(totals, share)
    kept = described(plain[np.argsort(np.abs(totals - total))[:500]], weights)
    paths = ahead.given(portfolio=weights, total=total).paths(2000, rng=1).returns
    assert (paths @ weights).sum(axis=1) == pytest.approx(total, abs=1e-9)
    ours, theirs = (
        np.percentile(x, [25, 50, 75], axis=0) for x in (described(paths, weights), kept)
    )
    assert (np.abs(ours - theirs) < 0.25 * (theirs[2] - theirs[0])).all()


def test_a_fall_brings_volatility_and_correlation_and_a_rally_less(history, silently):
    ahead = cg.forecast(history)
    with silently():
        fall, rally = (ahead.given(portfolio=EQUAL, total=total) for total in (-0.3, 0.3))
    sizes = [(each.paths(300, rng=0).returns @ EQUAL).std(axis=1).mean() for each in (fall, rally)]
    assert sizes[0] > 1.3 * sizes[1]
    assert fall.expected().to_numpy().mean() > ahead.expected().to_numpy().mean() + 0.05
    assert fall.risk("AAPL", level=0.9, rng=0).value_at_risk > 0.3
    assert "total of -0.3" in repr(fall)
    assert np.allclose(fall.sample(3, rng=0), cg.correlation(list(fall.paths(3, rng=0).returns)))


def test_a_scenario_beyond_the_draws_is_said_to_be(history):
    with pytest.warns(cg.Notice, match="beyond what this forecast draws"):
        paths = cg.forecast(history).given(portfolio="AAPL", total=-20).paths(3, rng=0)
    assert paths.returns[..., 0].sum(axis=1) == pytest.approx(-20)


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
@settings(max_examples=12)
@given(st.integers(2, 9), st.integers(1, 70), st.floats(-3, 3), st.integers(0, 99))
def test_any_total_is_met(made_up, dim, horizon, total, seed):
    weights = np.random.default_rng(seed).normal(size=dim)
    ahead = cg.forecast(made_up(80, dim, rng=seed), horizon=horizon)
    paths = ahead.given(portfolio=weights, total=total).paths(4, rng=seed)
    assert (paths.returns @ weights).sum(axis=1) == pytest.approx(total, abs=1e-8)
    assert cg.check(paths.matrices[0]).valid


def test_steered_matrices_have_paths_truths_and_an_expectation(history):
    fall = cg.forecast(history).given(portfolio=EQUAL, total=-0.1)
    stressed = fall.given(entries={(0, 1): 0.8}).given(mean=0.6)
    paths, matrices = stressed.paths(200, rng=0), stressed.sample(200, rng=0)
    assert np.allclose(cg.correlation(list(paths.returns)), matrices, atol=1e-6)
    assert matrices[:, 0, 1] == pytest.approx(0.8)
    assert (paths.returns @ EQUAL).sum(axis=1) == pytest.approx(-0.1)
    assert (
        fall.paths(200, rng=0).matrices[..., 0, 1].mean() + 0.1
        < paths.matrices[..., 0, 1].mean()
        < 0.8
    )
    assert off_diagonal(stressed.expected().to_numpy()).mean() == pytest.approx(0.6)


def test_what_cannot_be_given_is_named(history):
    ahead = cg.forecast(history, horizon=4)
    with pytest.raises(cg.InputError, match="both portfolio and total"):
        ahead.given(total=-0.1)
    with pytest.raises(cg.InputError, match="one portfolio's total"):
        ahead.given(portfolio=0, total=0).given(portfolio=1, total=0)
    with pytest.warns(cg.Notice), pytest.raises(cg.InputError, match="more than 5 rows"):
        ahead.given(mean=0.5).paths(1)


def test_steered_paths_of_two_assets_differ_and_match_rejection_sampling(history):
    ahead = cg.forecast(history.iloc[:, :2])
    sums = ahead.given(entries={(0, 1): 0.7}).paths(2000, rng=0).returns.sum(axis=1)
    assert len(np.unique(sums[:, 0])) == 2000
    near = np.abs(ahead.sample(100_000, rng=1)[:, 0, 1] - 0.7) < 0.04
    kept = ahead.paths(100_000, rng=1).returns[near].sum(axis=1)
    assert np.cov(sums.T) == pytest.approx(np.cov(kept.T), rel=0.2)
    assert sums.mean(axis=0) == pytest.approx(kept.mean(axis=0), rel=0.25)


def test_a_scenario_of_one_row_has_an_expected_matrix(history):
    ahead = cg.forecast(history, horizon=1)
    fall = ahead.given(portfolio=EQUAL, total=-0.05).expected()
    assert cg.check(fall).mean > cg.check(ahead.expected()).mean
