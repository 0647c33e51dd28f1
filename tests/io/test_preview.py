"""`corrgan preview`, and the line in which every command says what it read."""

import shlex

import numpy as np
import pandas as pd
import pytest

SHAPES = {
    "wide": lambda prices: prices.to_csv(),
    "European": lambda prices: prices.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y"),
    "bare": lambda prices: prices.to_csv(header=False, index=False),
    "no header": lambda prices: prices.to_csv(header=False, date_format="%m/%d/%y"),
    "long": lambda prices: prices.melt(ignore_index=False).to_csv(header=["Ticker", "Close"]),
    "previous": lambda prices: prices.iloc[:, 1:3].to_csv(header=["Close", "pre_close"]),
    "turned": lambda prices: prices.T.to_csv(),
    "yfinance": lambda prices: pd.concat({"Close": prices, "Open": prices**2}, axis=1).to_csv(),
}


def flags(printed):
    (line,) = (line for line in printed.splitlines() if line.startswith("options: "))
    return shlex.split(line)[1:]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_options_shown_reproduce_the_reading(shape, prices, saved, command):
    path = saved(SHAPES[shape](prices))
    shown = command("preview", path, "--kind", "prices")
    assert (shown.code, shown.err) == (0, "")
    assert str(prices.iloc[1, 1]) in shown.out
    assert len(flags(shown.out)) > 3
    assert command("preview", path, *flags(shown.out)).out == shown.out
    expected = command("corr", path, "--kind", "prices").out
    assert command("corr", path, *flags(shown.out)).out == expected != ""


def test_a_long_table_is_no_list_of_pairs(prices, saved, command):
    assert "4 variables (AAA" in command("preview", saved(SHAPES["long"](prices))).out


def test_it_names_what_reading_and_cleaning_leave_out(regions, saved, command):
    flat = {f"flat{n}": 0.5 for n in range(10)}
    path = saved(regions.assign(remark="seen", **flat), index=False)
    without_kind = command("preview", path)
    assert (without_kind.code, "text: remark" in without_kind.out) == (0, True)
    assert "--kind" in without_kind.out
    printed = command("preview", path, "--kind", "signals").out
    assert "flat9" in printed.partition("constant")[2]
    assert "in use: 120 rows of 5 variables" in printed


def test_it_shows_a_matrix_and_the_layout_of_an_array(saved, command, tmp_path):
    printed = command("preview", path := saved(";a;b\na;1;0,5\nb;0,5;1\n")).out
    assert "a matrix of 2 variables (a, b)" in printed
    assert command("check", path, *flags(printed)).code == 0
    np.save(tmp_path / "a.npy", np.dstack([np.eye(3)] * 2))
    assert flags(command("preview", tmp_path / "a.npy").out) == ["--layout=subjects-last"]
    assert "is for series" in command("preview", path, "--triangle=lower", "--start=2020").err


def test_every_command_says_in_one_line_what_it_read(prices, saved, command):
    series, matrix = saved(prices), saved(prices.corr(), "matrix.csv")
    for words in (["corr", series, "--kind", "prices"], ["linear", series], ["check", matrix]):
        (line,) = (line for line in command(*words).err.splitlines() if line.startswith("read "))
        assert line.startswith(f"read {words[1]}: ")
        assert "AAA, BBB, CCC and 1 more" in line
