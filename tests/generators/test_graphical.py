"""`Graphical`: zeros off any graph, and a stated law on it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats

import corrgan as cg

RING = np.roll(np.eye(6), 1, axis=1) + np.roll(np.eye(6), -1, axis=1)


def worst_zero(draws, adjacency):
    off = (np.asarray(adjacency) == 0) & ~np.eye(len(adjacency), dtype=bool)
    return np.abs(cg.to_partial(draws, "full")[..., off]).max(initial=0)


@settings(max_examples=25)
@given(st.integers(2, 70), st.floats(0, 1), st.integers(0, 99))
def test_zeros_hold_off_any_graph(assert_valid, dim, density, seed):
    upper = np.triu(np.random.default_rng(seed).random((dim, dim)) < density, 1)
    assert_valid(drawn := cg.Graphical(upper | upper.T).sample(rng=seed))
    assert worst_zero(drawn, upper | upper.T) < 1e-10


@pytest.mark.parametrize(("dim", "degree"), [(9, 3), (40, 2), (60, 5), (30, 20)])
def test_a_draw_is_the_completion_of_the_edges_that_it_began_with(dim, degree):
    upper = np.triu(np.random.default_rng(0).random((dim, dim)) < degree / dim, 1)
    graph = cg.Graphical(upper | upper.T)
    partials = np.where(graph._known, graph._edges.sample(3, rng=0), np.nan)
    np.testing.assert_allclose(graph.sample(3, rng=0), cg.complete(partials), atol=1e-4)


@pytest.mark.parametrize("eta", [1, 4])
def test_each_edge_has_its_beta_law(eta):
    edges = cg.Graphical(RING, eta=eta).sample(2000, rng=0)[:, np.triu(RING) == 1]

    def p_values(shape):
        return stats.ks_1samp(edges, stats.beta(shape, shape, -0.999, 1.998).cdf).pvalue

    assert p_values(eta).min() > 0.002
    assert p_values(2 * eta).max() < 1e-5


def test_every_form_of_a_graph_draws_alike():
    expected, frame = cg.Graphical(RING).sample(rng=0), pd.DataFrame(RING, *[list("abcdef")] * 2)
    for form in (RING == 1, RING + np.eye(6), sparse.csr_array(RING), frame.iloc[::-1]):
        np.testing.assert_array_equal(cg.Graphical(form).sample(rng=0), expected)
    assert cg.Graphical(frame).labels == list("abcdef")
    with pytest.warns(cg.Notice, match="weights are not used"):
        cg.Graphical(RING * np.add.outer(range(6), range(6)))


def test_entries_given_on_edges_keep_the_zeros_and_other_targets_say_that_they_do_not():
    draws = cg.Graphical(RING).given(entries={(0, 1): 0.9, (1, 2): -0.8}).sample(200, rng=0)
    assert (draws[:, [0, 1], [1, 2]] == [0.9, -0.8]).all()
    assert worst_zero(draws, RING) < 1e-10
    with pytest.warns(cg.Notice, match="depart from the generator's zero partial"):
        assert cg.Graphical(RING).given(entries={(0, 3): 0.1}).sample(rng=0)[0, 3] == 0.1


@pytest.mark.parametrize(
    ("adjacency", "cause"),
    [
        (np.triu(RING), "joins 1 to 2 but not back"),
        (np.where(RING, 1, np.nan), "blanks"),
        (RING[:4], "square"),
        (sparse.eye_array(10**5), "at most 2,000"),
    ],
)
def test_bad_graphs_are_refused(adjacency, cause):
    with pytest.raises(cg.InputError, match=cause):
        cg.Graphical(adjacency)
