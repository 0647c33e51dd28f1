"""The design that suits some anonymous matrices."""

import math
from typing import Any, NamedTuple

import numpy as np

from corrgan.gan.anonymous.template import Template, excess_variance, find_template
from corrgan.matrix.entries import Array, off_diagonal

WEAK_MARKET = 0.03  # a mean correlation
MARKET_SPREAD = 0.08  # of the true correlations, at the network's start with a variety of 1


class ChosenDesign(NamedTuple):
    design: dict[str, Any]
    loadings: Array  # of the template, where there is one
    is_market: bool  # its variables differ, and have much in common

    @classmethod
    def of(cls, matrices: Array, low_mean: float, window: int, shrinkage: float) -> "ChosenDesign":
        """`low_mean` is the mean entry that a tenth of all matrices lie below."""
        means = off_diagonal(matrices).mean(axis=1, keepdims=True)
        none = Template(np.empty((0, 0)), excess_variance(matrices, means, window))
        loadings, excess, flips = find_template(matrices, window) or none
        variety = math.sqrt(max(excess, 0.05 / window)) / MARKET_SPREAD
        is_uniform = variety < 0.5 or loadings.size > 0
        is_market = not is_uniform and low_mean >= WEAK_MARKET
        has_level = not (is_market or flips)
        design = {
            "flips": flips,
            "template": loadings.shape[1],
            "variety": min(1.0, variety) if is_uniform else 1.0,
            "level": 1 / (1 - shrinkage) if has_level else 0.0,
            "lowest_mean": 1e-4 if has_level else 0.01,
        }
        return cls(design, loadings, is_market)
