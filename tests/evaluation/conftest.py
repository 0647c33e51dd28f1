import numpy as np
import pytest

from corrgan.evaluation import classifier
from corrgan.matrix.entries import gram

DIM = 12


@pytest.fixture(scope="session")
def market():
    """Makes matrices of twelve stocks in three sectors, with a market of varying strength."""

    def draw(count, seed, strength=(0.5, 1.2)):
        rng = np.random.default_rng(seed)
        betas = np.linspace(0.6, 1.4, DIM)[:, None] * rng.uniform(*strength, (count, 1, 1))
        index = betas * rng.standard_normal((count, 1, 100))
        sectors = 0.9 * rng.standard_normal((count, 3, 100)).repeat(DIM // 3, axis=1)
        return gram(index + sectors + rng.standard_normal((count, DIM, 100)))

    return draw


@pytest.fixture
def no_classifiers(monkeypatch):
    """For tests of other scores: the classifiers take most of a small comparison's time."""
    monkeypatch.setattr(classifier, "FEWEST_EXAMPLES", np.inf)
