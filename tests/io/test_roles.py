"""A column takes a role only when its name and its values both fit."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import corrgan as cg
from corrgan.configuration import compose
from corrgan.data.configured import load_split

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")

ROLE_NAMES = ["DAY", "TIME", "Date", "Year", "frame", "run", "trial", "Time (sleep)", "Index"]


def bars(closes):
    opens = closes.shift().fillna(closes)
    ends = pd.DataFrame({"Open": opens, "Close": closes})
    high, low = ends.max(axis=1) * 1.001, ends.min(axis=1) * 0.999
    return pd.DataFrame({"Open": opens, "High": high, "Low": low, "Close": closes, "Volume": 500})


@pytest.mark.parametrize("name", [*ROLE_NAMES, "stimulus", "subject", "unit"])
@pytest.mark.parametrize("kind", ["prices", "signals"])
def test_a_name_alone_takes_no_role(name, kind, prices, returns, saved):
    table = (prices if kind == "prices" else returns).rename(columns={"AAA": name})
    result = cg.read_series(saved(table, index=False), kind=kind)
    assert list(result.columns) == list(table.columns)
    assert_allclose(result, returns, atol=1e-12)


@pytest.mark.parametrize("name", ["frame", "run", "session", "day", "cell", "Index", "mouse"])
def test_counts_with_the_name_of_a_role_stay_variables(name, saved):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(4, (90, 3)), columns=[name, "b", "c"])
    assert_array_equal(cg.read_series(saved(counts, index=False), kind="signals"), counts)


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("labels", [[7, 9], ["a", "b"]])
def test_each_animal_is_a_subject(labels, timed, regions, saved):
    table = regions.assign(Mouse_ID=np.repeat(labels, 60))
    table = table.assign(time=np.arange(120) % 60) if timed else table
    first, second = cg.read_recordings(saved(table, index=False), kind="signals")
    assert [part.attrs["subject"] for part in (first, second)] == list(map(str, labels))
    assert_allclose(pd.concat([first, second]), regions)


@pytest.mark.parametrize("later", [0, 100])
def test_animals_beside_regions_are_the_subjects_of_a_long_table(later, regions, saved):
    times = np.r_[:60, later : later + 60]
    table = regions.assign(mouse=np.repeat(["a", "b"], 60), time=times)
    path = saved(table.melt(["mouse", "time"], var_name="region"), index=False)
    first, second = cg.read_recordings(path, kind="signals")
    assert_allclose(pd.concat([first, second]), regions)


def test_the_number_of_an_animal_is_no_variable(regions, saved):
    table = regions.assign(animal_id=np.random.default_rng(0).permutation(900)[:120])
    with pytest.warns(cg.Notice, match="row labels.*: animal_id"):
        assert_allclose(cg.read_series(saved(table, index=False), kind="signals"), regions)


def test_animals_may_be_species_or_the_variables_of_a_long_table(regions, saved):
    species = regions.assign(animal=np.repeat(["cat", "dog"], 60))
    assert_allclose(cg.read_series(saved(species, index=False), kind="signals"), regions)
    long = regions.assign(time=range(120)).melt("time", var_name="animal").assign(weight=0.5)
    assert_allclose(
        cg.read_series(saved(long, index=False), kind="signals", column="value"), regions
    )


def test_shuffled_frames_are_sorted_and_a_second_time_is_named(regions, saved):
    table = regions.assign(frame=range(120), time=np.arange(120) * 0.72).sample(120, random_state=0)
    with pytest.warns(cg.Notice, match="left out times and row labels.*: frame"):
        assert_array_equal(cg.read_series(saved(table, index=False), kind="signals"), regions)


@pytest.mark.parametrize("ids", [range(1, 41), np.random.default_rng(0).permutation(40) * 7])
def test_one_row_for_each_participant_is_one_table(ids, saved):
    answers = pd.DataFrame(np.random.default_rng(1).integers(1, 6, (40, 3)), columns=list("pqr"))
    path = saved(answers.set_axis(pd.Index(ids, name="participant")))
    with pytest.warns(cg.Notice, match="left out .*: participant"):
        assert_array_equal(cg.read_series(path, kind="signals"), answers)


def test_time_and_columns_settle_it_in_python_flags_and_configs(regions, saved, command):
    table = regions.assign(time=np.arange(120.0) ** 2, order=np.arange(120)[::-1] ** 2 / 7)
    path = saved(table, index=False)
    assert_allclose(cg.read_series(path, kind="signals", time=False), table)
    assert_array_equal(cg.read_series(path, kind="signals", time="order"), regions[::-1])
    chosen = cg.read_series(path, kind="signals", columns=["MT", "time"])
    assert_array_equal(chosen, table[["MT", "time"]])
    for flags in (["--columns", "MT", "time"], ["--columns", "MT,time"]):
        assert command("corr", path, "--kind", "signals", *flags).out.startswith(",MT,time\n")
    assert ",time,order\n" in command("corr", path, "--kind", "signals", "--time", "false").out
    for listed in ("V1,time", "[V1,time]"):
        keys = ["data=neural", f"data.path={path}", "data.time=false", f"data.columns={listed}"]
        assert load_split(**compose("train", keys)["data"]).training.labels == ["V1", "time"]
    with pytest.raises(cg.InputError, match="no column named 'LIP' for columns; it has V1"):
        cg.read_series(path, kind="signals", columns=["V1", "LIP"])


def test_columns_choose_among_the_tickers_of_a_folder_or_a_long_table(prices, returns, saved):
    prices, returns = (table.rename(columns={"BBB": "LOW"}) for table in (prices, returns))
    for ticker in prices:
        folder = saved(bars(prices[ticker]), f"tickers/{ticker}.csv").parent
    long = saved(prices.melt(var_name="Ticker", value_name="Close", ignore_index=False))
    for path in (folder, long):
        result = cg.read_series(path, columns=["LOW", "AAA"])
        assert_allclose(result, returns[["LOW", "AAA"]], atol=1e-12)


def test_close_and_volume_beside_other_prices_need_an_option(prices, returns, saved):
    path = saved(prices.set_axis(["Gold", "Oil", "Close", "Volume"], axis=1))
    with pytest.raises(cg.InputError, match=r"set column to .* or columns to"):
        cg.read_series(path, kind="prices")
    both = cg.read_series(path, kind="prices", columns=["Gold", "Oil"])
    assert_allclose(both, returns[["AAA", "BBB"]], atol=1e-12)
    assert_allclose(cg.read_series(path, column="Close"), returns[["CCC"]], atol=1e-12)


def test_two_tickers_side_by_side_need_their_names(prices, saved):
    with pytest.raises(cg.InputError, match="more than one variable is named Close"):
        cg.read_series(saved(pd.concat([bars(prices.AAA), bars(prices.BBB)], axis=1)))


def test_other_columns_in_a_ticker_s_file_are_named(prices, returns, saved):
    with pytest.warns(cg.Notice, match="left out columns: Gold"):
        result = cg.read_series(saved(bars(prices.AAA).assign(Gold=prices.BBB)))
    assert_allclose(result, returns[["AAA"]], atol=1e-12)


@pytest.mark.parametrize("heads", [("Date", "Date"), ("Date", "Date.1"), ("Date_A", "Date_B")])
@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%Y%m%d"])
def test_each_series_joins_its_own_dates(heads, spelling, prices, saved):
    a, b = prices.AAA, prices.BBB.drop(prices.index[[5, 90]])
    table = pd.concat([a.reset_index(), b.reset_index()], axis=1)
    table.columns = [heads[0], "A", heads[1], "B"]
    result = cg.read_series(saved(table, index=False, date_format=spelling), kind="prices")
    assert_allclose(result, np.log(prices.loc[b.index, ["AAA", "BBB"]]).diff()[1:], atol=1e-12)


def test_tickers_over_their_own_dates_name_the_series(prices, returns, saved):
    table = pd.concat([prices.AAA.reset_index(), prices.BBB[9:].reset_index()], axis=1)
    rows = table.to_csv(header=["Date", "PX_LAST"] * 2, index=False)
    result = cg.read_series(saved("AAA,,BBB,\n" + rows), kind="prices")
    assert list(result.columns) == ["AAA", "BBB"]
    assert_allclose(result[9:], returns[["AAA", "BBB"]][9:], atol=1e-12)


def test_other_dates_among_the_series_need_the_time_option(prices, returns, saved):
    prices.insert(2, "Settled", prices.index + pd.Timedelta(days=2))
    with pytest.raises(cg.InputError, match="some by Settled; set time"):
        cg.read_series(saved(prices), kind="prices")
    assert_allclose(cg.read_series(saved(prices), kind="prices", time="Date"), returns, atol=1e-12)


@pytest.mark.parametrize(
    ("step", "columns"),
    [
        ("MS", {"Date": "{0:%m.%Y}"}),
        ("MS", {"Month": "{0:%m/%Y}"}),
        ("MS", {"Period": "{0:%YM%m}"}),
        ("MS", {"Year": "{0.year}", "Month": "{0.month}"}),
        ("MS", {"month": "{0:%B}", "year": "{0.year}"}),
        ("D", {"Day": "{0.day}", "Month": "{0.month}", "Year": "{0.year}"}),
        ("QS", {"Date": "Q{0.quarter} {0.year}"}),
        ("QS", {"When": "{0.year}-Q{0.quarter}"}),
        ("QS", {"Year": "{0.year}", "Quarter": "Q{0.quarter}"}),
        ("h", {"Date": "{0:%Y.%m.%d}", "Time": "{0:%H:%M}"}),
    ],
)
@pytest.mark.parametrize("marks", [",.", ";,"])
def test_months_quarters_and_dates_in_parts(step, columns, marks, prices, returns, saved):
    dates = pd.date_range("2001", periods=40, freq=step)
    parts = pd.DataFrame({name: map(form.format, dates) for name, form in columns.items()})
    table = parts.join(prices[:40].reset_index(drop=True)).sample(40, random_state=0)
    path = saved(table, index=False, sep=marks[0], decimal=marks[1])
    result = cg.read_series(path, kind="prices")
    assert list(result.index) == list(dates[1:])
    assert_allclose(result, returns[:39], atol=1e-12)


def test_dates_that_a_spreadsheet_respelled_must_stay_in_order(prices, returns, saved):
    def spelled(early):
        return saved(prices.rename(lambda d: d.strftime(early if d.day <= 12 else "%m/%d/%Y")))

    assert_allclose(cg.read_series(spelled("%m-%d-%Y"), kind="prices"), returns, atol=1e-12)
    with pytest.raises(cg.InputError, match="is not a date like"):
        cg.read_series(spelled("%d-%m-%Y"), kind="prices")


@pytest.mark.parametrize("by_year", [False, True])
def test_a_previous_close_undoes_a_split(by_year, prices, returns, saved):
    closes = prices.melt(var_name="ts_code", value_name="close", ignore_index=False)
    closes["pre_close"] = closes.groupby("ts_code").close.shift()
    closes.loc[(closes.ts_code == "BBB") & (closes.index > "2019-06"), ["close", "pre_close"]] /= (
        1.5
    )
    for name, part in closes.groupby(closes.index.year if by_year else "ts_code"):
        folder = saved(part[::-1], f"stocks/{name}.csv").parent
    with pytest.warns(cg.Notice, match="adjusted by the previous close: BBB$"):
        assert_allclose(cg.read_series(folder).sort_index(axis=1), returns, atol=1e-12)


def test_bars_without_a_header_name_the_column_to_choose(prices, returns, saved):
    for ticker in prices:
        folder = saved(bars(prices[ticker]), f"bars/{ticker}.csv", header=False).parent
    with pytest.raises(cg.InputError, match="set column to 4"):
        cg.read_series(folder, kind="prices")
    assert_allclose(cg.read_series(folder, kind="prices", column="4"), returns, atol=1e-12)


@pytest.mark.parametrize("drift", [0.001, -0.001])
def test_bars_are_known_whether_they_rise_or_fall(drift, saved):
    moves = drift + 0.005 * np.tile([4, -2, 1, -4, 2, -1], 7)  # most are below the one before
    closes = pd.Series(30 * np.exp(moves.cumsum()), pd.bdate_range("2022", periods=len(moves)))
    table = bars(closes)
    ends = table[["Open", "Close"]]
    table = table.assign(High=ends.max(axis=1) + 0.01, Low=ends.min(axis=1) - 0.01)
    with pytest.raises(cg.InputError, match="set column to 4"):
        cg.read_series(saved(table, header=False), kind="prices")


def test_letter_codes_are_missing_and_unused_columns_block_nothing(returns, saved):
    table = returns.melt(var_name="PERMNO", value_name="RET", ignore_index=False).astype(object)
    table.insert(1, "DLRET", ["delisted", 0.5] + [""] * (len(table) - 2))
    table.iloc[0, -1], returns.iloc[0, 0] = "C", np.nan
    with pytest.warns(cg.Notice, match="codes C in column RET"):
        assert_allclose(cg.read_series(saved(table), column="RET"), returns, atol=1e-12)


def test_a_sheet_for_each_ticker_is_one_table(prices, returns, tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book, pd.ExcelWriter(tmp_path / "b.xlsx") as other:
        for ticker in prices:
            bars(prices[ticker][:30]).to_excel(book, sheet_name=ticker)
            prices[:30].to_excel(other, sheet_name=ticker)
    result = cg.read_series(tmp_path / "a.xlsx")
    assert list(result.columns) == list(prices.columns)
    assert_allclose(result, returns[:29], atol=1e-12)
    with pytest.raises(cg.InputError, match="set the key option"):
        cg.read_series(tmp_path / "b.xlsx", kind="prices")


@pytest.mark.parametrize(
    ("name", "orientation"), [("a.netts", None), ("a.txt", "variable-by-time")]
)
def test_region_numbers_before_their_series_are_names(name, orientation, regions, saved):
    path = saved(regions.T.set_axis([11, 26, 47, 48, 90]), name, sep="\t", header=False)
    result = cg.read_series(path, kind="signals", orientation=orientation)
    assert list(result.columns) == ["11", "26", "47", "48", "90"]
    assert_array_equal(result, regions)


@pytest.mark.parametrize("below", ["\t", "\n#\t\t"])
@pytest.mark.parametrize("start", ["", "#rest.nii\t0[?]\n\t\t"])
def test_afni_roi_stats(below, start, regions, saved):
    rows = regions.to_csv(sep="\t", header=False, index=False).splitlines(keepends=True)
    header = "#File\tSub-brick" + below + "  \t".join(regions.columns) + "\n"
    result = cg.read_series(saved(header + "".join(start + row for row in rows), "a.1D"))
    assert list(result.columns) == list(regions.columns)
    assert_array_equal(result, regions)


def test_a_ken_french_file_with_spaces(saved):
    text = (
        "This file was created by X using the 202001 CRSP database.\n\n"
        "  Value Weighted -- Monthly\n         Lo 30  Med 40    Hi\n"
        "196201    1.50  -99.99  2.00\n196202   -2.00    3.00  1.00\n196203    0.25   -1.00  4.00\n"
        "\n  Annual\n         Lo 30  Med 40    Hi\n  1962   10.00   20.00  3.00\n\nCopyright 2020\n"
    )
    result = cg.read_series(saved(text, "french.txt"))
    assert list(result.columns) == ["Lo 30", "Med 40", "Hi"]
    assert_allclose(result.loc["1962-02-01"], [-0.02, 0.03, 0.01])
    assert len(result) == 3


@pytest.mark.parametrize(
    "index", [pd.to_timedelta(np.arange(10, 130), "s"), pd.RangeIndex(10, 130, name="frame")]
)
def test_a_parquet_index_of_durations_or_a_named_range_is_the_time(index, regions, tmp_path):
    regions.set_axis(index).to_parquet(tmp_path / "a.parquet")
    assert_array_equal(
        cg.read_series(tmp_path / "a.parquet", kind="signals", start=110), regions[100:]
    )


def test_a_parquet_index_of_months_is_dated_by_a_process_that_wrote_none(regions, tmp_path):
    months = pd.period_range("2001-01", periods=len(regions), freq="M")
    regions.set_axis(months).to_parquet(tmp_path / "a.parquet")
    script = "import corrgan; print(corrgan.read_series('a.parquet', kind='signals').index[1])"
    shown = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert shown.startswith("2001-02-01")


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("a.csv", {"key": "F"}),
        ("a.csv", {"date_format": "%d/%m/%Y"}),
        ("a.csv", {"time": "V1", "orientation": "variable-by-time"}),
        ("a.parquet", {"decimal": ","}),
        ("a.parquet", {"header": False}),
        ("a.npy", {"column": "V1"}),
        ("a.npy", {"time": False}),
    ],
)
def test_an_option_that_does_not_apply_is_refused(name, option, regions, tmp_path):
    regions.to_csv(tmp_path / "a.csv", index=False)
    regions.to_parquet(tmp_path / "a.parquet")
    np.save(tmp_path / "a.npy", regions)
    with pytest.raises(cg.InputError, match=f"{next(iter(option))} does not apply"):
        cg.read_series(tmp_path / name, kind="signals", **option)


def test_signals_named_as_price_fields_are_variables(regions, saved):
    regions.columns = ["Price", "Volume", "Change", "Amount", "Return"]
    assert_array_equal(cg.read_series(saved(regions, index=False), kind="signals"), regions)


def test_a_long_table_whose_time_has_an_unknown_name_asks_for_it(regions, saved):
    path = saved(regions.reset_index(names="step").melt("step", var_name="roi"), index=False)
    with pytest.raises(cg.InputError, match="long table; if so, set time to step"):
        cg.read_series(path, kind="signals")
    assert_array_equal(cg.read_series(path, kind="signals", time="step"), regions)


def test_labels_that_only_describe_the_rows_make_no_long_table(regions, saved):
    path = saved(regions.round(1).assign(region=["north", "south"] * 60), index=False)
    assert_array_equal(cg.read_series(path, kind="signals"), regions.round(1))


def test_a_row_of_totals_is_no_sample(regions, saved):
    samples = regions.rename("sample {}".format)
    samples.loc["Total"] = samples.sum()
    with pytest.raises(cg.InputError, match="last row, Total, sums up"):
        cg.read_series(saved(samples), kind="signals")


def test_row_numbers_before_the_dates_are_named_as_left_out(prices, returns, saved):
    path = saved(prices.reset_index().set_axis(pd.RangeIndex(1, 301, name="No.")))
    with pytest.warns(cg.Notice, match="left out times and row labels.*: No."):
        assert_allclose(cg.read_series(path, kind="prices"), returns, atol=1e-12)
