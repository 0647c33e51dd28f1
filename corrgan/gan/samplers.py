"""Drawing finished matrices from a network."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from corrgan.errors import InputError, notify
from corrgan.gan.dcgan import ImageNetwork
from corrgan.gan.networks import FactorNetwork
from corrgan.matrix.entries import Array, entry_moments, tidy

CANDIDATES = 8
UNUSUAL = 4.0  # standard deviations from every regime

Sampler = Callable[[int, np.random.Generator], Array]


def factor_sampler(
    network: FactorNetwork, dim: int, window: int, conditions: dict[str, float]
) -> Sampler:
    _note_extrapolation(network, window, conditions)
    mixture = network.prior(window).given(**conditions)

    def draw(count: int, rng: np.random.Generator) -> Array:
        stream = _stream(network, rng)
        regimes = torch.tensor(
            mixture.sample(count, rng), dtype=torch.float32, device=stream.device
        )
        return tidy(network(regimes, dim, window, stream).cpu().numpy())

    def draw_exact(count: int, rng: np.random.Generator) -> Array:
        """The nearest of a few candidates, so that the last, exact step leaves no trace."""
        from corrgan.generators import steer

        candidates = draw(CANDIDATES * count, rng).reshape(count, CANDIDATES, dim, dim)
        reached = dict(zip(("mean", "std"), entry_moments(candidates), strict=True))
        misses = np.sum([(reached[name] - goal) ** 2 for name, goal in conditions.items()], axis=0)
        return steer(candidates[np.arange(count), misses.argmin(axis=1)], **conditions)

    return draw_exact if conditions and dim > 1 else draw


def image_sampler(network: ImageNetwork, conditions: dict[str, float]) -> Sampler:
    if conditions:
        raise InputError("a dcgan model takes no mean or std; `corrgan steer` moves its samples")
    return lambda count, rng: repaired(network(count, _stream(network, rng)))


def repaired(images: Tensor) -> Array:
    """Mirror each image, give it a unit diagonal and take the nearest correlation matrix."""
    from corrgan.matrix.nearest import nearest

    upper = images.triu(1).cpu().double().numpy()
    return nearest(upper + upper.mT + np.eye(images.shape[-1]))


def _stream(network: torch.nn.Module, rng: np.random.Generator) -> torch.Generator:
    return torch.Generator(next(network.parameters()).device).manual_seed(int(rng.integers(2**63)))


def _note_extrapolation(network: FactorNetwork, window: int, conditions: dict[str, float]) -> None:
    prior = network.prior(window)
    ranges = {name: (value, *prior.seen(name)) for name, value in conditions.items()}
    ranges["window"] = (window, min(network.windows), max(network.windows))
    outside = [
        f"{name} {value:g} is outside the range this model was trained on ({low:.4g} to {high:.4g})"
        for name, (value, low, high) in ranges.items()
        if not low <= value <= high
    ]
    if not outside and prior.given(**conditions).distance > UNUSUAL:
        asked = " with ".join(f"{name} {value:g}" for name, value in conditions.items())
        outside = [f"{asked} is outside the regimes this model was trained on"]
    if outside:
        notify(f"{' and '.join(outside)}; the matrices are valid, but extrapolated")
