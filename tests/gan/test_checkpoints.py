import json
import pickle
import warnings

import numpy as np
import pytest
import safetensors
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

import corrgan as cg
from corrgan.matrix.entries import entry_moments
from corrgan.networks.generator import TrainedGenerator


@pytest.fixture(scope="module")
def saved(anonymous, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.safetensors"
    anonymous.save(path)
    return path


def rewritten(source, target, **changes):
    with safetensors.safe_open(source, "pt") as file:
        metadata = file.metadata()
    safetensors.torch.save_file(safetensors.torch.load_file(source), target, metadata | changes)
    return target


@pytest.mark.parametrize("name", ["anonymous", "labelled", "dcgan"])
def test_a_model_comes_back_whole(request, name, tmp_path):
    model = request.getfixturevalue(name)
    model.save(tmp_path / "model.safetensors")
    state = torch.get_rng_state()
    again = cg.load(tmp_path)
    assert np.array_equal(again.sample(5, rng=0), model.sample(5, rng=0))
    assert (again.labels, again.window, again.config) == (model.labels, 80, model.config)
    assert torch.equal(state, torch.get_rng_state())


def test_a_checkpoint_holds_no_training_matrix(labelled, real):
    whole = [t.numpy() for t in labelled.network.state_dict().values() if t.shape[-2:] == (12, 12)]
    assert whole
    for weights in whole:
        for matrix in (weights, weights @ weights.T):
            assert np.abs(real - matrix).max(axis=(1, 2)).min() > 0.05


def test_damaged_foreign_and_newer_files_are_named(saved, tmp_path):
    content, path = saved.read_bytes(), tmp_path / "bad.safetensors"
    flipped = content[:-9] + bytes([content[-9] ^ 1]) + content[-8:]
    for bad in (b"", content[:100], content[:-1], flipped, pickle.dumps({"weights": 1})):
        path.write_bytes(bad)
        with pytest.raises(cg.InputError, match="damaged"):
            cg.load(path)
    safetensors.torch.save_file({"weight": torch.ones(2)}, path)
    with pytest.raises(cg.InputError, match="another program"):
        cg.load(path)
    with pytest.raises(cg.InputError, match="upgrade corrgan"):
        cg.load(rewritten(saved, path, format_version="99"))
    with pytest.raises(cg.InputError, match="damaged"):
        cg.load(rewritten(saved, path, header=json.dumps({"_target_": "os.getcwd"})))
    with pytest.raises(cg.InputError, match="equities, fmri"):
        cg.load("equitys")


@pytest.mark.parametrize("conditions", [{"mean": 0.5}, {"std": 0.1}, {"mean": 0.25, "std": 0.12}])
def test_conditions_are_met_exactly_and_quietly(saved, conditions):
    with warnings.catch_warnings(action="error"):
        matrices = cg.load(saved, **conditions).sample(40, rng=0)
    reached = dict(zip(("mean", "std"), entry_moments(matrices), strict=True))
    for name, goal in conditions.items():
        np.testing.assert_allclose(reached[name], goal, atol=1e-10)
    np.linalg.cholesky(matrices)


def test_a_condition_brings_the_rest_of_its_regime(saved, real):
    means, stds = entry_moments(real)
    for level in (0.2, 0.5):
        drawn = entry_moments(cg.load(saved, mean=level).sample(200, rng=0))[1]
        assert drawn.mean() == pytest.approx(stds[abs(means - level) < 0.04].mean(), abs=0.012)


@pytest.mark.parametrize(
    "options", [{"mean": 0.9}, {"std": 0.4}, {"window": 500}, {"window": 500, "mean": 0.3}]
)
def test_outside_its_range_a_model_says_so_once(saved, options):
    with pytest.warns(cg.Notice) as notices:
        assert cg.check(cg.load(saved, **options).sample(rng=0)).valid
    assert sum("outside the range this model" in str(each.message) for each in notices) == 1


def test_fixed_size_models_refuse_other_sizes(labelled, dcgan, tmp_path):
    for model, options in ((labelled, {"dim": 5}), (dcgan, {"dim": 5})):
        model.save(tmp_path / "model.safetensors")
        with pytest.raises(cg.InputError, match="12 variables"):
            cg.load(tmp_path, **options)


ODD = st.sampled_from([None, -1, 0, 1, 2, 3, 7, 0.3, -0.9, 1.0, 10**12, np.nan, np.inf, "3"])


@pytest.mark.filterwarnings("ignore::corrgan.errors.Notice")
@given(
    st.dictionaries(st.sampled_from(["dim", "window", "mean", "std", "device"]), ODD, max_size=2)
)
def test_any_options_give_valid_matrices_or_a_clear_error(saved, options):
    try:
        matrices = cg.load(saved, **options).sample(3, rng=0)
    except cg.InputError:
        return
    assert cg.check(matrices).valid


@pytest.mark.parametrize("suffix", ["npy", "npz", "csv"])
def test_the_command_writes_what_python_draws(command, labelled, tmp_path, suffix):
    model, out = tmp_path / "model.safetensors", tmp_path / f"drawn.{suffix}"
    labelled.save(model)
    assert (
        command("sample", "gan", "--checkpoint", model, "--size", 3, "--seed", 0, "--out", out).code
        == 0
    )
    matrices, labels = cg.read_matrices(out)
    assert np.array_equal(matrices, labelled.sample(3, rng=0))
    assert labels == (None if suffix == "npy" else labelled.labels)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("labelled", [True, False])
def test_a_model_trained_on_a_gpu_draws_on_either_device(real, tmp_path, labelled):
    model = cg.train(real, labelled=labelled, max_steps=20, overrides=["trainer.accelerator=cuda"])
    model.save(tmp_path / "model.safetensors")
    for device in ("cpu", "cuda"):
        assert cg.check(cg.load(tmp_path, device=device).sample(9, rng=0)).valid


@pytest.mark.parametrize("path", [None, 3])
def test_saving_needs_a_path(path):
    with pytest.raises(cg.InputError, match="expected a path"):
        cg.load("equities").save(path)


def test_a_mean_alone_costs_two_candidates_and_no_trials(monkeypatch):
    fill, counts = TrainedGenerator._fill, []

    def counted(self, out, rng):
        counts.extend([] if self._exact else [len(out)])
        fill(self, out, rng)

    monkeypatch.setattr(TrainedGenerator, "_fill", counted)
    drawn = cg.load("equities", dim=9, mean=0.45).given().sample(3, rng=0)
    assert counts == [3, 3]
    assert entry_moments(drawn)[0] == pytest.approx(0.45, abs=1e-12)


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
def test_a_mean_that_a_model_does_not_draw_is_met_with_a_notice(dcgan):
    for model in (dcgan, cg.load("equities", dim=9)):
        with pytest.warns(cg.Notice, match="extrapolated"):
            drawn = model.given(mean=0.97).sample(3, rng=0)
        assert entry_moments(drawn)[0] == pytest.approx(0.97, abs=1e-9)
