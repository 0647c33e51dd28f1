import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from corrgan.errors import InputError, Notice
from corrgan.evaluation.backtest.cases import Plan, case_at, load_panel
from corrgan.evaluation.backtest.peers import recent_bootstrap
from corrgan.evaluation.backtest.walk import Model, backtest
from corrgan.networks.checkpoints import open_checkpoint

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")

BRIEF = ["horizon=10", "cases=6", "history=100", "draws=20"]


@pytest.fixture
def market():
    rng = np.random.default_rng(0)
    returns = 0.01 * (rng.standard_normal((500, 8)) + rng.standard_normal((500, 1)))
    dates = pd.bdate_range("2030-01-01", periods=500, name="Date")
    return pd.DataFrame(50 * np.exp(returns.cumsum(axis=0)), dates, list("ABCDEFGH"))


@pytest.fixture
def panel_of(saved):
    return lambda prices, **data: load_panel({"path": saved(prices), "kind": "prices", **data})


def histories_given(panel, plan):
    given = []

    def spy(history, *request):
        given.append(history.copy())
        return recent_bootstrap(history, *request)

    return given, backtest(panel, {"spy": Model(spy, [None])}, plan)


@pytest.mark.parametrize("dim", [5, 8])
def test_nothing_after_a_date_reaches_its_history(market, panel_of, dim):
    later = market.copy()
    later.iloc[221:, 0] = later.iloc[220, 0]  # stale most of the time, so dropped with hindsight
    later.iloc[221:, 1] = np.nan
    later.iloc[221:, 2] = later.iloc[221:, 3]  # a duplicate
    later.iloc[221:, 4] *= 1.1
    first = []
    for prices in market, later:
        panel = panel_of(prices, holdout=str(market.index[221].date()))
        plan = Plan.of(panel, 10, history=100, cases=1, draws=20, dim=dim)
        (history,), report = histories_given(panel, plan)
        assert report.cases.start[0] == market.index[221]
        first.append(history)
    pd.testing.assert_frame_equal(*first, check_exact=True)
    expected = np.log(market).diff().iloc[121:221][first[0].columns]
    assert expected.shape == (100, dim)
    assert first[0].to_numpy() == pytest.approx(expected.to_numpy())


def test_an_oracle_has_no_error_on_the_assets_and_rows_that_remain(market, panel_of):
    truth = np.log(market).diff()
    market.iloc[212:, 0] = np.nan
    market.iloc[230:, 1] = np.nan

    def oracle(history, horizon, size, rng):
        came = truth[truth.index > history.index[-1]].iloc[:horizon][history.columns]
        return np.tile(came, (size, 1, 1))

    panel = panel_of(market)
    with pytest.warns(Notice, match="in no case.*: A$"):
        plan = Plan.of(panel, 30, history=200, cases=2, draws=20)
        report = backtest(panel, {"oracle": Model(oracle, [None])}, plan)
    assert report.marks["oracle"].crps == pytest.approx(0, abs=1e-9)
    counts = report.cases[["assets", "missing_assets", "missing_rows"]]
    assert counts.to_numpy().tolist() == [[8, 1, 1], [6, 0, 0]]
    assert "1 of the cases' 14 assets were missing" in str(report)


def test_a_late_listing_takes_part_once_it_has_a_history(market, panel_of):
    market.iloc[:200, 7] = np.nan
    panel = panel_of(market)
    plan, rng = Plan.of(panel, 10, history=100), np.random.default_rng(0)
    assert ["H" in case_at(panel, now, plan, rng).history for now in (280, 295)] == [False, True]


def test_weekends_filled_with_fridays_prices_change_no_score(market, panel_of):
    tables = []
    for prices in market, market.asfreq("D").ffill():
        panel = panel_of(prices)
        _, report = histories_given(panel, Plan.of(panel, 10, history=100, cases=2, draws=20))
        tables.append(report.parts[-1].table.drop(columns="milliseconds"))
    pd.testing.assert_frame_equal(*tables)


def test_a_week_is_seen_if_its_first_days_are(market, panel_of):
    panel = panel_of(market, sampling="weekly", holdout="2031-06-06")  # a Friday
    plan = Plan.of(panel, 5, history=60, cases=1, draws=20)
    for end, seen in ("2031-05-30", False), ("2031-06-03", True):
        split = {"panels": [{"training": {"unit": "date", "start": "2030-01-01", "end": end}}]}
        report = backtest(panel, {"model": Model(recent_bootstrap, [split])}, plan)
        assert report.exposures["model"].seen.tolist() == [seen]


def test_too_few_draws_for_a_mean_matrix_are_refused(market, panel_of):
    wide = pd.DataFrame(np.exp(0.01 * np.random.default_rng(0).normal(size=(130, 50)).cumsum(0)))
    panel = panel_of(50 * wide.add_prefix("A").set_axis(market.index[:130]))
    with pytest.raises(InputError, match="need draws=25"):
        Plan.of(panel, 5, draws=20, dim=50)


def test_a_case_that_a_model_refuses_is_lost_to_all_and_counted(market, panel_of):
    def choosy(history, *request):
        if history.index[-1].year == 2030:
            raise InputError("too early")
        return recent_bootstrap(history, *request)

    panel, models = panel_of(market), {"choosy": Model(choosy, [None])}
    plan = Plan.of(panel, 10, history=100, cases=3, draws=20)
    report = backtest(panel, models, plan)
    assert {len(each.crps) for each in report.marks.values()} == {2}
    assert "Cases not scored, 1: choosy: too early." in report.setting
    with pytest.raises(InputError, match="no case can be scored: choosy: too early"):
        backtest(panel, models, replace(plan, cases=1))


def test_the_command_scores_unseen_dates_apart(command, market, saved, tmp_path):
    markets = open_checkpoint("markets")
    parent = {
        "panels": [{"training": {"unit": "date", "start": "2030-01-01", "end": "2030-12-31"}}]
    }
    tuned = markets._replace(record=replace(markets.record, ancestors=[parent]))
    tuned.save(path := tmp_path / "<b>tuned.safetensors")
    data = [f"data.path={saved(market)}", "data.dim=4", f"checkpoint=[markets,'{path}']"]
    result = command("benchmark", *data, *BRIEF, f"out={tmp_path}")
    assert result.code == 0
    assert result.out.startswith("Dates unseen by <b>tuned: 3 cases, 2031-")
    facts = json.loads((tmp_path / "report.json").read_text())
    (unseen,), everything = facts["unseen"].values(), facts["scores"]
    assert [everything[name]["dates"] for name in ("markets", "<b>tuned")] == [
        "unseen",
        "partly seen",
    ]
    assert unseen["<b>tuned"]["dates"] == "unseen"
    assert unseen["DCC-GARCH"]["entries"] != everything["DCC-GARCH"]["entries"]
    assert {case["assets"] for case in facts["cases"]} == {4}
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;b&gt;tuned" in page
    assert "<b>" not in page
    assert tmp_path.name not in page


def test_undated_data_cannot_be_told(command, market, saved, tmp_path):
    path = saved(market, index=False)
    result = command("benchmark", f"data.path={path}", *BRIEF, f"out={tmp_path}")
    assert "cannot be told: these data have no dates" in " ".join(result.out.split())
    assert "possibly seen" in result.out


def test_a_download_is_scored_from_the_holdout_on(command, market, monkeypatch, tmp_path):
    monkeypatch.setattr("corrgan.io.yahoo.download_prices", lambda *_, **__: market)
    data = ["data=yahoo", "data.tickers=A,B", "data.holdout=2031"]
    result = command("benchmark", *data, *BRIEF, f"out={tmp_path}")
    assert result.out.startswith("All dates: 6 cases, 2031-01-01 to 2031-12-01")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("checkpoint=markets", "set horizon"),
        ("draws=50", "set horizon"),
        ("horizon=10 checkpoint=equities", "no forecaster"),
        ("horizon=10 size=50", "size does not apply"),
        ("horizon=10 baselines=false", "baselines does not apply"),
        ("horizon=10 data.window=50", "data.window does not apply"),
        ("horizon=10 data.kind=signals", "prices or returns"),
        ("horizon=10 data.dim=9", "data.dim must be at most 8"),
        ("horizon=10 history=400 data.holdout=0.5", "precede data.holdout"),
        ("horizon=10 data.end=2030-05-01", "only 43 of the 86 rows precede"),
        ("horizon=300", "only 250 of the 499 rows"),
        ("horizon=0", "horizon must be at least 5"),
        ("horizon=10 cases=0", "cases must be at least 1"),
        (f"horizon=10 seed={10**20}", "seed must be at most"),
    ],
)
def test_refusals(command, market, saved, tmp_path, overrides, message):
    out = tmp_path / "out"
    result = command("benchmark", f"data.path={saved(market)}", *overrides.split(), f"out={out}")
    assert (result.code, result.out, out.exists()) == (2, "", False)
    assert message in result.err


def test_every_entrant_gets_the_same_filled_history(market, panel_of):
    market.iloc[np.r_[30:500:25], 0] = np.nan
    panel = panel_of(market)
    history = case_at(panel, 400, Plan.of(panel, 10, history=300), np.random.default_rng(0)).history
    gaps = panel.returns.A.loc[history.index].isna()
    assert gaps.sum() == 24
    assert history[gaps].corr().A.drop("A").mean() > 0.3  # zeros would have none


def test_exceedances_are_counted_and_two_models_are_compared_in_pairs(market, panel_of):
    def scaled(size):
        def forecaster(history, horizon, draws, rng):
            shape = draws, horizon, history.shape[1]
            return 0.01 * size * (rng.standard_normal(shape) + rng.standard_normal((*shape[:2], 1)))

        return Model(forecaster, [None])

    panel = panel_of(market)
    plan = Plan.of(panel, dim=None, horizon=10, seed=0, cases=39, history=100, draws=100)
    report = backtest(panel, {"true": scaled(1), "twin": scaled(1), "calm": scaled(0.5)}, plan)
    counts = report.parts[-1].table.exceedances
    assert report.cases.risk_rows.sum() == 390
    assert max(counts["true"], report.cases.filtered_exceedances.sum()) < 12 < 30 < counts["calm"]
    alike, unlike, _ = report.pairs
    assert alike["ratio_low"] < 1 < alike["ratio_high"]
    assert unlike["ratio_high"] < 1
    assert "times the error of calm" in report.summary
