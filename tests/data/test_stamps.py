"""A day that is stamped with the evening before still meets the other columns' same day."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import corrgan as cg

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")


def stamped(prices, name, dates, zone):
    times = dates.tz_localize(zone).tz_convert("UTC")
    return pd.DataFrame({"time": times, "symbol": name, "close": prices[name].to_numpy()})


@pytest.mark.parametrize("apart", [False, True], ids=["one table", "a folder"])
@pytest.mark.parametrize("freq", ["D", "W-MON", "MS"])
def test_eastern_midnights_in_utc(freq, apart, prices, returns, saved):
    dates = pd.date_range("1995", periods=len(prices), freq=freq)
    zones = ("Asia/Tokyo", "America/New_York", "Asia/Shanghai", "UTC")
    parts = [stamped(prices, name, dates, zone) for name, zone in zip(prices, zones, strict=True)]
    path = saved(pd.concat(parts), index=False)
    for part in parts if apart else []:
        path = saved(part[["time", "close"]], f"t/{part.symbol[0]}.csv", index=False).parent
    result = cg.read_series(path, kind="prices")
    assert list(result.index) == list(dates[1:])
    assert_allclose(result, returns, atol=1e-12)


@pytest.mark.parametrize(("freq", "rows"), [("D", 200), ("W-MON", 104), ("MS", 36)])
def test_a_modest_correlation_is_enough(freq, rows, saved):
    moves = 0.01 * cg.simulate([[1, 0.4], [0.4, 1]], rows - 1, rng=0, exact=True)
    prices = np.exp(pd.DataFrame([[0, 0], *moves], columns=["A", "B"]).cumsum())
    dates = pd.date_range("1995", periods=rows, freq=freq)
    parts = [stamped(prices, "A", dates, "Asia/Tokyo"), stamped(prices, "B", dates, "UTC")]
    assert_allclose(cg.read_series(saved(pd.concat(parts), index=False)), moves, atol=1e-12)


@pytest.mark.parametrize("zone", ["America/New_York", None])
def test_currencies_whose_day_begins_at_five_in_new_york(zone, prices, returns, saved):
    evenings = (prices.index - pd.Timedelta(hours=7)).tz_localize(zone)
    saved(prices[["AAA"]].set_axis(evenings), "t/AAA.csv")
    folder = saved(prices.iloc[:, 1:], "t/others.csv").parent
    with pytest.warns(cg.Notice, match="start of the next day.*: AAA$"):
        assert_allclose(cg.read_series(folder, kind="prices"), returns, atol=1e-12)


@pytest.mark.parametrize("week", ["1111100", "1111001", "1111111"])
def test_a_market_that_follows_new_york_a_day_later_keeps_its_dates(week, saved):
    days = pd.date_range("2015", periods=1500, tz="UTC", name="Date")
    moves = 0.01 * np.random.default_rng(0).standard_normal((1501, 2))
    table = np.exp(pd.DataFrame(moves[1:] + moves[:-1, :1] * [0, 1], days, ["US", "far"]).cumsum())
    table.loc[days.day_of_week >= 5, "US"] = np.nan
    table.loc[[week[day] == "0" for day in days.day_of_week], "far"] = np.nan
    expected = np.log(table.dropna()).diff()[1:]
    assert_allclose(cg.read_series(saved(table), kind="prices"), expected, atol=1e-12)
