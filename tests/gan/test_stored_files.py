"""Files that a release wrote must open for good. Add a folder for each new format; change none."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

import corrgan as cg
from corrgan.configuration import compose
from corrgan.gan import starting
from corrgan.networks.storage import read_tensors, write_tensors
from corrgan.training.loop import fit
from corrgan.training.settings import TrainingConfig

STORED = Path(__file__).parent / "stored"
VERSIONS = sorted(folder.name for folder in STORED.iterdir())


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("name", ["anonymous", "labelled", "dcgan"])
def test_a_stored_model_opens(version, name):
    path = STORED / version / f"{name}.safetensors"
    model = cg.load(path)
    weights = model.network.state_dict()
    for key, stored in safetensors.torch.load_file(path).items():
        assert torch.equal(weights[key], stored)
    assert (model.dim, model.window) == (5, 40)
    assert model.labels == (list("12345") if name == "labelled" else None)
    assert cg.check(model.sample(3, rng=0)).valid


@pytest.mark.parametrize("version", [each for each in VERSIONS if each != "2"])  # 2 has `runs`
def test_a_stored_run_resumes(version, tmp_path):
    shutil.copy(STORED / version / "resume.safetensors", tmp_path)
    overrides = ["model.width=4", "resume=true", f"out={tmp_path}"]
    matrices = np.load(STORED / version / "matrices.npy")
    with pytest.warns(cg.Notice, match="complete"):
        cg.train(matrices, window=40, seed=0, max_steps=2, overrides=overrides)
    cg.train(matrices, window=40, seed=0, max_steps=3, overrides=overrides)
    tensors, header, _ = read_tensors(tmp_path / "resume.safetensors", "training state")
    assert header["standing"]["step"] == 3
    if version == "1":  # its best score was of fewer statistics, and must not bar new weights
        assert torch.equal(tensors["best.trunk.0.bias"], tensors["average.trunk.0.bias"])
    stored, *_ = read_tensors(STORED / version / "resume.safetensors", "training state")
    counters = [key for key in stored if key.endswith("/step")]
    assert any(key.startswith("optimiser/generator/") for key in counters)
    assert {float(tensors[key]) for key in counters} == {3}


def test_a_best_score_of_an_earlier_measure_bars_no_new_weights(tmp_path):
    tensors, header, _ = read_tensors(STORED / "3" / "resume.safetensors", "training state")
    header["standing"]["best_score"] = 1e-3
    write_tensors(state := tmp_path / "resume.safetensors", "training state", tensors, header)
    overrides = ["model.width=4", "resume=true", f"out={tmp_path}"]
    matrices = np.load(STORED / "3" / "matrices.npy")
    cg.train(matrices, window=40, seed=0, max_steps=3, overrides=overrides)
    assert read_tensors(state, "training state").header["standing"]["best_score"] > 1


def test_a_stored_run_on_subsets_resumes_at_the_regimes_that_it_learned(tmp_path, monkeypatch):
    stored, caches = STORED / "2" / "steady", []
    shutil.copy(stored / "resume.safetensors", tmp_path)
    settings = {"window": 200, "width": 4, "clusters": 4, "cache_size": 1024}
    overrides = [f"model.{key}={value}" for key, value in settings.items()]
    overrides += ["data=matrices", f"data.path={stored / 'matrices.npy'}", "data.dim=6"]
    values = compose("train", [*overrides, "trainer.max_steps=14", f"out={tmp_path}"])
    config = TrainingConfig.of(values | {"resume": True})
    pool = starting.at_window_regimes
    monkeypatch.setattr(starting, "at_window_regimes", lambda *a: caches.extend(pool(*a)) or caches)
    fit(config.model.load(config.data), config)

    before, after = (
        read_tensors(f / "resume.safetensors", "training state")[0] for f in (stored, tmp_path)
    )
    assert {float(after[key]) for key in before if key.endswith("/step")} == {14}
    axes = [key for key in before if key.endswith("_axes")]
    assert axes and all(torch.equal(before[key], after[key]) for key in axes)
    bounds = torch.stack(caches[0].regimes.aminmax(dim=0))
    torch.testing.assert_close(bounds, before["best.priors.0.bounds"], atol=0.02, rtol=0)


@pytest.mark.parametrize("version", VERSIONS)
def test_each_stored_moment_finds_its_weights(version):
    tensors, *_ = read_tensors(STORED / version / "resume.safetensors", "training state")
    moments = {key: each for key, each in tensors.items() if key.endswith("/exp_avg")}
    assert len(moments) >= {"1": 21, "2": 12, "3": 21}[version]
    for key, moment in moments.items():
        _, player, name, _ = key.split("/")
        assert moment.shape == tensors[f"{player}.{name}"].shape
