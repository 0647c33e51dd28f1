"""A stored model must go on drawing the law that it drew in the release that wrote it.

Each folder's `laws.npz` holds `law(name, ...)` from that release, with twenty times the draws.
"""

from pathlib import Path

import numpy as np
import pytest

import corrgan as cg
from corrgan.matrix.entries import entry_moments, off_diagonal

STORED = Path(__file__).parent / "stored" / "1"
CASES = {
    "anonymous": (STORED / "anonymous.safetensors", {}, 4000),
    "labelled": (STORED / "labelled.safetensors", {}, 4000),
    "dcgan": (STORED / "dcgan.safetensors", {}, 500),
    "equities": ("equities", {"dim": 12}, 4000),
    "fmri": ("fmri", {}, 600),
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


@pytest.mark.parametrize("name", CASES)
def test_a_stored_model_draws_its_law(name):
    size = CASES[name][2]
    (means, stds), (drawn_means, drawn_stds) = (
        np.load(STORED / "laws.npz")[name],
        law(name, size, 1),
    )
    allowed = 5.5 * stds / np.sqrt(size)
    assert (np.abs(drawn_means - means) < allowed).all()
    assert (np.abs(drawn_stds - stds) < allowed).all()
