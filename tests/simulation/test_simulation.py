import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import corrgan as cg

MATRIX = np.array([[1, 0.7, -0.3], [0.7, 1, 0.1], [-0.3, 0.1, 1]])


def test_gaussian_series_follow_their_law():
    series = cg.simulate(MATRIX, 20_000, rng=0)
    radii = np.vecdot(series @ np.linalg.inv(MATRIX), series)
    assert stats.kstest(radii, stats.chi2(3).cdf).pvalue > 0.01
    assert np.cov(series.T) == pytest.approx(MATRIX, abs=0.03)


def test_student_series_share_their_shocks():
    series = cg.simulate(MATRIX, 20_000, rng=0, df=5)
    radii = np.vecdot(series @ np.linalg.inv(MATRIX), series) * 5 / (5 - 2)
    assert stats.kstest(radii / 3, stats.f(3, 5).cdf).pvalue > 0.01
    assert stats.kstest(radii / 3, stats.f(3, 8).cdf).pvalue < 1e-6


@given(st.integers(2, 30), st.integers(1, 40), st.integers(1, 60), st.sampled_from([None, 2.1, 6]))
def test_exact_samples_have_the_matrix_singular_or_not(dim, rank, spare, df):
    matrix = np.corrcoef(np.random.default_rng(dim).standard_normal((dim, rank + 1)))
    series = cg.simulate(matrix, dim + spare, rng=rank, exact=True, df=df, volatilities=0.2)
    assert np.cov(series.T) == pytest.approx(0.04 * matrix, abs=1e-12)
    assert series.mean(axis=0) == pytest.approx(0, abs=1e-12)


def test_volatilities_go_by_label():
    frame = pd.DataFrame(MATRIX, index=list("abc"), columns=list("abc"))
    volatilities = pd.Series({"c": 3.0, "a": 1.0, "b": 2.0})
    series = cg.simulate(frame, 50, rng=0, exact=True, volatilities=volatilities)
    assert series.std().to_dict() == pytest.approx(volatilities.to_dict())


def test_a_seed_repeats():
    assert (cg.simulate(MATRIX, 5, rng=1) == cg.simulate(MATRIX, 5, rng=1)).all()
    assert (cg.simulate(MATRIX, 5, rng=1) != cg.simulate(MATRIX, 5, rng=2)).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"length": 3, "exact": True}, "more observations"),
        ({"length": -1}, "at least 0"),
        ({"length": 10**12}, "past the limit"),
        ({"length": 9, "df": 2}, "above 2"),
        ({"length": 9, "volatilities": [1, 2]}, "3 of them"),
        ({"length": 9, "volatilities": -1}, "positive"),
        ({"length": 9, "volatilities": {0: [1, 2], 1: 1, 2: 1}}, "3 of them"),
        ({"length": 9, "autocorrelation": 10**400}, "below 1"),
        ({"length": 9, "marginals": [1, 10**400]}, "observed numbers"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(cg.InputError, match=words):
        cg.simulate(MATRIX, **options)


def test_labelled_volatilities_are_never_used_by_position():
    with pytest.raises(cg.InputError, match="matrix has none to match"):
        cg.simulate(np.eye(2), 10, volatilities=pd.Series({"MSFT": 2.0, "AAPL": 1.0}))
    series = cg.simulate(np.eye(2), 10, exact=True, volatilities=pd.Series({1: 2.0, 0: 1.0}))
    assert series.std(axis=0, ddof=1) == pytest.approx([1, 2])


@pytest.mark.parametrize("rank", [600, 80])
def test_wide_series_have_the_matrix_across_the_panels_of_its_factor(rank):
    matrix = cg.RandomVectors(300, rank, shift=1.0).sample(rng=0)
    misses = np.cov(cg.simulate(matrix, 4000, rng=0).T) - matrix
    assert np.abs(misses).max() < 0.1


def test_a_series_that_only_counts_its_rows_gives_volatilities_in_order():
    frame = pd.DataFrame(MATRIX, index=list("abc"), columns=list("abc"))
    series = cg.simulate(frame, 50, rng=0, exact=True, volatilities=pd.Series([1.0, 2.0, 3.0]))
    assert series.std().to_dict() == pytest.approx({"a": 1, "b": 2, "c": 3})
