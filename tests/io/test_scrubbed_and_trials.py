import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import corrgan as cg

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")


def test_rows_that_scrubbing_set_to_zero_are_left_out(regions, saved):
    scrubbed = (100 + regions).assign(PCC=0.0)
    scrubbed.iloc[::3] = 0
    with pytest.warns(cg.Notice, match="left out 40 of 120 rows of zeros"):
        series = cg.read_series(saved(scrubbed, index=False), kind="signals")
    expected = regions.drop(index=regions.index[::3], columns="PCC").corr()
    assert_allclose(cg.correlation(series), expected, atol=1e-9)


def test_silent_bins_are_data(regions, saved):
    counts = (regions > 0.5).astype(float)
    assert (counts.sum(axis=1) == 0).any()
    assert_array_equal(cg.read_series(saved(counts, index=False), kind="signals"), counts)


def test_months_without_a_claim_are_data(saved):
    rng = np.random.default_rng(0)
    claims = rng.poisson(1.0, (200, 1))
    amounts = pd.DataFrame(claims * rng.gamma(2, size=(200, 3)), columns=["paid", "fees", "owed"])
    assert_allclose(cg.read_series(saved(amounts, index=False), kind="signals"), amounts)


@pytest.mark.parametrize("conditions", [None, np.repeat([0, 90, 0, 90], 30)])
def test_times_may_start_anew_with_each_trial(conditions, regions, saved):
    table = regions.assign(trial=np.arange(120) // 10, time=np.arange(120) % 10 / 4 - 1)
    table = table if conditions is None else table.assign(condition=conditions)
    series = cg.read_series(saved(table, index=False), kind="signals")
    assert_allclose(cg.correlation(series), cg.correlation(regions, conditions=conditions))
