"""Exports in the styles of data vendors, whose returns are known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import corrgan as cg

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")


def assert_same(result, expected):
    assert list(result.columns) == list(expected.columns)
    assert list(result.index) == list(expected.index)
    assert_allclose(result, expected, atol=1e-12)


def long(prices):
    table = prices.reset_index().melt("Date", var_name="TICKER", value_name="Price")
    return table.assign(Date=table["Date"].dt.strftime("%Y%m%d"))


def folder_of(prices, saved, table):
    for ticker, closes in prices.items():
        folder = saved(table(closes), f"t/{ticker}.csv", index=False).parent
    return folder


def test_column_chooses_the_field_of_a_yfinance_frame(prices, returns, saved):
    frame = pd.concat({"Adj Close": prices**2, "Close": prices}, axis=1, names=["Price", "Ticker"])
    assert_same(cg.read_series(saved(frame), column="Close"), returns)


def test_bloomberg_s_fields_give_the_last_price(prices, returns, saved):
    frame = pd.concat({"PX_OPEN": prices**2, "PX_LAST": prices, "PX_VOLUME": prices * 9}, axis=1)
    assert_same(cg.read_series(saved(frame.swaplevel(axis=1).sort_index(axis=1))), returns)


def test_columns_may_name_tickers_that_stand_over_their_dates(prices, returns, saved):
    parts = [prices[t][n:].reset_index().set_axis([t, ""], axis=1) for n, t in enumerate(prices)]
    body = pd.concat(parts, axis=1).to_csv(header=False, index=False)
    path = saved("AAA,,BBB,,CCC,,DDD,\n" + ",".join(["Date,PX_LAST"] * 4) + "\n" + body)
    result = cg.read_series(path, kind="prices", columns=["CCC", "AAA"])
    assert_same(result[2:], returns[["CCC", "AAA"]][2:])


@pytest.mark.parametrize("name", ["Close Adjusted", "Adjusted Close Price"])
def test_an_adjusted_close_wins_however_it_is_named(name, prices, returns, saved):
    def table(closes):
        return pd.DataFrame({"Close": closes**2, "High": 999, "Low": 1, name: closes}).reset_index()

    assert_same(cg.read_series(folder_of(prices, saved, table)), returns)


@pytest.mark.parametrize("ticker", ["NEW", "BBB", None], ids=["renamed", "shared", "blank"])
def test_crsp_s_numbers_name_the_stocks_where_tickers_do_not(ticker, prices, returns, saved):
    table = long(prices).assign(PERMNO=np.repeat([10001, 10002, 10003, 10004], len(prices)))
    assert_same(cg.read_series(saved(table, index=False)), returns)
    table.loc[100 : len(prices) - 1, "TICKER"] = ticker
    with pytest.warns(cg.Notice, match="TICKER changes or is shared.*PERMNO"):
        result = cg.read_series(saved(table, index=False))
    assert_same(result, returns.set_axis(["10001", "10002", "10003", "10004"], axis=1))


def test_compustat_s_datadate_is_the_time(prices, returns, saved):
    table = long(prices)[["TICKER", "Date", "Price"]].set_axis(["tic", "datadate", "prccd"], axis=1)
    path = saved(table.assign(cshtrd=7), index=False)
    assert_same(cg.read_series(path, kind="prices", column="prccd"), returns)


def test_binance_s_times_may_change_their_unit(prices, returns, saved):
    times = np.where(prices.index.year < 2020, 1, 1000) * prices.index.as_unit("ms").asi8
    folder = folder_of(prices, saved, lambda p: pd.DataFrame({"open_time": times, "close": p}))
    assert_same(cg.read_series(folder), returns)


def test_stooq_s_clock_joins_its_date(prices, returns, saved):
    times = pd.date_range("2024-01-02", periods=len(prices), freq="h")
    stamps = {"<DATE>": times.strftime("%Y%m%d"), "<TIME>": times.strftime("%H%M%S")}
    folder = folder_of(prices, saved, lambda p: pd.DataFrame(stamps | {"<CLOSE>": p.to_numpy()}))
    assert_same(cg.read_series(folder), returns.set_axis(times[1:]))


def test_files_with_unknown_fields_ask_for_the_column(prices, returns, saved):
    folder = folder_of(
        prices, saved, lambda p: pd.DataFrame({"Kurs": p, "Hoch": p + 1}).reset_index()
    )
    with pytest.raises(cg.InputError, match=r"set column to .* Kurs, Hoch"):
        cg.read_series(folder, kind="prices")
    assert_same(cg.read_series(folder, kind="prices", column="Kurs"), returns)


@pytest.mark.parametrize(
    ("form", "extra", "header"),
    [("%Y-%m-%d", {"Sector": "Energy"}, None), ("%Y%m%d", {}, None), ("%Y%m%d", {}, True)],
)
def test_dates_across_are_sorted(form, extra, header, prices, returns, saved):
    table = prices.set_axis(prices.index.strftime(form))[::-1].T.assign(**extra)
    options = {"kind": "prices", "orientation": "variable-by-time", "header": header}
    assert_same(cg.read_series(saved(table), **options), returns)


def test_spreads_never_pass_for_returns_in_silence(prices, returns, saved):
    spreads = prices - prices.mean()
    with pytest.raises(cg.InputError, match="spreads, give their changes"):
        cg.read_series(saved(spreads), kind="prices")
    with pytest.warns(cg.Notice, match="wander as levels do.*in: Spread$"):
        cg.read_series(saved(returns.assign(Spread=spreads.AAA)), kind="returns")
