import numpy as np
import pandas as pd
import pytest

import corrgan as cg
from corrgan.data.quality import copied_stretches

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")

ROW = np.arange(300)


@pytest.mark.parametrize(
    ("fault", "notice"),
    [
        (lambda p: 7.0, "constant columns: DDD"),
        (lambda p: np.nan, "empty columns: DDD"),
        (lambda p: 100 * 1.0001**ROW, "constant columns: DDD"),
        (lambda p: p.DDD.where(ROW % 5 == 0).ffill(), r"stale columns: DDD \(unchanged 80%"),
        (lambda p: p.DDD * np.where(ROW % 9 == 4, 100, 1), "corrupt columns: DDD"),
        (lambda p: (p.BBB * 3).astype("float32"), r"duplicate columns: DDD \(a duplicate of BBB"),
        (
            lambda p: p.BBB.where(ROW < 220, p.DDD * 4),
            r"duplicate columns: DDD \(a duplicate of BBB",
        ),
    ],
)
def test_a_faulty_column_is_named_and_left_out(fault, notice, prices, saved):
    path = saved(prices.assign(DDD=fault(prices)))
    with pytest.warns(cg.Notice, match=notice):
        result = cg.read_series(path, kind="prices", splits="keep")
    assert list(result.columns) == ["AAA", "BBB", "CCC"]
    assert result.notna().all(axis=None)
    assert "DDD" in cg.read_series(path, kind="prices", clean=False)


@pytest.mark.parametrize(
    ("fault", "notice", "rows"),
    [
        (lambda p: p.DDD / np.where(ROW >= 100, 4, 1), "unadjusted splits: DDD", [99]),
        (lambda p: p.DDD / np.where(ROW >= 100, 2, 1), "unadjusted splits: DDD", [99]),
        (lambda p: p.DDD * np.where(ROW == 100, 2.5, 1), "bad ticks", [99, 100]),
        (
            lambda p: p.DDD.mask((ROW > 100) & (ROW < 130)).ffill(),
            "flat prices: DDD",
            range(100, 130),
        ),
        (lambda p: p.DDD.mask(ROW > 100).ffill(), "flat prices: DDD", range(100, 299)),
    ],
)
def test_a_faulty_stretch_goes_and_the_rest_stays(fault, notice, rows, prices, saved):
    with pytest.warns(cg.Notice, match=notice):
        result = cg.read_series(
            saved(prices.assign(DDD=fault(prices))), kind="prices", splits="remove"
        )
    assert list(np.flatnonzero(result.isna().any(axis=1))) == list(rows)


def test_weekly_sampling_loses_the_week_of_a_split_but_not_a_crash_and_rebound(prices, saved):
    crash = np.interp(ROW, [147, 152, 157], [0, -1, 0])
    table = prices.assign(
        CCC=prices.CCC * np.exp(crash), DDD=prices.DDD / np.where(ROW >= 100, 4, 1)
    )
    result = cg.read_series(saved(table), kind="prices", sampling="weekly", splits="remove")
    assert result.CCC.min() < -0.9
    assert result.isna().sum().tolist() == [0, 0, 0, 1]
    assert np.isnan(result.loc["2019-05-24", "DDD"])


def test_a_corrupt_column_is_found_among_returns_but_percent_is_not_corrupt(prices, saved):
    returns = prices.assign(DDD=prices.DDD * np.where(ROW % 9 == 4, 100, 1)).pct_change()
    with pytest.warns(cg.Notice, match="corrupt columns: DDD"):
        assert "DDD" not in cg.read_series(saved(returns), kind="returns")
    assert cg.read_series(saved(prices.pct_change() * 100), kind="returns").shape == (299, 4)


def test_a_corrupt_column_s_gaps_cost_the_others_no_dates(prices, saved):
    corrupt = (prices.DDD * np.where(ROW % 9 == 4, 100, 1)).mask(ROW % 10 == 7)
    assert len(cg.read_series(saved(prices.assign(DDD=corrupt)), kind="prices")) == 299


@pytest.mark.parametrize(
    "sound",
    [
        lambda p: p.assign(
            DDD=p.DDD.where(np.random.default_rng(0).random(300) < 0.6).ffill().bfill()
        ),
        lambda p: p.mul(np.where(ROW >= 100, 0.5, 1), axis=0),
        lambda p: p.assign(DDD=p.AAA * (1 + 1e-4 * np.random.default_rng(0).standard_normal(300))),
    ],
    ids=["thinly traded", "the market halves", "two funds on one index"],
)
def test_sound_prices_pass_untouched(sound, prices, saved, silently):
    with silently():
        result = cg.read_series(saved(sound(prices)), kind="prices")
    assert result.shape == (299, 4)
    assert result.notna().all(axis=None)


def test_sparse_neurons_and_close_regions_pass_untouched(regions, saved, silently):
    once = (np.arange(120) == 30) * 500.0
    close = regions.V1 + 0.002 * np.random.default_rng(0).standard_normal(120)
    table = regions.assign(once=once, same_bin=once / 500, close=close, loud=regions.V2**3 * 1e6)
    with silently():
        result = cg.read_series(saved(table, index=False), kind="signals")
    pd.testing.assert_frame_equal(result, table, check_index_type=False)


@pytest.mark.parametrize(
    ("code", "notice"), [(-9999, "corrupt values: MT"), (np.inf, "infinite.*MT")]
)
def test_an_error_code_among_signals_is_missing(code, notice, regions, saved):
    regions.loc[40, "MT"] = code
    with pytest.warns(cg.Notice, match=notice):
        result = cg.read_series(saved(regions, index=False), kind="signals")
    assert np.argwhere(result.isna()).tolist() == [[40, 2]]


@pytest.mark.parametrize("start", [0, 64 * 700, 64 * 1000])
def test_a_copied_stretch_is_found_anywhere_in_a_long_table(start):
    series = np.random.default_rng(0).standard_normal((4, 64 * 1000 + 40))
    series[3, start : start + 64] = 2 * series[1, start : start + 64]
    (pair, times), *others = copied_stretches(series, 64).items()
    assert (pair, others) == ((1, 3), [])
    assert list(np.flatnonzero(times)) == list(range(series.shape[1])[start : start + 64])


def test_a_rescaled_copy_of_a_channel_is_a_duplicate(regions, saved):
    with pytest.warns(cg.Notice, match=r"copy \(a duplicate of V2"):
        cg.read_series(saved(regions.assign(copy=5 - 2 * regions.V2), index=False), kind="signals")
