import json
import tracemalloc
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from omegaconf import OmegaConf
from scipy.stats import chisquare

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.data.population import Population
from corrgan.resources import shipped

pytestmark = pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")


def rolling(table, window):
    return np.array([table[t : t + window].corr() for t in range(len(table) - window + 1)])


@pytest.mark.parametrize(("name", "dim", "window"), [("finance", 20, 252), ("neural", 94, 118)])
def test_the_default_configs_load_the_example_data(name, dim, window):
    training = load_split(**OmegaConf.load(shipped("configs") / "data" / f"{name}.yaml")).training
    assert (len(training.labels), training.window) == (dim, window)
    assert training.sample(3, rng=0).shape == (3, dim, dim)


def test_labelled_matrices_are_every_window_up_to_the_last_day(prices, returns, saved):
    split = load_split(path=saved(prices), window=100)
    training = split.training
    assert (training.labels, training.count, training.independent) == (list(prices), 200, 2)
    assert split.held_out is None
    matrices, blocks = training.every()
    assert_allclose(matrices, rolling(returns, 100), atol=1e-12)
    assert_array_equal(blocks, np.arange(200) // 100)


def test_subsets_follow_a_uniform_window_then_uniform_usable_variables(regions, saved):
    table = regions.iloc[:8, :4].copy()
    table.iloc[:2, 0] = np.nan  # a late listing
    table.iloc[3:, 1] = 0.5  # flat in the last window
    law = {}
    for start in range(4):
        part = table[start : start + 5].dropna(axis=1)
        part = part.loc[:, part.nunique() > 1]
        pairs = list(permutations(part, 2))
        for a, b in pairs:
            r = round(part[a].corr(part[b]), 9)
            law[r] = law.get(r, 0) + 1 / 4 / len(pairs)

    training = load_split(path=saved(table), kind="signals", dim=2, window=5).training
    drawn = pd.Series(training.sample(6000, rng=0)[:, 0, 1].round(9)).value_counts()
    assert (training.labels, training.count) == (None, None)
    assert set(drawn.index) == set(law)
    assert chisquare(drawn, [6000 * law[r] for r in drawn.index]).pvalue > 0.01
    assert chisquare(drawn).pvalue < 1e-6


def test_other_sizes_and_windows_come_from_the_same_series(prices, saved):
    training = load_split(path=saved(prices), dim=2, window=100).training
    assert (np.linalg.matrix_rank(training.sample(5, rng=0, dim=4, window=3), tol=1e-9) == 2).all()
    assert_array_equal(training.sample(5, rng=1), training.sample(5, rng=1))


@pytest.mark.parametrize(("holdout", "cut"), [("2019-10-01", 193), (0.25, 224)])
def test_the_held_out_part_shares_no_dates(holdout, cut, prices, returns, saved):
    split = load_split(path=saved(prices), window=50, holdout=holdout)
    assert_allclose(split.training.every()[0], rolling(returns[:cut], 50), atol=1e-12)
    assert_allclose(split.held_out.every()[0], rolling(returns[cut:], 50), atol=1e-12)
    assert split.description["held_out"]["start"] == str(returns.index[cut].date())


def test_subjects_are_held_out_whole_and_never_named(regions, saved):
    for number in range(4):
        folder = saved(regions[30 * number :][:30], f"s/patient{number}.csv", index=False).parent
    split = load_split(path=folder, kind="signals", window=20, holdout=0.25)
    matrices, blocks = split.training.every()
    within = [rolling(regions[30 * number :][:30], 20) for number in range(3)]
    assert_allclose(matrices, np.concatenate(within), atol=1e-12)
    assert_array_equal(blocks, np.repeat([0, 1, 2], 11))
    assert split.description["held_out"] == {"unit": "subject", "start": 4, "end": 4, "count": 1}
    assert "patient" not in json.dumps(split.description)

    whole = load_split(path=folder, kind="signals", window="whole", estimator="oas").training
    expected = cg.correlation(cg.read_recordings(folder, kind="signals"), estimator="oas")
    assert_allclose(whole.every()[0], expected, atol=1e-12)


def test_a_subject_s_runs_stay_on_one_side(regions, saved):
    subject, run = np.repeat([1, 2, 3, 1, 2, 3], 20), np.repeat([1, 2], 60)
    table = saved(regions.assign(subject=subject, run=run), index=False)
    for (s, r), scan in regions.groupby([subject, run]):
        folder = saved(scan, f"bids/sub-{s}_run-{r}.csv", index=False).parent
    for path in (table, folder):
        held_out = load_split(path=path, kind="signals", window="whole", holdout=0.2).held_out
        matrices, blocks = held_out.every()
        assert_allclose(matrices, [regions[40:60].corr(), regions[100:].corr()], atol=1e-12)
        assert list(blocks) == [2, 2]


def test_one_subject_s_silent_region_costs_that_subject_not_the_region(regions, saved):
    for number in range(4):
        scan = regions[30 * number :][:30]
        folder = saved(scan if number else scan.assign(MT=0), f"s/{number}.csv", index=False).parent
    with pytest.warns(cg.Notice, match="left out 1 of 4 windows.*MT"):
        training = load_split(path=folder, kind="signals", window="whole").training
    assert (training.dim, training.count) == (5, 3)


def test_sessions_with_their_own_neurons_train_the_anonymous_model(regions, saved):
    saved(regions.iloc[:, :3], "s/a.csv")
    folder = saved(regions.add_prefix("other"), "s/b.csv").parent
    _, blocks = load_split(path=folder, kind="signals", dim=3).training.draw(50, rng=0)
    assert set(blocks) == {0, 1}


def test_short_and_mostly_flat_columns_are_left_out_of_the_labelled_model(regions, saved):
    regions.loc[:100, "V1"] = np.nan
    regions.loc[10:, "V2"] = 0.0
    with (
        pytest.warns(cg.Notice, match="too short.*V1"),
        pytest.warns(cg.Notice, match="windows: V2"),
    ):
        training = load_split(path=saved(regions), kind="signals", window=20).training
    assert (training.labels, training.count) == (["MT", "FEF", "PCC"], 101)


def test_ready_made_matrices_and_their_sub_matrices(regions, tmp_path):
    stack = rolling(regions, 111)
    np.save(tmp_path / "m.npy", stack)
    split = load_split(path=tmp_path / "m.npy", kind="matrices", holdout=0.2)
    assert (split.training.window, split.training.count) == (None, 8)
    assert_allclose(split.held_out.every()[0], stack[8:], atol=1e-15)
    small, blocks = Population.from_matrices(stack).draw(20, rng=0, dim=2)
    assert all(m[0, 1] in stack[block] for m, block in zip(small, blocks, strict=True))


def test_memory_follows_the_series_not_the_windows(tmp_path):
    series = np.random.default_rng(0).standard_normal((5000, 100))
    np.save(tmp_path / "a.npy", series)
    tracemalloc.start()
    load_split(path=tmp_path / "a.npy", kind="signals", window=200).training.sample(10, rng=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * series.nbytes  # all the windows would take 96 times the series


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"dim": 5}, "only 4 variables"),
        ({"dim": 1}, "at least 2"),
        ({"window": 400}, "shorter data.window"),
        ({"window": "year"}, "whole number"),
        ({"holdout": 0.1}, "held-out data: a window of 252"),
        ({"holdout": "2030-01-01"}, "between 2019-01-03 and"),
        ({"holdout": 1.5}, "between 0 and 1"),
        ({"holdout": "01/02/2020"}, "a date such as"),
        ({"estimator": "kendall"}, "one of pearson"),
        ({"start": "2030"}, "no rows between"),
    ],
)
def test_a_bad_config_is_refused_with_the_cause(config, cause, prices, saved):
    with pytest.raises(cg.InputError, match=cause):
        load_split(path=saved(prices), **config)


@pytest.mark.parametrize(
    "option", [{"window": 50}, {"estimator": "oas"}, {"start": 2019}, {"clean": False}]
)
def test_options_for_series_are_refused_for_matrices(option, tmp_path):
    np.save(tmp_path / "m.npy", cg.LKJ(3).sample(5, rng=0))
    with pytest.raises(cg.InputError, match=f"data.{next(iter(option))} does not apply"):
        load_split(path=tmp_path / "m.npy", kind="matrices", **option)


def test_options_for_files_are_refused_for_a_download():
    with pytest.raises(cg.InputError, match="column does not apply to a download"):
        load_split(tickers="AAA", column="Open")


@pytest.mark.parametrize("key", ["dim", "window", "estimator", "fill", "splits", "missing_codes"])
def test_a_bad_setting_is_refused_before_any_file_is_opened(key):
    with pytest.raises(cg.InputError, match=key):
        load_split(path="nowhere.csv", **{key: "wrong"})
