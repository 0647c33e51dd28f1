"""Drawing finished matrices from a network."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from corrgan.errors import InputError, notify
from corrgan.gan.networks import FactorNetwork
from corrgan.gan.regimes import Mixture
from corrgan.matrix.entries import Array, entry_moments, tidy

CANDIDATES = 8
UNUSUAL = 4.0  # standard deviations from every regime

Sampler = Callable[[int, np.random.Generator], Array]


def sampler_for(network: nn.Module, dim: int, window: int, conditions: dict[str, float]) -> Sampler:
    if not isinstance(network, FactorNetwork):
        if conditions:
            raise InputError("a dcgan takes no mean or std; `corrgan steer` moves its samples")
        return partial(_draw_images, network)
    mixture = network.prior(window).given(**conditions)
    _note_extrapolation(network, window, conditions, mixture.distance)
    draw = partial(_draw, network, mixture, dim, window)
    return partial(_draw_exact, draw, conditions) if conditions else draw


def _draw(
    network: nn.Module, prior: Mixture, dim: int, window: int, count: int, rng: np.random.Generator
) -> Array:
    stream = _stream(network, rng)
    regimes = torch.tensor(prior.sample(count, rng), dtype=torch.float32, device=stream.device)
    return tidy(network(regimes, dim, window, stream).cpu().numpy())


def _draw_exact(
    draw: Sampler, conditions: dict[str, float], count: int, rng: np.random.Generator
) -> Array:
    """The nearest of a few candidates, so that the last, exact step leaves no trace."""
    from corrgan.solvers.steering import steer

    drawn = draw(CANDIDATES * count, rng)
    candidates = drawn.reshape(count, CANDIDATES, *drawn.shape[1:])
    reached = dict(zip(("mean", "std"), entry_moments(candidates), strict=True))
    misses = np.sum([(reached[name] - goal) ** 2 for name, goal in conditions.items()], axis=0)
    return steer(candidates[np.arange(count), misses.argmin(axis=1)], **conditions)


def _draw_images(network: nn.Module, count: int, rng: np.random.Generator) -> Array:
    return repaired(network(count, _stream(network, rng)))


def repaired(images: Tensor) -> Array:
    """Mirror each image, give it a unit diagonal and take the nearest correlation matrix."""
    from corrgan.matrix.nearest import nearest

    upper = images.triu(1).cpu().double().numpy()
    return nearest(upper + upper.mT + np.eye(images.shape[-1]))


def _stream(network: nn.Module, rng: np.random.Generator) -> torch.Generator:
    return torch.Generator(next(network.parameters()).device).manual_seed(int(rng.integers(2**63)))


def _note_extrapolation(
    network: FactorNetwork, window: int, conditions: dict[str, float], distance: float
) -> None:
    prior = network.prior(window)
    ranges = {name: (value, *prior.seen(name)) for name, value in conditions.items()}
    ranges["window"] = (window, min(network.windows), max(network.windows))
    outside = [
        f"{name} {value:g} is outside the range this model was trained on ({low:.4g} to {high:.4g})"
        for name, (value, low, high) in ranges.items()
        if not low <= value <= high
    ]
    if not outside and distance > UNUSUAL:
        asked = " with ".join(f"{name} {value:g}" for name, value in conditions.items())
        outside = [f"{asked} is outside the regimes this model was trained on"]
    if outside:
        notify(f"{' and '.join(outside)}; the matrices are valid, but extrapolated")
