"""The networks that came with format 2 must go on drawing what they drew when they were stored."""

from pathlib import Path

import numpy as np
import pytest

import corrgan as cg

STORED = Path(__file__).parent / "stored" / "2"


def draws(name):
    path = STORED / f"{name}.safetensors"
    if name == "forecast":
        # A late listing and two gaps, so that every step of reading a history counts.
        ahead = cg.forecast(np.load(STORED / "history.npy"), horizon=50, model=path)
        sizes = np.abs(ahead.paths(3000, rng=0).returns).mean(axis=(0, 1))
        drawn = ahead.sample(3000, rng=0)
        return np.array([ahead.expected(), drawn.mean(0), drawn.std(0), np.diag(np.log(sizes))])
    if name == "fmri":  # the labelled factor model, with covariates
        drawn = cg.load(name).given(covariates={"age": 12}).sample(1000, rng=0)[:, ::12, ::12]
        return np.array([drawn.mean(0), drawn.std(0)])
    model = cg.load(path)
    drawn = (model.given(covariates={"age": 30}) if model.covariates else model).sample(3000, rng=0)
    return np.array([drawn.mean(0), drawn.std(0)])


@pytest.mark.filterwarnings("ignore::corrgan.Notice")
@pytest.mark.parametrize("name", ["forecast", "mixture", "anonymous", "labelled", "fmri"])
def test_a_stored_model_draws_its_law(name):
    drawn, stored = draws(name), np.load(STORED / "laws.npz")[name]
    assert drawn == pytest.approx(stored, abs=0.025)
    if name == "forecast":  # its expected matrix has no noise
        assert drawn[0] == pytest.approx(stored[0], abs=1e-4)
