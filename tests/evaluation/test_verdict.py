"""What a report concludes, and what must not sway it."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree, shortest_path
from scipy.stats import kurtosis
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score

import corrgan as cg
from corrgan.evaluation.classifier import ALIKE, APART, INCONCLUSIVE, RANDOM_FOLDS, verdict
from corrgan.evaluation.features import Profile
from corrgan.evaluation.network import distances
from corrgan.matrix.entries import gram, off_diagonal

BRIEF = {"field": "finance", "baselines": False}


@pytest.fixture(scope="module")
def candidates(market):
    noise = gram(np.random.default_rng(0).standard_normal((300, 12, 30)))
    return {
        "perfect": market(300, 2),
        "as perfect": market(300, 3),
        "blurred": 0.9 * market(300, 4) + 0.1 * noise,
        "narrow": market(300, 5, strength=(0.85, 0.85)),
        "repetitive": market(100, 6).repeat(3, axis=0),
        "replayed": market(300, 1),
        "few": market(40, 7),
    }


@pytest.fixture(scope="module")
def report(market, candidates):
    return cg.compare(market(300, 1), candidates, size=300, **BRIEF)


def test_good_generators_are_cleared_and_bad_ones_exposed(report, candidates):
    verdicts = report.table.loc[list(candidates), "verdict"].tolist()
    assert verdicts == [ALIKE] * 2 + [APART] * 2 + [INCONCLUSIVE] * 3


@pytest.mark.parametrize("name", ["perfect", "blurred", "repetitive"])
def test_plain_trees_with_fresh_real_matrices_agree(market, report, candidates, name):
    rows = Profile(np.r_[candidates[name], market(300, 8)]).features
    trees, folds = (
        HistGradientBoostingClassifier(max_iter=30),
        StratifiedKFold(3, shuffle=True, random_state=0),
    )
    auc = cross_val_score(trees, rows, np.arange(600) < 300, cv=folds, scoring="roc_auc").mean()
    assert (auc < 0.75) == (report.table.at[name, "verdict"] == ALIKE)


@pytest.mark.parametrize(
    ("aucs", "expected"),
    [
        ((0.45, 0.5, 0.55), ALIKE),
        ((0.2, 0.24, 0.28), INCONCLUSIVE),
        ((0.19, 0.54, 0.89), INCONCLUSIVE),
        ((0.55, 0.6, 0.65), INCONCLUSIVE),
        ((np.nan, 0.5, np.nan), INCONCLUSIVE),
        ((0.7, 0.75, 0.8), APART),
    ],
)
@pytest.mark.parametrize("key", RANDOM_FOLDS)
def test_a_verdict_takes_every_classifiers_whole_interval(key, aucs, expected):
    ends = "_low", "", "_high"
    row = {each + end: 0.5 for each in RANDOM_FOLDS for end in ends}
    row |= {key + end: auc for end, auc in zip(ends, aucs, strict=True)}
    assert verdict(row | {"distinct": 500, "repeats": 0}, is_sound=True)[0] == expected


@pytest.mark.usefixtures("no_classifiers")
def test_paired_intervals_separate_rows_whose_own_intervals_overlap(market, candidates):
    def compared(**more):
        return cg.compare(market(40, 1), {"perfect": candidates["perfect"]} | more, **BRIEF)

    assert "could be chance" in compared(twin=candidates["as perfect"]).summary
    noise = gram(np.random.default_rng(0).standard_normal((300, 12, 30)))
    ahead = compared(faint=0.95 * market(300, 4) + 0.05 * noise)
    faint = ahead.table.loc["faint"]
    assert faint.distance_low < ahead.table.at["perfect", "distance"]
    assert faint.behind_low > 0
    assert "beyond chance: faint is next" in ahead.summary


def singular(seed):
    return gram(np.random.default_rng(seed).standard_normal((60, 12, 5)))


def blocks(seed):
    levels = np.random.default_rng(seed).uniform(0.2, 0.6, 60)
    return np.array([cg.block_template([4, 4, 4], level) for level in levels])


def jittered(stack):
    noise = 1e-9 * np.random.default_rng(0).standard_normal(stack.shape)
    return stack + np.triu(noise, 1) + np.triu(noise, 1).mT


@pytest.mark.parametrize(
    "draw",
    [
        singular,
        lambda seed: 0.8 * singular(seed) + 0.2 * np.eye(12),
        blocks,
        lambda seed: cg.Moments(12, 0.3, 0.1).sample(60, rng=seed),
    ],
    ids=["singular", "shrunk", "tied entries", "an exact mean"],
)
def test_no_score_reads_rounding(draw):
    stack = draw(1)
    forms = {"exact": stack, "jittered": jittered(stack), "single": stack.astype(np.float32)}
    table = cg.compare(draw(0), forms, baselines=False, size=100).table
    scores = table.select_dtypes("number").filter(regex="^(?!rank|behind)").loc[list(forms)]
    assert scores.to_numpy() == pytest.approx(
        scores.loc[["exact"] * 3].to_numpy(), 0.01, 0.02, True
    )


def test_the_unseen_statistics_agree_with_scipy(market):
    profile = Profile(market(5, 1))
    for matrix, found in zip(profile.matrices, profile.unseen, strict=True):
        entries, (values, vectors) = off_diagonal(matrix), np.linalg.eigh(matrix)
        links, lengths = (matrix > np.quantile(entries, 0.9)) - np.eye(12), distances(entries)
        degrees, gaps = links.sum(axis=1), np.diff(values)
        one, other = (degrees[ends] for ends in links.nonzero())
        tree = minimum_spanning_tree(np.triu(distances(matrix), 1))
        hops = shortest_path(tree, directed=False, unweighted=True)
        expected = [
            np.bincount(connected_components(links)[1]).max(),
            np.trace(links @ links @ links) / max(degrees @ (degrees - 1), 1),
            np.cov(one, other)[0, 1] / max(one.var(), 1e-9),
            hops.max(),
            hops.mean(),
            np.corrcoef(cophenet(linkage(lengths, "single")), lengths)[0, 1],
            np.bincount(fcluster(linkage(lengths, "complete"), 6, "maxclust")).max(),
            (vectors[:, -5] ** 4).sum(),
            (vectors[:, :-5] ** 4).sum(axis=0).mean(),
            np.minimum(gaps[1:] / gaps[:-1], gaps[:-1] / gaps[1:]).mean(),
            kurtosis(off_diagonal(vectors[:, :-3] * values[:-3] @ vectors[:, :-3].T)),
        ]
        assert found[:-1] == pytest.approx(expected, abs=1e-4)
    # Uncorrelated assets are all held, in equal shares.
    assert Profile(np.eye(7)).unseen[0, -1] == pytest.approx(7)
