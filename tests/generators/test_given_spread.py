"""`given` against exact laws, and against rejection sampling."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import corrgan as cg
from corrgan.solvers.requests import read_targets

pytestmark = pytest.mark.filterwarnings("ignore:beyond what")


def block(dim, size, mean):
    return {"groups": np.arange(dim) < size, "blocks": {(True, True): mean}}


def test_lkj_with_entries_on_a_chordal_pattern_has_the_exact_law():
    """With a vine's first tree set, its other partial correlations keep their Beta laws."""
    star = {(0, 1): 0.9, (0, 2): 0.9, (0, 3): -0.5, (0, 4): 0.0}
    chain = {(0, 1): 0.9, (1, 2): -0.8, (2, 3): 0.9, (3, 4): 0.3}
    rows, columns = np.triu_indices(5, 1)
    for entries, vine, levels in [(star, "cvine", rows), (chain, "dvine", columns - rows - 1)]:
        draws = cg.LKJ(5, eta=2).given(entries=entries).sample(4000, rng=1)
        partials = cg.to_partial(draws, vine)[:, rows[levels > 0], columns[levels > 0]]
        for eta, fits in [(2, True), (4, False)]:
            shapes = eta + (3 - levels[levels > 0]) / 2
            levelled = stats.beta.cdf((partials + 1) / 2, shapes, shapes)
            assert ((stats.ks_1samp(levelled, stats.uniform.cdf).pvalue > 0.002) == fits).all()


def test_lkj_with_a_cycle_of_entries_is_near_its_uniform_completions():
    """The figures are of an independent sampler."""
    cycle = {(0, 1): 0.5, (1, 2): 0.6, (2, 3): -0.2, (0, 3): 0.3}
    free = cg.LKJ(4).given(entries=cycle).sample(3000, rng=0)[:, [0, 1], [2, 3]]
    np.testing.assert_allclose(free.mean(axis=0), [0.278, 0], atol=0.04)
    np.testing.assert_allclose(free.std(axis=0), [0.329, 0.345], rtol=0.06)


@pytest.mark.parametrize(
    ("source", "targets", "narrowed"),
    [
        (cg.LKJ(4), block(4, 3, 0.8), True),
        (cg.LKJ(6), {"mean": -0.16}, False),
        (cg.Factor(6, 2), block(6, 3, 0.85), True),
        (cg.Factor(6, 4, 0.6), {"mean": -0.1}, False),
        (cg.Factor(6, 4, 0.6), {"entries": {(0, 1): 0.8, (0, 2): 0.8}}, True),
    ],
)
def test_free_entries_spread_as_in_rejection_sampling(source, targets, narrowed):
    asked, plain = read_targets(source.dim, None, **targets), source.sample(200_000, rng=0)
    kept = plain[np.argsort(((asked.reached(plain) - asked.wanted) ** 2).sum(axis=1))[:500]]
    ours, free = source.given(**targets).sample(1500, rng=1), ~asked.known
    stds = kept.std(axis=0)[free]
    np.testing.assert_allclose(ours.std(axis=0)[free], stds, rtol=0.15)
    assert (np.abs(ours.mean(axis=0) - kept.mean(axis=0))[free] < 0.3 * stds).all()
    if narrowed:  # the least divergence alone fails this test
        steered = cg.steer(plain[:1500], **targets)
        assert np.abs(steered.std(axis=0)[free] / stds - 1).max() > 0.15


def test_a_trained_model_spreads_as_in_rejection_sampling():
    source = cg.load("equities", dim=6)
    plain = source.sample(12_000, rng=0)
    for targets in (block(6, 3, 0.68), {"entries": {(0, 1): 0.72}}):
        asked = read_targets(6, None, **targets)
        kept = plain[np.argsort(np.abs(asked.reached(plain) - asked.wanted)[:, 0])[:300]]
        ours = source.given(**targets).sample(300, rng=1)
        for part in (np.s_[:, :2, 3:], np.s_[:, [3, 3, 4], [4, 5, 5]]):
            assert ours[part].std() == pytest.approx(kept[part].std(), rel=0.15)
            assert ours[part].mean() == pytest.approx(kept[part].mean(), abs=0.3 * kept[part].std())


def test_variables_that_are_independent_of_a_target_stay_as_they_were_drawn():
    source = cg.Factor(8, 3, 0.5)
    stressed = source.given(**block(8, 3, 0.9), candidates=1).sample(5, rng=0)
    np.testing.assert_allclose(stressed[:, 3:, 3:], source.sample(5, rng=0)[:, 3:, 3:], atol=2e-6)


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
@settings(max_examples=40)
@given(st.integers(3, 14), st.floats(0, 1), st.integers(0, 7), st.integers(0, 999))
def test_any_possible_targets_are_met_in_definite_draws(assert_valid, dim, share, kinds, seed):
    rng = np.random.default_rng(seed)
    possible, groups = cg.LKJ(dim, 2).sample(rng=rng), np.arange(dim) % 3
    targets = {"entries": np.where(np.triu(rng.random((dim, dim)) < share, 1), possible, np.nan)}
    if kinds & 1:
        targets |= {"groups": groups, "blocks": {(0, 1): possible[0::3, 1::3].mean()}}
    if kinds & 2:
        targets["strengths"] = possible.sum(axis=1) - 1
    source = cg.LKJ(dim, 0.3) if kinds & 4 else cg.RandomVectors(dim, 2, 1)
    assert_valid(draws := source.given(**targets).sample(3, rng=rng))
    asked = read_targets(dim, None, **targets)
    assert np.abs(asked.reached(draws) - asked.wanted).max(initial=0) < 1e-10
    assert np.linalg.eigvalsh(draws).min() > 0
