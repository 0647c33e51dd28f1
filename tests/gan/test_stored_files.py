"""Files that a release wrote must open for good. Add a folder for each new format; change none."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

import corrgan as cg
from corrgan.gan.storage import read_tensors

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


@pytest.mark.parametrize("version", VERSIONS)
def test_a_stored_run_resumes(version, tmp_path):
    shutil.copy(STORED / version / "resume.safetensors", tmp_path)
    overrides = ["model.width=4", "resume=true", f"out={tmp_path}"]
    matrices = np.load(STORED / version / "matrices.npy")
    with pytest.warns(cg.Notice, match="complete"):
        cg.train(matrices, window=40, seed=0, max_steps=2, overrides=overrides)
    cg.train(matrices, window=40, seed=0, max_steps=3, overrides=overrides)
    tensors, header = read_tensors(tmp_path / "resume.safetensors", "training state")
    assert header["standing"]["step"] == 3
    if version == "1":  # its best score was of fewer statistics, and must not bar new weights
        assert torch.equal(tensors["best.trunk.0.bias"], tensors["average.trunk.0.bias"])
    stored, _ = read_tensors(STORED / version / "resume.safetensors", "training state")
    counters = [key for key in stored if key.endswith("/step")]
    assert any(key.startswith("optimiser/generator/") for key in counters)
    assert {float(tensors[key]) for key in counters} == {3}


@pytest.mark.parametrize("version", VERSIONS)
def test_each_stored_moment_finds_its_weights(version):
    tensors, _ = read_tensors(STORED / version / "resume.safetensors", "training state")
    moments = {key: each for key, each in tensors.items() if key.endswith("/exp_avg")}
    assert len(moments) >= {"1": 21, "2": 12}[version]
    for key, moment in moments.items():
        _, player, name, _ = key.split("/")
        assert moment.shape == tensors[f"{player}.{name}"].shape
