"""Tables as people save them give the clean result, or a message that names the cause."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import corrgan as cg
from corrgan.data import recordings as reading
from corrgan.io.layout import Layout
from corrgan.io.table import read_blocks, read_table

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")


def header(change):
    return lambda text: re.sub(r"^.*", lambda line: change(line[0]), text, count=1)


def below_header(line):
    return lambda text: text.replace("\n", f"\n{line}\n", 1)


def grouped(text):
    text = text.replace(",", ";").replace(".", ",")
    return re.sub(r"\b(\d)(\d{3}),", r"\1.\2,", text)


SAVED_AS = {
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "   "),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "thousands": grouped,
    "quoted": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "padded": lambda text: text.replace(",", " , "),
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "lower case": header(str.lower),
    "upper case": header(str.upper),
    "empty rows": lambda text: below_header("\n,,\n  ")(text) + "\n,,,,\n",
    "title": lambda text: "Export, 3 March 2024\nby the desk\n\n" + text,
    "padded title": lambda text: "Export" + "," * text.partition("\n")[0].count(",") + "\n" + text,
    "separator line": lambda text: "sep=,\n" + text,
}


@pytest.fixture(params=["wide", "long", "regions"])
def sample(request, prices, returns, regions):
    if request.param == "regions":
        return regions.to_csv(index=False), "signals", regions
    table = prices.reset_index()
    if request.param == "long":
        table = table.melt("Date", var_name="Ticker", value_name="Close")
    return table.to_csv(index=False), "prices", returns


@pytest.mark.parametrize("way", SAVED_AS)
def test_another_way_of_saving_gives_the_same_series(way, sample, saved):
    text, kind, expected = sample
    result = cg.read_series(saved(SAVED_AS[way](text)), kind=kind)
    assert list(result.columns.str.upper()) == list(expected.columns)
    assert_allclose(result, expected, atol=1e-12)


@pytest.mark.parametrize(
    "spelling",
    [
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%m/%d/%y",
        "%y-%m-%d",
        "%Y/%m/%d",
        "%Y%m%d",
        "%d %b %Y",
        "%d-%b-%y",
        "%B %d, %Y",
        "%m/%d/%Y %I:%M %p",
        "%Y-%m-%dT16:00:00Z",
        "%d %m %Y",
        "%a %d %b %Y",
        "%Y-%b-%d",
        "%Y年%m月%d日",
        "%d/%m/%Y %H:%M:%S.000",
    ],
)
def test_date_spellings(spelling, prices, returns, saved):
    path = saved(prices[::-1].rename_axis("When"), date_format=spelling)
    assert list(cg.read_series(path, kind="prices").index) == list(returns.index)


@pytest.mark.parametrize("spelling", ["%b-%y", "%B %y", "%y-%b", "%m/%y", "%d %B %y"])
def test_years_of_two_digits_lie_in_the_past(spelling, prices, saved):
    prices.index = pd.date_range("1962", periods=300, freq="MS", name="Date")
    result = cg.read_series(saved(prices[::-1], date_format=spelling), kind="prices")
    assert list(result.index) == list(prices.index[1:])


def test_days_without_a_year_are_not_sorted_as_years(prices, returns, saved):
    path = saved(prices[:60], date_format="%b-%d")
    with pytest.raises(cg.InputError, match="set date_format to '%b-%y' or '%b-%d'"):
        cg.read_series(path, kind="prices")
    result = cg.read_series(path, kind="prices", date_format="%b-%d")
    assert_allclose(result, returns[:59], atol=1e-12)


@pytest.mark.parametrize(("unit", "epoch"), [("1D", "1899-12-30"), ("1s", "1970"), ("1ms", "1970")])
def test_dates_as_numbers(unit, epoch, prices, returns, saved):
    prices.index = (prices.index - pd.Timestamp(epoch)) // pd.Timedelta(unit)
    assert list(cg.read_series(saved(prices), kind="prices").index) == list(returns.index)


@pytest.mark.parametrize("rarer", [False, True])
def test_series_and_matrices_spell_numbers_alike(rarer, saved):
    spelled = {"$1,234.50": 1234.5, "12.5%": 0.125, "-1e-3": -0.001, "#N/A": np.nan}
    spelled |= {"(0.25)": -0.25, "0.31**": 0.31, "−2": -2, "—": np.nan} if rarer else {}
    table = read_table(saved("x;y\n" + "".join(f"{cell};0.5\n" for cell in spelled)))
    assert_allclose(table.numbers(0), list(spelled.values()), rtol=0, atol=0)
    for cell, value in spelled.items():
        matrix = cg.read_matrices(saved(f";a;b\na;1.5;{cell}\nb;{cell};1.5\n")).matrices
        assert_allclose(matrix[0, 1], value, rtol=0, atol=0)


def test_ambiguous_dates_need_their_format(prices, returns, saved):
    path = saved(prices[:7], date_format="%d/%m/%Y")
    with pytest.raises(cg.InputError, match="day and the month"):
        cg.read_series(path, kind="prices")
    result = cg.read_series(path, kind="prices", date_format="%d/%m/%Y")
    assert list(result.index) == list(returns.index[:6])


def test_ambiguous_numbers_need_their_mark(saved):
    path = saved("a;b\n1,234;998\n1,100;1,002\n1,300;950\n")
    with pytest.raises(cg.InputError, match="decimals or thousands"):
        cg.read_series(path, kind="signals")
    assert list(cg.read_series(path, kind="signals", decimal=".").b) == [998, 1002, 950]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: re.sub(r"(?<=02,)", "about ", text, count=1), "AAA holds 'about"),
        (lambda text: text + "Total,1,2,3,4\n", "'Total' is not a date"),
        (lambda text: text[:-20], "cut short"),
        (lambda text: text.replace(".", ","), "has 5 cells"),
        (lambda text: text.replace("BBB", "AAA"), "named AAA"),
        (lambda text: text + "2019-01-02,1,2,3,4\n", "2019-01-02 stands in 2 rows"),
        (lambda text: text.partition("\n")[0], "no rows of numbers"),
        (lambda text: "", "empty"),
    ],
)
def test_damage_is_named(damage, cause, prices, saved):
    with pytest.raises(cg.InputError, match=cause):
        cg.read_series(saved(damage(prices.to_csv())), kind="prices")


def test_blocks_of_a_long_file_join_up(monkeypatch, regions, saved):
    monkeypatch.setattr("corrgan.io.table.BLOCK_BYTES", 1)
    long = pd.concat([regions] * 40, ignore_index=True)
    long.iloc[-1, 0] = np.nan
    path = saved(long, index=False, na_rep="n/a")
    assert len(list(read_blocks(path))) > 1
    assert_allclose(cg.read_series(path, kind="signals"), long, rtol=0, atol=0)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(reading.MAX_FILE_BYTES + 1)
    with pytest.raises(cg.InputError, match="past the limit"):
        cg.read_series(tmp_path / "huge.csv", kind="prices")


CELLS = [
    "",
    "0",
    "1",
    "2",
    "-1.5",
    "2.25",
    "1,5",
    "1e308",
    "inf",
    "nan",
    "x",
    '"',
    "#",
    "2020-01-02",
    "2020-01-03",
    "202001",
    "3/4/21",
    "12:00:00",
    "Date",
    "time",
    "Ticker",
    "Close",
    "subject",
    "condition",
]


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    rows=st.integers(1, 4).flatmap(
        lambda width: st.lists(
            st.lists(st.sampled_from(CELLS), min_size=width, max_size=width), max_size=6
        )
    ),
    options=st.sampled_from(
        [{"kind": kind} for kind in (None, "prices", "returns", "signals")]
        + [
            {"kind": "spikes", "bin_width": 1},
            {"kind": "signals", "orientation": "variable-by-time"},
        ]
    ),
)
def test_any_heap_of_cells_gives_a_valid_matrix_or_a_clear_error(rows, options, saved):
    path = saved("\n".join(";".join(row) for row in rows))
    try:
        matrices = cg.correlation(cg.read_recordings(path, **options))
    except cg.InputError as error:
        assert "cannot be read as" not in str(error)
    else:
        assert np.linalg.eigvalsh(matrices).min() > -1e-10


@st.composite
def tables(draw):
    """The text of a table with any names, time and gaps, its kind, and the series in it."""
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    words = st.sampled_from(["A", "b c", "NA", "0700.HK", "DAY", "time", "run", "frame", "Index"])
    names = draw(st.lists(words, min_size=2, max_size=4, unique=True))
    series = pd.DataFrame(rng.normal(size=(draw(st.integers(15, 40)), len(names))), columns=names)
    series = (series / 50).round(5)
    for _ in range(draw(st.integers(0, 2))):
        series.iloc[rng.integers(len(series)), rng.integers(len(names))] = np.nan
    table = series.copy()
    if spelling := draw(st.sampled_from(["", "%Y-%m-%d", "%d.%m.%Y", "%Y%m%d", "%b %d %Y"])):
        dates = pd.bdate_range("2021-03-01", periods=len(table)).strftime(spelling)
        table.insert(draw(st.sampled_from([0, len(names)])), "Date", dates)
    separator, decimal = draw(st.sampled_from([",.", ";.", ";,", "\t,", "|."]))
    blank, index = draw(st.sampled_from(["", "NA", "#N/A"])), draw(st.booleans())
    text = table.to_csv(sep=separator, decimal=decimal, na_rep=blank, index=index)
    title = draw(st.sampled_from(["", "Export 2024\n\n"]))
    return title + text, draw(st.sampled_from(["returns", "signals"])), series


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(tables())
def test_any_table_gives_a_valid_matrix_and_the_right_one(saved, table):
    text, kind, series = table
    matrix = cg.correlation(cg.read_series(saved(text), kind=kind))
    assert list(matrix.columns) == list(series.columns)
    assert_allclose(matrix, series.dropna().corr(), atol=1e-12)
    assert cg.check(matrix).valid


@pytest.mark.parametrize("suffix", ["csv.gz", "xlsx", "parquet", "npy", "npz", "mat", "nwb", "edf"])
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04\xff\x00 not what the suffix says" * 20])
def test_a_damaged_file_is_refused_by_name(suffix, content, tmp_path):
    (path := tmp_path / f"broken.{suffix}").write_bytes(content)
    with pytest.raises(cg.InputError, match="broken"):
        cg.read_series(path, kind="signals")


@pytest.mark.parametrize("first", ["0,1", "1,2", "100,50,20", "1,2,3,4,5"])
def test_whole_numbers_below_a_header_are_data(first, regions, saved):
    row = [float(cell) for cell in first.split(",")]
    text = below_header(first)(regions.iloc[:, : len(row)].to_csv(index=False))
    assert cg.read_series(saved(text), kind="signals").iloc[0].tolist() == row


@pytest.mark.parametrize(
    ("first", "draw"),
    [
        ("0,1,2", lambda rng: rng.poisson(3, (40, 3))),
        ("101,205,317", lambda rng: rng.poisson(3, (40, 3))),
        ("7203,6758,9984", lambda rng: rng.integers(800, 900, (40, 3))),
        ("0.25,0.5,2", lambda rng: rng.poisson(3, (40, 3))),
        ("0.25,0.5,2", lambda rng: rng.normal(size=(40, 3)).round(5)),
        ("0.25,0.5,2", lambda rng: rng.normal(4, 0.1, (40, 3)).round(2)),
    ],
)
def test_a_first_row_that_could_be_either_stops_the_read(first, draw, saved):
    table = pd.DataFrame(draw(np.random.default_rng(0)), columns=first.split(","))
    path = saved(table, index=False)
    with pytest.raises(cg.InputError, match="names, or values; set header"):
        cg.read_series(path, kind="signals")
    pd.testing.assert_frame_equal(cg.read_series(path, kind="signals", header=True), table * 1.0)
    assert len(cg.read_series(path, kind="signals", header=False, clean=False)) == 41


def test_a_dated_row_is_never_the_header(saved):
    rows = "".join(f"2020-01-1{n},1.5,2020-01-1{n},2.5\n" for n in range(4))
    assert len(read_table(saved("AAA,,BBB,\n" + rows), Layout(header=True))) == 4


def test_a_first_row_like_the_others_is_data(saved):
    assert len(read_table(saved("1,2\n2,4.1\n3,5.9\n5,8.2\n"))) == 4


@pytest.mark.parametrize("spelling", ["%d%m%Y", "%m%d%Y"])
def test_digits_that_do_not_sort_as_dates_need_their_format(spelling, prices, returns, saved):
    path = saved(prices, date_format=spelling)
    with pytest.raises(cg.InputError, match="date_format"):
        cg.read_series(path, kind="prices")
    assert_allclose(cg.read_series(path, kind="prices", date_format=spelling), returns, atol=1e-12)


def test_columns_that_differ_only_in_brackets_stay_apart(prices, returns, saved):
    path = saved(prices.rename(columns="Price ({})".format))
    assert_allclose(cg.read_series(path, kind="prices"), returns, atol=1e-12)
    path = saved(prices.set_axis(["Price (USD)", "Price (EUR)", "Open", "High"], axis=1))
    with pytest.raises(cg.InputError, match="more than one column of values"):
        cg.read_series(path)
    assert_allclose(cg.read_series(path, column="Price (EUR)"), returns[["BBB"]], atol=1e-12)


def test_tickers_down_the_side_may_mix_words_and_digits(prices, returns, saved):
    tickers = ["ON", "7203", "NA", "0700"]
    result = cg.read_series(saved(prices.set_axis(tickers, axis=1).T), kind="prices")
    assert list(result.columns) == tickers
    assert_allclose(result, returns, atol=1e-12)


@pytest.mark.parametrize("names", ["# x y z", "x y z\nmV mV mV", "ON 7203 NA"])
def test_any_kind_of_header_leaves_1_2_3_as_data(names, saved):
    table = read_table(saved(f"{names}\n1 2 3\n2.5 4.5 0.1\n3.5 5.5 0.2\n"))
    assert list(table.numbers(2)) == [3, 0.1, 0.2]


@pytest.mark.parametrize("names", ["A B C D", "A B", "7203 6758 9984", "DAY TIME LOW 0700"])
@pytest.mark.parametrize("corner", [None, "Ticker"])
@pytest.mark.parametrize("triangle", [False, True])
def test_a_labelled_matrix_is_told_from_series(names, corner, triangle, prices, saved, command):
    names = names.split()
    matrix = prices.iloc[:, : len(names)].set_axis(names, axis=1).corr().rename_axis(corner)
    path = saved(matrix.where(np.tri(len(names), dtype=bool) | (not triangle)))
    for kind in ([], ["--kind", "returns"]):
        result = command("corr", path, *kind)
        assert (result.code, result.err.count("\n")) == (2, 1)
        assert "looks like a correlation matrix" in result.err


def test_a_covariance_matrix_is_told_from_series_that_are_square(regions, saved, command):
    assert "symmetric matrix" in command("corr", saved(regions.cov()), "--kind", "signals").err
    assert command("corr", saved(regions[:5]), "--kind", "signals").code == 0


@pytest.mark.parametrize("kind", ["prices", "returns", "signals"])
def test_the_series_can_be_changed_in_place(kind, prices, returns, saved):
    series = cg.read_series(saved(prices if kind == "prices" else returns), kind=kind)
    series.iloc[0, 0] = 7.0
    assert series.iloc[0, 0] == 7.0


@pytest.mark.parametrize("clock", ["%H", "%H%M", "%H%M%S"])
def test_dates_run_together_with_a_clock_are_no_unix_time(clock, prices, returns, saved):
    stamps = (prices.index + pd.Timedelta(hours=16)).strftime(f"%Y%m%d{clock}")
    series = cg.read_series(saved(prices.set_axis(stamps)), kind="prices")
    assert list(series.index) == list(returns.index)


@pytest.mark.parametrize("step", [1, -1])
def test_a_clock_may_pass_midnight(step, prices, returns, saved):
    night = pd.date_range("2020-01-01 23:30", periods=len(prices), freq="min", name="Time")
    path = saved(prices.set_axis(night.strftime("%H:%M:%S"))[::step])
    with pytest.warns(cg.Notice, match="midnight"):
        series = cg.read_series(path, kind="prices")
    assert_allclose(series, returns, atol=1e-12)
    assert series.index[0] == 23 * 3600 + 31 * 60
