import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import stats
from scipy.special import ndtr, owens_t

import corrgan as cg
from corrgan.simulation.densities import integrated_quantiles
from corrgan.simulation.links import HermiteLink
from corrgan.simulation.marginals import read_marginals

LIKERT = stats.rv_discrete(values=([1, 2, 3, 4, 5], [0.05, 0.15, 0.2, 0.35, 0.25]))
MIXED = [stats.poisson(0.5), stats.bernoulli(0.1), LIKERT, stats.gamma(2), stats.nbinom(3, 0.4)]
WRONG = [stats.poisson(0.51), stats.bernoulli(0.104), stats.randint(1, 6), stats.gamma(2.03)]
NEW_STYLE = pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="needs SciPy 1.16")


def pair(r):
    return pd.DataFrame([[1, r], [r, 1]], ["a", "b"], ["a", "b"], dtype=float)


def measured(series, measure="pearson"):
    return np.corrcoef((stats.rankdata(series, axis=0) if measure == "spearman" else series).T)


def fit(values, law):
    """The p-value of a test of any law: a jittered distribution function is uniform."""
    masses = law.pmf(values) if hasattr(law, "pmf") else 0
    jitter = np.random.default_rng(0).random(len(values))
    counts = np.histogram(law.cdf(values) - jitter * masses, 50, (0, 1))[0]
    return stats.chisquare(counts).pvalue


def latent(marginals, target, measure="pearson"):
    link = HermiteLink(read_marginals(marginals, 2, None), measure, ["a", "b"])
    return link.inverse(np.array([0]), np.array([1]), np.array([target]))[0]


@pytest.mark.parametrize("measure", ["pearson", "spearman"])
def test_mixed_variables_have_the_matrix_and_their_laws(measure, silently):
    matrix = cg.Moments(5, 0.25, 0.15).sample(rng=0)
    with silently():
        series = cg.simulate(matrix, 400_000, marginals=MIXED, measure=measure, rng=0)
    assert measured(series, measure) == pytest.approx(matrix, abs=0.008)
    assert min(map(fit, series.T, MIXED)) > 0.001
    assert max(map(fit, series.T, WRONG)) < 1e-4


@pytest.mark.parametrize("r", [-0.999, -0.4, 0.0, 0.5, 0.95, 0.99])
def test_the_latent_correlation_has_its_closed_forms(r):
    assert latent(stats.bernoulli(0.5), r) == pytest.approx(np.sin(np.pi / 2 * r), abs=1e-4)
    ranks = latent([stats.cauchy(), stats.expon()], r, "spearman")
    assert ranks == pytest.approx(2 * np.sin(np.pi / 6 * r), abs=2e-4)
    if r > -1 / np.e:
        assert latent(stats.lognorm(1), r) == pytest.approx(np.log1p(r * (np.e - 1)), abs=2e-4)


@settings(max_examples=25, deadline=None)
@given(st.floats(-5, -0.3), st.floats(0, 0.999))
def test_rare_events_reach_any_correlation(exponent, r):
    p = 10**exponent
    rho = latent(stats.bernoulli(p), r)
    apart = 2 * owens_t(stats.norm.isf(p), np.sqrt((1 - rho) / (1 + rho)))
    assert 1 - apart / (p * (1 - p)) == pytest.approx(r, abs=2e-4)


@pytest.mark.parametrize(
    "law",
    [
        stats.norm(3, 2),
        stats.gamma(0.05),
        stats.beta(0.3, 0.3),
        stats.cauchy(),
        stats.rv_histogram(([1, 0, 2], [0, 1, 2, 3]), density=False),
        stats.exponnorm(20),
        stats.foldcauchy(4),
        stats.poisson(40, loc=-3),
        stats.poisson(1e7),
        stats.skellam(2, 5),
        stats.randint(0, 10**9),
        LIKERT(loc=0.5),
    ],
)
def test_a_law_is_scipys_quantile_function(law):
    normals = np.random.default_rng(0).normal(0, 1.3, 300)
    found = read_marginals(law, 1, None)[0](normals)
    assert found == pytest.approx(law.ppf(ndtr(normals)), rel=1e-5)


@pytest.mark.parametrize("law", [stats.norminvgauss(1, -0.3, 0, 0.01), stats.vonmises(2, loc=1)])
def test_a_law_without_a_quantile_function_is_integrated_and_not_searched(law, monkeypatch):
    normals, searches = np.linspace(-4, 4, 9), []
    search = stats.rv_continuous._ppf_single
    monkeypatch.setattr(
        stats.rv_continuous, "_ppf_single", lambda *given: searches.append(1) or search(*given)
    )
    found = read_marginals(law.dist(*law.args, **law.kwds), 1, None)[0](normals)
    assert law.cdf(found) == pytest.approx(ndtr(normals), abs=1e-6)
    assert 0 < len(searches) < 5


def test_a_density_that_disagrees_with_its_law_is_not_used():
    whole = -np.inf, np.inf
    assert integrated_quantiles(stats.norm.pdf, stats.norm.cdf, 0.0, *whole)
    assert not integrated_quantiles(stats.norm(0, 1.001).pdf, stats.norm.cdf, 0.0, *whole)


def test_a_censored_law_has_ties():
    class Censored(stats.rv_continuous):
        def _ppf(self, share):
            return np.maximum(stats.norm.ppf(share) - 0.5, 0)

    series = cg.simulate(pair(0.4), 200_000, marginals=Censored(), measure="spearman", rng=0)
    assert measured(series, "spearman")[0, 1] == pytest.approx(0.4, abs=0.007)


def test_tails_that_samples_seldom_show_get_a_notice(silently):
    with pytest.warns(cg.Notice, match="tails of b are so heavy"):
        cg.simulate(pair(0.1), 5, marginals=[stats.t(4), stats.lognorm(2)])
    with silently():
        cg.simulate(pair(0.1), 5, marginals=stats.lognorm(2), measure="spearman")


def test_ordered_categories_are_numbered_in_their_order():
    words = pd.Categorical(["high", "low", None, "low"], ["low", "mid", "high"], ordered=True)
    table = pd.DataFrame({"a": words, "b": pd.Categorical([10, 20, 20, 30], ordered=True)})
    with pytest.warns(cg.Notice) as notices:
        series = cg.simulate(pair(0.3), 200, marginals=table, rng=0)
    assert "from 1: low, mid, high" in str(notices[0].message)
    assert series.equals(
        cg.simulate(pair(0.3), 200, marginals=[[3, 1, 1], [10, 20, 20, 30]], rng=0)
    )


@NEW_STYLE
def test_scipys_newer_distributions_give_the_same_series():
    newer = [stats.exp(stats.Normal()), stats.Binomial(n=9, p=0.3)]
    older = [stats.lognorm(1), stats.binom(9, 0.3)]
    one, other = (cg.simulate(pair(0.6), 500, marginals=laws, rng=0) for laws in (newer, older))
    assert one.to_numpy() == pytest.approx(other.to_numpy())
    with pytest.raises(cg.InputError, match="list of distributions"):
        cg.simulate(pair(0.6), 5, marginals=stats.Normal(mu=[0, 1], sigma=1))


@pytest.mark.parametrize("measure", ["pearson", "spearman"])
def test_observed_values_are_drawn_in_their_proportions(measure):
    rng = np.random.default_rng(0)
    rain = rng.gamma(2, size=5000) * (rng.random(5000) < 0.3)
    table = pd.DataFrame({"b": rain, "a": pd.array([1, 2, 2, None, 5] * 1000)})
    with pytest.warns(cg.Notice, match="missing values .* for: a"):
        series = cg.simulate(pair(0.5), 200_000, marginals=table, measure=measure, rng=0)
    assert measured(series, measure)[0, 1] == pytest.approx(0.5, abs=0.006)
    shares = series.a.value_counts(normalize=True).to_dict()
    assert shares == pytest.approx({1: 0.25, 2: 0.5, 5: 0.25}, abs=0.004)
    assert series.b.isin(rain).all()
    assert stats.ks_2samp(series.b, rain).statistic < 0.004


def test_every_form_of_marginals_gives_the_same_series():
    def drawn(marginals):
        return cg.simulate(pair(0.3), 50, marginals=marginals, rng=0)

    low, high = stats.poisson(1), stats.poisson(7)
    by_label = {"b": high, "a": low}
    rates = stats.poisson(mu=[1, 7]), stats.poisson(pd.Series({"b": 7, "a": 1}))
    for form in by_label, pd.Series(by_label), *rates:
        assert drawn(form).equals(drawn([low, high]))
    values = [1, 2, 2, 9]
    for form in values, pd.Series(values), np.transpose([values] * 2):
        assert drawn(form).equals(drawn([values, values]))
    with pytest.warns(cg.Notice, match="matrix lacks: c"):
        drawn({"a": low, "b": high, "c": low})


@pytest.mark.parametrize(
    ("marginals", "r", "message"),
    [
        (stats.lognorm(1), -0.5, "a and b allow a correlation between -0.368 and 1.000, not -0.5"),
        (stats.bernoulli([0.1, 0.5]), 0.34, "between -0.333 and 0.333"),
        (stats.poisson([1, 2]), 1, "and 0.937, not 1.000"),
    ],
)
def test_a_pair_out_of_reach_is_refused_with_its_range(marginals, r, message):
    with pytest.raises(cg.InfeasibleError, match=message):
        cg.simulate(pair(r), 10, marginals=marginals)


def test_the_end_of_a_range_is_reached():
    series = cg.simulate(pair(1 / 3), 200_000, marginals=stats.bernoulli([0.1, 0.5]), rng=0)
    assert series.corr().a.b == pytest.approx(1 / 3, abs=0.004)


def test_singular_matrices_keep_their_copies(silently):
    matrix = [[1, 1, -1, 0.3], [1, 1, -1, 0.3], [-1, -1, 1, -0.3], [0.3, 0.3, -0.3, 1]]
    laws = [*(stats.bernoulli(p) for p in (0.2, 0.2, 0.8)), stats.expon()]
    with silently():
        series = cg.simulate(matrix, 50_000, marginals=laws, rng=0)
    assert (series[:, 0] == series[:, 1]).all()
    assert (series[:, 0] == 1 - series[:, 2]).all()
    assert measured(series)[0, 3] == pytest.approx(0.3, abs=0.015)


def test_pairs_that_cannot_all_be_met_are_refused_or_announced():
    """Three fair coins cannot go below -1/3."""
    matrix, coin = 1.4 * np.eye(3) - 0.4, stats.bernoulli(0.5)
    with pytest.raises(cg.InfeasibleError, match=r"miss by up to 0.066.*tolerance from 0.02 "):
        cg.simulate(matrix, 10, marginals=coin)
    with pytest.warns(cg.Notice, match="-0.333 in place of -0.400"):
        series = cg.simulate(matrix, 100_000, marginals=coin, tolerance=0.1, rng=0)
    assert measured(series)[np.triu_indices(3, 1)] == pytest.approx(-1 / 3, abs=0.01)


def test_a_miss_that_the_sample_would_show_is_refused():
    matrix, coin = 1.345 * np.eye(3) - 0.345, stats.bernoulli(0.5)
    with pytest.warns(cg.Notice, match="up to 0.011"):
        cg.simulate(matrix, 1000, marginals=coin)
    with pytest.raises(cg.InfeasibleError, match=r"up to 0.011.*tolerance from 0.005 "):
        cg.simulate(matrix, 400_000, marginals=coin)


def test_the_worst_pair_is_brought_nearer_to_spare_a_refusal():
    def miss(notices):
        return float(re.search(r"up to (\S+)", str(notices[0].message))[1])

    options = {"matrix": cg.LKJ(12).sample(rng=0), "length": 5, "marginals": stats.poisson(1)}
    with pytest.warns(cg.Notice) as loose:
        cg.simulate(**options, tolerance=1)
    with pytest.warns(cg.Notice) as tight:
        cg.simulate(**options, tolerance=0.95 * miss(loose))
    assert miss(tight) < 0.96 * miss(loose)


def test_a_repair_comes_nearer_than_the_nearest_latent_matrix():
    matrix = cg.LKJ(8).sample(rng=0)
    plain = 2 / np.pi * np.arcsin(cg.nearest(np.sin(np.pi / 2 * matrix)))
    with pytest.warns(cg.Notice, match="not all at once"):
        series = cg.simulate(matrix, 200_000, marginals=stats.bernoulli(0.5), tolerance=1, rng=0)
    assert np.abs(measured(series) - matrix).max() < 0.8 * np.abs(plain - matrix).max()


def test_a_path_gives_each_period_its_matrix():
    path = [pair(0.6), pair(-0.3)]
    series = cg.simulate(path, 100_000, marginals=stats.poisson([1, 3]), rng=0).to_numpy()
    found = [measured(part)[0, 1] for part in np.split(series, 2)]
    assert found == pytest.approx([0.6, -0.3], abs=0.012)
    with pytest.raises(cg.InfeasibleError, match="in matrix 2, "):
        cg.simulate(path, 10, marginals=stats.bernoulli(0.1))


@pytest.mark.parametrize("measure", ["pearson", "spearman"])
@pytest.mark.parametrize("marginals", [None, [stats.poisson(0.7), stats.gamma(2)]])
def test_smooth_series_keep_the_matrix(marginals, measure):
    options = {"marginals": marginals, "measure": measure, "autocorrelation": {"b": 0.3, "a": 0.7}}
    series = cg.simulate(pair(0.5), 200_000, rng=0, **options).to_numpy()
    found = measured(np.hstack([series[1:], series[:-1]]), measure)
    assert found[0, [1, 2]] == pytest.approx([0.5, 0.7], abs=0.007)
    assert found[1, 3] == pytest.approx(0.3, abs=0.007)


def test_smooth_series_are_stationary_from_their_first_row():
    options = {"autocorrelation": [0.95, 0.8], "volatilities": [1, 3]}
    firsts = [cg.simulate(pair(0.6).to_numpy(), 1, rng=k, **options)[0] for k in range(600)]
    assert np.std(firsts, axis=0) == pytest.approx([1, 3], rel=0.1)
    assert measured(np.array(firsts))[0, 1] == pytest.approx(0.6, abs=0.08)


@pytest.mark.parametrize(("length", "dim"), [(0, 2), (3, 1)])
def test_the_smallest_tables(length, dim):
    series = cg.simulate(np.eye(dim), length, marginals=stats.expon(), autocorrelation=0.5)
    assert series.shape == (length, dim)


@pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=60, deadline=None)
@given(
    arrays(float, array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=4), fill=st.nothing()),
    st.floats(-1, 1),
    st.sampled_from(["pearson", "spearman"]),
    st.sampled_from([0, 0.5, -0.2]),
)
def test_any_values_give_series_of_them_or_a_clear_error(values, r, measure, autocorrelation):
    options = {"marginals": values, "measure": measure, "autocorrelation": autocorrelation}
    try:
        series = cg.simulate(pair(r), 3, rng=0, **options).to_numpy()
    except cg.InputError:
        return
    assert series.shape == (3, 2)
    assert np.isin(series, values).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"marginals": [stats.norm(), stats.t(2)]}, "tails of b .* spearman"),
        ({"marginals": stats.cauchy()}, "too heavy"),
        ({"marginals": stats.poisson}, r"needs its parameters: poisson\(mu\)"),
        ({"marginals": stats.poisson([1, -1])}, "outside their range"),
        ({"marginals": [stats.poisson([1, 2]), LIKERT]}, "single numbers"),
        ({"marginals": [LIKERT, stats.bernoulli(0)]}, "marginal of b: a constant"),
        ({"marginals": [2.0, 5.0]}, "a parameter for each"),
        ({"marginals": [LIKERT] * 3}, "3 marginals for 2"),
        ({"marginals": []}, "0 marginals for 2"),
        ({"marginals": {"a": LIKERT}}, "no value for b"),
        ({"marginals": "poisson"}, "SciPy distribution"),
        ({"marginals": [["low", "high"], LIKERT]}, "words need an order"),
        ({"marginals": [None, LIKERT]}, "marginal of a: .* flat list"),
        ({"marginals": stats.poisson("a")}, "cannot use the distribution's parameters"),
        ({"marginals": stats.poisson(pd.Series({"a": 1, "c": 2}))}, "no value for b"),
        ({"marginals": [1, 2, np.inf]}, "finite"),
        ({"marginals": LIKERT, "df": 5}, "marginals cannot go with df"),
        ({"marginals": LIKERT, "exact": True}, "cannot go with exact"),
        ({"marginals": LIKERT, "volatilities": [1, 2]}, "cannot go with volatilities"),
        ({"measure": "spearman", "df": 5}, "cannot go with df"),
        ({"measure": "kendall"}, "one of pearson"),
        ({"autocorrelation": 1}, "below 1"),
        ({"autocorrelation": 0.5, "exact": True}, "cannot go with exact"),
        ({"autocorrelation": [0.96, 0]}, "autocorrelations of a and b .* -0.280 and 0.280"),
        ({"autocorrelation": -0.5, "marginals": stats.bernoulli(0.1)}, "between -0.111 and 1"),
    ],
)
def test_refusals_name_their_cause(options, message):
    with pytest.raises(cg.InputError, match=message):
        cg.simulate(pair(0.5), 10, **options)


def test_the_command_gives_the_functions_series(command, saved):
    matrix = saved(pair(0.4).rename(index={"b": "E=X"}, columns={"b": "E=X"}), "matrix.csv")
    table = saved(pd.DataFrame({"E=X": [1, 2, 2, 5], "who": list("wxyz")}))
    options = {"measure": "spearman", "autocorrelation": 0.3, "rng": 1}
    laws = [stats.gamma(2, scale=3), [1, 2, 2, 5]]
    expected = cg.simulate(pair(0.4), 30, marginals=laws, **options).to_numpy()
    common = ["--length", 30, "--seed", 1, "--measure", "spearman", "--autocorrelation", 0.3]
    for words in (
        ["gamma(2, scale=3)", "[1, 2, 2, 5]"],
        ["E=X=[1,2,2,5]", "a = gamma(a=2,scale=3)"],
        ["a=gamma(2, 0, 3)", "--observed", table],
    ):
        result = command("simulate", matrix, *common, "--marginals", *words)
        assert pd.read_csv(io.StringIO(result.out)).to_numpy() == pytest.approx(expected)


def test_the_command_leaves_out_error_codes_and_names_words(command, saved):
    def run(*more):
        return command("simulate", matrix, "--length", 200, "--observed", table, *more)

    matrix = saved(pair(0.1), "matrix.csv")
    table = saved(pd.DataFrame({"A": [1, 2, 2, 3, 5, 4, -999], "b": list("ynnyyny")}))
    assert "b holds words" in run().err
    cleaned, kept = (run("--marginals", "b=norm", *more) for more in ([], ["--no-clean"]))
    assert "corrupt values: a (at 7)" in cleaned.err
    assert ("-999" in cleaned.out, "-999" in kept.out) == (False, True)
    saved("who,a,b\nx,1,2\ny,2,5\nTotal,3,7\n")
    assert "Total, sums up" in run().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["poison(2)"], "try poisson"),
        (["gamma"], "gamma(a, loc=0, scale=1)"),
        (["poisson(print(1))"], "cannot read"),
        (["c=poisson(2)"], "no variable named c"),
        (["a=poisson(2)", "norm"], "each needs a label"),
    ],
)
def test_the_command_refuses_what_it_cannot_read(command, saved, words, message):
    result = command("simulate", saved(pair(0.4)), "--length", 5, "--marginals", *words)
    assert (result.code, result.out) == (2, "")
    assert message in result.err
