import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import corrgan as cg
from corrgan.linear.measures import random_ratio


def test_one_part_noise_to_four_of_line():
    x, y = cg.noisy_line(400_000, line=4, noise=1, rng=0)
    measures = np.corrcoef(x, y)[0, 1], cg.linear_correlation(x, y), cg.linear_share(x, -y)
    assert measures == pytest.approx((0.970, 0.870, 0.800), abs=1e-3)


@pytest.mark.parametrize("noise", [0, 0.3, 1, 9])
def test_the_linear_share_is_one_minus_the_random_ratio(noise):
    share = cg.linear_share(*cg.noisy_line(400_000, 1, noise, rng=0))
    assert share == pytest.approx(1 - random_ratio(1, noise), abs=3e-3)


@pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")
@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("measure", ["correlation", "share"])
def test_tables_hold_the_measure_of_each_pair(measure, gaps, regions, saved, command):
    regions = regions.mask(np.random.default_rng(0).random(regions.shape) < gaps)
    of_pair = getattr(cg, f"linear_{measure}")
    expected = [[of_pair(regions[a], regions[b]) for a in regions] for b in regions]
    table = cg.linear_table(regions, measure)
    assert list(table.index) == list(regions)
    assert_allclose(table, expected, atol=1e-12)
    printed = command("linear", saved(regions), "--measure", measure).out
    assert_allclose(pd.read_csv(io.StringIO(printed), index_col=0), expected, atol=1e-12)


def test_a_table_is_summed_over_blocks_at_any_offset(saved, command, monkeypatch):
    monkeypatch.setattr("corrgan.io.table.BLOCK_BYTES", 2**14)
    table = pd.DataFrame(1000 * cg.simulate(cg.block_template([3], 0.7), 9000, rng=0)).round()
    table.iloc[:7000, 1] = np.nan
    printed = command("linear", saved((table + 1e9).add_prefix("v")), "--measure", "share")
    found = pd.read_csv(io.StringIO(printed.out), index_col=0).to_numpy()
    assert found[0, 1:] == pytest.approx(
        [cg.linear_share(*table[[0, j]].dropna().T.values) for j in (1, 2)], abs=1e-9
    )
    assert "7,000 at most" in printed.err


def test_the_command_fits_and_plots_the_chosen_pair(regions, saved, command, tmp_path):
    plot = tmp_path / "line.png"
    result = command("linear", saved(regions), "--columns", "mt", "V1", "--plot", plot)
    printed = dict(line.split() for line in result.out.splitlines())
    assert (printed["x"], printed["count"]) == ("MT", "120")
    assert float(printed["slope"]) == pytest.approx(np.polyfit(regions.MT, regions.V1, 1)[0])
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_the_command_s_memory_does_not_grow_with_the_file(saved, command, monkeypatch):
    monkeypatch.setattr("corrgan.io.table.BLOCK_BYTES", 2**16)
    peaks = []
    for repeats in (10, 10, 100):
        path = saved("x,y\n" + "".join(f"{n},{n % 7}.5\n" for n in range(5000)) * repeats)
        tracemalloc.start()
        assert f" {5000 * repeats}\n" in command("linear", path).out
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("x\n1\n2\n", [], "2 to 5,000 columns"),
        ("a,gap\n1,\n2,\n3,\n", [], "no values in column gap"),
        ("a,gap,b\n1,NaN,2\n2,NaN,1\n3,NaN,5\n", [], "no values in column gap"),
        ("a,gap,b\n1,,2\n2,,1\n3,,5\n", ["--columns", "gap", "b"], "no values in column gap"),
        ("who,x,y\na,1,2\nb,2,5\nc,4,1\nTotal,7,8\n", [], "Total, sums up"),
        ("x,y\n1,2\n1,3\n", [], "x is constant"),
        ("a,b,c\n1,2,4\n2,2,1\n3,2,5\n", [], "a and b share fewer than 3 rows in which both vary"),
        ("a,b,c\n1,2,4\n2,inf,1\n3,1,5\n", [], "infinite values in column b"),
        ("x,y\n1,2\n2,3\n", ["--columns", "x", "z"], "no column named 'z'"),
        ("x,y\n1,2\n2,3\n", ["--columns", "x,z"], "no column named 'z'"),
        ("x,y\n1,2\n2,3\n", ["--key", "Sheet1"], "key does not apply"),
        ("x,y\n1,2\n2,3\n", ["--measure", "share"], "three or more"),
        ("x,y\n1,2\n2,3\n", ["--plot", "line.doc"], ".png"),
    ],
)
def test_the_command_refuses_with_the_cause(text, options, cause, saved, command):
    result = command("linear", saved(text), *options)
    assert (result.code, result.out) == (2, "")
    assert cause in result.err
