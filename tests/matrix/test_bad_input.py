"""Whatever is passed, the result is valid or the error is an InputError."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import corrgan as cg
from corrgan.matrix.conversion import SOURCES, to_correlation

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::corrgan.Notice")

numbers = st.floats() | st.floats(-1, 1) | st.sampled_from([-1.0, 0.0, 1.0])
squares = st.integers(0, 4).flatmap(lambda dim: arrays(float, (dim, dim), elements=numbers))
mirrored = squares.map(lambda m: np.where(np.eye(len(m)), 1, np.where(np.tri(len(m)), m, m.T)))
oddities = st.sampled_from(
    [None, "text", {}, [], [[1, 0], [0]], [["a"]], [[None]], np.eye(2) * 1j, [[10**400]]]
)
matrices = mirrored | squares | arrays(float, array_shapes(min_dims=0, max_dims=4, min_side=0))
options = numbers | st.integers(-3, 9) | oddities


@settings(max_examples=200)
@given(matrices | oddities)
def test_check(matrix):
    with suppress(cg.InputError):
        found = cg.check(matrix)
        assert bool(found.causes) != found.valid
        assert str(found).startswith("valid" if found.valid else "invalid")


@settings(max_examples=200)
@given(matrices | oddities, st.just(0) | options, st.booleans())
def test_nearest(matrix, floor, hold):
    fixed = np.eye(len(matrix), k=1) if hold and np.ndim(getattr(matrix, "T", 0)) == 2 else None
    with suppress(cg.InputError):
        assert cg.check(cg.nearest(matrix, min_eigenvalue=floor, fixed=fixed))


@settings(max_examples=200)
@given(matrices | oddities, st.just(6) | options, st.none() | options, st.just(1) | options)
def test_simulate(matrix, length, df, volatilities):
    with suppress(cg.InputError):
        series = cg.simulate(matrix, length, rng=0, exact=True, df=df, volatilities=volatilities)
        assert np.isfinite(series).all()


@settings(max_examples=100)
@given(matrices | oddities, st.sampled_from([*SOURCES, "other", None]))
def test_to_correlation(matrix, source):
    with suppress(cg.InputError):
        assert to_correlation(matrix, source).shape == np.shape(matrix)


@pytest.mark.parametrize("shape", [(20_001, 20_001), (10**9, 10, 10)])
@pytest.mark.parametrize("function", [cg.check, cg.nearest])
def test_sizes_past_the_limit_are_refused_before_they_are_copied(function, shape):
    with pytest.raises(cg.InputError, match="past the limit"):
        function(np.broadcast_to(np.float32(1), shape))
