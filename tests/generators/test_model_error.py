"""`ModelError`: exact indices, at a model that a refit finds again."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize

import corrgan as cg

LOADINGS = np.kron(np.eye(3), [[0.8], [0.7], [0.6], [0.5]])
LOADINGS[3, 1], LOADINGS[7, 2] = 0.3, -0.25
OBLIQUE = cg.block_template([3], 0.3)
DF = 33


def model_of(loadings, among):
    common = loadings @ among @ loadings.T
    return common + np.diag(1 - common.diagonal())


def discrepancy(population, model):
    relative = np.linalg.solve(model, population)
    return np.trace(relative) - len(model) - np.linalg.slogdet(relative)[1]


def refitted(population, factors):
    """The least discrepancy, by maximum-likelihood factor analysis from the usual start."""

    def cost(log_uniques):
        scales = np.exp(-log_uniques / 2)
        values, vectors = np.linalg.eigh(population * np.outer(scales, scales))
        values, vectors = values[:-factors], vectors[:, :-factors]
        return (values - np.log(values) - 1).sum(), vectors**2 @ (1 - values)

    start = -np.log(np.linalg.inv(population).diagonal())
    return optimize.minimize(cost, start, jac=True, tol=1e-9).fun


def indices(population, found, df=DF):
    return np.sqrt(found / df), 1 + found / np.linalg.slogdet(population)[1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rmsea", [0.02, 0.1])
def test_the_model_has_the_rmsea_and_a_refit_finds_no_better(rmsea):
    generator = cg.ModelError(LOADINGS, rmsea=rmsea, factor_correlations=OBLIQUE)
    for population in generator.sample(10, rng=0):
        for found in discrepancy(population, model_of(LOADINGS, OBLIQUE)), refitted(population, 3):
            assert indices(population, found) == pytest.approx((rmsea, generator.cfi), abs=1e-8)
        assert np.sqrt(refitted(population, 2) / DF) > rmsea + 0.01


@pytest.mark.parametrize("cfi", [0.965, 0.978])
def test_a_cfi_holds_against_the_model_and_the_notice_tells_what_a_refit_finds(cfi):
    with pytest.warns(cg.Notice, match="a refit finds") as notices:
        generator = cg.ModelError(LOADINGS, rmsea=0.05, cfi=cfi, factor_correlations=OBLIQUE)
    told = float(re.search(r"RMSEA of ([.\d]+):", str(notices[0].message))[1])
    for population in generator.sample(5, rng=0):
        found = discrepancy(population, model_of(LOADINGS, OBLIQUE))
        assert indices(population, found) == pytest.approx((0.05, cfi), abs=1e-8)
        assert np.sqrt(refitted(population, 3) / DF) == pytest.approx(told, abs=1e-4)


@pytest.mark.filterwarnings("error")
def test_with_refit_a_refit_finds_both_indices():
    generator = cg.ModelError(LOADINGS[:, ::-1], rmsea=0.05, cfi=0.99, refit=True)
    assert np.linalg.matrix_rank(generator.best_fit[:3, 3:], tol=1e-9) == 1  # no new cross-loading
    for population in generator.sample(5, rng=0):
        assert indices(population, refitted(population, 3)) == pytest.approx((0.05, 0.99), abs=1e-8)


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
def test_an_impossible_cfi_is_refused_with_the_range_that_can_be_met():
    with pytest.raises(cg.InfeasibleError, match="can lie between") as refusal:
        cg.ModelError(LOADINGS, rmsea=0.05, cfi=0.5)
    low, high = map(float, re.findall(r"[.\d]+", str(refusal.value))[-2:])
    for inside, outside in [(low, low - 2e-4), (high, high + 2e-4)]:
        population = cg.ModelError(LOADINGS, rmsea=0.05, cfi=inside).sample(rng=0)
        found = discrepancy(population, model_of(LOADINGS, np.eye(3)))
        assert indices(population, found) == pytest.approx((0.05, inside), abs=1e-8)
        with pytest.raises(cg.InfeasibleError):
            cg.ModelError(LOADINGS, rmsea=0.05, cfi=outside)


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
@settings(max_examples=25)
@given(st.integers(8, 60), st.integers(1, 3), st.floats(0, 0.15), st.integers(0, 99))
def test_any_model_gets_its_rmsea(assert_valid, dim, factors, rmsea, seed):
    loadings = np.random.default_rng(seed).uniform(-0.55, 0.55, (dim, factors))
    generator = cg.ModelError(loadings, rmsea=rmsea)
    assert_valid(population := generator.sample(rng=seed))
    found = discrepancy(population, model_of(loadings, np.eye(factors)))
    assert found == pytest.approx(generator.df * rmsea**2, abs=1e-9)


def test_errors_are_centred_on_the_model_and_spread_over_all_its_freedom():
    generator = cg.ModelError(LOADINGS, rmsea=0.03)
    errors = (generator.sample(600, rng=0) - generator.model).reshape(600, -1)
    assert np.abs(errors.mean(axis=0)).max() < 0.2 * errors.std(axis=0).max()
    assert np.linalg.matrix_rank(errors, tol=1e-8) == generator.df == DF


def test_labels_stay_and_match_the_factors():
    loadings = pd.DataFrame(LOADINGS, list("abcdefghijkl"), list("xyz"))
    among = pd.DataFrame(cg.toeplitz_template([3], 0.4), list("xyz"), list("xyz"))
    shuffled = among.iloc[[1, 0, 2], [1, 0, 2]]
    generator = cg.ModelError(loadings, rmsea=0.05, factor_correlations=shuffled)
    assert generator.labels == list(loadings.index)
    np.testing.assert_allclose(generator.model, model_of(LOADINGS, among.to_numpy()), atol=1e-15)


def test_a_factor_that_the_error_outweighs_is_named():
    with pytest.warns(cg.Notice, match="rivals the weakest factor"):
        cg.ModelError(LOADINGS * [1, 1, 0.1], rmsea=0.1)


@pytest.mark.parametrize(
    ("loadings", "options", "cause"),
    [
        ([0.5] * 3, {}, "no degrees of freedom"),
        (LOADINGS.T, {}, "no degrees of freedom"),
        ([0.5, 0.5, 1.1, 0.5], {}, "variable 3; loadings must be standardised"),
        (LOADINGS * [1, 1, 0], {}, "drop it"),
        (LOADINGS, {"factor_correlations": np.eye(2)}, "3 × 3"),
        (LOADINGS, {"rmsea": -0.1}, "rmsea must lie"),
        (LOADINGS, {"rmsea": 1}, "nearly singular"),
        (LOADINGS, {"rmsea": 0, "cfi": 0.9}, "the cfi is 1"),
    ],
)
def test_bad_models_are_refused(loadings, options, cause):
    with pytest.raises(cg.InputError, match=cause):
        cg.ModelError(loadings, **{"rmsea": 0.05} | options)
