"""`Bounded` against its law. Each comparison is also shown to fail where the law is wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import corrgan as cg
from corrgan.generators import bounded
from corrgan.matrix.entries import off_diagonal

NAN = np.nan
CYCLE = np.array([[1, 0.5, NAN, 0.3], [0.5, 1, 0.6, NAN], [NAN, 0.6, 1, -0.2], [0.3, NAN, -0.2, 1]])


def figures(stack):
    return np.column_stack([off_diagonal(stack), np.linalg.slogdet(stack)[1]])


def least_p(first, second):
    """The worst of the positions and log det, corrected for their number."""
    pvalues = stats.ks_2samp(figures(first), figures(second), method="asymp").pvalue
    return pvalues.min() * len(pvalues)


def by_rejection(dim, eta, low, high):
    drawn = cg.LKJ(dim, eta).sample(100_000, rng=1)
    return drawn[((drawn >= low) & (drawn <= high)).all(axis=(1, 2))]


@pytest.mark.parametrize("eta", [0.6, 1, 2])
@pytest.mark.parametrize("dim", [4, 5])
def test_it_matches_rejection_sampling(dim, eta):
    low, high = np.full((dim, dim), -0.4), np.ones((dim, dim))
    low[0, 1] = low[1, 0] = 0.1
    high[1, 3] = high[3, 1] = 0.3
    expected = by_rejection(dim, eta, low, high)
    assert len(expected) > 2_000
    assert least_p(cg.Bounded(low, high, eta=eta).sample(4_000, rng=0), expected) > 0.01
    assert least_p(cg.Bounded(low, high, eta=1.4 * eta).sample(4_000, rng=0), expected) < 1e-4


def test_without_bounds_it_is_lkj_unless_the_chain_is_cut_short():
    def lag_one(stack):
        entries = off_diagonal(stack)
        return np.mean(entries[1:] * entries[:-1]) / entries.var()

    generator, expected = cg.Bounded(-1, 1, dim=30), cg.LKJ(30).sample(600, rng=1)
    drawn = generator.sample(600, rng=0)
    assert least_p(drawn, expected) > 0.01
    assert abs(lag_one(drawn)) < 0.01
    generator.sweeps = 1
    assert lag_one(generator.sample(600, rng=0)) > 0.01
    unmixed, rng = np.empty_like(drawn), np.random.default_rng(0)
    for out in unmixed[:, None]:
        generator._run(np.eye(30), 1, out, rng)
    assert least_p(unmixed, expected) < 0.01


def test_draws_within_tight_bounds_are_independent_unless_the_chain_is_cut_short():
    def memory():
        means = off_diagonal(generator.sample(400, rng=0)).mean(axis=1)
        return np.corrcoef(means[1:], means[:-1])[0, 1]

    generator = cg.Bounded(0.1, 0.6, dim=30)
    assert abs(memory()) < 0.12
    generator.sweeps = 1
    assert memory() > 0.12


def test_uniform_completions_of_a_cycle():
    drawn = cg.Bounded(CYCLE, CYCLE).sample(20_000, rng=0)
    known = ~np.isnan(CYCLE)
    assert (drawn[:, known] == CYCLE[known]).all()
    blanks = drawn[:, [0, 1], [2, 3]]
    assert blanks.mean(axis=0) == pytest.approx([0.278, 0.0], abs=0.008)
    assert blanks.std(axis=0) == pytest.approx([0.329, 0.345], abs=0.005)


def test_bounds_and_zeros_hold_under_labels(assert_valid):
    names = list("abcdef")
    zeros = pd.DataFrame(np.where(np.eye(6, k=3) + np.eye(6, k=-3), 0.0, NAN), names, names)
    generator = cg.Bounded(zeros.fillna(0.1), zeros.fillna(0.6).iloc[::-1, ::-1])
    drawn = generator.sample(200, rng=0)
    assert_valid(drawn)
    free = zeros.isna().to_numpy() & ~np.eye(6, dtype=bool)
    assert generator.labels == names
    assert (drawn[:, [0, 1, 2], [3, 4, 5]] == 0).all()
    assert 0.1 <= drawn[:, free].min() < drawn[:, free].max() <= 0.6


def test_a_blank_of_a_large_matrix_is_uniform_over_its_range():
    partial = cg.block_template([201], 0.3)
    partial[0, 1] = partial[1, 0] = NAN
    low, high = np.array(cg.ranges(partial))[:, 0, 1]
    drawn = cg.Bounded(partial, partial).sample(20, rng=0)[:, 0, 1]
    assert stats.kstest(drawn, stats.uniform(low, high - low).cdf).pvalue > 1e-3


def test_given_entries_keep_the_bounds():
    drawn = cg.Bounded(0.1, 0.6, dim=8).given(entries={(0, 1): 0.58}).sample(50, rng=0)
    assert (drawn[:, 0, 1] == 0.58).all()
    assert 0.1 <= off_diagonal(drawn).min() < off_diagonal(drawn).max() <= 0.6
    with pytest.warns(cg.Notice, match="outside their bounds"):
        drawn = cg.Bounded(0.1, 0.6, dim=8).given(entries={(0, 1): 0.8}).sample(50, rng=0)
    assert (drawn[:, 0, 1] == 0.8).all() and off_diagonal(drawn)[:, 1:].max() <= 0.6


@pytest.mark.filterwarnings("ignore:beyond what")
@pytest.mark.parametrize("std", [None, 0.15])
def test_other_targets_keep_the_bounds_and_the_fixed_entries(std):
    low, high = np.full((8, 8), 0.1), np.full((8, 8), 0.6)
    low[0, 1] = low[1, 0] = high[0, 1] = high[1, 0] = 0.2
    drawn = cg.Bounded(low, high).given(mean=0.43, std=std).sample(20, rng=0)
    entries = off_diagonal(drawn)
    assert (entries[:, 0] == 0.2).all() and 0.1 <= entries.min() < entries.max() <= 0.6
    assert entries.mean(axis=1) == pytest.approx(0.43, abs=1e-10)
    assert std is None or entries.std(axis=1) == pytest.approx(std, abs=1e-10)
    assert np.linalg.eigvalsh(drawn).min() > 1e-8


def test_an_infinite_or_blank_number_is_no_bound():
    generator = cg.Bounded(NAN, np.inf, dim=2)
    assert (generator.low[0, 1], generator.high[0, 1]) == (-1, 1)


def test_a_chain_that_does_not_mix_says_so(monkeypatch):
    monkeypatch.setattr(bounded, "MAX_GAP", 16)
    twins = {(0, 1): 0.99999, (2, 3): 0.99999}
    with pytest.raises(cg.ConvergenceError, match="does not mix"):
        cg.Bounded(twins, twins, dim=4)


@pytest.mark.parametrize(
    ("low", "high", "dim", "message"),
    [
        (0.1, 0.6, None, "give dim"),
        (0.6, 0.1, 3, "crossed"),
        (-1, -0.2, 10, "no correlation matrix"),
        (-1, -0.25, 5, "singular"),
        (0, 60, 3, "between -1 and 1"),
        (0, 1, 201, "limit of 20,000.*Distribution"),
        (0, 1, 501, "at most 500"),
        (CYCLE, 1, 5, "5 × 5"),
    ],
)
def test_refusals(low, high, dim, message):
    with pytest.raises(cg.InputError, match=message):
        cg.Bounded(low, high, dim=dim)
