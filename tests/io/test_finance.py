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
    return prices.reset_index().melt("Date", var_name="Ticker", value_name="Adj Close")


def yfinance_frame(prices):
    fields = {
        "Close": prices,
        "Open": prices[::-1].set_axis(prices.index),
        "Volume": prices * 0 + 7,
    }
    return pd.concat(fields, axis=1, names=["Price", "Ticker"])


def flattened(prices):
    frame = yfinance_frame(prices)
    return frame.set_axis([f"{ticker}_{field}" for field, ticker in frame.columns], axis=1)


SHAPES = {
    "wide": lambda prices: prices,
    "newest first": lambda prices: prices[::-1],
    "shuffled": lambda prices: prices.sample(frac=1, random_state=0),
    "with a row index": lambda prices: prices.reset_index(),
    "long": long,
    "long with volume": lambda prices: long(prices).assign(Volume=5, Close=1.0),
    "yfinance": yfinance_frame,
    "yfinance by ticker": lambda prices: (
        yfinance_frame(prices).swaplevel(axis=1).sort_index(axis=1)
    ),
    "yfinance flattened": flattened,
}
WRITERS = {"csv": "to_csv", "csv.gz": "to_csv", "xlsx": "to_excel", "parquet": "to_parquet"}


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_in_every_format_gives_the_log_returns(
    shape, suffix, prices, returns, tmp_path
):
    path = tmp_path / f"prices.{suffix}"
    getattr(SHAPES[shape](prices[:40]), WRITERS[suffix])(path)
    assert_same(cg.read_series(path, kind="prices"), returns[:39])


@pytest.mark.parametrize(
    "names",
    [
        ["Open Text", "Close Brothers", "High Tide", "Low Keng Huat"],
        ["Australian Open", "Bishops Close", "Sky High", "Manor Close"],
        ["AAA_Close", "BBB_Adj Close", "CCC_Close", "DDD_Close"],
        ["LOW", "OPEN", "RET", "AAPL"],
        ["LOW", "OPEN", "RET", "HIGH"],
        ["Decile 1", "Decile 2", "Market 3", "Marker 4"],
    ],
)
def test_names_that_only_sound_like_fields_are_variables(names, prices, returns, saved):
    result = cg.read_series(saved(prices.set_axis(names, axis=1)), kind="prices")
    assert_same(result, returns.set_axis(names, axis=1))


def test_signals_have_no_price_fields(regions, saved):
    names = ["Eyes Open", "Eyes Close", "Hand Open", "Hand Close", "Jaw Open"]
    path = saved(regions.set_axis(names, axis=1))
    assert list(cg.read_series(path, kind="signals").columns) == names


def test_flattened_fields_lose_no_ticker_in_silence(prices, returns, saved):
    undated = cg.read_series(saved(flattened(prices), index=False))
    assert list(undated.columns) == list(prices.columns)
    assert_allclose(undated, returns, atol=1e-12)
    with pytest.warns(cg.Notice, match="having no Close: DDD"):
        result = cg.read_series(saved(flattened(prices).drop(columns="DDD_Close")))
    assert_same(result, returns.drop(columns="DDD"))


def test_a_long_table_merges_spellings_and_refuses_contradictions(prices, returns, saved):
    table = long(prices)
    table.loc[7, "Ticker"] = "aaa "
    assert_same(cg.read_series(saved(pd.concat([table, table[:3]]))), returns)
    with pytest.raises(cg.InputError, match="AAA has two different values at 2019-01-02"):
        cg.read_series(saved(pd.concat([table, table[:1].assign(**{"Adj Close": 1.0})])))


def test_dates_along_the_header_turn_the_table(prices, returns, saved):
    assert_same(cg.read_series(saved(prices.T), kind="prices"), returns)


def test_a_folder_of_tickers_uses_the_adjusted_close_and_keeps_every_row(prices, returns, saved):
    for start, (ticker, adjusted) in zip((0, 0, 0, 100), prices.items(), strict=True):
        table = pd.DataFrame({"Open": 1.0, "Close": 2.0, "Adj Close": adjusted, "Volume": 3})
        folder = saved(table[start:], f"tickers/{ticker}.csv").parent
    returns.iloc[:100, 3] = np.nan
    assert_same(cg.read_series(folder), returns)


def test_a_folder_of_years_is_one_table(prices, returns, saved):
    for year in ("2019", "2020"):
        folder = saved(prices.loc[year], f"years/{year}.csv").parent
    assert_same(cg.read_series(folder, kind="prices"), returns)


def test_a_ken_french_file_gives_its_first_table_as_fractions(saved):
    text = (
        "This file was created by X using the 202001 CRSP database.\nMissing: -99.99.\n\n"
        "  Value Weighted -- Monthly\n,Food ,Cars\n"
        "196201,  1.50, -99.99\n196202, -2.00,  3.00\n196203,  0.25, -1.00\n\n"
        "  Annual\n,Food ,Cars\n  1962, 10.00, 20.00\n\nCopyright 2020\n"
    )
    with pytest.warns(cg.Notice, match="first table.*Value Weighted"):
        result = cg.read_series(saved(text))
    expected = {"Food": [0.015, -0.02, 0.0025], "Cars": [np.nan, 0.03, -0.01]}
    assert_same(result, pd.DataFrame(expected, pd.date_range("1962-01", periods=3, freq="MS")))


@pytest.mark.parametrize("ticker_column", [False, True])
def test_frames_stacked_by_mistake_are_refused(prices, saved, ticker_column):
    frames = [yfinance_frame(prices[[ticker]]) for ticker in prices]
    if ticker_column:
        frames = [
            frame.join(pd.DataFrame({("ticker", ""): ticker}, frame.index))
            for frame, ticker in zip(frames, prices, strict=True)
        ]
    with pytest.raises(cg.InputError, match="stacked by mistake"):
        cg.read_series(saved(pd.concat(frames)), kind="prices")


@pytest.mark.parametrize(
    ("values", "kind", "cause"),
    [
        (lambda p: p, None, "does not say"),
        (lambda p: p, "returns", "look like prices"),
        (lambda p: p.pct_change(), "prices", "look like returns"),
        (lambda p: p.pct_change() + 1, "prices", "look like returns"),
        (lambda p: p.assign(Change=p.AAA.diff()), "prices", "Change cannot be prices"),
        (lambda p: p.pct_change().assign(Level=p.AAA), "returns", "Level cannot be returns"),
        (yfinance_frame, "signals", "holds prices"),
    ],
)
def test_kinds_are_never_confused(values, kind, cause, prices, saved):
    with pytest.raises(cg.InputError, match=cause):
        cg.read_series(saved(values(prices)), kind=kind)


def test_two_markets_are_aligned_before_differencing(prices, saved):
    prices.iloc[10::25, :2] = np.nan
    prices.iloc[17::30, 2:] = np.nan
    with pytest.warns(cg.Notice, match="left out 22 of 300 dates"):
        result = cg.read_series(saved(prices), kind="prices")
    assert_same(result, np.log(prices.dropna()).diff().iloc[1:])


def test_a_stray_gap_in_a_wide_table_costs_the_others_nothing(prices, saved):
    wide = pd.concat([prices + shift for shift in range(5)], axis=1).set_axis(range(20), axis=1)
    wide.iloc[50, 0] = np.nan
    result = cg.read_series(saved(wide), kind="prices", clean=False)
    assert (len(result), result.isna().sum().sum()) == (299, 2)


@pytest.mark.parametrize(("sampling", "rule"), [("weekly", "W"), ("monthly", "ME")])
def test_sampling_takes_each_period_s_last_price(sampling, rule, prices, saved):
    coarse = prices.resample(rule).last()
    result = cg.read_series(saved(prices), kind="prices", sampling=sampling)
    assert_allclose(result, np.log(coarse).diff()[1:], atol=1e-12)
    compounded = cg.read_series(saved(prices.pct_change()), kind="returns", sampling=sampling)
    assert_allclose(compounded[1:], coarse.pct_change()[1:], atol=1e-12)


def test_start_and_end_are_inclusive(prices, returns, saved):
    result = cg.read_series(saved(prices), kind="prices", start="2019-03-01", end=2019)
    assert_same(result, returns["2019-03-02":"2019-12-31"])


@pytest.mark.parametrize(
    "tickers",
    [
        ["ON", "NO", "NA", "0700.HK"],
        ["7203", "0700", "^GSPC", "NULL"],
        ["7203", "0700", "6758", "9984"],
    ],
)
@pytest.mark.parametrize("shape", ["wide", "long", "yfinance"])
def test_tickers_stay_text(tickers, shape, prices, saved):
    table = SHAPES[shape](prices.set_axis(tickers, axis=1))
    assert list(cg.read_series(saved(table), kind="prices").columns) == tickers


def test_local_dates_survive_time_zones(prices, returns, saved):
    zones = ("America/New_York", "Asia/Tokyo", "Europe/London", "Australia/Sydney")
    for zone, ticker in zip(zones, prices, strict=True):
        folder = saved(prices[ticker].tz_localize(zone).rename("Close"), f"t/{ticker}.csv").parent
    assert_same(cg.read_series(folder), returns)


def crsp(prices):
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
    table = crsp(prices).assign(PERMNO=np.repeat([10001, 10002, 10003, 10004], len(prices)))
    assert_same(cg.read_series(saved(table, index=False)), returns)
    table.loc[100 : len(prices) - 1, "TICKER"] = ticker
    with pytest.warns(cg.Notice, match="TICKER changes or is shared.*PERMNO"):
        result = cg.read_series(saved(table, index=False))
    assert_same(result, returns.set_axis(["10001", "10002", "10003", "10004"], axis=1))


def test_compustat_s_datadate_is_the_time(prices, returns, saved):
    table = crsp(prices)[["TICKER", "Date", "Price"]].set_axis(["tic", "datadate", "prccd"], axis=1)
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


def test_the_small_percent_returns_of_bonds_are_not_compounded(returns, saved):
    options = {"kind": "returns", "sampling": "monthly"}
    with pytest.raises(cg.InputError, match=r"divide them by 100.*clean"):
        cg.read_series(saved(7 * returns), **options)
    assert len(cg.read_series(saved(7 * returns), clean=False, **options)) == 14
    with pytest.raises(cg.InputError, match="divide them by 100"):
        cg.read_series(saved(4 * returns), **options)
    coins = (4 * returns).set_axis(pd.date_range("2020", periods=len(returns)))
    assert len(cg.read_series(saved(coins), **options)) == 10


def test_a_ticker_s_fields_show_in_any_language_and_order(prices, returns, saved):
    ends = pd.DataFrame({"Zuletzt": prices.AAA, "Erster": prices.AAA.shift() * 1.001})
    table = ends.assign(Umsatz=7, Hoch=ends.max(axis=1) + 2, Tief=ends.min(axis=1) - 2)
    with pytest.raises(cg.InputError, match=r"Zuletzt, Erster, Hoch, Tief look like.*set column"):
        cg.read_series(saved(table), kind="prices")
    assert_allclose(cg.read_series(saved(table), kind="prices", column="Zuletzt"), returns[["AAA"]])


@pytest.mark.parametrize("premiums", [(0, 3, 6, 9), (-1, 0, 0, 1)], ids=["curve", "exchanges"])
def test_prices_that_keep_their_order_are_no_ticker_s_fields(premiums, prices, saved):
    noise = np.random.default_rng(0).normal(0, 0.2, prices.shape)
    table = pd.DataFrame(prices[["AAA"]].to_numpy() + premiums + noise, prices.index, list("ABCD"))
    assert cg.read_series(saved(table), kind="prices", clean=False).shape[1] == 4


@pytest.mark.parametrize("shape", ["long", "yfinance", "wide"])
def test_prices_that_are_marked_as_adjusted_keep_a_halving(shape, prices, saved):
    prices.iloc[150:, 0] /= 2
    table = SHAPES[shape](prices.add_suffix(" adjusted") if shape == "wide" else prices)
    assert cg.read_series(saved(table), kind="prices").iloc[149, 0] < -0.6
    with pytest.raises(cg.InputError, match="splits"):
        cg.read_series(saved(prices.add_suffix(" unadjusted")), kind="prices")


ODD_FILES = {
    "newest first": lambda rows: rows[::-1],
    "a repeated row": lambda rows: [*rows, rows[-1]],
    "an empty line": lambda rows: [*rows[:9], "", *rows[9:]],
    "a dash": lambda rows: [*rows[:9], rows[9].split(",")[0] + ",-", *rows[10:]],
    "a time of day": lambda rows: [row.replace(",", " 16:00:00,") for row in rows],
}


@pytest.mark.parametrize("change", ODD_FILES.values(), ids=ODD_FILES)
def test_an_odd_file_among_many_small_ones_is_read_as_it_is_alone(change, prices, tmp_path):
    header, *rows = prices.iloc[:40, 0].rename("Close").to_csv().splitlines()
    for name, own in zip("ABCDE", [rows, rows, change(rows), rows, rows], strict=True):
        (tmp_path / f"{name}.csv").write_text("\n".join([header, *own]))
    together = cg.read_series(tmp_path, clean=False)
    for name in "CE":
        alone = cg.read_series(tmp_path / f"{name}.csv", clean=False)[name]
        assert len(alone) >= 38
        np.testing.assert_array_equal(together[name][alone.index[12:]], alone[12:])
