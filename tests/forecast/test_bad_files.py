"""Whatever a file holds, the command and the backtest give sound results or one clear error."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import corrgan as cg
from corrgan.evaluation.backtest.cases import Plan, load_panel
from corrgan.evaluation.backtest.walk import Model, backtest

pytestmark = pytest.mark.filterwarnings("error", "ignore::corrgan.Notice")
SHARING_FILES = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@SHARING_FILES
@given(data=st.data())
def test_the_command(command, spoiled, saved, tmp_path, data):
    path = saved(spoiled(data, st.sampled_from([120, 60, 59, 1, 0])), index_label="Date")
    (out := tmp_path / "next.npy").unlink(missing_ok=True)
    kind = data.draw(st.sampled_from(["returns", "returns", "prices"]))
    result = command("forecast", path, "--kind", kind, "--horizon", 9, "--size", 2, "--out", out)
    if result.code:
        assert (result.code, result.err.count("error:"), out.exists()) == (2, 1, False)
    else:
        assert cg.check(np.load(out)).valid


def futures(history, horizon, size, rng):
    return cg.forecast(history, horizon=horizon).paths(size, rng=rng).returns


@SHARING_FILES
@given(data=st.data())
def test_the_backtest(spoiled, saved, data):
    path = saved(spoiled(data, st.sampled_from([200, 130, 120, 1])), index_label="Date")
    try:
        panel = load_panel({"path": path, "kind": "returns", "clean": data.draw(st.booleans())})
        plan = Plan.of(panel, data.draw(st.sampled_from([5, 30])), cases=2, draws=20)
        report = backtest(panel, {"markets": Model(futures, [None])}, plan)
    except cg.InputError:
        return
    scores = report.parts[-1].table[["versus_best", "cover", "min_var_ratio"]]
    assert np.isfinite(scores).all(axis=None)
    assert len(report.cases) + sum(report.skipped.values()) == len(plan.moments(panel))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--horizon 0", "horizon must be at least 1"),
        ("--horizon 1000000 --plot fan.png", "past the limit of 20,000,000"),
        ("--horizon 1000000 --size 100000 --paths p.npy", "1 TiB"),
        ("--size 0", "size must be at least 1"),
        ("--columns A0", "needs 2 assets"),
    ],
)
def test_what_is_past_a_limit_is_refused(command, made_up, saved, monkeypatch, options, cause):
    path = saved(made_up(70, 21), index_label="Date")
    monkeypatch.chdir(path.parent)
    result = command("forecast", path, "--kind", "returns", *options.split())
    assert (result.code, cause in result.err) == (2, True)
    assert list(path.parent.iterdir()) == [path]
