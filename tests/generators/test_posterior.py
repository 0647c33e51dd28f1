"""`Posterior`: its law, its coverage, and the forms that its data take."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import corrgan as cg
from corrgan.generators.inverse_wishart import InverseWishart
from corrgan.matrix.entries import off_diagonal

SERIES = np.random.default_rng(0).standard_normal((40, 4)) @ np.tri(4)


@pytest.mark.parametrize("dim", [4, 13, 29])
def test_the_law_is_scipys_inverse_wishart(dim):
    scale = cg.Factor(dim, 2, 0.5).sample(rng=0)
    theirs = stats.invwishart(dim + 5, scale).rvs(1500, random_state=0)
    stds = np.sqrt(theirs.diagonal(0, 1, 2))
    theirs /= stds[:, None] * stds[..., None]

    def least_p(freedom):
        ours = InverseWishart(np.linalg.cholesky(scale), freedom).sample(1500, rng=1)
        a, b = (
            np.c_[each[:, 0, 1], each[:, 1, -1], each[:, -2, -1], np.linalg.slogdet(each)[1]]
            for each in (ours, theirs)
        )
        return stats.ks_2samp(a, b).pvalue.min()

    assert least_p(6) > 0.002
    assert least_p(8) < 1e-5


def coverage(truths, rows, claimed=None):
    rng, held = np.random.default_rng(0), []
    for truth in truths:
        series = rng.standard_normal((rows, len(truth))) @ np.linalg.cholesky(truth).T
        draws = cg.Posterior(np.corrcoef(series.T), claimed or rows).sample(200, rng=rng)
        low, high = np.quantile(off_diagonal(draws), [0.05, 0.95], axis=0, method="weibull")
        held.append((low < off_diagonal(truth)) & (off_diagonal(truth) < high))
    return np.mean(held)


@pytest.mark.parametrize(("dim", "rows", "count"), [(5, 25, 250), (30, 200, 15), (30, 15, 30)])
def test_intervals_hold_the_truth_as_often_as_they_say(dim, rows, count):
    truths = cg.LKJ(dim).sample(count, rng=0)
    assert 0.87 < coverage(truths, rows) < 0.93
    assert coverage(truths[:50], rows, claimed=2 * rows) < 0.82


def test_entries_near_one_are_not_pulled_away():
    assert coverage([cg.block_template([3], 0.995)] * 100, 50) > 0.83


def test_units_and_the_form_of_the_data_do_not_matter():
    expected = cg.Posterior(SERIES).sample(5, rng=0)
    rescaled = cg.Posterior(SERIES * [1e-200, 1, 1e200, 7] + [0, 1e3, 0, -5])
    for same in (rescaled, cg.Posterior(np.corrcoef(SERIES.T), 40)):
        np.testing.assert_allclose(same.sample(5, rng=0), expected, atol=1e-6)


def test_labels_stay_and_rows_with_gaps_are_named():
    frame = pd.DataFrame(SERIES, columns=list("abcd"))
    assert cg.Posterior(frame.corr(), 30.5).labels == list("abcd")
    with pytest.warns(cg.Notice, match="left out 1 of 40 rows"):
        posterior = cg.Posterior(frame.mask(frame == frame.iat[3, 2]))
    assert (posterior.length, posterior.labels) == (39, list("abcd"))


def test_few_rows_and_copies_of_a_variable_give_valid_draws(assert_valid):
    wide = np.random.default_rng(0).standard_normal((5, 20))
    assert np.linalg.eigvalsh(cg.Posterior(wide).sample(20, rng=0)).min() > 1e-8
    assert_valid(draws := cg.Posterior(np.c_[SERIES, SERIES[:, 0]]).sample(20, rng=0))
    assert draws[:, 0, 4].min() > 0.9999


def test_only_smooth_series_get_a_notice():
    white = np.random.default_rng(0).standard_normal((200, 5))
    with warnings.catch_warnings(action="error"):
        cg.Posterior(white)
    with pytest.warns(cg.Notice, match="effective_length"):
        cg.Posterior(signal.lfilter([1], [1, -0.6], white, axis=0))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.eye(4),), "give the length"),
        ((np.eye(4), 2), "length must lie"),
        ((SERIES[:2],), "3 rows"),
        ((np.c_[SERIES, np.ones(40)],), "constant columns have no correlation: 5"),
        ((SERIES[:, 0],), "time-by-variable"),
        ((SERIES, 40), "square"),
    ],
)
def test_bad_data_are_refused(arguments, cause):
    with pytest.raises(cg.InputError, match=cause):
        cg.Posterior(*arguments)
