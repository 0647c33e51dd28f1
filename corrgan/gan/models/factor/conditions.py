"""Drawing at a mean or std that the user asks for."""

import numpy as np

from corrgan.errors import notify
from corrgan.gan.models.factor.regimes import RegimePrior
from corrgan.gan.network import Sampler
from corrgan.matrix.entries import Array, entry_moments

CANDIDATES = 8
UNUSUAL = 4.0  # standard deviations from every regime


def draw_exact(
    draw: Sampler, conditions: dict[str, float], count: int, rng: np.random.Generator
) -> Array:
    """The nearest of a few candidates, so that the last, exact step leaves no trace."""
    from corrgan.solvers.steering import steer

    drawn = draw(CANDIDATES * count, rng)
    candidates = drawn.reshape(count, CANDIDATES, *drawn.shape[1:])
    reached = dict(zip(("mean", "std"), entry_moments(candidates), strict=True))
    misses = np.sum([(reached[name] - goal) ** 2 for name, goal in conditions.items()], axis=0)
    return steer(candidates[np.arange(count), misses.argmin(axis=1)], **conditions)


def note_extrapolation(
    prior: RegimePrior,
    windows: list[int],
    window: int,
    conditions: dict[str, float],
    distance: float,
) -> None:
    ranges = {name: (value, *prior.seen(name)) for name, value in conditions.items()}
    ranges["window"] = (window, min(windows), max(windows))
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
