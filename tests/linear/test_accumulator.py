import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corrgan as cg


@given(st.lists(st.integers(0, 5000), max_size=8), st.randoms())
def test_agrees_with_numpy_at_an_offset_of_1e9_however_chunked_or_merged(cuts, random):
    x, y = (values + 1e9 for values in cg.noisy_line(5000, rng=0))
    chunks = list(zip(np.split(x, sorted(cuts)), np.split(y, sorted(cuts)), strict=True))
    random.shuffle(chunks)
    updated, merged = cg.Accumulator(), cg.Accumulator()
    for chunk in chunks:
        updated.update(*chunk)
        merged = cg.Accumulator().update(*chunk).merge(merged)

    slope, intercept = np.polyfit(x - 1e9, y - 1e9, 1)
    expected = {
        "count": 5000,
        "mean_x": x.mean(),
        "std_x": x.std(),
        "std_y": y.std(),
        "rms_y": np.sqrt(np.mean(y**2)),
        "covariance": np.cov(x, y, ddof=0)[0, 1],
        "pearson": np.corrcoef(x, y)[0, 1],
        "slope": slope,
        "intercept": intercept + 1e9 * (1 - slope),
        "residual_std": np.std((y - 1e9) - slope * (x - 1e9)),
    }
    for fit in (updated, merged):
        assert {name: getattr(fit, name) for name in expected} == pytest.approx(expected, rel=1e-10)


def test_single_pairs_give_what_one_batch_gives():
    x, y = cg.noisy_line(200, line=-2, rng=1)
    fit = cg.Accumulator()
    for pair in zip(x, y, strict=True):
        fit.update(*pair)
    assert fit.pearson == pytest.approx(np.corrcoef(x, y)[0, 1], abs=1e-13)


def test_a_nearly_perfect_line_keeps_its_tiny_residual():
    x, y = cg.noisy_line(50_000, noise=1e-10, rng=0)
    assert cg.Accumulator().update(x, y).residual_std == pytest.approx(
        1e-10 / 12**0.5, rel=0.01, abs=0
    )


def test_merging_with_itself_doubles_the_count_and_keeps_the_line():
    fit = cg.Accumulator().update([0, 1, 2], [0, 2, 1])
    assert (fit.merge(fit).count, fit.slope) == (6, 0.5)


def test_missing_pairs_are_counted_and_left_out():
    fit = cg.Accumulator().update([0, 1, np.nan, 2], [1, 3, 0, 5])
    assert (fit.count, fit.skipped, fit.slope) == (3, 1, 2)


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        ([1, 2], [1, 2, 3], "one length"),
        ([0.1] * 7, range(7), "x is constant"),
        (range(7), [0.1] * 7, "y is constant"),
        ([], [], "at least 2"),
        ([1, np.inf], [1, 2], "infinite"),
        (["a", "b"], [1, 2], "real numbers"),
        (pd.Series([1, 2, 4]), pd.Series([1, 2, 4])[::-1], "same index in different orders"),
    ],
)
def test_refuses_with_the_cause(x, y, cause):
    with pytest.raises(cg.InputError, match=cause):
        cg.linear_correlation(x, y)


@given(st.lists(st.tuples(st.floats(), st.floats()), max_size=6))
def test_any_floats_give_a_measure_or_a_clear_error(pairs):
    try:
        fit = cg.Accumulator().update([x for x, _ in pairs], [y for _, y in pairs])
        measures = abs(fit.pearson), fit.linear_correlation, fit.linear_share
    except cg.InputError:
        return
    assert all(0 <= measure <= 1 for measure in measures)


def test_a_masked_value_is_missing():
    fit = cg.Accumulator().update(np.ma.masked_equal([1, 2, 3, -999], -999), [2, 4, 6, 8])
    assert (fit.skipped, fit.slope) == (1, 2)


def test_a_series_pairs_with_its_own_past_by_position():
    series = pd.Series([1, 2, 4, 8])
    assert cg.Accumulator().update(series[:-1], series[1:]).slope == pytest.approx(2)


DAYS = pd.date_range("2020-01-01", periods=4, tz="UTC")
PAIRS = pd.MultiIndex.from_product([[0, 1], [0, 1]])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (DAYS, DAYS.tz_convert("Asia/Tokyo")),
        (DAYS, DAYS.shift(1)),
        (pd.Index(range(4), dtype="Int64"), range(4)),
        ([0, 1, 0, 1], range(4)),
        (PAIRS, range(4)),
        (PAIRS, pd.MultiIndex.from_product([[0, 1], [0, 1], [0]])),
    ],
)
def test_indexes_that_show_no_two_orders_are_paired_by_position(one, other):
    x, y = pd.Series([1, 2, 4, 3], one), pd.Series([2, 4, 8, 6], other)
    assert cg.linear_correlation(x, y) == cg.linear_correlation(y, x) == pytest.approx(1)
