import numpy as np
import pandas as pd
import pytest
from scipy import stats

import corrgan as cg
from corrgan.matrix.entries import off_diagonal
from corrgan.resources import shipped


@pytest.fixture(scope="module")
def connectome():
    scans = cg.read_recordings(shipped("data") / "fmri", kind="signals")
    return np.asarray(cg.correlation(scans)).mean(axis=0)


def test_surrogates_keep_the_histogram_and_the_strengths_and_no_more(connectome):
    entries, strengths = (
        off_diagonal(connectome),
        pd.DataFrame(connectome).add_prefix("r").sum() - 1,
    )
    generator = cg.Distribution(94, entries, strengths=strengths)
    first, second = drawn = generator.sample(2, rng=0)
    assert generator.labels[:2] == ["r0", "r1"]
    assert np.abs(np.sort(off_diagonal(drawn)) - np.sort(entries)).mean(axis=1).max() < 1e-3
    assert np.abs(drawn.sum(axis=2) - 1 - strengths.to_numpy()).max() < 1e-9
    # Beyond what the strengths explain, a surrogate is like neither the original nor the next.
    centre = cg.Strengths(connectome, 100).centre
    rests = off_diagonal(np.array([connectome, first, second]) - centre)
    assert np.abs(off_diagonal(np.corrcoef(rests))).max() < 0.25


def test_strengths_that_belong_to_another_histogram_are_refused():
    with pytest.raises(cg.InfeasibleError, match=r"mean 0.5, but the target's is 0.2"):
        cg.Distribution(11, stats.uniform(0.1, 0.2), strengths=[5] * 11)


def test_the_centre_has_the_inverse_of_the_configuration_model(connectome):
    inverse = np.linalg.inv(cg.Strengths(connectome, 100).centre)
    sums = inverse[:40, 40:]  # each is b_i + b_j
    assert np.abs(sums - sums[:1] - sums[:, :1] + sums[0, 0]).max() < 1e-8


@pytest.mark.parametrize("window", [4, 30])
def test_draws_are_pearson_matrices_of_the_window(window):
    model, rng = cg.Strengths(cg.hub_template([5], 0.7, 0.3), window), np.random.default_rng(0)
    drawn = off_diagonal(model.sample(4_000, rng=0))

    def least_p(length):
        series = rng.multivariate_normal(np.zeros(5), model.centre, (2_000, length))
        real = off_diagonal(np.array([np.corrcoef(table.T) for table in series]))
        return stats.ks_2samp(drawn, real, method="asymp").pvalue.min()

    assert least_p(window) > 1e-3
    assert least_p(2 * window) < 1e-4
