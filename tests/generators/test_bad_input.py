"""Any argument gives a valid result or an InputError, and no warning from NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corrgan as cg

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

MATRIX = [[1, 0.5, 0.2], [0.5, 1, 0.3], [0.2, 0.3, 1]]
ODD = [
    *(None, "3", True, 1j, -1, 0, 1, 2, 2.5, 10**30, 10**400, 1e-300, 1e300, np.nan, np.inf),
    *(-np.inf, [], [[]], [0], [1, 1], [1e308] * 3, [np.nan], ["a"], [None], [[1], [1, 2]], {}),
    *(np.eye(1), np.eye(2), np.ones((2, 3)), np.full((2, 2), np.inf), np.zeros((0, 2, 2))),
]
CALLS = {
    "Moments": (lambda *a: cg.Moments(*a[:3], min_eigenvalue=a[3]), [5, 0.2, 0.1, 0.0]),
    "Distribution": (cg.Distribution, [4, [0.1, 0.2], 0.01]),
    "strengths": (lambda rows: cg.Distribution(3, [0.5, 0.2, 0.3], 1, rows), [[0.7, 0.8, 0.5]]),
    "Bounded": (lambda *a: cg.Bounded(*a[:2], dim=a[2], eta=a[3]), [0.1, 0.6, 3, 1.0]),
    "Blocks": (cg.Blocks, [[3, 4], 0.2, 0.1]),
    "Strengths": (cg.Strengths, [MATRIX, 5]),
    "Posterior": (cg.Posterior, [MATRIX, 30]),
    "Posterior of series": (cg.Posterior, [np.random.default_rng(0).normal(size=(9, 3))]),
    "ModelError": (
        lambda *a: cg.ModelError(a[0], rmsea=a[1], cfi=a[2], factor_correlations=a[3], refit=a[4]),
        [[0.8, 0.7, 0.6, 0.5, 0.4], 0.05, None, None, False],
    ),
    "Graphical": (
        lambda *a: cg.Graphical(a[0], eta=a[1]),
        [[[0, 1, 0], [1, 0, 1], [0, 1, 0]], 1.0],
    ),
    "complete": (cg.complete, [MATRIX]),
    "nearest": (lambda w, *b: cg.nearest(MATRIX, weights=w, bounds=b), [MATRIX, 0.0, 0.4]),
    "targets": (
        lambda *a: cg.steer(MATRIX, entries=a[0], groups=a[1], blocks=a[2], strengths=a[3]),
        [{(0, 1): 0.5}, ["a", "a", "b"], {("a", "b"): 0.25}, None],
    ),
    "values": (
        lambda *a: cg.steer(
            MATRIX, entries={(0, 1): a[0]}, groups=[0, 0, 1], blocks={(0, 1): a[1]}
        ),
        [0.5, 0.25],
    ),
    "distance_template": (
        lambda *a: cg.distance_template(*a[:4], period=a[4]),
        [[0, 1, 3], 2.0, 0.5, 0.1, 4.0],
    ),
    "LKJ": (cg.LKJ, [4, 1.0, "cvine"]),
    "BetaVine": (lambda *a: cg.BetaVine(*a[:3], min_eigenvalue=a[3]), [4, 2, 2, 0.0]),
    "RandomVectors": (cg.RandomVectors, [4, 2, 0.5]),
    "Factor": (cg.Factor, [4, 2, 0.5, 1.0]),
    "LogMatrix": (cg.LogMatrix, [4, 0.1, 0.3]),
    "NoisyTemplate": (cg.NoisyTemplate, [MATRIX, 0.1, 3]),
    "Spectrum": (cg.Spectrum, [[0.5, 1.5]]),
    "from_moments": (cg.Factor.from_moments, [4, 0.2, 0.2]),
    "fit_generator": (cg.fit_generator, ["moments", MATRIX]),
    "sample": (lambda size, rng: cg.LKJ(3).sample(size, rng=rng), [2, 0]),
    "steer": (lambda matrix, mean, std: cg.steer(matrix, mean=mean, std=std), [MATRIX, 0.3, 0.2]),
    "block_template": (cg.block_template, [[2, 2], 0.5, 0.1]),
    "toeplitz_template": (cg.toeplitz_template, [[2, 3], 0.5, 0.1]),
    "hub_template": (cg.hub_template, [[2, 3], 0.5, 0.2, 0.1]),
    "nested_template": (cg.nested_template, [[2, 3], [0.1, 0.5]]),
    "partial": (lambda *a: cg.from_partial(cg.to_partial(*a), a[1]), [MATRIX, "dvine"]),
    "from_partial": (cg.from_partial, [MATRIX, "cvine"]),
    "log_vector": (lambda matrix: cg.from_log_vector(cg.to_log_vector(matrix)), [MATRIX]),
    "from_log_vector": (cg.from_log_vector, [[0.1, 0.2, 0.3]]),
}


def attempt(name, position, value, assert_valid):
    function, arguments = CALLS[name]
    position %= len(arguments)
    try:
        result = function(*arguments[:position], value, *arguments[position + 1 :])
        matrices = result.sample(3, rng=0) if isinstance(result, cg.Generator) else result
    except cg.InputError:
        return
    assert_valid(matrices)


@pytest.mark.parametrize("name", CALLS)
def test_odd_values(name, assert_valid):
    function, arguments = CALLS[name]
    function(*arguments)
    for position in range(len(arguments)):
        for value in ODD:
            attempt(name, position, value, assert_valid)


@settings(max_examples=600)
@given(
    name=st.sampled_from(list(CALLS)),
    position=st.integers(0, 3),
    value=st.floats()
    | st.floats(-1, 1)
    | st.integers(-2, 9)
    | st.lists(st.floats(-1, 3), max_size=6),
)
def test_any_numbers(name, position, value, assert_valid):
    attempt(name, position, value, assert_valid)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (lambda: cg.LKJ(20_001), "at most 20,000"),
        (lambda: cg.Distribution(5_001, [0.1]), "at most 5,000"),
        (lambda: cg.LKJ(1_000).sample(10_000), "chunks"),
        (lambda: cg.LKJ(2).chunks(10**10), "at most 1,000,000,000"),
        (lambda: cg.nested_template([200, 200], [0.1, 0.2]), "at most 20,000"),
    ],
)
def test_limits(request_, message):
    with pytest.raises(cg.InputError, match=message):
        request_()
