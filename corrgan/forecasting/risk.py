"""A portfolio's value at risk and expected shortfall, without drawing its assets' rows.

The periods are the dear part, so they are drawn towards the tail, and weighted. The portfolio's
own rows are cheap, and are tried many times in each draw of them.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from corrgan.forecasting.paths import over_cores
from corrgan.forecasting.periods import normals
from corrgan.forecasting.prospect import Prospect
from corrgan.forecasting.scenario import Scenario
from corrgan.matrix.entries import Array

TAIL_DRAWS, PILOT_DRAWS = 200, 5  # plain paths beyond the value at risk: for it, and to aim at it
TRIES = 0.25, 2  # in a draw, over the odds of the tail; the more, the dearer its periods are
AIM = 0.65  # of the likeliest way into the tail; all of it would neglect the other ways
BLOCK_DRAWS, BLOCK_ROWS, BLOCK_PERIODS = 200, 2**17, 2**17  # the last over all assets

Draw = Callable[[np.random.Generator], tuple[Array, Array]]  # `(try, draw)` sums, draws' weights


class Risk(NamedTuple):
    """Losses, so that both are positive unless the drift outweighs the risk."""

    value_at_risk: float
    expected_shortfall: float

    @classmethod
    def of(cls, sums: Array, weights: Array, level: float) -> "Risk":
        order, beyond = sums.argsort(axis=None), (1 - level) * sums.size
        last = weights[order % len(weights)].cumsum()[:-1].searchsorted(beyond - 1e-6)
        bound = sums.flat[order[last]]
        excess = (bound - sums).clip(0).sum(axis=0) @ weights / beyond
        return cls(float(-bound), float(excess - bound))


def risk_of(prospect: Prospect, weights: Array, level: float, rng: np.random.Generator) -> Risk:
    horizon, periods = prospect.horizon, prospect.dim * len(prospect.lengths)
    size, drift = np.linalg.norm(weights * prospect.units), horizon * weights @ prospect.drift
    held = torch.from_numpy(weights * prospect.units / size).float()
    tries = np.clip(2 * periods / horizon, *np.divide(TRIES, 1 - level))
    tries = math.ceil(min(tries, BLOCK_ROWS / horizon))
    count = math.ceil(min(BLOCK_DRAWS, BLOCK_ROWS / (tries * horizon), BLOCK_PERIODS / periods))

    @torch.inference_mode()
    def draw(aim: Scenario | None, rng: np.random.Generator) -> tuple[Array, Array]:
        stream = prospect.network.torch_stream(rng)
        plain = partial(normals, stream, 1, count), torch.zeros(count)
        noise, log_weights = aim.shifted(count, stream, AIM) if aim else plain
        exposure = prospect.exposure(prospect.future(noise).periods(prospect.leads), held)
        sums = exposure.sums(partial(normals, stream, tries, count))
        return size * sums.double().numpy() + drift, log_weights.double().exp().numpy()

    rough = _until(PILOT_DRAWS, partial(draw, None), level, rng)
    aim = Scenario(prospect, weights, -rough.value_at_risk)
    return _until(TAIL_DRAWS, partial(draw, aim), level, rng)


def _until(enough: int, draw: Draw, level: float, rng: np.random.Generator) -> Risk:
    """Draws blocks until those beyond the value at risk are worth `enough` plain paths."""
    blocks, more = [], 1
    while more > 0:
        blocks += over_cores(draw, [*map(np.random.default_rng, rng.integers(2**63, size=more))])
        sums, weights = (np.concatenate(each, axis=-1) for each in zip(*blocks, strict=True))
        risk = Risk.of(sums, weights, level)
        parts = (sums <= -risk.value_at_risk).sum(axis=0) * weights
        more = math.ceil(len(blocks) * min(enough * (parts @ parts) / parts.sum() ** 2 - 1, 2))
    return risk
