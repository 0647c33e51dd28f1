"""Labelled models: each entry's own distribution, other windows, and the truth behind them."""

import math

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch
from scipy.spatial.distance import cdist

import corrgan as cg
from corrgan.configuration import compose
from corrgan.data.configured import load_split
from corrgan.matrix.entries import gram, off_diagonal
from corrgan.mixture.roots import _unshared
from corrgan.mixture.states import fit_states
from corrgan.mixture.transport import QuantileMap, Recoupling, bands
from corrgan.networks.generator import TrainedGenerator
from corrgan.training.loop import fit
from corrgan.training.settings import TrainingConfig

LINKED = np.eye(5)
LINKED[0, 1] = LINKED[1, 0] = 0.8
TRUTHS = [LINKED, LINKED[::-1, ::-1], np.eye(5)]


def entry_gaps(drawn, real):
    """Each entry's Wasserstein distance, over its std."""
    ours, theirs = (np.sort(off_diagonal(each), axis=0) for each in (drawn, real))
    return np.abs(ours - theirs).mean(axis=0) / theirs.std(axis=0)


def trained_on(*overrides):
    config = TrainingConfig.of(compose("train", ["out=null", "trainer.max_steps=1", *overrides]))
    return fit(config.model.load(config.data), config).checkpoint


@pytest.fixture(scope="module")
def switching(copies, tmp_path_factory):
    path = tmp_path_factory.mktemp("switching") / "model.safetensors"
    cg.train(copies(TRUTHS, 600, 150), window=150, max_steps=1, seed=0).save(path)
    return path


@pytest.mark.parametrize(("window", "other"), [(150, 60), (30, 150), (600, 150)])
def test_two_modes_are_learned_at_any_window(switching, copies, window, other):
    with pytest.warns(cg.Notice) if window != 150 else np.errstate():
        drawn = cg.load(switching, window=window).sample(3000, rng=0)
    assert cg.check(drawn).valid
    assert entry_gaps(drawn, copies(TRUTHS, 3000, window, rng=1)).mean() < 0.12
    assert entry_gaps(drawn, copies(TRUTHS, 3000, other, rng=1)).mean() > 0.2


def test_a_window_shorter_than_the_size_gives_its_rank(switching):
    with pytest.warns(cg.Notice):
        drawn = cg.load(switching, window=4).sample(20, rng=0)
    assert (np.linalg.matrix_rank(drawn, tol=1e-8) == 3).all()


def test_an_infinite_window_gives_the_truths(switching):
    drawn = cg.load(switching, window=math.inf).sample(900, rng=0)
    gaps = cdist(off_diagonal(drawn), off_diagonal(np.array(TRUTHS)), "chebyshev")
    assert np.quantile(gaps.min(axis=1), 0.9) < 0.06  # a sample's would be 0.2
    assert np.bincount(gaps.argmin(axis=1)) / 900 == pytest.approx([1 / 3] * 3, abs=0.07)


@pytest.mark.parametrize(("name", "options"), [("equities", {"dim": 300}), ("fmri", {})])
def test_truths_are_positive_definite_where_samples_are_not(name, options):
    truths = cg.load(name, window=math.inf, **options).sample(2, rng=0)
    assert cg.check(truths).valid
    assert np.linalg.eigvalsh(truths).min() > 1e-6


def test_singular_draws_are_announced(recwarn):
    cg.load("fmri"), cg.load("equities", dim=251), cg.load("equities", dim=300, window=math.inf)
    assert not recwarn
    with pytest.warns(cg.Notice, match="singular"):
        assert np.linalg.matrix_rank(cg.load("equities", dim=252).sample(rng=0), tol=1e-8) == 251


def test_series_drawn_from_truths_vary_as_the_samples_do():
    truths = cg.load("equities", dim=10, window=math.inf).sample(1500, rng=0)
    redrawn = gram(
        np.linalg.cholesky(truths) @ np.random.default_rng(0).normal(size=(1500, 10, 251))
    )
    sampled, redrawn = (
        off_diagonal(cg.load("equities", dim=10).sample(1500, rng=1)),
        off_diagonal(redrawn),
    )
    assert redrawn.mean() == pytest.approx(sampled.mean(), abs=0.015)
    assert redrawn.std(axis=1).mean() == pytest.approx(sampled.std(axis=1).mean(), rel=0.05)
    assert off_diagonal(truths).std(axis=1).mean() < 0.93 * sampled.std(axis=1).mean()


def test_sparse_spikes_keep_their_skew():
    def spikes(seed):
        counts = np.random.default_rng(seed).poisson(0.03, (800, 14, 400)).astype(float)
        return gram(counts - counts.mean(axis=-1, keepdims=True))

    drawn = cg.train(spikes(0), window=400, max_steps=1, seed=0).sample(800, rng=0)
    fresh = spikes(1)
    normal = fresh.mean(0) + fresh.std(0) * np.random.default_rng(0).normal(size=fresh.shape)
    assert entry_gaps(drawn, fresh).mean() < 0.12 < 0.25 < entry_gaps(normal, fresh).mean()


def test_one_run_on_prices_learns_a_year_and_a_quarter():
    options = {"start": "2005-01-01", "end": "2012-01-01", "columns": "AAPL,BAC,CVX,JPM,KO,XOM"}
    checkpoint = trained_on(*(f"data.{key}='{value}'" for key, value in options.items()))
    real = load_split(**options).training
    for window, other in ((252, 63), (63, 252)):
        drawn = TrainedGenerator(*checkpoint, window=window).sample(1500, rng=0)
        assert entry_gaps(drawn, real.sample(1500, rng=0, window=window)).mean() < 0.1
        assert entry_gaps(drawn, real.sample(1500, rng=0, window=other)).mean() > 0.15


def test_a_history_is_not_replayed():
    options = {"start": "2000-01-01", "columns": "AAPL,AMD,BAC,BBY,CVX,GE,HD,JNJ,JPM,KO,LLY,MRK"}
    settings = [f"data.{key}='{value}'" for key, value in options.items()]
    model = TrainedGenerator(
        *trained_on(*settings, "model.shapes=[[12,252,1]]", "model.cache_size=1000")
    )
    real, periods = load_split(**options).training.draw(1500, rng=0)
    gaps = cdist(off_diagonal(real[:300]), off_diagonal(real))
    unseen = np.where(np.abs(periods[:300, None] - periods) > 1, gaps, np.inf).min(axis=1)
    nearest = cdist(off_diagonal(model.sample(300, rng=0)), off_diagonal(real)).min(axis=1)
    assert np.mean(nearest < np.quantile(unseen, 0.01) / 2) < 0.15


def windows_of(series, window, stride):
    return cg.correlation([series[n : n + window] for n in range(0, len(series) - window, stride)])


@pytest.fixture(scope="module")
def history():
    """Of one truth, with heavy tails: its noise is not what a window of 100 would suggest."""
    rng = np.random.default_rng(0)
    return (rng.normal(size=(4000, 12)) + rng.normal(size=(4000, 1))) * rng.lognormal(
        0, 0.4, (4000, 1)
    )


def test_a_stack_of_overlapping_windows_is_not_replayed(history):
    seen, unseen = (windows_of(half, 100, 4) for half in np.split(history, 2))
    drawn = cg.train(seen, window=100, max_steps=1, seed=0).sample(300, rng=0)
    ours, theirs = (
        np.median(cdist(off_diagonal(each), off_diagonal(seen)).min(axis=1))
        for each in (drawn, unseen)
    )
    assert ours > 0.65 * theirs


@pytest.mark.parametrize("stride", [3, 20, 100, 400])
def test_a_stack_shows_how_many_of_its_windows_share_no_data(history, stride):
    """The history holds 40."""
    entries = torch.from_numpy(off_diagonal(windows_of(history, 100, stride)))
    found = _unshared(entries, torch.arange(len(entries)))
    assert found == len(entries) if stride >= 100 else 20 < found < 100


def test_the_windows_of_one_truth_give_nearly_one_truth():
    series = cg.simulate(cg.Factor(10, 2).sample(rng=1), 2000, rng=0)
    model = cg.train(series, window=60, max_steps=1, seed=0, overrides=["model.cache_size=600"])
    truths = TrainedGenerator(model.network, model.record, window=math.inf)
    spreads = [off_diagonal(each.sample(300, rng=0)).std(axis=0).mean() for each in (truths, model)]
    assert spreads[0] < 0.3 * spreads[1]


@pytest.mark.parametrize(
    ("options", "notice"),
    [
        ({}, "mixture model, .* no effect: model.clusters, model.edges$"),
        ({"labelled": False}, "gan model, .* no effect: model.edges$"),
        ({"labelled": False, "init": "equities"}, "of init, .* no effect: model.clusters$"),
    ],
)
def test_settings_that_a_network_has_no_use_for_are_announced(market, options, notice):
    overrides = ["model.edges=9", "model.clusters=9"]
    with pytest.warns(cg.Notice, match=notice):
        cg.train(market(30, 8), window=80, max_steps=1, seed=0, overrides=overrides, **options)


def test_overlapping_windows_do_not_give_their_subjects_away(tmp_path):
    rng = np.random.default_rng(0)

    def subject():
        return rng.normal(size=(200, 10)) @ (np.eye(10) + 0.15 * rng.normal(size=(10, 10)) + 0.1)

    seen, unseen = ([subject() for _ in range(count)] for count in (20, 200))
    for number, series in enumerate(seen):
        pd.DataFrame(series).add_prefix("r").to_csv(tmp_path / f"sub-{number}.csv", index=False)
    checkpoint = trained_on("data=neural", f"data.path={tmp_path}", "data.window=150")
    drawn, real = TrainedGenerator(*checkpoint).sample(200, rng=0), cg.correlation(seen)
    ours, theirs = (
        np.median(cdist(off_diagonal(each), off_diagonal(real)).min(axis=1))
        for each in (drawn, cg.correlation([series[:150] for series in unseen]))
    )
    assert 0.9 < ours / theirs < 1.15


def test_no_state_is_one_matrix_however_often_that_is_repeated():
    points = np.random.default_rng(0).normal(size=(60, 3))
    points[0] = 30
    sources = np.r_[np.zeros(20, int), np.arange(60)]
    assert cdist(fit_states(points[sources], sources).centres, points).min() > 0.05


def test_maps_reach_the_real_bands_and_correlations():
    rng = torch.Generator().manual_seed(0)
    values, real = torch.randn(2, 4000, 2, generator=rng)
    real = (real @ torch.tensor([[1.0, 0.8], [0.0, 0.6]]) / 2).exp()
    coupling, quantiles = Recoupling(2, 0), QuantileMap(2, 24)
    none = values[:, :0]
    coupling.fit((values, none), (real, none), trust=1.0)
    quantiles.source, quantiles.target = bands(coupling(values, none), 24), bands(real, 24)
    moved = quantiles(coupling(values, none))
    assert (moved.sort(0).values - real.sort(0).values).abs().mean() < 0.01
    assert abs(moved.T.corrcoef()[0, 1] - real.T.corrcoef()[0, 1]) < 0.03


@pytest.mark.parametrize("count", [10, 100])
def test_a_subject_unlike_the_others_gets_no_pattern_of_its_own(market, count):
    subjects = market(count, 20, 200, mean=np.linspace(0.25, 0.35, count))
    assert cg.train(subjects, window=200, max_steps=1, seed=0).record.network == "mixture"
    subjects[0] = cg.Factor(20, 3).sample(rng=0)
    assert cg.train(subjects, window=200, max_steps=1, seed=0).record.network == "labelled"


def test_a_bulky_mixture_is_stored_in_integers_and_draws_as_it_did(copies, tmp_path, monkeypatch):
    real, path = copies(TRUTHS, 300, 150), tmp_path / "model.safetensors"
    exact = cg.train(real, window=150, seed=0).sample(200, rng=0)
    monkeypatch.setattr("corrgan.networks.storage.BULKY", 100)
    (model := cg.train(real, window=150, seed=0)).save(path)
    stored = safetensors.torch.load_file(path)
    assert stored["laws.0.patterns"].dtype == torch.int8
    assert stored["laws.0.entries.target"].dtype == torch.int16
    assert np.array_equal(drawn := cg.load(path).sample(200, rng=0), model.sample(200, rng=0))
    assert 0 < np.abs(drawn - exact).mean() < 0.003


def test_maps_from_a_part_of_the_draws_keep_each_entrys_law(copies, monkeypatch):
    monkeypatch.setattr("corrgan.mixture.fitting.DIM_PER_THINNING", 1)
    real = copies(TRUTHS, 600, 150)
    assert entry_gaps(cg.train(real, window=150, seed=0).sample(600, rng=0), real).mean() < 0.12
