import numpy as np
import pytest
import torch

import corrgan as cg
from corrgan.matrix.entries import gram


def market_matrices(count, dim=12, window=80, mean=0.3, rng=0):
    """Sample correlations of a market and three sectors, at one mean or at one for each matrix."""
    rng = np.random.default_rng(rng)
    level = np.broadcast_to(mean, count)[:, None, None]
    sectors = rng.standard_normal((count, 3, window))[:, np.arange(dim) * 3 // dim]
    residual = 0.5 * sectors + 0.87 * rng.standard_normal((count, dim, window))
    market = rng.standard_normal((count, 1, window))
    series = np.sqrt(level) * market + np.sqrt(1 - level) * residual
    return gram(series - series.mean(axis=-1, keepdims=True))


def noisy_copies(truths, count, window, rng=0, shuffled=False):
    """Sample correlations of Gaussian series, each with one of the truths."""
    rng = np.random.default_rng(rng)
    roots = np.linalg.cholesky(truths)[rng.integers(len(truths), size=count)]
    if shuffled:
        roots = np.array([rng.permutation(root) for root in roots])
    return gram(roots @ rng.standard_normal((count, roots.shape[-1], window - 1)))


@pytest.fixture(scope="session")
def copies():
    return noisy_copies


@pytest.fixture(scope="session")
def market():
    return market_matrices


@pytest.fixture(scope="session")
def real():
    return market_matrices(300, mean=np.linspace(0.1, 0.5, 300))


@pytest.fixture(scope="session")
def anonymous(real):
    return cg.train(real, labelled=False, window=80, max_steps=450, seed=0)


@pytest.fixture(scope="session")
def labelled(real):
    return cg.train(real, window=80, max_steps=20, seed=0, labels=list("abcdefghijkl"))


@pytest.fixture(scope="session")
def dcgan(real):
    return cg.train(
        real, window=80, max_steps=3, seed=0, overrides=["model=dcgan", "model.width=8"]
    )


@pytest.fixture(scope="session")
def quick(tmp_path_factory):
    """The overrides of a run that takes a moment."""
    path = tmp_path_factory.mktemp("data") / "secret_subjects.npy"
    np.save(path, market_matrices(40, dim=6))
    return [
        "data=matrices",
        f"data.path={path}",
        "model=factor",
        "model.width=8",
        "model.window=80",
    ]


@pytest.fixture(scope="session")
def slopes():
    """Of a function of some draws along a direction in the weights: by autograd, and by steps."""

    def along_a_direction(model, step=2e-3):
        def value():
            return (model.rsample(4, rng=0) - 0.1).square().mean()

        weights = list(model.network.parameters())
        gradients = torch.autograd.grad(value(), weights, materialize_grads=True)
        rng = torch.Generator().manual_seed(0)
        # Partly random, so that a path without a gradient shows.
        direction = [g.sign() * 0.3 + torch.randn(g.shape, generator=rng) for g in gradients]
        size = torch.nn.utils.parameters_to_vector(direction).norm()
        kept, ends = [each.detach().clone() for each in weights], []
        with torch.no_grad():
            for sign in (1, -1, 0):
                for each, start, move in zip(weights, kept, direction, strict=True):
                    each.copy_(start + sign * step * move / size)
                ends.append(float(value()))
        exact = sum((g * move).sum() for g, move in zip(gradients, direction, strict=True)) / size
        return float(exact), (ends[0] - ends[1]) / (2 * step)

    return along_a_direction
