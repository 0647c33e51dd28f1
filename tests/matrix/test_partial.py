import numpy as np
import pytest

import corrgan as cg


@pytest.mark.parametrize("rounding", [1e-5, 1e-4])
def test_band_passed_series_have_full_partials_only_with_shrinkage(rounding):
    rng = np.random.default_rng(0)
    series = rng.standard_normal((150, 12)) @ rng.standard_normal((12, 20))
    series += rounding * rng.standard_normal(series.shape)
    with pytest.raises(cg.InputError, match="shrinkage"):
        cg.to_partial(cg.correlation(series), "full")
    assert cg.to_partial(cg.correlation(series, estimator="ledoit-wolf"), "full").shape == (20, 20)
