"""Paths of returns, the truth behind them, and `corrgan forecast`."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch

import corrgan as cg
from corrgan.forecasting.periods import Events, Periods, covariances, draw_rows, normals
from corrgan.matrix.entries import off_diagonal


def test_rows_have_exactly_the_covariance_that_is_given_for_them(stocks):
    ahead, rng = cg.forecast(stocks.iloc[-500:, :7]), torch.Generator().manual_seed(0)
    outlook = ahead._prospect.outlook._replace(
        leverage=torch.zeros(()), daily_leverage=torch.zeros(())
    )
    ahead._prospect.outlook = outlook
    outlook = outlook._replace(
        axis=outlook.axis | {"daily": 0.2 * torch.randn(1, 3, 7, generator=rng)}
    )
    with torch.inference_mode():
        one = ahead._prospect.future(partial(normals, rng, 1, 1)).periods(torch.tensor([[900.0]]))
        one = one._replace(novelty=torch.ones_like(one.novelty))  # large enough to be seen
        many = Periods(*(each.expand(-1, 40_000, *each.shape[2:]) for each in one))
        noise = partial(normals, rng, 1, 40_000)
        rows = draw_rows(outlook, many, Events.of(noise, 1, 21, 7), noise)
    rows = rows.reshape(-1, 7).double().numpy()

    def miss(periods):
        truth = covariances(outlook, periods)[0, 0].numpy()
        scales = np.sqrt(truth.diagonal())
        return np.abs((rows.T @ rows / len(rows) - truth) / np.outer(scales, scales)).max()

    assert miss(one) < 0.015
    assert miss(one._replace(novelty=0 * one.novelty)) > 0.015
    assert miss(one._replace(wobbles=0.8 * one.wobbles)) > 0.015


def test_returns_follow_the_matrices_and_volatilities_of_their_own_period(stocks):
    paths = cg.forecast(stocks.iloc[-756:, :5], horizon=100).paths(3000, rng=0)
    assert list(paths.lengths) == [20] * 5
    assert (paths.matrices.shape, paths.volatilities.shape) == ((3000, 5, 5, 5), (3000, 5, 5))
    scores = paths.returns.reshape(3000, 5, 20, 5) / paths.volatilities[:, :, None]
    white = np.linalg.solve(np.linalg.cholesky(paths.matrices), scores.mT).mT.reshape(-1, 5)
    assert np.cov(white.T) == pytest.approx(np.eye(5), abs=0.03)


def test_decades_stay_sane_and_move_as_markets_do(stocks):
    history = stocks.iloc[-2000:-1000]
    paths = cg.forecast(history, horizon=252 * 40).paths(6, rng=0)
    level, size = off_diagonal(paths.matrices).mean(-1), np.log(paths.volatilities).mean(-1)
    assert np.corrcoef(np.diff(level).ravel(), np.diff(size).ravel())[0, 1] > 0.3
    assert np.mean([np.corrcoef(each[:-1], each[1:])[0, 1] for each in level]) > 0.5
    last = paths.returns[:, -2520:]
    growth = last.std(axis=1) / history.std().to_numpy()
    assert 0.2 < growth.min() < growth.max() < 7  # real stocks' decades run from 0.3 to 4
    assert 0.6 < np.median(growth) < 1.6
    late = off_diagonal(paths.matrices[:, -120:]).mean((0, 1))
    assert np.corrcoef(late, off_diagonal(history.corr().to_numpy()))[0, 1] > 0.8


def test_no_asset_runs_wilder_than_real_ones_have(stocks, monkeypatch):
    history = stocks.loc["2006":"2008-10"]
    ahead, today = cg.forecast(history), history.ewm(halflife=63).std().iloc[-1].to_numpy()
    assert (ahead.paths(5000, rng=0).volatilities / today).max() < 20  # real stocks' record is 16
    monkeypatch.setattr("corrgan.forecasting.future.WILDEST_JUMPS", np.inf)
    assert (ahead.paths(5000, rng=0).volatilities / today).max() > 20


def test_losses_beyond_all_get_a_notice_where_the_returns_may_be_simple(made_up, recwarn):
    returns = made_up(100, 3)
    for units in 1, 100:  # no such loss comes, and then they are percentages
        cg.forecast(units * returns).paths(100, rng=0)
    assert not recwarn
    with pytest.warns(cg.Notice, match="log1p"):
        cg.forecast(25 * returns).paths(100, rng=0)
    with pytest.warns(cg.Notice, match="log1p") as notices:
        list(cg.forecast(25 * returns).path_chunks(3000, rng=0))
    assert len(notices) == 1


def test_rare_losses_beyond_all_get_no_notice_however_they_are_drawn(made_up, recwarn):
    ahead, rng = cg.forecast(10 * made_up(100, 3)), np.random.default_rng(0)
    ruins = [(ahead.paths(size, rng=rng).returns < -1).sum() for size in [2000] + 100 * [20]]
    assert (any(ruins[1:]), len(recwarn)) == (True, 0)


@pytest.mark.parametrize(
    ("kind", "output", "is_noted"),
    [("returns", "--paths", True), ("prices", "--paths", False), ("returns", "--plot", False)],
)
def test_the_command_notes_such_losses_only_where_they_matter(
    command, made_up, saved, kind, output, is_noted
):
    returns = 25 * made_up(100, 3)
    path = saved(np.exp(returns.cumsum()) if kind == "prices" else returns, index_label="Date")
    wanted = [path.with_suffix(".npy"), "--size", 100] if output == "--paths" else [f"{path}.png"]
    result = command("forecast", path, "--kind", kind, "--no-clean", "--seed", 0, output, *wanted)
    assert (result.code, "log1p" in result.err) == (0, is_noted)


@pytest.mark.filterwarnings("ignore:.*are singular")
@pytest.mark.parametrize(("size", "horizon"), [(0, 5), (700, 50), (2, 30_011), (1, 220_000)])
def test_streamed_rows_are_those_of_paths(made_up, size, horizon):
    ahead = cg.forecast(made_up(100, 20), horizon=horizon)
    paths = ahead.paths(size, rng=3)
    streamed = np.concatenate([np.empty((0, 20)), *ahead.path_chunks(size, rng=3)])
    assert (streamed == paths.returns.reshape(-1, 20)).all()
    assert paths.lengths.sum() == horizon
    assert np.allclose(
        ahead.sample(size, rng=3)[-1:],
        [np.corrcoef(x.T) for x in paths.returns[-1:]] or 0,
        atol=1e-6,
    )
    assert paths.volatilities.shape == (size, len(paths.lengths), 20)


def test_the_truth_is_the_same_in_any_pieces_and_order(made_up, monkeypatch):
    ahead = cg.forecast(made_up(100, 4), horizon=100)
    whole = ahead.paths(7, rng=0)
    volatilities, matrices = whole.volatilities, whole.matrices
    for periods in 2, 12:
        monkeypatch.setattr("corrgan.forecasting.paths.TRUTH_ENTRIES", 16 * periods)
        cut = ahead.paths(7, rng=0)
        assert cut.matrices == pytest.approx(matrices, abs=1e-12)
        assert cut.volatilities == pytest.approx(volatilities, rel=1e-12)


def test_too_much_for_memory_is_refused_with_the_way_out(made_up):
    with pytest.raises(cg.InputError, match="path_chunks"):
        cg.forecast(made_up(100, 20)).paths(10**8)


def test_simulate_follows_a_path_of_matrices():
    path = np.array([[[1, r], [r, 1]] for r in (0.8, -0.5, 0.0)])
    sizes = np.array([[1.0, 2], [3, 4], [5, 6]])
    series = cg.simulate(path, 100, rng=0, exact=True, volatilities=sizes)
    for rows, matrix, size in zip(np.split(series, [33, 66]), path, sizes, strict=True):
        assert np.cov(rows.T) == pytest.approx(matrix * np.outer(size, size))
    with pytest.raises(cg.InputError, match="raise the length"):
        cg.simulate(path, 2)


@pytest.fixture
def prices(made_up, tmp_path):
    table = 100 * np.exp(made_up(300, 4).cumsum())
    table.to_csv(tmp_path / "prices.csv", index_label="Date")
    return tmp_path / "prices.csv"


def test_the_command_gives_what_python_gives(command, prices, tmp_path):
    files = {
        name: tmp_path / file
        for name, file in [
            ("out", "m.npz"),
            ("paths", "p.csv"),
            ("expected", "e.csv"),
            ("plot", "f.png"),
        ]
    }
    outputs = [f"--{name}={file}" for name, file in files.items()]
    result = command(
        "forecast",
        prices,
        *["--kind", "prices", "--horizon", "30", "--size", "3", "--seed", "1"],
        *outputs,
    )
    assert (result.code, result.out) == (0, "")
    ahead = cg.forecast(cg.read_series(prices, kind="prices"), horizon=30)
    matrices, labels = cg.read_matrices(files["out"])
    assert labels == ahead.labels
    assert (matrices == ahead.sample(3, rng=1)).all()
    table = pd.read_csv(files["paths"], index_col=["path", "row"])
    assert table.to_numpy() == pytest.approx(ahead.paths(3, rng=1).returns.reshape(90, 4))
    assert table.index[31] == (2, 2)
    assert matrices[1] == pytest.approx(table.loc[2].corr().to_numpy(), abs=1e-6)
    assert (cg.read_matrices(files["expected"])[0] == ahead.expected().to_numpy()).all()
    assert files["plot"].read_bytes().startswith(b"\x89PNG")


def test_the_command_names_the_assets_that_it_leaves_out(command, prices):
    table = pd.read_csv(prices, index_col=0)
    table.iloc[:-8, 0] = table.iloc[-40:, 1] = np.nan
    table.to_csv(prices)
    result = command("forecast", prices, "--kind", "prices")
    assert (result.code, result.out.splitlines()[0]) == (0, ",A2,A3")
    assert "A0, A1" in result.err


def test_any_output_can_go_to_standard_output(command, prices, tmp_path):
    start = ["forecast", prices, "--kind", "prices"]
    assert command(*start, "--paths", "-").out.startswith("path,row,A0")
    assert command(*start, "--out", "-", "--paths", tmp_path / "p.npy").out.startswith(",A0")
    assert command(*start, "--expected", "-", "--size", 5).code == 2


def test_the_command_takes_a_stress(command, prices, tmp_path):
    stressed = ["forecast", prices, "--kind", "prices", "--entry", "A0", "A3", 0.5]
    assert command(*stressed, "--out", tmp_path / "m.npy").code == 0
    assert np.load(tmp_path / "m.npy")[0, 3] == pytest.approx(0.5, abs=1e-9)
    assert command(*stressed, "--paths", tmp_path / "p.npy").code == 0
    assert np.corrcoef(np.load(tmp_path / "p.npy")[0].T)[0, 3] == pytest.approx(0.5, abs=1e-9)


def test_a_backtest_gives_a_notice_once_for_all_its_cases(command, made_up, tmp_path):
    returns = made_up(700, 3) * [1, 1, 0.01]
    returns.iloc[300, 2] = -0.15
    returns.to_csv(tmp_path / "r.csv", index_label="Date")
    data = [f"data.path={tmp_path / 'r.csv'}", "data.kind=returns", "data.holdout=0.2"]
    result = command("benchmark", *data, "horizon=21", "cases=3", "draws=20", f"out={tmp_path}")
    assert (result.code, result.err.count("riskier")) == (0, 1)


def test_the_command_does_not_write_over_its_input(command, prices):
    before = prices.read_bytes()
    assert command("forecast", prices, "--kind", "prices", "--paths", prices).code == 2
    assert prices.read_bytes() == before
