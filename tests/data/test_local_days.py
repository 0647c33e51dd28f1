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


def in_zones(prices, dates, zones, apart, saved):
    parts = [stamped(prices, name, dates, zone) for name, zone in zip(prices, zones, strict=True)]
    path = saved(pd.concat(parts), index=False)
    for part in parts if apart else []:
        path = saved(part[["time", "close"]], f"t/{part.symbol[0]}.csv", index=False).parent
    return path


ASIA = ("Asia/Tokyo", "America/New_York", "Asia/Shanghai", "UTC")
EUROPE = ("Europe/London", "Europe/Berlin", "Europe/Berlin", "Europe/Athens")


@pytest.mark.parametrize("apart", [False, True], ids=["one table", "a folder"])
@pytest.mark.parametrize("zones", [ASIA, EUROPE])
@pytest.mark.parametrize("freq", ["B", "W-MON", "MS"])
def test_the_calendar_shows_eastern_midnights(freq, zones, apart, prices, returns, saved):
    dates = pd.date_range("1995", periods=len(prices), freq=freq)
    result = cg.read_series(in_zones(prices, dates, zones, apart, saved), kind="prices")
    assert list(result.index) == list(dates[1:])
    assert_allclose(result, returns, atol=1e-12)


@pytest.mark.parametrize("apart", [False, True], ids=["one table", "a folder"])
def test_seven_days_a_week_fit_both_readings(apart, prices, returns, saved, command):
    dates = pd.date_range("1995", periods=len(prices))
    path = in_zones(prices, dates, ASIA, apart, saved)
    with pytest.raises(cg.InputError, match=r"times of AAA, CCC are late.*set next_day"):
        cg.read_series(path)
    assert_allclose(cg.read_series(path, next_day=["AAA", "CCC"]), returns, atol=1e-12)
    as_stamped = cg.read_series(path, next_day="none")
    assert_allclose(as_stamped.AAA[dates[1] : dates[-2]], returns.AAA[1:], atol=1e-12)
    assert command("corr", path, "--next-day", "AAA,CCC").code == 0


@pytest.mark.parametrize(
    ("freq", "clock"), [("B", "21h"), ("W-FRI", "21h"), ("ME", "21h"), ("D", "86399s")]
)
def test_late_closes_keep_their_date_beside_other_times(freq, clock, prices, returns, saved):
    dates = pd.date_range("1995", periods=len(prices), freq=freq, tz="UTC", name="Date")
    table = prices.set_axis(dates)
    table = pd.concat([table.iloc[:, :2].shift(freq=clock), table.iloc[:, 2:]], axis=1, sort=True)
    assert_allclose(cg.read_series(saved(table), kind="prices"), returns, atol=1e-12)


def test_next_day_is_refused_where_it_could_move_nothing(prices, saved):
    with pytest.raises(cg.InputError, match="next_day is for daily rows with dates"):
        cg.read_series(saved(prices, index=False), kind="prices", next_day="AAA")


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


@pytest.mark.parametrize("freq", ["D", "W-MON"])
def test_a_midnight_beside_a_late_close_is_asked_about(freq, prices, returns, saved):
    dates = pd.date_range("1995", periods=len(prices), freq=freq)
    midnights = stamped(prices, "AAA", dates, "Asia/Tokyo")
    closes = stamped(prices, "BBB", dates + pd.Timedelta(hours=16), "America/New_York")
    path = saved(pd.concat([midnights, closes]), index=False)
    with pytest.raises(cg.InputError, match="set next_day"):
        cg.read_series(path)
    assert_allclose(cg.read_series(path, next_day="AAA"), returns[["AAA", "BBB"]], atol=1e-12)


@pytest.mark.parametrize("kind", ["prices", "returns"])
def test_eastern_midnights_cut_down_to_their_dates_in_utc(kind, prices, returns, saved):
    table = prices if kind == "prices" else returns
    path = saved(pd.concat([table.AAA.shift(-1, "D"), table.iloc[:, 1:]], axis=1, sort=True))
    with pytest.raises(cg.InputError, match=r"weeks of AAA begin on Sunday.*next_day"):
        cg.read_series(path, kind=kind)
    assert_allclose(cg.read_series(path, kind=kind, next_day="AAA"), returns, atol=1e-12)
    assert len(cg.read_series(path, kind=kind, next_day="none")) != len(returns)
