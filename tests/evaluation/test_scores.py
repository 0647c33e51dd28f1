import numpy as np
import pytest
from scipy import stats
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.sparse.csgraph import minimum_spanning_tree

import corrgan as cg
from corrgan.evaluation import closeness
from corrgan.evaluation.bootstrap import Observed, with_intervals
from corrgan.evaluation.columns import GROUPS
from corrgan.evaluation.distances import sliced_distance
from corrgan.evaluation.features import Profile, summaries
from corrgan.evaluation.network import distances, snapped
from corrgan.evaluation.rows import REAL, RESAMPLED
from corrgan.evaluation.scope import Scope
from corrgan.evaluation.scoring import describe, entry_distances, entry_statistics
from corrgan.matrix.entries import gram, off_diagonal

IDEALS = {
    **dict.fromkeys(["distance", "wasserstein", "ks", "matrix_wasserstein", "matrix_ks"], 0),
    **dict.fromkeys(["coverage", "novelty", "edge_correlation", "edge_spread"], 1),
    **dict.fromkeys(["auc_trees", "auc_unseen", "auc_linear"], 0.5),
    **dict.fromkeys(["partial_pattern", "strength_pattern"], 1),
    "edge_energy": 0,
}
# These describe one stack and compare nothing, so two wrong stacks can come in either order.
TRAITS = [
    column.key
    for group in ("pooled", "per_matrix", "facts", "network", "portfolio")
    for column in GROUPS[group]
    if column.key not in [*IDEALS, "modularity"]  # which faint noise leaves as it is
]


@pytest.fixture(scope="module")
def graded(market):
    """Fresh real matrices, real ones with some noise mixed in, and noise."""
    noise = gram(np.random.default_rng(0).standard_normal((600, 12, 7)))
    perturbed = 0.8 * market(600, 3) + 0.2 * noise
    candidates = {"fresh": market(600, 2), "perturbed": perturbed, "unrelated": noise}
    return cg.compare(market(600, 1), candidates, baselines=False).table


@pytest.mark.parametrize("score", IDEALS)
def test_each_score_ranks_real_above_perturbed_above_unrelated(graded, score):
    misses = abs(graded[score] - IDEALS[score])
    assert misses["fresh"] < misses["perturbed"] < misses["unrelated"]


@pytest.mark.parametrize("trait", TRAITS)
def test_each_trait_ranks_real_above_perturbed_and_unrelated(graded, trait):
    misses = abs(graded[trait] - graded.at[REAL, trait])
    assert misses["fresh"] < min(misses["perturbed"], misses["unrelated"])


def test_real_data_is_at_chance_and_covered(graded):
    rows = graded.loc[["fresh", REAL, RESAMPLED]]
    assert rows[["auc_trees", "auc_unseen", "auc_linear"]].to_numpy() == pytest.approx(
        0.5, abs=0.07
    )
    assert (rows["coverage"] > 0.9).all()
    assert graded["rank"].dropna().to_dict() == {"fresh": 1, "perturbed": 2, "unrelated": 3}


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.usefixtures("no_classifiers")
def test_copies_are_caught_even_in_disguise(market, labelled):
    training, order = market(100, 1), np.random.default_rng(0).permutation(12)
    candidates = {
        "replayed": training,
        "shuffled": training[:, order][:, :, order],
        "blurred": 0.99 * training + 0.01 * market(100, 2),
        "a fifth": np.concatenate([training[:20], market(80, 3)]),
        "honest": market(100, 4),
    }
    report = cg.compare(training, candidates, labelled=labelled, baselines=False, size=100)
    assert report.table.loc[[*candidates, RESAMPLED], "copied"].tolist() == [1, 1, 1, 0.2, 0, 1]
    assert report.table.at["replayed", "novelty"] < 1e-4
    assert report.table.at["honest", "novelty"] == pytest.approx(1, abs=0.1)
    assert "valid, new matrices closest to the real data is honest" in report.summary


@pytest.mark.usefixtures("no_classifiers")
def test_a_dropped_regime_lowers_coverage(market):
    def mixture(seed):
        return np.concatenate([market(140, seed), market(60, seed + 1, strength=(3, 4))])

    candidates = {"both": mixture(3), "calm": market(200, 5)}
    coverage = cg.compare(mixture(1), candidates, baselines=False).table["coverage"]
    assert coverage["both"] > 0.9
    assert coverage["calm"] < 0.72


@pytest.mark.usefixtures("no_classifiers")
def test_only_the_edge_scores_see_shuffled_labels(market):
    fresh, order = market(100, 2), np.random.default_rng(0).permutation(12)
    candidates = {"right": fresh, "slipped": fresh[:, order][:, :, order]}
    table = cg.compare(market(100, 1), candidates, baselines=False).table
    assert table.at["slipped", "distance"] == pytest.approx(table.at["right", "distance"])
    assert table.at["slipped", "edge_energy"] > 0.1 > 5 * table.at["right", "edge_energy"]


@pytest.mark.usefixtures("no_classifiers")
def test_invalid_matrices_are_counted_and_flagged(market):
    stack = market(40, 2)
    stack[:6] = np.where(np.eye(12), 1, -0.2)
    stack[6:10, 0, 1] = np.nan
    with pytest.warns(cg.Notice, match="4 matrices"):
        report = cg.compare(market(40, 1), {"broken": stack}, baselines=False)
    row = report.table.loc["broken"]
    assert (row["valid"], row["size"], row["min_eigenvalue"]) == pytest.approx((0.75, 36, -1.2))
    assert report.warnings("broken") == ["invalid"]


def test_entry_scores_agree_with_scipy(market):
    ours, theirs = Observed(market(50, 1, strength=(1, 2))), Observed(market(70, 2))
    left, right = ours.entries.ravel(), theirs.entries.ravel()
    expected = {
        "mean": left.mean(),
        "std": left.std(),
        "skew": stats.skew(left),
        "lower_tail": np.quantile(left, 0.01),
        "upper_tail": np.quantile(left, 0.99),
        "std_of_means": ours.entries.mean(axis=1).std(),
        "matrix_skew": stats.skew(ours.entries, axis=1).mean(),
        "wasserstein": stats.wasserstein_distance(left, right),
        "ks": stats.ks_2samp(left, right).statistic,
    }
    found = entry_statistics(ours) | entry_distances(ours, theirs)
    assert {key: found[key][0] for key in expected} == pytest.approx(expected, abs=2e-3)


def test_per_matrix_distances_see_what_pooling_hides():
    calm, wild = (np.where(np.eye(3), 1, level) for level in (0.1, 0.3))
    mixes = [[[1, a, b], [a, 1, a], [b, a, 1]] for a, b in ((0.1, 0.3), (0.3, 0.1))]
    found = entry_distances(Observed(mixes), Observed([calm, wild]))
    assert found["wasserstein"][0] == pytest.approx(0, abs=1e-12)
    assert found["matrix_wasserstein"][0] > 0.04


def test_closed_forms_of_a_constant_matrix():
    found = describe(Observed([np.where(np.eye(5), 1, 0.5)] * 4), Scope())
    assert found["first_eigenvalue"] == pytest.approx(3 / 5)
    assert found["portfolio_risk"] == pytest.approx((3.01 / 5) ** 0.5)
    assert (found["portfolio_leverage"], found["hierarchy"], found["matrix_rank"]) == pytest.approx(
        (1, 1, 5)
    )


def test_first_eigenvectors_agree_with_eigh(market):
    stack = np.concatenate([market(5, 1), cg.LKJ(12).sample(5, rng=0), np.ones((1, 12, 12))])
    expected = np.linalg.eigh(snapped(stack))[1][:, :, -1] * 12**0.5
    expected *= np.sign(expected.sum(axis=1, keepdims=True))
    assert Profile(stack).first_vectors == pytest.approx(expected, abs=1e-6)


def test_trees_agree_with_scipy(market):
    profile = Profile(market(10, 1))
    for matrix, degrees in zip(profile.matrices, profile.tree_degrees, strict=True):
        links = minimum_spanning_tree(np.triu(distances(matrix), 1)).nonzero()
        assert (np.bincount(np.concatenate(links)) == degrees).all()


def test_the_sliced_distance_of_a_shift_is_its_length_in_real_deviations(market):
    real = summaries(market(200, 1))
    # A random direction in k dimensions keeps about sqrt(2 / (πk)) of a vector's length.
    assert sliced_distance(real + real.std(axis=0), real) == pytest.approx(0.8, abs=0.08)
    assert sliced_distance(real, real) == 0


def test_intervals_of_overlapping_windows_cover_the_truth():
    def covers(sample):
        found = with_intervals(entry_statistics(sample), sample.widening)
        return found["mean_low"] < 0 < found["mean_high"]

    hits = []
    for series in np.random.default_rng(1).standard_normal((120, 3, 600)):
        stack = gram(
            np.lib.stride_tricks.sliding_window_view(series, 30, axis=1)[:, ::3].swapaxes(0, 1)
        )
        periods = Observed(stack, np.arange(len(stack)) // 10, serial=True)
        hits.append([covers(periods), covers(Observed.of_stack(stack)), covers(Observed(stack))])
    known_periods, inferred_periods, ignoring_overlap = np.mean(hits, axis=0)
    assert min(known_periods, inferred_periods) >= 0.85
    assert ignoring_overlap < 0.65


def test_the_rivals_of_near_singular_data_leave_out_the_slow_search(market, monkeypatch):
    monkeypatch.setattr(closeness, "RIVALS", ["distribution", "lkj"])
    singular, rng = cg.RandomVectors(12, 3).sample(9, rng=0), np.random.default_rng(0)
    assert list(closeness._rivals(singular, 4, rng)) == ["lkj"]
    assert list(closeness._rivals(market(9, 1), 4, rng)) == ["distribution", "lkj"]


@pytest.mark.parametrize("dim", [3, 9, 60])
def test_the_hierarchy_is_scipys_cophenetic_correlation(dim):
    stack = cg.Factor(dim, 2).sample(5, rng=0)
    stack[0] = stack[0].round(1)  # ties
    lengths = distances(snapped(off_diagonal(stack)))
    expected = [cophenet(linkage(row, "average"), row)[0] for row in lengths]
    assert Profile(stack).hierarchy == pytest.approx(expected, abs=1e-12)
