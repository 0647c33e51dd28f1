"""What cannot be data goes, and goes whole. What may be real stays."""

import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.data.panels import load_panels
from corrgan.data.preparation import prepared
from corrgan.io.options import Options, Recording
from corrgan.resources import shipped

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")

ROW = np.arange(300)


def cleaned(frame, kind, **options):
    return prepared(Recording(frame, kind), Options(**options)).frame


def struck(frame):
    return np.flatnonzero(frame.isna().any(axis=1)).tolist()


def scaled(prices, *steps):
    """DDD times each factor, from its row on."""
    factors = np.prod([np.where(row <= ROW, factor, 1) for row, factor in steps], axis=0)
    return prices.assign(DDD=prices.DDD * factors)


@pytest.mark.parametrize(
    ("steps", "rows"),
    [
        ([(100, 3), (102, 1 / 3)], [99, 100, 101]),
        ([(100, 0.41), (104, 1 / 0.41)], [99, 100, 101, 102, 103]),
        ([(100, 0.6), (101, 1 / 0.6)], [99, 100]),
        ([(100, 100), (160, 0.01)], [99, 159]),
    ],
    ids=["two bad days", "four bad days", "a small tick", "pence for months"],
)
@pytest.mark.parametrize("splits", [None, "keep"])
def test_what_cannot_be_real_goes_unasked(steps, rows, splits, prices):
    assert struck(cleaned(scaled(prices, *steps), "prices", splits=splits)) == rows


@pytest.mark.parametrize(
    ("steps", "rows"),
    [
        *(([(100, ratio)], [99]) for ratio in (4 / 5, 3 / 4, 2 / 3, 1 / 2, 2 / 5, 1 / 7, 2, 8)),
        *(([(100, ratio)], [99]) for ratio in (3 / 5, 3 / 2, 0.22, 0.58)),
        ([(100, 2), (160, 0.5)], [99, 159]),
        ([(100, 0.5), (101, 0.91)], [99]),
        ([(100, 0.44), (200, 2.3)], [99, 199]),
        ([(100, 1 / 15.5)], [99]),
        ([(299, 100)], [298]),
        ([(299, 1.6)], [298]),
        ([(100, 0.06), (101, 0.004)], [99, 100]),
        ([(100, 1.25), (103, 0.8)], [99, 102]),
    ],
)
def test_what_may_be_real_stops_the_read_until_splits_is_set(steps, rows, prices, silently):
    table = scaled(prices.assign(DDD=prices.DDD**0.7), *steps)
    date = table.index[rows[0] + 1].date()
    for sampling in (None, "weekly"):
        with pytest.raises(cg.InputError, match=rf"DDD \(.* at {date}\).*splits=remove.*=keep"):
            cleaned(table, "prices", sampling=sampling)
    assert struck(cleaned(table, "prices", splits="remove")) == rows
    with silently():
        assert_allclose(cleaned(table, "prices", splits="keep"), np.log(table).diff()[1:])


def test_a_split_is_found_on_a_bad_day_for_the_market(prices):
    prices[100:] *= 0.93
    assert struck(cleaned(scaled(prices, (100, 0.5)), "prices", splits="remove")) == [99]


def test_a_fall_of_a_fifth_that_weighs_little_is_named_and_kept(prices):
    table = scaled(prices.assign(DDD=prices.DDD**1.3), (100, 0.8))
    with pytest.warns(cg.Notice, match="kept moves.*DDD"):
        assert struck(cleaned(table, "prices")) == []


@pytest.mark.parametrize("dim", [2, 3])
def test_two_classes_of_one_share_split_together(dim, prices):
    table = prices.iloc[:, 1 : 1 + dim].copy()
    table.iloc[100:, :2] /= 2
    with pytest.raises(cg.InputError, match=r"BBB .*, CCC "):
        cleaned(table, "prices")


@pytest.mark.parametrize("use", ["anonymous", "backtest", "returns"])
def test_a_halving_is_kept_and_named_where_one_column_hardly_matters(use, prices, saved):
    table = scaled(prices, (100, 0.5))
    with pytest.raises(cg.InputError, match="splits="):
        load_split(path=saved(table), window=50)
    with pytest.warns(cg.Notice, match=r"kept moves.*DDD \(-49%"):
        if use == "anonymous":
            assert load_split(path=saved(table), window=50, dim=3).training.max_dim == 4
        elif use == "backtest":
            assert load_panels(path=saved(table), kind="prices")[0].returns.DDD.min() < -0.6
        else:
            assert cleaned(table.pct_change(), "returns").DDD.min() < -0.45


def test_the_example_stocks_need_no_option_wherever_they_lie(tmp_path):
    copy = shutil.copy(shipped("data") / "stocks.csv.gz", tmp_path)
    assert cg.read_series(copy, kind="prices").AAPL.min() < -0.7


@pytest.mark.parametrize("days", [1, 5])
def test_a_rate_of_a_few_ticks_is_neither_corrupt_nor_stale(days, prices):
    rate = np.random.default_rng(0).integers(1, 6, len(prices) // days).repeat(days) / 100
    assert_allclose(cleaned(prices.assign(rate=rate), "prices").rate, np.diff(np.log(rate)))


def test_a_crash_and_rebound_in_turmoil_stay(prices):
    moves = [0.85, 0.9, 1.1, 0.8, 0.54, 1.85, 0.9, 1.15, 0.9, 1.1]
    assert struck(cleaned(scaled(prices, *enumerate(moves, 100)), "prices")) == []


@pytest.mark.parametrize("fall", [0.6, 0.5])
def test_a_crash_and_rebound_on_the_market_s_own_bad_day_is_no_bad_tick(fall, prices):
    prices.iloc[100] *= [0.9, 0.9, 0.9, fall]
    assert struck(cleaned(prices, "prices", splits="keep")) == []


def test_a_bad_tick_goes_whole_beside_a_gap(prices):
    wide = pd.concat([prices + 10 * n for n in range(5)], axis=1).set_axis(range(20), axis=1)
    wide.iloc[100, 3] *= 2.5
    wide.iloc[101, 3] = np.nan
    assert struck(cleaned(wide, "prices")) == [99, 100, 101]


@pytest.mark.parametrize("form", [np.expm1, np.positive])
@pytest.mark.parametrize("factor", [3, 100])
def test_a_bad_tick_goes_whole_among_returns(form, factor, prices):
    returns = np.log(scaled(prices, (100, factor), (101, 1 / factor))).diff()[1:]
    assert struck(cleaned(form(returns), "returns")) == [99, 100]


@pytest.mark.parametrize("code", [-9999, 9999, -999.9, -32768, 1e30, -1234.5])
@pytest.mark.parametrize("kind", ["signals", "returns"])
def test_a_row_of_error_codes_goes(code, kind, returns):
    returns.iloc[[40, 41, 90]] = code
    assert_array_equal(cleaned(returns, kind).dropna(), returns.drop(returns.index[[40, 41, 90]]))


def test_codes_go_before_they_reach_a_mean_or_a_price(regions, prices):
    regions.iloc[7, 1] = -999
    trials = Recording(regions, "signals", conditions=pd.Series(np.arange(120) % 2))
    assert prepared(trials, Options()).frame.V2.std() == pytest.approx(1, abs=0.01)
    assert struck(prepared(trials, Options()).frame) == [7]
    prices.iloc[-3:, 3] = 99999
    assert struck(cleaned(prices, "prices")) == [296, 297, 298]


def test_highly_expressed_genes_stay(silently):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(5, (100, 9)), dtype=float)
    counts.iloc[:4, :2] = 50_000, 40_000
    counts.iloc[9, 2] = 99
    with silently():
        assert_array_equal(cleaned(counts, "signals"), counts)


def test_a_lone_extreme_is_named_and_stays_unless_it_is_absurd(regions):
    regions.iloc[7, :2] = 12_345.6, 1.2345e12
    with pytest.warns(cg.Notice, match=r"kept a lone extreme.*V1 \(at 7\)"):
        assert np.argwhere(cleaned(regions, "signals").isna()).tolist() == [[7, 1]]


def test_pegged_prices_are_prices(prices):
    pegs = 1 + prices.pct_change()[1:] / 3
    assert_allclose(cleaned(pegs, "prices"), np.log(pegs).diff()[1:], atol=1e-12)
    with pytest.raises(cg.InputError, match="set clean to False"):
        cleaned(3 * pegs - 2, "prices")
    assert len(cleaned(3 * pegs - 2, "prices", clean=False)) == 298


@pytest.mark.parametrize("sampled", [True, False])
@pytest.mark.parametrize(
    ("sampling", "rules"), [("monthly", ("ME", "BME")), ("weekly", ("W-SUN", "W-FRI"))]
)
def test_periods_that_are_dated_differently_are_joined(sampled, sampling, rules, prices, returns):
    first, second = (pd.date_range("1990-01", periods=300, freq=rule) for rule in rules)
    parts = [prices.iloc[:, :2].set_axis(first), prices.iloc[:, 2:].set_axis(second)]
    table = pd.concat(parts, axis=1, sort=True)
    result = cleaned(table, "prices", sampling=sampling if sampled else None)
    assert_allclose(result, returns, atol=1e-12)


def test_weeks_end_together_and_a_monday_s_split_is_seen_beside_a_market_that_never_closes(prices):
    table = scaled(prices, (98, 0.25)).asfreq("D")
    assert prices.index[98].day_name() == "Monday"
    table["AAA"] = table.AAA.interpolate()
    result = cleaned(table, "prices", sampling="weekly", splits="remove")
    assert result.isna().sum().tolist() == [0, 0, 0, 1]
    expected = np.log(prices.resample("W").last()).diff()[1:]
    assert_allclose(result.iloc[:, :3], expected.iloc[:, :3], atol=1e-12)


@pytest.mark.parametrize("kind", ["prices", "returns", "signals"])
@pytest.mark.parametrize("faulty", [False, True])
def test_cleaning_leaves_its_input_as_it_was(kind, faulty, prices):
    prices = scaled(prices, (100, 4 if faulty else 1), (101, 0.25 if faulty else 1))
    table = prices.pct_change()[1:] if kind == "returns" else prices
    values = table.to_numpy(copy=True)
    values[5, 0] = -9999 if faulty else values[5, 0]
    before = values.copy()
    cleaned(pd.DataFrame(values, table.index, table.columns, copy=False)[:200], kind)
    assert_array_equal(values, before)


def test_volumes_among_prices_are_left_out(prices):
    volumes = np.random.default_rng(0).integers(10**6, 3 * 10**6, len(prices))
    assert "Volume" not in cleaned(prices.assign(Volume=volumes.astype(float)), "prices")
