import numpy as np
import pytest

import corrgan as cg
from corrgan.generators import FAMILIES
from corrgan.generators.fitting import fit_for_draws
from corrgan.matrix.entries import off_diagonal
from corrgan.solvers.histograms import QuantileSolver

TUNABLE = [cg.BetaVine, cg.RandomVectors, cg.Factor, cg.LogMatrix]


def pooled(generator, size):
    entries = off_diagonal(generator.sample(size, rng=0))
    return entries.mean(), entries.std()


@pytest.mark.parametrize(
    "generator",
    [
        cg.RandomVectors(10, 1, 0.7),
        cg.RandomVectors(10, 2.4, 1.5),
        cg.RandomVectors(10, 300, -20),
        cg.Factor(10, 1, 0.5),
        cg.Factor(10, 3.5, 1, noise=8),
        cg.BetaVine(2, 1, 3),
        cg.BetaVine(10, 5, 3, min_eigenvalue=0.1),
        cg.BetaVine(10, 0.3, 0.6),
    ],
)
def test_the_formulas_match_the_draws(generator):
    assert generator.expected_moments() == pytest.approx(pooled(generator, 30_000), abs=0.004)


@pytest.mark.parametrize(("shape", "rms"), [(50, 0.0884), (10, 0.1700), (1, 0.4525)])
def test_the_beta_vine_formula_matches_reference_values(shape, rms):
    assert cg.BetaVine(100, shape, shape).expected_moments() == pytest.approx((0, rms), abs=2e-3)


@pytest.mark.parametrize("family", TUNABLE)
@pytest.mark.parametrize(
    ("dim", "mean", "std"), [(20, 0.3, 0.1), (8, 0, 0.4), (8, 0.7, 0.2), (3, 0.2, 0.75)]
)
def test_from_moments(family, dim, mean, std):
    generator = family.from_moments(dim, mean, std)
    assert type(generator) is family
    assert pooled(generator, 300_000 // dim**2) == pytest.approx((mean, std), abs=0.01)


@pytest.mark.parametrize("family", [cg.BetaVine, cg.LogMatrix])
def test_two_families_reach_a_negative_mean(family):
    assert pooled(family.from_moments(4, -0.15, 0.2), 10_000) == pytest.approx(
        (-0.15, 0.2), abs=0.01
    )


@pytest.mark.parametrize("family", TUNABLE)
def test_a_refusal_gives_moments_that_can_be_had(family):
    with pytest.raises(cg.InputError, match="the closest it can reach") as refusal:
        family.from_moments(5, -0.4, 0.2)
    words = str(refusal.value).split("the closest")[1].split()
    mean, std = float(words[5]), float(words[8].rstrip("."))
    assert pooled(family.from_moments(5, mean, std), 5_000) == pytest.approx((mean, std), abs=0.01)


@pytest.mark.parametrize("name", FAMILIES)
def test_each_family_recovers_its_own_kind(name):
    source = {
        "lkj": cg.LKJ(12, 4),
        "spectrum": cg.Spectrum([0.5] * 11 + [6.5]),
        "noisy-template": cg.NoisyTemplate(cg.block_template([6, 6], 0.5), 0.3, 9),
    }.get(name, cg.Moments(12, 0.3, 0.15))
    fitted = cg.fit_generator(name, source.sample(300, rng=1))
    assert type(fitted) is FAMILIES[name]
    assert pooled(fitted, 600) == pytest.approx(pooled(source, 600), abs=0.01)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize(
    "stack",
    [
        np.eye(4),
        np.ones((2, 4, 4)),
        cg.block_template([3], -0.5),
        cg.RandomVectors(5, 1).sample(9, rng=0),
        cg.LKJ(2).sample(9, rng=0),
    ],
    ids=["identity", "ones", "opposed", "signs", "pairs"],
)
def test_data_out_of_reach_gets_the_closest_member(name, stack, assert_valid):
    assert_valid(cg.fit_generator(name, stack).sample(2, rng=0))


@pytest.mark.parametrize("noise", [1, 30])
def test_a_factor_fit_finds_the_eigenvalues_too(noise):
    source = cg.Factor(30, 6, 1, noise).sample(100, rng=1)
    fitted = cg.fit_generator("factor", source).sample(100, rng=2)
    ours, theirs = (np.median(np.linalg.eigvalsh(stack)) for stack in (fitted, source))
    assert ours == pytest.approx(theirs, abs=0.06)


@pytest.mark.parametrize("lowest", [0.0, 0.03])
def test_a_distribution_fit_goes_as_low_as_the_eigenvalues(lowest):
    singular = cg.RandomVectors(40, 20, 2).sample(10, rng=1)
    source = (1 - lowest) * singular + lowest * np.eye(40)
    for fitted in (
        cg.fit_generator("distribution", source),
        fit_for_draws("distribution", source, 4),
    ):
        low = np.quantile(np.linalg.eigvalsh(fitted.sample(4, rng=2)), 0.1)
        assert low == pytest.approx(lowest, abs=0.015)


def test_a_reports_distribution_does_not_search_on_singular_data(monkeypatch, assert_valid):
    monkeypatch.delattr(QuantileSolver, "solve")
    fitted = fit_for_draws("distribution", cg.RandomVectors(20, 3).sample(12, rng=0), 20)
    assert_valid(drawn := fitted.sample(20, rng=0))
    assert np.abs(np.sort(off_diagonal(drawn)) - fitted.quantiles).mean() < 0.015
