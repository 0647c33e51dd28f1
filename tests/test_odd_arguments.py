"""Any argument of a forecast or a null test gives finite figures or an InputError."""

import contextlib

import numpy as np
import pytest

import corrgan as cg

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::corrgan.Notice")

SERIES = 0.01 * np.random.default_rng(0).standard_normal((80, 4))
WEIGHTS = [0.25] * 4
ODD = [
    *(None, "3", True, 1j, -1, 0, 2.5, 10**30, 10**400, 1e-300, 1e300, np.nan, np.inf, [], [[]]),
    *([0] * 4, [1e15] * 4, [np.nan] * 4, ["a"] * 4, [None] * 4, [[1], [1, 2]], {}, np.eye(4)),
]


def spatial_test(data, statistic, null, size, positions, alternative):
    options = {"size": size, "positions": positions, "alternative": alternative}
    return cg.null_test(data, statistic, null=null, rng=0, **options).p


def scenario(portfolio, total, size):
    ahead = cg.forecast(SERIES, horizon=5).given(portfolio=portfolio, total=total)
    return ahead.paths(size, rng=0).returns


CALLS = {
    "forecast": (
        lambda *a: cg.forecast(a[0], horizon=a[1], drift=a[2]).paths(2, rng=0).returns,
        [SERIES, 5, 0.0],
    ),
    "risk": (
        lambda *a: cg.forecast(SERIES, horizon=1).risk(a[0], level=a[1], rng=a[2]),
        [WEIGHTS, 0.6, 0],
    ),
    "scenario": (scenario, [WEIGHTS, -0.02, 2]),
    "estimator": (
        lambda data, *a: cg.ForecastCovariance(*a).fit(data).covariance_,
        [SERIES, 21, "markets"],
    ),
    "null_test": (spatial_test, [SERIES, "mean", "spatial", 5, [0, 1, 3, 7], "less"]),
    "window": (
        lambda *a: cg.null_test(a[0], "mean", null="independent", size=5, window=a[1], rng=0).p,
        [np.corrcoef(SERIES.T), 80],
    ),
    "effective_length": (cg.effective_length, [SERIES]),
}


@pytest.mark.parametrize("name", CALLS)
def test_odd_values(name):
    function, arguments = CALLS[name]
    assert np.isfinite(function(*arguments)).all()
    for place in range(len(arguments)):
        for value in ODD:
            with contextlib.suppress(cg.InputError):
                result = function(*arguments[:place], value, *arguments[place + 1 :])
                assert np.isfinite(result).all(), (place, value)
