import numpy as np
import pandas as pd
import pytest

from corrgan.evaluation.backtest.dcc import DCC
from corrgan.evaluation.backtest.peers import PEERS, block_bootstrap

TARGET = 0.6 * np.eye(6) + 0.4


def planted(rows, alpha, beta, a, b, rng):
    """Engle's equations, row by row; gives the next row's covariance too."""
    variance, q, returns = np.ones(6), TARGET, []
    for normals in np.random.default_rng(rng).standard_normal((rows, 6)):
        z = np.linalg.cholesky(q) @ normals / np.sqrt(np.diag(q))
        returns.append(z * np.sqrt(variance))
        variance = 1 - alpha - beta + alpha * returns[-1] ** 2 + beta * variance
        q = (1 - a - b) * TARGET + a * np.outer(z, z) + b * q
    scale = np.sqrt(variance / np.diag(q))
    return np.array(returns), q * np.outer(scale, scale)


@pytest.mark.parametrize("law", [(0.06, 0.92, 0.02, 0.96), (0.15, 0.7, 0.06, 0.85)])
def test_dcc_recovers_planted_parameters_and_the_next_rows_covariance(law):
    returns, covariance = planted(6000, *law, rng=0)
    model = DCC.fit(returns)
    reactions = model.garch.reaction.mean(), model.correlation.reaction
    memories = model.garch.memory.mean(), model.correlation.memory
    assert reactions == pytest.approx(law[::2], rel=0.2)
    assert 1 - np.array(memories) == pytest.approx(1 - np.array(law[1::2]), rel=0.25)
    drawn = np.cov(model.simulate(1, 20_000, np.random.default_rng(1))[:, 0].T)
    assert np.linalg.norm(drawn - covariance) < 0.1 * np.linalg.norm(covariance)


def test_dcc_futures_follow_the_fitted_law():
    model = DCC.fit(planted(2000, 0.1, 0.85, 0.05, 0.9, rng=2)[0])
    again = DCC.fit(model.simulate(6000, 1, np.random.default_rng(3))[0])
    assert again.garch.reaction.mean() == pytest.approx(model.garch.reaction.mean(), rel=0.2)
    assert again.correlation.reaction == pytest.approx(model.correlation.reaction, rel=0.2)
    assert again.correlation.usual == pytest.approx(model.correlation.usual, abs=0.07)


@pytest.mark.parametrize("name", PEERS)
def test_each_peer_keeps_the_correlations_and_units(name):
    units = np.geomspace(1e-3, 100, 6)
    history = pd.DataFrame(planted(252, 0, 0, 0, 0, rng=4)[0] * units)
    rows = PEERS[name](history, 50, 200, np.random.default_rng(0)).reshape(-1, 6)
    assert rows.std(axis=0) == pytest.approx(history.std().to_numpy(), rel=0.06)
    assert np.corrcoef(rows.T) == pytest.approx(history.corr().to_numpy(), abs=0.08)


@pytest.mark.parametrize("name", PEERS)
def test_each_peer_takes_twins_and_more_assets_than_rows(name):
    values = np.random.default_rng(0).standard_normal((60, 70))
    values[:, 1] = values[:, 0]
    futures = PEERS[name](pd.DataFrame(values), 7, 3, np.random.default_rng(0))
    assert futures.shape == (3, 7, 70)
    assert 0.8 < futures.std() < 1.25


def test_blocks_are_runs_from_anywhere_in_the_history():
    rows = block_bootstrap(pd.DataFrame(np.arange(60.0)), 30, 500, np.random.default_rng(0))[..., 0]
    assert (np.delete(np.diff(rows), 20, axis=1) == 1).all()
    assert set(rows.flat) == set(range(60))
