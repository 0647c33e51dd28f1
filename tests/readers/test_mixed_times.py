"""Assets in several time zones, on several calendars, or priced at several rates."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import corrgan as cg
from corrgan.readers.dates import point_in_time

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")

NEW_YORK = "America/New_York"


def hours(count):
    """Across the night in which the clocks go back."""
    return pd.date_range("2024-10-28", periods=count, freq="h", tz=NEW_YORK, name="Date")


@pytest.mark.parametrize(
    ("form", "given"),
    [
        ("%Y-%m-%d %H:%M:%S%z", False),
        ("%d.%m.%Y %H:%M:%S.000 GMT%z", False),
        ("%m/%d/%Y %H:%M %z", True),
    ],
)
def test_hours_with_offsets_go_to_utc_with_a_notice(form, given, prices, saved):
    times = hours(len(prices))
    path = saved(prices.set_axis(times.strftime(form)))
    with pytest.warns(cg.Notice, match="to UTC"):
        result = cg.read_series(path, kind="prices", date_format=form if given else None)
    assert list(result.index) == list(times[1:].tz_convert(None))


def test_a_bound_s_offset_is_never_ignored():
    noon = "2024-10-29 12:00+09:00"
    assert point_in_time("end", noon, hours(99), closing=True) == pd.Timestamp(noon)
    with pytest.raises(cg.InputError, match="give end without one"):
        point_in_time("end", noon, hours(99).tz_localize(None))
    days = pd.date_range("2024-10-28", periods=9)
    assert point_in_time("start", "2024-10-29 00:00-04:00", days) == days[1]


def test_a_live_quote_leaves_the_other_dates_local(prices, returns, saved):
    live = prices[-1:].shift(freq="15h") * 1.01
    table = pd.concat([prices, live]).tz_localize("Asia/Tokyo")
    assert list(cg.read_series(saved(table), kind="prices").index[:-1]) == list(returns.index)


@pytest.mark.parametrize("unix", [False, True])
def test_local_midnights_in_utc_keep_their_day(unix, prices, returns, saved):
    zones = (NEW_YORK, "Asia/Tokyo", "Europe/London", "Europe/Berlin")
    for zone, ticker in zip(zones, prices, strict=True):
        times = prices.index.tz_localize(zone).tz_convert("UTC").as_unit("s")
        table = pd.DataFrame({"time": times.asi8 if unix else times, "close": prices[ticker]})
        folder = saved(table, f"t/{ticker}.csv", index=False).parent
    with pytest.warns(cg.Notice, match="start of the next day"):
        assert_allclose(cg.read_series(folder), returns, atol=1e-12)


def test_closes_late_in_the_utc_day_keep_their_day(prices, returns, saved):
    path = saved(prices.shift(freq="21h").tz_localize("UTC"))
    assert list(cg.read_series(path, kind="prices").index) == list(returns.index)


def test_columns_that_share_no_times_are_refused(prices, saved):
    late = prices[["CCC", "DDD"]].shift(freq="5h")
    table = pd.concat([prices[["AAA", "BBB"]], late], axis=1, sort=True)
    with pytest.raises(cg.InputError, match="do not share their times"):
        cg.read_series(saved(table), kind="prices")


def test_a_month_s_first_day_is_not_joined_to_the_month_before(prices, saved):
    ends = prices.resample("ME").last()
    table = pd.concat([ends[["AAA", "BBB"]], prices.CCC.resample("MS").last()], axis=1, sort=True)
    with pytest.raises(cg.InputError, match="set sampling"):
        cg.read_series(saved(table), kind="prices")
    result = cg.read_series(saved(table), kind="prices", sampling="monthly")
    assert_allclose(result, np.log(ends.iloc[:, :3]).diff()[1:], atol=1e-12)


@pytest.mark.parametrize("kind", ["prices", "returns"])
def test_a_weekly_fund_among_daily_stocks_needs_weekly_sampling(kind, prices, saved):
    weekly = prices.DDD.resample("W-FRI").last()
    if kind == "returns":
        prices, weekly = prices.pct_change(), weekly.pct_change()
    path = saved(prices.assign(DDD=weekly))
    with pytest.warns(cg.Notice, match="coarser sampling keeps: DDD"):
        assert cg.read_series(path, kind=kind).shape == (len(prices) - 1, 3)
    assert "DDD" in cg.read_series(path, kind=kind, sampling="weekly")


def test_weekends_filled_beside_a_coin_count_as_closed(prices, returns, saved):
    table = prices.asfreq("D")
    table["DDD"] = table["DDD"].interpolate()
    with pytest.warns(cg.Notice, match="dates before taking returns"):
        result = cg.read_series(saved(table.ffill()), kind="prices")
    assert_allclose(result, returns, atol=1e-12)
