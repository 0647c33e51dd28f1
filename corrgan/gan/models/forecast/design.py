"""The sizes and constants of a forecaster, which its checkpoint stores. Times are in rows."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ForecastDesign:
    width: int
    half_lives: Sequence[float] = (3, 8, 21, 63, 250, 1000)  # at which sizes are read
    usual: int = 3  # the half-life that the others are compared with
    turn_half_lives: Sequence[float] = (15, 60, 1000)
    fading: Sequence[float] = (1e12, 400, 60, 12)  # how long each part of a forecast lasts
    turning: int = 12  # leading axes, whose recent turns are read
    unruly: int = 5  # leading axes, whose loadings wobble
    cubed_share: float = 0.1
    daily_memory: float = 0.8
