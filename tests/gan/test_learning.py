"""What a trained model has learned, and the contract that its samples keep."""

import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

import corrgan as cg
from corrgan.evaluation.distances import sliced_distance
from corrgan.evaluation.features import summaries
from corrgan.matrix.entries import entry_moments, off_diagonal


def assert_exact(matrices):
    assert matrices.dtype == np.float64
    assert np.array_equal(matrices, matrices.mT)
    assert (np.einsum("nii->ni", matrices) == 1).all()
    assert np.abs(matrices).max() <= 1
    assert np.linalg.eigvalsh(matrices).min() > -1e-10


@pytest.mark.parametrize("name", ["anonymous", "labelled", "dcgan"])
def test_every_model_keeps_the_generator_contract(request, name):
    model = request.getfixturevalue(name)
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    with threadpool_limits(2):
        matrices = model.sample(1100, rng=0)
    with threadpool_limits(1):
        assert np.array_equal(matrices, np.concatenate(list(model.chunks(1100, rng=0))))
    assert_exact(matrices)
    assert [model.sample(n).shape for n in (None, 0, 1)] == [(12, 12), (0, 12, 12), (1, 12, 12)]
    assert not np.array_equal(model.sample(rng=1), model.sample(rng=2))
    assert torch.equal(state, torch.get_rng_state())
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize("name", ["anonymous", "labelled"])
def test_samples_follow_the_training_law_and_not_another(request, name, real, market):
    drawn = summaries(request.getfixturevalue(name).sample(600, rng=0))
    other = market(300, window=40, mean=np.linspace(0.2, 0.6, 300))
    assert sliced_distance(drawn, summaries(real)) < 0.25 < sliced_distance(drawn, summaries(other))


def test_labelled_variables_keep_their_places_and_anonymous_ones_do_not(labelled, anonymous, real):
    assert (labelled.labels, anonymous.labels) == (list("abcdefghijkl"), None)
    assert np.abs(labelled.sample(2000, rng=0).mean(0) - real.mean(0)).max() < 0.05
    assert off_diagonal(anonymous.sample(2000, rng=0).mean(0)).std() < 0.01


def test_dataframes_give_their_labels_and_are_aligned(real):
    names = list("lkjihgfedcba")
    frames = [pd.DataFrame(matrix, names, names) for matrix in real[:40]]
    frames[1:] = [frame.sort_index().sort_index(axis=1) for frame in frames[1:]]
    from_frames = cg.train(frames, max_steps=2, seed=0)
    assert from_frames.labels == names
    from_array = cg.train(real[:40], max_steps=2, seed=0)
    np.testing.assert_allclose(from_frames.sample(rng=0), from_array.sample(rng=0), atol=1e-6)


@pytest.mark.parametrize("labelled", [True, False])
def test_a_rare_regime_keeps_its_share(market, labelled):
    real = market(60, window=200, mean=np.where(np.arange(60) < 54, 0.15, 0.7))
    means = entry_moments(
        cg.train(real, labelled=labelled, max_steps=5 if labelled else 100, seed=0).sample(
            2000, rng=0
        )
    )[0]
    assert 0.07 < np.mean(means > 0.6) < 0.13
    assert np.mean((means > 0.4) & (means < 0.6)) < 0.02


@pytest.mark.parametrize(("kind", "window", "mean"), [("labelled", 10, 0.3), ("mixture", 30, 0.6)])
def test_singular_data_give_samples_of_the_same_rank(market, kind, window, mean):
    real = market(30, dim=window + 10, window=window, mean=mean)
    model = cg.train(real, max_steps=5, seed=0)
    assert model.record.network == kind
    drawn = model.sample(50, rng=0)
    assert_exact(drawn)
    assert (np.linalg.matrix_rank(drawn, tol=1e-8) == window - 1).all()


@pytest.mark.parametrize(("kind", "window", "steps"), [("mixture", 80, 5), ("labelled", 14, 200)])
def test_a_labelled_model_does_not_replay(market, kind, window, steps):
    seen, unseen = market(20, 16, window, rng=1), market(200, 16, window, rng=2)
    model = cg.train(seen, window=window, max_steps=steps, seed=0)
    assert model.record.network == kind
    drawn = model.sample(200, rng=0)
    replayed = 0.7 * seen + 0.3 * drawn[:20]
    ours, theirs, copies = (
        np.median(cdist(off_diagonal(x), off_diagonal(seen)).min(1))
        for x in (drawn, unseen, replayed)
    )
    assert copies < 0.9 * theirs < ours < 1.15 * theirs


def test_fine_tuning_starts_from_the_weights_it_is_given(anonymous, real):
    def gap(init):
        model = cg.train(real, labelled=False, window=80, init=init, max_steps=1, seed=1)
        pairs = zip(model.network.parameters(), anonymous.network.parameters(), strict=True)
        return max((ours - theirs).abs().max() for ours, theirs in pairs)

    assert gap(anonymous) < 1e-3 < 0.1 < gap(None)


def test_fine_tuning_across_forms_keeps_the_labels_and_says_what_carries_over(anonymous, real):
    with pytest.warns(cg.Notice, match="carry over"):
        assert len(cg.train(real, init=anonymous, max_steps=1).labels) == 12


def test_training_repeats_with_a_seed_and_leaves_no_trace(real, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    state = torch.get_rng_state()
    first, again, other = (cg.train(real, max_steps=3, seed=n).sample(rng=0) for n in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert torch.equal(state, torch.get_rng_state())
    assert not list(tmp_path.iterdir())
    assert "other real data" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"window": 2}, "window"),
        ({"window": 10**9}, "window"),
        ({"max_seconds": float("nan")}, "max_seconds"),
        ({"max_seconds": -1}, "max_seconds"),
        ({"max_steps": 0}, "max_steps"),
        ({"seed": -1}, "seed"),
        ({"labelled": "no"}, "true or false"),
        ({"labels": 12}, "list of 12 names"),
        ({"overrides": "model.width=8"}, "must be a list"),
        ({"init": "nowhere"}, "nowhere"),
        ({"labels": ["a"] * 12}, "different names"),
        ({"overrides": ["model.widht=3"]}, "widht"),
        ({"overrides": ["data.holdout=0.2"]}, "the data here are matrices"),
        ({"overrides": ["logger=wandb"]}, "set out"),
    ],
)
def test_bad_options_are_named(real, options, cause):
    with pytest.raises(cg.InputError, match=cause):
        cg.train(real, **{"max_steps": 1} | options)


@pytest.mark.parametrize(
    "matrices",
    [
        np.eye(3),
        np.ones((9, 1, 1)),
        np.ones((9, 4, 4)),
        np.ones((0, 3, 3)),
        np.full((9, 3, 3), np.nan),
        np.ones((9, 3, 4)),
    ],
)
def test_bad_matrices_are_refused(matrices):
    with pytest.raises(cg.InputError):
        cg.train(matrices, max_steps=1)


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(
    "matrices",
    [
        cg.LKJ(2).sample(9, rng=0),
        cg.Moments(5, 0, 1e-3).sample(9, rng=0),
        cg.Moments(8, -0.1, 0.2).sample(9, rng=0),
    ],
    ids=["two variables", "near identities", "negative mean"],
)
def test_odd_data_still_give_valid_matrices(matrices, labelled):
    assert_exact(cg.train(matrices, labelled=labelled, max_steps=5, seed=0).sample(20, rng=0))


def test_anonymous_dataframes_may_name_different_variables(real):
    frames = [pd.DataFrame(m, columns=range(n, n + 12)) for n, m in enumerate(real[:9], 1)]
    assert cg.train(frames, labelled=False, max_steps=1).labels is None


def test_python_resumes_only_on_the_same_matrices(real, anonymous, tmp_path):
    options = {"labelled": False, "window": 80, "seed": 0, "init": anonymous}
    cg.train(real[:50], max_steps=1, overrides=[f"out={tmp_path}"], **options)
    again = {"max_steps": 2, "overrides": [f"out={tmp_path}", "resume=true"]}
    with pytest.raises(cg.InputError, match="other data"):
        cg.train(real[50:100], **again, **options)
    assert cg.train(real[:50], **again, **options).config["fine_tuned"]


def test_a_model_can_be_sent_to_another_process(anonymous):
    assert np.array_equal(
        pickle.loads(pickle.dumps(anonymous)).sample(rng=0), anonymous.sample(rng=0)
    )


def test_strong_correlations_of_both_signs_are_learned():
    rng = np.random.default_rng(0)
    series = rng.standard_normal((300, 12, 3)) @ rng.standard_normal((300, 3, 60))
    real = cg.correlation(list((series + rng.standard_normal(series.shape)).mT))
    drawn = cg.train(real, labelled=False, window=60, max_steps=200, seed=0).sample(600, rng=0)
    assert sliced_distance(summaries(drawn), summaries(real)) < 0.3
