"""`given`: every draw meets the targets, and the rest moves as in the source's own draws."""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import corrgan as cg
from corrgan.matrix.entries import entry_moments, off_diagonal
from corrgan.solvers.choice import Choice
from corrgan.solvers.targets import Targets

GROUPS = ["a"] * 4 + ["b"] * 8
NAMES = [f"s{number}" for number in range(12)]


class Regimes(cg.Generator):
    """A calm or a stressed market, which moves all the entries together."""

    def _fill(self, out, rng):
        for matrix in out:
            level = rng.uniform(0.1, 0.7)
            series = rng.standard_normal((self.dim, 300)) * (1 - level) ** 0.5
            matrix[...] = np.corrcoef(series + level**0.5 * rng.standard_normal(300))


def block_means(stack):
    return entry_moments(stack[:, :4, :4])[0]


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
@pytest.mark.parametrize(
    "make",
    [
        lambda: cg.LKJ(12),
        lambda: cg.RandomVectors(12, 2, 1),
        lambda: cg.Distribution(12, stats.uniform(0.1, 0.5)),
        lambda: cg.load("equities", dim=12, window=6),
    ],
    ids=["lkj", "singular", "distribution", "trained and singular"],
)
def test_all_targets_hold_together_in_definite_draws(make, assert_valid):
    targets = {"groups": GROUPS, "blocks": {("a", "a"): 0.7}, "entries": {(0, 11): -0.1}}
    drawn = make().given(mean=0.35, std=0.25, **targets).sample(4, rng=0)
    assert_valid(drawn)
    assert np.linalg.eigvalsh(drawn).min() > 1e-8
    assert (drawn[:, 11, 0] == -0.1).all()
    np.testing.assert_allclose(block_means(drawn), 0.7, atol=1e-12)
    np.testing.assert_allclose(entry_moments(drawn), [[0.35] * 4, [0.25] * 4], atol=1e-10)
    assert len(np.unique(drawn[:, 4, 5])) == 4


def test_a_stress_spreads_as_in_the_sources_own_draws():
    def others(**options):
        stressed = Regimes(12).given(groups=GROUPS, blocks={("a", "a"): 0.65}, **options)
        return entry_moments(stressed.sample(20, rng=0)[:, 4:, 4:])[0].mean()

    assert others() == pytest.approx(0.65, abs=0.04)
    assert others(candidates=1) == pytest.approx(0.65, abs=0.04)


@pytest.mark.parametrize("most_at_once", [1, 400, 10_000])
def test_a_choice_is_near_for_half_the_candidates_however_they_are_batched(most_at_once):
    rng, counts = np.random.default_rng(0), []

    def draw(out):
        counts.append(len(out))
        out[...] = rng.uniform(-1, 1, (len(out), 1, 1))

    # The trials are an even grid, so a candidate is near enough within 1.5 / 20 of the target.
    trials = np.linspace(-1, 1, 4_000)[:, None, None] * np.ones((2, 2))
    choice = Choice(Targets(2, mean=0.0), lambda _: [trials], most=20)
    choice.candidates = 20
    choice.fill(chosen := np.empty((400, 2, 2)), draw, itertools.count(), most_at_once)

    def law(miss):
        hit = 1 - (1 - miss.clip(min=0.075)) ** 20
        return hit * (miss / 0.075).clip(max=1)

    assert stats.kstest(np.abs(chosen[:, 0, 1]), law).pvalue > 0.01
    assert len(np.unique(chosen)) == 400
    assert sum(counts) < 0.65 * 20 * 400 or most_at_once > 400


def test_only_a_target_beyond_the_draws_gives_a_notice():
    with warnings.catch_warnings(action="error"):
        Regimes(12).given(mean=0.68)
        cg.Moments(12, 0.3, 0.1).given(mean=0.3)
        cg.LKJ(12).given(entries=cg.LKJ(12).sample(rng=1))
    with pytest.warns(cg.Notice, match=r"beyond.*block \(a, a\) is to be 0.9, and ran from 0.0"):
        Regimes(12).given(groups=GROUPS, blocks={("a", "a"): 0.9})


def test_labels_name_the_targets_and_stay():
    template = pd.DataFrame(cg.block_template([4, 8], 0.5, 0.2), NAMES, NAMES)
    stressed = cg.NoisyTemplate(template, 0.3).given(entries={("s7", "s1"): 0.25})
    assert stressed.sample(rng=0, as_frame=True).loc["s1", "s7"] == 0.25
    frame = stressed.sample(3, rng=0, as_frame=True)
    assert frame.index.names == ["draw", "variable"]
    np.testing.assert_array_equal(frame.loc[2], stressed.sample(3, rng=0)[2])
    assert list(frame.loc[2].index) == list(frame.columns) == NAMES


def test_targets_given_in_two_steps_all_hold():
    first = cg.LKJ(6).given(mean=0.05, entries={(0, 1): 0.3, (2, 3): 0.1})
    drawn = first.given(entries={(3, 2): -0.2}).sample(5, rng=0)
    assert (drawn[:, [0, 2], [1, 3]] == [0.3, -0.2]).all()
    np.testing.assert_allclose(entry_moments(drawn)[0], 0.05, atol=1e-12)


def test_loading_at_a_mean_is_given():
    loaded = cg.load("equities", dim=10, mean=0.5)
    given = cg.load("equities", dim=10).given(mean=0.5)
    np.testing.assert_array_equal(loaded.sample(3, rng=0), given.sample(3, rng=0))
    further = loaded.given(entries={(0, 1): 0.6}).sample(rng=0)
    assert (further[0, 1], entry_moments(further)[0]) == (0.6, pytest.approx(0.5, abs=1e-12))


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
@pytest.mark.parametrize("mean", [-1 / 19, -0.02, 0.3, 0.97, 1])
def test_a_trained_model_meets_any_mean(mean, assert_valid):
    assert_valid(drawn := cg.load("equities", dim=20, mean=mean).sample(20, rng=0))
    np.testing.assert_allclose(entry_moments(drawn)[0], mean, rtol=0, atol=1e-12)


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
def test_a_mean_leaves_a_trained_model_the_rank_of_its_window():
    drawn = cg.load("equities", dim=20, window=10, mean=0.3).sample(20, rng=0)
    assert (np.linalg.matrix_rank(drawn, tol=1e-10) == 9).all()


def test_nothing_asked_changes_nothing_and_covariates_are_refused():
    generator = cg.LKJ(3)
    conditioned = generator.given(mean=0.1)
    assert generator.given() is generator and conditioned.given() is conditioned
    with pytest.raises(cg.InputError, match="trained with covariates"):
        generator.given(covariates={"age": 10})


BLOCKS = cg.Blocks([4, 8], [[0.5, 0.2], [0.2, 0.4]], [[0.1, 0.05], [0.05, 0.1]])


@pytest.mark.filterwarnings("error::corrgan.Notice", "ignore:beyond what")
def test_moments_keeps_those_of_its_own_that_are_not_replaced():
    stressed = cg.Moments(12, 0.3, 0.1).given(groups=GROUPS, blocks={("a", "a"): 0.5})
    for generator, mean in [(stressed, 0.3), (stressed.given(mean=0.4), 0.4)]:
        drawn = generator.sample(5, rng=0)
        np.testing.assert_allclose(block_means(drawn), 0.5, atol=1e-12)
        np.testing.assert_allclose(entry_moments(drawn), [[mean] * 5, [0.1] * 5], atol=1e-10)


@pytest.mark.filterwarnings("error::corrgan.Notice", "ignore:beyond what")
def test_blocks_keeps_its_means_and_stds():
    stressed = BLOCKS.given(entries={(0, 1): 0.7}, groups=GROUPS, blocks={("a", "a"): 0.6})
    for drawn in stressed.sample(5, rng=0):
        assert drawn[0, 1] == 0.7 and np.linalg.eigvalsh(drawn)[0] > 1e-8
        between = drawn[:4, 4:].mean(), drawn[:4, 4:].std()
        found = [entry_moments(drawn[:4, :4]), between, entry_moments(drawn[4:, 4:])]
        np.testing.assert_allclose(found, [[0.6, 0.1], [0.2, 0.05], [0.4, 0.1]], atol=1e-10)


@pytest.mark.filterwarnings("ignore:beyond what")
def test_what_is_left_of_the_generators_own_targets_is_kept():
    with pytest.warns(cg.Notice, match="depart from the generator's std$"):
        stressed = cg.Moments(12, 0.3, 0.1).given(groups=GROUPS, blocks={("a", "a"): 0.85})
    np.testing.assert_allclose(entry_moments(stressed.sample(3, rng=0))[0], 0.3, atol=1e-12)


@pytest.mark.filterwarnings("ignore:beyond what")
@pytest.mark.parametrize(
    ("make", "lost"),
    [
        (lambda: BLOCKS, "block means and block stds"),
        (lambda: cg.Bounded(0.1, 0.6, dim=12), "bounds"),
        (lambda: cg.Distribution(12, stats.uniform(0.1, 0.3)), "histogram"),
        (lambda: cg.Spectrum([6.5] + [0.5] * 11), "eigenvalues"),
        (lambda: cg.BetaVine(12, 4, 2, min_eigenvalue=0.4), "eigenvalue floor"),
    ],
)
def test_what_cannot_be_kept_is_named(make, lost):
    with pytest.warns(cg.Notice, match=f"depart from the generator's {lost}$"):
        stressed = make().given(groups=[0] * 6 + [1] * 6, blocks={(0, 0): 0.7})
    assert entry_moments(stressed.sample(rng=0)[:6, :6])[0] == pytest.approx(0.7, abs=1e-12)


def test_a_distribution_given_strengths_keeps_its_histogram():
    observed = cg.Moments(20, 0.3, 0.1).sample(rng=0)
    entries, strengths = off_diagonal(observed), observed.sum(axis=1) - 1
    given = cg.Distribution(20, entries).given(strengths=strengths)
    direct = cg.Distribution(20, entries, strengths=strengths)
    np.testing.assert_array_equal(given.sample(rng=0), direct.sample(rng=0))


@pytest.mark.filterwarnings("ignore:beyond what")
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"groups": GROUPS, "blocks": {("a", "a"): 0, ("b", "b"): 0, ("a", "b"): 0.9}}),
        ({"entries": {(0, 1): 0.9, (1, 2): 0.9}}, {"entries": {(0, 2): -0.9}}),
        ({"mean": 0.9}, {"std": 0.9}),
    ],
)
def test_impossible_targets_are_refused_before_any_draw(first, second):
    generator = cg.LKJ(12).given(**first)
    with pytest.raises(cg.InfeasibleError):
        generator.given(**second)


def test_a_draw_whose_mean_rules_out_the_std_is_replaced():
    drawn = cg.LKJ(3).given(std=0.6, candidates=1).sample(40, rng=0)
    np.testing.assert_allclose(entry_moments(drawn)[1], 0.6, atol=1e-10)


def test_a_second_given_keeps_the_number_of_candidates():
    both = cg.LKJ(5).given(mean=0.1, entries={(0, 1): 0.2}, candidates=2)
    chained = cg.LKJ(5).given(mean=0.1, candidates=2).given(entries={(0, 1): 0.2})
    np.testing.assert_array_equal(both.sample(3, rng=0), chained.sample(3, rng=0))
