"""Each null's p is uniform where there is nothing to find, and small where there is."""

import numpy as np
import pytest

import corrgan as cg

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.Notice")

POSITIONS = np.random.default_rng(1).random((12, 2))
DISTANCES = np.linalg.norm(POSITIONS[:, None] - POSITIONS, axis=2)
DECAYS = {"exponential": np.exp(-DISTANCES / 0.4), "bell": np.exp(-((DISTANCES / 0.3) ** 2))}


def three(matrix):
    return [np.linalg.eigvalsh(matrix)[-1], (matrix[0] ** 2).sum(), np.abs(matrix[:4, :4]).sum()]


def p_values(make, sets=100, statistic=three, **options):
    tests = (cg.null_test(make(), statistic, size=19, rng=n, **options) for n in range(sets))
    return np.array([test.p_uncorrected for test in tests])


def uniform(p):
    """Within three standard errors, in the tail and in the mean. A fitted null's plain draws fail
    by their spread."""
    errors = 3 / len(p) ** 0.5
    tail, mean, spread = (p <= 0.05).mean(axis=0), p.mean(axis=0), p.std(axis=0)
    return np.all(
        (tail < 0.05 + 0.22 * errors) & (abs(mean - 0.525) < 0.29 * errors) & (spread > 0.24)
    )


@pytest.mark.parametrize("null", ["independent", "strengths", "histogram"])
@pytest.mark.parametrize("kind", ["white", "band", "unequal"])
def test_nothing_is_found_in_noise(noise, null, kind):
    assert uniform(p_values(lambda: noise(kind), null=null))


@pytest.mark.parametrize(("kind", "decay"), [("white", "bell"), ("band", "exponential")])
def test_nothing_is_found_in_pure_decay(noise, kind, decay):
    def make():
        return noise(kind, dim=12) @ np.linalg.cholesky(DECAYS[decay]).T

    assert uniform(p_values(make, null="spatial", positions=POSITIONS))
    assert not uniform(p_values(make, 20, null="spatial", positions=POSITIONS[::-1]))


def test_nothing_is_found_beyond_a_common_factor(noise):
    assert uniform(p_values(lambda: noise("band") + noise("band", dim=1), null="strengths"))


@pytest.mark.parametrize("kind", ["gaps", "filtered both ways"])
def test_many_variables_do_not_make_a_finding_of_gaps_or_ends(noise, kind):
    def squares(matrix):
        return np.square(matrix).sum()

    assert uniform(p_values(lambda: noise(kind, 90, 100), 30, squares, null="independent"))


def test_a_matrix_needs_its_effective_length(noise):
    def make():
        return np.corrcoef(noise("band").T)

    length = cg.effective_length(noise("band", dim=200))
    assert uniform(p_values(make, null="independent", window=length))
    assert p_values(make, 10, null="independent", window=120)[:, 0].mean() < 0.1


def test_any_generator_is_a_null():
    rng = np.random.default_rng(0)
    assert uniform(p_values(lambda: cg.LKJ(5).sample(rng=rng), null=cg.LKJ(5)))
    assert not uniform(p_values(lambda: cg.LKJ(5).sample(rng=rng), 30, null=cg.LKJ(5, 4)))


@pytest.mark.parametrize("alternative", ["greater", "less", "two-sided"])
def test_many_values_are_one_family(noise, alternative):
    options = {"null": "independent", "size": 19, "alternative": alternative}
    tests = [cg.null_test(noise("band"), "entries", rng=n, **options) for n in range(100)]
    assert uniform(np.array([test.p.min() for test in tests]))
    assert np.mean([test.p_uncorrected.min() for test in tests]) < 0.15


@pytest.mark.parametrize("null", ["independent", "strengths", "histogram", "spatial"])
def test_planted_communities_are_found(noise, null):
    truth = 0.4 * DECAYS["exponential"] + 0.6 * cg.block_template([3] * 4, 0.7)
    series = noise("band", 300, 12) @ np.linalg.cholesky(truth).T
    within = cg.block_template([3] * 4, 1) > 0
    options = {"positions": POSITIONS} if null == "spatial" else {}
    test = cg.null_test(series, lambda r: r[within].mean(), null=null, size=99, rng=0, **options)
    assert test.p == 0.01


def test_parallel_analysis_counts_the_factors(noise):
    loadings = np.random.default_rng(0).standard_normal((3, 150))
    series = noise("band", dim=150) + noise("band", dim=3) @ loadings / 2
    test = cg.null_test(series, "eigenvalues", null="independent", size=99, rng=0)
    assert np.flatnonzero(test.p <= 0.05).tolist() == [0, 1, 2]


@pytest.mark.parametrize("kind", ["white", "band", "unequal", "gaps"])
def test_the_effective_length_gives_the_noise_of_correlations(noise, kind):
    series = noise(kind, 200, 200)
    entries = np.corrcoef(series[np.isfinite(series[:, 0])].T)[np.triu_indices(200, 1)]
    assert cg.effective_length(series) == pytest.approx(1 + 1 / entries.var(), rel=0.04)


def test_correlation_does_not_pass_for_smoothness(noise):
    common = noise("white", 1000, 1)
    for series in common[:, 0], noise("white", 1000) + 2 * common:
        assert cg.effective_length(series) == pytest.approx(1000, rel=0.15)
