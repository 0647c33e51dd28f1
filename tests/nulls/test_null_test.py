"""What a test takes, what its nulls keep, and what it says."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import corrgan as cg
from corrgan.evaluation import Profile
from corrgan.evaluation.scoring import TRAITS
from corrgan.nulls.result import p_values

LINE = np.arange(5.0)


def first_pair(matrix):
    return matrix[0, 1]


def quick(data, statistic=first_pair, null="independent", **options):
    return cg.null_test(data, statistic, null=null, **{"size": 39, "rng": 0, **options})


def test_p_counts_the_draws_that_are_as_extreme(noise):
    series = noise("white")
    tests = [quick(series, alternative=side) for side in ("greater", "less", "two-sided")]
    draws, observed = tests[0].draws, np.corrcoef(series.T)[0, 1]
    above, below = (1 + (draws >= observed).sum()) / 40, (1 + (draws <= observed).sum()) / 40
    assert tests[0].observed == pytest.approx(observed)
    assert [test.p for test in tests] == [above, below, min(2 * min(above, below), 1)]
    assert isinstance(tests[0].p, float)


@given(st.integers(0, 99), st.sampled_from(["greater", "less", "two-sided"]))
def test_no_more_rows_are_found_than_the_level_allows(seed, alternative):
    """Whichever row is the data's, with ties, constants and unlike units."""
    values = np.random.default_rng(seed).poisson([0, 0.3, 2, 50], (20, 4)) * [1, 1e-6, 1, 1e3]
    least = [p_values(np.roll(values, n, 0), alternative)[0].min() for n in range(20)]
    assert (np.sort(least) >= np.arange(1, 21) / 20 - 1e-12).all()
    assert min(least) < 0.5


@pytest.mark.parametrize("rows", [9, 60])
@pytest.mark.parametrize("centred", [False, True])
def test_the_nulls_keep_what_they_say(noise, rows, centred):
    series = noise("white", rows, 12) + noise("white", rows, 1)
    series -= centred * series.mean(axis=1, keepdims=True)
    strengths, histogram = (quick(series, "entries", null) for null in ("strengths", "histogram"))
    assert cg.check(strengths.draws[0]).valid
    assert np.abs((strengths.draws - strengths.observed).sum(axis=2)).max() < 1e-9
    gaps = np.sort(histogram.draws.reshape(39, -1)) - np.sort(histogram.observed, None)
    assert np.abs(gaps).mean(axis=1).max() < 0.03
    assert gaps.any() == ("to within" in histogram.kept)
    assert rows == 9 or not gaps.any()
    assert np.linalg.eigvalsh(histogram.draws).min() > -0.05
    assert min(strengths.draws[:, 0, 1].std(), histogram.draws[:, 0, 1].std()) > 0.03


def test_a_histogram_s_search_goes_on_until_its_draws_are_valid():
    rng = np.random.default_rng(0)
    series = rng.standard_normal((50, 40)) + 0.6 * rng.standard_normal((50, 1))
    assert quick(series, np.linalg.eigvalsh, "histogram").draws.min() > 0


def test_a_histogram_with_two_peaks_has_valid_draws():
    series = cg.simulate(cg.block_template([6, 6], 0.7, -0.6), 300, rng=0)
    test = quick(series, "entries", "histogram", size=5)
    assert np.linalg.eigvalsh(test.draws).min() > -1e-9
    assert "histogram, to within 0." in test.kept


@pytest.mark.parametrize(("null", "name"), [("strengths", "mean"), ("histogram", "std")])
@pytest.mark.parametrize("alternative", ["greater", "less"])
def test_what_a_null_keeps_is_a_tie(regions, null, name, alternative):
    with pytest.warns(cg.Notice, match="cannot test it"):
        assert quick(regions, name, null, alternative=alternative).p == 1


def test_eigenvalues_of_about_nothing_are_no_finding():
    matrix = cg.Spectrum([3, 1 - 2e-7, 1e-7, 1e-7]).sample(rng=0)
    test = quick(matrix, np.linalg.eigvalsh, cg.Spectrum([2, 2, 0, 0]))
    assert test.p.tolist() == [1, 1, 1, 1 / 40]


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
def test_the_names_are_the_report_s(regions):
    profile = Profile(cg.correlation(regions))
    for name, value in (item for table in TRAITS.values() for item in table(profile).items()):
        assert quick(regions, name, size=9).observed == pytest.approx(value), name


def test_a_function_may_change_its_matrix_and_give_infinities(regions):
    def fisher(matrix):
        np.fill_diagonal(matrix, 0)
        return np.arctanh(matrix) + np.diag([np.inf] * 5)

    test = quick(regions, fisher, "strengths")
    assert (test.p.diagonal() == 1).all()
    assert test.draws.mean(axis=0)[0, 1] == pytest.approx(test.observed[0, 1], abs=0.3)


def test_gaps_and_constant_columns_are_left_out_aloud(regions):
    regions.insert(1, "flat", 1.0)
    regions.iloc[7, 0] = np.nan
    with pytest.warns(cg.Notice) as notices:
        test = quick(regions, "entries", "spatial", positions=[0, 99, 1, 2, 3, 4])
    assert "flat" in str(notices[0].message)
    assert "1 of 120 rows" in str(notices[1].message)
    clean = quick(regions.drop(columns="flat").dropna(), "entries", "spatial", positions=LINE)
    assert np.allclose(test.draws, clean.draws, atol=0.1)
    assert test.table.loc["V1 & MT", "observed"] == pytest.approx(clean.observed[0, 2])


def test_a_filter_s_ends_are_left_out_aloud(noise):
    with pytest.warns(cg.Notice, match="left out the first and last"):
        quick(noise("filtered both ways", dim=40))


def test_positions_and_generators_are_matched_by_label(regions):
    places = pd.Series(LINE**2, regions.columns)
    forms = LINE**2, places[::-1], places.to_dict(), np.abs(LINE**2 - LINE[:, None] ** 2)
    draws = [quick(regions, null="spatial", positions=form).draws for form in forms]
    assert np.allclose(draws, draws[0])
    matrix = cg.correlation(regions)
    test = quick(matrix, "entries", cg.NoisyTemplate(matrix.iloc[::-1, ::-1], 0.001))
    assert np.abs(test.draws - test.observed).max() < 0.002


def test_a_window_longer_than_the_effective_length_is_pointed_out(regions):
    with pytest.warns(cg.Notice, match="p is too small"):
        quick(regions, null=cg.Strengths(cg.correlation(regions), len(regions)))


def test_memory_does_not_grow_with_the_draws(noise):
    def peak(size):
        tracemalloc.start()
        quick(series, size=size)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    series = noise("white", 20, 200)
    assert peak(3000) < 10**8  # the matrices would take 10⁹ bytes


@pytest.mark.parametrize(
    ("statistic", "words"),
    [("mean", "mean = 0."), ("eigenvalues", "1 beyond chance"), ("entries", "V1 & V2")],
)
def test_the_result_says_and_shows_what_it_found(regions, statistic, words):
    test = quick(regions, statistic)
    for part in words, "greater than in 39 draws", "no correlation; each series' spectrum":
        assert part in repr(test)
    axis = Figure().subplots()
    assert test.plot(axis) is axis.figure
    assert axis.has_data()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda x: {"data": x.corr()}, "give the series, or window"),
        (lambda x: {"data": x.cov(), "window": 50}, "not a correlation matrix"),
        (lambda x: {"data": [x, x]}, "one at a time"),
        (lambda x: {"data": x[:4]}, "5 complete rows"),
        (lambda x: {"data": x.iloc[:, :3], "null": "strengths"}, "at least 4"),
        (lambda x: {"window": 50}, "series show their own length"),
        (lambda x: {"null": "shuffle"}, "independent, strengths"),
        (lambda x: {"null": cg.LKJ(3)}, "3 variables and the data 5"),
        (lambda x: {"null": "spatial"}, "needs positions"),
        (lambda x: {"positions": LINE}, "no other null"),
        (lambda x: {"null": "spatial", "positions": LINE[:4]}, "4 positions for 5"),
        (lambda x: {"null": "spatial", "positions": 0 * LINE}, "all the same"),
        (lambda x: {"null": "spatial", "positions": pd.Series(LINE, [*"abcde"])}, "for V1"),
        (lambda x: {"statistic": "size"}, "modularity"),
        (lambda x: {"statistic": lambda r: None}, "a real number"),
        (lambda x: {"statistic": lambda r: r[r > 0.2]}, "one shape"),
        (lambda x: {"statistic": lambda r: np.nan}, "NaN or infinite for the data"),
        (lambda x: {"statistic": lambda r: np.ones(10**6), "size": 10**6}, "GiB"),
        (lambda x: {"size": 0}, "at least 1"),
        (lambda x: {"alternative": "both"}, "two-sided"),
    ],
)
def test_bad_input_is_refused(regions, change, words):
    with pytest.raises(cg.InputError, match=words):
        quick(**{"data": regions, **change(regions)})


def test_the_command_tests_series(command, saved, regions, tmp_path):
    places = saved("name,x\nPCC,4\nV1,0\nV2,1\nMT,2\nFEF,3\n", "places.csv")
    line = "test", saved(regions, index=False), "--kind", "signals", "--size", 39, "--seed", 0
    line += "--statistic", "entries", "--null", "spatial", "--positions", places
    result = command(*line, "--out", tmp_path / "p.csv", "--plot", tmp_path / "p.png")
    expected = quick(regions, "entries", "spatial", positions=LINE)
    assert (result.code, result.out) == (0, f"{expected}\n")
    assert np.allclose(pd.read_csv(tmp_path / "p.csv", index_col=0), expected.table)
    assert (tmp_path / "p.png").stat().st_size


def test_a_file_of_positions_may_spell_accents_otherwise(command, saved, regions):
    matrix = saved(regions.rename(columns={"MT": "\u00e9"}).corr())
    line = "test", matrix, "--window", 40, "--statistic", "std", "--null", "spatial", "--size", 9
    text = "name,x\nPCC,4\nV1,0\nV2,1\ne\u0301,2\nFEF,3\n"
    assert command(*line, "--positions", saved(text, "a.csv")).code == 0
    worded = saved(text.replace("\n", ",lobe\n"), "b.csv")
    assert "unlike those in lobe" in command(*line, "--positions", worded).err


def test_the_command_tests_a_matrix(command, saved, regions):
    line = "test", saved(regions.corr()), "--statistic", "mean", "--null", "independent"
    assert "p = 0.001" in command(*line, "--window", 40).out
    assert "--start is for series" in command(*line, "--window", 40, "--start", 3).err
    assert "would overwrite" in command(*line, "--window", 40, "--out", line[1]).err
