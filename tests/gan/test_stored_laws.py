"""A stored model must go on drawing the law that it drew in the release that wrote it.

Each folder's `laws.npz` holds `law(name, ...)` from that release, with twenty times the draws.
The stirred models have noise added to their weights, so that every part of a network counts.
"""

from pathlib import Path

import numpy as np
import pytest

import corrgan as cg
from corrgan.matrix.entries import entry_moments, off_diagonal
from corrgan.networks import migrations

STORED = Path(__file__).parent / "stored" / "1"
CASES = {
    "anonymous": (STORED / "anonymous.safetensors", {}, 4000),
    "labelled": (STORED / "labelled.safetensors", {}, 4000),
    "dcgan": (STORED / "dcgan.safetensors", {}, 500),
    "stirred_anonymous": (STORED / "stirred_anonymous.safetensors", {}, 4000),
    "stirred_labelled": (STORED / "stirred_labelled.safetensors", {}, 4000),
    "stirred_dcgan": (STORED / "stirred_dcgan.safetensors", {}, 500),
    "equities": (STORED / "equities.safetensors", {"dim": 12}, 4000),
    "fmri": (STORED / "fmri.safetensors", {}, 600),
}


def law(name, size, rng):
    """The mean and std of each entry, of the entries' spread, and of the top eigenvalues."""
    source, options, _ = CASES[name]
    total, squares = 0.0, 0.0
    for stack in cg.load(source, **options).chunks(size, rng=rng):
        spectra = np.linalg.eigvalsh(stack)[:, -5:]
        values = np.c_[off_diagonal(stack), entry_moments(stack)[1], spectra]
        total, squares = total + values.sum(axis=0), squares + (values**2).sum(axis=0)
    return np.array([total / size, np.sqrt(squares / size - (total / size) ** 2)])


def draws_its_law(name):
    size, stored = CASES[name][2], np.load(STORED / "laws.npz")[name]
    return (np.abs(law(name, size, 1) - stored) < 5.5 * stored[1] / np.sqrt(size)).all()


def repeats_its_draws(name):
    drawn = off_diagonal(cg.load(CASES[name][0]).sample(24, rng=0))
    return np.abs(drawn - np.load(STORED / "draws.npz")[name]).max() < 2e-4


@pytest.mark.parametrize("name", CASES)
def test_a_stored_model_draws_its_law(name):
    assert draws_its_law(name)


@pytest.mark.parametrize("name", np.load(STORED / "draws.npz").files)
def test_a_stored_model_repeats_its_draws(name):
    """Stricter than the promise, and sees changes too small for any affordable test of a law."""
    assert repeats_its_draws(name)


@pytest.mark.parametrize(
    ("kind", "constant"),
    [
        (kind, name)
        for kind, constants in migrations.CONSTANTS.items()
        for name, value in constants.items()
        if isinstance(value, float) and value
    ],
)
def test_a_changed_constant_is_seen(monkeypatch, kind, constant):
    constants = migrations.CONSTANTS[kind]
    # The lowest mean counts only where a regime falls below it.
    wrong = 0.1 if constant == "lowest_mean" else 0.9 * constants[constant]
    monkeypatch.setitem(constants, constant, wrong)
    assert not repeats_its_draws(f"stirred_{kind}")


@pytest.mark.parametrize(
    ("name", "kind", "constant"),
    [
        ("equities", "anonymous", "max_shared"),
        ("stirred_labelled", "labelled", "correction_rate"),
        ("stirred_dcgan", "dcgan", "slope"),
    ],
)
def test_the_law_test_fails_on_a_wrong_constant(monkeypatch, name, kind, constant):
    monkeypatch.setitem(migrations.CONSTANTS[kind], constant, 0.0)
    assert not draws_its_law(name)
