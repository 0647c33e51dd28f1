"""Each field's report, and the network measures."""

import re
from itertools import permutations

import numpy as np
import pytest

import corrgan as cg
from corrgan.evaluation import page
from corrgan.evaluation.features import Profile
from corrgan.evaluation.rows import REAL

FEW = {"baselines": False, "size": 20}
MARKETS = r"(?i)portfolio|stylised|stocks|Marchenko"


@pytest.mark.parametrize(
    ("field", "shows_markets", "shows_networks"),
    [("finance", True, False), ("neural", False, True), (None, False, True)],
)
def test_only_finance_hears_of_markets(market, monkeypatch, field, shows_markets, shows_networks):
    monkeypatch.setattr("corrgan.evaluation.document._address", lambda *_, **__: "")
    monkeypatch.setattr(page, "chart", lambda *_: "")
    report = cg.compare(market(9, 1), {"mine": market(9, 2)}, field=field, **FEW)
    html = report._page()
    assert bool(re.search(MARKETS, html)) == shows_markets
    assert ("Modularity" in html) == ("modularity" in report.table) == shows_networks
    assert ("portfolio_risk" in report.table) == (field != "neural")


def test_each_groups_means_are_those_of_its_entries(market):
    real, members = market(9, 1), ["a"] * 4 + ["b"] * 6 + ["alone", None]
    lower = real.copy()
    lower[:, :4, 4:10] -= 0.05
    lower[:, 4:10, :4] -= 0.05
    with pytest.warns(cg.Notice, match="in no group"):
        report = cg.compare(real, {"lower": lower}, groups=members, **FEW)
    means = report.group_means[REAL]
    assert list(means.index) == [("a", "a"), ("b", "b"), ("a", "b"), ("a", "alone"), ("b", "alone")]
    assert means["a", "a"] == pytest.approx(real[:, *np.triu_indices(4, 1)].mean())
    assert means["a", "b"] == pytest.approx(real[:, :4, 4:10].mean())
    assert report.table.at["lower", "group_gap"] == pytest.approx(0.05)


def test_a_chain_has_partial_correlations_only_between_neighbours():
    chain = 0.6 ** np.abs(np.subtract.outer(range(3), range(3)))
    ends = 0.6 / (1 + 0.36) ** 0.5
    assert Profile(chain).partials[0] == pytest.approx([ends, 0, ends], abs=1e-6)


def test_singular_and_indefinite_matrices_have_partial_correlations():
    stack = [np.ones((3, 3)), np.where(np.eye(3), 1, -0.9)]
    assert (np.abs(Profile(stack).partials) <= 1).all()


def test_strengths_and_clustering_follow_their_definitions():
    matrix = cg.LKJ(7).sample(rng=0)
    profile, links = Profile(matrix), np.maximum(matrix - np.eye(7), 0)
    assert profile.strengths[0] == pytest.approx(matrix.sum(axis=1) - 1)
    for node, found in enumerate(profile.clustering[0]):
        corners = permutations(np.flatnonzero(links[node]), 2)
        triangles = [np.cbrt(links[node, a] * links[a, b] * links[b, node]) for a, b in corners]
        assert found == pytest.approx(np.mean(triangles or [0]), abs=1e-6)


@pytest.mark.parametrize("sizes", [[2, 2], [4] * 3, [10] * 7, [30] * 4])
def test_modularity_finds_planted_communities(sizes):
    order = np.random.default_rng(0).permutation(sum(sizes))
    blocks = cg.block_template(sizes, 0.5)[np.ix_(order, order)]
    found = Profile([blocks, np.eye(len(order)), np.ones_like(blocks)]).modularity
    assert found == pytest.approx([1 - 1 / len(sizes), 0, 0], abs=1e-5)


@pytest.mark.parametrize(("count", "size"), [(24, 4), (40, 3), (4, 16), (10, 2)])
def test_modularity_parts_equal_blocks_that_lie_in_order(count, size):
    best = 1 - 1 / count
    assert 0.9 * best < Profile(cg.block_template([size] * count, 0.6)).modularity[0] < best + 1e-5
