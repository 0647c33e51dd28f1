"""Assets in several time zones, on several calendars, or priced at several rates."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import corrgan as cg
from corrgan.io.dates import point_in_time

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


def test_daily_columns_at_several_times_of_day_are_joined_by_date(prices, returns, saved):
    late = prices[["CCC", "DDD"]].shift(freq="15h")
    table = pd.concat([prices[["AAA", "BBB"]], late], axis=1, sort=True)
    assert_allclose(cg.read_series(saved(table), kind="prices"), returns, atol=1e-12)


def test_columns_that_share_no_times_are_refused(prices, saved):
    prices = prices.set_axis(hours(len(prices)))
    late = prices[["CCC", "DDD"]].shift(freq="5min")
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


@pytest.mark.parametrize("sampling", [None, "daily", "weekly"])
@pytest.mark.parametrize("rest", ["Sat Sun", "Fri Sat"])
def test_filled_days_of_rest_read_as_gaps_do(rest, sampling, prices, saved):
    table = prices.set_axis(pd.date_range("2020", periods=len(prices), name="Date"))
    table.loc[table.index.strftime("%a").isin(rest.split()), "AAA"] = np.nan
    filled, gaps = (
        cg.read_series(saved(each), kind="prices", sampling=sampling)
        for each in (table.ffill(), table)
    )
    pd.testing.assert_frame_equal(filled, gaps)


@pytest.mark.parametrize("clock", ["12:00", "12:30", "15:25"])
def test_closes_from_sunday_to_thursday_keep_their_day(clock, prices, returns, saved):
    table = prices.shift(freq=pd.Timedelta(f"{clock}:00") - pd.Timedelta(days=1))
    result = cg.read_series(saved(table.tz_localize("UTC")), kind="prices")
    assert list(result.index) == list(returns.index - pd.Timedelta(days=1))


@pytest.mark.parametrize(
    ("zone", "week"),
    [("Asia/Kolkata", "1111100"), ("Asia/Riyadh", "1111001"), ("Pacific/Auckland", "1111100")],
)
def test_midnights_in_utc_survive_any_week_and_a_saturday_session(zone, week, prices, saved):
    days = pd.bdate_range("2020", periods=len(prices) - 1, freq="C", weekmask=week)
    days = days.union([pd.Timestamp("2020-02-01")])
    path = saved(prices.set_axis(days.tz_localize(zone).tz_convert("UTC")))
    assert list(cg.read_series(path, kind="prices").index) == list(days[1:])


@pytest.mark.parametrize("sampling", [None, "daily"])
def test_several_zones_in_one_utc_index_are_joined_by_date(sampling, prices, returns, saved):
    zones = (NEW_YORK, "Asia/Tokyo", "Europe/London", "Europe/Berlin")
    columns = (prices[name].tz_localize(zone) for name, zone in zip(prices, zones, strict=True))
    path = saved(pd.concat([each.tz_convert("UTC") for each in columns], axis=1, sort=True))
    result = cg.read_series(path, kind="prices", sampling=sampling)
    assert list(result.index) == list(returns.index)
    assert_allclose(result, returns, atol=1e-12)


def test_a_recording_s_clock_is_no_unix_time_in_several_units(regions, saved):
    nanoseconds = pd.Index(10**9 * np.arange(1, len(regions) + 1), name="timestamp")
    result = cg.read_series(saved(regions.set_axis(nanoseconds)), kind="signals")
    assert_allclose(result, regions)


@pytest.mark.parametrize(
    ("kind", "absent", "lost"),
    [
        ("prices", slice("2019-09-05", None), [9]),
        ("prices", slice("2019-09-26", None), []),
        ("prices", slice("2019-06-03", "2019-06-24"), []),
        ("returns", slice("2019-06-03", "2019-06-24"), [6]),
        ("returns", slice(None, "2019-03-25"), [3]),
    ],
)
def test_a_few_days_do_not_count_as_a_month(kind, absent, lost, prices, saved):
    table = prices.pct_change() if kind == "returns" else prices.copy()
    table.loc[absent, "DDD"] = np.nan
    result = cg.read_series(saved(table), kind=kind, sampling="monthly")
    held = table.DDD.resample("ME").count().to_numpy()[-len(result) :] > 0
    assert list(result.index[held & result.DDD.isna()].month) == lost
    assert result.AAA.notna().all()


@pytest.mark.parametrize("suffix", ["csv", "parquet", "unix.csv"])
def test_hours_with_and_without_a_zone_are_not_joined(suffix, prices, saved):
    table = prices.set_axis(hours(len(prices)))
    folder = saved(table[["AAA"]].tz_localize(None).iloc[:140], "t/local.csv").parent
    zoned = table[["BBB"]]
    if "unix" in suffix:
        zoned = zoned.set_axis(pd.Index(zoned.index.as_unit("ms").asi8, name="Date"))
    (zoned.to_parquet if suffix == "parquet" else zoned.to_csv)(folder / f"zoned.{suffix}")
    with pytest.raises(cg.InputError, match=r"zoned.* have a time zone.*local.*set sampling"):
        cg.read_series(folder, kind="prices")
    assert cg.read_series(folder, kind="prices", sampling="daily").shape[1] == 2
